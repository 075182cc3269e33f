"""Each check has a broken plugin that it catches, and that no other check blames."""

import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif, r_regression
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import fsbench
from fsbench.checks import method_results, models, selectors


def f_scores(X, y):
    return f_classif(X, y)[0]


def selector(attribute="scores_", **traits):
    """A selector class from a function of (self, X, y) that gives one attribute."""

    def build(answer):
        def fit(self, X, y, groups=None, categorical=None):
            setattr(self, attribute, answer(self, X, y))

        return type(answer.__name__, (fsbench.FeatureSelector,), {"fit": fit, **traits})

    return build


def best(self, X, y):
    return fsbench.rank_scores(f_scores(X, y), self.random_state)


@selector()
def too_few_scores(self, X, y):
    return f_scores(X, y)[1:]


@selector()
def exits(self, X, y):
    sys.exit(0)


@selector("support_", nested=False)
def ignores_the_size(self, X, y):
    return f_scores(X, y) > 5


@selector(estimate_seconds=lambda *_: np.nan)
def no_estimate(self, X, y):
    return f_scores(X, y)


@selector()
def unseeded(self, X, y):
    return f_scores(X, y) + np.random.default_rng().random(X.shape[1])


@selector()
def standardises_in_place(self, X, y):
    X -= X.mean(axis=0)
    return f_scores(X, y)


@selector()
def accumulates(self, X, y):
    return getattr(self, "scores_", 0) + f_scores(X, y)


@selector(cache={})
def caches_by_shape(self, X, y):
    return self.cache.setdefault(X.shape, f_scores(X, y))


@selector()
def prefers_early_columns(self, X, y):
    return f_scores(X, y) - np.arange(X.shape[1])


@selector()
def randomly_prefers_early_columns(self, X, y):
    return np.random.default_rng(self.random_state).random(X.shape[1]) - np.linspace(0, 1, X.shape[1])


@selector()
def two_classes_only(self, X, y):
    first, second = np.unique(y)
    return np.abs(X[y == first].mean(axis=0) - X[y == second].mean(axis=0))


@selector()
def correlates_with_the_codes(self, X, y):
    return np.abs(X.T @ (y - y.mean()))


@selector()
def needs_a_tall_table(self, X, y):
    if X.shape[1] > len(X):
        raise np.linalg.LinAlgError("Singular matrix")
    return f_scores(X, y)


class TakesNoGroups(fsbench.FeatureSelector):
    uses_groups = True

    def fit(self, X, y, groups=None):
        self.scores_ = f_scores(X, y) if groups is None else groups.unique()


class MisreadsCategories(fsbench.FeatureSelector):
    handles_categorical = True

    def fit(self, X, y, categorical=None):
        self.scores_ = f_scores(X[:, ~categorical], y)


@selector(accepts_sparse=True)
def forgets_the_zeros(self, X, y):
    return np.ravel(X.sum(axis=0) / (X.getnnz(axis=0) if sparse.issparse(X) else len(y)))


@selector()
def spreads_a_nan(self, X, y):
    return f_scores(X, y) / f_scores(X, y).sum()


@selector("order_")
def picks_a_nan_first(self, X, y):
    scores = np.nan_to_num(f_scores(X, y), nan=np.inf)
    return fsbench.rank_scores(scores, self.random_state)[: self.n_features_to_select]


@selector("support_")
def hides_that_it_follows_the_size(self, X, y):
    return np.isin(np.arange(X.shape[1]), best(self, X, y)[: self.n_features_to_select])


@selector("order_")
def lists_its_picks_worst_first(self, X, y):
    order = best(self, X, y)
    return np.append(order[1:2], np.delete(order, 1)) if self.n_features_to_select == 3 else order


@selector("order_")
def lists_its_picks_by_position(self, X, y):
    return np.sort(best(self, X, y)[: self.n_features_to_select])


@selector(uses_labels=False)
def peeks_at_the_labels(self, X, y):
    return f_scores(X, y)


@selector()
def gives_p_values(self, X, y):
    return f_classif(X, y)[1]


@selector("order_")
def breaks_ties_by_position(self, X, y):
    return np.argsort(-f_scores(X, y), kind="stable")


