"""The linear SVM of scikit-learn's LinearSVC and LinearSVR, refitted quickly as columns are taken away."""

from typing import Any

import numpy as np
from scipy.linalg.lapack import dposv

from fsbench_plugins.numerics.arrays import Floats, Integers
from fsbench_plugins.selectors.build_and_fit import is_numeric

MOST_ITERATIONS = 200
EPSILON = 0.1
"""In regression, errors up to this size cost nothing."""


class ShrinkingSvm:
    """Squared losses, by exact Newton steps that start from the previous fit.

    A row pays for a prediction that falls short of its bound, on the side given by its sign. Classes have a
    machine each against the rest, with bounds of 1 or -1. Numbers have one machine, with a bound on either
    side. `signs` and `bounds` have the shape (machines, sides, rows).
    """

    def __init__(self, X: Floats, y: Any, cost: float) -> None:
        self.table = np.vstack([X.T, np.ones(len(X))])
        if is_numeric(y):
            self.signs = np.array([[np.ones(len(y)), -np.ones(len(y))]])
            self.bounds = y - EPSILON * self.signs
        else:
            classes = np.arange(y.max() + 1)
            members = (classes[1:] if len(classes) == 2 else classes)[:, None, None] == y
            self.signs = self.bounds = np.where(members, 1.0, -1.0)
        self.weights = np.zeros((len(self.signs), len(self.table)))
        self.ridge = 0.5 / cost

    def squared_weights(self, columns: Integers) -> Floats:
        """Fit on these columns; return each one's squared coefficients, summed over the machines."""
        used = np.append(columns, len(self.table) - 1)
        X = np.ascontiguousarray(self.table[used].T)
        gram = X @ X.T if len(X) <= 4 * X.shape[1] else None
        for weights, signs, bounds in zip(self.weights, self.signs, self.bounds, strict=True):
            weights[used] = self._newton(X, gram, signs, bounds, weights[used])
        return np.asarray((self.weights[:, columns] ** 2).sum(axis=0))

    def _newton(
        self, X: Floats, gram: Floats | None, signs: Floats, bounds: Floats, weights: Floats
    ) -> Floats:
        slack = (signs * (bounds - X @ weights)).ravel()
        for _ in range(MOST_ITERATIONS):
            inside = slack > 0
            goal = self._ridge_fit(X, gram, bounds.ravel()[inside], np.flatnonzero(inside) % len(X))
            goal_slack = (signs * (bounds - X @ goal)).ravel()
            if np.array_equal(goal_slack > 0, inside):
                return goal
            share = self._best_share(weights, goal - weights, slack, goal_slack - slack)
            if share < 1e-9:
                break
            weights, slack = weights + share * (goal - weights), slack + share * (goal_slack - slack)
        return weights

    def _ridge_fit(self, X: Floats, gram: Floats | None, bounds: Floats, rows: Integers) -> Floats:
        """The optimum if exactly these rows missed their bounds, through the smaller of two systems."""
        if not len(rows):
            return np.zeros(X.shape[1])
        part, by_rows = X[rows], len(rows) < X.shape[1]
        if not by_rows:
            system = part.T @ part
        elif gram is None:
            system = part @ part.T
        else:
            system = gram[rows][:, rows]
        system.flat[:: len(system) + 1] += self.ridge
        right = bounds if by_rows else bounds @ part
        _, solution, failed = dposv(system.T, right, overwrite_a=True, lower=True)
        if failed:
            raise ValueError("the SVM cannot be solved at this scale; standardise the columns or lower C.")
        return np.asarray(solution @ part if by_rows else solution)

    def _best_share(self, weights: Floats, direction: Floats, slack: Floats, change: Floats) -> float:
        """Where the objective, which is piecewise quadratic, is lowest along the direction."""
        slope, curve = self.ridge * (weights @ direction), self.ridge * (direction @ direction)
        share = 1.0
        for _ in range(20):
            pressing = change * (slack + share * change > 0)
            last, share = share, float(-(slope + pressing @ slack) / (curve + pressing @ change + 1e-300))
            if abs(share - last) < 1e-3 * share:
                break
        return share
