"""The filters' forms for a numeric target, against other packages and their definitions."""

import numpy as np
import pandas as pd
import pytest
from fsbench_plugins.numerics.discretise import bin_target
from fsbench_plugins.selectors import relief_scores
from fsbench_plugins.selectors.active_set import solve_active_set
from scipy import sparse, stats
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.feature_selection import f_regression, mutual_info_regression, r_regression
from sklearn.linear_model import enet_path
from sklearn.preprocessing import scale

from fsbench import make_selector

TAKE_SPARSE = ["anova", "mutual_info", "mrmr", "jmi", "cmim", "cfs"]
ALL = [*TAKE_SPARSE, "relieff", "multisurf", "lasso", "elastic_net"]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def fit(name, X, y, categorical=None, **params):
    extras = {} if categorical is None else {"categorical": categorical}
    return make_selector(name, **params).for_task("regression").fit(X, y, **extras)


def answer(fitted):
    return (fitted.picks_ if fitted.subset_only else fitted.ranked_columns_).tolist()


def diabetes_without_ties():
    X, y = load_diabetes(return_X_y=True)
    rng = np.random.default_rng(0)
    return scale(X) + 0.01 * rng.normal(size=X.shape), y + rng.random(len(y))


def correlated_table(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = scale(rng.normal(size=(rows, 5)) @ rng.normal(size=(5, columns)) + rng.normal(size=(rows, columns)))
    return X, X[:, :6] @ rng.normal(size=6) + rng.normal(size=rows)


@pytest.mark.parametrize("name", ALL)
def test_the_unit_and_origin_of_the_target_change_nothing(name):
    X, y = correlated_table(90, 12)
    expected = answer(fit(name, X, y))
    for other in (1e-200 * y, 1e15 * y, y - 1e6, -y):
        assert answer(fit(name, X, other)) == expected


@pytest.mark.parametrize("name", ALL)
def test_a_copy_of_the_target_ranks_first_and_a_constant_last(name):
    X, y = correlated_table(60, 80)
    X[:, 31], X[:, 8] = -y / y.std(), 0.3
    order = answer(fit(name, X, y))
    assert order[0] == 31 and 8 not in order[:-1]


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(
    ("X", "y"),
    [
        (np.ones((6, 3)), np.arange(6.0)),
        (np.eye(2), [0.5, 1]),
        (np.arange(6.0)[:, None], [0, 0, 0, 7, 7, 7]),
        (np.arange(12.0).reshape(4, 3) % 5, [0.1] * 4),
        (np.ones((1, 2)), [0.5]),
    ],
    ids=["all constant", "two rows", "one column", "constant target", "one row"],
)
def test_degenerate_tables_still_give_a_selection(name, X, y):
    takes_categories = make_selector(name).handles_categorical
    for categorical in [None, np.ones(X.shape[1], dtype=bool)][: 1 + takes_categories]:
        fitted = fit(name, X, y, categorical)
        assert fitted.get_support().any() and not np.isnan(getattr(fitted, "scores_", 0)).any()


@pytest.mark.parametrize("name", TAKE_SPARSE)
@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_array])
def test_sparse_input_gives_the_dense_answer(name, layout):
    X, y = correlated_table(120, 15)
    X = X.clip(0).round(1)
    X[:, 3], X[:, :2] = 0, X[:, :2].round()
    categorical = None if name == "anova" else np.arange(15) < 2
    assert answer(fit(name, layout(X), y, categorical)) == answer(fit(name, X, y, categorical))


def test_the_leaderboard_marks_the_selectors_that_see_only_bins_of_the_target():
    binned = ["jmi", "cmim", "fcbf", "info_gain", "gain_ratio", "kruskal", "chi2", "fwgmm_owa"]
    for name in {*ALL, *binned}:
        assert make_selector(name).for_task("regression").cuts_target == (name in binned), name
        assert not make_selector(name).for_task("classification").cuts_target


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("offset", "rtol"), [(0, 1e-9), (1e8, 1e-5)])
def test_anova_equals_f_regression(layout, offset, rtol):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    X = np.column_stack([X, X[:, 2] * (X[:, 1] == 1), np.full(len(y), 0.1), 3 - y])
    scores = fit("anova", layout(X + offset), y + offset).scores_
    np.testing.assert_allclose(scores[:-2], f_regression(X[:, :-2], y)[0], rtol=rtol)
    assert scores[-2] == 0 and scores[-1] > 1e10
    assert offset or scores[-1] == np.inf


def test_copies_of_a_column_have_the_same_f():
    X, y = correlated_table(333, 6)
    assert len(set(fit("anova", X[:, [0] * 23], y).scores_)) == 1


