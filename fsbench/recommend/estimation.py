"""The one-standard-error choice, and what that choice is worth on new rows.

Everything works on credits: for each row and candidate, the share of repeats in which the row was labelled
rightly while held out. Balanced accuracy is a weighted mean of them. docs/select.md gives the reasons.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, stats

from fsbench.data.table import Floats, Indices

RESAMPLES = 2_000
DEPENDENCE = 2.0
"""How many times the variance of a cross-validated score exceeds that of independent rows.

Each row both tests and teaches, so the chance likeness of two rows enters the score twice.
"""
_TIE = 1e-6
_VALUES_AT_ONCE = 2_000_000


class Sample:
    """The labels of some rows, and their units: the groups if there are any, else the rows themselves."""

    def __init__(self, y: Indices, groups: Indices | None, are_periods: bool = False) -> None:
        self._are_periods = are_periods
        self.y = np.unique(y, return_inverse=True)[1]
        self.units = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
        self.n_units, self.n_classes = int(self.units.max()) + 1, int(self.y.max()) + 1
        self._in_class, self._in_unit = (
            sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), codes))) for codes in (self.y, self.units)
        )
        self.weights: Floats = self.balanced(np.ones((1, self.n_units)))[0]

    def balanced(self, drawn: NDArray[Any]) -> Floats:
        """(resamples, rows) weights, equal in sum for each class, from how often each unit is drawn."""
        times = drawn[:, self.units].astype(float)
        totals = times @ self._in_class
        present = np.count_nonzero(totals, axis=1)[:, None]
        return np.asarray(times / np.maximum(totals * present, 1)[:, self.y])

    def score(self, credit: NDArray[Any]) -> float:
        return float(np.round(self.weights @ credit, 12))  # a perfect score is exactly 1

    def residuals(self, weights: Floats, credit: NDArray[Any]) -> Floats:
        """(resamples, rows): how far each row moves the score by differing from the rest of its class."""
        shares = weights @ self._in_class
        recalls = ((weights * credit) @ self._in_class) / np.where(shares > 0, shares, 1)
        return np.asarray(weights * (credit - recalls[:, self.y]))

    def errors(self, drawn: NDArray[Any], weights: Floats, credit: NDArray[Any]) -> Floats:
        """The standard error of a score in each resample, with units as the independent observations."""
        by_unit = self.residuals(weights, credit) @ self._in_unit
        return np.asarray(np.sqrt((by_unit**2 / np.maximum(drawn, 1)).sum(axis=1)))

    def error(self, credit: NDArray[Any]) -> float:
        return float(self.errors(np.ones((1, self.n_units)), self.weights[None], credit[None])[0])

    def effective_rows(self, credit: NDArray[Any]) -> float:
        """How many independent rows of equally common classes would measure a score as well as these."""
        residuals = self.residuals(self.weights[None], credit[None])[0]
        apart, together = (self.weights**2).sum(), ((self.weights @ self._in_unit) ** 2).sum()
        # One wholly wrong unit is added: few errors are no evidence that a unit's rows err independently.
        by_unit = ((residuals @ self._in_unit) ** 2).sum() + together / self.n_units
        if self._are_periods:
            # A period is a tenth of the rows, and a wholly wrong one would hide any signal.
            spread = ((residuals @ self._in_unit) ** 2).sum() * self.n_units / (self.n_units - 1)
            by_unit = spread + apart / self.n_units
        by_row = (residuals**2).sum() + apart / self.n_units
        return float(1 / np.clip(apart * by_unit / by_row, apart, together))

    def quantile(self, level: float) -> float:
        return float(stats.t.ppf(level, max(self.n_units - 1, 1)))


@dataclass(frozen=True, eq=False)
class Assessment:
    scores: Floats
    """Each candidate's cross-validated score."""
    margin: float
    """The standard error of the best of them."""
    choice: int
    estimate: float
    interval: tuple[float, float]
    credit: Floats
    """Each row's credit under the choices that were made without it."""
    control_credit: Floats
    """The same for those choices' controls."""


def choose(scores: Floats, margins: Floats, sizes: Indices) -> Indices:
    """For each row of scores: the best of the smallest within the margin of the top; the first, if tied."""
    near = scores >= (scores.max(axis=1) - margins - _TIE)[:, None]
    smallest = np.where(near, sizes, sizes.max()).min(axis=1)
    merit = np.where(sizes == smallest[:, None], scores, -np.inf)
    return np.asarray((merit >= merit.max(axis=1, keepdims=True) - _TIE).argmax(axis=1))


def assess(
    sample: Sample, credits: NDArray[Any], controls: NDArray[Any], sizes: Indices, seed: int
) -> Assessment:
    """`credits` is (candidates, rows). `controls` has each candidate's twin on random columns."""
    credits = credits.astype(float)

    def decide(drawn: NDArray[Any]) -> tuple[Floats, Floats, Indices]:
        weights = sample.balanced(drawn)
        scores = np.round(weights @ credits.T, 12)
        best = (scores >= scores.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)
        margins = sample.errors(drawn, weights, credits[best])
        return scores, margins, choose(scores, margins, sizes)

    (scores,), (margin,), (choice,) = decide(np.ones((1, sample.n_units)))
    generator, rows = np.random.default_rng(seed), len(sample.y)
    own, control, times_out = np.zeros((3, rows))
    apparent, step = 0.0, max(1, _VALUES_AT_ONCE // max(rows, len(sizes)))
    for start in range(0, RESAMPLES, step):
        shares = np.full(sample.n_units, 1 / sample.n_units)
        drawn = generator.multinomial(sample.n_units, shares, min(step, RESAMPLES - start))
        choices, left_out = decide(drawn)[2], drawn[:, sample.units] == 0
        own += (credits[choices] * left_out).sum(axis=0)
        control += (controls[choices] * left_out).sum(axis=0)
        times_out += left_out.sum(axis=0)
        apparent += scores[choices].sum() / RESAMPLES
    own, control = own / times_out, control / times_out
    # The bootstrap sees only the luck of independent rows, so it takes off too little.
    luck = max(apparent - sample.score(own), 0.0)
    estimate = float(np.clip(sample.score(own) - (DEPENDENCE - 1) * luck, 0, 1))
    count, quantile = sample.effective_rows(own) / DEPENDENCE, sample.quantile(0.975)
    # Where the signal is strong the plain correction is enough, so the upper limit starts from that.
    low, high = wilson(estimate, count, quantile)[0], wilson(sample.score(own), count, quantile)[1]
    return Assessment(
        scores, float(margin), int(choice), estimate, (low, max(high, 1 / sample.n_classes)), own, control
    )


def beats_control(sample: Sample, judged: Assessment, credit: NDArray[Any], fold_scores: Floats) -> bool:
    """Whether the choice beats its control, which has these credits, in a one-sided paired test at 5%."""
    gain = judged.estimate - max(sample.score(credit), sample.score(judged.control_credit))
    # Each fold draws its random columns once, and that luck is shared by all of the fold's rows.
    draws = np.var(fold_scores, ddof=1) / len(fold_scores)
    error = np.sqrt(sample.error(judged.credit - judged.control_credit) ** 2 + draws)
    return bool(gain > sample.quantile(0.95) * error + _TIE)


def wilson(share: float, count: float, quantile: float) -> tuple[float, float]:
    """Wilson's score interval, which keeps its width where the share is 0 or 1."""
    pull = quantile**2 / count
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (share + pull / 2 + np.array([-half, half])) / (1 + pull)
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))
