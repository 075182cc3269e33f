"""The keys of a suite and the values they take."""

import math
import re
from datetime import date
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)

from fsbench.data.spec import DatasetSpec
from fsbench.errors import unknown
from fsbench.suite.analysis_options import AnalysisOptions
from fsbench.tasks.by_name import TASKS
from fsbench.tasks.metric import SPREAD
from fsbench.tasks.task import Task

MAX_GRID = 1_000
MODEL_KEYS = {f"{task.model_kind}s": name for name, task in TASKS.items()}
"""The keys that list models, each with its task."""
METHOD_FORM = "A method is written as {use: NAME, params: {...}}."

Item = TypeVar("Item")


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


Many = Annotated[list[Item], BeforeValidator(as_list)]
"""A list, of which a single item may be written bare."""
Count = Annotated[int, Field(strict=True, ge=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class MethodRef(Section):
    """A registered name, an import path or, from Python, a class or an object; and its parameters."""

    use: Any
    params: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_bare_value(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"use": value}
        return {key: item for key, item in value.items() if item is not None or key not in cls.model_fields}

    @field_validator("use")
    @classmethod
    def _is_a_method(cls, use: Any) -> Any:
        if use is None or isinstance(use, int | float | list | tuple | dict):
            raise ValueError(f"expected a method's name or {{use: NAME, params: {{...}}}}, not {use!r}.")
        return use.strip() if isinstance(use, str) else use


Grid = dict[str, Annotated[Many[Any], Field(min_length=1)]]


class MethodSpec(MethodRef):
    """A selector or a model as a suite asks for it."""

    name: str | None = Field(default=None, min_length=1)
    grid: Grid = {}
    tune: Grid = {}

    @field_validator("grid", "tune")
    @classmethod
    def _is_small(cls, grid: dict[str, list[Any]]) -> dict[str, list[Any]]:
        if (size := math.prod(map(len, grid.values()))) > MAX_GRID:
            raise ValueError(
                f"this grid has {size:,} combinations; the limit is {MAX_GRID:,}. List fewer values."
            )
        return grid

    @model_validator(mode="after")
    def _sets_each_once(self) -> "MethodSpec":
        names = [*self.params, *self.grid, *self.tune]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{repeated[0]!r} is set in more than one of params, grid and tune. Keep one.")
        return self


class StepSpec(MethodRef):
    """A preprocessing step."""

    skip: Many[str] = []
    """The columns that it leaves as they are."""


def combinations(grid: Grid) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


class LogSizes(Section):
    """`count` sizes, log-spaced from `min` to `max` or to just under the column count."""

    count: Annotated[Count, Field(le=MAX_GRID)]
    min: Count = 1
    max: Count = 100

    @model_validator(mode="after")
    def _rises(self) -> "LogSizes":
        if self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max}).")
        return self


def _size(value: Any) -> int | str | LogSizes:
    if isinstance(value, dict):
        return LogSizes.model_validate(value)
    text = str(value).strip().lower()
    if text == "auto":
        return text
    if text.isdecimal() and int(text) > 0:
        return int(text)
    if (share := re.fullmatch(r"(\d+\.?\d*|\.\d+) ?%", text)) and 0 < float(share[1]) <= 100:
        return f"{share[1]}%"
    raise ValueError(
        f'{value!r} is not a size. Write a whole number above 0, a share such as "10%", or auto.'
    )


class Validation(Section):
    """How rows are split."""

    folds: Annotated[Count, Field(ge=2)] = 5
    repeats: Annotated[Count, Field(le=10_000)] = 1
    holdout: float | Literal["alternate"] | None = None
    leave_one_out: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_bare_value(cls, value: Any) -> Any:
        if isinstance(value, str) and value != "leave_one_out":
            raise ValueError(
                f"{unknown('scheme', value, ['leave_one_out'])} Or write {{folds: 5}} or {{holdout: 0.3}}."
            )
        if isinstance(value, str):
            return {"leave_one_out": True}
        return {"folds": value} if isinstance(value, int) else value

    @field_validator("holdout", mode="plain")
    @classmethod
    def _is_a_share(cls, value: Any) -> Any:
        if value == "alternate" or (isinstance(value, float) and 0 < value < 1):
            return value
        raise ValueError(
            f"{value!r} is not a holdout. Write a share between 0 and 1, such as 0.3, or alternate."
        )

    @model_validator(mode="after")
    def _names_one_scheme(self) -> "Validation":
        if ("folds" in self.model_fields_set) + (self.holdout is not None) + self.leave_one_out > 1:
            raise ValueError("folds, holdout and leave_one_out exclude each other. Keep one.")
        if self.repeats > 1 and self.scheme in ("alternate", "leave_one_out"):
            raise ValueError(
                f"{self.scheme} always gives the same split, so it cannot be repeated. Remove repeats."
            )
        return self

    @property
    def scheme(self) -> Literal["folds", "holdout", "alternate", "leave_one_out"]:
        if self.holdout is not None:
            return "alternate" if self.holdout == "alternate" else "holdout"
        return "leave_one_out" if self.leave_one_out else "folds"


