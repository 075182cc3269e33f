"""A dataset's stored cells as dense arrays, for planning what is missing and for reading results."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fsbench.store.database import Store, stored_size
from fsbench.store.records import Size
from fsbench.store.study import AUTO

MISSING = -1
UNMEASURED = -2
"""The cell's predictions are stored, but not its scores by the current metrics."""

_INTEGERS = ("fold", "selector", "size", "model", "status", "n_features", "prediction", "metrics")
_ROW = [*((name, int) for name in _INTEGERS), ("seconds", float), ("scores", object), ("failure", object)]


@dataclass(frozen=True)
class Axes:
    """The store's ids along each axis. The size axis has one more place, at its end, for size auto."""

    selectors: Sequence[int]
    sizes: Sequence[int]
    models: Sequence[int]
    metrics: Sequence[int]

    @property
    def sizes_and_auto(self) -> list[Size]:
        return [*self.sizes, AUTO]

    def expected(self, auto: bool, subset_only: Collection[int]) -> NDArray[np.bool_]:
        """(selectors, sizes + 1, 1): which cells the protocol calls for."""
        ranks = np.array([selector not in subset_only for selector in self.selectors])
        by_size = [auto | ~ranks if size == AUTO else ranks for size in self.sizes_and_auto]
        return np.column_stack(by_size)[:, :, None]


@dataclass(frozen=True)
class Grid:
    """Arrays of shape (folds, selectors, sizes + 1, models); `scores` has a last axis of metrics."""

    status: NDArray[np.int8]
    """An index into STATUSES, MISSING or UNMEASURED."""
    n_features: NDArray[np.int32]
    seconds: NDArray[np.float64]
    scores: NDArray[np.float64]


def read_grid(store: Store, folds: Sequence[int], axes: Axes) -> Grid:
    # Two entries of a suite may be the same method, so fill distinct places and spread them afterwards.
    selector_of, selectors = pd.factorize(np.array(axes.selectors))
    model_of, models = pd.factorize(np.array(axes.models))
    shape = (len(folds), len(selectors), len(axes.sizes_and_auto), len(models))
    grid = Grid(
        np.full(shape, MISSING, dtype=np.int8),
        np.zeros(shape, dtype=np.int32),
        np.zeros(shape),
        np.full((*shape, len(axes.metrics)), np.nan),
    )
    stored_sizes = [*axes.sizes, stored_size(AUTO), stored_size(AUTO, judge=axes.metrics[0])]
    lookups = {"fold": folds, "selector": selectors, "size": stored_sizes, "model": models}
    query = store.db.execute(
        f"SELECT {', '.join(name for name, _ in _ROW)} FROM cells "
        "WHERE fold IN (SELECT value FROM json_each(?))",
        (str(list(folds)),),
    )
    while chunk := query.fetchmany(50_000):
        rows = np.array(chunk, dtype=_ROW)
        places = np.array([pd.Index(ids).get_indexer(rows[name]) for name, ids in lookups.items()])
        places[2] = np.minimum(places[2], len(axes.sizes))  # both spellings of size auto share a place
        wanted = (places >= 0).all(axis=0)
        for list_id in np.unique(rows["metrics"][wanted]):
            chosen = wanted & (rows["metrics"] == list_id)
            stored = store.metric_list(int(list_id)) if list_id else []
            _fill(grid, places[:, chosen], rows[chosen], stored, axes.metrics)
    if len(selectors) == len(selector_of) and len(models) == len(model_of):
        return grid
    arrays: Mapping[str, Any] = vars(grid)
    return Grid(**{name: array[:, selector_of][:, :, :, model_of] for name, array in arrays.items()})


def _fill(grid: Grid, places: Any, rows: Any, stored: list[int], metrics: Sequence[int]) -> None:
    """Place cells that were all scored by the metrics in `stored`."""
    status = rows["status"].astype(np.int8)
    ok = status == 0
    if stored != list(metrics):
        # A failure after predicting is a metric's, which may no longer be among them, or no longer the first.
        status[pd.notna(rows["failure"]) & (rows["prediction"] > 0)] = UNMEASURED
    if set(metrics) <= set(stored):
        values = np.frombuffer(b"".join(rows["scores"][ok]), dtype="<f8").reshape(-1, len(stored))
        grid.scores[tuple(places[:, ok])] = values[:, [stored.index(metric) for metric in metrics]]
    else:
        status[ok] = UNMEASURED
    grid.status[tuple(places)] = status
    grid.n_features[tuple(places)] = rows["n_features"]
    grid.seconds[tuple(places)] = rows["seconds"]
