"""The vote of `knn`, in which rows tied for the last places share those votes equally.

Each query has a row in three arrays. `nearest` holds its k smallest squared distances in increasing order,
`labels` their classes, and `votes` counts, by class, the further rows that are as near as the k-th.
Start `nearest` at infinity and `votes` at 0, call `admit_rows`, and end with `share_votes`.

In place of a class, a row may have a float. `votes` then has two columns, a sum and a count, and the first
ends as the neighbours' mean.
"""

from typing import Any

from fsbench_plugins.numerics.arrays import Floats
from fsbench_plugins.numerics.jit import kernel

TIE = 1e-10  # squared distances this close, relatively, differ only by rounding


@kernel()
def cast_vote(votes: Floats, query: int, label: Any, count: float) -> None:
    if isinstance(label, float):  # settled when it is compiled
        votes[query, 0] += count * label
        votes[query, 1] += count
    else:
        votes[query, int(label)] += count


@kernel()
def admit_rows(distances: Floats, codes: Any, nearest: Floats, labels: Any, votes: Floats) -> None:
    """Take in more training rows, given their distances (queries, rows) and their classes."""
    last = nearest.shape[1] - 1
    for query in range(len(votes)):
        limit = nearest[query, last] * (1 + TIE)
        within = 0
        for row in range(len(codes)):  # counting vectorises, and often finds nothing to admit
            within += distances[query, row] <= limit
        if within == 0:
            continue
        for row in range(len(codes)):
            distance = distances[query, row]
            if distance > limit:
                continue
            dropped, dropped_label = nearest[query, last], labels[query, last]
            if distance * (1 + TIE) >= dropped:
                cast_vote(votes, query, codes[row], 1.0)
                continue
            place = last
            while place > 0 and nearest[query, place - 1] > distance:
                nearest[query, place] = nearest[query, place - 1]
                labels[query, place] = labels[query, place - 1]
                place -= 1
            nearest[query, place], labels[query, place] = distance, codes[row]
            limit = nearest[query, last] * (1 + TIE)
            if dropped <= limit:
                cast_vote(votes, query, dropped_label, 1.0)
            else:
                for code in range(votes.shape[1]):
                    votes[query, code] = 0.0


@kernel(error_model="numpy")
def share_votes(nearest: Floats, labels: Any, votes: Floats) -> None:
    """Turn `votes` into each class's share. Whole numbers until the end keep equal votes equal."""
    k, classes = nearest.shape[1], votes.shape[1]
    for query in range(len(votes)):
        sure = k
        while sure > 0 and nearest[query, sure - 1] * (1 + TIE) >= nearest[query, k - 1]:
            sure -= 1
            cast_vote(votes, query, labels[query, sure], 1.0)
        if isinstance(labels[query, 0], float):
            # Nearest first, as scikit-learn sums: a rank correlation can hang on the last digit.
            shared = (k - sure) * votes[query, 0] / votes[query, 1]
            votes[query, 0] = (labels[query, :sure].sum() + shared) / k
            continue
        contenders = 0.0
        for code in range(classes):
            contenders += votes[query, code]
            votes[query, code] *= k - sure
        for place in range(sure):
            cast_vote(votes, query, labels[query, place], contenders)
        for code in range(classes):
            votes[query, code] /= contenders * k
