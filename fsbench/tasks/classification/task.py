"""The task of predicting classes. Its target is class codes, numbered by first appearance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from fsbench.data.dataset import Dataset
from fsbench.data.guards.concern import Concern
from fsbench.data.table import Factor, Table
from fsbench.errors import InputError
from fsbench.registry import Kind
from fsbench.tasks.classification import choosing, codes, labels, predicting
from fsbench.tasks.classification.metric_trials import class_trials
from fsbench.tasks.metric import Metric
from fsbench.tasks.prediction import Output, Prediction
from fsbench.tasks.splits import Rows
from fsbench.tasks.task import Target, Task
from fsbench.text import first_few, quote


@dataclass(frozen=True)
class Classification(Task):
    name = "classification"
    model_kind: ClassVar[Kind] = "classifier"
    default_models: ClassVar[tuple[str, ...]] = ("knn", "naive_bayes", "logistic")
    default_metrics = ("balanced_accuracy",)
    target_noun = "class labels"
    value_noun = "label"
    stratum_noun = "class"
    dataset_task = "classification"
    selector_tasks: ClassVar[tuple[str, ...]] = ("classification",)

    classes: tuple[str, ...]
    positive: str | None = None

    @classmethod
    def suggest_targets(cls, table: Table) -> str:
        return labels.likely_targets(table)

    @classmethod
    def unlabelled_rows(cls, table: Table, column: Factor, missing: list[str] | None) -> Rows:
        return labels.unlabelled_rows(table, column, missing)

    @classmethod
    def read_target(cls, table: Table, column: Factor) -> tuple[Self, Target]:
        column = labels.tidy_labels(table, column)
        labels.check_classes(table, column)
        return cls(tuple(column.levels)), column.codes

    def stray_labels(self, table: Table, name: str, y: Target, vouched_for: bool) -> list[Concern]:
        return labels.strays(table, Factor(name, y, list(self.classes)), vouched_for)

    @classmethod
    def choose_classes(cls, table: Table, column: Factor, wanted: Any, strict: bool) -> tuple[Rows, Factor]:
        return choosing.choose_classes(table, column, wanted, strict)

    def with_positive(self, label: str) -> Self:
        return replace(self, positive=choosing.find_positive(label, self.classes))

    def take_rows(self, y: Target, rows: Rows) -> tuple[Self, Target]:
        taken = Factor("", y, list(self.classes)).take(rows)
        return replace(self, classes=tuple(taken.levels)), taken.codes

    @classmethod
    def of_target(cls, y: Target) -> Self:
        return cls(tuple(map(str, range(y.max() + 1))))

    def match_target(self, table: Table, column: Factor, source: str) -> Target:
        return labels.match_classes(table, column, self.classes, source)

    def summarise_target(self, name: str, y: Target) -> dict[str, Any]:
        sizes = dict(zip(self.classes, self._counts(y).tolist(), strict=True))
        named = {} if self.positive is None else {"positive": self.positive}
        return {"classes": len(self.classes), "target": name, "class_sizes": sizes, **named}

    def describe_target(self, y: Target) -> dict[str, str]:
        sizes = (f"{quote(name)} {size:,}" for name, size in zip(self.classes, self._counts(y), strict=True))
        named = {} if self.positive is None else {"positive": quote(self.positive)}
        return {"classes": f"{len(self.classes):,} ({first_few(sizes, 12, quoted=False)})", **named}

    def strata(self, y: Target, folds: int = 2) -> Rows:
        return y

    def check_splits(self, dataset: Dataset, tests: Sequence[Rows]) -> None:
        everything = self._counts(dataset.y)
        sides = [("train on", everything - self._counts(dataset.y[test])) for test in tests]
        sides.append(("test on", self._counts(dataset.y[np.concatenate(tests)])))
        for side, counts in sides:
            if np.count_nonzero(counts) < 2:
                absent = self.classes[int(np.argmin(counts))]
                unit = "rows" if dataset.groups is None else "groups"
                raise InputError(
                    f"a split of {dataset.name} leaves fewer than two classes to {side}: class {absent!r} "
                    f"has too few {unit} for it. Add {unit} of that class, or change `cv`."
                )

    def varies(self, y: Target) -> bool:
        return bool(np.ptp(y) > 0)

    def can_score(self, y: Target) -> bool:
        return bool(self._counts(y).all())

    @classmethod
    def output_of(cls, model: Any) -> Output:
        return predicting.output_of(model)

    def adapt_parameters(self, method: Any, y: Target) -> None:
        present = np.flatnonzero(self._counts(y)).tolist()
        codes.follow_class_codes(method, self.classes, present, self.positive)

    def adapt_metric(self, metric: Metric) -> Metric:
        return codes.recoded_metric(metric, self.classes, self.positive)

    @classmethod
    def metric_of(cls, function: Callable[[Any, Any], Any]) -> Metric:
        return Metric.of_function(function, cls.name, class_trials())

    def fit_predict(self, model: Any, X: Any, y: Target, X_test: Any, groups: Any = None) -> Prediction:
        return predicting.fit_predict(model, X, y, X_test, len(self.classes), groups)

    def predict_prefixes(
        self, model: Any, X: Any, y: Target, X_test: Any, widths: Sequence[int]
    ) -> list[Prediction]:
        return predicting.predict_prefixes(model, X, y, X_test, len(self.classes), widths)

    def uninformed(self, y: Target, rows: int) -> Prediction:
        shares = self._counts(y) / len(y)
        commonest = np.full(rows, shares.argmax(), dtype=np.int32)
        return Prediction("probabilities", commonest, np.tile(shares, (rows, 1)))

    def _counts(self, y: Target) -> Rows:
        return np.bincount(y, minlength=len(self.classes))
