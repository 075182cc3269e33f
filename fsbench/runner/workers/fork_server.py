"""A process that imports what workers need once, and forks each of them.

multiprocessing's own fork server is one per program, so it would share its environment with the caller's
processes. It also listens on a path in TMPDIR, which may be too long for a socket.
"""

import atexit
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path
from typing import Any

from fsbench.errors import RunError

_REAP_SECONDS = 0.2


@dataclass(frozen=True)
class _Request:
    call: bytes
    """The pickled target and arguments. Only the worker loads them, so the server imports no plugin."""
    folder: Path
    path: list[str]
    environment: Mapping[str, str]


class ForkedProcess:
    """The driver's view of a worker. The server sends its pid on `status`, and later its exit code."""

    def __init__(self, status: Connection) -> None:
        self._status = status
        self._exitcode: int | None = None
        self.pid: int = status.recv()

    @property
    def exitcode(self) -> int | None:
        self.join(0)
        return self._exitcode

    def is_alive(self) -> bool:
        return self.exitcode is None

    def join(self, timeout: float | None = None) -> None:
        if self._exitcode is None and self._status.poll(timeout):
            with _server_needed():
                self._exitcode = self._status.recv()

    def kill(self) -> None:
        if self._exitcode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(self.pid, signal.SIGKILL)


class ForkServer:
    """The driver's end of the server."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        """`settings` are environment variables for the server and its workers."""
        self._settings, self._owner, self._lock = settings, os.getpid(), threading.Lock()
        self._requests, far_end = multiprocessing.Pipe()
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-c", f"import {__name__} as server; server.serve({far_end.fileno()})"],
                env={**os.environ, **settings, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C reaches only the driver
            )
        atexit.register(self._process.wait)
        atexit.register(self._process.terminate)

    def is_usable(self) -> bool:
        """False once it has ended, and in a fork of the process that started it."""
        return self._owner == os.getpid() and self._process.poll() is None

    def start(self, target: Callable[..., None], pipe: Connection, arguments: Sequence[Any]) -> ForkedProcess:
        request = _Request(
            call=pickle.dumps((target, arguments)),
            folder=Path.cwd(),
            path=sys.path,
            environment={**os.environ, **self._settings},
        )
        status, far_end = multiprocessing.Pipe(duplex=False)
        with _server_needed():
            with self._lock, far_end:
                self._requests.send(request)
                for connection in (far_end, pipe):
                    send_handle(self._requests, connection.fileno(), self._process.pid)
            return ForkedProcess(status)


@contextmanager
def _server_needed() -> Iterator[None]:
    """The server's death is the machine's fault, and must not be taken for a plugin's crash."""
    try:
        yield
    except (EOFError, ConnectionError) as error:
        raise RunError("the process that starts workers has ended. Run the same command again.") from error


def serve(descriptor: int) -> None:
    """Start workers until the driver ends, however it does, and then end them."""
    requests = Connection(descriptor)
    import_module("fsbench.runner.workers.preload")
    running: dict[BaseProcess, Connection] = {}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # were it ignored, exit codes would be lost
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while True:
            # The timeout covers a worker whose own child holds its sentinel open.
            ready = wait([requests, *(one.sentinel for one in running)], _REAP_SECONDS if running else None)
            for worker in [one for one in running if one.exitcode is not None]:
                with running.pop(worker) as status, suppress(BrokenPipeError):
                    status.send(worker.exitcode)
            if requests in ready:
                _fork(requests, running)
    for worker in running:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.pid, signal.SIGKILL)  # type: ignore[arg-type]
        worker.kill()
    os._exit(0)  # unloading the libraries would only keep the driver waiting


def _fork(requests: Connection, running: dict[BaseProcess, Connection]) -> None:
    request: _Request = requests.recv()
    status = Connection(recv_handle(requests))
    pipe = Connection(recv_handle(requests))

    def work() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        for inherited in (requests, status, *running.values()):
            inherited.close()
        os.chdir(request.folder)
        sys.path[:] = request.path
        os.environ.clear()
        os.environ.update(request.environment)
        target, arguments = pickle.loads(request.call)
        target(pipe, *arguments)

    worker = multiprocessing.get_context("fork").Process(target=work)
    worker.start()
    running[worker] = status
    pipe.close()
    status.send(worker.pid)
