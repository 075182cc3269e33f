"""Settles what each result rests on, by loading and trying outside code in a worker before a run."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from importlib import import_module
from itertools import count, permutations
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from scipy import sparse

from fsbench.data.dataset import Dataset
from fsbench.errors import InputError
from fsbench.hashing.fingerprint import digest
from fsbench.hashing.inputs import PATH_KINDS, Input, Inputs, changed, current_value, place_of, portable_hash
from fsbench.hashing.module_state import Change, State, changes_in, state_of
from fsbench.methods.preprocessing import OnColumns, needs_whole_row
from fsbench.methods.trial import apply_trial, try_selector
from fsbench.plan.keys import with_final_keys
from fsbench.plan.methods import Planned, Watch, needs_trial
from fsbench.plan.plan import Plan, PlannedDataset
from fsbench.runner.calling import Caller, worker_for
from fsbench.runner.fold_data import FoldData
from fsbench.runner.messages import StepsById
from fsbench.runner.own_modules import own_modules, tracking_imports
from fsbench.runner.steps import PreprocessingError
from fsbench.runner.worker_state import WorkerState
from fsbench.store.database import FILE_NAME, Store
from fsbench.store.observations import read_inputs, read_trial
from fsbench.store.reader import reporting_damage
from fsbench.store.records import Failure
from fsbench.store.study import SelectorInfo
from fsbench.text import listed, say


@contextmanager
def inspecting(retry_failed: bool = False) -> Iterator["Inspector"]:
    """Make plans inside this block, and pass each through the inspector."""
    with tracking_imports() as (callers_modules, seen):
        yield Inspector(callers_modules, seen, retry_failed)


class Inspector:
    def __init__(self, callers: Mapping[str, ModuleType], seen: list[Inputs], retry_failed: bool) -> None:
        self._callers, self._seen, self._retry_failed = callers, seen, retry_failed

    def inspect(self, plan: Plan, folder: Path | None) -> Plan:
        """The plan with its final keys and traits. `folder` may hold what earlier runs saw."""
        has_store = folder is not None and (folder / FILE_NAME).exists()
        with plan.registry.active(), ExitStack() as stack:
            store = stack.enter_context(closing(Store(folder if has_store else None)))
            stack.enter_context(reporting_damage(store, folder))
            worker = stack.enter_context(worker_for(plan))
            loaded = {one.info.key: self._load(one, plan, worker) for one in plan.methods_and_metrics}
            changes = {(one.module, one.name): one for _, own in loaded.values() for one in own}
            if changes:
                plan = replace(plan, changes=[*plan.changes, *changes.values()])
                worker = stack.enter_context(worker_for(plan))

            plan = plan.with_each(lambda one: self._watched(one, *loaded[one.info.key], plan, store, worker))
            datasets = [_with_steps_tried(one, index, worker) for index, one in enumerate(plan.datasets)]
            plan = replace(plan, datasets=datasets)
        _refuse_late_changes(plan, self._callers, lambda watch: watch.in_trial)
        plan = with_final_keys(plan)
        plan.check_required()  # only now, since a trial may show a selector to be an extractor
        return plan

    def _load(self, method: Planned[Any], plan: Plan, worker: Caller) -> tuple[Inputs, list[Change]]:
        """What loading a method reads, and what the caller has changed in the modules among that."""
        if not method.outside:
            return {}, []
        result, inputs = worker.call(_build, method)
        if isinstance(result, Failure):  # its cells will fail too, until a plugin is edited
            files = [Input("file", str(file.path)) for file in plan.registry.files]
            inputs |= {read: current_value(read) for read in files}
        self._seen.append(inputs)
        _refuse_other_folders_module(inputs, plan)
        return inputs, _callers_changes(method, inputs, self._callers, worker)

    def _watched(
        self, method: Planned[Any], on_loading: Inputs, changes: list[Change], plan: Plan, store: Store,
        worker: Caller,
    ) -> Planned[Any]:  # fmt: skip
        is_tried = isinstance(method.info, SelectorInfo) and needs_trial(method.prototype)
        if not (method.outside or is_tried):
            return method
        changed_values = sorted((one.module, one.name, one.value_hash) for one in changes)
        code = digest(method.code, portable_hash(on_loading), changed_values)
        watch = Watch(_key_that_holds(store, digest(method.info.key, code), on_loading), on_loading)
        if is_tried:
            answer, inputs = self._trial(method, watch.key, plan, store, worker)
            if "refusal" in answer:
                raise InputError(f"{method.info.name}: {answer['refusal']}", ("selectors", method.position))
            apply_trial(method.prototype, answer)
            in_trial = {read: value for read, value in inputs.items() if read not in on_loading}
            watch = replace(watch, in_trial=in_trial, trial=answer)
        return replace(method, code=code, watch=watch)

    def _trial(
        self, selector: Planned[Any], key: str, plan: Plan, store: Store, worker: Caller
    ) -> tuple[dict[str, Any], Inputs]:
        """The kept answer, unless the trial was cut short and may now get further."""
        limits = [plan.suite.timeout, plan.suite.memory_limit]
        if kept := read_trial(store, key):
            stopped_under = kept[0].get("stopped_under")
            if stopped_under is None or (stopped_under == limits and not self._retry_failed):
                return kept
        answer, inputs = worker.call(_try, selector)
        return {"stopped_under": limits} if isinstance(answer, Failure) else answer, inputs


def _with_steps_tried(dataset: PlannedDataset, position: int, worker: Caller) -> PlannedDataset:
    """Run a dataset's steps once, so that one that cannot take its values stops the run before it starts."""
    if not dataset.steps:
        return dataset
    steps = [(worker.id_of(step.method), step.columns) for step in dataset.steps]
    found, _ = worker.call(_try_steps, dataset.steps[0].method, steps, dataset.data)
    if isinstance(found, Failure | str):
        cause = found if isinstance(found, str) else f"its preprocessing {found.cause}"
        raise InputError(f"on {dataset.info.name}, {cause.rstrip('.')}.", ("datasets", position))
    tried = [replace(step, whole_row=whole) for step, whole in zip(dataset.steps, found, strict=True)]
    return replace(dataset, steps=tried)


