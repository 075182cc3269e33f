"""`fsbench.run` and its kin: the whole flow, from a suite to results."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fsbench.analysis.reach import reach_note
from fsbench.errors import InputError
from fsbench.plan.plan import Plan, make_plan
from fsbench.report.exports import write_exports
from fsbench.report.results import Results
from fsbench.runner.debugging import run_one_cell
from fsbench.runner.driver import execute_plan, preview_plan
from fsbench.runner.inspection import inspecting
from fsbench.runner.workers.launch import prepare_workers
from fsbench.store.folder import Owner, refuse_foreign
from fsbench.store.reader import read_study
from fsbench.suite.schema import as_list
from fsbench.suite.source import SuiteLike, SuiteSource
from fsbench.text import say

Folder = str | os.PathLike[str]


def run(
    suite: SuiteLike | None = None,
    out: Folder | None = None,
    *,
    jobs: int | None = None,
    report: bool = True,
    retry_failed: bool = False,
    scheduler: Any = None,
    quiet: bool = False,
    **additions: Any,
) -> Results:
    """Run a suite, or the part of it that `out` lacks, and return its results.

    `suite` is a YAML file or a dict, which may hold DataFrames and estimator objects. `out` defaults to
    results/<name>. `scheduler` is a Dask scheduler's address, or a Client. `additions` are the keywords of
    `plan_for`: against, selectors, plugins, data and allow_imports. Failed cells do not raise: see
    `Results.failures`. Bad input raises InputError before any work starts.
    """
    prepare_workers()
    plan = plan_for(suite, out, retry_failed, **additions)
    folder, owner = plan.folder(out), _owner(suite, additions.get("against"), out)
    refuse_foreign(folder, owner)
    if not quiet:
        _say_notes(plan)
    with execute_plan(plan, folder, jobs, quiet, retry_failed, scheduler, owner):
        results = load_results(folder)
        write_exports(results, report)
    return results


def dry_run(
    suite: SuiteLike | None = None, out: Folder | None = None, *, jobs: int | None = None, **additions: Any
) -> str:
    """Check a suite, and describe what running it would do. Nothing is written."""
    plan = plan_for(suite, out, **additions)
    refuse_foreign(plan.folder(out), _owner(suite, additions.get("against"), out))
    _say_notes(plan)
    return preview_plan(plan, plan.folder(out), jobs)


def debug(
    suite: SuiteLike | None,
    dataset: str,
    selector: str,
    classifier: str | None = None,
    size: int | str | None = None,
    repeat: int = 0,
    fold: int = 0,
    *,
    regressor: str | None = None,
    clusterer: str | None = None,
    **additions: Any,
) -> dict[str, float]:
    """Run one cell in this process, where a plugin's exception reaches the caller, and return its scores."""
    model = classifier or regressor or clusterer
    return run_one_cell(plan_for(suite, **additions), dataset, selector, model, size, repeat, fold)


def load_results(folder: Folder) -> Results:
    """The results in a run's folder. It needs neither the data nor the plugins."""
    return Results(read_study(Path(folder)), Path(folder))


def plan_for(
    suite: SuiteLike | None,
    out: Folder | None = None,
    retry_failed: bool = False,
    *,
    against: Folder | None = None,
    selectors: Sequence[Any] = (),
    plugins: Sequence[Folder] = (),
    data: Folder | None = None,
    allow_imports: bool = False,
) -> Plan:
    """The plan for a suite with more `selectors` and `plugins`, alone or `against` a board.

    `data` is a folder with the board's data files. `allow_imports` lets the board name code by import path.
    """
    if suite is None and against is None:
        raise InputError("give a suite to run, or a board to run against. `fsbench init` writes a suite.")
    source = SuiteSource.read({} if suite is None else suite)
    source = source.extended(
        selectors=selectors, plugins=[Path(path).absolute() for path in as_list(plugins)]
    )
    with inspecting(retry_failed) as inspector:

        def inspect(plan: Plan) -> Plan:
            return inspector.inspect(plan, plan.folder(out))

        if against is None:
            plan = make_plan(source)
            with source.locating():
                plan = inspect(plan)
        else:
            from fsbench.board import joining

            board, files = joining.open_whole(against), None if data is None else Path(data)
            plan = joining.plan_under_terms(source, board, files, allow_imports, inspect)
            plan = joining.joined(plan, board, inspector, allow_imports)
    with source.locating():
        plan.check_control()  # only now, since it may be one of a board's selectors
    return plan


def _owner(suite: SuiteLike | None, against: Folder | None, out: Folder | None) -> Owner:
    given = against if suite is None else suite
    if not isinstance(given, str | os.PathLike):
        return Owner("run", "a suite from Python", out is not None)
    is_file = Path(given).is_file() or (suite is None and Path(given).is_dir())  # or a name, or an address
    return Owner("run", Path(given) if is_file else os.fspath(given), out is not None)


def _say_notes(plan: Plan) -> None:
    families = {dataset.info.family for dataset in plan.datasets}
    reach = reach_note(len(families), len(plan.ranked_names), plan.suite.analysis_options)
    for note in filter(None, (*plan.notes, reach)):
        say(f"note: {note}")
