"""Finds several rows from one subject. A model that knows the subject again knows its label."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fsbench.data.guards.concern import OR_INDEPENDENT, Concern, as_yaml, option, subject_advice
from fsbench.data.guards.pairs import Pairs, sorted_rows
from fsbench.data.guards.sample import Sample
from fsbench.data.guards.targets import Numbers
from fsbench.data.spelling import DATE
from fsbench.data.table import Factor, Floats, Indices
from fsbench.text import quote

_PARTS_OF_AN_ID = (
    r"^(.+)[-_.:/ ]",  # P01_2
    r"^(.+)[-_.:/ ].*[-_.:/ ]",  # P01_day3_2
    r"^([^-_.:/ ]+)",
    r"[-_.:/ ](.+)$",  # rep2_P01
    r"[-_.:/ ]([^-_.:/ ]+)",
    r"([^-_.:/ ]+)$",
    r"^(.*\d)[A-Za-z]+\d*$",  # P01b, P01r2
    r"(\d+)",
)
_FEWEST_SUBJECTS = 8
MOST_REPLICATES = 12
_MOST_IN_A_BLOCK = 20
_FURTHER_NEIGHBOURS = 15
_PROBES = 150


@dataclass(frozen=True)
class Subjects:
    """A way to tell each row's subject."""

    name: str
    codes: Floats
    pattern: str | None = None
    column: int | None = None
    """Its place among the sample's columns, if it is a feature."""

    def concern(self, noun: str) -> Concern:
        shared, setting = "a value of", option("groups", self.name)
        if self.pattern is not None:
            shared = "a part of their"
            setting = f"`groups: {{column: {as_yaml(self.name)}, pattern: {as_yaml(self.pattern)}}}`"
        return Concern(
            f"Rows that share {shared} {quote(self.name)} are alike and share their {noun}, as replicates of "
            "one subject do",
            f"Set {setting}, so that no subject is both learnt and tested. {OR_INDEPENDENT}",
        )


def named_subjects(sample: Sample) -> Subjects | None:
    """Of the ways to tell subjects that show replicates, the one that keeps most of them together."""
    found = [(len(pairs), way) for way in _ways(sample) if (pairs := _replicate_pairs(sample, way))]
    return max(found, key=lambda one: one[0])[1] if found else None


def unnamed_replicates(sample: Sample) -> Concern | None:
    """Where nothing names the subjects, their rows still lie in small knots, or follow each other."""
    # A sample of the rows holds fewer of each row's replicates.
    if _share_with_near_copies(sample) < 0.5 * sample.share_of_rows and not _come_in_blocks(sample):
        return None
    return Concern(
        f"Many rows have a few near copies with the same {sample.target.noun}, as replicates and made-up "
        "extra rows do",
        "Name each row's subject in a column and give that in `groups`, or keep one row of each. "
        + OR_INDEPENDENT,
    )


def subject_numbers(sample: Sample, holds_out_rows: bool) -> Iterator[tuple[int, Concern]]:
    """Features whose every value belongs to one label, although the next value says nothing of it."""
    for column, values in sample.whole_numbers():
        same, beside = _same_and_next(sample, values)
        is_nested = same.agreement() >= 0.95 and same.agree_beyond_chance()
        if is_nested and _has_many_repeated(values) and beside.agreement() < 0.5:
            name = sample.name(column)
            cause = f"has one {sample.target.noun}, in no order, as the ids of subjects have"
            advice = subject_advice("keep", holds_out_rows)
            yield column, Concern(f"Each number in {quote(name)} {cause}", advice, column=name)


def _ways(sample: Sample) -> Iterator[Subjects]:
    for factor in sample.side:
        if "" not in factor.levels:
            for pattern, part in [(None, factor), *id_parts(factor)]:
                yield Subjects(factor.name, _ordered_codes(part), pattern)
    for column in sample.whole_columns:
        if not np.isnan(values := sample.X[:, column]).any():
            yield Subjects(sample.name(column), values, column=column)


def _ordered_codes(factor: Factor) -> Floats:
    """Numbers stand for themselves, so that a dropped measurement's ties are set against the next value."""
    numbers = pd.to_numeric(pd.Series(factor.levels), errors="coerce").to_numpy(dtype=float)
    is_numeric = np.isfinite(numbers).all() and len(np.unique(numbers)) == len(numbers)
    return np.asarray(numbers[factor.codes] if is_numeric else factor.codes, dtype=float)


def id_parts(factor: Factor) -> Iterator[tuple[str, Factor]]:
    """Each pattern that finds a part of every id, with those parts."""
    if DATE.fullmatch(factor.levels[0]) or re.fullmatch(r"-?\d+(\.\d{3,})?", factor.levels[0]):
        return
    for pattern in _PARTS_OF_AN_ID:
        search = re.compile(pattern).search
        if all(map(search, factor.levels[:20])):
            parts = [found[1] if found else "" for found in map(search, factor.levels)]
            if all(parts):
                yield pattern, factor.renamed(parts)


def _has_many_repeated(codes: Floats, fewest: int = _FEWEST_SUBJECTS) -> bool:
    sizes = np.bincount(pd.factorize(codes, use_na_sentinel=False)[0])
    return bool((sizes > 1).sum() >= fewest and sizes.max() <= len(codes) / 4)


def _same_and_next(sample: Sample, codes: Floats) -> tuple[Pairs, Pairs]:
    """Pairs of rows with the same code, and with neighbouring ones."""
    order = sorted_rows(codes)
    first, second = order[:-1], order[1:]
    same = codes[first] == codes[second]
    return Pairs.of(sample, first[same], second[same]), Pairs.of(sample, first[~same], second[~same])


