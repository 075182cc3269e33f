"""Sixteen float32 numbers that a kernel keeps in vector registers and works on at once.

numba vectorises only long loops over memory. In a kernel each function here is a few LLVM vector
instructions, which compile for any processor; its Python body says what they do.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import infer_global, make_concrete_template
from numba.extending import lower_builtin, models, register_model
from numpy.typing import NDArray

from fsbench_plugins.numerics.jit import Function

LANES = 16
Lanes = NDArray[np.float32]


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES, _NUMBER = _LanesType(), types.float32
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _compiled(signature: Any, build: Callable[..., Any]) -> Callable[[Function], Function]:
    """In kernels, a call becomes what `build(builder, *arguments)` emits."""

    def register(function: Function) -> Function:
        infer_global(function, types.Function(make_concrete_template("Lanes", function, [signature])))
        lower_builtin(function, *signature.args)(lambda _, builder, __, values: build(builder, *values))
        return function

    return register


def _shuffle(builder: Any, lanes: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(ir.IntType(32), LANES)(order))


def _spread(builder: Any, number: Any) -> Any:
    return _shuffle(builder, builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0)), [0] * LANES)


def _where_at_most(builder: Any, first: Any, second: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<=", first, second), then, otherwise)


def _largest(builder: Any, lanes: Any) -> Any:
    for bit in range(LANES.bit_length() - 1):
        others = _shuffle(builder, lanes, [place ^ (1 << bit) for place in range(LANES)])
        lanes = builder.select(builder.fcmp_ordered(">", lanes, others), lanes, others)
    return builder.extract_element(lanes, ir.IntType(32)(0))


for _operator, _build in {
    operator.add: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
}.items():
    _compiled(_LANES(_LANES, _LANES), _build)(_operator)


@_compiled(_LANES(_NUMBER), _spread)
def spread(number: Any) -> Lanes:
    return np.full(LANES, number, dtype=np.float32)


@_compiled(_LANES(_LANES, _NUMBER, types.int64), ir.IRBuilder.insert_element)
def with_lane(lanes: Lanes, number: Any, place: int) -> Lanes:
    return np.where(np.arange(LANES) == place, np.float32(number), lanes)


@_compiled(_NUMBER(_LANES, types.int64), ir.IRBuilder.extract_element)
def lane(lanes: Lanes, place: int) -> np.float32:
    return np.float32(lanes[place])


@_compiled(_LANES(_LANES, _LANES, _LANES, _LANES), _where_at_most)
def where_at_most(first: Lanes, second: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    return np.where(first <= second, then, otherwise)


@_compiled(_NUMBER(_LANES), _largest)
def largest(lanes: Lanes) -> np.float32:
    return np.float32(lanes.max())
