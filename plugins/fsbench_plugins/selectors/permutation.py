"""Permutation importance, measured on rows that the model has not seen."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from fsbench_plugins.declaring import SUPERVISED_TASKS, with_parameters
from fsbench_plugins.numerics.arrays import Integers
from fsbench_plugins.parameter_checks import require_between, require_count
from fsbench_plugins.selectors.importances import held_out_importance, is_trees
from fsbench_plugins.selectors.model_based import AroundModel, fit_seconds, without_unit

SCREENED = 200
# scikit-learn's defaults, every column at each split and a leaf per row, are too slow on large tables.
REGRESSION_FOREST = {"use": "random_forest", "params": {"max_features": "sqrt", "min_samples_leaf": 5}}


@with_parameters
class Permutation(AroundModel):
    """How much the squared error of held-out rows rises when a column is shuffled.

    The error is that of the class probabilities, or of the standardised target.
    `candidates="auto"` judges every column with trees and forests, else the best 200 by `screen`.
    """

    tasks = SUPERVISED_TASKS
    default_models: ClassVar = {"classification": "random_forest", "regression": REGRESSION_FOREST}

    n_repeats: int = 5
    cv: int = 3
    candidates: int | str = "auto"

    def check_parameters(self) -> None:
        super().check_parameters()
        require_count("n_repeats", self.n_repeats)
        require_count("cv", self.cv)
        require_between("cv", self.cv, 2)
        require_count("candidates", self.candidates, "auto")

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        y, seed = without_unit(y), self._seed()
        model = self._model(seed)
        most = self._pool_size(model, X.shape[1])
        self.scores_ = np.full(X.shape[1], np.nan)

        def rank(columns: Integers) -> Integers:
            # The screen's order also settles ties, such as between the columns that no tree used.
            columns = self._screened(X, y, groups, columns, most, seed)
            pool = columns[:most]
            rise = held_out_importance(model, X[:, pool], y, groups, seed, self.cv, self.n_repeats)
            self.scores_[pool] = rise
            return np.concatenate([pool[np.argsort(-rise, kind="stable")], columns[most:]])

        self.order_ = self._rank_varying(X, y, rank)
        return self

    def _pool_size(self, model: Any, width: int) -> int:
        if self.candidates == "auto":
            return width if is_trees(model) else min(SCREENED, width)
        return min(int(self.candidates), width)

    def warm_up(self) -> None:
        super().warm_up()
        held_out_importance(DecisionTreeClassifier(), np.eye(4), np.arange(4) % 2, None, 0)

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        model = self._model()
        width = self._pool_size(model, columns)
        passes = self.cv if is_trees(model) else self.cv + self.n_repeats * width
        return passes * fit_seconds(model, rows, width, classes)
