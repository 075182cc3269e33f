"""`fsbench run` and `fsbench debug`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from fsbench.cli.quoting import command_line

SuiteFile = Annotated[
    str | None, typer.Argument(metavar="SUITE", help="A suite file, or a ready suite such as quickstart.")
]
Out = Annotated[Path | None, typer.Option(help="The run's folder. [default: results/<name>]", metavar="DIR")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, help="Worker processes. [default: every core]")
]
NoReport = Annotated[bool, typer.Option("--no-report", help="Skip report.html.")]
Against = Annotated[
    str | None,
    typer.Option(help="Join this board: a folder, a web address, or `reference`.", metavar="BOARD"),
]
Plugins = Annotated[list[Path] | None, typer.Option(help="Also load this plugin file.", metavar="FILE")]
DataFolder = Annotated[Path | None, typer.Option(help="The folder with a board's data files.", metavar="DIR")]
AllowImports = Annotated[
    bool, typer.Option("--allow-imports", help="Import code that a board names by its path.")
]


@contextmanager
def stoppable() -> Iterator[None]:
    """End quietly on Ctrl-C, or on a batch system's SIGTERM, and say how to go on."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        command = command_line(["fsbench", *(word for word in sys.argv[1:] if word != "--retry-failed")])
        print(f"\nStopped. Finished work is saved; to resume, run:\n  {command}", file=sys.stderr)
        raise typer.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, before)


def run(
    suite: SuiteFile = None,
    out: Out = None,
    jobs: Jobs = None,
    no_report: NoReport = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the suite and show what would run.")
    ] = False,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Run failed cells again.")] = False,
    scheduler: Annotated[
        str | None, typer.Option(help="Run on this Dask scheduler.", metavar="ADDRESS")
    ] = None,
    against: Against = None,
    selector: Annotated[
        list[str] | None, typer.Option(help="Also run this selector.", metavar="NAME")
    ] = None,
    plugin: Plugins = None,
    data: DataFolder = None,
    allow_imports: AllowImports = False,
) -> None:
    """Run or resume a suite, and print its leaderboard."""
    from fsbench.runner.workers.launch import prepare_workers

    additions = _additions(against, selector, plugin, data, allow_imports)
    with stoppable():
        prepare_workers()

        from fsbench import api
        from fsbench.cli.failures import failure_summary

        if dry_run:
            print(api.dry_run(suite, out, jobs=jobs, **additions))
            return
        results = api.run(
            suite,
            out,
            jobs=jobs,
            report=not no_report,
            retry_failed=retry_failed,
            scheduler=scheduler,
            **additions,
        )
    print(results.summary())
    print(
        f"\nWritten to {results.folder}" + ("" if no_report else "; open report.html there."), file=sys.stderr
    )
    options = [("--against", against), ("--data", data), *(("--plugin", path) for path in plugin or ())]
    options += [("--also", name) for name in selector or ()]
    words = [str(word) for pair in options if pair[1] for word in pair]
    if allow_imports:
        words.append("--allow-imports")
    if summary := failure_summary(results.study, [suite, *words] if suite else words):
        print(f"\n{summary}", file=sys.stderr)
        raise typer.Exit(1)


def debug(
    dataset: Annotated[str, typer.Option(help="Its name in the results.")],
    selector: Annotated[str, typer.Option(help="Its name in the results.")],
    suite: SuiteFile = None,
    model: Annotated[
        str | None, typer.Option("--classifier", "--regressor", "--clusterer", help="[default: the first]")
    ] = None,
    size: Annotated[str | None, typer.Option(help="[default: the smallest]")] = None,
    repeat: int = 0,
    fold: int = 0,
    pdb: Annotated[bool, typer.Option("--pdb", help="Open the debugger where an error is raised.")] = False,
    against: Against = None,
    also: Annotated[
        list[str] | None, typer.Option(help="A selector that the suite lacks.", metavar="NAME")
    ] = None,
    plugin: Plugins = None,
    data: DataFolder = None,
    allow_imports: AllowImports = False,
) -> None:
    """Run one cell in this process, for a debugger."""
    import faulthandler
    from pdb import post_mortem

    from fsbench import api

    faulthandler.enable(sys.__stderr__ or sys.stderr)
    additions = _additions(against, also, plugin, data, allow_imports)
    try:
        scores = api.debug(suite, dataset, selector, model, size, repeat, fold, **additions)
    except Exception as error:
        if pdb:
            post_mortem(error.__traceback__)
        raise
    print("\n".join(f"{name}: {value:g}" for name, value in scores.items()))


def _additions(
    against: str | None,
    selectors: list[str] | None,
    plugins: list[Path] | None,
    data: Path | None,
    allow: bool,
) -> dict[str, Any]:
    return {
        "against": against,
        "selectors": selectors or (),
        "plugins": plugins or (),
        "data": data,
        "allow_imports": allow,
    }
