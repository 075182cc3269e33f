"""Says how the rows were split."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from fsbench.store.study import BY_TIME, GIVEN, DatasetInfo, Study
from fsbench.text import listed


def span(counts: Iterable[int]) -> str:
    ordered = sorted(counts)
    return f"{ordered[0]:,}" if ordered[0] == ordered[-1] else f"{ordered[0]:,} to {ordered[-1]:,}"


def all_schemes(datasets: Sequence[DatasetInfo], study: Study) -> str:
    """Each scheme and, if they differ, the datasets that it was used on."""
    alike = defaultdict(list)
    for dataset in datasets:
        alike[dataset.split, bool(dataset.split) and dataset.folds == 1].append(dataset)
    schemes = [split_scheme(some, study.cv["scheme"]) for some in alike.values()]
    if len(schemes) == 1:
        return schemes[0]
    names = (listed([dataset.name for dataset in some], 12) for some in alike.values())
    return "; and by ".join(f"{scheme} (on {where})" for scheme, where in zip(schemes, names, strict=True))


def split_scheme(datasets: Sequence[DatasetInfo], scheme: str) -> str:
    """For datasets that were split in one way. `scheme` is the suite's."""
    share = span(round(dataset.test_share * 100) for dataset in datasets)
    folds = span(dataset.folds for dataset in datasets)
    if datasets[0].split == GIVEN:
        if folds == "1":
            return f"one given split, with {share}% of the rows for testing"
        return f"cross-validation on {folds} given folds"
    if datasets[0].split == BY_TIME:
        if folds == "1":
            return f"a holdout of the latest {share}% of the rows"
        return f"forward validation on {folds} successive periods, each predicted from earlier rows only"
    stratified = "stratified " if all(dataset.classes for dataset in datasets) else "quantile-stratified "
    drawn = {
        "folds": f"{stratified}{folds}-fold cross-validation",
        "holdout": f"a {stratified}holdout of {share}% of the rows",
        "alternate": "a holdout of alternate rows",
        "leave_one_out": "leave-one-out cross-validation",
    }[scheme]
    repeats = span(dataset.repeats for dataset in datasets)
    return drawn if repeats == "1" else f"{drawn}, repeated {repeats} times"
