"""Calls the plugin that provides a named dataset, and turns its answer into options."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fsbench.catalogue import NamedDataset, loose_name
from fsbench.data.spec import DatasetSpec
from fsbench.errors import InputError, unknown
from fsbench.registry import current_registry

if TYPE_CHECKING:
    from fsbench.tasks.task import Task


def _check_task(name: str, meant_for: str | None, spec: DatasetSpec, task_type: type["Task"] | None) -> None:
    """Refuse a dataset that is meant for another task, unless the user has chosen the target."""
    if task_type and meant_for not in (None, task_type.dataset_task) and spec.target is None:
        raise InputError(
            f"{name} is a {meant_for} dataset, and the task here is {task_type.name}. Set "
            f"`task: {meant_for}` in a suite, or choose one that `fsbench list datasets --task "
            f"{task_type.name}` shows."
        )


def _registered_name(use: str) -> str:
    """The name as it is registered, if only case or punctuation differ from that of a named dataset."""
    registry = current_registry()
    if use in registry.names("dataset") or ":" not in use:
        return use
    return next((name for name in registry.named_datasets() if loose_name(name) == loose_name(use)), use)


def resolve(
    spec: DatasetSpec, base_dir: Path, seed: int, task_type: type["Task"] | None = None
) -> DatasetSpec:
    """The same dataset, given as a file or as data in memory. The user's options win over the source's."""
    if spec.is_set:
        raise InputError("`domain` and `wide` stand for several datasets, which only a suite can take.")
    if spec.use is None:
        return spec
    own = {key: getattr(spec, key) for key in spec.model_fields_set - {"use", "params"}}
    own = {key: value for key, value in own.items() if value is not None} | {"name": spec.label}
    registry, use = current_registry(), _registered_name(spec.use)
    names = registry.names("dataset")
    prefix, colon, rest = use.partition(":")
    if use not in names and prefix + colon not in names and (base_dir / use).is_file():
        return DatasetSpec.model_validate({**own, "path": spec.use})
    if colon and not rest:
        raise InputError(f"{spec.use!r} needs the dataset's name or number after the colon.")
    has_prefix = use not in names and bool(colon) and prefix + colon in names
    loader = registry.load("dataset", prefix + colon if has_prefix else use)
    if isinstance(loader, NamedDataset):
        _check_task(use, loader.task, spec, task_type)  # before it is downloaded
    try:
        offered = _as_options(_call(loader, [rest] if has_prefix else [], spec.params, seed, spec.target))
        _check_task(use, offered.pop("task", None), spec, task_type)
        if "target" in own and isinstance(offered.get("y"), pd.Series) and offered["y"].name == own["target"]:
            del own["target"]
        for key in offered.keys() & {"drop", "keep", "categorical", "where"}:
            theirs = offered[key] if isinstance(offered[key], list | tuple) else [offered[key]]
            own[key] = [*theirs, *getattr(spec, key)]
        return DatasetSpec.model_validate({"family": spec.use, **offered, **own})
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"dataset {spec.use!r} did not load: {type(error).__name__}: {error}") from error


def _call(loader: Any, arguments: list[str], params: dict[str, Any], seed: int, target: Any) -> Any:
    if not callable(loader) or isinstance(loader, NamedDataset):
        if params:
            raise InputError("this dataset takes no parameters.", at=("params",))
        return loader() if callable(loader) else loader
    parameters = list(inspect.signature(loader).parameters.values())[len(arguments) :]
    accepted = [parameter.name for parameter in parameters]
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        for name in params:
            if name not in accepted:
                raise InputError(unknown("parameter", name, accepted), at=("params", name))
    seeds: dict[str, Any] = {name: seed % 2**32 for name in ("seed", "random_state") if name in accepted}
    targets = {"target": target} if "target" in accepted and target is not None else {}
    return loader(*arguments, **{**seeds, **targets, **params})


def _as_options(answer: Any) -> dict[str, Any]:
    if isinstance(answer, tuple) and len(answer) == 2:
        return {"X": answer[0], "y": answer[1]}
    if isinstance(answer, str | Path):
        return {"path": Path(answer).absolute()}
    if isinstance(answer, pd.DataFrame):
        return {"data": answer}
    if not isinstance(answer, Mapping):
        raise TypeError(
            f"its loader gave a {type(answer).__name__}, not (X, y), a Bunch, a DataFrame, a path or a dict"
        )
    if "data" in answer and not isinstance(answer.get("target", ""), str | int):
        return _from_bunch(answer)
    options = dict(answer)
    if "path" in options:
        options["path"] = Path(options["path"]).absolute()
    return options


def _from_bunch(bunch: Mapping[str, Any]) -> dict[str, Any]:
    """A scikit-learn Bunch keeps the names of its columns and classes beside the arrays."""
    X, y = bunch["data"], pd.Series(bunch["target"])
    classes = dict(enumerate(bunch.get("target_names", ())))
    if y.dtype.kind in "iu" and y.isin(list(classes)).all():
        y = y.map(classes)
    extras = {key: bunch[key] for key in ("feature_names", "credit", "family") if key in bunch}
    return {"X": X, "y": y, **extras}
