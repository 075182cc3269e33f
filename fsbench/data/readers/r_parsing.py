"""Parses an R file with `rdata`, counting values before the memory for them is taken."""

from functools import partial
from pathlib import Path
from typing import IO, Any

from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, parse_data
from rdata.parser._xdr import ParserXDR

from fsbench.data import limits
from fsbench.data.readers.opening import chunks, open_bytes


class _CountingParser(ParserXDR):
    """R states no size in advance, but each vector starts with its length."""

    def __init__(self, stream: IO[bytes]) -> None:
        constructors = dict(DEFAULT_ALTREP_MAP)
        for name in (b"compact_intseq", b"compact_realseq"):
            constructors[name] = partial(self._expand_sequence, DEFAULT_ALTREP_MAP[name])
        super().__init__(memoryview(b""), expand_altrep=True, altrep_constructor_dict=constructors)
        self.file = stream  # type: ignore[assignment]
        self.cells = self.text_bytes = 0

    def _length(self) -> int:
        length = self.parse_int()
        if length == -1:  # a long vector, whose length follows in two halves
            length = (self.parse_int() << 32) + self.parse_int() % 2**32
        return self._counted(length)

    def _counted(self, length: int) -> int:
        if length < 0:
            raise ValueError(f"a vector has the length {length}")
        self.cells += length
        limits.refuse_above(limits.MAX_VALUES, self.cells, "cells")
        return length

    def _expand_sequence(self, expand: Any, state: RObject) -> Any:
        self._counted(int(state.value[0]))
        return expand(state)

    def _parse_array(self, dtype: Any) -> Any:
        return self._parse_array_values(dtype, self._length())

    def _parse_vector_value(self, reference_list: Any, bytecode_rep_list: Any = None) -> list[RObject]:
        length, before = self._length(), self.cells
        items = [self.parse_R_object(reference_list, bytecode_rep_list) for _ in range(min(length, 3))]
        # A data frame's columns are equally long, so its first few tell its size.
        sizes = {getattr(item.value, "size", 0) for item in items}
        if len(sizes) == 1:
            limits.refuse_above(limits.MAX_VALUES, before + sizes.pop() * length, "cells")
        return items + [self.parse_R_object(reference_list, bytecode_rep_list) for _ in range(3, length)]

    def parse_string(self, length: int) -> bytes:
        self.text_bytes += length
        limits.refuse_above(limits.MAX_BYTES, self.text_bytes, "bytes when unpacked")
        return super().parse_string(length)


def parse_r(path: Path) -> RData:
    with open_bytes(path) as stream:
        line = stream.readline()
        is_workspace = line.startswith(b"RD")
        if (stream.readline() if is_workspace else line) == b"X\n":
            parser = _CountingParser(stream)
            parsed = parser.parse_all()
            parser.check_complete()  # which also tests the checksum of a compressed file
            return parsed
    # Saved as text or in the machine's own byte order, which is rare.
    return parse_data(b"".join(chunks(path)), extension=".rda" if is_workspace else ".rds")
