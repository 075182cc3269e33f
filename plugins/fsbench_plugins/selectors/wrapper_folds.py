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
from fsbench_plugins.numerics.knn_votes import TIE, admit_rows, share_votes

SORTED_NEIGHBOURS = 256

Fit = Callable[[Floats, Integers], Any]


class InnerFold:
    """One inner split. It works with any classifier, by fitting it once per subset."""

    def __init__(self, classifier: Any, fit: Fit, train: Floats, y: Integers, test: Floats, truth: Integers):
        self.classifier, self.fit, self.train, self.test = classifier, fit, train, test
        self.classes, self.codes = np.unique(y, return_inverse=True)
        self.by_prefix = offers_prefixes(classifier) and len(self.classes) > 1
        self.truth = truth
        self.members = contiguous(truth[:, None] == np.unique(truth))

    def scores(self, chosen: Integers, changes: Integers, adding: bool, balanced: bool) -> Floats:
        """The accuracy of `chosen` with each of `changes` added to it, or taken from it."""
        hits = (self.classes[self.predict(chosen, changes, adding)] == self.truth) @ self.members
        if balanced:
            return np.asarray((hits / self.members.sum(axis=0)).mean(axis=1))
        return np.asarray(hits.sum(axis=1) / len(self.truth))

    def predict(self, chosen: Integers, changes: Integers, adding: bool) -> Integers:
        """Class codes, shape (changes, test rows)."""
        subsets = (np.append(chosen, column) if adding else chosen[chosen != column] for column in changes)
        return np.array([self._predict_with(subset) for subset in subsets])

    def _predict_with(self, subset: Integers) -> Any:
        train, test = self.train[:, subset], self.test[:, subset]
        if self.by_prefix:
            return self.classifier.predict_prefixes(train, self.codes, test, [len(subset)])[0].argmax(axis=1)
        return self.fit(train, self.codes).predict(test)


class BayesFold(InnerFold):
    """Naive Bayes sums over columns, so a neighbouring subset costs one term."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.columns = contiguous(self.test.T)
        self.priors = log_priors(self.classifier.priors, self.codes)
        self.means, self.variances, self.spread = class_gaussians(self.train, self.codes)
        del self.train, self.test  # or every fold would hold a copy of the table

    def predict(self, chosen: Integers, changes: Integers, adding: bool) -> Integers:
        floors = np.maximum(self.classifier.var_smoothing * self.spread, LEAST_SMOOTHING)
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

    def predict(self, chosen: Integers, changes: Integers, adding: bool) -> Integers:
        if not adding:
            return super().predict(chosen, changes, adding)
        rows = len(self.train)
        k = min(self.classifier.n_neighbors, rows)
        if not len(chosen):
            return np.array([self._predict_alone(column, k) for column in changes])
        head = min(SORTED_NEIGHBOURS, rows)
        known, added = contiguous(self.train[:, chosen]), contiguous(self.train.T[changes])
        predicted = np.empty((len(self.test), len(changes)), dtype=np.int64)
        for block in gen_batches(len(self.test), max(32, BLOCK_CELLS // rows)):
            distances = cdist(self.test[block, chosen], known, "sqeuclidean")
            order = np.argpartition(distances, head - 1, axis=1)
            inner = np.argsort(np.take_along_axis(distances, order[:, :head], axis=1), axis=1)
            order[:, :head] = np.take_along_axis(order[:, :head], inner, axis=1)
            queries = contiguous(self.test[block, changes])
            _knn_predictions(added, self.codes, queries, distances, order, head, k, predicted[block])
        return predicted.T

    def _predict_alone(self, column: int, k: int) -> Integers:
        order = np.argsort(self.train[:, column])
        values, inverse = np.unique(self.test[:, column], return_inverse=True)
        votes = _votes_on_a_line(self.train[order, column], self.codes[order], values, k)
        return np.asarray(votes.argmax(axis=1)[inverse])


def fold_type(classifier: Any) -> type[InnerFold]:
    """The quickest kind of fold that gives this classifier's own predictions."""
    if type(classifier) is NaiveBayes:
        return BayesFold
    return KnnFold if type(classifier) is Knn and classifier.has_own_vote() else InnerFold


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
    codes: Integers,
    queries: Floats,
    distances: Floats,
    order: Integers,
    head: int,
    k: int,
    predicted: Integers,
) -> None:
    """Fill predicted (queries, columns) with the winning class when that column is added to `distances`.

    `order` lists each query's training rows: the nearest `head` in order, then the others.
    """
    nearest, labels = np.empty((1, k)), np.zeros((1, k), dtype=np.int64)
    votes = np.empty((1, codes.max() + 1))
    found, found_codes = np.empty((1, len(codes))), np.empty(len(codes), dtype=np.int64)
    for query in range(len(queries)):
        for column in range(len(columns)):
            nearest.fill(np.inf)
            value, limit, count = queries[query, column], np.inf, 0
            for rank in range(len(codes)):
                row = np.uint64(order[query, rank])
                if distances[query, row] > limit and rank < head:
                    break
                distance = distances[query, row] + (columns[column, row] - value) ** 2
                if distance <= limit:
                    found[0, count], found_codes[count] = distance, codes[row]
                    count += 1
                    for place in range(k):  # keeps the k smallest in order, without branches
                        kept = nearest[0, place]
                        nearest[0, place], distance = min(kept, distance), max(kept, distance)
                    limit = nearest[0, k - 1] * (1 + TIE)
            voters = 0
            for place in range(count):
                found[0, voters], found_codes[voters] = found[0, place], found_codes[place]
                voters += found[0, place] <= limit
            nearest.fill(np.inf)
            votes.fill(0.0)
            admit_rows(found, found_codes[:voters], nearest, labels, votes)
            share_votes(nearest, labels, votes)
            predicted[query, column] = votes.argmax()


@kernel()
def _votes_on_a_line(line: Floats, codes: Integers, queries: Floats, k: int) -> Floats:
    """The vote on one sorted column, where the neighbours lie on either side of the query."""
    nearest = np.full((len(queries), k), np.inf)
    labels = np.zeros(nearest.shape, dtype=np.int64)
    votes = np.zeros((len(queries), codes.max() + 1))
    for query, value in enumerate(queries):
        above = np.searchsorted(line, value)
        lowest, highest = line[max(above - k, 0)], line[min(above + k, len(line)) - 1]
        reach = max(value - lowest, highest - value) * (1 + TIE)
        near = slice(np.searchsorted(line, value - reach), np.searchsorted(line, value + reach, side="right"))
        own = slice(query, query + 1)
        distances = (line[near] - value) ** 2
        admit_rows(distances.reshape(1, -1), codes[near], nearest[own], labels[own], votes[own])
    share_votes(nearest, labels, votes)
    return votes
