"""Makes any scikit-learn style object a FeatureSelector."""

import inspect
import re
from collections.abc import Mapping
from functools import partial
from numbers import Integral
from typing import Any, Self

from sklearn.utils import check_random_state

from fsbench.errors import ContractError, InputError, unknown, within
from fsbench.methods.adapters.answers import RETURNS
from fsbench.methods.adapters.calling import Foreign
from fsbench.methods.adapters.conventions import study
from fsbench.methods.adapters.observing import LEARNT_OPTIONS, observe
from fsbench.methods.adapters.skfeature_calls import with_skfeature_defaults
from fsbench.methods.contracts import FeatureSelector, trials_allowed
from fsbench.methods.parameters import construct, keyword_names, read_reference, refuse_unknown, with_tuples
from fsbench.registry import Kind, current_registry
from fsbench.suite.schema import as_list
from fsbench.tasks.by_name import TASKS

_SWITCHES = ("nested", "wants_scaled", "subset_only", "extracts", "by_position", "uses_labels")
_OPTIONS = (*_SWITCHES, "size_parameter", "returns", "bins", "tasks")
_HOLDS_ESTIMATOR = re.compile(r"(\w+_)?(estimator|classifier|regressor)")
_IMPORT_PATH = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")


def adapt_selector(target: Any, params: dict[str, Any], model_kind: Kind) -> FeatureSelector:
    """A selector around a class, an instance or a scoring function that knows nothing of fsbench.

    A model that its parameters name is looked for first among those of `model_kind`.
    """
    if not hasattr(target, "fit") and (inspect.isclass(target) or not callable(target)):
        raise InputError(
            f"{target!r} is not a selector: give a class or an object with `fit`, or a function of (X, y)."
        )
    _refuse_extra_fit_arguments(target)
    own = _parameter_names(target)
    options = {key: value for key, value in params.items() if key in _OPTIONS and key not in (own or ())}
    for key in options.keys() & _SWITCHES:
        if not isinstance(options[key], bool):
            raise InputError(f"{key} must be true or false, not {options[key]!r}.", at=(key,))
    if options.get("returns", "scores") not in RETURNS:
        raise InputError(unknown("kind of result", options["returns"], RETURNS), at=("returns",))
    if type(bins := options.get("bins", 2)) is not int or bins < 2:
        raise InputError(f"bins must be a whole number of 2 or more, not {bins!r}.", at=("bins",))
    if "tasks" in options:
        options["tasks"] = tuple(as_list(options["tasks"]))
        for task in (task for task in options["tasks"] if task not in list(TASKS)):
            raise InputError(unknown("task", task, TASKS), at=("tasks",))
    if own is not None:
        refuse_unknown(params, [*own, *_OPTIONS])
        if "size_parameter" in options and options["size_parameter"] not in own:
            raise InputError(unknown("parameter", options["size_parameter"], own), at=("size_parameter",))
    params = _build_values({key: value for key, value in params.items() if key not in options}, model_kind)
    selector = AdaptedSelector(target, with_tuples(target, params), options)
    selector.n_features_to_select = selector.foreign().conventions().given_size
    return selector


def _declared(name: str) -> Any:
    return property(lambda self: getattr(self.foreign().conventions(), name))


def _observed(name: str) -> Any:
    return property(lambda self: getattr(self._tried().conventions(), name))


