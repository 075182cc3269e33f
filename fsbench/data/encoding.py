"""Turns a file's bytes into text."""

import codecs
import re
from collections.abc import Iterable
from itertools import filterfalse, islice
from pathlib import Path

from charset_normalizer import from_bytes

from fsbench.errors import InputError
from fsbench.text import first_few

# Any further code page would also claim Western words such as °C. Without ASCII, UTF-8 is not preferred.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]


def sample_of(lines: Iterable[bytes]) -> bytes:
    """The first lines that are not ASCII, so that a large file stays quick."""
    sample = b"\n".join(line.rstrip(b"\r\n") for line in islice(filterfalse(bytes.isascii, lines), 10))
    # Lines cut from UTF-16 are not valid UTF-16, but its byte order mark alone is.
    return sample[:2] if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else sample


def _recognise(sample: bytes, lines: Iterable[bytes]) -> str:
    """The name of the encoding of some lines, judged by their sample."""
    # A lower threshold rejects more Western text, and a higher one passes more scripts as Windows-1252.
    best = from_bytes(sample, threshold=0.7, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if best is not None and _is_unicode(best.encoding):
        return best.encoding
    if _has_utf_8(lines):
        return "utf_8"  # rows in another encoding then stop the reading, and cannot split a class in two
    if best is None:
        raise InputError("its text does not look like UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return best.encoding


def _has_utf_8(lines: Iterable[bytes]) -> bool:
    rows = (row for line in lines for row in line.splitlines() if not row.isascii())
    return any(row.decode(errors="ignore").encode() == row for row in rows)


def _is_unicode(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith(("utf", "ascii"))


def settle(given: str | None, sample: bytes, lines: Iterable[bytes]) -> tuple[str, list[str]]:
    """A table's encoding, with a note if it is not Unicode, since only the user can confirm that reading."""
    try:
        used = given or _recognise(sample, lines)
    except InputError as error:
        raise InputError(
            f"{error} Or, if it has one encoding throughout, name that in `encoding`."
        ) from error
    if _is_unicode(used):
        return used, []
    cells = re.split(r'[,;|"\t\r\n]', sample.decode(used, "replace"))
    words = first_few(dict.fromkeys(cell for cell in cells if not cell.isascii()), 3)
    return used, [
        f"The text is not Unicode, and was read as {used}: {words}. If that is wrong, set `encoding`, "
        "which every code page but cp1252 needs."
    ]


def decode(data: bytes, path: Path | str) -> str:
    """The text of a small file, without its byte order mark."""
    lines = data.splitlines()
    try:
        return data.decode(_recognise(sample_of(lines), lines)).removeprefix("\ufeff")
    except InputError as error:
        raise InputError(f"{Path(path).name}: {error}") from error
    except UnicodeError as error:
        raise InputError(f"{Path(path).name} is damaged text ({error}). Save it as UTF-8.") from error
