"""Applies a dataset's options to a table: which column is the label, and which are features."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from fsbench.data.column_stats import ColumnStats
from fsbench.data.columns import read_columns, set_aside_columns
from fsbench.data.dataset import Dataset
from fsbench.data.groups import find_groups
from fsbench.data.guards.screening import screened
from fsbench.data.guards.shared_subjects import ids_of
from fsbench.data.guards.sorting import sort_columns
from fsbench.data.labels import labelled_rows
from fsbench.data.matrix import check_codes_for_missing, check_spreads, feature_matrix
from fsbench.data.references import ColumnFinder, distinct_names
from fsbench.data.spec import DatasetSpec
from fsbench.data.split_columns import read_split_columns
from fsbench.data.table import Factor, Table
from fsbench.data.where import rows_where
from fsbench.errors import InputError, within
from fsbench.text import counted, first_few, quote

if TYPE_CHECKING:
    from fsbench.tasks.task import Task


def assemble(table: Table, spec: DatasetSpec, task_type: type["Task"]) -> Dataset:
    """The dataset in a table, which is used up in making it."""
    finder = ColumnFinder(table.names, table.blank)
    with within("target"):
        target = find_target(table, finder, spec, task_type)
    # Labels kept beside the table have no column, but `categorical` may still name them.
    target_column, beside = (None, target.name) if isinstance(target, Factor) else (target, None)
    categorical = finder.all_of("categorical", (name for name in spec.categorical if name != beside))
    dropped = finder.all_of("drop", spec.drop)
    kept = finder.all_of("keep", spec.keep) | finder.all_of("require", spec.require)
    table, labels = split_labels(table, target, spec, task_type)
    with within("target"):
        if are_classes := beside in spec.categorical or target_column in categorical:
            labels = replace(labels, declared=True)
        task, y = task_type.read_target(table, labels)
        strays = task.stray_labels(table, labels.name, y, vouched_for=are_classes)
    if spec.positive is not None:
        with within("positive"):
            task = task.with_positive(spec.positive)
    # What these options note is about folds.
    splitting = table if task.holds_out_rows else replace(table, notes=[])
    with within("groups"):
        groups, groups_column = find_groups(splitting, finder, spec)
        if groups_column is not None and groups_column == target_column:
            raise InputError("`groups` names the target. It should name the subject that a row comes from.")
    splits = read_split_columns(splitting, spec, groups, target_column, kept)
    if splitting is not table and (unused := [c for c in (groups_column, *splits.taken) if c is not None]):
        table.notes.append(f"Left out {first_few(map(table.name, unused))}: {task.name} splits no rows.")

    dropped -= kept | {target_column, groups_column}
    if dropped:
        shown = first_few(dict.fromkeys(map(table.name, sorted(dropped))))
        table.notes.append(f"Dropped {counted(len(dropped), 'column')}: {shown}.")
    taken = dropped | {target_column, groups_column} | splits.taken
    taken |= set_aside_columns(table, kept, taken)
    columns = [column for column in range(len(table.names)) if column not in taken]
    reader = read_columns(table, columns, categorical, spec.missing, kept)
    columns, context = sort_columns(
        table, columns, reader, dropped, kept, categorical, task.strata(y), task.holds_out_rows
    )
    features = _feature_names(table, columns)
    X = feature_matrix(table, columns)
    stats = ColumnStats.of(X)
    check_spreads(stats, features)
    check_codes_for_missing(X, features, spec)

    position = {column: index for index, column in enumerate(columns)}
    relevant = None
    if spec.relevant is not None:
        relevant = tuple(sorted(_named_features("relevant", spec.relevant, finder, position)))
    dataset = Dataset(
        name=spec.label,
        X=X,
        y=y,
        task=task,
        features=tuple(features),
        categories={
            position[c]: levels for c, levels in reader.categories.items() if c in position and levels
        },
        groups=None if groups is None else groups.codes,
        group_names=frozenset(groups.levels if groups else ()),
        ids=ids_of(context),
        relevant=relevant,
        required=_named_features("require", spec.require, finder, position),
        preprocess=tuple(spec.preprocess),
        family=spec.family or spec.label,
        credit=spec.credit or "",
        notes=(*table.notes, *stats.notes(features, task.holds_out_rows)),
        target=labels.name,
        time=splits.time,
        test_fold=splits.test_fold,
    )
    return screened(dataset, spec, context, strays)


def find_target(
    table: Table, finder: ColumnFinder, spec: DatasetSpec, task_type: type["Task"]
) -> int | Factor:
    """The target's column, or the labels that the table keeps beside it."""
    if isinstance(table.target, Factor):
        is_first = table.may_omit_columns and spec.target in ("first", 1, "1")  # as it is in a libsvm line
        if spec.target not in (None, table.target.name) and not is_first:
            raise InputError(
                f"this dataset brings its own labels, {quote(table.target.name)}. Leave `target` out."
            )
        return table.target
    if spec.target is not None:
        if isinstance(spec.target, int) and str(spec.target) in table.names:
            named = table.names.index(str(spec.target))
            table.notes.append(
                f"`target` is column {spec.target} by position; the one so named is {named + 1}."
            )
        return finder.one(spec.target)
    if table.target is None:
        shape = f"{counted(table.n_rows, 'row')} and {counted(len(table.names), 'column')}"
        raise InputError(
            f"name the column with the {task_type.target_noun} in `target` (the table has {shape}). "
            + task_type.suggest_targets(table)
        )
    table.notes.append(f"Took {quote(table.name(table.target))} as the target; `target` names another.")
    return table.target


def split_labels(
    table: Table, target: int | Factor, spec: DatasetSpec, task_type: type["Task"], strict: bool = True
) -> tuple[Table, Factor]:
    """The labelled rows that the options choose, and their labels. See `rows_where` for `strict`."""
    labels = target if isinstance(target, Factor) else table.cells(target)
    labels = replace(labels, decimal=labels.decimal or spec.decimal)
    with within("where"):
        table, labels = rows_where(table, labels, spec, strict)
    with within("target"):
        rows = labelled_rows(table, labels, spec.missing, task_type)
    table, labels = table.take_rows(rows), labels.take(rows)
    if spec.classes is None:
        return table, labels
    finder = ColumnFinder(table.names, table.blank)
    if any(name == labels.name or target in finder.matches(name) for name in spec.categorical):
        labels = replace(labels, declared=True)
    with within("classes"):
        rows, labels = task_type.choose_classes(table, labels, spec.classes, strict)
    return table.take_rows(rows), labels


def _feature_names(table: Table, columns: list[int]) -> list[str]:
    names = [table.name(column) for column in columns]
    features = distinct_names(names)
    if renamed := [new for new, old in zip(features, names, strict=True) if new != old]:
        table.notes.append(
            f"Numbered {counted(len(renamed), 'repeated column name')}: {first_few(renamed, 3)}."
        )
    return features


def _named_features(
    option: str, references: Sequence[str | int], finder: ColumnFinder, position: dict[int, int]
) -> tuple[int, ...]:
    """The features that an option names, in the order given."""
    with within(option):
        columns = dict.fromkeys(column for reference in references for column in finder.every(reference))
        if others := [finder.names[column] for column in columns if column not in position]:
            raise InputError(f"{first_few(others)} is the target or was left out, so is no feature.")
    return tuple(position[column] for column in columns)
