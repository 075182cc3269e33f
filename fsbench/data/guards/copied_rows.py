"""Finds copies of a row. With a copy on each side of a split, a model is tested on what it has learnt."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fsbench.data.dataset import Dataset
from fsbench.data.guards.concern import INDEPENDENT, OR_INDEPENDENT, Concern, with_concerns
from fsbench.data.table import Floats, Indices, column_values, rows_per_block
from fsbench.text import counted

_FIRST_LOOK = 10
_COLUMNS_TRIED = 16
_ROWS_TRIED = 20_000
_LEAST_EXCESS = 0.2
_MOST_PARTED = 0.02
"""The share of a given split's test rows that may have a copy among its training rows."""


def with_copies_found(dataset: Dataset, are_independent: bool) -> Dataset:
    copies = _equal_rows(dataset.X)
    if copies is None:
        return dataset
    repeats = len(copies) - int(copies.max()) - 1
    relabelled = repeats - pd.DataFrame(dataset.y).assign(features=copies).duplicated().sum()
    found = f"Found {counted(repeats, 'duplicate row')}"
    found += f", {relabelled:,} with another {dataset.task.value_noun}" if relabelled else ""
    if not dataset.task.holds_out_rows:
        return replace(dataset, notes=(*dataset.notes, f"{found}."))
    if not _are_copies(dataset.X, copies, dataset.task.strata(dataset.y)):
        note = f"{found}. Among so few values that is chance, so they count as separate rows."
        return replace(dataset, notes=(*dataset.notes, note))
    if are_independent:
        return with_concerns(
            dataset, [Concern(f"{found}, which may be both learnt and tested", "", INDEPENDENT)]
        )
    units = copies if dataset.groups is None else joined(dataset.groups, copies)
    if dataset.groups is not None and units.max() == dataset.groups.max():
        return dataset
    if dataset.groups is not None and np.bincount(units).max() > len(units) / 2:
        advice = "Remove the copies, or give a column in `groups` that keeps them together."
        return with_concerns(dataset, [Concern(f"{found}, which tie most of the groups into one", advice)])
    note = f"{found}; a row and its copies stay in one fold."
    if dataset.test_fold is not None:
        is_parted = pd.Series(dataset.test_fold).groupby(copies).transform("nunique").to_numpy() > 1
        if (parted := is_parted[dataset.test_fold >= 0]).any():
            note = f"{found}, and the given split also trains on {parted.sum():,} of the rows that it tests"
            if parted.mean() > _MOST_PARTED:
                return with_concerns(dataset, [Concern(note, f"Remove the copies. {OR_INDEPENDENT}")])
            note += "."
    return replace(dataset, copies=units, notes=(*dataset.notes, note))


def copy_codes(X: Any, strata: Indices) -> Indices | None:
    """A code for each row, by first appearance, that its copies share. None if there are no copies."""
    codes = _equal_rows(X)
    return codes if codes is not None and _are_copies(X, codes, strata) else None


def _equal_rows(X: Any) -> Indices | None:
    # A few columns tell most tables' rows apart.
    if isinstance(X, np.ndarray) and X.shape[1] > 2 * _FIRST_LOOK:
        few = row_hashes(X[:, :: X.shape[1] // _FIRST_LOOK])
        if np.diff(np.sort(few)).all():
            return None
    codes, distinct = pd.factorize(row_hashes(X))
    return codes if len(distinct) < len(codes) else None


def _are_copies(X: Any, codes: Indices, strata: Indices) -> bool:
    """Whether rows repeat more often than the fewness of their values explains.

    Where rows repeat by chance, others agree in all columns but one. So if some column is hidden, the rows
    that then match should agree in it about as often as any two rows of a stratum do. Copies always agree.
    """
    if len(codes) > _ROWS_TRIED:
        # Whole sets of equal rows are drawn, so a few copies in a long table are not lost.
        is_repeated = np.bincount(codes)[codes] > 1
        some = np.isin(codes, codes[is_repeated][:10])
        rows = np.flatnonzero(some | (np.arange(len(codes)) < _ROWS_TRIED))
        X, codes, strata = X[rows], codes[rows], strata[rows]
    hashes, weights = row_hashes(X), _weights(X.shape[1])
    twins = _others_alike(codes, strata)
    peers = np.maximum(_others_alike(np.zeros_like(strata), strata), 1)
    if not twins.any():
        twins, strata = _others_alike(codes, strata * 0), strata * 0
        peers = np.full(len(strata), len(strata) - 1)
    for column in _most_varied(X)[:_COLUMNS_TRIED]:
        bits = _bits(column_values(X, column))
        matches = _others_alike(hashes - bits * weights[column], strata)
        matched = matches > 0
        agreement = np.mean(twins[matched] / matches[matched])
        chance = np.mean((_others_alike(bits, strata) / peers)[matched])
        # A column that hardly varies cannot tell.
        if chance < 0.9 and agreement - chance < _LEAST_EXCESS * (1 - chance):
            return False
    return True


def joined(first: Indices, second: Indices) -> Indices:
    """The finest codes that keep together the rows which share either code."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, second + offset)), shape=(size, size))
    return np.asarray(pd.factorize(connected_components(links, directed=False)[1][first])[0])


def _others_alike(values: NDArray[Any], strata: Indices) -> Indices:
    """For each row, how many others of its stratum have its value."""
    codes = pd.factorize(pd.factorize(values)[0] * (strata.max() + 1) + strata)[0]
    return np.bincount(codes)[codes] - 1


def _most_varied(X: Any) -> list[int]:
    """The columns, those first in which rows most often differ."""
    if not isinstance(X, np.ndarray):
        filled = np.bincount(X.indices, minlength=X.shape[1])
        return list(np.argsort(-filled, kind="stable"))
    rows = np.random.default_rng(0).integers(len(X), size=(2, min(2000, 10 * rows_per_block(X))))
    return list(np.argsort(-(np.abs(X[rows[0]] - X[rows[1]]) > 0).sum(axis=0), kind="stable"))


def row_hashes(X: Any) -> NDArray[np.uint64]:
    """A number for each row of a dense or a sparse matrix, the same for rows that are equal."""
    weights = _weights(X.shape[1])
    if isinstance(X, np.ndarray):
        step = rows_per_block(X)
        return np.concatenate([_bits(X[start : start + step]) @ weights for start in range(0, len(X), step)])
    running = np.cumsum(_bits(X.data) * weights[X.indices])
    return np.asarray(np.diff(np.concatenate([np.zeros(1, np.uint64), running])[X.indptr]))


def _weights(width: int) -> NDArray[np.uint64]:
    return np.random.default_rng(0).integers(2**63, size=width, dtype=np.uint64) * 2 + 1


def _bits(values: Floats) -> NDArray[np.uint64]:
    # Every NaN gets one pattern, as do 0.0 and -0.0. Whole numbers differ in their high bits only.
    bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
    return bits ^ (bits >> np.uint64(32))
