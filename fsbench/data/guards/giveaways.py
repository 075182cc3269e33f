"""Finds a column that was made from the label, or the label from it, and ids that follow the label.

An honest marker may be as accurate. What tells them apart is the shape: a marker thins out where the
classes meet and has tails, while a cut goes through the thick of a column, and ids lie evenly.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fsbench.data.guards.concern import Concern
from fsbench.data.guards.cuts import MOST_LOOKALIKES, log_orders, share_of_rows, thinning
from fsbench.data.guards.pairs import Pairs, comes_in_runs, sorted_rows
from fsbench.data.guards.sample import Sample
from fsbench.data.guards.target_copies import target_copies
from fsbench.data.guards.targets import Numbers
from fsbench.data.table import Floats, Indices
from fsbench.text import quote

_SCREENED_PAIRS = 32
_MOST_STRATA_SCREENED = 12
_MOST_CANDIDATES = 60


@dataclass(frozen=True)
class Cuts:
    """How cuts in a column part the strata."""

    error: float
    """The share of rows on the wrong side of the worst cut."""
    thinning: float
    """How much further apart the values lie at the cuts than amid the strata."""
    distance: float
    """Between the nearest two strata, in their standard deviations."""
    rows: int

    def is_sharp(self, strictly: bool) -> bool:
        # Evenly spread values that are cut in two have a thinning of 1 and a distance of 3.5.
        valley = self.thinning * (max(self.distance, 0) / 3.5) ** 2.5
        if self.error:
            return self.error <= 0.02 and self.rows >= 100 and self.thinning < 1.3 and valley < 0.8
        # In few rows, an honest marker often parts the classes and shows no valley.
        limit = min(max(self.rows / 50, 1), 2) * (0.6 if strictly else 1)
        return valley < limit and self.thinning < (1.6 if strictly else 2.5)


def giveaways(sample: Sample) -> Iterator[tuple[int, Concern]]:
    copies = target_copies(sample) if isinstance(sample.target, Numbers) else _copies(sample)
    for column, cause in sorted((copies | dict(_ids(sample))).items()):
        name = sample.name(column)
        advice = (
            "Leave {it} out with {drop} or, if {it_is} measured without knowledge of the "
            f"{sample.target.noun}, use {{it}} with {{keep}}."
        )
        yield column, Concern(f"{quote(name)} {cause}", advice, column=name)


def _copies(sample: Sample) -> dict[int, str]:
    copies, marks, parted = {}, {}, {}
    for column in _candidates(sample):
        values, is_categorical = sample.X[:, column], column in sample.categorical
        if cause := _recodes(sample, values, is_categorical):
            copies[column] = cause
        elif cause := _marks_one_stratum(sample, values, is_categorical):
            marks[column] = cause
        elif not is_categorical and (cuts := _best_cuts(sample, values)):
            if cuts.distance >= 30:
                copies[column] = "is the label with a little noise"
            else:
                parted[column] = cuts
    far = [column for column, cuts in parted.items() if not cuts.error and cuts.distance >= 7]
    # The best of several strong markers may part the classes by luck, so there it takes more.
    sharp = [column for column, cuts in parted.items() if cuts.is_sharp(strictly=len(parted) > 1)]
    if len(marks) + len(sharp) + len(far) > MOST_LOOKALIKES:
        return copies
    if len(parted) == 1:
        copies |= dict.fromkeys(far, "gives the label in every row, and no measured column comes near it")
    return (
        copies | marks | dict.fromkeys(sharp, "gives the label at a sharp cut, as if the label came from it")
    )


def _candidates(sample: Sample) -> list[int]:
    """The columns that set some stratum apart in a few pairs of rows, which spares a look at the others."""
    rng, X = np.random.default_rng(0), sample.X
    best = np.zeros(X.shape[1])
    largest = np.argsort(-sample.shares, kind="stable")[:_MOST_STRATA_SCREENED]
    for stratum in largest[: 1 if len(largest) == 2 else None]:
        inside, outside = (
            np.resize(rng.permutation(np.flatnonzero((sample.strata == stratum) == side)), _SCREENED_PAIRS)
            for side in (True, False)
        )
        above, below, gaps, fixed_in, fixed_out = np.zeros((5, X.shape[1]), dtype=np.int8)
        for place, (one, other) in enumerate(zip(inside, outside, strict=True)):
            above += X[one] > X[other]
            below += X[one] < X[other]
            gaps += np.isnan(X[one]) != np.isnan(X[other])
            fixed_in += X[one] == X[inside[place - 1]]
            fixed_out += X[other] == X[outside[place - 1]]
        differs = np.minimum(np.maximum(fixed_in, fixed_out), above + below)
        best = np.maximum(np.maximum(best, differs), np.maximum(gaps, np.maximum(above, below)))
    likely = np.argsort(-best, kind="stable")[:_MOST_CANDIDATES]
    worded = [column for column in sample.whole_columns if column in sample.categorical]
    return sorted({*likely[best[likely] >= 0.8 * _SCREENED_PAIRS].tolist(), *worded})


def _is_beyond_chance(sample: Sample, counts: NDArray[np.intp]) -> bool:
    """Whether so neat a table of values by strata turns up in under 1 of 1,000 tables of that width."""

    saved = log_orders(counts.sum(axis=0)) - sum(map(log_orders, counts))
    return saved - len(counts) * math.log(counts.shape[1]) > math.log(1000 * len(sample.all_names))


def _crossed(codes: Indices, strata: Indices) -> NDArray[np.intp]:
    counts = np.zeros((codes.max() + 1, strata.max() + 1), dtype=np.intp)
    np.add.at(counts, (codes, strata), 1)
    return counts


def _recodes(sample: Sample, values: Floats, is_categorical: bool) -> str | None:
    """The label under other names, or split into finer ones."""
    known = ~np.isnan(values)
    if known.mean() < 0.5:
        return None
    codes, levels = pd.factorize(values[known])
    is_coarse = len(levels) <= len(sample.shares) + 1
    if len(levels) > len(codes) / 3 or not (is_categorical or len(levels) <= 3 * len(sample.shares)):
        return None
    counts = _crossed(codes, sample.strata[known])
    counts = counts[:, counts.any(axis=0)]
    if counts.shape[1] < 2:
        return None
    recalls = counts / counts.sum(axis=0)
    chance = 1 / counts.shape[1]
    skill = (recalls.max(axis=1).sum() * chance - chance) / (1 - chance)
    right = counts[np.arange(len(counts)), recalls.argmax(axis=1)].sum()
    if skill < (0.945 if is_coarse else 0.99) or not _is_beyond_chance(sample, counts):
        return None
    return f"gives the label in {share_of_rows(right, len(codes))}"


def _marks_one_stratum(sample: Sample, values: Floats, is_categorical: bool) -> str | None:
    """Such as the days to a relapse, which are 0 or missing for all who had none."""
    codes, levels = pd.factorize(values, use_na_sentinel=False)
    is_varied, are_two = len(levels) >= 10 and not is_categorical, len(sample.shares) == 2
    # Among several classes, a trait that only one has is usual, and the more so for a small one.
    if not (are_two or is_varied):
        return None
    counts = _crossed(codes, sample.strata)
    sizes = counts.sum(axis=0)
    for stratum in np.flatnonzero((counts.max(axis=0) >= 0.97 * sizes) & (are_two | (sample.shares > 0.15))):
        level = counts[:, stratum].argmax()
        inside, others = counts[level, stratum], sizes.sum() - sizes[stratum]
        outside = counts[level].sum() - inside
        table = np.array([[inside, outside], [sizes[stratum] - inside, others - outside]])
        # Varied values beside one fixed one are a stronger sign than two fixed ones.
        most_outside = 0.1 if is_varied else 0.02
        if outside <= most_outside * others and _is_beyond_chance(sample, table):
            held = "is missing" if np.isnan(levels[level]) else "has one and the same value"
            rows = share_of_rows(inside, sizes[stratum])
            return f"{held} in {rows} of one class, and seldom or never in others"
    return None


def _best_cuts(sample: Sample, values: Floats) -> Cuts | None:
    """None if no cut parts two strata well."""
    known = ~np.isnan(values)
    parts = [np.sort(values[known & (sample.strata == stratum)]) for stratum in range(len(sample.shares))]
    if known.mean() < 0.5 or min(map(len, parts)) < 3:
        return None
    parts.sort(key=lambda part: part[len(part) // 2])
    errors, thinnings, distances = [], [], []
    counts = np.diag([len(part) for part in parts])
    for place, (low, high) in enumerate(pairwise(parts)):
        over = len(low) - np.searchsorted(low, low, side="right")
        under = np.searchsorted(high, low, side="right")
        cut = np.argmin(over / len(low) + under / len(high))
        errors.append((over[cut] / len(low) + under[cut] / len(high)) / 2)
        counts[place + 1, place], counts[place, place + 1] = over[cut], under[cut]
        thinnings.append(thinning(low[: len(low) - over[cut]], high[under[cut] :]))
        # A concentration that looks skewed is normal in its logarithm.
        on_logs = _distance(np.log(low), np.log(high)) if min(low[0], high[0]) > 0 else 0
        distances.append(max(_distance(low, high), on_logs))
    if min(errors) > 0.15 or not _is_beyond_chance(sample, counts):
        return None
    return Cuts(max(errors), float(np.exp(np.log(thinnings).mean())), min(distances), int(known.sum()))


def _distance(low: Floats, high: Floats) -> float:
    return float((high.mean() - low.mean()) / max(math.sqrt((low.var() + high.var()) / 2), 1e-300))


def _ids(sample: Sample) -> Iterator[tuple[int, str]]:
    found = []
    for column, values in sample.whole_numbers():
        known = values[~np.isnan(values)]
        if len(pd.unique(known)) < max(20, 0.97 * len(known), 0.9 * len(values)):
            continue
        order = sorted_rows(values)
        pairs = Pairs.along(sample, order)
        if pairs.agreement() < 0.4 or not pairs.agree_beyond_chance():
            continue
        if comes_in_runs(sample, order) or _lies_evenly(values[order], sample.strata[order]):
            found.append(column)
    # Many such columns are ranks or counts.
    for column in found if len(found) <= MOST_LOOKALIKES else ():
        cause = f"differ in each row and follow the {sample.target.noun}, as ids given in turn do"
        yield column, f"holds whole numbers that {cause}"


def _lies_evenly(values: Floats, strata: Indices) -> bool:
    """Whether sorted values end abruptly, like a range of ids, where a measurement has tails."""
    by_stratum = pd.Series(values).groupby(strata)
    within = ((values - by_stratum.transform("mean")) / by_stratum.transform("std")).dropna().to_numpy()
    evenness = np.abs((values - values[0]) / np.ptp(values) - np.linspace(0, 1, len(values))).max()
    is_flat = _kurtosis(values - values.mean()) < 2.05 and evenness * math.sqrt(len(values)) < 1.2
    quarter = len(values) // 4
    ends = np.r_[values[quarter] - values[:quarter], values[-quarter:] - values[-quarter - 1]]
    return _kurtosis(within) < 2.15 or (is_flat and _kurtosis(ends) < 2.2)


def _kurtosis(deviations: Floats) -> float:
    """1.8 for evenly spread values, and 3 for normal ones."""
    return float((deviations**4).mean() / (deviations**2).mean() ** 2)
