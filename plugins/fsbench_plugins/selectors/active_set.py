"""Penalised least squares, solved exactly by an active set (Osborne, Presnell and Turlach, 2000).

On spectra and other nearly collinear tables, coordinate descent crawls and lets the wrong columns in.
"""

from typing import Any

import numpy as np

from fsbench_plugins.numerics.arrays import Floats
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.numerics.products import dot

MARGIN = 1 + 1e-9  # pulls this close differ by rounding alone, as do those of copies of a column
LEAST_PIVOT = 1e-12  # lets in a column that the others span; the long step that follows drops one of them


@kernel(error_model="numpy")
def solve_active_set(gram: Floats, pulls: Floats, weights: Floats, bound: float, ridge: float) -> None:
    """Move `weights` to the optimum. `pulls` is the negative gradient of the loss, and is kept so.

    With their signs fixed, the active weights solve a linear system. One that would change sign leaves;
    if none would, the column with the strongest pull above `bound` joins.
    """
    width, size = len(weights), 0
    active, signs = np.empty(width, np.int64), np.empty(width)
    factor, step = np.empty((width, width)), np.empty(width)
    for column in range(width):
        if weights[column] != 0:
            active[size], signs[size], size = column, np.sign(weights[column]), size + 1
            _add_row(factor, gram, active[:size], ridge)
    for _ in range(100 + 20 * width):
        for at in range(size):
            excess = pulls[active[at]] - ridge * weights[active[at]] - bound * signs[at]
            step[at] = (excess - dot(factor[at, :at], step)) / factor[at, at]
        for at in range(size - 1, -1, -1):
            step[at] /= factor[at, at]
            _subtract(step, step[at], factor[at], at)
        share, leaving = 1.0, -1
        for at in range(size):
            if signs[at] * (weights[active[at]] + share * step[at]) < 0:
                share, leaving = -weights[active[at]] / step[at], at
        for at in range(size):
            weights[active[at]] += share * step[at]
            _subtract(pulls, share * step[at], gram[active[at]], width)
        if leaving >= 0:
            weights[active[leaving]], size = 0.0, size - 1
            for at in range(leaving, size):
                active[at], signs[at] = active[at + 1], signs[at + 1]
            _remove_row(factor, leaving, size)
            continue
        strongest, joining = bound, -1
        for column in range(width):
            if weights[column] == 0 and abs(pulls[column]) > MARGIN * strongest:
                strongest, joining = abs(pulls[column]), column
        if joining < 0 or size == width:
            return
        active[size], signs[size], size = joining, np.sign(pulls[joining]), size + 1
        _add_row(factor, gram, active[:size], ridge)


@kernel(error_model="numpy")
def _add_row(factor: Any, gram: Any, active: Any, ridge: float) -> None:
    """Extend the Cholesky factor of the active columns' products, plus the ridge, to the last of them."""
    last = len(active) - 1
    row, products = factor[last], gram[active[last]]
    for at in range(last):
        row[at] = (products[active[at]] - dot(row[:at], factor[at])) / factor[at, at]
    own = products[active[last]] + ridge
    row[last] = np.sqrt(max(own - dot(row[:last], row), LEAST_PIVOT * own))


@kernel(error_model="numpy")
def _remove_row(factor: Any, removed: int, size: int) -> None:
    """Close the gap, and rotate pairs of columns until the `size` rows left are a triangle again."""
    for row in range(removed, size):
        for at in range(row + 2):
            factor[row, at] = factor[row + 1, at]
    for at in range(removed, size):
        length = np.hypot(factor[at, at], factor[at, at + 1])
        cosine, sine = factor[at, at] / length, factor[at, at + 1] / length
        for row in range(at, size):
            left, right = factor[row, at], factor[row, at + 1]
            factor[row, at], factor[row, at + 1] = cosine * left + sine * right, cosine * right - sine * left


@kernel(fastmath=True)
def _subtract(values: Any, multiple: float, other: Any, length: int) -> None:
    for at in range(length):
        values[at] -= multiple * other[at]
