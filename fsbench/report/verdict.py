"""What the results show, in plain sentences. None says more than the tests allow."""

from itertools import compress

import numpy as np
import pandas as pd

from fsbench.analysis.comparison import BETTER, UNDECIDED, WORSE, Comparison
from fsbench.analysis.focus import Focus
from fsbench.analysis.reach import reach_note
from fsbench.analysis.tracks import Analysis
from fsbench.report.result_tables import score_digits
from fsbench.store.study import ALL_FEATURES, AUTO, RANDOM
from fsbench.text import counted, listed, number, p_is, percent

LIKELY = 0.95
_MOST_PAIRS_NAMED = 3


def _headline(comparison: Comparison) -> str:
    standings = comparison.standings
    leaders = list(standings.index[standings["rank"] == 1])
    where = " on this dataset" if comparison.n_datasets == 1 else ""
    if len(standings) == 1:
        return f"{leaders[0]} has no rival to be ranked against."
    if (winner := comparison.winner) is not None:
        return f"{winner} is significantly better than every other method{where}."
    lead = f"{listed(leaders, 3)} {'leads' if len(leaders) == 1 else 'share the lead'}{where}"
    if comparison.test == "none":
        return f"{lead}; the lead could not be tested."
    if out_of_reach(comparison):
        return f"{lead}, but there are too few datasets to name a winner."
    if not comparison.beats.to_numpy().any():
        return f"{lead}, but no difference is significant."
    return f"{lead}, but no method is shown to beat all the others."


def out_of_reach(comparison: Comparison) -> str | None:
    if comparison.n_datasets < 2:
        return None
    options = comparison.options.model_copy(update={"control": comparison.control})
    return reach_note(comparison.n_datasets, len(comparison.methods), options)


def _evidence(comparison: Comparison, metric: str) -> list[str]:
    """What follows the headline."""
    standings, digits = comparison.standings, score_digits(comparison)
    if len(standings) < 2:
        return []
    merit = comparison.sign * standings["score"]
    best, runner_up = map(str, merit.sort_values(ascending=False, kind="stable").index[:2])
    scores = [number(standings["score"][name], digits) for name in (best, runner_up)]
    over = f" over {comparison.n_datasets} datasets" if comparison.n_datasets > 1 else ""
    lead = f"The best mean {metric}{over} is {scores[0]}, by {best}; {runner_up} has {scores[1]}."
    first = comparison.by_mean_rank[0]
    if standings["mean_rank"][first] < standings["mean_rank"][best]:
        lead += f" {first} has the best mean rank ({standings['mean_rank'][first]:.2f})."
    if comparison.test == "none":
        return [
            lead,
            "No test applies: across datasets it takes several, and within one dataset it takes several "
            "folds that are scored one by one.",
        ]
    if note := out_of_reach(comparison):
        return [lead, note]
    return [lead, *_tests(comparison), *_equivalents(comparison)]


def comparison_verdict(comparison: Comparison, metric: str = "score") -> list[str]:
    return [_headline(comparison), *_evidence(comparison, metric)]


def test_name(comparison: Comparison) -> str:
    if comparison.test == "nemenyi":
        return "Nemenyi's test"
    test = "Wilcoxon signed-rank test" if comparison.test == "wilcoxon" else "corrected resampled t-test"
    return f"{test}s with Holm's correction" if len(comparison.methods) > 2 else f"the {test}"


def _tests(comparison: Comparison) -> list[str]:
    alpha, omnibus = comparison.options.alpha, comparison.friedman
    if omnibus is not None and omnibus.p > alpha:
        return [
            f"The methods' ranks differ no more than chance allows (Friedman test, {p_is(omnibus.p)}). "
            "That does not show that they are equally good."
        ]
    test = test_name(comparison)
    pairs = comparison.pairs
    differing = int((pairs["outcome"] != UNDECIDED).sum())
    opening = "By" if omnibus is None else f"The methods differ (Friedman test, {p_is(omnibus.p)}). By"
    if len(pairs) == 1:
        tally = f"the difference is {'' if differing else 'not '}significant ({p_is(pairs['p_adjusted'][0])})"
    else:
        verb = "differs" if differing < 2 else "differ"
        tally = f"{differing or 'none'} of the {len(pairs)} pairs tested {verb}"
    sentences = [f"{opening} {test} at the {alpha * 100:g}% level, {tally}."]
    if differing and len(pairs) > 1:
        sentences += _who_beats_whom(comparison, differing)
    if comparison.test == "corrected_t":
        sentences.append("This holds for this dataset only, and says nothing about others.")
    return sentences


