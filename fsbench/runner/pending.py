"""The part of a plan that a store lacks, as batches for workers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fsbench.plan.costs import cell_seconds, selection_seconds
from fsbench.plan.folds import Fold
from fsbench.plan.plan import Plan, PlannedDataset
from fsbench.runner.messages import Batch, FoldSetup, Job
from fsbench.runner.run_setup import steps_by_id
from fsbench.store.database import Store
from fsbench.store.grid import MISSING, UNMEASURED, Axes, read_grid
from fsbench.store.records import Cell, Size
from fsbench.tasks.prediction import Prediction

_LONGEST_BATCH = 2.0
_BATCHES_PER_WORKER = 16
_NOT_DUE = 0


@dataclass(frozen=True, slots=True)
class PendingBatch:
    """A batch before its stored inputs are fetched. Small, since a run holds all of its own at once."""

    dataset: PlannedDataset
    fold: Fold
    selectors: NDArray[np.intp]
    """Positions on the first axis of `due`."""
    due: NDArray[np.int8]
    """(all selectors, sizes and auto, models) of the fold: MISSING, UNMEASURED or _NOT_DUE."""
    seconds: float
    cells: int


class Pending:
    """Methods are keyed by their ids in the store, so that one method under two names runs once."""

    def __init__(self, plan: Plan, store: Store) -> None:
        self._plan, self._store = plan, store
        self._infos = {store.id(info.key): info for info in plan.selector_infos}
        self._selectors = {store.id(one.info.key): one for one in plan.selectors}
        self._models = {store.id(one.info.key): one for one in plan.models}
        self._metric_ids = store.ids(metric.info for metric in plan.metrics)

    def batches(self, workers: int, pooled: bool) -> tuple[list[PendingBatch], int]:
        """What is left in real folds or in pooled repeats, longest first, and how many cells those have."""
        subset_only = {id_ for id_, info in self._infos.items() if info.subset_only}
        distinct = {(one.info.key, one.info.sizes): one for one in reversed(self._plan.datasets)}
        work, total = [], 0
        for dataset in reversed(distinct.values()):
            if not (folds := [fold for fold in dataset.folds if bool(fold.parts) == pooled]):
                continue
            axes = self._axes(dataset)
            status = read_grid(self._store, [self._store.id(fold.key) for fold in folds], axes).status
            expected = axes.expected(self._plan.suite.auto, subset_only) & self._allowed(folds)
            total += int(expected.sum()) * len(self._models)
            scored = np.array([fold.scored for fold in folds])[:, None, None, None]
            is_due = expected & ((status == MISSING) | ((status == UNMEASURED) & scored))
            if is_due.any():
                due = np.where(is_due, status, _NOT_DUE)
                seconds = self._seconds(dataset, due, pooled)
                work += [(dataset, fold, due[index], seconds[index]) for index, fold in enumerate(folds)]
        all_seconds = sum(seconds.sum() for *_, seconds in work)
        target = min(_LONGEST_BATCH, all_seconds / (workers * _BATCHES_PER_WORKER))
        batches = [
            PendingBatch(dataset, fold, group, due, seconds[group].sum(), int(np.count_nonzero(due[group])))
            for dataset, fold, due, seconds in work
            for group in _grouped(seconds, target)
        ]
        return sorted(batches, key=lambda batch: -batch.seconds), total

    def _axes(self, dataset: PlannedDataset) -> Axes:
        return Axes(list(self._infos), dataset.info.sizes, list(self._models), self._metric_ids)

    def _allowed(self, folds: Sequence[Fold]) -> NDArray[np.bool_]:
        """(folds, selectors, 1, 1): where the plan does not confine a selector to other folds."""
        allowed = np.ones((len(folds), len(self._infos), 1, 1), dtype=bool)
        for index, info in enumerate(self._infos.values()):
            twins = [one.only_in for one in self._plan.selectors if one.info.key == info.key]
            if twins and None not in twins:
                keys = frozenset().union(*filter(None, twins))
                allowed[:, index, 0, 0] = [all(one.key in keys for one in f.parts or [f]) for f in folds]
        return allowed

    def _seconds(self, dataset: PlannedDataset, due: NDArray[np.int8], pooled: bool) -> NDArray[np.float64]:
        """(folds, selectors): the rough time of what is due."""
        fitting = (due == MISSING) & (not pooled)
        per_cell = cell_seconds([model.prototype for model in self._models.values()], dataset)
        selecting = [
            selection_seconds(self._selectors[id_].prototype, dataset) if id_ in self._selectors else 0
            for id_ in self._infos
        ]
        seconds = np.einsum("fszm,zm->fs", fitting, per_cell) + 1e-4 * np.count_nonzero(due, axis=(2, 3))
        return np.asarray(seconds + fitting.any(axis=(2, 3)) * selecting)

    def fold_setup(self, dataset: PlannedDataset, fold: Fold) -> FoldSetup:
        return FoldSetup(
            id=self._store.id(fold.key),
            dataset=self._store.id(dataset.info.key),
            test=fold.test,
            seed=fold.seed,
            scored=fold.scored,
            depth=dataset.info.depth,
            preprocess=steps_by_id(dataset, self._store),
            chance=np.array([dataset.info.chance[metric.info.name] for metric in self._plan.metrics]),
        )

    def fetch(self, pending: PendingBatch) -> tuple[Batch, list[Cell]]:
        """The work for a worker, and the pooled cells that have failed, which need none."""
        dataset, fold = pending.dataset, pending.fold
        axes, setup = self._axes(dataset), self.fold_setup(dataset, fold)
        jobs, lost = [], []
        for index in pending.selectors:
            selector, due = axes.selectors[index], pending.due[index]
            job = Job(selector, self._infos[selector].nested)
            if fold.parts:
                cells = self._pooled(dataset, fold, selector, _places(axes, due != _NOT_DUE))
                lost += [cell for cell in cells if cell.status != "ok"]
                job.unmeasured = [cell for cell in cells if cell.status == "ok"]
            else:
                for model, size in _places(axes, due == MISSING):
                    job.wanted.setdefault(model, []).append(size)
                if unmeasured := _places(axes, due == UNMEASURED):
                    stored = self._stored(fold, selector)
                    job.unmeasured = [stored[place] for place in unmeasured]
                for selection in self._store.selections(setup.id, selector):
                    job.absorb(selection)
            jobs.append(job)
        return Batch(setup, jobs), lost

    def _stored(self, fold: Fold, selector: int) -> dict[tuple[int, Size], Cell]:
        return self._store.cells(self._store.id(fold.key), selector, judge=self._metric_ids[0])

    def _pooled(
        self, dataset: PlannedDataset, pool: Fold, selector: int, places: Sequence[tuple[int, Size]]
    ) -> list[Cell]:
        """A cell for each place that holds the whole repeat's predictions, or has failed if any fold has."""
        stored, data, pooled = [self._stored(part, selector) for part in pool.parts], dataset.data, []
        for place in places:
            parts = [cells[place] for cells in stored]
            cell = Cell(self._store.id(pool.key), selector, *place, judge=self._metric_ids[0])
            if lost := [part.status for part in parts if part.status != "ok" and part.prediction is None]:
                cell = replace(cell, status=lost[0])
            elif any(part.prediction for part in parts):
                # From the whole target: a fold's own would tell against the very rows that it holds out.
                predictions = [
                    part.prediction or data.task.uninformed(data.y, len(fold.test))
                    for part, fold in zip(parts, pool.parts, strict=True)
                ]
                cell = replace(
                    cell,
                    n_features=round(sum(part.n_features for part in parts) / len(parts)),
                    seconds=sum(part.seconds for part in parts) / len(parts),
                    prediction=Prediction.joined(predictions),
                )
            pooled.append(cell)
        return pooled


def _places(axes: Axes, mask: NDArray[np.bool_]) -> list[tuple[int, Size]]:
    """The model and size of each masked cell of one selector."""
    sizes = axes.sizes_and_auto
    return [(axes.models[model], sizes[size]) for model, size in np.argwhere(mask.T).tolist()]


def _grouped(seconds: NDArray[np.float64], target: float) -> Iterator[NDArray[np.intp]]:
    """The selectors with work due, in groups that take about `target` seconds: short jobs travel together."""
    due = np.argsort(-seconds, kind="stable")[: np.count_nonzero(seconds)]
    start, load = 0, 0.0
    for end, selector in enumerate(due, start=1):
        load += seconds[selector]
        if load >= target or end == len(due):
            yield due[start:end]
            start, load = end, 0.0
