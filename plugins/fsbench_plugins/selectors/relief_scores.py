"""The Relief core: Manhattan distances, weighted neighbours, and each column's weighted differences.

Numeric columns are scaled to their range and held as whole numbers, as fine as single precision. Distances
are then exact sums, so ties are real ties and the order of the columns cannot matter.
"""

from collections.abc import Iterator
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numba import uint32
from numpy.typing import NDArray

from fsbench_plugins.numerics.arrays import Floats, Integers, contiguous
from fsbench_plugins.numerics.jit import kernel

WITHIN_RADIUS = 0
"""In place of a number of neighbours: MultiSURF's rule."""

_UNIT = 720720 * 11  # a column's range; divisible by 1 to 16, so that small counts scale exactly
_PANEL = 512  # columns whose sum fits in 32 bits
_STRIPE_CELLS = 1 << 23  # distances held at once

_Totals = tuple[Floats, Floats]  # of the numeric columns, by panel, and of the categorical ones


def relief_scores(X: Floats, y: NDArray[np.int32], categorical: NDArray[np.bool_], neighbours: int) -> Floats:
    """Per column, the mean difference from near rows of other classes, less that within the class."""
    by_class = np.argsort(y, kind="stable")
    table, classes = _Table(X, categorical, by_class), y[by_class]
    if neighbours == WITHIN_RADIUS:
        return table.mean_differences(table.within_radius(classes.astype(np.float64), 1.0))
    return table.mean_differences(table.nearest(classes, neighbours))


def regression_relief_scores(X: Floats, y: Floats, categorical: NDArray[np.bool_], neighbours: int) -> Floats:
    """RReliefF, in which a neighbour is a miss by as much as its target differs, and a hit by the rest.

    Under MultiSURF's rule, a neighbour is a hit if its target is within a standard deviation.
    """
    rows = len(y)
    if np.ptp(y) == 0:
        return np.zeros(X.shape[1])
    table, target = _Table(X, categorical, np.arange(rows)), (y - y.min()) / np.ptp(y)
    if neighbours == WITHIN_RADIUS:
        return table.mean_differences(table.within_radius(target, float(target.std(ddof=1))))
    overall, missed, misses = table.no_differences(), table.no_differences(), 0.0
    for batch in table.nearest(np.zeros(rows, np.int32), neighbours):
        table.add_differences(batch, overall)
        misses += _weigh_by_target(*batch, target)
        table.add_differences(batch, missed)
    # As rows of one class, all neighbours came with negative weights.
    in_misses, share = -table.per_row(missed), -misses / rows
    in_hits = -table.per_row(overall) - in_misses
    return in_misses / (share or np.inf) - in_hits / (1 - share if share < 1 - 1e-9 else np.inf)


class _Neighbours(NamedTuple):
    """Of a batch of rows that starts at `first`. Each row fills as many places as its size says."""

    first: int
    near: NDArray[np.int32]
    weights: Floats
    sizes: Integers