def _replicate_pairs(sample: Sample, subjects: Subjects) -> Pairs | None:
    if not _has_many_repeated(subjects.codes, _FEWEST_SUBJECTS if subjects.pattern is None else 6):
        return None
    same, beside = _same_and_next(sample, subjects.codes)
    # A measurement also has ties, but they are no more alike than rows with the next value.
    is_feature = subjects.column is not None
    if same.agreement() < (0.8 if is_feature else 0.5) or not same.agree_beyond_chance():
        return None
    if is_feature and isinstance(sample.target, Numbers) and not _are_nearer(sample.target, same, beside):
        return None
    # A few subjects who came twice hardly move a score. A sample of the rows shows fewer of the pairs.
    paired = np.bincount(sample.strata[same.first], minlength=len(sample.shares)) / np.bincount(sample.strata)
    if paired.max() < 0.15 * sample.share_of_rows or len(beside) < 2 * len(sample.shares):
        return None
    residuals = sample.residuals[:, sample.compared != subjects.column]
    likeness = same.likeness(residuals)
    if not same.are_alike(likeness, 0.15):
        return None
    return same if same.are_alike(likeness - np.maximum(beside.likeness(residuals), 0), 0.15) else None


def _are_nearer(target: Numbers, same: Pairs, beside: Pairs) -> bool:
    """A good predictor's ties agree in the target, but so do its neighbouring values."""
    inside, across = (np.abs(target.ranks[one.first] - target.ranks[one.second]) for one in (same, beside))
    return bool(len(across) and inside.mean() < 0.5 * across.mean())


def _come_in_blocks(sample: Sample) -> bool:
    """Whether rows are alike in threes, say, and unlike the three before."""
    # Where the strata differ this much in the average column, the score does not rest on replicates.
    if (sample.target.explained(sample.ranks) ** 2).mean() > 0.12:
        return False
    rows = np.arange(len(sample.X) - 1)
    for size in range(2, min(_MOST_IN_A_BLOCK, len(rows) // _FEWEST_SUBJECTS) + 1):
        is_last = rows % size == size - 1
        inside, across = (Pairs.of(sample, some, some + 1) for some in (rows[~is_last], rows[is_last]))
        if inside.agreement() >= 0.9 and inside.agree_beyond_chance() and len(across):
            excess = inside.likeness(sample.residuals) - np.maximum(across.likeness(sample.residuals), 0)
            if np.median(excess) > max(0.35, 4 / np.sqrt(len(across) * min(len(excess), 20))):
                return True
    return False


def _share_with_near_copies(sample: Sample) -> float:
    """In the stratum where it is largest, the share of rows whose label only their near copies tell."""
    ranks, wanted = sample.ranks.astype(np.float32), MOST_REPLICATES + _FURTHER_NEIGHBOURS
    if len(ranks) - np.bincount(sample.units).max() <= wanted:
        return 0
    # Rare strata are tried as often as common ones, since it is they that get extra rows.
    weights = 1 / sample.shares[sample.strata]
    size = min(_PROBES, len(ranks))
    probes = np.random.default_rng(0).choice(len(ranks), size, replace=False, p=weights / weights.sum())
    squares = (ranks**2).sum(axis=1)
    distances = squares[probes, None] + squares - 2 * np.einsum("ik,jk->ij", ranks[probes], ranks)
    distances[sample.stay_together(probes[:, None], np.arange(len(ranks)))] = np.inf
    nearest = np.argpartition(distances, wanted, axis=1)[:, : wanted + 1]
    nearest = np.take_along_axis(nearest, np.take_along_axis(distances, nearest, 1).argsort(axis=1), 1)
    close = _close_neighbours(np.take_along_axis(distances, nearest, 1))
    own = sample.strata[probes]
    agrees, place = sample.target.agree(nearest, probes[:, None]), np.arange(wanted + 1)
    is_inside = place < close[:, None]
    is_beyond = ~is_inside & (place < close[:, None] + _FURTHER_NEIGHBOURS)
    # A stratum that is one or two clusters is no sign of replicates.
    is_small = 5 * (close + 1) <= np.bincount(sample.strata)[own]
    has_copies = (close > 0) & is_small & (agrees | ~is_inside).all(axis=1)
    beyond = (agrees & is_beyond).sum(axis=1) / _FURTHER_NEIGHBOURS
    shares = [0.0]
    for stratum in range(len(sample.shares)):
        found = has_copies & (own == stratum)
        # Where the rows further off have the label too, the near ones add little.
        if (
            found.sum() >= 10
            and beyond[found].mean() < 0.4 + 0.6 * sample.target.chances[probes[found]].mean()
        ):
            shares.append(found.sum() / (own == stratum).sum())
    return max(shares)


def _close_neighbours(distances: Floats) -> Indices:
    """How many of each row's neighbours lie before a gap that the spacing of the others does not explain.

    Among scattered points, in any dimension, the j-th step in log distance is on average 1/j of the first.
    """
    steps = np.diff(np.log(np.maximum(distances, 1e-3)), axis=1)
    scaled = steps * np.arange(1, steps.shape[1] + 1)
    last = scaled[:, :MOST_REPLICATES].argmax(axis=1)
    rows = np.arange(len(last))
    later = scaled[rows[:, None], last[:, None] + np.arange(1, _FURTHER_NEIGHBOURS + 1)].mean(axis=1)
    is_gap = (scaled[rows, last] > 6 * later) & (steps[rows, last] > 0.15) & (distances[:, 0] > 1e-3)
    return np.where(is_gap, last + 1, 0)
