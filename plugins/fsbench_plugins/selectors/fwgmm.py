"""The fuzzy weighted Gaussian mixture (Charles and Arockiam, 2013), and its supervised form."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax
from sklearn.utils.validation import check_is_fitted

from fsbench_plugins.declaring import BuiltInSelector, with_parameters
from fsbench_plugins.numerics.arrays import Floats, Integers, one_hot
from fsbench_plugins.numerics.kmeans import kmeans
from fsbench_plugins.numerics.scaling import Standardiser
from fsbench_plugins.parameter_checks import require_between, require_count

PRIOR_ROWS = 5  # each variance is shrunk toward 1 as if by this many rows
MOST_COMPONENTS = 10  # the largest number that BIC tries


def owa_weights(count: int, orness: float) -> Floats:
    """The ordered weighted average of maximum entropy at this orness: a geometric sequence."""
    if count == 1:
        return np.ones(1)
    if orness < 0.5:
        return owa_weights(count, 1 - orness)[::-1]
    places = np.arange(count)

    def sequence(ratio: float) -> Floats:
        return np.asarray(ratio**places / np.sum(ratio**places))

    def excess(ratio: float) -> float:
        return float(sequence(ratio) @ places[::-1] / (count - 1) - orness)

    return sequence(1.0 if excess(1.0) >= 0 else brentq(excess, 0.0, 1.0, xtol=1e-15))


def shrunk_moments(sizes: Floats, sums: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Means, and variances shrunk toward 1, from weighted counts, sums and sums of squares."""
    means = sums / np.maximum(sizes, 1e-9)
    return means, (squares - means * sums + PRIOR_ROWS) / (sizes + PRIOR_ROWS)


@dataclass
class Components:
    """Diagonal Gaussians over standardised columns. Means and variances are (components, columns)."""

    shares: Floats
    means: Floats
    variances: Floats

    @classmethod
    def estimate(cls, Z: Floats, squares: Floats, responsibilities: Floats) -> Self:
        sizes, weights = responsibilities.sum(axis=0), responsibilities.T
        shares = np.maximum(sizes / len(Z), 1e-300)
        return cls(shares, *shrunk_moments(sizes[:, None], weights @ Z, weights @ squares))

    def memberships(self) -> Floats:
        """How far each column sets each component apart: 1 minus its Bhattacharyya overlap with N(0, 1)."""
        total = self.variances + 1
        overlap = np.sqrt(2 * np.sqrt(self.variances) / total) * np.exp(-(self.means**2) / (4 * total))
        return np.asarray(np.maximum(1 - overlap, 0))

    def log_joint(self, Z: Floats, squares: Floats, weights: Floats) -> Floats:
        """Per row and component, the log share plus the weighted log likelihood ratio to N(0, 1)."""
        precisions = 1 / self.variances
        heights = np.log(self.shares) - (np.log(self.variances) + self.means**2 * precisions) @ weights / 2
        linear, quadratic = weights * self.means * precisions, weights * (1 - precisions) / 2
        return np.asarray((linear @ Z.T + quadratic @ squares.T).T + heights)

    def bic(self, Z: Floats, squares: Floats) -> float:
        """Of the unweighted mixture, up to a constant."""
        likelihood = logsumexp(self.log_joint(Z, squares, np.ones(Z.shape[1])), axis=1).sum()
        return float((2 * self.means.size + len(self.shares) - 1) * np.log(len(Z)) - 2 * likelihood)


class MixtureSelector(BuiltInSelector):
    """What selectors built on an unsupervised mixture share: its size and its start."""

    tasks = ("classification", "clustering")
    uses_labels = False
    n_components: int | str | None
    n_init: int
    tol: float
    max_iter: int

    @property
    def note(self) -> str:  # type: ignore[override]
        if self.n_components is not None or self.target_task == "clustering":
            return ""
        return "unsupervised, except that the number of classes sets its number of components"

    def check_parameters(self) -> None:
        super().check_parameters()
        require_count("n_components", self.n_components, "bic", None)
        require_count("n_init", self.n_init)
        require_count("max_iter", self.max_iter)
        require_between("tol", self.tol, 0)

    def _start(self, Z: Floats, y: Any) -> Floats:
        """Responsibilities (rows, components) from k-means."""
        if Z.shape[1] == 0:
            return np.ones((len(Z), 1))
        wanted = self.n_components or (self.n_clusters if y is None else max(2, y.max() + 1))
        if wanted is None or isinstance(wanted, str):
            squares = Z * Z
            starts = (self._clusters(Z, count) for count in range(2, MOST_COMPONENTS + 1))
            return min(starts, key=lambda start: Components.estimate(Z, squares, start).bic(Z, squares))
        return self._clusters(Z, wanted)

    def _clusters(self, Z: Floats, count: int) -> Floats:
        return one_hot(kmeans(Z, count, self.n_init, self.random_state)[1])


