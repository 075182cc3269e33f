"""The Gaussian mixture classifier (Roger Jang, Data Clustering and Pattern Recognition, 7-3)."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils.metaestimators import available_if

from fsbench import Classifier, inner_folds
from fsbench_plugins.classifiers.gaussians import class_gaussians
from fsbench_plugins.classifiers.gmmc_mixtures import DiagonalMixture, FullMixture, initial_memberships
from fsbench_plugins.classifiers.priors import Priors, check_priors, log_priors
from fsbench_plugins.declaring import with_parameters
from fsbench_plugins.numerics.arrays import Floats, Integers, contiguous, label_positions
from fsbench_plugins.numerics.prefixes import prefix_arguments
from fsbench_plugins.parameter_checks import require_between, require_choice, require_count

AUTO_COMPONENTS = (1, 2, 3, 4, 6, 8)

Mixture = DiagonalMixture | FullMixture


@with_parameters
class Gmmc(Classifier):
    """One Gaussian mixture per class; the largest prior times likelihood wins.

    `variance_floor` times a column's variance is added to each component's variance in that column.
    `random_state` only shuffles the inner folds of `n_components="auto"`.
    Fitting sets `n_components_`, and `mixtures_` in the order of `classes_`, over the columns that vary.
    """

    version = 1
    """Raise it when predictions change, so that boards rescore."""
    uses_groups = True

    n_components: int | str = 2
    covariance_type: str = "diag"
    priors: Priors = None
    variance_floor: float = 0.0001
    tol: float = 0.001
    max_iter: int = 100
    random_state: Any = None

    def check_parameters(self) -> None:
        require_count("n_components", self.n_components, "auto")
        require_choice("covariance_type", self.covariance_type, "diag", "spherical", "full")
        check_priors(self.priors)
        require_between("variance_floor", self.variance_floor, 1e-10)
        require_between("tol", self.tol, 0)
        require_count("max_iter", self.max_iter)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        codes = label_positions(y)
        self.log_priors_ = log_priors(self.priors, codes)
        self.n_components_ = self._components(X, codes, groups)
        self._varying, tables, floor = self._class_tables(X, codes)
        self.mixtures_ = [self._mixture(table, floor, self.n_components_) for table in tables]
        self.n_iter_ = max(1, *(mixture.rounds for mixture in self.mixtures_))
        return self

    def log_likelihoods(self, X: Any) -> Floats:
        """The log density of each row under each class's mixture, shape (rows, classes)."""
        table = contiguous(self.check_input(X).T[self._varying])
        densities = np.empty((len(self.mixtures_), table.shape[1]))
        for mixture, out in zip(self.mixtures_, densities, strict=True):
            mixture.log_density(table, out)
        return densities.T

    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(softmax(self.log_likelihoods(X) + self.log_priors_, axis=-1))

    @available_if(lambda self: self.n_components != "auto")  # "auto" needs the groups, which only fit gets
    def predict_prefixes(self, X_train: Any, y_train: Any, X_test: Any, widths: Any) -> Floats:
        train, codes, test, widths = prefix_arguments(X_train, y_train, X_test, widths)
        components = [int(self.n_components)] * len(widths)
        densities = self._held_out_densities(train, codes, test, widths, components)
        return np.asarray(softmax(densities + log_priors(self.priors, codes), axis=-1))

    def warm_up(self) -> None:
        Gmmc().predict_prefixes(np.eye(3), [0, 0, 0], np.eye(3), [3])

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        components = 2 * sum(AUTO_COMPONENTS) if self.n_components == "auto" else int(self.n_components)
        depth = 1 + min(rows / classes, columns) / 5 if self.covariance_type == "full" else 1
        return 2e-4 * classes + 1.5e-8 * rows * (columns + 20) * components * depth

    def _class_tables(self, X: Floats, codes: Integers) -> tuple[Any, list[Floats], Floats]:
        """The mask of varying columns; in those, each class's transposed rows and the variance floor."""
        spread = class_gaussians(X, codes)[2]
        varying = spread > 0
        tables = [contiguous(X[codes == code].T[varying]) for code in range(codes.max() + 1)]
        return varying, tables, self.variance_floor * spread[varying]

    def _mixture(self, table: Floats, floor: Floats, components: int) -> Mixture:
        memberships = initial_memberships(table, max(1, min(components, table.shape[1] - 1)))
        tol, max_iter = float(self.tol), int(self.max_iter)
        if self.covariance_type == "full" and len(table):
            return FullMixture.fit(table, memberships, floor, tol, max_iter)
        spherical = self.covariance_type == "spherical"
        return DiagonalMixture.fit(table, memberships, floor, tol, max_iter, spherical)

    def _held_out_densities(
        self, train: Floats, codes: Integers, test: Floats, widths: Any, components: Any
    ) -> Floats:
        """Log densities (models, test rows, classes), with a width and a number of components per model."""
        varying, tables, floor = self._class_tables(train, codes)
        queries = contiguous(test.T[varying])
        kept = varying.cumsum()[np.asarray(widths) - 1].tolist()
        densities = np.full((len(kept), len(tables), len(test)), -np.inf)
        for layer, width, count in zip(densities, kept, components, strict=True):
            for table, out in zip(tables, layer, strict=True):
                if table.shape[1]:
                    self._mixture(table[:width], floor[:width], count).log_density(queries[:width], out)
        return densities.transpose(0, 2, 1)

    def _components(self, X: Floats, codes: Integers, groups: Any) -> int:
        """The given number, or the smallest with the best balanced accuracy in inner cross-validation."""
        if self.n_components != "auto":
            return int(self.n_components)
        sizes = np.bincount(codes)
        candidates = [count for count in AUTO_COMPONENTS if count < sizes.max()]
        if len(candidates) < 2 or (groups is not None and len(np.unique(groups)) < 2):
            return 1
        priors = log_priors(self.priors, codes)
        recall = np.zeros(len(candidates))
        widths = [X.shape[1]] * len(candidates)
        for train, test in inner_folds(codes, groups, random_state=self.random_state or 0):
            densities = self._held_out_densities(X[train], codes[train], X[test], widths, candidates)
            predicted = (densities + priors[: densities.shape[2]]).argmax(axis=2)
            recall += (predicted == codes[test]) @ (1 / sizes[codes[test]])
        return candidates[int(recall.round(10).argmax())]
