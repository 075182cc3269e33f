"""Explains a target that was not found because the samples are columns."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from fsbench.data.references import loose
from fsbench.data.spec import DatasetSpec
from fsbench.data.table import Table, spell
from fsbench.errors import InputError
from fsbench.text import first_few, option_value, quote


@contextmanager
def advising_transpose(table: Table, spec: DatasetSpec) -> Iterator[None]:
    """Reword an error about the target, if a row of the table looks like the labels."""
    try:
        yield
    except InputError as error:
        if error.at[:1] != ("target",) or spec.transpose or table.target is not None:
            raise
        for name, *values in _candidate_rows(table, spec):
            present = [value for value in values if value]
            levels = list(dict.fromkeys(present))
            if not name or len(levels) < 2:
                continue
            repeats = len(levels) <= len(present) / 2
            if spec.target is None and repeats and name[0].isalpha() and _stands_out(len(levels), table):
                raise InputError(
                    f"{error} If the samples are columns and the row {quote(name)} holds their labels, set "
                    f"`transpose` and `target: {option_value(name)}`.",
                    error.at,
                ) from error
            if loose(name) == loose(str(spec.target)) and (repeats or name not in table.names):
                raise InputError(
                    f"{quote(name)} names a row ({first_few(levels)}), so the samples are columns. Set "
                    "`transpose`.",
                    error.at,
                ) from error
        raise


def _stands_out(levels: int, table: Table) -> bool:
    """Whether a row with this many different values is unlike a row of measurements."""
    return (
        not table.is_sparse and len(np.unique(table.numbers[table.n_rows // 2])) > 2 * levels and levels <= 10
    )


def _candidate_rows(table: Table, spec: DatasetSpec) -> Iterator[list[str]]:
    """The rows above the data, and the one that `target` names or else the first and the last."""
    yield from table.rows_above
    if table.is_sparse or not (table.text or table.row_names):
        return
    names = table.row_names or table.factor(min(table.text))
    rows = np.array([0, table.n_rows - 1])
    if spec.target is not None:
        rows = names.rows_of(level for level in names.levels if loose(level) == loose(str(spec.target)))
    for row in rows.tolist() if len(rows) <= 2 else []:
        values = [spell(number) for number in table.numbers[row].tolist()]
        for column, codes in table.text.items():
            values[column] = table.words[codes[row]] or values[column]
        yield [names.levels[names.codes[row]], *values[0 if table.row_names else min(table.text) + 1 :]]
