"""Selectors made of other selectors: one on many subsamples, or many on one table."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone

from fsbench import fit_selector, inner_folds, seed_method
from fsbench_plugins.declaring import EVERY_TASK, with_parameters
from fsbench_plugins.numerics.arrays import Floats, Integers
from fsbench_plugins.numerics.scaling import Standardiser
from fsbench_plugins.parameter_checks import require_between, require_choice, require_count
from fsbench_plugins.selectors.build_and_fit import build_selector
from fsbench_plugins.selectors.model_based import ModelBased

AGGREGATES = {
    "mean": lambda ranks: -ranks.mean(axis=0),
    "median": lambda ranks: -np.median(ranks, axis=0),
    "min": lambda ranks: -ranks.min(axis=0),
    "reciprocal": lambda ranks: (1 / (60 + ranks)).sum(axis=0),
}


def merits(fitted: Any) -> Floats:
    """A fitted selector's view of each column, higher is better. What it cannot tell apart stays tied."""
    merit = np.full(fitted.n_features_in_, -np.inf)
    if fitted.ranked_columns_ is None:
        merit[fitted.get_support()] = 0
    elif getattr(fitted, "order_", None) is None:
        merit = np.fmax(merit, fitted.scores_)
    elif fitted.nested:
        merit[fitted.ranked_columns_] = -np.arange(len(fitted.ranked_columns_))
    else:
        merit[fitted.get_support()] = 0
    return merit


def _trait(name: str, combine: Any = any) -> Any:
    return property(lambda self: combine(getattr(member, name) for member in self.inner_methods()))


@with_parameters
class StabilitySelection(ModelBased):
    """How often `selector` puts a column among its best `n_per_subsample`, over halves of the rows.

    After Meinshausen and Bühlmann (2010), with the complementary pairs of Shah and Samworth (2013).
    `scores_` holds the frequencies and `support_` those at `threshold` or above; mean rank settles ties.
    """

    tasks = EVERY_TASK
    uses_groups = True
    wants_scaled = _trait("wants_scaled")
    handles_categorical = _trait("handles_categorical")

    selector: Any = None
    n_pairs: int = 25
    n_per_subsample: int | str = "auto"
    threshold: float = 0.6

    @property
    def uses_labels(self) -> bool:  # type: ignore[override]
        """Where there is a target, the halves are stratified by it."""
        return self.target_task != "clustering" or self.inner_methods()[0].uses_labels

    def inner_methods(self) -> list[Any]:
        coarse_lasso = {"use": "lasso", "params": {"n_penalties": 25}}
        return [build_selector(coarse_lasso if self.selector is None else self.selector, self)]

    def check_parameters(self) -> None:
        super().check_parameters()
        require_count("n_pairs", self.n_pairs)
        require_between("threshold", self.threshold, 0, 1)
        require_count("n_per_subsample", self.n_per_subsample, "auto")

    def fit(self, X: Any, y: Any = None, groups: Any = None, categorical: Any = None) -> Self:
        (selector,), size = self.inner_methods(), self._size(*X.shape)
        groups = None if groups is None else np.asanyarray(groups)
        chosen, rank_sum = np.zeros((2, X.shape[1]))

        def rank(columns: Integers) -> Integers:
            for rows, seed in self._halves(np.zeros(len(X), dtype=int) if y is None else y, groups):
                target, subjects = (None if whole is None else whole[rows] for whole in (y, groups))
                fitted = fit_selector(
                    seed_method(clone(selector), seed), X[rows], target, size, subjects, categorical
                )
                chosen[fitted.get_support()] += 1
                rank_sum[:] += rankdata(-merits(fitted))
            return columns[np.lexsort((rank_sum[columns], -chosen[columns]))]

        self.order_ = self._rank_varying(X, y, rank)
        self.scores_ = chosen / (2 * self.n_pairs)
        self.support_ = self.scores_ >= self.threshold
        return self

    def _halves(self, y: Any, groups: Any) -> Iterator[tuple[Integers, int]]:
        groups = None if groups is None else np.asarray(groups)  # nothing is tested, so time does not matter
        for seed in np.random.default_rng(self._seed()).integers(2**31 - 2, size=self.n_pairs).tolist():
            yield from zip(inner_folds(y, groups, 2, seed)[0], (seed, seed + 1), strict=True)

    def _size(self, rows: int, width: int) -> int:
        wanted = (
            min((0.8 * width) ** 0.5, rows / 4) if self.n_per_subsample == "auto" else self.n_per_subsample
        )
        return min(max(1, int(wanted)), width)

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        (selector,) = self.inner_methods()
        selector.n_features_to_select = self._size(rows, columns)
        return float(2 * self.n_pairs * (2e-3 + selector.estimate_seconds(rows // 2 + 1, columns, classes)))


@with_parameters
class Ensemble(ModelBased):
    """The ranks that several selectors give each column, combined by `aggregate`.

    Each member gets the table as its traits ask, and is asked for `depth` columns; those it leaves
    unranked share the remaining ranks. A member that is not nested is asked for the wanted size.
    """

    tasks = EVERY_TASK
    wants_scaled = False
    handles_categorical = True
    nested = _trait("nested", all)
    uses_labels = _trait("uses_labels")
    uses_groups = _trait("uses_groups")

    selectors: Sequence[Any] = ("anova", "relieff", "random_forest")
    aggregate: str = "mean"
    depth: int = 200

    def inner_methods(self) -> list[Any]:
        if not isinstance(self.selectors, list | tuple) or not self.selectors:
            raise ValueError(f"selectors must be a list of selectors, not {self.selectors!r}.")
        return [build_selector(spec, self) for spec in self.selectors]

    def check_parameters(self) -> None:
        super().check_parameters()
        require_count("depth", self.depth)
        require_choice("aggregate", self.aggregate, *AGGREGATES)

    def fit(self, X: Any, y: Any = None, groups: Any = None, categorical: Any = None) -> Self:
        categorical = np.zeros(X.shape[1], dtype=bool) if categorical is None else np.asarray(categorical)
        seed, ranks = self._seed(), []
        for place, member in enumerate(self.inner_methods()):
            table, source = _prepared_for(member, X, categorical)
            size = self.depth if member.nested else self.n_features_to_select or max(1, X.shape[1] // 2)
            own_seed = (seed + place) % 2**31
            fitted = fit_selector(
                seed_method(member, own_seed), table, y, min(size, len(source)), groups, categorical
            )
            merit = np.full(X.shape[1], -np.inf)
            np.maximum.at(merit, source, merits(fitted))
            ranks.append(rankdata(-merit))
        self.ranks_ = np.array(ranks)
        self.scores_ = AGGREGATES[self.aggregate](self.ranks_)  # type: ignore[no-untyped-call]
        return self

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        members = self.inner_methods()
        for member in members:
            member.n_features_to_select = min(self.depth, columns)
        return float(sum(member.estimate_seconds(rows, columns, classes) for member in members))


def _prepared_for(member: Any, X: Floats, categorical: Any) -> tuple[Floats, Integers]:
    """The table as the member's traits ask for it, and the column of X behind each of its columns."""
    if member.wants_scaled:
        standardise = Standardiser(X)
        X = np.where(categorical, X, standardise.widen(standardise(X)))
    if member.handles_categorical or not categorical.any():
        return X if member.wants_scaled else X.copy(), np.arange(X.shape[1])
    blocks = [
        column[:, None] == np.unique(column) if is_category else column[:, None]
        for column, is_category in zip(X.T, categorical, strict=True)
    ]
    return np.hstack(blocks, dtype=float), np.repeat(np.arange(len(blocks)), [b.shape[1] for b in blocks])
