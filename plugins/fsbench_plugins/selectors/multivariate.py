"""Selectors that weigh a column against those already chosen, by information or by correlation."""

from collections.abc import Callable
from itertools import count, islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fsbench import rank_scores
from fsbench_plugins.declaring import SUPERVISED_TASKS, with_parameters
from fsbench_plugins.numerics.arrays import Floats
from fsbench_plugins.numerics.correlation import Correlations
from fsbench_plugins.numerics.entropy import BinnedTable, Bits, Codes, Columns
from fsbench_plugins.parameter_checks import require_between, require_count
from fsbench_plugins.selectors.information import BinnedSelector
from fsbench_plugins.selectors.multivariate_search import TIE, best_merit_subset, greedy_picks

Rescore = Callable[[int, Columns], Floats]
Closeness = Callable[[int, Columns], Floats]
"""Of one column to each of some others, from 0 to 1."""

LEAST_CORRELATION = 1e-3  # mRMR divides by it; the floor is that of mrmr-selection


@with_parameters
class _GreedyRanking(BinnedSelector):
    """Starts with the most informative column, then adds the best by `_criterion`.

    Bins are of equal frequency by default: MDL merges a column that says nothing alone into one bin,
    which would hide what it says in company. `relevance_` is each column's own information in bits.
    A numeric target is binned like a column.
    """

    tasks = SUPERVISED_TASKS
    _passes_per_pick = 2

    binning: str = "equal_frequency"

    @property
    def cuts_target(self) -> bool:
        return self.target_task == "regression"

    def fit(self, X: Any, y: Any, categorical: Any = None) -> Self:
        self.relevance_, varies, rescore = self._measure(X, y, categorical)
        by_relevance = rank_scores(self.relevance_, self.random_state)
        # A column of one bin is redundant with nothing, which would pass for a merit.
        varies = varies[by_relevance]
        picks = greedy_picks(by_relevance[varies], rescore)
        order = np.fromiter(islice(picks, self.n_features_to_select), dtype=np.intp)
        self.order_ = np.concatenate([order, by_relevance[~varies]]) if len(order) == varies.sum() else order
        return self

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        picks = min(self.n_features_to_select or columns, columns)
        counting = 1e-9 * self._passes_per_pick * picks * (columns - picks / 2) * (rows + 50)
        return super().estimate_seconds(rows, columns, classes) + counting

    def _measure(self, X: Any, y: Any, categorical: Any) -> tuple[Floats, NDArray[np.bool_], Rescore]:
        """Each column's relevance, whether it varies, and the criterion."""
        table, labels = self._bin(X, y, categorical)
        return table.information(labels, table.columns), table.entropies > 0, self._criterion(table, labels)

    def _criterion(self, table: BinnedTable, labels: Codes) -> Rescore:
        raise NotImplementedError


class Mrmr(_GreedyRanking):
    """Minimum redundancy, maximum relevance (Peng, Long and Ding, 2005): I(x; y) - mean I(x; chosen).

    For a numeric target it uses no bins, but Ding and Peng's (2005) quotient: the F statistic, which is then
    `relevance_`, over the mean absolute correlation with the chosen.
    """

    cuts_target = False
    _passes_per_pick = 1

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        if self.target_task != "regression":
            return super().estimate_seconds(rows, columns, classes)
        return _correlation_seconds(rows, columns, self.n_features_to_select or columns)

    def _measure(self, X: Any, y: Any, categorical: Any) -> tuple[Floats, NDArray[np.bool_], Rescore]:
        if self.target_task != "regression":
            return super()._measure(X, y, categorical)
        correlations = Correlations(X, y, categorical)
        relevance = correlations.f_statistics()
        mean_redundancy = _running_mean(
            lambda pick, left: np.maximum(correlations.between(pick, left), LEAST_CORRELATION), len(relevance)
        )

        def rescore(pick: int, left: Columns) -> Floats:
            redundancy = mean_redundancy(pick, left)
            quotients = np.where(redundancy < 1 - TIE, relevance[left] / redundancy, 0)  # 0 for a mere copy
            return np.asarray(np.log(quotients.clip(1e-20, 1e20)))  # so that ties are relative

        return relevance, correlations.varies, rescore

    def _criterion(self, table: BinnedTable, labels: Codes) -> Rescore:
        mean_redundancy = _running_mean(
            lambda pick, left: table.information(table.codes(pick), left), len(table.columns)
        )
        return lambda pick, left: self.relevance_[left] - mean_redundancy(pick, left)


def _correlation_seconds(rows: int, columns: int, picks: int) -> float:
    return 1e-3 + 5e-9 * rows * columns + min(picks, columns) * (4e-5 + 3e-10 * (rows + 50) * columns)


