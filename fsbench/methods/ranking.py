"""From what a selector sets in `fit` to a checked ranking of its columns."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_random_state

from fsbench.errors import ContractError


def rank_scores(scores: ArrayLike, random_state: Any = None) -> NDArray[np.intp]:
    """Indices from the highest score to the lowest, NaN last. A seeded shuffle breaks ties."""
    values = np.asarray(scores, dtype=float)
    shuffle = check_random_state(0 if random_state is None else random_state).permutation(len(values))
    # A stable sort of the shuffled scores, by way of the much quicker unstable ones.
    runs, count = np.unique(-values[shuffle], return_inverse=True)[1], len(values)
    return np.asarray(shuffle[np.sort(runs * count + np.arange(count)) % max(count, 1)], dtype=np.intp)


def constant_columns(X: Any) -> NDArray[np.bool_]:
    """Mask of the columns of a dense or sparse matrix that hold a single value."""
    if sparse.issparse(X):
        return np.asarray(np.ravel((X.max(axis=0) - X.min(axis=0)).toarray()) == 0)
    constant = np.asarray((X[0] == X[:: len(X) // 8 + 1]).all(axis=0))  # a few rows rule out most
    constant[constant] = (X[0, constant] == X[:, constant]).all(axis=0)
    return constant


def read_ranking(selector: Any, constant: NDArray[np.bool_]) -> NDArray[np.intp] | None:
    """The fitted selector's columns, best first and constant ones last; None if it only chose a subset."""
    width = len(constant)
    if getattr(selector, "order_", None) is not None:
        order = _checked_order(_vector(selector, "order_"), width, selector.n_features_to_select)
    elif getattr(selector, "scores_", None) is not None:
        scores = _vector(selector, "scores_")
        if len(scores) != width:
            raise ContractError(f"scores_ has {len(scores)} values for {width} columns; give one per column.")
        order = rank_scores(scores, selector.random_state)
    elif getattr(selector, "support_", None) is not None:
        return None
    else:
        raise ContractError("fit set none of scores_, order_ and support_; set at least one.")
    return order[np.argsort(constant[order], kind="stable")]


def read_support(selector: Any, width: int) -> NDArray[np.bool_] | None:
    """The mask of the subset that the fitted selector chose for itself, if it chose one."""
    if getattr(selector, "support_", None) is None:
        return None
    mask = _vector(selector, "support_")
    if len(mask) != width or not np.isin(mask, (0, 1)).all():
        raise ContractError(
            f"support_ must be a mask of {width} booleans, one per column, but has {len(mask)} values of "
            f"type {mask.dtype}; column indices belong in order_."
        )
    return mask.astype(bool)


def _vector(selector: Any, attribute: str) -> NDArray[Any]:
    value = getattr(selector, attribute)
    if isinstance(value, tuple):
        raise ContractError(
            f"{attribute} is a tuple, not an array. If it came from a function that returns "
            "(scores, p-values), take the first item."
        )
    array = np.asarray(value)
    if array.ndim != 1 or array.dtype.kind not in "biuf":
        raise ContractError(
            f"{attribute} must be a flat array of numbers, not shape {array.shape} of type {array.dtype}."
        )
    return array


def _checked_order(order: NDArray[Any], width: int, wanted: int | None) -> NDArray[np.intp]:
    if len(order) == 0:
        return np.empty(0, dtype=np.intp)
    if order.dtype.kind not in "iu":
        raise ContractError(f"order_ must hold integer column indices, not {order.dtype}.")
    if order.min() < 0 or order.max() >= width:
        outside = order[(order < 0) | (order >= width)][0]
        raise ContractError(f"order_ holds index {outside}, out of range for columns 0 to {width - 1}.")
    if (counts := np.bincount(order.astype(np.intp))).max() > 1:
        raise ContractError(f"order_ repeats index {counts.argmax()}; list each column once.")
    if wanted is not None and len(order) < min(wanted, width):
        raise ContractError(
            f"order_ stops after {len(order)} columns, but n_features_to_select is {wanted}. Rank that many, "
            "or set support_ alone if the method chooses its own size."
        )
    return order.astype(np.intp)
