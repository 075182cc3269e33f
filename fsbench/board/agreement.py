"""Whether what was computed again agrees with an entry. docs/boards.md states the tolerances."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fsbench.board.cards import DatasetCard, Environment, MetricCard, Terms
from fsbench.board.entries import CELL, VERSION, Board, Entry
from fsbench.machine import installed_version
from fsbench.store.records import EVERY_SIZE, Selection
from fsbench.store.study import FoldKey
from fsbench.tasks.metric import SPREAD

ROUNDING = 1e-9
# On another machine, rounding can tip a close prediction or a near tie between columns.
SMALL_CHANGE = 1e-3
SHARE_CHANGED = 0.01
MEAN_CHANGE = 5e-4
SHARE_IN_COMMON = 0.9
_DESCRIBING = ("rows", "classes", "groups", "family", "relevant", "probes", "required", "split", "positive")


def same_setting(theirs: Environment, ours: Environment) -> bool:
    """Whether the processor and the software are the same, so that results must be too."""
    packages = all(installed_version(name) == version for name, version in theirs.packages.items())
    names_a_model = " " in ours.processor  # "arm" or "x86_64" covers many
    return packages and names_a_model and (theirs.system, theirs.processor) == (ours.system, ours.processor)


def failures_not_repeated(stored: Entry, again: Entry) -> tuple[list[str], list[str]]:
    """Faults and gaps for the cells that the board has as failed, but that run here."""
    lost = stored.scores[stored.scores["status"] != "ok"]
    lost = lost.merge(again.scores.loc[again.scores["status"] == "ok", [*CELL, VERSION]])
    raised = lost["status"] == "error"  # a timeout or a crash may be the other machine's doing
    return _run_here(lost[raised], "errors"), _run_here(lost[~raised], "stopped")


def _run_here(cells: pd.DataFrame, listed_as: str) -> list[str]:
    if cells.empty:
        return []
    return [f"{len(cells):,} cells that are listed as {listed_as} run here, such as {_place(cells.iloc[0])}."]


def score_faults(stored: Entry, again: Entry, board: Board, exact: bool) -> tuple[int, list[str]]:
    """How many cells were compared, and what is wrong."""
    claimed = stored.scores[stored.scores["status"] == "ok"]
    both = claimed.merge(again.scores, on=[*CELL, VERSION], suffixes=("", " again"))
    faults = []
    for card in board.terms.metrics if len(both) else ():
        metric, scale = card.name, _scales(both, card, board.terms)
        old, new = both[metric].to_numpy(), both[f"{metric} again"].to_numpy()
        change = np.where(np.isnan(old) & np.isnan(new), 0, np.nan_to_num((new - old) / scale, nan=np.inf))
        moved = np.abs(change) > ROUNDING
        if moved.any() and (exact or not _is_slight(change, _start_errors(both, metric, board.terms))):
            worst = int(np.abs(change).argmax())
            faults.append(
                f"{moved.sum():,} of {len(moved):,} {metric} scores differ. The board has {old[worst]:.6g} "
                f"where {new[worst]:.6g} was computed: {_place(both.iloc[worst])}."
            )
    wrong = both[both["n_features"] != both["n_features again"]]
    if exact and not faults and not wrong.empty:
        faults.append(f"the number of features differs: {_place(wrong.iloc[0])}.")
    return len(both), faults


def _unit(metric: MetricCard, dataset: DatasetCard) -> float:
    """An error in the target's units is measured against that of predicting the mean."""
    return abs(dataset.chance.get(metric.name, 0)) or 1.0 if metric.has_units else 1.0


def _scales(both: pd.DataFrame, metric: MetricCard, terms: Terms) -> Any:
    """What each cell's change is a share of."""
    units = both["dataset"].map({one.name: _unit(metric, one) for one in terms.datasets}).to_numpy(float)
    # A score that needs a floor can be of any size, and its rounding error grows with it.
    unbounded = both["dataset"].isin([one.name for one in terms.datasets if metric.name in one.floor])
    return np.where(unbounded, np.fmax(units, both[f"{metric.name} again"].abs()), units)