def _who_beats_whom(comparison: Comparison, differing: int) -> list[str]:
    beats, sentences = comparison.beats, []
    subject = comparison.winner or comparison.control or str(beats.index[0])
    if comparison.winner is None:
        sentences.append(_standing_of(subject, beats))
        if differing <= _MOST_PAIRS_NAMED:
            others = beats.drop(index=subject, columns=[subject, RANDOM], errors="ignore")
            for name, row in others[others.any(axis=1)].iterrows():
                sentences.append(f"{name} is significantly better than {listed(list(others.columns[row]))}.")
    if RANDOM in beats and subject != RANDOM and comparison.control is None:
        above = list(beats.index[beats[RANDOM]])
        below = [name for name in beats.index if name not in (*above, RANDOM)]
        if above and below:
            count = f"{len(above)} of {len(beats) - 1}"
            sentences.append(f"{count} methods are shown to beat {RANDOM}; not so {listed(below)}.")
        else:
            sentences.append(f"{'Every' if above else 'No'} method is shown to beat {RANDOM}.")
    return sentences


def _standing_of(subject: str, beats: pd.DataFrame) -> str:
    beaten, above = list(beats.columns[beats.T[subject]]), list(beats.index[beats[subject]])
    rest = [name for name in beats.index if name not in (subject, *beaten, *above)]
    clauses = [
        f"is significantly better than {listed(beaten)}" if beaten else "",
        f"is significantly worse than {listed(above)}" if above else "",
        f"cannot be told apart from {listed(rest)}" if rest else "",
    ]
    return f"{subject} {'; it '.join(filter(None, clauses))}."


def _equivalents(comparison: Comparison) -> list[str]:
    if comparison.n_datasets < 2:
        return []
    subject = comparison.control or str(comparison.standings.index[0])
    chances = comparison.posterior_of(subject)["prob_equivalent"]
    if not (alike := list(chances.index[chances >= LIKELY])):
        return []
    return [
        f"{subject} is practically equivalent to {listed(alike)}: within {comparison.options.margin:g}, "
        f"with a probability of at least {LIKELY:.0%} by the Bayesian signed-rank test."
    ]


def study_verdict(analysis: Analysis, leaderboard: pd.DataFrame) -> list[str]:
    """The headline, then the evidence."""
    if (comparison := analysis.comparison) is None:
        return ["Nothing has been scored yet."]
    sentences = comparison_verdict(comparison, analysis.metric.name)
    rows = leaderboard.set_index("selector")
    leader = rows.loc[str(comparison.standings.index[0])]
    reference, matched = rows["score"][ALL_FEATURES], leader.get("matched")
    if pd.notna(reference):
        sentence = f"With all features the mean is {number(reference)}"
        if pd.notna(matched) and matched:
            where = f"size {leader['matching_size']:g}"
            if len(analysis.datasets) > 1:
                where = f"some size on {matched} of {len(analysis.datasets)} datasets"
            sentence += f"; {leader.name} is no more than {analysis.options.margin:g} behind that at {where}"
        sentences.append(f"{sentence}.")
    own_size = analysis.comparisons.get(AUTO)
    if own_size is not None and own_size is not comparison:
        best = own_size.standings.iloc[0]
        verb = "leads" if len(own_size.methods) > 1 else "stands alone"
        sentences.append(
            f"On the separate track of size auto, {best.name} {verb} with {number(best['score'])}."
        )
    return [*sentences, *_newcomers(analysis, comparison)]


def _newcomers(analysis: Analysis, comparison: Comparison) -> list[str]:
    """Where the selectors that joined a board stand on it."""
    selectors, standings, sentences = analysis.study.selectors, comparison.standings, []
    if not any(selector.origin for selector in selectors):
        return []
    for name in (one.name for one in selectors if not one.origin and one.name in standings.index):
        place = f"{standings['rank'][name]:g} of {len(standings)}"
        sentences.append(f"{name}, from this run, ranks {place} with {number(standings['score'][name])}.")
        if comparison.control is None and comparison.beats.to_numpy().any():
            sentences.append(_standing_of(name, comparison.beats))
    return sentences


def whole_row_warning(steps: list[str]) -> str:
    needs = "needs" if len(steps) == 1 else "need"
    return (
        f"{listed(steps)} {needs} a whole row, so every column must still be measured, however few are kept."
    )


def task_sentences(analysis: Analysis) -> list[str]:
    """Where a numeric target made the methods or the means differ from the plain ones."""
    sentences = []
    if cut := [one.name for one in analysis.study.selectors if one.cuts_target]:
        sentences.append(f"{listed(cut, 12)} saw the target only as quantile classes of the training rows.")
    if relative := [one.name for one in analysis.stored_metrics if one.name not in analysis.means]:
        sentences.append(
            f"To take the units out of {listed(relative)}, a dataset's scores are divided by that of "
            "predicting the training mean."
        )
    for metric in analysis.study.metrics:
        counts = np.sum([cells.blown_up(metric).sum(axis=(0, 2, 3)) for cells in analysis.cells], axis=0)
        if counts.any():
            names = listed(list(compress(analysis.selectors, counts)))
            sentences.append(
                f"In {counted(counts.sum(), 'cell')} (of {names}), {metric.name} counts as no worse than "
                "the dataset's floor, so that one blown-up fold cannot outweigh the others."
            )
    return sentences


