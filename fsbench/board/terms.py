"""Says how a run's terms differ from a board's."""

import json
from typing import Any

from fsbench.board.cards import Terms
from fsbench.errors import InputError
from fsbench.store.study import ALL_ROWS
from fsbench.suite.schema import Validation

_MOST_SHOWN = 12


def refuse_other_task(task: object, theirs: Terms) -> None:
    if task != theirs.task:
        raise InputError(
            f"the task is {task} here, and {theirs.task} on the board. Choose a board of the same task."
        )


def refuse_other_terms(ours: Terms, theirs: Terms, more: list[str] | None = None) -> None:
    refuse_other_task(ours.task, theirs)
    mine, board = _facts(ours), _facts(theirs)
    found = [
        f"{name}: {mine[name][1]} here, {shown} on the board"
        for name, (value, shown) in board.items()
        if name in mine and mine[name][0] != value
    ]
    if found := found or more or []:
        listed = "".join(f"\n  {difference}" for difference in found[:_MOST_SHOWN])
        if len(found) > _MOST_SHOWN:
            listed += f"\n  and {len(found) - _MOST_SHOWN} more"
        raise InputError(
            f"these scores could not be compared with the board's:{listed}\nUse the board's settings. With "
            "--against, a suite takes from the board whatever it leaves out."
        )


def _facts(terms: Terms) -> dict[str, tuple[Any, str]]:
    """Each term's value, and how to show it."""
    cv, kind = Validation.model_validate(terms.cv), terms.task_type.model_kind
    scheme = {"folds": f"{cv.folds} folds", "holdout": f"holdout {cv.holdout}"}.get(cv.scheme, cv.scheme)
    if not terms.task_type.holds_out_rows:
        scheme = ALL_ROWS
    plain = {
        "seed": terms.seed,
        "cv": f"{cv.repeats} x {scheme}",
        "scale": terms.scale,
        "metrics": ", ".join(
            one.name if one.greater_is_better else f"{one.name} (lower is better)" for one in terms.metrics
        ),
        f"{kind}s": ", ".join(sorted(model.name for model in terms.models)),
        "datasets": ", ".join(sorted(dataset.name for dataset in terms.datasets)),
    }
    facts = {name: (value, str(value)) for name, value in plain.items()}
    for metric in terms.metrics:
        units = "the target's" if metric.has_units else "none"
        facts[f"the units of {metric.name}"] = (units, units)
    for one in terms.models:
        facts[f"the settings of the {kind} {one.name}"] = (
            one.identity,
            f"{one.use} {json.dumps(one.params)}",
        )
        seeds = "shared by all methods" if one.shares_seeds else "each method's own, as in 0.1.0"
        facts[f"the seeds of the {kind} {one.name}"] = (one.shares_seeds, seeds)
    for dataset in terms.datasets:
        sizes = ", ".join(terms.size_names(dataset))
        facts[f"the data of {dataset.name}"] = (
            dataset.key,
            f"{dataset.rows:,} rows with hash {dataset.key[:8]}",
        )
        steps = ", ".join(f"{step['name']} ({step['code'][:6]})" for step in dataset.preprocess) or "none"
        facts[f"the preprocessing of {dataset.name}"] = (steps, steps)
        facts[f"the sizes on {dataset.name}"] = (sizes, sizes)
    return facts
