"""Mutual information with the target, estimated from nearest neighbours and so without bins."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import digamma
from sklearn.utils import check_random_state

from fsbench import rank_scores
from fsbench_plugins.declaring import SUPERVISED_TASKS, BuiltInSelector, with_parameters
from fsbench_plugins.numerics.arrays import Floats, Integers
from fsbench_plugins.numerics.columns import (
    categorical_mask,
    class_codes,
    column_blocks,
    column_range,
    column_values,
)
from fsbench_plugins.numerics.discretise import discretise
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.numerics.sorting import sort_block
from fsbench_plugins.parameter_checks import require_count
from fsbench_plugins.selectors.kraskov import kraskov_estimates

MOSTLY_ZERO = 0.9

_Listing = tuple[Integers, Integers, Floats, Integers]
"""Some columns; where each starts in the next two; their values in increasing order; the values' rows."""


@with_parameters
class MutualInfo(BuiltInSelector):
    """Ross's (2014) estimate in nats, as in scikit-learn. Categorical columns are counted exactly.

    So are the zeros of a column that is mostly zero, in a dense table or a sparse one.
    For a numeric target it is Kraskov's (2004) estimate, or Ross's where the column is categorical.
    """

    tasks = SUPERVISED_TASKS
    wants_scaled = False
    handles_categorical = True
    accepts_sparse = True

    n_neighbors: int = 3

    def check_parameters(self) -> None:
        super().check_parameters()
        require_count("n_neighbors", self.n_neighbors)

    def fit(self, X: Any, y: Any, categorical: Any = None) -> Self:
        estimate = self._with_numbers if self.target_task == "regression" else self._with_classes
        estimates = estimate(X, y, categorical_mask(categorical, X.shape[1]))
        estimates = estimates.round(12)  # so that equal estimates tie
        # An estimate below 0 is reported as 0, but still orders the weak columns better than chance.
        self.scores_ = np.maximum(estimates, 0)
        self.order_ = rank_scores(estimates, self.random_state)
        return self

    def warm_up(self) -> None:
        MutualInfo().for_task(self.target_task).fit(np.eye(4), [0, 0, 1, 1], np.arange(4) < 2)

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        if self.target_task == "regression":
            return float(1e-3 + (1.5e-7 + 2e-9 * rows**0.5) * rows * columns)
        return 1e-3 + (6e-8 + 2e-9 * classes) * rows * columns

    def _with_classes(self, X: Any, y: Any, categorical: NDArray[np.bool_]) -> Floats:
        labels = class_codes(y)
        estimates = self._estimate(X, labels)
        if categorical.any():
            table = discretise(X[:, categorical], labels, "mdl", "auto", categorical[categorical])
            estimates[categorical] = np.log(2) * table.information(labels, table.columns)
        return estimates

    def _with_numbers(self, X: Any, y: Floats, categorical: NDArray[np.bool_]) -> Floats:
        estimates = np.zeros(X.shape[1])
        if np.ptp(y) == 0:
            return estimates
        X = X.tocsc() if sparse.issparse(X) else X
        numeric = X[:, ~categorical] if categorical.any() else X
        estimates[~categorical] = kraskov_estimates(
            numeric, y, int(self.n_neighbors), self._noise(2, len(y)), _digammas(len(y))
        )
        for column in np.flatnonzero(categorical).tolist():
            estimates[column] = self._estimate(y[:, None], class_codes(column_values(X, column)))[0]
        return estimates

    def _noise(self, *shape: int) -> Floats:
        """The estimates need distinct values. One draw serves all columns, so that it favours none."""
        seed = 0 if self.random_state is None else self.random_state
        return np.asarray(1e-10 * check_random_state(seed).standard_normal(shape))

    def _estimate(self, X: Any, labels: Any) -> Floats:
        estimates = np.zeros(X.shape[1])
        has_neighbours = np.bincount(labels)[labels] > 1
        if not has_neighbours.any():
            return estimates
        if not has_neighbours.all():
            X, labels = X[has_neighbours], class_codes(labels[has_neighbours])
        rows, sizes = len(labels), np.bincount(labels)
        digammas = _digammas(rows)
        ceiling = digammas[rows] - sizes @ digammas[sizes] / rows
        for columns, starts, values, items in _list_values(X, self._noise(rows)):
            sums = np.empty(len(columns))
            _sum_digammas(starts, values, items, labels, sizes, int(self.n_neighbors), digammas, sums)
            estimates[columns] = ceiling + sums / rows
        return estimates


