"""scikit-learn's random forest."""

from typing import Any, Self

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from fsbench_plugins.numerics.arrays import Floats

SMALLEST_SPREAD = 1e-3


class RandomForest(RandomForestRegressor):
    """scikit-learn's RandomForestRegressor, which also splits a target in very small units."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        # Its trees take a variance below 1e-16 for none.
        spread = float(np.std(y))
        self.unit_ = spread if 0 < spread < SMALLEST_SPREAD else 1.0
        super().fit(X, np.asarray(y) / self.unit_, sample_weight)
        return self

    def predict(self, X: Any) -> Floats:
        return np.asarray(super().predict(X) * self.unit_)
