"""fast_forest, as a classifier and a regressor, against scikit-learn's trees and hand calculations."""

import pickle

import numpy as np
import pytest
from fsbench_plugins.numerics import forest
from fsbench_plugins.numerics.forest_growth import Rules
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fsbench import make_classifier, make_regressor

BOTH = pytest.mark.parametrize("make", [make_classifier, make_regressor])


def outputs(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)


def bootstrap_counts(rows, seed):
    """The first tree's draws, from Knuth's MMIX generator."""
    counts = np.zeros(rows)
    for _ in range(rows):
        seed = (seed * 6364136223846793005 + 1442695040888963407) % 2**64
        counts[(seed >> 32) * rows >> 32] += 1
    return counts


@pytest.mark.parametrize("leaf", [1, 3])
@pytest.mark.parametrize("seed", range(10))
def test_with_few_rows_a_tree_is_scikit_learns_on_the_same_draws(seed, leaf):
    random, draws = np.random.default_rng(seed), bootstrap_counts(15, seed)
    X, y, test = random.normal(size=(15, 1)), random.normal(size=15), random.normal(size=(300, 1))
    ours = forest.Forest(
        forest.single_precision(X.T), forest.number_target(y), Rules(1, 3, leaf, False), 1, seed
    )
    expected = DecisionTreeRegressor(max_depth=3, min_samples_leaf=leaf).fit(X, y, draws).predict(test)
    np.testing.assert_allclose(ours.votes(test)[:, 0], expected)


@pytest.mark.parametrize("seed", range(10))
def test_binned_splits_shares_and_importances_are_scikit_learns_on_the_same_draws(seed):
    random, draws = np.random.default_rng(seed), bootstrap_counts(600, seed)
    X, y = random.integers(16, size=(600, 5)).astype(np.float32), random.integers(4, size=600)
    ours = forest.Forest(X.T.copy(), forest.class_target(y), Rules(5, 2, 40, True), 1, seed)
    tree = DecisionTreeClassifier(max_depth=2, min_samples_leaf=40).fit(X, y, draws)
    np.testing.assert_allclose(ours.votes(X), tree.predict_proba(X))
    np.testing.assert_allclose(ours.importances, tree.feature_importances_, atol=1e-4)


@pytest.mark.parametrize(
    ("make", "load", "params"),
    [
        (make_classifier, datasets.load_digits, {}),
        (make_classifier, datasets.load_breast_cancer, {"max_depth": 2, "max_features": "log2"}),
        (make_regressor, datasets.load_diabetes, {}),
        (make_regressor, datasets.load_diabetes, {"min_samples_leaf": 10, "max_features": 0.3}),
    ],
)
def test_it_predicts_and_weighs_columns_much_as_scikit_learns_forest(make, load, params):
    X, y = load(return_X_y=True)
    ours, theirs = (
        make(name, n_estimators=trees, random_state=0, **params).fit(X[::2], y[::2])
        for name, trees in (("fast_forest", 1000), ("random_forest", 200))
    )
    assert ours.score(X[1::2], y[1::2]) > theirs.score(X[1::2], y[1::2]) - 0.015
    assert np.corrcoef(outputs(ours, X[1::2]).ravel(), outputs(theirs, X[1::2]).ravel())[0, 1] > 0.98
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_, abs=0.05)


@BOTH
def test_the_seed_alone_decides(make, monkeypatch):
    X, y = datasets.load_wine(return_X_y=True)
    first, other = (make("fast_forest", random_state=seed).fit(X[::2], y[::2]) for seed in (1, 2))
    monkeypatch.setattr(forest, "BATCH_NODES", 1)
    again = make("fast_forest", random_state=1).fit(np.asfortranarray(X[::2]), y[::2])
    assert (outputs(first, X) == outputs(pickle.loads(pickle.dumps(again)), X)).all()
    assert (outputs(first, X) != outputs(other, X)).any()


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1.8, 32), (1, 1e9)])
def test_the_targets_unit_and_offset_do_not_matter(unit, offset):
    X, y = datasets.load_diabetes(return_X_y=True)
    plain, moved = (make_regressor("fast_forest").fit(X[::2], z[::2]) for z in (y, y * unit + offset))
    np.testing.assert_allclose((moved.predict(X) - offset) / unit, plain.predict(X), rtol=1e-7)


