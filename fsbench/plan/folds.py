"""A dataset's outer folds, the same for every method."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fsbench.data.dataset import Dataset
from fsbench.errors import InputError
from fsbench.hashing.fingerprint import PROTOCOL_VERSION, digest, seed_from
from fsbench.plan.own_splits import own_tests, split_kind
from fsbench.store.study import ALL_ROWS, POOLED
from fsbench.suite.schema import Suite, Validation
from fsbench.tasks.splits import Rows, most_folds, stratified_folds

Repeats = list[list[Rows]]
"""The test rows of each fold of each repeat."""


@dataclass(frozen=True)
class Fold:
    key: str
    repeat: int
    name: str
    test: Rows
    seed: int = 0
    scored: bool = True
    """False where its repeat is scored as a whole."""
    parts: Sequence["Fold"] = ()
    """The folds whose predictions a pooled repeat joins."""


def outer_folds(dataset: Dataset, cv: Validation, seed: int) -> Repeats:
    if split_kind(dataset) == ALL_ROWS:
        return [[np.arange(len(dataset.y))]] * cv.repeats
    if split_kind(dataset):
        return [own_tests(dataset, cv)]
    strata, groups = dataset.task.strata(dataset.y, cv.folds), dataset.groups
    units = np.arange(len(strata)) if groups is None else groups
    # One generator through all repeats, as scikit-learn's RepeatedStratifiedKFold has it.
    generator = np.random.RandomState(seed)
    if cv.scheme == "leave_one_out":
        by_unit = np.argsort(units, kind="stable")
        repeats = [np.split(by_unit, np.cumsum(np.bincount(units))[:-1])]
    elif cv.scheme == "alternate":
        repeats = [[np.flatnonzero(units % 2 == 1)]]
    elif isinstance(cv.holdout, float):
        repeats = [[_holdout(strata, units, cv.holdout, generator)] for _ in range(cv.repeats)]
    else:
        if cv.folds > (possible := most_folds(strata, groups)):
            by_groups, noun = possible == len(np.unique(units)), dataset.task.stratum_noun
            cause = "it has that many groups" if by_groups else f"its largest {noun} has that many rows"
            raise InputError(
                f"{dataset.name} allows at most {possible} folds, not {cv.folds}: {cause}. Use fewer folds, "
                "or `cv: leave_one_out`."
            )
        splits = (stratified_folds(strata, groups, cv.folds, generator) for _ in range(cv.repeats))
        repeats = [[test for _, test in repeat] for repeat in splits]
    for tests in repeats:
        dataset.task.check_splits(dataset, tests)
    return repeats


def plan_folds(dataset: Dataset, data_key: str, repeats: Repeats, suite: Suite) -> list[Fold]:
    """The folds in order, with a pooled repeat after its own."""
    # Where methods must not know the target, not even their seeds follow it.
    target = digest(dataset.task.strata(dataset.y)) if dataset.task.holds_out_rows else None
    folds = []
    for repeat, tests in enumerate(repeats):
        can_score = all(dataset.task.can_score(dataset.y[test]) for test in tests)
        scored = can_score and (suite.cv.scheme != "leave_one_out" or bool(split_kind(dataset)))
        parts = []
        for index, test in enumerate(tests):
            # Seeds follow the rows of a fold, so no name, spelling or unit of the target can change them.
            seed = seed_from(suite.seed, target, repeat, test)
            key = digest(PROTOCOL_VERSION, data_key, test, seed)
            parts.append(Fold(key, repeat, str(index), test, seed, scored))
        folds += parts
        if not scored:
            key = digest([part.key for part in parts])
            folds.append(Fold(key, repeat, POOLED, np.concatenate(tests), parts=parts))
    return folds


def _holdout(strata: Rows, units: Rows, share: float, generator: np.random.RandomState) -> Rows:
    """Hold out a share of each stratum's units, keeping one with two or more on both sides."""
    counts = np.zeros((units.max() + 1, strata.max() + 1), dtype=np.int32)
    np.add.at(counts, (units, strata), 1)
    main_stratum = counts.argmax(axis=1)
    held = []
    for stratum in np.unique(main_stratum):
        members = generator.permutation(np.flatnonzero(main_stratum == stratum))
        held.append(members[: min(max(int(share * len(members) + 0.5), 1), len(members) - 1)])
    return np.flatnonzero(np.isin(units, np.concatenate(held)))
