"""Information gain and gain ratio, and the base of every selector that works on bins."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fsbench import rank_scores
from fsbench_plugins.declaring import BuiltInSelector, with_parameters
from fsbench_plugins.numerics.columns import class_codes, column_range
from fsbench_plugins.numerics.discretise import bin_target, discretise
from fsbench_plugins.numerics.entropy import BinnedTable, Codes, rounded_ratio
from fsbench_plugins.parameter_checks import require_choice, require_count


@with_parameters
class BinnedSelector(BuiltInSelector):
    """A selector that bins numeric columns and takes categories as they are.

    `binning` is "mdl" or "equal_frequency"; `n_bins` applies to the latter.
    """

    wants_scaled = False
    handles_categorical = True
    accepts_sparse = True

    binning: str = "mdl"
    n_bins: int | str = "auto"

    def check_parameters(self) -> None:
        super().check_parameters()
        require_choice("binning", self.binning, "mdl", "equal_frequency")
        require_count("n_bins", self.n_bins, "auto")
        if self.n_bins == 1:
            raise ValueError("n_bins must be at least 2: a single bin holds no information.")

    def warm_up(self) -> None:
        discretise(np.eye(2), class_codes([0, 1]), "mdl", "auto")
        bin_target(np.arange(3.0), 2)

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        return 1e-3 + 4e-8 * rows * columns

    def _bin(self, X: Any, y: Any, categorical: Any = None) -> tuple[BinnedTable, Codes]:
        labels = class_codes(bin_target(y, self.n_bins) if self.target_task == "regression" else y)
        return discretise(X, labels, self.binning, self.n_bins, categorical), labels

    def _at_least_one(self, chosen: NDArray[np.bool_], order: Any, X: Any) -> NDArray[np.bool_]:
        """The mask or, if it is empty, that of the first column in `order` that is not constant."""
        if not chosen.any():
            low, high = column_range(X)
            chosen[order[np.argmax(high[order] > low[order])]] = True
        return chosen


class InfoGain(BinnedSelector):
    """Information gain in bits, H(class) - H(class | column). Its own subset is the columns with any gain."""

    def fit(self, X: Any, y: Any, categorical: Any = None) -> Self:
        table, labels = self._bin(X, y, categorical)
        self.scores_ = table.information(labels, table.columns)
        self.support_ = self._at_least_one(self.scores_ > 0, rank_scores(self.scores_, self.random_state), X)
        return self


class GainRatio(BinnedSelector):
    """Information gain over the column's own entropy, which curbs the edge of many-valued columns."""

    def fit(self, X: Any, y: Any, categorical: Any = None) -> Self:
        table, labels = self._bin(X, y, categorical)
        gains = table.information(labels, table.columns)
        self.scores_ = rounded_ratio(gains, table.entropies)
        # A column that isolates one class has the same ratio, 1, as one that tells all apart.
        by_gain = rank_scores(gains, self.random_state)
        self.order_ = by_gain[np.argsort(-self.scores_[by_gain], kind="stable")]
        self.support_ = self._at_least_one(gains > 0, self.order_, X)
        return self
