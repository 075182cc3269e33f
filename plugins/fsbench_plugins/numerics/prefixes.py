"""Helpers for `predict_prefixes`, which scores the first few columns of a ranking at several widths."""

from typing import Any

import numpy as np
from sklearn.base import clone

from fsbench_plugins.numerics.arrays import Floats, Integers


def refit_per_width(classifier: Any, X_train: Any, y_train: Any, X_test: Any, widths: Any) -> Floats:
    """`predict_prefixes` by one ordinary fit per width, for settings that have no shortcut."""
    probabilities = np.zeros((len(widths), X_test.shape[0], np.max(y_train) + 1))
    for layer, width in zip(probabilities, widths, strict=True):
        model = clone(classifier).fit(X_train[:, :width], y_train)
        layer[:, model.classes_] = model.predict_proba(X_test[:, :width])
    return probabilities


def prefix_arguments(
    X_train: Any, y_train: Any, X_test: Any, widths: Any
) -> tuple[Floats, Integers, Floats, Integers]:
    """The arguments of `predict_prefixes`, checked, since kernels do not check their indices."""
    train, test, sizes = prefix_tables(X_train, y_train, X_test, widths)
    if (codes := np.array(y_train, dtype=np.int64)).min() < 0:
        raise ValueError("y_train must hold class codes 0, 1, ...")
    return train, codes, test, sizes


def prefix_tables(X_train: Any, y_train: Any, X_test: Any, widths: Any) -> tuple[Floats, Floats, Integers]:
    train, test = np.asarray(X_train, dtype=np.float64), np.asarray(X_test, dtype=np.float64)
    sizes, columns = np.array(widths, dtype=np.int64), min(train.shape[1], test.shape[1])
    if not len(sizes) or sizes[0] < 1 or sizes[-1] > columns or (sizes[1:] < sizes[:-1]).any():
        raise ValueError(f"widths must increase and lie between 1 and {columns}, not {sizes.tolist()}.")
    if np.shape(y_train) != (len(train),):
        raise ValueError("y_train must hold one value for each row of X_train.")
    return train[:, : sizes[-1]], test[:, : sizes[-1]], sizes


def numbers_per_width(regressor: Any, X_train: Any, y_train: Any, X_test: Any, widths: Any) -> list[Floats]:
    """As `refit_per_width`, for a regressor."""
    return [clone(regressor).fit(X_train[:, :width], y_train).predict(X_test[:, :width]) for width in widths]
