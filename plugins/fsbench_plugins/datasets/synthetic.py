"""Seeded datasets in which the columns that matter are known. Their places among the others are random."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fsbench

Options = dict[str, Any]
Floats = NDArray[np.float64]
_MOST_CELLS = 250_000_000
_CIRCUIT_RANGES = [(0, 100), (40 * np.pi, 560 * np.pi), (0, 1), (1, 11)]


def linear(
    rows: int = 500, features: int = 50, relevant: int = 5, noise: float = 0.5, seed: int = 0
) -> Options:
    """The class is the sign of a sum of the relevant columns. `noise` is relative to the sum's spread."""
    _check_shape(rows, features, relevant)
    _check("noise", noise, 0, 100)
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, features))
    total = X[:, :relevant] @ rng.choice([-1.0, 1.0], relevant) / np.sqrt(relevant)
    return _shuffled(X, total + noise * rng.standard_normal(rows) > 0, _names(relevant, features), rng)


def xor(
    rows: int = 1000, features: int = 32, relevant: int = 2, noise: float = 0.0, seed: int = 0
) -> Options:
    """The class is the parity of the relevant columns, so none says anything alone. `noise` flips labels."""
    _check_shape(rows, features, relevant, fewest=2)
    _check("noise", noise, 0, 0.5)
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(rows, features))
    y = (X[:, :relevant] > 0.5).sum(axis=1) % 2 == 1
    return _shuffled(X, y ^ (rng.uniform(size=rows) < noise), _names(relevant, features), rng)


def ring(rows: int = 1000, features: int = 32, noise: float = 0.0, seed: int = 0) -> Options:
    """One class lies on a ring in two columns, so the class means are equal. `noise` flips labels."""
    _check_shape(rows, features, 2)
    _check("noise", noise, 0, 0.5)
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(rows, features))
    # A ring of radius r and width w covers 2 pi r w, here half of the square.
    radius = 0.35
    y = np.abs(np.hypot(X[:, 0] - 0.5, X[:, 1] - 0.5) - radius) < 1 / (8 * np.pi * radius)
    return _shuffled(X, y ^ (rng.uniform(size=rows) < noise), _names(2, features), rng)


def redundant(
    rows: int = 500,
    features: int = 50,
    groups: int = 4,
    copies: int = 4,
    correlation: float = 0.95,
    seed: int = 0,
) -> Options:
    """Groups of near-copies, each group weaker than the last. A small subset needs one column from each."""
    _check("groups", groups, 1, 1000, Integral)
    _check("copies", copies, 1, 1000, Integral)
    _check_shape(rows, features, groups * copies)
    _check("correlation", correlation, 0, 1)
    rng = np.random.default_rng(seed)
    X, causes = rng.standard_normal((rows, features)), rng.standard_normal((rows, groups))
    X[:, : groups * copies] *= np.sqrt(1 - correlation)
    X[:, : groups * copies] += np.sqrt(correlation) * causes.repeat(copies, axis=1)
    y = causes @ np.linspace(1, 0.6, groups) + 0.3 * rng.standard_normal(rows) > 0
    names = [f"signal_{group + 1}_{copy + 1}" for group in range(groups) for copy in range(copies)]
    return _shuffled(X, y, names + _names(0, features - len(names)), rng)


def wide(
    rows: int = 60, features: int = 5000, relevant: int = 20, shift: float = 1.0, seed: int = 0
) -> Options:
    """Few rows and many columns. The classes' means differ by `shift` in the relevant ones."""
    return imbalanced(rows, features, relevant, shift, 0.5, seed)


def imbalanced(
    rows: int = 1000,
    features: int = 50,
    relevant: int = 5,
    shift: float = 1.0,
    minority: float = 0.05,
    seed: int = 0,
) -> Options:
    """One class has only a `minority` share of the rows, and is moved by `shift` in the relevant columns."""
    _check_shape(rows, features, relevant)
    _check("shift", shift, 0, 100)
    _check("minority", minority, 2 / rows, 0.5)
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((rows, features)), rng.permutation(rows) < round(rows * minority)
    X[y, :relevant] += shift * rng.choice([-1.0, 1.0], relevant)
    return _shuffled(X, y, _names(relevant, features), rng)