class _OwaWeighted(BuiltInSelector):
    """Weights columns by an OWA of their memberships.

    Fitting sets the mixture's `weights_`, and its `means_`, `variances_` and `memberships_`, each
    (components, columns), the first two in the units of X; and `labels_`, each row's likeliest component.
    """

    orness: float
    threshold: float

    def check_parameters(self) -> None:
        super().check_parameters()
        require_between("orness", self.orness, 0, 1)
        require_between("threshold", self.threshold, 0, 1)

    def cluster(self, X: Any) -> Integers:
        """The likeliest component of each row, under the weighted likelihood."""
        check_is_fitted(self)
        Z = self._standardise(self._validate(X, reset=False))
        return np.asarray(self._mixture.log_joint(Z, Z * Z, self._column_weights).argmax(axis=1))

    def _learn(self, X: Floats, y: Any, rounds: int, tol: float) -> int:
        self._standardise = scaler = Standardiser(X)
        Z = scaler(X)
        responsibilities = self._start(Z, y)
        owa = owa_weights(responsibilities.shape[1], self.orness)
        squares, previous, done = Z * Z, np.inf, 0
        while done < rounds:
            mixture = Components.estimate(Z, squares, responsibilities)
            weights = owa[::-1] @ np.sort(mixture.memberships(), axis=0)
            weights /= max(weights.max(initial=0), 1e-12)
            joint = mixture.log_joint(Z, squares, weights)
            responsibilities, likelihood = softmax(joint, axis=1), logsumexp(joint, axis=1).sum()
            responsibilities[responsibilities < 1e-100] = 0  # denormal products are slow
            done += 1
            if abs(likelihood - previous) <= tol * abs(likelihood):
                break
            previous = likelihood
        self._mixture, self._column_weights = mixture, weights
        self.weights_, self.labels_ = mixture.shares, joint.argmax(axis=1)
        self.means_ = np.where(
            scaler.varying, scaler.widen(mixture.means * scaler.spread + scaler.mean), X[0]
        )
        self.variances_ = scaler.widen(mixture.variances * scaler.spread**2)
        self.memberships_ = scaler.widen(mixture.memberships())
        self.scores_ = scaler.widen(weights.round(12))  # so that copies of a column tie
        self.support_ = scaler.widen(weights >= self.threshold)
        return done

    def _start(self, Z: Floats, y: Any) -> Floats:
        return one_hot(y)


@with_parameters
class FwgmmOwa(MixtureSelector, _OwaWeighted):
    """Fits a mixture whose likelihood weights each column by how much it sets a component apart.

    `n_components` is a number, "bic", or None: the number of classes. Without labels None means
    `n_clusters`, which the clustering task sets, or failing that "bic".
    """

    n_components: int | str | None = None
    orness: float = 0.7
    threshold: float = 0.1
    n_init: int = 10
    tol: float = 1e-5
    max_iter: int = 200

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_iter_ = self._learn(X, y, self.max_iter, self.tol)
        return self

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        return float(
            0.02
            + rows * columns * (1e-7 + 1e-8 * classes) * (1 + np.log1p(rows / columns)) * self.n_init / 10
        )


@with_parameters
class SupervisedFwgmmOwa(_OwaWeighted):
    """The same weights, with the classes as the components."""

    orness: float = 0.7
    threshold: float = 0.1

    def fit(self, X: Any, y: Any) -> Self:
        self._learn(X, y, rounds=1, tol=0)
        return self
