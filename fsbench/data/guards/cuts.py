"""Measures that tell a copy of the target from an honest marker, for classes and for numbers."""

import math

from fsbench.data.table import Floats, Indices

MOST_LOOKALIKES = 3
"""Where more columns than this nearly give the target, it simply is easy to predict."""


def log_orders(sizes: Indices) -> float:
    """The logarithm of the number of ways to put rows into groups of these sizes."""
    return math.lgamma(sizes.sum() + 1) - sum(math.lgamma(size + 1) for size in sizes)


def thinning(low: Floats, high: Floats) -> float:
    """How much further apart sorted values lie where two parts meet than amid them. inf if unknown."""
    reach = max(2, min(len(low), len(high)) // 5)
    if min(len(low), len(high)) <= 2 * reach:
        return math.inf
    amid = [part[len(part) // 2 + reach] - part[len(part) // 2 - reach] for part in (low, high)]
    at_cut = high[reach - 1] - low[-reach]
    return float(at_cut / math.sqrt(amid[0] * amid[1])) if all(amid) else math.inf


def share_of_rows(some: int, every: int) -> str:
    return "every row" if some == every else f"{math.floor(100 * some / every)}% of the rows"
