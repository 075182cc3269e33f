"""What the trial puts right, refuses and lets through."""

import json
from copy import deepcopy

import numpy as np
import pytest
from scipy.stats import kurtosis, rankdata
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.metrics import mutual_info_score
from sklearn.preprocessing import scale

from fsbench import FeatureSelector, fit_selector, make_selector
from fsbench.checks import method_results
from fsbench.errors import ContractError
from fsbench.methods.trial import apply_trial, try_selector

RAW, y = load_wine(return_X_y=True)
X = scale(RAW)


def f(X, y):
    return f_classif(X, y)[0]


def p_values(X, y):
    return f_classif(X, y)[1]


BEST_FIRST = list(np.argsort(-f(X, y)))


def tried(target, **params):
    answer = json.loads(json.dumps(try_selector(lambda: make_selector(target, **params))))
    selector = make_selector(target, **params)
    apply_trial(selector, answer)
    return selector, answer


def setting(attribute, function, base=object):
    def fit(self, X, y):
        setattr(self, attribute, function(X, y))

    return type("Sets", (base,), {"fit": fit})


PERMUTATIONS = {
    "ranks from 1": lambda X, y: rankdata(-f(X, y)).astype(int),
    "ranks from 0": lambda X, y: rankdata(-f(X, y)).astype(int) - 1,
    "ranks as floats": lambda X, y: rankdata(-f(X, y)),
    "ranks, highest best": lambda X, y: rankdata(f(X, y)),
    "order": lambda X, y: np.argsort(-f(X, y)),
    "order from 1": lambda X, y: np.argsort(-f(X, y)) + 1,
    "order, worst first": lambda X, y: np.argsort(f(X, y)),
}


@pytest.mark.parametrize("attribute", [None, "ranking_", "order_", "scores_"])
@pytest.mark.parametrize("form", PERMUTATIONS)
def test_a_permutation_is_read_as_it_is_meant(form, attribute):
    target = setting(attribute, PERMUTATIONS[form]) if attribute else PERMUTATIONS[form]
    selector, answer = tried(target)
    assert "refusal" not in answer
    assert list(selector.fit(X, y).ranked_columns_) == BEST_FIRST
    assert list(make_selector(target).fit(X, y).ranked_columns_) == BEST_FIRST


def test_tied_ranks_are_ranks():
    selector, _ = tried(lambda X, y: np.maximum(rankdata(-f(X, y)) - 1, 1))
    assert list(selector.fit(X, y).ranked_columns_[2:]) == BEST_FIRST[2:]


@pytest.mark.parametrize("as_ranks", [False, True])
def test_an_unsupervised_permutation_is_told_by_how_it_moves(as_ranks):
    def tails(X):
        order = np.argsort(-kurtosis(X))
        return order.argsort() if as_ranks else order

    assert list(tried(tails)[0].fit(X).ranked_columns_) == list(np.argsort(-kurtosis(X)))


@pytest.mark.parametrize("target", [p_values, setting("scores_", p_values)])
def test_reversed_scores_are_refused_with_advice_that_works(target):
    assert "`returns: ranks`" in tried(target)[1]["refusal"]
    with pytest.raises(ContractError, match="returns: ranks"):
        make_selector(target).fit(X, y)
    assert list(tried(target, returns="ranks")[0].fit(X, y).ranked_columns_) == BEST_FIRST
    declared, _ = tried(target, returns="scores")
    assert list(declared.fit(X, y).ranked_columns_) == BEST_FIRST[::-1] and "last" in declared.note


def test_a_list_of_the_worst_columns_is_noted():
    def worst(X, y, k):
        return np.argsort(f(X, y))[:k]

    assert "last" in tried(worst)[0].note


def test_an_object_that_really_keeps_the_worst_columns_is_scored_on_them():
    selector, _ = tried(SelectKBest(p_values))
    assert list(fit_selector(selector, X, y, 2).ranked_columns_[:2]) == BEST_FIRST[:-3:-1]
    assert "last" in selector.note


def test_an_object_that_keeps_its_lowest_scores_ranks_them_first():
    class Significant:
        def fit(self, X, y):
            self.scores_ = p_values(X, y)
            self.support_ = self.scores_ < 0.01

    assert list(tried(Significant)[0].fit(X, y).ranked_columns_) == BEST_FIRST


def information(X, y):
    return [mutual_info_score(np.unique(column, return_inverse=True)[1], y) for column in X.T]


def test_a_method_for_categories_is_told_to_bin():
    assert "`bins: 5`" in tried(information)[1]["refusal"]
    selector, answer = tried(information, bins=5)
    codes = np.column_stack([np.searchsorted(np.quantile(c, [0.2, 0.4, 0.6, 0.8]), c) for c in X.T])
    assert "refusal" not in answer and selector.fit(X, y).scores_ == pytest.approx(information(codes, y))
    few_values = np.clip(X.round(), -2, 2)
    assert selector.fit(few_values, y).scores_ == pytest.approx(information(few_values, y))


