"""Opens a file, compressed or not, and measures it before anything is held in memory."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from fsbench.data import encoding, limits
from fsbench.errors import InputError
from fsbench.text import first_few

ZIP = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_DECOMPRESSORS |= {b"BZh%d1AY" % level: bz2.open for level in range(1, 10)}
_CHUNK_BYTES = 1 << 18


def zip_members(path: Path) -> list[zipfile.ZipInfo]:
    """The files in an archive, without the hidden ones that macOS adds."""
    with zipfile.ZipFile(path) as archive:
        return [m for m in archive.infolist() if not m.is_dir() and PurePosixPath(m.filename).name[0] != "."]


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, unpacked. Compression is known by the first bytes, whatever the name."""
    with path.open("rb") as file:
        start = file.peek(8)
        if start.startswith(ZIP):
            members = zip_members(path)
            if len(members) != 1:
                names = first_few(member.filename for member in members)
                raise InputError(f"the archive holds {len(members)} files ({names}). Unpack it and name one.")
            limits.refuse_above(limits.MAX_BYTES, members[0].file_size, "bytes when unpacked")
            with zipfile.ZipFile(file) as archive, archive.open(members[0]) as member:
                yield member
        else:
            unpack = next((f for magic, f in _DECOMPRESSORS.items() if start.startswith(magic)), None)
            yield unpack(file) if unpack else file


def chunks(path: Path) -> Iterator[bytes]:
    size = 0
    with open_bytes(path) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            size += len(chunk)
            limits.refuse_above(limits.MAX_BYTES, size, "bytes when unpacked")
            yield chunk


def count_bytes(data: bytes, byte: bytes) -> int:
    """As `bytes.count`, in a third of the time."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte))) if byte in data else 0


@contextmanager
def needing_extra(package: str, extra: str, kind: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"it is {kind} file, and reading that needs {package}. Run `pip install 'fsbench[{extra}]'`."
        ) from error


class TextFile:
    """A text file that can be read several times, a few lines at a time."""

    def __init__(self, path: Path, given_encoding: str | None = None) -> None:
        self.path = path
        feeds = returns = line_bytes = 0
        is_ascii = True
        for chunk in chunks(path):
            new_feeds, new_returns = count_bytes(chunk, b"\n"), count_bytes(chunk, b"\r")
            feeds, returns = feeds + new_feeds, returns + new_returns
            line_bytes = 0 if new_feeds or new_returns else line_bytes + len(chunk)
            limits.refuse_above(limits.MAX_LINE_BYTES, line_bytes, "bytes in one line", "Is it a table?")
            limits.refuse_above(limits.MAX_ROWS, max(feeds, returns), "lines", "Use a sample of the rows.")
            is_ascii = is_ascii and chunk.isascii()
        self.line_count = max(feeds, returns)
        self.most_lines = feeds + returns + 1
        """No fewer than the file has, however it mixes line endings."""
        self.encoding = given_encoding or "utf_8"
        self.notes: list[str] = []
        if not is_ascii:
            with open_bytes(path) as first, open_bytes(path) as lines:
                self.encoding, self.notes = encoding.settle(given_encoding, encoding.sample_of(first), lines)

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        with open_bytes(self.path) as stream:
            is_utf_8 = codecs.lookup(self.encoding).name == "utf-8"
            yield io.TextIOWrapper(stream, "utf_8_sig" if is_utf_8 else self.encoding)

    def head(self) -> list[tuple[int, str]]:
        """Enough of the first lines that are not blank to see the layout, each with its number."""
        found: list[tuple[int, str]] = []
        size = plain = 0
        with self.open() as lines:
            for number, line in enumerate(lines, 1):
                if "\0" in line:
                    raise InputError(
                        f"line {number} holds a NUL byte, so this is not text, nor a format that fsbench "
                        "reads. Save it as CSV in UTF-8, xlsx or Parquet or, if it is UTF-16, set `encoding`."
                    )
                if has_content(line):
                    found.append((number, line))
                    size, plain = size + len(line), plain + (line[0] not in "#%!")
                if plain >= 200 or (plain >= 12 and size > 500_000) or size > 2 * limits.MAX_LINE_BYTES:
                    break
        if not found:
            raise InputError("the file is empty.")
        return found


def has_content(line: str) -> bool:
    return bool(line.strip(",;| \t\n"))
