"""Reads a column as the numbers to predict, or says why it cannot be."""

import numpy as np

from fsbench.data import spelling
from fsbench.data.table import Factor, Floats, Table
from fsbench.errors import InputError
from fsbench.text import first_few, quote


def likely_targets(table: Table) -> str:
    """A sentence that lists columns which could be a numeric target."""
    last = len(table.names) - 1
    numeric = [c for c in dict.fromkeys([last, 0, *range(min(last, 100))]) if c not in table.text][:5]
    if not numeric:
        return "No column holds only numbers. If the target is in another file, name it in `labels`."
    return f"Columns of numbers: {', '.join(f'{quote(table.name(c))} (column {c + 1})' for c in numeric)}."


def read_numbers(table: Table, column: Factor) -> Floats:
    numbers = [spelling.read_number(level, ".") for level in column.levels]
    values = np.array(numbers, dtype=float)
    if words := [level for level, value in zip(column.levels, values, strict=True) if not np.isfinite(value)]:
        raise InputError(
            f"{table.place(column.rows_of(words)[0])}: the target {quote(column.name)} holds "
            f"{first_few(words)}, and regression needs numbers. Correct those rows, or leave them out with "
            "`missing`; for classes, set `task: classification`."
        )
    return values[column.codes]