def _running_mean(measure: Rescore, columns: int) -> Rescore:
    """The mean of a measure over all the picks so far."""
    total, picks = np.zeros(columns), count(1)

    def mean(pick: int, left: Columns) -> Floats:
        total[left] += measure(pick, left)
        return total[left] / next(picks)

    return mean


class Jmi(_GreedyRanking):
    """Joint mutual information (Yang and Moody, 1999): the sum of I(x, s; y) over the chosen columns s."""

    def _criterion(self, table: BinnedTable, labels: Codes) -> Rescore:
        total = np.zeros(len(table.columns))

        def rescore(pick: int, left: Columns) -> Bits:
            # I(x, s; y) is I(x; y | s) plus I(s; y), which is the same for every x.
            total[left] += table.conditional_information(labels, table.codes(pick), left)
            return total[left]

        return rescore


class Cmim(_GreedyRanking):
    """Conditional mutual information maximisation (Fleuret, 2004): the least I(x; y | s) over chosen s."""

    def _criterion(self, table: BinnedTable, labels: Codes) -> Rescore:
        least = np.full(len(table.columns), np.inf)

        def rescore(pick: int, left: Columns) -> Bits:
            least[left] = np.minimum(
                least[left], table.conditional_information(labels, table.codes(pick), left)
            )
            return least[left]

        return rescore


class _CorrelationSubset(BinnedSelector):
    """Chooses its own subset by symmetric uncertainty (SU), and at least one column.

    `relevance_` is each column's SU with the class; `picks_` lists the subset in the order it was found.
    """

    subset_only = True
    _passes_per_class = 5  # a guess: the number of passes follows the size of the subset found

    def fit(self, X: Any, y: Any, categorical: Any = None) -> Self:
        self.relevance_, closeness = self._measure(X, y, categorical)
        by_relevance = rank_scores(self.relevance_, self.random_state)
        picks = self._search(closeness, by_relevance[self.relevance_[by_relevance] > 0])
        self.support_ = self._at_least_one(np.isin(np.arange(X.shape[1]), picks), by_relevance, X)
        self.picks_ = picks if len(picks) else np.flatnonzero(self.support_)
        return self

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        counting = 1e-9 * min(self._passes_per_class * classes, columns) * columns * (rows + 50)
        return super().estimate_seconds(rows, columns, classes) + counting

    def _measure(self, X: Any, y: Any, categorical: Any) -> tuple[Floats, Closeness]:
        """How close each column is to the target, and how close columns are to each other."""
        table, labels = self._bin(X, y, categorical)
        relevance = table.symmetric_uncertainty(labels, table.columns)
        return relevance, lambda column, others: table.symmetric_uncertainty(table.codes(column), others)

    def _search(self, closeness: Closeness, candidates: Columns) -> Columns:
        raise NotImplementedError


@with_parameters
class Fcbf(_CorrelationSubset):
    """The fast correlation-based filter (Yu and Liu, 2003).

    Of the columns whose SU with the class exceeds `threshold`, it drops each one that is at least as
    close to a stronger, kept column as to the class.
    """

    threshold: float = 0.0

    def check_parameters(self) -> None:
        super().check_parameters()
        require_between("threshold", self.threshold, 0, 1)

    def _search(self, closeness: Closeness, candidates: Columns) -> Columns:
        def rescore(pick: int, left: Columns) -> Bits:
            redundant = closeness(pick, left) >= self.relevance_[left] - TIE
            return np.where(redundant, -np.inf, self.relevance_[left])

        strong = candidates[self.relevance_[candidates] > self.threshold]
        return np.fromiter(greedy_picks(strong, rescore), dtype=np.intp)


@with_parameters
class Cfs(_CorrelationSubset):
    """Correlation-based feature selection (Hall, 1999): columns close to the class, far from one another.

    Best-first search, which ends after `patience` expansions without a gain. `merit_` is the result's merit.
    For a numeric target, closeness is the absolute correlation (Hall, 2000), without bins.
    """

    tasks = SUPERVISED_TASKS
    _passes_per_class = 25

    patience: int = 5

    def check_parameters(self) -> None:
        super().check_parameters()
        require_count("patience", self.patience)

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        if self.target_task != "regression":
            return super().estimate_seconds(rows, columns, classes)
        return _correlation_seconds(rows, columns, self._passes_per_class)

    def _measure(self, X: Any, y: Any, categorical: Any) -> tuple[Floats, Closeness]:
        if self.target_task != "regression":
            return super()._measure(X, y, categorical)
        correlations = Correlations(X, y, categorical)
        return np.sqrt(correlations.explained), correlations.between

    def _search(self, closeness: Closeness, candidates: Columns) -> Columns:
        def redundancy(member: int) -> Floats:
            return closeness(candidates[member], candidates)

        members, self.merit_ = best_merit_subset(self.relevance_[candidates], redundancy, self.patience)
        return candidates[members]
