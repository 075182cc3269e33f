"""Trees, wrappers and combinations on a numeric target, against scikit-learn, and in clustering."""

from functools import partial

import numpy as np
import pytest
from fsbench_plugins.selectors.build_and_fit import fit_copy
from fsbench_plugins.selectors.importances import shuffle_loss
from fsbench_plugins.selectors.model_based import without_unit
from fsbench_plugins.selectors.svm_rfe_solver import ShrinkingSvm
from fsbench_plugins.selectors.wrapper_folds import InnerFold, fold_type
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import RFE, SequentialFeatureSelector
from sklearn.inspection import permutation_importance
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVR
from sklearn.tree import DecisionTreeRegressor

import fsbench
from fsbench import InputError, inner_folds, make_regressor, make_selector
from fsbench.tasks.time_order import TimedGroups

RAW, y = load_diabetes(return_X_y=True)
X = scale(RAW)
SVR = LinearSVR(epsilon=0.1, loss="squared_epsilon_insensitive", dual=False, tol=1e-10, max_iter=100_000)
FOREST = {"use": "random_forest", "params": {"n_estimators": 5}}
AROUND_A_MODEL = ["permutation", "svm_rfe", "forward", "backward"]
QUICK = [
    ("cart", {}),
    ("random_forest", {"n_estimators": 5}),
    ("permutation", {"regressor": FOREST}),
    ("svm_rfe", {}),
    ("svm_rfe", {"regressor": FOREST}),
    ("forward", {}),
    ("forward", {"regressor": "knn"}),
    ("backward", {}),
    ("stability_selection", {"selector": "cart", "n_pairs": 3}),
    ("ensemble", {"selectors": ["cart", "svm_rfe"]}),
]


def for_regression(name, **params):
    return make_selector(name, **params).for_task("regression")


def planted(rows, columns, seed=0):
    """Column 2 matters most."""
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(rows, columns))
    return table, 3 * table[:, 2] + table[:, 1] + 0.3 * rng.normal(size=rows)


@pytest.mark.parametrize(
    ("name", "peer", "params"),
    [
        ("cart", DecisionTreeRegressor(), {}),
        ("cart", DecisionTreeRegressor(), {"criterion": "absolute_error", "max_depth": 3}),
        ("random_forest", RandomForestRegressor(max_features="sqrt"), {"n_estimators": 10}),
    ],
)
def test_trees_give_scikit_learns_importances(name, peer, params):
    ours = for_regression(name, random_state=3, **params).fit(X, y).scores_
    # In a small node several columns split alike, and scikit-learn's choice follows the last digits of y.
    rounded = np.round(scale(y) * 2**24) / 2**24
    assert ours == pytest.approx(
        peer.set_params(random_state=3, **params).fit(X, rounded).feature_importances_
    )
    assert ours == pytest.approx(peer.fit(X, y).feature_importances_, abs=0.03)


@pytest.mark.parametrize("model", [RandomForestRegressor(5), DecisionTreeRegressor(), Ridge()])
def test_the_shuffle_loss_is_scikit_learns_permutation_importance(model):
    model.set_params(random_state=0).fit(X[::2], y[::2])
    test, truth = X[1::2], y[1::2]
    peer = permutation_importance(
        model, test, truth, scoring="neg_mean_squared_error", n_repeats=1, random_state=0
    )
    # scikit-learn shuffles every column alike, with a seed that it draws from the given one.
    shuffle = np.random.RandomState(np.random.RandomState(0).randint(2**31)).permutation(len(truth))
    assert shuffle_loss(model, test, truth, shuffle[None]) / len(truth) == pytest.approx(
        peer.importances_mean
    )


def test_permutation_scores_are_shares_of_the_targets_variance():
    table, target = planted(2000, 4)
    scores = make_selector("permutation", regressor="ridge").fit(table, target).scores_
    # Shuffling a standard column of weight w adds 2 w**2 to the squared error.
    assert scores == pytest.approx(np.array([0, 2, 18, 0]) / 10.09, abs=0.05)


def test_the_default_forest_finds_friedmans_five_columns():
    table, target = make_friedman1(300, 12, random_state=0)
    assert set(make_selector("permutation").fit(table, target).order_[:5]) == set(range(5))


@pytest.mark.parametrize(("params", "peer"), [({}, SVR), ({"regressor": "ridge"}, Ridge())])
def test_svm_rfe_drops_columns_in_scikit_learns_order(params, peer):
    expected = RFE(peer, n_features_to_select=1).fit(X, scale(y)).ranking_
    assert list(for_regression("svm_rfe", step=1, **params).fit(X, y).order_) == list(np.argsort(expected))


def test_the_svm_has_scikit_learns_weights_on_a_wide_table():
    table, target = planted(40, 300)
    svm = ShrinkingSvm(table, scale(target), 1.0)
    for width in (300, 40, 8):
        expected = SVR.fit(table[:, :width], scale(target)).coef_ ** 2
        assert svm.squared_weights(np.arange(width)) == pytest.approx(expected, abs=1e-4 * expected.max())


