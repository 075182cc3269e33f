"""Steps that need a whole row: for counts, compositions and spectra."""

import numpy as np
from scipy.signal import savgol_filter

from fsbench_plugins.declaring import with_parameters
from fsbench_plugins.numerics.arrays import Floats
from fsbench_plugins.parameter_checks import require_count
from fsbench_plugins.preprocessors.base import LogStep, Step, refuse_negative


class Cpm(Step):
    """Counts per million: each row is scaled to that total, which removes the depth of sequencing."""

    def _apply(self, X: Floats) -> Floats:
        refuse_negative(X)
        totals = X.sum(axis=1, keepdims=True)
        return np.asarray(1e6 * X / np.where(totals > 0, totals, 1))


class Clr(LogStep):
    """The centred log ratio of a composition. A zero counts as half the table's smallest value above it."""

    _smallest_axis = None

    def _apply(self, X: Floats) -> Floats:
        logs = super()._apply(X)
        return np.asarray(logs - logs.mean(axis=1, keepdims=True))


class Snv(Step):
    """The standard normal variate: each spectrum gets mean 0 and standard deviation 1."""

    def _apply(self, X: Floats) -> Floats:
        if X.shape[1] < 2:
            raise ValueError("it needs two columns or more, but got n_features = 1")
        is_flat = np.ptp(X, axis=1, keepdims=True) == 0
        centred = np.where(is_flat, 0, X - X.mean(axis=1, keepdims=True))
        return np.asarray(centred / np.where(is_flat, 1, X.std(axis=1, ddof=1, keepdims=True)))


@with_parameters
class Derivative(Step):
    """The Savitzky-Golay derivative along each spectrum, whose columns are taken as evenly spaced."""

    order: int = 1
    window: int = 11
    degree: int = 2

    def check_parameters(self) -> None:
        for name in ("order", "window", "degree"):
            require_count(name, getattr(self, name))
        if self.window % 2 == 0 or not self.order <= self.degree < self.window:
            raise ValueError("window must be odd and above degree, and degree at least order.")

    def _apply(self, X: Floats) -> Floats:
        if X.shape[1] < self.window:
            raise ValueError(f"its window of {self.window} is wider than n_features = {X.shape[1]}. Lower it")
        return np.asarray(savgol_filter(X, self.window, self.degree, deriv=self.order, axis=1))
