"""Reads one column that says something about the rows, such as their time, without changing the table."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from fsbench.data import spelling
from fsbench.data.columns import read_columns
from fsbench.data.memory import table_of
from fsbench.data.references import ColumnFinder, loose
from fsbench.data.table import Factor, Floats, Table
from fsbench.errors import InputError
from fsbench.text import first_few, quote

_IN_DIGITS = ("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%Y %m %d", "%m %Y")
_WITH_MONTH_NAME = (
    "%d %b %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d%b%Y",
    "%d%b%y",
    "%b %d, %Y",
    "%b %d %Y",
    "%b %Y",
    "%b-%Y",
)
_DAY_FORMATS = [
    *(form.replace(" ", separator) for form, separator in product(_IN_DIGITS, "/-.")),
    *(form.replace("%b", month) for form, month in product(_WITH_MONTH_NAME, ("%b", "%B"))),
]
_CLOCK_FORMATS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", ":%H:%M:%S")
_YEAR_2000 = 10_957
_PACKED_FORMATS = {
    6: ("%y%m%d", "%Y%m", "%d%m%y", "%m%d%y", "%m%Y"),
    8: ("%Y%m%d", "%d%m%Y", "%m%d%Y"),
    12: ("%d%m%Y%H%M", "%m%d%Y%H%M"),
    14: ("%d%m%Y%H%M%S", "%m%d%Y%H%M%S"),
}
"""By their number of digits, the dates that are whole numbers."""


def single_column(table: Table, reference: str | int) -> tuple[Table, int | None]:
    """A table of that column alone, and its place in the whole one unless it is kept beside it."""
    finder = ColumnFinder(table.names, table.blank)
    beside = table.beside.get(str(reference))
    if beside is None and not finder.matches(reference):
        others = (table.target, table.groups, table.row_names)
        named = [f for f in others if isinstance(f, Factor) and loose(f.name) == loose(str(reference))]
        beside = named[0] if named else None
    if beside is not None:
        alone = table_of(pd.DataFrame({beside.name: np.array(beside.levels, dtype=object)[beside.codes]}))
        return replace(alone, origin=table.origin, origin_unit=table.origin_unit), None
    column = finder.one(reference)
    text = {0: table.text[column]} if column in table.text else {}
    numbers = table.values(column).copy()[:, None]
    if text:
        numbers[text[0] > 0] = np.nan  # a sparse table holds 0 there
    alone = Table([table.name(column)], numbers, text, table.words, decimal=table.decimal)
    return replace(alone, origin=table.origin, origin_unit=table.origin_unit), column


def texts_of(alone: Table, missing: list[str] | None, absent: frozenset[str]) -> Factor:
    """The column as text, with "" for what `missing` lists and for these words."""
    factor, markers = alone.factor(0), set(map(spelling.canonical, missing or ()))
    return factor.renamed(
        [
            "" if x.lower() in absent or (markers and spelling.canonical(x) in markers) else x
            for x in factor.levels
        ]
    )


def amounts_of(alone: Table, missing: list[str] | None) -> tuple[Floats, bool]:
    """The column as numbers, with NaN where one is missing, and whether they are days since 1970."""
    copy = replace(alone, numbers=alone.numbers.copy(), notes=[])
    reader = read_columns(copy, [0], set(), missing)
    if not (reader.dates or reader.categories):
        _refuse_dates_out_of_order(alone, copy.values(0))
        return copy.values(0), False
    factor = texts_of(alone, missing, spelling.MISSING_AMONG_NUMBERS)
    return _days(alone, factor)[factor.codes], True


def _refuse_dates_out_of_order(alone: Table, values: Floats) -> None:
    values = np.unique(values[np.isfinite(values)])
    readings = packed_readings(values)
    if any((np.diff(days) < 0).any() for days in readings.values()) and not _has_year_first(values, readings):
        raise InputError(
            f"{quote(alone.name(0))} may hold dates written as numbers, such as {values[-1]:.14g}, whose "
            "order is not that of the numbers. Write dates as 2024-01-31, and other times as days from 0."
        )


def _has_year_first(values: Floats, readings: dict[str, Floats]) -> bool:
    """230105 may also be the 23rd of January 2005, unless its last digits take nearly every day's value."""
    if "%y%m%d" in readings and len(np.unique(values % 100)) >= 28:
        return bool(np.ptp(readings["%y%m%d"]) <= min(map(np.ptp, readings.values())))
    return any(form.startswith("%Y") and (np.diff(days) >= 0).all() for form, days in readings.items())


