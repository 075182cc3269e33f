"""Which columns each printed table has, and what they are called."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fsbench import text
from fsbench.analysis.comparison import BETTER, POSTERIOR, UNDECIDED, WORSE, Comparison
from fsbench.analysis.failures import grouped_by_cause
from fsbench.analysis.focus import Focus
from fsbench.analysis.leaderboards import RANKED
from fsbench.analysis.ranks import merit_sign
from fsbench.analysis.tracks import Analysis
from fsbench.privacy import without_paths
from fsbench.report.display_table import Column, DisplayTable
from fsbench.store.study import AUTO, MetricInfo, Study

OUTCOMES = {BETTER: BETTER, WORSE: WORSE, UNDECIDED: "not significant"}
_MOST_CAUSES, _LONGEST_CAUSE = 50, 300


def _column(
    header: str, values: Iterable[Any], show: Callable[..., str] = text.number, **style: Any
) -> Column:
    values = list(values)
    return Column(header, [show(value, **style) for value in values], values=values)


def _gain(header: str, values: Iterable[Any], show: Callable[..., str] = text.number, **style: Any) -> Column:
    """A column in which more is better."""
    return replace(_column(header, values, show, **style), descending=True)


def _score(header: str, values: Iterable[Any], metric: MetricInfo) -> Column:
    return replace(_column(header, values), descending=metric.greater_is_better)


def _names(header: str, values: Iterable[Any], wraps: bool = False) -> Column:
    return Column(header, [str(value) for value in values], left=True, wraps=wraps)


def _interval(header: str, frame: pd.DataFrame, name: str, digits: int, signed: bool = False) -> Column:
    bounds = zip(frame[name], frame[f"{name}_low"], frame[f"{name}_high"], strict=True)
    texts = [text.interval(*bound, digits, signed) for bound in bounds]
    return Column(header, texts, values=list(frame[name]), descending=True)


def _record(frame: pd.DataFrame) -> Column:
    counts = zip(frame["wins"], frame["ties"], frame["losses"], strict=True)
    texts = [text.MISSING if pd.isna(w) else f"{w}/{t}/{lost}" for w, t, lost in counts]
    return Column("W/T/L", texts, values=list(frame["wins"] - frame["losses"]), descending=True)


def _places(frame: pd.DataFrame) -> Column:
    return _column("#", frame["rank"], lambda place: "" if pd.isna(place) else str(place))


def _selectors(frame: pd.DataFrame) -> Column:
    rows = zip(frame["selector"], frame["role"], strict=True)
    return _names("selector", [name if role == RANKED else f"{name} ({role})" for name, role in rows])


def metric_label(metric: MetricInfo) -> str:
    return metric.name if metric.greater_is_better else f"{metric.name} (lower is better)"


def score_digits(comparison: Comparison) -> int:
    """Decimals that suit a table of any scale."""
    typical = float(np.median(abs(comparison.merit)))
    return int(np.clip(2 - np.floor(np.log10(typical)), 2, 12)) if typical else 3


def level(alpha: float) -> str:
    return f"{(1 - alpha) * 100:g}%"


def selectors(
    analysis: Analysis, leaderboard: pd.DataFrame, track: str, provenance: Mapping[str, str], brief: bool
) -> DisplayTable:
    """`brief` is for the terminal."""
    rows = leaderboard[leaderboard["score"].notna()]
    own_size = track == AUTO
    columns = [
        _places(rows),
        _selectors(rows),
        _names("provenance", (provenance.get(name, "") for name in rows["selector"])),
        _names("target", ("classes" if cuts else "" for cuts in rows.get("quantile_classes", ()))),
        _score("score", rows["score"], analysis.metric),
        _column("SD of starts", rows[analysis.spread] if analysis.spread else ()),
        _gain("vs random", rows["gain_over_random"], signed=True),
    ]
    if own_size:
        columns.append(_column("features", rows["n_features"], digits=1))
    columns.append(_column("mean rank", rows["mean_rank"], digits=2))
    if not brief:
        columns += [_record(rows), _interval("rating", rows, "rating", 0)]
    if not (brief and own_size):
        columns.append(_gain("stability", rows["stability"], digits=2))
    columns.append(_gain("coverage", rows["coverage"], text.percent))
    columns.append(_column("fit time", rows["fit_seconds"], text.duration))
    over = "at size auto" if own_size else f"over sizes and {analysis.study.model_kind}s"
    title = f"Selectors: mean {metric_label(analysis.metric)} {over}"
    note = (
        "A positive gain over random is better. W/T/L counts every rival on every dataset. Ratings are "
        f"Bradley-Terry, with {level(analysis.options.alpha)} bootstrap intervals. Coverage is the share of "
        "cells that completed."
    )
    name = "auto" if own_size else "leaderboard"
    return DisplayTable(name, title, columns, note, keys=2, subjects=list(rows["selector"]))


def _truth_columns(frame: pd.DataFrame) -> list[Column]:
    return [
        _gain("recovery", frame["recovery"], text.percent),
        _column("probes picked", frame["probe_share"], text.percent),
    ]


def beside_accuracy(analysis: Analysis, leaderboard: pd.DataFrame) -> DisplayTable:
    rows, options = leaderboard[leaderboard["rank"].notna()], analysis.options
    columns = [
        _selectors(rows),
        _interval("stability", rows, "stability", 2),
        *_truth_columns(rows),
        _column("fit time", rows["fit_seconds"], text.duration),
    ]
    note = (
        f"Stability is Nogueira's, with its {level(options.alpha)} interval: 1 is the same subset in every "
        "fold, 0 is chance."
    )
    if rows["recovery"].notna().any():
        note += " Recovery is the share found of the relevant features that a subset has room for."
    if rows["probe_share"].notna().any():
        note += " Probes are shuffled copies of real columns, so every one picked is a mistake."
    if "matched" in rows:
        columns.append(_column("matching size", rows["matching_size"], "{:g}".format))
        columns.append(_gain("matched on", rows["matched"], lambda n: f"{n} of {len(analysis.datasets)}"))
        note += (
            " The matching size is the median over datasets of the smallest size that scores within "
            f"{options.margin:g} of all features (every column, where none does). It is read off the test "
            "folds, so it describes this run and is no advice on size."
        )
    # Papers include this table as traits.tex, so it keeps that name.
    return DisplayTable("traits", "Beside accuracy", columns, note, subjects=list(rows["selector"]))


def truth(leaderboard: pd.DataFrame) -> DisplayTable:
    rows = leaderboard[leaderboard["recovery"].notna() | leaderboard["probe_share"].notna()]
    title = "Known truth: relevant features found, and share of picks that are probes"
    return DisplayTable("truth", title, [_selectors(rows), *_truth_columns(rows)])


def models(analysis: Analysis, leaderboard: pd.DataFrame) -> DisplayTable:
    kind, metric = analysis.study.model_kind, analysis.metric
    columns = [
        _places(leaderboard),
        _names(kind, leaderboard[kind]),
        _score("score", leaderboard["score"], metric),
        _score("on all features", leaderboard["score_on_all_features"], metric),
        _column("mean rank", leaderboard["mean_rank"], digits=2),
        _gain("coverage", leaderboard["coverage"], text.percent),
        _column("time", leaderboard["seconds"], text.duration),
    ]
    title = f"{kind.capitalize()}s: mean {metric_label(metric)} over selectors and sizes"
    return DisplayTable(f"{kind}s", title, columns, keys=2)


def by_dataset(scores: pd.DataFrame, leaderboard: pd.DataFrame, metric: MetricInfo) -> DisplayTable:
    """`scores` is selectors by datasets. The best ranked selector of each dataset is starred."""
    leaderboard = leaderboard.set_index("selector", drop=False).loc[scores.index]
    merit = scores[leaderboard["rank"].notna()] * merit_sign(metric.greater_is_better)
    best = (merit.max() - merit <= 1e-9 * (merit.abs().max() if metric.has_units else 1)).reindex(
        scores.index, fill_value=False
    )
    columns, show = [_selectors(leaderboard)], text.amount if metric.has_units else text.number
    for name in scores.columns:
        marked = zip(scores[name], best[name], strict=True)
        starred = [f"{'*' if star else ''}{show(score)}" for score, star in marked]
        columns.append(replace(_score(name, scores[name], metric), texts=starred))
    title = f"Selector by dataset: {metric_label(metric)}, * marks the best"
    return DisplayTable("by_dataset", title, columns, subjects=list(scores.index))


def standings(comparison: Comparison) -> DisplayTable:
    rows = comparison.rated_standings
    columns = [
        _places(rows),
        _names("method", rows.index),
        _column("mean score", rows["score"], digits=score_digits(comparison)),
        _column("mean rank", rows["mean_rank"]),
        _record(rows),
        _interval("rating", rows, "rating", 0),
    ]
    direction = "higher" if comparison.greater_is_better else "lower"
    title = f"Methods on {text.counted(comparison.n_datasets, 'dataset')} ({direction} scores are better)"
    return DisplayTable("standings", title, columns, keys=2, subjects=list(rows.index))


def _outcomes(frame: pd.DataFrame) -> Column:
    return _names("result", frame["outcome"].map(OUTCOMES))


def _posterior(frame: pd.DataFrame) -> Column:
    chances = frame[POSTERIOR].to_numpy()
    texts = [text.MISSING if np.isnan(row[0]) else "/".join(f"{p * 100:.0f}" for p in row) for row in chances]
    return Column("Bayes B/E/W", texts, values=list(chances[:, 0]), descending=True)


def _pairs_note(comparison: Comparison, intervals: bool = True) -> str:
    options = comparison.options
    spread = f"; its {level(options.alpha)} interval is not corrected for multiplicity" if intervals else ""
    note = f"A positive difference is better{spread}."
    if comparison.n_datasets > 1:
        note += (
            " Bayes B/E/W gives the percent probabilities of being better, equivalent within "
            f"{options.margin:g}, or worse."
        )
    return note


def pairwise(comparison: Comparison, brief: bool = False) -> DisplayTable:
    pairs, digits = comparison.pairwise, score_digits(comparison)
    if brief:
        difference = _column("difference", pairs["difference"], digits=digits, signed=True)
    else:
        difference = _interval("difference", pairs, "difference", digits, signed=True)
    columns = [
        _names("method", pairs["method"]),
        _names("rival", pairs["rival"]),
        difference,
        _record(pairs),
        _column("adjusted p", pairs["p_adjusted"], text.p_value),
        _outcomes(pairs),
        _posterior(pairs),
    ]
    return DisplayTable(
        "pairwise", "Pair by pair", columns, _pairs_note(comparison, intervals=not brief), keys=2
    )


def focus(found: Focus, model_kind: str, brief: bool = False) -> DisplayTable:
    rivals = found.rivals
    held = {
        rival: f"{same.sum()} of {len(same)}" for rival, same in found.checks.groupby("rival")["same_outcome"]
    }
    columns = [
        _names("rival", rivals["rival"]),
        _interval("difference", rivals, "difference", score_digits(found.comparison), signed=True),
    ]
    if not brief:
        columns.append(_column("effect r", rivals["rank_biserial"], digits=2, signed=True))
    columns += [
        _record(rivals),
        _column("Holm p", rivals["p_adjusted"], text.p_value),
        _outcomes(rivals),
        Column("holds in", [held.get(rival, text.MISSING) for rival in rivals["rival"]]),
    ]
    if not brief:
        columns.append(_posterior(rivals))
    note = (
        f"{_pairs_note(found.comparison)} Effect r is the rank-biserial correlation. 'Holds in' counts the "
        f"reanalyses, each without one dataset, {model_kind} or size, that give the same result."
    )
    title = f"{found.selector} against each rival"
    return DisplayTable("focus", title, columns, note, subjects=list(rivals["rival"]))


def failures(study: Study) -> DisplayTable:
    """A row per culprit and cause. Tracebacks name local paths, so they are left out."""
    groups = grouped_by_cause(study.failures)
    shown = groups[:_MOST_CAUSES]
    firsts = [group.iloc[0] for group in shown]
    methods = [
        f"{step['model']} ({study.model_kind})" if step["model"] else step["selector"] for step in firsts
    ]
    columns = [
        _names("method", methods),
        _names("status", [step["status"] for step in firsts]),
        _gain("times", map(len, shown), "{:,}".format),
        _names("cause", [_short_cause(step["cause"]) for step in firsts], wraps=True),
        _names("datasets", [text.listed(list(group["dataset"].unique()), 4) for group in shown], wraps=True),
    ]
    note = "Each failed step, with its traceback, is in the run's failures.csv."
    if len(groups) > len(shown):
        note = f"These are the commonest {len(shown)} of {len(groups):,} causes. {note}"
    return DisplayTable("failures", "Failures", columns, note)


def _short_cause(cause: str) -> str:
    cause = without_paths(cause)
    return cause if len(cause) <= _LONGEST_CAUSE else f"{cause[:_LONGEST_CAUSE]}..."
