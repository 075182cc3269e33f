"""Reads a column as classes, or says why it cannot be."""

import re
from difflib import get_close_matches

from fsbench.data import spelling
from fsbench.data.guards.concern import Concern, list_option
from fsbench.data.table import Factor, Indices, Table, spell
from fsbench.errors import InputError
from fsbench.text import first_few, quote

_LABEL_NAME = re.compile(r"class|label|target|outcome|diagnos|status|species|type|group|result|^y$")
_MOST_CLASSES_SUGGESTED = 30
_LARGE_CLASS = 10
_MOST_SLIPS = 3


def likely_targets(table: Table) -> str:
    """A sentence that lists the columns which look most like labels."""
    last = len(table.names) - 1
    named = [column for column, name in enumerate(table.names) if _LABEL_NAME.search(name.lower())]
    found, most = [], min(_MOST_CLASSES_SUGGESTED, max(3, table.n_rows // 3))
    for column in dict.fromkeys([*named[:20], last, 0, *list(table.text)[:50], *range(min(last, 100))]):
        if 2 <= (size := len(set(table.factor(column).levels) - {""})) <= most:
            found.append(f"{quote(table.name(column))} (column {column + 1}, {size} values)")
        if len(found) == 5:
            break
    if not found:
        return "No column looks like class labels. If they are in another file, name it in `labels`."
    return f"Likely columns: {', '.join(found)}."


def unlabelled_rows(table: Table, labels: Factor, missing: list[str] | None) -> Indices:
    markers = {spelling.canonical(marker) for marker in missing or ()}
    markers |= spelling.missing_where_declared(labels) if labels.declared else spelling.ALWAYS_MISSING
    absent = [level for level in labels.levels if spelling.canonical(level) in markers]
    doubtful = [x for x in labels.levels if x.lower() in spelling.MAYBE_MISSING and x not in absent]
    others = set(labels.levels).difference(doubtful, absent)
    if (
        doubtful
        and len(others) > 1
        and "" not in (missing or ())
        and all(map(spelling.is_number_or_truth, others))
    ):
        absent += doubtful
    elif doubtful and not labels.declared:
        _settle_doubtful(table, labels, doubtful, missing)
    return labels.rows_of(absent)


def _settle_doubtful(table: Table, labels: Factor, doubtful: list[str], missing: list[str] | None) -> None:
    """A label such as NA among words is a class only if `missing` is given and does not list it."""
    if missing is None:
        raise InputError(
            f"the label {quote(doubtful[0])} ({table.places(labels.rows_of(doubtful))}) may be a class "
            f"or a missing value. Set `missing: [{doubtful[0]}]` to leave those rows out, or "
            "`missing: ['']` to keep it as a class."
        )
    table.notes.append(f"The label {first_few(doubtful)} is a class, since `missing` does not list it.")


def tidy_labels(table: Table, labels: Factor) -> Factor:
    """The labels with one spelling for each class."""
    labels = labels.renamed(labels.levels)
    if labels.declared:
        return labels
    numbers = [spelling.read_number(level, table.decimal or ".") for level in labels.levels]
    if None not in numbers:
        return labels.renamed([spell(number or 0) for number in numbers])
    truths = [spelling.TRUTH.get(x.lower(), number) for x, number in zip(labels.levels, numbers, strict=True)]
    if set(truths) == {0, 1} and numbers.count(None) < len(numbers):
        return labels.renamed([spell(truth or 0) for truth in truths])
    variants = spelling.spelling_variants(labels)
    shown = first_few((" = ".join(map(quote, spellings)) for spellings in variants), quoted=False)
    if spelling.case_may_matter(labels, variants):
        raise InputError(
            f"some labels differ only in case, which may be meant: {shown.replace(' = ', ' and ')}. If they "
            f"are different classes, name {quote(labels.name)} in `categorical`; if not, spell them alike."
        )
    if variants:
        table.notes.append(f"Merged labels that differ only in case, spaces or a final period: {shown}.")
    return spelling.merged(labels, variants)


def check_classes(table: Table, labels: Factor) -> None:
    """Refuse a target that cannot be classified, and note classes too small to learn."""
    name, classes, sizes = quote(labels.name), len(labels.levels), labels.counts()
    if classes == 1:
        raise InputError(
            f"the target {name} has one class only ({quote(labels.levels[0])}); at least two are needed. "
            + likely_targets(table)
        )
    numbers = [spelling.read_number(level, ".") for level in labels.levels]
    is_scattered = classes > 2 and classes > table.n_rows / 2
    if not labels.declared and sum(number is not None for number in numbers) >= 0.9 * classes:
        is_fractional = any(number and number % 1 for number in numbers)
        if is_scattered or (is_fractional and classes > 10) or (classes > 20 and sizes.min() == 1):
            raise InputError(
                f"the target {name} looks continuous: {classes:,} numbers in {table.n_rows:,} rows. "
                "To predict the number, set `task: regression` in a suite. Otherwise choose another column "
                f"or, if these are classes, name it in `categorical`. {likely_targets(table)}"
            )
    if is_scattered and not labels.declared:
        raise InputError(
            f"the target {name} has {classes:,} different values in {table.n_rows:,} rows, as an id would. "
            + likely_targets(table)
        )
    if single := [level for level, size in zip(labels.levels, sizes, strict=True) if size == 1]:
        table.notes.append(
            f"One row only has the label {first_few(single)} ({table.places(labels.rows_of(single))}), "
            "so it can never be predicted."
        )


def strays(table: Table, labels: Factor, vouched_for: bool) -> list[Concern]:
    """Labels that are slips or codes for no label. Each would count as a class that nothing can predict."""
    sizes = dict(zip(labels.levels, labels.counts().tolist(), strict=True))
    large = [label for label, size in sizes.items() if size >= _LARGE_CLASS]
    causes = {}
    for label, size in sizes.items():
        if _is_code_for_missing(label, labels.levels):
            causes[label] = "looks like a code for a missing value"
        elif size <= _MOST_SLIPS and (meant := _misspelt(label, [x for x in large if sizes[x] >= 8 * size])):
            causes[label] = f"looks like a slip for {quote(meant)}"
    single = [label for label, size in sizes.items() if size == 1 and label not in causes]
    if (
        len(large) >= 2
        and len(single) <= _MOST_SLIPS
        and len(large) + len(single) + len(causes) >= len(sizes)
    ):
        causes |= dict.fromkeys(single, "has one row, among classes that are all large")
    return [
        Concern(
            f"The label {quote(label)} ({table.places(labels.rows_of([label]))}) {cause}",
            f"Correct it, or leave it out with {list_option('missing', label)}. If it is a class, set "
            f"{list_option('categorical', labels.name)}.",
            "`categorical`" if vouched_for else None,
        )
        for label, cause in causes.items()
    ]


def _is_code_for_missing(label: str, labels: list[str]) -> bool:
    """Such as -9 or 99, far from two or more classes that are numbered from about 0."""
    others = [other for other in labels if other != label]
    if len(others) < 2 or not re.fullmatch(r"-9+|99+|9", label):
        return False
    return all(re.fullmatch(r"-1|\d+", other) and int(other) < abs(int(label)) / 3 for other in others)


def _misspelt(label: str, classes: list[str]) -> str | None:
    """Classes such as `stage 3` and `stage 4`, or `type A` and `type B`, are alike by design."""
    for meant in get_close_matches(label, classes, n=1, cutoff=0.75):
        differing = set(re.findall(r"\d+|[^\W\d_]+", label)) ^ set(re.findall(r"\d+|[^\W\d_]+", meant))
        if abs(len(label) - len(meant)) <= 1 and all(
            len(x) > 2 and not x.isupper() and x.isalpha() for x in differing
        ):
            return meant
    return None


def match_classes(table: Table, labels: Factor, classes: tuple[str, ...], source: str) -> Indices:
    """Each row's code among the classes of the dataset called `source`."""
    indices = spelling.match_levels(labels.levels, classes)
    if new := [level for level, index in zip(labels.levels, indices, strict=True) if index < 0]:
        raise InputError(
            f"{table.place(labels.rows_of(new)[0])}: the label {first_few(new)} is not a class of "
            f"{quote(source)} ({first_few(classes)}). Spell the labels alike, or remove those rows."
        )
    return indices[labels.codes]
