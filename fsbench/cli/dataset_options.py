"""A dataset's options as command-line flags, for every command that takes a FILE."""

import inspect
import re
import shlex
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fsbench.errors import InputError

if TYPE_CHECKING:
    from fsbench.data.spec import DatasetSpec

DatasetOptions = dict[str, Any]
DataFile = Annotated[
    str, typer.Argument(metavar="FILE", help="A table, or a dataset's name such as asu:colon.")
]

_FLAGS: dict[str, tuple[Any, str, str]] = {
    "target": (str, "COLUMN", "What to predict: a name, a number from 1, first or last."),
    "drop": (list[str], "COLUMN", "Leave out a column; * and ? make a pattern. May be repeated."),
    "keep": (list[str], "COLUMN", "Keep a column that looks like an id, a date or a copy of the label."),
    "require": (list[str], "COLUMN", "A column that every selection must include."),
    "categorical": (list[str], "COLUMN", "Read a column as categories."),
    "groups": (str, "COLUMN", "The subject of each row, which is never split; none for independent rows."),
    "groups_pattern": (str, "REGEX", "The part of that column which names the subject."),
    "missing": (list[str], "TEXT", "A value that means no value, such as -999."),
    "header": (str, "yes|no|LINE", "Whether there is a header, or its line. [default: found]"),
    "sheet": (str, "NAME", "A workbook's sheet, or a table in an R, MATLAB, npz or AnnData file."),
    "separator": (str, "CHARACTER", "One character, tab or space. [default: found]"),
    "decimal": (str, ".|,", "The decimal mark. [default: found]"),
    "encoding": (str, "NAME", "The text's encoding, such as cp1250. [default: found]"),
    "transpose": (bool, "", "The rows are features and the columns are samples."),
    "labels": (Path, "FILE", "A second file with the labels, joined by sample id."),
    "labels_id": (str, "COLUMN", "The sample ids in the label file."),
    "labels_match": (str, "COLUMN", "The sample ids in the data."),
    "labels_encoding": (str, "NAME", "The encoding of the label file."),
    "labels_features": (list[str], "COLUMN", "A column of the label file to use as a feature."),
    "where": (list[str], "CONDITION", "Keep the rows that meet it: 'age>=50', site=A,B or site!=C."),
    "classes": (list[str], "A,B", "The classes to keep. NAME=A,B merges some; repeat it for each class."),
    "positive": (str, "CLASS", "The positive one of two classes."),
    "max_rows": (str, "N", "Use at most N rows, drawn by class and in whole groups."),
    "time": (str, "COLUMN", "Each row's time, or rows for their order. No fold trains on the future."),
    "fold": (str, "COLUMN", "Given splits: each row's fold, or train and test."),
    "fold_test": (str, "VALUE", "The value in that column which marks the test rows of one split."),
    "test": (str, "FILE", "The test rows of a given split."),
    "relevant": (list[str], "COLUMN", "A column known to matter."),
    "preprocess": (list[str], "STEPS", "Such as log or snv,derivative; learnt on training rows only."),
    "probes": (str, "N", "Add N (or N%) shuffled copies of real columns."),
}
_NESTED = {
    "groups_pattern": ("groups", "column"),
    "labels_id": ("labels", "path"),
    "labels_match": ("labels", "path"),
    "labels_features": ("labels", "path"),
    "fold_test": ("fold", "column"),
    "labels_encoding": ("labels", "path"),
}
_VALUE = r"'(?:[^']|'')*'|[^\s,'\[\]{}]+"
"""A value in YAML, quoted or bare."""
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False, "none": False}