def packed_readings(values: Floats) -> dict[str, Floats]:
    """Distinct numbers such as 31012024, 1.2024 or 2024.11 as times, in each form that fits them all."""
    if not len(values) or not np.isfinite(values).all() or values.min() <= 0:
        return {}
    if not (values % 1).any():
        digits = len(f"{values.max():.0f}") + len(f"{values.max():.0f}") % 2
        spellings = [(f"{{:0{digits}.0f}}", form) for form in _PACKED_FORMATS.get(digits, ())]
    elif values.max() > 54:
        spellings = [("{:.2f}", "%Y.%m"), ("{:.10g}", "%Y.%m")]
    else:
        spellings = [("{:.4f}-1", "%W.%Y-%w")]
    readings: dict[str, Floats] = {}
    for pattern, form in spellings:
        for some in (values[:: len(values) // 20 + 1], values):  # a few rule out most forms
            days = days_since_1970([pattern.format(value) for value in some], form)
            if not (np.abs(days - _YEAR_2000) < 100 * 366).all():
                break
        else:
            readings.setdefault(form, days)
    return readings


def days_since_1970(texts: list[str], form: str = "ISO8601") -> Floats:
    """NaN for a text that is no date of this form."""
    dates = pd.to_datetime(pd.Series(texts, dtype=object), format=form, utc=True, errors="coerce")
    days = (dates - pd.Timestamp("1970-01-01", tz="UTC")).dt.total_seconds() / 86_400
    return np.asarray(days.to_numpy(dtype=float, na_value=np.nan))


def date_readings(texts: list[str], example: str) -> list[Floats]:
    """The texts as days since 1970, in each form that fits the example."""
    forms = ["ISO8601"]
    if np.isnan(days_since_1970([example])[0]):
        forms = [day + clock for day, clock in product(_DAY_FORMATS, _CLOCK_FORMATS)]
        forms = [form for form in forms if not np.isnan(days_since_1970([example], form)[0])]
    return [_in_this_century(days_since_1970(texts, form), form) for form in forms]


def _in_this_century(days: Floats, form: str) -> Floats:
    """A year of two digits that lies far ahead is of another century or, if it stands first, a day."""
    latest = (pd.Timestamp.now() - pd.Timestamp(0)).days + (366 if form.startswith("%y") else 3653)
    return np.where(days > latest, np.nan, days) if "%y" in form else days


def _days(alone: Table, factor: Factor) -> Floats:
    """Each level's day. All must have one form, and every form that fits them all must give the same days."""
    is_given = np.array([level != "" for level in factor.levels])
    readings = date_readings(factor.levels, factor.levels[int(is_given.argmax())])
    whole = [days for days in readings if not np.isnan(days[is_given]).any()]
    if not whole:
        best = min(readings, key=lambda days: np.isnan(days).sum(), default=np.full(len(is_given), np.nan))
        unread = [factor.levels[level] for level in np.flatnonzero(np.isnan(best) & is_given)]
        raise InputError(
            f"{alone.place(factor.rows_of(unread)[0], 0)}: {first_few(unread, 3)} cannot be put in order. "
            "The column must hold numbers, or dates that are all written alike and whose century is clear, "
            "best as 2024-01-31."
        )
    for other in whole[1:]:
        if len(differing := np.flatnonzero((other != whole[0]) & is_given)):
            level = factor.levels[differing[0]]
            raise InputError(
                f"{alone.place(factor.rows_of([level])[0], 0)}: the date {quote(level)} can be read in two "
                "ways, and no other row shows which is meant. Write dates as 2024-01-31."
            )
    return whole[0]
