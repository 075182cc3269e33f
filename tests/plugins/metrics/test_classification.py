import numpy as np
import pytest
from sklearn import metrics

from fsbench.registry import Registry
from fsbench.tasks.classification.task import Classification
from fsbench.tasks.prediction import Prediction

PEERS = {
    "accuracy": lambda y, labels, _: metrics.accuracy_score(y, labels),
    "balanced_accuracy": lambda y, labels, _: metrics.balanced_accuracy_score(y, labels),
    "f1_macro": lambda y, labels, _: metrics.f1_score(y, labels, average="macro"),
    "mcc": lambda y, labels, _: metrics.matthews_corrcoef(y, labels),
    "roc_auc": lambda y, _, shares: metrics.roc_auc_score(np.eye(shares.shape[1])[y], shares),
    "log_loss": lambda y, _, shares: metrics.log_loss(y, shares),
}


@pytest.mark.parametrize("name", PEERS)
def test_a_stack_of_predictions_scores_as_scikit_learn_scores_each(name):
    metric, random = Registry().load("metric", name), np.random.default_rng(0)
    for classes in (2, 3, 7):
        y = np.r_[np.arange(classes), random.integers(0, classes, 20)]
        # Few votes, so that there are ties and zeros; the last prediction is one class throughout.
        votes = random.multinomial(4, np.full(classes, 1 / classes), size=(5, len(y))) / 4
        votes[-1] = np.eye(classes)[0]
        predictions = [Prediction("probabilities", shares.argmax(axis=1), shares) for shares in votes]
        expected = [PEERS[name](y, one.labels, one.scores) for one in predictions]
        np.testing.assert_allclose(metric.measure(y, predictions), expected, atol=1e-12)


def test_chance_values_worked_by_hand():
    y = np.array([0] * 6 + [1] * 3 + [2])
    entropy = -(0.6 * np.log(0.6) + 0.3 * np.log(0.3) + 0.1 * np.log(0.1))
    expected = {"accuracy": 0.6, "balanced_accuracy": 1 / 3, "f1_macro": 1 / 3, "mcc": 0, "roc_auc": 0.5}
    found = {
        name: Registry()
        .load("metric", name)
        .by_chance(y, Classification(("a", "b", "c")).uninformed(y, len(y)))
        for name in PEERS
    }
    assert found == pytest.approx(expected | {"log_loss": entropy})
