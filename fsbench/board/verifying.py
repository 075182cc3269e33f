"""Audits a board: its structure and hashes, its scores, and a sample of its selections."""

import math
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fsbench.board.agreement import (
    dataset_faults,
    failures_not_repeated,
    same_setting,
    score_faults,
    selection_faults,
)
from fsbench.board.cards import Environment, Mark
from fsbench.board.entries import Board, Entry
from fsbench.board.from_run import board_of_run, terms_of
from fsbench.board.joining import CannotRun, plan_entry, plan_under_terms
from fsbench.board.location import MARKS, Folder, locate
from fsbench.board.reading import MARK_LIST, DamageError, open_board
from fsbench.board.results import imports_for
from fsbench.board.site import site_faults, write_site
from fsbench.errors import InputError, pick
from fsbench.hashing.fingerprint import seed_from
from fsbench.machine import environment
from fsbench.plan.outline import outline_of
from fsbench.plan.plan import Plan
from fsbench.runner.driver import execute_plan
from fsbench.runner.inspection import Inspector, inspecting
from fsbench.runner.workers.launch import prepare_workers
from fsbench.store.study import FoldKey
from fsbench.suite.source import SuiteLike, SuiteSource

Place = str | os.PathLike[str]
_WHOLE = "(the board)"


@dataclass
class Audit:
    """What the audit of one entry came to."""

    selector: str
    faults: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """What could not be checked here."""
    cells: int = 0
    """How many cells were scored again."""
    rerun: int = 0
    folds: int = 0

    @property
    def outcome(self) -> str:
        if self.faults:
            return "FAULT"
        return "self-reported" if self.gaps else "reproduced"


def verify(
    board: Place,
    *,
    share: float = 0.1,
    seed: int = 0,
    selectors: Sequence[str] = (),
    datasets: Sequence[str] = (),
    suite: SuiteLike | None = None,
    plugins: Sequence[Place] = (),
    data: Place | None = None,
    allow_imports: bool = False,
    mark: bool = True,
    jobs: int | None = None,
    quiet: bool = False,
) -> list[Audit]:
    """Score every stored selection again, and rerun the selectors in a `share` of the folds.

    `selectors` and `datasets` narrow the audit. With `mark`, a board in a folder records which entries were
    reproduced on all its datasets.
    """
    if not 0 < share <= 1:
        raise InputError(f"the share to rerun must be above 0 and at most 1, not {share}.")
    location = locate(board)
    prepare_workers()
    try:
        whole = open_board(location)
    except DamageError as error:
        return [Audit(_WHOLE, [str(error)])]
    damaged = [Audit(folder, [fault]) for folder, fault in whole.faults.items()]
    if not damaged:
        whole.refuse_damaged()
    wanted = [name for name in selectors if name not in whole.faults] if selectors else whole.entries
    entries = [pick("selector", name, whole.entries) for name in wanted]
    cards = {dataset.name: dataset for dataset in whole.terms.datasets}
    terms = whole.terms.model_copy(
        update={"datasets": [pick("dataset", name, cards) for name in datasets or cards]}
    )
    narrowed = replace(whole, card=whole.card.model_copy(update={"terms": terms}))
    source = SuiteSource.read({} if suite is None else suite)
    kept = {key: value for key, value in source.data.items() if key != "selectors"}
    source = replace(source, data=kept).extended(plugins=[Path(path).absolute() for path in plugins])
    with inspecting() as inspector:
        plan = plan_under_terms(
            source,
            narrowed,
            None if data is None else Path(data),
            allow_imports,
            partial(inspector.inspect, folder=None),
        )
        audited = frozenset(dataset.name for dataset in terms.datasets)
        audits = []
        for covered in dict.fromkeys(entry.datasets & audited for entry in entries):
            alike = [entry.on(covered) for entry in entries if entry.datasets & audited == covered]
            if covered:
                auditor = _Auditor(narrowed, _plan_on(plan, covered), inspector, jobs, quiet)
                audits += auditor.run(alike, share, seed, allow_imports)
            else:
                audits += [Audit(entry.card.name) for entry in alike]
    for audit in audits:
        if note := whole.partial_entries.get(audit.selector):
            audit.gaps.append(note.removeprefix(f"{audit.selector} "))
    features = {dataset.info.name: dataset.info.features for dataset in plan.datasets}
    if misdescribed := dataset_faults(narrowed, terms_of(outline_of(plan)), features):
        return [Audit(_WHOLE, misdescribed), *damaged, *audits]
    if site := site_faults(location):
        damaged.append(Audit(_WHOLE, site))
    for audit in audits:
        if audit.gaps and whole.entries[audit.selector].mark:
            audit.gaps.append(f"its mark in {MARKS} could not be confirmed here.")
    if mark and isinstance(location, Folder) and location.writable:
        _record(whole, location, audits, complete=len(terms.datasets) == len(cards))
    return [*damaged, *audits]


