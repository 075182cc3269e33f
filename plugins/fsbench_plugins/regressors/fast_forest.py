"""A random forest that is quick enough to fit at every size in every fold."""

from typing import Any, Self

import numpy as np

from fsbench import Regressor
from fsbench_plugins.declaring import with_parameters
from fsbench_plugins.numerics.arrays import Floats
from fsbench_plugins.numerics.forest import number_target
from fsbench_plugins.numerics.forest_model import ForestModel


@with_parameters
class FastForest(ForestModel, Regressor):
    """scikit-learn's RandomForestRegressor, except that a split tries at most 16 cuts of a column."""

    version = 1

    max_features: Any = 1.0

    def fit(self, X: Any, y: Any) -> Self:
        self._centre = np.quantile(y, 0.5, method="lower")
        self._unit = np.abs(y - self._centre).max() or 1.0
        # Rounded, or the last digits, which depend on the unit, would settle ties between splits.
        self._grow(X, number_target(((y - self._centre) / self._unit).astype(np.float32)))
        return self

    def predict(self, X: Any) -> Floats:
        X = self.check_input(X)
        return np.asarray(self._centre + self._unit * self._forest.votes(X)[:, 0])
