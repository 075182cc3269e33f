"""The process in which plugins run."""

import faulthandler
import multiprocessing
import os
import signal
import sys
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import cloudpickle
import joblib
import numpy as np
from scipy.sparse import issparse

from fsbench.data.dataset import Dataset
from fsbench.hashing.module_state import apply_changes
from fsbench.registry import Registry
from fsbench.runner.evaluate import run_batch
from fsbench.runner.messages import Batch, Call, Done, Event, Observed, RunSetup, Step
from fsbench.runner.steps import Steps, failure_from
from fsbench.runner.watcher import Watcher
from fsbench.runner.worker_state import WorkerState
from fsbench.runner.workers.numba_cache import guard_numba_cache

IMPORTS = "imports"
_OUTPUT_BYTES = 8_000


def read_output(log: Path) -> str:
    """The end of what the latest step printed."""
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _OUTPUT_BYTES))
        return file.read().decode(errors="replace")


def dataset_file(scratch: Path, dataset: int) -> Path:
    return scratch / f"dataset-{dataset}"


def serve(pipe: Connection, setup: RunSetup, scratch: Path, log: Path) -> None:
    """Run batches and calls until the pipe closes."""
    _detach(log)
    sys.path.append(str(scratch / IMPORTS))  # on a cluster, what local plugins import from beside them

    def open_dataset(dataset: int) -> Dataset:
        # Mapped, so that all workers share the operating system's one read-only copy.
        opened: Dataset = joblib.load(dataset_file(scratch, dataset), mmap_mode="r")
        # As a plain array, since every slice of a memmap runs Python code.
        return (
            opened if issparse(opened.X) else replace(opened, X=np.asarray(opened.X), y=np.asarray(opened.y))
        )

    worker = os.getpid()

    def emit(event: Event) -> None:
        if os.getpid() != worker:  # a plugin forked, and its child came back here
            os._exit(0)
        if isinstance(event, Step) and log.stat().st_size:
            sys.stdout.flush()
            os.truncate(log, 0)
        pipe.send(event)

    def output() -> str:
        sys.stdout.flush()
        return read_output(log)

    watcher = None
    if any(method.is_watched for method in setup.methods.values()):
        watcher = Watcher(lambda method, inputs: emit(Observed(method, inputs)), setup.real_paths)
        watcher.install()
    guard_numba_cache(watcher, setup.changes)
    with _load_plugins(setup, watcher).active():
        state = WorkerState(setup, open_dataset, Steps(emit, output), watcher)
        state.steps.exclude_compilation()
        while True:
            try:
                message = pipe.recv()
            except EOFError:
                return
            try:
                done = _answer(state, message)
            except Exception as error:
                done = Done(failure_from(error))
            emit(done)


def _load_plugins(setup: RunSetup, watcher: Watcher | None) -> Registry:
    if watcher is None:
        return Registry(setup.plugin_files)
    for file in setup.plugin_files:
        watcher.add_source(str(file.path), file.source)
    with watcher.running(None):
        apply_changes(setup.changes)
        return Registry(setup.plugin_files)


def _answer(state: WorkerState, message: Batch | Call) -> Done:
    if isinstance(message, Batch):
        run_batch(state, message)
        return Done()
    state.steps.emit(Step([]))
    result = state.steps.caught(partial(message.function, state, *message.arguments), nullcontext())
    return Done(pickled_result=cloudpickle.dumps(result))


def _detach(log: Path) -> None:
    multiprocessing.current_process().daemon = False  # so that a plugin may start processes
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    for stream in (sys.stdout, sys.stderr):  # what a plugin prints must not fail it in any locale
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    faulthandler.enable()
    if sys.platform != "win32":
        os.setsid()  # a group of its own: Ctrl-C reaches only the driver, and one signal ends all descendants
        faulthandler.register(signal.SIGUSR1, all_threads=False, chain=True)
    else:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows sends Ctrl-C to every process of a console
    if sys.platform == "linux" and (parent := multiprocessing.parent_process()):
        import fcntl

        # The kernel kills the group when the fork server's end of this pipe closes, even inside a C call.
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)
