"""Searches that add or drop columns by what a model makes of them."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from fsbench import inner_folds
from fsbench_plugins.declaring import SUPERVISED_TASKS, with_parameters
from fsbench_plugins.numerics.arrays import Floats, Integers
from fsbench_plugins.parameter_checks import require_between, require_choice, require_count
from fsbench_plugins.selectors.build_and_fit import fit_copy, is_numeric
from fsbench_plugins.selectors.importances import ColumnWeigher
from fsbench_plugins.selectors.model_based import AroundModel, fit_seconds, without_unit
from fsbench_plugins.selectors.svm_rfe_solver import ShrinkingSvm
from fsbench_plugins.selectors.wrapper_folds import BayesFold, KnnFold, RidgeFold, fold_type

HALVE_ABOVE = 256

Score = Callable[[Integers, Integers, bool], Floats]


def sizes_on_the_way_down(width: int, step: float | str) -> list[int]:
    """How many columns remain at each round of an elimination. The wanted size plays no part."""
    sizes = [width]
    while sizes[-1] > 1:
        left = sizes[-1]
        if isinstance(step, str):
            dropped = min(left // 2, left - HALVE_ABOVE) if left > HALVE_ABOVE else left // 10
        else:
            dropped = int(step * left if step < 1 else step)
        sizes.append(max(1, left - max(1, dropped)))
    return sizes


def eliminate(columns: Integers, worth: Callable[[Integers], Floats], step: float | str) -> Integers:
    """The columns, last dropped first. Of two that are worth the same, the later in `columns` goes."""
    remaining, dropped = columns, []
    for size in sizes_on_the_way_down(len(columns), step)[1:]:
        best_first = np.argsort(-worth(remaining), kind="stable")
        dropped.append(remaining[best_first[size:]])
        remaining = remaining[np.sort(best_first[:size])]
    return np.concatenate([remaining, *dropped[::-1]])


def _check_step(step: Any) -> None:
    if step != "auto" and not (isinstance(step, int | float) and step > 0 and (step < 1 or step % 1 == 0)):
        raise ValueError(f"step must be 'auto', a share below 1 or a whole number of columns, not {step!r}.")


@with_parameters
class SvmRfe(AroundModel):
    """Recursive feature elimination: fit, drop the columns of least weight, and fit again.

    The model is a linear SVM with cost `C` unless `classifier` or `regressor` names another. One without
    weights is judged by permutation importance, on the best `candidates` columns by `screen`.
    """

    tasks = SUPERVISED_TASKS

    C: float = 1.0
    step: float | str = "auto"

    def check_parameters(self) -> None:
        super().check_parameters()
        _check_step(self.step)
        require_count("candidates", self.candidates)
        if not (isinstance(self.C, int | float) and 0 < self.C < np.inf):
            raise ValueError(f"C must be a number above 0, not {self.C!r}.")

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        y = without_unit(y)
        self.order_ = self._rank_varying(X, y, partial(self._rank, X, y, groups))
        return self

    def _rank(self, X: Floats, y: Any, groups: Any, columns: Integers) -> Integers:
        if self._model_spec() is None:
            svm = ShrinkingSvm(X, y, self.C)
            # Single precision makes copies of a column tie, whatever the rounding in the solver.
            return eliminate(columns, lambda left: svm.squared_weights(left).astype(np.float32), self.step)
        seed, weigh = self._seed(), ColumnWeigher(self._model, y, groups)
        most = len(columns) if weigh.has_own_weights(X[:, columns[:2]]) else self.candidates
        columns = self._screened(X, y, groups, columns, most, seed)
        ranked = eliminate(columns[:most], lambda left: weigh(X[:, left], seed), self.step)
        return np.concatenate([ranked, columns[most:]])

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        sizes = sizes_on_the_way_down(columns, self.step)
        if self._model_spec() is not None:
            model = self._model()
            return sum(fit_seconds(model, rows, size, classes) for size in sizes)
        machines = 1 if classes == 2 else classes / 4  # few rows lie near the margin of one class in many
        machines = 2 if self.target_task == "regression" else machines
        return sum(machines * (1e-3 + 2e-10 * rows * size * (20 + min(rows, size))) for size in sizes)


@with_parameters
class _Sequential(AroundModel):
    """A search that scores subsets on inner folds."""

    tasks = SUPERVISED_TASKS
    default_models: ClassVar = {"classification": "naive_bayes", "regression": "ridge"}

    scoring: str | None = None
    cv: int = 5

    def check_parameters(self) -> None:
        super().check_parameters()
        require_count("cv", self.cv)
        require_between("cv", self.cv, 2)
        require_count("candidates", self.candidates)
        if self.scoring is not None:
            require_choice("scoring", self.scoring, *self._scorings())

    def _scorings(self) -> tuple[str, ...]:
        """The default comes first."""
        return ("mse", "r2") if self.target_task == "regression" else ("balanced_accuracy", "accuracy")

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        y, groups = without_unit(y), None if groups is None else np.asanyarray(groups)

        def rank(columns: Integers) -> Integers:
            columns = self._screened(X, y, groups, columns, self.candidates, self._seed())
            pool = self.candidates_ = columns[: self.candidates]
            found = pool[self._search(len(pool), self._scorer(X[:, pool], y, groups))]
            return np.concatenate([found, columns[len(pool) :]]) if len(found) == len(pool) else found

        self.order_ = self._rank_varying(X, y, rank)
        return self

    def _search(self, width: int, score: Score) -> Integers:
        raise NotImplementedError

    def _scorer(self, X: Floats, y: Any, groups: Any) -> Score:
        model = self._model(self._seed())
        folds = []
        for train, test in inner_folds(y, groups, self.cv, self._seed()):
            fit = partial(fit_copy, model, groups=None if groups is None else groups[train])
            folds.append(fold_type(model)(model, fit, X[train], y[train], X[test], y[test]))
        scoring = self.scoring or self._scorings()[0]

        def score(chosen: Integers, changes: Integers, adding: bool) -> Floats:
            means = np.mean([fold.scores(chosen, changes, adding, scoring) for fold in folds], axis=0)
            # Copies of a column tie, whatever the rounding in a regressor.
            return np.asarray(means.round(11) if is_numeric(y) else means)

        return score

    def warm_up(self) -> None:
        super().warm_up()
        if fold_type(self._model()) in (BayesFold, KnnFold):
            search = Forward(classifier=self.classifier, regressor=self.regressor, cv=2)
            search.for_task(self.target_task).fit(np.eye(4), [0, 0, 1, 1])

    def _seconds(self, subsets: list[tuple[int, int]], rows: int, classes: int, adding: bool) -> float:
        """The time to score these (count, width) of subsets."""
        model = self._model()
        count, kind = sum(count for count, _ in subsets), fold_type(model)
        if kind is BayesFold:
            return 0.03 + count * rows * (5e-9 + 1.5e-9 * classes)
        if kind is RidgeFold:
            widest = max(count for count, _ in subsets)
            return 0.02 + self.cv * widest**2 * (1e-10 * rows + 2e-8 * len(subsets))
        if kind is KnnFold and adding:
            return 0.01 + 3e-7 * count * rows + sum((5e-9 + 3e-10 * width) * rows**2 for _, width in subsets)
        return sum(self.cv * count * fit_seconds(model, rows, width, classes) for count, width in subsets)


class Forward(_Sequential):
    """Forward selection: add the column that gives the best inner cross-validated score, again and again.

    The search covers the best `candidates` columns by `screen`, whose order also settles ties.
    """

    def _search(self, width: int, score: Score) -> Integers:
        chosen, left = np.empty(0, dtype=np.int64), np.arange(width)
        while len(chosen) < min(self.n_features_to_select or width, width):
            best = int(np.argmax(score(chosen, left, True))) if len(left) > 1 else 0
            chosen, left = np.append(chosen, left[best]), np.delete(left, best)
        return chosen

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        width = min(columns, self.candidates)
        picks = range(min(self.n_features_to_select or width, width))
        return self._seconds([(width - pick, pick + 1) for pick in picks], rows, classes, True)


@with_parameters
class Backward(_Sequential):
    """Backward elimination: drop the columns whose absence leaves the best inner cross-validated score.

    The search starts from the best `candidates` columns by `screen`, whose order also settles ties.
    """

    step: float | str = "auto"

    def check_parameters(self) -> None:
        super().check_parameters()
        _check_step(self.step)

    def _search(self, width: int, score: Score) -> Integers:
        return eliminate(np.arange(width), lambda left: -score(left, left, False), self.step)

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        sizes = sizes_on_the_way_down(min(columns, self.candidates), self.step)
        return self._seconds([(size, size) for size in sizes], rows, classes, False)
