"""Lets a built-in method declare each of its parameters once, as a field of its class."""

from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

from fsbench import FeatureSelector

SUPERVISED_TASKS = ("classification", "regression")
EVERY_TASK = (*SUPERVISED_TASKS, "clustering")

Method = TypeVar("Method", bound=type)


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def with_parameters(method: Method) -> Method:
    """Write the `__init__` that scikit-learn expects, from the annotated fields of a class and its bases."""
    return dataclass(eq=False, repr=False)(method)  # type: ignore[return-value]


@with_parameters
class BuiltInSelector(FeatureSelector):
    n_features_to_select: int | None = None
    random_state: Any = field(default=None, kw_only=True)
