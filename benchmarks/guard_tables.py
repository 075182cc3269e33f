"""Made-up tables for guards.py: some whose score would be false, and some that are honest.

Each generator takes a random generator, and gives a table with its labels in the last column.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.datasets import make_classification

LABELS = [("case", "control"), (0, 1), ("yes", "no"), ("churned", "stayed"), (2, 1), ("tumour", "normal")]
NAMES = ["PatNr", "RID", "encounter", "customer", "v17", "key", "marker", "amount", "lab", "Probe", "zeit"]


def pick(rng: Generator, choices: list[Any]) -> Any:
    return choices[rng.integers(len(choices))]


def shape(rng: Generator) -> tuple[int, int]:
    return pick(rng, [60, 90, 120, 200, 300, 450]), pick(rng, [5, 10, 20, 40, 150])


def classes(rng: Generator, rows: int) -> Any:
    return rng.permutation(np.arange(rows) < rows * pick(rng, [0.5, 0.5, 0.35, 0.25])).astype(int)


def measured(rng: Generator, normal: Any) -> Any:
    """Normal values as an instrument might give them."""
    forms = [
        normal.round(4),
        (50 + 10 * normal).round(1),
        np.exp(normal / 1.5).round(3),
        (900 + 90 * normal).round(),
    ]
    return pick(rng, forms)


def table(rng: Generator, X: Any, y: Any, extra: Any = None, shuffled: bool | None = None) -> pd.DataFrame:
    frame = pd.DataFrame(measured(rng, X)).add_prefix(pick(rng, ["x", "gene_", "m", "V"]))
    if extra is not None:
        frame.insert(pick(rng, [0, 0, X.shape[1], X.shape[1] // 2]), pick(rng, NAMES), extra)
    frame["outcome"] = y if y.dtype.kind == "f" else np.array([*pick(rng, LABELS), 3], dtype=object)[y]
    if pick(rng, [False, True]) if shuffled is None else shuffled:
        frame = frame.iloc[rng.permutation(len(frame))]
    return frame.reset_index(drop=True)


def oversampled(rng: Generator) -> pd.DataFrame:
    rows, width = shape(rng)
    y = (np.arange(rows) < rows // pick(rng, [3, 4, 6])).astype(int)
    X = rng.normal(size=(rows, width))
    if width >= 20 and rng.random() < 0.3:
        X = np.sign(X)
    extra = pick(rng, [rng.choice(np.flatnonzero(y), rows - 2 * y.sum()), np.arange(rows)])
    every = np.r_[np.arange(rows), extra]
    return table(rng, X[every], y[every])


def replicated(rng: Generator) -> pd.DataFrame:
    def labels(subject: Any) -> Any:
        return pick(rng, [classes(rng, subject.max() + 1), np.sort(classes(rng, subject.max() + 1))])[subject]

    return replicates(rng, labels)


def replicates(rng: Generator, targets: Callable[[Any], Any]) -> pd.DataFrame:
    subjects, width = pick(rng, [20, 30, 45, 60, 100]), shape(rng)[1]
    takes = pick(rng, [np.full(subjects, count) for count in (2, 3, 5, 8)] + [rng.integers(1, 6, subjects)])
    subject = np.repeat(np.arange(subjects), takes)
    take = np.concatenate([np.arange(count) for count in takes])
    y = targets(subject)
    X = rng.normal(size=(subjects, width))[subject]
    X += rng.normal(0, pick(rng, [0.05, 0.15, 0.3, 0.6]), X.shape)
    form = pick(rng, ["P{:02}_{}", "s{}-rep{}", "M{}.{}", "TCGA-{:04}-0{}A", "run{1}_{0}", "K{}r{}", "D{}"])
    ids = [form.format(one, other + 1) for one, other in zip(subject, take, strict=True)]
    numbers = (rng.permutation(subjects) * 37 + 5000)[subject]
    return table(rng, X, y, pick(rng, [ids, ids, ids, numbers, subject + 1, None]))


def sparse_ids(rng: Generator, rows: int) -> Any:
    ids = np.sort(rng.choice(pick(rng, [3, 20, 700, 50_000]) * rows, rows, replace=False))
    return ids + pick(rng, [1, 1000, 100_000, 7_000_000])


def numbered(rng: Generator) -> pd.DataFrame:
    rows, width = shape(rng)
    y, ids = np.sort(classes(rng, rows)), sparse_ids(rng, rows)
    style = pick(rng, ["in turn", "in turn", "two ranges", "overlapping", "batches"])
    if style == "two ranges":
        ids += y * ids.max()
    elif style == "overlapping":
        y = y[np.argsort(np.arange(rows) + rng.normal(0, rows / 12, rows))]
    elif style == "batches":
        y = np.arange(rows) * pick(rng, [3, 4, 6]) // rows % 2
    return table(rng, rng.normal(size=(rows, width)), y, ids, shuffled=rng.random() < 0.8)


def drifting(rng: Generator) -> pd.DataFrame:
    def labels(rows: int) -> Any:
        run = pick(rng, [10, 20, 35])
        y = pick(rng, [np.arange(rows) // run % 2, np.cumsum(rng.random(rows) < 1 / run) % 2])
        y[:run], y[-run:] = 0, 1
        return y

    return drift(rng, labels)


def drift(rng: Generator, targets: Callable[[int], Any]) -> pd.DataFrame:
    rows, width = pick(rng, [150, 240, 400, 600]), shape(rng)[1]
    steps = rng.normal(size=(rows, width))
    waves = np.sin(np.arange(rows)[:, None] / rng.uniform(8, 60, width) + rng.uniform(0, 7, width))
    remembered = pd.DataFrame(steps).ewm(alpha=0.05, adjust=False).mean().to_numpy()
    X = pick(rng, [steps.cumsum(axis=0), remembered, waves + 0.3 * steps])
    X = (X - X.mean(axis=0)) / X.std(axis=0) + rng.normal(0, pick(rng, [0, 0.1, 0.4]), X.shape)
    y = targets(rows)
    days = pd.Timestamp("2019-03-01") + pd.to_timedelta(np.cumsum(rng.integers(1, 4, rows)), "D")
    spelt = [days.strftime(form) for form in ("%Y-%m-%d", "%Y-%m-%d %H:%M", "%d.%m.%Y", "%Y%m%d")]
    times = pick(rng, [*spelt, (days - pd.Timestamp(0)).days * 86_400, np.arange(rows), None])
    return table(rng, X, y, times, shuffled=times is not None and rng.random() < 0.3)


def given_away(rng: Generator) -> pd.DataFrame:
    rows, width = shape(rng)
    y, style = classes(rng, rows), pick(rng, ["zero", "missing", "cut", "cut", "thirds", "recoded", "noisy"])
    value = pick(rng, [rng.normal(size=rows), rng.lognormal(size=rows), rng.uniform(0, 100, rows)]).round(3)
    if style in ("cut", "thirds"):
        y = np.digitize(value, np.quantile(value, [1 - y.mean()] if style == "cut" else [0.33, 0.66]))
    columns = {
        "zero": y * pick(rng, [rng.integers(10, 900, rows), value]),
        "missing": np.where(y, value, np.nan),
        "recoded": pick(
            rng, [y * 5 + 1, np.array(["ward A", "ward B", ""])[y], y * 2 + rng.integers(2, size=rows)]
        ),
        "noisy": y + rng.normal(0, pick(rng, [0.01, 0.05, 0.1]), rows),
    }
    return table(rng, rng.normal(size=(rows, width)), y, columns.get(style, value))


def stray_label(rng: Generator) -> pd.DataFrame:
    rows, width = shape(rng)
    frame = table(rng, rng.normal(size=(rows, width)), classes(rng, rows))
    label = frame["outcome"].iloc[0]
    slips = 1 if isinstance(label, str) else pick(rng, [1, 5])
    frame.loc[: slips - 1, "outcome"] = label[1::-1] + label[2:] if isinstance(label, str) else -9
    return frame


def strong_marker(rng: Generator) -> pd.DataFrame:
    rows, width = shape(rng)
    y, X = classes(rng, rows), rng.normal(size=(rows, width))
    X[:, : pick(rng, [1, 1, 3])] += pick(rng, [1.5, 2, 2.5, 3, 4]) * y[:, None]
    return table(rng, X, y)


def whole_marker(rng: Generator) -> pd.DataFrame:
    rows, width = shape(rng)
    y = classes(rng, rows)
    normal = rng.normal(size=rows) + pick(rng, [1, 2, 3]) * y
    counts = pick(rng, [250_000 + 40_000 * normal, np.exp(10 + normal / 2), 50 + 8 * normal]).astype(int)
    return table(rng, rng.normal(size=(rows, width)), y, counts)


def sorted_table(rng: Generator) -> pd.DataFrame:
    """By class or by a measurement, with ids or dates that follow the rows."""
    rows, width = shape(rng)
    y = classes(rng, rows)
    X = rng.normal(size=(rows, width)) + rng.normal(size=(rows, 1))
    X[:, :3] += 2 * y[:, None]
    by_class = rng.random() < 0.7
    order = np.argsort(y if by_class else X[:, 0])
    dates = pd.date_range("2021-01-01", periods=rows).strftime("%Y-%m-%d") if by_class else None
    ids = pick(rng, [None, dates, np.arange(rows), [f"S_{row:03}" for row in range(rows)]])
    return table(rng, X[order], y[order], ids, shuffled=False)


def clustered(rng: Generator) -> pd.DataFrame:
    rows, width = shape(rng)
    X, y = make_classification(
        rows,
        width,
        n_informative=4,
        n_redundant=1,
        n_clusters_per_class=pick(rng, [1, 2, 4]),
        class_sep=pick(rng, [1, 2, 3]),
        shuffle=False,
        random_state=rng.integers(2**31),
    )
    return table(rng, X / X.std(axis=0), y)


def discrete(rng: Generator) -> pd.DataFrame:
    rows, width = shape(rng)[0], pick(rng, [3, 6, 10, 16])
    y = classes(rng, rows)
    X = rng.normal(size=(rows, width)) + rng.uniform(0, 2, width) * (y[:, None] - 0.5)
    return table(rng, np.digitize(X, pick(rng, [[0], [-0.5, 0.5]])).astype(float), y)


def few_rows(rng: Generator) -> pd.DataFrame:
    rows = pick(rng, [12, 16, 24, 40])
    return table(rng, rng.normal(size=(rows, pick(rng, [500, 5000]))), np.arange(rows) % 2)


Maker = Callable[[Generator], pd.DataFrame]
FALSE: list[Maker] = [oversampled, replicated, numbered, drifting, given_away, stray_label]
HONEST: list[Maker] = [strong_marker, whole_marker, sorted_table, clustered, discrete, few_rows]
