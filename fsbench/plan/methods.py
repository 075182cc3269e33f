"""The selectors, models and metrics of a suite: grids expanded, names settled and parameters checked."""

import pickle
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from fsbench.errors import InputError, within
from fsbench.hashing import pickling
from fsbench.hashing.code_hash import built_in_hash, by_value_hash, code_in, module_of, outside_code
from fsbench.hashing.fingerprint import describe, digest
from fsbench.hashing.inputs import Inputs
from fsbench.hashing.origins import is_library
from fsbench.methods.adapters.selector import AdaptedSelector
from fsbench.methods.building import make_metric, make_preprocessor, make_selector, make_tunable_model
from fsbench.methods.contracts import FeatureSelector, Method
from fsbench.methods.parameters import check_parameters
from fsbench.methods.trial import apply_trial
from fsbench.methods.tuning import candidates_of
from fsbench.privacy import without_paths
from fsbench.registry import Kind, current_registry
from fsbench.store.study import REFERENCES, MethodInfo, MetricInfo, ModelInfo, PreprocessorInfo, SelectorInfo
from fsbench.suite.schema import MethodSpec, StepSpec, Suite, combinations
from fsbench.tasks.metric import Metric

Info = TypeVar("Info", SelectorInfo, ModelInfo, MetricInfo, PreprocessorInfo)

_SCORE_COLUMNS = ("dataset", "repeat", "fold", "selector", "size", "status", "n_features")


@dataclass(frozen=True)
class Watch:
    """What was seen of outside code before the run, and where the store keeps what is seen during it."""

    key: str
    on_loading: Inputs
    """What loading it read. These are part of its key already."""
    in_trial: Inputs = field(default_factory=dict)
    trial: Mapping[str, Any] | None = None
    """A selector's answer in its trial."""


@dataclass(frozen=True)
class Planned(Generic[Info]):
    """A selector, a model, a metric or a preprocessor. Its key is final once the plan has been inspected."""

    info: Info
    prototype: Any
    """It, built but not fitted."""
    pickled_spec: bytes
    """What a worker builds it from."""
    position: int
    """Its place in the suite's list."""
    outside: Sequence[Any]
    """Its classes and functions that are neither fsbench's nor a large library's."""
    code: str
    """A hash of that code. Unlike its key, this outlasts a new release or a new folder."""
    watch: Watch | None = None
    only_in: frozenset[str] | None = None
    """The keys of the folds that it runs in, if not all."""


def plan_metrics(suite: Suite) -> list[Planned[MetricInfo]]:
    kinds = ("model", suite.task_type.model_kind)
    taken = [*_SCORE_COLUMNS, *(kind + ending for kind in kinds for ending in ("", "_seconds", "_version"))]
    planned, built_in = {}, built_in_hash()
    for position, name in enumerate(suite.metrics):
        with within("metrics", position):
            if name in taken:
                raise InputError(
                    f"a metric cannot be called {name!r}, which is a column of the scores. Rename it."
                )
            metric = make_metric(suite.task_type, name)
            _refuse_other_task(name, metric.tasks, suite)
        outside = outside_code([metric.function, metric.chance])
        code = digest(describe(vars(metric)), by_value_hash(outside))
        has_units = suite.task_type.has_units(metric)
        info = MetricInfo(name, digest(built_in, name, code), metric.greater_is_better, has_units)
        planned[name] = Planned(info, metric, pickle.dumps(name), position, outside, code)
    return list(planned.values())


def plan_selectors(suite: Suite) -> list[Planned[SelectorInfo]]:
    plain = [s.use for s in suite.selectors if not (s.params or s.grid) and s.name in (None, s.use)]
    listed = [*suite.selectors, *(MethodSpec(use=name) for name in REFERENCES if name not in plain)]
    planned, built_in = [], digest(built_in_hash(), suite.task)
    for position, spec in _variants("selector", listed):
        with within("selectors", position):
            if spec.name in REFERENCES and (spec.use != spec.name or spec.params):
                raise InputError(f"{spec.name!r} is the name of a reference in every run. Choose another.")
            if spec.tune:
                raise InputError("a selector cannot be tuned. List its values under `grid`.", at=("tune",))
            with _blaming_parameters(listed[position]):
                if "n_features_to_select" in spec.params:
                    raise InputError(
                        "the suite's `sizes` set this. Remove it here.", ("n_features_to_select",)
                    )
                selector = make_selector(spec.use, suite.task, **spec.params)
                check_parameters(selector)
            if needs_trial(selector):
                apply_trial(selector, {})  # for now, so that reading a trait fits nothing here
            _refuse_unsuited(spec.name, selector, suite)
            info = SelectorInfo(**_recorded("selector", spec, selector, built_in), **traits_of(selector))
            planned.append(_planned(info, spec, selector, position))
    return planned


def needs_trial(selector: FeatureSelector) -> bool:
    """Whether it is, or holds, a selector that is not built in."""
    classes = [
        code for code in code_in(selector) if isinstance(code, type) and issubclass(code, FeatureSelector)
    ]
    return any(code is AdaptedSelector or not is_library(module_of(code)) for code in classes)


def traits_of(selector: FeatureSelector) -> dict[str, Any]:
    """The fields of a SelectorInfo that a trial may change."""
    return {
        "extracts": selector.extracts,
        "nested": selector.fits_once,
        "uses_labels": selector.uses_labels,
        "cuts_target": selector.cuts_target,
        "subset_only": selector.subset_only,
        "note": str(selector.note),
    }


