"""Kills runs with SIGKILL at 50 random moments, and checks each resume against an unbroken run.

It also times Ctrl-C. Run `python benchmarks/kills.py`; it exits with 1 if any resume goes wrong.
"""

import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import fsbench

KILLS = 50
FIT_SECONDS = 0.15
PLUGIN = f"""
import time
import fsbench

class Logged(fsbench.FeatureSelector):
    def fit(self, X, y):
        if X.shape[1] in (13, 30):  # wine or breast_cancer, not the trial before a run
            with open(__file__ + ".log", "a") as log:
                log.write(".")
            time.sleep({FIT_SECONDS})
        self.scores_ = abs(X[y == 0].mean(axis=0))

@fsbench.hookimpl
def fsbench_selectors():
    return {{"logged": Logged}}
"""
SUITE = (
    "plugins: [logged.py]\ndatasets: [wine, breast_cancer]\nselectors: [logged]\nclassifiers: [tree, svm]\n"
)
FITS = 10


def start(folder: Path) -> subprocess.Popen[bytes]:
    """A run in a fresh folder, at the moment it first touches that folder."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "logged.py.log").write_text("")
    command = [
        sys.executable,
        "-m",
        "fsbench",
        "run",
        "suite.yaml",
        "--out",
        "out",
        "--no-report",
        "--jobs",
        "2",
    ]
    run = subprocess.Popen(
        command,
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (folder / "out").exists():
        time.sleep(0.002)
    return run


def stored_cells(folder: Path) -> int:
    with closing(sqlite3.connect(folder / "out" / "store.sqlite")) as store:
        tables = [name for (name,) in store.execute("SELECT name FROM sqlite_master")]
        return int(store.execute("SELECT count(*) FROM cells").fetchone()[0]) if "cells" in tables else 0


def main(folder: Path) -> bool:
    (folder / "logged.py").write_text(PLUGIN)
    (folder / "suite.yaml").write_text(SUITE)
    run, began = start(folder), time.monotonic()
    run.wait()
    length, unbroken, cells = (
        time.monotonic() - began,
        (folder / "out/scores.csv").read_bytes(),
        stored_cells(folder),
    )
    moments, equal, repeated, midway = random.Random(0), 0, [], 0
    while len(repeated) < KILLS:
        run = start(folder)
        time.sleep(moments.uniform(0, length))
        run.kill()
        if run.wait() != -signal.SIGKILL:
            continue  # it had already ended
        # The resume below, not this count, must be the first to open the store after the kill.
        midway += 0 < len((folder / "logged.py.log").read_text()) < FITS
        fsbench.run(folder / "suite.yaml", folder / "out", report=False, quiet=True, jobs=2)
        equal += (folder / "out/scores.csv").read_bytes() == unbroken and stored_cells(folder) == cells
        repeated.append(len((folder / "logged.py.log").read_text()) - FITS)

    run = start(folder)
    while not (folder / "logged.py.log").read_text():
        time.sleep(0.002)
    family = psutil.Process(run.pid).children(recursive=True)
    run.send_signal(signal.SIGINT)
    began = time.monotonic()
    run.wait()
    while any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family):
        time.sleep(0.01)
    print(
        f"{equal} of {KILLS} resumes equal the unbroken run; {midway} kills fell between its first and last "
        "fit."
    )
    print(
        f"Fits repeated per kill, of {FITS} on 2 workers: mean {sum(repeated) / KILLS:.1f}, most "
        f"{max(repeated)}."
    )
    print(f"After Ctrl-C, every process had ended in {time.monotonic() - began:.2f} s.")
    # Each worker may lose the fit under way, and one that ended within the last commit's 0.1 s.
    return equal == KILLS and max(repeated) <= 4


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        sys.exit(0 if main(Path(temporary)) else 1)