class Suite(Section):
    name: str = "suite"
    task: str = "classification"
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**32)] = 0
    plugins: Many[Path] = []
    datasets: Annotated[Many[DatasetSpec], Field(min_length=1)]
    selectors: Annotated[Many[MethodSpec], Field(min_length=1)]
    classifiers: Annotated[Many[MethodSpec], Field(min_length=1)] = []
    regressors: Annotated[Many[MethodSpec], Field(min_length=1)] = []
    clusterers: Annotated[Many[MethodSpec], Field(min_length=1)] = []
    preprocess: Many[StepSpec] = []
    sizes: Annotated[Many[Annotated[Any, PlainValidator(_size)]], Field(min_length=1)] | None = None
    cv: Validation = Validation()
    metrics: Annotated[Many[str], Field(min_length=1)] = []
    scale: bool = True
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = 600
    memory_limit: ByteSize | None = None
    control: str | None = None
    analysis: AnalysisOptions = AnalysisOptions()

    @field_validator("name", "seed", mode="before")
    @classmethod
    def _as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        if info.field_name == "seed":
            return int(value) if isinstance(value, str) and value.isdecimal() else value
        return str(value) if isinstance(value, date) else value

    @field_validator("name")
    @classmethod
    def _can_name_a_folder(cls, name: str) -> str:
        if not name.strip(". ") or re.search(r"[/\\\x00-\x1f]", name) or len(name) > 100:
            raise ValueError(f"{name!r} cannot name a folder. Use up to 100 characters and no slashes.")
        return name

    @field_validator("task")
    @classmethod
    def _is_a_task(cls, task: str) -> str:
        if task not in TASKS:
            raise ValueError(unknown("task", task, TASKS))
        return task

    @field_validator(*MODEL_KEYS)
    @classmethod
    def _suit_the_task(cls, models: list[MethodSpec], info: ValidationInfo) -> list[MethodSpec]:
        task, theirs = info.data.get("task"), MODEL_KEYS[info.field_name or ""]
        if task not in (None, theirs):
            raise ValueError(
                f"these are for `task: {theirs}`, and this suite's task is {task}. Set that task, or list "
                f"`{TASKS[task].model_kind}s`."
            )
        return models

    @field_validator("sizes", "cv")
    @classmethod
    def _needs_no_held_out_rows(cls, value: Any, info: ValidationInfo) -> Any:
        task = TASKS.get(info.data.get("task", ""))
        if task is None or task.holds_out_rows:
            return value
        if isinstance(value, Validation) and value.model_fields_set - {"repeats"}:
            raise ValueError(
                f"{task.name} uses all rows, so there are no folds. Remove this, or write {{repeats: 5}} to "
                "select five times with new seeds."
            )
        if isinstance(value, list) and "auto" in value:
            raise ValueError(
                f"auto would choose a size by the labels, which {task.name} must not. Remove it."
            )
        return value

    @field_validator("timeout", mode="before")
    @classmethod
    def _is_seconds(cls, value: Any) -> Any:
        if isinstance(value, bool) or (isinstance(value, str) and not value.replace(".", "", 1).isdecimal()):
            raise ValueError(f"{value!r} is not a timeout. Write a number of seconds, or null for no limit.")
        return value

    @field_validator("memory_limit")
    @classmethod
    def _has_a_unit(cls, limit: ByteSize | None) -> ByteSize | None:
        if limit is not None and limit < 100e6:
            raise ValueError(
                f"{int(limit)} bytes is less than an idle worker needs. Write a unit, as in 4GB."
            )
        return limit

    @model_validator(mode="after")
    def _takes_default_metrics(self) -> "Suite":
        self.metrics = self.metrics or list(self.task_type.default_metrics)
        if self.task_type.starts > 1:
            means = list(dict.fromkeys(name.removesuffix(SPREAD) for name in self.metrics))
            self.metrics = [*means, *(name + SPREAD for name in means)]
        return self

    @property
    def task_type(self) -> type[Task]:
        return TASKS[self.task]

    @property
    def models_key(self) -> str:
        """The key that lists the task's models, such as `classifiers`."""
        return f"{self.task_type.model_kind}s"

    @property
    def models(self) -> list[MethodSpec]:
        listed: list[MethodSpec] = getattr(self, self.models_key)
        return listed or [MethodSpec(use=name) for name in self.task_type.default_models]

    @property
    def analysis_options(self) -> AnalysisOptions:
        """`analysis`, with the shorthand `control` in it."""
        return self.analysis.model_copy(update={"control": self.control or self.analysis.control})

    @property
    def auto(self) -> bool:
        return "auto" in (self.sizes or ())
