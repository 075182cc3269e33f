"""Finds columns that name a row rather than measure it. In a sorted file they give the label away."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from fsbench.data.guards.concern import Concern, subject_advice
from fsbench.data.id_names import ID_NAME, MANY_SUBJECTS, is_id_name
from fsbench.data.table import Floats, Indices, Table, spell
from fsbench.data.values import CODE
from fsbench.text import quote

_POSSIBLE_ID_NAME = re.compile(
    r"[efips]id|.*(barcode|accession|nummer)|.*[\W_]((?-i:[Nn]o)|nr|#)\.?|animal|mouse|rat|donor|specimen",
    re.IGNORECASE,
)
_SUBJECT_ID_NAME = re.compile(r"(sample|subject|patient|participant)[\W_]*id", re.IGNORECASE)
"""Only under such a name is 12.1 an id."""
_ANY_ID_NAME = re.compile(f"{ID_NAME.pattern}|{_POSSIBLE_ID_NAME.pattern}", re.IGNORECASE)
_DATE_NAME = re.compile(r"(.*[\W_])?(date|datum|datetime|timestamp|dob)([\W_].*)?|.*(?-i:[a-z]Date)", re.I)
_DATE_DIGITS = re.compile(r"(19|20)\d\d(0[1-9]|1[012])(0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?")
_COUNTER_NAME = re.compile(r"index|idx|no\.?|nr\.?|#|x|\.\.\.1|s\.? ?no\.?", re.IGNORECASE)
DATES = "dates or times"
_NEARLY_ALL = 0.95
_FEWEST_ROWS = 5
_FEWEST_ROWS_UNORDERED = 20


@np.errstate(over="ignore", invalid="ignore")
def find_identifiers(
    table: Table,
    columns: Sequence[int],
    categories: Mapping[int, Sequence[str]],
    kept: Collection[int],
    strata: Indices,
    holds_out_rows: bool,
) -> tuple[dict[int, str], dict[int, Concern]]:
    """The columns that are no features, each with what it is, and those that may name repeated subjects."""
    if table.n_rows < _FEWEST_ROWS:
        return {}, {}
    found = dict.fromkeys(_numeric_dates(table, set(columns) - set(categories)), DATES)
    subjects = {}
    named = {c for c in columns if table.names[c] and _ANY_ID_NAME.fullmatch(table.names[c])}
    candidates = {*categories, *named, *_whole_and_varied(table).tolist()} - set(found)
    shuffled = []
    for column in (c for c in columns if c in candidates):
        values = table.values(column)
        known = np.isfinite(values)
        values = values[known]
        is_text = column in categories
        if not len(values) or ((values % 1).any() and not _SUBJECT_ID_NAME.fullmatch(table.names[column])):
            continue
        distinct = len(pd.unique(values))
        is_distinct = distinct >= _NEARLY_ALL * len(values) and len(values) > table.n_rows / 2
        has_id_name = is_id_name(table.names[column])
        may_be_id = is_text or column in named
        if not is_text and _counts_rows(values, table.n_rows, len(columns)):
            found[column] = "a row counter"
        elif is_distinct and (may_be_id or _is_index_column(table, column) or _is_padded(table, column)):
            repeats = len(values) - distinct
            found[column] = "an id" + (f" that repeats in {repeats:,} of the rows" if repeats else "")
        elif (
            (is_text and _is_very_many(distinct, table.n_rows))
            or (has_id_name and distinct >= MANY_SUBJECTS)
            or (may_be_id and _is_nested_in_strata(values, strata[known]))
        ):
            name = table.name(column)
            cause = f"has {distinct:,} different values in {table.n_rows:,} rows, as subjects' names do"
            advice = subject_advice("categorical" if is_text else "keep", holds_out_rows)
            subjects[column] = Concern(f"Column {quote(name)} {cause}", advice, column=name)
        elif is_distinct and len(values) >= _FEWEST_ROWS_UNORDERED and _is_like_row_numbers(values):
            shuffled.append(column)
        elif column == 0 and not table.names[0] and distinct == table.n_rows >= 20 and not is_text:
            is_alone = len(candidates - set(categories)) == 1
            found |= {column: "an id"} if is_alone and values.min() >= 1000 else {}
    # Many such columns are ranks, which are real features.
    if len(set(shuffled).difference(kept)) <= 2:
        for column in shuffled:
            values = table.values(column)
            is_dense = np.nanmax(values) - np.nanmin(values) < 5 * len(values)
            found[column] = "a row counter" if is_dense else "whole numbers that rise in every row, as ids do"
    return found, subjects


def _whole_and_varied(table: Table) -> Indices:
    """Columns whose first rows could be a counter's, which spares a close look at all the others."""
    if table.is_sparse:
        filled = np.bincount(table.numbers.indices, minlength=len(table.names))
        return np.flatnonzero(filled >= 0.9 * (table.n_rows - 1))
    head = np.sort(table.numbers[:40], axis=0)
    counts = (np.diff(table.numbers[:40], axis=0) == 1).mean(axis=0) >= 0.9  # even if it starts again
    is_whole = ((head == np.floor(head)) | np.isnan(head)).all(axis=0)
    return np.flatnonzero(is_whole & (counts | ((head[1:] > head[:-1]).mean(axis=0) >= 0.8)))