def _plan_on(plan: Plan, datasets: Collection[str]) -> Plan:
    kept = [dataset.info.name in datasets for dataset in plan.datasets]
    suite = plan.suite.model_copy(update={"datasets": list(compress(plan.suite.datasets, kept))})
    return replace(plan, suite=suite, datasets=list(compress(plan.datasets, kept)))


class _Auditor:
    def __init__(self, board: Board, plan: Plan, inspector: Inspector, jobs: int | None, quiet: bool) -> None:
        self.inspector = inspector
        self.board, self.plan, self.jobs, self.quiet = board, plan, jobs, quiet
        self.folds: dict[FoldKey, str] = {
            (dataset.info.name, fold.repeat, fold.name): fold.key
            for dataset in plan.datasets
            for fold in dataset.folds
            if not fold.parts
        }
        self.versions = {model.info.name: model.info.version for model in plan.models}
        self.here = Environment.model_validate(environment({}))

    def run(self, entries: Sequence[Entry], share: float, seed: int, allow_imports: bool) -> list[Audit]:
        audits = [Audit(entry.card.name, folds=len(self.folds)) for entry in entries]
        samples, selectors = {}, []
        for entry, audit in zip(entries, audits, strict=True):
            try:
                selector = plan_entry(entry, self.plan, self.inspector, allow_imports)
            except CannotRun as reason:
                audit.gaps.append(f"not rerun: {reason}.")
                continue
            # A board holds none of an extractor's values, so only a rerun can check its scores.
            samples[audit.selector] = sample = self._sample(entry, 1 if entry.card.extracts else share, seed)
            selectors.append(replace(selector, only_in=frozenset(self.folds[fold] for fold in sample)))
        scorable = [entry for entry in entries if not entry.card.extracts]
        imported = imports_for(self.plan, scorable, with_scores=False)
        rescored = self._computed(replace(self.plan, selectors=[], imported=imported))
        rerun = self._computed(replace(self.plan, selectors=selectors))
        for entry, audit in zip(entries, audits, strict=True):
            name, exact = audit.selector, same_setting(entry.card.environment, self.here)
            if (again := (rerun if entry.card.extracts else rescored).get(name)) is not None:
                audit.cells, faults = score_faults(entry, again, self.board, exact)
                audit.faults += faults
            for attempt in filter(None, (rescored.get(name), rerun.get(name))):
                faults, gaps = failures_not_repeated(entry, attempt)
                audit.faults += faults
                audit.gaps += gaps
            lost = sum(any(fit.failure for fit in fits) for fits in entry.fits.values())
            if name in rescored and lost and share < 1:
                audit.gaps.append(f"it failed in {lost} folds, not all of which were rerun.")
            if name in samples:
                audit.rerun = len(samples[name])
                audit.faults += selection_faults(entry, rerun[name], self.board, samples[name], exact)
                audit.faults += _other_traits(entry, rerun[name])
            audit.gaps += self._other_versions(entry)
        return audits

    def _other_versions(self, entry: Entry) -> list[str]:
        shown = self.versions if self.board.faults else self.board.common_versions()
        return [
            f"its {model} scores are not checked: they are by version {shown[model]}, not {version}."
            for model, version in self.versions.items()
            if shown[model] != version or (model, version) not in entry.versions
        ]

    def _sample(self, entry: Entry, share: float, seed: int) -> list[FoldKey]:
        # It follows the entry's hash, so doctoring the folds outside one sample draws another.
        order = np.random.default_rng(seed_from(seed, entry.digest)).permutation(len(self.folds))
        folds = list(self.folds)
        return [folds[index] for index in order[: math.ceil(share * len(folds))]]

    def _computed(self, plan: Plan) -> Mapping[str, Entry]:
        if not plan.selector_infos:
            return {}
        with (
            TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            execute_plan(plan, Path(folder), self.jobs, self.quiet),
        ):
            return board_of_run(Path(folder))[0].entries


def _other_traits(stored: Entry, again: Entry) -> list[str]:
    """An extractor that passed for a selector, say, would be ranked where it must not be."""
    traits = [
        name
        for name in ("extracts", "nested", "uses_labels", "cuts_target")
        if getattr(stored.card, name) != getattr(again.card, name)
    ]
    return [f"the entry's {name!r} is not the selector's." for name in traits]


def _record(board: Board, folder: Folder, audits: Sequence[Audit], complete: bool) -> None:
    before = {name: entry.mark for name, entry in board.entries.items() if entry.mark}
    marks = dict(before)
    for audit in audits:
        name, share = audit.selector, audit.rerun / max(audit.folds, 1)
        if audit.faults:
            marks.pop(name, None)
        elif complete and not audit.gaps and share > (marks[name].share_rerun if name in marks else 0):
            marks[name] = Mark(entry=board.entries[name].digest, share_rerun=share)
    if marks != before:
        folder.write(MARKS, MARK_LIST.dump_json(dict(sorted(marks.items())), indent=1).decode() + "\n")
    if complete and not board.faults:
        entries = {name: replace(entry, mark=marks.get(name)) for name, entry in board.entries.items()}
        write_site(replace(board, entries=entries), folder)
