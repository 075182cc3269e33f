"""Partial least squares."""

from typing import Any, Self

import numpy as np

from fsbench import Regressor
from fsbench_plugins.declaring import with_parameters
from fsbench_plugins.numerics.arrays import Floats
from fsbench_plugins.parameter_checks import require_count


@with_parameters
class Pls(Regressor):
    """Least squares on the `n_components` directions that covary most with the target, or all there are."""

    version = 1

    n_components: int = 5

    def check_parameters(self) -> None:
        require_count("n_components", self.n_components)

    def fit(self, X: Any, y: Any) -> Self:
        means, left = X.mean(axis=0), y - y.mean()
        X = X - means
        self.coef_, first = np.zeros(X.shape[1]), np.linalg.norm(left @ X)
        directions, scores = np.empty((0, X.shape[1])), np.empty((0, len(X)))
        for _ in range(min(self.n_components, *X.shape)):
            direction = left @ X
            if np.linalg.norm(direction) <= 1e-10 * first:  # scikit-learn's would go on, and divide by 0
                break
            direction -= scores @ (X @ direction) @ directions
            score = X @ direction
            length = np.linalg.norm(score)
            direction, score = direction / length, score / length
            directions, scores = np.vstack([directions, direction]), np.vstack([scores, score])
            self.coef_ += (score @ left) * direction
            left = left - (score @ left) * score
        self.intercept_ = y.mean() - means @ self.coef_
        return self

    def predict(self, X: Any) -> Floats:
        return np.asarray(self.check_input(X) @ self.coef_ + self.intercept_)

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        return 5e-4 + 3e-9 * rows * columns * self.n_components
