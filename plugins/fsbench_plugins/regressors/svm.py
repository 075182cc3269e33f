"""Support vector regression."""

from typing import Any, Self

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.utils.validation import check_is_fitted, column_or_1d

from fsbench_plugins.numerics.arrays import Floats


class Svm(SVR):
    """scikit-learn's SVR on the standardised target, so that `C` and `epsilon` suit any unit."""

    def fit(self, X: Any, y: Any) -> Self:
        column = column_or_1d(y, warn=True)[:, None]
        self.target_scaler_ = StandardScaler().fit(column)
        super().fit(X, self.target_scaler_.transform(column).ravel())
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(self.target_scaler_.inverse_transform(super().predict(X)[:, None]).ravel())
