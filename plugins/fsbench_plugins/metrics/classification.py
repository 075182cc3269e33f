"""scikit-learn's definitions, computed for a stack of predictions at once."""

from functools import partial

import numpy as np
from scipy.stats import rankdata

from fsbench import Metric
from fsbench_plugins.metrics.stacks import Array, ordered_sum


def _counts(y: Array, labels: Array) -> tuple[Array, Array, Array]:
    """Rows of each class (classes,); rows predicted as it, and rightly so (predictions, classes)."""
    classes = int(max(y.max(), labels.max())) + 1
    slots = labels + classes * np.arange(len(labels))[:, None]
    predicted, right = (
        np.bincount(chosen, minlength=classes * len(labels)).reshape(-1, classes)
        for chosen in (slots.ravel(), slots[labels == y])
    )
    return np.bincount(y, minlength=classes), predicted, right


def accuracy(y: Array, labels: Array) -> Array:
    """The share of rows labelled rightly."""
    return np.asarray((labels == y).mean(axis=1))


def balanced_accuracy(y: Array, labels: Array) -> Array:
    """The mean over classes of the share labelled rightly."""
    true, _, right = _counts(y, labels)
    return ordered_sum(right / np.maximum(true, 1)) / np.count_nonzero(true)


def f1_macro(y: Array, labels: Array) -> Array:
    """The mean over classes of the harmonic mean of precision and recall."""
    true, predicted, right = _counts(y, labels)
    either = true + predicted
    return np.asarray(ordered_sum(2 * right / np.maximum(either, 1)) / np.count_nonzero(either, axis=1))


def mcc(y: Array, labels: Array) -> Array:
    """The Matthews correlation between true and predicted classes."""
    true, predicted, right = _counts(y, labels)
    rows = len(y)
    covariance = right.sum(axis=1) * rows - predicted @ true
    spread = np.sqrt((rows**2 - (predicted**2).sum(axis=1)) * float(rows**2 - true @ true))
    return np.asarray(np.divide(covariance, spread, out=np.zeros(len(labels)), where=spread > 0))


def roc_auc(y: Array, scores: Array) -> Array:
    """The area under the ROC curve; with more than two classes, the mean of each against the rest."""
    classes = np.array([1]) if scores.shape[2] == 2 else np.unique(y)
    members = y[:, None] == classes
    inside = members.sum(axis=0)
    rank_sums = (rankdata(scores[:, :, classes], axis=1) * members).sum(axis=1)
    areas = (rank_sums - inside * (inside + 1) / 2) / (inside * (len(y) - inside))
    return ordered_sum(areas) / len(classes)


def log_loss(y: Array, probabilities: Array) -> Array:
    """The mean negative log probability of the true class; lower is better."""
    tiny = np.finfo(float).eps
    given = np.clip(probabilities[:, np.arange(len(y)), y], tiny, 1 - tiny)
    return ordered_sum(-np.log(given)) / len(y)


def _one_in_classes(y: Array) -> float:
    return 1 / len(np.unique(y))


_metric = partial(Metric, batched=True, label_neutral=True)
ACCURACY = _metric(accuracy)
BALANCED_ACCURACY = _metric(balanced_accuracy)
F1_MACRO = _metric(f1_macro, chance=_one_in_classes)
MCC = _metric(mcc)
ROC_AUC = _metric(roc_auc, needs="scores")
LOG_LOSS = _metric(log_loss, needs="probabilities", greater_is_better=False)
