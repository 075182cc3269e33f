"""The SQLite file that keeps every result as it finishes. docs/running.md describes the format."""

import io
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsbench.errors import InputError
from fsbench.store.migration import from_format_1
from fsbench.store.records import STATUSES, Cell, Failure, Record, Selection, Size
from fsbench.store.study import AUTO, MetricInfo, ModelInfo, SelectorInfo
from fsbench.tasks.prediction import Prediction

FILE_NAME = "store.sqlite"
FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"fsbn")

_SCHEMA = f"""
BEGIN;
CREATE TABLE keys (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE);
CREATE TABLE study (id INTEGER PRIMARY KEY CHECK (id = 1), description TEXT NOT NULL);
CREATE TABLE runs (id INTEGER PRIMARY KEY, started TEXT NOT NULL, record TEXT NOT NULL);
CREATE TABLE datasets (id INTEGER PRIMARY KEY, target BLOB NOT NULL, groups BLOB, type TEXT NOT NULL);
CREATE TABLE folds (id INTEGER PRIMARY KEY, dataset INTEGER NOT NULL, test BLOB NOT NULL);
CREATE TABLE pools (pool INTEGER, fold INTEGER, PRIMARY KEY (fold, pool)) WITHOUT ROWID;
CREATE TABLE selections (
    fold INTEGER, selector INTEGER, part INTEGER, size INTEGER, seconds REAL,
    exhaustive INTEGER NOT NULL, note TEXT NOT NULL, failure TEXT, subset BLOB, ranking BLOB, extracted BLOB,
    PRIMARY KEY (fold, selector, part, size)
);
CREATE TABLE cells (
    fold INTEGER, selector INTEGER, model INTEGER, size INTEGER, status INTEGER NOT NULL,
    n_features INTEGER NOT NULL, seconds REAL, prediction INTEGER NOT NULL,
    metrics INTEGER NOT NULL, scores BLOB NOT NULL, failure TEXT,
    PRIMARY KEY (fold, selector, model, size)
) WITHOUT ROWID;
CREATE TABLE predictions (
    id INTEGER PRIMARY KEY, output TEXT NOT NULL, predicted BLOB NOT NULL, scores BLOB, type TEXT NOT NULL
);
CREATE TABLE inputs (
    key TEXT, kind TEXT, name TEXT, value TEXT, place TEXT, PRIMARY KEY (key, kind, name, value, place)
) WITHOUT ROWID;
CREATE TABLE trials (key TEXT PRIMARY KEY, answer TEXT, inputs TEXT);
CREATE INDEX failed_selections ON selections (fold) WHERE failure IS NOT NULL;
CREATE INDEX failed_cells ON cells (fold) WHERE status != 0;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Store:
    """One connection to a run's store. Nothing written is kept until `commit`."""

    def __init__(self, folder: Path | None, create: bool = False) -> None:
        """With no folder, it is an empty store that lasts until it is closed."""
        self._ids: dict[str, int] = {}
        path = ":memory:" if folder is None else folder / FILE_NAME
        create = create or folder is None
        if not create and not Path(path).is_file():
            raise InputError(
                f"{folder} holds no run ({FILE_NAME} is missing). Give the folder that a run wrote."
            )
        try:
            # The default rollback journal: unlike WAL it works on network drives and leaves a single file.
            self.db = sqlite3.connect(path, timeout=600)
            if not self.db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                if not create:  # a run was killed as it began, and only the next may write here
                    self.db.close()
                    self.db = sqlite3.connect(":memory:")
                self.db.executescript(_SCHEMA)
            owner, version = self.db.execute(
                "SELECT * FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if (owner, version) == (_APPLICATION_ID, 1):
                self.db = from_format_1(self.db, in_place=create)
        except (sqlite3.DatabaseError, ValueError, LookupError, TypeError) as error:  # from a damaged record
            raise InputError(
                f"cannot open {path}, which may be damaged: {error}. Run into another folder with --out."
            ) from error
        if owner != _APPLICATION_ID:
            raise InputError(f"{path} was not written by fsbench. Choose another folder with --out.")
        if version > FORMAT_VERSION:
            raise InputError(f"{path} has format {version}, newer than this fsbench reads. Upgrade fsbench.")

    def commit(self) -> None:
        self.db.commit()

    def close(self) -> None:
        self.db.close()

    def id(self, key: str) -> int:
        """The small integer that stands for a key in this store."""
        if key not in self._ids:
            found = self.db.execute("SELECT id FROM keys WHERE key = ?", (key,)).fetchone()
            if found is None:
                found = (self.db.execute("INSERT INTO keys (key) VALUES (?)", (key,)).lastrowid,)
            self._ids[key] = found[0]
        return self._ids[key]

    def ids(self, infos: Iterable[SelectorInfo | ModelInfo | MetricInfo]) -> list[int]:
        return [self.id(info.key) for info in infos]

    def metric_list_id(self, metrics: Sequence[int]) -> int:
        return self.id(json.dumps(list(metrics)))

    def metric_list(self, list_id: int) -> list[int]:
        return list(
            json.loads(self.db.execute("SELECT key FROM keys WHERE id = ?", (list_id,)).fetchone()[0])
        )

    def begin_run(self, description: Mapping[str, Any]) -> None:
        record = {key: description[key] for key in ("suite", "environment")}
        record["data"] = {dataset["name"]: dataset["key"] for dataset in description["datasets"]}
        self.db.execute("REPLACE INTO study VALUES (1, ?)", (json.dumps(description),))
        self.db.execute("INSERT INTO runs VALUES (NULL, datetime('now'), ?)", (json.dumps(record),))

    def description(self) -> dict[str, Any] | None:
        found = self.db.execute("SELECT description FROM study").fetchone()
        return dict(json.loads(found[0])) if found else None

    def add_dataset(self, dataset: int, target: NDArray[Any], groups: NDArray[Any] | None) -> None:
        blob, row_type = _pack_typed(target)
        self.db.execute(
            "INSERT OR IGNORE INTO datasets VALUES (?, ?, ?, ?)", (dataset, blob, _pack(groups), row_type)
        )

    def target(self, dataset: int) -> Any:
        return _unpack(
            *self.db.execute("SELECT target, type FROM datasets WHERE id = ?", (dataset,)).fetchone()
        )

    def add_fold(self, fold: int, dataset: int, test: NDArray[Any], parts: Iterable[int]) -> None:
        """`parts` are the folds that this one pools, if it is a whole repeat."""
        self.db.execute("INSERT OR IGNORE INTO folds VALUES (?, ?, ?)", (fold, dataset, _pack(test)))
        self.db.executemany("INSERT OR IGNORE INTO pools VALUES (?, ?)", ((fold, part) for part in parts))

    def test_rows(self, fold: int) -> Any:
        return _unpack(self.db.execute("SELECT test FROM folds WHERE id = ?", (fold,)).fetchone()[0])

    def add(self, records: Iterable[Record], metric_list: int) -> None:
        for record in records:
            if isinstance(record, Selection):
                self._add_selection(record)
            else:
                self._add_cell(record, metric_list)

    def _add_selection(self, new: Selection) -> None:
        if new.supersedes:
            self.forget_cells(new.fold, new.selector, "1")
            self.db.execute(
                "DELETE FROM selections WHERE fold = ? AND selector = ? AND part = ?",
                (new.fold, new.selector, new.part),
            )
        extracted = io.BytesIO()
        if new.extracted is not None:
            np.save(extracted, new.extracted, allow_pickle=False)
        key = (new.fold, new.selector, new.part, new.size)
        columns = (_pack(new.subset), _pack(new.ranking), extracted.getvalue() or None)
        self.db.execute(
            "REPLACE INTO selections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*key, new.seconds, new.exhaustive, new.note, _dump(new.failure), *columns),
        )

    def _add_cell(self, cell: Cell, metric_list: int) -> None:
        key = (cell.fold, cell.selector, cell.model, stored_size(cell.size, cell.judge))
        prediction = None
        if (given := cell.prediction) is not None:
            blob, row_type = _pack_typed(given.labels)
            # Scoring a cell again with other metrics reuses the row of its prediction.
            prediction = self.db.execute(
                "REPLACE INTO predictions VALUES ((SELECT nullif(prediction, 0) FROM cells "
                "WHERE fold = ? AND selector = ? AND model = ? AND size = ?), ?, ?, ?, ?)",
                (*key, given.output, blob, _pack(given.scores, "<f8"), row_type),
            ).lastrowid
        measured = cell.scores is not None or (cell.failure is not None and given is not None)
        outcome = (STATUSES.index(cell.status), cell.n_features, cell.seconds, prediction or 0)
        scores = (metric_list if measured else 0, _pack(cell.scores, "<f8") or b"")
        self.db.execute(
            "REPLACE INTO cells VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*key, *outcome, *scores, _dump(cell.failure)),
        )

    def selections(
        self, fold: int, selector: int | None = None, extracted: bool = True
    ) -> Iterator[Selection]:
        """The stored fits in a fold, of one selector or of all."""
        rows = self.db.execute(
            "SELECT selector, part, size, seconds, ranking, exhaustive, subset, note, failure, "
            f"{'extracted' if extracted else 'NULL'} FROM selections "
            "WHERE fold = ? AND selector BETWEEN ? AND ? ORDER BY selector, part, size",
            (fold, selector or 0, selector or 2**62),
        )
        for owner, part, size, seconds, ranking, exhaustive, subset, note, failure, values in rows:
            yield Selection(
                fold,
                owner,
                part,
                size,
                seconds=np.nan if seconds is None else seconds,
                ranking=_unpack(ranking),
                exhaustive=bool(exhaustive),
                subset=_unpack(subset),
                extracted=None if values is None else np.load(io.BytesIO(values), allow_pickle=False),
                note=note,
                failure=_load(failure),
            )

    def cells(self, fold: int, selector: int, judge: int) -> dict[tuple[int, Size], Cell]:
        """A selector's cells in a fold, by model and size, with their predictions but not their scores.

        Those whose size was chosen by another metric than `judge` are left out.
        """
        rows = self.db.execute(
            "SELECT model, size, status, n_features, seconds, output, predicted, type, predictions.scores "
            "FROM cells LEFT JOIN predictions ON predictions.id = cells.prediction "
            "WHERE fold = ? AND selector = ? AND (size >= 0 OR size = ?)",
            (fold, selector, stored_size(AUTO, judge)),
        )
        cells = {}
        for model, stored, status, n_features, seconds, output, predicted, row_type, scores in rows:
            prediction, seconds = None, np.nan if seconds is None else seconds
            if output is not None:
                labels = _unpack(predicted, row_type)
                matrix = None if scores is None else _unpack(scores, "<f8").reshape(len(labels), -1)
                prediction = Prediction(output, labels, matrix)
            size, chosen_by = _read_size(stored)
            cells[model, size] = Cell(
                fold,
                selector,
                model,
                size,
                STATUSES[status],
                n_features,
                seconds,
                prediction,
                judge=chosen_by,
            )
        return cells

    def failures(self) -> list[Record]:
        """Every step that failed by its own fault, as a record that holds only its key and its failure."""
        fits = self.db.execute(
            "SELECT fold, selector, part, size, failure FROM selections WHERE failure IS NOT NULL"
        )
        failed: list[Record] = [replace(Selection(*key), failure=_load(text)) for *key, text in fits]
        cells = self.db.execute(
            "SELECT fold, selector, model, size, failure FROM cells WHERE failure IS NOT NULL"
        )
        for fold, selector, model, stored, text in cells:
            size, judge = _read_size(stored)
            failed.append(Cell(fold, selector, model, size, failure=_load(text), judge=judge))
        return failed

    def forget_failure(self, failed: Record) -> None:
        """Make a failed step, and whatever failed for want of it, run again."""
        if isinstance(failed, Selection):
            self.db.execute(
                "DELETE FROM selections WHERE fold = ? AND selector = ? AND part = ? AND size = ?",
                (failed.fold, failed.selector, failed.part, failed.size),
            )
            self.forget_cells(failed.fold, failed.selector, "status != 0 AND failure IS NULL")
        else:
            this_cell = "model = ? AND max(size, 0) = ?"  # at size auto, whichever metric chose
            self.forget_cells(failed.fold, failed.selector, this_cell, failed.model, stored_size(failed.size))

    def forget_cells(self, fold: int, selector: int, condition: str, *values: int) -> None:
        """Delete the cells that meet an SQL condition, in this fold and in the pools that draw on it."""
        where = (
            f"fold IN (SELECT pool FROM pools WHERE fold = ? UNION SELECT ?) AND selector = ? AND {condition}"
        )
        arguments = (fold, fold, selector, *values)
        self.db.execute(
            f"DELETE FROM predictions WHERE id IN (SELECT prediction FROM cells WHERE {where})", arguments
        )
        self.db.execute(f"DELETE FROM cells WHERE {where}", arguments)


def stored_size(size: Size, judge: int | None = None) -> int:
    """The table of cells has one column for both: size auto is 0, or minus the id of its judge."""
    return -(judge or 0) if size == AUTO else size


def _read_size(stored: int) -> tuple[Size, int | None]:
    if stored > 0:
        return stored, None
    return AUTO, -stored or None


def _pack(values: NDArray[Any] | None, dtype: str = "<i4") -> bytes | None:
    return None if values is None else values.astype(dtype, copy=False).tobytes()


def _pack_typed(values: NDArray[Any]) -> tuple[bytes | None, str]:
    """The bytes, and numpy's name for the type of one row, such as <f8 or (20,)<i4."""
    number = "<f8" if values.dtype.kind == "f" else "<i4"
    return _pack(values, number), f"{values.shape[1:]}{number}" if values.ndim > 1 else number


def _unpack(blob: bytes | None, dtype: str = "<i4") -> Any:
    return None if blob is None else np.frombuffer(blob, dtype=dtype)


def _dump(failure: Failure | None) -> str | None:
    return None if failure is None else json.dumps(asdict(failure))


def _load(text: str | None) -> Failure | None:
    return None if text is None else Failure(**json.loads(text))
