"""What a model says about some rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Output = Literal["labels", "scores", "probabilities"]
OUTPUTS: tuple[Output, ...] = ("labels", "scores", "probabilities")
"""Each holds more than the one before."""


@dataclass(frozen=True, eq=False, slots=True)
class Prediction:
    output: Output
    """The most it gave: only what `predict` gives, or also decision values or probabilities."""
    labels: NDArray[Any]
    """What `predict` gives: (rows,) class codes or numbers, or (rows, starts) cluster numbers."""
    scores: NDArray[np.float64] | None
    """(rows, classes), a column for every class of the dataset, whether or not it was in training."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Prediction, (self.output, self.labels, self.scores)  # quicker than a dataclass's own way

    @classmethod
    def joined(cls, parts: Sequence["Prediction"]) -> "Prediction":
        output = min((part.output for part in parts), key=OUTPUTS.index)
        scores = [part.scores for part in parts if part.scores is not None]
        labels = np.concatenate([part.labels for part in parts])
        return cls(output, labels, None if output == "labels" else np.concatenate(scores))
