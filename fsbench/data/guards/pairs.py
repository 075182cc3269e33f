"""Whether certain pairs of rows, such as neighbours in time, are more alike than any two rows."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fsbench.data.guards.sample import Sample
from fsbench.data.table import Floats, Indices

_SURE = math.log(3000)
"""Evidence counts if chance gives it in fewer than one of 3,000 tables."""


@dataclass(frozen=True)
class Pairs:
    """Only pairs that a split could part."""

    sample: Sample
    first: Indices
    second: Indices

    @classmethod
    def of(cls, sample: Sample, first: Indices, second: Indices) -> Self:
        apart = ~sample.stay_together(first, second)
        return cls(sample, first[apart], second[apart])

    @classmethod
    def along(cls, sample: Sample, order: Indices, lag: int = 1) -> Self:
        return cls.of(sample, order[:-lag], order[lag:])

    def __len__(self) -> int:
        return len(self.first)

    def agreement(self) -> float:
        """How often the two share a label: 0 as by chance, 1 always."""
        same, chance = self._same_and_chance()
        return (same - chance) / (1 - chance)

    def agree_beyond_chance(self) -> bool:
        same, chance = self._same_and_chance()
        same = min(same, 1 - 1e-9)
        if same <= chance:
            return False
        divergence = same * math.log(same / chance) + (1 - same) * math.log((1 - same) / (1 - chance))
        return len(self) * divergence > _SURE

    def _same_and_chance(self) -> tuple[float, float]:
        target, chance = self.sample.target, float(self.sample.target.chances.mean())
        return float(target.agree(self.first, self.second).mean()) if len(self) else chance, chance

    def likeness(self, residuals: Floats) -> Floats:
        """For each column, the correlation between the two rows of a pair."""
        first, second = residuals[self.first], residuals[self.second]
        squares = (first**2).sum(axis=0) + (second**2).sum(axis=0)
        # A column that is nearly always 0 would agree in pairs that show none of its spread.
        return np.asarray(2 * (first * second).sum(axis=0) / np.maximum(squares, max(1.5 * len(self), 1)))

    def alike_columns(self, likeness: Floats, least: float) -> NDArray[np.bool_]:
        """Which columns reach this likeness, and more than chance gives to the best of so many."""
        by_chance = math.sqrt(2 * (_SURE + math.log(max(len(likeness), 1))) / max(len(self) - 3, 1))
        return likeness > max(least, math.tanh(by_chance))

    def are_alike(self, likeness: Floats, least: float) -> bool:
        """Whether the columns reach this likeness on average, or some of them far exceed it."""
        if len(likeness) and likeness.mean() > max(least, 4 / math.sqrt(len(self) * min(len(likeness), 8))):
            return True
        return bool(self.alike_columns(likeness, least + 0.3).any())


def sorted_rows(values: Floats | Indices) -> Indices:
    """The rows that have a value, by value. Ties are shuffled, as the file may be sorted by label."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(values)))
    return rows[np.argsort(values[rows], kind="stable")]


def comes_in_runs(sample: Sample, order: Indices) -> bool:
    """Whether a label stays for a while and later comes back, unlike one that rises with a measurement."""
    near = Pairs.along(sample, order)
    if sample.target.is_sorted(order) or not near.agree_beyond_chance():
        return False
    # Several distances, since runs of one length bring the same label back at some of them.
    lags = 2 + (np.linspace(0.1, 0.4, 7) * len(order) / len(sample.shares)).astype(int)
    far = np.mean([Pairs.along(sample, order, lag).agreement() for lag in lags])
    return bool(near.agreement() - far >= 0.35)
