"""fwgmm_owa, its supervised form and gmm_saliency, against their equations written out plainly."""

import numpy as np
import pytest
from fsbench_plugins.selectors.fwgmm import owa_weights
from scipy.integrate import quad
from scipy.special import softmax
from scipy.stats import norm
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from fsbench import make_selector


def test_owa_weights_equal_the_maximum_entropy_table():
    np.testing.assert_allclose(owa_weights(5, 0.7), [0.3962, 0.2574, 0.1672, 0.1086, 0.0706], atol=1e-4)


@pytest.mark.parametrize("count", [2, 3, 26])
@pytest.mark.parametrize("orness", [0, 0.2, 0.5, 0.9, 1])
def test_owa_weights_have_the_orness_asked_for(count, orness):
    weights = owa_weights(count, orness)
    assert weights.sum() == pytest.approx(1)
    assert weights @ np.linspace(1, 0, count) == pytest.approx(orness)


def moments(Z, weights):
    """Weights are (rows, components, 1 or columns)."""
    sizes = weights.sum(axis=0)
    means = (weights * Z[:, None]).sum(axis=0) / sizes
    return means, np.sqrt(((weights * (Z[:, None] - means) ** 2).sum(axis=0) + 5) / (sizes + 5))


def column_weights(means, spreads):
    def overlap(mean, spread):
        return quad(lambda z: np.exp(-(((z - mean) / spread) ** 2 + z * z) / 4), -15, 15)[0]

    memberships = 1 - np.vectorize(overlap)(means, spreads) / np.sqrt(2 * np.pi * spreads)
    weights = owa_weights(len(means), 0.7) @ -np.sort(-memberships, axis=0)
    return weights / weights.max()


def kmeans_start(Z):
    return np.eye(3)[KMeans(3, n_init=10, random_state=0).fit_predict(Z)]


def test_supervised_weights_equal_integrated_overlaps():
    X, y = load_wine(return_X_y=True)
    expected = column_weights(*moments(scale(X), np.eye(3)[y][:, :, None]))
    selector = make_selector("fwgmm_owa_supervised").fit(X, y)
    np.testing.assert_allclose(selector.scores_, expected, atol=1e-7)
    np.testing.assert_array_equal(selector.support_, expected >= 0.1)
    np.testing.assert_allclose(selector.means_[1], X[y == 1].mean(axis=0))


def test_fwgmm_follows_its_equations():
    X, y = load_wine(return_X_y=True)
    Z = scale(X)
    h = kmeans_start(Z)
    for _ in range(5):
        means, spreads = moments(Z, h[:, :, None])
        weights = column_weights(means, spreads)
        ratios = norm.logpdf(Z[:, None], means, spreads) - norm.logpdf(Z[:, None])
        h = softmax(np.log(h.mean(axis=0)) + ratios @ weights, axis=1)
    selector = make_selector("fwgmm_owa", max_iter=5, tol=0, random_state=0).fit(X, y)
    np.testing.assert_allclose(selector.scores_, weights, atol=1e-7)
    np.testing.assert_array_equal(selector.labels_, h.argmax(axis=1))
    np.testing.assert_array_equal(selector.cluster(X), h.argmax(axis=1))


@pytest.mark.parametrize("noise", [0, 1200])
def test_saliency_follows_its_equations(noise):
    X, y = load_wine(return_X_y=True)
    Z = scale(np.hstack([X, np.random.default_rng(0).normal(size=(len(X), noise))]))
    h = kmeans_start(Z)
    (means, spreads), common, rho = moments(Z, h[:, :, None]), (0, 1), 0.5
    for _ in range(5):
        own = rho * norm.pdf(Z[:, None], means, spreads)
        either = own + (1 - rho) * norm.pdf(Z[:, None], *common)
        h = softmax(np.log(h.mean(axis=0)) + np.log(either).sum(axis=2), axis=1)
        salient = h[:, :, None] * own / either
        (means, spreads), common = moments(Z, salient), moments(Z, 1 - salient.sum(axis=1, keepdims=True))
        rho = salient.sum(axis=1).mean(axis=0)
    selector = make_selector("gmm_saliency", max_iter=5, tol=0, random_state=0).fit(Z, y)
    np.testing.assert_allclose(selector.scores_, rho, atol=1e-7)


def test_iris_weights_equal_those_of_an_independent_prototype():
    selector = make_selector("fwgmm_owa", random_state=0).fit(*load_iris(return_X_y=True))
    np.testing.assert_allclose(selector.scores_, [0.54, 0.23, 1.00, 0.95], atol=0.01)


@pytest.mark.parametrize("load", [load_iris, load_wine])
@pytest.mark.parametrize("seed", range(10))
def test_real_columns_outrank_fifty_noise_columns(load, seed):
    X, y = load(return_X_y=True)
    noisy = np.hstack([np.random.default_rng(seed).normal(size=(len(X), 50)), X])
    scores = make_selector("fwgmm_owa", random_state=seed).fit(noisy, y).scores_
    assert scores[50:].min() > scores[:50].max()


@pytest.mark.parametrize("name", ["fwgmm_owa", "gmm_saliency"])
def test_labels_only_set_the_number_of_components(name):
    X, y = load_wine(return_X_y=True)
    shuffled = make_selector(name, random_state=0).fit(X, np.random.default_rng(0).permutation(y))
    unlabelled = make_selector(name, n_components=3, random_state=0).fit(X)
    np.testing.assert_array_equal(shuffled.scores_, unlabelled.scores_)
    assert "number of classes" in shuffled.note
    assert not unlabelled.note


def test_without_labels_bic_finds_the_clusters():
    X, truth = make_blobs(400, centers=12 * np.eye(4), random_state=0)
    selector = make_selector("fwgmm_owa", random_state=0).fit(X)
    assert adjusted_rand_score(truth, selector.labels_) == 1


@pytest.mark.parametrize("name", ["fwgmm_owa", "gmm_saliency"])
def test_in_clustering_the_number_of_clusters_is_the_number_of_components(name):
    X, _ = load_wine(return_X_y=True)
    selector = make_selector(name, random_state=0).for_task("clustering")
    scores = {
        count: make_selector(name, n_components=count, random_state=0).fit(X).scores_ for count in (2, 5)
    }
    assert not np.allclose(scores[2], scores[5]) and not selector.note
    for count, expected in scores.items():
        selector.n_clusters = count
        np.testing.assert_array_equal(selector.fit(X).scores_, expected)
    np.testing.assert_array_equal(selector.set_params(n_components=2).fit(X).scores_, scores[2])


@pytest.mark.parametrize("name", ["fwgmm_owa", "gmm_saliency"])
def test_a_numeric_target_gives_a_component_for_each_quantile_class(name):
    X, _ = load_wine(return_X_y=True)
    fitted = make_selector(name, random_state=0).for_task("regression").fit(X, X[:, 0])
    expected = make_selector(name, n_components=5, random_state=0).fit(X)
    np.testing.assert_array_equal(fitted.scores_, expected.scores_)
