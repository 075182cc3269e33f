"""Boruta and its forest, against scikit-learn, scipy and BorutaPy."""

import numpy as np
import pandas as pd
import pytest
from fsbench_plugins.numerics.forest import Forest, class_target
from fsbench_plugins.numerics.forest_growth import Rules
from fsbench_plugins.selectors.boruta import judge, quantile_bins, shuffle_each
from scipy.stats import binom, spearmanr
from sklearn.datasets import load_digits, load_wine, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.preprocessing import scale

from fsbench import make_selector


def standardised(load):
    X, y = load(return_X_y=True)
    return scale(X), y


def with_noise(X, columns):
    return np.hstack([X, np.random.default_rng(0).normal(size=(len(X), columns))])


def test_boruta_confirms_the_interacting_pair_of_a_gametes_table(shared_data):
    table = pd.read_csv(shared_data / "other/GAMETES_Epistasis_2-Way_20atts_0.4H_EDM-1_1.tsv.gz", sep="\t")
    boruta = make_selector("boruta").fit(table.iloc[:, :-1], table.iloc[:, -1])
    assert set(boruta.order_[:2]) == {18, 19} and boruta.support_[18:].all()


@pytest.mark.parametrize("load", [load_wine, load_digits])
def test_the_binned_forest_weighs_columns_as_scikit_learns_does(load):
    X, y = load(return_X_y=True)
    X, y = X[:500], y[:500]
    expected = RandomForestClassifier(300, max_depth=5, random_state=0).fit(X, y).feature_importances_
    rules = Rules(int(X.shape[1] ** 0.5), max_depth=5, min_leaf=1, binned=True)
    found = Forest(quantile_bins(X).astype(np.float32), class_target(y), rules, 2000, 0).importances
    assert spearmanr(found, expected).statistic > 0.95
    assert found == pytest.approx(expected, abs=0.03)


def test_shadows_keep_each_columns_values_and_are_shuffled_apart():
    bins = np.tile(np.arange(200, dtype=np.uint8), (2, 1))
    shuffle_each(bins, 0)
    assert (np.sort(bins, axis=1) == np.arange(200)).all()
    assert np.abs(np.corrcoef([*bins, np.arange(200)]) - np.eye(3)).max() < 0.25


def test_hits_are_judged_against_coin_tosses():
    # Eight rounds is the first at which a clean record passes: 2**-8 < 0.05 / 8, but 2**-7 > 0.05 / 7.
    assert list(judge(np.array([7, 0]), 7, 0.05)) == [0, 0]
    assert list(judge(np.array([8, 7, 4, 1, 0]), 8, 0.05)) == [1, 0, 0, 0, -1]
    assert binom.sf(16, 20, 0.5) < 0.05 / 20 < binom.sf(15, 20, 0.5)
    assert list(judge(np.array([17, 16]), 20, 0.05)) == [1, 0]


def test_boruta_decides_as_borutapy_does():
    peer = pytest.importorskip("boruta").BorutaPy
    X, y = standardised(load_wine)
    X = with_noise(X, 12)
    expected = peer(RandomForestClassifier(max_depth=5), 100, max_iter=20, random_state=0).fit(X, y).support_
    found = make_selector("boruta", max_iter=20).fit(X, y).support_
    assert not found[13:].any() and found[:13].sum() >= 11
    assert (found != expected).sum() <= 1


def test_boruta_confirms_next_to_nothing_in_noise():
    rng = np.random.default_rng(0)
    assert make_selector("boruta").fit(rng.normal(size=(300, 50)), np.arange(300) % 2).support_.sum() <= 2


def test_in_regression_boruta_decides_as_borutapy_does():
    peer = pytest.importorskip("boruta").BorutaPy
    X, y = make_friedman1(400, 15, noise=1, random_state=0)
    expected = peer(RandomForestRegressor(max_depth=5), 30, max_iter=20, random_state=0).fit(X, y).support_
    found = make_selector("boruta").fit(X, y).support_
    assert found[:5].all() and (found != expected).sum() <= 1


def test_in_regression_boruta_confirms_a_share_of_noise_under_alpha():
    rng = np.random.default_rng(0)
    targets = [*rng.normal(size=(4, 200)), *rng.lognormal(size=(4, 200)), *rng.poisson(1, size=(4, 200))]
    boruta = make_selector("boruta").for_task("regression")
    assert np.mean([boruta.fit(rng.normal(size=(200, 50)), y).support_ for y in targets]) < boruta.alpha


@pytest.mark.parametrize("params", [{}, {"regressor": "fast_forest", "max_iter": 10}])
def test_in_regression_the_targets_unit_does_not_matter(params):
    X, y = make_friedman1(200, 10, random_state=0)
    plain, moved = (
        make_selector("boruta", **params).for_task("regression").fit(X, z) for z in (y, 1e-9 * (y + 1000))
    )
    assert list(plain.order_) == list(moved.order_) and set(plain.order_[:5]) == {0, 1, 2, 3, 4}
