"""Finds a column that was made from a target of numbers, or the target from it.

Other units, a logarithm, rounding and bins all keep the order of the rows. An honest predictor, however
strong, swaps many neighbours.
"""

import math
from bisect import bisect_right
from itertools import pairwise

import numpy as np
import pandas as pd

from fsbench.data.guards.cuts import MOST_LOOKALIKES, log_orders, share_of_rows, thinning
from fsbench.data.guards.sample import Sample
from fsbench.data.table import Floats, Indices

_SCREENED_PAIRS = 120
_MOST_CANDIDATES = 40
_MOST_WRONG = 0.05
_FEWEST_TELLING = 10
_NEARLY_EQUAL = 1 - 0.5 / 30**2
"""The correlation of a copy whose noise is a thirtieth of its spread."""


def target_copies(sample: Sample) -> dict[int, str]:
    copies, noisy = {}, {}
    for column in _candidates(sample):
        known = ~np.isnan(sample.X[:, column])
        values, y = sample.X[known, column], sample.target.values[known]
        if known.mean() < 0.5 or not (np.ptp(values) and np.ptp(y)):
            continue
        if column in sample.categorical:
            values = pd.Series(y).groupby(values).transform("median").to_numpy()
        ranks = pd.DataFrame({"values": values, "y": y}).rank().to_numpy().T
        by_rank = np.corrcoef(ranks)[0, 1]
        # Words may stand in any order, so one of many orders fits by luck.
        orders = math.lgamma(len(np.unique(sample.X[known, column])) + 1) * (column in sample.categorical)
        luck = math.log(2000 * len(sample.all_names)) + orders
        if rows := _rows_in_order(np.sign(by_rank) * values, y, abs(by_rank), luck):
            copies[column] = (
                f"keeps the order of the target in {share_of_rows(rows, len(y))}, as a copy in other units, "
                "a rounded one or one in bins does"
            )
        elif not orders and len(y) >= 20 and _is_nearly_equal(values, y, abs(by_rank)):
            noisy[column] = "is the target with a little noise"
    return copies | noisy if len(noisy) <= MOST_LOOKALIKES else copies


def _candidates(sample: Sample) -> list[int]:
    """The columns that seldom go against the target in a few pairs of rows, and those of words."""
    X, y = sample.X, sample.target.values
    pairs = np.random.default_rng(0).integers(len(y), size=(20 * _SCREENED_PAIRS, 2))
    above, below = np.zeros((2, X.shape[1]), dtype=np.int16)
    for high, low in pairs[y[pairs[:, 0]] > y[pairs[:, 1]]][:_SCREENED_PAIRS]:
        above += X[high] > X[low]
        below += X[high] < X[low]
    score = np.maximum(above, below) - 8 * np.minimum(above, below)
    likely = np.argsort(-score, kind="stable")[:_MOST_CANDIDATES]
    worded = [column for column in sample.whole_columns if column in sample.categorical]
    return sorted({*likely[score[likely] > 3].tolist(), *worded})


def _is_nearly_equal(values: Floats, y: Floats, by_rank: float) -> bool:
    # One outlier in both would make any two columns correlate.
    return by_rank > _NEARLY_EQUAL or (by_rank > 0.98 and abs(np.corrcoef(values, y)[0, 1]) > _NEARLY_EQUAL)


def _rows_in_order(values: Floats, y: Floats, by_rank: float, luck: float) -> int:
    """In how many rows the two rise together, if only a copy would; otherwise 0."""
    coarse, fine = sorted((values, y), key=lambda one: len(np.unique(one)))
    order = np.lexsort((coarse, fine))
    fine, levels = fine[order], np.unique(coarse, return_inverse=True)[1][order]
    sizes = np.bincount(levels)
    # Rows that share the commonest value are in order whatever the target is.
    telling = len(y) - sizes.max()
    if telling < max(_FEWEST_TELLING, 0.05 * len(y)):
        return 0
    wrong = len(y) - _longest_rise(levels)
    if by_rank < 0.99:  # two roundings of one quantity are no function of each other, but correlate
        agreeing = pd.DataFrame({"fine": fine, "level": levels}).value_counts().groupby("fine").max().sum()
        wrong = max(wrong, len(y) - int(agreeing))
    # In few rows and at few cuts, an honest predictor may well be wrong only once or twice.
    if wrong > _MOST_WRONG * telling or (wrong and len(sizes) <= 12 and len(y) < 100):
        return 0
    if (
        log_orders(sizes) - log_orders(np.array([wrong, len(y) - wrong])) - wrong * math.log(len(sizes))
        < luck
    ):
        return 0
    # Kinds of things that honestly differ so much leave gaps, while bins are cut through the thick.
    parts = np.split(fine, np.cumsum(sizes)[:-1])
    gaps = [gap for low, high in pairwise(parts) if (gap := thinning(low, high)) < math.inf]
    has_valleys = bool(gaps) and 5 * len(sizes) <= len(y) and np.median(gaps) > (1.3 if wrong else 1.8)
    return 0 if has_valleys else len(y) - wrong


def _longest_rise(levels: Indices) -> int:
    """The most rows that can be kept so that the levels never fall."""
    ends: list[int] = []
    for level in levels.tolist():
        place = bisect_right(ends, level)
        ends[place : place + 1] = [level]
    return len(ends)
