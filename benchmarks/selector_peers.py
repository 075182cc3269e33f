"""Times the filters, and the lasso for a numeric target, against other packages.

Both sides get the same table and one thread, after a small fit that takes compiling out of the timing.
Run `python benchmarks/selector_peers.py`, with FSBENCH_DATA set to the folder that holds the corpus.
"""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import fast_select
import numba
import numpy as np
import pandas as pd
import skrebate
from mrmr import mrmr_classif, mrmr_regression
from scipy.io import loadmat
from scipy.stats import rankdata
from skfeature.function.information_theoretical_based import CMIM, FCBF, JMI
from sklearn.feature_selection import SelectKBest, f_regression, mutual_info_classif, mutual_info_regression
from sklearn.linear_model import enet_path
from sklearn.preprocessing import scale
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from fsbench import make_selector
from fsbench.data.load import load_dataset
from fsbench.data.spec import DatasetSpec
from fsbench.tasks.by_name import TASKS

DATA = Path(os.environ.get("FSBENCH_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
PICKS = 50
FEW_PICKS = 5  # these peers take seconds a pick; few picks favour them, as our binning costs the same
REPEAT_SECONDS = 0.5

Fit = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Race:
    work: str
    datasets: list[str]
    prepare: Fit
    ours: Fit
    peer_name: str
    peer: Fit
    target: int
    agree: Callable[[Any, Any], bool] | None
    """Compares our fitted selector with the peer's answer; None where the peer follows another criterion."""
    task: str = "classification"


def as_given(X: Any, y: Any) -> Any:
    return X


def without_ties(X: Any, y: Any) -> Any:
    """Each side breaks ties with its own noise, and scikit-learn's grows with a column's mean."""
    return scale(X) + 0.01 * np.random.default_rng(0).normal(size=X.shape)


def in_bins(X: Any, y: Any) -> Any:
    """The peers take whole numbers only, so both sides get at most five values a column."""
    if len(np.unique(X)) <= 5:
        return (X - X.min()).astype(int)
    return (5 * (rankdata(X, axis=0) - 1) / len(X)).astype(int)


def in_bins_by_relevance(X: Any, y: Any) -> Any:
    """skfeature's FCBF visits columns by position, which is right only once they are sorted."""
    X = in_bins(X, y)
    return X[:, np.argsort([-FCBF.su_calculation(x, y) for x in X.T], kind="stable")]


def standardised(X: Any, y: Any) -> Any:
    return scale(X)


def ours(name: str, task: str = "classification", **params: Any) -> Fit:
    return lambda X, y: make_selector(name, **params).for_task(task).fit(X, y)


def relief_peer(build: Any, **params: Any) -> Fit:
    return lambda X, y: (
        build(discrete_limit=0, backend="cpu", n_jobs=1, **params).fit(X, y).feature_importances_
    )


def mrmr_selection(select: Any) -> Fit:
    return lambda X, y: select(pd.DataFrame(X), pd.Series(y), FEW_PICKS, n_jobs=1, show_progress=False)


def skrebate_peer(build: Any, **params: Any) -> Fit:
    return lambda X, y: build(categorical_features=[], **params).fit(X, y).feature_importances_


def path_peer(l1_ratio: float) -> Fit:
    """The same penalties, at scikit-learn's default tolerance."""

    def weights(X: Any, y: Any) -> Any:
        target = scale(y)
        penalties = abs(target @ X).max() / len(y) / l1_ratio * np.geomspace(1, 0.01, 101)[1:]
        return enet_path(X, target, l1_ratio=l1_ratio, alphas=penalties)[1]

    return weights


def same_first_entries(fitted: Any, weights: Any) -> bool:
    """The peer stops short of the optimum, so that later columns enter at other steps."""
    steps = np.where(weights.any(axis=1), (weights != 0).argmax(axis=1), np.inf)
    return list(steps[fitted.order_[:FEW_PICKS]]) == sorted(steps)[:FEW_PICKS]


def same_scores(fitted: Any, scores: Any) -> bool:
    return bool(np.allclose(fitted.scores_, scores, rtol=0, atol=1e-4))


def same_order(fitted: Any, order: Any) -> bool:
    return list(fitted.order_) == list(order)


def same_subset(fitted: Any, subset: Any) -> bool:
    return set(fitted.picks_) == set(subset)


def races() -> list[Race]:
    unbinned = ["Prostate_GE", "arcene", "madelon", "COIL20"]
    two, three = ["colon", "madelon"], ["colon", "madelon", "COIL20"]
    return [
        Race(
            "relieff", unbinned, as_given, ours("relieff"),
            "fast-select", relief_peer(fast_select.ReliefF, n_neighbors=10), 3, same_scores,
        ),
        Race(
            "multisurf", unbinned, as_given, ours("multisurf"),
            "fast-select", relief_peer(fast_select.MultiSURF), 3, same_scores,
        ),
        Race(
            f"mrmr, {PICKS} picks", three, in_bins, ours("mrmr", n_features_to_select=PICKS),
            "fast-select", lambda X, y: fast_select.mRMR(PICKS, backend="cpu").fit(X, y).top_features_,
            10, same_order,
        ),
        Race(
            f"mrmr, {FEW_PICKS} picks", two, as_given,
            ours("mrmr", n_features_to_select=FEW_PICKS), "mrmr-selection",
            mrmr_selection(mrmr_classif), 10, None,
        ),
        Race(
            f"jmi, {FEW_PICKS} picks", two, in_bins, ours("jmi", n_features_to_select=FEW_PICKS),
            "skfeature", lambda X, y: JMI.jmi(X, y, mode="index", n_selected_features=FEW_PICKS), 10, None,
        ),
        Race(
            f"cmim, {FEW_PICKS} picks", two, in_bins, ours("cmim", n_features_to_select=FEW_PICKS),
            "skfeature", lambda X, y: CMIM.cmim(X, y, mode="index", n_selected_features=FEW_PICKS),
            10, same_order,
        ),
        Race(
            "fcbf", two, in_bins_by_relevance, ours("fcbf", binning="equal_frequency"),
            "skfeature", lambda X, y: FCBF.fcbf(X, y, mode="index"), 10, same_subset,
        ),
        Race(
            "cfs", three, in_bins, ours("cfs", binning="equal_frequency"),
            "fast-select", lambda X, y: fast_select.CFS(backend="cpu", n_jobs=1).fit(X, y).selected_indices_,
            10, same_subset,
        ),
        Race(
            "mutual_info", ["Prostate_GE", "madelon"], without_ties, ours("mutual_info"),
            "scikit-learn", lambda X, y: mutual_info_classif(X, y, random_state=0), 20, same_scores,
        ),
    ]  # fmt: skip


def regression_races() -> list[Race]:
    race, our = partial(Race, task="regression"), partial(ours, task="regression")
    three, small = ["cran:riboflavin", "cran:gasoline", "cran:MeltingPoint"], ["diabetes", "modeldata:meats"]
    return [
        race(
            "anova", three, as_given, our("anova"),
            "scikit-learn", lambda X, y: SelectKBest(f_regression).fit(X, y).scores_, 2, same_scores,
        ),
        race(
            "mutual_info", ["cran:gasoline", "classic:wine-quality"], without_ties, our("mutual_info"),
            "scikit-learn", lambda X, y: mutual_info_regression(X, y, random_state=0), 2, same_scores,
        ),
        race(
            f"mrmr, {FEW_PICKS} picks", three[1:], as_given, our("mrmr", n_features_to_select=FEW_PICKS),
            "mrmr-selection", mrmr_selection(mrmr_regression), 2, same_order,
        ),
        race(
            "relieff", small, as_given, our("relieff"),
            "skrebate", skrebate_peer(skrebate.ReliefF, n_neighbors=10), 2, None,
        ),
        race(
            "multisurf", small, as_given, our("multisurf"),
            "skrebate", skrebate_peer(skrebate.MultiSURF), 2, same_scores,
        ),
        race("lasso", three, standardised, our("lasso"), "scikit-learn", path_peer(1), 2, same_first_entries),
        race(
            "elastic_net", three, standardised, our("elastic_net"),
            "scikit-learn", path_peer(0.5), 2, same_first_entries,
        ),
    ]  # fmt: skip


def load(dataset: str, task: str) -> tuple[Any, Any]:
    if task == "classification":
        file = loadmat(DATA / "asu" / f"{dataset}.mat")
        return file["X"].astype(float), file["Y"].ravel()
    data = load_dataset(DatasetSpec(use=dataset), Path(), 0, TASKS[task])
    # Ties in the target are taken out for the same reason as those in the columns.
    return data.X, without_ties(data.y, None)


def timed(fit: Fit, X: Any, y: Any) -> tuple[float, Any]:
    """The least processor time of as many runs as start within REPEAT_SECONDS, and the answer."""
    fit(np.ascontiguousarray(X[:, :PICKS]), y)
    times: list[float] = []
    while sum(times) < REPEAT_SECONDS:
        start = time.process_time()
        answer = fit(X, y)
        times.append(time.process_time() - start)
    return min(times), answer


def run(race: Race, dataset: str) -> dict[str, Any]:
    X, y = load(dataset, race.task)
    X = np.ascontiguousarray(race.prepare(X, y))
    our_seconds, fitted = timed(race.ours, X, y)
    peer_seconds, answer = timed(race.peer, X, y)
    return {
        "work": race.work if race.task == "classification" else f"{race.work}, {race.task}",
        "data": f"{dataset} ({X.shape[0]:,} x {X.shape[1]:,})",
        "peer": race.peer_name,
        "ours_seconds": our_seconds,
        "peer_seconds": peer_seconds,
        "target": race.target,
        "agrees": race.agree and race.agree(fitted, answer),
    }


def measure() -> list[dict[str, Any]]:
    """A row per method, peer and dataset. `agrees` is None where the peer follows another criterion."""
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        with threadpool_limits(1):
            return [run(race, dataset) for race in races() + regression_races() for dataset in race.datasets]
    finally:
        numba.set_num_threads(threads)


if __name__ == "__main__":
    rows = [{**row, "ratio": row["peer_seconds"] / row["ours_seconds"]} for row in measure()]
    print(tabulate(rows, headers="keys", tablefmt="github", floatfmt=".3g", missingval="other criterion"))
