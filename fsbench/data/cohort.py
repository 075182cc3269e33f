"""Reads a second cohort, such as a test set, so that its columns and labels mean what a first one's do."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fsbench.data.assemble import find_target, split_labels
from fsbench.data.columns import read_columns
from fsbench.data.dataset import Dataset
from fsbench.data.groups import find_groups
from fsbench.data.guards.concern import with_concerns
from fsbench.data.guards.copied_rows import row_hashes
from fsbench.data.guards.shared_subjects import shared_subjects
from fsbench.data.limits import check_shape
from fsbench.data.matrix import check_codes_for_missing, feature_matrix
from fsbench.data.references import ColumnFinder, distinct_names, loose
from fsbench.data.single_column import single_column
from fsbench.data.spec import DatasetSpec
from fsbench.data.spelling import MAYBE_MISSING, UNSEEN, match_levels
from fsbench.data.split_columns import is_timed_by_rows, read_time
from fsbench.data.table import Factor, Table
from fsbench.errors import InputError, within
from fsbench.text import counted, first_few, quote


def match_cohort(
    table: Table,
    spec: DatasetSpec,
    first: Dataset,
    needed: Sequence[int] | None = None,
    in_split: bool = False,
) -> Dataset:
    """A dataset with the features, levels and task of `first`, matched by name.

    Nothing is left out as an id, other columns are ignored, and the target need not vary. Only the
    `needed` features must be present (by default all but the probes); any other may be left as 0. The test
    rows of a split, `in_split`, must also have the columns of `groups` and `time`.
    """
    task_type = type(first.task)
    finder = ColumnFinder(table.names, table.blank)
    with within("target"):
        target = find_target(table, finder, spec, task_type)
        table, labels = split_labels(table, target, spec, task_type, strict=False)
        y = first.task.match_target(table, labels, first.name)
    groups = time = None
    with nullcontext() if in_split else suppress(InputError):
        groups = find_groups(table, finder, spec)[0]
    if in_split and is_timed_by_rows(table, spec):
        time = len(first.y) + np.arange(len(y), dtype=float)
    elif in_split and spec.time is not None:
        time = read_time(single_column(table, spec.time)[0], spec.missing)
    ids = [table.factor(table.names.index(name)) for name in first.ids if name in table.names]
    real = range(len(first.features) - len(first.probes))
    needed = list(real if needed is None else needed)
    # Rows are compared on all the numbers that both have: on a few columns they would agree by chance.
    offered = _find_columns(table, target, first.features, spec)
    spare = [
        f for f in real if offered[f] >= 0 and offered[f] not in table.text and f not in first.categories
    ]
    shared = sorted({*needed, *spare})
    columns = matching_columns(table, target, [first.features[feature] for feature in shared], spec)
    levels = {
        index: first.categories[feature]
        for index, feature in enumerate(shared)
        if feature in first.categories
    }
    X = _stored_like(_values(table, columns, levels, spec), first.X)
    check_codes_for_missing(X[:, np.searchsorted(shared, needed)], [first.features[f] for f in needed], spec)
    if seen := int(np.isin(row_hashes(X), row_hashes(first.X[:, shared])).sum()):
        table.notes.append(
            f"{seen:,} of its {counted(len(y), 'row')} also occur in {quote(first.name)}. "
            "If they are the same records, this is no independent test."
        )
    X = _spread(X, shared, len(first.features))
    unsplit = replace(first, time=time, test_fold=None, drawn_rows=None, copies=None, stops=(), overrides=())
    cohort = replace(
        unsplit, name=spec.label, X=X, y=y, groups=groups.codes if groups else None, notes=tuple(table.notes)
    )
    return with_concerns(cohort, shared_subjects(first, cohort, ids, shared, groups, spec))


def read_like(
    table: Table, features: Sequence[str], categories: Mapping[int, tuple[str, ...]], spec: DatasetSpec
) -> Any:
    """These features of a table that needs no labels. `categories` is keyed by position among them."""
    return _values(table, matching_columns(table, None, features, spec), categories, spec)


def _find_columns(
    table: Table, target: int | Factor | None, wanted: Sequence[str], spec: DatasetSpec
) -> list[int]:
    """Each name's column, or -1."""
    present, needed = set(table.names), set(wanted)
    if table.may_omit_columns and (absent := [name for name in wanted if name not in present]):
        table.names = [*table.names, *absent]
        table.numbers = _spread(table.numbers, range(table.numbers.shape[1]), len(table.names))
    finder = ColumnFinder(table.names, table.blank)
    # Repeated names were numbered after dropping, so the same must be done here.
    dropped = {c for name in spec.drop if isinstance(name, str) for c in finder.matches(name)}
    dropped = {c for c in dropped if table.name(c) not in needed}
    if isinstance(target, int):
        dropped.add(target)
    offered = [column for column in range(len(table.names)) if column not in dropped]
    exact = dict(zip(distinct_names([table.name(column) for column in offered]), offered, strict=True))
    near = {loose(name): column for name, column in exact.items() if name not in needed}
    return [exact[name] if name in exact else near.pop(loose(name), -1) for name in wanted]


