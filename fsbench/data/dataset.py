"""A dataset as the runner takes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from fsbench.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows and labels with nothing yet learnt from them: no imputing, scaling or indicator columns."""

    name: str
    X: Any
    """(rows, features) float64: an array, or a CSR array with no missing or categorical values.

    NaN is a missing value and nothing is infinite. A categorical column holds indices into its levels.
    """
    y: NDArray[Any]
    """The target, in the form that `task` reads it into."""
    task: "Task"
    features: tuple[str, ...]
    """One distinct name per column."""
    categories: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """The levels of each categorical column, by first appearance."""
    groups: NDArray[np.intp] | None = None
    """Each row's subject, numbered by first appearance."""
    relevant: tuple[int, ...] | None = None
    """The columns known to matter, where the truth is known."""
    probes: tuple[int, ...] = ()
    """The columns that are shuffled copies of real ones."""
    required: tuple[int, ...] = ()
    """The columns that every selection must include."""
    preprocess: tuple[Any, ...] = ()
    """The steps that its options list. Planning takes them over, since they are applied fold by fold."""
    family: str = ""
    """Datasets of one family count as one in the statistics."""
    credit: str = ""
    notes: tuple[str, ...] = ()
    """What was inferred or left out in reading, as sentences for the user."""
    target: str = ""
    """The name of the column or variable that the labels came from."""
    time: NDArray[np.float64] | None = None
    """Each row's time: the column's number, or for a date its days since 1970."""
    test_fold: NDArray[np.intp] | None = None
    """In a given split, the fold that tests each row, from 0; -1 for a row that only trains."""
    drawn_rows: NDArray[np.intp] | None = None
    """Where `max_rows` left some out: these rows' places among those that it drew from."""
    copies: NDArray[np.intp] | None = None
    """Where some rows are copies of others: `groups`, widened so that a row and its copies share one."""
    group_names: frozenset[str] = frozenset()
    ids: Mapping[str, Any] = field(default_factory=dict)
    """Left-out columns, each with the rows that it was read for. These two tell a test table's subjects."""
    stops: tuple[str, ...] = ()
    """Why scores on it would mislead, each cause with the options that settle it. Planning refuses it."""
    overrides: tuple[str, ...] = ()
    """What the user chose to go on with, against a guard. These stand beside every verdict."""

    def with_copies_grouped(self) -> Self:
        return self if self.copies is None else replace(self, groups=self.copies)
