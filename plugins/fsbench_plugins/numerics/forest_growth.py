"""The kernels that grow bagged trees, for classes and numbers alike.

Gini impurity is the variance of one-hot targets, so each row has a class and an amount: in classification
the amount is 1, and in regression there is one class. Nothing is sorted: one pass over a node's rows scores
sixteen cuts of a column at once. Indices are unsigned where that spares numba's test for negative ones.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsbench_plugins.numerics.arrays import Floats, Integers
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.numerics.lanes import LANES, Lanes, lane, largest, spread, where_at_most, with_lane

Columns = NDArray[np.float32]
"""A table of shape (columns, rows)."""

NODE = np.dtype([("column", np.int32), ("next", np.int32), ("value", np.float64)])
"""A split sends rows up to `value` to `next`, and the others to the node after that.

In a leaf `column` is ~class and `value` the vote for it; `next` is the leaf's next vote, or 0.
"""


class Rules(NamedTuple):
    tries: int
    """How many columns a split compares."""
    max_depth: int
    min_leaf: int
    binned: bool
    """The values are bins 0 to 15, each of which is a cut, and a node stays a leaf if its tries gain nothing.
    Otherwise the cuts are values of the node's rows, and it tries on until a column splits it."""


class Target(NamedTuple):
    classes: Integers
    numbers: Floats
    """Empty in classification."""
    order: Integers
    """The rows by class or by number. Every node keeps its rows in this order."""
    chances: Floats
    """Each row's cumulative chance to be drawn; empty if all are as likely."""


class Work(NamedTuple):
    """The arrays that growing needs. A node is a stretch of places in `members`."""

    state: Any
    deck: Integers
    gains: Floats
    flat_from: Integers
    """By column: it is constant in the nodes to come that start at this place or later."""
    drawn: Any
    members: Any
    spare: Any
    weights: Any
    amounts: Any
    ends: Any
    """For each class in the node, the place after its last row; `totals` has the sum of its amounts."""
    totals: Any
    samples: Any
    pending: Integers


class Stretch(NamedTuple):
    start: Any
    end: Any
    classes: Any
    weight: Any


def new_work(width: int, rows: int, seed: int) -> Work:
    drawn, members, spare, ends = np.empty((4, rows), np.uint32)
    weights, amounts, totals = np.empty((3, rows), np.float32)
    state, samples = np.full(1, seed, np.uint64), np.empty(LANES, np.uint32)
    by_column = np.arange(width), np.zeros(width), np.empty(width, np.int64)
    pending = np.empty((rows + 1, 4), np.int64)
    return Work(state, *by_column, drawn, members, spare, weights, amounts, ends, totals, samples, pending)


