"""Spreadsheets: xlsx, xls and ods."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fsbench.data import limits
from fsbench.data.readers.filling import TableFiller
from fsbench.data.readers.formulas import column_number, uncalculated_cells
from fsbench.data.readers.layout import Row, filled, find_decimal, find_layout
from fsbench.data.readers.orange import find_orange_header
from fsbench.data.readers.splitting import Rows
from fsbench.data.references import loose
from fsbench.data.spec import DatasetSpec
from fsbench.data.table import Table
from fsbench.data.unreadable import UNCALCULATED
from fsbench.data.values import value_text
from fsbench.errors import InputError, unknown
from fsbench.text import counted, first_few, quote

_BLOCK_VALUES = 50_000


def read_workbook(path: Path, spec: DatasetSpec) -> Table:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        _check_size(path)
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    name, sheet = _choose_sheet(workbook, spec)
    head = list(enumerate(_head(sheet), 1))
    orange = find_orange_header(head, spec)
    layout = orange.layout if orange else find_layout(head, spec, "row")
    if len(workbook.sheet_names) > 1:
        layout.notes.insert(0, f"Read the sheet {quote(name)}; `sheet` names another.")
    rows = sheet.to_python(skip_empty_area=False)
    for row, column in uncalculated_cells(path, name):
        if row >= layout.first_line - 1 and column < len(rows[0]):
            limits.refuse_above(limits.MAX_SHEET_VALUES, row * len(rows[0]), "cells")
            rows += ([""] * len(rows[0]) for _ in range(row + 1 - len(rows)))
            rows[row][column] = UNCALCULATED
    if merged := _fill_merged(rows, sheet, layout.first_line - 1, spec.transpose):
        layout.notes.append(f"Gave the value of {counted(merged, 'merged cell')} to each sample it covers.")
    typed = [
        [value.strip() for value in row[:200] if type(value) is str]
        for row in rows[layout.first_line - 1 :][:100]
    ]
    decimal = spec.decimal or find_decimal(typed)
    filler = TableFiller(layout, len(rows), "row", decimal)
    table = filler.fill(_blocks(rows, layout.first_line, decimal or "."))
    table.rows_above = [] if orange else [row for _, row in head[: layout.first_line - 1] if row]
    if orange:
        orange.apply(table, spec)
    return table


def _load_sheet(workbook: Any, name: str) -> Any:
    from python_calamine import MergedCellsNotSupported

    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in ods
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _fill_merged(rows: list[list[Any]], sheet: Any, first: int, across: bool) -> int:
    """Only the first cell of a merged range holds its value. Returns how many ranges were filled."""
    from python_calamine import MergedCellsNotSupported

    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return 0
    count = 0
    for (top, left), (bottom, right) in ranges:
        if not (first <= top < len(rows) and left < len(rows[top])) or rows[top][left] == "":
            continue
        # A footnote is merged too, but across the features, or from the first column on.
        if left == right or (across and top == bottom and left > sheet.start[1]):
            count += 1
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    return count


def _check_size(path: Path) -> None:
    """A sheet is held as a full rectangle, so one stray value far away would take all the memory."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.refuse_above(limits.MAX_SHEET_BYTES, size, "bytes when unpacked", "Save it as CSV.")
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            if corner:
                columns = column_number(corner[1])
                what = f"cells in a sheet that reaches {(corner[1] + corner[2]).decode()}"
                advice = "Delete any stray cells far from the table, or save it as CSV."
                limits.refuse_above(limits.MAX_SHEET_VALUES, columns * int(corner[2]), what, advice)


def _head(sheet: Any) -> list[Row]:
    rows = sheet.to_python(skip_empty_area=False, nrows=max(30, min(200, _BLOCK_VALUES // (sheet.width + 1))))
    return [[" ".join(value_text(value).splitlines()) for value in row] for row in rows]


def _choose_sheet(workbook: Any, spec: DatasetSpec) -> tuple[str, Any]:
    names = workbook.sheet_names
    if spec.sheet is not None:
        found = [name for name in names if loose(name) == loose(str(spec.sheet))]
        found = found or [name for number, name in enumerate(names, 1) if str(number) == str(spec.sheet)]
        if not found:
            raise InputError(unknown("sheet", spec.sheet, names), at=("sheet",))
        return found[0], _load_sheet(workbook, found[0])
    if len(names) == 1:
        return names[0], _load_sheet(workbook, names[0])
    sheets = {name: _load_sheet(workbook, name) for name in names}
    heads = {name: _head(sheet) for name, sheet in sheets.items()}
    tables = [name for name, head in heads.items() if sum(filled(row) > 1 for row in head) > 2] or names[:1]
    # A sheet that describes the columns names the target too, but not in its first full row.
    headers = {name: max(heads[name][:20], key=filled, default=[]) for name in tables}
    found = [name for name in tables if spec.target in headers[name]]
    sizes = {name: sheets[name].height * sheets[name].width for name in tables}
    found = found or [name for name in tables if sizes[name] >= max(sizes.values()) / 10]
    if len(found) > 1:
        raise InputError(f"the sheets {first_few(found)} each hold a table. Name one in `sheet`.")
    return found[0], sheets[found[0]]


def _blocks(rows: list[list[Any]], first: int, decimal: str) -> Iterator[Rows]:
    step = max(1, _BLOCK_VALUES // len(rows[0]))
    for start in range(first - 1, len(rows), step):
        block = [
            [
                repr(value).replace(".", decimal) if type(value) is float else value_text(value)
                for value in row
            ]
            for row in rows[start : start + step]
        ]
        yield Rows.of(block, range(start + 1, start + 1 + len(block)))
