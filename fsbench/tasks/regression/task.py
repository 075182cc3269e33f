"""The task of predicting a number. Its target is floats, in the user's own units."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fsbench.data.dataset import Dataset
from fsbench.data.guards.concern import Concern
from fsbench.data.guards.targets import Numbers
from fsbench.data.table import Factor, Table
from fsbench.errors import ContractError, InputError
from fsbench.tasks.fitting import fit_model
from fsbench.tasks.metric import Metric, Trial
from fsbench.tasks.prediction import Prediction
from fsbench.tasks.regression import target
from fsbench.tasks.splits import Rows, quantile_classes
from fsbench.tasks.task import Guess, Target, Task
from fsbench.text import quote

_FEWEST_SCORED = 3
_BLOWN_UP = 2**0.5
"""Errors this many times those of predicting the mean give an r2 of about -1."""


@dataclass(frozen=True)
class Regression(Task):
    name = "regression"
    model_kind = "regressor"
    default_models = ("ridge", "knn")
    default_metrics = ("r2",)
    target_noun = "numbers to predict"
    value_noun = "target"
    stratum_noun = "range of the target"
    compared_as = Numbers
    dataset_task = "regression"
    selector_tasks = ("regression", "classification")
    learns_chance = True

    @classmethod
    def suggest_targets(cls, table: Table) -> str:
        return target.likely_targets(table)

    @classmethod
    def unlabelled_rows(cls, table: Table, column: Factor, missing: list[str] | None) -> Rows:
        return target.rows_without_number(table, column, missing)

    @classmethod
    def read_target(cls, table: Table, column: Factor) -> tuple[Self, Target]:
        y = target.read_numbers(table, column)
        target.check_numbers(table, column, y)
        return cls(), y

    def stray_labels(self, table: Table, name: str, y: Target, vouched_for: bool) -> list[Concern]:
        if vouched_for:
            raise InputError(
                f"`categorical` names the target {quote(name)}, but regression predicts a number. Take it "
                "out of that list, or set `task: classification`."
            )
        return []

    @classmethod
    def of_target(cls, y: Target) -> Self:
        return cls()

    def match_target(self, table: Table, column: Factor, source: str) -> Target:
        return target.read_numbers(table, column)

    def summarise_target(self, name: str, y: Target) -> dict[str, Any]:
        figures = {
            "min": y.min(),
            "median": np.median(y),
            "max": y.max(),
            "mean": y.mean(),
            "sd": y.std(ddof=1),
        }
        return {"target": name, "target_values": {key: float(value) for key, value in figures.items()}}

    def describe_target(self, y: Target) -> dict[str, str]:
        return {"values": f"{y.min():g} to {y.max():g} (median {np.median(y):g}, SD {y.std(ddof=1):g})"}

    def strata(self, y: Target, folds: int = 2) -> Rows:
        return quantile_classes(y, rows_each=folds)

    def check_splits(self, dataset: Dataset, tests: Sequence[Rows]) -> None:
        sides = [("train on", np.delete(dataset.y, test)) for test in tests]
        for side, y in [*sides, ("test on", dataset.y[np.concatenate(tests)])]:
            if not self.varies(y):
                raise InputError(
                    f"a split of {dataset.name} leaves only one value of the target to {side}. Add "
                    f"{'rows' if dataset.groups is None else 'groups'} with other values, or change `cv`."
                )

    def varies(self, y: Target) -> bool:
        return bool(len(y) and np.ptp(y) > 0)

    def can_score(self, y: Target) -> bool:
        return len(y) >= _FEWEST_SCORED and self.varies(y)

    def adapt_parameters(self, method: Any, y: Target) -> None:
        """Methods see the target as the user gave it."""

    @classmethod
    def metric_of(cls, function: Callable[[Any, Any], Any]) -> Metric:
        return Metric.of_function(function, cls.name, [_trial(1)])

    @classmethod
    def has_units(cls, metric: Metric) -> bool:
        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # its cells will report this
            small, large = (metric.measure(one.y, [one.right, one.wrong]) for one in map(_trial, (1, 1000)))
            return not np.allclose(small, large, rtol=1e-6)
        return False

    def chance_and_floor(self, metric: Metric, guesses: Sequence[Guess]) -> tuple[float, float | None]:
        sign, has_units = 1 if metric.greater_is_better else -1, self.has_units(metric)
        chances = sign * np.array([metric.by_chance(*guess) for guess in guesses])
        floor = -np.inf
        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # it may refuse such values
            poor = [sign * _score(metric, y, y + _BLOWN_UP * (guess.labels - y)) for y, guess in guesses]
            # A large error may be a fold's own outlier. A low r2 may be no more than a fold's narrow range.
            floor = min(poor) if has_units else float(np.median(poor))
        if floor >= np.median(chances):  # a squared correlation, for one, does not think these answers poor
            floor = -np.inf
        chance = float(sign * np.maximum(chances, floor).mean())
        y = guesses[0][0]
        if has_units and abs(chance) <= 1e-9 * abs(_score(metric, y, y + y.std())):
            raise ValueError("it is in the target's units and gives 0, so nothing can be set against it.")
        return chance, sign * floor if np.isfinite(floor) else None

    def fit_predict(self, model: Any, X: Any, y: Target, X_test: Any, groups: Any = None) -> Prediction:
        values = np.asarray(fit_model(model, X, y, groups).predict(X_test), dtype=float)
        is_column = values.shape[1:] == (1,)
        return _numbers(_checked(values.ravel() if is_column else values, (X_test.shape[0],), "predict"))

    def predict_prefixes(
        self, model: Any, X: Any, y: Target, X_test: Any, widths: Sequence[int]
    ) -> list[Prediction]:
        stack = np.asarray(model.predict_prefixes(X, y, X_test, np.array(widths)), dtype=float)
        return list(map(_numbers, _checked(stack, (len(widths), len(X_test)), "predict_prefixes")))

    def uninformed(self, y: Target, rows: int) -> Prediction:
        return _numbers(np.full(rows, y.mean()))


def _numbers(values: Target) -> Prediction:
    return Prediction("labels", values, None)


def _score(metric: Metric, y: Target, predicted: Target) -> float:
    return float(metric.measure_stacked(y, predicted[None])[0])


def _checked(values: Target, shape: tuple[int, ...], method: str) -> Target:
    if values.shape != shape:
        raise ContractError(f"{method} gave shape {values.shape}, not {shape}: one number for each row.")
    if not np.isfinite(values).all():
        raise ContractError(f"{method} gave NaN or infinite values.")
    return values


def _trial(unit: float) -> Trial:
    """All values are positive, as a logarithmic or a relative error needs."""
    generator = np.random.default_rng(0)
    y = generator.uniform(1, 10, 100)
    right, wrong = y * generator.uniform(0.9, 1.1, 100), 2 * generator.permutation(y)
    return Trial("numbers", unit * y, _numbers(unit * right), _numbers(unit * wrong))
