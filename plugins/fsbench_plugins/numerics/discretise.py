"""Turns numeric columns into bins: by Fayyad and Irani's MDL rule, or of equal frequency."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsbench_plugins.numerics.columns import categorical_mask
from fsbench_plugins.numerics.entropy import BinnedTable, count_log_table
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.numerics.sorting import sorted_columns

FEW_VALUES = 5
"""Under `n_bins="auto"`, a column with no more values than this keeps them."""

_MDL = 0  # stands in for a number of bins


def discretise(
    X: Any, y: NDArray[np.int32], binning: str, n_bins: int | str, categorical: Any = None
) -> BinnedTable:
    """The table in bins, given class codes. Categorical columns keep their values."""
    rows, columns = X.shape
    classes = int(y.max()) + 1
    if binning == "mdl":
        bins, few = _MDL, 1
    elif n_bins == "auto":
        # Five rows a cell, on average, in the table of two columns against the class.
        bins = int(np.clip(np.sqrt(rows / (5 * classes)), 3, 10))
        few = max(bins, FEW_VALUES)
    else:
        bins = few = int(n_bins)
    most_kept = np.where(categorical_mask(categorical, columns), rows, few)
    table, pieces = count_log_table(rows), []
    for part, block in sorted_columns(X, y):
        members, sizes = np.empty((2, len(block.items)), np.int32)
        stored = np.empty(len(block.starts) - 1, np.int32)
        scratch = np.empty((5, np.diff(block.starts).max() + 2 * classes + 2), np.int64)
        filled = _bin_columns(*block, classes, bins, most_kept[part], table, scratch, members, sizes, stored)
        pieces.append((members[:filled].copy(), sizes[: stored.sum()].copy(), stored))
    members, sizes, stored = (np.concatenate(arrays) for arrays in zip(*pieces, strict=True))
    return BinnedTable(rows, members, sizes, stored)


def bin_target(y: NDArray[np.float64], n_bins: int | str) -> NDArray[np.intp]:
    """A numeric target in bins of equal frequency, cut as a column is."""
    _, value, counts = np.unique(y, return_inverse=True, return_counts=True)
    # Five rows a cell again, now that the target has as many bins as each of the two columns.
    bins = int(np.clip(np.cbrt(len(y) / 5), 3, 10) if n_bins == "auto" else n_bins)
    if len(counts) <= (max(bins, FEW_VALUES) if n_bins == "auto" else bins):
        return value
    edges = np.zeros(bins + 1, np.int64)
    count = _cut_evenly(np.append(0, counts.cumsum()), np.arange(len(counts) + 1), bins, edges)
    return np.searchsorted(edges[1:count], value, side="right")


@kernel()
def _bin_columns(
    starts: Any,
    all_values: Any,
    all_items: Any,
    item_classes: Any,
    item_rows: Any,
    classes: int,
    bins: int,
    most_kept: Any,
    table: Any,
    scratch: Any,
    members: Any,
    bin_sizes: Any,
    bins_stored: Any,
) -> int:
    """Fill the three arrays of a BinnedTable from sorted columns. Returns the number of members."""
    labels = scratch[0]  # of the items, in sorted order
    below = scratch[1]  # the rows before each item
    steps = scratch[2]  # the item where each distinct value starts
    edges = scratch[3]  # the item where each bin starts
    rows, n_members, n_sizes = len(table) - 1, 0, 0
    for column in range(len(bins_stored)):
        values = all_values[starts[column] : starts[column + 1]]
        items = all_items[starts[column] : starts[column + 1]]
        distinct, class_changes, tied_changes, zeros_at = 1, 0, 0, -1
        steps[0] = below[0] = edges[0] = 0
        for at in range(len(items)):
            labels[at], below[at + 1] = item_classes[items[at]], below[at] + item_rows[items[at]]
            zeros_at = at if items[at] >= rows else zeros_at
            if at:
                rises, changes = values[at] != values[at - 1], labels[at] != labels[at - 1]
                steps[distinct] = at
                distinct += rises
                class_changes += changes
                tied_changes += changes & (not rises)
        steps[distinct] = len(items)

        separates_classes = class_changes == classes - 1 and tied_changes == 0
        if distinct <= most_kept[column] or separates_classes:
            count = 1
            for step in range(1, distinct):
                edges[count] = at = steps[step]
                count += distinct <= most_kept[column] or labels[at] != labels[at - 1]
        elif bins == _MDL:
            count = _cut_by_mdl(labels, below, steps[: distinct + 1], classes, table, scratch[4], edges)
        else:
            count = _cut_evenly(below, steps[: distinct + 1], bins, edges)
        edges[count] = len(items)

        left_out, most = 0, 0
        for bin_ in range(count):
            size = rows if edges[bin_] <= zeros_at < edges[bin_ + 1] else edges[bin_ + 1] - edges[bin_]
            if size > most:
                left_out, most = bin_, size
        for bin_ in range(count):
            if bin_ != left_out:
                for at in range(edges[bin_], edges[bin_ + 1]):
                    members[n_members] = items[at]
                    n_members += 1
                bin_sizes[n_sizes] = edges[bin_ + 1] - edges[bin_]
                n_sizes += 1
        bins_stored[column] = count - 1
    return n_members


@kernel()
def _cut_evenly(below: Any, steps: Any, bins: int, edges: Any) -> int:
    """Cut between the two distinct values nearest each quantile, so that tied rows stay together."""
    rows, step, count = below[steps[-1]], 1, 1
    for quantile in range(1, bins):
        twice_target = 2 * quantile * rows
        while step < len(steps) - 2 and (below[steps[step]] + below[steps[step + 1]]) * bins < twice_target:
            step += 1
        edges[count] = steps[step]
        count += edges[count] != edges[count - 1]
    return count


@kernel(error_model="numpy")
def _cut_by_mdl(labels: Any, below: Any, steps: Any, classes: int, table: Any, spare: Any, edges: Any) -> int:
    """Split at the lowest class entropy while a split saves more bits than it takes to describe."""
    left, right, ends = spare[:classes], spare[classes : 2 * classes], spare[2 * classes :]
    # The range in hand runs from step `first` to the top of the stack `ends`, so bins finish left to right.
    first, ends[0], depth, count = 0, len(steps) - 1, 1, 0
    while depth:
        last = ends[depth - 1]
        start, stop = steps[first], steps[last]
        for label in range(classes):
            left[label] = right[label] = 0
        for at in range(start, stop):
            right[labels[at]] += below[at + 1] - below[at]
        size, left_sum, right_sum = below[stop] - below[start], 0.0, 0.0
        for label in range(classes):
            right_sum += table[right[label]]
        whole = table[size] - right_sum  # like the two sides below: rows times entropy
        best, best_left, best_right = first, whole, 0.0
        for step in range(first + 1, last):
            for at in range(steps[step - 1], steps[step]):
                own, moved = np.uint64(labels[at]), below[at + 1] - below[at]
                left_sum += table[np.uint64(left[own] + moved)] - table[np.uint64(left[own])]
                right_sum += table[np.uint64(right[own] - moved)] - table[np.uint64(right[own])]
                left[own] += moved
                right[own] -= moved
            left_bits = table[np.uint64(below[steps[step]] - below[start])] - left_sum
            right_bits = table[np.uint64(below[stop] - below[steps[step]])] - right_sum
            if left_bits + right_bits < best_left + best_right:
                best, best_left, best_right = step, left_bits, right_bits

        cut = steps[best]
        for at in range(cut, steps[last - 1]):
            left[labels[at]] -= below[at + 1] - below[at]
            right[labels[at]] += below[at + 1] - below[at]
        present, on_left, on_right = 0, 0, 0
        for label in range(classes):
            present += left[label] + right[label] > 0
            on_left += left[label] > 0
            on_right += right[label] > 0
        cost = np.log2(size - 1.0) + present * np.log2(3.0) + np.log2(1 - 2 * 3.0 ** -float(present))
        cost += on_left * best_left / (below[cut] - below[start])
        cost += on_right * best_right / (below[stop] - below[cut]) - present * whole / size
        if best != first and whole - best_left - best_right > cost:
            ends[depth], depth = best, depth + 1
        else:
            edges[count], count = start, count + 1
            first, depth = last, depth - 1
    return count
