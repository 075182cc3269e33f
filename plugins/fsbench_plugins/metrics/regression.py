"""Errors of predicted numbers, as scikit-learn and scipy define them, for a stack of predictions at once."""

from functools import partial

import numpy as np
from scipy.stats import rankdata

from fsbench import Metric
from fsbench_plugins.metrics.stacks import Array, ordered_sum


def r2(y: Array, predicted: Array) -> Array:
    """The share of the test rows' variance that is explained; 0 is as good as their mean."""
    return np.asarray(1 - ordered_sum((predicted - y) ** 2) / ordered_sum((y[None] - y.mean()) ** 2))


def rmse(y: Array, predicted: Array) -> Array:
    """The root of the mean squared error, in the target's units; lower is better."""
    return np.asarray(np.sqrt(ordered_sum((predicted - y) ** 2) / len(y)))


def mae(y: Array, predicted: Array) -> Array:
    """The mean absolute error, in the target's units; lower is better."""
    return ordered_sum(np.abs(predicted - y)) / len(y)


def spearman(y: Array, predicted: Array) -> Array:
    """The rank correlation of predicted and true values; 0 if all predictions are equal."""
    middle = (len(y) + 1) / 2
    true, given = rankdata(y) - middle, rankdata(predicted, axis=1) - middle
    spread = np.sqrt(ordered_sum(given**2) * (true @ true))
    return np.asarray(
        np.divide(ordered_sum(given * true), spread, out=np.zeros(len(given)), where=spread > 0)
    )


_metric = partial(Metric, batched=True, tasks=("regression",))
R2 = _metric(r2)
RMSE = _metric(rmse, greater_is_better=False)
MAE = _metric(mae, greater_is_better=False)
SPEARMAN = _metric(spearman, chance=0.0)