def test_an_outlying_target_does_not_blur_the_others():
    x = np.arange(300.0)[:, None]
    y = np.r_[-1e12, np.arange(1, 300)]
    assert make_regressor("fast_forest").fit(x, y).predict(x[50:250]) == pytest.approx(y[50:250], abs=1)


@BOTH
@pytest.mark.parametrize(("usual", "rare"), [(0, 1), (0, -1), (1, 0), (-0.1, -0.3), (1e-30, 0)])
def test_it_finds_a_rare_value_among_constant_columns(make, usual, rare):
    X, y = np.zeros((1000, 50)), (np.arange(1000) % 100 == 0).astype(int)
    X[:, 7] = np.where(y, rare, usual)
    y[1:300:2] = 2  # so that the rows of the rare value are at no end of the target's order
    model = make("fast_forest", n_estimators=10, max_features=1).fit(X, y)
    assert model.predict(X[:1]) == pytest.approx(1) and model.feature_importances_[7] == 1


@BOTH
def test_where_nothing_can_split_it_predicts_the_average(make):
    y = np.arange(90) % 3
    model = make("fast_forest", n_estimators=500).fit(np.ones((90, 4)), y)
    expected = 1 / 3 if make is make_classifier else 1
    assert outputs(model, np.eye(4)) == pytest.approx(expected, abs=0.02)
    assert not model.feature_importances_.any()
    assert list(make("fast_forest").fit([[1.0, 2]], [5]).predict([[0.0, 0]])) == [5]


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_a_class_for_every_row_gets_the_bootstraps_share():
    X = np.random.default_rng(0).normal(size=(300, 3))
    shares = make_classifier("fast_forest").fit(X, np.arange(300)).predict_proba(X)
    assert shares.diagonal().mean() == pytest.approx(1 - (299 / 300) ** 300, abs=0.01)
    np.testing.assert_allclose(shares.sum(axis=1), 1)


@pytest.mark.parametrize(("weights", "share"), [(None, 0.1), ("balanced", 0.5), ({"a": 1, "b": 3}, 0.25)])
def test_class_weight_sets_how_often_rows_are_drawn(weights, share):
    model = make_classifier("fast_forest", class_weight=weights).fit(
        np.ones((200, 1)), list("aaaaaaaaab" * 20)
    )
    assert model.predict_proba([[1.0]])[0, 1] == pytest.approx(share, abs=0.015)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_estimators", 0),
        ("max_features", "auto"),
        ("max_features", 1.5),
        ("max_features", 0),
        ("max_depth", 0),
        ("min_samples_leaf", 0.1),
        ("class_weight", "even"),
        ("class_weight", {0: -1}),
        ("class_weight", {0: 0, 1: 0}),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        make_classifier("fast_forest", **{name: value}).fit(np.eye(2), [0, 1])


def test_values_beyond_float32_are_refused():
    with pytest.raises(ValueError, match="Scale X"):
        make_regressor("fast_forest").fit([[1e39], [0]], [0, 1])


def test_a_rare_class_in_a_columns_tail_is_found_as_by_scikit_learn():
    scores = []
    for seed in range(4):
        X = np.random.default_rng(seed).normal(size=(4000, 8))
        y = X[:, 0] > 2
        forests = (
            make_classifier("fast_forest", n_estimators=50),
            RandomForestClassifier(50, random_state=0),
        )
        scores.append([one.fit(X[:1000], y[:1000]).predict(X[1000:])[y[1000:]].mean() for one in forests])
    ours, theirs = np.mean(scores, axis=0)
    assert ours > theirs - 0.05