@kernel(inline="always")
def draw(state: Any, below: int) -> int:
    """A whole number under `below`, from the upper half of a 64-bit congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(((state[0] >> np.uint64(32)) * np.uint64(below)) >> np.uint64(32))


# Without numba's runtime, since to count references to the arrays would cost more than a small node.
@kernel(error_model="numpy", _nrt=False)
def grow_trees(
    table: Columns, target: Target, rules: Rules, work: Work, roots: Integers, nodes: Any
) -> tuple[int, int]:
    """Grow a tree for each of `roots` while `nodes` has room. Gives the numbers of trees and of nodes."""
    rows, pending, is_numeric = table.shape[1], work.pending, len(target.numbers) > 0
    grown = used = 0
    while grown < len(roots) and used + 2 * rows <= len(nodes):
        for column in range(len(table)):
            work.flat_from[column] = rows
        pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = used, 0, _bootstrap(target, work), 0
        roots[grown], waiting, grown, used = used, 1, grown + 1, used + 1
        while waiting:
            waiting -= 1
            at, depth = pending[waiting, 0], pending[waiting, 3]
            start, end = np.uint64(pending[waiting, 1]), np.uint64(pending[waiting, 2])
            if is_numeric:
                node, mean, span = _weigh_numbers(target.numbers, work, start, end)
            else:
                node, mean, span = _weigh_classes(target.classes, work, start, end), 0.0, 1.0
            column, cut, gain = -1, np.float32(0), 0.0
            is_mixed = span > 0 if is_numeric else node.classes > 1
            if is_mixed and depth < rules.max_depth and end - start >= 2 * rules.min_leaf:
                column, cut, gain = _best_split(table, rules, work, node)
            if column < 0:
                for slot in range(node.classes):
                    vote, has_next = nodes[at], slot + 1 < node.classes
                    vote["column"] = ~target.classes[work.members[work.ends[slot] - 1]]
                    vote["value"] = mean if is_numeric else np.float64(work.totals[slot]) / node.weight
                    vote["next"], at, used = used * has_next, used, used + has_next
                continue
            work.gains[column] += max(gain, 0.0) * span * span
            middle, threshold = _partition(table, np.uint64(column), cut, work, node)
            nodes[at]["column"], nodes[at]["next"], nodes[at]["value"] = column, used, threshold
            for first, last in ((start, middle), (middle, end)):
                pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = used, first, last
                pending[waiting, 3], waiting, used = depth + 1, waiting + 1, used + 1
    return grown, used


@kernel(inline="always")
def _bootstrap(target: Target, work: Work) -> int:
    """Count how often each row is drawn, and make those that are the `members`. Gives their number."""
    drawn, rows, size = work.drawn, len(work.drawn), 0
    for row in range(rows):
        drawn[row] = 0
    for _ in range(rows):
        if len(target.chances):
            drawn[np.searchsorted(target.chances, (draw(work.state, 2**31) + 0.5) / 2**31)] += 1
        else:
            drawn[draw(work.state, rows)] += 1
    for place in range(rows):
        work.members[size] = row = target.order[place]
        size += drawn[row] > 0
    return size


@kernel(inline="always")
def _weigh_numbers(numbers: Floats, work: Work, start: Any, end: Any) -> tuple[Stretch, float, float]:
    """Gives also the mean and the range. Amounts are measured in those, so float32 suffices at any depth."""
    members, weight, total = work.members, 0, 0.0
    for place in range(start, end):
        work.weights[place] = times = work.drawn[members[place]]
        weight, total = weight + times, total + times * numbers[members[place]]
    mean, span = total / weight, numbers[members[end - np.uint64(1)]] - numbers[members[start]]
    if span > 0:
        scale = 1 / span
        for place in range(start, end):
            work.amounts[place] = work.weights[place] * (numbers[members[place]] - mean) * scale
    work.ends[0], work.totals[0] = end, 0
    return Stretch(start, end, 1, np.float32(weight)), mean, span


@kernel(inline="always")
def _weigh_classes(classes: Integers, work: Work, start: Any, end: Any) -> Stretch:
    slot, weight, total, previous = np.uint64(0), 0, 0, classes[work.members[start]]
    for place in range(start, end):
        row = work.members[place]
        times, is_same, previous = work.drawn[row], classes[row] == previous, classes[row]
        slot, weight, total = slot + np.uint64(not is_same), weight + times, total * is_same + times
        work.weights[place] = work.amounts[place] = times
        work.ends[slot], work.totals[slot] = place + np.uint64(1), total
    return Stretch(start, end, np.int64(slot) + 1, np.float32(weight))


@kernel(inline="always")
def _best_split(table: Columns, rules: Rules, work: Work, node: Stretch) -> tuple[int, Any, float]:
    """The column, or -1 for none; its last value on the left; and the fall in the sum of squares."""
    deck, count, unsplit, cuts = work.deck, np.int64(node.end - node.start), np.float32(0), spread(0)
    for slot in range(node.classes):
        unsplit += work.totals[slot] * work.totals[slot]
    for place in range(LANES):
        cuts = with_lane(cuts, place, place)
    # Evenly spaced rows, from a random start that uses up no draw.
    offset = np.int64(work.state[0] >> np.uint64(33)) * count >> 31
    for place in range(LANES - 1):
        work.samples[place] = work.members[
            node.start + np.uint64(place * count + offset) // np.uint64(LANES - 1)
        ]
    # All the columns that part two rows are as good.
    tries = 1 if count == 2 and not rules.binned else rules.tries
    best_gain, best_column, best_cuts, best_scores = 1e-4 if rules.binned else -np.inf, -1, cuts, cuts
    for attempt in range(len(deck)):
        if attempt >= tries and (rules.binned or best_column >= 0):
            break
        other = np.uint64(attempt + draw(work.state, len(deck) - attempt))
        deck[attempt], deck[other] = deck[other], deck[attempt]
        column = np.uint64(deck[attempt])
        if work.flat_from[column] <= np.int64(node.start):
            continue
        if not rules.binned:
            cuts = _sampled_cuts(table, column, work.samples)
        scores = _score_cuts(table, column, cuts, work, node)
        if largest(scores) < 0:
            work.flat_from[column] = node.start
        if rules.min_leaf > 1:
            scores = _without_small_leaves(table, column, cuts, scores, work, node, rules.min_leaf)
        gain = largest(scores) - unsplit / node.weight
        if gain > best_gain:
            best_gain, best_column, best_cuts, best_scores = gain, deck[attempt], cuts, scores
    if best_column >= 0 and not rules.binned and count >= LANES:
        best_cuts, best_scores = _refined(
            table, np.uint64(best_column), best_cuts, best_scores, rules, work, node
        )
        best_gain = largest(best_scores) - unsplit / node.weight
    return best_column, _best_cut(best_cuts, best_scores), best_gain


@kernel(inline="always")
def _best_cut(cuts: Lanes, scores: Lanes) -> Any:
    """The lowest, among equals."""
    return -largest(where_at_most(spread(largest(scores)), scores, spread(0) - cuts, spread(-np.inf)))


@kernel(inline="always")
def _refined(
    table: Columns, column: Any, cuts: Lanes, scores: Lanes, rules: Rules, work: Work, node: Stretch
) -> tuple[Lanes, Lanes]:
    """Close in on the best cut, by trying the values between its neighbours. A rare class needs that."""
    between = LANES
    while between > LANES - 3:
        cut, nothing, between = _best_cut(cuts, scores), spread(-np.inf), 0
        low = largest(where_at_most(spread(cut), cuts, nothing, cuts))
        high = -largest(where_at_most(cuts, spread(cut), nothing, spread(0) - cuts))
        for place in range(node.start, node.end):
            value, work.spare[between] = table[column, work.members[place]], work.members[place]
            between += (low < value) & (value < high) & (value != cut)
        if between:
            cuts = with_lane(with_lane(spread(cut), low, LANES - 2), high, LANES - 1)
            for place in range(LANES - 3):
                cuts = with_lane(cuts, table[column, work.spare[place * between // (LANES - 3)]], place)
            scores = _score_cuts(table, column, cuts, work, node)
            if rules.min_leaf > 1:
                scores = _without_small_leaves(table, column, cuts, scores, work, node, rules.min_leaf)
    return cuts, scores


@kernel(inline="always")
def _sampled_cuts(table: Columns, column: Any, samples: Any) -> Lanes:
    """The values of fifteen rows, and a cut just under one of them, in case they all tie for the highest."""
    cuts = spread(0)
    for place in range(LANES - 1):
        cuts = with_lane(cuts, table[column, samples[place]], place)
    one = lane(cuts, LANES // 2)
    return with_lane(cuts, one - max(abs(one) * np.float32(2.0**-23), np.float32(2.0**-126)), LANES - 1)


@kernel(inline="always")
def _score_cuts(table: Columns, column: Any, cuts: Lanes, work: Work, node: Stretch) -> Lanes:
    """Each class's squared amount over the side's weight, summed over both sides; -inf if one is empty."""
    weights = lefts = rights = zero = spread(0)
    first = node.start
    for slot in range(node.classes):
        left, last = zero, np.uint64(work.ends[slot])
        for place in range(first, last):
            value = spread(table[column, work.members[place]])
            weights = weights + where_at_most(value, cuts, spread(work.weights[place]), zero)
            left = left + where_at_most(value, cuts, spread(work.amounts[place]), zero)
        right = spread(work.totals[slot]) - left
        lefts, rights, first = lefts + left * left, rights + right * right, last
    others = spread(node.weight) - weights
    return where_at_most(weights * others, zero, spread(-np.inf), lefts / weights + rights / others)


@kernel(inline="always")
def _without_small_leaves(
    table: Columns, column: Any, cuts: Lanes, scores: Lanes, work: Work, node: Stretch, fewest: int
) -> Lanes:
    rows = spread(0)
    for place in range(node.start, node.end):
        rows = where_at_most(spread(table[column, work.members[place]]), cuts, rows + spread(1), rows)
    scores = where_at_most(spread(fewest), rows, scores, spread(-np.inf))
    return where_at_most(rows + spread(fewest), spread(node.end - node.start), scores, spread(-np.inf))


@kernel(inline="always")
def _partition(table: Columns, column: Any, cut: Any, work: Work, node: Stretch) -> tuple[Any, float]:
    """Put the rows up to `cut` first, in their order. Gives where they end, and the middle of the gap."""
    members, middle, moved, above = work.members, node.start, np.uint64(0), np.float32(np.inf)
    for place in range(node.start, node.end):
        row = members[place]
        goes_left = table[column, row] <= cut
        members[middle] = work.spare[moved] = row
        middle, moved = middle + np.uint64(goes_left), moved + np.uint64(not goes_left)
    for place in range(moved):
        members[middle + place] = work.spare[place]
        above = min(above, table[column, work.spare[place]])
    below = np.float32(-np.inf)
    for place in range(node.start, middle):
        below = max(below, table[column, members[place]])
    return middle, (np.float64(below) + np.float64(above)) / 2
