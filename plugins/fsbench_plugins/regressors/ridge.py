"""Ridge regression, for all prefixes of a ranking from one factorisation."""

from typing import Any, Self

import numpy as np
from scipy.linalg.lapack import dposv
from sklearn import linear_model

from fsbench import Regressor
from fsbench_plugins.declaring import with_parameters
from fsbench_plugins.numerics.arrays import Floats, contiguous
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.numerics.prefixes import numbers_per_width, prefix_tables
from fsbench_plugins.numerics.products import dot
from fsbench_plugins.parameter_checks import require_between

WIDEST_SHARED = 200
"""Beyond this many columns, a fit of its own is quicker than to extend the factorisation."""


@with_parameters
class Ridge(Regressor):
    """Least squares with a penalty of `alpha` times the squared weights, as scikit-learn's Ridge."""

    version = 1
    accepts_sparse = True

    alpha: float = 1.0

    def check_parameters(self) -> None:
        require_between("alpha", self.alpha, 1e-12)

    def fit(self, X: Any, y: Any) -> Self:
        means = np.ravel(X.mean(axis=0))
        weights = _weights(X - means, y - y.mean(), self.alpha) if isinstance(X, np.ndarray) else None
        if weights is None:
            weights = linear_model.Ridge(self.alpha, tol=1e-10).fit(X, y).coef_
        self.coef_, self.intercept_ = weights, y.mean() - means @ weights
        return self

    def predict(self, X: Any) -> Floats:
        return np.asarray(self.check_input(X) @ self.coef_ + self.intercept_)

    def predict_prefixes(self, X_train: Any, y_train: Any, X_test: Any, widths: Any) -> Floats:
        train, test, widths = prefix_tables(X_train, y_train, X_test, widths)
        y, shared = np.asarray(y_train, dtype=np.float64), widths[widths <= WIDEST_SHARED]
        depth = shared.max(initial=0)
        columns, queries = (contiguous(part[:, :depth].T).copy() for part in (train, test))
        _add_columns(columns, y - y.mean(), queries, float(self.alpha))
        narrow = y.mean() + queries.cumsum(axis=0)[shared - 1]
        return np.vstack([narrow, *numbers_per_width(self, train, y, test, widths[len(shared) :])])

    def warm_up(self) -> None:
        Ridge().predict_prefixes(np.eye(2), [0, 1], np.eye(2), [2])

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        return 1e-4 + rows * columns * (5e-9 + 5e-11 * min(rows, columns))


def _weights(X: Floats, y: Floats, alpha: float) -> Floats | None:
    """By the smaller of the two systems. None if rounding among huge values swallows the penalty."""
    is_wide = X.shape[1] > len(X)
    products = X @ X.T if is_wide else X.T @ X
    products[np.diag_indices_from(products)] += alpha
    _, solved, fault = dposv(products.T, y if is_wide else y @ X, lower=True, overwrite_a=True)
    return None if fault else np.asarray(solved @ X if is_wide else solved)


@kernel()
def _add_columns(columns: Floats, y: Floats, queries: Floats, alpha: float) -> None:
    """Turn `queries`, the transposed test table, into what each column adds to the predictions.

    The Cholesky factor grows by a row per column, so no rounding depends on the columns that follow.
    """
    factor, solved = np.zeros((len(columns), len(columns))), np.zeros(len(columns))
    for new in range(len(columns)):
        column, query, row = columns[new], queries[new], factor[new]
        mean = column.mean()
        column -= mean
        query -= mean
        for old in range(new):
            row[old] = (dot(column, columns[old]) - dot(row[:old], factor[old, :old])) / factor[old, old]
            for index in range(len(query)):
                query[index] -= row[old] * queries[old, index]
        squares = dot(column, column)
        # Of a copy of an earlier column, only rounding is left.
        row[new] = np.sqrt(alpha + max(squares - dot(row[:new], row[:new]), 1e-13 * squares))
        solved[new] = (dot(column, y) - dot(row[:new], solved[:new])) / row[new]
        query /= row[new]
    for new in range(len(columns)):
        queries[new] *= solved[new]
