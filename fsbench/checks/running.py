"""Runs a list of checks, and turns whatever goes wrong in each into a result."""

import sys
import sysconfig
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from fsbench.errors import ContractError
from fsbench.tasks.by_name import TASKS

Status = Literal["ok", "warning", "FAILED", "skipped"]
_NOT_THE_AUTHORS = (
    Path(__file__).parents[1],
    Path(sysconfig.get_path("purelib")),
    Path(sysconfig.get_path("stdlib")),
)


class Doubt(Exception):
    """Raised by a check for what is allowed, but probably not meant. A fault is a ContractError."""


class DoesNotApply(Exception):
    """Raised by a check of something that the method does not claim."""


@dataclass(frozen=True)
class Check:
    name: str
    run: Callable[[Any], None]
    if_it_raises: str = "Fix that error."
    """What to change when the method itself raises during this check."""
    needs: tuple[str, ...] = ("output",)
    """Earlier checks without which this one would only repeat their fault."""
    tasks: tuple[str, ...] = tuple(TASKS)


@dataclass(frozen=True)
class CheckResult:
    check: str
    status: Status
    message: str = ""


@dataclass(frozen=True)
class Round:
    """The checks of one method in one task."""

    task: str
    subject: Any
    checks: Sequence[Check]
    ending: str = ""
    """It follows each check's name."""
    skipped: str = ""
    """Why it has no checks."""


def run_checks(rounds: Sequence[Round], announce: Callable[[str], object] = str) -> Iterator[CheckResult]:
    """`announce` gets each check's name before it starts. A fault in one round is not sought in the next."""
    failed: list[str] = []
    for one in rounds:
        if failed or one.skipped:
            yield CheckResult(one.task, "skipped", one.skipped or f"fix {failed[0]!r} first")
            continue
        for check in (check for check in one.checks if one.task in check.tasks):
            announce(name := check.name + one.ending)
            if blockers := [need + one.ending for need in check.needs if need + one.ending in failed]:
                yield CheckResult(name, "skipped", f"fix {blockers[0]!r} first")
            elif result := _run(replace(check, name=name), one.subject):
                if result.status == "FAILED":
                    failed.append(name)
                yield result


def _run(check: Check, subject: Any) -> CheckResult | None:
    try:
        # The tables are awkward on purpose, so warnings about them are expected.
        with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
            check.run(subject)
    except DoesNotApply:
        return None
    except Doubt as doubt:
        return CheckResult(check.name, "warning", str(doubt))
    except ContractError as fault:
        return CheckResult(check.name, "FAILED", str(fault))
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}{_place(error)}: {str(error).rstrip('.')}"
        return CheckResult(check.name, "FAILED", f"it raised {cause}. {check.if_it_raises}")
    return CheckResult(check.name, "ok")


def _place(error: BaseException) -> str:
    """The last line of the author's own code that the error passed through."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_absolute() and not any(map(path.is_relative_to, _NOT_THE_AUTHORS)):
            return f" at {path.name}:{frame.lineno}"
    return ""
