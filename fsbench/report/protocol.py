"""What was really done, from the store: a methods paragraph, and tables of the data and methods."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from fsbench import __version__
from fsbench.analysis.comparison import Comparison
from fsbench.analysis.focus import Focus
from fsbench.analysis.tracks import SIZES, Analysis, unit
from fsbench.privacy import without_paths
from fsbench.report.display_table import Column, DisplayTable
from fsbench.report.split_wording import all_schemes, span
from fsbench.report.verdict import task_sentences, test_name
from fsbench.store.study import ALL_FEATURES, AUTO, BY_TIME, RANDOM, DatasetInfo, MethodInfo, Study
from fsbench.text import counted, listed

_MOST_NAMED = 12


def methods_paragraph(analysis: Analysis, focus: Focus | None = None) -> str:
    comparison = focus.comparison if focus else analysis.comparison
    track = focus.track if focus else analysis.main
    if comparison is None or track is None:
        return ""
    study, datasets = analysis.study, analysis.datasets
    rivals = [name for name in track.ranked if name != RANDOM]
    baseline = " and a random selection" if RANDOM in track.ranked else ""
    fitted, rows = ", selection and any tuning", "the training rows only"
    if not analysis.holds_out_rows:
        fitted, rows = " and selection", "all rows, without the labels"
    averaged = [
        "folds" if analysis.holds_out_rows else "starts",
        "sizes" if track.name == SIZES else "repeats",
    ]
    sentences = [
        f"We compared {counted(len(rivals), 'feature selector')} ({listed(rivals, _MOST_NAMED)}){baseline} "
        f"on {counted(len(datasets), 'dataset')} "
        f"({listed([dataset.name for dataset in datasets], _MOST_NAMED)}) with "
        f"{span(dataset.rows for dataset in datasets)} rows and "
        f"{span(len(dataset.features) for dataset in datasets)} features, using fsbench {__version__} with "
        f"seed {study.seed}.",
        *(_validation(analysis) if analysis.holds_out_rows else _on_all_rows(analysis)),
        *_preprocessing(datasets, rows),
        f"Imputation, {'standardisation, ' if study.suite.get('scale', True) else ''}encoding{fitted} were "
        f"fitted on {rows}.",
        _sizes(datasets) if track.name == SIZES else _own_size(study),
    ]
    if requiring := [dataset.name for dataset in datasets if dataset.required]:
        sentences.append(
            f"On {listed(requiring, _MOST_NAMED)}, some features were required in every subset and counted "
            "in its size."
        )
    sentences.append(
        f"Each subset was scored by {analysis.metric.name} with {listed(analysis.models, _MOST_NAMED)}; the "
        f"scores were averaged over {', '.join(averaged)} and "
        f"{study.model_kind}s to give one number per dataset and selector."
    )
    sentences += [*task_sentences(analysis), _failures(analysis)]
    if len(analysis.units) < len(datasets):
        left = counted(len(analysis.units), "dataset")
        sentences.append(f"Variants of one source were averaged, which left {left}.")
    sentences += statistics_sentences(comparison)
    if focus is not None and not focus.checks.empty:
        kinds = listed(list(focus.checks["left_out"].unique()))
        sentences.append(f"The tests were repeated without each {kinds} in turn.")
    return " ".join(sentences)


def _preprocessing(datasets: Sequence[DatasetInfo], rows: str) -> list[str]:
    by_steps = defaultdict(list)
    for dataset in datasets:
        if dataset.preprocess:
            by_steps[steps_in_words(dataset)].append(dataset.name)
    return [
        f"On {listed(names, _MOST_NAMED)}, the columns were first transformed by {steps}, fitted on {rows}."
        for steps, names in by_steps.items()
    ]


def steps_in_words(dataset: DatasetInfo) -> str:
    words = []
    for step in dataset.preprocess:
        settings = ", ".join(f"{key}={value}" for key, value in step["params"].items())
        words.append(without_paths(f"{step['name']} ({settings})" if settings else step["name"]))
    return ", then ".join(words)


def _on_all_rows(analysis: Analysis) -> list[str]:
    study, repeats = analysis.study, analysis.datasets[0].repeats
    times = "once" if repeats == 1 else f"{repeats} times with new seeds"
    return [
        f"Each selector ran {times} and was told only the number of classes.",
        f"Each {study.model_kind} was set to that many clusters, if it takes a number, and run from "
        f"{study.cv['starts']} starts, whose mean and standard deviation are reported.",
    ]


def _validation(analysis: Analysis) -> list[str]:
    datasets = analysis.datasets
    sentences = [
        f"All methods were evaluated on the same splits, by {all_schemes(datasets, analysis.study)}."
    ]
    if grouped := [dataset.name for dataset in datasets if dataset.groups]:
        sentences.append(f"On {listed(grouped, _MOST_NAMED)}, the rows of one group were never split.")
    if any(dataset.split == BY_TIME for dataset in datasets):
        sentences.append("Under time order, the inner folds that chose sizes or settings followed it too.")
    for dataset in datasets:
        if dataset.positive is not None:
            sentences.append(f"On {dataset.name}, the positive class was {dataset.positive}.")
    if pooled := [cells.dataset.name for cells in analysis.cells if cells.pooled]:
        sentences.append(
            f"On {listed(pooled, _MOST_NAMED)}, a repeat's predictions were pooled before scoring."
        )
    return sentences


def _sizes(datasets: Sequence[DatasetInfo]) -> str:
    if len({dataset.sizes for dataset in datasets}) == 1:
        sizes = [f"{size:,}" for size in datasets[0].sizes]
        return (
            f"Subsets of size {listed(sizes, len(sizes))}, fixed in advance, were taken from each selector."
        )
    return (
        f"Each dataset had {span(len(dataset.sizes) for dataset in datasets)} subset sizes, fixed in "
        f"advance, ranging from {span(size for dataset in datasets for size in dataset.sizes)} features."
    )


def _own_size(study: Study) -> str:
    inner = f", or else by {study.cv['inner_folds']}-fold cross-validation within the training rows"
    return f"The size of each subset was chosen by the selector{inner if study.auto else ''}."


def _failures(analysis: Analysis) -> str:
    ran = sum(int(cells.ran.sum()) for cells in analysis.cells)
    failed = sum(int((cells.ran & ~cells.completed(analysis.metric)).sum()) for cells in analysis.cells)
    if not failed:
        return "No evaluation failed."
    return (
        f"Of {ran:,} evaluations, {failed:,} failed or timed out; each was given the worse of the chance "
        f"value and the worst completed score for its fold, size and {analysis.study.model_kind}."
    )


def statistics_sentences(comparison: Comparison) -> list[str]:
    options = comparison.options
    if comparison.test == "none":
        return ["No significance test was applicable."]
    pairs = "All pairs were compared"
    if comparison.control is not None:
        pairs = f"{comparison.control} was compared with each rival"
    tests = f"{pairs} by {test_name(comparison)}, two-sided at the {options.alpha * 100:g}% level"
    if comparison.friedman is not None:
        tests += ", provided that the Friedman test (Iman-Davenport form) rejected equality"
    sentences = [f"{tests}."]
    if comparison.n_datasets > 1:
        sentences.append(
            "Practical equivalence was assessed by the Bayesian signed-rank test with a margin of "
            f"{options.margin:g}."
        )
    return sentences


def _counts(header: str, counts: Sequence[int | None]) -> Column:
    return Column(header, ["" if count is None else f"{count:,}" for count in counts], values=counts)


def _sentences(header: str, texts: Iterable[str]) -> Column:
    return Column(header, [without_paths(text) for text in texts], left=True, wraps=True)


def dataset_table(study: Study, notes: bool = True) -> DisplayTable:
    datasets = study.datasets
    auto = [AUTO] if study.auto else []
    columns = [
        Column("dataset", [dataset.name for dataset in datasets], left=True),
        _counts("rows", [dataset.rows for dataset in datasets]),
        _counts("features", [len(dataset.features) for dataset in datasets]),
        _counts("classes", [len(dataset.classes) or None for dataset in datasets]),
        _counts("groups", [dataset.groups for dataset in datasets]),
        Column("family", ["" if unit(d) == d.name else d.family for d in datasets], left=True),
        Column("sizes", [", ".join([*map(str, d.sizes), *auto]) for d in datasets], left=True),
    ]
    if notes:
        columns.append(_sentences("notes", (" ".join(dataset.notes) for dataset in datasets)))
        columns.append(_sentences("credit", (dataset.credit for dataset in datasets)))
    return DisplayTable("datasets", "Datasets", columns)


def method_table(kind: str, methods: Sequence[MethodInfo]) -> DisplayTable:
    methods = [method for method in methods if method.name != ALL_FEATURES]
    settings = (
        ", ".join(
            f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for key, value in method.params.items()
        )
        for method in methods
    )
    columns = [
        Column(kind, [method.name for method in methods], left=True),
        Column("method", ["" if m.use == m.name else without_paths(m.use) for m in methods], left=True),
        Column("from", [without_paths(method.provider) for method in methods], left=True),
        _sentences("settings", settings),
        _sentences("note", (method.note for method in methods)),
    ]
    return DisplayTable(
        f"{kind}_settings", f"{kind.capitalize()}s", columns, "Settings not shown are the defaults."
    )


def environment_sentence(study: Study) -> str:
    known = study.environment
    python = {"Python": known["python"]} if "python" in known else {}
    software = ", ".join(
        f"{name} {version}" for name, version in (python | known.get("packages", {})).items()
    )
    units = {"system": "", "processor": "", "cores": " cores", "memory_gb": " GB of memory"}
    machine = ", ".join(f"{known[key]}{suffix}" for key, suffix in units.items() if key in known)
    parts = {"Software": software, "Machine": machine}
    return without_paths(" ".join(f"{name}: {part}." for name, part in parts.items() if part))
