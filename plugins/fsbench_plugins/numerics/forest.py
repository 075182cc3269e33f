"""The one random forest of our own: the model behind `fast_forest`, and Boruta's hundred forests."""

from typing import Any

import numpy as np

from fsbench_plugins.numerics.arrays import Floats, Integers
from fsbench_plugins.numerics.forest_growth import NODE, Columns, Rules, Target, grow_trees, new_work
from fsbench_plugins.numerics.jit import kernel

BATCH_NODES = 2**18
BLOCK_ROWS = 256


def class_target(codes: Integers, weights: Floats | None = None) -> Target:
    """With `weights`, one per row, bootstraps draw the rows in proportion to them."""
    codes = np.array(codes, dtype=np.int64)
    chances = np.empty(0) if weights is None else np.cumsum(weights)
    return Target(codes, np.empty(0), np.argsort(codes, kind="stable"), chances / chances[-1:])


def number_target(y: Floats) -> Target:
    codes = np.zeros(len(y), dtype=np.int64)
    return Target(codes, np.array(y, dtype=np.float64), np.argsort(y, kind="stable"), np.empty(0))


class Forest:
    """Bagged trees. `importances` is each column's share of the impurity that their splits remove."""

    def __init__(self, table: Columns, target: Target, rules: Rules, trees: int, seed: int) -> None:
        width, rows = table.shape
        work = new_work(width, rows, seed)
        # The size of a tree is known only afterwards, so a batch of them is grown and then copied out.
        room = np.empty(2 * rows + min(BATCH_NODES, 2 * rows * trees), dtype=NODE)
        self._batches: list[tuple[Integers, Any]] = []
        self._trees, self._classes = trees, target.classes.max() + 1
        while trees:
            roots = np.empty(trees, dtype=np.int64)
            grown, used = grow_trees(table, target, rules, work, roots, room)
            self._batches.append((roots[:grown], room[:used].view(np.int64).copy().view(NODE)))
            trees -= grown
        self.importances = work.gains / max(work.gains.sum(), 1e-300)

    def votes(self, X: Floats) -> Floats:
        """The mean over the trees, shape (rows, classes): the classes' shares, or one column of numbers."""
        table, votes = single_precision(X), np.zeros((len(X), self._classes))
        for roots, nodes in self._batches:
            _add_votes(table, roots, nodes, votes)
        return votes / self._trees


def single_precision(X: Floats) -> Columns:
    with np.errstate(over="raise"):
        try:
            return X.astype(np.float32, order="C")
        except FloatingPointError:
            raise ValueError("X has a value beyond 3.4e38, too large for a forest. Scale X first.") from None


@kernel()
def _add_votes(X: Any, roots: Integers, nodes: Any, votes: Floats) -> None:
    """A block of rows goes down a tree together, a level at a time, so that no step waits for the last."""
    at, moving = np.empty(BLOCK_ROWS, np.uint32), np.empty(BLOCK_ROWS, np.uint32)
    for root in roots:
        for start in range(0, len(X), BLOCK_ROWS):
            block, block_votes = X[start : start + BLOCK_ROWS], votes[start : start + BLOCK_ROWS]
            for row in range(len(block)):
                at[row], moving[row] = root, row
            count = np.uint64(len(block) if nodes[root]["column"] >= 0 else 0)
            while count:
                still = np.uint64(0)
                for place in range(count):
                    row = moving[place]
                    node = nodes[at[row]]
                    child = np.uint32(node["next"] + (block[row, np.uint32(node["column"])] > node["value"]))
                    at[row], moving[still] = child, row
                    still += np.uint64(nodes[child]["column"] >= 0)
                count = still
            for row in range(len(block)):
                vote = nodes[at[row]]
                block_votes[row, ~vote["column"]] += vote["value"]
                while vote["next"]:
                    vote = nodes[vote["next"]]
                    block_votes[row, ~vote["column"]] += vote["value"]
