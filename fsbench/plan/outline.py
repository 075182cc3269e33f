"""A plan as plain data, which is what a store or a board keeps of it."""

from typing import Any

from fsbench.hashing.fingerprint import describe
from fsbench.machine import environment
from fsbench.methods.tuning import INNER_FOLDS
from fsbench.plan.plan import Plan
from fsbench.store.study import Outline
from fsbench.suite.schema import MODEL_KEYS, MethodRef, Suite, Validation
from fsbench.tasks.task import Task


def outline_of(plan: Plan) -> Outline:
    suite = plan.suite
    return Outline(
        name=suite.name,
        seed=suite.seed,
        cv=describe_cv(suite.cv, suite.task_type),
        auto=suite.auto,
        datasets=tuple(dataset.info for dataset in plan.datasets),
        selectors=tuple(plan.selector_infos),
        models=tuple(model.info for model in plan.models),
        model_kind=suite.task_type.model_kind,
        metrics=tuple(metric.info for metric in plan.metrics),
        suite=describe_suite(suite),
        environment=environment(plan.packages),
    )


def describe_cv(cv: Validation, task_type: type[Task]) -> dict[str, Any]:
    return {"scheme": cv.scheme, "inner_folds": INNER_FOLDS, "starts": task_type.starts}


def describe_suite(suite: Suite) -> dict[str, Any]:
    described = {
        "datasets": [spec.describe() for spec in suite.datasets],
        "selectors": list(map(_describe_method, suite.selectors)),
        suite.models_key: list(map(_describe_method, suite.models)),
        "sizes": suite.sizes
        and [size if isinstance(size, int | str) else dict(size) for size in suite.sizes],
        "preprocess": list(map(_describe_method, suite.preprocess)),
        "cv": suite.cv.model_dump(exclude_unset=True),
        "analysis": suite.analysis_options.model_dump(),
    }
    return suite.model_dump(mode="json", exclude={*described, *MODEL_KEYS}) | described


def _describe_method(spec: MethodRef) -> Any:
    return describe({key: value for key, value in spec if key in spec.model_fields_set})
