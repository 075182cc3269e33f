"""Fits a selector on a fold, and says what it chose in terms of the user's columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fsbench.errors import ContractError
from fsbench.methods.contracts import FeatureSelector, fit_selector
from fsbench.methods.ranking import read_support
from fsbench.runner.fold_data import FoldData
from fsbench.store.records import Columns, Selection

# A ranking is stored this far beyond need, so that adding a larger size to the suite seldom refits.
_STORED_RANKS = 1_000


@dataclass(frozen=True)
class _Choice:
    """A fitted selector, and what it chose among the user's columns or, for an extractor, its new ones."""

    selector: FeatureSelector
    ranking: Any
    subset: Any


def select(make: Callable[[], FeatureSelector], data: FoldData, blank: Selection) -> Selection:
    """Fill in a Selection from a new selector that is asked for `blank.size` of the user's columns."""
    size, traits = blank.size, make()
    fitter = _Fitter(make, data, traits.handles_categorical)
    choice = fitter.for_every_size(size) if traits.fits_once else fitter.for_one_size(size)
    selector, ranking, subset = choice.selector, choice.ranking, choice.subset
    if ranking is None and not traits.subset_only:
        raise ContractError(
            "fit set only support_ here, so it has no ranking to cut to a size. Set scores_ or order_ on "
            "every table, or declare subset_only = True."
        )
    required = np.array(data.dataset.required, dtype=np.int32)
    if subset is not None:
        subset = _sorted_set(np.concatenate([required, subset]))
    exhaustive = True
    if ranking is not None:
        ranking = pd.unique(np.concatenate([required, ranking])).astype(np.int32)
        keeps_more = traits.fits_once and not traits.extracts
        ranking = ranking[: max(size, _STORED_RANKS) if keeps_more else size]
        available = selector._n_candidates if traits.extracts else data.width
        exhaustive = not traits.fits_once or len(ranking) in (0, available)
    fit = replace(blank, ranking=ranking, exhaustive=exhaustive, subset=subset, note=_note(selector))
    return replace(fit, extracted=_extract(selector, data, fit.kept)) if traits.extracts else fit


class _Fitter:
    """A selector may see a categorical column as several indicators, so it is asked for more than `size`."""

    def __init__(self, make: Callable[[], FeatureSelector], data: FoldData, sees_codes: bool) -> None:
        self._make, self._data = make, data
        self._widths = np.ones(data.width, dtype=int) if sees_codes else data.preparation.widths
        self._owners = np.repeat(np.arange(data.width), self._widths)

    def for_every_size(self, size: int) -> _Choice:
        choice, constant = self._fit(self._enough(size)), self._data.preparation.constant
        if choice.ranking is None or choice.selector.extracts or not constant[choice.ranking].any():
            return choice
        # A ranking that stops early may have given places to constant columns, which belong after all others.
        n_varying = int(np.count_nonzero(~constant))
        if np.count_nonzero(~constant[choice.ranking]) < min(size, n_varying):
            choice = self._fit(min(self._enough(size) + self._widths[constant].sum(), len(self._owners)))
        if choice.ranking is None:
            return choice
        varying = choice.ranking[~constant[choice.ranking]]
        return choice if len(varying) == n_varying else replace(choice, ranking=varying)

    def for_one_size(self, size: int) -> _Choice:
        ask = size
        while True:
            choice = self._fit(ask)
            picked = choice.selector.get_support(indices=True)
            count = len(picked if choice.selector.extracts else np.unique(self._owners[picked]))
            if count > size:
                raise ContractError(f"support_ keeps {count} columns, but n_features_to_select is {size}.")
            if count in (size, len(picked)) or ask >= self._enough(size):
                ranking = choice.subset if choice.ranking is None else choice.ranking[:size]
                return _Choice(choice.selector, ranking, subset=None)
            ask += size - count  # several of the chosen indicators belong to one column

    def _enough(self, size: int) -> int:
        """However indicators are ranked, this many of them belong to at least `size` columns."""
        return int(np.sort(self._widths)[-size:].sum())

    def _fit(self, ask: int) -> _Choice:
        selector, data = self._make(), self._data
        X = _matrix(selector, data, data.train)
        fit_selector(selector, X, data.y_shown, int(ask), data.groups, data.preparation.categorical.copy())
        ranking = selector.ranked_columns_
        support = read_support(selector, selector._n_candidates)
        subset: Any = None if support is None else np.flatnonzero(support)
        if not selector.extracts:
            ranking = None if ranking is None else pd.unique(self._owners[ranking])
            subset = None if subset is None else _sorted_set(self._owners[subset])
        return _Choice(selector, ranking, subset)


def _sorted_set(columns: Any) -> Columns:
    return np.flatnonzero(np.bincount(columns)).astype(np.int32)


def _matrix(selector: FeatureSelector, data: FoldData, rows: Any) -> Any:
    return data.matrix(
        rows,
        None,
        scaled=selector.wants_scaled,
        keep_sparse=selector.accepts_sparse,
        indicators=not selector.handles_categorical,
    )


def _extract(selector: FeatureSelector, data: FoldData, columns: Columns) -> Any:
    parts = [
        np.asarray(selector.extract(_matrix(selector, data, rows)), float) for rows in (data.train, data.test)
    ]
    values = np.concatenate([part[:, columns] for part in parts])
    if len(values) != len(data.train) + len(data.test) or not np.isfinite(values).all():
        raise ContractError("extract must give one row of finite numbers for each row of X.")
    return values


def _note(selector: FeatureSelector) -> str:
    scores = getattr(selector, "scores_", None)
    ranks_by_scores = scores is not None and getattr(selector, "order_", None) is None
    if ranks_by_scores and np.isnan(np.asarray(scores, float)).all():
        return "every score was NaN, so the order is a seeded shuffle"
    return ""
