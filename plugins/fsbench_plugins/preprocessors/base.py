"""What the built-in steps share."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fsbench_plugins.declaring import with_parameters
from fsbench_plugins.numerics.arrays import Floats


class Step(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A scikit-learn transformer that gives one column for each that it gets."""

    def check_parameters(self) -> None:
        """Raise ValueError for a bad value."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_parameters()
        self._learn(validate_data(self, X, dtype=np.float64))
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._apply(validate_data(self, X, dtype=np.float64, reset=False))

    def _learn(self, X: Floats) -> None:
        """Some steps learn nothing."""

    def _apply(self, X: Floats) -> Floats:
        raise NotImplementedError


def refuse_negative(X: Floats) -> None:
    if (lowest := X.min()) < 0:
        raise ValueError(
            f"it takes no negative value, but got {lowest:g}. If the table is on a log scale already, leave "
            "this step out; if only some columns can be negative, name them in its `skip`"
        )


@with_parameters
class LogStep(Step):
    """Takes logarithms. Unless an offset is added, 0 counts as half the smallest value above it, or as 1."""

    offset: float | None = None

    _smallest_axis: ClassVar[int | None]
    """0 takes each column's smallest value, and None the table's."""

    def check_parameters(self) -> None:
        if self.offset is not None and not (
            isinstance(self.offset, int | float) and 0 < self.offset < np.inf
        ):
            raise ValueError(f"offset must be a number above 0, or None, not {self.offset!r}.")

    def _learn(self, X: Floats) -> None:
        smallest = X.min(axis=self._smallest_axis, where=X > 0, initial=np.inf)
        self.for_zero_ = np.where(np.isfinite(smallest), smallest / 2, 1.0)

    def _apply(self, X: Floats) -> Floats:
        refuse_negative(X)
        return np.asarray(
            np.log(np.where(X > 0, X, self.for_zero_) if self.offset is None else X + self.offset)
        )