def _digammas(rows: int) -> Floats:
    return np.asarray(digamma(np.arange(rows + 1).clip(1)))


def _list_values(X: Any, noise: Floats) -> Iterator[_Listing]:
    """Columns with noise added, leaving out the zeros of those that are mostly zero, and constant ones."""
    rows = X.shape[0]
    is_thin = rows - np.ravel((X != 0).sum(axis=0)) >= MOSTLY_ZERO * rows
    full, thin = np.flatnonzero(~is_thin), np.flatnonzero(is_thin)
    for part, block in column_blocks(X[:, full] if len(thin) else X):
        block -= block.min(axis=1, keepdims=True)
        span = block.max(axis=1)
        block += span[:, None] * noise
        values, order = sort_block(block if span.all() else block[span > 0])
        yield full[part][span > 0], np.arange(len(values) + 1) * rows, values.ravel(), order.ravel()
    if len(thin):
        stored = sparse.csc_array(X[:, thin])
        stored.sum_duplicates()
        stored.eliminate_zeros()
        owners = np.repeat(np.arange(len(thin)), np.diff(stored.indptr))
        values = stored.data + column_range(abs(stored))[1][owners] * noise[stored.indices]
        order = np.lexsort((values, owners))
        yield thin, stored.indptr.astype(np.int64), values[order], stored.indices[order].astype(np.int64)


@kernel()
def _sum_digammas(
    starts: Any, values: Any, items: Any, labels: Any, sizes: Any, wanted: int, digammas: Any, sums: Any
) -> None:
    """Per column, the sum over rows of digamma(neighbours in its class) - digamma(neighbours in any class).

    A listed row's neighbourhood ends at the k-th listed row of its class. That of a zero is all the zeros.
    """
    rows, classes = len(labels), len(sizes)
    line = np.empty(rows + 2)  # the sorted column, between two sentinels
    places, firsts = np.empty(rows, np.int64), np.empty(classes, np.int64)
    filled, first = np.empty(classes, np.int64), 0
    for label in range(classes):
        firsts[label], first = first, first + sizes[label]
    for column in range(len(sums)):
        start, listed = starts[column], starts[column + 1] - starts[column]
        line[0], line[listed + 1] = -np.inf, np.inf
        for label in range(classes):
            filled[label] = firsts[label]
        for at in range(listed):
            label = labels[items[start + at]]
            line[at + 1], places[filled[label]] = values[start + at], at + 1
            filled[label] += 1
        total = 0.0
        for label in range(classes):
            own = places[firsts[label] : filled[label]]
            k, zeros = min(wanted, len(own) - 1), sizes[label] - len(own)
            total += zeros * (digammas[zeros] - digammas[rows - listed])
            if k == 0:  # alone in its class, so it is compared with all the listed rows
                total += digammas[1] - digammas[listed]
                continue
            window = 0  # a row and its k neighbours are consecutive in their class, and only move right
            for at in range(len(own)):
                x = line[own[at]]
                window = max(window, at - k)
                while window + k + 1 < len(own) and line[own[window + k + 1]] - x < x - line[own[window]]:
                    window += 1
                low, high = own[window], own[window + k]
                radius = max(x - line[low], line[high] - x)
                while x - line[low] < radius:
                    low -= 1
                while line[high] - x < radius:
                    high += 1
                total += digammas[k] - digammas[high - low - 1]
        sums[column] = total
