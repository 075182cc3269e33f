"""How well clusters agree with the classes, for a stack of clusterings at once."""

from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import entr

from fsbench import Metric
from fsbench_plugins.metrics.stacks import Array, ordered_sum


def _crossed(y: Array, clusters: Array) -> Array:
    """(clusterings, clusters, classes) counts of rows."""
    shape = (len(clusters), int(clusters.max()) + 1, int(y.max()) + 1)
    slots = np.ravel_multi_index((np.arange(len(clusters))[:, None], clusters, y), shape)
    return np.bincount(slots.ravel(), minlength=np.prod(shape)).reshape(shape)


def _both_and_each(counts: Array) -> list[Array]:
    """For each clustering: the rows by cluster and class, by cluster, and by class."""
    return [counts.reshape(len(counts), -1), counts.sum(axis=2), counts.sum(axis=1)]


def nmi(y: Array, clusters: Array) -> Array:
    """The mutual information of clusters and classes, over the mean of their entropies."""
    joint, found, true = (ordered_sum(entr(part / len(y))) for part in _both_and_each(_crossed(y, clusters)))
    return np.asarray(np.clip(2 * (found + true - joint) / (found + true), 0, 1))


def cluster_accuracy(y: Array, clusters: Array) -> Array:
    """The share of rows in the right cluster, under the best one-to-one matching of clusters to classes."""
    right = [table[linear_sum_assignment(table, maximize=True)].sum() for table in _crossed(y, clusters)]
    return np.asarray(np.array(right) / len(y))


def ari(y: Array, clusters: Array) -> Array:
    """The adjusted Rand index: agreement on which pairs of rows belong together; 0 is chance."""
    both, found, true = (ordered_sum(part * (part - 1.0)) for part in _both_and_each(_crossed(y, clusters)))
    by_chance = found * true / (len(y) * (len(y) - 1.0))
    room = (found + true) / 2 - by_chance
    return np.asarray(np.divide(both - by_chance, room, out=np.ones(len(clusters)), where=room != 0))


_metric = partial(Metric, batched=True, tasks=("clustering",))
NMI = _metric(nmi)
CLUSTER_ACCURACY = _metric(cluster_accuracy)
ARI = _metric(ari)
