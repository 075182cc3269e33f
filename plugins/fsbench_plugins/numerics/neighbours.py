"""What the two `knn` models share: all prefixes of a ranking in one pass over the columns."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from fsbench_plugins.declaring import with_parameters
from fsbench_plugins.numerics.arrays import Floats, Integers, contiguous
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.numerics.knn_votes import admit_rows, share_votes
from fsbench_plugins.parameter_checks import require_count

TRAIN_TILE = 256  # eight columns of a tile fit in the first-level cache
TEST_TILE = 64
SPARSE_PAIRS = 2**21  # how many distances between sparse rows are held at a time


@with_parameters
class Neighbours:
    accepts_sparse = True

    n_neighbors: int = 5
    weights: str = "uniform"
    metric: str = "minkowski"
    p: float = 2

    def check_parameters(self) -> None:
        require_count("n_neighbors", self.n_neighbors)
        if not self.has_own_vote():
            self._general(self.n_neighbors)._validate_params()

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        return 1e-4 + rows * (columns + 5) * (5e-9 + 2e-11 * rows)

    def has_own_vote(self) -> bool:
        """False where the parameters send the work to scikit-learn."""
        euclidean = self.metric == "euclidean" or (self.metric == "minkowski" and self.p == 2)
        return euclidean and self.weights == "uniform"

    def _general(self, rows: int) -> Any:
        model = KNeighborsClassifier if is_classifier(self) else KNeighborsRegressor
        return model(min(self.n_neighbors, rows), weights=self.weights, metric=self.metric, p=self.p)

    def _votes(self, train: Any, codes: Any, test: Any, widths: Any, classes: int) -> Floats:
        """(widths, test rows, classes). Sparse tables are only ever asked for all their columns."""
        k = int(min(self.n_neighbors, len(codes)))
        if sparse.issparse(train) or sparse.issparse(test):
            return _sparse_votes(sparse.csr_array(train), codes, sparse.csr_array(test), k, classes)[None]
        votes = np.zeros((len(widths), len(test), classes))
        _vote(contiguous(train.T), codes, contiguous(test), np.array(widths, dtype=np.int64), k, votes)
        return votes


def _sparse_votes(train: Any, codes: Any, test: Any, k: int, classes: int) -> Floats:
    """The same vote, with distances from products of sparse rows."""
    votes = np.zeros((test.shape[0], classes))
    columns, lengths = train.T.tocsr(), row_norms(train, squared=True)
    for rows in gen_batches(len(votes), max(1, SPARSE_PAIRS // len(codes))):
        both = row_norms(test[rows], squared=True)[:, None] + lengths
        distances = both - 2 * (test[rows] @ columns).toarray()
        distances[distances < 1e-14 * both] = 0  # copies of a row tie, whatever the rounding
        nearest = np.full((len(both), k), np.inf)
        labels = np.zeros(nearest.shape, dtype=codes.dtype)
        admit_rows(distances, codes, nearest, labels, votes[rows])
        share_votes(nearest, labels, votes[rows])
    return votes


@kernel()
def _vote(columns: Floats, codes: Any, test: Floats, widths: Integers, k: int, votes: Floats) -> None:
    """Fill votes (widths, test rows, classes). `columns` is the training table, transposed."""
    distances = np.empty((TEST_TILE, TRAIN_TILE))
    nearest = np.empty((len(widths), TEST_TILE, k))
    labels = np.zeros(nearest.shape, dtype=codes.dtype)
    for first in range(0, len(test), TEST_TILE):
        queries = test[first : first + TEST_TILE]
        nearest.fill(np.inf)
        for start in range(0, len(codes), TRAIN_TILE):
            tile = codes[start : start + TRAIN_TILE]
            distances[: len(queries)].fill(0.0)
            added = 0
            for w in range(len(widths)):
                _add_columns(columns, start, len(tile), queries, added, widths[w], distances)
                added = widths[w]
                admit_rows(distances, tile, nearest[w], labels[w], votes[w, first : first + TEST_TILE])
        for w in range(len(widths)):
            share_votes(nearest[w], labels[w], votes[w, first : first + TEST_TILE])


@kernel(fastmath={"contract"})
def _add_columns(
    columns: Floats, start: int, count: int, queries: Floats, low: int, high: int, distances: Floats
) -> None:
    """Add the squared differences in columns low to high, eight at a time while that many remain."""
    offset = np.uint64(start)  # unsigned indices skip the wrap-around test, which would stop vectorising
    while low < high:
        step = 8 if high - low >= 8 else 1
        for q in range(len(queries)):
            if step == 8:
                for row in range(np.uint64(count)):
                    total = distances[q, row]
                    for j in range(8):
                        gap = columns[low + j, offset + row] - queries[q, low + j]
                        total += gap * gap
                    distances[q, row] = total
            else:
                value = queries[q, low]
                for row in range(np.uint64(count)):
                    gap = columns[low, offset + row] - value
                    distances[q, row] += gap * gap
        low += step
