"""What every reader gives back: values and names, with nothing yet decided about their meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fsbench.text import first_few, quote

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Codes = NDArray[np.int32]
Entry = str | float | np.floating[Any]


def spell(number: float) -> str:
    """A number as a label or an id, so that 1, 1. and 1.0 are the same."""
    return "" if number != number else repr(float(number) + 0.0).removesuffix(".0")


def _as_text(entry: Entry) -> str:
    if isinstance(entry, str):
        return entry
    # A float32 is spelt by its own shortest digits.
    return spell(entry if isinstance(entry, float) else float(str(entry)))


@dataclass(frozen=True)
class Factor:
    """A column as text: distinct levels in order of first appearance. An empty value is the level ""."""

    name: str
    codes: Indices
    entries: Sequence[Entry]
    """The levels. Numbers among them are spelt only on demand, which a target of numbers never needs."""
    declared: bool = False
    """The source says that these are categories, so their spelling is exact."""
    literal: bool = False
    """The source declares ? as one of them, so only an empty value is missing."""
    decimal: str | None = None
    """The decimal mark of the file that it came from, where that is known."""

    @cached_property
    def levels(self) -> list[str]:
        return list(map(_as_text, self.entries))

    @cached_property
    def words(self) -> dict[int, str]:
        """By level, the entries that are text."""
        return {level: entry for level, entry in enumerate(self.entries) if isinstance(entry, str)}

    def numbers(self) -> Floats:
        """Each level's number, with NaN for the words."""
        return np.array([np.nan if isinstance(entry, str) else entry for entry in self.entries], dtype=float)

    def renamed(self, levels: Sequence[Entry]) -> Self:
        """With a new name for each level. Levels given the same name become one."""
        index = {level: position for position, level in enumerate(dict.fromkeys(levels))}
        codes = self.codes if len(index) == len(levels) else np.array([index[x] for x in levels])[self.codes]
        return replace(self, codes=codes, entries=list(index))

    def take(self, rows: Indices) -> Self:
        codes, used = pd.factorize(self.codes[rows])
        return replace(self, codes=codes, entries=[self.entries[level] for level in used.tolist()])

    def padded(self, rows: Indices) -> Self:
        """The values in these rows, and an empty one for row -1."""
        entries = [*self.entries, ""]
        longer = replace(self, codes=np.append(self.codes, len(self.entries)), entries=entries)
        return longer.renamed(entries).take(rows)

    def counts(self) -> Indices:
        return np.bincount(self.codes, minlength=len(self.entries))

    def rows_of(self, levels: Iterable[str]) -> Indices:
        wanted = set(levels)
        return np.flatnonzero(np.array([level in wanted for level in self.levels], dtype=bool)[self.codes])


class Vocabulary(dict[str, int]):
    """Numbers each word as it is first looked up. 0 is the empty word."""

    def __init__(self) -> None:
        super().__init__({"": 0})

    def __missing__(self, word: str) -> int:
        self[word] = len(self)
        return self[word]

    def encode(self, words: Iterable[str]) -> Codes:
        # macOS stores an accent apart from its letter.
        return np.fromiter(map(self.__getitem__, map(partial(normalize, "NFC"), words)), dtype=np.int32)


