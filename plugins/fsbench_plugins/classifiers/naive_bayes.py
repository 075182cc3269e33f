"""Gaussian naive Bayes, for all prefixes of a ranking from running log-likelihoods."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.utils import gen_batches
from sklearn.utils.sparsefuncs import mean_variance_axis

from fsbench import Classifier
from fsbench_plugins.classifiers.gaussians import class_gaussians
from fsbench_plugins.classifiers.priors import Priors, check_priors, log_priors
from fsbench_plugins.declaring import with_parameters
from fsbench_plugins.numerics.arrays import Floats, Integers, contiguous, label_positions
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.numerics.prefixes import prefix_arguments
from fsbench_plugins.parameter_checks import require_between

DENSE_CELLS = 2**20  # how much of a sparse table is made dense at a time
LEAST_SMOOTHING = 1e-290  # keeps every variance above 0


@with_parameters
class NaiveBayes(Classifier):
    """scikit-learn's GaussianNB, except that constant columns are ignored and X may be sparse."""

    version = 1
    """Raise it when predictions change, so that boards rescore."""
    accepts_sparse = True

    priors: Priors = None
    var_smoothing: float = 1e-9

    def check_parameters(self) -> None:
        check_priors(self.priors)
        require_between("var_smoothing", self.var_smoothing, 0)

    def fit(self, X: Any, y: Any) -> Self:
        self._learn(X, label_positions(y))
        return self

    def predict_proba(self, X: Any) -> Floats:
        X = self.check_input(X)
        width = np.array([X.shape[1]], dtype=np.int64)
        if not sparse.issparse(X):
            return np.asarray(self._posteriors(X, width)[0])
        X = X.tocsr()
        batches = gen_batches(X.shape[0], max(1, DENSE_CELLS // X.shape[1]))
        return np.vstack([self._posteriors(X[rows].toarray(), width)[0] for rows in batches])

    def predict_prefixes(self, X_train: Any, y_train: Any, X_test: Any, widths: Any) -> Floats:
        train, codes, test, widths = prefix_arguments(X_train, y_train, X_test, widths)
        model = NaiveBayes(self.priors, self.var_smoothing)
        model._learn(train, codes)
        return model._posteriors(test, widths)

    def warm_up(self) -> None:
        NaiveBayes().predict_prefixes(np.eye(2), [0, 1], np.eye(2), [2])

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        return 1e-4 + rows * columns * (2e-9 + 1e-10 * classes)

    def _learn(self, X: Any, codes: Integers) -> None:
        self._log_priors = log_priors(self.priors, codes)
        if sparse.issparse(X):
            self.theta_, self._variances = np.zeros((2, codes.max() + 1, X.shape[1]))
            for code in range(len(self.theta_)):
                self.theta_[code], self._variances[code] = mean_variance_axis(X[codes == code], axis=0)
            varies = (X.max(axis=0) - X.min(axis=0)).toarray().ravel() > 0
            self._spread = mean_variance_axis(X, axis=0)[1] * varies
        else:
            self.theta_, self._variances, self._spread = class_gaussians(X, codes)

    def _posteriors(self, X: Floats, widths: Integers) -> Floats:
        # Smoothing follows the widest column so far. Rounding it lets standardised prefixes share one value.
        fraction, exponent = np.frexp(np.maximum.accumulate(self._spread)[widths - 1])
        widest = np.ldexp(np.rint(fraction * 2**40), exponent - 40)
        smoothing = np.maximum(self.var_smoothing * widest, LEAST_SMOOTHING)
        columns = contiguous(X.T)
        joint = np.empty((len(widths), len(self.theta_), len(X)))
        for w, width in enumerate(widths):
            if w > 0 and smoothing[w] == smoothing[w - 1]:
                joint[w] = joint[w - 1]
                subset = np.arange(widths[w - 1], width)
            else:
                joint[w] = self._log_priors[:, None]
                subset = np.arange(width)
            add_log_densities(
                columns, subset, self.theta_, self._variances, self._spread, smoothing[w], 1.0, joint[w]
            )
        return np.asarray(softmax(joint.transpose(0, 2, 1), axis=-1))


@kernel(error_model="numpy")
def add_log_densities(
    columns: Floats,
    subset: Integers,
    means: Floats,
    variances: Floats,
    spread: Floats,
    smoothing: float,
    sign: float,
    joint: Floats,
) -> None:
    """Add to joint (classes, rows) the log densities in a subset of columns; a sign of -1 takes them off."""
    for code in range(len(joint)):
        for j in subset:
            if spread[j] > 0:
                mean, variance = means[code, j], variances[code, j] + smoothing
                height, steepness = -0.5 * sign * np.log(variance), 0.5 * sign / variance
                for row in range(joint.shape[1]):
                    gap = columns[j, row] - mean
                    joint[code, row] += height - steepness * gap * gap
