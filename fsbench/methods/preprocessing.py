"""Applies a user's preprocessing step to some of a table's columns, and checks what it gives."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone

from fsbench.errors import ContractError

Floats = NDArray[np.float64]

_TRIAL_ROWS = 100


class OnColumns(TransformerMixin, BaseEstimator):
    """Runs `transformer` on `columns` and passes the rest through. Gaps get the training medians first."""

    def __init__(self, transformer: Any, columns: NDArray[np.intp], may_have_gaps: bool = True) -> None:
        self.transformer = transformer
        self.columns = columns
        self.may_have_gaps = may_have_gaps

    def fit(self, X: Floats, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Floats, y: Any = None) -> Floats:
        given = X.take(self.columns, axis=1)
        self.medians_ = None
        if self.may_have_gaps:
            self.medians_ = np.nanmedian(np.where(np.isnan(given).all(axis=0), 0, given), axis=0)
        self.transformer_ = clone(self.transformer, safe=False)
        if not len(self.columns):
            return X
        if hasattr(self.transformer_, "fit_transform"):
            values = self.transformer_.fit_transform(self._filled(given), y)
        else:
            self.transformer_.fit(self._filled(given).copy(), y)
            values = self.transformer_.transform(self._filled(given))
        self._refuse_new_columns()
        return self._put_back(X, values)

    def transform(self, X: Floats) -> Floats:
        if not len(self.columns):
            return X
        return self._put_back(X, self.transformer_.transform(self._filled(X.take(self.columns, axis=1))))

    def _filled(self, given: Floats) -> Floats:
        return given if self.medians_ is None else np.where(np.isnan(given), self.medians_, given)

    def _refuse_new_columns(self) -> None:
        """Components, say, may be as many as the columns, and would then be reported under their names."""
        if hasattr(self.transformer_, "get_feature_names_out"):
            names = [f"x{index}" for index in range(len(self.columns))]
            made = [str(name).rpartition("__")[2] for name in self.transformer_.get_feature_names_out(names)]
            if made != names:
                raise ContractError(_KEEP_COLUMNS)

    def _put_back(self, X: Floats, values: Any) -> Floats:
        values = np.asarray(values.toarray() if sparse.issparse(values) else values, dtype=float)
        if values.shape != (len(X), len(self.columns)):
            raise ContractError(_KEEP_COLUMNS)
        if not np.isfinite(values).all():
            raise ContractError("it gave NaN or infinite values. Leave out the step, or `skip` those columns")
        if len(self.columns) == X.shape[1]:
            return np.ascontiguousarray(values)
        X = X.copy()
        X[:, self.columns] = values
        return X


_KEEP_COLUMNS = (
    "it drops, reorders or makes columns, but a step must give one column for each that it gets. To compare "
    "it with selection, list it under `selectors`"
)


def needs_whole_row(transformer: Any, X: Floats, y: Any, columns: NDArray[np.intp]) -> bool:
    """Whether what a step makes of a column depends on the others, as seen on some of these rows."""
    rows = slice(None, None, len(X) // _TRIAL_ROWS + 1)
    X, y = X[rows], None if y is None else y[rows]
    try:
        whole = OnColumns(transformer, columns).fit_transform(X, y)
        for half in (columns[::2], columns[1::2]):
            if not np.allclose(
                OnColumns(transformer, half).fit_transform(X, y)[:, half], whole[:, half], atol=0
            ):
                return True
    except Exception:
        return True  # it does not work on a part of the columns
    return False
