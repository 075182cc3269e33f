"""Every built-in against fsbench's checks and scikit-learn's."""

from functools import partial

import pytest
from sklearn.utils.estimator_checks import check_estimator

from fsbench import make_classifier, make_selector
from fsbench.checks import method_results
from fsbench.registry import Registry

FOREST = {"use": "random_forest", "params": {"n_estimators": 5}}
# Fewer repetitions of the same step, so that some hundred fits of each stay quick.
QUICK = {
    "random_forest": {"n_estimators": 5},
    "permutation": {"classifier": FOREST},
    "ensemble": {"selectors": ["anova", "relieff", FOREST]},
    "stability_selection": {"n_pairs": 3},
    "mlp": {"max_iter": 100},
}
KINDS = {
    "selector": (make_selector, partial(method_results, "selector")),
    "classifier": (make_classifier, partial(method_results, "classifier")),
}
BUILT_INS = [
    (kind, name)
    for kind in KINDS
    for name, claims in Registry().registrations[kind].items()
    if claims[0].provider.startswith("fsbench ")
]
# These are scikit-learn's own classes, which it checks itself, with exceptions of its own.
STOCK = [("classifier", name) for name in ("svm", "tree", "random_forest", "gradient_boosting", "mlp")]


def test_the_built_ins_were_found():
    assert len(BUILT_INS) >= 48
    assert all(type(make_classifier(name)).__module__.startswith("sklearn.") for _, name in STOCK)


@pytest.mark.parametrize(("kind", "name"), BUILT_INS)
def test_the_contract(kind, name):
    results = list(KINDS[kind][1](name, **QUICK.get(name, {})))
    unchecked = [("regression", "skipped")] if "classifier" in QUICK.get(name, {}) else []
    assert [(one.check, one.status) for one in results if one.status != "ok"] == unchecked, results
    assert len(results) >= 10


@pytest.mark.parametrize(
    ("name", "params", "task", "others"),
    [
        ("permutation", {"regressor": FOREST}, "regression", ["classification"]),
        ("ensemble", {"selectors": ["variance", "laplacian"]}, "clustering", []),
    ],
)
def test_parameters_decide_in_which_tasks_it_is_checked(name, params, task, others):
    results = list(method_results("selector", name, **params))
    assert [(one.check, one.status) for one in results if one.status != "ok"] == [
        (one, "skipped") for one in others
    ]
    assert f"column order in {task}" in [one.check for one in results]


@pytest.mark.parametrize(("kind", "least"), [("regressor", 10), ("clusterer", 6)])
def test_the_models_of_the_other_tasks(kind, least):
    names = [name for name in Registry().names(kind) if Registry().is_built_in(kind, name)]
    assert len(names) >= 2
    for name in names:
        results = list(method_results(kind, name, **QUICK.get(name, {})))
        assert [result for result in results if result.status != "ok"] == [], name
        assert len(results) >= least


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("kind", "name"), [method for method in BUILT_INS if method not in STOCK])
def test_scikit_learns_estimator_checks(kind, name):
    check_estimator(KINDS[kind][0](name, **QUICK.get(name, {})))
