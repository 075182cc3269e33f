"""Runs the checks in a worker process, so that a hang or a crash is the failure of one check."""

import multiprocessing
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from fsbench.checks import rounds_for
from fsbench.checks.finding import find_methods
from fsbench.checks.running import CheckResult, run_checks
from fsbench.errors import InputError
from fsbench.registry import Kind
from fsbench.runner.workers.launch import WorkerProcess, exit_cause, kill_worker, start_worker

_START_UP_SECONDS = 600.0
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class CheckRequest:
    name_or_file: str
    plugins: Sequence[Path]
    params: dict[str, Any]
    timeout: float
    """Seconds for each check."""
    task: str | None = None
    first: int = 0
    """How many of the methods to pass over."""


@dataclass(frozen=True)
class Heading:
    """The results that follow are this method's."""

    title: str
    position: int
    is_last: bool


@dataclass(frozen=True)
class _Started:
    check: str


def isolated_results(request: CheckRequest) -> Iterator[Heading | CheckResult]:
    """A method that brings its worker down gets no further checks. The next method gets a new worker."""
    heading = None
    pipe, far_end = multiprocessing.Pipe(duplex=False)
    with far_end:
        worker = start_worker(_check_methods, far_end, request)
    try:
        with closing(pipe):
            for event in _follow(worker, pipe, request.timeout):
                heading = event if isinstance(event, Heading) else heading
                yield event
    finally:
        kill_worker(worker)
    if heading is not None and not heading.is_last:
        yield from isolated_results(replace(request, first=heading.position + 1))


def _follow(worker: WorkerProcess, pipe: Any, timeout: float) -> Iterator[Heading | CheckResult]:
    check, deadline = "start-up", time.monotonic() + _START_UP_SECONDS
    try:
        while time.monotonic() < deadline:
            if pipe.poll(_POLL_SECONDS):
                event = pipe.recv()
            elif worker.is_alive() or pipe.poll():  # a process that it started may be holding the pipe open
                continue
            else:
                raise EOFError
            if event is None:
                return
            if isinstance(event, InputError):
                raise event
            if isinstance(event, _Started):
                check, deadline = event.check, time.monotonic() + timeout
            else:
                yield event
        cause = f"ran past the timeout of {timeout:g} s. Look for an endless loop, or raise --timeout"
    except (EOFError, ConnectionError):
        cause = exit_cause(worker)
    yield CheckResult(check, "FAILED", f"it {cause}. Its other checks were not run.")


def _check_methods(pipe: Connection, request: CheckRequest) -> None:
    """The worker. It sends None when it has finished."""
    if sys.platform != "win32":
        os.setsid()  # so that one signal ends all that a plugin starts
    multiprocessing.current_process().daemon = False  # so that a plugin may start processes
    sys.stdout = sys.stderr  # standard output is kept for results
    methods: list[tuple[Kind, str, Any]] = []
    try:
        pipe.send(_Started("import"))
        registry, methods = find_methods(request.name_or_file, request.plugins, request.params, request.task)
        with registry.active():
            for position, (kind, name, target) in list(enumerate(methods))[request.first :]:
                pipe.send(Heading(f"{kind} {name}", position, is_last=position == len(methods) - 1))
                pipe.send(_Started("construction and trial"))
                rounds = rounds_for(kind, target, request.params, request.task)
                for result in run_checks(rounds, lambda check: pipe.send(_Started(check))):
                    pipe.send(result)
    except InputError as error:
        may_suit_one = request.params and not request.task and len({kind for kind, _, _ in methods}) > 1
        hint = " If the parameters are for one task only, name it with --task." if may_suit_one else ""
        pipe.send(InputError(f"{error}{hint}"))
    pipe.send(None)
