"""Builds and fits the models and selectors that another selector uses."""

from typing import Any

from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor

import fsbench
from fsbench_plugins.numerics.arrays import Floats


def build_model(spec: Any, task: str, seed: int | None = None) -> Any:
    """The task's model from a name, {use, params} or an object. It gets the seed unless it has its own."""
    make = fsbench.make_regressor if task == "regression" else fsbench.make_classifier
    return fsbench.seed_method(make(spec), seed)


def build_selector(spec: Any, outer: fsbench.FeatureSelector) -> fsbench.FeatureSelector:
    """A selector from a name, {use, params} or an object, to work on the target that `outer` gets."""
    selector = fsbench.make_selector(spec, outer.target_task)
    selector.n_clusters = selector.n_clusters or outer.n_clusters
    if selector.extracts:
        raise ValueError(f"{spec!r} makes new columns, so it cannot rank the given ones for another method.")
    if not {outer.target_task, "classification"} & set(selector.tasks):
        raise ValueError(
            f"{spec!r} declares tasks = {selector.tasks!r}, so it cannot serve in {outer.target_task}. "
            "Choose another selector."
        )
    return selector


def is_numeric(y: Any) -> bool:
    """Whether this target of a selector holds numbers. Class codes are integers."""
    return bool(y.dtype.kind == "f")


def fit_copy(model: Any, X: Floats, y: Any, groups: Any = None) -> Any:
    """An inner fold may hold one value of the target only, which many models refuse."""
    if (y == y[0]).all():
        return (DummyRegressor() if is_numeric(y) else DummyClassifier()).fit(X, y)
    return fsbench.fit_model(clone(model, safe=False), X, y, groups)
