"""An entry's two CSV tables, to and from memory. Reading raises ValueError for whatever is malformed."""

import io
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from fsbench.board.cards import EntryCard, Terms
from fsbench.board.entries import CELL, FOLD, VERSION, Board
from fsbench.report.csv_files import inert
from fsbench.store.records import STATUSES, Columns, Failure, Selection
from fsbench.store.study import ALL, ALL_FEATURES, AUTO, POOLED, FoldKey

_FITS = [*FOLD, "inner_fold", "size", "status", "seconds", "ranking", "subset"]
_NONE = "none"


def score_columns(terms: Terms) -> list[str]:
    return [*CELL, VERSION, "status", "n_features", *(metric.name for metric in terms.metrics)]


def header(column: str, terms: Terms) -> str:
    """A column's name in a file, where a model goes by its task's word."""
    return column.replace("model", terms.task_type.model_kind) if column in ("model", VERSION) else column


def fits_table(fits: Mapping[FoldKey, list[Selection]], board: Board) -> pd.DataFrame:
    rows = []
    for fold, in_fold in fits.items():
        width = len(board.dataset_files[fold[0]].features)
        for fit in in_fold:
            status = fit.failure.status if fit.failure else "ok"
            is_everything = fit.subset is not None and np.array_equal(fit.subset, np.arange(width))
            subset = ALL if is_everything else _spelt(fit.subset)
            rows.append(
                (*fold, fit.part, fit.size, status, round(fit.seconds, 6), _spelt(fit.ranking), subset)
            )
    return pd.DataFrame(rows, columns=_FITS)


def read_fits(content: bytes, card: EntryCard, board: Board) -> dict[FoldKey, list[Selection]]:
    fits: dict[FoldKey, list[Selection]] = {
        (name, repeat, fold): []
        for name in card.terms
        for repeat, fold, _ in board.dataset_files[name].folds()
        if fold != POOLED
    }
    for row in _read(content, _FITS, board).to_numpy().tolist():
        dataset, repeat, fold, part, size, status, seconds, ranking, subset = row
        if (key := (dataset, repeat, fold)) not in fits:
            raise ValueError(f"its datasets have no fold {key}")
        width = len(board.dataset_files[dataset].features)
        failure = None if status == "ok" else Failure(status, "failed where the board's entry was run")
        if (failure is None) != bool(ranking or subset):
            raise ValueError(f"a fit in fold {key} must have columns if, and only if, its status is ok")
        fit = Selection(
            fold=0,
            selector=0,
            part=int(part),
            size=int(size),
            seconds=float(seconds or "nan"),
            ranking=_columns(ranking, width, card.extracts),
            subset=_columns(subset, width, card.extracts),
            failure=failure,
        )
        fits[key].append(fit)
    if empty := [key for key, in_fold in fits.items() if not in_fold]:
        raise ValueError(f"it has no selection in fold {empty[0]}")
    return fits


def read_scores(content: bytes, card: EntryCard, board: Board) -> pd.DataFrame:
    """The scores, which must cover every cell once for each version of a model that they name."""
    table = _read(content, score_columns(board.terms), board)
    metrics = [metric.name for metric in board.terms.metrics]
    table[metrics] = table[metrics].replace("", "nan").to_numpy(dtype=object).astype(float)
    table["n_features"] = table["n_features"].astype("int32")
    is_ok, has_score = table["status"] == "ok", np.isfinite(table[metrics[0]])
    if (is_ok != has_score).any() or np.isinf(table[metrics]).any(axis=None):
        raise ValueError("a cell must have a finite score if, and only if, its status is ok")
    expected = sorted(_places(card, board))
    for (model, _), part in table.groupby(["model", VERSION]):
        if sorted(map(tuple, part[CELL[:-1]].to_numpy().tolist())) != expected:
            raise ValueError(f"it must have one row for each of the {len(expected):,} cells of {model}")
    return table


def _places(card: EntryCard, board: Board) -> Iterable[tuple[Any, ...]]:
    for dataset in (one for one in board.terms.datasets if one.name in card.terms):
        sizes = board.terms.size_names(dataset)
        if card.subset_only:
            sizes = [ALL if card.name == ALL_FEATURES else AUTO]
        for (repeat, fold, scored), size in product(board.dataset_files[dataset.name].folds(), sizes):
            if scored:
                yield dataset.name, repeat, fold, size


def _read(content: bytes, columns: list[str], board: Board) -> pd.DataFrame:
    table = pd.read_csv(io.BytesIO(content), dtype=object, na_filter=False)
    headers = [header(column, board.terms) for column in columns]
    if list(table.columns) != list(map(inert, headers)):
        raise ValueError(f"its columns must be {', '.join(headers)}")
    table.columns = pd.Index(columns)
    known = {
        "dataset": board.dataset_files,
        "model": [model.name for model in board.terms.models],
        "status": STATUSES,
    }
    for column in known.keys() & set(columns):
        names = table[column].map({inert(name): name for name in known[column]})
        if names.isna().any():
            stranger = table[column][names.isna()].iloc[0]
            raise ValueError(f"the board has no {header(column, board.terms)} {stranger!r}")
        table[column] = names
    return table.astype({"repeat": int})


def _spelt(columns: Columns | None) -> str:
    if columns is None:
        return ""
    return " ".join(map(str, columns.tolist())) or _NONE


def _columns(text: str, width: int, extracted: bool) -> Columns | None:
    if not text:
        return None
    if text in (_NONE, ALL):
        return np.arange(width if text == ALL else 0, dtype=np.int32)
    columns = np.array(text.split(), dtype=np.int32)
    in_range = columns.min() >= 0 and (extracted or columns.max() < width)
    if not in_range or len(set(columns.tolist())) < len(columns):
        raise ValueError("a selection repeats a column, or names one that the dataset lacks")
    return columns
