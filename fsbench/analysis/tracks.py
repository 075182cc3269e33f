"""From a study's cells to one number per dataset and selector, on each track."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fsbench.analysis.cells import (
    ALL_SIZE,
    AUTO_SIZE,
    DECLARED_SIZES,
    Cells,
    Mask,
    mean_of_known,
    size_labels,
)
from fsbench.analysis.comparison import Comparison, FoldScores
from fsbench.analysis.means import mean_by_index
from fsbench.analysis.ranks import Floats, merit_sign
from fsbench.analysis.units import RELATIVE, without_units
from fsbench.store.study import ALL_FEATURES, ALL_ROWS, AUTO, DatasetInfo, MetricInfo, Study
from fsbench.suite.analysis_options import AnalysisOptions
from fsbench.tasks.metric import SPREAD

SIZES = "sizes"
"""The name of the track that averages over the declared sizes. The other one is AUTO."""


@dataclass(frozen=True)
class Track:
    name: str
    entrants: tuple[str, ...]
    """The selectors that have a score on it, with extractors and the reference."""
    ranked: tuple[str, ...]

    def sizes(self, dataset: DatasetInfo) -> list[str]:
        return [AUTO] if self.name == AUTO else [str(size) for size in dataset.sizes]


@dataclass(frozen=True)
class Omission:
    """A dataset (or family), model or size to leave out."""

    kind: str = ""
    name: str = ""

    def spares(self, kind: str, name: str) -> bool:
        return (kind, name) != (self.kind, self.name)


_NOTHING = Omission()


def unit(dataset: DatasetInfo) -> str:
    """What the dataset counts as in the statistics."""
    return dataset.family or dataset.name


class Analysis:
    """A study's finished datasets, with failures charged. Arrays follow the suite's order."""

    def __init__(self, study: Study, options: AnalysisOptions | None = None) -> None:
        self.stored_metrics = study.metrics
        self.study = study = without_units(study)
        self.options = options or AnalysisOptions.model_validate(study.suite.get("analysis") or {})
        self.metric = study.metrics[0]
        if self.metric.has_units:  # the margin is a share of the chance value, as it is over several datasets
            margin = self.options.margin * abs(study.datasets[0].chance[self.metric.name])
            self.options = self.options.model_copy(update={"margin": float(f"{margin:.2g}")})
        self.sign = merit_sign(self.metric.greater_is_better)
        self.selectors = [selector.name for selector in study.selectors]
        self.models = [model.name for model in study.models]
        self.reference = self.selectors.index(ALL_FEATURES)
        finished = [dataset for dataset in study.datasets if dataset.name not in study.unfinished]
        cells = [Cells.of(dataset, study) for dataset in finished]
        self.cells = [part for part in cells if np.isfinite(part.charged(self.metric)).any()]
        self.datasets = [part.dataset for part in self.cells]
        self.unscored = [dataset.name for dataset in finished if dataset not in self.datasets]
        """Datasets on which no model gives the ranking metric."""
        self.units = list(dict.fromkeys(map(unit, self.datasets)))
        self.sizes = sorted({size for dataset in self.datasets for size in dataset.sizes})
        self.means = {
            metric.name: [part.over_folds(part.counted(metric)) for part in self.cells]
            for metric in study.metrics
        }
        """By metric, and per dataset: (selectors, sizes, models) means over the folds."""

    @cached_property
    def tracks(self) -> dict[str, Track]:
        """The headline's track comes first."""
        on_sizes, on_auto = np.zeros((2, len(self.selectors)), bool)
        for cells in self.cells:
            ran = np.asarray(cells.ran.any(axis=(0, 3)))
            on_sizes |= ran[:, DECLARED_SIZES].any(axis=1)
            on_auto |= ran[:, AUTO_SIZE]
        tracks = {}
        for name, entered in ((SIZES, on_sizes), (AUTO, on_auto)):
            entrants = [info for info, has in zip(self.study.selectors, entered, strict=True) if has]
            if entrants:
                ranked = tuple(info.name for info in entrants if not info.extracts)
                tracks[name] = Track(name, (*(info.name for info in entrants), ALL_FEATURES), ranked)
        return tracks

    @property
    def spread(self) -> str | None:
        """The metric that holds the ranking one's standard deviation over a model's starts, if any does."""
        return self.metric.name + SPREAD if self.metric.name + SPREAD in self.means else None

    @property
    def holds_out_rows(self) -> bool:
        return all(dataset.split != ALL_ROWS for dataset in self.study.datasets)

    def in_own_units(self, track: Track, metric: MetricInfo) -> Floats:
        """(datasets, selectors) means of one of the `stored_metrics`."""
        if metric.name in self.means:
            return self.per_dataset(track, self.means[metric.name])
        scales = np.array([abs(dataset.chance[metric.name]) for dataset in self.datasets]).reshape(-1, 1)
        return np.asarray(scales * self.per_dataset(track, self.means[RELATIVE + metric.name]))

    @property
    def main(self) -> Track | None:
        return next(iter(self.tracks.values()), None)

    def on_track(self, track: Track, dataset: DatasetInfo, without: Omission = _NOTHING) -> Mask:
        """(selectors, sizes, models): the cells that a track averages."""
        labels, sizes = size_labels(dataset), track.sizes(dataset)
        mask = np.zeros((len(self.selectors), len(labels), len(self.models)), bool)
        kept = [labels.index(size) for size in sizes if without.spares("size", size)]
        if kept and without.spares("dataset", unit(dataset)):
            mask[np.ix_([self.selectors.index(name) for name in track.entrants], kept)] = True
            mask[self.reference] = False
            mask[self.reference, ALL_SIZE] = True
        mask[:, :, [not without.spares(self.study.model_kind, name) for name in self.models]] = False
        return mask

    def per_dataset(self, track: Track, values: Sequence[Floats], without: Omission = _NOTHING) -> Floats:
        """(datasets, selectors) means of per-dataset (selectors, sizes, models) values."""
        means = [
            mean_of_known(np.where(self.on_track(track, dataset, without), part, np.nan), (1, 2))
            for dataset, part in zip(self.datasets, values, strict=True)
        ]
        return np.array(means).reshape(len(self.datasets), len(self.selectors))

    def weights(self, values: Floats) -> Floats:
        """Each dataset's weight in a mean: a family counts once, and a row with no values not at all."""
        known = ~np.isnan(values).all(axis=1)
        _, family, members = np.unique(
            np.array([unit(dataset) for dataset in self.datasets])[known],
            return_inverse=True,
            return_counts=True,
        )
        weights = np.zeros(len(values))
        weights[known] = 1 / (members[family] * len(members))
        return weights

    def overall(self, values: Floats) -> Floats:
        """The mean of each column of (datasets, methods). NaN for one that lacks a dataset others have."""
        weights = self.weights(values)
        if not weights.any():
            return np.full(values.shape[1], np.nan)
        return np.asarray((values * weights[:, None])[weights > 0].sum(axis=0))

    def by_unit(self, values: Floats, methods: Sequence[str]) -> pd.DataFrame:
        """(datasets, methods) values as a table with one row per family, less the rows with no values."""
        table = pd.DataFrame(
            values, index=[unit(dataset) for dataset in self.datasets], columns=list(methods)
        )
        return mean_by_index(table.dropna(how="all")).rename_axis("dataset")

    def fold_scores(self, index: int, track: Track, without: Omission = _NOTHING) -> FoldScores | None:
        """The ranked selectors' scores per fold, where the corrected t-test applies to them.

        It does not apply to pooled repeats, whose spread says nothing about other rows, nor to one split.
        """
        cells = self.cells[index]
        mask = self.on_track(track, cells.dataset, without)
        scores = mean_of_known(np.where(mask, cells.charged(self.metric), np.nan), (2, 3))
        scores = scores[:, [self.selectors.index(name) for name in track.ranked]]
        scores = scores[~np.isnan(scores).any(axis=1)]
        alternates = self.study.cv.get("scheme") == "alternate" and not cells.dataset.split
        if cells.pooled or len(scores) < 2 or alternates or not self.holds_out_rows:
            return None
        return FoldScores(scores, cells.dataset.test_share)

    def compare(
        self, track: Track, options: AnalysisOptions | None = None, without: Omission = _NOTHING
    ) -> Comparison | None:
        """The ranked selectors across datasets; None if nothing is left to compare."""
        values = self.per_dataset(track, self.means[self.metric.name], without)
        table = self.by_unit(values, self.selectors)[list(track.ranked)]
        if table.empty:
            return None
        scored = np.flatnonzero(~np.isnan(values).all(axis=1))
        folds = self.fold_scores(int(scored[0]), track, without) if len(scored) == 1 else None
        return Comparison(table, options or self.options, self.metric.greater_is_better, folds)

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        found = {name: self.compare(track) for name, track in self.tracks.items()}
        return {name: comparison for name, comparison in found.items() if comparison is not None}

    @property
    def comparison(self) -> Comparison | None:
        """The headline's."""
        return self.comparisons.get(self.main.name) if self.main else None

    @cached_property
    def completed(self) -> list[Floats]:
        """Per dataset, the (selectors, sizes, models) share of folds that gave a score."""
        return [cells.completed(self.metric).mean(axis=0) for cells in self.cells]

    def coverage(self, track: Track) -> Floats:
        """Per selector, the share of its cells on a track that gave a score."""
        return self.overall(self.per_dataset(track, self.completed))

    def gain(self, scores: Floats, baseline: str) -> Floats:
        """How much better each selector (the last axis) is than the baseline."""
        # Adding zero turns a loss metric's -0.0 into 0.0.
        return np.asarray(self.sign * (scores - scores[..., [self.selectors.index(baseline)]]) + 0.0)
