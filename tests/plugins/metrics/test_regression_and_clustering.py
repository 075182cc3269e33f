from itertools import permutations

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn import metrics

from fsbench.registry import Registry

REGISTRY = Registry()


def best_matching(y, clusters):
    count = max(y.max(), clusters.max()) + 1
    return max(np.mean(np.array(names)[clusters] == y) for names in permutations(range(count)))


@pytest.mark.parametrize("seed", range(20))
def test_clustering_metrics_agree_with_scikit_learn_and_with_trying_every_matching(seed):
    rng = np.random.default_rng(seed)
    y = np.append([0, 1], rng.integers(rng.integers(2, 6), size=rng.integers(5, 60)))
    stack = [rng.integers(count, size=len(y)) for count in (1, 2, 4, 6)]
    stack += [y.max() - y, np.where(rng.random(len(y)) < 0.7, y, stack[-1])]
    peers = {
        "nmi": metrics.normalized_mutual_info_score,
        "ari": metrics.adjusted_rand_score,
        "cluster_accuracy": best_matching,
    }
    for name, peer in peers.items():
        ours = REGISTRY.load("metric", name).measure_stacked(y, np.array(stack))
        np.testing.assert_allclose(ours, [peer(y, clusters) for clusters in stack], atol=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_regression_metrics_agree_with_scikit_learn_in_any_unit(seed):
    rng = np.random.default_rng(seed)
    unit, rows = 10.0 ** rng.integers(-8, 9), rng.integers(8, 60)
    y, stack = (
        unit * (100 + rng.normal(size=rows).round(1)),
        unit * (100 + rng.normal(size=(3, rows)).round(1)),
    )
    peers = {
        "r2": metrics.r2_score,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "spearman": lambda y, predicted: spearmanr(y, predicted).statistic,
    }
    for name, peer in peers.items():
        metric = REGISTRY.load("metric", name)
        np.testing.assert_allclose(
            metric.measure_stacked(y, stack), [peer(y, one) for one in stack], rtol=1e-9
        )
        assert metric.measure_stacked(y, stack[1:2]) == metric.measure_stacked(y, stack)[1]