def matching_columns(
    table: Table, target: int | Factor | None, wanted: Sequence[str], spec: DatasetSpec
) -> list[int]:
    """Each name's column. Stops if any is absent."""
    columns = _find_columns(table, target, wanted, spec)
    if lacking := [name for name, column in zip(wanted, columns, strict=True) if column < 0]:
        raise InputError(
            f"{quote(spec.label)} lacks {counted(len(lacking), 'column')} of the first table: "
            f"{first_few(lacking)}. Columns are matched by name: rename them, or leave them out of both with "
            "`drop`."
        )
    return columns


def _values(
    table: Table, columns: list[int], categories: Mapping[int, tuple[str, ...]], spec: DatasetSpec
) -> Any:
    levels = {columns[index]: known for index, known in categories.items()}
    reader = read_columns(table, columns, set(levels), spec.missing)
    for column in reader.dates:
        reader.read_dates(column)
    for column, found in reader.categories.items():
        values = table.numbers[:, column]
        is_present = ~np.isnan(values)
        if found and column not in levels:
            raise InputError(
                f"column {quote(table.name(column))} holds words ({first_few(found, 3)}), but numbers in the "
                "first table. Write it alike in both, or name it in `drop`."
            )
        indices = match_levels(found, levels.get(column, ()))
        # NA is a category only if it is one in the first table.
        may_be_gap = np.array(
            [spec.missing is None and x.lower() in MAYBE_MISSING for x in found], dtype=bool
        )
        codes = np.where(may_be_gap & (indices == UNSEEN), np.nan, indices)
        values[is_present] = codes[values[is_present].astype(np.intp)]
        if new := [level for level, code in zip(found, codes, strict=True) if code == UNSEEN]:
            table.notes.append(f"The first table never has {first_few(new)} in {quote(table.name(column))}.")
    return feature_matrix(table, columns)


def _spread(X: Any, positions: Sequence[int], width: int) -> Any:
    """A wider matrix with these columns at the positions, and zeros elsewhere."""
    if not isinstance(X, np.ndarray):
        return type(X)(
            (X.data, np.array(positions, X.indices.dtype)[X.indices], X.indptr), (X.shape[0], width)
        )
    check_shape(len(X), width)
    wider = np.zeros((len(X), width))
    wider[:, positions] = X
    return wider


def _stored_like(X: Any, model: Any) -> Any:
    if isinstance(X, np.ndarray) == isinstance(model, np.ndarray):
        return X
    if isinstance(model, np.ndarray):
        check_shape(*X.shape)
        return X.toarray()
    if np.isnan(X).any():
        raise InputError("it has missing values, but the first table is sparse and has none. Fill them in.")
    return type(model)(X)
