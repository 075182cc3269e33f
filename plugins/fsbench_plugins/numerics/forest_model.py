"""What the classifier and the regressor `fast_forest` share: their parameters, and growing the forest."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from fsbench_plugins.declaring import with_parameters
from fsbench_plugins.numerics.arrays import Floats
from fsbench_plugins.numerics.forest import Forest, single_precision
from fsbench_plugins.numerics.forest_growth import Rules, Target
from fsbench_plugins.parameter_checks import require_count


@with_parameters
class ForestModel:
    """The parameters mean what they do in scikit-learn. Without a `random_state` it uses 0."""

    n_estimators: int = 100
    max_features: Any = "sqrt"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    random_state: Any = None

    def check_parameters(self) -> None:
        super().check_parameters()  # type: ignore[misc]
        require_count("n_estimators", self.n_estimators)
        require_count("max_depth", self.max_depth, None)
        require_count("min_samples_leaf", self.min_samples_leaf)
        self._tries(1)

    def warm_up(self) -> None:
        model: Any = type(self)(n_estimators=1)
        model.fit(np.eye(2), [0, 1]).predict(np.eye(2))

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        depth = min(self.max_depth or rows, np.log2(rows + 1))
        tree = rows * depth * (3e-9 + 1e-9 * self._tries(columns))
        return float(5e-4 + 2e-9 * rows * columns + self.n_estimators * tree)

    def _tries(self, columns: int) -> int:
        wanted = self.max_features
        if wanted in ("sqrt", "log2"):
            return max(1, int(getattr(np, wanted)(columns)))
        if wanted is None:
            return columns
        if isinstance(wanted, Real) and not isinstance(wanted, Integral) and 0 < float(wanted) <= 1:
            return max(1, int(float(wanted) * columns))
        if isinstance(wanted, Integral) and not isinstance(wanted, bool) and int(wanted) > 0:
            return min(int(wanted), columns)
        raise ValueError(
            "max_features must be 'sqrt', 'log2', None, a whole number above 0 or a share of the columns "
            f"up to 1.0, not {wanted!r}."
        )

    def _grow(self, X: Floats, target: Target) -> None:
        rows, columns = X.shape
        depth, leaf = int(min(self.max_depth or rows, rows)), int(min(self.min_samples_leaf, rows))
        seed = check_random_state(self.random_state or 0).randint(2**31 - 1)
        rules = Rules(self._tries(columns), depth, leaf, binned=False)
        self._forest = Forest(single_precision(X.T), target, rules, int(self.n_estimators), seed)
        self.feature_importances_ = self._forest.importances
