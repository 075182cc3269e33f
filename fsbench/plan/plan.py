"""Everything that a suite calls for, checked before any work starts."""

import os
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fsbench.data.dataset import Dataset
from fsbench.data.guards.concern import refuse_unsettled
from fsbench.data.load import load_dataset
from fsbench.errors import InputError, unknown, within
from fsbench.hashing.code_hash import library_versions
from fsbench.hashing.fingerprint import data_key, with_steps
from fsbench.hashing.inputs import Input, distributions
from fsbench.hashing.module_state import Change
from fsbench.local_plugins import PluginFile
from fsbench.plan.chance import chances_and_floors
from fsbench.plan.folds import Fold, Repeats, outer_folds, plan_folds
from fsbench.plan.memory import refuse_oversized
from fsbench.plan.methods import Planned, plan_metrics, plan_models, plan_selectors
from fsbench.plan.own_splits import mean_test_share, split_kind, split_notes
from fsbench.plan.preprocessing import PlannedStep, read_steps, steps_on
from fsbench.registry import Registry
from fsbench.store.records import Selection
from fsbench.store.study import (
    ALL_FEATURES,
    DatasetInfo,
    FoldKey,
    MetricInfo,
    ModelInfo,
    PreprocessorInfo,
    SelectorInfo,
)
from fsbench.suite.dataset_sets import expanded_datasets, naming_member
from fsbench.suite.schema import Suite
from fsbench.suite.sizes import auto_candidates, resolve_sizes
from fsbench.suite.source import SuiteSource

MAX_CELLS = 20_000_000


@dataclass(frozen=True)
class PlannedDataset:
    data: Dataset
    info: DatasetInfo
    folds: Sequence[Fold]
    steps: Sequence[PlannedStep] = ()


@dataclass(frozen=True)
class FixedSplits:
    """Test rows, and perhaps sizes, that a board has settled for a dataset with this hash."""

    data_key: str
    repeats: Repeats
    sizes: tuple[int, ...] | None


@dataclass(frozen=True)
class ImportedSelector:
    """A selector that is not run, because its selections come from a board."""

    info: SelectorInfo
    fits: Mapping[FoldKey, Sequence[Selection]]
    scores: pd.DataFrame
    """dataset, repeat, fold, size, model, status, n_features and the metrics. Other cells are computed."""


@dataclass(frozen=True)
class Plan:
    suite: Suite
    registry: Registry
    datasets: Sequence[PlannedDataset]
    selectors: Sequence[Planned[SelectorInfo]]
    models: Sequence[Planned[ModelInfo]]
    metrics: Sequence[Planned[MetricInfo]]
    """The first one ranks."""
    notes: Sequence[str]
    imported: Sequence[ImportedSelector] = ()
    changes: Sequence[Change] = ()
    """What the caller has changed in the modules that the methods use."""

    @property
    def methods_and_metrics(self) -> list[Planned[Any]]:
        return [*self.selectors, *self.models, *self.metrics, *self.preprocessors]

    @property
    def preprocessors(self) -> list[Planned[PreprocessorInfo]]:
        return [step.method for dataset in self.datasets for step in dataset.steps]

    def with_each(self, change: Callable[[Planned[Any]], Planned[Any]]) -> "Plan":
        """The plan with each of `methods_and_metrics` changed."""
        return replace(
            self,
            selectors=list(map(change, self.selectors)),
            models=list(map(change, self.models)),
            metrics=list(map(change, self.metrics)),
            datasets=[
                replace(dataset, steps=[replace(step, method=change(step.method)) for step in dataset.steps])
                for dataset in self.datasets
            ],
        )

    @property
    def inputs(self) -> dict[Input, str]:
        """All that outside code was seen to read before the run."""
        watches = [one.watch for one in self.methods_and_metrics if one.watch]
        return {read: value for one in watches for read, value in {**one.on_loading, **one.in_trial}.items()}

    @property
    def packages(self) -> dict[str, str]:
        """The versions of the packages that the methods use."""
        used = (distributions(read.name) for read in self.inputs if read.kind == "package")
        return library_versions() | {name: version for found in used for name, version in found.items()}

    @property
    def selector_infos(self) -> list[SelectorInfo]:
        return [one.info for one in self.selectors] + [one.info for one in self.imported]

    @property
    def ranked_names(self) -> list[str]:
        """The selectors that take part in ranks and tests."""
        return [info.name for info in self.selector_infos if info.name != ALL_FEATURES and not info.extracts]

    def folder(self, out: str | os.PathLike[str] | None) -> Path:
        """Where its results go."""
        return Path("results", self.suite.name) if out is None else Path(out).expanduser()

    def check_required(self) -> None:
        extractors = [one.info.name for one in self.selectors if one.info.extracts]
        for position, dataset in enumerate(self.datasets):
            if extractors and dataset.info.required:
                raise InputError(
                    f"{extractors[0]} makes new columns, so it cannot keep the required ones. Leave it out.",
                    at=("datasets", position, "require"),
                )

    def check_control(self) -> None:
        control = self.suite.analysis_options.control
        if control is not None and control not in self.ranked_names:
            at = ("control",) if self.suite.control else ("analysis", "control")
            raise InputError(unknown("control", control, self.ranked_names), at)


