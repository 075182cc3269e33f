"""Logistic regression, with a way to score many prefixes that skips scikit-learn's cost per fit."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from fsbench_plugins.classifiers.logistic_lbfgs import fit_logistic
from fsbench_plugins.numerics.arrays import Floats
from fsbench_plugins.numerics.prefixes import prefix_arguments, refit_per_width

_DEFAULTS = LogisticRegression().get_params()
_FIXED = set(_DEFAULTS) - {"C", "tol", "max_iter", "random_state"}


class Logistic(LogisticRegression):
    """scikit-learn's LogisticRegression. `predict_prefixes` gives the probabilities that `fit` would."""

    version = 1
    """Raise it when predictions change, so that boards rescore."""

    def predict_prefixes(self, X_train: Any, y_train: Any, X_test: Any, widths: Any) -> Floats:
        train, codes, test, widths = prefix_arguments(X_train, y_train, X_test, widths)
        counts = np.bincount(codes)
        if len(counts) < 2 or not counts.all() or any(getattr(self, key) != _DEFAULTS[key] for key in _FIXED):
            return refit_per_width(self, train, codes, test, widths)
        design = np.ones((train.shape[1] + 1, len(train)))
        design[1:] = train.T
        queries = np.ones((test.shape[1] + 1, len(test)))
        queries[1:] = test.T
        C, tol, max_iter = float(self.C), float(self.tol), int(self.max_iter)
        logits = np.zeros((len(widths), len(counts), len(test)))
        unconverged = []
        for index, width in enumerate(widths.tolist()):
            weights = fit_logistic(design[: width + 1], codes, len(counts), C, tol, max_iter)
            if weights is None:
                unconverged.append(index)
            else:
                logits[index, -len(weights) :] = weights @ queries[: width + 1]
        probabilities = np.asarray(softmax(logits.transpose(0, 2, 1), axis=-1))
        if unconverged:
            probabilities[unconverged] = refit_per_width(self, train, codes, test, widths[unconverged])
        return probabilities

    def warm_up(self) -> None:
        LOGISTIC.predict_prefixes(np.eye(2), [0, 1], np.eye(2), [2])

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        return 1e-4 + 2e-8 * rows * (columns + 20) * (1 + classes / 4)


LOGISTIC = Logistic(max_iter=1000)  # 100 often stops short on many classes
