"""What a plan writes into a store before any work starts."""

from dataclasses import replace

import numpy as np

from fsbench.hashing.inputs import ABSENT, Inputs, place_of
from fsbench.plan.methods import Watch
from fsbench.plan.outline import outline_of
from fsbench.plan.plan import ImportedSelector, Plan
from fsbench.store.database import Store
from fsbench.store.description import StoredFold, write_description
from fsbench.store.observations import add_inputs, add_trial
from fsbench.store.records import OUTER, Cell, Selection, Size
from fsbench.store.study import AUTO


def record_plan(plan: Plan, store: Store) -> None:
    """Make the plan the store's latest suite."""
    folds = []
    for dataset in plan.datasets:
        dataset_id = store.id(dataset.info.key)
        store.add_dataset(dataset_id, dataset.data.y, dataset.data.groups)
        for fold in dataset.folds:
            store.add_fold(
                store.id(fold.key), dataset_id, fold.test, [store.id(one.key) for one in fold.parts]
            )
        folds.append([StoredFold(store.id(f.key), f.repeat, f.name, f.scored) for f in dataset.folds])
    write_description(store, outline_of(plan), folds)
    for watch in (one.watch for one in plan.methods_and_metrics if one.watch and one.watch.trial is not None):
        add_trial(store, watch.key, watch.trial or {}, watch.in_trial)
        record_inputs(store, watch, watch.in_trial)


def record_inputs(store: Store, watch: Watch, inputs: Inputs) -> None:
    """Keep what a method read beyond what its key already stands for."""
    # On a cluster, one of its modules may lie in another folder.
    sources = {value for read, value in watch.on_loading.items() if read.name.endswith(".py")} - {ABSENT}
    new = {
        read: value
        for read, value in inputs.items()
        if watch.on_loading.get(read) != value and not (read.name.endswith(".py") and value in sources)
    }
    add_inputs(store, watch.key, new, place_of(watch.on_loading))


def metric_list_id(plan: Plan, store: Store) -> int:
    return store.metric_list_id(store.ids(metric.info for metric in plan.metrics))


def reset_retryable_failures(plan: Plan, store: Store, every: bool) -> None:
    """Let failed steps run again: every one, or those that had a lower limit or another size to rank."""
    depths = {store.id(fold.key): dataset.info.depth for dataset in plan.datasets for fold in dataset.folds}
    nested = {store.id(info.key): info.nested for info in plan.selector_infos}
    for record in store.failures():
        failure = record.failure
        if failure is None or record.fold not in depths or record.selector not in nested:
            continue
        limit_raised = failure.limit and (getattr(plan.suite, failure.limit) or np.inf) > failure.limit_value
        whole_fit = isinstance(record, Selection) and record.part == OUTER and nested[record.selector]
        if every or limit_raised or (whole_fit and record.size != depths[record.fold]):
            store.forget_failure(record)


def import_results(plan: Plan, store: Store) -> None:
    """Store what comes from a board, where it stands as any other selector's results do."""
    for selector in plan.imported:
        _import_selector(selector, plan, store)


def _import_selector(selector: ImportedSelector, plan: Plan, store: Store) -> None:
    folds = {(one.info.name, fold.repeat, fold.name): fold for one in plan.datasets for fold in one.folds}
    selector_id, metric_list = store.id(selector.info.key), metric_list_id(plan, store)
    for fold_key, fits in selector.fits.items():
        fold_id = store.id(folds[fold_key].key)
        store.add((replace(fit, fold=fold_id, selector=selector_id) for fit in fits), metric_list)
    model_ids = {model.info.name: store.id(model.info.key) for model in plan.models}
    rows = selector.scores[["dataset", "repeat", "fold", "size", "model", "status", "n_features"]]
    values = selector.scores[[metric.info.name for metric in plan.metrics]]
    cells = []
    for row, measured in zip(rows.to_numpy().tolist(), values.to_numpy(), strict=True):
        dataset, repeat, name, size, model, status, n_features = row
        fold = folds[dataset, repeat, name]
        place: tuple[int, int, Size] = (
            selector_id,
            model_ids[model],
            int(size) if size.isdecimal() else AUTO,
        )
        scores = measured if status == "ok" else None
        cells.append(Cell(store.id(fold.key), *place, status, n_features, seconds=np.nan, scores=scores))
        # The folds of a pooled repeat have no scores of their own, but must not look undone.
        cells += [Cell(store.id(part.key), *place, seconds=np.nan) for part in fold.parts]
    store.add(cells, metric_list)
