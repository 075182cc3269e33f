"""The vector instructions against the numpy bodies that describe them."""

import numpy as np
from fsbench_plugins.numerics.lanes import LANES, lane, largest, spread, where_at_most, with_lane
from numba import njit


def every_operation(values, out):
    a = b = spread(0)
    for place in range(LANES):
        a, b = with_lane(a, values[0, place], place), with_lane(b, values[1, place], place)
    mixed = where_at_most(a, b, a * b + spread(3), (a - b) / b)
    for place in range(LANES):
        out[place] = lane(mixed, place)
    out[LANES] = largest(a)


def test_compiled_lanes_equal_numpy():
    compiled, random = njit(every_operation), np.random.default_rng(0)
    for top in range(LANES):
        values = random.integers(1, 5, size=(2, LANES)).astype(np.float32)
        values[0, top] = 7
        found, expected = np.empty((2, LANES + 1), np.float32)
        compiled(values, found)
        every_operation(values, expected)
        assert list(found) == list(expected) and found[LANES] == 7
