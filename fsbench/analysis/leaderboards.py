"""The tables of a study: selectors, models, datasets and sizes."""

from typing import Any

import numpy as np
import pandas as pd

from fsbench.analysis.cells import ALL_SIZE, MODEL_AXIS, SELECTOR_AXIS, mean_of_known, positions, size_labels
from fsbench.analysis.comparison import Comparison
from fsbench.analysis.measures import SelectorMeasures
from fsbench.analysis.ranks import Floats
from fsbench.analysis.tracks import Analysis, Track
from fsbench.store.study import ALL_FEATURES, AUTO, RANDOM, SelectorInfo

RANKED, SUBSET_ONLY, EXTRACTOR, REFERENCE = "ranked", "auto only", "extractor", "reference"
_ROLES = [RANKED, SUBSET_ONLY, EXTRACTOR, REFERENCE]
_STANDINGS = ["rank", "mean_rank", "wins", "ties", "losses"]
_RATINGS = ["rating", "rating_low", "rating_high"]
_COUNTS = ["rank", "wins", "ties", "losses", "matched"]
_NO_TRACK = Track("", (), ())


def _role(selector: SelectorInfo, track: Track) -> str:
    if selector.name == ALL_FEATURES:
        return REFERENCE
    if selector.extracts:
        return EXTRACTOR
    return RANKED if selector.name in track.ranked or not track.entrants else SUBSET_ONLY


def _gains(analysis: Analysis, score: Floats) -> dict[str, Floats]:
    return {
        "score": score,
        "gain_over_random": analysis.gain(score, RANDOM),
        "gain_over_all_features": analysis.gain(score, ALL_FEATURES),
    }


def _free_name(metric: str, columns: dict[str, Any]) -> str:
    return f"{metric}_metric" if metric in columns else metric


def _with_metrics(columns: dict[str, Any], metrics: dict[str, Floats]) -> pd.DataFrame:
    named = {_free_name(name, columns): values for name, values in metrics.items()}
    table = pd.DataFrame(columns | named)
    return table.astype({name: "Int64" for name in _COUNTS if name in columns})


def selector_leaderboard(analysis: Analysis, measures: SelectorMeasures, track: Track | None) -> pd.DataFrame:
    """A row per selector, the ranked ones first. Only a track's entrants have a score."""
    track = track or _NO_TRACK
    scores = {
        name: analysis.overall(analysis.per_dataset(track, means)) for name, means in analysis.means.items()
    }
    comparison = analysis.comparisons.get(track.name)
    standings = pd.DataFrame() if comparison is None else comparison.rated_standings
    standings = standings.reindex(index=analysis.selectors, columns=[*_STANDINGS, *_RATINGS])
    measured = measures.per_dataset(track)
    weights = analysis.weights(measured["stability"])
    variance = (measured["stability_variance"] * weights[:, None] ** 2)[weights > 0].sum(axis=0)
    columns: dict[str, Any] = {
        "selector": analysis.selectors,
        "role": [_role(selector, track) for selector in analysis.study.selectors],
        "rank": standings["rank"].to_numpy(),
        **_gains(analysis, scores[analysis.metric.name]),
        **{name: standings[name].to_numpy() for name in (*_STANDINGS[1:], *_RATINGS)},
        "coverage": analysis.coverage(track),
        "fit_seconds": analysis.overall(measures.seconds),
        **measures.interval(analysis.overall(measured["stability"]), variance),
        "recovery": analysis.overall(measured["recovery"]),
        "probe_share": analysis.overall(measured["probe_share"]),
        **_size_columns(analysis, measures, track),
    }
    if any(cuts := [selector.cuts_target for selector in analysis.study.selectors]):
        columns["quantile_classes"] = cuts
    if len(analysis.datasets) == 1:
        scores |= {one.name: analysis.in_own_units(track, one)[0] for one in analysis.stored_metrics}
    table = _with_metrics(columns, scores)
    order = np.lexsort(
        (
            -np.nan_to_num(columns["gain_over_all_features"]).round(9),
            -np.nan_to_num(columns["coverage"]).round(9),
            np.nan_to_num(columns["mean_rank"]),
            np.nan_to_num(columns["rank"]),
            [_ROLES.index(role) for role in columns["role"]],
        )
    )
    return table.iloc[order].reset_index(drop=True)


def _size_columns(analysis: Analysis, measures: SelectorMeasures, track: Track) -> dict[str, Floats]:
    if track.name == AUTO:
        kept = [cells.over_folds(np.where(cells.ok, cells.n_features, np.nan)) for cells in analysis.cells]
        return {"n_features": analysis.overall(analysis.per_dataset(track, kept))}
    if not analysis.holds_out_rows:
        return {}
    smallest = measures.matching_size(track)
    ranked = np.isin(analysis.selectors, track.ranked)
    # Where no declared size matches, it takes every column.
    widths = np.array([len(dataset.features) for dataset in analysis.datasets]).reshape(-1, 1)
    needed = analysis.by_unit(np.where(np.isnan(smallest), widths, smallest), analysis.selectors)
    return {
        "matching_size": np.where(ranked, needed.median().to_numpy(), np.nan),
        "matched": np.where(ranked, (~np.isnan(smallest)).sum(axis=0), np.nan),
    }