@pytest.mark.parametrize(("direction", "size"), [("forward", 4), ("backward", 7)])
@pytest.mark.parametrize(
    ("params", "peer", "scoring"),
    [
        ({}, Ridge(), "neg_mean_squared_error"),
        ({"regressor": {"use": "ridge", "params": {"alpha": 300}}, "scoring": "r2"}, Ridge(300), "r2"),
        ({"regressor": "knn"}, KNeighborsRegressor(), "neg_mean_squared_error"),
    ],
)
def test_sequential_searches_keep_scikit_learns_columns(direction, size, params, peer, scoring):
    table = X + 1e-3 * np.random.default_rng(0).normal(size=X.shape)  # so that no neighbours tie
    ours = for_regression(direction, n_features_to_select=size, cv=3, **params).fit(table, y)
    search = SequentialFeatureSelector(
        peer, n_features_to_select=size, direction=direction, scoring=scoring, cv=inner_folds(y, None, 3, 0)
    )
    assert list(ours.get_support()) == list(search.fit(table, y).support_)


@pytest.mark.parametrize("scoring", ["mse", "r2"])
@pytest.mark.parametrize("name", ["ridge", "knn"])
@pytest.mark.parametrize("rows", [12, 200])
@pytest.mark.parametrize(("chosen", "adding"), [([], True), ([5, 0, 9], True), (range(16), False)])
def test_the_shortcuts_score_as_a_refit_does_on_tied_copied_and_constant_columns(
    scoring, name, rows, chosen, adding
):
    table, target = planted(2 * rows, 16)
    table[:, 3], table[:, 4], table[:, 5:] = table[:, 0], 7, table[:, 5:].round() + 100
    model, chosen = make_regressor(name), np.array(chosen, dtype=np.int64)
    changes = np.setdiff1d(np.arange(16), chosen) if adding else chosen[::-2]
    arguments = (model, partial(fit_copy, model), table[:rows], target[:rows], table[rows:], target[rows:])
    assert fold_type(model) is not InnerFold
    found = fold_type(model)(*arguments).scores(chosen, changes, adding, scoring)
    assert found == pytest.approx(InnerFold(*arguments).scores(chosen, changes, adding, scoring), abs=1e-9)


@pytest.mark.parametrize("name", ["forward", "backward"])
def test_ridge_copes_with_copies_of_a_column_that_dwarf_its_penalty(name):
    table, target = planted(50, 5)
    order = make_selector(name).fit(1e9 * table[:, [0, 1, 2, 2, 4]], target).order_
    assert order[0] in (2, 3) and order[1] == 1


@pytest.mark.parametrize(("name", "params"), QUICK)
@pytest.mark.parametrize("seed", [0, 1])
def test_neither_the_unit_nor_the_offset_of_the_target_matters(name, params, seed):
    table, target = planted(40, 12, seed)
    first, *others = (
        for_regression(name, **params).fit(table, restated).ranked_columns_.tolist()
        for restated in (target, target * 1e6 + 1e9, target * 1e-6, target - 100)
    )
    assert first[0] == 2 and others == [first] * 3


@pytest.mark.parametrize(("name", "params"), QUICK)
def test_a_target_that_hardly_varies_leaves_a_whole_ranking(name, params):
    for target in (np.zeros(12), np.eye(12)[0]):
        ranked = for_regression(name, **params).fit(X[:12], target).ranked_columns_
        assert sorted(ranked) == list(range(10))


def test_the_target_is_standardised_at_any_magnitude():
    for unit in (1e-200, 1, 1e200):
        assert without_unit(unit * np.array([1.0, 1, 3, 3])).tolist() == [-1, -1, 1, 1]


@pytest.mark.parametrize("name", AROUND_A_MODEL)
@pytest.mark.parametrize("regressor", ["pls", "svm", "sklearn.linear_model:HuberRegressor"])
def test_wrappers_go_around_any_regressor(name, regressor):
    assert make_selector(name, regressor=regressor).fit(*planted(40, 3)).order_[0] == 2


class Historian(fsbench.Regressor):
    """Fails if asked about a subject that it knows or, with `in_order`, about an earlier one."""

    def __init__(self, in_order=False):
        self.in_order = in_order

    def fit(self, X, y):
        self.seen_ = set(X[:, 0])
        return self

    def predict(self, X):
        assert self.seen_.isdisjoint(X[:, 0]), "a subject is on both sides"
        assert not self.in_order or max(self.seen_) < X[:, 0].min(), "it learnt from the future"
        return np.zeros(len(X))


