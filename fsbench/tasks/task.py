"""The one place that the rest of fsbench asks about a target. Nothing else asks which task it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fsbench.data.dataset import Dataset
from fsbench.data.guards.concern import Concern
from fsbench.data.guards.targets import Classes
from fsbench.data.table import Factor, Table
from fsbench.errors import InputError
from fsbench.registry import Kind
from fsbench.tasks.metric import Metric
from fsbench.tasks.prediction import Output, Prediction
from fsbench.tasks.splits import Rows

Target = NDArray[Any]
"""An entry per row along the first axis. Only its task knows its type and any further axes."""
Guess = tuple[Target, Prediction]
"""The target of some test rows, and what is said of them without any column."""


class Task(ABC):
    """A subclass is a kind of problem. An instance also knows one dataset's target, such as its classes."""

    name: ClassVar[str]
    model_kind: ClassVar[Kind]
    """What its models are called in hooks, suites and outputs."""
    default_models: ClassVar[tuple[str, ...]]
    default_metrics: ClassVar[tuple[str, ...]]
    target_noun: ClassVar[str]
    """What messages call the contents of the target's column."""
    value_noun: ClassVar[str]
    """What messages call one row's entry in it."""
    stratum_noun: ClassVar[str]
    """What messages call one of its `strata`."""
    dataset_task: ClassVar[str]
    """The task under which the named datasets that suit it are listed."""
    selector_tasks: ClassVar[tuple[str, ...]]
    """A selector must declare one of these."""
    holds_out_rows: ClassVar[bool] = True
    """Methods learn on some rows and are scored on others. If not, they get all rows and no target."""
    compared_as: ClassVar[type[Classes]] = Classes
    """How the guards tell whether two rows have the same target."""
    learns_chance: ClassVar[bool] = False
    """Chance, and an empty selection, are what each fold's training target alone predicts."""
    starts: ClassVar[int] = 1
    """How often a model is fitted in each cell."""

    classes: tuple[str, ...] = ()
    """The names behind the target's codes; empty for a target that has no classes."""
    positive: str | None = None
    """The class that the user named as the positive one."""

    @classmethod
    @abstractmethod
    def suggest_targets(cls, table: Table) -> str:
        """A sentence, for an error, on which columns could be the target."""

    @classmethod
    @abstractmethod
    def unlabelled_rows(cls, table: Table, column: Factor, missing: list[str] | None) -> Rows:
        """The rows with no target. Raises InputError for a value, such as NA or -999, that may mean so."""

    @classmethod
    @abstractmethod
    def read_target(cls, table: Table, column: Factor) -> tuple[Self, Target]:
        """The task and its target, from a column with no gaps. Raises InputError if it does not suit."""

    def stray_labels(self, table: Table, name: str, y: Target, vouched_for: bool) -> list[Concern]:
        """Values of the target that look like slips. The user vouches for all by `categorical`."""
        return []

    @classmethod
    def choose_classes(cls, table: Table, column: Factor, wanted: Any, strict: bool) -> tuple[Rows, Factor]:
        """The rows that `classes` keeps, and their target. If `strict`, all that it names must occur."""
        raise InputError(f"{cls.name} has no classes. Choose rows with `where`.")

    def with_positive(self, label: str) -> Self:
        raise InputError(f"{self.name} has no positive class. Leave it out.")

    def take_rows(self, y: Target, rows: Rows) -> tuple[Self, Target]:
        """The task and the target as if the table held only these rows, among which is every stratum."""
        return self, y[rows]

    @classmethod
    @abstractmethod
    def of_target(cls, y: Target) -> Self:
        """The task as a model can tell it from the target that it is fitted on."""

    @abstractmethod
    def match_target(self, table: Table, column: Factor, source: str) -> Target:
        """Another table's target, in the form of this one's, which came from the dataset called `source`."""

    @abstractmethod
    def summarise_target(self, name: str, y: Target) -> dict[str, Any]:
        """The entries on the target in `inspect --json`, with its name under "target"."""

    @abstractmethod
    def describe_target(self, y: Target) -> dict[str, str]:
        """The lines on the target's values that `inspect` prints, by their captions."""

    @abstractmethod
    def strata(self, y: Target, folds: int = 2) -> Rows:
        """Codes 0, 1, ... that splits keep in proportion."""

    @abstractmethod
    def check_splits(self, dataset: Dataset, tests: Sequence[Rows]) -> None:
        """Raise InputError if a repeat with these test rows leaves nothing to learn or to score."""

    @abstractmethod
    def varies(self, y: Target) -> bool:
        """Whether these rows differ enough to learn from, or to tell two models apart."""

    @abstractmethod
    def can_score(self, y: Target) -> bool:
        """Whether a test fold can be scored alone. If not, its repeat is scored as a whole."""

    @classmethod
    def output_of(cls, model: Any) -> Output:
        """The most that a model's predictions will hold."""
        return "labels"

    @abstractmethod
    def adapt_parameters(self, method: Any, y: Target) -> None:
        """Restate a method's parameters that speak of the user's target, for a fit on y."""

    def adapt_metric(self, metric: Metric) -> Metric:
        """The metric for the target as methods see it."""
        return metric

    @classmethod
    def check_parameters(cls, model: Any, given: Collection[str]) -> None:
        """Raise InputError if the user gave a model a parameter that is the task's to set."""
        return

    @classmethod
    @abstractmethod
    def metric_of(cls, function: Callable[[Any, Any], Any]) -> Metric:
        """A bare function as a metric. Raises InputError if trials do not show it to be one."""

    @classmethod
    def has_units(cls, metric: Metric) -> bool:
        """Whether its values are in a dataset's own units, so that no mean over datasets makes sense."""
        return False

    @abstractmethod
    def fit_predict(self, model: Any, X: Any, y: Target, X_test: Any, groups: Any = None) -> Prediction:
        """Fit a new model, and return its checked prediction."""

    @abstractmethod
    def predict_prefixes(
        self, model: Any, X: Any, y: Target, X_test: Any, widths: Sequence[int]
    ) -> list[Prediction]:
        """A prediction from each leading run of columns, by a model that has `predict_prefixes`."""

    @abstractmethod
    def uninformed(self, y: Target, rows: int) -> Prediction:
        """The best that can be said of any row from the target alone."""

    def chance_and_floor(self, metric: Metric, guesses: Sequence[Guess]) -> tuple[float, float | None]:
        """The score of a model that knows nothing, and the worst that a cell counts as in a mean, if any."""
        metric = self.adapt_metric(metric)
        return float(np.mean([metric.by_chance(*guess) for guess in guesses])), None
