"""Tests a selector or a model against the contract, from pytest or from `fsbench check`."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from functools import partial
from typing import Any

from fsbench.checks import models, selectors
from fsbench.checks.running import Check, CheckResult, Round, run_checks
from fsbench.errors import ContractError, InputError
from fsbench.methods.adapters.selector import AdaptedSelector
from fsbench.methods.building import make_model, make_selector
from fsbench.methods.contracts import FeatureSelector
from fsbench.methods.parameters import check_parameters, read_reference
from fsbench.methods.trial import apply_trial, try_inner_selectors, try_selector
from fsbench.registry import Kind
from fsbench.suite.schema import MethodSpec
from fsbench.tasks.by_name import TASKS
from fsbench.tasks.classification.task import Classification
from fsbench.tasks.task import Task


def rounds_for(kind: Kind, target: Any, params: dict[str, Any], only: str | None = None) -> list[Round]:
    """A model is checked in its task; a selector in each that it has a form for, or `only` in one."""
    if kind != "selector":
        task_type = next(task for task in TASKS.values() if task.model_kind == kind)
        make = partial(make_model, task_type, target, params)
        _refuse_bad_values(make(), params)
        return [Round(task_type.name, models.SUBJECTS[kind](make, task_type.name), models.CHECKS)]
    reference = read_reference(target)
    return _selector_rounds(
        MethodSpec.model_construct(use=reference.use, params=reference.params | params), only
    )


def _selector_rounds(spec: MethodSpec, only: str | None) -> list[Round]:
    declared = make_selector(spec.use, only or Classification.name, **spec.params).tasks
    if isinstance(declared, str) or not declared or not set(declared) <= TASKS.keys():
        return _wrong_tasks(f"tasks is {declared!r}. Make it a tuple of one or more of {', '.join(TASKS)}.")
    rounds, refusals = [], []
    for task_type in [TASKS[only]] if only else TASKS.values():
        # Clustering also lets in selectors for classes. Quantile classes need no check of their own.
        if not set(declared) & set(
            [task_type.name] if task_type.holds_out_rows else task_type.selector_tasks
        ):
            continue
        try:
            _refuse_bad_values(
                selector := make_selector(spec.use, task_type.name, **spec.params), spec.params
            )
        except InputError as refusal:  # parameters may suit only some of its tasks
            refusals.append(refusal)
            if task_type.name in declared:
                rounds.append(Round(task_type.name, None, (), skipped=str(refusal)))
            continue
        if task_type.holds_out_rows or not selector.uses_labels:
            rounds.append(_selector_round(task_type, spec))
    if any(one.checks for one in rounds):
        return rounds
    if refusals:
        raise refusals[0]
    if only:
        raise InputError(f"it has no form for {only}, so it cannot be checked there. Leave out --task.")
    return _wrong_tasks(
        "it is only for clustering, where no selector gets the labels. Set uses_labels = False."
    )


def _wrong_tasks(cause: str) -> list[Round]:
    return [Round(Classification.name, cause, [Check("tasks", _fail)])]


def _selector_round(task_type: type[Task], spec: MethodSpec) -> Round:
    def make(answer: dict[str, Any]) -> FeatureSelector:
        made = make_selector(spec.use, task_type.name, **spec.params)
        apply_trial(made, answer)
        return made

    # A subclass is checked as it is declared; only what is inside it is read as a run would read it.
    try_it = try_selector if isinstance(make({}), AdaptedSelector) else try_inner_selectors
    with redirect_stdout(sys.stderr):
        answer = try_it(partial(make, {}))
    task, ending = task_type.name, "" if task_type is Classification else f" in {task_type.name}"
    if "refusal" in answer:
        return Round(task, answer["refusal"], [Check("trial", _fail)], ending)
    return Round(task, selectors.Subject(partial(make, answer), task), selectors.CHECKS, ending)


def _fail(cause: str) -> None:
    raise ContractError(cause)


def method_results(kind: Kind, method: Any, /, **params: Any) -> Iterator[CheckResult]:
    """What each check finds, as it finishes. The arguments are those of `make_selector` and its kin."""
    return run_checks(rounds_for(kind, method, params))


def check_selector(selector: Any, /, **params: Any) -> None:
    """Raise AssertionError, saying what to change, unless a name, class or object keeps the contract."""
    __tracebackhide__ = True
    _require(method_results("selector", selector, **params))


def check_classifier(classifier: Any, /, **params: Any) -> None:
    """Raise AssertionError, saying what to change, unless a name, class or object keeps the contract."""
    __tracebackhide__ = True
    _require(method_results("classifier", classifier, **params))


def check_regressor(regressor: Any, /, **params: Any) -> None:
    """Raise AssertionError, saying what to change, unless a name, class or object keeps the contract."""
    __tracebackhide__ = True
    _require(method_results("regressor", regressor, **params))


def check_clusterer(clusterer: Any, /, **params: Any) -> None:
    """Raise AssertionError, saying what to change, unless a name, class or object keeps the contract."""
    __tracebackhide__ = True
    _require(method_results("clusterer", clusterer, **params))


def _refuse_bad_values(method: Any, params: dict[str, Any]) -> None:
    """A value that the caller gave and the method refuses is bad input, not a fault of the method."""
    try:
        if params:
            check_parameters(method)
    except ValueError as error:
        raise InputError(str(error)) from error


def _require(results: Iterable[CheckResult]) -> None:
    __tracebackhide__ = True  # pytest then points at the author's test
    faults = []
    for result in results:
        if result.status == "warning":
            warnings.warn(f"{result.check}: {result.message}", stacklevel=3)
        elif result.status == "FAILED":
            faults.append(f"{result.check}: {result.message}")
    if faults:
        raise AssertionError("\n".join(faults))