@pytest.mark.parametrize("name", AROUND_A_MODEL)
def test_inner_folds_keep_subjects_whole_and_time_in_order(name):
    groups = np.arange(60) // 5
    table, target = np.column_stack([groups] * 3), np.random.default_rng(0).normal(size=60)
    whole, in_order = (make_selector(name, regressor=Historian(flag)) for flag in (False, True))
    whole.fit(table, target, groups=groups)
    in_order.fit(table, target, groups=TimedGroups.of(groups, groups))
    with pytest.raises(AssertionError, match="both sides"):
        whole.fit(table, target)
    with pytest.raises(AssertionError, match="future"):
        in_order.fit(table, target, groups=groups)


def witness(seen, *tasks):
    class Witness(fsbench.FeatureSelector):
        uses_labels = "clustering" not in tasks

        def fit(self, X, y):
            seen.append((y, self.n_clusters))
            self.scores_ = X[0]

    Witness.tasks = tasks
    return Witness


def test_each_member_gets_numbers_or_classes_as_it_declares():
    numbers, classes = [], []
    members = [witness(numbers, "regression"), witness(classes, "classification")]
    for_regression("ensemble", selectors=members).fit(X, y)
    assert list(numbers[0][0]) == list(y) and list(classes[0][0]) == list(fsbench.quantile_classes(y))
    for member in members:
        for_regression("stability_selection", selector=member, n_pairs=1).fit(X, y)
    assert sorted([*numbers[1][0], *numbers[2][0]]) == sorted(y)
    assert set(classes[1][0]) == set(range(5))

    for member, cuts in zip(members, (False, True), strict=True):
        assert for_regression("ensemble", selectors=["cart", member]).cuts_target is cuts
        assert for_regression("stability_selection", selector=member).cuts_target is cuts
        assert for_regression("forward", screen=member).cuts_target is cuts
        assert for_regression("svm_rfe", screen=member).cuts_target is False


def test_an_outside_member_gets_the_regressor_of_the_name_that_it_is_given():
    member = {"use": "sklearn.feature_selection:SelectFromModel", "params": {"estimator": "random_forest"}}
    ensemble = for_regression("ensemble", selectors=[member])
    assert isinstance(ensemble.inner_methods()[0].params["estimator"], RandomForestRegressor)
    assert not ensemble.cuts_target


def test_in_clustering_members_get_no_target_but_the_number_of_clusters(run):
    seen = []
    inner = {"use": "stability_selection", "params": {"selector": witness(seen, "clustering"), "n_pairs": 1}}
    ensemble = make_selector("ensemble", selectors=[inner]).for_task("clustering")
    ensemble.n_clusters = 4
    ensemble.fit(X)
    assert seen == [(None, 4)] * 2

    selectors = [
        {"use": "ensemble", "params": {"selectors": ["variance", "laplacian"]}},
        {"use": "stability_selection", "params": {"selector": "laplacian", "n_pairs": 2}},
    ]
    assert set(run(task="clustering", selectors=selectors).scores["status"]) == {"ok"}


@pytest.mark.parametrize(
    ("task", "name", "params", "message"),
    [
        ("regression", "forward", {"classifier": "knn"}, "Name a `regressor` instead"),
        ("regression", "svm_rfe", {"classifier": "knn"}, "Name a `regressor` instead"),
        ("classification", "permutation", {"regressor": "knn"}, "Name a `classifier` instead"),
        ("regression", "backward", {"regressor": "sklearn.svm:SVC"}, "is a classifier, not a regressor"),
        ("regression", "forward", {"scoring": "accuracy"}, "one of mse, r2"),
        ("classification", "forward", {"scoring": "r2"}, "one of balanced_accuracy"),
        ("regression", "cart", {"class_weight": "balanced"}, "has no classes"),
        ("regression", "cart", {"criterion": "poisson"}, "standardised target"),
        ("regression", "random_forest", {"criterion": "gini"}, "squared_error"),
        ("classification", "ensemble", {"selectors": [witness([], "regression")]}, "cannot serve in"),
        ("clustering", "ensemble", {"selectors": ["variance", "anova"]}, "needs the labels"),
        ("clustering", "stability_selection", {"selector": "anova"}, "needs the labels"),
        ("clustering", "stability_selection", {}, "needs the labels"),
        ("clustering", "ensemble", {}, "needs the labels"),
        ("clustering", "forward", {}, "needs the labels"),
        ("clustering", "cart", {}, "needs the labels"),
    ],
)
def test_what_does_not_suit_the_task_is_refused_at_planning(run, task, name, params, message):
    with pytest.raises(InputError, match=message):
        run(task=task, selectors=[{"use": name, "params": params}])


def test_the_knn_shortcut_tells_apart_distances_that_differ_only_in_their_last_digits():
    train = np.column_stack([1.1 - 1e-9 * np.arange(20), np.zeros(20)])  # the last rows are the nearest
    model = make_regressor("knn")
    fold = fold_type(model)(model, None, train, np.arange(20.0), np.zeros((1, 2)), np.zeros(1))
    assert fold.predict(np.array([0]), np.array([1]), True).item() == pytest.approx(17)