@pytest.mark.parametrize(
    ("target", "first"),
    [
        (lambda X, y: [5, 1, 9], [1, 5, 9]),
        (lambda X, y: np.arange(X.shape[1]) < 3, [0, 1, 2]),
        (lambda X, y: -0.5 * np.arange(X.shape[1]), [0, 1, 2]),
    ],
)
def test_a_fixed_list_must_be_declared(target, first):
    assert "`by_position: true`" in tried(target)[1]["refusal"]
    selector, answer = tried(target, by_position=True)
    assert "refusal" not in answer
    assert list(fit_selector(selector, X, y, 3).get_support(indices=True)) == first


def harmless_methods(seed):
    def noise(X):
        return np.random.default_rng([seed, int(abs(X).sum() * 1e6)]).normal(size=X.shape[1])

    return [
        lambda X: np.random.default_rng(seed).random(X.shape[1]),
        lambda X: np.random.default_rng(seed).permutation(X.shape[1]),
        lambda X: np.random.default_rng([seed, np.random.randint(99)]).permutation(X.shape[1]),
        lambda X, k: np.random.default_rng(seed).choice(X.shape[1], k, replace=False),
        lambda X: noise(X) > 0,
        lambda X: np.abs(X[seed % 100 :][:20]).sum(axis=0),
        lambda X, y: f(X, y) + 100 * noise(X),
        lambda X, y: f(X[seed % 100 :][:12], y[seed % 100 :][:12]),
        lambda X, y: X[y == seed % 2].mean(axis=0),
        ExtraTreesClassifier(1, max_depth=1, random_state=seed),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_unsupervised_random_and_weak_methods_run(seed):
    assert [tried(method)[1].get("refusal") for method in harmless_methods(seed)] == [None] * 10


def test_a_selector_that_raises_shows_nothing():
    assert tried(lambda X, y: 1 / 0)[1] == {}
    assert tried(lambda X, y: np.array([9.0, 5, 1]))[1] == {}  # too few scores are not a list of columns
    assert tried(setting("scores_", lambda X, y: 1 / 0, FeatureSelector))[1] == {}


class PicksByPosition(FeatureSelector):
    note = "Mine."

    def fit(self, X, y):
        self.order_ = np.sort(np.argsort(-f(X, y))[: self.n_features_to_select])


class MasksToSize(FeatureSelector):
    def fit(self, X, y):
        self.support_ = rankdata(-f(X, y)) <= self.n_features_to_select


@pytest.mark.parametrize("subclass", [PicksByPosition, MasksToSize])
def test_a_subclass_that_depends_on_the_size_is_not_nested(subclass):
    selector, answer = tried(subclass)
    apply_trial(selector, answer)
    for copy in (selector, clone(selector), deepcopy(selector)):
        assert not copy.nested and not copy.fits_once and copy.note.count("refitted") == 1
        assert copy.note.startswith(subclass.note)
    apply_trial(selector, {})
    assert selector.nested and selector.note == subclass.note


def test_a_subclass_is_noted_but_never_turned_or_refused():
    selector, answer = tried(setting("scores_", p_values, FeatureSelector))
    assert list(answer) == ["note"] and "last" in selector.note
    assert list(selector.fit(X, y).ranked_columns_) == BEST_FIRST[::-1]
    _, answer = tried(setting("scores_", lambda X, y: np.arange(X.shape[1]), FeatureSelector))
    assert list(answer) == ["note"] and "position" in answer["note"]
    assert tried(setting("scores_", f, FeatureSelector))[1] == {}
    assert tried(setting("support_", lambda X, y: f(X, y) > 9, FeatureSelector))[1] == {"subset_only": True}


@pytest.mark.parametrize("holder", [None, "ensemble", "stability_selection", "forward"])
def test_once_an_answer_is_applied_nothing_is_fitted_unasked(holder):
    widths = []

    def spy(X, y):
        widths.append(X.shape[1])
        return np.argsort(-f(X, y))

    params = {
        "ensemble": {"selectors": [spy]},
        "stability_selection": {"selector": spy, "n_pairs": 1},
        "forward": {"screen": spy, "candidates": 3},
    }.get(holder, {})
    selector, answer = tried(holder or spy, **params)
    widths.clear()
    for given in ({}, answer):
        apply_trial(selector, given)
        for copy in (clone(selector), deepcopy(selector)):
            copy.check_parameters()
            copy.estimate_seconds(100, 10, 2)
            assert copy.fits_once and copy.uses_labels and not copy.extracts
    assert widths == []
    assert fit_selector(copy, X, y, 1).ranked_columns_[0] in BEST_FIRST[:3]
    assert set(widths) == {13}


def test_a_wrapper_takes_on_what_its_members_show():
    assert not tried("ensemble", selectors=["anova", PicksByPosition])[0].nested
    assert "returns: ranks" in tried("ensemble", selectors=["anova", p_values])[1]["refusal"]
    assert "new columns" in tried("ensemble", selectors=[TurnsColumns])[1]["refusal"]
    alone = make_selector("ensemble", selectors=[PERMUTATIONS["order, worst first"]])
    assert list(alone.fit(X, y).ranked_columns_) == BEST_FIRST


class TurnsColumns:
    def fit(self, X, y):
        pass

    def transform(self, X):
        return X[:, 1:] + X[:, :-1]


def test_check_reports_a_refusal():
    (result,) = method_results("selector", p_values)
    assert result.status == "FAILED" and "returns: ranks" in result.message
