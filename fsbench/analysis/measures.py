"""What stands beside accuracy: stability, recovery, probes, time, and the size that matches all features."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from fsbench.analysis.cells import ALL_SIZE, DECLARED_SIZES, mean_of_known
from fsbench.analysis.ranks import Floats, differences
from fsbench.analysis.selections import Subsets, seconds_per_fold, subsets_by_size
from fsbench.analysis.tracks import Analysis, Track
from fsbench.store.study import AUTO

_PER_SIZE = ["stability", "stability_low", "stability_high", "recovery", "recall", "precision", "probe_share"]


class SelectorMeasures:
    """Arrays are (datasets, selectors) unless they say otherwise."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._shape = (len(analysis.datasets), len(analysis.selectors))

    def subsets(self) -> Iterator[tuple[int, Subsets]]:
        """Each dataset's index with its subsets at each size. They are large, so they are not kept."""
        for index, dataset in enumerate(self.analysis.datasets):
            for subsets in subsets_by_size(self.analysis.study, dataset):
                yield index, subsets

    def interval(self, stability: Floats, variance: Floats) -> dict[str, Floats]:
        half_width = special.ndtri(1 - self.analysis.options.alpha / 2) * np.sqrt(variance)
        return {
            "stability": stability,
            "stability_low": stability - half_width,
            "stability_high": np.minimum(stability + half_width, 1),
        }

    @cached_property
    def _measured(self) -> dict[tuple[int, str], dict[str, Floats]]:
        """By dataset and size: a value per selector, and stability's (selectors, folds) "errors"."""
        analysis = self.analysis
        measured = {}
        for index, subsets in self.subsets():
            track = next(
                (t for t in analysis.tracks.values() if subsets.size in t.sizes(subsets.dataset)), None
            )
            if track is None:
                continue
            selects = np.isin(analysis.selectors, track.ranked)
            if subsets.size == AUTO:
                # The subsets that inner cross-validation chooses differ by model, and are not stored.
                selects &= subsets.chose.any(axis=1) | (not analysis.study.auto)
            free = subsets.freely_chosen()
            if free.size == "0" or not free.dataset.features:
                continue
            stability, errors = free.stability()
            values = self.interval(stability, (errors**2).sum(axis=1)) | free.truth()
            measured[index, subsets.size] = {
                "errors": errors,
                **{name: np.where(selects, value, np.nan) for name, value in values.items()},
            }
        return measured

    def at_size(self, index: int, size: str) -> dict[str, Floats]:
        measured = self._measured.get((index, size), {})
        return {name: measured.get(name, np.full(self._shape[1], np.nan)) for name in _PER_SIZE}

    def per_dataset(self, track: Track) -> dict[str, Floats]:
        """Means over the track's sizes, short of the full width, where all selectors are alike."""
        names = ["stability", "stability_variance", "recovery", "probe_share"]
        means = {name: np.full(self._shape, np.nan) for name in names}
        for index, dataset in enumerate(self.analysis.datasets):
            sizes = [size for size in track.sizes(dataset) if size != str(len(dataset.features))]
            if parts := [self._measured[index, size] for size in sizes if (index, size) in self._measured]:
                for name in ("stability", "recovery", "probe_share"):
                    means[name][index] = np.mean([part[name] for part in parts], axis=0)
                # Sizes share their folds, so their errors add fold by fold.
                errors = np.mean([part["errors"] for part in parts], axis=0)
                means["stability_variance"][index] = (errors**2).sum(axis=1)
        return means

    @cached_property
    def seconds(self) -> Floats:
        analysis = self.analysis
        seconds = np.array([seconds_per_fold(analysis.study, dataset) for dataset in analysis.datasets])
        seconds = seconds.reshape(self._shape)
        seconds[:, analysis.reference] = np.nan
        return seconds

    def matching_size(self, track: Track) -> Floats:
        """The smallest declared size whose mean score is within the margin of all features; NaN if none."""
        analysis = self.analysis
        smallest = np.full(self._shape, np.nan)
        for index, dataset in enumerate(analysis.datasets):
            # Without held-out rows, this would be a size chosen by the labels.
            if track.name != AUTO and dataset.sizes and analysis.holds_out_rows:
                merit = analysis.sign * mean_of_known(analysis.means[analysis.metric.name][index], 2)
                enough = merit[analysis.reference, ALL_SIZE] - analysis.options.margin
                matches = differences(merit[:, DECLARED_SIZES], enough) >= 0
                matches &= analysis.on_track(track, dataset)[:, DECLARED_SIZES, 0]
                first = np.array(dataset.sizes)[matches.argmax(axis=1)]
                smallest[index] = np.where(matches.any(axis=1), first, np.nan)
        return smallest

    def picks(self) -> pd.DataFrame:
        """The share of folds in which each feature was picked, commonest first per selector and size."""
        analysis = self.analysis
        selectors = np.array(analysis.selectors, dtype=object)
        names = [np.array(dataset.features, dtype=object) for dataset in analysis.datasets]
        columns = ["dataset", "selector", "size", "feature", "share", "relevant", "probe"]
        parts = []
        for index, subsets in self.subsets():
            selector, column, share = subsets.shares()
            dataset = subsets.dataset
            marks = np.isin(column, dataset.relevant or ()), np.isin(column, dataset.probes)
            values = (dataset.name, selectors[selector], subsets.size, names[index][column], share, *marks)
            if len(selector):
                parts.append(pd.DataFrame(dict(zip(columns, values, strict=True))))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)
