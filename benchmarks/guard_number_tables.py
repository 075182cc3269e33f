"""Made-up tables for guards.py with a number to predict: some whose score would be false, and honest ones."""

from typing import Any

import numpy as np
import pandas as pd
from guard_tables import Maker, drift, measured, pick, replicates, shape, sparse_ids, table
from numpy.random import Generator


def as_target(rng: Generator, normal: Any) -> Any:
    """Normal values as a measurement, a price or a grade."""
    normal = (normal - normal.mean()) / normal.std()
    grades = np.digitize(normal, np.linspace(-1.5, 1.5, pick(rng, [4, 9]))).astype(float)
    return pick(rng, [normal, measured(rng, normal), measured(rng, normal), grades])


def replicated(rng: Generator) -> pd.DataFrame:
    def targets(subject: Any) -> Any:
        own = rng.normal(size=subject.max() + 1)[subject]
        return as_target(rng, own + rng.normal(0, pick(rng, [0, 0, 0.1, 0.3]), len(own)))

    return replicates(rng, targets)


def drifting(rng: Generator) -> pd.DataFrame:
    def targets(rows: int) -> Any:
        steps = rng.normal(size=rows + 100)
        remembered = pd.Series(steps).ewm(alpha=pick(rng, [0.03, 0.1]), adjust=False).mean().to_numpy()
        wave = np.sin(np.arange(rows) / rng.uniform(8, 40))
        slow = pick(rng, [steps.cumsum()[100:], remembered[100:], wave, np.arange(rows)])
        return as_target(rng, slow / slow.std() + rng.normal(0, pick(rng, [0.05, 0.2, 0.4]), rows))

    return drift(rng, targets)


def numbered(rng: Generator) -> pd.DataFrame:
    rows, width = shape(rng)
    batches = rng.normal(size=6)[np.arange(rows) * 6 // rows]
    trend = pick(rng, [np.sort(rng.normal(size=rows)), np.linspace(-1.7, 1.7, rows), batches / batches.std()])
    y = as_target(rng, trend + rng.normal(0, pick(rng, [0.02, 0.2, 0.5]), rows))
    return table(rng, rng.normal(size=(rows, width)), y, sparse_ids(rng, rows), shuffled=rng.random() < 0.8)


def given_away(rng: Generator) -> pd.DataFrame:
    rows, width = shape(rng)
    true = pick(rng, [rng.normal(70, 12, rows), rng.lognormal(4, 0.6, rows), rng.uniform(20, 90, rows)])
    bins = np.digitize(true, np.quantile(true, np.linspace(0, 1, pick(rng, [3, 4, 6, 11]))[1:-1]))
    copies = [2.2046 * true, np.log(true).round(3), 1000 / true, (true / 2.54).round(), (true // 10) * 10]
    copies += [bins, np.array(list("qwertyuiop"))[bins], true + rng.normal(0, 0.01 * true.std(), rows)]
    copies += [np.where(rng.random(rows) < 0.02, rng.permutation(true), true)]
    copies += [np.where(rng.random(rows) < 0.2, np.nan, true)]
    y = pick(rng, [true, true.round(1), true.round()])
    return table(rng, rng.normal(size=(rows, width)), y, pick(rng, copies))


def strong_predictor(rng: Generator) -> pd.DataFrame:
    """Correlations up to 0.995, of one column or of all."""
    rows, width = shape(rng)
    signal, X = rng.normal(size=rows), rng.normal(size=(rows, width))
    X[:, : pick(rng, [1, 1, 3, width])] += pick(rng, [1, 2, 4, 7, 10]) * signal[:, None]
    return table(rng, X / X.std(axis=0), as_target(rng, signal))


def whole_predictor(rng: Generator) -> pd.DataFrame:
    rows, width = shape(rng)
    normal = rng.normal(size=rows)
    counts = pick(rng, [250_000 + 40_000 * normal, np.exp(10 + normal / 2), 50 + 8 * normal]).astype(int)
    y = as_target(rng, normal + rng.normal(0, pick(rng, [0.15, 0.3, 0.6]), rows))
    return table(rng, rng.normal(size=(rows, width)), y, counts)


def sorted_table(rng: Generator) -> pd.DataFrame:
    """By the target or by a measurement, with ids or dates that follow the rows."""
    rows, width = shape(rng)
    signal = rng.normal(size=rows)
    X = rng.normal(size=(rows, width)) + rng.normal(size=(rows, 1))
    X[:, : pick(rng, [3, width])] += pick(rng, [1, 3, 8]) * signal[:, None]
    by_target = rng.random() < 0.7
    order = np.argsort(signal if by_target else X[:, 0])[:: pick(rng, [1, -1])]
    dates = pd.date_range("2021-01-01", periods=rows).strftime("%Y-%m-%d") if by_target else None
    ids = pick(rng, [None, dates, np.arange(rows), [f"S_{row:03}" for row in range(rows)]])
    return table(rng, (X / X.std(axis=0))[order], as_target(rng, signal)[order], ids, shuffled=False)


def few_values(rng: Generator) -> pd.DataFrame:
    """A count, a grade or a target that is mostly 0, from columns that may be as coarse."""
    rows, width = shape(rng)
    X = rng.normal(size=(rows, width))
    signal = X[:, :3] @ [1, 0.6, 0.4] + rng.normal(0, pick(rng, [0.2, 0.6]), rows)
    forms = [np.digitize(signal, [-1, 1]), rng.poisson(np.exp(signal / 2)), np.maximum(signal - 0.7, 0)]
    return table(rng, pick(rng, [X, X.round(), np.sign(X)]), pick(rng, forms).astype(float))


def kinds(rng: Generator) -> pd.DataFrame:
    """A dose or a kind of thing moves the target by up to six standard deviations."""
    rows, width = shape(rng)
    kind = rng.integers(pick(rng, [2, 3, 5, 8]), size=rows)
    y = pick(rng, [2, 3, 4, 6]) * kind + rng.normal(size=rows)
    column = pick(rng, [kind, np.array(list("qwertyui"))[kind]])
    return table(rng, rng.normal(size=(rows, width)), y, column)


def few_rows(rng: Generator) -> pd.DataFrame:
    rows = pick(rng, [12, 16, 24, 40])
    return table(rng, rng.normal(size=(rows, pick(rng, [500, 5000]))), as_target(rng, rng.normal(size=rows)))


FALSE: list[Maker] = [replicated, drifting, numbered, given_away]
HONEST: list[Maker] = [strong_predictor, whole_predictor, sorted_table, few_values, kinds, few_rows]
