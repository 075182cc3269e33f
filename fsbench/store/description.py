"""The JSON in which a store keeps its latest suite: the outline, and where its results are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fsbench.errors import InputError
from fsbench.store.database import Store
from fsbench.store.study import DatasetInfo, MetricInfo, ModelInfo, Outline, SelectorInfo

_AS_THEY_ARE = ("name", "seed", "cv", "auto", "model_kind", "suite", "environment")


@dataclass(frozen=True)
class StoredFold:
    id: int
    repeat: int
    name: str
    scored: bool
    """It has rows in the scores: it is a pooled repeat, or a fold of a repeat that is not pooled."""


def write_description(store: Store, outline: Outline, folds: Sequence[Sequence[StoredFold]]) -> None:
    """Make this the store's latest suite, and record the run. `folds` has a list for each dataset."""
    store.begin_run(
        {
            **{name: getattr(outline, name) for name in _AS_THEY_ARE},
            "datasets": [vars(dataset) for dataset in outline.datasets],
            "selectors": [selector.model_dump() for selector in outline.selectors],
            "models": [model.model_dump() for model in outline.models],
            "metrics": [vars(metric) for metric in outline.metrics],
            "folds": [[vars(fold) for fold in own] for own in folds],
        }
    )


def read_description(store: Store) -> tuple[Outline, list[list[StoredFold]]]:
    if (written := store.description()) is None:
        raise InputError("this run stopped before it began. Run its suite again.")
    outline = Outline(
        **{name: written[name] for name in _AS_THEY_ARE},
        datasets=tuple(DatasetInfo(**_with_tuples(fields)) for fields in written["datasets"]),
        selectors=tuple(SelectorInfo(**fields) for fields in written["selectors"]),
        models=tuple(ModelInfo(**fields) for fields in written["models"]),
        metrics=tuple(MetricInfo(**fields) for fields in written["metrics"]),
    )
    return outline, [[StoredFold(**fold) for fold in own] for own in written["folds"]]


def _with_tuples(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
