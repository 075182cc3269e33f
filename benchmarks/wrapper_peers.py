"""Times forward selection, backward elimination and SVM-RFE against scikit-learn's searches.

Both sides get the same table, folds and number of picks, with no screen, on one thread and after a warm-up.
Run `python benchmarks/wrapper_peers.py`, with FSBENCH_DATA set to the folder that holds asu/*.mat.
"""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from sklearn.datasets import load_breast_cancer, load_diabetes, make_regression
from sklearn.feature_selection import RFE, SequentialFeatureSelector
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC, LinearSVR
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from fsbench import inner_folds, make_selector

DATA = Path(os.environ.get("FSBENCH_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
CLASSIFIERS = {"naive_bayes": GaussianNB, "knn": KNeighborsClassifier}
REGRESSORS = {"ridge": Ridge, "knn": KNeighborsRegressor}
REGRESSION_TABLES = ("diabetes", "make_regression")
FOLDS = 5
REPEAT_SECONDS = 0.5


def table(name: str, width: int) -> tuple[Any, Any]:
    """The first columns, with a little noise: where neighbours tie, scikit-learn's vote follows row order."""
    if name == "breast_cancer":
        X, y = load_breast_cancer(return_X_y=True)
    elif name == "diabetes":
        X, y = load_diabetes(return_X_y=True)
    elif name == "make_regression":
        X, y = make_regression(100, width, noise=50, random_state=0)
    else:
        file = loadmat(DATA / "asu" / f"{name}.mat")
        X, y = file["X"].astype(float), file["Y"].ravel()
    X = scale(X[:, :width])
    y = scale(y) if name in REGRESSION_TABLES else y
    return X + 1e-3 * np.random.default_rng(0).normal(size=X.shape), y


def timed(fit: Callable[[], Any]) -> tuple[float, Any]:
    """The least processor time of as many runs as start within REPEAT_SECONDS, and the answer."""
    times: list[float] = []
    while sum(times) < REPEAT_SECONDS:
        start = time.process_time()
        answer = fit()
        times.append(time.process_time() - start)
    return min(times), answer


def race(work: str, name: str, X: Any, y: Any, ours: Any, peer: Any, target: int) -> dict[str, Any]:
    ours.for_task("regression" if name in REGRESSION_TABLES else "classification").warm_up()
    our_seconds, _ = timed(lambda: ours.fit(X, y))
    # scikit-learn gives a tie to the first column, so it gets them in the order in which ours settles ties.
    columns = getattr(ours, "candidates_", np.arange(X.shape[1]))
    columns = columns[::-1] if work.startswith("backward") else columns
    peer_seconds, _ = timed(lambda: peer.fit(X[:, columns], y))
    return {
        "work": work,
        "data": f"{name} ({X.shape[0]:,} x {X.shape[1]:,})",
        "peer": f"scikit-learn {type(peer).__name__}",
        "ours_seconds": our_seconds,
        "peer_seconds": peer_seconds,
        "target": target,
        "agrees": set(ours.get_support(indices=True)) == set(columns[peer.support_]),
    }


def sequential(direction: str, model: str, name: str, width: int, size: int, target: int) -> dict[str, Any]:
    X, y = table(name, width)
    step = {"step": 1} if direction == "backward" else {}
    kind, peers, scoring = "classifier", CLASSIFIERS, "balanced_accuracy"
    if name in REGRESSION_TABLES:
        kind, peers, scoring = "regressor", REGRESSORS, "neg_mean_squared_error"
    ours = make_selector(
        direction, n_features_to_select=size, cv=FOLDS, candidates=width, **step, **{kind: model}
    )
    peer = SequentialFeatureSelector(
        peers[model](),
        n_features_to_select=size,
        direction=direction,
        scoring=scoring,
        cv=inner_folds(y, None, FOLDS, 0),
    )
    return race(f"{direction} with {model}, to {size} columns", name, X, y, ours, peer, target)


def elimination(name: str, width: int, size: int) -> dict[str, Any]:
    ours = make_selector("svm_rfe", n_features_to_select=size, step=1)
    # At its default tolerance LinearSVC stops short of the optimum, and drops other columns on wide tables.
    svr = LinearSVR(epsilon=0.1, loss="squared_epsilon_insensitive", dual=False)
    svm = svr if name in REGRESSION_TABLES else LinearSVC()
    peer = RFE(svm.set_params(tol=1e-8, max_iter=10**6), n_features_to_select=size)
    return race(f"svm_rfe, to {size} columns", name, *table(name, width), ours, peer, 2)


def measure_regression() -> list[dict[str, Any]]:
    tables = [("diabetes", 10, 5), ("make_regression", 100, 5)]
    return [
        *(sequential("forward", regressor, *each, 20) for regressor in REGRESSORS for each in tables),
        sequential("backward", "ridge", "make_regression", 20, 10, 2),
        elimination("diabetes", 10, 5),
        elimination("make_regression", 300, 10),
    ]


def measure() -> list[dict[str, Any]]:
    """A row per search and dataset."""
    tables = [("breast_cancer", 30, 10), ("Prostate_GE", 100, 5), ("madelon", 60, 5), ("COIL20", 40, 5)]
    with threadpool_limits(1):
        return [
            *(sequential("forward", classifier, *each, 20) for classifier in CLASSIFIERS for each in tables),
            sequential("backward", "naive_bayes", "breast_cancer", 30, 10, 2),
            elimination("breast_cancer", 30, 10),
            elimination("Prostate_GE", 500, 10),
            *measure_regression(),
        ]


if __name__ == "__main__":
    rows = [{**row, "ratio": row["peer_seconds"] / row["ours_seconds"]} for row in measure()]
    print(tabulate(rows, headers="keys", tablefmt="github", floatfmt=".3g"))
