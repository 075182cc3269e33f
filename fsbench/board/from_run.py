"""What a board may know of a run: no rows, labels, paths or tracebacks."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from fsbench.board.cards import FORMAT_VERSION, SUITE_KEYS, BoardCard, DatasetFile, EntryCard, Terms
from fsbench.board.entries import CELL, VERSION, Board, Entry
from fsbench.board.tables import score_columns
from fsbench.privacy import without_paths
from fsbench.store.reader import StoredRun, open_run
from fsbench.store.records import EVERY_SIZE, OUTER, Selection
from fsbench.store.study import DatasetInfo, FoldKey, Outline, SelectorInfo, Study


def board_of_run(folder: Path) -> tuple[Board, Study]:
    with open_run(folder) as run:
        study = run.study()
        terms = terms_of(study)
        scores = study.scores.astype(dict.fromkeys([*CELL, "status"], str) | {"repeat": int})
        scores[VERSION] = scores["model"].map({model.name: model.version for model in study.models})
        rows_of = scores.groupby("selector", observed=True).indices
        entries = {}
        for selector in study.selectors:
            own_card = _public(selector.model_dump()) | {"environment": study.environment}
            fields = selector.origin["card"] if selector.origin else own_card
            card = EntryCard.model_validate(fields | {"terms": {}})  # they are hashed when it is written
            rows = scores.iloc[rows_of.get(selector.name, [])][score_columns(terms)]
            entries[selector.name] = Entry(card, _fits(run, selector), rows.reset_index(drop=True))
        dataset_files = {dataset.name: _dataset_file(run, dataset) for dataset in study.datasets}
    options = {key: study.suite[key] for key in ("timeout", "analysis")}
    board_card = BoardCard(format=FORMAT_VERSION, name=study.name, terms=terms, **options)
    return Board(board_card, dataset_files, entries), study


def terms_of(outline: Outline) -> Terms:
    datasets = []
    for info, source in zip(outline.datasets, outline.suite["datasets"], strict=True):
        named = _public({"family": info.family, "credit": info.credit, "preprocess": info.preprocess})
        datasets.append(vars(info) | named | {"source": _portable(source), "layout": ""})
    return Terms.model_validate(
        {
            **{key: outline.suite[key] for key in SUITE_KEYS},
            "auto": outline.auto,
            "preprocess": _public(outline.suite.get("preprocess", [])),
            "metrics": [asdict(metric) for metric in outline.metrics],
            "models": [_public(model.model_dump()) for model in outline.models],
            "datasets": datasets,
        }
    )


def _portable(source: Mapping[str, Any]) -> Any:
    """A dataset's entry with the names of its files, but not their folders."""
    own = {key: value for key, value in source.items() if key != "credit"}
    if own.get("path"):
        own["path"] = PureWindowsPath(own["path"]).name  # splits at either kind of slash
    for key in own.keys() & {"labels", "test"}:
        if isinstance(own[key], Mapping):
            own[key] = _portable(own[key])
        elif key == "labels":
            own[key] = PureWindowsPath(own[key]).name
    # A value that chooses rows may look like a path, and must stay as it is.
    return _public(own) | {key: own[key] for key in ("where", "classes", "positive", "fold") if key in own}


def _public(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: item if key == "name" else _public(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_public, value))
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    return without_paths(value) if isinstance(value, str) else value


def _dataset_file(run: StoredRun, dataset: DatasetInfo) -> DatasetFile:
    tests: list[list[list[int]]] = [[] for _ in range(dataset.repeats)]
    pooled = [False] * dataset.repeats
    for fold in run.real_folds(dataset):
        tests[fold.repeat].append(run.store.test_rows(fold.id).tolist())
        pooled[fold.repeat] = not fold.scored
    return DatasetFile(features=dataset.features, tests=tests, pooled=pooled)


def _fits(run: StoredRun, selector: SelectorInfo) -> dict[FoldKey, list[Selection]]:
    """The fits that the suite calls for, with rankings cut to what it uses."""
    fits = {}
    for dataset in run.outline.datasets:
        for fold in run.real_folds(dataset):
            stored = list(run.store.selections(fold.id, run.store.id(selector.key), extracted=False))
            if not dataset.deepest_auto:
                sizes = (EVERY_SIZE, *dataset.sizes)
                stored = [
                    fit for fit in stored if fit.part == OUTER and (selector.nested or fit.size in sizes)
                ]
            fits[dataset.name, fold.repeat, fold.name] = [
                fit if fit.ranking is None else replace(fit, ranking=fit.ranking[: dataset.depth])
                for fit in stored
            ]
    return fits
