"""The small seeded tables that checks run on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

INFORMATIVE = (4, 1, 7)
TEST_ROWS = 60
TARGET_MEAN = 5.0
"""Of a numeric target, which has a standard deviation of 1 and is positive."""


@dataclass(frozen=True)
class PlantedData:
    """Training and test rows. `columns`, `classes` and `unit` undo any change, so that answers compare."""

    X: Any
    y: NDArray[Any]
    X_test: Any
    y_test: NDArray[Any]
    columns: NDArray[np.intp]
    classes: NDArray[np.intp]
    groups: NDArray[Any] | None = None
    categorical: tuple[int, ...] = ()
    unit: float = 1.0

    @property
    def width(self) -> int:
        return len(self.columns)

    def copy(self) -> "PlantedData":
        return replace(self, X=self.X.copy(), y=self.y.copy(), X_test=self.X_test.copy())

    def with_columns(self, columns: Any) -> "PlantedData":
        X, X_test = self.X.take(columns, axis=1), self.X_test.take(columns, axis=1)
        return replace(self, X=X, X_test=X_test, columns=self.columns[columns])

    def with_classes_renamed(self) -> "PlantedData":
        count = len(self.classes)
        y, y_test = (self.y + 1) % count, (self.y_test + 1) % count
        return replace(self, y=y, y_test=y_test, classes=np.roll(self.classes, 1))

    def in_other_unit(self, factor: float) -> "PlantedData":
        return replace(self, y=factor * self.y, y_test=factor * self.y_test, unit=factor * self.unit)

    def with_labels_shuffled(self) -> "PlantedData":
        return replace(self, y=np.random.default_rng(0).permutation(self.y))


def plant(scaled: bool, seed: int = 0, counts: tuple[int, ...] = (34, 26), width: int = 10) -> PlantedData:
    """Classes of these sizes, which differ in the INFORMATIVE columns only. No two values tie."""
    rng, rows, classes = np.random.default_rng(seed), sum(counts), np.arange(len(counts))
    y = np.append(rng.permutation(np.repeat(classes, counts)), np.resize(classes, TEST_ROWS))
    X = rng.normal(size=(len(y), width))
    for place, (column, gap) in enumerate(zip(INFORMATIVE, (3.0, 2.2, 1.6), strict=True)):
        X[:, column] += gap * ((y + place) % len(counts) == 0)
    X = (X - X[:rows].mean(axis=0)) / X[:rows].std(axis=0)
    if not scaled:
        X = (X + 8) * rng.uniform(0.5, 2, width)
    return PlantedData(X[:rows], y[:rows], X[rows:], y[rows:], np.arange(width), classes)


def plant_numbers(
    scaled: bool, seed: int = 0, counts: tuple[int, ...] = (60,), width: int = 10
) -> PlantedData:
    """A target that rises with the first of the INFORMATIVE columns, and falls with the second."""
    table = plant(scaled, seed, (sum(counts),), width)
    X, rows = np.vstack([table.X, table.X_test])[:, INFORMATIVE], len(table.y)
    y = (X / X.std(axis=0)) @ (3.0, -2.5, 1.6) + np.random.default_rng([seed, 1]).normal(size=len(X))
    y = TARGET_MEAN + (y - y.mean()) / y.std()
    return replace(table, y=y[:rows], y_test=y[rows:])
