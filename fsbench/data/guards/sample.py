"""The rows and columns that the guards look at, so that their cost does not grow with the table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fsbench.data.guards.targets import Classes
from fsbench.data.table import Factor, Floats, Indices, Table

MOST_ROWS = 5000
_BLOCKS = 20
_FEWEST_OF_A_STRATUM = 100
_MOST_SPARSE_COLUMNS = 500
_MOST_COMPARED = 400
_MOST_COMPARED_CELLS = 200_000
_MOST_MARKERS = 60
_FEWEST_SCALED = 10


def sampled_rows(strata: Indices) -> Indices:
    """Runs of rows from all parts of the table, so that neighbours stay neighbours, and the rare strata."""
    sizes = np.bincount(strata)
    chosen = np.ones(len(strata), dtype=bool)
    if len(strata) > MOST_ROWS:
        chosen = np.arange(len(strata)) % (len(strata) // _BLOCKS) < MOST_ROWS // _BLOCKS
        scarce = np.bincount(strata[chosen], minlength=len(sizes)) < _FEWEST_OF_A_STRATUM
        for stratum in np.flatnonzero(scarce)[:_BLOCKS]:
            chosen[np.flatnonzero(strata == stratum)[:_FEWEST_OF_A_STRATUM]] = True
    # A stray label must not hide what holds for the others.
    return np.flatnonzero(chosen & (sizes[strata] > 2))


def side_columns(table: Table, columns: Sequence[int], rows: Indices) -> list[Factor]:
    """Columns that are no features, such as ids and dates. Leaving them out leaves the rows as related."""
    shown = at_the_edges(columns)
    numbers = table.numbers[rows][:, shown] if table.is_sparse else table.numbers[rows[:, None], shown]
    factors = [table.row_names.take(rows)] if table.row_names else []
    for place, column in enumerate(shown):
        text = {0: table.text[column][rows]} if column in table.text else {}
        factors.append(Table([table.name(column)], numbers[:, [place]], text, table.words).factor(0))
    return factors


def at_the_edges(columns: Sequence[int]) -> list[int]:
    """Where many columns might name the rows, those that do stand first or last."""
    half = _MOST_MARKERS // 2
    return list(columns) if len(columns) <= _MOST_MARKERS else [*columns[:half], *columns[-half:]]


@dataclass(frozen=True)
class Sample:
    X: Floats
    """Dense. Of a sparse table, the fullest columns."""
    features: Indices
    """The dataset's column behind each of these."""
    all_names: Sequence[str]
    categorical: frozenset[int]
    target: Classes
    units: Indices
    """Rows that share a code are never split, so they may be as alike as they wish."""
    side: Sequence[Factor]
    share_of_rows: float
    periods: Indices | None = None
    """With `time`, the tenth of the rows in which each falls."""
    periods_stay_together: bool = False
    row_scaled: Indices | None = None
    """The places among `compared` from which each row's own level and spread are taken out."""

    def stay_together(self, first: Indices, second: Indices) -> NDArray[np.bool_]:
        """Whether no split parts these rows. A group that spans two periods does not tie their other rows."""
        together = self.units[first] == self.units[second]
        if self.periods is not None and self.periods_stay_together:
            together |= self.periods[first] == self.periods[second]
        return np.asarray(together)

    @property
    def strata(self) -> Indices:
        return self.target.strata

    @property
    def shares(self) -> Floats:
        return self.target.shares

    def name(self, column: int) -> str:
        return self.all_names[int(self.features[column])]

    def column_named(self, name: str) -> int | None:
        """An id or a date is also a feature if the user keeps it."""
        if name not in self.all_names:
            return None
        return next(iter(np.flatnonzero(self.features == self.all_names.index(name)).tolist()), None)

    @cached_property
    def whole_columns(self) -> list[int]:
        """Categories and whole numbers: the features that could name a subject or a day."""
        head = self.X[:10]
        likely = np.flatnonzero(~(head > np.floor(head)).any(axis=0)).tolist()
        return [c for c in at_the_edges(likely) if not (self.X[:, c] > np.floor(self.X[:, c])).any()]

    @cached_property
    def compared(self) -> Indices:
        """The columns by which rows are compared."""
        most = min(_MOST_COMPARED, max(50, _MOST_COMPARED_CELLS // len(self.X)))
        spread = np.unique(np.linspace(0, self.X.shape[1] - 1, most).astype(np.intp))
        block = self.X[:, spread]
        return np.asarray(spread[np.fmax.reduce(block) > np.fmin.reduce(block)])

    @cached_property
    def ranks(self) -> Floats:
        """Those columns as standardised ranks, so that no outlier or unit counts for more than another."""
        block = self.X[:, self.compared]
        if self.row_scaled is not None:
            values = pd.DataFrame(block[:, self.row_scaled].T)
            block[:, self.row_scaled] = ((values - values.mean()) / values.std()).to_numpy().T
        rng = np.random.default_rng(0)
        for place, column in enumerate(self.compared):
            if column in self.categorical:
                # Levels are numbered as they appear, which is no order of theirs.
                codes = pd.factorize(block[:, place], use_na_sentinel=False)[0]
                block[:, place] = rng.permutation(codes.max() + 1)[codes]
        ranks = pd.DataFrame(block).rank().to_numpy()
        return standardised(np.nan_to_num(ranks - np.nanmean(ranks, axis=0)))

    @cached_property
    def residuals(self) -> Floats:
        """What the target leaves unexplained of the ranks."""
        return standardised(self.ranks - self.target.explained(self.ranks)).clip(-2.5, 2.5)

    def with_row_scales_removed(self) -> "Sample | None":
        """If many columns rise and fall together, as with a library's size or a spectrum's gain."""
        numeric = np.flatnonzero(~np.isin(self.compared, list(self.categorical)))
        if len(numeric) < _FEWEST_SCALED or (level := self.ranks[:, numeric].mean(axis=1)).var() <= 0.25:
            return None
        # A covariate in other units would swamp the rows' spreads.
        follows = self.ranks[:, numeric].T @ level / (len(level) * level.std()) > 0.3
        return replace(self, row_scaled=numeric[follows])

    def follows_time(self, order: Indices) -> bool:
        """Whether folds in time order already keep most of this order's neighbours together."""
        return self.periods is not None and bool((np.diff(self.periods[order]) == 0).mean() > 0.5)

    def whole_numbers(self) -> Iterator[tuple[int, Floats]]:
        for column in self.whole_columns:
            if column not in self.categorical:
                yield column, self.X[:, column]


def standardised(centred: Floats) -> Floats:
    spreads = np.sqrt((centred**2).mean(axis=0))
    return np.asarray(centred / np.where(spreads > 1e-9, spreads, np.inf))


def dense_part(X: Any) -> tuple[Floats, Indices]:
    """The matrix as an array, and which columns that has."""
    if isinstance(X, np.ndarray):
        return X, np.arange(X.shape[1])
    filled = np.bincount(X.indices, minlength=X.shape[1])
    columns = np.sort(np.argsort(-filled, kind="stable")[:_MOST_SPARSE_COLUMNS])
    return X[:, columns].toarray(), columns
