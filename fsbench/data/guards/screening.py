"""Runs the guards on a dataset, and records on it what stops a run and what the user has overridden."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fsbench.data.dataset import Dataset
from fsbench.data.guards.concern import INDEPENDENT, Concern, with_concerns
from fsbench.data.guards.copied_rows import copy_codes, joined
from fsbench.data.guards.drift import drift_by_row, drift_in_time
from fsbench.data.guards.giveaways import giveaways
from fsbench.data.guards.replicates import named_subjects, subject_numbers, unnamed_replicates
from fsbench.data.guards.sample import Sample, dense_part
from fsbench.data.guards.sorting import Context
from fsbench.data.spec import DatasetSpec

_FEWEST_ROWS = 10


def screened(dataset: Dataset, spec: DatasetSpec, context: Context, strays: Sequence[Concern]) -> Dataset:
    concerns = [*strays, *context.concerns.values()]
    if len(context.rows) >= _FEWEST_ROWS:
        sample = _sample(dataset, context)
        with np.errstate(all="ignore"):
            if len(sample.shares) > 1:
                concerns += _about_rows(sample, spec, context) if dataset.task.holds_out_rows else ()
                concerns += _about_columns(sample, context, dataset.task.holds_out_rows)
    if spec.has_independent_rows and dataset.task.holds_out_rows:
        taken = f"The rows are taken to be independent, as {INDEPENDENT} says."
        dataset = replace(dataset, overrides=(taken,))
    return with_concerns(dataset, concerns)


def _sample(dataset: Dataset, context: Context) -> Sample:
    rows, side, strata = context.rows, context.side, dataset.task.strata(dataset.y)
    X = dataset.X if len(rows) == len(strata) else dataset.X[rows]
    if (copies := copy_codes(X, strata[rows])) is not None:
        # A copy is no further evidence.
        firsts = np.unique(copies, return_index=True)[1]
        X, rows, side = X[firsts], rows[firsts], [factor.take(firsts) for factor in side]
    units = np.arange(len(rows))
    for together in (dataset.groups, dataset.test_fold):
        if together is not None:
            units = joined(units, pd.factorize(together[rows])[0])
    periods = None
    if dataset.time is not None:
        periods = pd.factorize(10 * pd.Series(dataset.time[rows]).rank(method="min") // (len(rows) + 1))[0]
    X, features = dense_part(X)
    return Sample(
        X=X,
        features=features,
        all_names=dataset.features,
        categorical=frozenset(dataset.categories),
        target=dataset.task.compared_as(dataset.y[rows]),
        units=units,
        side=side,
        share_of_rows=len(context.rows) / len(strata),
        periods=periods,
    )


def _related_rows(sample: Sample, context: Context) -> list[Concern]:
    """Rows that are alike for one cause seem so for the others too, so each is tried on what is left."""
    found = []
    if subjects := named_subjects(sample):
        found.append(subjects.concern(sample.target.noun))
    if subjects and subjects.name not in context.dates:
        sample = replace(sample, units=joined(sample.units, pd.factorize(subjects.codes)[0]))
    if sample.periods is not None:
        sample = replace(sample, periods_stay_together=True)
    other = drift_in_time(sample, context.dates)
    if not found:
        other = other or drift_by_row(sample) or unnamed_replicates(sample)
    return [*found, other] if other else found


def _about_rows(sample: Sample, spec: DatasetSpec, context: Context) -> Iterator[Concern]:
    related = _related_rows(sample, context) if len(sample.compared) else []
    if not related and len(sample.compared) and (scaled := sample.with_row_scales_removed()):
        related = _related_rows(scaled, context)
    for concern in related:
        yield replace(concern, overridden_by=INDEPENDENT if spec.has_independent_rows else None)


def _about_columns(sample: Sample, context: Context, holds_out_rows: bool) -> Iterator[Concern]:
    for column, concern in dict([*giveaways(sample), *subject_numbers(sample, holds_out_rows)]).items():
        feature = int(sample.features[column])
        if feature in context.kept:
            yield replace(concern, overridden_by="`keep`")
        elif feature not in context.concerns:
            yield concern