@pytest.mark.parametrize("n_neighbors", [1, 3, 12])
def test_mutual_info_equals_scikit_learn_where_no_values_tie(n_neighbors):
    X, y = diabetes_without_ties()
    categorical = np.isin(np.arange(10), [1, 2])
    X[:, 1], X[:, 2] = X[:, 1] > 0, X[:, 2].round().clip(-1, 1)
    X[0, 2] = 9  # a category of one row is left out by both
    peer = mutual_info_regression(
        X, y, discrete_features=categorical, n_neighbors=n_neighbors, random_state=0
    )
    ours = fit("mutual_info", X, y, categorical, n_neighbors=n_neighbors).scores_
    np.testing.assert_allclose(ours, peer, atol=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_mutual_info_equals_scikit_learn_on_skewed_and_clumped_columns(seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=rng.integers(8, 300))
    noise = rng.normal(size=(3, len(z)))
    X = np.column_stack([z + 0.1 * noise[0], np.exp(z + noise[1]), (z > 0) + 0.01 * noise[2]])
    peer = mutual_info_regression(X, z**3, random_state=0)
    np.testing.assert_allclose(fit("mutual_info", X, z**3).scores_, peer, atol=1e-9)


@pytest.mark.parametrize("levels", [np.round, lambda z: z.clip(0.5) - 0.5, lambda z: z.clip(2.2) - 2.2])
def test_with_ties_in_the_target_mutual_info_differs_from_scikit_learn_by_the_noise_alone(levels):
    rng = np.random.default_rng(0)
    z = rng.normal(size=400)
    X, y = (
        np.column_stack([z + rng.normal(size=400), z.round(), rng.normal(size=400), z > 1]),
        levels(1.5 * z),
    )
    X, categorical = X.astype(float), np.arange(4) == 3
    ours = [fit("mutual_info", X, y, categorical, random_state=seed).scores_ for seed in range(12)]
    peer = [mutual_info_regression(X, y, discrete_features=categorical, random_state=s) for s in range(12)]
    error = np.sqrt((np.var(ours, axis=0) + np.var(peer, axis=0)) / 12)
    assert (abs(np.mean(ours, axis=0) - np.mean(peer, axis=0)) <= 3 * error + 1e-9).all()


@pytest.mark.parametrize("shape", [(200, 20), (40, 60)])
def test_mrmr_equals_mrmr_selection(shape):
    X, y = correlated_table(*shape)
    peer = pytest.importorskip("mrmr").mrmr_regression
    expected = peer(pd.DataFrame(X), pd.Series(y), 8, n_jobs=1, show_progress=False)
    assert answer(fit("mrmr", X, y, n_features_to_select=8)) == expected


def test_mrmr_does_not_follow_its_first_pick_with_a_copy():
    X, y = correlated_table(200, 8)
    X[:, 0] = y + X[:, 7] / 10
    X[:, 1] = 5 - 2 * X[:, 0]
    assert len({0, 1} & set(answer(fit("mrmr", X, y))[:2])) == 1


def test_categories_are_judged_by_the_variance_that_they_leave():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(2, size=200), rng.integers(6, size=200), np.arange(200)])
    y = X[:, 0] + X[:, 1] % 2 + rng.normal(size=200)
    left = sum(np.var(y[X[:, 1] == level]) * np.sum(X[:, 1] == level) for level in range(6)) / (200 - 6)
    expected = [f_regression(X[:, :1], y)[0][0], 200 * y.var() / left - (200 - 2), 0]
    assert fit("mrmr", X, y, np.ones(3, dtype=bool)).relevance_ == pytest.approx(expected)


def test_cfs_finds_the_best_merit_of_all_subsets():
    X, y = load_diabetes(return_X_y=True)
    relevance, among = abs(r_regression(X, y)), abs(np.corrcoef(X.T))
    subsets = np.arange(1, 1024)[:, None] >> np.arange(10) & 1
    merits = subsets @ relevance / np.sqrt((subsets @ among * subsets).sum(axis=1))
    fitted = fit("cfs", X, y)
    assert fitted.merit_ == pytest.approx(merits.max())
    assert (fitted.support_ == subsets[merits.argmax()]).all()


@pytest.mark.parametrize("name", ["jmi", "cmim"])
@pytest.mark.parametrize(("n_bins", "bins"), [("auto", 4), (8, 8)])
def test_jmi_and_cmim_bin_the_target_like_a_column(name, n_bins, bins):
    X, y = make_friedman1(400, random_state=0)
    classes = pd.qcut(y, bins, labels=False)
    assert answer(fit(name, X, y, n_bins=n_bins)) == answer(
        make_selector(name, n_bins=n_bins).fit(X, classes)
    )


def test_equal_targets_share_a_bin():
    assert bin_target(np.array([0.0] * 8 + [4, 3, 2, 1]), 3).tolist() == [0] * 8 + [1] * 4
    assert bin_target(np.array([9.0, 9, 9, 9, 9, 9, 1, 2, 3, 4]), "auto").tolist() == [4] * 6 + [0, 1, 2, 3]


