"""`fsbench list`."""

import json
import shutil
import sys
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from fsbench.catalogue import NamedDataset, matching
from fsbench.cli.run import Plugins
from fsbench.errors import InputError

if TYPE_CHECKING:
    from fsbench.registry import Kind, Registry

_NARROWEST_TEXT = 30
_WIDTH = 100


def list_plugins(
    words: Annotated[
        list[str] | None,
        typer.Argument(help="A kind, such as datasets or selectors; then words that each line must have."),
    ] = None,
    domain: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only datasets of this field, such as radiomics.")
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only datasets that suit a task, such as regression."),
    ] = None,
    wide: Annotated[
        bool | None,
        typer.Option("--wide/--tall", help="Only datasets with more columns than rows, or the rest."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the datasets as JSON, with credits.")
    ] = False,
    plugin: Plugins = None,
) -> None:
    """Show what is registered, and by which package. `fsbench list datasets` shows every named dataset."""
    from fsbench.local_plugins import PluginFile
    from fsbench.registry import KINDS, Registry

    registry, words = Registry([PluginFile.read(path) for path in plugin or ()]), list(words or ())
    kinds = [kind for kind in KINDS if words and words[0].lower() in (kind, f"{kind}s")]
    words = words[len(kinds) :]
    is_filtered = bool(domain or task or wide is not None or as_json)
    if is_filtered and kinds not in ([], ["dataset"]):
        raise InputError("--domain, --task, --wide and --json apply to datasets only.")
    every = registry.named_datasets()
    if task is not None:
        from fsbench.tasks.by_name import task_named

        task = task_named(task).dataset_task
    found = matching(every, domain or (), task, wide, words)
    if as_json:
        print(json.dumps([_facts(name, one) for name, one in found.items()], indent=2))
    else:
        tables = [] if is_filtered else [_registered(registry, kind, words) for kind in kinds or KINDS]
        if is_filtered or kinds == ["dataset"] or (words and not kinds):
            tables.append(_dataset_tables(found))
        elif not kinds:
            tables.append(_names_by_domain(every))
        print("\n\n".join(filter(None, tables)) or "Nothing matches.")
    for fault in registry.broken:
        print(f"warning: {fault}", file=sys.stderr)
    if clashes := registry.clashes():
        raise InputError("\n".join(clashes))


def _registered(registry: "Registry", kind: "Kind", words: list[str]) -> str:
    from tabulate import tabulate

    claims = [claim for name in registry.names(kind) for claim in registry.registrations[kind][name]]
    rows = [(c.name, c.provider, c.summary()) for c in claims if not isinstance(c.target, NamedDataset)]
    rows = [row for row in rows if all(word.casefold() in " ".join(row).casefold() for word in words)]
    return tabulate(rows, (kind, "from", "what it is"), disable_numparse=True) if rows else ""


def _by_domain(datasets: Mapping[str, NamedDataset]) -> dict[str, dict[str, NamedDataset]]:
    domains = sorted({one.domain for one in datasets.values()}, key=lambda domain: (not domain, domain))
    return {
        domain: {name: one for name, one in datasets.items() if one.domain == domain} for domain in domains
    }


def _names_by_domain(datasets: Mapping[str, NamedDataset]) -> str:
    wrap = textwrap.TextWrapper(_WIDTH, "  ", "  ", break_long_words=False, break_on_hyphens=False)
    lines = ["named datasets", "--------------"]
    for domain, some in _by_domain(datasets).items():
        for task in dict.fromkeys(one.task for one in some.values()):
            names = matching(some, task=task)
            lines += [f"{domain or 'examples'}, for {task} ({len(names)})", wrap.fill("  ".join(names))]
    advice = "`fsbench list datasets` describes them. Narrow it with words, --domain, --task or --wide."
    return "\n".join([*lines, "", advice])


def _dataset_tables(datasets: Mapping[str, NamedDataset]) -> str:
    """A table for each domain, which keeps the lines short."""
    from tabulate import tabulate

    tables = []
    for domain, some in _by_domain(datasets).items():
        rows = [
            (
                name,
                f"{one.rows:,}",
                f"{one.features:,}",
                f"{one.classes} classes" if one.classes else one.task,
            )
            for name, one in some.items()
        ]
        headers = (domain or "examples", "rows", "features", "target")
        used = sum(
            max(len(header) + 2, *map(len, column)) + 2
            for header, *column in zip(headers, *rows, strict=True)
        )
        room = (
            max(shutil.get_terminal_size().columns - used, _NARROWEST_TEXT) if sys.stdout.isatty() else None
        )
        tables.append(
            tabulate(
                [(*row, one.description) for row, one in zip(rows, some.values(), strict=True)],
                (*headers, "what it is"),
                colalign=("left", "right", "right", "left", "left"),
                maxcolwidths=[None] * len(headers) + [room],
                disable_numparse=True,
            )
        )
    return "\n\n".join(tables)


def _facts(name: str, one: NamedDataset) -> dict[str, object]:
    return {
        "name": name,
        **{key: value for key, value in vars(one).items() if key != "load"},
        "wide": one.is_wide,
    }
