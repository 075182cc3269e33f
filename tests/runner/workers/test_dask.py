"""A real Dask scheduler and two worker processes, all on loopback."""

import json
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest
from distributed import Client

import fsbench

TRAVELLING = """
    import signal, psutil
    import neighbour

    class Travels(fsbench.FeatureSelector):
        def fit(self, X, y):
            host = next((p for p in psutil.Process().parents() if "worker" in p.cmdline()), None)
            log(host and host.pid)
            trigger = os.path.dirname(__file__) + "/kill a worker"
            if host and len(X) == 143 and os.path.exists(trigger):
                os.remove(trigger)
                host.kill()
            self.scores_ = neighbour.SIGN * X[y == 0].mean(axis=0)

    class Dies(fsbench.FeatureSelector):
        def fit(self, X, y):
            if len(X) == 143:
                os.kill(os.getpid(), signal.SIGSEGV)
            self.scores_ = X[0]

    class Hangs(fsbench.FeatureSelector):
        def fit(self, X, y):
            time.sleep(600)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    # The driver imports `shifting` from elsewhere, in another version.
    (folder / "shifting.py").write_text("def score(X, y):\n    return X[0]\n")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")]).strip(os.pathsep)
    }

    def dask(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *map(str, arguments),
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += ["--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)

    contact = folder / "scheduler.json"
    processes = [dask("scheduler", "--port", 0, "--scheduler-file", contact)]
    options = ["--scheduler-file", contact, "--nthreads", 1, "--no-nanny", "--local-directory"]
    processes += [dask("worker", *options, folder / f"worker {index}") for index in range(2)]
    try:
        with Client(scheduler_file=str(contact), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = json.loads(contact.read_text())["address"]
            yield SimpleNamespace(client=client, address=address, workers=processes[1:], folder=folder)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_worker_with_other_plugin_code_is_refused(run, cluster, tmp_path, monkeypatch):
    (tmp_path / "shifting.py").write_text("def score(X, y):\n    return X[1]\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(fsbench.InputError, match=r"the code of shifting: \w+ here, \w+ there"):
        run(selectors=["shifting:score"], scheduler=cluster.client)


def test_timeouts_hold_on_a_cluster(run, cluster, plugin, tmp_path):
    (tmp_path / "neighbour.py").write_text("SIGN = -1\n")
    keys = {"plugins": [plugin(TRAVELLING)], "selectors": ["hangs"], "timeout": 2, "cv": {"holdout": 0.3}}
    scores = run(scheduler=cluster.client, **keys).scores
    assert list(scores.status) == ["timeout", "timeout", "ok", "ok", "ok"]


@pytest.mark.parametrize("task", ["regression", "clustering"])
def test_the_other_tasks_equal_their_local_runs(run, cluster, task):
    local = run("local", task=task).scores
    assert set(local.status) == {"ok"}
    pd.testing.assert_frame_equal(run(task=task, scheduler=cluster.client).scores, local, check_exact=True)


def test_scores_equal_the_local_runs_also_when_a_worker_is_killed(run, cluster, plugin, tmp_path):
    (tmp_path / "neighbour.py").write_text("SIGN = -1\n")
    keys = {"plugins": [plugin(TRAVELLING)], "selectors": ["travels", "dies", "anova"]}
    keys |= {"classifiers": ["tree", "knn"], "cv": {"folds": 5, "repeats": 2}}
    local = run("local", **keys).scores
    assert set(local.status) == {"ok", "crash"}
    plugin.calls()

    pd.testing.assert_frame_equal(run("whole", scheduler=cluster.address, **keys).scores, local)
    assert {pid for (pid,) in plugin.calls()} <= {worker.pid for worker in cluster.workers}

    (tmp_path / "kill a worker").touch()
    pd.testing.assert_frame_equal(run("wounded", scheduler=cluster.client, **keys).scores, local)
    (survivor,) = [worker for worker in cluster.workers if worker.poll() is None]
    assert not list(cluster.folder.rglob("store.sqlite"))
    time.sleep(0.5)
    assert len(psutil.Process(survivor.pid).children(recursive=True)) <= 2  # the fork server and its tracker
