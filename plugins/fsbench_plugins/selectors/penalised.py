"""Columns in the order in which penalised logistic or linear regression lets them in."""

from typing import Any, Self

import numpy as np

from fsbench_plugins.declaring import SUPERVISED_TASKS, with_parameters
from fsbench_plugins.numerics.arrays import Floats, Integers
from fsbench_plugins.numerics.columns import standard_scores
from fsbench_plugins.parameter_checks import require_count
from fsbench_plugins.selectors.model_based import ModelBased
from fsbench_plugins.selectors.penalised_path import linear_path, logistic_path


@with_parameters
class Lasso(ModelBased):
    """L1-penalised logistic regression: columns rank by when they first enter as the penalty falls.

    The penalty takes `n_penalties` steps down to `min_penalty` times its start, and stops early once
    `n_features_to_select` columns are in. Those still out follow, by how near they are to entering.
    A numeric target is standardised, so that its unit cannot matter, and fitted by least squares.
    """

    tasks = SUPERVISED_TASKS
    l1_ratio = 1.0

    n_penalties: int = 100
    min_penalty: float = 0.01

    def check_parameters(self) -> None:
        require_count("n_penalties", self.n_penalties)
        for name, value in (("min_penalty", self.min_penalty), ("l1_ratio", self.l1_ratio)):
            if not (isinstance(value, int | float) and 0 < value <= 1):
                raise ValueError(f"{name} must be above 0 and at most 1, not {value!r}.")

    def fit(self, X: Any, y: Any) -> Self:
        y = standard_scores(y) if self.target_task == "regression" else y
        self.entry_penalties_ = np.zeros(X.shape[1])
        self.order_ = self._rank_varying(X, y, lambda columns: self._follow_path(X, y, columns))
        return self

    def _follow_path(self, X: Floats, y: Any, columns: Integers) -> Integers:
        wanted = min(self.n_features_to_select or len(columns), len(columns))
        entry, first_weight, last_pull = np.zeros((3, len(columns)))
        shares = np.geomspace(1, self.min_penalty, self.n_penalties + 1)[1:]
        path = linear_path if self.target_task == "regression" else logistic_path
        for penalty, weights, pull in path(X.take(columns, axis=1), y, float(self.l1_ratio), shares):
            new = (weights > 0) & (entry == 0)
            entry[new], first_weight[new], last_pull = penalty, weights[new], pull
            if np.count_nonzero(entry) >= wanted:
                break
        self.entry_penalties_[columns] = entry
        # Single precision makes copies of a column tie, whatever the rounding in the solver.
        within_step = np.where(entry > 0, first_weight, last_pull).astype(np.float32)
        return columns[np.lexsort((-within_step, -entry))]

    def warm_up(self) -> None:
        Lasso(n_penalties=1).for_task(self.target_task).fit(np.eye(2), [0, 1])

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        outputs, entered = 1 if classes == 2 else classes, min(columns, self.n_features_to_select or columns)
        steps = self.n_penalties * min(1, 0.2 * self.l1_ratio + entered / min(rows, columns))
        if self.target_task == "regression":
            products = rows * columns * (3e-11 * columns if rows > columns else 1e-9 * steps)
            return 1e-8 * rows * columns + products + steps * (5e-5 + 5e-9 * min(entered, rows) ** 2)
        return steps * (2e-4 + rows * (1.5e-9 * columns + outputs * (3e-7 + 3e-9 * min(entered, rows))))


@with_parameters
class ElasticNet(Lasso):
    """As the lasso, with a share of squared penalty that lets correlated columns in together."""

    l1_ratio: float = 0.5
