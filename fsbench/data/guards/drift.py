"""Finds columns that drift while the label comes in runs. The neighbours in time then tell a row's label."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from fsbench.data.guards.concern import OR_INDEPENDENT, Concern, option
from fsbench.data.guards.pairs import Pairs, comes_in_runs, sorted_rows
from fsbench.data.guards.sample import Sample
from fsbench.data.guards.targets import Numbers
from fsbench.data.single_column import date_readings, packed_readings
from fsbench.data.split_columns import ROW_ORDER
from fsbench.data.table import Factor, Floats, Indices
from fsbench.text import quote

_FEWEST_TIMES = 10


def drift_in_time(sample: Sample, dates: frozenset[str]) -> Concern | None:
    """`dates` names the columns known to hold them. Any other order needs more evidence."""
    for name, times, column in _orders(sample, dates):
        order = sorted_rows(times)
        if len(np.unique(times[order])) < _FEWEST_TIMES or sample.follows_time(order):
            continue
        is_dated = name in dates or _are_timestamps(times[order])
        if _drifts_by_date(sample, order, column) if is_dated else _drifts(sample, order, column):
            return Concern(
                f"In the order of {quote(name)}, {_cause(sample, 'neighbours in time')}",
                f"Set {option('time', name)}, so that no fold trains on the future. {OR_INDEPENDENT}",
            )
    return None


def drift_by_row(sample: Sample) -> Concern | None:
    order = np.arange(len(sample.X))
    if not sample.follows_time(order) and _drifts(sample, order, None):
        return Concern(
            f"From row to row, {_cause(sample, 'neighbours')}",
            f"Set `time: {ROW_ORDER}` if they stand in time order, or give a column of times in `time`. "
            + OR_INDEPENDENT,
        )
    return None


def _cause(sample: Sample, neighbours: str) -> str:
    noun, staying = sample.target.noun, sample.target.staying
    return f"the columns drift and the {noun} {staying}, so a row's {neighbours} give its {noun} away"


def _orders(sample: Sample, dates: frozenset[str]) -> Iterator[tuple[str, Floats, int | None]]:
    """The columns that may hold times, with their place if they are features."""
    for factor in sorted(sample.side, key=lambda factor: factor.name not in dates):
        for times in _as_times(factor, factor.name in dates):
            yield factor.name, times[factor.codes], sample.column_named(factor.name)
    head = sample.X[:20]
    rising = np.flatnonzero((head[1:] > head[:-1]).all(axis=0))[:3].tolist()
    for column in dict.fromkeys([*rising, *sample.whole_columns]):
        values = sample.X[:, column]
        is_like_time = (
            (np.diff(values) >= 0).all() or len(pd.unique(values)) > 0.9 * len(values) or values.min() > 1900
        )
        if is_like_time and column not in sample.categorical:
            yield sample.name(column), values, column


def _as_times(factor: Factor, is_date: bool) -> list[Floats]:
    """Each level's time, in each way that they can be read. A wrong way only hides drift."""
    levels = pd.Series(factor.levels)
    numbers = pd.to_numeric(levels, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if not is_date:
        return [numbers]
    if not np.isnan(numbers).all():
        return [numbers, *packed_readings(numbers).values()]
    if readings := date_readings(factor.levels, max(factor.levels[:2], key=len)):
        return readings
    with warnings.catch_warnings(action="ignore"):
        guesses = [
            pd.to_datetime(levels, format="mixed", dayfirst=first, utc=True, errors="coerce")
            for first in (True, False)
        ]
    return [np.asarray(guess.rank(method="dense"), dtype=np.float64) for guess in guesses]


def _are_timestamps(ordered: Floats) -> bool:
    """Seconds or milliseconds since 1970, in this century."""
    return any(1e9 * unit < ordered[0] and ordered[-1] < 2.2e9 * unit for unit in (1, 1000))


def _drifts_by_date(sample: Sample, order: Indices, column: int | None) -> bool:
    pairs = Pairs.along(sample, order)
    if pairs.agreement() < 0.2 or not pairs.agree_beyond_chance():
        return False
    return pairs.are_alike(pairs.likeness(sample.residuals[:, sample.compared != column]), 0.15)


def _is_trend(sample: Sample, order: Indices) -> bool:
    """A number may rise all along and never come back. That is drift, unless a column has sorted the rows."""
    steps = np.diff(sample.ranks[order], axis=0)
    is_by_a_column = ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)).any()
    return isinstance(sample.target, Numbers) and not is_by_a_column


def _drifts(sample: Sample, order: Indices, column: int | None) -> bool:
    """Tables are also sorted by class, by cluster and by a measurement, none of which is drift."""
    pairs = Pairs.along(sample, order)
    is_sorted = sample.target.is_sorted(order)
    if pairs.agreement() < 0.5 or not (is_sorted or comes_in_runs(sample, order) or _is_trend(sample, order)):
        return False
    # Codes and flags stay the same for a while in any table that was enumerated or sorted by them.
    measured = (np.diff(np.sort(sample.ranks, axis=0), axis=0) > 0).sum(axis=0) >= _FEWEST_TIMES
    measured &= sample.compared != column
    drifting = measured & pairs.alike_columns(pairs.likeness(sample.residuals), 0.75 if is_sorted else 0.5)
    if drifting.sum() < (max(4, measured.sum() / 2) if is_sorted else max(2, measured.sum() / 10)):
        return False
    # A cluster ends with a jump where the label changes, while drift goes on as before.
    steps = ((sample.ranks[pairs.first] - sample.ranks[pairs.second])[:, drifting] ** 2).mean(axis=1)
    changes = sample.strata[pairs.first] != sample.strata[pairs.second]
    return bool(changes.any() and steps[changes].mean() < 1.6 * steps[~changes].mean())
