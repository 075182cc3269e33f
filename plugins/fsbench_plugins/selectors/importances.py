"""What each column is worth to a model: its own weights, or the loss when the column is shuffled."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fsbench import inner_folds
from fsbench_plugins.numerics.arrays import Floats, Integers, contiguous
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.regressors.random_forest import RandomForest
from fsbench_plugins.selectors.build_and_fit import fit_copy, is_numeric

BATCH_CELLS = 2**21
TREES = (
    DecisionTreeClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
    DecisionTreeRegressor,
    ExtraTreesRegressor,
    RandomForestRegressor,
    RandomForest,  # its trees give its own predictions, as a selector's target is standardised
)


class ColumnWeigher:
    """Column weights from any model: its own if it has some, else held-out permutation importance."""

    def __init__(self, build_model: Callable[[int], Any], y: Any, groups: Any) -> None:
        self.build_model, self.y, self.groups = build_model, y, groups
        self._has_weights: bool | None = None

    def has_own_weights(self, X: Floats) -> bool:
        """Weights appear only in a fit, so this tries one on X."""
        if self._has_weights is None:
            model = fit_copy(self.build_model(0), X, self.y, self.groups)
            self._has_weights = own_weights(model) is not None
        return self._has_weights

    def __call__(self, X: Floats, seed: int) -> Floats:
        model = self.build_model(seed)
        if self.has_own_weights(X[:, :2]):
            return np.asarray(own_weights(fit_copy(model, X, self.y, self.groups)))
        return held_out_importance(model, X, self.y, self.groups, seed)


def own_weights(model: Any) -> Floats | None:
    """A fitted model's importances or summed squared coefficients, or None if it has neither."""
    if isinstance(model, Pipeline):
        last = model[-1]
        return own_weights(last) if last.n_features_in_ == model.n_features_in_ else None
    coefficients = getattr(model, "coef_", None)
    if coefficients is not None:
        return np.asarray((np.atleast_2d(coefficients) ** 2).sum(axis=0))
    importances = getattr(model, "feature_importances_", None)
    return None if importances is None else np.asarray(importances)


def held_out_importance(
    model: Any, X: Floats, y: Any, groups: Any, seed: int, folds: int = 3, repeats: int = 1
) -> Floats:
    """Each column's mean rise in the squared error over the rows that inner folds hold out."""
    rng, rise = np.random.default_rng(seed), np.zeros(X.shape[1])
    groups = None if groups is None else np.asanyarray(groups)
    splits = inner_folds(y, groups, folds, seed)
    for train, test in splits:
        fitted = fit_copy(model, X[train], y[train], None if groups is None else groups[train])
        shuffles = np.array([rng.permutation(len(test)) for _ in range(repeats)])
        rise += shuffle_loss(fitted, X[test], y[test], shuffles)
    return rise / sum(len(test) for _, test in splits)


def is_trees(model: Any) -> bool:
    return type(model) in TREES


def shuffle_loss(model: Any, X: Floats, y: Any, shuffles: Integers) -> Floats:
    """Per column, the rise in the squared error summed over rows, as a mean of `shuffles` (repeats, rows).

    A classifier's error is that of its class probabilities: the Brier score.
    """
    rise = _in_trees if is_trees(model) else _by_predicting
    return rise(model, X, y, shuffles) / len(shuffles)


def _errors(model: Any, rows: Floats, y: Any) -> Floats:
    """(tables, rows, outputs), from the rows of one or more tables that each have the target y."""
    if is_numeric(y):
        predicted, truth = model.predict(rows), y[:, None]
    elif hasattr(model, "predict_proba"):
        predicted, truth = model.predict_proba(rows), y[:, None] == model.classes_
    else:
        predicted, truth = model.predict(rows)[:, None] == model.classes_, y[:, None] == model.classes_
    return np.asarray(np.reshape(predicted, (-1, *truth.shape)) - contiguous(truth))


def _by_predicting(model: Any, X: Floats, y: Any, shuffles: Integers) -> Floats:
    def losses(tables: Floats) -> Floats:
        return np.asarray((_errors(model, tables.reshape(-1, X.shape[1]), y) ** 2).sum(axis=2))

    before, rise = losses(X[None].copy()), np.zeros(X.shape[1])
    batch = max(1, BATCH_CELLS // X.size)
    for shuffle in shuffles:
        for start in range(0, X.shape[1], batch):
            columns = np.arange(start, min(start + batch, X.shape[1]))
            tables = np.repeat(X[None], len(columns), axis=0)
            tables[columns - start, :, columns] = X[shuffle, start : start + batch].T
            rise[columns] += (losses(tables) - before).sum(axis=1)
    return rise


def _in_trees(model: Any, X: Floats, y: Any, shuffles: Integers) -> Floats:
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = np.concatenate(
        [
            np.c_[tree.children_left, tree.children_right] + root
            for tree, root in zip(trees, roots, strict=True)
        ]
    )
    split_on = np.concatenate([tree.feature for tree in trees])
    thresholds = np.concatenate([tree.threshold for tree in trees])
    votes = np.concatenate([tree.value[:, 0] for tree in trees]) / len(trees)
    table = contiguous(X.astype(np.float32))  # the precision at which the trees compare
    errors = contiguous(_errors(model, X, y)[0])
    return _reroute(table, errors, shuffles, roots, children, split_on, thresholds, votes)


@kernel()
def _reroute(
    X: Floats,
    errors: Floats,
    shuffles: Integers,
    roots: Integers,
    children: Integers,
    split_on: Integers,
    thresholds: Floats,
    votes: Floats,
) -> Floats:
    """Only a column on a row's way through a tree can change its leaf, so only those detours are walked."""
    (rows, width), outputs = X.shape, errors.shape[1]
    rise, shifts = np.zeros(width), np.zeros((width, outputs))
    path, path_ends = np.empty(len(split_on), np.int64), np.empty(len(roots), np.int64)
    turned_in, touched = np.full(width, -1), np.empty(width, np.int64)
    visit = 0
    for row in range(rows):
        steps = 0
        for tree in range(len(roots)):
            node = roots[tree]
            while True:
                path[steps], steps = node, steps + 1
                if split_on[node] < 0:
                    break
                node = children[node, int(X[row, split_on[node]] > thresholds[node])]
            path_ends[tree] = steps - 1
        for repeat in range(len(shuffles)):
            donor, first_visit, count, start = shuffles[repeat, row], visit, 0, 0
            for end in path_ends:
                for step in range(start, end):
                    column = split_on[path[step]]
                    node = children[path[step], int(X[donor, column] > thresholds[path[step]])]
                    if node == path[step + 1] or turned_in[column] == visit:
                        continue
                    if turned_in[column] < first_visit:
                        touched[count], count = column, count + 1
                    turned_in[column] = visit
                    while split_on[node] >= 0:
                        value = X[donor if split_on[node] == column else row, split_on[node]]
                        node = children[node, int(value > thresholds[node])]
                    for k in range(outputs):
                        shifts[column, k] += votes[node, k] - votes[path[end], k]
                start, visit = int(end) + 1, visit + 1
            for column in touched[:count]:
                for k in range(outputs):
                    rise[column] += shifts[column, k] * (shifts[column, k] + 2 * errors[row, k])
                    shifts[column, k] = 0.0
    return rise
