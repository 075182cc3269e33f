"""The matrices that methods see in one fold."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fsbench.data.dataset import Dataset
from fsbench.hashing.fingerprint import seed_from
from fsbench.methods.tuning import learnable_folds
from fsbench.runner.preparation import Matrix, Preparation
from fsbench.suite.sizes import auto_candidates
from fsbench.tasks.splits import Rows
from fsbench.tasks.task import Target
from fsbench.tasks.time_order import TimedGroups

_KEPT_BYTES = 16_000_000
"""Up to this size, a table's prepared forms are kept for the next method that wants them."""


class FoldData:
    """Every matrix handed out is a fresh copy, so a method that writes into one harms no other."""

    def __init__(
        self,
        dataset: Dataset,
        train: Rows,
        test: Rows,
        seed: int,
        part: int = 0,
        preprocess: Callable[["FoldData"], Matrix] | None = None,
    ) -> None:
        """`preprocess` gives the whole table as the steps make it, once they have learnt from a fold."""
        self._preprocess = preprocess
        self.dataset, self.train, self.test, self.seed, self.part = dataset, train, test, seed, part
        self.task = dataset.task
        self.width: int = dataset.X.shape[1]
        self._kept: dict[tuple[bool, bool, bool], Matrix] = {}

    @cached_property
    def auto_candidates(self) -> tuple[int, ...]:
        return auto_candidates(self.width, len(self.dataset.required))

    @property
    def y(self) -> Target:
        return np.asarray(self.dataset.y[self.train])

    @property
    def y_shown(self) -> Target | None:
        """What selectors and preprocessing steps get."""
        return self.y if self.task.holds_out_rows else None

    @property
    def y_test(self) -> Target:
        return np.asarray(self.dataset.y[self.test])

    @property
    def groups(self) -> NDArray[np.intp] | None:
        """What inner splits must respect: the subjects and, if there are any, the times."""
        if not self.task.holds_out_rows:
            return None
        groups = None if self.dataset.groups is None else np.asarray(self.dataset.groups[self.train])
        return groups if self.dataset.time is None else TimedGroups.of(groups, self.dataset.time[self.train])

    @cached_property
    def X(self) -> Matrix:
        """All rows of the dataset. Only those of this fold are preprocessed."""
        return self._preprocess(self) if self._preprocess else self.dataset.X

    @cached_property
    def preparation(self) -> Preparation:
        X = self.X
        incomplete = () if sparse.issparse(X) else np.flatnonzero(np.isnan(X.sum(axis=0)))
        return Preparation(X[self.train], self.dataset.categories, incomplete)

    @cached_property
    def inner(self) -> list["FoldData"]:
        """Folds within the training rows, each prepared afresh."""
        splits = learnable_folds(self.task, self.y, self.groups, self.seed)
        return [
            FoldData(
                self.dataset,
                self.train[train],
                self.train[test],
                seed_from(self.seed, part),
                part,
                self._preprocess,
            )
            for part, (train, test) in enumerate(splits, start=1)
        ]

    def matrix(
        self,
        rows: Rows,
        columns: NDArray[Any] | None,
        *,
        scaled: bool,
        keep_sparse: bool = False,
        indicators: bool = True,
    ) -> Matrix:
        """The training or the test rows of these columns, or of all, prepared as the training rows teach."""
        X = self.X
        if columns is None and not sparse.issparse(X) and X.nbytes <= _KEPT_BYTES:
            if (key := (rows is self.train, scaled, indicators)) not in self._kept:
                self._kept[key] = self.preparation.apply(X[rows], np.arange(self.width), scaled, indicators)
            return self._kept[key].copy()
        if columns is None:
            X, columns = X[rows], np.arange(self.width)
        else:
            X = X[:, columns][rows] if sparse.issparse(X) else X[np.ix_(rows, columns)]
        if sparse.issparse(X) and not keep_sparse:
            X = X.toarray()
        return self.preparation.apply(X, columns, scaled, indicators)
