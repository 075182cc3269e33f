"""A dataset's scores as an array, with failures charged so that failing never pays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fsbench.analysis.ranks import Floats, merit_sign
from fsbench.store.study import ALL, ALL_ROWS, AUTO, POOLED, DatasetInfo, MetricInfo, Study
from fsbench.tasks.metric import SPREAD

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
SELECTOR_AXIS, MODEL_AXIS = 1, 3
DECLARED_SIZES, AUTO_SIZE, ALL_SIZE = slice(-2), -2, -1
"""Places along the size axis, which follows `size_labels`."""


def positions(column: "pd.Series[Any]", names: Sequence[str]) -> Indices:
    """Where each value of a text column stands in `names`; -1 if nowhere."""
    return pd.Index(names).get_indexer(pd.Index(column))


def fold_keys(rows: pd.DataFrame) -> NDArray[np.int64]:
    """One number for each (repeat, fold), the same in every table. Its high 32 bits are the repeat."""
    coded = rows["fold"].astype("category").cat
    numbers = np.array([0 if fold == POOLED else int(fold) + 1 for fold in coded.categories], dtype=np.int64)
    return np.asarray(rows["repeat"].to_numpy(np.int64) << 32 | numbers[coded.codes.to_numpy()])


def rows_of(dataset: DatasetInfo, table: pd.DataFrame) -> pd.DataFrame:
    return table[table["dataset"] == dataset.name]


def size_labels(dataset: DatasetInfo) -> list[str]:
    return [*map(str, dataset.sizes), AUTO, ALL]


def mean_of_known(values: Floats, axis: int | tuple[int, ...]) -> Floats:
    """`np.nanmean`, without its warning where nothing is known."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, values, 0).sum(axis=axis) / known.sum(axis=axis))


@dataclass(frozen=True)
class Cells:
    """Arrays are (folds, selectors, sizes, models), with the sizes of `size_labels`."""

    dataset: DatasetInfo
    repeat: NDArray[np.int64]
    """Of each fold."""
    pooled: bool
    ran: Mask
    ok: Mask
    n_features: Floats
    raw: dict[str, Floats]

    @classmethod
    def of(cls, dataset: DatasetInfo, study: Study) -> "Cells":
        rows = rows_of(dataset, study.scores)
        keys, fold = np.unique(fold_keys(rows), return_inverse=True)
        axes = {
            "selector": [selector.name for selector in study.selectors],
            "size": size_labels(dataset),
            "model": [model.name for model in study.models],
        }
        shape = (len(keys), *map(len, axes.values()))
        at = np.ravel_multi_index((fold, *(positions(rows[key], axes[key]) for key in axes)), shape)

        def spread(values: Any, fill: Any) -> Any:
            array = np.full(shape, fill)
            array.flat[at] = values
            return array

        return cls(
            dataset,
            repeat=keys >> 32,
            pooled=bool((rows["fold"] == POOLED).any()),
            ran=spread(True, False),
            ok=spread((rows["status"] == "ok").to_numpy(), False),
            n_features=spread(rows["n_features"].to_numpy(float, na_value=np.nan), np.nan),
            raw={
                m.name: spread(rows[m.name].to_numpy(float, na_value=np.nan), np.nan) for m in study.metrics
            },
        )

    def _undefined(self, metric: MetricInfo) -> Mask:
        """Folds and models that never give this metric. They are left out for every selector alike."""
        # An empty selection holds the chance value without asking the model, so it tells nothing.
        asked = self.ok & (self.n_features != 0)
        answered = asked & ~np.isnan(self.raw[metric.name])
        undefined = np.zeros((1, 1, 1, 1), bool)
        for others in ((0, 1, 2), (1, 2, 3)):
            undefined = undefined | (asked.any(others, keepdims=True) & ~answered.any(others, keepdims=True))
        return undefined

    def completed(self, metric: MetricInfo) -> Mask:
        return np.asarray(self.ok & (np.isfinite(self.raw[metric.name]) | self._undefined(metric)))

    def blown_up(self, metric: MetricInfo) -> Mask:
        """The cells that score worse than the metric's floor."""
        sign, floor = merit_sign(metric.greater_is_better), self.dataset.floor.get(metric.name, np.nan)
        return np.asarray(self.ok & (sign * self.raw[metric.name] < sign * floor))

    def charged(self, metric: MetricInfo, rivals: tuple[int, ...] = (SELECTOR_AXIS,)) -> Floats:
        """Scores in which a failed cell has the worse of chance and the worst score along `rivals`.

        No score counts as worse than the floor. NaN only where the metric is undefined.
        """
        sign = merit_sign(metric.greater_is_better)
        merit = sign * self.raw[metric.name]
        scored = self.ok & np.isfinite(merit)
        merit = np.where(scored, np.fmax(merit, sign * self.dataset.floor.get(metric.name, np.nan)), np.nan)
        charge = np.asarray(sign * self.dataset.chance.get(metric.name, np.nan))
        for axis in rivals:
            charge = np.fmin(charge, np.fmin.reduce(merit, axis=axis, keepdims=True))
        return np.where(self._undefined(metric), np.nan, sign * np.where(scored, merit, charge))

    def counted(self, metric: MetricInfo) -> Floats:
        """What enters a mean. A spread over starts describes the cells that completed, and ranks nothing."""
        is_spread = self.dataset.split == ALL_ROWS and metric.name.endswith(SPREAD)
        return self.raw[metric.name] if is_spread else self.charged(metric)

    def over_folds(self, values: Floats) -> Floats:
        """The mean over the first axis. Repeats weigh the same, though one may be a single pooled row."""
        repeats = [mean_of_known(values[self.repeat == repeat], 0) for repeat in np.unique(self.repeat)]
        return mean_of_known(np.array(repeats).reshape(len(repeats), *values.shape[1:]), 0)
