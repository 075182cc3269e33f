"""The two references that every run includes."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from fsbench_plugins.declaring import EVERY_TASK, BuiltInSelector


class RandomOrder(BuiltInSelector):
    """Columns in a random order: what any selector has to beat."""

    tasks = EVERY_TASK
    uses_labels = False
    wants_scaled = False
    accepts_sparse = True
    # Drawing among indicator columns would favour the categorical columns with most levels.
    handles_categorical = True

    def fit(self, X: Any, y: Any = None, categorical: Any = None) -> Self:
        self.scores_ = check_random_state(self.random_state).random_sample(X.shape[1])
        return self


class AllFeatures(BuiltInSelector):
    """Every column: the reference line for what selection costs or gains."""

    tasks = EVERY_TASK
    uses_labels = False
    wants_scaled = False
    accepts_sparse = True
    subset_only = True

    def fit(self, X: Any, y: Any = None) -> Self:
        self.support_ = np.ones(X.shape[1], dtype=bool)
        return self
