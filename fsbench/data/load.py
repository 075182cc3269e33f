"""From an entry in a suite to a dataset."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from fsbench.data.assemble import assemble
from fsbench.data.cohort import match_cohort
from fsbench.data.dataset import Dataset
from fsbench.data.extra_columns import take_arrays, take_marked_columns
from fsbench.data.frame_names import source_columns, with_named_levels, with_numbers_as_names
from fsbench.data.guards.copied_rows import with_copies_found
from fsbench.data.held_out import with_test_rows
from fsbench.data.joining import join_labels
from fsbench.data.memory import factor_of, table_of
from fsbench.data.orientation import advising_transpose
from fsbench.data.probes import with_probes
from fsbench.data.readers import read_file
from fsbench.data.sampling import at_most
from fsbench.data.sources import resolve
from fsbench.data.spec import DatasetSpec, GroupsSpec
from fsbench.data.table import Table
from fsbench.data.transposing import transposed
from fsbench.errors import InputError, within

if TYPE_CHECKING:
    from fsbench.tasks.task import Task


def load_dataset(spec: DatasetSpec, base_dir: Path, seed: int, task_type: type["Task"]) -> Dataset:
    """Read a dataset. Paths are relative to `base_dir`; `seed` serves generators, probes and `max_rows`."""
    spec = resolve(spec, base_dir, seed, task_type)
    table, spec_left = read_table(spec, base_dir, task_type)
    with advising_transpose(table, spec_left):
        dataset = assemble(table, spec_left, task_type)
    with within("test"):
        dataset = with_test_rows(dataset, spec, partial(read_table, base_dir=base_dir, task_type=task_type))
    with within("max_rows"):
        dataset = at_most(dataset, spec.max_rows, seed)
    dataset = with_copies_found(dataset, spec.has_independent_rows)
    with within("probes"):
        return with_probes(dataset, spec.probes, seed)


def load_cohort(
    spec: DatasetSpec, base_dir: Path, first: Dataset, needed: Sequence[int] | None = None
) -> Dataset:
    """Read a second table, such as a test set, as `match_cohort` describes."""
    task_type = type(first.task)
    table, spec = read_table(resolve(spec, base_dir, 0, task_type), base_dir, task_type)
    return match_cohort(table, spec, first, needed)


def read_table(spec: DatasetSpec, base_dir: Path, task_type: type["Task"]) -> tuple[Table, DatasetSpec]:
    """A table with a row per sample, and the options that are still to be applied to it."""
    if spec.path is not None:
        table = read_file(base_dir / spec.path.expanduser(), spec)
    else:
        with within("X" if spec.data is None else "data"):
            data = with_named_levels(spec.X if spec.data is None else spec.data, spec)
            table = table_of(data, spec.feature_names)
        spec = with_numbers_as_names(spec, len(table.names))
    if not table.n_rows or not table.names:
        raise InputError("the table has no rows of data." if table.names else "the table has no columns.")
    if spec.transpose or table.annotations is not None:
        with within("transpose"):
            table, spec = transposed(table, spec)
            spec = take_marked_columns(table, spec)
    if spec.labels is not None:
        with within("labels"):
            spec = join_labels(table, spec, base_dir, task_type)
    if spec.y is not None:
        with within("y"):
            _check_same_order(spec, spec.y, "y")
            table.target = factor_of(spec.y, "y", table.n_rows)
    if spec.groups is not None and not isinstance(spec.groups, GroupsSpec):
        with within("groups"):
            _check_same_order(spec, spec.groups, "groups")
            table.groups = factor_of(spec.groups, "groups", table.n_rows)
    # A Series taken from the table leaves its column behind, which would give the label or the subject away.
    copies = source_columns(spec, table.names)
    for key, values in spec.row_arrays.items():
        with within(key):
            _check_same_order(spec, values, key)
    spec = take_arrays(table, spec)
    return table, spec.model_copy(update={"drop": [*spec.drop, *copies]})


def _check_same_order(spec: DatasetSpec, values: object, name: str) -> None:
    frame = spec.X if spec.data is None else spec.data
    if not (isinstance(frame, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame)):
        return
    if not spec.transpose and not frame.index.equals(values.index) and set(frame.index) == set(values.index):
        raise InputError(
            f"`{name}` has the same index as the data, but in another order. To match by index, pass "
            f"`{name}.loc[X.index]`; to match by position, `{name}.to_numpy()`."
        )
