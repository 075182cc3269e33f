"""Finds an xlsx sheet's formulas that were never calculated, which calamine gives as empty cells or zeros."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

_FORMULA = re.compile(
    rb'<(?:\w+:)?c\b(?P<cell>[^>]*?\br="(?P<column>[A-Z]+)(?P<row>\d+)"[^>]*)>\s*'
    rb"<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</[\w:]+>)\s*(?:<(?:\w+:)?v>(?P<value>[^<]*)<)?"
)


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * int(26**place) for place, letter in enumerate(letters[::-1]))


def uncalculated_cells(path: Path, sheet: str) -> list[tuple[int, int]]:
    """Each one's row and column, from 0. Programs that write workbooks leave the calculating to Excel."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return []
        workbook = archive.read("xl/workbook.xml")
        content = archive.read(_member(sheet, workbook, archive.read("xl/_rels/workbook.xml.rels")))
    formulas = list(_FORMULA.finditer(content)) if b"<f" in content or b":f" in content else []
    # XlsxWriter stores 0 for every result, and asks for them to be calculated on loading.
    if not (b'fullCalcOnLoad="1"' in workbook and all(cell["value"] == b"0" for cell in formulas)):
        formulas = [cell for cell in formulas if not cell["value"] and b't="str"' not in cell["cell"]]
    return [(int(cell["row"]) - 1, column_number(cell["column"]) - 1) for cell in formulas]


def _member(sheet: str, workbook: bytes, relations: bytes) -> str:
    """The file in the archive that holds a sheet."""
    sheets = {node.get("name"): node for node in ElementTree.fromstring(workbook).iterfind(".//{*}sheet")}
    key = next(value for name, value in sheets[sheet].items() if name.endswith("}id"))
    target = next(
        node.attrib["Target"] for node in ElementTree.fromstring(relations) if node.get("Id") == key
    )
    return target[1:] if target.startswith("/") else f"xl/{target}"
