"""Cross-validated scores of all the subsets one column away from a given one."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import gen_batches

from fsbench import offers_prefixes
from fsbench_plugins.classifiers.gaussians import class_gaussians
from fsbench_plugins.classifiers.knn import Knn
from fsbench_plugins.classifiers.naive_bayes import LEAST_SMOOTHING, NaiveBayes, add_log_densities
from fsbench_plugins.classifiers.priors import log_priors
from fsbench_plugins.numerics.arrays import Floats, Integers, contiguous
from fsbench_plugins.numerics.columns import BLOCK_CELLS
from fsbench_plugins.numerics.jit import kernel
from fsbench_plugins.numerics.knn_votes import TIE, admit_rows, cast_vote, share_votes
from fsbench_plugins.regressors.knn import Knn as KnnRegressor
from fsbench_plugins.regressors.ridge import Ridge
from fsbench_plugins.selectors.build_and_fit import is_numeric

INDEX_BITS = 2**32 - 1
DISORDER = 2e-6
"""Relatively, no value is this much smaller than one before it in `_rough_order`."""

Fit = Callable[[Floats, Any], Any]


class InnerFold:
    """One inner split. It works with any model, by fitting it once per subset."""

    def __init__(self, model: Any, fit: Fit, train: Floats, y: Any, test: Floats, truth: Any):
        self.model, self.fit, self.train, self.test, self.truth = model, fit, train, test, truth
        self.by_prefix = offers_prefixes(model) and np.ptp(y) > 0
        if is_numeric(y):
            # Where the held-out rows do not vary, the variance of the whole standardised target stands in.
            self.y, variance = y, truth.var() if np.ptp(truth) else 1.0
            self.divisors = {"mse": len(truth), "r2": len(truth) * variance}
        else:
            self.classes, self.y = np.unique(y, return_inverse=True)
            self.members = contiguous(truth[:, None] == np.unique(truth))

    def scores(self, chosen: Integers, changes: Integers, adding: bool, scoring: str) -> Floats:
        """The score of `chosen` with each of `changes` added to it, or taken from it. Higher is better."""
        predicted = self.predict(chosen, changes, adding)
        if is_numeric(self.y):
            return np.asarray(1 - ((predicted - self.truth) ** 2).sum(axis=1) / self.divisors[scoring])
        hits = (self.classes[predicted] == self.truth) @ self.members
        if scoring == "balanced_accuracy":
            return np.asarray((hits / self.members.sum(axis=0)).mean(axis=1))
        return np.asarray(hits.sum(axis=1) / len(self.truth))

    def predict(self, chosen: Integers, changes: Integers, adding: bool) -> Any:
        """Class codes or numbers, shape (changes, test rows)."""
        subsets = (np.append(chosen, column) if adding else chosen[chosen != column] for column in changes)
        return np.array([self._predict_with(subset) for subset in subsets])

    def _predict_with(self, subset: Integers) -> Any:
        train, test = self.train[:, subset], self.test[:, subset]
        if self.by_prefix:
            outputs = self.model.predict_prefixes(train, self.y, test, [len(subset)])[0]
            return outputs if is_numeric(self.y) else outputs.argmax(axis=1)
        return np.ravel(self.fit(train, self.y).predict(test))


class RidgeFold(InnerFold):
    """The weights of a neighbouring subset follow from the Gram matrix and those of the given subset.

    The test rows are rotated into at most one per column, which keeps every sum of squared errors.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        train, test = np.column_stack([self.train, self.y]), np.column_stack([self.test, self.truth])
        means = train.mean(axis=0)
        train -= means
        products, rotated = train.T @ train, np.asarray(np.linalg.qr(test - means, mode="r"))
        self.gram, self.with_target = products[:-1, :-1], products[:-1, -1]
        # A penalty that is lost in rounding would leave copies of a column without a solution.
        self.gram += np.diag(np.maximum(self.model.alpha, 1e-12 * self.gram.diagonal()))
        self.test, self.truth = rotated[:, :-1], rotated[:, -1]
        del self.train

    def predict(self, chosen: Integers, changes: Integers, adding: bool) -> Floats:
        products, test = self.gram[chosen], self.test[:, chosen]
        shared = products[:, changes] if adding else chosen[:, None] == changes
        solved = np.linalg.solve(products[:, chosen], np.column_stack([shared, self.with_target[chosen]]))
        moves, weights = solved[:, :-1], solved[:, -1]
        overlaps, directions = (shared * moves).sum(axis=0), -(test @ moves)
        if adding:
            steps = (self.with_target[changes] - weights @ shared) / (self.gram[changes, changes] - overlaps)
            directions += self.test[:, changes]
        else:
            steps = weights @ shared / overlaps
        return np.asarray(test @ weights + (directions * steps).T)