BROKEN_SELECTORS = [
    (too_few_scores, "output", "9 values for 10 columns"),
    (exits, "output", "SystemExit at test_broken_plugins.py:"),
    (ignores_the_size, "output", "asked for 1 columns"),
    (no_estimate, "parameters", "Return a number of seconds"),
    (unseeded, "same seed", "self.random_state"),
    (standardises_in_place, "input untouched", "wrote into X"),
    (accumulates, "no state", "an earlier fit"),
    (caches_by_shape, "no state", "cache nothing"),
    (prefers_early_columns, "column order", "position"),
    (randomly_prefers_early_columns, "column order", "position"),
    (two_classes_only, "several classes", "np.unique(y)"),
    (correlates_with_the_codes, "label spelling", "names, not amounts"),
    (needs_a_tall_table, "wide table", "regularise"),
    (TakesNoGroups, "groups", "one code per row"),
    (forgets_the_zeros, "sparse input", "zeros that are not stored"),
    (spreads_a_nan, "constant columns", "every score is NaN"),
    (picks_a_nan_first, "constant columns", "chose a constant column"),
    (hides_that_it_follows_the_size, "nestedness", "nested = False"),
    (lists_its_picks_worst_first, "nestedness", "nested = False"),
    (lists_its_picks_by_position, "nestedness", "nested = False"),
    (peeks_at_the_labels, "use of labels", "uses_labels = False"),
    (gives_p_values, "use of labels", "negate p-values"),
    (breaks_ties_by_position, "ties", "rank_scores"),
    (MisreadsCategories, "categorical columns", "8 values for 10 columns"),
]


class Bayes(fsbench.Classifier):
    def fit(self, X, y):
        self.model_ = GaussianNB().fit(X, y)

    def predict_proba(self, X):
        return self.model_.predict_proba(X)


class Backwards(Bayes):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, ::-1]


class ClipsInPlace(Bayes):
    def predict_proba(self, X):
        return super().predict_proba(np.clip(X, -3, 3, out=X))


class CentresTheTestRows(Bayes):
    def predict_proba(self, X):
        return super().predict_proba(X - X.mean(axis=0))


class DividesBySpread(Bayes):
    def fit(self, X, y):
        super().fit(X / X.std(axis=0) * X.std(axis=0), y)


class FirstColumnsOnly(Bayes):
    def fit(self, X, y):
        super().fit(X[:, :3], y)

    def predict_proba(self, X):
        return super().predict_proba(X[:, :3])


class PrefixesOffByOne(Bayes):
    def predict_prefixes(self, X_train, y_train, X_test, widths):
        return [Bayes().fit(X_train[:, : w + 1], y_train).predict_proba(X_test[:, : w + 1]) for w in widths]


BROKEN_CLASSIFIERS = [
    (Backwards, "output", "follow classes_"),
    (ClipsInPlace, "input untouched", "rows to predict"),
    (FirstColumnsOnly, "column order", "position"),
    (DividesBySpread, "constant columns", "do not divide"),
    (CentresTheTestRows, "rows apart", "leaks the test fold"),
    (PrefixesOffByOne, "prefixes", "differs at 1"),
]


for_numbers = {"tasks": ("classification", "regression")}
without_labels = {"uses_labels": False}


def strength(self, X, y):
    return np.abs(r_regression(X, y)) if self.target_task == "regression" else f_scores(X, y)


@selector(tasks="regression")
def forgets_a_comma(self, X, y):
    return strength(self, X, y)


@selector(**for_numbers)
def takes_numbers_for_classes(self, X, y):
    return np.ptp([X[y == code].mean(axis=0) for code in np.flatnonzero(np.bincount(y))], axis=0)


@selector(**for_numbers)
def guesses_the_task(self, X, y):
    return np.abs(r_regression(X, y)) if (y % 1).any() else f_scores(X, y)


@selector(tasks=("regression",))
def forgets_the_sign(self, X, y):
    return r_regression(X, y)


@selector(tasks=("regression",))
def gives_errors(self, X, y):
    return 1 - strength(self, X, y) ** 2


@selector("support_", tasks=("regression",))
def has_a_threshold_in_units(self, X, y):
    return np.abs(X.T @ y) / len(y) > 0.2