def blobs(
    rows: int = 300,
    features: int = 50,
    relevant: int = 5,
    clusters: int = 3,
    shift: float = 4.0,
    seed: int = 0,
) -> Options:
    """For clustering: round clusters, whose centres lie `shift` apart in each relevant column."""
    _check_shape(rows, features, relevant)
    _check("clusters", clusters, 2, rows // 3, Integral)
    _check("shift", shift, 0, 100)
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((rows, features)), rng.permutation(rows) % clusters
    places = rng.permuted(np.tile(np.arange(clusters), (relevant, 1)), axis=1).T
    X[:, :relevant] += shift * places[y]
    # Otherwise a column's mean or variance alone would tell that it is relevant.
    return _shuffled((X - X.mean(axis=0)) / X.std(axis=0), y, _names(relevant, features), rng)


def friedman1(rows: int = 500, features: int = 50, noise: float = 0.2, seed: int = 0) -> Options:
    """For regression: 10 sin(pi x1 x2) + 20 (x3 - 0.5)^2 + 10 x4 + 5 x5, of uniform columns."""

    def formula(x1: Floats, x2: Floats, x3: Floats, x4: Floats, x5: Floats) -> Any:
        return 10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5

    return _of_uniform_columns(formula, [(0, 1)] * 5, rows, features, noise, seed)


def friedman2(rows: int = 500, features: int = 50, noise: float = 1 / 3, seed: int = 0) -> Options:
    """For regression: a circuit's impedance, from four uniform columns of which two hardly count."""
    return _of_uniform_columns(partial(_circuit, np.hypot), _CIRCUIT_RANGES, rows, features, noise, seed)


def friedman3(rows: int = 500, features: int = 50, noise: float = 1 / 3, seed: int = 0) -> Options:
    """For regression: a circuit's phase shift, from four uniform columns of which one hardly counts."""
    return _of_uniform_columns(partial(_circuit, np.arctan2), _CIRCUIT_RANGES, rows, features, noise, seed)


def sparse_linear(
    rows: int = 100,
    features: int = 1000,
    relevant: int = 5,
    noise: float = 0.5,
    correlation: float = 0.0,
    seed: int = 0,
) -> Options:
    """For regression: a noisy sum of a few of many columns, which may each resemble the next in a chain."""
    _check_shape(rows, features, relevant)
    _check("correlation", correlation, 0, 0.99)
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, features))
    for column in range(1, features) if correlation else ():
        X[:, column] = correlation * X[:, column - 1] + np.sqrt(1 - correlation**2) * X[:, column]
    # Far apart in the chain, so that each has lookalikes and none cancels another.
    places = (2 * np.arange(relevant) + 1) * features // (2 * relevant)
    X = np.hstack([X[:, places], np.delete(X, places, axis=1)])
    y = _with_noise(X[:, :relevant] @ rng.choice([-1.0, 1.0], relevant), noise, rng)
    return _shuffled(X, y, _names(relevant, features), rng)


def _circuit(of_both: Any, resistance: Floats, frequency: Floats, coil: Floats, capacitor: Floats) -> Any:
    return of_both(frequency * coil - 1 / (frequency * capacitor), resistance)


def _of_uniform_columns(
    formula: Callable[..., Floats],
    ranges: Sequence[tuple[float, float]],
    rows: int,
    features: int,
    noise: float,
    seed: int,
) -> Options:
    """The other columns take the same ranges in turn, so that no scale tells them apart."""
    _check_shape(rows, features, len(ranges))
    rng = np.random.default_rng(seed)
    low, high = np.resize(ranges, (features, 2)).T
    X = rng.uniform(low, high, (rows, features))
    y = _with_noise(formula(*X.T[: len(ranges)]), noise, rng)
    return _shuffled(X, y, _names(len(ranges), features), rng)


def _with_noise(signal: Floats, noise: float, rng: np.random.Generator) -> Floats:
    _check("noise", noise, 0, 100)
    return np.asarray(signal + noise * signal.std() * rng.standard_normal(len(signal)))


def _names(relevant: int, features: int) -> list[str]:
    signals = [f"signal_{number + 1}" for number in range(relevant)]
    return signals + [f"noise_{number + 1}" for number in range(features - relevant)]


def _shuffled(X: Floats, y: NDArray[Any], names: Sequence[str], rng: np.random.Generator) -> Options:
    order, is_number = rng.permutation(len(names)), y.dtype.kind == "f"
    return {
        "task": "regression" if is_number else "classification",
        "X": X[:, order],
        "y": y if is_number else y.astype(int),
        "feature_names": [names[column] for column in order],
        "relevant": [name for name in names if name.startswith("signal")],
    }


def _check_shape(rows: int, features: int, relevant: int, fewest: int = 1) -> None:
    _check("relevant", relevant, fewest, 1_000_000, Integral)
    _check("features", features, relevant, 5_000_000, Integral)
    _check("rows", rows, 10, _MOST_CELLS // features, Integral)


def _check(name: str, value: Any, low: float, high: float, kind: type = Real) -> None:
    if isinstance(value, bool) or not isinstance(value, kind) or not low <= value <= high:  # type: ignore[operator]
        what = "a whole number" if kind is Integral else "a number"
        raise fsbench.InputError(
            f"`{name}` must be {what} from {low:,.10g} to {high:,.10g}, not {value!r}.", at=("params", name)
        )
