"""Classical statistics that judge each column alone."""

from typing import Any, Self

import numpy as np

from fsbench_plugins.declaring import EVERY_TASK, SUPERVISED_TASKS, BuiltInSelector
from fsbench_plugins.numerics.columns import class_moments, column_range, sums_of_squares
from fsbench_plugins.numerics.correlation import Correlations


class _Filter(BuiltInSelector):
    wants_scaled = False
    accepts_sparse = True
    _seconds_per_cell = 6e-9

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        return 1e-3 + self._seconds_per_cell * rows * columns


class Anova(_Filter):
    """The F statistic: how far apart the class means lie, or how well a line fits a numeric target."""

    tasks = SUPERVISED_TASKS

    def fit(self, X: Any, y: Any) -> Self:
        if self.target_task == "regression":
            self.scores_ = Correlations(X, y).f_statistics()
            return self
        moments = class_moments(X, y)
        between, classes = moments.between(), len(moments.sizes)
        degrees = max(len(y) - classes, 1) / max(classes - 1, 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            self.scores_ = np.where(between > 0, degrees * between / moments.within, 0.0)
        return self


class Chi2(_Filter):
    """The chi-squared statistic of a column's class totals, for counts and frequencies.

    A column with negative values is first shifted to start at 0.
    """

    def fit(self, X: Any, y: Any) -> Self:
        moments = class_moments(X, y)
        between = moments.between()
        shifted = moments.means - np.minimum(column_range(X)[0], 0)
        mean = (moments.sizes[:, None] * shifted).sum(axis=0) / len(y)
        self.scores_ = between / np.where(mean > 0, mean, np.inf)
        # The statistic grows with a column's unit, which could bury a perfect separator.
        pure = np.flatnonzero((moments.within == 0) & (between > 0))
        apart = np.diff(np.sort(moments.means[:, pure], axis=0), axis=0).all(axis=0)
        self.scores_[pure[apart]] = np.inf
        return self


class Kruskal(_Filter):
    """The Kruskal-Wallis H statistic, corrected for ties: ANOVA on ranks, which outliers cannot sway."""

    _seconds_per_cell = 3e-8

    def fit(self, X: Any, y: Any) -> Self:
        from fsbench_plugins.selectors.kruskal_ranks import kruskal_wallis  # the other filters need no numba

        self.scores_ = kruskal_wallis(X, y)
        return self

    def warm_up(self) -> None:
        Kruskal().fit(np.eye(2), [0, 1])


class Variance(_Filter):
    """The variance of each column in its own unit. Ignores the labels."""

    tasks = EVERY_TASK
    uses_labels = False

    def fit(self, X: Any, y: Any = None) -> Self:
        self.scores_ = sums_of_squares(X) / X.shape[0]
        return self