class BayesFold(InnerFold):
    """Naive Bayes sums over columns, so a neighbouring subset costs one term."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.columns = contiguous(self.test.T)
        self.priors = log_priors(self.model.priors, self.y)
        self.means, self.variances, self.spread = class_gaussians(self.train, self.y)
        del self.train, self.test  # or every fold would hold a copy of the table

    def predict(self, chosen: Integers, changes: Integers, adding: bool) -> Integers:
        floors = np.maximum(self.model.var_smoothing * self.spread, LEAST_SMOOTHING)
        return _bayes_predictions(
            self.columns,
            chosen,
            changes,
            adding,
            self.priors,
            self.means,
            self.variances,
            self.spread,
            floors,
        )


class KnnFold(InnerFold):
    """A further column only lengthens distances, so only rows that are near already need a look."""

    def predict(self, chosen: Integers, changes: Integers, adding: bool) -> Any:
        if not adding:
            return super().predict(chosen, changes, adding)
        rows = len(self.train)
        k = min(self.model.n_neighbors, rows)
        if not len(chosen):
            return np.array([self._predict_alone(column, k) for column in changes])
        known, added = contiguous(self.train[:, chosen]), contiguous(self.train.T[changes])
        predicted = np.empty((len(self.test), len(changes)), dtype=self.y.dtype)
        for block in gen_batches(len(self.test), max(32, BLOCK_CELLS // rows)):
            distances = cdist(self.test[block, chosen], known, "sqeuclidean")
            queries = contiguous(self.test[block, changes])
            _knn_predictions(added, self.y, queries, distances, _rough_order(distances), k, predicted[block])
        return predicted.T

    def _predict_alone(self, column: int, k: int) -> Any:
        order = np.argsort(self.train[:, column])
        values, inverse = np.unique(self.test[:, column], return_inverse=True)
        return _votes_on_a_line(self.train[order, column], self.y[order], values, k)[inverse]


def _rough_order(distances: Floats) -> Integers:
    """Each row's argsort, but for the last digits. Those give way to the index, as a sort is much quicker."""
    keys = distances.view(np.int64) | INDEX_BITS
    keys -= INDEX_BITS - np.arange(distances.shape[1])
    keys.sort(axis=1)
    keys &= INDEX_BITS
    return keys


def fold_type(model: Any) -> type[InnerFold]:
    """The quickest kind of fold that gives this model's own predictions."""
    if type(model) in (Knn, KnnRegressor) and model.has_own_vote():
        return KnnFold
    return {NaiveBayes: BayesFold, Ridge: RidgeFold}.get(type(model), InnerFold)


@kernel(error_model="numpy")
def _bayes_predictions(
    columns: Floats,
    chosen: Integers,
    changes: Integers,
    adding: bool,
    priors: Floats,
    means: Floats,
    variances: Floats,
    spread: Floats,
    floors: Floats,
) -> Integers:
    """Class codes (changes, rows). A subset's variances are smoothed by the largest of its `floors`."""
    rows = columns.shape[1]
    predicted = np.zeros((len(changes), rows), dtype=np.int64)
    with_none = priors.repeat(rows).reshape(len(priors), rows)
    with_chosen = with_none.copy()
    chosen_floor = floors[chosen].max() if len(chosen) else LEAST_SMOOTHING
    add_log_densities(columns, chosen, means, variances, spread, chosen_floor, 1.0, with_chosen)
    for place, column in enumerate(changes):
        subset = np.append(chosen, column) if adding else chosen[chosen != column]
        floor = floors[subset].max()
        # Subtracting the huge term of a column without spread in some class would lose the others' digits.
        if floor != chosen_floor or (not adding and variances[:, column].min() < 1e3 * floor):
            joint = with_none.copy()
            add_log_densities(columns, subset, means, variances, spread, floor, 1.0, joint)
        else:
            joint = with_chosen.copy()
            sign = 1.0 if adding else -1.0
            add_log_densities(
                columns, changes[place : place + 1], means, variances, spread, floor, sign, joint
            )
        best = joint[0]
        for code in range(1, len(priors)):
            for row in range(rows):
                predicted[place, row] = code if joint[code, row] > best[row] else predicted[place, row]
                best[row] = max(best[row], joint[code, row])
    return predicted


