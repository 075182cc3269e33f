"""Tries an outside selector on small planted tables, to learn what it has not declared."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from fsbench.methods import planted
from fsbench.methods.adapters.observing import observe
from fsbench.methods.adapters.selector import AdaptedSelector
from fsbench.methods.contracts import FeatureSelector, fit_selector
from fsbench.methods.planted import FEW, MANY, TrialTable
from fsbench.methods.seeding import globals_restored, seed_globals, seed_method

Make = Callable[[], FeatureSelector]


def try_selector(make: Make) -> dict[str, Any]:
    """What the trial shows, as JSON data; empty if it shows nothing. A "refusal" says why it cannot run."""
    selector = _with_answer(make(), {})
    if isinstance(selector, AdaptedSelector):
        return observe(selector.foreign())
    answer = try_inner_selectors(make)
    if "refusal" in answer or _is_built_in(selector):
        return answer
    for width in (planted.NARROW, planted.WIDE):
        with suppress(Exception, SystemExit), warnings.catch_warnings(action="ignore"), globals_restored():
            found = _SubclassTrial(lambda: _with_answer(make(), answer), width).answer()
            return answer | found | _joined_notes([answer, found])
    return answer


def apply_trial(selector: FeatureSelector, answer: Mapping[str, Any]) -> None:
    """Give a selector the traits that its trial showed. Afterwards, reading a trait fits nothing."""
    selector._keep_trial(answer)


def try_inner_selectors(make: Make) -> dict[str, Any]:
    """The part of an answer that concerns the selectors which this one holds."""
    outer = _with_answer(make(), {})

    def try_inner(place: int, method: Any) -> dict[str, Any]:
        if not isinstance(method, FeatureSelector):
            return {}
        return try_selector(lambda: _with_answer(make(), {}).inner_methods()[place])

    try:
        methods = outer.inner_methods()
    except Exception:  # its real fits will report this
        return {}
    answers = [try_inner(place, method) for place, method in enumerate(methods)]
    for answer in answers:
        if "refusal" in answer:
            return {"refusal": f"a selector inside it cannot run: {answer['refusal']}"}
        if answer.get("extracts") and _is_built_in(outer):
            return {"refusal": "a selector inside it makes new columns, so it cannot rank the given ones."}
    return {"inner": answers} | _joined_notes(answers, "Of a selector inside it: ") if any(answers) else {}


def _with_answer(selector: FeatureSelector, answer: Mapping[str, Any]) -> FeatureSelector:
    apply_trial(selector, answer)
    return selector


def _is_built_in(selector: FeatureSelector) -> bool:
    return type(selector).__module__.startswith("fsbench_plugins.")


def _joined_notes(answers: list[dict[str, Any]], start: str = "") -> dict[str, str]:
    notes = dict.fromkeys(start + answer["note"] for answer in answers if "note" in answer)
    return {"note": " ".join(notes)} if notes else {}


class _SubclassTrial:
    """A subclass has declared what its scores mean, so it may get a note but is never turned or refused."""

    def __init__(self, make: Make, width: int) -> None:
        self._make, self._width, self._declared = make, width, make()
        self._fitted = cache(self._fit)

    def answer(self) -> dict[str, Any]:
        answer: dict[str, Any] = {}
        notes, declared = [], self._declared
        only_subset = self._fitted(0, FEW).ranked_columns_ is None
        if declared.fits_once and not declared.subset_only:
            if self._depends_on_size():
                answer["nested"] = False
                notes.append(planted.NOT_NESTED)
            elif only_subset:
                answer["subset_only"] = True
        with suppress(Exception):  # what was learnt so far still holds
            if not declared.extracts:
                notes += self._doubts()
        return answer | {"note": " ".join(notes)} if notes else answer

    def _doubts(self) -> list[str]:
        if planted.ignores_the_table(lambda number: self._merit(number, FEW)):
            return [planted.POSITIONAL]
        if planted.beyond_chance(lambda n: 1 - planted.lead(self._merit(n, MANY), self._table(n))):
            return [planted.REVERSED]
        return []

    def _depends_on_size(self) -> bool:
        # The last table's columns are correlated, which is where the best few need not hold the best one.
        for number, sizes in ((0, (1, FEW, MANY)), (planted.TABLES, (1, 2, 5, self._width - 1))):
            largest = self._fitted(number, sizes[-1])
            if not all(_starts(self._fitted(number, size), largest, size) for size in sizes[:-1]):
                # A method that draws unseeded numbers disagrees even with itself.
                return _starts(self._fit(number, sizes[-1]), largest, sizes[-1])
        return False

    def _table(self, number: int) -> TrialTable:
        correlated = number == planted.TABLES
        return planted.trial_table(number, self._width, self._declared.wants_scaled, correlated)

    def _fit(self, number: int, size: int) -> FeatureSelector:
        seed_globals(number)
        table = self._table(number)
        selector = seed_method(self._make(), number)
        if selector.target_task == "clustering":
            selector.n_clusters = selector.n_clusters or int(table.y.max()) + 1
            return fit_selector(selector, table.X, None, size)
        return fit_selector(selector, table.X, table.y, size)

    def _merit(self, number: int, size: int) -> planted.Merit:
        fitted = self._fitted(number, size)
        scores, order = getattr(fitted, "scores_", None), getattr(fitted, "order_", None)
        return planted.merit_of(self._width, scores, order, fitted.get_support())


def _starts(small: Any, large: Any, size: int) -> bool:
    """Whether the fit for a larger size would have served this one."""
    if small.ranked_columns_ is None or large.ranked_columns_ is None:
        return np.array_equal(small.get_support(), large.get_support())
    same_start = np.array_equal(small.ranked_columns_[:size], large.ranked_columns_[:size])
    return same_start and np.array_equal(small._own_subset, large._own_subset)
