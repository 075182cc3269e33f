"""Times `fsbench run --no-report` against plain_study.py: whole processes, on two cores.

fsbench also scores `random` and `all_features`, stores every prediction and prints the statistics; the
script does none of that. Run `python benchmarks/harness.py [harness|regression|study|wrapped]`.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from scipy.io import savemat
from tabulate import tabulate

from fsbench.data.load import load_dataset
from fsbench.data.spec import DatasetSpec
from fsbench.tasks.regression.task import Regression

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ.get("FSBENCH_DATA") or HERE.parents[1] / "shared" / "data")
METRICS = ["balanced_accuracy", "f1_macro", "roc_auc"]


def suite(tables: list[str], **keys: Any) -> dict[str, Any]:
    return {
        "datasets": [{"name": name, "path": str(DATA / "asu" / f"{name}.mat")} for name in tables],
        "selectors": ["anova"],
        "classifiers": ["knn", "naive_bayes"],
        "sizes": list(range(5, 101, 5)),
        "cv": {"folds": 10, "repeats": 5},
        "metrics": METRICS,
    } | keys


SUITES = {
    "harness": suite(["colon", "Prostate_GE", "ALLAML", "arcene"]),
    "study": suite(
        ["colon", "Prostate_GE"],
        selectors=["anova", "relieff", "mrmr", "mutual_info"],
        classifiers=["knn", "naive_bayes", "logistic", "gmmc"],
    ),
    "wrapped": suite(["Prostate_GE"], classifiers=["svm", "random_forest"], cv={"folds": 10, "repeats": 1}),
}


def regression_suite(folder: Path) -> dict[str, Any]:
    """The script reads MATLAB files, so both sides get these tables as such."""
    datasets = []
    for name in ("riboflavin", "gasoline", "PAC", "NIRsoil"):
        data = load_dataset(DatasetSpec(use=f"cran:{name}"), Path(), 0, Regression)
        savemat(folder / f"{name}.mat", {"X": data.X, "Y": data.y[:, None]})
        datasets.append({"name": name, "path": str(folder / f"{name}.mat"), "groups": "none"})
    shared = {key: SUITES["harness"][key] for key in ("selectors", "sizes", "cv")}
    models = {"regressors": ["ridge", "knn"], "metrics": ["r2", "rmse", "mae"]}
    return {"task": "regression", "datasets": datasets, **shared, **models}


def timed(keys: dict[str, Any], way: str, jobs: int = 2, cold: bool = False) -> tuple[float, pd.DataFrame]:
    """Seconds, and the mean scores by dataset, selector and model. `cold` has nothing compiled."""
    with TemporaryDirectory() as folder:
        file, out = Path(folder, "suite.json"), Path(folder, "out")
        file.write_text(json.dumps(keys))
        command = [str(HERE / "plain_study.py"), way, str(file), str(out)]
        if way == "fsbench":
            command = [
                "-m",
                "fsbench",
                "run",
                str(file),
                "--out",
                str(out),
                "--no-report",
                "--jobs",
                str(jobs),
            ]
        environment = os.environ | ({"NUMBA_CACHE_DIR": folder} if cold else {})
        start = time.perf_counter()
        subprocess.run([sys.executable, *command], check=True, capture_output=True, env=environment)
        seconds = time.perf_counter() - start
        scores = pd.read_csv(out / "scores.csv" if way == "fsbench" else out)
    scores = scores.rename(columns={"classifier": "model", "regressor": "model"})
    unitless = ["r2"] if "r2" in scores else METRICS
    return seconds, scores.groupby(["dataset", "selector", "model"])[unitless].mean()


def measure(name: str, folder: Path) -> list[tuple[Any, ...]]:
    keys = regression_suite(folder) if name == "regression" else SUITES[name]
    timed(keys | {"cv": {"folds": 2, "repeats": 1}, "sizes": [5]}, "fsbench")  # compiles, if nothing has yet
    ours, our_scores = timed(keys, "fsbench")
    rows = []
    for way, peer, target in {
        "harness": [("loop", "a careful script", 5), ("grid", "GridSearchCV", 15)],
        "regression": [("loop", "a careful script", 5)],
        "study": [("loop", "a careful script", 10)],
        "wrapped": [("loop", "a careful script", 1)],
    }[name]:
        seconds, scores = timed(keys, way)
        gaps = (our_scores - scores).dropna().abs().max(axis=1)
        rows.append((name, peer, ours, seconds, seconds / ours, target, gaps.median(), gaps.max()))
    if name != "study":
        same, _ = timed(keys | {"selectors": ["anova", "random", "all_features"]}, "loop")
        rows.append((name, "that script, with random and all_features too", ours, same, same / ours, 1))
    if name == "wrapped":
        alone, _ = timed(keys, "fsbench", jobs=1)
        return [*rows, (name, "fsbench with one job", ours, alone, alone / ours, 1.8)]
    first, _ = timed(keys, "fsbench", cold=True)
    return [*rows, (f"{name}, first run", rows[0][1], first, rows[0][3], rows[0][3] / first)]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        names = sys.argv[1:] or [*SUITES, "regression"]
        table = [row for name in names for row in measure(name, Path(scratch))]
    headers = ("work", "against", "ours, s", "theirs, s", "ratio", "target", "median gap", "largest gap")
    print(tabulate(table, headers, tablefmt="github", floatfmt=".3g"))
