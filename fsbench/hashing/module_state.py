"""What the caller has changed in a module since importing it, so that a worker can do the same."""

import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from importlib import import_module
from importlib.machinery import SourceFileLoader
from io import IOBase
from types import CellType, FunctionType, ModuleType
from typing import Any

from fsbench.errors import InputError
from fsbench.hashing import pickling
from fsbench.hashing.code_hash import module_of
from fsbench.hashing.origins import file_of, is_library, origin_of
from fsbench.hashing.value_hash import value_hash

State = Mapping[str, str]
"""A hash of each value of a module and of its classes, by names such as SIGN and Mine.depth."""


@dataclass(frozen=True)
class Change:
    module: str
    name: str
    pickled: bytes | None
    """None if it was deleted."""
    value_hash: str


def state_of(module: ModuleType) -> State:
    return {name: _hash(module, name, value) for name, value in _values(module, module)}


def changes_in(module: ModuleType, fresh: State) -> list[Change]:
    """Where a module differs from `fresh`, its state in a process that has only just imported it."""
    values, state = dict(_values(module, module)), state_of(module)
    changed = {name: value for name, value in values.items() if state[name] != fresh.get(name)}
    # A marker such as AUTO = object() must be the same object inside a changed value.
    markers = {id(value): name for name, value in values.items() if name not in changed and _is_marker(value)}
    deleted = (name for name in fresh.keys() - values.keys() if _is_deleted(module, name))
    changes = [Change(module.__name__, name, None, "") for name in sorted(deleted)]
    for name, value in changed.items():
        if _is_defined_as(_layers(value)[-1], module, name):
            if type(module.__loader__) is not SourceFileLoader:
                continue  # another loader, such as pytest's, rewrites code as it imports
            raise InputError(
                f"{module.__file__} was edited after this process imported it, or {name} was wrapped here, "
                f"so workers would run another {name}. Call importlib.reload({module.__name__}), or restart "
                "Python."
            )
        try:
            changes.append(Change(module.__name__, name, pickling.dumps(value, markers), state[name]))
            if _is_marker(value):
                markers[id(value)] = name  # its other names then get the same object
        except Exception as error:
            home = file_of(sys.modules.get(type(value).__module__))
            if isinstance(value, IOBase) or (home and origin_of(home) != "own"):
                continue  # a pool or a connection, which each process makes for itself
            raise InputError(
                f"{module.__name__}.{name} was changed in this process, and cannot be sent to a worker: "
                f"{error}. Set it in the file, or pass it as a parameter."
            ) from error
    return changes


def apply_changes(changes: Sequence[Change]) -> None:
    modules = [import_module(change.module) for change in changes]  # all first, as in the caller
    for module, change in zip(modules, changes, strict=True):
        owner, _, attribute = change.name.rpartition(".")
        if change.pickled is None:
            delattr(_named(module, owner), attribute)
            continue
        value = pickling.loads(change.pickled, partial(_named, module))
        setattr(_named(module, owner), attribute, value)


def _named(module: ModuleType, name: str) -> Any:
    return reduce(_part, filter(None, name.split(".")), module)


def _part(holder: Any, part: str) -> Any:
    if part.isdigit():
        return _cells(holder)[int(part)]
    return vars(holder)[part] if inspect.isclass(holder) else getattr(holder, part)


def _is_deleted(module: ModuleType, name: str) -> bool:
    """From the module, or from one of its classes that is still there."""
    owner, _, attribute = name.rpartition(".")
    with suppress(AttributeError, LookupError):
        holder = _named(module, owner)
        return isinstance(holder, type | ModuleType) and attribute not in vars(holder)
    return False


def _is_marker(value: Any) -> bool:
    """Whether its identity may matter: it can be changed, or only the object itself equals it."""
    if isinstance(value, dict | list | set):
        return True
    compares: Any = type(value).__eq__
    return compares is object.__eq__ and value is not None and not callable(value)


def _cells(function: Any) -> list[CellType]:
    """Where the decorators of a function keep their values, unless they are a library's."""
    layers = (layer for layer in _layers(function) if isinstance(layer, FunctionType))
    own = (layer for layer in layers if not is_library(layer.__globals__.get("__name__", "")))
    return [cell for layer in own for cell in layer.__closure__ or ()]


def _enclosed(function: Any) -> Iterator[tuple[str, Any]]:
    for place, cell in enumerate(_cells(function)):
        with suppress(ValueError):  # not yet assigned
            if not isinstance(_layers(cell.cell_contents)[-1], type | FunctionType):
                yield f"{place}.cell_contents", cell.cell_contents


def _values(module: ModuleType, holder: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """What a module holds, and what its own classes and functions hold in turn."""
    for key, value in list(vars(holder).items()):
        name, is_function = prefix + key, isinstance(_layers(value)[-1], FunctionType)
        if not key.isidentifier() or (key.startswith("__") and not (inspect.isclass(holder) and is_function)):
            continue
        if isinstance(holder, FunctionType) and callable(value) and is_library(module_of(_layers(value)[-1])):
            continue  # a decorator's own, which may hold its cache
        if inspect.ismodule(value) and value.__name__ == f"{module.__name__}.{name}":
            continue  # it appears whenever anyone imports it
        if not inspect.isclass(value) or not _is_defined_as(value, module, name):
            yield name, value
        if _is_defined_as(_layers(value)[-1], module, name):
            yield from ((f"{name}.{place}", held) for place, held in _enclosed(value))
        if _is_defined_as(value, module, name):
            yield from _values(module, value, f"{name}.")
            for defaults in ("__defaults__", "__kwdefaults__") if is_function else ():
                yield f"{name}.{defaults}", getattr(value, defaults)


def _is_defined_as(value: Any, module: ModuleType, name: str) -> bool:
    is_code = isinstance(value, type | FunctionType)
    return is_code and (value.__module__, value.__qualname__) == (module.__name__, name)


def _layers(value: Any) -> list[Any]:
    """A value and what it wraps, as a decorator, a property or a compiled kernel does."""
    if isinstance(value, property):
        return [value, *_layers(value.fget)]
    is_wrapper = (callable(value) or isinstance(value, classmethod)) and not isinstance(value, type)
    return [value, *_layers(value.__wrapped__)] if is_wrapper and "__wrapped__" in dir(value) else [value]


def _hash(module: ModuleType, name: str, value: Any) -> str:
    layers = _layers(value)
    if not _is_defined_as(layers[-1], module, name):
        return value_hash(value)
    # Only code counts here. `_values` has the rest.
    return value_hash([layer.__code__ for layer in layers if isinstance(layer, FunctionType)])
