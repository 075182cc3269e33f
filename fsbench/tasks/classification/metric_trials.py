"""The made-up answers on which a bare function shows whether it is a score or a loss."""

from collections.abc import Iterator

import numpy as np

from fsbench.tasks.metric import Trial
from fsbench.tasks.prediction import Prediction

_MOST_CONFUSED, _MOST_CLASSES = 12, 256


def class_trials() -> Iterator[Trial]:
    """One for each number of classes. Both answers confuse each class with several others."""
    for classes in range(2, _MOST_CLASSES + 1):
        shifts = np.arange(1, min(classes, _MOST_CONFUSED))
        # A perfect answer would make a ratio such as the odds infinite.
        mostly_right = np.concatenate([np.zeros(3 * len(shifts) + 1, dtype=int), shifts])
        mostly_wrong = np.concatenate([[0], np.tile(shifts, 4)])
        y = np.tile(np.arange(classes, dtype=np.int32), len(mostly_right))
        predictions = []
        for errors in (mostly_right, mostly_wrong):
            labels = ((y + errors.repeat(classes)) % classes).astype(np.int32)
            scores = np.full((len(y), classes), 0.1 / classes)
            scores[np.arange(len(y)), labels] += 0.9
            predictions.append(Prediction("probabilities", labels, scores))
        yield Trial(f"{classes} classes", y, *predictions)
