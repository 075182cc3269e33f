"""Starts and ends worker processes. Light to import, so that their start-up can overlap the driver's."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import Any

import psutil

from fsbench.runner.workers.fork_server import ForkedProcess, ForkServer

# One thread each, whatever --jobs is: nothing oversubscribes, and rounding never depends on the job count.
_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
WORKER_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
    # Every fit gets a fresh copy of the table. glibc would return each to the system, and fault in the next.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
    "PYTHONHASHSEED": "0",  # sets of names come out in the same order in every run
    "PYTHONSAFEPATH": "1",  # files in the working folder do not shadow libraries
}
_FORKING = sys.platform != "win32"
_starting = threading.Lock()
_server: ForkServer | None = None

WorkerProcess = ForkedProcess | BaseProcess


def prepare_workers() -> None:
    """Begin importing what workers need, in a process that each will be forked from."""
    global _server
    with _starting:
        if _FORKING and not (_server and _server.is_usable()):
            _server = ForkServer(WORKER_ENVIRONMENT)


def start_worker(target: Callable[..., None], pipe: Any, *arguments: Any) -> WorkerProcess:
    """Call `target` in a new process, with one end of a pipe and arguments that can be pickled."""
    prepare_workers()
    if _FORKING and _server:
        return _server.start(target, pipe, arguments)
    process = multiprocessing.get_context("spawn").Process(
        target=target, args=(pipe, *arguments), daemon=True
    )
    with _as_worker_parent():
        process.start()
    return process


def kill_worker(worker: WorkerProcess) -> None:
    """End a worker, and the processes that it started."""
    assert worker.pid is not None
    with suppress(ProcessLookupError, PermissionError, psutil.Error):
        if sys.platform != "win32":
            os.killpg(worker.pid, signal.SIGKILL)
        else:
            for descendant in psutil.Process(worker.pid).children(recursive=True):
                descendant.kill()
    worker.kill()  # it may not have made its group yet


def exit_cause(worker: WorkerProcess) -> str:
    """How a worker that has stopped answering ended."""
    worker.join(1)
    code = worker.exitcode
    if code is None or code >= 0:
        return f"ended its process with exit status {code}"
    hint = ", as happens when the machine runs out of memory" if code == -9 else ""
    return f"was ended by signal {-code} ({signal.strsignal(-code)}){hint}"


@contextmanager
def _as_worker_parent() -> Iterator[None]:
    with _starting:
        main, current = sys.modules["__main__"], multiprocessing.current_process()
        before, daemon = {name: os.environ.get(name) for name in WORKER_ENVIRONMENT}, current.daemon
        # multiprocessing would run the user's script again in each worker, unless it had a main guard.
        sys.modules["__main__"] = ModuleType("__main__")
        current.daemon = False  # a Dask worker is a daemon, which may otherwise have no children
        os.environ.update(WORKER_ENVIRONMENT)
        try:
            yield
        finally:
            sys.modules["__main__"], current.daemon = main, daemon
            for name, value in before.items():
                if value is None:
                    del os.environ[name]
                else:
                    os.environ[name] = value
