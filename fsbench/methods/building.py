"""Builds selectors, models and metrics, in the driver, in workers and inside other methods alike."""

import inspect
from dataclasses import replace
from typing import Any

from fsbench.errors import InputError
from fsbench.methods.adapters.selector import adapt_selector
from fsbench.methods.contracts import FeatureSelector
from fsbench.methods.parameters import construct, read_reference
from fsbench.methods.tuning import Tuned
from fsbench.registry import Kind, current_registry
from fsbench.suite.schema import MethodSpec, combinations
from fsbench.tasks.by_name import TASKS
from fsbench.tasks.classification.task import Classification
from fsbench.tasks.clustering import Clustering
from fsbench.tasks.metric import SPREAD, Metric
from fsbench.tasks.regression.task import Regression
from fsbench.tasks.task import Task


def make_selector(name: Any, task: str | None = None, /, **params: Any) -> FeatureSelector:
    """A new selector, from a registered name, a "module:Name" path, {use, params}, a class or an object.

    Given a `task`, it is for that task, and so are the models that its parameters name.
    """
    target, params = _resolve("selector", name, params)
    shared = {key: params.pop(key) for key in ("n_features_to_select", "random_state") if key in params}
    if issubclass(target if inspect.isclass(target) else type(target), FeatureSelector):
        selector: FeatureSelector = construct(target, params)
    else:
        selector = adapt_selector(target, params, TASKS.get(task or "", Classification).model_kind)
    for key, value in shared.items():
        setattr(selector, key, value)
    return selector if task is None else selector.for_task(task)


def make_classifier(name: Any, /, **params: Any) -> Any:
    """A new classifier, from a registered name, a "module:Name" path, {use, params}, a class or an object."""
    return make_model(Classification, name, params)


def make_regressor(name: Any, /, **params: Any) -> Any:
    """A new regressor, from whatever `make_classifier` takes."""
    return make_model(Regression, name, params)


def make_clusterer(name: Any, /, **params: Any) -> Any:
    """A new clusterer, from whatever `make_classifier` takes."""
    return make_model(Clustering, name, params)


def make_model(task_type: type[Task], name: Any, params: dict[str, Any]) -> Any:
    target, params = _resolve(task_type.model_kind, name, params)
    if not (hasattr(target, "fit") and (hasattr(target, "predict") or hasattr(target, "fit_predict"))):
        raise InputError(f"{name!r} is not a {task_type.model_kind}: it needs `fit` and `predict`.")
    model = construct(target, params)
    _refuse_other_kind(model, name, task_type)
    return model


def kind_of_model(model: Any) -> str | None:
    """What it says that it is, such as "regressor"."""
    kind = model.__sklearn_tags__().estimator_type if hasattr(model, "__sklearn_tags__") else None
    if kind == "density_estimator" or (kind is None and hasattr(model, "fit_predict")):
        return "clusterer"
    return kind


def _refuse_other_kind(model: Any, name: object, task_type: type[Task]) -> None:
    kind, wanted = kind_of_model(model), task_type.model_kind
    if kind == "outlier_detector":
        raise InputError(f"{name!r} is an outlier detector, not a {wanted}. Choose a {wanted}.")
    for other in TASKS.values():
        if other.model_kind == kind != wanted:
            raise InputError(
                f"{name!r} is a {kind}, not a {wanted}. Choose a {wanted}; {kind}s belong to "
                f"`task: {other.name}`."
            )


def make_tunable_model(task_type: type[Task], spec: MethodSpec, ranking_metric: Metric) -> Any:
    """The model of a suite's entry, which chooses among the values of its `tune` if it has any."""
    if spec.tune and not task_type.holds_out_rows:
        raise InputError(
            f"tuning would choose by the labels, which {task_type.name} keeps from every method. List the "
            "values under `grid`.",
            at=tuple(spec.tune)[:1],
        )
    models = [make_model(task_type, spec.use, spec.params | tuned) for tuned in combinations(spec.tune)]
    task_type.check_parameters(models[0], spec.params)
    return Tuned(models, ranking_metric, task_type) if spec.tune else models[0]


def make_preprocessor(name: Any, params: dict[str, Any]) -> Any:
    target, params = _resolve("preprocessor", name, params)
    if not (hasattr(target, "fit") and hasattr(target, "transform")):
        raise InputError(f"{name!r} is not a preprocessing step: it needs `fit` and `transform`.")
    return construct(target, params)


def make_metric(task_type: type[Task], name: str) -> Metric:
    if task_type.starts > 1 and name.endswith(SPREAD):
        mean = make_metric(task_type, name.removesuffix(SPREAD))
        return replace(mean, is_spread=True, greater_is_better=False, chance=0.0)
    metric = current_registry().load("metric", name)
    if isinstance(metric, Metric):
        return metric
    if not callable(metric):
        raise InputError(f"the metric {name!r} is neither an fsbench.Metric nor a function.")
    return task_type.metric_of(metric)


def _resolve(kind: Kind, name: Any, params: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The class or object behind a name, and all the parameters that it is given."""
    reference = read_reference(name)
    target = current_registry().load(kind, reference.use) if isinstance(reference.use, str) else reference.use
    return target, reference.params | params
