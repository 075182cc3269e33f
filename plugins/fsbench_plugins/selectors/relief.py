"""Selectors that compare each row with its near neighbours, and so see interactions between columns."""

from typing import Any, Self

import numpy as np

from fsbench_plugins.declaring import SUPERVISED_TASKS, BuiltInSelector, with_parameters
from fsbench_plugins.numerics.columns import categorical_mask, class_codes
from fsbench_plugins.parameter_checks import require_count
from fsbench_plugins.selectors.relief_scores import WITHIN_RADIUS, regression_relief_scores, relief_scores


class _Relief(BuiltInSelector):
    """Numeric columns differ by a share of their range, categorical ones by 0 or 1. Every row is used."""

    tasks = SUPERVISED_TASKS
    wants_scaled = False
    handles_categorical = True
    _seconds_per_difference = 4e-11

    def fit(self, X: Any, y: Any, categorical: Any = None) -> Self:
        self.scores_ = self._scores(X, y, categorical_mask(categorical, X.shape[1]))
        return self

    def warm_up(self) -> None:
        self._scores(np.eye(2), np.arange(2.0), np.zeros(2, dtype=bool))

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        return 1e-3 + 1e-8 * rows * columns + self._seconds_per_difference * rows**2 * (columns + 100)

    def _scores(self, X: Any, y: Any, categorical: Any) -> Any:
        if self.target_task == "regression":
            return regression_relief_scores(X, y, categorical, self._neighbours())
        return relief_scores(X, class_codes(y), categorical, self._neighbours())

    def _neighbours(self) -> int:
        raise NotImplementedError


@with_parameters
class ReliefF(_Relief):
    """ReliefF (Kononenko, 1994): `n_neighbors` nearest rows of each class, other classes weighted by size.

    For a numeric target it is RReliefF (Robnik-Šikonja and Kononenko, 2003), on the nearest rows of all.
    """

    n_neighbors: int = 10

    def check_parameters(self) -> None:
        super().check_parameters()
        require_count("n_neighbors", self.n_neighbors)

    def _neighbours(self) -> int:
        return int(self.n_neighbors)


class MultiSurf(_Relief):
    """MultiSURF (Urbanowicz and others, 2018): each row sets its own radius, so there is nothing to tune."""

    _seconds_per_difference = 8e-11

    def _neighbours(self) -> int:
        return WITHIN_RADIUS
