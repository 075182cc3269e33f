"""A bare function's direction is observed, or it is refused."""

import numpy as np
import pytest
from sklearn import metrics

from fsbench import InputError, Metric
from fsbench.tasks.classification.metric_trials import class_trials


def cost_of(classes):
    costs = abs(np.subtract.outer(range(classes), range(classes)))

    def cost(y, labels):
        return (metrics.confusion_matrix(y, labels) * costs).sum() / len(y)

    return cost


def third_class_loss(y, y_proba):
    return np.mean((y_proba[:, 2] - (y == 2)) ** 2)


@pytest.mark.parametrize(
    ("function", "greater_is_better"),
    [
        (cost_of(3), False),
        (cost_of(26), False),
        (third_class_loss, False),
        (lambda y, labels: np.sum((y == 0) & (labels == 4)), False),
        (lambda y, labels: np.sum((y == 2) & (labels == 2)), True),
        (lambda y, labels: np.sum(y == labels) / np.sum(y != labels), True),
        (lambda y, labels: 1 - metrics.adjusted_rand_score(y, labels), False),
        (metrics.top_k_accuracy_score, True),
        (metrics.roc_auc_score, True),
        (metrics.brier_score_loss, False),
        (metrics.hinge_loss, False),
    ],
)
def test_the_direction_is_found_whatever_classes_it_needs(function, greater_is_better):
    assert (
        Metric.of_function(function, "classification", class_trials()).greater_is_better is greater_is_better
    )


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda y, labels: np.mean(labels == 0), "alike"),
        (lambda y, labels: {}["costs"], "KeyError"),
        (lambda y, labels: np.mean(y == labels) * (-1) ** int(y.max()), "some trials"),
    ],
)
def test_a_direction_that_cannot_be_seen_is_asked_for(function, cause):
    with pytest.raises(InputError, match=f"{cause}.*greater_is_better"):
        Metric.of_function(function, "classification", class_trials())
