"""A board's entries as results: a Study of their own, or selectors beside those of a plan."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fsbench.board.cards import SUITE_KEYS, Environment
from fsbench.board.entries import Board, Entry
from fsbench.hashing.fingerprint import digest
from fsbench.machine import environment
from fsbench.plan.outline import describe_cv
from fsbench.plan.plan import ImportedSelector, Plan
from fsbench.store.study import (
    RANDOM,
    REFERENCES,
    DatasetInfo,
    MetricInfo,
    ModelInfo,
    Outline,
    SelectorInfo,
    Study,
)
from fsbench.store.tables import FoldRecords, column_types, make_study
from fsbench.suite.schema import Validation


def imports_for(plan: Plan, entries: Sequence[Entry], with_scores: bool) -> list[ImportedSelector]:
    """The entries, ready to join a plan. Scores by other versions of its models are left to compute."""
    versions = {model.info.name: model.info.version for model in plan.models} if with_scores else {}
    here = Environment.model_validate(environment({}))
    # An imported cell has no predictions for a changed metric to score, so the metrics are part of its key.
    context = (with_scores, [metric.info.key for metric in plan.metrics])
    return [_imported(entry, digest(entry.digest, *context), versions, here) for entry in entries]


def study_of(board: Board) -> Study:
    """Times are those of the machine that ran the references."""
    versions, machine = board.common_versions(), board.entries[RANDOM].card.environment
    entries = sorted(board.comparable(), key=lambda entry: entry.card.name in REFERENCES)
    selectors = [_imported(entry, entry.card.key, versions, machine) for entry in entries]
    outline = _outline(board, [selector.info for selector in selectors], versions, machine)
    folds = [
        FoldRecords(dataset, repeat, fold, selector.info, selector.fits.get((dataset.name, repeat, fold), ()))
        for dataset in outline.datasets
        for repeat, fold, _ in board.dataset_files[dataset.name].folds()
        for selector in selectors
    ]
    types = column_types(outline, (fold.fold for fold in folds))
    place = ["dataset", "repeat", "fold", "selector", "size", "model"]
    scores = pd.concat(selector.scores.assign(selector=selector.info.name) for selector in selectors)
    scores = scores[[*place, "status", *(metric.name for metric in outline.metrics), "n_features"]]
    scores = scores.astype(types).sort_values(place, ignore_index=True).assign(model_seconds=np.nan)
    return make_study(outline, scores, folds)


def _imported(entry: Entry, key: str, versions: Mapping[str, str], timed_on: Environment) -> ImportedSelector:
    """Its selections, and its scores by these versions. Times from another machine are left blank."""
    card = entry.card.model_dump()
    origin = {"label": entry.label, "reproduced": entry.mark is not None, "card": card}
    is_timed = entry.card.environment.machine == timed_on.machine
    fits = {}
    for fold, in_fold in entry.fits.items():
        # A ranking serves every size, unless a later fit failed to lengthen it.
        exhaustive = not entry.card.nested or not any(fit.failure for fit in in_fold)
        fits[fold] = [
            replace(fit, exhaustive=exhaustive, seconds=fit.seconds if is_timed else np.nan)
            for fit in in_fold
        ]
    info = SelectorInfo.model_validate(card | {"key": key, "origin": origin})
    return ImportedSelector(info, fits, entry.scored_by(versions))


def _outline(
    board: Board, selectors: Sequence[SelectorInfo], versions: Mapping[str, str], machine: Environment
) -> Outline:
    terms, analysis = board.terms, board.card.analysis.model_dump()
    if analysis["control"] not in [selector.name for selector in selectors]:
        analysis["control"] = None
    datasets = []
    for card in terms.datasets:
        file, fields = board.dataset_files[card.name], card.model_dump(exclude={"source", "layout"})
        datasets.append(
            DatasetInfo(**fields, features=file.features, repeats=len(file.tests), folds=len(file.tests[0]))
        )
    suite = terms.model_dump(include=set(SUITE_KEYS))
    return Outline(
        name=board.card.name,
        seed=terms.seed,
        cv=describe_cv(Validation.model_validate(terms.cv), terms.task_type),
        auto=terms.auto,
        datasets=tuple(datasets),
        selectors=tuple(selectors),
        models=tuple(
            ModelInfo(**one.model_dump(), key=one.identity, version=versions[one.name])
            for one in terms.models
        ),
        model_kind=terms.task_type.model_kind,
        metrics=tuple(MetricInfo(**one.model_dump(), key=one.name) for one in terms.metrics),
        suite=suite | {"timeout": board.card.timeout, "analysis": analysis},
        environment=machine.model_dump(),
    )
