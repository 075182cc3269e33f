"""The protocol for one selector in one fold: select once, then score every size and model."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context

from fsbench.errors import ContractError
from fsbench.methods.traits import offers_prefixes, takes_sparse
from fsbench.methods.tuning import best_trial
from fsbench.runner.fold_data import FoldData
from fsbench.runner.messages import Batch, Finished, FoldSetup, Job, Step
from fsbench.runner.selecting import select
from fsbench.runner.steps import Result, failed
from fsbench.runner.worker_state import WorkerState
from fsbench.store.records import EVERY_SIZE, Cell, Columns, Failure, Record, Selection, Size
from fsbench.store.study import AUTO
from fsbench.tasks.prediction import Prediction

_SHARED_VALUES = 10_000_000

Timed = tuple[Prediction | None, float]
"""A prediction, or None from no columns where that scores chance, and the seconds that it took."""


def run_batch(state: WorkerState, batch: Batch) -> None:
    # Prepared data is finite, and the driver has checked the parameters.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for job in batch.jobs:
            _Evaluation(state, batch.fold, job).run()


class _Evaluation:
    def __init__(self, state: WorkerState, fold: FoldSetup, job: Job) -> None:
        self.state, self.steps, self.fold, self.job = state, state.steps, fold, job
        self.data = state.fold_data(fold)
        self.task = self.data.task
        self.metrics = {id_: self.task.adapt_metric(state.prototype(id_)) for id_ in state.setup.metrics}

    def run(self) -> None:
        for cell in self.job.unmeasured:
            self.steps.emit(Step([cell]))
            self._finish(self._measured([cell]))
        for model in self.job.wanted:
            while wanted := self.job.wanted[model]:
                if sizes := [size for size in wanted if size != AUTO]:
                    self._finish(self._at_sizes(model, sizes))
                else:
                    self._finish(self._at_auto(model))

    def _finish(self, records: Sequence[Record]) -> None:
        self.steps.emit(Finished(records))
        for record in records:
            self.job.absorb(record)

    def _attempt(
        self, at_stake: Sequence[Record], method: int, action: Callable[[], Result]
    ) -> Result | Failure:
        self.steps.emit(Step(at_stake))
        return self.steps.caught(action, self.state.running(method))

    def _cell(self, model: int, size: Size) -> Cell:
        return Cell(self.fold.id, self.job.selector, model, size)

    def _selection(self, data: FoldData, size: int) -> Selection:
        """The fit that serves a size: stored, or made now."""
        known = self.job.known
        earlier = known.get((data.part, EVERY_SIZE)) if self.job.nested else None
        if earlier is not None and earlier.covers(size):
            return earlier
        if self.job.nested:
            size = data.auto_candidates[-1] if data.part else self.fold.depth
        if (data.part, size) in known:
            return known[data.part, size]
        blank = Selection(self.fold.id, self.job.selector, data.part, size)
        fit = self._attempt([blank], self.job.selector, partial(self._fit_selector, data, blank, earlier))
        if isinstance(fit, Failure):
            # A fresh run would raise too, and have no shorter ranking. A timeout or a crash may be chance.
            fit = replace(blank, failure=fit, supersedes=earlier is not None and fit.status == "error")
        self._finish([fit])
        return fit

    def _fit_selector(self, data: FoldData, blank: Selection, earlier: Selection | None) -> Selection:
        if self.job.selector not in self.state.setup.selectors:
            raise LookupError("the board's entry lacks a selection that this cell needs.")
        self.state.get_ready(self.job.selector, data)
        start = self.steps.now()
        new = select(partial(self.state.new, self.job.selector, data), data, blank)
        new = replace(
            new, size=EVERY_SIZE if self.job.nested else blank.size, seconds=self.steps.now() - start
        )
        if earlier is None or earlier.ranking is None or new.ranking is None:
            return new
        same = np.array_equal(new.ranking[: len(earlier.ranking)], earlier.ranking)
        return replace(new, supersedes=not same or not np.array_equal(new.subset, earlier.subset))  # type: ignore[arg-type]

    def _at_sizes(self, model: int, sizes: list[int]) -> Sequence[Record]:
        """The cell of the first of these sizes, and as many others as one step can give."""
        if not self.job.nested:
            sizes = sizes[:1]
        selection = self._selection(self.data, sizes[-1])
        if selection.failure:
            selection = self._selection(self.data, sizes[0])  # a shorter stored ranking may still serve
        if selection.failure:
            return [replace(self._cell(model, size), status=selection.failure.status) for size in sizes]
        if self._offers_prefixes(model) and model not in self.job.one_at_a_time:
            sizes = [size for size in sizes if selection.covers(size)]
        else:
            sizes = sizes[:1]
        return self._score([self._cell(model, size) for size in sizes], selection, sizes)

    def _at_auto(self, model: int) -> Sequence[Record]:
        """The cell of the selector's own subset or, if it has none, of the size that inner folds prefer."""
        blank = replace(self._cell(model, AUTO), judge=self.state.judge)
        candidates = self.data.auto_candidates
        if self.job.nested:
            selection = self._selection(self.data, 1)
            if selection.subset is not None:
                return self._score([self._cell(model, AUTO)], selection, None)
            if selection.failure:
                return [replace(blank, status=selection.failure.status)]
        asked = [candidates] if self.job.nested else [[size] for size in candidates]
        fits: list[list[Selection]] = []
        for inner in self.data.inner:
            fits.append([self._selection(inner, sizes[-1]) for sizes in asked])
            if faults := [fit.failure for fit in fits[-1] if fit.failure]:
                return [replace(blank, status=faults[0].status)]
        best = self._attempt([blank], model, partial(self._best_candidate, model, asked, fits))
        if isinstance(best, Failure):
            return [failed(blank, best)]
        self._finish([])
        selection = self._selection(self.data, candidates[best])
        if selection.failure:
            return [replace(blank, status=selection.failure.status)]
        return self._score([blank], selection, [candidates[best]])

    def _best_candidate(self, model: int, asked: Sequence[Sequence[int]], fits: list[list[Selection]]) -> int:
        """`fits` has, for each inner fold, a fit for each list of sizes in `asked`."""
        by_fold = []
        for inner, inner_fits in zip(self.data.inner, fits, strict=True):
            guess = self.task.uninformed(self.data.y, len(inner.test))
            answers = []
            for fit, sizes in zip(inner_fits, asked, strict=True):
                answers += [answer or guess for answer, _ in self._predict(model, inner, fit, sizes)]
            by_fold.append(answers)
        truths = [inner.y_test for inner in self.data.inner]
        return best_trial(self.task, self.metrics[self.state.judge], truths, list(zip(*by_fold, strict=True)))

    def _score(
        self, blanks: list[Cell], selection: Selection, sizes: Sequence[int] | None
    ) -> Sequence[Record]:
        """These cells, from these sizes of the selection's ranking or, with no sizes, from its own subset."""
        model = blanks[0].model
        answers = self._attempt(blanks, model, partial(self._predict, model, self.data, selection, sizes))
        if isinstance(answers, Failure):
            self.job.one_at_a_time.add(model)
            return [failed(blanks[0], answers)] if len(blanks) == 1 else []
        _, counts = _columns_and_counts(selection, sizes)
        cells = [
            replace(blank, n_features=count, seconds=seconds, prediction=answer)
            for blank, count, (answer, seconds) in zip(blanks, counts, answers, strict=True)
        ]
        return self._measured(cells) if self.fold.scored else cells

    def _offers_prefixes(self, model: int) -> bool:
        return offers_prefixes(self.state.prototype(model))

    def _predict(
        self, model: int, data: FoldData, selection: Selection, sizes: Sequence[int] | None
    ) -> list[Timed]:
        columns, counts = _columns_and_counts(selection, sizes)
        if len(columns) == 0:
            guess = self.task.uninformed(data.y, len(data.test)) if self.task.learns_chance else None
            return [(guess, 0.0)] * len(counts)
        self.state.get_ready(model, data)
        if sizes is None or not self._offers_prefixes(model):
            return [
                self._predict_subset(model, data, selection, np.sort(columns[:count])) for count in counts
            ]
        start = self.steps.now()
        columns = columns[: counts[-1]]
        ends = np.arange(1, len(columns) + 1)
        if selection.extracted is None:
            ends = np.cumsum(data.preparation.widths[columns])
        widths, position = np.unique(ends[np.array(counts) - 1], return_inverse=True)
        X, X_test = self._matrices(data, selection, columns, keep_sparse=False)
        answers = self.task.predict_prefixes(self.state.new(model, data), X, data.y, X_test, widths.tolist())
        seconds = (self.steps.now() - start) / len(counts)
        return [(answers[index], seconds) for index in position]

    def _predict_subset(self, model: int, data: FoldData, selection: Selection, columns: Columns) -> Timed:
        key = (data.part, model, columns.tobytes())
        shared = self.state.predicted if selection.extracted is None else {}
        if key not in shared:
            if len(shared) * len(data.test) * max(len(self.task.classes), self.task.starts) > _SHARED_VALUES:
                shared.clear()
            start = self.steps.now()
            estimator = self.state.new(model, data)
            X, X_test = self._matrices(data, selection, columns, takes_sparse(estimator))
            answer = self.task.fit_predict(estimator, X, data.y, X_test, data.groups)
            shared[key] = (answer, self.steps.now() - start)
        return shared[key]

    def _matrices(
        self, data: FoldData, selection: Selection, columns: Columns, keep_sparse: bool
    ) -> list[Any]:
        """The training rows and the test rows."""
        if selection.extracted is not None:
            values = selection.extracted.take(np.searchsorted(selection.kept, columns), axis=1)
            return np.split(values, [len(data.train)])
        is_everything = len(columns) == data.width and bool((np.diff(columns) > 0).all())
        wanted, scaled = None if is_everything else columns, self.state.setup.scale
        return [
            data.matrix(rows, wanted, scaled=scaled, keep_sparse=keep_sparse)
            for rows in (data.train, data.test)
        ]

    def _measured(self, cells: list[Cell]) -> Sequence[Record]:
        """The cells with their scores. Only the first metric can fail a cell, whose predictions stay."""
        predictions = [cell.prediction for cell in cells if cell.prediction is not None]
        if not predictions:
            return [replace(cell, status="ok", scores=self.fold.chance) for cell in cells]
        values = np.full((len(cells), len(self.metrics)), np.nan)
        scored = [replace(cell, status="ok", scores=row) for cell, row in zip(cells, values, strict=True)]
        is_outside = [metric.is_watched for metric in self.state.setup.metrics.values()]
        for index, metric in sorted(
            enumerate(self.metrics), key=lambda one: one[0] and 1 + is_outside[one[0]]
        ):
            if index and is_outside[index]:
                # Should it hang or crash, the scores so far stand.
                self.steps.emit(Step(scored, f"the metric {self._name_of(metric)}: "))
            found = self.steps.caught(partial(self._measure, metric, predictions), self.state.running(metric))
            if not isinstance(found, Failure):
                values[:, index] = found
            elif len(cells) > 1:
                return [record for cell in cells for record in self._measured([cell])]
            else:
                found = replace(found, cause=f"the metric {self._name_of(metric)}: {found.cause}")
                if index == 0:
                    return [failed(cells[0], found)]
                scored = [failed(scored[0], found)]
        return scored

    def _measure(self, metric: int, predictions: list[Prediction]) -> NDArray[np.float64]:
        values = self.metrics[metric].measure(self.data.y_test, predictions)
        if metric == self.state.judge and np.isnan(values).any():
            raise ContractError(f"it needs {self.metrics[metric].needs}, and the model gave none.")
        return values

    def _name_of(self, metric: int) -> str:
        return str(pickle.loads(self.state.setup.metrics[metric].pickled_spec))


def _columns_and_counts(selection: Selection, sizes: Sequence[int] | None) -> tuple[Any, list[int]]:
    """The ranking and how much of it each size takes or, with no sizes, the whole subset."""
    columns: Any = selection.subset if sizes is None else selection.ranking
    return columns, [min(size, len(columns)) for size in sizes or [len(columns)]]