def caveats(analysis: Analysis) -> list[str]:
    """What a reader must know about how the numbers came about."""
    study = analysis.study
    notes = [f"{dataset.name}: {override}" for dataset in study.datasets for override in dataset.overrides]
    if study.unfinished:
        notes.append(f"Left out until the run is resumed: {listed(study.unfinished)}.")
    if analysis.unscored:
        unscored = listed(analysis.unscored)
        notes.append(f"Left out, as no {study.model_kind} gives {analysis.metric.name} there: {unscored}.")
    outside = (one for one in study.selectors if not one.provider.startswith("fsbench "))
    notes += [f"{one.name}: {one.note}" for one in outside if one.note]
    if whole_row := {one.name: one.whole_row_steps for one in study.datasets if one.whole_row_steps}:
        steps = list(dict.fromkeys(name for names in whole_row.values() for name in names))
        notes.append(f"On {listed(list(whole_row))}, {whole_row_warning(steps)}")
    notes += task_sentences(analysis)
    coverage = {}
    # The headline's track goes last, so that its share is the one named.
    for track in reversed(analysis.tracks.values()):
        for name, share in zip(analysis.selectors, analysis.coverage(track), strict=True):
            if share < 1 - 1e-9:
                coverage[name] = share
    if coverage:
        shares = [
            f"{name} ({percent(coverage[name])})" for name in sorted(coverage, key=coverage.__getitem__)
        ]
        notes.append(
            "Failed cells count as the worse of chance and the worst completed score. "
            f"Coverage is incomplete for {listed(shares)}."
        )
    for metric, per_dataset in analysis.means.items():
        unable = np.array([np.isnan(means).all(axis=(0, 1)) for means in per_dataset])
        if unable.any():
            names = listed([analysis.models[index] for index in np.flatnonzero(unable.any(axis=0))])
            affected = int(unable.any(axis=1).sum())
            where = "" if affected == len(unable) else f" on {counted(affected, 'dataset')}"
            notes.append(f"{names} cannot give {metric}{where}, so its means leave that out for all.")
    for dataset in analysis.datasets:
        notes += [f"{dataset.name}: {note}" for note in dataset.notes if "no independent test" in note]
    datasets, units = len(analysis.datasets), len(analysis.units)
    if units < datasets:
        notes.append(f"A family counts once, so the {datasets} datasets count as {units}.")
    control = analysis.options.control
    if control and analysis.comparison is not None and analysis.comparison.control is None:
        notes.append(
            f"The control, {control}, is not ranked in the headline, so all pairs were tested there."
        )
    return notes


def focus_verdict(focus: Focus) -> list[str]:
    comparison, rivals = focus.comparison, focus.rivals
    sentences = [_standing_of(focus.selector, comparison.beats)]
    if comparison.test == "none":
        return [
            f"{focus.selector} could not be tested: that takes several datasets, or several folds scored "
            "one by one."
        ]
    ahead = int((rivals["difference"] > 0).sum())
    sentences.append(f"Its mean is better than that of {ahead} of {counted(len(rivals), 'rival')}.")
    if note := out_of_reach(comparison):
        sentences.append(note)
    elif comparison.friedman is not None and comparison.friedman.p > comparison.options.alpha:
        sentences.append(
            f"The Friedman test finds no difference among the methods ({p_is(comparison.friedman.p)})."
        )
    claims = rivals[rivals["outcome"].isin([BETTER, WORSE]) & rivals["survives"].notna()]
    if sturdy := list(claims["rival"][claims["survives"]]):
        kinds = " or ".join(", ".join(focus.checks["left_out"].unique()).rsplit(", ", 1))
        sentences.append(f"The result against {listed(sturdy)} survives leaving out any one {kinds}.")
    for claim in claims[~claims["survives"]].to_dict("records"):
        checks = focus.checks[(focus.checks["rival"] == claim["rival"]) & ~focus.checks["same_outcome"]]
        causes = list(checks["left_out"] + " " + checks["name"])
        which = causes[0] if len(causes) == 1 else f"any one of {listed(causes, 4)}"
        sign = "keeps its sign" if claim["sign_survives"] else "can change sign"
        sentences.append(
            f"Being {claim['outcome']} than {claim['rival']} is no longer significant without {which}; the "
            f"difference {sign}."
        )
    if len(rivals) > 1:
        sentences.append(
            f"These p-values are corrected for {len(rivals)} comparisons only, which is valid if "
            f"{focus.selector} was chosen before the results were seen."
        )
    return sentences
