"""Chooses among settings by cross-validation inside the training rows."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if

from fsbench.methods.contracts import Method
from fsbench.methods.parameters import check_parameters
from fsbench.methods.seeding import seed_method
from fsbench.methods.traits import estimate_seconds, takes_sparse, warm_up
from fsbench.tasks.fitting import fit_model
from fsbench.tasks.metric import Metric
from fsbench.tasks.prediction import Prediction
from fsbench.tasks.splits import Split, inner_folds
from fsbench.tasks.task import Target, Task

INNER_FOLDS = 3


def _all_offer(method: str) -> Any:
    return available_if(lambda tuned: all(hasattr(candidate, method) for candidate in tuned.candidates))


class Tuned(Method):
    """Fits whichever candidate model scores best on pooled inner folds. A tie goes to the first."""

    uses_groups = True

    def __init__(
        self, candidates: Sequence[Any], metric: Metric, task_type: type[Task], random_state: Any = None
    ) -> None:
        self.candidates = candidates
        self.metric = metric
        self.task_type = task_type
        self.random_state = random_state

    @property
    def accepts_sparse(self) -> bool:  # type: ignore[override]
        return all(map(takes_sparse, self.candidates))

    def check_parameters(self) -> None:
        for candidate in self.candidates:
            check_parameters(candidate)

    def warm_up(self) -> None:
        for candidate in self.candidates:
            warm_up(candidate)

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        once = sum(estimate_seconds(candidate, rows, columns, classes) for candidate in self.candidates)
        return INNER_FOLDS * once

    def fit(self, X: Any, y: Target, groups: Any = None) -> Self:
        task = self.task_type.of_target(y)
        splits = learnable_folds(task, y, groups, self.random_state)

        def predict(candidate: Any, split: Split) -> Prediction:
            train, test = split
            inner_groups = None if groups is None else groups[train]
            return task.fit_predict(self._new(candidate), X[train], y[train], X[test], inner_groups)

        trials = [[predict(candidate, split) for split in splits] for candidate in self.candidates]
        self.best_index_ = best_trial(task, self.metric, [y[test] for _, test in splits], trials)
        self.best_ = fit_model(self._new(self.candidates[self.best_index_]), X, y, groups)
        return self

    def _new(self, candidate: Any) -> Any:
        return seed_method(deepcopy(candidate), self.random_state)

    def __getattr__(self, name: str) -> Any:
        """Once fitted, it has what the chosen model has learnt, such as `classes_`."""
        if "best_" in vars(self) and (name == "score" or (name.endswith("_") and not name.startswith("_"))):
            return getattr(self.best_, name)
        raise AttributeError(name)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = self.task_type.model_kind
        return tags

    def _checked_fit(self, fit: Callable[[Any, Any], object], X: Any, y: Any) -> None:
        fit(X, y)  # each candidate checks its own input

    def predict(self, X: Any) -> Any:
        return self.best_.predict(X)

    @_all_offer("predict_proba")
    def predict_proba(self, X: Any) -> Any:
        return self.best_.predict_proba(X)

    @_all_offer("decision_function")
    def decision_function(self, X: Any) -> Any:
        return self.best_.decision_function(X)


def candidates_of(model: Any) -> Sequence[Any]:
    """The models that the user named: those that a tuned one chooses among, or else the model itself."""
    return model.candidates if isinstance(model, Tuned) else [model]


def learnable_folds(task: Task, y: Target, groups: Any, random_state: Any) -> list[Split]:
    """The inner folds whose training rows have something to learn."""
    splits = inner_folds(task.strata(y), groups, INNER_FOLDS, random_state)
    return [(train, test) for train, test in splits if task.varies(y[train])]


def best_trial(
    task: Task, metric: Metric, truths: Sequence[Target], trials: Sequence[Sequence[Prediction]]
) -> int:
    """Which trial's predictions, one for each inner fold, score best when pooled; the first, among equals."""
    if not truths or not task.varies(y := np.concatenate(truths)):
        return 0  # too few rows to tell trials apart
    values = np.array([metric.measure(y, [Prediction.joined(trial)])[0] for trial in trials])
    merit = np.nan_to_num(values if metric.greater_is_better else -values, nan=-np.inf)
    return int(np.argmax(merit >= merit.max() - 1e-12 * abs(merit.max())))
