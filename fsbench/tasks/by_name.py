"""The tasks that a suite can ask for."""

from fsbench.errors import InputError, unknown
from fsbench.tasks.classification.task import Classification
from fsbench.tasks.clustering import Clustering
from fsbench.tasks.regression.task import Regression
from fsbench.tasks.task import Task

TASKS: dict[str, type[Task]] = {task.name: task for task in (Classification, Regression, Clustering)}


def task_named(name: str) -> type[Task]:
    if name not in TASKS:
        raise InputError(unknown("task", name, list(TASKS)))
    return TASKS[name]
