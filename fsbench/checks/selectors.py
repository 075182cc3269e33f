"""The checks of a selector."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone

from fsbench.checks import common
from fsbench.checks.common import (
    CLASSES,
    CLUSTERS,
    NUMBERS,
    REPEATABLE,
    STATELESS,
    Answer,
    BaseSubject,
    mean_shift,
)
from fsbench.checks.planted import INFORMATIVE, PlantedData
from fsbench.checks.running import Check, DoesNotApply, Doubt
from fsbench.errors import ContractError
from fsbench.methods.contracts import fit_selector
from fsbench.methods.ranking import read_support

TIE_TRIALS = 6


class Subject(BaseSubject):
    def fitted(self, table: PlantedData, size: int | None = None, seed: int = 0) -> Any:
        return self._fit(self.make(), table.copy(), size, seed)

    def _fit(self, selector: Any, table: PlantedData, size: int | None, seed: int) -> Any:
        """Fit as a run does. By default, for a whole ranking or, if subsets are not nested, three columns."""
        selector.random_state = seed
        size = size or (table.width if selector.nested else 3)
        categorical = np.isin(np.arange(table.width), table.categorical)
        if self.task not in CLUSTERS:
            return fit_selector(selector, table.X, table.y, size, table.groups, categorical)
        selector.n_clusters = selector.n_clusters or len(table.classes)
        return fit_selector(selector, table.X, None, size, table.groups, categorical)

    def answer_in_place(self, table: PlantedData, seed: int, method: Any) -> Answer:
        selector = self._fit(method, table, None, seed)
        merit, values = selector.get_support().astype(float), np.empty(0)
        if selector.ranked_columns_ is not None and selector.nested:
            merit[selector.ranked_columns_] = np.arange(len(selector.ranked_columns_), 0, -1)
        if getattr(selector, "order_", None) is None and getattr(selector, "scores_", None) is not None:
            values = np.asarray(selector.scores_, dtype=float)
            if np.isnan(values).all():
                raise ContractError(
                    f"every score is NaN on a table of {len(table.y)} rows, {table.width} columns and "
                    f"{len(np.unique(table.y))} values of the target. Look for a division by zero "
                    "that spreads to all columns."
                )
            merit = np.fmax(values.astype(np.float32), -np.inf)  # equal up to rounding is a tie
        ranks = rankdata(-merit)
        if (subset := read_support(selector, len(merit))) is not None:
            ranks = ranks + len(merit) * ~subset
        back = np.arange(len(merit)) if selector.extracts else np.argsort(table.columns)
        return Answer(ranks[back], values[back] if len(values) else values)

    def without_units(self, answer: Answer) -> Answer:
        return Answer(answer.decisions, np.empty(0))

    def matters(self, first: list[Answer], second: list[Answer]) -> bool:
        return bool(mean_shift(first, second).max() > 1) or not first[0].values_near(second[0], 0.01)


def _output(subject: Subject) -> None:
    table = subject.table()
    subject.answer(table)
    for size in (1, 4):
        selector = subject.fitted(table, size)
        kept = selector.transform(table.X_test.copy())
        if selector.subset_only and selector.ranked_columns_ is not None:
            raise ContractError(
                "it declares subset_only, yet sets scores_ or order_. Remove one or the other."
            )
        if not selector.fits_once and kept.shape[1] > size:
            raise ContractError(
                f"asked for {size} columns, support_ keeps {kept.shape[1]}. With nested = False, keep "
                "n_features_to_select of them."
            )
        if len(kept) != len(table.X_test) or not np.isfinite(kept).all():
            raise ContractError("extract must give one row of finite numbers for each row of X.")


def _parameters(subject: Subject) -> None:
    selector = subject.make()
    clone(selector)
    selector.warm_up()
    if not 0 <= (seconds := selector.estimate_seconds(100, 20, 3)) < np.inf:
        raise ContractError(f"estimate_seconds gave {seconds!r}. Return a number of seconds, 0 or more.")


def _constant_columns(subject: Subject) -> None:
    table = subject.table()
    table.X[:, [0, 5]] = 0 if subject.make().wants_scaled else (0, 3.7)
    subject.answer(table)
    selector = subject.fitted(table, 2)
    chosen = selector.get_support()
    if not selector.extracts and not chosen.all() and chosen[[0, 5]].any():
        raise ContractError(
            "it chose a constant column ahead of ones that vary. Leave out those with np.ptp(X, axis=0) == "
            "0; np.argmax and np.argsort both take a NaN for the largest value."
        )


def _nestedness(subject: Subject) -> None:
    if not subject.make().nested or subject.make().subset_only:
        raise DoesNotApply
    for table in (subject.table(), subject.table(seed=1)):
        fits = [(size, subject.fitted(table, size)) for size in (1, 3, 6, table.width)]
        for (size, small), (larger, large) in pairwise(fits):
            if small.ranked_columns_ is None or large.ranked_columns_ is None:
                agree = np.array_equal(small.get_support(), large.get_support())
            else:
                agree = np.array_equal(small.ranked_columns_[:size], large.ranked_columns_[:size])
            if not agree:
                raise ContractError(
                    f"its choice of {size} is not the start of its ranking of {larger} columns, so one fit "
                    "cannot serve every size. Set nested = False, or give order_ best first whatever "
                    "n_features_to_select is."
                )


def _use_of_labels(subject: Subject) -> None:
    table = subject.table()
    reads_labels = not subject.answer(table).equals(subject.answer(table.with_labels_shuffled()))
    if reads_labels and not subject.make().uses_labels:
        raise ContractError("it declares uses_labels = False, yet y changes its answer. Remove that line.")
    # Only a method that looks at the labels can be expected to prefer the columns that predict them.
    if reads_labels and not subject.make().extracts:
        answers = (subject.answer(subject.table(seed=seed)).decisions for seed in range(3))
        if all(ranks[list(INFORMATIVE)].min() > np.median(ranks) for ranks in answers):
            raise ContractError(
                "the columns that predict the target came last on three tables. Higher scores_ are better "
                "and order_ is best first: negate p-values, errors and ranks."
            )


def _signal(subject: Subject) -> None:
    table = subject.table()
    if subject.make().extracts or subject.answer(table).equals(subject.answer(table.with_labels_shuffled())):
        raise DoesNotApply
    ranks = np.array([subject.answer(subject.table(seed=seed)).decisions for seed in range(3)])
    noise = np.median(np.delete(ranks, INFORMATIVE, axis=1), axis=1)
    for column, trend in zip(INFORMATIVE, ("rises", "falls"), strict=False):
        if (ranks[:, column] > noise).all():
            raise ContractError(
                f"a column with which the target {trend} came behind most of the noise on three tables. "
                "y holds amounts, not class codes, and a negative effect counts as much as a positive one."
            )


def _ties(subject: Subject) -> None:
    """Each column is given twice. A fair method prefers the earlier copy about half of the time."""
    table = subject.table()
    selector = subject.fitted(table)
    if selector.extracts or getattr(selector, "order_", None) is None:
        raise DoesNotApply
    doubled = replace(table.with_columns(np.tile(np.arange(8), 2)), columns=np.arange(16))
    leads: list[float] = []
    for seed in range(TIE_TRIALS):
        earlier, later = subject.answer(doubled, seed).decisions.reshape(2, -1)
        leads += np.sign(earlier - later)[earlier != later].tolist()
        if len(set(leads)) > 1:
            return
    if len(leads) >= 2 * TIE_TRIALS:
        raise Doubt(
            "between two copies of a column, position always decides, which flatters the method on tables "
            "that are sorted by usefulness. Build order_ with fsbench.rank_scores(scores, self.random_state)."
        )


def _categorical_columns(subject: Subject) -> None:
    if not subject.make().handles_categorical:
        raise DoesNotApply
    table = replace(subject.table(), categorical=(1, 2))
    table.X[:, 1:3] = (rankdata(table.X[:, 1:3], axis=0) - 1) * 3 // len(table.y)
    subject.answer(table)


CHECKS = (
    Check(
        "output",
        _output,
        "fit(X, y) gets a float matrix and class codes, numbers in regression or None in clustering, with "
        "groups= and categorical= if it declares uses_groups and handles_categorical.",
        needs=(),
    ),
    Check(
        "parameters",
        _parameters,
        "__init__ must store each argument unchanged under its own name; warm_up and estimate_seconds are "
        "called before any fit.",
        needs=(),
    ),
    common.SAME_SEED,
    Check("nestedness", _nestedness, "Allow any n_features_to_select from 1 to all columns.", REPEATABLE),
    *common.CHECKS,
    Check("constant columns", _constant_columns, common.CONSTANT_ADVICE),
    Check(
        "use of labels",
        _use_of_labels,
        "Allow for labels that no column predicts.",
        STATELESS,
        (*CLASSES, *NUMBERS),
    ),
    Check("signal", _signal, needs=(*STATELESS, "use of labels"), tasks=NUMBERS),
    Check("ties", _ties, "A table may hold two copies of a column.", (*STATELESS, "column order")),
    Check(
        "categorical columns",
        _categorical_columns,
        "With handles_categorical = True, fit gets integer codes and their mask as categorical=.",
    ),
)
