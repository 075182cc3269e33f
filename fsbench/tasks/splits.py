"""Stratified, grouped splits of rows.

scikit-learn is imported where it is used, so that reading a table does not wait for it.
"""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fsbench.tasks.time_order import TimedGroups, Times, forward_tests, rows_before

Rows = NDArray[np.intp]
Split = tuple[Rows, Rows]

MOST_QUANTILES = 5
_ROWS_PER_QUANTILE = 10


def quantile_classes(y: ArrayLike, rows_each: int = _ROWS_PER_QUANTILE) -> Rows:
    """Numbers cut into two to five classes of about equal size, coded upwards. Equal values share one."""
    _, value, counts = np.unique(np.asarray(y), return_inverse=True, return_counts=True)
    classes = min(max(len(value) // max(rows_each, _ROWS_PER_QUANTILE), 2), MOST_QUANTILES)
    twice_midranks = 2 * np.cumsum(counts) - counts
    return np.unique(twice_midranks * classes // (2 * len(value)), return_inverse=True)[1][value]


def most_folds(y: NDArray[Any], groups: NDArray[Any] | None) -> int:
    """The largest number of stratified folds that these rows allow."""
    largest_class = int(np.unique(y, return_counts=True)[1].max())
    return largest_class if groups is None else min(largest_class, len(np.unique(groups)))


def stratified_folds(
    y: NDArray[Any], groups: NDArray[Any] | None, folds: int, random_state: Any
) -> list[Split]:
    """(train, test) rows of each fold. No group has rows on both sides."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
    from sklearn.utils import check_random_state

    if groups is not None and _are_many_and_small(groups):
        # StratifiedGroupKFold places one group at a time, which for these takes minutes and gains nothing.
        _, firsts, codes = np.unique(groups, return_index=True, return_inverse=True)
        of_groups = stratified_folds(y[firsts], None, folds, random_state)
        held_out = [np.isin(codes, test) for _, test in of_groups]
        return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in held_out]
    if groups is None:
        splitter = StratifiedKFold(folds, shuffle=True, random_state=random_state)
    else:
        # The splits of shuffle=True from scikit-learn 1.8 on. Before that, it lost the stratification.
        distinct, codes = np.unique(groups, return_inverse=True)
        groups = check_random_state(random_state).permutation(len(distinct)).argsort()[codes]
        splitter = StratifiedGroupKFold(folds)
    with warnings.catch_warnings():
        # A class with fewer rows than folds is expected: its metrics are pooled.
        warnings.filterwarnings("ignore", message="The least populated class")
        splits = splitter.split(y, y, groups)
        return [(train, test) for train, test in splits if len(test) and len(train)]


def _are_many_and_small(groups: NDArray[Any]) -> bool:
    """As when most rows stand alone, and a few have copies."""
    sizes = np.unique(groups, return_counts=True)[1]
    return bool(len(sizes) >= max(500, 0.8 * len(groups)) and sizes.max() <= len(groups) / 20)


def inner_folds(
    y: ArrayLike, groups: ArrayLike | None = None, folds: int = 3, random_state: Any = 0
) -> list[Split]:
    """Splits for a choice made inside a training set: stratified, grouped, and fewer if rows are scarce.

    A target of floats is stratified by its quantiles. Where the dataset has a `time`, the groups that `fit`
    got carry it, and no split trains on the future.
    """
    from sklearn.model_selection import KFold

    labels, subjects = np.asarray(y), None if groups is None else np.asarray(groups)
    if labels.dtype.kind == "f":
        labels = quantile_classes(labels, rows_each=folds)
    if isinstance(groups, TimedGroups) and groups.time is not None:
        return _in_time_order(labels, np.asarray(groups), groups.time, folds, random_state)
    units = np.arange(len(labels)) if subjects is None else subjects
    distinct = np.unique(units)
    if len(distinct) < 2:
        raise ValueError("Inner cross-validation needs two groups or rows, but got 1 sample or group.")
    if (possible := most_folds(labels, subjects)) >= 2:
        return stratified_folds(labels, subjects, min(folds, possible), random_state)
    unstratified = KFold(min(folds, len(distinct)), shuffle=True, random_state=random_state)
    held_out = [np.isin(units, distinct[test]) for _, test in unstratified.split(distinct)]
    return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in held_out]


def _in_time_order(y: NDArray[Any], groups: NDArray[Any], time: Times, folds: int, seed: Any) -> list[Split]:
    if tests := forward_tests(y, time, groups, folds):
        return [(rows_before(time, test), test) for test in tests]
    # All groups start together, so no period follows another. The rows of that first time know no future.
    return [(train[time[train] == time.min()], test) for train, test in inner_folds(y, groups, folds, seed)]
