"""The range and the gaps of each column of a feature matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fsbench.data.table import Floats, Indices, rows_per_block
from fsbench.text import counted, first_few


@dataclass(frozen=True)
class ColumnStats:
    lowest: Floats
    highest: Floats
    """Both are NaN for a column with no values."""
    missing: Indices
    rows: int

    @classmethod
    def of(cls, X: Any) -> Self:
        if isinstance(X, np.ndarray):
            missing, step = np.zeros(X.shape[1], np.intp), rows_per_block(X)
            for start in range(0, len(X), step):
                missing += np.isnan(X[start : start + step]).sum(axis=0)
            return cls(np.fmin.reduce(X), np.fmax.reduce(X), missing, len(X))
        lowest, highest = X.min(axis=0).toarray().ravel(), X.max(axis=0).toarray().ravel()
        return cls(lowest, highest, np.zeros(X.shape[1], np.intp), X.shape[0])

    @property
    def varies(self) -> NDArray[np.bool_]:
        return self.highest > self.lowest

    def notes(self, features: Sequence[str], holds_out_rows: bool) -> Iterator[str]:
        """What will become of missing values, and of empty and constant columns."""
        if self.missing.any():
            values, columns = self.missing.sum(), (self.missing > 0).sum()
            yield (
                f"{counted(values, 'missing value')} in {counted(columns, 'column')} "
                f"will be filled in{' within each training fold' if holds_out_rows else ''}."
            )
        is_empty = self.missing == self.rows
        for kind, mask in (("empty column", is_empty), ("constant column", ~self.varies & ~is_empty)):
            if names := [features[column] for column in np.flatnonzero(mask).tolist()]:
                yield f"{counted(len(names), kind)} will rank last: {first_few(names, 3)}."