def with_dataset_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags. It receives those that were set in its parameter `options`."""
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
    names = [name for name in _FLAGS if name not in {parameter.name for parameter in own}]

    @wraps(command)
    def with_flags(**given: Any) -> None:
        flags = {name: given.pop(name) for name in names}
        flags = {name: value for name, value in flags.items() if value not in (None, False)}
        try:
            command(options=_nested(flags), **given)
        except InputError as error:
            raise InputError(in_flags(str(error), "task" in given), error.at) from error

    parameters = [*own, *map(_parameter, names)]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def dataset_spec(file: str | Path, options: DatasetOptions) -> "DatasetSpec":
    """The entry for a file or a dataset's name."""
    from pydantic import ValidationError

    from fsbench.data.spec import DatasetSpec, source_key

    source = "path" if Path(file).expanduser().exists() else source_key(str(file))
    try:
        return DatasetSpec.model_validate({source: str(file), **options})
    except ValidationError as error:
        fault = error.errors()[0]
        flag = "".join(f"--{str(key).replace('_', '-')}: " for key in fault["loc"][:1])
        raise InputError(flag + fault["msg"].removeprefix("Value error, ") + ".") from error


def in_flags(message: str, takes_task: bool = False) -> str:
    """A message with the options that it names, such as `missing: [NA]`, spelt as flags."""

    def flags(found: re.Match[str]) -> str:
        name, given = found[1].replace("_", "-"), found[2]
        if given is None:
            return f"--{name}"
        if not re.fullmatch(rf"{_VALUE}|\[.*\]|\{{column: .*\}}", given):
            return found[0]
        values = [_unquoted(value) for value in re.findall(rf"(?:\b(?:column|pattern): )?({_VALUE})", given)]
        names = [name, f"{name}-pattern"] if given[0] == "{" else [name] * len(values)
        return " ".join(f"--{flag} {shlex.quote(value)}" for flag, value in zip(names, values, strict=False))

    message = re.sub(r"`labels: \{.*?\}`", "--labels-id and --labels-match", message)
    message = re.sub(r"`fold: \{column: (.*?), test: (.*?)\}`", r"--fold \1 --fold-test \2", message)
    message = re.sub(r"`classes: \{(.*?)\}`", _class_flags, message)
    message = message.replace("the label file's `encoding`", "--labels-encoding")
    message = re.sub(r"`target: ([^`]*)`", r"--target \1", message)
    if takes_task:
        message = re.sub(r"`task: (\w+)`( in a suite)?", r"--task \1", message)
    message = re.sub(r"`(id|match)`", r"--labels-\1", message)
    return re.sub(rf"`({'|'.join(_FLAGS)})(?:: ([^`]*))?`", flags, message)


def _unquoted(value: str) -> str:
    return value[1:-1].replace("''", "'") if value.startswith("'") else value


def _class_flags(found: re.Match[str]) -> str:
    merges = re.findall(r"([^ ].*?): \[(.*?)\](?:, |$)", found[1])
    return " ".join(f"--classes {name}={labels.replace(', ', ',')}" for name, labels in merges)


def _parameter(name: str) -> inspect.Parameter:
    kind, metavar, text = _FLAGS[name]
    option = typer.Option("--" + name.replace("_", "-"), help=text, metavar=metavar or None)
    annotation: Any = Annotated[bool if kind is bool else kind | None, option]
    default = False if kind is bool else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _nested(flags: dict[str, Any]) -> DatasetOptions:
    options = {name: value for name, value in flags.items() if name not in _NESTED}
    for name, (parent, key) in _NESTED.items():
        if name in flags:
            if parent not in flags:
                raise InputError(f"--{name.replace('_', '-')} needs --{parent}.")
            so_far = options[parent] if isinstance(options[parent], dict) else {key: flags[parent]}
            options[parent] = {**so_far, name.partition("_")[2]: flags[name]}
    if "preprocess" in flags:
        options["preprocess"] = [name.strip() for names in flags["preprocess"] for name in names.split(",")]
    if "classes" in flags:
        from fsbench.data.row_options import classes_from_flags

        options["classes"] = classes_from_flags(flags["classes"])
    if (header := flags.get("header")) is not None:
        if not (header.isdecimal() or header.lower() in _ANSWERS):
            raise InputError(f"--header takes yes, no or the header's line number, not {header!r}.")
        options["header"] = int(header) if header.isdecimal() else _ANSWERS[header.lower()]
    return options
