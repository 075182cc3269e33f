"""Rough times of a plan's steps in one fold. They order the work and feed --dry-run."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fsbench.methods.traits import estimate_seconds
from fsbench.plan.plan import PlannedDataset
from fsbench.store.study import ALL_ROWS, DatasetInfo
from fsbench.tasks.splits import MOST_QUANTILES


def selection_seconds(selector: Any, dataset: PlannedDataset) -> float:
    """To select at every size."""
    info, X = dataset.info, dataset.data.X
    rows, columns = _training_rows(info), len(info.features)
    if sparse.issparse(X) and selector.accepts_sparse:
        rows = min(rows, max(X.nnz // columns, 100))  # it works in proportion to the stored values
    asked = copy(selector)
    asked.n_features_to_select = info.depth or None
    fits = 1 if selector.fits_once else max(len(info.sizes), 1)
    return fits * estimate_seconds(asked, rows, columns, _classes(dataset))


def cell_seconds(models: Sequence[Any], dataset: PlannedDataset) -> NDArray[np.float64]:
    """(sizes and auto, models). Size auto is taken to cost as much as all columns."""
    info = dataset.info
    rows, classes = _training_rows(info), _classes(dataset)
    widths = (*info.sizes, len(info.features))
    once = [[estimate_seconds(model, rows, width, classes) for model in models] for width in widths]
    return np.array(once, dtype=np.float64) * dataset.data.task.starts


def _classes(dataset: PlannedDataset) -> int:
    return len(dataset.info.classes) or MOST_QUANTILES


def _training_rows(info: DatasetInfo) -> int:
    return info.rows if info.split == ALL_ROWS else round(info.rows * (1 - info.test_share))
