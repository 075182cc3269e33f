"""Column-wise views and summaries of a dense or sparse table, in bounded memory."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

BLOCK_CELLS = 1 << 17


def column_blocks(X: Any) -> Iterator[tuple[slice, NDArray[np.float64]]]:
    """A few columns at a time, each block a fresh C-ordered array of shape (columns, rows)."""
    rows, columns = X.shape
    step = max(8, BLOCK_CELLS // rows)
    by_column = X.tocsc().T if sparse.issparse(X) else X.T
    for start in range(0, columns, step):
        part = slice(start, min(start + step, columns))
        block = by_column[part]
        yield part, block.toarray(order="C") if sparse.issparse(block) else np.array(block, order="C")


def column_values(X: Any, column: int) -> NDArray[np.float64]:
    return np.asarray(X[:, [column]].toarray().ravel() if sparse.issparse(X) else X[:, column])


def standard_scores(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Mean 0 and variance 1 along the last axis, whatever the unit or the offset. A constant becomes 0."""
    scores = values - values.min(axis=-1, keepdims=True)
    span = scores.max(axis=-1, keepdims=True)
    scores /= np.where(span > 0, span, 1)
    scores -= scores.mean(axis=-1, keepdims=True)
    scores /= np.where(span > 0, np.sqrt(np.square(scores).mean(axis=-1, keepdims=True)), 1)
    return np.asarray(scores)


def class_codes(y: Any) -> NDArray[np.int32]:
    """Classes numbered by first appearance, so that not even rounding depends on their spelling."""
    _, first_rows, codes = np.unique(y, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first_rows))[codes], dtype=np.int32)


def categorical_mask(categorical: Any, columns: int) -> NDArray[np.bool_]:
    """The `categorical=` argument of `fit`, checked; None means that every column is numeric."""
    mask = np.zeros(columns, dtype=bool) if categorical is None else np.asarray(categorical)
    if mask.shape != (columns,) or mask.dtype != bool:
        raise ValueError(f"categorical must be a mask of {columns} booleans, one per column, not indices.")
    return mask


class ClassMoments(NamedTuple):
    sizes: NDArray[np.intp]
    means: NDArray[np.float64]
    """Shape (classes, columns)."""
    within: NDArray[np.float64]
    """Per column, the sum of squares about the class means."""

    def between(self) -> NDArray[np.float64]:
        """Per column, the sum of squares of the class means about the overall mean."""
        offsets = self.means - self.means[0]
        weights = self.sizes[:, None]
        offsets -= (weights * offsets).sum(axis=0) / weights.sum()
        return np.asarray((weights * offsets**2).sum(axis=0))


def class_moments(X: Any, y: Any) -> ClassMoments:
    """Class sizes, class means and the spread within classes, which is exactly 0 where there is none."""
    codes = class_codes(y)
    sizes = np.bincount(codes)
    means = np.empty((len(sizes), X.shape[1]))
    within = np.zeros(X.shape[1])
    is_sparse = sparse.issparse(X)
    table = X.tocsr() if is_sparse else X
    for code, size in enumerate(sizes):
        members = np.flatnonzero(codes == code)
        # Measuring from one of the class's own rows keeps a large offset from swamping the spread.
        origin, total, squares = (_sparse_sums if is_sparse else _dense_sums)(table, members)
        means[code] = origin + total / size
        within += np.maximum(squares - total**2 / size, 0)
    return ClassMoments(sizes, means, within)


def sums_of_squares(X: Any) -> NDArray[np.float64]:
    """Per column, about its mean."""
    return class_moments(X, np.zeros(X.shape[0], dtype=bool)).within


def _dense_sums(X: Any, members: NDArray[np.intp]) -> tuple[Any, Any, Any]:
    origin = X[members[0]]
    total, squares = np.zeros((2, X.shape[1]))
    step = max(16, BLOCK_CELLS // X.shape[1])  # a few rows at a time stay in the cache
    for start in range(1, len(members), step):
        offsets = X[members[start : start + step]]
        offsets -= origin
        total += offsets.sum(axis=0)
        squares += np.einsum("ij,ij->j", offsets, offsets)
    return origin, total, squares


def _sparse_sums(X: Any, members: NDArray[np.intp]) -> tuple[Any, Any, Any]:
    rows, width = X[members], X.shape[1]
    rows.sum_duplicates()
    origin = rows[[0]].toarray()[0]
    offsets = rows.data - origin[rows.indices]
    zeros = len(members) - np.bincount(rows.indices, minlength=width)
    total = np.bincount(rows.indices, offsets, width) - zeros * origin
    squares = np.bincount(rows.indices, offsets**2, width) + zeros * origin**2
    return origin, total, squares


def column_range(X: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The lowest and the highest value of each column."""
    low, high = X.min(axis=0), X.max(axis=0)
    return (low.toarray().ravel(), high.toarray().ravel()) if sparse.issparse(X) else (low, high)
