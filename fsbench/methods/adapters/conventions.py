"""What another package's selector declares. Whatever it leaves open gets the answer that is always safe."""

import inspect
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import feature_selection as stock
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    RegressorMixin,
)
from sklearn.decomposition import NMF, PCA, FastICA, KernelPCA, TruncatedSVD

from fsbench.methods.adapters.columns import steps_of
from fsbench.tasks.fitting import parts

_COLUMNS = "(features?|feats?|variables|vars|columns|cols)"
_CHOSEN = "(select(ed)?|best|top|keep)"
# In order of trust: `n_features` or `max_features` may mean something else where a clearer name exists.
_SIZE_NAMES = (
    rf"(n|num|nb|number_of)_?{_COLUMNS}_(to_)?{_CHOSEN}",
    rf"(n|num|k)_?(to_)?{_CHOSEN}(_{_COLUMNS})?|top_?[kn]",
    rf"(n|num|nb|number_of|k)_?{_COLUMNS}",
    rf"max_{_COLUMNS}",
)
_FOR_NUMBERS = (stock.f_regression, stock.r_regression, stock.mutual_info_regression)
_FOR_CLASSES = (stock.f_classif, stock.chi2, stock.mutual_info_classif)
_UNSUPERVISED = (stock.VarianceThreshold, PCA, TruncatedSVD, FastICA, KernelPCA, NMF)


@dataclass(frozen=True)
class Conventions:
    """The traits of a foreign selector, how to ask it for a number of columns, and how to read it."""

    tasks: tuple[str, ...] = ("classification",)
    size_parameters: tuple[str, ...] = ()
    given_size: int | None = None
    at_most: bool = False
    """It may keep fewer columns than its size."""
    chooses_size: bool = False
    """Its subset is its own choice, not the echo of a size it was given."""
    ranks_on_the_way_down: bool = False
    """Asked for one column, it reports the order in which it dropped all the others."""
    nested: bool = True
    subset_only: bool = False
    extracts: bool = False
    wants_scaled: bool = True
    needs_non_negative: bool = False
    uses_labels: bool = True
    uses_groups: bool = False
    returns: str | None = None
    bins: int | None = None
    by_position: bool = False

    def size_to_ask(self, size: int) -> int:
        return 1 if self.ranks_on_the_way_down and self.nested else size


def study(model: Any, arguments: Mapping[str, Any], options: Mapping[str, Any]) -> Conventions:
    """The conventions of a partial function, or of an unfitted estimator that was built from `arguments`.

    `options` overrule what is found.
    """
    named, steps = options.get("size_parameter"), steps_of(model)
    found = (
        _of_estimator(steps[-1], arguments, named) if hasattr(model, "fit") else _of_function(model, named)
    )
    if found.size_parameters and may_drop_columns(steps[:-1]):
        found = replace(found, nested=False)
    scalers = [place for place, step in enumerate(steps) if isinstance(step, OneToOneFeatureMixin)]
    see_the_units = list(parts(steps[: scalers[0] + 1] if scalers else steps))
    non_negative = any(map(_needs_non_negative, see_the_units))
    unscaled = non_negative or any(
        isinstance(part, stock.VarianceThreshold) or getattr(part, "wants_scaled", True) is False
        for part in see_the_units
    )
    found = replace(
        found,
        tasks=("classification", "regression") if _regresses(model) else found.tasks,
        wants_scaled=not unscaled,
        needs_non_negative=non_negative,
        uses_labels=found.uses_labels or len(steps) > 1,
        uses_groups=any(map(takes_groups, steps)) or any(hasattr(part, "cv") for part in parts(model)),
        extracts=any(
            isinstance(step, ClassNamePrefixFeaturesOutMixin) for step in steps if not is_predictor(step)
        ),
    )
    return replace(found, **{key: value for key, value in options.items() if key != "size_parameter"})


