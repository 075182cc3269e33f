"""The own formats of Stata, SAS and SPSS."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from fsbench.data import encoding, limits
from fsbench.data.memory import table_of
from fsbench.data.readers.opening import needing_extra
from fsbench.data.readers.value_labels import with_labels
from fsbench.data.spec import DatasetSpec
from fsbench.data.table import Table
from fsbench.errors import InputError
from fsbench.text import first_few

ValueLabels = Mapping[str, Mapping[Any, str]]
_FIRST_UNICODE_STATA = 118


def read_stata(path: Path, spec: DatasetSpec) -> Table:
    with pd.read_stata(path, iterator=True, convert_categoricals=False) as opened:
        # pandas has no public names for the row count, the version or each column's set of labels.
        reader: Any = opened
        names = list(reader.variable_labels())
        limits.check_shape(reader._nobs, len(names))
        frame = reader.read()
        sets = reader.value_labels()
        labels = {name: sets[key] for name, key in zip(names, reader._lbllist, strict=True) if key in sets}
        is_unicode = reader._format_version >= _FIRST_UNICODE_STATA
    return _labelled_table(frame, labels) if is_unicode else _from_latin_1(frame, labels, spec.encoding)


def read_sas(path: Path, spec: DatasetSpec) -> Table:
    with pd.read_sas(path, format="sas7bdat", encoding="latin_1", iterator=True) as opened:
        reader: Any = opened
        limits.check_shape(reader.row_count, reader.column_count)
        limits.refuse_above(limits.MAX_BYTES, reader.row_count * reader.row_length, "bytes when unpacked")
        frame = reader.read()
        if len(frame) != reader.row_count:
            raise InputError(f"it has {len(frame):,} of its {reader.row_count:,} rows. Copy it again.")
        stated = None if reader.inferred_encoding.startswith("unknown") else reader.inferred_encoding
    return _from_latin_1(frame, {}, spec.encoding or stated)


def read_spss(path: Path, spec: DatasetSpec) -> Table:
    return _read_with_readstat("read_sav", "an SPSS", path, spec)


def read_sas_transport(path: Path, spec: DatasetSpec) -> Table:
    """pandas reads this format too, but gives 5e-79 for 0."""
    return _read_with_readstat("read_xport", "a SAS transport", path, spec)


def _read_with_readstat(function: str, kind: str, path: Path, spec: DatasetSpec) -> Table:
    with needing_extra("pyreadstat", "spss", kind):
        import pyreadstat

    read = getattr(pyreadstat, function)
    try:
        _, about = read(str(path), metadataonly=True, encoding=spec.encoding)
        limits.check_shape(about.number_rows or 0, about.number_columns)
        # Not every file states how many rows it has.
        most = min(limits.MAX_ROWS, limits.MAX_VALUES // max(1, about.number_columns))
        frame, about = read(str(path), row_limit=most + 1, encoding=spec.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(
            f"it is {kind} file that cannot be read ({error}). Copy or export it again or, if its text is "
            "at fault, set `encoding`."
        ) from error
    table = _labelled_table(frame, about.variable_value_labels)
    used = spec.encoding or about.file_encoding or "utf-8"
    if not (used.lower().startswith("utf") or "".join([*table.names, *table.words]).isascii()):
        table.notes.append(f"The text is not Unicode, and was read as {used}; `encoding` names another.")
    return table


def _labelled_table(frame: pd.DataFrame, labels: ValueLabels) -> Table:
    frame = frame.copy(deep=False)
    partly = []
    for name, words in labels.items():
        frame[name] = with_labels(frame[name], words)
        if frame[name].dtype != "category" and frame[name].isin(list(words)).any():
            partly.append(name)
    table = table_of(frame)
    if partly:
        table.notes.append(
            f"Only some values of {first_few(partly)} have labels, so none were used. If a code means no "
            "value, list it in `missing`."
        )
    return table


def _from_latin_1(frame: pd.DataFrame, labels: ValueLabels, given: str | None) -> Table:
    """The table with its text in the right encoding. Latin-1, as which it was read, keeps every byte."""
    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    words = [*frame.columns, *(word for words in labels.values() for word in words.values())]
    words += [word for name in texts for word in frame[name].dropna().unique() if isinstance(word, str)]
    if not (foreign := [word for word in words if not word.isascii()]):
        return _labelled_table(frame, labels)
    lines = [word.encode("latin_1") for word in foreign]
    used, notes = encoding.settle(given, encoding.sample_of(lines), lines)
    right = {word: word.encode("latin_1").decode(used) for word in foreign}

    def mended(value: Any) -> Any:
        return right.get(value, value)

    for name in texts:
        frame[name] = frame[name].map(mended)
    labels = {mended(name): {k: mended(word) for k, word in words.items()} for name, words in labels.items()}
    table = _labelled_table(frame.rename(columns=right), labels)
    table.notes += notes
    return table
