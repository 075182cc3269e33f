"""The tasks that a suite can ask for."""

from fsbench.tasks.classification.task import Classification
from fsbench.tasks.clustering import Clustering
from fsbench.tasks.regression.task import Regression
from fsbench.tasks.task import Task

TASKS: dict[str, type[Task]] = {task.name: task for task in (Classification, Regression, Clustering)}