def _regresses(model: Any) -> bool:
    """Whether it holds something that is for a numeric target, and nothing that is for classes."""
    held = list(parts(model))
    for_numbers = any(isinstance(part, RegressorMixin) or part in _FOR_NUMBERS for part in held)
    return for_numbers and not any(isinstance(part, ClassifierMixin) or part in _FOR_CLASSES for part in held)


def may_drop_columns(steps: list[Any]) -> bool:
    return not all(isinstance(step, OneToOneFeatureMixin) for step in steps)


def is_predictor(model: Any) -> bool:
    """A model with weights: a forest's `max_features` is no size, and an SVM's `support_` no mask."""
    return hasattr(model, "predict") and not hasattr(model, "get_support")


def takes_groups(step: Any) -> bool:
    return "groups" in inspect.signature(getattr(step, "fit", step)).parameters


def size_parameter(names: Collection[str], short_names: bool) -> str | None:
    """The parameter that says how many columns to keep. A bare `k` counts only with `short_names`."""
    patterns = (*_SIZE_NAMES, "[kK]") if short_names else _SIZE_NAMES
    return next((name for pattern in patterns for name in names if re.fullmatch(pattern, name)), None)


def _of_function(function: Any, named: str | None) -> Conventions:
    parameters = inspect.signature(function).parameters
    # An optional `k` of a scoring function is more often a count of neighbours than of columns.
    required = [name for name, each in parameters.items() if each.default is each.empty]
    size = named or size_parameter(parameters, False) or size_parameter(required, True)
    second = list(parameters.values())[1:2]
    uses_labels = any(
        each.name != size
        and each.kind is not each.VAR_KEYWORD
        and (each.default is each.empty or each.name.lower() in ("y", "labels", "target"))
        for each in second
    )
    return Conventions(
        size_parameters=(size,) if size else (),
        given_size=_whole(function.keywords.get(size)),
        at_most=bool(size and size.startswith("max_")),
        chooses_size=not size,
        nested=not size,
        uses_labels=uses_labels,
    )


def _of_estimator(model: Any, arguments: Mapping[str, Any], named: str | None) -> Conventions:
    found = Conventions(uses_labels=not isinstance(model, _UNSUPERVISED))
    if is_predictor(model) and not named:
        return found
    if isinstance(model, stock.SelectFromModel) and not _whole(model.max_features):
        return replace(found, chooses_size=True)
    if isinstance(model, stock.SelectPercentile | stock.GenericUnivariateSelect):
        return replace(found, chooses_size=getattr(model, "mode", None) in ("fpr", "fdr", "fwe"))
    settings = model.get_params(deep=False) if hasattr(model, "get_params") else vars(model) | arguments
    cuts = hasattr(model, "get_support") or hasattr(model, "transform")
    size = named or size_parameter(settings, short_names=cuts)
    if size is None or _searches_over_sizes(settings, size):
        return replace(found, chooses_size=True)
    descends = isinstance(model, stock.RFE) and model.step == 1
    default = inspect.signature(type(model)).parameters.get(size)
    is_given = default is not None and default.default not in (settings.get(size), default.empty)
    has_floor = "min_features" in settings
    return replace(
        found,
        size_parameters=(size, "min_features") if has_floor else (size,),
        given_size=_whole(settings.get(size)) if is_given else None,
        at_most=size.startswith("max_") and not has_floor and settings.get("threshold") != -np.inf,
        ranks_on_the_way_down=descends,
        nested=descends or type(model) is stock.SelectKBest,
    )


def _searches_over_sizes(settings: Mapping[str, Any], size: str) -> bool:
    value = settings.get(size)
    if isinstance(value, str):
        return value != "all" and not (value == "auto" and "tol" in settings and settings["tol"] is None)
    return isinstance(value, tuple | list) or settings.get("min_features", value) != value


def _needs_non_negative(part: Any) -> bool:
    if part is stock.chi2:
        return True
    is_stock = isinstance(part, BaseEstimator) and type(part).__module__.startswith("sklearn.")
    return is_stock and bool(part.__sklearn_tags__().input_tags.positive_only)


def _whole(value: Any) -> int | None:
    return int(value) if isinstance(value, Integral) and int(value) > 0 else None
