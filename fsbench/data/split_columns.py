"""Reads the columns that decide the splits: `time` and `fold`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fsbench.data import spelling
from fsbench.data.references import ColumnFinder
from fsbench.data.row_options import FoldSpec
from fsbench.data.single_column import amounts_of, single_column, texts_of
from fsbench.data.spec import DatasetSpec
from fsbench.data.table import Factor, Floats, Indices, Table
from fsbench.data.where import no_such_value, rows_with
from fsbench.errors import InputError, within
from fsbench.text import counted, first_few, quote

NEVER_TESTED = -1
ROW_ORDER = "rows"
"""As `time`, where no column has this name: the rows stand in time order."""
_TRAINING = ("train", "training", "-1")
"""scikit-learn's PredefinedSplit marks rows that only train with -1."""


@dataclass(frozen=True)
class SplitColumns:
    time: Floats | None
    test_fold: Indices | None
    taken: set[int | None]
    """The columns that are used up, and so are no features."""


def read_split_columns(
    table: Table, spec: DatasetSpec, groups: Factor | None, target: int | None, kept: set[int]
) -> SplitColumns:
    time = test_fold = None
    taken: set[int | None] = set()
    if is_timed_by_rows(table, spec):
        time = np.arange(table.n_rows, dtype=float)
        table.notes.append("The rows are taken to stand in time order; no fold trains on the future.")
    elif spec.time is not None:
        with within("time"):
            alone, column = _column_beside_target(table, spec.time, target)
            time = read_time(alone, spec.missing)
            if not np.ptp(time):
                raise InputError(f"every row has the same time in {quote(alone.name(0))}. Leave `time` out.")
            table.notes.append(_time_note(alone, time))
            taken |= {column} - kept
    if spec.fold is not None:
        with within("fold"):
            alone, column = _column_beside_target(table, spec.fold.column, target)
            test_fold = _read_folds(alone, spec.fold, spec.missing)
            check_given_split(test_fold, groups, time)
            table.notes.append(_fold_note(alone.name(0), test_fold))
            taken.add(column)
    return SplitColumns(time, test_fold, taken)


def is_timed_by_rows(table: Table, spec: DatasetSpec) -> bool:
    if spec.time != ROW_ORDER:
        return False
    return ROW_ORDER not in table.beside and not ColumnFinder(table.names).matches(ROW_ORDER)


def _column_beside_target(table: Table, reference: str | int, target: int | None) -> tuple[Table, int | None]:
    alone, column = single_column(table, reference)
    if column is not None and column == target:
        raise InputError(f"{quote(alone.name(0))} is the target, so it cannot also decide the splits.")
    return alone, column


def read_time(alone: Table, missing: list[str] | None) -> Floats:
    time = amounts_of(alone, missing)[0]
    if len(absent := np.flatnonzero(~np.isfinite(time))):
        name = alone.name(0)
        raise InputError(
            f"there is no time in {quote(name)} ({alone.places(absent)}). Every row needs one: fill it in, "
            f"or leave such rows out with `where: ['{name}!=']`."
        )
    return time


def _time_note(alone: Table, time: Floats) -> str:
    ends = alone.take_rows(np.unique([time.argmin(), time.argmax()])) if len(time) > 2 else alone
    first, last = ends.factor(0).levels[:: 1 if time.argmin() < time.argmax() else -1]
    return (
        f"{quote(alone.name(0))} puts the rows in time order, from {first} to {last}; no fold trains on the "
        "future."
    )


def _read_folds(alone: Table, fold: FoldSpec, missing: list[str] | None) -> Indices:
    given = texts_of(alone, missing, spelling.ALWAYS_MISSING | {"na", "n/a", "null"})
    name = quote(given.name)
    if "" in given.levels:
        raise InputError(
            f"there is no value in {name} ({alone.places(given.rows_of(['']))}). Every row needs one."
        )
    factor = given.renamed(list(map(spelling.canonical, given.levels)))
    if fold.test is not None:
        marks = [rows_with(given, value) for value in fold.test]
        for value, marked in zip(fold.test, marks, strict=True):
            if not marked.any():
                raise no_such_value(given, value)
        test_fold = np.where(np.any(marks, axis=0), 0, NEVER_TESTED)
    else:
        tested = sorted(set(factor.levels) - set(_TRAINING), key=lambda level: (len(level), level))
        if len(tested) > 1 and any(level.startswith("train") for level in factor.levels):
            raise InputError(
                f"{name} holds {first_few(given.levels)}. Say which rows are tested, as in "
                f"`fold: {{column: {given.name}, test: {tested[0]}}}`; all others then train, unless `where` "
                "leaves them out."
            )
        test_fold = pd.Index(tested, dtype=object).get_indexer(pd.Index(factor.levels, dtype=object))[
            factor.codes
        ]
    if not np.ptp(test_fold):
        raise InputError(
            f"{name} puts every row on one side, so there is no split: it holds {first_few(given.levels)}."
        )
    return np.asarray(test_fold, dtype=np.intp)


def _fold_note(name: str, test_fold: Indices) -> str:
    sizes = np.bincount(test_fold[test_fold != NEVER_TESTED])
    untested = len(test_fold) - sizes.sum()
    if len(sizes) == 1:
        return f"{quote(name)} gives one split: {counted(untested, 'row')} to train and {sizes[0]:,} to test."
    note = f"{quote(name)} gives {len(sizes):,} folds, each tested in turn"
    note += f"; {counted(untested, 'row')} only train." if untested else "."
    if len(sizes) == 2 and not untested:
        note += f" If it marks one split, name the test rows' value: `fold: {{column: {name}, test: VALUE}}`."
    return note


def check_given_split(test_fold: Indices, groups: Factor | None, time: Floats | None) -> None:
    """A given split must keep the promises of `groups` and `time`."""
    if groups is not None:
        sides = pd.Series(test_fold).groupby(groups.codes).nunique()
        if divided := [groups.levels[code] for code in sides.index[sides > 1]]:
            raise InputError(
                f"the given split has rows of {counted(len(divided), 'group')} on both sides: "
                f"{first_few(divided)}. Keep each on one side or, to allow that, set `groups: none`."
            )
    if time is None:
        return
    if test_fold.max() > 0:
        raise InputError(
            "given folds train on each other's rows, and so on the future. Keep `fold` or `time`."
        )
    if late := int((time[test_fold == NEVER_TESTED] >= time[test_fold == 0].min()).sum()):
        raise InputError(
            f"the given split trains on {counted(late, 'row')} no earlier than its first test row. Remove "
            "them, or leave `time` out."
        )
