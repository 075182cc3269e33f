"""A hash of any Python value that is the same in every process.

A pickle would not do: it holds line numbers, memory addresses, and sets in the order of the moment.
"""

import copyreg
import dis
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from fsbench.hashing.origins import file_of, origin_of

_BOOKKEEPING = {"__dict__", "__weakref__", "__slotnames__", "__annotations__", "__firstlineno__", "_abc_impl"}
"""What Python adds to a class, some of it only once the class is used."""


def value_hash(value: Any) -> str:
    return _Walk().hash([value])


def travels_by_value(code: Any) -> bool:
    """Whether a class or function comes from a script, a notebook or a function, and so has no file."""
    module = getattr(code, "__module__", None) or "builtins"
    return module == "__main__" or "<" in code.__qualname__ or file_of(sys.modules.get(module)) is None


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, str]] = {}  # holds each value, so that its id is not reused

    def hash(self, root: Any) -> str:
        """Without recursion, since a graph of objects can be deeper than Python's stack."""
        stack: list[tuple[Any, Iterator[Any], list[str]]] = [(None, iter([root]), [])]
        while True:
            holder, parts, hashes = stack[-1]
            for value in parts:
                if (known := self._known(value)) is None:
                    self._seen[id(value)] = (value, "itself")
                    stack.append((value, iter(self._parts(value)), []))
                    break
                hashes.append(known)
            else:
                stack.pop()
                if not stack:
                    return hashes[0]
                ordered = sorted(hashes) if type(holder) in (set, frozenset) else hashes
                whole = hashlib.sha256(repr([type(holder).__qualname__, *ordered]).encode()).hexdigest()[:32]
                self._seen[id(holder)] = (holder, whole)
                stack[-1][2].append(whole)

    def _known(self, value: Any) -> str | None:
        if value is None or type(value) in (bool, int, float, complex, str):
            return repr(value)
        if type(value) is bytes:
            return hashlib.sha256(value).hexdigest()
        return self._seen[id(value)][1] if id(value) in self._seen else None

    def _parts(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind in (list, tuple, set, frozenset):
            return list(value)
        if kind in (dict, MappingProxyType):
            return list(value.items())
        if kind is CodeType:
            return [value.co_code, value.co_names, value.co_varnames, value.co_consts]
        if kind is property:
            return [value.fget, value.fset]
        if kind in (classmethod, staticmethod):
            return [value.__func__]
        if issubclass(kind, ModuleType):
            return [value.__name__]
        if issubclass(kind, type):
            return _class_parts(value)
        if kind is FunctionType:
            return _function_parts(value)
        return _object_parts(value)


def _class_parts(cls: type) -> list[Any]:
    is_built_in = not cls.__flags__ & 1 << 9  # not made by a `class` statement
    if is_built_in or not travels_by_value(cls):
        return [cls.__module__, cls.__qualname__]
    members = {name: member for name, member in vars(cls).items() if name not in _BOOKKEEPING}
    return [cls.__qualname__, cls.__bases__, sorted(members.items())]


def _function_parts(function: FunctionType) -> list[Any]:
    code, module = function.__code__, sys.modules.get(function.__module__)
    named: Any = module
    for name in function.__qualname__.split("."):
        named = getattr(named, name, None)
    if named is function and not travels_by_value(function):
        return [function.__module__, function.__qualname__]
    if origin_of(code.co_filename) != "own" and "__wrapped__" in vars(function):
        return [code.co_qualname, vars(function)["__wrapped__"]]  # a library's decorator
    cells = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not yet assigned
            cells.append(cell.cell_contents)
    space = function.__globals__
    around = space.get("__name__")
    if around == "__main__" or "__file__" not in space:  # no file holds the values that it uses
        around = {name: space[name] for name in _global_names(code) if name in space}
    return [code, function.__defaults__, function.__kwdefaults__, cells, vars(function), around]


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (
        one.argval for one in dis.get_instructions(code) if one.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    )
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _object_parts(value: Any) -> list[Any]:
    kind, attributes = type(value), getattr(value, "__dict__", {})
    if "__wrapped__" in attributes and kind is not partial and not travels_by_value(kind):
        return [kind, attributes["__wrapped__"]]  # a cache or a compiled kernel
    try:
        if hasattr(kind, "detach") and hasattr(kind, "numpy"):  # a tensor's pickle holds its address
            return [value.detach().cpu().numpy()]
        reducer = copyreg.dispatch_table.get(kind)
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:
        return [kind, attributes]  # a lock or an open file
    if isinstance(reduced, str):
        return [kind, reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]
