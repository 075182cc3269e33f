"""Cells that hold no usable value. Readers mark them, and they stop a run only in a column that is used."""

from fsbench.data.table import Factor, Table
from fsbench.errors import InputError
from fsbench.text import quote

NESTED = "<nested values>"
UNCALCULATED = "<formula without a result>"
_CAUSES = {
    NESTED: "lists or other nested values. Give each its own column, or name it in `drop`.",
    UNCALCULATED: (
        "formulas that were never calculated, so the file has no results for them. Open it in a spreadsheet "
        "program, recalculate and save it, or name the column in `drop`."
    ),
}
MARKS = frozenset(_CAUSES)


def refuse_unreadable(table: Table, column: Factor) -> None:
    for mark, cause in _CAUSES.items():
        if mark in column.words.values():
            raise InputError(
                f"column {quote(column.name)} ({table.places(column.rows_of([mark]))}) holds {cause}"
            )
