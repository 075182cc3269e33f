"""Fits any scikit-learn style model so that no group is split inside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse

from fsbench.tasks.splits import Rows, Split, inner_folds

SEED_NAMES = ("random_state", "random_seed", "seed")
_TELLING_COLUMNS = 5


def fit_model(model: Any, X: Any, y: Any, groups: Any = None) -> Any:
    """Fit and return the model. It gets `groups` if it asks for them; if not, each `cv` is regrouped."""
    if getattr(model, "uses_groups", False):
        model.fit(X, y, groups=groups)
    else:
        with grouped_inner_folds(model, X, y, groups, 0):
            model.fit(X, y)
    return model


def parts(value: Any, depth: int = 12) -> Iterator[Any]:
    """The value and every estimator or function held inside it."""
    held: Any = ()
    if isinstance(value, list | tuple):
        held = value
    elif isinstance(value, dict):
        held = value.values()
    elif isinstance(value, partial):
        held = [value.func, *value.keywords.values()]
    elif hasattr(value, "fit") and not isinstance(value, type):
        yield value
        held = list(getattr(value, "__dict__", {}).values())
    elif callable(value):
        yield value
    for item in held if depth else ():
        yield from parts(item, depth - 1)


@contextmanager
def grouped_inner_folds(model: Any, X: Any, y: Any, groups: Any, seed: Any) -> Iterator[None]:
    """For a fit on these rows, swap each `cv` in a model for as many folds that keep groups whole."""
    holders = [] if groups is None else [part for part in parts(model) if hasattr(part, "cv")]
    if not holders:
        yield
        return
    training = _TrainingRows(X, np.zeros(len(groups)) if y is None else np.asarray(y), np.asanyarray(groups))
    for part in holders:
        folds = 5 if part.cv is None else part.cv
        if isinstance(folds, _GroupedFolds):
            folds = folds.folds
        elif hasattr(folds, "get_n_splits"):
            folds = folds.get_n_splits(X, y, groups)
        if isinstance(folds, Integral) and int(folds) >= 2:
            part.cv = _GroupedFolds(int(folds), training, seed)
    try:
        yield
    finally:
        training.X = None  # a fitted model must not carry the table


class _TrainingRows:
    """Tells which rows an estimator was handed, as one inside another sees only some, perhaps transformed."""

    def __init__(self, X: Any, y: Any, groups: Any) -> None:
        self.X, self.y, self.groups = X, y, groups
        self._handed_out: dict[bytes, Rows] = {}
        self.hand_out(np.arange(len(y)))

    def hand_out(self, rows: Rows) -> None:
        self._handed_out[rows.tobytes()] = rows

    def find(self, X: Any, y: Any) -> Rows:
        given = _dense(X.tocsr()[:, :_TELLING_COLUMNS] if sparse.issparse(X) else X)
        given = given.reshape(len(given), -1)[:, :_TELLING_COLUMNS]
        if (found := self._by_values(given)) is not None:
            return found
        possible = [rows for rows in self._handed_out.values() if len(rows) == len(given)]
        possible = [rows for rows in possible if _follows(y, self.y[rows])]
        if not possible:
            raise ValueError(
                "an estimator with its own `cv` gets resampled rows here, whose groups cannot be told. Use "
                "one without cross-validation in that place, such as Lasso for LassoCV."
            )
        return possible[0] if len(possible) == 1 else max(possible, key=partial(self._likeness, given))

    def _by_values(self, given: Any) -> Rows | None:
        """The rows, if a column without repeated values arrived unchanged."""
        if self.X is None or sparse.issparse(self.X):
            return None
        table = np.asarray(self.X)
        for column in given.T:
            for index in np.flatnonzero((table == column[0]).any(axis=0))[:_TELLING_COLUMNS]:
                values, first = np.unique(table[:, index], return_index=True)
                if len(values) == len(table) and np.isin(column, values).all():
                    return np.asarray(first[np.searchsorted(values, column)])
        return None

    def _likeness(self, given: Any, rows: Rows) -> float:
        """How closely the given columns correlate with columns of these rows."""
        table: Any = self.X.tocsr()[rows] if sparse.issparse(self.X) else np.asarray(self.X)[rows]
        squares = table.multiply(table) if sparse.issparse(table) else table**2
        spread = np.ravel(squares.mean(axis=0)) - np.ravel(table.mean(axis=0)) ** 2
        standard = (given - given.mean(axis=0)) / (given.std(axis=0) + 1e-12)
        correlations = np.abs(table.T @ standard) / np.sqrt(np.maximum(spread, 1e-12))[:, None]
        return float(correlations.max(axis=0).sum())


class _GroupedFolds:
    """A scikit-learn splitter that needs no `groups`. Iterating gives the folds of all the training rows."""

    def __init__(self, folds: int, training: _TrainingRows, seed: Any) -> None:
        self.folds, self._training, self._seed = folds, training, seed

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[Split]:
        training = self._training
        rows = np.arange(len(training.y)) if X is None else training.find(X, y)
        splits = inner_folds(training.y[rows], training.groups[rows], self.folds, self._seed)
        for train, _ in splits:
            training.hand_out(rows[train])
        return iter(splits)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(list(self.split(X, y)))

    def __iter__(self) -> Iterator[Split]:
        return self.split()

    def __len__(self) -> int:
        return self.get_n_splits()

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # clones of an estimator share what is known of the rows


def _dense(X: Any) -> Any:
    return X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float)


def _follows(given: Any, labels: Any) -> bool:
    """Whether these labels could have been recoded into the given ones."""
    if given is None or np.ndim(given) != 1:
        return True
    return len(set(zip(labels.tolist(), np.asarray(given).tolist(), strict=True))) == len(np.unique(labels))
