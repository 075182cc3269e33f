"""Pickles the caller's values for a worker."""

import io
import pickle
from collections.abc import Callable, Mapping
from functools import _lru_cache_wrapper, lru_cache
from typing import Any

import cloudpickle

from fsbench.hashing.value_hash import travels_by_value


class _Pickler(cloudpickle.Pickler):
    names: Mapping[int, str]

    def persistent_id(self, value: Any) -> str | None:
        return self.names.get(id(value))

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _lru_cache_wrapper) and travels_by_value(value):  # it would go by its name
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], parameters: Mapping[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def dumps(value: Any, names: Mapping[int, str] | None = None) -> bytes:
    """Objects whose ids have `names` go by those, and so keep their identity."""
    pickler = _Pickler(file := io.BytesIO())
    pickler.names = names or {}
    pickler.dump(value)
    return file.getvalue()


def loads(pickled: bytes, named: Callable[[str], Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, name: str) -> Any:
            return named(name)

    return Unpickler(io.BytesIO(pickled)).load()
