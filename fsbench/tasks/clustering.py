"""The task of finding the classes without being told them. Only the metrics see the labels."""

from collections.abc import Callable, Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from fsbench.errors import ContractError, InputError
from fsbench.tasks.classification.metric_trials import class_trials
from fsbench.tasks.classification.task import Classification
from fsbench.tasks.fitting import SEED_NAMES, parts
from fsbench.tasks.metric import Metric, Trial
from fsbench.tasks.prediction import Output, Prediction
from fsbench.tasks.task import Target


@dataclass(frozen=True)
class Clustering(Classification):
    """It reads its target as classification does."""

    name = "clustering"
    model_kind = "clusterer"
    default_models = ("kmeans",)
    default_metrics = ("nmi",)
    selector_tasks = ("clustering", "classification")
    holds_out_rows = False
    starts = 20

    @classmethod
    def check_parameters(cls, model: Any, given: Collection[str]) -> None:
        if (count := _count_parameter(model)) in given:
            raise InputError(
                f"{count} is set to each dataset's number of classes. Remove it here.", at=(count,)
            )

    @classmethod
    def metric_of(cls, function: Callable[[Any, Any], Any]) -> Metric:
        metric = super().metric_of(function)
        if any(_follows_numbering(metric, trial) for trial in islice(class_trials(), 3)):
            raise InputError(
                "this metric changes when the clusters are numbered in another order. Choose one that does "
                "not, such as cluster_accuracy, nmi or ari."
            )
        return metric

    @classmethod
    def output_of(cls, model: Any) -> Output:
        return "labels"

    def adapt_parameters(self, method: Any, y: Target) -> None:
        if getattr(method, "n_clusters", 0) is None:
            method.n_clusters = len(self.classes)

    def adapt_metric(self, metric: Metric) -> Metric:
        return replace(metric, function=partial(_over_starts, metric), batched=True)

    def fit_predict(self, model: Any, X: Any, y: Target, X_test: Any, groups: Any = None) -> Prediction:
        if count := _count_parameter(innermost := _innermost(model)):
            setattr(innermost, count, len(self.classes))
        found = [_clusters(_for_start(model, start), X.copy()) for start in range(self.starts)]
        return Prediction("labels", np.column_stack(found), None)

    def predict_prefixes(
        self, model: Any, X: Any, y: Target, X_test: Any, widths: Sequence[int]
    ) -> list[Prediction]:
        return [self.fit_predict(model, X[:, :width], y, None) for width in widths]

    def uninformed(self, y: Target, rows: int) -> Prediction:
        return Prediction("labels", np.zeros((rows, self.starts), dtype=np.int32), None)


def _follows_numbering(metric: Metric, trial: Trial) -> bool:
    found = trial.right.labels
    try:
        return not np.isclose(*metric.measure_stacked(trial.y, np.array([found, found.max() - found])))
    except Exception:  # it may be written for another number of classes
        return False


def _innermost(model: Any) -> Any:
    """The clusterer at the end of pipelines and inside searches."""
    inner = model.steps[-1][1] if hasattr(model, "steps") else getattr(model, "estimator", None)
    return model if inner is None or _count_parameter(model) else _innermost(inner)


def _count_parameter(model: Any) -> str:
    return next((name for name in ("n_clusters", "n_components") if hasattr(model, name)), "")


def _for_start(model: Any, start: int) -> Any:
    """A copy with the next seed. One that draws from a global generator moves on by itself."""
    model = deepcopy(model)
    for part in parts(model):
        for name in SEED_NAMES:
            if isinstance(seed := getattr(part, name, None), Integral):
                setattr(part, name, (int(seed) + start) % 2**32)
            elif isinstance(seed, np.random.RandomState):
                seed.seed(seed.randint(2**31) + start)
    return model


def _clusters(model: Any, X: Any) -> Target:
    found = np.asarray(model.fit_predict(X) if hasattr(model, "fit_predict") else model.fit(X).predict(X))
    if found.shape != (X.shape[0],) or found.dtype.kind not in "biuf" or not (found % 1 == 0).all():
        raise ContractError(f"fit_predict must give a whole cluster number for each of {X.shape[0]} rows.")
    return np.unique(found, return_inverse=True)[1].astype(np.int32)


def _over_starts(metric: Metric, y: Target, clusters: Target) -> Any:
    """From (predictions, rows, starts), each prediction's mean or standard deviation."""
    values = np.array([metric.measure_stacked(y, np.ascontiguousarray(one.T)) for one in clusters])
    return (values - values[:, :1]).std(axis=1, ddof=1) if metric.is_spread else values.mean(axis=1)
