"""Takes the labels from a second file, matched by sample id and never by position."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fsbench.data.extra_columns import take_label_columns
from fsbench.data.id_names import is_id_name
from fsbench.data.label_file import read_label_file, take_in_order
from fsbench.data.references import ColumnFinder, loose
from fsbench.data.spec import DatasetSpec, GroupsSpec, LabelsSpec
from fsbench.data.spelling import canonical
from fsbench.data.table import Factor, Indices, Table
from fsbench.errors import InputError, within
from fsbench.text import counted, first_few, quote

if TYPE_CHECKING:
    from fsbench.tasks.task import Task


def join_labels(table: Table, spec: DatasetSpec, base_dir: Path, task_type: type["Task"]) -> DatasetSpec:
    """Set the table's target, and its groups if the file has them. Returns the options still to apply."""
    options = spec.labels
    assert options is not None
    path = base_dir / options.path.expanduser()
    other = read_label_file(path, table, spec)
    if not other.names and isinstance(other.target, Factor):
        take_in_order(table, other, path.name)
        return spec.model_copy(update={"target": None})
    if not other.n_rows:
        raise InputError(f"{path.name} has no rows of data.")
    finder = ColumnFinder(other.names, other.blank)
    ids, column, id_column = _find_ids(table, other, finder, options)
    their_ids = other.factor(id_column)
    rest = [c for c in range(len(other.names)) if c != id_column and c not in other.blank]
    if spec.target is None and len(rest) != 1:
        raise InputError(
            f"name the column of {path.name} with the labels in `target`. {task_type.suggest_targets(other)}"
        )
    target = rest[0] if spec.target is None else finder.one(spec.target)
    labels = other.cells(target)
    rows = _matching_rows(ids, their_ids, labels, path.name)
    table.target = labels.padded(rows)
    table.notes.append(
        f"Took {quote(other.name(target))} from {path.name} as the target, matching its "
        f"{quote(their_ids.name)} to {quote(ids.name)}."
    )
    if (rows < 0).any():
        absent = [ids.levels[code] for code in dict.fromkeys(ids.codes[rows < 0].tolist())]
        table.notes.append(f"{path.name} lacks {counted(len(absent), 'sample')}: {first_few(absent)}.")
    if column is not None:
        table.ids.add(column)
    # A copy of the labels in the data would be the best feature of all.
    copies = [c for c, name in enumerate(table.names) if name and name == other.names[target] and c != column]
    if isinstance(spec.groups, GroupsSpec):
        is_here = ColumnFinder(table.names).matches(spec.groups.column)
        if not is_here and finder.matches(spec.groups.column):
            table.groups = other.factor(finder.one(spec.groups.column)).padded(rows)
    elif spec.groups is None and np.bincount(rows[rows >= 0]).max() > 1:
        table.groups = ids
    spec = take_label_columns(table, other, rows, spec, id_column, target)
    return spec.model_copy(update={"target": None, "drop": [*spec.drop, *(c + 1 for c in copies)]})


def _find_ids(
    table: Table, other: Table, finder: ColumnFinder, options: LabelsSpec
) -> tuple[Factor, int | None, int]:
    """The data's ids, their column if they are one, and the column of ids in the label file."""
    with within("id"):
        given = None if options.id is None else finder.one(options.id)
    theirs = [c for c in range(len(other.names)) if c not in other.blank][:200] if given is None else [given]
    column = None
    if options.match is not None:
        with within("match"):
            column = ColumnFinder(table.names, table.blank).one(options.match)
    else:
        by_name = {loose(other.names[c]): c for c in theirs if other.names[c]}
        shared = {c: by_name[key] for c, key in enumerate(map(loose, table.names)) if key in by_name}
        keys = [c for c in shared if is_id_name(table.names[c]) or given is not None]
        keys = keys or [c for c in shared if len(other.factor(shared[c]).levels) == other.n_rows]
        if len(keys) == 1:
            column, theirs = keys[0], [shared[keys[0]]]
        elif not keys and table.row_names is None and (0 in table.text or is_id_name(table.names[0])):
            column = 0
    ids = table.row_names if column is None else table.factor(column)
    if ids is None:
        raise InputError(
            "cannot tell which columns hold the sample ids, and rows are never matched by position. Give "
            "`labels: {path: ..., id: <column in the label file>, match: <column in the data>}`."
        )
    wanted = set(map(canonical, ids.levels)) - {""}
    found = {c: len(wanted.intersection(map(canonical, other.factor(c).levels))) for c in theirs}
    best = [c for c in theirs if found[c] == max(found.values())]
    if not found[best[0]]:
        raise InputError(
            f"no sample id in the data ({first_few(ids.levels, 3)}) is found in the label file "
            f"({first_few(other.factor(theirs[0]).levels, 3)}). Spell them alike, or name the columns in "
            "`id` and `match`; if the samples are columns, set `transpose`."
        )
    if len(best) > 1:
        raise InputError(
            f"{first_few(map(other.name, best))} could each be the sample ids. Name one in `id`."
        )
    return ids, column, best[0]


def _matching_rows(ids: Factor, their_ids: Factor, labels: Factor, file: str) -> Indices:
    """For each row of the data, its row in the label file, or -1. Exact spellings are tried first."""
    is_exact = set(ids.levels) <= set(their_ids.levels)
    key = str if is_exact else canonical
    keys, wanted = list(map(key, their_ids.levels)), list(map(key, ids.levels))
    needed = set(wanted) - {""}
    row_of: dict[str, int] = {}
    for row, code in enumerate(their_ids.codes.tolist()):
        if keys[code] not in needed:
            continue
        first_row = row_of.setdefault(keys[code], row)
        if labels.codes[first_row] != labels.codes[row]:
            raise InputError(f"{file} gives two labels for {quote(their_ids.levels[code])}. Keep one.")
    return np.array([row_of.get(name, -1) for name in wanted])[ids.codes]
