"""What each metric gives on a dataset to a model that knows nothing, and to one that has blown up."""

from collections.abc import Sequence

import numpy as np

from fsbench.data.dataset import Dataset
from fsbench.errors import InputError
from fsbench.plan.folds import Fold
from fsbench.plan.methods import Planned
from fsbench.plan.own_splits import training_rows
from fsbench.store.study import MetricInfo
from fsbench.tasks.prediction import Prediction
from fsbench.tasks.task import Guess


def chances_and_floors(
    metrics: Sequence[Planned[MetricInfo]], data: Dataset, folds: Sequence[Fold]
) -> tuple[dict[str, float], dict[str, float]]:
    """By the metric's name. Not every metric has a floor."""
    guesses = _guesses(data, [fold for fold in folds if fold.scored])
    chances, floors = {}, {}
    for metric in metrics:
        try:
            chances[metric.info.name], floor = data.task.chance_and_floor(metric.prototype, guesses)
        except Exception as error:
            raise InputError(
                f"the metric {metric.info.name} fails on this dataset when every row gets the same answer: "
                f"{error} Mend the metric, or give it a `chance` value."
            ) from error
        if floor is not None:
            floors[metric.info.name] = floor
    return chances, floors


def _guesses(data: Dataset, scored: Sequence[Fold]) -> list[Guess]:
    task, y = data.task, data.y
    if not task.learns_chance:
        tested = y[np.concatenate([fold.test for fold in scored if fold.repeat == 0])]
        return [(tested, task.uninformed(tested, len(tested)))]
    guesses = []
    for fold in scored:
        parts = [
            task.uninformed(y[training_rows(data, one.test)], len(one.test)) for one in fold.parts or [fold]
        ]
        guesses.append((y[fold.test], Prediction.joined(parts)))
    return guesses
