"""Boruta (Kursa and Rudnicki, 2010): keep the columns that keep beating shuffled copies of the table."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr
from scipy.stats import false_discovery_control, rankdata
from sklearn.utils import gen_batches

from fsbench_plugins.declaring import SUPERVISED_TASKS, with_parameters
from fsbench_plugins.numerics.arrays import Floats, Integers
from fsbench_plugins.numerics.forest import Forest, class_target, number_target
from fsbench_plugins.numerics.forest_growth import Rules, draw
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.numerics.lanes import LANES
from fsbench_plugins.parameter_checks import require_between, require_count
from fsbench_plugins.selectors.importances import ColumnWeigher
from fsbench_plugins.selectors.model_based import AroundModel, fit_seconds, without_unit

CONFIRMED, TENTATIVE, REJECTED = 1, 0, -1
FEWEST_SHADOWS = 5

WeighWithShadows = Callable[[Integers, Integers, int], Floats]
"""From the columns in play, those to make shadows of and a seed, to the importances of both."""


@with_parameters
class Boruta(AroundModel):
    """Each round, a column scores a hit if it outweighs every shadow; a binomial test on the hits decides.

    `support_` holds the confirmed columns and `decisions_` 1, 0 or -1 for confirmed, tentative or rejected.
    The weights come from a forest on binned columns unless `classifier` or `regressor` names a model. One
    without weights is judged by permutation importance, on the best `candidates` columns by `screen`.
    """

    tasks = SUPERVISED_TASKS

    n_estimators: int | str = "auto"
    max_depth: int = 5
    max_iter: int = 100
    alpha: float = 0.05
    candidates: int = 50

    def check_parameters(self) -> None:
        super().check_parameters()
        for name in ("max_depth", "max_iter", "candidates"):
            require_count(name, getattr(self, name))
        require_count("n_estimators", self.n_estimators, "auto")
        require_between("alpha", self.alpha, 0, 1)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self.decisions_, self.n_iter_ = np.full(X.shape[1], REJECTED), 0
        y = without_unit(y)

        def rank(columns: Integers) -> Integers:
            if self._model_spec() is None:
                return self._run_rounds(columns, self._forest_weigher(X, y))
            weigh = ColumnWeigher(self._model, y, groups)
            most = len(columns) if weigh.has_own_weights(X[:, columns[:2]]) else self.candidates
            if most < len(columns):
                columns = self._screened(X, y, groups, columns, most, self._seed())

            def weigh_with_shadows(playing: Integers, shadowed: Integers, seed: int) -> Floats:
                shadows = np.random.default_rng(seed).permuted(X[:, shadowed], axis=0)
                return weigh(np.hstack([X[:, playing], shadows]), seed)

            return np.concatenate([self._run_rounds(columns[:most], weigh_with_shadows), columns[most:]])

        self.order_ = self._rank_varying(X, y, rank)
        self.support_ = self.decisions_ == CONFIRMED
        return self

    def _forest_weigher(self, X: Floats, y: Any) -> WeighWithShadows:
        bins = quantile_bins(X)
        target = number_target(y) if self.target_task == "regression" else class_target(y)

        def weigh_with_shadows(playing: Integers, shadowed: Integers, seed: int) -> Floats:
            table = bins[np.concatenate([playing, shadowed])]
            shuffle_each(table[len(playing) :], seed)
            rules = Rules(int(len(table) ** 0.5), int(min(self.max_depth, len(y))), min_leaf=1, binned=True)
            trees = self._trees(len(table))
            return Forest(table.astype(np.float32), target, rules, trees, seed + 1).importances

        return weigh_with_shadows

    def _trees(self, width: int) -> int:
        return max(100, int(4 * width**0.5)) if self.n_estimators == "auto" else int(self.n_estimators)

    def _run_rounds(self, columns: Integers, weigh_with_shadows: WeighWithShadows) -> Integers:
        """Run the rounds. Ranks by decision, then by the rounds survived, then by total importance."""
        rng = np.random.default_rng(self._seed())
        decisions, hits, rounds = np.zeros((3, len(columns)), dtype=np.int64)
        importance = np.zeros(len(columns))
        while self.n_iter_ < self.max_iter and (decisions == TENTATIVE).any():
            self.n_iter_ += 1
            playing = np.flatnonzero(decisions != REJECTED)
            shadowed = np.resize(columns[playing], max(len(playing), FEWEST_SHADOWS))
            weights = weigh_with_shadows(columns[playing], shadowed, int(rng.integers(2**31 - 1)))
            real, shadows = weights[: len(playing)], weights[len(playing) :]
            hits[playing] += real > shadows.max()
            importance[playing] += real
            rounds[playing] += 1
            verdicts = judge(hits[playing], self.n_iter_, self.alpha)
            decisions[playing] = np.where(decisions[playing] == TENTATIVE, verdicts, CONFIRMED)
        self.decisions_[columns] = decisions
        return columns[np.lexsort((-importance, -rounds, -decisions))]

    def warm_up(self) -> None:
        super().warm_up()
        Boruta(max_iter=1).fit(np.eye(2), [0, 1])

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        # Most columns go in the first ten rounds; how many stay for the others depends on the data.
        stages = [(min(10, self.max_iter), 2 * columns), (max(0, self.max_iter - 10), 2 * min(columns, 150))]
        if self._model_spec() is not None:
            classifier = self._model()
            return sum(rounds * fit_seconds(classifier, rows, width, classes) for rounds, width in stages)
        split = self.max_depth * 1e-9 * rows + min(2**self.max_depth, rows / 8) * 2e-8
        return float(sum(rounds * self._trees(width) * width**0.5 * split for rounds, width in stages)) + 0.02


def judge(hits: Integers, rounds: int, alpha: float) -> Integers:
    """Test hits against coin tosses: Benjamini-Hochberg over the columns, Bonferroni over the rounds."""

    def is_rare(at_most: Integers) -> Any:
        p = bdtr(at_most, rounds, 0.5)
        return (false_discovery_control(p) <= alpha) & (p <= alpha / rounds)

    return np.asarray(CONFIRMED * is_rare(rounds - hits) + REJECTED * is_rare(hits))


def quantile_bins(X: Floats) -> NDArray[np.uint8]:
    """Each value's sixteenth of its column by mid-rank, shape (columns, rows)."""
    bins = np.empty(X.shape[::-1], dtype=np.uint8)
    for block in gen_batches(X.shape[1], max(1, 2**17 // len(X))):
        bins[block] = (rankdata(np.ascontiguousarray(X[:, block].T), axis=1) - 0.5) * (LANES / len(X))
    return bins


@kernel()
def shuffle_each(bins: NDArray[np.uint8], seed: int) -> None:
    """Shuffle every column on its own, in place."""
    state = np.full(1, seed, dtype=np.uint64)
    for column in bins:
        for row in range(len(column) - 1, 0, -1):
            other = draw(state, row + 1)
            column[row], column[other] = column[other], column[row]