@selector(**without_labels)
def counts_the_labels(self, X, y):
    return np.abs(X).sum(axis=0) / len(y)


@selector(tasks=("clustering",))
def forgets_to_do_without_labels(self, X, y):
    return np.ptp(X, axis=0)


@selector(tasks=("clustering",), **without_labels)
def two_clusters_only(self, X, y):
    low, high = np.array_split(np.sort(X, axis=0), self.n_clusters)
    return high.mean(axis=0) - low.mean(axis=0)


BROKEN_SELECTORS += [
    (forgets_a_comma, "tasks", "Make it a tuple"),
    (takes_numbers_for_classes, "output in regression", "numbers in regression"),
    (guesses_the_task, "whole numbers in regression", "self.target_task"),
    (forgets_the_sign, "signal in regression", "the target falls"),
    (gives_errors, "use of labels in regression", "negate p-values, errors"),
    (has_a_threshold_in_units, "target unit in regression", "standard deviation"),
    (counts_the_labels, "output in clustering", "None in clustering"),
    (forgets_to_do_without_labels, "tasks", "uses_labels = False"),
    (two_clusters_only, "several clusters in clustering", "any n_clusters"),
]


class Line(fsbench.Regressor):
    def fit(self, X, y):
        self.model_ = Ridge().fit(X, y)

    def predict(self, X):
        return self.model_.predict(X)

    def predict_prefixes(self, X_train, y_train, X_test, widths):
        return [Ridge().fit(X_train[:, :w], y_train).predict(X_test[:, :w]) for w in widths]


class Halves:
    """It owes nothing to scikit-learn."""

    n_clusters = 2

    def fit(self, X):
        return self

    def fit_predict(self, X):
        return self.along(X).argsort().argsort() * self.n_clusters // len(X)

    def along(self, X):
        return X.sum(axis=1)


def variant(base, **methods):
    return type(f"{base.__name__}With_{'_'.join(methods)}", (base,), methods)


def fitting(change):
    return variant(Line, fit=lambda self, X, y: Line.fit(self, *change(X, y)))


def predicting(answer):
    return variant(Line, predict=lambda self, X: answer(self.model_.predict, X))


def unseeded_noise(X):
    return np.random.default_rng().random(len(X))


BROKEN_REGRESSORS = [
    (predicting(lambda line, X: line(X)[1:]), "output", "one number for each row"),
    (predicting(lambda line, X: 10 - line(X)), "output", "Check its signs"),
    (fitting(lambda X, y: (X, y - y.mean())), "output", "fit an intercept"),
    (predicting(lambda line, X: line(X) + unseeded_noise(X)), "same seed", "self.random_state"),
    (predicting(lambda line, X: line(np.clip(X, -3, 3, out=X))), "input untouched", "rows to predict"),
    (predicting(lambda line, X: line(X * (np.arange(X.shape[1]) < 5))), "column order", "position"),
    (fitting(lambda X, y: (X, y if (y % 1).any() else 0 * y)), "whole numbers", "Do not guess"),
    (fitting(lambda X, y: (X, np.minimum(y, 100))), "target unit", "unit of the target"),
    (fitting(lambda X, y: (X / X.std(axis=0) * X.std(axis=0), y)), "constant columns", "do not divide"),
    (predicting(lambda line, X: line(X - X.mean(axis=0))), "rows apart", "leaks the test fold"),
    (
        variant(Line, predict_prefixes=lambda *given: np.add(Line.predict_prefixes(*given), 0.01)),
        "prefixes",
        "differs at 1",
    ),
]
BROKEN_CLUSTERERS = [
    (variant(Halves, fit_predict=Halves.along), "output", "whole cluster number"),
    (variant(Halves, fit_predict=lambda *given: np.sort(Halves.fit_predict(*given))), "output", "order of X"),
    (variant(Halves, along=lambda _, X: X.sum(axis=1) + 8 * unseeded_noise(X)), "same seed", "random_state"),
    (variant(Halves, along=lambda _, X: X[:, 0]), "column order", "position"),
    (
        variant(Halves, along=lambda self, X: X.sum(axis=1) * {2: 1}[self.n_clusters]),
        "several clusters",
        "any",
    ),
    (variant(Halves, along=lambda _, X: X.sum(axis=1) + X[X.shape[1]].sum()), "wide table", "few rows"),
    (
        variant(Halves, along=lambda _, X: np.asarray_chkfinite(X / X.std(axis=0)).sum(axis=1)),
        "constant columns",
        "do not divide",
    ),
]
BROKEN_MODELS = [
    (kind, *case)
    for kind, cases in {"regressor": BROKEN_REGRESSORS, "clusterer": BROKEN_CLUSTERERS}.items()
    for case in cases
]


