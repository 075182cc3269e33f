"""What a metric is."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsbench.errors import InputError
from fsbench.tasks.prediction import OUTPUTS, Output, Prediction

SPREAD = "_sd"
"""Ends the name of a metric's standard deviation over a model's starts."""
_USUAL_TRIALS = 10


@dataclass(frozen=True)
class Trial:
    """A made-up target, with a mostly right and a mostly wrong prediction of it."""

    name: str
    y: NDArray[Any]
    right: Prediction
    wrong: Prediction


@dataclass(frozen=True)
class Metric:
    """A way to score predictions: `function(y_true, predicted)`, with classes coded 0, 1, ..."""

    function: Callable[[Any, Any], Any]
    needs: Output = "labels"
    """What `predict` gives; or (rows, classes) "probabilities"; or "scores": those or decision values."""
    greater_is_better: bool = True
    chance: float | Callable[[Any], float] | None = None
    """A number, or a function of y_true. By default, the score of one answer for every row."""
    batched: bool = False
    """The function takes many predictions stacked on a first axis, and returns a value for each."""
    label_neutral: bool = False
    """No class is special to the function. Otherwise its codes follow the sorted labels."""
    tasks: tuple[str, ...] = ("classification",)
    is_spread: bool = False
    """It stands for the function's standard deviation over a model's starts, and not for the mean."""

    def __post_init__(self) -> None:
        if self.needs not in OUTPUTS:
            raise ValueError(f"needs must be one of {', '.join(OUTPUTS)}, not {self.needs!r}.")

    @classmethod
    def of_function(cls, function: Callable[[Any, Any], Any], task: str, trials: Iterable[Trial]) -> "Metric":
        """From a bare function: its second parameter's name tells what it needs, trials its direction."""
        second = "".join(list(inspect.signature(function).parameters)[1:2])
        needs: Output = "probabilities" if "prob" in second else "labels"
        needs = "scores" if "score" in second or "decision" in second else needs
        metric = cls(
            function if needs == "labels" else partial(_as_in_sklearn, function), needs, tasks=(task,)
        )
        return replace(metric, greater_is_better=_observed_direction(metric, trials))

    def works_with(self, output: Output) -> bool:
        return OUTPUTS.index(output) >= OUTPUTS.index(self.needs)

    def measure(self, y: NDArray[Any], predictions: Sequence[Prediction]) -> NDArray[np.float64]:
        """A value for each of one model's predictions; NaN if it does not give what this needs."""
        if not all(self.works_with(prediction.output) for prediction in predictions):
            return np.full(len(predictions), np.nan)
        field = "labels" if self.needs == "labels" else "scores"
        return self.measure_stacked(y, np.array([getattr(prediction, field) for prediction in predictions]))

    def by_chance(self, y: NDArray[Any], guess: Prediction) -> float:
        if self.chance is None:
            return float(self.measure(y, [guess])[0])
        return float(self.chance(y) if callable(self.chance) else self.chance)

    def measure_stacked(self, y: NDArray[Any], predicted: NDArray[Any]) -> NDArray[np.float64]:
        if self.batched:
            values = np.asarray(self.function(y.copy(), predicted), dtype=float)
        else:
            values = np.array([float(self.function(y.copy(), one)) for one in predicted])
        if values.shape != (len(predicted),) or not np.isfinite(values).all():
            raise ValueError(f"a metric must give one finite number per prediction, but gave {values}.")
        return values


def _as_in_sklearn(function: Callable[[Any, Any], Any], y: Any, scores: Any) -> Any:
    """With two classes, such a function takes the second's column alone."""
    return function(y, scores[:, 1] if scores.shape[1] == 2 else scores)


def _observed_direction(metric: Metric, trials: Iterable[Trial]) -> bool:
    """Whether right answers score higher, in each of the first trials in which the function tells."""
    verdicts: set[bool] = set()
    causes: list[str] = []
    for number, trial in enumerate(trials):
        if verdicts and number > _USUAL_TRIALS:
            break
        try:
            with warnings.catch_warnings(action="ignore"):
                right, wrong = metric.measure(trial.y, [trial.right, trial.wrong])
        except Exception as error:  # it may be written for another kind of target
            causes.append(f"with {trial.name} it raised {type(error).__name__}: {error}")
            continue
        if np.isclose(right, wrong, rtol=1e-9, atol=1e-12):
            causes.insert(0, "it scores right and wrong answers alike")
        else:
            verdicts.add(bool(right > wrong))
    if len(verdicts) == 1:
        return verdicts.pop()
    cause = "right answers score higher in some trials and lower in others" if verdicts else causes[0]
    raise InputError(
        f"cannot tell whether this metric is a score or a loss: {cause.rstrip('.')}. Declare it in a "
        "plugin's fsbench_metrics, as fsbench.Metric(function, greater_is_better=True) or False."
    )