class AdaptedSelector(FeatureSelector):
    """Runs `target`, a class, an instance or a function, with `params`. The fitted object is `model_`.

    Unless it has been given the answer of a trial, it makes one when that is first needed.
    """

    seeds_its_parts = True
    tasks = _declared("tasks")
    wants_scaled = _declared("wants_scaled")
    uses_labels = _declared("uses_labels")
    uses_groups = _declared("uses_groups")
    subset_only = _observed("subset_only")
    nested = _observed("nested")
    extracts = _observed("extracts")

    def __init__(
        self,
        target: Any,
        params: Mapping[str, Any] | None = None,
        options: Mapping[str, Any] | None = None,
        n_features_to_select: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(n_features_to_select, random_state)
        self.target = target
        self.params = params
        self.options = options

    def foreign(self) -> Foreign:
        params = dict(self.params or {})
        # What takes any keyword, as skfeature's functions do, can only name this one in its docstring.
        if self.n_clusters is not None and "n_clusters" in (
            _parameter_names(self.target) or self.target.__doc__ or ()
        ):
            params.setdefault("n_clusters", self.n_clusters)
        return Foreign(*with_skfeature_defaults(self.target, params, self.options or {}))

    def set_params(self, **params: Any) -> Self:
        if params.keys() - {"n_features_to_select", "random_state"}:
            self._keep_trial(None)
        super().set_params(**params)
        return self

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        foreign, trial = self._tried(), self._trial or {}
        if "refusal" in trial and "fixed" not in trial:  # a fixed list is at least read rightly
            raise ContractError(trial["refusal"])
        known, seed = foreign.conventions(), self.random_state
        if seed is not None and not isinstance(seed, Integral):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        size = self.n_features_to_select or max(1, X.shape[1] // 2)
        outcome = foreign.run(X, y, groups, size if known.extracts else min(size, X.shape[1]), seed)
        answer = outcome.read(known)
        self.scores_, self.order_, self.support_ = answer.as_contract(known, min(size, answer.width), seed)
        self.model_ = outcome.model
        self._extract = outcome.extractor() if known.extracts else None
        return self

    def extract(self, X: Any) -> Any:
        return super().extract(X) if self._extract is None else self._extract(X)

    def _tried(self) -> Foreign:
        if self._trial is None and trials_allowed():
            self._keep_trial(observe(self.foreign()))
        learnt = {key: value for key, value in (self._trial or {}).items() if key in LEARNT_OPTIONS}
        return self.foreign().with_options(learnt)


def _refuse_extra_fit_arguments(target: Any) -> None:
    if not callable(fit := getattr(target, "fit", None)):
        return
    parameters = list(inspect.signature(fit).parameters.values())[inspect.isfunction(fit) :]
    variable = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    required = [each.name for each in parameters if each.default is each.empty and each.kind not in variable]
    if [name for name in required[2:] if name != "groups"]:
        raise InputError(
            f"its fit needs ({', '.join(required)}), but only X and y can be given. Call it from a function "
            "of (X, y) in a plugin file; docs/outside-selectors.md has examples under Wrappers."
        )


def _parameter_names(target: Any) -> list[str] | None:
    """What `params` may name, or None if anything goes."""
    if hasattr(target, "fit") and not inspect.isclass(target):
        return list(target.get_params()) if hasattr(target, "get_params") else []
    names = keyword_names(target)
    if names is None or inspect.isclass(target):
        return names
    return names[2 if study(partial(target), {}, {}).uses_labels else 1 :]


def _build_values(params: Mapping[str, Any], model_kind: Kind) -> dict[str, Any]:
    """Parameters with the estimators and functions that they name in text built or imported."""
    built = {}
    for key, value in params.items():
        with within(key):
            built[key] = _build_value(key, value, model_kind)
    return built


def _build_value(key: str, value: Any, model_kind: Kind) -> Any:
    if isinstance(value, str) and (_IMPORT_PATH.fullmatch(value) or _HOLDS_ESTIMATOR.fullmatch(key)):
        value = {"use": value}
    if isinstance(value, list | tuple) and type(value) in (list, tuple):
        return type(value)(_build_value("", item, model_kind) for item in value)
    if not (isinstance(value, Mapping) and "use" in value):
        return value
    reference, registry = read_reference(value), current_registry()
    target = reference.use
    if isinstance(target, str):
        kinds: tuple[Kind, ...] = (model_kind, "classifier", "selector", "regressor")
        target = registry.load(next((k for k in kinds if target in registry.names(k)), model_kind), target)
    with within("params"):
        params = _build_values(reference.params, model_kind)
        if inspect.isclass(target) or hasattr(target, "fit"):
            return construct(target, params)
        if params and (accepted := keyword_names(target)) is not None:
            refuse_unknown(params, accepted)
        return partial(target, **params) if params else target
