"""The folds of a dataset that is split by its `time`, `test` or `fold`, or by its task not at all."""

import numpy as np

from fsbench.data.dataset import Dataset
from fsbench.errors import InputError
from fsbench.store.study import ALL_ROWS, BY_TIME, GIVEN
from fsbench.suite.schema import Validation
from fsbench.tasks.splits import Rows
from fsbench.tasks.time_order import forward_tests, latest_rows, rows_before
from fsbench.text import counted


def split_kind(dataset: Dataset) -> str:
    if not dataset.task.holds_out_rows:
        return ALL_ROWS
    if dataset.test_fold is not None:
        return GIVEN
    return "" if dataset.time is None else BY_TIME


def training_rows(dataset: Dataset, test: Rows) -> Rows:
    """They follow from the data and the test rows, so a store and a board need to keep only the latter."""
    if split_kind(dataset) == ALL_ROWS:
        return test
    if dataset.time is None:
        return np.delete(np.arange(len(dataset.y)), test)
    return rows_before(dataset.time, test)


def own_tests(dataset: Dataset, cv: Validation) -> list[Rows]:
    """The test rows of the one repeat."""
    if dataset.test_fold is not None:
        tests = [np.flatnonzero(dataset.test_fold == fold) for fold in range(dataset.test_fold.max() + 1)]
        advice = "Give folds that each leave two or more to train on."
    else:
        tests = _tests_in_time(dataset, cv)
        advice = "The target changes too seldom for folds in time order: more rows are needed."
    noun, task = dataset.task.stratum_noun, dataset.task
    if not all(task.varies(dataset.y[training_rows(dataset, test)]) for test in tests):
        raise InputError(f"a split of {dataset.name} has only one {noun} to train on. {advice}")
    if not task.varies(dataset.y[np.concatenate(tests)]):
        raise InputError(
            f"the rows of {dataset.name} that can be tested are all of one {noun}, so no score could tell "
            "a model from a constant answer. Add test rows of another."
        )
    return tests


def _tests_in_time(dataset: Dataset, cv: Validation) -> list[Rows]:
    assert dataset.time is not None
    rows = (dataset.task.strata(dataset.y, cv.folds), dataset.time, dataset.groups)
    if cv.scheme in ("alternate", "leave_one_out"):
        raise InputError(
            f"{cv.scheme} would train on the future. Use `cv: {{folds: 5}}` or `cv: {{holdout: 0.3}}`.",
            at=("time",),
        )
    tests = (
        latest_rows(*rows, cv.holdout) if isinstance(cv.holdout, float) else forward_tests(*rows, cv.folds)
    )
    if not tests:
        raise InputError(
            f"every group of {dataset.name} starts at the same time, so none can be tested as a later one. "
            "To score later rows of the same subjects, set `groups: none`; to score new subjects in the "
            "same period, leave `time` out.",
            at=("time",),
        )
    return tests


def split_notes(dataset: Dataset, tests: list[Rows], cv: Validation) -> list[str]:
    """Where the folds are not those that `cv` asks for."""
    if split_kind(dataset) != BY_TIME:
        return []
    untested = len(dataset.y) - sum(map(len, tests))
    note = f"{counted(len(tests), 'period')} tested in time order; the {untested:,} earliest rows only train."
    if dataset.groups is not None:
        note = f"{counted(len(tests), 'period')} tested in time order, each on the groups first seen in it."
    if cv.scheme == "folds" and len(tests) < cv.folds:
        note += f" The times do not allow {cv.folds}."
    if cv.repeats > 1:
        note += " There is only one such split, so it is not repeated."
    return [note]


def mean_test_share(dataset: Dataset, tests: list[Rows]) -> float:
    """The test rows' share of the rows that a fold uses."""
    tested = np.mean([len(test) for test in tests])
    if dataset.time is None or split_kind(dataset) == ALL_ROWS:
        return float(tested / len(dataset.y))
    return float(tested / (tested + np.mean([len(training_rows(dataset, test)) for test in tests])))
