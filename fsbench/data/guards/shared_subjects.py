"""Finds subjects of a training table that come again in a test table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from fsbench.data.dataset import Dataset
from fsbench.data.guards.concern import INDEPENDENT, Concern
from fsbench.data.guards.pairs import Pairs
from fsbench.data.guards.replicates import MOST_REPLICATES, id_parts
from fsbench.data.guards.sample import MOST_ROWS, Sample, dense_part
from fsbench.data.guards.sorting import Context
from fsbench.data.spec import DatasetSpec
from fsbench.data.table import Factor, Indices
from fsbench.text import counted, first_few, quote

_FEWEST_SHARED = 8
_KEEPING_THEIR_TARGET = 0.7

Ids = tuple[Factor, Indices]


def ids_of(context: Context) -> dict[str, Ids]:
    """Each left-out column that has enough values to name subjects, and is no date."""
    fewest = max(_FEWEST_SHARED, len(context.rows) / MOST_REPLICATES)
    named = (one for one in context.side if len(one.levels) >= fewest and one.name not in context.dates)
    return {factor.name: (factor, context.rows) for factor in named}


def shared_subjects(
    first: Dataset,
    test: Dataset,
    ids: Sequence[Factor],
    columns: Sequence[int],
    groups: Factor | None,
    spec: DatasetSpec,
) -> list[Concern]:
    """`ids` are the test table's, and `columns` the features that both tables have."""
    if (found := next(_shared(first, test, ids, columns, groups), None)) is None:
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
    first: Dataset, test: Dataset, ids: Sequence[Factor], columns: Sequence[int], groups: Factor | None
) -> Iterator[tuple[str, list[str]]]:
    if groups is not None and (shared := sorted(first.group_names.intersection(groups.levels))):
        yield groups.name, shared
    for given in ids:
        known, rows = first.ids[given.name]
        theirs = dict([("", given), *id_parts(given)])
        for pattern, ours in [("", known), *id_parts(known)]:
            if pattern not in theirs:
                continue
            own, other = _first_rows(ours), _first_rows(theirs[pattern])
            shared = [value for value in other if value and value in own][: MOST_ROWS // 2]
            # In order, so that a measurement's ties are set against its neighbouring values.
            shared = [
                shared[place] for place in np.argsort(pd.to_numeric(shared, errors="coerce"), kind="stable")
            ]
            pairs = rows[[own[value] for value in shared]], np.array([other[value] for value in shared])
            # Names such as S1 may start again in each table, so the rows must show it too.
            if len(shared) >= _FEWEST_SHARED and _are_the_same_subjects(first, test, columns, *pairs):
                yield given.name, shared


def _first_rows(ids: Factor) -> dict[str, int]:
    codes, rows = np.unique(ids.codes, return_index=True)
    return {ids.levels[code]: row for code, row in zip(codes.tolist(), rows.tolist(), strict=True)}


def _are_the_same_subjects(
    first: Dataset, test: Dataset, columns: Sequence[int], own: Indices, other: Indices
) -> bool:
    """Whether matched rows mostly keep their target, and are more alike than those of the next id."""
    parts = [first.X[own][:, columns], test.X[other][:, columns]]
    X, features = dense_part(
        np.vstack(parts) if isinstance(first.X, np.ndarray) else sparse.vstack(parts, "csr")
    )
    sample = Sample(
        X=X,
        features=np.asarray(columns)[features],
        all_names=first.features,
        categorical=frozenset(),
        target=first.task.compared_as(np.concatenate([first.y[own], test.y[other]])),
        units=np.arange(len(X)),
        side=(),
        share_of_rows=1,
    )
    places = np.arange(len(own))
    keeping = sample.target.agree(places, places + len(own)).mean()
    if keeping < _KEEPING_THEIR_TARGET or not len(sample.compared):
        return False
    same, beside = (Pairs(sample, places, np.roll(places, step) + len(own)) for step in (0, 1))
    excess = same.likeness(sample.residuals) - np.maximum(beside.likeness(sample.residuals), 0)
    return same.are_alike(excess, 0.15)
