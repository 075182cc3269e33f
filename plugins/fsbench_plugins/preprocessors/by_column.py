"""Steps that treat each column by itself."""

import numpy as np
from scipy.special import ndtri

from fsbench_plugins.declaring import with_parameters
from fsbench_plugins.numerics.arrays import Floats, contiguous
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.parameter_checks import require_between, require_choice, require_count
from fsbench_plugins.preprocessors.base import LogStep, Step


class Log(LogStep):
    """The natural logarithm. A zero counts as half the column's smallest value above it."""

    _smallest_axis = 0


@with_parameters
class Rank(Step):
    """Each value's place among its column's training values, from 0 to 1. Outliers lose their pull."""

    output: str = "uniform"

    def check_parameters(self) -> None:
        require_choice("output", self.output, "uniform", "normal")

    def _learn(self, X: Floats) -> None:
        self.sorted_ = np.sort(contiguous(X.T), axis=1)

    def _apply(self, X: Floats) -> Floats:
        # Half a place is added at either end, so that a value beyond all training values stays inside (0, 1).
        places = (_count_below(self.sorted_, contiguous(X.T), 0.5).T + 0.5) / (self.sorted_.shape[1] + 1)
        return np.asarray(ndtri(places) if self.output == "normal" else places)


class MinMax(Step):
    """Maps each column's training range to 0 to 1."""

    def _learn(self, X: Floats) -> None:
        self.lowest_, spread = X.min(axis=0), np.ptp(X, axis=0)
        self.spread_ = np.where(spread > 0, spread, 1.0)

    def _apply(self, X: Floats) -> Floats:
        return np.asarray((X - self.lowest_) / self.spread_)


@with_parameters
class Discretise(Step):
    """Cuts each column into bins numbered from 0, for methods that need discrete values."""

    n_bins: int = 5
    binning: str = "equal_frequency"

    def check_parameters(self) -> None:
        require_count("n_bins", self.n_bins)
        require_between("n_bins", self.n_bins, 2, 1000)
        require_choice("binning", self.binning, "equal_frequency", "equal_width")

    def _learn(self, X: Floats) -> None:
        shares = np.arange(1, self.n_bins) / self.n_bins
        if self.binning == "equal_frequency":
            edges = np.quantile(X, shares, axis=0)
        else:
            edges = X.min(axis=0) + shares[:, None] * np.ptp(X, axis=0)
        # A value on an edge goes up, so an edge on the lowest value would part it from nothing: move it past.
        self.edges_ = contiguous(np.maximum(edges, np.nextafter(X.min(axis=0), np.inf)).T)

    def _apply(self, X: Floats) -> Floats:
        return _count_below(self.edges_, contiguous(X.T), 1.0).T


@kernel()
def _count_below(known: Floats, values: Floats, tie_weight: float) -> Floats:
    """For each value, how many of its row's sorted `known` values lie below it, with equal ones weighted."""
    counts = np.empty(values.shape)
    for row in range(len(values)):
        below = np.searchsorted(known[row], values[row], side="left")
        up_to = np.searchsorted(known[row], values[row], side="right")
        counts[row] = below + tie_weight * (up_to - below)
    return counts
