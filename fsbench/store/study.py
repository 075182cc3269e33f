"""Results as read from a store or a board: all that analysis and reports may know."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Final

import pandas as pd
from pydantic import BaseModel

AUTO: Final = "auto"
"""The `size` of the track where the selector, or inner cross-validation, chooses how many columns to keep."""
ALL = "all"
"""The `size` of the `all_features` reference."""
POOLED = "pooled"
"""The `fold` of a row scored on the predictions of a whole repeat."""
RANDOM = "random"
ALL_FEATURES = "all_features"
REFERENCES = (RANDOM, ALL_FEATURES)
"""The selectors that are in every run."""
BY_TIME, GIVEN, ALL_ROWS = "time", "given", "all rows"
"""The `split` of a dataset that is tested in time order, of one whose folds the user gave, and of none."""

FoldKey = tuple[str, int, str]
"""Dataset, repeat and fold."""


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    key: str
    """A hash of the data."""
    rows: int
    features: tuple[str, ...]
    classes: tuple[str, ...]
    sizes: tuple[int, ...]
    """The declared sizes, clipped to the column count, distinct and increasing."""
    repeats: int
    folds: int
    """Folds per repeat: 1 for a holdout."""
    test_share: float
    """The mean share of a fold's rows that it tests."""
    chance: Mapping[str, float]
    """By metric."""
    floor: Mapping[str, float] = field(default_factory=dict)
    """For the metrics that have one, the worst that a cell counts as in a mean."""
    groups: int | None = None
    family: str = ""
    relevant: tuple[int, ...] | None = None
    probes: tuple[int, ...] = ()
    required: tuple[int, ...] = ()
    credit: str = ""
    notes: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    """What the user chose to go on with, against a guard."""
    deepest_auto: int = 0
    """The largest size that inner cross-validation may choose; 0 if size auto is not listed."""
    split: str = ""
    """BY_TIME, GIVEN or ALL_ROWS; empty where the suite's `cv` draws the folds."""
    positive: str | None = None

    preprocess: tuple[dict[str, Any], ...] = ()
    """Its steps in order: each one's name, identity and code, and whether it needs the `whole_row`."""

    @property
    def whole_row_steps(self) -> list[str]:
        return [step["name"] for step in self.preprocess if step["whole_row"]]

    @property
    def depth(self) -> int:
        """How many columns a nested selector is asked for."""
        return max((*self.sizes, self.deepest_auto))


class MethodInfo(BaseModel, frozen=True):
    """What a store or a board records of a method, under the name it has in the suite."""

    name: str
    use: str
    params: dict[str, Any] = {}
    identity: str = ""
    """A hash of what is used and with which parameters, but not of its code or its name."""
    provider: str = ""
    note: str = ""
    shares_seeds: bool = False
    """Its seed in a fold is that of every method. In results from 0.1.0, it follows `identity` too."""

    @property
    def seed_salt(self) -> str:
        return "" if self.shares_seeds else self.identity


class SelectorInfo(MethodInfo, frozen=True):
    key: str
    """A hash of its parameters, code and inputs."""
    code: str = ""
    """A hash of its code and of the files that it reads, by which a board tells that it was edited."""
    extracts: bool = False
    nested: bool = True
    """One fit serves every size."""
    uses_labels: bool = True
    cuts_target: bool = False
    """It got a numeric target as quantile classes."""
    subset_only: bool = False
    origin: dict[str, Any] | None = None
    """Where its results come from a board: its entry there."""


class ModelInfo(MethodInfo, frozen=True):
    key: str
    """A hash of its parameters, code and inputs."""
    version: str = ""
    """It changes when the model's predictions may."""


class PreprocessorInfo(MethodInfo, frozen=True):
    key: str


@dataclass(frozen=True)
class MetricInfo:
    name: str
    key: str
    greater_is_better: bool = True
    has_units: bool = False
    """Its values are in each dataset's own units."""


@dataclass(frozen=True)
class Outline:
    """What a study compares, on which data and how."""

    name: str
    seed: int
    cv: Mapping[str, Any]
    """{"scheme": "folds", "holdout", "alternate" or "leave_one_out"}, "inner_folds" and "starts"."""
    auto: bool
    """Whether the suite lists size AUTO."""
    datasets: tuple[DatasetInfo, ...]
    selectors: tuple[SelectorInfo, ...]
    """Always with RANDOM and ALL_FEATURES."""
    models: tuple[ModelInfo, ...]
    model_kind: str
    """What the task calls its models, such as "classifier". Every output uses this word for `model`."""
    metrics: tuple[MetricInfo, ...]
    """The first one ranks."""
    suite: Mapping[str, Any]
    """The suite as plain data. Its "analysis" holds the options of the statistics."""
    environment: Mapping[str, Any]
    """"packages" (name to version), "python", "system", "processor", "cores", "memory_gb"."""


@dataclass(frozen=True)
class Study(Outline):
    """An outline and its results.

    Text columns of the tables are pandas categoricals, in the suite's order. `repeat` is an integer and
    `fold` is text, both counted from 0. `size` is text: a number, AUTO or ALL.

    - `scores`: dataset, repeat, fold, selector, size, model, status, a column per metric, n_features
      (how many columns the model got) and model_seconds. `status` is ok, error, timeout or crash,
      and metrics are NaN unless it is ok. A metric is also NaN with status ok where the model cannot
      give it (log loss without probabilities). An empty selection is ok and holds the chance value.
      A selector that only chooses subsets has AUTO rows only, even where no other selector has any.
    - `selections`: dataset, repeat, fold, selector, size, rank (from 1), feature (its name) and column (its
      index; -1 for an extractor's). `size` is "" for a nested ranking, listed down to the largest size; a
      number for the subset of a selector that is refitted per size; AUTO for a subset that the selector
      chose itself. `fold` is never POOLED. `all_features` has no rows.
    - `fits`: dataset, repeat, fold, selector, size, status, seconds, n_selected, note. One row per fit of a
      selector on a whole training fold; `size` is "" unless it is refitted per size. `n_selected` is the
      size of the subset it chose itself, else -1.
    - `failures`: dataset, repeat, fold, selector, size, model ("" where the selector failed), status,
      cause (one line), traceback and output. One row per failed step, however many cells it cost.
    """

    scores: pd.DataFrame
    selections: pd.DataFrame
    fits: pd.DataFrame
    failures: pd.DataFrame
    unfinished: tuple[str, ...] = ()
    """Datasets with cells still to run, after an interrupted run. Their tables hold only what finished."""
