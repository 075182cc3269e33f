"""What it means, for classes and for numbers, that two rows have the same target."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fsbench.data.table import Floats, Indices

_NEAR = 0.25
"""Two numbers agree if at most this share of the rows lies between them, as nearly half of all pairs do."""
_PIECES = 5


@dataclass(frozen=True)
class Classes:
    noun: ClassVar[str] = "label"
    staying: ClassVar[str] = "comes in runs"
    """What the target does where neighbours have the same."""

    values: NDArray[Any]

    @cached_property
    def strata(self) -> Indices:
        return pd.factorize(self.values)[0]

    @cached_property
    def shares(self) -> Floats:
        return np.bincount(self.strata) / len(self.strata)

    @cached_property
    def chances(self) -> Floats:
        """For each row, the share of the rows that agree with it."""
        return self.shares[self.strata]

    def agree(self, first: Indices, second: Indices) -> NDArray[np.bool_]:
        return np.asarray(self.strata[first] == self.strata[second])

    def explained(self, columns: Floats) -> Floats:
        """The part of each column that follows the target."""
        return pd.DataFrame(columns).groupby(self.strata).transform("mean").to_numpy()

    def is_sorted(self, order: Indices) -> bool:
        return bool(np.count_nonzero(np.diff(self.strata[order])) < len(self.shares))


@dataclass(frozen=True)
class Numbers(Classes):
    """Judged by rank, so no unit or outlier counts. The guards' thresholds for two classes then hold."""

    noun = "target"
    staying = "changes slowly"

    @cached_property
    def ranks(self) -> Floats:
        """From 0 to 1."""
        return np.asarray((pd.Series(self.values).rank().to_numpy() - 0.5) / len(self.values))

    @cached_property
    def strata(self) -> Indices:
        return pd.factorize(self.ranks > 0.5)[0]

    @cached_property
    def chances(self) -> Floats:
        ordered = np.sort(self.ranks)
        near = ordered.searchsorted(self.ranks + _NEAR, "right") - ordered.searchsorted(self.ranks - _NEAR)
        return near / len(ordered)

    def agree(self, first: Indices, second: Indices) -> NDArray[np.bool_]:
        return np.asarray(np.abs(self.ranks[first] - self.ranks[second]) <= _NEAR)

    def explained(self, columns: Floats) -> Floats:
        knots = np.linspace(0, 1, min(_PIECES, len(self.ranks) // 20 + 1) + 1)
        broken_line = np.abs(self.ranks[:, None] - knots)
        return np.asarray(broken_line @ np.linalg.lstsq(broken_line, columns)[0])

    def is_sorted(self, order: Indices) -> bool:
        steps = np.diff(self.ranks[order])
        return bool((steps >= 0).all() or (steps <= 0).all())
