"""`fsbench new-plugin`."""

import keyword
import re
import sys
from importlib.metadata import packages_distributions
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from fsbench import __version__
from fsbench.cli.quoting import command_line
from fsbench.errors import InputError, pick

_FILES = {
    "pyproject.toml": "pyproject.toml",
    "readme.md": "README.md",
    "${task}/suite.yaml": "suite.yaml",
    "${task}/selector.py": "src/${module}/__init__.py",
    "${task}/test.py": "tests/test_${module}.py",
}


def new_plugin(
    name: Annotated[str, typer.Argument(help="The selector's name, and the folder to write: my_selector.")],
    task: Annotated[str, typer.Option(help="classification, regression or clustering.")] = "classification",
) -> None:
    """Write an installable package with a working selector, a test and a suite."""
    from fsbench.tasks.by_name import TASKS

    folder = Path(name)
    selector = _selector_name(folder.name)
    words = {
        "name": selector,
        "task": pick("task", task, TASKS).name,
        "module": selector,
        "package": selector.replace("_", "-"),
        "class_name": selector.removesuffix("selector").title().replace("_", "") + "Selector",
        "version": __version__,
    }
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists, and was left as it is. Give another name.")
        for template, place in _FILES.items():
            source = Template(f"templates/plugin/{template}.in").substitute(words)
            text = files("fsbench.cli").joinpath(source).read_text("utf-8")
            path = folder / Template(place).substitute(words)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(Template(text).substitute(words), "utf-8")
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}. Give another path.") from None
    print(
        f"Wrote {folder}. The selector is in src/{selector}/__init__.py. Next:\n"
        f"  {command_line(['cd', str(folder)])}\n  pip install -e .\n"
        f"  fsbench check {selector}\n  fsbench run suite.yaml"
    )


def _selector_name(given: str) -> str:
    """The name as a selector and as a Python package, which must not hide one that exists."""
    from fsbench.registry import current_registry

    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", given):
        raise InputError(
            f"{given!r} cannot name a package. Start with a letter, and use letters, digits, - and _."
        )
    name = given.lower().replace("-", "_")
    if name in current_registry().names("selector"):
        raise InputError(f"a selector called {name!r} is registered already. Give another name.")
    taken = {*sys.stdlib_module_names, *packages_distributions(), "fsbench", "fsbench_plugins"}
    if keyword.iskeyword(name) or name in taken:
        raise InputError(f"{name!r} is a Python keyword or module already. Try {name}_selector.")
    return name
