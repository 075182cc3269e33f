"""Products inside kernels, where a call to BLAS would cost more than the sum."""

from fsbench_plugins.numerics.arrays import Floats
from fsbench_plugins.numerics.jit import kernel


@kernel(fastmath={"reassoc", "contract"})
def dot(first: Floats, second: Floats) -> float:
    """Over the length of the first."""
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total
