"""Tables from DataFrames, arrays and sparse matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from fsbench.data.limits import check_shape
from fsbench.data.table import Entry, Factor, Table, Vocabulary
from fsbench.data.unreadable import NESTED
from fsbench.data.values import ValueParser, value_text
from fsbench.errors import InputError


def table_of(data: Any, names: Sequence[object] | None = None) -> Table:
    """A table that shares no memory with `data`."""
    if isinstance(data, dict):
        data = pd.DataFrame(data)
    elif hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if isinstance(data, pd.DataFrame):
        table = _from_frame(data)
        # Unnamed whole numbers are only the positions that the rows once had.
        if data.index.nlevels == 1 and (data.index.name or data.index.dtype.kind not in "iu"):
            table.row_names = factor_of(data.index.to_series(), str(data.index.name or "sample"), len(data))
    elif hasattr(data, "tocsr"):
        table = _from_sparse(data)
    else:
        table = _from_array(data)
    if names is not None:
        if len(names) != len(table.names):
            raise InputError(f"there are {len(names):,} feature names for {len(table.names):,} columns.")
        table.names = [value_text(name) for name in names]
    return table


def factor_of(values: Any, name: str, rows: int) -> Factor:
    """One label or subject per row, from a list, an array or a Series."""
    if not isinstance(values, pd.Series | pd.Categorical):
        array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
        if isinstance(values, np.ma.MaskedArray):
            array = np.array(values.tolist(), dtype=object)
        if array.ndim == 0 or array.size != max(array.shape):
            raise InputError(f"`{name}` must hold one value per row, but its shape is {array.shape}.")
        values = array.ravel()
    if len(values) != rows:
        raise InputError(f"`{name}` has {len(values):,} values for {rows:,} rows. Give one per row.")
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    levels = _entries(distinct)
    return Factor(name, codes, levels, isinstance(values.dtype, pd.CategoricalDtype)).renamed(levels)


def _entries(distinct: Any) -> list[Entry]:
    if distinct.dtype.kind != "f" or isinstance(distinct.dtype, pd.CategoricalDtype):
        return [value_text(value) for value in distinct]
    return [value if value is not pd.NA and value == value else "" for value in distinct]


def append_table(table: Table, more: Table) -> range:
    """Put the columns of a dense table after a table's own. Returns where they stand."""
    from scipy import sparse

    start, numbers = len(table.names), more.numbers.copy()
    vocabulary = Vocabulary()
    vocabulary.update((word, code) for code, word in enumerate(table.words))
    recoded = vocabulary.encode(more.words)
    for column, codes in more.text.items():
        table.text[start + column] = recoded[codes]
        if table.is_sparse:  # where NaN would be taken for a gap, which needs a dense table
            numbers[codes > 0, column] = 0
    if table.is_sparse:
        table.numbers = sparse.hstack([table.numbers, sparse.csr_array(numbers)], format="csr")
    else:
        table.numbers = np.hstack([table.numbers, numbers])
    table.names, table.words = [*table.names, *more.names], list(vocabulary)
    table.declared |= {start + column for column in more.declared}
    return range(start, len(table.names))


def append_factor(table: Table, factor: Factor) -> None:
    append_table(table, table_of({factor.name: np.array(factor.levels, dtype=object)[factor.codes]}))


def _from_array(data: Any) -> Table:
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise InputError("the rows differ in length. Give every row a value for each column.") from error
    if array.ndim != 2:
        raise InputError(f"the data must be a table of rows by columns, but its shape is {array.shape}.")
    check_shape(*array.shape)
    if array.dtype.kind not in "biuf":
        table = _from_frame(pd.DataFrame(array))
        table.names = [""] * array.shape[1]
        return table
    numbers = np.array(array, dtype=np.float64, order="C")
    if isinstance(data, np.ma.MaskedArray):
        numbers[np.ma.getmaskarray(data)] = np.nan
    return Table([""] * array.shape[1], numbers)


def _from_sparse(matrix: Any) -> Table:
    from scipy.sparse import csr_array

    rows, columns = matrix.shape
    check_shape(rows, columns, matrix.nnz)
    numbers = csr_array(matrix, dtype=np.float64, copy=True)
    numbers.sum_duplicates()
    numbers.eliminate_zeros()
    return Table([""] * columns, numbers)


def _from_frame(frame: pd.DataFrame) -> Table:
    names = [
        " ".join(map(value_text, name)).strip() if isinstance(name, tuple) else value_text(name)
        for name in frame.columns
    ]
    dtypes = list(frame.dtypes)
    if dtypes and all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in dtypes):
        return table_of(frame.sparse.to_coo(), names)  # type: ignore[attr-defined,unused-ignore]
    check_shape(*frame.shape)
    if any(types.is_complex_dtype(dtype) for dtype in set(dtypes)):
        raise InputError("the data holds complex numbers. Give their parts or magnitudes as real columns.")
    is_numeric = np.array([dtype.kind in "biuf" for dtype in dtypes], dtype=bool)
    table = Table(names, np.empty(frame.shape))
    table.numbers[:, ~is_numeric] = np.nan
    # A few columns at a time, since pandas makes a copy of what it converts.
    for columns in np.array_split(np.flatnonzero(is_numeric), min(frame.size // 1_000_000, 8) + 1):
        table.numbers[:, columns] = frame.iloc[:, columns].to_numpy(dtype=np.float64, na_value=np.nan)
    whole = np.flatnonzero([dtype.kind in "iu" for dtype in dtypes])
    is_numeric[whole] = ~(np.abs(table.numbers[:200, whole]) >= 1e15).any(axis=0)  # ids with too many digits
    vocabulary = Vocabulary()
    for column in np.flatnonzero(~is_numeric).tolist():
        try:
            factor = factor_of(frame.iloc[:, column], names[column], len(frame))
        except TypeError:
            factor = Factor(names[column], np.zeros(len(frame), np.intp), [NESTED])
        if factor.declared:
            table.declared.add(column)
            codes = vocabulary.encode(factor.levels)
        else:
            numbers, codes = ValueParser(vocabulary).parse_texts(factor.levels, may_be_codes=True)
            # Texts such as 1.1 and 1.10 stay words until it is known whether they are numbers or categories.
            if (alike := pd.Series(numbers).duplicated(keep=False).to_numpy() & ~np.isnan(numbers)).any():
                numbers, codes = (
                    np.where(alike, np.nan, numbers),
                    np.where(alike, vocabulary.encode(factor.levels), codes),
                )
            table.numbers[:, column] = numbers[factor.codes]
        table.text[column] = codes[factor.codes]
    table.words = list(vocabulary)
    return table
