"""Watches one worker process: enforces limits, and turns a death into the failure of a single step."""

import multiprocessing
import os
import pickle
import signal
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from fsbench.errors import RunError
from fsbench.runner.messages import Batch, Call, Clock, Done, Event, Finished, Observed, RunSetup, Step
from fsbench.runner.steps import failed
from fsbench.runner.workers.launch import exit_cause, kill_worker, start_worker
from fsbench.runner.workers.worker import dataset_file, read_output, serve
from fsbench.store.records import Cell, Failure, Record

WARM_UP_LIMIT = 600.0
_TICK_SECONDS = 0.05
_MOST_FAULTS = 3


class Supervisor:
    """A process pool's timeout covers a whole task. Here a batch has many steps, each with its own."""

    def __init__(self, setup: RunSetup, scratch: Path) -> None:
        self._setup, self._scratch = setup, scratch
        self._log = scratch / f"output-{uuid.uuid4().hex}"
        self._process: Any = None
        self._closed = False
        self._next_memory_check = 0.0
        self._dataset_bytes = 0

    def run(self, batch: Batch) -> Iterator[Finished | Observed]:
        """Yield what the batch gives as it comes, replacing the worker as often as steps bring it down."""
        faults, crashed = 0, set()
        self._dataset_bytes = dataset_file(self._scratch, batch.fold.dataset).stat().st_size
        while not self._closed:
            at_stake: Sequence[Record] = ()
            culprit = ""
            for event in self._exchange(batch):
                if isinstance(event, Step):
                    at_stake, culprit = event.at_stake, event.culprit
                elif isinstance(event, Finished):
                    at_stake, faults = (), 0
                    yield _absorbed(batch, event)
                elif isinstance(event, Observed):
                    yield event
                elif isinstance(event, Done):
                    if event.fault is None:
                        return
                    at_stake, failure = (), event.fault
                elif isinstance(event, Failure):
                    failure = event
            failure = self._stop(failure)
            if self._closed:
                return
            if not at_stake:
                if (faults := faults + 1) == _MOST_FAULTS:
                    raise _cannot_go_on(failure)
            elif len(at_stake) > 1 and isinstance(first := at_stake[0], Cell):
                batch.job(first.selector).one_at_a_time.add(first.model)
            elif failure.status == "crash" and _place(at_stake[0]) not in crashed:
                # The machine or an earlier step may be to blame, so it gets one more try.
                crashed.add(_place(at_stake[0]))
            else:
                failure = replace(failure, cause=culprit + failure.cause)
                yield _absorbed(batch, Finished([failed(at_stake[0], failure)]))

    def call(self, function: Callable[..., Any], *arguments: Any) -> tuple[Any, list[Observed]]:
        """The result of `function(worker's state, *arguments)` or its Failure, and what was read in it."""
        events = list(self._exchange(Call(function, arguments)))
        observed, last = [event for event in events if isinstance(event, Observed)], events[-1]
        if isinstance(last, Failure):
            return self._stop(last), observed
        assert isinstance(last, Done)
        if last.fault:
            raise _cannot_go_on(self._stop(last.fault))
        return pickle.loads(last.pickled_result), observed

    def close(self) -> None:
        """End the worker for good. Safe to call from another thread."""
        self._closed = True
        self._kill()

    def _start(self) -> None:
        self._pipe, far_end = multiprocessing.Pipe()
        self._log.write_bytes(b"")
        with far_end:
            self._process = start_worker(serve, far_end, self._setup, self._scratch, self._log)
        if self._closed:
            self.close()

    def _stop(self, failure: Failure) -> Failure:
        """End the worker, and add to its failure what it printed last."""
        output = read_output(self._log)
        self._kill()
        self._process.join()
        self._pipe.close()
        self._process = None
        return replace(failure, output=output)

    def _kill(self) -> None:
        if (process := self._process) is not None:
            kill_worker(process)

    def _exchange(self, message: Batch | Call) -> Iterator[Event | Failure]:
        """Send a message, and yield the worker's events up to Done, or up to the Failure that ends it."""
        if self._process is None:
            self._start()
        limit = self._setup.timeout or float("inf")
        warm_up_limit = max(limit, WARM_UP_LIMIT)
        self._seconds_left = before_pause = warm_up_limit
        try:
            self._pipe.send(message)
            while (failure := self._wait()) is None:
                event = self._pipe.recv()
                if isinstance(event, Step):
                    self._seconds_left = limit
                elif isinstance(event, Finished):
                    self._seconds_left = warm_up_limit
                elif isinstance(event, Clock) and event.paused:
                    before_pause, self._seconds_left = self._seconds_left, warm_up_limit
                elif isinstance(event, Clock):
                    self._seconds_left = before_pause
                yield event
                if isinstance(event, Done):
                    return
        except (EOFError, ConnectionError):
            failure = self._death()
        yield failure

    def _wait(self) -> Failure | None:
        """Wait for the worker's next message, unless it passes a limit first."""
        memory_limit, timeout = self._setup.memory_limit, self._setup.timeout
        while True:
            start = time.monotonic()
            if memory_limit and start >= self._next_memory_check:
                self._next_memory_check = start + _TICK_SECONDS
                if self._memory() > memory_limit:
                    cause = f"used more than the memory_limit of {memory_limit / 1e9:.3g} GB"
                    return Failure("crash", cause, limit="memory_limit", limit_value=memory_limit)
            has_message = self._pipe.poll(_TICK_SECONDS)
            # Time in which the worker, or the whole job, was suspended does not count.
            if has_message or not self._is_suspended():
                self._seconds_left -= min(time.monotonic() - start, 2 * _TICK_SECONDS)
            if has_message:
                return None
            if not self._process.is_alive():  # a process that it started may be holding the pipe open
                return self._death()
            if self._seconds_left <= 0:
                if sys.platform != "win32":
                    with suppress(ProcessLookupError):
                        os.kill(self._process.pid, signal.SIGUSR1)  # it prints where it is stuck, and ends
                    self._process.join(0.5)
                cause = f"ran past the timeout of {timeout:g} s"
                return Failure("timeout", cause, limit="timeout", limit_value=timeout or 0)

    def _is_suspended(self) -> bool:
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).status() == psutil.STATUS_STOPPED
        return False

    def _death(self) -> Failure:
        return Failure("crash", exit_cause(self._process))

    def _memory(self) -> int:
        """What the worker and its descendants hold, apart from mapped files such as the shared data."""
        total = 0
        with suppress(psutil.Error):
            worker = psutil.Process(self._process.pid)
            for process in (worker, *worker.children(recursive=True)):
                usage = process.memory_info()
                # Only Linux tells how much is mapped. Elsewhere, allow for the whole dataset.
                total += max(0, usage.rss - getattr(usage, "shared", self._dataset_bytes))
        return total


def _absorbed(batch: Batch, finished: Finished) -> Finished:
    if finished.records:
        job = batch.job(finished.records[0].selector)
        for record in finished.records:
            job.absorb(record)
    return finished


def _place(record: Record) -> tuple[Any, ...]:
    return (
        type(record),
        record.selector,
        record.size,
        record.model if isinstance(record, Cell) else record.part,
    )


def _cannot_go_on(failure: Failure) -> RunError:
    return RunError(
        f"a worker could not go on: {failure.cause}. No method is charged for that, and finished work is "
        f"saved: mend the cause, then run the same command.\n{failure.traceback}{failure.output}"
    )
