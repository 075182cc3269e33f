"""What metrics share that score a stack of predictions at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def ordered_sum(terms: Array) -> Array:
    # numpy's own sum rounds differently with the shape of the stack; a score must not depend on its company.
    return np.asarray(np.cumsum(terms, axis=1)[:, -1])
