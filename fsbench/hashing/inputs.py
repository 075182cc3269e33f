"""What a method can read beside its data, and how each such thing stands now."""

import hashlib
import os
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Literal, NamedTuple

from fsbench.hashing.fingerprint import digest
from fsbench.machine import NOT_INSTALLED, installed_version

ABSENT = "absent"
PATH_KINDS = ("file", "folder", "exists", "link")


class Input(NamedTuple):
    kind: Literal["file", "folder", "exists", "link", "installed", "package", "variable"]
    """A file's contents; a folder's listing; whether a path exists; where a link points; a module below
    site-packages; the version of a top-level package; an environment variable."""
    name: str


Inputs = Mapping[Input, str]
"""The value that each had when it was read."""


def current_value(read: Input) -> str:
    try:
        match read.kind:
            case "file":
                return _file_hash(Path(read.name))
            case "folder":
                return digest(sorted({path.name for path in Path(read.name).iterdir()} - {"__pycache__"}))
            case "exists":
                Path(read.name).stat()
                return "present"
            case "link":
                return digest(str(Path(read.name).readlink()))
            case "installed":
                found = (_file_hash(Path(folder, read.name)) for folder in sys.path)
                return next((value for value in found if value != ABSENT), ABSENT)
            case "package":
                return digest(distributions(read.name)) if PathFinder.find_spec(read.name) else ABSENT
            case "variable":
                return digest(os.environ.get(read.name))
    except (OSError, ValueError):
        return ABSENT


def changed(values: Iterable[tuple[Input, str]]) -> list[Input]:
    return [read for read, value in values if current_value(read) != value]


def portable_hash(inputs: Inputs) -> str:
    """One hash for these values that leaves folders out, so that a project can move."""
    return digest(sorted((kind, Path(name).name, value) for (kind, name), value in inputs.items()))


def place_of(inputs: Inputs) -> str:
    """A hash of where the source files among these lie."""
    return digest(sorted(name for kind, name in inputs if kind == "file" and name.endswith(".py")))


def source_hash(source: bytes) -> str:
    return digest(source.replace(b"\r\n", b"\n"))  # git may change line endings


def distributions(package: str) -> dict[str, str]:
    """The versions of the installed distributions that provide a top-level package."""
    if (version := installed_version(package)) != NOT_INSTALLED:
        return {package: version}
    return {name: installed_version(name) for name in sorted(set(_providers().get(package, ())))}


_providers = cache(metadata.packages_distributions)


def _file_hash(path: Path) -> str:
    if not path.is_file():
        return ABSENT
    if path.suffix == ".py":
        return source_hash(path.read_bytes())
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
