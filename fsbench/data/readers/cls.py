"""CLS files, which hold the labels for an expression matrix in the order of its samples."""

import re

import numpy as np

from fsbench.data.limits import check_shape
from fsbench.data.memory import factor_of
from fsbench.data.readers.opening import TextFile, has_content
from fsbench.data.spec import DatasetSpec
from fsbench.data.table import Table
from fsbench.errors import InputError, pick
from fsbench.text import counted, first_few

_WORD = re.compile(r'"([^"]+)"|([^\s,;"]+)')


def _words(line: str) -> list[str]:
    return [quoted or bare for quoted, bare in _WORD.findall(line)]


def is_cls(lines: list[str]) -> bool:
    first = " ".join(_words(lines[0]))
    has_names = len(lines) > 1 and lines[1].lstrip(' \t"').startswith("#")
    return has_names and bool(re.fullmatch(r"[0-9]{1,9} [0-9]{1,9} 1|#numeric", first))


def read_cls(file: TextFile, spec: DatasetSpec) -> Table:
    """A table with no columns, whose target is the labels."""
    with file.open() as stream:
        first, *lines = filter(None, map(_words, filter(has_content, stream)))
    notes: list[str] = []
    if first == ["#numeric"]:
        name, labels = _profile(lines, spec)
    else:
        name, labels = "class", [word for line in lines[1:] for word in line]
        names = [word for word in [lines[0][0].removeprefix("#"), *lines[0][1:]] if word]
        samples, classes, found = int(first[0]), int(first[1]), len(set(labels))
        if (len(labels), len(names)) != (samples, classes) or found > classes:
            raise InputError(
                f"it announces {counted(samples, 'sample')} in {counted(classes, 'class', 'classes')}, but "
                f"has {counted(len(names), 'name')} and {counted(len(labels), 'label')} of "
                f"{counted(found, 'kind')}. Correct it; a name may not hold spaces."
            )
        labels = _named(labels, names, notes)
    check_shape(len(labels), 1)
    if not labels:
        raise InputError("it has no labels. Give one for each sample, in the last line.")
    return Table([], np.empty((len(labels), 0)), target=factor_of(labels, name, len(labels)), notes=notes)


def _profile(lines: list[list[str]], spec: DatasetSpec) -> tuple[str, list[str]]:
    """The numeric form has a named line of values for each outcome."""
    profiles: dict[str, list[str]] = {}
    for words in lines:
        if words[0].startswith("#"):
            values = profiles[" ".join(words).lstrip("# ")] = []
        else:
            values += words
    if spec.target is None and len(profiles) > 1:
        raise InputError(f"name one of its outcomes in `target`: {first_few(profiles)}.")
    return str(spec.target or next(iter(profiles))), pick("outcome", spec.target, profiles)


def _named(labels: list[str], names: list[str], notes: list[str]) -> list[str]:
    used = list(dict.fromkeys(labels))
    if set(used) <= set(names):
        return labels
    if len(set(names)) < len(names):
        raise InputError(f"two classes have the same name ({first_few(names)}). Give each its own.")
    meaning = dict(zip(used, names, strict=False))
    # GenePattern counts the names from 0, whereas GSEA gives them out in order of first use.
    by_number = {str(number): name for number, name in enumerate(names)}
    if set(used) <= set(by_number):
        if meaning.items() <= by_number.items():
            return [meaning[label] for label in labels]
        meaning = by_number
    pairs = first_few((f"{label} as {meaning[label]}" for label in used), quoted=False)
    notes.append(f"Read the label {pairs}. To be sure of that, write the names in place of the codes.")
    return [meaning[label] for label in labels]
