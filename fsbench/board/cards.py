"""The JSON files of a board. docs/boards.md describes the format."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from fsbench.errors import unknown
from fsbench.hashing.fingerprint import digest
from fsbench.store.study import AUTO, POOLED, MethodInfo, SelectorInfo
from fsbench.suite.analysis_options import AnalysisOptions
from fsbench.suite.schema import Count, Validation
from fsbench.tasks.by_name import TASKS
from fsbench.tasks.task import Task

FORMAT_VERSION = 2
ENTRY_FILE = r"selectors/[a-z0-9_-]+/entry\.json|rescored/[a-z0-9_-]+/[a-f0-9]+\.csv|verified\.json"
SUITE_KEYS = ("task", "seed", "cv", "sizes", "scale")
"""The terms that are written as in a suite."""

Index = Annotated[int, Field(ge=0)]


class Card(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class MetricCard(Card):
    name: str
    greater_is_better: bool
    has_units: bool = False


class DatasetCard(Card):
    """The fields of a DatasetInfo that say nothing of any row, and how to load the data again."""

    name: str
    key: str
    rows: Count
    classes: tuple[str, ...]
    sizes: tuple[Count, ...]
    deepest_auto: Index
    test_share: float
    chance: dict[str, float]
    floor: dict[str, float] = {}
    groups: int | None
    family: str
    relevant: tuple[Index, ...] | None
    probes: tuple[Index, ...]
    required: tuple[Index, ...] = ()
    preprocess: tuple[dict[str, Any], ...] = ()
    split: str = ""
    positive: str | None = None
    credit: str
    overrides: tuple[str, ...] = ()
    source: dict[str, Any]
    """Its entry in the suite, with each path cut to a file name."""
    layout: str
    """The hash of its DatasetFile."""


class DatasetFile(Card):
    """A dataset's column names and folds."""

    features: tuple[str, ...]
    tests: list[list[list[Index]]]
    """The test rows of each fold of each repeat."""
    pooled: list[bool]
    """Whether each repeat is scored as a whole."""

    @model_validator(mode="after")
    def _has_folds(self) -> Self:
        if not self.tests or len(self.pooled) != len(self.tests) or not all(map(all, self.tests)):
            raise ValueError("every repeat needs folds, and every fold rows")
        return self

    def folds(self) -> list[tuple[int, str, bool]]:
        """(repeat, fold, whether it has scores), with a pooled repeat after its folds."""
        folds = []
        for repeat, (tests, pooled) in enumerate(zip(self.tests, self.pooled, strict=True)):
            folds += [(repeat, str(index), not pooled) for index in range(len(tests))]
            if pooled:
                folds.append((repeat, POOLED, True))
        return folds


class Terms(Card):
    """What every entry of a board was run under."""

    task: str
    seed: int
    cv: dict[str, Any]
    sizes: list[Any] | None
    auto: bool
    scale: bool
    preprocess: list[Any] = []
    metrics: Annotated[list[MetricCard], Field(min_length=1)]
    models: Annotated[list[MethodInfo], Field(min_length=1)]
    datasets: Annotated[list[DatasetCard], Field(min_length=1)]

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if self.task not in TASKS:
            raise ValueError(unknown("task", self.task, TASKS).rstrip("."))
        Validation.model_validate(self.cv)
        return self

    def size_names(self, dataset: DatasetCard) -> list[str]:
        names = list(map(str, dataset.sizes))
        return [*names, AUTO] if self.auto else names

    @property
    def task_type(self) -> type[Task]:
        return TASKS[self.task]


def terms_hashes(written: Mapping[str, Any]) -> dict[str, str]:
    """For each dataset, a hash of all the terms that hold on it, which no other dataset affects.

    It is of the terms as written, so that it outlives changes to the cards.
    """
    shared = digest({key: value for key, value in written.items() if key != "datasets"})
    return {dataset["name"]: digest(shared, dataset) for dataset in written["datasets"]}


class BoardCard(Card):
    format: int
    name: str
    timeout: float | None
    analysis: AnalysisOptions
    terms: Terms


class Environment(Card):
    packages: dict[str, str]
    python: str
    system: str
    processor: str
    cores: int
    memory_gb: float

    @property
    def machine(self) -> tuple[str, str, int, int]:
        return self.system, self.processor, self.cores, round(self.memory_gb)


class EntryCard(SelectorInfo, frozen=True):
    origin: None = Field(default=None, exclude=True)
    environment: Environment
    terms: dict[str, str] = Field(default_factory=dict)
    """The datasets that it covers, each with the hash of the terms that it was run under there."""
    files: dict[str, str] = Field(default_factory=dict)
    """The hash of each of its tables."""


class Mark(Card):
    """What `fsbench verify` found to hold for an entry."""

    entry: str
    """The hash of the entry's files at the time."""
    share_rerun: Annotated[float, Field(gt=0, le=1)]


class Contents(Card):
    files: list[Annotated[str, Field(pattern=f"^({ENTRY_FILE})$")]]
    """Those that cannot be named from the terms alone, for a reader that cannot list folders."""
    pages: dict[Annotated[str, Field(pattern=r"^(index\.html|leaderboard\.md)$")], str]
    """The hash of each page."""


def slug(name: str) -> str:
    """A file name that is safe on every system, and differs for names that differ only in case."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:40]
    return plain if plain == name else f"{plain}-{digest(name)[:8]}".lstrip("-")
