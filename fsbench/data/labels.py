"""Finds the rows that have a value for the target."""

from typing import TYPE_CHECKING

import numpy as np

from fsbench.data.summary_rows import summary_rows
from fsbench.data.table import Factor, Indices, Table
from fsbench.data.unreadable import refuse_unreadable
from fsbench.errors import InputError
from fsbench.text import counted, first_few, quote

if TYPE_CHECKING:
    from fsbench.tasks.task import Task


def labelled_rows(
    table: Table, labels: Factor, missing: list[str] | None, task_type: type["Task"]
) -> Indices:
    """The rows that have a label. The others are counted in the table's notes."""
    refuse_unreadable(table, labels)
    summaries = noted_summary_rows(table, labels)
    unlabelled = np.setdiff1d(task_type.unlabelled_rows(table, labels, missing), summaries)
    if len(unlabelled):
        marks = first_few(filter(None, labels.take(unlabelled).levels))
        table.notes.append(
            f"Left out {counted(len(unlabelled), 'row')} with no {task_type.value_noun} "
            f"({table.places(unlabelled)}{marks and f', marked {marks}'})."
        )
    keep = np.ones(table.n_rows, dtype=bool)
    keep[summaries] = keep[unlabelled] = False
    if not keep.any():
        raise InputError(f"the target {quote(labels.name)} is empty. {task_type.suggest_targets(table)}")
    return np.flatnonzero(keep)


def noted_summary_rows(table: Table, labels: Factor) -> Indices:
    if len(summaries := summary_rows(table, labels)):
        table.notes.append(f"Left out {counted(len(summaries), 'summary row')} ({table.places(summaries)}).")
    return summaries
