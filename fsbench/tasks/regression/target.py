"""Reads a column as the numbers to predict, or says why it cannot be."""

import numpy as np
import pandas as pd

from fsbench.data import spelling
from fsbench.data.limits import MAX_MAGNITUDE, MIN_SPREAD
from fsbench.data.table import Factor, Floats, Indices, Table, spell
from fsbench.errors import InputError
from fsbench.text import counted, first_few, quote

_CODES_FOR_MISSING = [sign * (10.0**digits - 1) for sign in (-1, 1) for digits in range(1, 10)]
_FEWEST_VALUES_SUGGESTED = 3
_FEWEST_BESIDE_A_CODE = 10


def likely_targets(table: Table) -> str:
    """A sentence that lists columns which could be a numeric target."""
    last = len(table.names) - 1
    found = [
        f"{quote(table.name(column))} (column {column + 1})"
        for column in dict.fromkeys([last, *range(min(last, 100))])
        if np.isfinite(pd.unique(table.values(column))).sum() >= _FEWEST_VALUES_SUGGESTED
    ][:5]
    if not found:
        return "No column holds varied numbers. If the target is in another file, name it in `labels`."
    return f"Columns of numbers: {', '.join(found)}."


def rows_without_number(table: Table, column: Factor, missing: list[str] | None) -> Indices:
    """The rows that are blank, or hold a word such as NA or a value that `missing` lists."""
    markers, numbers = {spelling.canonical(marker) for marker in missing or ()}, _numbers(table, column)
    listed = [x for marker in markers if (x := spelling.read_number(marker, ".")) is not None]
    is_absent = np.isin(numbers, listed)
    for level, word in column.words.items():
        is_absent[level] |= word.lower() in spelling.MISSING_AMONG_NUMBERS
        is_absent[level] |= bool(markers) and spelling.canonical(word) in markers
    _check_codes(table, column.name, np.where(is_absent, np.nan, numbers)[column.codes], missing)
    return np.flatnonzero(is_absent[column.codes])


def read_numbers(table: Table, column: Factor) -> Floats:
    """Each row's number, from a column with no gaps."""
    y, name = _numbers(table, column)[column.codes], quote(column.name)
    if len(worded := np.flatnonzero(np.isnan(y))):
        raise InputError(_about_words(table, column, worded))
    if len(huge := np.flatnonzero(np.abs(y) > MAX_MAGNITUDE)):
        raise InputError(
            f"{table.places(huge)}: the target {name} is {y[huge[0]]:g}, too large to compute with; the "
            f"limit is {MAX_MAGNITUDE:g}. Correct or rescale it, or leave such rows out with "
            f"`missing: [{spell(y[huge[0]])}]`."
        )
    return y


def check_numbers(table: Table, column: Factor, y: Floats) -> None:
    """Refuse a target that leaves nothing to predict, and note one that may be classes."""
    name, low, high = quote(column.name), y.min(), y.max()
    if low == high:
        raise InputError(f"the target {name} is {low:g} in every row. {likely_targets(table)}")
    if high - low < MIN_SPREAD:
        raise InputError(
            f"the target {name} varies by only {high - low:g}, too little to compute with; the limit is "
            f"{MIN_SPREAD:g}. Rescale it, or take its logarithm."
        )
    advice = "It is predicted as a number; for classes, set `task: classification`."
    if ((y == low) | (y == high)).all():
        table.notes.append(f"The target {name} is always {low:g} or {high:g}, as classes are. {advice}")
    elif column.declared:
        table.notes.append(f"The target {name} is declared to hold categories. {advice}")


def _numbers(table: Table, column: Factor) -> Floats:
    """Each level's number, or NaN."""
    numbers = column.numbers()
    words = {level: word for level, word in column.words.items() if word}
    mark = column.decimal or spelling.decimal_mark(numbers, words.values())
    if mark is None and (unsure := [word for word in words.values() if _has_two_readings(word)]):
        mark = spelling.decimal_mark_of(table)
        if mark is None:
            place = table.place(column.rows_of(unsure)[0])
            raise InputError(
                f"{place}, in the target {quote(column.name)}: {spelling.two_readings(unsure[0])}"
            )
    numbers[list(words)] = [spelling.read_number(word, mark or ".") for word in words.values()]
    return numbers


def _has_two_readings(word: str) -> bool:
    """Such as 1,234. Where nothing speaks for commas, 1.234 has its usual meaning."""
    return "," in word and None not in (spelling.read_number(word, mark) for mark in ".,")


def _about_words(table: Table, column: Factor, rows: Indices) -> str:
    words, name = column.take(rows).levels, quote(column.name)
    if all(map(spelling.DATE.fullmatch, words)) and 2 * len(rows) > table.n_rows:
        return (
            f"the target {name} holds dates or times ({first_few(words, 3)}), and regression needs numbers. "
            "Add a column with the time since some start, and name that in `target`."
        )
    if len(rows) == table.n_rows and not any(map(spelling.MEASUREMENT.fullmatch, words)):
        return (
            f"the target {name} holds words ({first_few(words)}), and regression needs numbers. If they are "
            f"classes, set `task: classification`. {likely_targets(table)}"
        )
    cause = ""
    if any(spelling.read_number(words[0], mark) is not None for mark in ".,"):
        cause = "Its decimal mark is not the one that the others use. "
    elif words[0][0] in "<>\u2264\u2265":
        cause = "A limit is no value, and leaving such rows out trims the range that is scored. "
    others = f" and {counted(len(rows) - 1, 'more such cell')}" if len(rows) > 1 else ""
    return (
        f"{table.place(rows[0])}: found {quote(words[0])}{others} in the target {name}, which must hold "
        f"plain numbers. {cause}Write a number, or list it in `missing` to leave such rows out."
    )


def _check_codes(table: Table, name: str, y: Floats, missing: list[str] | None) -> None:
    """One value such as -999 among the others would outweigh them all in a squared error."""
    is_suspect = np.isin(y, _CODES_FOR_MISSING)
    others = y[np.isfinite(y) & ~is_suspect]
    if not is_suspect.any() or len(others) < _FEWEST_BESIDE_A_CODE:
        return
    low, high, codes = others.min(), others.max(), []
    for code, times in zip(*np.unique(y[is_suspect], return_counts=True), strict=True):
        is_far = max(low - code, code - high) > high - low and code != 9
        # A long tail also has a value far from the others, but seldom twice.
        if (is_far and (times > 1 or abs(code) > 99)) or code < 0 <= low:
            codes.append(code)
    if not codes:
        return
    shown = ", ".join(map(spell, codes))
    found = (
        f"target {quote(name)} holds {shown} ({table.places(np.flatnonzero(np.isin(y, codes)))}), while its "
        f"other values run from {low:g} to {high:g}"
    )
    if missing is None:
        raise InputError(
            f"the {found}. Set `missing: [{shown}]` if that means no value, or `missing: [NA]` to keep it."
        )
    table.notes.append(f"The {found}. That counts as a number, since `missing` does not list it.")
