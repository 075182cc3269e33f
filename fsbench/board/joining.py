"""Plans a run under a board's terms, with only what the board lacks left to compute."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.board.cards import SUITE_KEYS, slug
from fsbench.board.data_files import dataset_options
from fsbench.board.entries import Board, Entry
from fsbench.board.from_run import terms_of
from fsbench.board.location import locate
from fsbench.board.reading import open_board
from fsbench.board.results import imports_for
from fsbench.board.terms import refuse_other_task, refuse_other_terms
from fsbench.errors import InputError, within
from fsbench.plan.methods import Planned, plan_selectors, seeded_as
from fsbench.plan.outline import describe_suite, outline_of
from fsbench.plan.plan import FixedSplits, Plan, load_plugins, make_plan
from fsbench.registry import Kind, Registry
from fsbench.runner.inspection import Inspector
from fsbench.store.study import RANDOM, REFERENCES, MethodInfo, SelectorInfo
from fsbench.suite.schema import MethodSpec, as_list
from fsbench.suite.source import SuiteSource


class CannotRun(Exception):
    """An entry's selector cannot be built here. The message is a clause that says why."""


def open_whole(place: str | os.PathLike[str]) -> Board:
    board = open_board(locate(place))
    board.refuse_damaged()
    return board


def joined(plan: Plan, board: Board, inspector: Inspector, allow_imports: bool) -> Plan:
    """An inspected plan under the board's terms, with the board's entries in place of what it has already."""
    own = [selector for selector in plan.selectors if not _on_board(selector.info, board, plan.registry)]
    names = {selector.info.name for selector in own}
    full = board.full_entries
    notes = [f"{name} has changed since the board's entry, so it runs anew." for name in names & set(full)]
    notes += [note for name, note in board.partial_entries.items() if name not in names]
    versions = {model.info.name: model.info.version for model in plan.models}
    entries, changed = [], set()
    for entry in (entry for name, entry in full.items() if name not in names):
        lacking = {name for name, _ in versions.items() - entry.versions}
        changed |= lacking
        if not (lacking and entry.card.extracts):
            entries.append(entry)
            continue
        try:  # a board holds none of an extractor's values
            own.append(plan_entry(entry, plan, inspector, allow_imports))
        except CannotRun as reason:
            notes.append(f"{entry.card.name} is left out: it would have to run again, but {reason}.")
    notes += [
        f"{name} is now version {versions[name]}, so the board's selections are scored again."
        for name in changed
    ]
    # How the board's own datasets were read is not the joiner's to change.
    settled = {f"{one.info.name}: {note}" for one in plan.datasets for note in one.info.notes}
    notes = [*(note for note in plan.notes if note not in settled), *sorted(notes)]
    return replace(plan, selectors=own, imported=imports_for(plan, entries, with_scores=True), notes=notes)


def plan_under_terms(
    source: SuiteSource, board: Board, data: Path | None, allow_imports: bool, inspect: Callable[[Plan], Plan]
) -> Plan:
    """A plan on the board's own folds. What the suite leaves out is the board's; the rest must agree."""
    terms, given, kind = board.terms, source.data, board.terms.task_type.model_kind
    with source.locating():
        with within("task"):
            refuse_other_task(given.get("task", terms.task), terms)
        registry = load_plugins(
            [Path(str(path)) for path in as_list(given.get("plugins", []))], source.folder
        )
    defaults: dict[str, Any] = {
        "name": f"{slug(board.card.name)}-joined",
        "selectors": [RANDOM],
        "timeout": board.card.timeout,
        "analysis": board.card.analysis,
        **{key: getattr(terms, key) for key in SUITE_KEYS},
    }
    if "datasets" not in given:
        defaults["datasets"] = [dataset_options(dataset, terms, registry, data) for dataset in terms.datasets]
    if f"{kind}s" not in given:
        defaults[f"{kind}s"] = models = list(map(_spec_of, terms.models))
        _refuse_imports(kind, [[one.use, one.params, one.tune] for one in models], registry, allow_imports)
    if "preprocess" not in given:
        defaults["preprocess"] = terms.preprocess
    steps = [defaults.get("preprocess"), *(one.get("preprocess") for one in defaults.get("datasets", ()))]
    _refuse_imports("preprocessor", steps, registry, allow_imports)
    if "metrics" not in given:
        defaults["metrics"] = [metric.name for metric in terms.metrics]
        _refuse_imports("metric", defaults["metrics"], registry, allow_imports)
    source = replace(source, data={**defaults, **given})
    same_sizes = describe_suite(source.validated())["sizes"] == terms.sizes
    fixed = {}
    for card in terms.datasets:
        tests = board.dataset_files[card.name].tests
        repeats = [[np.array(test, dtype=np.intp) for test in repeat] for repeat in tests]
        fixed[card.name] = FixedSplits(card.key, repeats, card.sizes if same_sizes else None)
    plan = make_plan(source, registry, fixed=fixed)
    recorded = {model.name: model for model in terms.models}
    plan = replace(
        plan, models=[seeded_as(one, recorded.get(one.info.name, one.info)) for one in plan.models]
    )
    with source.locating():
        plan = inspect(plan)
    refuse_other_terms(terms_of(outline_of(plan)), terms)
    return plan


def plan_entry(entry: Entry, plan: Plan, inspector: Inspector, allow_imports: bool) -> Planned[SelectorInfo]:
    """The entry's selector, ready to run. Raises CannotRun."""
    card = entry.card
    if card.use not in plan.registry.names("selector") and ":" not in card.use:
        raise CannotRun("it is not registered here; install it, or give --plugin FILE")
    try:
        _refuse_imports("selector", [card.use, card.params], plan.registry, allow_imports)
        with plan.registry.active():
            suite = plan.suite.model_copy(update={"selectors": [_spec_of(card)]})
            selector = seeded_as(plan_selectors(suite)[0], card)
        selector = inspector.inspect(
            replace(plan, selectors=[selector], models=[], datasets=[]), None
        ).selectors[0]
    except ValueError as error:
        raise CannotRun(str(error).rstrip(".")) from error
    if selector.info.identity != card.identity:
        raise CannotRun("it was given as an object, which the board cannot rebuild")
    return selector


def _on_board(ours: SelectorInfo, board: Board, registry: Registry) -> bool:
    if ours.name not in board.entries:
        return False
    theirs = board.entries[ours.name].card
    if ours.identity != theirs.identity:
        raise InputError(
            f"the board's {ours.name} is {theirs.use} with the parameters {theirs.params}; yours is "
            f"{ours.use} with {dict(ours.params)}. Give yours another `name`."
        )
    if ours.name not in board.full_entries:
        return False
    # An author's edit must show; a new release of a built-in need not rerun it.
    return ours.code == theirs.code or ours.name in REFERENCES or registry.is_built_in("selector", ours.use)


def _spec_of(method: MethodInfo) -> MethodSpec:
    params = dict(method.params)
    tune = params.pop("tune", {})
    return MethodSpec(use=method.use, name=method.name, params=params, tune=tune)


def _refuse_imports(kind: Kind, named: list[Any], registry: Registry, allowed: bool) -> None:
    """Only a name with a colon is ever imported, be it the method or one that its parameters name."""
    for text in _texts(named):
        if not allowed and ":" in text and text not in registry.names(kind):
            raise InputError(
                f"the board names the code {text!r}, which is not a registered plugin. If you trust it, "
                "add --allow-imports."
            )


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in [*value, *value.values()] if isinstance(value, Mapping) else value:
            yield from _texts(item)
