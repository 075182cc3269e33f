"""Writes a run as a new board, or adds its selectors to one."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from fsbench.board.cards import BoardCard, slug, terms_hashes
from fsbench.board.entries import VERSION, Board, Entry
from fsbench.board.from_run import board_of_run
from fsbench.board.location import BOARD, Folder, file_hash
from fsbench.board.reading import SCORES, SELECTIONS, dataset_file_name, open_board
from fsbench.board.site import write_site
from fsbench.board.tables import fits_table, header
from fsbench.board.terms import refuse_other_terms
from fsbench.errors import InputError
from fsbench.report.csv_files import write_csv
from fsbench.report.results import Results

_BESIDE_A_BOARD = ("README", "LICENSE", "LICENCE", "CNAME", ".")


@dataclass(frozen=True)
class Publication:
    added: Sequence[str]
    """The selectors whose entries were written."""
    rescored: Sequence[str]
    """The selectors that gained scores by another version of a model."""
    results: Results
    """The whole board."""


def publish(
    run: str | os.PathLike[str], to: str | os.PathLike[str], *, replace_entries: bool = False
) -> Publication:
    """Write the run in this folder as a board, or add to the board there what it lacks."""
    if "://" in str(to):
        raise InputError(
            "a board is published to a folder. Write it into a clone of the site, then push that."
        )
    ours, study = board_of_run(Path(run))
    if study.unfinished:
        raise InputError(
            f"the run has cells left to compute on {study.unfinished[0]}. Resume it, then publish."
        )
    folder = Folder(Path(to).expanduser())
    board = open_board(folder) if (folder.root / BOARD).exists() else None
    rescored: list[Entry] = []
    if board is None:
        _refuse_foreign(folder.root)
        board, added = _begin(ours, folder), list(ours.entries.values())
    else:
        other_folds = [
            f"the folds of {name} are not the board's; run with --against to use those"
            for name, file in board.dataset_files.items()
            if name in ours.dataset_files and file.tests != ours.dataset_files[name].tests
        ]
        refuse_other_terms(ours.terms, board.terms, other_folds)
        imported = {selector.name for selector in study.selectors if selector.origin}
        added, rescored = _additions(ours, board, imported, replace_entries)
    for entry in added:
        _write_entry(entry, board, folder)
    for entry in rescored:
        name = f"rescored/{slug(entry.card.name)}/.new"
        written = _write_table(entry.scores, board, folder, name)
        folder.path(name).replace(folder.path(name).with_name(f"{written}.csv"))
    results = write_site(open_board(folder), folder)
    return Publication([entry.card.name for entry in added], [entry.card.name for entry in rescored], results)


def _refuse_foreign(root: Path) -> None:
    if root.exists() and (
        not root.is_dir() or any(not p.name.startswith(_BESIDE_A_BOARD) for p in root.iterdir())
    ):
        raise InputError(
            f"{root} holds other files and no board, so nothing was written. Choose a new folder."
        )


def _begin(board: Board, folder: Folder) -> Board:
    texts = {name: file.model_dump_json() + "\n" for name, file in board.dataset_files.items()}
    written = board.card.model_dump(mode="json")
    for dataset in written["terms"]["datasets"]:
        dataset["layout"] = file_hash(texts[dataset["name"]].encode())
    for name, text in texts.items():
        folder.write(dataset_file_name(name), text)
    folder.write(BOARD, json.dumps(written, indent=1) + "\n")
    return replace(board, card=BoardCard.model_validate(written), terms_hashes=terms_hashes(written["terms"]))


def _additions(
    ours: Board, board: Board, imported: set[str], replacing: bool
) -> tuple[list[Entry], list[Entry]]:
    """The entries to write whole, and those of which only scores by new versions of models are new."""
    added, rescored, merged = [], [], dict(board.entries)
    for name, entry in ours.entries.items():
        theirs = board.entries.get(name)
        agrees = theirs is not None and _same_selections(entry.on(theirs.datasets), theirs, board)
        if theirs is not None and agrees and theirs.datasets == entry.datasets:
            new = pd.MultiIndex.from_frame(entry.scores[["model", VERSION]]).isin(
                entry.versions - theirs.versions
            )
            if new.any():
                rescored.append(replace(entry, scores=entry.scores[new]))
                merged[name] = replace(theirs, scores=pd.concat([theirs.scores, entry.scores[new]]))
        elif theirs is None or agrees or (replacing and name not in imported):
            added.append(entry)
            merged[name] = entry
        elif name not in imported:
            raise InputError(
                f"the board already has a {name}, with other selections. Give yours another `name`, or add "
                "--replace to put it in that entry's place."
            )
    faults = {
        key: fault for key, fault in board.faults.items() if key not in {slug(one.card.name) for one in added}
    }
    after = replace(board, entries=merged, faults=faults)
    after.refuse_damaged()
    if left_out := after.full_entries.keys() - {entry.card.name for entry in after.comparable()}:
        raise InputError(
            f"{min(left_out)} and the rest would be scored by different versions of a "
            f"{board.terms.task_type.model_kind}. Run your suite with --against this board, which scores all "
            "alike, and publish that."
        )
    return added, rescored


def _same_selections(ours: Entry, theirs: Entry, board: Board) -> bool:
    def listed(entry: Entry) -> list[list[object]]:
        return sorted(fits_table(entry.fits, board).drop(columns="seconds").to_numpy().tolist())

    return ours.card.identity == theirs.card.identity and listed(ours) == listed(theirs)


def _write_entry(entry: Entry, board: Board, folder: Folder) -> None:
    home = slug(entry.card.name)
    for stale in folder.path(f"rescored/{home}").glob("*.csv"):
        stale.unlink()
    tables = {SELECTIONS: fits_table(entry.fits, board), SCORES: entry.scores}
    files = {
        name: _write_table(table, board, folder, f"selectors/{home}/{name}") for name, table in tables.items()
    }
    terms = {name: hashed for name, hashed in board.terms_hashes.items() if name in entry.datasets}
    card = entry.card.model_copy(update={"terms": terms, "files": files})
    folder.write(f"selectors/{home}/entry.json", card.model_dump_json(indent=1) + "\n")


def _write_table(table: pd.DataFrame, board: Board, folder: Folder, name: str) -> str:
    with folder.writing(name) as draft:
        write_csv(table.rename(columns=lambda column: header(column, board.terms)), draft)
    return file_hash(folder.path(name).read_bytes())
