"""The nearest-neighbour regressor."""

from typing import Any, Self

import numpy as np

from fsbench import Regressor
from fsbench_plugins.numerics.arrays import Floats, contiguous
from fsbench_plugins.numerics.neighbours import Neighbours
from fsbench_plugins.numerics.prefixes import numbers_per_width, prefix_tables


class Knn(Neighbours, Regressor):
    """The mean of the nearest training rows. Rows tied for the last places share those equally.

    Other weights and other metrics go to scikit-learn's KNeighborsRegressor.
    """

    version = 1

    def fit(self, X: Any, y: Any) -> Self:
        self._train, self._y = X, y
        self.n_neighbors_ = min(self.n_neighbors, len(y))
        if not self.has_own_vote():
            self._other = self._general(len(y)).fit(X, y)
        return self

    def predict(self, X: Any) -> Floats:
        X = self.check_input(X)
        if not self.has_own_vote():
            return np.asarray(self._other.predict(X))
        return np.asarray(self._means(self._train, self._y, X, [X.shape[1]])[0])

    def predict_prefixes(self, X_train: Any, y_train: Any, X_test: Any, widths: Any) -> Floats:
        train, test, widths = prefix_tables(X_train, y_train, X_test, widths)
        if not self.has_own_vote():
            return np.array(numbers_per_width(self, train, y_train, test, widths))
        return self._means(train, y_train, test, widths)

    def warm_up(self) -> None:
        Knn().predict_prefixes(np.eye(2), [0, 1], np.eye(2), [2])

    def _means(self, train: Any, y: Any, test: Any, widths: Any) -> Floats:
        return self._votes(train, contiguous(y), test, widths, 2)[..., 0]
