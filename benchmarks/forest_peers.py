"""`fast_forest` against scikit-learn's forest, on one thread: processor time to fit and predict, and scores.

Each corpus table is run on a random sample of its columns and on ten of them, as after selection. Run
`python benchmarks/forest_peers.py [DATASET ...]`, with FSBENCH_DATA set. `--help` lists the ways to do more.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from fsbench_plugins.datasets.catalogue import catalogue
from joblib import Parallel, delayed
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from fsbench import inner_folds, make_classifier, make_regressor
from fsbench.data.load import load_dataset
from fsbench.data.spec import DatasetSpec
from fsbench.tasks.by_name import TASKS

MAKE = {"classification": make_classifier, "regression": make_regressor}
MOST_COLUMNS = {"classification": 1000, "regression": 30}  # a regression tree tries them all at each split
FEW_COLUMNS = 10


def race(task: str, X: Any, y: Any, folds: int, repeats: int) -> dict[str, float]:
    seconds, scores = np.zeros((2, repeats, folds, 2))
    for seed in range(repeats):
        for fold, (train, test) in enumerate(inner_folds(y, None, folds, seed)):
            for side, name in enumerate(("fast_forest", "random_forest")):
                model, start = MAKE[task](name, random_state=seed * folds + fold), time.process_time()
                scores[seed, fold, side] = model.fit(X[train], y[train]).score(X[test], y[test])
                seconds[seed, fold, side] = time.process_time() - start
    (ours, theirs), (our_score, their_score) = seconds.mean(axis=(0, 1)), scores.mean(axis=(0, 1))
    return {
        "rows": len(train),
        "ms": 1000 * ours,
        "ratio": theirs / ours,
        "score": our_score,
        "gap": our_score - their_score,
    }


def measure(name: str, options: argparse.Namespace) -> list[dict[str, Any]]:
    task = catalogue()[name]["task"]
    MAKE[task]("fast_forest").warm_up()
    data = load_dataset(DatasetSpec(use=name), Path(), 0, TASKS[task])
    rng, folds = np.random.default_rng(0), options.folds
    rows = rng.permutation(len(data.y))[: options.rows * folds // (folds - 1)]
    X, y = (
        data.X[rows][:, rng.permutation(data.X.shape[1])[: options.columns or MOST_COLUMNS[task]]],
        data.y[rows],
    )
    X = StandardScaler().fit_transform(
        SimpleImputer(keep_empty_features=True).fit_transform(X.toarray() if hasattr(X, "toarray") else X)
    )
    return [
        {"task": task, "view": view, "dataset": name, "columns": part.shape[1]}
        | race(task, part, y, folds, options.repeats)
        for view, part in {"many columns": X, "ten columns": X[:, :FEW_COLUMNS]}.items()
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", help="by default, every table of the catalogue")
    parser.add_argument("--rows", type=int, default=3000, help="the most training rows")
    parser.add_argument("--columns", type=int, help=f"the most columns; by default {MOST_COLUMNS}")
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    found = Parallel(options.jobs)(
        delayed(measure)(name, options) for name in options.datasets or catalogue()
    )
    table = pd.DataFrame([row for rows in found for row in rows]).sort_values(["task", "view", "rows"])
    summary = table.groupby(["task", "view"]).agg(
        tables=("ratio", "size"),
        median_ratio=("ratio", "median"),
        least_ratio=("ratio", "min"),
        under_10x=("ratio", lambda ratios: (ratios < 10).sum()),
        mean_gap=("gap", "mean"),
        standard_error=("gap", "sem"),
    )
    for part in (table, summary.reset_index()):
        print(part.to_markdown(index=False, tablefmt="github", floatfmt=".3g"), end="\n\n")
    print("The score is accuracy or r2, and the gap is ours less scikit-learn's.")