def textbook_rrelieff(X, y, categorical, k):
    """Robnik-Šikonja and Kononenko's pseudocode, with every row once and an influence of 1 / k."""
    n_dc, n_da, n_dc_da = 0, 0, 0
    for row in range(len(y)):
        differences = np.where(categorical, X[row] != X, abs(X - X[row]) / np.ptp(X, axis=0))
        for other in np.argsort(differences.sum(axis=1))[1 : k + 1]:
            target_difference = abs(y[row] - y[other]) / np.ptp(y)
            n_dc += target_difference / k
            n_da += differences[other] / k
            n_dc_da += target_difference * differences[other] / k
    return n_dc_da / n_dc - (n_da - n_dc_da) / (len(y) - n_dc)


@pytest.mark.parametrize("stripe_cells", [relief_scores._STRIPE_CELLS, 5000])
@pytest.mark.parametrize("k", [1, 10, 70])
def test_relieff_follows_the_paper(k, stripe_cells, monkeypatch):
    monkeypatch.setattr(relief_scores, "_STRIPE_CELLS", stripe_cells)
    X, y = make_friedman1(301, random_state=0)
    categorical = np.arange(10) % 4 == 3
    X[:, categorical] = (3 * X[:, categorical]).round()
    ours = fit("relieff", X, y, categorical, n_neighbors=k).scores_
    np.testing.assert_allclose(ours, textbook_rrelieff(X, y, categorical, k), atol=1e-7)


def test_multisurf_equals_skrebate():
    X, y = make_friedman1(270, 6, random_state=0)
    peer = pytest.importorskip("skrebate").MultiSURF(n_features_to_select=2).fit(X, y)
    np.testing.assert_allclose(fit("multisurf", X, y).scores_, peer.feature_importances_, atol=1e-6)


@pytest.mark.parametrize("problem", ["friedman", "product"])
def test_relieff_ranks_as_skrebate_does(problem):
    X, y = make_friedman1(400, random_state=0)
    y, useful = (y, 5) if problem == "friedman" else ((X[:, 0] - 0.5) * (X[:, 1] - 0.5), 2)
    peer = pytest.importorskip("skrebate").ReliefF(n_features_to_select=2, n_neighbors=10).fit(X, y)
    ours = fit("relieff", X, y)
    assert set(answer(ours)[:useful]) == set(peer.top_features_[:useful]) == set(range(useful))
    assert stats.pearsonr(ours.scores_, peer.feature_importances_)[0] > 0.95
    assert stats.spearmanr(ours.scores_, peer.feature_importances_)[0] > 0.8


@pytest.mark.parametrize(("name", "l1_ratio"), [("lasso", 1.0), ("elastic_net", 0.5)])
@pytest.mark.parametrize("shape", [(150, 40), (40, 150)])
def test_columns_enter_as_in_scikit_learns_path(name, l1_ratio, shape):
    X, y = correlated_table(*shape)
    penalties = abs(r_regression(X, y)).max() / l1_ratio * np.geomspace(1, 0.01, 101)[1:]
    weights = abs(enet_path(X, scale(y), l1_ratio=l1_ratio, alphas=penalties, tol=1e-12, max_iter=10**5)[1])
    steps, entered = (weights > 0).argmax(axis=1), weights.any(axis=1)
    order = np.lexsort((-weights[np.arange(len(steps)), steps], steps, ~entered))[: entered.sum()]
    fitted = fit(name, X, y)
    np.testing.assert_allclose(fitted.entry_penalties_, entered * penalties[steps])
    assert answer(fitted)[: len(order)] == order.tolist()
    assert answer(fit(name, X, y, n_features_to_select=7))[:7] == order[:7].tolist()


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["spectra", "fingerprints"])
def test_collinear_columns_still_meet_the_conditions_of_the_optimum(kind, seed, l1_ratio):
    rng = np.random.default_rng(seed)
    if kind == "spectra":
        X = scale(rng.normal(size=(30, 80)).cumsum(axis=1).cumsum(axis=1))
    else:
        X = scale(1.0 * (rng.random((12, 80)) < 0.3))[:, rng.integers(80, size=120)]
    y, weights = scale(X[:, 40] + rng.normal(size=len(X))), np.zeros(X.shape[1])
    for bound in np.geomspace(0.5, 1e-3, 12):
        ridge = bound * (1 - l1_ratio) / l1_ratio
        solve_active_set(X.T @ X / len(X), (y - X @ weights) @ X / len(X), weights, bound, ridge)
        pulls, used = (y - X @ weights) @ X / len(X) - ridge * weights, weights != 0
        np.testing.assert_allclose(pulls[used], bound * np.sign(weights[used]), rtol=1e-6)
        assert abs(pulls).max() < bound * (1 + 1e-6)


def test_of_two_copies_one_enters_the_lasso_and_both_the_elastic_net():
    X, y = correlated_table(100, 8)
    X = np.column_stack([X, -X])
    lasso, net = (fit(name, X, y).entry_penalties_.reshape(2, 8) for name in ("lasso", "elastic_net"))
    assert np.count_nonzero(lasso) > 4 and not lasso.all(axis=0).any()
    assert net.any() and (net[0] == net[1]).all()