def model_leaderboard(analysis: Analysis) -> pd.DataFrame:
    """A row per model, averaged over the headline's ranked selectors and sizes."""
    track = analysis.main or _NO_TRACK
    shape = (len(analysis.datasets), len(analysis.models))
    masks = [analysis.on_track(track, dataset) for dataset in analysis.datasets]
    ranked = np.isin(analysis.selectors, track.ranked)[:, None, None]

    def per_dataset(parts: list[Floats]) -> Floats:
        kept = (np.where(mask & ranked, part, np.nan) for mask, part in zip(masks, parts, strict=True))
        return np.array([mean_of_known(part, (0, 1)) for part in kept]).reshape(shape)

    rivals = (SELECTOR_AXIS, MODEL_AXIS)
    scores = {
        metric.name: per_dataset(
            [cells.over_folds(cells.charged(metric, rivals)) for cells in analysis.cells]
        )
        for metric in analysis.study.metrics
    }
    table = analysis.by_unit(scores[analysis.metric.name], analysis.models).dropna(axis=1)
    options = analysis.options.model_copy(update={"control": None})
    comparison = None if table.empty else Comparison(table, options, analysis.metric.greater_is_better)
    standings = pd.DataFrame() if comparison is None else comparison.standings
    standings = standings.reindex(index=analysis.models, columns=_STANDINGS)
    on_all = [means[analysis.reference, ALL_SIZE] for means in analysis.means[analysis.metric.name]]
    columns = {
        analysis.study.model_kind: analysis.models,
        "rank": standings["rank"].to_numpy(),
        "score": analysis.overall(scores[analysis.metric.name]),
        "score_on_all_features": analysis.overall(np.array(on_all).reshape(shape)),
        **{name: standings[name].to_numpy() for name in _STANDINGS[1:]},
        "coverage": analysis.overall(per_dataset(analysis.completed)),
        "seconds": _model_seconds(analysis),
    }
    means = {name: analysis.overall(values) for name, values in scores.items()}
    return _with_metrics(columns, means).sort_values(["rank", "mean_rank"], kind="stable", ignore_index=True)


def _model_seconds(analysis: Analysis) -> Floats:
    scores, count = analysis.study.scores, len(analysis.models)
    seconds = scores["model_seconds"].to_numpy(float, na_value=np.nan)
    dataset = positions(scores["dataset"], [dataset.name for dataset in analysis.datasets])
    timed = (scores["status"] == "ok").to_numpy() & (dataset >= 0) & ~np.isnan(seconds)
    at = (dataset * count + positions(scores["model"], analysis.models))[timed]
    length = len(analysis.datasets) * count
    with np.errstate(invalid="ignore"):
        means = np.bincount(at, seconds[timed], length) / np.bincount(at, minlength=length)
    return analysis.overall(means.reshape(-1, count))


def dataset_details(analysis: Analysis, measures: SelectorMeasures, track: Track | None) -> pd.DataFrame:
    """A row per dataset and selector. Each metric's own column is in the dataset's units."""
    track = track or _NO_TRACK
    score = analysis.per_dataset(track, analysis.means[analysis.metric.name])
    measured = measures.per_dataset(track)
    columns = {
        **_gains(analysis, score),
        "coverage": analysis.per_dataset(track, analysis.completed),
        "fit_seconds": measures.seconds,
        **measures.interval(measured["stability"], measured["stability_variance"]),
        "recovery": measured["recovery"],
        "probe_share": measured["probe_share"],
        "matching_size": measures.matching_size(track),
    }
    for metric in analysis.stored_metrics:
        columns[_free_name(metric.name, columns)] = analysis.in_own_units(track, metric)
    names = [dataset.name for dataset in analysis.datasets]
    index = pd.MultiIndex.from_product([names, analysis.selectors], names=["dataset", "selector"])
    details = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()
    return details[details["selector"].isin(track.entrants)].reset_index(drop=True)


def size_details(analysis: Analysis, measures: SelectorMeasures) -> pd.DataFrame:
    """A row per dataset, selector and size, on every track. This is where extractors meet selectors."""
    parts = []
    for index, dataset in enumerate(analysis.datasets):
        score = mean_of_known(analysis.means[analysis.metric.name][index], 2)
        entered = np.zeros(score.shape, bool)
        for track in analysis.tracks.values():
            entered |= analysis.on_track(track, dataset)[:, :, 0]
        score = np.where(entered, score, np.nan)
        labels = size_labels(dataset)
        selector, size = np.nonzero(entered)
        at_sizes = [measures.at_size(index, label) for label in labels]
        columns = {
            "score": score,
            "gain_over_random": analysis.gain(score.T, RANDOM).T,
            "gain_over_all_features": analysis.sign * (score - score[analysis.reference, ALL_SIZE]) + 0.0,
            "coverage": analysis.completed[index].mean(axis=2),
            **{name: np.column_stack([at[name] for at in at_sizes]) for name in at_sizes[0]},
        }
        place = {"selector": np.array(analysis.selectors)[selector], "size": np.array(labels)[size]}
        values = {name: array[selector, size] for name, array in columns.items()}
        parts.append(pd.DataFrame({"dataset": dataset.name, **place, **values}))
    if not parts:
        return pd.DataFrame(columns=["dataset", "selector", "size", "score"])
    return pd.concat(parts, ignore_index=True)


def within_datasets(analysis: Analysis, track: Track | None, control: str | None) -> pd.DataFrame:
    """The corrected resampled t-test on each dataset that allows it, with Holm's correction per dataset."""
    gap = ["difference", "difference_low", "difference_high"]
    columns = ["dataset", "method", "rival", *gap, "p", "p_adjusted", "outcome"]
    if track is None or track.name not in analysis.comparisons:
        return pd.DataFrame(columns=columns)
    options = analysis.options.model_copy(update={"control": control})
    parts = []
    for index, dataset in enumerate(analysis.datasets):
        if (folds := analysis.fold_scores(index, track)) is not None:
            means = pd.DataFrame([folds.scores.mean(axis=0)], columns=list(track.ranked))
            pairs = Comparison(means, options, analysis.metric.greater_is_better, folds).pairs
            parts.append(pairs.assign(dataset=dataset.name)[columns])
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)
