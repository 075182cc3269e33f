"""The checks of a classifier, a regressor or a clusterer."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from fsbench.checks import common
from fsbench.checks.common import CLASSES, NUMBERS, STATELESS, Answer, BaseSubject, mean_shift
from fsbench.checks.planted import TARGET_MEAN, PlantedData
from fsbench.checks.running import Check, DoesNotApply, Doubt
from fsbench.errors import ContractError
from fsbench.methods.seeding import seed_method
from fsbench.methods.traits import offers_prefixes
from fsbench.tasks.by_name import TASKS
from fsbench.tasks.clustering import Clustering
from fsbench.tasks.prediction import Prediction
from fsbench.tasks.task import Task

# Tied votes and tied splits move a few predictions in any model.
HARMLESS_SHARE = 0.1


class Subject(BaseSubject):
    """A subclass reads the predictions of one kind of model."""

    def task_on(self, table: PlantedData) -> Task:
        return TASKS[self.task].of_target(table.y)

    def answer_in_place(self, table: PlantedData, seed: int, method: Any) -> Answer:
        model = _reseeded(method, seed)
        return self.read(
            self.task_on(table).fit_predict(model, table.X, table.y, table.X_test, table.groups), table
        )

    def matters(self, first: list[Answer], second: list[Answer]) -> bool:
        return self.shift(first, second) > HARMLESS_SHARE

    def read(self, predicted: Prediction, table: PlantedData) -> Answer:
        raise NotImplementedError

    def shift(self, first: list[Answer], second: list[Answer]) -> float:
        """How far the mean answer moved, where 1 is all the way."""
        raise NotImplementedError

    def judge_easy_table(self) -> None:
        """Raise if its answer shows that it gives its output in the wrong form."""
        raise NotImplementedError

    def prefix_agrees(self, predicted: Prediction, table: PlantedData) -> bool:
        """Whether a fit on this table would have predicted the same."""
        return np.allclose(self.read(predicted, table).values, self.answer(table).values, atol=1e-4)


class ClassifierSubject(Subject):
    def read(self, predicted: Prediction, table: PlantedData) -> Answer:
        values = np.empty(0) if predicted.scores is None else predicted.scores[:, np.argsort(table.classes)]
        return Answer(np.eye(len(table.classes))[table.classes[predicted.labels]], values)

    def shift(self, first: list[Answer], second: list[Answer]) -> float:
        return float(mean_shift(first, second).max(axis=1).mean())

    def judge_easy_table(self) -> None:
        answer = self.answer(table := self.table())
        for guesses in (answer.decisions, answer.values):
            if len(guesses) and np.mean(guesses.argmax(axis=1) == table.y_test) < 0.25:
                raise ContractError(
                    "it is wrong far more often than a coin on an easy table. The columns of predict_proba "
                    "follow classes_, and a decision value above 0 means the second class."
                )

    def prefix_agrees(self, predicted: Prediction, table: PlantedData) -> bool:
        expected, scores = self.answer(table), np.asarray(predicted.scores)
        agrees = not len(expected.values) or np.allclose(scores, expected.values, atol=1e-4)
        return agrees and not ((scores * expected.decisions).sum(axis=1) < scores.max(axis=1) - 2e-4).any()


class RegressorSubject(Subject):
    def read(self, predicted: Prediction, table: PlantedData) -> Answer:
        return Answer(np.empty((len(predicted.labels), 0)), predicted.labels / table.unit - TARGET_MEAN)

    def shift(self, first: list[Answer], second: list[Answer]) -> float:
        means = [np.mean([answer.values for answer in side], axis=0) for side in (first, second)]
        return float(np.abs(means[0] - means[1]).mean())

    def judge_easy_table(self) -> None:
        table = self.table()
        values, truth = self.answer(table).values, table.y_test - TARGET_MEAN
        if np.ptp(values) > 1e-9 and np.corrcoef(values, truth)[0, 1] < -0.5:
            raise ContractError("its predictions fall as the target rises on an easy table. Check its signs.")
        if np.mean((values - truth) ** 2) > 3 * truth.var():
            raise Doubt(
                "it does far worse than the mean on an easy table. y is neither centred nor scaled: fit an "
                "intercept, and predict in the units of y."
            )


class _OneStart(Clustering):
    starts = 1


class ClustererSubject(Subject):
    def task_on(self, table: PlantedData) -> Task:
        return _OneStart.of_target(table.y)

    def read(self, predicted: Prediction, table: PlantedData) -> Answer:
        """Which rows are together, whatever their cluster's number."""
        return Answer((predicted.labels == predicted.labels.T).astype(float), np.empty(0))

    def shift(self, first: list[Answer], second: list[Answer]) -> float:
        return float(mean_shift(first, second).mean())

    def judge_easy_table(self) -> None:
        table = self.table()
        table = replace(table, X=0.3 * table.X + table.y[:, None])
        if adjusted_rand_score(table.y, self.answer(table).decisions.argmax(axis=1)) < 0.2:
            raise Doubt(
                "it does not find two clusters that lie far apart. Give a number for each row, in the order "
                "of X, and take the count from an attribute called n_clusters or n_components."
            )