def blamed(results):
    return {each.check: each.message for each in results if each.status in ("FAILED", "warning")}


@pytest.mark.parametrize(("broken", "check", "advice"), BROKEN_SELECTORS)
def test_a_broken_selector_is_caught(broken, check, advice):
    faults = blamed(method_results("selector", broken))
    assert list(faults) == [check] and advice in faults[check]


@pytest.mark.parametrize(("broken", "check", "advice"), BROKEN_CLASSIFIERS)
def test_a_broken_classifier_is_caught(broken, check, advice):
    faults = blamed(method_results("classifier", broken))
    assert list(faults) == [check] and advice in faults[check]


@pytest.mark.parametrize(("kind", "broken", "check", "advice"), BROKEN_MODELS)
def test_a_broken_regressor_or_clusterer_is_caught(kind, broken, check, advice):
    faults = blamed(method_results(kind, broken))
    assert list(faults) == [check] and advice in faults[check]


def test_every_check_has_a_broken_plugin():
    caught = {case[-2].partition(" in ")[0] for case in BROKEN_SELECTORS + BROKEN_CLASSIFIERS + BROKEN_MODELS}
    assert caught == {"tasks", *(check.name for check in selectors.CHECKS + models.CHECKS)}


def test_a_fault_is_reported_for_the_first_task_only():
    results = list(method_results("selector", variant(unseeded, **for_numbers)))
    assert list(blamed(results)) == ["same seed"]
    assert (results[-1].check, results[-1].status) == ("regression", "skipped")


@selector()
def spread(self, X, y):
    return np.ptp(X, axis=0)


@selector()
def on_a_bootstrap(self, X, y):
    rows = np.random.default_rng(self.random_state).integers(len(y), size=len(y))
    return f_scores(X[rows], y[rows])


@selector()
def with_noise_by_position(self, X, y):
    return f_scores(X, y) + 5 * np.random.default_rng(self.random_state).random(X.shape[1])


@selector("support_")
def chooses_its_size(self, X, y):
    return f_scores(X, y) > 5


@selector("support_", nested=False)
def follows_the_size(self, X, y):
    return np.isin(np.arange(X.shape[1]), best(self, X, y)[: self.n_features_to_select])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "sound",
    [spread, on_a_bootstrap, with_noise_by_position, chooses_its_size, follows_the_size, f_classif, PCA],
)
def test_a_sound_selector_passes(sound):
    assert fsbench.check_selector(sound) is None


def test_pytest_gets_faults_as_an_assertion_and_doubts_as_a_warning():
    fsbench.check_classifier(Bayes)
    with pytest.raises(AssertionError, match=r"^use of labels: .*negate p-values"):
        fsbench.check_selector(gives_p_values)
    with pytest.raises(AssertionError, match=r"^rows apart: "):
        fsbench.check_classifier(CentresTheTestRows())
    with pytest.warns(UserWarning, match="position always decides"):
        fsbench.check_selector(breaks_ties_by_position)


@pytest.mark.filterwarnings("error")
def test_pytest_checks_the_other_tasks():
    fsbench.check_selector(selector(**for_numbers)(strength))
    fsbench.check_regressor(Line)
    fsbench.check_clusterer(Halves)
    with pytest.raises(AssertionError, match=r"^output: predict gave shape"):
        fsbench.check_regressor(BROKEN_REGRESSORS[0][0])
    with pytest.raises(AssertionError, match=r"^output: fit_predict must"):
        fsbench.check_clusterer(BROKEN_CLUSTERERS[0][0])
    with pytest.warns(UserWarning, match="^target unit in regression"):
        fsbench.check_selector(has_a_threshold_in_units)
