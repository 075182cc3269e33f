import json
import os
import sys
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest

from fsbench.cli import main
from fsbench.runner.workers.launch import WORKER_ENVIRONMENT

# Before numpy loads: tests run side by side, and threads that wait for a busy core spin.
os.environ.update({name: value for name, value in WORKER_ENVIRONMENT.items() if name.endswith("_THREADS")})

_OTHER_TASKS = {
    "regression": {"datasets": ["diabetes"], "selectors": ["anova"], "sizes": [1, 3], "cv": {"folds": 3}},
    "clustering": {"datasets": ["wine"], "selectors": ["variance"], "sizes": [1, 3]},
}

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data files, which are not part of the project."""
    folder = Path(os.environ.get("FSBENCH_DATA") or ROOT.parent / "shared" / "data")
    if not (folder / "INDEX.tsv").exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the public data files are absent; set FSBENCH_DATA to their folder")
    return folder


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command in this process, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")  # the width of the output in the manual

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fsbench", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err)

    return run


@pytest.fixture
def run(tmp_path):
    """Run a small suite, given by the keys that differ from these, into the test's own folder."""
    import fsbench

    def run_suite(out="out", jobs=1, retry_failed=False, scheduler=None, **keys):
        suite = {
            "datasets": ["wine"],
            "selectors": ["anova"],
            "classifiers": ["naive_bayes"],
            "sizes": [1, 3],
            "cv": {"folds": 3},
        }
        suite = _OTHER_TASKS.get(keys.get("task"), suite)
        options = {"jobs": jobs, "retry_failed": retry_failed, "scheduler": scheduler}
        return fsbench.run(suite | keys, tmp_path / out, report=False, quiet=True, **options)

    return run_suite


@pytest.fixture
def plugin(tmp_path):
    """Write a plugin file that registers each of its classes under its name in lower case.

    Its code may call `log(...)`, whose values the test reads back with `plugin.calls()`. Those of the
    trial before a run are left out unless asked for.
    """
    journal = tmp_path / "calls.jsonl"

    def write(source, name="mine.py"):
        path = tmp_path / name
        path.write_text(_PLUGIN.format(journal=str(journal), source=textwrap.dedent(source)))
        return path

    def calls(in_trial=False):
        lines = journal.read_text().splitlines() if journal.exists() else []
        journal.unlink(missing_ok=True)
        return [values for tried, values in map(json.loads, lines) if in_trial or not tried]

    write.calls = calls
    return write


_PLUGIN = """
import json, os, sys, time, traceback
import numpy as np
import fsbench

def log(*values):
    tried = any(frame.f_code.co_name == "try_selector" for frame, _ in traceback.walk_stack(None))
    with open({journal!r}, "a") as file:
        file.write(json.dumps([tried, values], default=lambda value: value.tolist()) + "\\n")

{source}

def _own(base):
    classes = [value for value in globals().values() if isinstance(value, type)]
    return {{c.__name__.lower(): c for c in classes if issubclass(c, base) and c.__module__ == __name__}}

@fsbench.hookimpl
def fsbench_selectors():
    return _own(fsbench.FeatureSelector)

@fsbench.hookimpl
def fsbench_classifiers():
    return _own(fsbench.Classifier)

@fsbench.hookimpl
def fsbench_regressors():
    return _own(fsbench.Regressor)
"""