SUBJECTS = {"classifier": ClassifierSubject, "regressor": RegressorSubject, "clusterer": ClustererSubject}


def _reseeded(model: Any, seed: int) -> Any:
    if hasattr(model, "random_state"):
        model.random_state = seed
    return seed_method(model, seed)


def _output(subject: Subject) -> None:
    subject.answer(subject.table().with_columns([4]))
    subject.judge_easy_table()


def _constant_columns(subject: Subject) -> None:
    table = subject.table()
    table.X[:, [0, 5]] = 0
    subject.answer(table)
    subject.answer(table.with_columns([0, 4]))


def _rows_apart(subject: Subject) -> None:
    table = subject.table()
    rows = np.flatnonzero(table.y_test <= np.quantile(table.y_test, 0.25))[:7]
    together, apart = subject.answer(table), subject.answer(replace(table, X_test=table.X_test[rows]))
    expected = Answer(
        together.decisions[rows], together.values[rows] if len(together.values) else np.empty(0)
    )
    if not (np.array_equal(expected.decisions, apart.decisions) and expected.values_near(apart, 1e-3)):
        raise ContractError(
            "a row's prediction depends on the other rows being predicted, which leaks the test fold. "
            "Learn every mean, scale and threshold in fit."
        )


def _prefixes(subject: Subject) -> None:
    if not offers_prefixes(subject.make()):
        raise DoesNotApply
    table = subject.table(counts=(24, 20, 16))
    for widths in ([1, 2, 5, 10], [5]):
        given = table.copy()
        model = _reseeded(subject.make(), 0)
        stack = subject.task_on(table).predict_prefixes(model, given.X, given.y, given.X_test, widths)
        if not (np.array_equal(given.X, table.X) and np.array_equal(given.X_test, table.X_test)):
            raise ContractError("predict_prefixes wrote into its arguments. Work on copies.")
        for width, predicted in zip(widths, stack, strict=True):
            if not subject.prefix_agrees(predicted, table.with_columns(np.arange(width))):
                raise ContractError(
                    f"asked for widths {widths}, predict_prefixes differs at {width} from fit and "
                    "predict_proba, or predict, on that many leading columns. Make them agree, or remove "
                    "predict_prefixes."
                )


_PREDICTING = (*CLASSES, *NUMBERS)
# A clusterer and its table are copied for each start, and it gets no groups.
_NOT_FOR_CLUSTERERS = ("input untouched", "no state", "groups")

CHECKS = (
    Check(
        "output",
        _output,
        "It gets a float matrix of one column or more, and class codes, numbers or, to cluster, no y.",
        needs=(),
    ),
    common.SAME_SEED,
    *(replace(one, tasks=_PREDICTING) if one.name in _NOT_FOR_CLUSTERERS else one for one in common.CHECKS),
    Check("constant columns", _constant_columns, common.CONSTANT_ADVICE),
    Check("rows apart", _rows_apart, "Allow any number of rows to predict.", STATELESS, _PREDICTING),
    Check(
        "prefixes",
        _prefixes,
        "predict_prefixes(X_train, y_train, X_test, widths) is called on an unfitted object.",
        (*STATELESS, "several classes"),
        _PREDICTING,
    ),
)
