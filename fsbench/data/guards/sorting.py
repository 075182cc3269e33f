"""Sorts a table's columns into features, and ids or dates."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fsbench.data.columns import ColumnReader
from fsbench.data.guards.concern import Concern
from fsbench.data.guards.identifiers import DATES, find_identifiers
from fsbench.data.guards.sample import sampled_rows, side_columns
from fsbench.data.spelling import DATE
from fsbench.data.table import Factor, Indices, Table
from fsbench.errors import InputError, within
from fsbench.text import counted, first_few, quote


@dataclass(frozen=True)
class Context:
    """What the guards need to know of the table that a dataset came from."""

    rows: Indices
    """The rows to look at."""
    side: Sequence[Factor]
    """In those rows, the ids, dates and dropped columns."""
    dates: frozenset[str]
    kept: frozenset[int]
    """The features that the user vouches for."""
    concerns: Mapping[int, Concern]
    """By feature."""


def sort_columns(
    table: Table,
    columns: list[int],
    reader: ColumnReader,
    dropped: set[int],
    kept: set[int],
    categorical: set[int],
    strata: Indices,
    holds_out_rows: bool,
) -> tuple[list[int], Context]:
    """The columns that are features: not ids, dates, or the blank margin of a sheet."""
    trusted = kept | categorical
    for column in sorted(reader.dates & trusted):
        with within("keep"):
            reader.read_dates(column)
    reasons = dict.fromkeys(sorted(reader.dates), DATES)
    reasons |= dict.fromkeys(sorted(table.ids.intersection(columns)), "an id")
    others = [column for column in columns if column not in reasons]
    found, concerns = find_identifiers(table, others, reader.categories, trusted, strata, holds_out_rows)
    reasons |= found
    for column in trusted.intersection(reasons):
        concerns[column] = Concern(
            f"{quote(table.name(column))} looks like {reasons[column]}", "", column=table.name(column)
        )
    for column in trusted.intersection(concerns):
        concerns[column] = replace(
            concerns[column], overridden_by="`keep`" if column in kept else "`categorical`"
        )
    left_out = {column: reason for column, reason in reasons.items() if column not in trusted}
    features = _without(table, columns, left_out)

    rows = sampled_rows(strata)
    side = side_columns(table, sorted({*reasons, *dropped}), rows) if len(rows) else []
    dates = {table.name(column) for column, reason in reasons.items() if reason == DATES}
    dates |= {factor.name for factor in side if DATE.fullmatch(max(factor.levels[:2], key=len))}
    return features, Context(
        rows=rows,
        side=side,
        dates=frozenset(dates),
        kept=frozenset(place for place, column in enumerate(features) if column in kept),
        concerns={place: concerns[column] for place, column in enumerate(features) if column in concerns},
    )


def _without(table: Table, columns: list[int], reasons: Mapping[int, str]) -> list[int]:
    by_reason = defaultdict(list)
    for column, reason in reasons.items():
        by_reason[reason].append(table.name(column))
    for reason, names in by_reason.items():
        table.notes.append(f"Left out {first_few(names)}: {reason}. `keep` overrides this.")
    if blank := table.blank.intersection(columns):
        table.notes.append(f"Left out {counted(len(blank), 'column')} with neither a name nor values.")
    features = [column for column in columns if column not in reasons and column not in blank]
    if not features:
        raise InputError(" ".join(["no feature columns are left beside the target.", *table.notes]))
    return features
