"""The checks that selectors and models share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial.distance import cdist

from fsbench.checks.planted import PlantedData, plant, plant_numbers
from fsbench.checks.running import Check, DoesNotApply, Doubt
from fsbench.errors import ContractError
from fsbench.methods.traits import takes_sparse

SEEDS_PER_SIDE = 8
FALSE_ALARM_RATE = 0.001
CLASSES, NUMBERS, CLUSTERS = ("classification",), ("regression",), ("clustering",)
"""The tasks that a check is for."""


@dataclass(frozen=True)
class Answer:
    """What a fit concluded, in the order of the columns and classes before any reordering."""

    decisions: NDArray[np.float64]
    """The ranks of the columns, or indicators of the predicted classes or of the rows in one cluster."""
    values: NDArray[np.float64]
    """The scores or probabilities behind them, or the predicted numbers; empty if there are none."""

    def equals(self, other: "Answer") -> bool:
        return np.array_equal(self.decisions, other.decisions) and self.values_near(other, 1e-6)

    def values_near(self, other: "Answer", tolerance: float) -> bool:
        scale = np.abs(self.values[np.isfinite(self.values)]).max(initial=0)
        return self.values.shape == other.values.shape and np.allclose(
            self.values, other.values, rtol=tolerance, atol=0.1 * tolerance * scale, equal_nan=True
        )


class BaseSubject:
    """The method under test. `make` builds a new, unfitted one."""

    def __init__(self, make: Callable[[], Any], task: str) -> None:
        self.make, self.task = make, task

    def table(self, **options: Any) -> PlantedData:
        make_table = plant_numbers if self.task in NUMBERS else plant
        return make_table(getattr(self.make(), "wants_scaled", True), **options)

    def answer(self, table: PlantedData, seed: int = 0, method: Any = None) -> Answer:
        return self.answer_in_place(table.copy(), seed, self.make() if method is None else method)

    def answer_in_place(self, table: PlantedData, seed: int, method: Any) -> Answer:
        """Fit `method` on the table's own arrays."""
        raise NotImplementedError

    def without_units(self, answer: Answer) -> Answer:
        """The part of an answer that should not follow the unit of the target."""
        return answer

    def matters(self, first: list[Answer], second: list[Answer]) -> bool:
        """Whether two sets of answers differ by more than a solver's tolerance or a tie would explain."""
        raise NotImplementedError


def mean_shift(first: list[Answer], second: list[Answer]) -> NDArray[np.float64]:
    means = [np.mean([answer.decisions for answer in side], axis=0) for side in (first, second)]
    return np.asarray(np.abs(means[0] - means[1]))


def treats_alike(subject: BaseSubject, table: PlantedData, changed: PlantedData) -> bool:
    """Whether both tables get the same answer or, where the seed matters, the same spread of answers."""

    def answer(given: PlantedData, seed: int) -> Answer:
        found = subject.answer(given, seed)
        return found if table.unit == changed.unit else subject.without_units(found)

    if answer(table, 0).equals(answer(changed, 0)):
        return True
    first = [answer(table, seed) for seed in range(SEEDS_PER_SIDE)]
    second = [answer(changed, SEEDS_PER_SIDE + seed) for seed in range(SEEDS_PER_SIDE)]
    if len({answer.decisions.shape for answer in first + second}) > 1:
        return False
    return not subject.matters(first, second) or _energy_test(first, second) > FALSE_ALARM_RATE


def _energy_test(first: list[Answer], second: list[Answer]) -> float:
    """The exact p-value of the energy distance, over every way to deal the answers into two equal sets."""
    points = np.array([np.append(each.decisions, _bounded(each.values)) for each in first + second])
    deals = np.array(list(combinations(range(len(points)), len(first))))
    sides = np.full((len(deals), len(points)), -1.0)
    np.put_along_axis(sides, deals, 1.0, axis=1)
    energy = -((sides @ cdist(points, points)) * sides).sum(axis=1)
    return float(np.mean(energy >= energy[0] - 1e-9))


def _bounded(values: NDArray[np.float64]) -> NDArray[np.float64]:
    finite = np.where(np.isfinite(values), values, 0)
    return np.asarray(finite / (np.abs(finite).max(initial=0) or 1))


def _same_seed(subject: BaseSubject) -> None:
    table = subject.table()
    answers = [subject.answer(table) for _ in range(3)]
    if not all(answers[0].equals(answer) for answer in answers):
        raise ContractError(
            "fits with the same random_state gave different answers. Draw every random number from "
            "np.random.default_rng(self.random_state), pass that seed to any model inside, and keep nothing "
            "in class or module variables."
        )


def _input_untouched(subject: BaseSubject) -> None:
    table = subject.table()
    table.X[:] = 1.5 * table.X + 0.5  # or standardising in place would go unseen
    given = table.copy()
    subject.answer_in_place(given, 0, subject.make())
    for name, label in (("X", "X"), ("X_test", "the rows to predict")):
        if not np.array_equal(getattr(given, name), getattr(table, name)):
            raise ContractError(
                f"it wrote into {label}. Work on a copy, and write `X = X - mean` for `X -= mean`."
            )


