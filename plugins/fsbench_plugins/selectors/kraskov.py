"""Kraskov, Stögbauer and Grassberger's (2004) first estimate of the information two numbers share."""

from typing import Any

import numpy as np

from fsbench_plugins.numerics.arrays import Floats
from fsbench_plugins.numerics.columns import column_blocks, standard_scores
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.numerics.sorting import sort_block


def kraskov_estimates(X: Any, y: Floats, neighbours: int, noise: Floats, digammas: Floats) -> Floats:
    """Each column's information on y, in nats. The two rows of `noise` break ties in y and in the columns."""
    rows, estimates = len(y), np.zeros(X.shape[1])
    target = standard_scores(y) + noise[0]
    by_target, k = np.argsort(target), min(neighbours, rows - 1)
    for part, block in column_blocks(X):
        block = standard_scores(block.take(by_target, axis=1))
        varies = block.any(axis=1)
        sums = np.empty(varies.sum())
        _sum_digammas(*sort_block(block[varies] + noise[1]), target[by_target], k, digammas, sums)
        estimates[part][varies] = digammas[rows] + digammas[k] - sums / rows
    return estimates


@kernel()
def _sum_digammas(columns: Any, orders: Any, target: Any, k: int, digammas: Any, sums: Any) -> None:
    """Per sorted column, the sum over rows of digamma(rows within the radius) on each of the two axes.

    The radius reaches the k-th nearest row, by the larger of the two differences. To find it, the column is
    cut into strips, each in order of the target. Rows are numbered, and visited, in that order too.
    """
    rows = len(target)
    width = int(np.sqrt(2 * k * rows)) + 1
    strips = (rows + width - 1) // width
    xs, ys, nearest = np.empty(rows), np.empty(rows), np.empty(k)
    places, passed = np.empty(rows, np.int64), np.empty(strips, np.int64)
    for column in range(len(sums)):
        line, total = columns[column], 0.0
        for place in range(rows):
            places[orders[column, place]] = place
        for strip in range(strips):
            passed[strip] = strip * width
        for row in range(rows):
            own = places[row] // width
            xs[passed[own]], ys[passed[own]] = line[places[row]], target[row]
            passed[own] += 1
        for strip in range(strips):
            passed[strip] = strip * width
        for row in range(rows):
            x, y, own = line[places[row]], target[row], places[row] // width
            for place in range(k):
                nearest[place] = np.inf
            for side in (-1, 1):
                strip = own if side < 0 else own + 1
                while 0 <= strip < strips:
                    first, stop = strip * width, min(strip * width + width, rows)
                    if max(line[first] - x, x - line[stop - 1]) >= nearest[k - 1]:
                        break
                    at = passed[strip] - 1
                    while at >= first and y - ys[at] < nearest[k - 1]:
                        _keep_if_near(nearest, max(y - ys[at], abs(x - xs[at])))
                        at -= 1
                    at = passed[strip] + (strip == own)
                    while at < stop and ys[at] - y < nearest[k - 1]:
                        _keep_if_near(nearest, max(ys[at] - y, abs(x - xs[at])))
                        at += 1
                    strip += side
            passed[own] += 1
            radius = nearest[k - 1]
            total += digammas[_count_within(line, x, radius)] + digammas[_count_within(target, y, radius)]
        sums[column] = total


@kernel(inline="always")
def _keep_if_near(nearest: Any, distance: float) -> None:
    """Insert into the increasing distances, dropping the longest."""
    for place in range(len(nearest)):
        nearest[place], distance = min(nearest[place], distance), max(nearest[place], distance)


@kernel(inline="always")
def _count_within(line: Any, centre: float, radius: float) -> int:
    """By bisection on the differences: `centre + radius` would round, and let the k-th neighbour in."""
    low = high = -1  # the last value before the interval, and the last in it
    size = len(line) + 1
    while size > 1:
        half = size // 2
        low += half * (centre - line[np.uint64(low + half)] >= radius)
        high += half * (line[np.uint64(high + half)] - centre < radius)
        size -= half
    return max(high - low, 0)