class _Table:
    """The rows in a given order, ready to be compared. Each batch of neighbours overwrites the last."""

    def __init__(self, X: Floats, categorical: NDArray[np.bool_], order: NDArray[np.intp]) -> None:
        self._rows, self._categorical = len(X), categorical
        self._panels, self._sums = _panels(contiguous(X[:, ~categorical] if categorical.any() else X), order)
        self._levels = np.empty((len(X), int(categorical.sum())), np.int32)
        for slot, column in enumerate(np.flatnonzero(categorical)):
            self._levels[:, slot] = np.unique(X[order, column], return_inverse=True)[1]
        self._subtotals = _aligned_zeros((_PANEL,), np.float32)

    def nearest(self, classes: NDArray[np.int32], wanted: int) -> Iterator[_Neighbours]:
        class_starts = np.concatenate([[0], np.bincount(classes).cumsum()])
        for distances, batch in self._batches():
            _list_nearest(distances, *batch, classes, class_starts, wanted)
            yield batch

    def within_radius(self, target: Floats, alike: float) -> Iterator[_Neighbours]:
        for distances, batch in self._batches():
            _list_within_radius(distances, *batch, target, alike)
            yield batch

    def mean_differences(self, batches: Iterator[_Neighbours]) -> Floats:
        totals = self.no_differences()
        for batch in batches:
            self.add_differences(batch, totals)
        return self.per_row(totals)

    def no_differences(self) -> _Totals:
        return np.zeros((len(self._panels), self._panels.shape[2])), np.zeros(self._levels.shape[1])

    def add_differences(self, batch: _Neighbours, totals: _Totals) -> None:
        _add_differences(self._panels, self._levels, *batch, self._subtotals, *totals)

    def per_row(self, totals: _Totals) -> Floats:
        numeric, result = ~self._categorical, np.empty(len(self._categorical))
        result[numeric], result[self._categorical] = totals[0].ravel()[: numeric.sum()] / _UNIT, totals[1]
        return result / self._rows

    def _batches(self) -> Iterator[tuple[Integers, _Neighbours]]:
        """The distances from a few rows to all, and room for their neighbours."""
        rows, padded = self._rows, self._panels.shape[1]
        height = min(padded, max(4, _STRIPE_CELLS // padded // 4 * 4))
        distances, batch = np.empty((height, padded), np.int64), min(height, 256)
        near, weights = np.empty((batch, rows + 4), np.int32), np.empty((batch, rows + 4))
        sizes = np.empty(batch, np.int64)
        for start in range(0, rows, height):
            stripe = distances[: padded - start]
            stripe.fill(0)
            _add_minima(self._panels, start, stripe)
            _finish_distances(self._sums, self._levels, start, stripe)
            for first in range(start, min(start + height, rows), batch):
                part = stripe[first - start : rows - start][:batch]
                yield part, _Neighbours(first, near, weights, sizes[: len(part)])


def _panels(X: Floats, by_class: NDArray[np.intp]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The scaled table as (panels, rows, columns of a panel), padded with zeros; and the sum of each row."""
    rows, columns = X.shape
    count = max(1, -(-columns // _PANEL))
    lanes = 32 if columns > 128 else 8  # so that the vector loops leave no remainder
    width = -(-columns // (lanes * count)) * lanes
    panels = _aligned_zeros((count, -(-rows // 4) * 4, width), np.int32)
    low = X.min(axis=0)
    span = X.max(axis=0) - low
    sums = np.zeros(rows, np.int64)
    _fill_panels(X, by_class, low, _UNIT / np.where(span > 1e-300, span, np.inf), panels, sums)
    return panels, sums


def _aligned_zeros(shape: tuple[int, ...], dtype: type[np.int32 | np.float32]) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    spare = np.zeros(prod(shape) + 16, dtype)
    return spare[-spare.ctypes.data % 64 // 4 :][: prod(shape)].reshape(shape)


@kernel()
def _fill_panels(X: Any, by_class: Any, low: Any, scale: Any, panels: Any, sums: Any) -> None:
    width = panels.shape[2]
    for row in range(len(X)):
        for panel in range(len(panels)):
            part = slice(panel * width, (panel + 1) * width)
            values, lows, scales, out = X[by_class[row]][part], low[part], scale[part], panels[panel, row]
            total: Any = 0
            for at in range(len(values)):
                out[at] = value = np.int32((values[at] - lows[at]) * scales[at] + 0.5)
                total += value
            sums[row] += total


# Left to itself, numba would widen these sums to 64 bits and halve their speed, or worse.
@kernel(locals=dict.fromkeys(["ap", "aq", "ar", "as_", "bp", "bq", "br", "bs"], uint32))
def _add_minima(panels: Any, start: int, stripe: Any) -> None:
    """Sums of min(a, b), which takes fewer instructions than |a - b| = a + b - 2 min(a, b).

    Two rows meet four at a time, so that each value loaded is used several times.
    """
    stop = start + len(stripe)
    for index in range(len(panels)):
        panel = panels[index]
        for first in range(0, len(panel), 64):  # these rows stay in the cache while the stripe passes
            for i in range(start, stop, 2):
                a, b = panel[i], panel[i + 1]
                above, below = stripe[i - start], stripe[i + 1 - start]
                for j in range(first, min(first + 64, len(panel)), 4):
                    if start <= j and j + 4 <= i:  # the mirror image is in this stripe
                        continue
                    p, q, r, s = panel[j], panel[j + 1], panel[j + 2], panel[j + 3]
                    ap = aq = ar = as_ = bp = bq = br = bs = 0
                    for at in range(len(a)):
                        ap += min(a[at], p[at])
                        aq += min(a[at], q[at])
                        ar += min(a[at], r[at])
                        as_ += min(a[at], s[at])
                        bp += min(b[at], p[at])
                        bq += min(b[at], q[at])
                        br += min(b[at], r[at])
                        bs += min(b[at], s[at])
                    above[j] += ap
                    above[j + 1] += aq
                    above[j + 2] += ar
                    above[j + 3] += as_
                    below[j] += bp
                    below[j + 1] += bq
                    below[j + 2] += br
                    below[j + 3] += bs


@kernel()
def _finish_distances(sums: Any, levels: Any, start: int, stripe: Any) -> None:
    rows = len(sums)
    for i in range(start, min(start + len(stripe), rows)):
        distances = stripe[i - start]
        for j in range(start, i):
            distances[j] = stripe[j - start, i]
        for first, last in ((0, start), (i, rows)):
            part, others = distances[first:last], sums[first:last]
            for j in range(len(part)):
                part[j] = sums[i] + others[j] - 2 * part[j]
            if levels.shape[1]:
                for j in range(len(part)):
                    own, other, mismatches = levels[i], levels[first + j], 0
                    for at in range(len(own)):
                        mismatches += own[at] != other[at]
                    part[j] += _UNIT * mismatches


@kernel(error_model="numpy")
def _list_nearest(
    stripe: Any,
    start: int,
    lists: Any,
    weighted: Any,
    sizes: Any,
    classes: Any,
    class_starts: Any,
    wanted: int,
) -> None:
    """ReliefF's neighbours of each row, and their weights. Rows tied for the last places share them."""
    for slot in range(len(stripe)):
        distances, near, weights = stripe[slot], lists[slot], weighted[slot]
        row, own, found = start + slot, classes[start + slot], 0
        other_rows = len(classes) - class_starts[own + 1] + class_starts[own]
        for label in range(len(class_starts) - 1):
            first, last = class_starts[label], class_starts[label + 1]
            places = min(wanted, last - first - (label == own))
            if places == 0:
                continue
            members, shortest = distances[first:last], weights[found:]
            for place in range(places):
                shortest[place] = np.inf
            listed, edge = found, np.inf
            for j in range(len(members)):
                if members[j] <= edge and first + j != row:
                    near[listed], listed, place = first + j, listed + 1, places - 1
                    while place and shortest[place - 1] > members[j]:
                        shortest[place], place = shortest[place - 1], place - 1
                    shortest[place] = members[j]
                    edge = shortest[places - 1]
            kept, tied = found, 0
            for at in range(found, listed):
                near[kept] = j = near[at]
                kept += distances[j] <= edge
                tied += distances[j] == edge
            weight = (-1.0 if label == own else (last - first) / other_rows) / places
            shared = weight * (places - (kept - found - tied)) / tied
            for at in range(found, kept):
                weights[at] = shared if distances[near[at]] == edge else weight
            found = kept
        sizes[slot] = found


@kernel()
def _weigh_by_target(start: int, lists: Any, weighted: Any, sizes: Any, target: Any) -> float:
    """Multiply each neighbour's weight by how far its target differs. Returns the new weights' sum."""
    total = 0.0
    for slot in range(len(sizes)):
        for place in range(sizes[slot]):
            weighted[slot, place] *= abs(target[lists[slot, place]] - target[start + slot])
            total += weighted[slot, place]
    return total


@kernel(fastmath={"reassoc"}, error_model="numpy")
def _list_within_radius(
    stripe: Any, start: int, lists: Any, weighted: Any, sizes: Any, target: Any, alike: float
) -> None:
    """MultiSURF's neighbours of each row: closer than its mean distance less half a standard deviation.

    Hits are those whose target differs by less than `alike`.
    """
    rows = len(target)
    for slot in range(len(stripe)):
        distances, near, weights = stripe[slot], lists[slot], weighted[slot]
        row, total, squares = start + slot, 0, 0.0
        for j in range(rows):
            total += distances[j]
        mean = total / (rows - 1)
        for j in range(rows):
            squares += (distances[j] - mean) * (distances[j] - mean) * (j != row)
        radius = mean - np.sqrt(squares / (rows - 1)) / 2
        found = hits = 0
        for j in range(rows):
            near[found] = j
            is_near = (distances[j] < radius) & (j != row)
            found += is_near
        for at in range(found):
            hits += abs(target[near[at]] - target[row]) < alike
        hit, miss = -1 / hits, 1 / (found - hits)
        for at in range(found):
            weights[at] = hit if abs(target[near[at]] - target[row]) < alike else miss
        sizes[slot] = found


@kernel(fastmath={"contract"})
def _add_differences(
    panels: Any,
    levels: Any,
    start: int,
    lists: Any,
    weighted: Any,
    sizes: Any,
    subtotals: Any,
    numeric_scores: Any,
    level_scores: Any,
) -> None:
    """Add each row's weighted differences from its listed neighbours, four of them at a time."""
    for slot in range(len(sizes)):
        near, weights, own = lists[slot], weighted[slot], levels[start + slot]
        for place in range(sizes[slot], sizes[slot] + 4):
            near[place], weights[place] = start + slot, 0.0
        if levels.shape[1] == 0:
            continue
        for place in range(sizes[slot]):
            other, weight = levels[near[place]], weights[place]
            for at in range(len(own)):
                level_scores[at] += weight * (own[at] != other[at])
    for index in range(len(panels)):
        panel, totals = panels[index], numeric_scores[index]
        for slot in range(len(sizes)):
            near, weights, a = lists[slot], weighted[slot], panel[start + slot]
            for place in range(0, sizes[slot], 4):
                p, q = panel[near[place]], panel[near[place + 1]]
                r, s = panel[near[place + 2]], panel[near[place + 3]]
                wp, wq = np.float32(weights[place]), np.float32(weights[place + 1])
                wr, ws = np.float32(weights[place + 2]), np.float32(weights[place + 3])
                for at in range(len(a)):
                    x, total = a[at], subtotals[at]
                    total += wp * np.float32(abs(np.int32(x - p[at])))
                    total += wq * np.float32(abs(np.int32(x - q[at])))
                    total += wr * np.float32(abs(np.int32(x - r[at])))
                    subtotals[at] = total + ws * np.float32(abs(np.int32(x - s[at])))
                if place % 256 == 252 or place + 4 >= sizes[slot]:  # single precision suits short sums only
                    for at in range(len(a)):
                        totals[at] += subtotals[at]
                        subtotals[at] = 0
