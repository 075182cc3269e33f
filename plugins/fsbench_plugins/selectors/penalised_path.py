"""The paths of penalised logistic and linear regression, from the empty model towards the full one."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fsbench_plugins.numerics.arrays import Floats, Integers, contiguous, one_hot
from fsbench_plugins.numerics.exponential import softmax_columns
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.selectors.active_set import solve_active_set

TOLERANCE = 1e-3  # of the optimality conditions, relative to the penalty
MOST_ITERATIONS = 5000
NEAR = 0.9  # a column whose pull is this share of the penalty may be about to enter
FEWEST_ADDED = 24

Path = Iterator[tuple[float, Floats, Floats]]
"""(penalty, each column's weight, each column's pull), at given shares of the largest penalty.

It minimises loss + penalty * (l1_ratio * sum |w_j| + (1 - l1_ratio) / 2 * sum |w_j|^2), where w_j holds
column j's coefficients. The pull is the length of the loss's gradient; a column enters when it reaches
penalty * l1_ratio.
"""

_Solver = Callable[[Integers, float, float], tuple[Floats, Floats]]
"""From the columns to solve for and the L1 and squared penalties, to every column's weight and pull."""


def logistic_path(X: Floats, y: Integers, l1_ratio: float, shares: Floats) -> Path:
    """The path of the mean log loss. X is centred in place.

    A column has one coefficient for two classes, else one per class, and then enters whole.
    """
    rows, width = X.shape
    X -= X.mean(axis=0)
    targets = contiguous(one_hot(y).T)
    priors = np.log(targets.mean(axis=1))
    if len(targets) == 2:
        targets, priors = targets[1:], priors[1:] - priors[0]
    weights = np.zeros((width + 1, len(targets)))
    weights[width] = priors
    residuals = (targets.mean(axis=1, keepdims=True) - targets) / rows
    step = 1.0

    def solve(working: Integers, bound: float, ridge: float) -> tuple[Floats, Floats]:
        nonlocal step
        used = np.append(working, width)
        columns, solved = np.ones((len(used), rows)), weights[used]
        columns[:-1] = X.T[working]
        step = _descend(columns, targets, solved, bound, ridge, step, residuals)
        weights[used] = solved
        return _lengths(weights[:width]), _lengths((residuals @ X).T)

    return _follow(solve, _lengths((residuals @ X).T), l1_ratio, shares)


def linear_path(X: Floats, y: Floats, l1_ratio: float, shares: Floats) -> Path:
    """The path of half the mean squared error. X is centred in place."""
    rows, width = X.shape
    X -= X.mean(axis=0)
    weights, products = np.zeros(width), (y - y.mean()) @ X / rows
    gram = X.T @ X / rows if rows > width else None  # smaller than the table, and then used in its place

    def solve(working: Integers, bound: float, ridge: float) -> tuple[Floats, Floats]:
        solved, columns = weights[working], X.T[working] if gram is None else gram[working]
        among = columns @ columns.T / rows if gram is None else columns.take(working, axis=1)
        solve_active_set(among, products[working] - among @ solved, solved, bound, ridge)
        weights[working] = solved
        fitted = solved @ columns @ X / rows if gram is None else solved @ columns
        return abs(weights), abs(products - fitted)

    return _follow(solve, abs(products), l1_ratio, shares)


def _follow(solve: _Solver, pull: Floats, l1_ratio: float, shares: Floats) -> Path:
    largest, lengths = pull.max(), np.zeros(len(pull))
    if largest == 0:
        return
    for bound in largest * shares:
        # Only a few columns are solved for; the full gradient then shows whether others belong with them.
        working, ridge = lengths > 0, bound * (1 - l1_ratio) / l1_ratio
        while True:
            working[_strongest(pull, ~working & (pull > NEAR * bound), int(working.sum()))] = True
            lengths, pull = solve(np.flatnonzero(working), bound, ridge)
            if not (pull[~working] > bound).any():
                break
        yield bound / l1_ratio, lengths, pull


def _strongest(pull: Floats, among: Any, working: int) -> Any:
    """Mask of the columns to add: at most enough to double the set, but never only one of two copies."""
    pulls, most = pull[among], max(FEWEST_ADDED, working)
    return among if len(pulls) <= most else among & (pull >= np.sort(pulls)[-most] * (1 - 1e-9))


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))


@kernel(fastmath=True)
def _descend(
    columns: Floats,
    targets: Floats,
    weights: Floats,
    bound: float,
    ridge: float,
    step: float,
    residuals: Floats,
) -> float:
    """Accelerated proximal descent on `weights`, whose last row is the intercept. Returns the step."""
    width, outputs = weights.shape
    ahead, trial, gradient = weights.copy(), weights.copy(), weights.copy()
    logits = np.dot(weights.T, columns)
    logits_ahead, logits_trial = logits.copy(), logits.copy()
    momentum = 1.0
    for _ in range(MOST_ITERATIONS):
        loss = _loss(logits_ahead, targets, residuals)
        np.dot(columns, residuals.T, gradient)
        step *= 1.1
        while True:
            slope = moved = longest = against = 0.0
            for j in range(width):
                length = 0.0
                for k in range(outputs):
                    trial[j, k] = ahead[j, k] - step * gradient[j, k]
                    length += trial[j, k] ** 2
                keep = max(0.0, 1 - step * bound / np.sqrt(length + 1e-300)) / (1 + step * ridge)
                length = 0.0
                for k in range(outputs):
                    trial[j, k] *= keep if j < width - 1 else 1.0
                    change = trial[j, k] - ahead[j, k]
                    slope += change * gradient[j, k]
                    against -= change * (trial[j, k] - weights[j, k])
                    length += change * change
                moved, longest = moved + length, max(longest, length)
            np.dot(trial.T, columns, logits_trial)
            if _loss(logits_trial, targets, residuals) <= loss + slope + moved / (2 * step) + 1e-12:
                break
            step /= 2
        if against > 0:
            momentum = 1.0
        following = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        _advance(weights, trial, ahead, (momentum - 1) / following)
        _advance(logits, logits_trial, logits_ahead, (momentum - 1) / following)
        momentum = following
        if np.sqrt(longest) <= TOLERANCE * bound * step:
            break
    return step


@kernel(fastmath=True)
def _advance(current: Floats, new: Floats, ahead: Floats, push: float) -> None:
    for i in range(current.shape[0]):
        for j in range(current.shape[1]):
            ahead[i, j] = new[i, j] + push * (new[i, j] - current[i, j])
            current[i, j] = new[i, j]


@kernel(fastmath=True)
def _loss(logits: Floats, targets: Floats, residuals: Floats) -> float:
    """The mean log loss of logits (outputs, rows). `residuals` receives its gradient."""
    outputs, rows = logits.shape
    first = 1 if outputs == 1 else 0  # a lone output is weighed against a logit of 0
    shares = np.zeros((first + outputs, rows))
    for k in range(outputs):
        for row in range(rows):
            shares[first + k, row] = logits[k, row]
    loss = softmax_columns(shares, np.empty((2, rows)))
    for k in range(outputs):
        for row in range(rows):
            loss -= targets[k, row] * logits[k, row]
            residuals[k, row] = (shares[first + k, row] - targets[k, row]) * (1 / rows)
    return float(loss / rows)
