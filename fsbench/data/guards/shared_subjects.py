"""Finds subjects of a training table that come again in a test table."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fsbench.data.dataset import Dataset
from fsbench.data.guards.concern import INDEPENDENT, Concern
from fsbench.data.guards.sorting import Context
from fsbench.data.spec import DatasetSpec
from fsbench.data.table import Factor, Table
from fsbench.text import counted, first_few, quote

_FEWEST_SHARED = 8


def targets_by_id(context: Context, y: NDArray[Any]) -> dict[str, Mapping[str, Any]]:
    """For each left-out column that is no row counter or date, the target that goes with each value."""
    found: dict[str, Mapping[str, Any]] = {}
    for factor in context.side:
        numbers = pd.to_numeric(factor.levels[:20], errors="coerce")
        # Numbers that repeat may be a measurement which was dropped because it gives the label away.
        fewest = (0.1 if np.isnan(numbers).all() else 0.9) * len(context.rows)
        is_counter = (np.diff(numbers) == 1).all()
        if len(factor.levels) >= fewest and not is_counter and factor.name not in context.dates:
            names = np.array(factor.levels, dtype=object)[factor.codes]
            found[factor.name] = dict(zip(names, y[context.rows].tolist(), strict=True))
    return found


def shared_subjects(
    first: Dataset, table: Table, groups: Factor | None, y: NDArray[Any], spec: DatasetSpec
) -> list[Concern]:
    if (found := next(_shared(first, table, groups, y), None)) is None:
        return []
    column, shared = found
    return [
        Concern(
            f"The test table repeats {counted(len(shared), 'subject')} of the training table, by "
            f"{quote(column)}: {first_few(shared, 3)}",
            f"Keep each subject in one table or, if these are other subjects, set {INDEPENDENT}.",
            INDEPENDENT if spec.has_independent_rows else None,
        )
    ]


def _shared(
    first: Dataset, table: Table, groups: Factor | None, y: NDArray[Any]
) -> Iterator[tuple[str, list[str]]]:
    if groups is not None and (shared := sorted(first.group_names.intersection(groups.levels))):
        yield groups.name, shared
    for name, known in first.targets_by_id.items():
        if name not in table.names:
            continue
        ids = table.factor(table.names.index(name))
        rows = ids.rows_of(filter(None, known))
        shared = [ids.levels[code] for code in np.unique(ids.codes[rows])]
        if len(shared) < _FEWEST_SHARED:
            continue
        # Names such as S1 may start again in each table. The same subjects bring the same labels.
        expected = [known[ids.levels[code]] for code in ids.codes[rows]]
        both, places = first.task.compared_as(np.concatenate([y[rows], expected])), np.arange(len(rows))
        missed = 1 - both.agree(places, places + len(rows)).mean()
        if missed < 0.2 * (1 - first.task.compared_as(y[rows]).chances.max()):
            yield name, shared