def _counts_rows(values: Floats, rows: int, width: int) -> bool:
    """Whether nearly every step is 1, up or down, or every step is the same."""
    # Among thousands of columns, a short run of counts turns up by chance.
    if len(values) < max(0.9 * rows, _FEWEST_ROWS if width < 100 else 10):
        return False
    steps = np.diff(values)
    is_regular = len(values) >= _FEWEST_ROWS_UNORDERED and steps[0] != 0 and (steps == steps[0]).all()
    return bool(is_regular or max(np.mean(steps == 1), np.mean(steps == -1)) >= 0.9)


def _is_like_row_numbers(values: Floats) -> bool:
    """Whether these are the numbers of rows that were shuffled, or of which some were removed."""
    return bool((np.diff(values) > 0).all() or np.ptp(values) < len(values) * 1.25)


def _is_padded(table: Table, column: int) -> bool:
    return column in table.text and any(re.match(CODE, table.words[c]) for c in table.text[column][:200])


def _is_nested_in_strata(values: Floats, strata: Indices) -> bool:
    """Whether each stratum has several values of its own, as it has subjects, beyond chance."""
    codes, distinct = pd.factorize(values)
    shares = np.bincount(strata) / len(strata)
    if len(distinct) <= 2 * len(shares) or len(pd.unique(codes * len(shares) + strata)) > len(distinct):
        return False
    return bool((shares ** np.bincount(codes)[:, None]).sum(axis=1).prod() < 1e-5)


def _numeric_dates(table: Table, columns: set[int]) -> list[int]:
    """Dates as 20240131, or under a date's name as the days or seconds that Excel, SAS and Unix count."""
    if table.is_sparse:
        return []
    lowest = np.fmin.reduce(table.numbers[:20], axis=0)
    return [
        column
        for column in np.flatnonzero(lowest > 1000).tolist()
        if column in columns
        and (
            _DATE_NAME.fullmatch(table.names[column])
            or (
                lowest[column] > 19e6
                and all(_DATE_DIGITS.fullmatch(spell(x)) for x in table.values(column) if x == x)
            )
        )
    ]


def _is_index_column(table: Table, column: int) -> bool:
    """Whether this is a first column as pandas and R write their row names."""
    name = table.names[column]
    return column == 0 and (bool(_COUNTER_NAME.fullmatch(name)) if name else any(table.names))


def _is_very_many(distinct: int, rows: int) -> bool:
    return distinct > 60 or (distinct > 20 and distinct > rows / 8)