def check_late_inputs(plan: Plan, store: Store) -> None:
    """After a run: what was first read during it must be as the caller has it, and must not have changed."""

    def late(watch: Watch) -> Inputs:
        return {read: value for read, value, _ in read_inputs(store, watch.key)}

    _refuse_late_changes(plan, own_modules(), late)
    for one in plan.methods_and_metrics:
        rows = read_inputs(store, one.watch.key) if one.watch else []
        if edited := sorted({read.name for read in changed(row[:2] for row in rows)}):
            say(f"note: {listed(edited)} changed during the run, so {one.info.name} will be computed again.")


def _key_that_holds(store: Store, key: str, on_loading: Inputs) -> str:
    """The first of a series of keys under which nothing was read that has changed since."""
    place = place_of(on_loading)
    for number in count():
        rows = read_inputs(store, candidate := digest(key, number))
        # A copy of a project must not vouch for its files by the paths of the original's.
        is_moved = any(
            at != place for read, _, at in rows if read.kind in PATH_KINDS and Path(read.name).is_absolute()
        )
        if not is_moved and not changed(row[:2] for row in rows):
            break
    return candidate


def _callers_changes(
    method: Planned[Any], inputs: Inputs, callers: Mapping[str, ModuleType], worker: Caller
) -> list[Change]:
    modules = [callers[name] for kind, name in sorted(inputs) if kind == "file" and name in callers]
    if not modules:
        return []
    states, _ = worker.call(_fresh_states, method, [module.__name__ for module in modules])
    if isinstance(states, Failure):
        return []  # it does not import there, so its cells fail with that cause
    return [change for module in modules for change in changes_in(module, states[module.__name__])]


def _refuse_late_changes(
    plan: Plan, callers: Mapping[str, ModuleType], inputs_of: Callable[[Watch], Inputs]
) -> None:
    """A module that is first imported inside `fit` comes too late to be part of a key."""
    with worker_for(plan) as worker:
        for one in plan.methods_and_metrics:
            for change in _callers_changes(one, inputs_of(one.watch), callers, worker) if one.watch else ():
                raise InputError(
                    f"{change.module}.{change.name} was changed in this process, but {one.info.name} imports "
                    f"{change.module} only when it runs, and would get the file's value. Import it "
                    f"at the top of {one.info.name}'s file, or pass the value as a parameter."
                )


def _refuse_other_folders_module(inputs: Inputs, plan: Plan) -> None:
    """Plugins in two folders may each have a module of one name, of which Python loads only the first."""
    paths = [Path(name) for kind, name in inputs if kind == "file" and name.endswith(".py")]
    plugins = {file.path for file in plan.registry.files}
    for plugin, other in permutations(plugins, 2):
        for path in paths if plugin in paths and other.parent != plugin.parent else ():
            if path in plugins or not path.is_relative_to(other.parent):
                continue
            twin = plugin.parent / path.relative_to(other.parent)
            if twin.is_file() and twin not in paths and twin.read_bytes() != path.read_bytes():
                raise InputError(
                    f"{plugin.name} would import {path} in place of {twin}. Rename one.", ("plugins",)
                )


# What follows runs in the worker.


def _build(state: WorkerState, method: int) -> None:
    with state.steps.untimed():
        state.prototype(method)


def _fresh_states(state: WorkerState, _method: int, names: Collection[str]) -> dict[str, State]:
    with state.steps.untimed():
        return {name: state_of(import_module(name)) for name in names}


def _try(state: WorkerState, selector: int) -> dict[str, Any]:
    with state.running(selector):
        state.warm_up(selector)
        return try_selector(lambda: state.build(selector))


def _try_steps(state: WorkerState, _first: int, steps: StepsById, dataset: Dataset) -> list[bool] | str:
    """Whether each step needs the whole row, or why one cannot run. Nothing that they learn here is kept."""
    rows = FoldData(dataset, np.arange(len(dataset.y)), np.empty(0, dtype=np.intp), seed=0)
    X, whole_row = dataset.X.toarray() if sparse.issparse(dataset.X) else dataset.X, []
    try:
        for method, columns in steps:
            with state.preprocessor_running(method), state.steps.untimed():
                transformer = state.new(method, rows)
                whole_row.append(needs_whole_row(transformer, X, rows.y_shown, columns))
                X = OnColumns(transformer, columns, bool(np.isnan(X.sum()))).fit_transform(X, rows.y_shown)
    except PreprocessingError as error:
        return str(error)
    return whole_row
