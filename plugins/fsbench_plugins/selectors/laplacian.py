"""The Laplacian score (He, Cai and Niyogi, 2005): columns that vary smoothly between neighbouring rows."""

from typing import Any, Self

import numpy as np
from sklearn.neighbors import kneighbors_graph
from sklearn.utils import check_random_state

from fsbench_plugins.declaring import EVERY_TASK, BuiltInSelector, with_parameters
from fsbench_plugins.numerics.arrays import Floats
from fsbench_plugins.numerics.columns import column_blocks
from fsbench_plugins.parameter_checks import require_count


@with_parameters
class Laplacian(BuiltInSelector):
    """Ignores the labels. `scores_` is 1 minus the Laplacian score, so that higher is better.

    `graph_` is the sparse, symmetric matrix of weights between neighbouring rows.
    """

    tasks = EVERY_TASK
    uses_labels = False

    n_neighbors: int = 5

    def check_parameters(self) -> None:
        super().check_parameters()
        require_count("n_neighbors", self.n_neighbors)

    def fit(self, X: Any, y: Any = None) -> Self:
        if len(X) < 2:
            raise ValueError("The Laplacian score compares rows, so it needs more than 1 sample.")
        self.graph_ = self._link_neighbours(X)
        degrees = np.asarray(self.graph_.sum(axis=1)).ravel()
        self.scores_ = np.empty(X.shape[1])
        for part, block in column_blocks(X):
            block -= block[:, :1].copy()
            block -= (block * degrees).sum(axis=1, keepdims=True) / degrees.sum()
            agreement = (block * (self.graph_ @ block.T).T).sum(axis=1)
            spread = (block**2 * degrees).sum(axis=1)
            # -1 is the lowest score there is.
            self.scores_[part] = np.divide(agreement, spread, out=np.full(len(block), -1.0), where=spread > 0)
        return self

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        return 3e-3 + 2e-8 * rows * columns + 4e-11 * rows**2 * (columns + 50)

    def _link_neighbours(self, X: Floats) -> Any:
        points = np.zeros((len(X), X.shape[1] + 1))
        np.subtract(X, X.mean(axis=0), out=points[:, :-1])
        # A faint extra column settles ties between neighbours, which rounding would otherwise decide.
        size = np.sqrt(np.vdot(points, points) / len(X))
        seed = 0 if self.random_state is None else self.random_state
        points[:, -1] = 1e-4 * size * check_random_state(seed).random_sample(len(X))
        graph = kneighbors_graph(points, min(self.n_neighbors, len(X) - 1), mode="distance")
        squares = graph.data**2
        # With a fixed width, every weight would vanish on a wide table.
        graph.data = np.exp(-squares / (squares.mean() or 1.0))
        return graph.maximum(graph.T)
