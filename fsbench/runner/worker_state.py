"""What a worker keeps from one batch to the next: built methods, open datasets and the latest fold."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache, partial
from typing import Any

import numpy as np
from scipy import sparse

from fsbench.data.dataset import Dataset
from fsbench.hashing.fingerprint import describe, seed_from
from fsbench.methods.building import make_metric, make_preprocessor, make_selector, make_tunable_model
from fsbench.methods.preprocessing import OnColumns
from fsbench.methods.seeding import copy_for_fit
from fsbench.methods.traits import warm_up
from fsbench.methods.trial import apply_trial
from fsbench.plan.own_splits import training_rows
from fsbench.runner.fold_data import FoldData
from fsbench.runner.messages import FoldSetup, RunSetup, StepsById
from fsbench.runner.preparation import Matrix
from fsbench.runner.steps import PreprocessingError, Steps
from fsbench.runner.watcher import Watcher
from fsbench.tasks.prediction import Prediction


class WorkerState:
    """Methods go by their ids in the store, which no two share. So do metrics."""

    def __init__(
        self,
        setup: RunSetup,
        open_dataset: Callable[[int], Dataset],
        steps: Steps,
        watcher: Watcher | None = None,
    ) -> None:
        self.setup, self.steps, self.watcher = setup, steps, watcher
        self.judge = next(iter(setup.metrics))
        self._methods = setup.methods
        self._watched = {id_ for id_, method in self._methods.items() if method.is_watched}
        self._open_dataset = lru_cache(maxsize=1)(open_dataset)
        self._prototypes: dict[int, Any] = {}
        self._warm: set[int] = set()
        self._fold: tuple[int, FoldData] | None = None
        self.predicted: dict[tuple[int, int, bytes], tuple[Prediction, float]] = {}
        """The latest fold's predictions and their cost, by part, model and subset: selectors often agree."""

    def running(self, method: int) -> AbstractContextManager[None]:
        """What is read inside is an input of this method."""
        if self.watcher is None or method not in self._watched:
            return nullcontext()
        return self.watcher.running(method)

    def fold_data(self, fold: FoldSetup) -> FoldData:
        if self._fold is None or self._fold[0] != fold.id:
            dataset = self._open_dataset(fold.dataset)
            train = training_rows(dataset, fold.test)
            self._fold = (
                fold.id,
                FoldData(
                    dataset, train, fold.test, fold.seed, preprocess=self.preprocessing(fold.preprocess)
                ),
            )
            self.predicted.clear()
        return self._fold[1]

    def preprocessing(self, steps: StepsById) -> Callable[[FoldData], Matrix] | None:
        return partial(self._preprocessed, steps) if steps else None

    def _preprocessed(self, steps: StepsById, data: FoldData) -> Matrix:
        raw = data.dataset.X
        train, test = (
            raw[rows].toarray() if sparse.issparse(raw) else raw[rows] for rows in (data.train, data.test)
        )
        has_gaps = bool(np.isnan(train.sum() + test.sum()))
        for method, columns in steps:
            with self.preprocessor_running(method):
                step = OnColumns(self.new(method, data), columns, has_gaps)
                train = step.fit_transform(train, data.y_shown)
                test = step.transform(test) if len(test) else test
        X = np.zeros(raw.shape)
        X[data.train], X[data.test] = train, test
        return X

    @contextmanager
    def preprocessor_running(self, method: int) -> Iterator[None]:
        try:
            with self.running(method):
                self.warm_up(method)
                yield
        except Exception as error:
            name = pickle.loads(self._methods[method].pickled_spec).name
            raise PreprocessingError(f"the step {name} failed: {error}") from error

    def prototype(self, method: int) -> Any:
        """The unfitted method. The driver has already built it once."""
        if method not in self._prototypes:
            with self.running(method):
                self._prototypes[method] = built = self.build(method)
                if self.watcher and method in self._watched:
                    self.watcher.add_code(vars(built) if method in self.setup.metrics else built)
        return self._prototypes[method]

    def build(self, method: int) -> Any:
        setup = self._methods[method]
        spec = pickle.loads(setup.pickled_spec)
        if method in self.setup.metrics:
            return make_metric(self.setup.task_type, spec)
        if method in self.setup.preprocessors:
            return make_preprocessor(spec.use, spec.params)
        if method in self.setup.models:
            return make_tunable_model(self.setup.task_type, spec, self.prototype(self.judge))
        selector = make_selector(spec.use, self.setup.task_type.name, **spec.params)
        if setup.trial is not None:
            apply_trial(selector, setup.trial)
        return selector

    def warm_up(self, method: int) -> None:
        """Do the one-off work that a step should not be charged for."""
        if method in self._warm:
            return
        with self.steps.untimed():
            prototype = self.prototype(method)
            if self.watcher and method in self._watched:
                self.watcher.mention(describe(prototype))
            warm_up(prototype)
            self._warm.add(method)

    def get_ready(self, method: int, data: FoldData) -> None:
        self.warm_up(method)
        if "preparation" not in vars(data):
            with self.steps.untimed():
                _ = data.preparation

    def new(self, method: int, data: FoldData) -> Any:
        """A copy to fit. All methods share a fold's seed, so variants differ only by their settings."""
        seed = seed_from(data.seed, self._methods[method].seed_salt)
        return copy_for_fit(self.prototype(method), seed, data.task, data.y)
