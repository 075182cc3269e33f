"""The nearest-neighbour classifier."""

from typing import Any, Self

import numpy as np

from fsbench import Classifier
from fsbench_plugins.numerics.arrays import Floats, label_positions
from fsbench_plugins.numerics.neighbours import Neighbours
from fsbench_plugins.numerics.prefixes import prefix_arguments, refit_per_width


class Knn(Neighbours, Classifier):
    """A vote among the nearest training rows. Rows tied for the last places share those votes equally.

    Other weights and other metrics go to scikit-learn's KNeighborsClassifier.
    """

    version = 1
    """Raise it when predictions change, so that boards rescore."""

    def fit(self, X: Any, y: Any) -> Self:
        self._train, self._codes = X, label_positions(y)
        self.n_neighbors_ = min(self.n_neighbors, len(y))
        if not self.has_own_vote():
            self._other = self._general(len(y)).fit(X, self._codes)
        return self

    def predict_proba(self, X: Any) -> Floats:
        X = self.check_input(X)
        if not self.has_own_vote():
            return np.asarray(self._other.predict_proba(X))
        return np.asarray(self._votes(self._train, self._codes, X, [X.shape[1]], len(self.classes_))[0])

    def predict_prefixes(self, X_train: Any, y_train: Any, X_test: Any, widths: Any) -> Floats:
        if not self.has_own_vote():
            return refit_per_width(self, X_train, y_train, X_test, widths)
        train, codes, test, widths = prefix_arguments(X_train, y_train, X_test, widths)
        return self._votes(train, codes, test, widths, codes.max() + 1)

    def warm_up(self) -> None:
        Knn().predict_prefixes(np.eye(2), [0, 1], np.eye(2), [2])