def _start_errors(both: pd.DataFrame, metric: str, terms: Terms) -> Any:
    """Each cell's standard error over its model's starts, any of which rounding may send elsewhere."""
    if (starts := terms.task_type.starts) == 1:
        return np.zeros(len(both))
    return both[f"{metric.removesuffix(SPREAD)}{SPREAD} again"].fillna(0).to_numpy() / np.sqrt(starts)


def _is_slight(change: Any, errors: Any) -> bool:
    few = np.count_nonzero(np.abs(change) > SMALL_CHANGE + errors) <= SHARE_CHANGED * len(change)
    return bool(few and abs(change.mean()) <= MEAN_CHANGE + np.linalg.norm(errors) / len(errors))


def selection_faults(
    stored: Entry, again: Entry, board: Board, folds: Collection[FoldKey], exact: bool
) -> list[str]:
    sizes = {dataset.name: dataset.sizes for dataset in board.terms.datasets}
    wrong = [
        fold
        for fold in folds
        if not all(_agreements(stored.fits[fold], again.fits[fold], sizes[fold[0]], exact))
    ]
    if not wrong:
        return []
    dataset, repeat, fold = min(wrong)
    return [
        f"{len(wrong)} of {len(folds)} folds that were rerun give another selection, such as {dataset}, "
        f"repeat {repeat}, fold {fold}."
    ]


def _agreements(
    stored: list[Selection], again: list[Selection], sizes: Collection[int], exact: bool
) -> Iterator[bool]:
    repeated = {(fit.part, fit.size): fit for fit in again if fit.failure is None}
    for fit in (fit for fit in stored if fit.failure is None):
        if (twin := repeated.get((fit.part, fit.size))) is None:
            # Size auto may have called for other fits, but a fold with none that agrees has failed.
            yield fit.size not in (EVERY_SIZE, *sizes) and bool(repeated)
            continue
        for old, new, cuts in (
            (fit.ranking, twin.ranking, (*sizes, None)),
            (fit.subset, twin.subset, (None,)),
        ):
            if old is None or new is None:
                yield old is new
            elif exact:
                yield np.array_equal(old, new)
            else:
                yield all(_in_common(old[:cut], new[:cut]) >= SHARE_IN_COMMON for cut in cuts)


def _in_common(first: Any, second: Any) -> float:
    return len(np.intersect1d(first, second)) / most if (most := max(len(first), len(second))) else 1.0


def _place(row: "pd.Series[Any]") -> str:
    return "{model} at size {size} on {dataset}, repeat {repeat}, fold {fold}".format_map(row)


def dataset_faults(stored: Board, again: Terms, features: Mapping[str, Sequence[str]]) -> list[str]:
    """Where the board says something of a dataset that the data does not."""
    faults, ours = [], {dataset.name: dataset for dataset in again.datasets}
    for theirs in stored.terms.datasets:
        mine = ours[theirs.name]
        fields = [name for name in _DESCRIBING if getattr(mine, name) != getattr(theirs, name)]
        units = {metric.name: _unit(metric, mine) for metric in again.metrics}
        if not (np.isclose(mine.test_share, theirs.test_share) and _close(mine.chance, theirs.chance, units)):
            fields.append("chance or test_share")
        if not _close(mine.floor, theirs.floor, units):
            fields.append("floor")
        if tuple(features[theirs.name]) != stored.dataset_files[theirs.name].features:
            fields.append("features")
        faults += [
            f"what it has as the {name} of {theirs.name} is not what the data gives." for name in fields
        ]
    return faults


def _close(ours: Mapping[str, float], theirs: Mapping[str, float], units: Mapping[str, float]) -> bool:
    return ours.keys() == theirs.keys() and all(
        np.isclose(ours[metric] / units[metric], theirs[metric] / units[metric]) for metric in ours
    )