@dataclass
class Table:
    """A value is a number, a word or empty. All numbers share one matrix, so width costs nothing extra."""

    names: list[str]
    """As in the source: they may repeat, and "" is a column without a name."""
    numbers: Any
    """(rows, columns) float64, an array or a CSR array; NaN where a value is no number."""
    text: dict[int, Codes] = field(default_factory=dict)
    """For each column that has words: indices into `words`, 0 where the value is no word."""
    words: list[str] = field(default_factory=lambda: [""])
    declared: set[int] = field(default_factory=set)
    """Columns that the source declares to be categories."""
    literal: set[int] = field(default_factory=set)
    """Those of them in which ? is a category."""
    set_aside: dict[int, str] = field(default_factory=dict)
    """Columns that the source declares to be no features, each with the reason."""
    annotations: list[int] | None = None
    """Where the format has a row per feature: the columns that describe them, with their names first."""
    rows_above: list[list[str]] = field(default_factory=list)
    """The header and the rows around it, as written."""
    blank: set[int] = field(default_factory=set)
    """Columns with neither a name nor a value, such as a sheet's margin."""
    target: int | Factor | None = None
    """The labels, where the format has a convention for them: a column, or values kept beside the table."""
    groups: Factor | None = None
    row_names: Factor | None = None
    """Sample ids kept beside the table: a DataFrame's index, or the header of a table that was transposed."""
    beside: dict[str, Factor] = field(default_factory=dict)
    """Columns from elsewhere that `where`, `time` or `fold` name, by that name. They are no features."""
    ids: set[int] = field(default_factory=set)
    """Columns known to name the rows."""
    origin: Indices | None = None
    """Each row's position in the source, counted from 1."""
    origin_unit: str = "row"
    may_omit_columns: bool = False
    """The format does not mention columns that are all zeros."""
    decimal: str | None = None
    """The decimal mark, where the reader knows it."""
    notes: list[str] = field(default_factory=list)

    @property
    def n_rows(self) -> int:
        return int(self.numbers.shape[0])

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.numbers, np.ndarray)

    def name(self, column: int) -> str:
        return self.names[column] or f"column_{column + 1}"

    def place(self, row: int, column: int | None = None) -> str:
        """Where to find a row or a value in the source."""
        where = f"{self.origin_unit} {row + 1 if self.origin is None else self.origin[row]}"
        across = "row" if self.origin_unit == "column" else "column"
        return where if column is None else f"{where}, {across} {quote(self.name(column))}"

    def places(self, rows: Indices) -> str:
        """Where to find the first few of these rows in the source."""
        numbers = rows + 1 if self.origin is None else self.origin[rows]
        unit = f"{self.origin_unit}s" if len(rows) > 1 else self.origin_unit
        return f"{unit} {first_few(numbers, quoted=False)}"

    def values(self, column: int) -> Floats:
        return column_values(self.numbers, column)

    def factor(self, column: int) -> Factor:
        """The column as text."""
        cells = self.cells(column)
        return cells.renamed(cells.levels)

    def cells(self, column: int) -> Factor:
        """The column with its numbers unspelt. Beside decimal commas, the word 1.234 is not that number."""
        words = self.text.get(column)
        keys, numbers = pd.factorize(self.values(column))
        keys = np.where(keys < 0, 0, -keys - 1)
        merged: Any = keys if words is None else np.where(words > 0, words, keys)
        codes, used = pd.factorize(merged)
        known = numbers.tolist()
        entries = [self.words[key] if key >= 0 else known[-key - 1] for key in used.tolist()]
        declared, literal = column in self.declared, column in self.literal
        return Factor(self.name(column), codes, entries, declared, literal, self.decimal)

    def take_rows(self, rows: Indices) -> Self:
        if len(rows) == self.n_rows:
            return self
        # A run of rows, such as all but the header, is a view and costs no memory.
        is_run = len(rows) > 0 and rows[-1] - rows[0] + 1 == len(rows)
        index = slice(rows[0], rows[-1] + 1) if is_run else rows
        return replace(
            self,
            numbers=self.numbers[index],
            text={column: codes[index] for column, codes in self.text.items()},
            target=self.target.take(rows) if isinstance(self.target, Factor) else self.target,
            groups=self.groups and self.groups.take(rows),
            row_names=self.row_names and self.row_names.take(rows),
            beside={name: factor.take(rows) for name, factor in self.beside.items()},
            origin=rows + 1 if self.origin is None else self.origin[index],
        )


def text_columns(codes: Codes) -> dict[int, Codes]:
    """`Table.text` from a full matrix of word indices."""
    return {column: codes[:, column] for column in np.flatnonzero(codes.any(axis=0)).tolist()}


def column_values(X: Any, column: int) -> Floats:
    """One column of a dense or a sparse matrix."""
    values: Floats = X[:, column] if isinstance(X, np.ndarray) else X[:, [column]].toarray()[:, 0]
    return values


def rows_per_block(X: Floats) -> int:
    """How many rows to work on at a time, so that no copy of a whole matrix is held."""
    return max(1, 100_000 // X.shape[1])
