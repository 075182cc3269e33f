"""`fsbench check`."""

import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from fsbench.errors import InputError


def check(
    name_or_file: Annotated[
        str, typer.Argument(help="A registered name, a module:Name import path, or a plugin file.")
    ],
    params: Annotated[
        str, typer.Option(help="""Its parameters, as in a suite: "{n_neighbors: 5}".""", show_default=False)
    ] = "{}",
    plugin: Annotated[
        list[Path] | None, typer.Option(help="Also load this plugin file.", metavar="FILE")
    ] = None,
    task: Annotated[
        str | None, typer.Option(help="Check it only for classification, regression or clustering.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For each check.")] = 120,
) -> None:
    """Test a selector or a model against the contract."""
    from fsbench.runner.workers.launch import prepare_workers

    if not timeout > 0:
        raise InputError(f"--timeout must be a number of seconds above 0, not {timeout:g}.")
    prepare_workers()

    from fsbench.checks.isolated import CheckRequest, Heading, isolated_results
    from fsbench.text import counted

    failures = 0
    for event in isolated_results(CheckRequest(name_or_file, plugin or (), _parse(params), timeout, task)):
        if isinstance(event, Heading):
            print(event.title, flush=True)
            continue
        failures += event.status == "FAILED"
        line = f"{event.check}: {event.message}" if event.message else event.check
        lead = f"  {event.status:<8} "
        print(textwrap.fill(line, 110, initial_indent=lead, subsequent_indent=" " * 11), flush=True)
    print(f"{counted(failures, 'check')} failed." if failures else "All checks passed.")
    raise typer.Exit(1 if failures else 0)


def _parse(params: str) -> dict[str, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        parsed = YAML(typ="safe").load(params)
    except YAMLError:
        parsed = None
    if not (isinstance(parsed, dict) and all(isinstance(key, str) for key in parsed)):
        raise InputError(f'--params takes a mapping such as "{{n_neighbors: 5}}", not {params!r}.')
    return parsed
