"""Finds the rows of totals and means that a spreadsheet has under its samples."""

import numpy as np

from fsbench.data.table import Factor, Indices, Table

_PLAIN = {"total", "totals", "grand total", "subtotal", "sum", "mean", "average", "avg", "median", "count"}
_PLAIN |= {"summe", "gesamt", "mittelwert", "moyenne", "somme", "promedio", "totale", "totaal"}
_ALL = _PLAIN | {"sd", "std", "stdev", "std dev", "standard deviation", "se", "sem", "cv", "variance", "n"}
_ALL |= {"min", "max", "minimum", "maximum", "range", "iqr", "25%", "50%", "75%"}
"""Alone, the others may be a name or a code."""


def summary_rows(table: Table, labels: Factor) -> Indices:
    """Rows called `Mean` or the like in the labels or the first column: at the end, or anywhere among ids."""
    first = next((column for column in range(len(table.names)) if column not in table.blank), 0)
    captions = [labels, *([table.row_names] if table.row_names else [])]
    if first in table.text and not _PLAIN.isdisjoint(map(_bare, table.words)):
        captions.append(table.factor(first))
    found = np.zeros(table.n_rows, dtype=bool)
    for column in captions:
        words = [level for level in column.words.values() if _bare(level) in _ALL]
        if _PLAIN.isdisjoint(map(_bare, words)):
            continue
        rows = column.rows_of(words)
        others = table.n_rows - len(rows)
        is_at_end = len(rows) == len(words) and rows[0] == others
        is_among_ids = column is not labels and len(column.entries) - len(words) >= max(10, 0.95 * others)
        found[rows] |= len(rows) < others and (is_at_end or is_among_ids)
    return np.flatnonzero(found)


def _bare(word: str) -> str:
    return word.lower().rstrip(":.")
