"""What a run would do, in words."""

import math
from collections.abc import Mapping
from pathlib import Path

from tabulate import tabulate

from fsbench.plan.costs import selection_seconds
from fsbench.plan.plan import Plan
from fsbench.store.study import AUTO
from fsbench.text import counted, duration

_SLOW_SECONDS = 10
_HEADERS = ("dataset", "rows", "features", "classes", "repeats x folds", "sizes", "cells to run", "core time")


def describe_work(
    plan: Plan, cells: Mapping[str, int], seconds: Mapping[str, float], total: int, folder: Path, workers: int
) -> str:
    """`cells` and `seconds` are what is left to run, by dataset; `total` is the cells of the whole plan."""
    rows = []
    for info in (dataset.info for dataset in plan.datasets):
        shape = (info.rows, len(info.features), len(info.classes) or None, f"{info.repeats} x {info.folds}")
        sizes = ", ".join(map(str, [*info.sizes, AUTO] if plan.suite.auto else info.sizes))
        rows.append((info.name, *shape, sizes, cells[info.name], duration(math.ceil(seconds[info.name]))))
    names = {
        "selectors": [info.name for info in plan.selector_infos],
        plan.suite.models_key: [model.info.name for model in plan.models],
        "metrics": [metric.info.name for metric in plan.metrics],
    }
    lines = [tabulate(rows, _HEADERS, intfmt=",", disable_numparse=[0, 5]), ""]
    lines += [f"{key.capitalize() + ':':<13}{', '.join(listed)}" for key, listed in names.items()]
    for dataset in plan.datasets:
        for selector in plan.selectors:
            if (each := selection_seconds(selector.prototype, dataset)) >= _SLOW_SECONDS:
                late = ", which is past the timeout" if each > (plan.suite.timeout or each) else ""
                where = f"{selector.info.name} on {dataset.info.name}"
                lines.append(f"Slow: {where} takes about {duration(each)} a fold{late}.")
    lines.append(
        f"{sum(cells.values()):,} of {total:,} cells would run into {folder}, in roughly "
        f"{duration(math.ceil(sum(seconds.values()) / workers))} on {counted(workers, 'worker')}."
    )
    return "\n".join(lines)