def _no_state(subject: BaseSubject) -> None:
    table, other = subject.table(), subject.table(seed=1).with_columns(np.roll(np.arange(10), 2))
    other = replace(other, columns=table.columns)
    expected, method = subject.answer(table), subject.make()
    unrelated = subject.answer(other, 0, method)
    if not expected.equals(subject.answer(table, 0, method)):
        raise ContractError(
            "an earlier fit on other data changed the answer. Start every fit afresh: set each attribute "
            "anew, change no parameter, and keep nothing in class or module variables."
        )
    # An extractor may well make its columns in rank order, whatever the table.
    parts = [expected.values] if getattr(method, "extracts", False) else [expected.values, expected.decisions]
    is_detailed = any(len(np.unique(part)) > 5 for part in parts)
    if is_detailed and expected.equals(unrelated) and expected.equals(subject.answer(other, 1)):
        raise ContractError(
            "unrelated tables got the very same answer. Compute it from X in every fit, and cache nothing "
            "in class or module variables."
        )


def _column_order(subject: BaseSubject) -> None:
    table = subject.table()
    if not treats_alike(subject, table, table.with_columns(np.arange(table.width)[::-1])):
        raise ContractError(
            "the answer changed with the order of the columns, by more than the seed explains. Let no "
            "column's position count: break ties with fsbench.rank_scores(scores, self.random_state), and "
            "give models inside that seed, not a fixed one."
        )


def _several_classes(subject: BaseSubject) -> None:
    subject.answer(subject.table(counts=(24, 20, 16)))
    subject.answer(subject.table(counts=(20, 16, 12, 10, 2)))


def _label_spelling(subject: BaseSubject) -> None:
    table = subject.table(counts=(24, 20, 16))
    if not treats_alike(subject, table, table.with_classes_renamed()):
        raise ContractError(
            "the answer changed when the classes were renamed. The codes in y are names, not amounts: do "
            "no arithmetic on them, and treat every class alike, for example each against the rest."
        )


def _whole_numbers(subject: BaseSubject) -> None:
    table = subject.table()
    table = replace(table, y=np.round(2 * table.y))
    if not treats_alike(subject, table, replace(table, y=table.y + 2**-30)):
        raise ContractError(
            "it treats a target of whole numbers in another way than one with fractions. Do not guess the "
            "task from y: counts and ratings are amounts too. A selector can ask self.target_task."
        )


def _target_unit(subject: BaseSubject) -> None:
    table = subject.table()
    # Powers of two, which change no rounding.
    if not all(treats_alike(subject, table, table.in_other_unit(factor)) for factor in (2**10, 2**-10)):
        raise Doubt(
            "the answer changed with the unit of the target, so one setting will not suit every dataset. "
            "Divide y by its standard deviation before applying any threshold or penalty."
        )


def _wide_table(subject: BaseSubject) -> None:
    subject.answer(subject.table(counts=(9, 7), width=24))


def _groups(subject: BaseSubject) -> None:
    if not getattr(subject.make(), "uses_groups", False):
        raise DoesNotApply
    table = subject.table()
    subject.answer(replace(table, groups=np.arange(len(table.y)) // 5))


def _sparse_input(subject: BaseSubject) -> None:
    if not takes_sparse(subject.make()):
        raise DoesNotApply
    table = subject.table()
    floor = np.quantile(table.X, np.linspace(0.2, 0.8, table.width), axis=0).diagonal()
    X, X_test = np.maximum(table.X - floor, 0), np.maximum(table.X_test - floor, 0)
    stored = replace(table, X=sparse.csr_matrix(X), X_test=sparse.csr_matrix(X_test))
    if not treats_alike(subject, replace(table, X=X, X_test=X_test), stored):
        raise ContractError(
            "a sparse matrix and its dense copy got different answers. Count the zeros that are not stored, "
            "or set accepts_sparse = False."
        )


CONSTANT_ADVICE = "A column may hold one value in a training fold: do not divide by its spread."
REPEATABLE = ("output", "same seed")
# Asked for all columns, a selector that is wrongly declared nested may give one answer for every table.
_COMPARABLE = (*REPEATABLE, "nestedness")
STATELESS = (*_COMPARABLE, "no state")

SAME_SEED = Check("same seed", _same_seed)
CHECKS = (
    Check("input untouched", _input_untouched),
    Check("no state", _no_state, "A second fit of one object must start afresh.", _COMPARABLE),
    Check("column order", _column_order, needs=STATELESS),
    Check(
        "several classes",
        _several_classes,
        "y may hold any number of classes, some of only two rows: loop over np.unique(y).",
        tasks=CLASSES,
    ),
    Check("several clusters", _several_classes, "Allow any n_clusters, and small clusters.", tasks=CLUSTERS),
    Check("label spelling", _label_spelling, needs=(*STATELESS, "several classes"), tasks=CLASSES),
    Check("whole numbers", _whole_numbers, "y may hold few distinct values.", STATELESS, NUMBERS),
    Check("target unit", _target_unit, "y may be in any unit.", STATELESS, NUMBERS),
    Check(
        "wide table",
        _wide_table,
        "X may have few rows, and more columns than rows: regularise any matrix that is inverted, and cap "
        "counts of neighbours or folds.",
    ),
    Check("groups", _groups, "With uses_groups = True, fit gets groups=, one code per row or None."),
    Check("sparse input", _sparse_input, "Handle a CSR matrix, or set accepts_sparse = False.", STATELESS),
)