@kernel()
def _knn_predictions(
    columns: Floats,
    codes: Any,
    queries: Floats,
    distances: Floats,
    order: Integers,
    k: int,
    predicted: Any,
) -> None:
    """Fill predicted (queries, columns) with the vote's outcome when that column is added to `distances`.

    `order` lists each query's training rows, in the rough order of their distances.
    """
    nearest, labels = np.empty((1, k)), np.zeros((1, k), dtype=codes.dtype)
    votes = _no_votes(1, codes)
    found, found_codes = np.empty((1, len(codes))), np.empty_like(codes)
    for query in range(len(queries)):
        for column in range(len(columns)):
            nearest.fill(np.inf)
            value, limit, count = queries[query, column], np.inf, 0
            for rank in range(len(codes)):
                row = np.uint64(order[query, rank])
                if distances[query, row] > limit * (1 + DISORDER):
                    break
                distance = distances[query, row] + (columns[column, row] - value) ** 2
                if distance <= limit:
                    found[0, count], found_codes[count] = distance, codes[row]
                    count += 1
                    if distance >= nearest[0, k - 1]:
                        continue
                    for place in range(k):  # keeps the k smallest in order, without branches
                        kept = nearest[0, place]
                        nearest[0, place], distance = min(kept, distance), max(kept, distance)
                    limit = nearest[0, k - 1] * (1 + TIE)
            voters = 0
            for place in range(count):
                found[0, voters], found_codes[voters] = found[0, place], found_codes[place]
                voters += found[0, place] <= limit
            votes.fill(0.0)
            if voters == k:  # no tie, so nothing to share
                for place in range(k):
                    cast_vote(votes, 0, found_codes[place], 1 / k)
            else:
                nearest.fill(np.inf)
                admit_rows(found, found_codes[:voters], nearest, labels, votes)
                share_votes(nearest, labels, votes)
            predicted[query, column] = _outcome(votes, 0, codes[0])


@kernel()
def _votes_on_a_line(line: Floats, codes: Any, queries: Floats, k: int) -> Any:
    """The outcomes on one sorted column, where the neighbours lie on either side of the query."""
    nearest = np.full((len(queries), k), np.inf)
    labels = np.zeros(nearest.shape, dtype=codes.dtype)
    votes = _no_votes(len(queries), codes)
    for query, value in enumerate(queries):
        above = np.searchsorted(line, value)
        lowest, highest = line[max(above - k, 0)], line[min(above + k, len(line)) - 1]
        reach = max(value - lowest, highest - value) * (1 + TIE)
        near = slice(np.searchsorted(line, value - reach), np.searchsorted(line, value + reach, side="right"))
        own = slice(query, query + 1)
        distances = (line[near] - value) ** 2
        admit_rows(distances.reshape(1, -1), codes[near], nearest[own], labels[own], votes[own])
    share_votes(nearest, labels, votes)
    return np.array([_outcome(votes, query, codes[0]) for query in range(len(queries))])


@kernel()
def _no_votes(queries: int, codes: Any) -> Floats:
    return np.zeros((queries, 2 if isinstance(codes[0], float) else int(codes.max()) + 1))


@kernel()
def _outcome(votes: Floats, query: int, any_label: Any) -> Any:
    """The mean of numbers, or the class with most votes."""
    if isinstance(any_label, float):  # settled when it is compiled
        return votes[query, 0]
    best = 0
    for code in range(1, votes.shape[1]):
        best = code if votes[query, code] > votes[query, best] else best
    return best
