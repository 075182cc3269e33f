"""Clustering follows scikit-feature's protocol, and methods learn only the number of classes."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fsbench

X, Y = load_wine(return_X_y=True)


@pytest.fixture
def cluster(run):
    return lambda **keys: run(task="clustering", **keys)


def test_scores_are_the_mean_and_spread_of_20_starts_on_all_rows(cluster):
    seeded = {"use": "kmeans", "params": {"random_state": 5}}
    names = ["nmi", "ari", "sklearn.metrics:homogeneity_score"]
    peers = [metrics.normalized_mutual_info_score, metrics.adjusted_rand_score, metrics.homogeneity_score]
    results = cluster(clusterers=[seeded], sizes=[3], metrics=names)
    kept = StandardScaler().fit_transform(X)[:, np.sort(X.var(axis=0).argsort()[-3:])]
    starts = [KMeans(3, random_state=5 + start).fit_predict(kept) for start in range(20)]
    row = results.scores.query("selector == 'variance'").squeeze()
    for name, peer in zip(names, peers, strict=True):
        values = [peer(Y, found) for found in starts]
        assert np.ptp(values) > 0
        assert (row[name], row[f"{name}_sd"]) == pytest.approx((np.mean(values), np.std(values, ddof=1)))
    said = results.predictions("wine", "variance", 3, clusterer="kmeans")
    np.testing.assert_array_equal(said.filter(like="start").T, starts)
    assert f"{row['nmi_sd']:.3f}" in results.summary()


def test_no_method_gets_the_labels_but_each_gets_their_number(cluster, plugin):
    source = """
        from sklearn.base import BaseEstimator, TransformerMixin

        class Spy(fsbench.FeatureSelector):
            uses_labels = False

            def fit(self, X, y=None):
                log("selector", len(X), y, self.n_clusters)
                self.scores_ = X.max(axis=0)

        class Step(TransformerMixin, BaseEstimator):
            def fit(self, X, y=None):
                log("step", None, y, None)
                return self

            def transform(self, X):
                return X

        class Halves(BaseEstimator):
            def __init__(self, n_clusters=8):
                self.n_clusters = n_clusters

            def fit(self, X, y=None):
                return self

            def fit_predict(self, X, y=None):
                log("clusterer", len(X), y, self.n_clusters)
                return np.where(X[:, 0] > 0, -1, 7)

        def foreign(X, n_clusters=99):
            log("foreign", len(X), None, n_clusters)
            return X.max(axis=0)

    """
    keys = {
        "selectors": ["spy", "spies:foreign"],
        "clusterers": ["spies:Halves"],
        "preprocess": ["spies:Step"],
    }
    results = cluster(plugins=[plugin(source, "spies.py")], **keys)
    assert results.failures.empty and (results.scores["nmi_sd"] == 0).all()
    calls = set(map(tuple, plugin.calls()))
    assert calls == {
        *((who, 178, None, 3) for who in ("selector", "foreign", "clusterer")),
        ("step", *[None] * 3),
    }


def test_shuffling_the_labels_changes_no_selection_and_no_cluster(cluster):
    keys = {
        "selectors": ["laplacian", "fwgmm_owa", "gmm_saliency"],
        "clusterers": ["kmeans", "gmm"],
        "sizes": 3,
    }
    real, shuffled = (
        cluster(out=out, datasets=[{"name": "d", "X": X, "y": y}], **keys)
        for out, y in (("real", Y), ("shuffled", np.random.default_rng(0).permutation(Y)))
    )
    assert real.selections.equals(shuffled.selections)
    found = [one.predictions("d", "random", 3, "gmm").filter(like="start") for one in (real, shuffled)]
    assert found[0].equals(found[1])
    assert shuffled.scores["nmi"].max() < 0.05 < real.scores["nmi"].min()


def test_the_number_of_clusters_reaches_nested_clusterers_and_skfeature(cluster):
    nested = make_pipeline(StandardScaler(), make_pipeline(KMeans()))
    mcfs = {"use": "skfeature.function.sparse_learning_based.MCFS:mcfs"}
    counts = {"unset": {}, "three": {"n_clusters": 3}, "five": {"n_clusters": 5}}
    selectors = [
        mcfs | {"name": name, "params": {"uses_labels": False} | count} for name, count in counts.items()
    ]
    results = cluster(selectors=selectors, clusterers=[nested], sizes=[5])
    assert results.predictions("wine", "random", 5, "Pipeline")["start 0"].nunique() == 3
    scores = results.leaderboard.set_index("selector")["score"]
    assert scores["unset"] == scores["three"] != scores["five"]


def test_no_size_is_named_by_its_score_and_repeats_are_no_test(cluster):
    results = cluster(sizes=[1, 5, 12], cv={"repeats": 3})
    assert results.selections.query("selector == 'random' and rank == 1")["feature"].nunique() > 1
    assert "matching_size" not in results.leaderboard and results.details["matching_size"].isna().all()
    assert not any("size" in sentence for sentence in results.verdict)
    assert results.comparison.test == "none"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"selectors": ["anova"]}, r"anova needs the labels.*fwgmm_owa\.$"),
        ({"selectors": ["sklearn.feature_selection:f_classif"]}, "needs the labels.*uses_labels: false"),
        ({"sizes": [2, "auto"]}, "auto would choose a size by the labels"),
        ({"cv": 5}, "there are no folds"),
        (
            {"clusterers": [{"use": "kmeans", "tune": {"n_init": [1, 2]}}]},
            "tuning would choose by the labels",
        ),
        ({"clusterers": [{"use": "kmeans", "params": {"n_clusters": 2}}]}, "number of classes"),
        ({"clusterers": ["sklearn.svm:SVC"]}, "is a classifier, not a clusterer"),
        ({"metrics": ["accuracy"]}, "accuracy declares tasks"),
        ({"metrics": ["sklearn.metrics:accuracy_score"]}, "numbered in another order"),
        ({"metrics": ["sklearn.metrics:f1_score"]}, "numbered in another order"),
        ({"datasets": ["diabetes"]}, "diabetes is a regression dataset"),
    ],
)
def test_whatever_would_use_the_labels_is_refused(cluster, keys, message):
    with pytest.raises(fsbench.InputError, match=message):
        cluster(**keys)
