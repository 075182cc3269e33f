"""Opens a board, checking its structure and hashes. Nothing that it names is imported."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from fsbench.board.cards import (
    FORMAT_VERSION,
    BoardCard,
    DatasetCard,
    DatasetFile,
    EntryCard,
    Mark,
    slug,
    terms_hashes,
)
from fsbench.board.entries import CELL, VERSION, Board, Entry
from fsbench.board.location import BOARD, MARKS, Location, file_hash
from fsbench.board.migration import current_entry, current_terms
from fsbench.board.tables import read_fits, read_scores
from fsbench.errors import InputError
from fsbench.hashing.fingerprint import digest
from fsbench.store.study import ALL_ROWS

SELECTIONS = "selections.csv"
SCORES = "scores.csv"
MARK_LIST = TypeAdapter(dict[str, Mark])


class DamageError(InputError):
    """A board's file is malformed, or is not the file that was published."""


def open_board(location: Location) -> Board:
    """Faults in the entries are listed in the result; a fault in the terms raises DamageError."""
    content = location.read(BOARD)
    with _reading(BOARD):
        written = json.loads(content)
        newer = written["format"] > FORMAT_VERSION
    if newer:
        raise InputError(
            f"{location} has format {written['format']}, newer than this fsbench reads. Upgrade it."
        )
    with _reading(BOARD):
        terms = current_terms(written)
        card, hashes = BoardCard.model_validate(written | {"terms": terms}), terms_hashes(terms)
    dataset_files = {dataset.name: _dataset_file(location, dataset) for dataset in card.terms.datasets}
    board = Board(card, dataset_files, {}, hashes)
    contents = location.contents()
    with _reading(MARKS):
        marks = MARK_LIST.validate_json(location.read(MARKS)) if MARKS in contents else {}
    entries, faults = {}, {}
    for folder in (name.split("/")[1] for name in contents if name.startswith("selectors/")):
        try:
            entry = _entry(location, board, written, folder, contents)
        except DamageError as error:
            faults[folder] = str(error)
            continue
        mark = marks.get(entry.card.name)
        entries[entry.card.name] = replace(entry, mark=mark if mark and mark.entry == entry.digest else None)
    return replace(board, entries=entries, faults=faults)


def dataset_file_name(dataset: str) -> str:
    return f"datasets/{slug(dataset)}.json"


def _dataset_file(location: Location, dataset: DatasetCard) -> DatasetFile:
    with _reading(name := dataset_file_name(dataset.name)):
        file = DatasetFile.model_validate_json(_hashed(location, name, dataset.layout))
        for tests in file.tests:
            rows = [row for test in tests for row in test]
            if len(set(rows)) < len(rows) or max(rows) >= dataset.rows:
                raise ValueError("a repeat tests a row twice, or one that the dataset lacks")
            if (len(tests[0]) == dataset.rows) != (dataset.split == ALL_ROWS):
                raise ValueError(f"a fold must test all rows if, and only if, its split is {ALL_ROWS!r}")
        return file


def _entry(
    location: Location, board: Board, written: Mapping[str, Any], folder: str, contents: Sequence[str]
) -> Entry:
    with _reading(name := f"selectors/{folder}/entry.json"):
        content = location.read(name)
        card = EntryCard.model_validate(current_entry(json.loads(content), written, board.terms_hashes))
        if slug(card.name) != folder:
            raise ValueError(f"the entry of {card.name!r} belongs in the folder {slug(card.name)}")
        if not card.terms or not card.terms.items() <= board.terms_hashes.items():
            raise ValueError(f"it was not run under the terms that {BOARD} has now")
    with _reading(name := f"selectors/{folder}/{SELECTIONS}"):
        fits = read_fits(_hashed(location, name, card.files[SELECTIONS]), card, board)
    files = {f"selectors/{folder}/{SCORES}": card.files.get(SCORES, "")}
    files |= {name: name.split("/")[2][:-4] for name in contents if name.startswith(f"rescored/{folder}/")}
    parts = []
    for name, expected in files.items():
        with _reading(name):
            parts.append(read_scores(_hashed(location, name, expected), card, board))
            if parts[0]["model"].nunique() < len(board.terms.models):
                raise ValueError(f"it lacks one of the board's {board.terms.task_type.model_kind}s")
    scores = pd.concat(parts).drop_duplicates([*CELL, VERSION], ignore_index=True)
    return Entry(card, fits, scores, digest(file_hash(content), sorted(files.values())))


def _hashed(location: Location, name: str, expected: str) -> bytes:
    content = location.read(name)
    if file_hash(content) != expected:
        raise ValueError("it does not match its hash, so it was edited after it was published")
    return content


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first: Any = error.errors()[0]
        raise DamageError(f"{name}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error
    except InputError as error:
        raise DamageError(str(error)) from error
    except KeyError as error:
        raise DamageError(f"{name}: it lacks {error}.") from error
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise DamageError(f"{name}: {error}.") from error
