"""Penalised logistic regression by L-BFGS, taking the steps that scikit-learn's default solver takes.

The memory, the Moré-Thuente line search and the stopping rules have the settings that LogisticRegression
gives to L-BFGS-B, so the two stop at the same point and not just near the same optimum.
"""

import numpy as np

from fsbench_plugins.numerics.arrays import Floats, Integers
from fsbench_plugins.numerics.exponential import softmax_columns
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.numerics.products import dot

MEMORY = 10
DECREASE, CURVATURE = 1e-3, 0.9
STALL = 64 * float(np.finfo(np.float64).eps)


def fit_logistic(
    design: Floats, codes: Integers, classes: int, C: float, tol: float, max_iter: int
) -> Floats | None:
    """Weights (1 or classes, terms) for a C-ordered design (terms, rows) whose first term is all ones.

    None if the search did not converge in the ordinary way.
    """
    outputs = 1 if classes == 2 else classes
    vectors = np.zeros((2 * MEMORY + 4, outputs * len(design)))
    logits = np.empty((classes + 2, len(codes)))  # the last two rows are working space
    converged = _minimise(design, codes, 1 / (C * len(codes)), tol, max_iter, vectors, logits)
    return vectors[0].reshape(outputs, -1) if converged else None


@kernel(error_model="numpy")
def _minimise(
    design: Floats, codes: Integers, ridge: float, tol: float, max_iter: int, vectors: Floats, logits: Floats
) -> bool:
    weights, gradient, direction, trial = vectors[0], vectors[1], vectors[2], vectors[3]
    moves, changes = vectors[4 : 4 + MEMORY], vectors[4 + MEMORY :]
    curvatures, shares = np.empty(MEMORY), np.empty(MEMORY)
    size, scale = len(weights), 1.0
    loss = _loss(design, codes, ridge, weights, gradient, logits)
    for iteration in range(max_iter):
        steepest = 0.0
        for i in range(size):
            direction[i] = -gradient[i]
            steepest = max(steepest, abs(gradient[i]))
        if steepest <= tol:
            return True
        oldest = max(0, iteration - MEMORY)
        for past in range(iteration - 1, oldest - 1, -1):
            slot = past % MEMORY
            shares[slot] = dot(moves[slot], direction) / curvatures[slot]
            _add(direction, -shares[slot], changes[slot])
        for i in range(size):
            direction[i] *= scale
        for past in range(oldest, iteration):
            slot = past % MEMORY
            _add(direction, shares[slot] - dot(changes[slot], direction) / curvatures[slot], moves[slot])

        slot = iteration % MEMORY
        for i in range(size):
            changes[slot, i] = -gradient[i]
        first = 1.0 if iteration else 1 / np.sqrt(dot(direction, direction))
        step, lower = _line_search(
            design, codes, ridge, weights, gradient, direction, trial, logits, loss, first
        )
        if step == 0:
            return False
        for i in range(size):
            weights[i], moves[slot, i] = trial[i], step * direction[i]
            changes[slot, i] += gradient[i]
        if loss - lower <= STALL * max(loss, 1.0):
            return True
        loss, curvatures[slot] = lower, dot(moves[slot], changes[slot])
        scale = curvatures[slot] / dot(changes[slot], changes[slot])
    return False


@kernel(error_model="numpy")
def _line_search(
    design: Floats,
    codes: Integers,
    ridge: float,
    weights: Floats,
    gradient: Floats,
    direction: Floats,
    trial: Floats,
    logits: Floats,
    start: float,
    step: float,
) -> tuple[float, float]:
    """A step that meets the strong Wolfe conditions and its loss, or step 0. Fills trial and gradient."""
    start_slope = dot(gradient, direction)
    best, best_loss, best_slope = 0.0, start, start_slope
    other, bracketed, low, high = 0.0, False, 0.0, 5 * step
    width = earlier_width = np.inf
    for _ in range(20):
        for i in range(len(trial)):
            trial[i] = weights[i] + step * direction[i]
        loss = _loss(design, codes, ridge, trial, gradient, logits)
        slope = dot(gradient, direction)
        enough = loss <= start + DECREASE * step * start_slope
        if enough and abs(slope) <= -CURVATURE * start_slope:
            return step, loss
        if not enough and loss <= best_loss:
            break
        # Minima of the cubic through both ends, and of a quadratic, as fractions of the way to `step`.
        span = step - best
        theta = 3 * (best_loss - loss) / span + best_slope + slope
        gamma = np.sign(span) * np.sqrt(max(0.0, theta * theta - best_slope * slope))
        cubic = (gamma - best_slope + theta) / (2 * gamma - best_slope + slope)
        if loss > best_loss:
            quadratic = best_slope / ((best_loss - loss) / span + best_slope) / 2
            other, bracketed = step, True
            step = best + span * (cubic if abs(cubic) < abs(quadratic) else (cubic + quadratic) / 2)
        else:
            secant = best + span * best_slope / (best_slope - slope)
            turned = slope * best_slope < 0
            usable = turned or (cubic > 1 and gamma != 0)
            bound = high if span > 0 else low
            cubic = best + span * cubic if usable else bound
            nearer, farther = (secant, cubic) if abs(cubic - step) > abs(secant - step) else (cubic, secant)
            if turned:
                other, bracketed, chosen = best, True, farther
            elif bracketed:
                limit = step + 0.66 * (other - step)
                chosen = min(limit, nearer) if span > 0 else max(limit, nearer)
            else:
                chosen = max(low, min(high, farther))
            best, best_loss, best_slope, step = step, loss, slope, chosen
        if bracketed:
            if abs(other - best) >= 0.66 * earlier_width:
                step = (best + other) / 2
            earlier_width, width = width, abs(other - best)
            low, high = min(best, other), max(best, other)
        else:
            low, high = step + 1.1 * (step - best), step + 4 * (step - best)
    return 0.0, start


@kernel(error_model="numpy")
def _loss(
    design: Floats, codes: Integers, ridge: float, weights: Floats, gradient: Floats, logits: Floats
) -> float:
    """The mean log loss plus the penalty. Fills gradient. With one output, class 0 has logit 0."""
    shares, (terms, rows) = logits[:-2], design.shape
    outputs = len(weights) // terms
    if outputs == 1:
        shares[0].fill(0.0)
        np.dot(weights, design, shares[1])
    else:
        np.dot(weights.reshape(outputs, terms), design, shares)
    loss = 0.0
    for row in range(rows):
        loss -= shares[codes[row], row]
    loss = (loss + softmax_columns(shares, logits[-2:])) / rows
    for row in range(rows):
        shares[codes[row], row] -= 1
    if outputs == 1:
        np.dot(design, shares[1], gradient)
    else:
        np.dot(shares, design.T, gradient.reshape(outputs, terms))
    for i in range(len(gradient)):
        gradient[i] /= rows
    for k in range(outputs):
        slopes = weights[k * terms + 1 : (k + 1) * terms]
        loss += ridge / 2 * dot(slopes, slopes)
        _add(gradient[k * terms + 1 : (k + 1) * terms], ridge, slopes)
    return float(loss)


@kernel()
def _add(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]
