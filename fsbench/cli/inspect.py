"""`fsbench inspect`."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from fsbench.cli.dataset_options import DataFile, DatasetOptions, dataset_spec, in_flags, with_dataset_options

_COLUMNS_SHOWN = 40


@with_dataset_options
def inspect_file(
    file: DataFile,
    options: DatasetOptions,
    task: Annotated[
        str, typer.Option(metavar="NAME", help="classification, regression or clustering.")
    ] = "classification",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every column.")] = False,
) -> None:
    """Show how a file is read: its shape, target and columns, what was inferred, and what stops a run."""
    from fsbench.data.load import load_dataset
    from fsbench.data.summary import summarise
    from fsbench.tasks.by_name import task_named

    dataset = load_dataset(dataset_spec(file, options), Path(), seed=0, task_type=task_named(task))
    summary = summarise(dataset)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        print(_as_text(summary, dataset.task.describe_target(dataset.y)))


def _as_text(summary: dict[str, Any], target_lines: dict[str, str]) -> str:
    from tabulate import tabulate

    from fsbench.text import counted, first_few, plain, quote

    columns = summary["columns"]
    kinds = ", ".join(f"{size:,} {kind}" for kind, size in Counter(c["type"] for c in columns).items())
    if summary["sparse"]:
        kinds += "; sparse"
    facts = {
        "rows": f"{summary['rows']:,}" + (f" in {summary['groups']:,} groups" if summary["groups"] else ""),
        "features": f"{summary['features']:,} ({kinds})",
        "target": quote(summary["target"]),
        **target_lines,
        "missing": counted(summary["missing_values"], "value"),
        "relevant": first_few(summary["relevant"] or ()),
        "credit": summary["credit"],
    }
    shown = columns if len(columns) <= _COLUMNS_SHOWN else columns[: _COLUMNS_SHOWN // 2]
    rows = [[plain(c["name"][:40]), c["type"], f"{c['missing']:,}", _values(c)] for c in shown]
    lines = [
        summary["name"],
        *(f"  {name:<9}{text}" for name, text in facts.items() if text),
        "",
        *tabulate(rows, ["feature", "type", "missing", "values"], disable_numparse=True).splitlines(),
    ]
    if len(shown) < len(columns):
        lines.append(f"... and {len(columns) - len(shown):,} more; --json lists them all.")
    for key, title in (("notes", "Notes"), ("overrides", "Overridden"), ("stops", "Would stop a run")):
        if summary[key]:
            lines += ["", title, *(f"  - {in_flags(sentence, takes_task=True)}" for sentence in summary[key])]
    return "\n".join(map(plain, lines))


def _values(column: dict[str, Any]) -> str:
    from fsbench.text import first_few, quote

    if column["type"] != "numeric":
        return first_few((quote(level, 20) for level in column.get("levels", ())), 4, quoted=False)
    return f"always {column['min']:g}" if column["constant"] else f"{column['min']:g} to {column['max']:g}"
