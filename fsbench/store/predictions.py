"""Reads stored out-of-fold predictions back as a table."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsbench.errors import pick
from fsbench.store.reader import open_run
from fsbench.store.records import size_named


def read_predictions(folder: Path, dataset: str, selector: str, size: int | str, model: str) -> pd.DataFrame:
    """A row per test row and repeat: its label, the predicted one, and any scores.

    Clusters have a column for each start. `row` counts the dataset's rows from 0. A fold that failed, or
    selected nothing, has no rows.
    """
    with open_run(folder) as run:
        outline = run.outline
        dataset_info = pick("dataset", dataset, {one.name: one for one in outline.datasets})
        selector_info = pick("selector", selector, {one.name: one for one in outline.selectors})
        model_id = pick(
            outline.model_kind, model, {one.name: run.store.id(one.key) for one in outline.models}
        )
        wanted = (model_id, size_named(size, dataset_info.sizes))
        y, classes = run.target(dataset_info), np.array(dataset_info.classes)
        named: Callable[[Any], Any] = classes.take if len(classes) else np.asarray
        parts = []
        for fold in run.real_folds(dataset_info):
            cell = run.cells(fold, selector_info).get(wanted)
            if cell is None or (given := cell.prediction) is None:
                continue
            rows = run.store.test_rows(fold.id)
            part = {"repeat": fold.repeat, "fold": fold.name, "row": rows, "label": named(y[rows])}
            if given.labels.ndim == 1:
                part["predicted"] = named(given.labels)
            else:
                part |= {f"start {start}": found for start, found in enumerate(given.labels.T)}
            if given.scores is not None:
                kind = "probability" if given.output == "probabilities" else "decision"
                part |= {f"{kind}: {name}": given.scores[:, code] for code, name in enumerate(classes)}
            parts.append(pd.DataFrame(part))
    if not parts:
        return pd.DataFrame(columns=["repeat", "fold", "row", "label", "predicted"])
    return pd.concat(parts).sort_values(["repeat", "row"], ignore_index=True)