def load_plugins(paths: Sequence[Path], folder: Path = Path()) -> Registry:
    files = {}
    for position, path in enumerate(paths):
        with within("plugins", position):
            file = PluginFile.read(folder / os.path.expanduser(path))  # noqa: PTH111 (Path's own may raise)
            files[file.path] = file
    registry = Registry(list(files.values()))
    if clashes := registry.clashes(local_only=True):
        raise InputError(clashes[0], at=("plugins",))
    return registry


def make_plan(
    source: SuiteSource,
    registry: Registry | None = None,
    loaded: Sequence[Dataset] = (),
    fixed: Mapping[str, FixedSplits] | None = None,
) -> Plan:
    """A caller that has already loaded the suite's plugins or datasets passes them. `fixed` is by name."""
    suite = source.validated()
    with source.locating():
        registry = registry or load_plugins(suite.plugins, source.folder)
        with registry.active():
            entries, written = expanded_datasets(suite, registry), suite.datasets
            suite = suite.model_copy(update={"datasets": [spec for _, spec in entries]})
            plan, suite_steps = _plan_methods(suite, registry), read_steps(suite.preprocess)
            for position, spec in entries:
                with within("datasets", position), naming_member(spec, written[position]):
                    if loaded:
                        data = loaded[position]
                    else:
                        data = load_dataset(spec, source.folder, suite.seed, suite.task_type)
                    steps = steps_on(data, [*read_steps(data.preprocess), *suite_steps])
                    plan = _with_dataset(
                        plan, replace(data, preprocess=()), steps, (fixed or {}).get(data.name)
                    )
                _check_parameters_on(data, plan)
    return plan


def _plan_methods(suite: Suite, registry: Registry) -> Plan:
    metrics = plan_metrics(suite)
    selectors, models = plan_selectors(suite), plan_models(suite, metrics[0].prototype)
    notes = [*registry.broken, *_metric_notes(suite, metrics, models)]
    return Plan(
        suite, registry, datasets=(), selectors=selectors, models=models, metrics=metrics, notes=notes
    )


def _metric_notes(
    suite: Suite, metrics: Sequence[Planned[MetricInfo]], models: Sequence[Planned[ModelInfo]]
) -> list[str]:
    notes = []
    for planned in metrics:
        for model in models:
            if planned.prototype.works_with(suite.task_type.output_of(model.prototype)):
                continue
            needed = "probabilities" if planned.prototype.needs == "probabilities" else "decision values"
            lack = f"{model.info.name} gives no {needed}"
            if planned is metrics[0]:
                raise InputError(
                    f"{lack}, so it cannot be ranked by {planned.info.name}. Put another metric first, or "
                    f"remove the {suite.task_type.model_kind}.",
                    at=(suite.models_key, model.position),
                )
            notes.append(f"{lack}, so its {planned.info.name} is left blank.")
    return notes


