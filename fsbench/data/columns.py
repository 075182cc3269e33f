"""Decides what each column with words in it is: numbers, categories or dates."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from fsbench.data import spelling
from fsbench.data.column_faults import refuse_columns
from fsbench.data.id_names import MANY_SUBJECTS, is_id_name
from fsbench.data.limits import MAX_VALUES, refuse_above
from fsbench.data.table import Factor, Table
from fsbench.data.unreadable import MARKS, refuse_unreadable
from fsbench.errors import InputError
from fsbench.text import counted, first_few, quote

_MOST_CODES = 8


class ColumnReader:
    """Rewrites a dense table's matrix in place, so that it holds every column's values or level indices."""

    def __init__(self, table: Table, missing: list[str] | None) -> None:
        self.table = table
        self.markers = {spelling.canonical(marker) for marker in missing or ()}
        self.missing_text = spelling.ALWAYS_MISSING | (spelling.MAYBE_MISSING if missing is None else set())
        self.categories: dict[int, tuple[str, ...]] = {}
        self.dates: set[int] = set()
        self._remarks: dict[str, list[str]] = defaultdict(list)
        self._is_missing = np.fromiter(map(self._means_missing, table.words), bool)

    def _means_missing(self, word: str, absent: Collection[str] = spelling.MISSING_AMONG_NUMBERS) -> bool:
        return word.lower() in absent or (bool(self.markers) and spelling.canonical(word) in self.markers)

    def read(
        self, columns: Iterable[int], categorical: Collection[int], kept: Collection[int] | None
    ) -> None:
        """Given `kept`, any other column that is plainly an id is only added to the table's `ids`."""
        table, faults = self.table, {}
        has_marks = not MARKS.isdisjoint(table.words)
        for column in columns:
            try:
                if has_marks and column in table.text:
                    refuse_unreadable(table, table.factor(column))
                if column in categorical or column in table.declared:
                    self._read_categories(column, exact=True)
                elif column in table.text and not self._is_missing[table.text[column]].all():
                    self._read_words(column, may_be_id=kept is not None and column not in kept)
            except InputError as error:
                faults[table.name(column)] = str(error)
        refuse_columns(faults)
        for remark, names in self._remarks.items():
            table.notes.append(f"{remark}: {first_few(names)}.")

    def _is_long_list_of_names(self, column: int) -> bool:
        """Such a column is left out in any case, and a close look at each word would take long."""
        codes = self.table.text[column]
        if len(codes) < 1000 or not codes.all() or len(pd.unique(codes)) < len(codes):
            return False
        words = [self.table.words[code] for code in codes[:: len(codes) // 100]]
        return all(word[0].isalpha() and not spelling.DATE.fullmatch(word) for word in words)

    def _read_words(self, column: int, may_be_id: bool) -> None:
        table, codes = self.table, self.table.text[column]
        if may_be_id and self._is_long_list_of_names(column):
            table.ids.add(column)
            return
        used = pd.unique(codes[~self._is_missing[codes]])
        words = [table.words[code] for code in used]
        plain = table.numbers[:, column]
        has_numbers = not np.isnan(plain).all()
        if not has_numbers and _are_mostly_dates(words):
            self.dates.add(column)
            return
        are_truths = all(word.lower() in spelling.TRUTH for word in words)
        if are_truths and np.isin(plain[~np.isnan(plain)], (0, 1)).all():
            values = np.array([spelling.TRUTH[word.lower()] for word in words])
            self._remark("Read true and false as 1 and 0 in", column)
        else:
            values = np.array([self._number(word, column) for word in words])
        if not has_numbers and all(word[0].isalpha() for word in words) and np.isnan(values).all():
            self._read_categories(column, exact=False)
            return
        position = pd.Index(used).get_indexer(pd.Index(codes))
        numbers = np.where(position >= 0, values[position], plain)
        is_word = (position >= 0) & np.isnan(numbers)
        if not is_word.any():
            table.numbers[:, column] = numbers
            return
        numbers = numbers[~np.isnan(numbers)]
        # Ids such as 38 and 38b: as categories, they are then left out or stop the run.
        is_id = may_be_id and is_id_name(table.names[column]) and (numbers == np.floor(numbers)).all()
        if not (is_id and len(words) + len(np.unique(numbers)) >= MANY_SUBJECTS):
            self._refuse_stray_words(column, numbers, np.flatnonzero(is_word))
        self._read_categories(column, exact=False)

    def _number(self, word: str, column: int) -> float:
        if word[0].isalpha() and word[0] not in "iI":
            return np.nan
        with_point, with_comma = (spelling.read_number(word, mark) for mark in ".,")
        if with_point == with_comma:
            return np.nan if with_point is None else with_point
        if self._decimal is None and with_point is not None and with_comma is not None:
            row = int(np.argmax(self.table.text[column] == self.table.words.index(word)))
            raise InputError(f"{self.table.place(row, column)}: {spelling.two_readings(word)}")
        number = with_comma if self._decimal == "," else with_point
        return np.nan if number is None else number

    @cached_property
    def _decimal(self) -> str | None:
        return spelling.decimal_mark_of(self.table)

    def _refuse_stray_words(self, column: int, numbers: np.ndarray, word_rows: np.ndarray) -> None:
        """Stop where a column of measurements would become categories because of how some are written."""
        table = self.table
        codes, repeats = np.unique(table.text[column][word_rows], return_counts=True)
        words, distinct = [table.words[code] for code in codes], np.unique(numbers)
        # Such as 2, 3, 4 and 5more doors: a few whole numbers, and words that are all common.
        are_codes = len(distinct) <= _MOST_CODES and (distinct == np.floor(distinct)).all()
        if are_codes and repeats.min() >= max(5, 0.05 * table.n_rows):
            if len(numbers):
                self._remark("Read a mix of words and a few numbers as categories in", column)
            return
        have_units = len(words) > _MOST_CODES and all(map(spelling.MEASUREMENT.fullmatch, words))
        are_misspelt = all(spelling.read_number(word, "," if self._decimal != "," else ".") for word in words)
        if not (len(numbers) >= len(word_rows) or len(distinct) > len(words) or have_units or are_misspelt):
            return
        first = table.words[table.text[column][word_rows[0]]]
        others = f" and {counted(len(word_rows) - 1, 'more such cell')}" if len(word_rows) > 1 else ""
        raise InputError(
            f"{table.place(word_rows[0], column)}: found {quote(first)}{others} in a column of numbers. "
            + ("Its decimal mark is not the one that the rest of the file uses. " if are_misspelt else "")
            + "Correct it, list it in `missing` if it means no value, or name the column in `categorical` "
            "or `drop`."
        )

    def _read_categories(self, column: int, exact: bool) -> None:
        factor = self._text_of(column, exact)
        if not exact and (variants := spelling.spelling_variants(factor)):
            if spelling.case_may_matter(factor, variants):
                self._remark("Kept values apart that differ only in case, as it looks deliberate, in", column)
            else:
                factor = spelling.merged(factor, variants)
                self._remark("Merged values that differ only in case, spaces or a final period in", column)
        is_present = np.array([level != "" for level in factor.levels])
        self.table.numbers[:, column] = np.where(is_present, np.cumsum(is_present) - 1, np.nan)[factor.codes]
        self.categories[column] = tuple(filter(None, factor.levels))

    def _text_of(self, column: int, exact: bool = False) -> Factor:
        """The column as text, with "" for every missing value."""
        factor = self.table.factor(column)
        absent = spelling.missing_where_declared(factor) if factor.declared else self.missing_text
        if not factor.declared and any(x.lower() in absent & spelling.MAYBE_MISSING for x in factor.levels):
            others = [level for level in factor.levels if not self._means_missing(level, absent)]
            # NA may be North America among words, but not among numbers.
            if exact and not (others and all(map(spelling.is_number_or_truth, others))):
                absent = spelling.ALWAYS_MISSING
            elif not exact and "NA" in factor.levels and all(len(x) <= 3 and x.isupper() for x in others):
                self._remark("Read NA as missing (`categorical` would make it a category) in", column)
        return factor.renamed(["" if self._means_missing(x, absent) else x for x in factor.levels])

    def read_dates(self, column: int) -> None:
        """Store a column of dates as days since 1970."""
        factor = self._text_of(column)
        texts = pd.Series([None if self._means_missing(level) else level for level in factor.levels])
        dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        if len(unread := texts[dates.isna() & texts.notna()]):
            raise InputError(
                f"{self.table.place(factor.rows_of(unread)[0], column)}: {quote(unread.iloc[0])} cannot be "
                "kept as a date, since other spellings may be read in two ways. Write dates as 2024-01-31."
            )
        days = (dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
        self.table.numbers[:, column] = days.to_numpy(dtype=float, na_value=np.nan)[factor.codes]
        self.table.notes.append(f"Read the dates in {quote(factor.name)} as days since 1970.")

    def blank_marked_numbers(self) -> None:
        """Make numbers listed in `missing`, such as -999, missing."""
        numbers = [x for marker in self.markers if (x := spelling.read_number(marker, ".")) is not None]
        if numbers:
            is_marked = np.isin(self.table.numbers, numbers)
            is_marked[:, list(self.categories)] = False
            self.table.numbers[is_marked] = np.nan

    def _remark(self, remark: str, column: int) -> None:
        self._remarks[remark].append(self.table.name(column))


def read_columns(
    table: Table,
    columns: list[int],
    categorical: set[int],
    missing: list[str] | None,
    kept: set[int] | None = None,
) -> ColumnReader:
    """Read these columns in place. A sparse table is made dense only if it has gaps or categories."""
    reader = ColumnReader(table, missing)
    if table.is_sparse:
        markers = [spelling.read_number(marker, ".") for marker in missing or ()]
        has_gaps = np.isnan(table.numbers.data).any() or any(marker is not None for marker in markers)
        if not has_gaps and (categorical | set(table.text)).isdisjoint(columns):
            return reader
        advice = "It is sparse, but missing values and categorical columns need every cell in memory."
        refuse_above(MAX_VALUES, table.n_rows * len(table.names), "cells", advice)
        table.numbers = table.numbers.toarray()
        for column in table.text:
            table.numbers[:, column] = np.nan
    reader.read(columns, categorical, kept)
    reader.blank_marked_numbers()
    return reader


def set_aside_columns(table: Table, kept: Collection[int], taken: Collection[int | None]) -> set[int]:
    """The columns that the source declares to be no features. They are named in the table's notes."""
    by_reason = defaultdict(list)
    for column, reason in table.set_aside.items():
        if column not in kept and column not in taken:
            by_reason[reason].append(column)
    for reason, columns in by_reason.items():
        table.notes.append(
            f"Left out {first_few(map(table.name, columns))}: {reason}. `keep` overrides this."
        )
    return {column for columns in by_reason.values() for column in columns}


def _are_mostly_dates(words: list[str]) -> bool:
    """A few remarks such as `unknown` do not turn dates into categories."""
    others = (word for word in words if not spelling.DATE.fullmatch(word))
    return next(islice(others, len(words) // 5, None), None) is None
