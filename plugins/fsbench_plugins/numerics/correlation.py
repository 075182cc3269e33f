"""Pearson's correlation of the columns of a dense or sparse table, with a numeric target and each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fsbench_plugins.numerics.arrays import Floats
from fsbench_plugins.numerics.columns import categorical_mask, column_values, standard_scores, sums_of_squares

_PERFECT = 1e-11  # an unexplained share of the variance this small is rounding error


class Correlations:
    """Absolute correlations; 0 for a constant. A category stands for the mean target of its rows.

    `explained` is each column's squared correlation with the target. That of a categorical column is
    adjusted for its categories beyond two, each of which would explain some of any target.
    """

    def __init__(self, X: Any, y: Floats, categorical: Any = None) -> None:
        self._rows = rows = len(y)
        target, levels = standard_scores(y), np.full(X.shape[1], 2)
        if (mask := categorical_mask(categorical, X.shape[1])).any():
            X, levels[mask] = _with_target_means(X, target, np.flatnonzero(mask))
        self._X = X.tocsc() if sparse.issparse(X) else X
        squares = _quick_sums_of_squares(X)
        self.varies = squares > 0
        self._scale = 1 / np.sqrt(rows) / np.sqrt(np.where(self.varies, squares, np.inf))
        explained = (target @ X * self._scale).round(12) ** 2  # rounded, so that copies of a column tie
        explained -= (1 - explained) * (levels - 2) / np.maximum(rows - levels, 1)
        self.explained: Floats = np.where(levels < max(rows, 3), explained.clip(0, 1), 0.0)

    def f_statistics(self) -> Floats:
        """Of each column's straight line through the target; infinite where it leaves nothing."""
        left = 1 - self.explained
        ratios = np.where(left > _PERFECT, self.explained / np.maximum(left, _PERFECT), np.inf)
        return ratios * max(self._rows - 2, 1)

    def between(self, column: int, others: NDArray[np.intp]) -> Floats:
        products = standard_scores(column_values(self._X, column)) @ self._X
        return np.asarray(np.minimum(abs(products[others]) * self._scale[others], 1))


def _quick_sums_of_squares(X: Any) -> Floats:
    """From raw sums, which need no copy of the table, except where an offset swamps the spread."""
    if sparse.issparse(X):
        return sums_of_squares(X)
    raw = np.einsum("ij,ij->j", X, X)
    squares = raw - (np.ones(len(X)) @ X) ** 2 / len(X)
    if (swamped := squares <= 1e-3 * raw).any():
        squares[swamped] = sums_of_squares(X if swamped.all() else X.compress(swamped, axis=1))
    return np.asarray(squares)


def _with_target_means(X: Any, target: Floats, columns: NDArray[np.intp]) -> tuple[Any, list[int]]:
    """A copy of X with these columns' categories replaced, and how many each has, counted as two or more."""
    X, means, levels = X.tocsc() if sparse.issparse(X) else X, [], []
    for column in columns:
        _, codes, sizes = np.unique(column_values(X, column), return_inverse=True, return_counts=True)
        means.append((np.bincount(codes, target) / sizes)[codes])
        levels.append(max(len(sizes), 2))
    places = np.arange(X.shape[1])
    places[columns] = X.shape[1] + np.arange(len(columns))
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csc_array(np.transpose(means))], format="csc")[:, places], levels
    return np.column_stack([X, *means]).take(places, axis=1), levels
