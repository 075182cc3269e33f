"""Adds the rows of `test` to a dataset, as the test rows of its one split."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from fsbench.data.cohort import match_cohort
from fsbench.data.dataset import Dataset
from fsbench.data.guards.copied_rows import row_hashes
from fsbench.data.row_options import is_per_row
from fsbench.data.spec import DatasetSpec
from fsbench.data.split_columns import NEVER_TESTED, check_given_split
from fsbench.data.table import Table
from fsbench.errors import InputError
from fsbench.text import counted

ReadTable = Callable[[DatasetSpec], tuple[Table, DatasetSpec]]


def with_test_rows(first: Dataset, spec: DatasetSpec, read_table: ReadTable) -> Dataset:
    """The training table alone decides which columns are features, and of what kind."""
    if spec.test is None:
        return first
    if not first.task.holds_out_rows:
        raise InputError(
            f"{first.task.name} uses all rows at once, so it has no test rows. Leave `test` out."
        )
    test = match_cohort(*read_table(_test_spec(spec)), first, in_split=True)
    _refuse_training_rows(first, test)
    test_fold = np.repeat([NEVER_TESTED, 0], [len(first.y), len(test.y)])
    groups = time = None
    if first.groups is not None:
        own = np.arange(len(test.y)) if test.groups is None else test.groups
        groups = np.concatenate([first.groups, own + first.groups.max() + 1])
    if first.time is not None and test.time is not None:
        time = np.concatenate([first.time, test.time])
        check_given_split(test_fold, None, time)
    is_dense = isinstance(first.X, np.ndarray)
    sizes = f"{counted(len(first.y), 'row')} to train, and the {len(test.y):,} of {test.name} to test"
    return replace(
        first,
        X=np.vstack([first.X, test.X]) if is_dense else sparse.vstack([first.X, test.X], format="csr"),
        y=np.concatenate([first.y, test.y]),
        groups=groups,
        time=time,
        test_fold=test_fold,
        stops=(*first.stops, *test.stops),
        overrides=(*first.overrides, *test.overrides),
        notes=(*first.notes, *(f"In {test.name}: {note}" for note in test.notes), f"One split: {sizes}."),
    )


def _refuse_training_rows(first: Dataset, test: Dataset) -> None:
    """In a table of few distinct rows, every test row may well have a twin by chance."""
    known = row_hashes(first.X)
    if np.isin(row_hashes(test.X), known).all() and len(np.unique(known)) > 0.9 * len(known):
        raise InputError(
            f"every row of {test.name} is also a training row, so it tests nothing. Check the file."
        )


def _test_spec(spec: DatasetSpec) -> DatasetSpec:
    test = spec.test
    assert test is not None
    if is_per_row(spec.groups) or is_per_row(spec.time):
        raise InputError("with `test`, `groups` and `time` must name columns that both tables have.")
    own: dict[str, Any] = {
        "test": None,
        "X": None,
        "data": test.data,
        "y": test.y,
        "path": None,
        "name": "the test table",
    }
    if test.data is None:
        if test.path is None and spec.path is None:
            raise InputError("give the `path` of the file that has this sheet.")
        own["path"] = test.path or spec.path
        own["name"] = test.path.name if test.path else f"the sheet {test.sheet}"
    if test.sheet is not None:
        own["sheet"] = test.sheet
    if test.y is not None:
        own |= {"target": None, "labels": None}
    elif spec.y is not None:
        own["target"] = getattr(spec.y, "name", None)
    if test.labels is not None:
        if spec.labels is None:
            raise InputError("the test rows have a label file, but the training rows have none in `labels`.")
        own["labels"] = spec.labels.model_copy(update={"path": test.labels})
    return spec.model_copy(update=own)
