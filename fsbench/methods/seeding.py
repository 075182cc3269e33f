"""The one way that a method gets its seed."""

import inspect
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from fsbench.tasks.fitting import SEED_NAMES
from fsbench.tasks.task import Target, Task

_DEEPEST = 8


def copy_for_fit(prototype: Any, seed: int, task: Task, y: Target) -> Any:
    """A new, seeded copy of an unfitted method, for a fit on y. The global generators get the seed too."""
    seed_globals(seed)
    method = seed_method(deepcopy(prototype), seed)
    task.adapt_parameters(method, y)
    return method


def seed_method(method: Any, seed: Any) -> Any:
    """Give a seed to an estimator or a function, and to all within it, wherever the user set none."""
    return _seeded(method, seed, _DEEPEST)


def _seeded(value: Any, seed: Any, depth: int) -> Any:
    if depth == 0:
        return value
    if inspect.isfunction(value) or isinstance(value, partial):
        for bound in getattr(value, "keywords", {}).values():
            _seeded(bound, seed, depth - 1)
        parameters = inspect.signature(value).parameters
        unset = [name for name in SEED_NAMES if name in parameters and parameters[name].default is None]
        return partial(value, **dict.fromkeys(unset, seed)) if unset else value
    if hasattr(value, "fit") and not inspect.isclass(value):
        for name in SEED_NAMES:
            if getattr(value, name, 0) is None:
                setattr(value, name, seed)
        if getattr(value, "seeds_its_parts", False):
            return value
        attributes = getattr(value, "__dict__", {})
        for name, held in attributes.items():
            attributes[name] = _seeded(held, seed, depth - 1)
        # The members of any other list draw from the global generators: one seed would make them alike.
        for _, step in value.steps if isinstance(value, Pipeline) else ():
            _seeded(step, seed, depth - 1)
    return value


def seed_globals(seed: int) -> None:
    """Make code that draws from a global generator repeatable too."""
    random.seed(int(seed))
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(int(seed))


@contextmanager
def globals_restored() -> Iterator[None]:
    """Seeding for a method must not change the random numbers that the caller draws next."""
    torch = sys.modules.get("torch")
    python_state, numpy_state = random.getstate(), np.random.get_state()
    torch_state = torch.get_rng_state() if torch else None
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        if torch:
            torch.set_rng_state(torch_state)