def plan_models(suite: Suite, ranking_metric: Metric) -> list[Planned[ModelInfo]]:
    kind, planned, built_in = suite.task_type.model_kind, [], built_in_hash()
    for position, spec in _variants(kind, suite.models):
        with within(suite.models_key, position):
            with _blaming_parameters(suite.models[position]):
                model = make_tunable_model(suite.task_type, spec, ranking_metric)
                check_parameters(model)
            if isinstance(named := candidates_of(model)[0], Method):
                _refuse_other_task(spec.name, named.tasks, suite)
            recorded = _recorded(kind, spec, model, digest(built_in, suite.scale))
            planned.append(
                _planned(ModelInfo(**recorded, note=str(getattr(model, "note", ""))), spec, model, position)
            )
    return planned


def plan_preprocessor(step: StepSpec, position: int) -> Planned[PreprocessorInfo]:
    spec = MethodSpec(use=step.use, params=step.params)
    spec.name = _base_name(spec)
    with _blaming_parameters(spec):
        transformer = make_preprocessor(spec.use, spec.params)
        check_parameters(transformer)
    info = PreprocessorInfo(**_recorded("preprocessor", spec, transformer, built_in_hash()))
    return _planned(info, spec, transformer, position)


def _variants(kind: Kind, listed: Sequence[MethodSpec]) -> Iterator[tuple[int, MethodSpec]]:
    """Each entry's position, with a named spec for each combination of its grid."""
    bare_names = Counter(_base_name(spec) for spec in listed if not spec.grid)
    names = set()
    for position, spec in enumerate(listed):
        for varied in combinations(spec.grid):
            name, shown = _base_name(spec), varied
            if not spec.grid and not spec.name and bare_names[name] > 1:
                shown = spec.params | dict.fromkeys(spec.tune, "tuned")
            if shown:
                settings = ", ".join(f"{key}={describe(value)}" for key, value in shown.items())
                name = f"{name}({without_paths(settings)})"
            if name in names:
                raise InputError(
                    f"two {kind}s are called {name!r}. Remove one, or give it a `name`.",
                    (f"{kind}s", position),
                )
            names.add(name)
            yield position, spec.model_copy(update={"name": name, "params": spec.params | varied, "grid": {}})


def _base_name(spec: MethodSpec) -> str:
    if spec.name or isinstance(spec.use, str):
        return spec.name or spec.use
    return str(getattr(spec.use, "__name__", type(spec.use).__name__))


@contextmanager
def _blaming_parameters(listed: MethodSpec) -> Iterator[None]:
    """Place an error at the parameter that it names, in whichever section of the entry sets that."""
    sections = {name: section for section in ("params", "grid", "tune") for name in getattr(listed, section)}
    try:
        yield
    except (ValueError, TypeError) as error:
        named = getattr(error, "at", ())[:1] or [name for name in sections if name in str(error)]
        at = (sections[str(named[0])], named[0]) if named and named[0] in sections else ("use",)
        hint = " In YAML, None is written null." if "'None'" in str(error) else ""
        raise InputError(f"{error}{hint}", at=at) from error


def _refuse_unsuited(name: str | None, selector: FeatureSelector, suite: Suite) -> None:
    if selector.uses_labels and not suite.task_type.holds_out_rows:
        is_foreign = isinstance(selector, AdaptedSelector)
        setting = "give it `params: {uses_labels: false}`" if is_foreign else "declare uses_labels = False"
        built_in = current_registry().is_built_in("selector", name or "")
        raise InputError(
            f"{name} needs the labels, which {suite.task} keeps from every selector. Choose one that does "
            "not, such as laplacian, variance or fwgmm_owa."
            + ("" if built_in else f" If it does without them, {setting}.")
        )
    if not set(selector.tasks) & set(suite.task_type.selector_tasks):
        _refuse_other_task(name, selector.tasks, suite)


def _refuse_other_task(name: str | None, tasks: Sequence[str], suite: Suite) -> None:
    if suite.task not in tasks:
        raise InputError(
            f"{name} declares tasks = {tasks!r}, but this suite's task is {suite.task}. Leave it out."
        )


def _recorded(kind: Kind, spec: MethodSpec, method: Any, context: str) -> dict[str, Any]:
    """The fields that a SelectorInfo and a ModelInfo share. `context` is what else its results rest on."""
    use, params, tune = describe(spec.use), describe(spec.params), describe(spec.tune)
    identity = digest(kind, use, params, tune)
    if isinstance(use, dict):  # an object, whose own parameters count too
        use, params = use["use"], use.get("params", {}) | params
    return {
        "name": spec.name,
        "key": digest(
            context, identity, describe(candidates_of(method)), by_value_hash(outside_code(method))
        ),
        "use": use,
        "params": params | {"tune": tune} if tune else params,
        "provider": current_registry().provider(kind, spec.use),
        "identity": identity,
        "shares_seeds": True,
    }


def _planned(info: Info, spec: MethodSpec, method: Any, position: int) -> Planned[Info]:
    try:
        pickled = pickling.dumps(spec)
    except Exception as error:
        raise InputError(
            f"{spec.name} cannot be sent to a worker process: {error}. Remove what cannot be pickled."
        ) from error
    outside = outside_code(method)
    return Planned(info, method, pickled, position, outside, by_value_hash(outside))


def seeded_as(planned: Planned[Any], recorded: MethodInfo) -> Planned[Any]:
    """The method, with the seeds under which a board recorded it."""
    if recorded.shares_seeds:
        return planned
    changes = {"shares_seeds": False, "key": digest(planned.info.key, "own seeds")}
    return replace(planned, info=planned.info.model_copy(update=changes))
