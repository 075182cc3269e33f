"""What a guard finds, and how it is put to the user."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fsbench.data.dataset import Dataset
from fsbench.errors import InputError
from fsbench.text import first_few

INDEPENDENT = "`groups: none`"
OR_INDEPENDENT = f"If the rows are independent, set {INDEPENDENT}."
_MOST_EXPLAINED, _MOST_LISTED = 2, 60


@dataclass(frozen=True)
class Concern:
    cause: str
    """A sentence without its period."""
    advice: str
    """Sentences that name the options which settle it."""
    overridden_by: str | None = None
    """The option with which the user has chosen to go on regardless."""
    column: str | None = None
    """The column at fault. The advice is then a template, which serves all columns that have it at once."""


def option(name: str, value: str) -> str:
    """An option as a suite would have it, for a message."""
    return f"`{name}: {as_yaml(value)}`"


def list_option(name: str, *values: str) -> str:
    return f"`{name}: [{', '.join(map(as_yaml, values))}]`"


def subject_advice(use_with: str, holds_out_rows: bool) -> str:
    """The template for a column that may name subjects."""
    otherwise = f"{{it}} out with {{drop}}, or use {{it}} with {{{use_with}}}."
    if not holds_out_rows:
        return f"Leave {otherwise}"
    return (
        "If {one} names the subject that a row comes from, set {groups}, so that no subject is both learnt "
        f"and tested. Otherwise leave {otherwise}"
    )


def as_yaml(text: str) -> str:
    """Quoted, unless YAML reads it as this text anyway."""
    is_word = re.fullmatch(r"[A-Za-z_][\w.-]*", text) and text.lower() not in ("true", "false", "null")
    return text if is_word else "'" + text.replace("'", "''") + "'"


def with_concerns(dataset: Dataset, concerns: Sequence[Concern]) -> Dataset:
    alike: dict[object, list[Concern]] = {}
    for place, one in enumerate(concerns):
        alike.setdefault(place if one.column is None else (one.advice, one.overridden_by), []).append(one)
    worded = []
    for some in alike.values():
        worded += [_as_one(some)] if len(some) > _MOST_EXPLAINED else [_as_one([one]) for one in some]
    stops = [f"{one.cause}. {one.advice}" for one in worded if not one.overridden_by]
    overrides = [
        f"{one.cause}. This was overridden with {one.overridden_by}." for one in worded if one.overridden_by
    ]
    return replace(dataset, stops=(*dataset.stops, *stops), overrides=(*dataset.overrides, *overrides))


def _as_one(concerns: list[Concern]) -> Concern:
    """One paragraph on columns that the same options settle."""
    first, names = concerns[0], [one.column for one in concerns if one.column is not None]
    if not names:
        return first
    cause = ". ".join(one.cause for one in concerns[:_MOST_EXPLAINED])
    if others := names[_MOST_EXPLAINED:]:
        cause += f". The like holds for {first_few(others)}"
    words = {option: list_option(option, *names[:_MOST_LISTED]) for option in ("drop", "keep", "categorical")}
    if len(names) == 1:
        words |= {"it": "it", "it_is": "it is", "one": "it", "groups": option("groups", names[0])}
    else:
        words |= {"it": "them", "it_is": "they are", "one": "one of them", "groups": "`groups` to it"}
    advice = first.advice.format_map(words)
    if len(names) > _MOST_LISTED:
        advice += f" These are the first {_MOST_LISTED}; a pattern with * names many at once."
    return Concern(cause, advice, first.overridden_by)


def refuse_unsettled(dataset: Dataset) -> None:
    if dataset.stops:
        causes = "".join(f"\n  - {stop}" for stop in dataset.stops)
        raise InputError(f"scores on {dataset.name} would mislead until this is settled:{causes}")