def _with_dataset(plan: Plan, data: Dataset, steps: Sequence[PlannedStep], fixed: FixedSplits | None) -> Plan:
    if any(other.info.name == data.name for other in plan.datasets):
        raise InputError(f"two datasets are called {data.name!r}. Remove one, or give it a `name`.")
    sizes = resolve_sizes(plan.suite.sizes, len(data.features), len(data.required))
    cells = sum(_cell_count(plan, one.info.rows, one.info.sizes) for one in plan.datasets)
    if (cells := cells + _cell_count(plan, len(data.y), sizes)) > MAX_CELLS:
        raise InputError(
            f"with this dataset the suite has {cells:,} cells; the limit is {MAX_CELLS:,}. Split it."
        )
    planned = _plan_dataset(plan, data, steps, sizes, fixed)
    refuse_oversized(
        data, planned.info.depth, plan.selectors, plan.models, bool(steps), plan.suite.memory_limit
    )
    notes = [f"{data.name}: {note}" for note in planned.info.notes]
    return replace(plan, datasets=[*plan.datasets, planned], notes=[*plan.notes, *notes])


def _cell_count(plan: Plan, rows: int, sizes: Sequence[int]) -> int:
    cv = plan.suite.cv
    folds = {"folds": cv.folds, "leave_one_out": rows}.get(cv.scheme, 1)
    return folds * cv.repeats * len(plan.selectors) * (len(sizes) + plan.suite.auto) * len(plan.models)


def _plan_dataset(
    plan: Plan, data: Dataset, steps: Sequence[PlannedStep], sizes: tuple[int, ...], fixed: FixedSplits | None
) -> PlannedDataset:
    suite = plan.suite
    if not sparse.issparse(data.X):
        # Sums round differently along other strides, and a result must not depend on the file's layout.
        data = replace(data, X=np.ascontiguousarray(data.X))
    if fixed is None:
        refuse_unsettled(data)
    identities = [step.identity for step in steps]
    groups, key = data.groups, with_steps(data_key(data), identities)
    # A board that was made with copies apart keeps them apart, in its inner folds too.
    if data.copies is not None and not (fixed and fixed.data_key == key):
        data = data.with_copies_grouped()
        key = with_steps(data_key(data), identities)
    if fixed and fixed.data_key == key:
        repeats, sizes = fixed.repeats, fixed.sizes or sizes
    else:
        repeats = outer_folds(data, suite.cv, suite.seed)
    folds = plan_folds(data, key, repeats, suite)
    notes = [*data.notes, *split_notes(data, repeats[0], suite.cv)]
    if suite.cv.scheme != "leave_one_out" and any(fold.parts for fold in folds):
        notes.append(
            f"Some test folds lack a {data.task.stratum_noun}, so their repeat is scored as a whole."
        )
    chances, floors = chances_and_floors(plan.metrics, data, folds)
    info = DatasetInfo(
        name=data.name,
        key=key,
        rows=len(data.y),
        features=data.features,
        classes=data.task.classes,
        sizes=sizes,
        repeats=len(repeats),
        folds=len(repeats[0]),
        test_share=mean_test_share(data, [test for tests in repeats for test in tests]),
        chance=chances,
        floor=floors,
        groups=None if groups is None else int(groups.max()) + 1,
        family=data.family or data.name,
        relevant=None if data.relevant is None else tuple(map(int, data.relevant)),
        probes=tuple(map(int, data.probes)),
        required=tuple(map(int, data.required)),
        split=split_kind(data),
        positive=data.task.positive,
        credit=data.credit,
        notes=tuple(notes),
        overrides=data.overrides,
        deepest_auto=auto_candidates(len(data.features), len(data.required))[-1] if suite.auto else 0,
    )
    return PlannedDataset(data, info, folds, steps)


def _check_parameters_on(data: Dataset, plan: Plan) -> None:
    """Parameters that speak of the target, such as class weights, must fit this dataset's."""
    for key, methods in (("selectors", plan.selectors), (plan.suite.models_key, plan.models)):
        for method in methods:
            with within(key, method.position, "params"):
                data.task.adapt_parameters(deepcopy(method.prototype), data.y)
