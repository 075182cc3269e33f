from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.feature_selection import f_classif
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier

from fsbench import InputError
from fsbench.data.load import load_dataset
from fsbench.data.spec import DatasetSpec
from fsbench.tasks.by_name import TASKS

SHAPES = {
    "linear": (500, 50, 5),
    "xor": (1000, 32, 2),
    "ring": (1000, 32, 2),
    "redundant": (500, 50, 16),
    "wide": (60, 5000, 20),
    "imbalanced": (1000, 50, 5),
    "blobs": (300, 50, 5),
    "friedman1": (500, 50, 5),
    "friedman2": (500, 50, 4),
    "friedman3": (500, 50, 4),
    "sparse_linear": (100, 1000, 5),
}
OF_NUMBERS = ("friedman1", "friedman2", "friedman3", "sparse_linear")


def generate(name, seed=0, task=None, **params):
    task = task or ("regression" if name in OF_NUMBERS else "classification")
    return load_dataset(DatasetSpec(use=f"synthetic:{name}", params=params), Path(), seed, TASKS[task])


@pytest.mark.parametrize("name", SHAPES)
def test_shape_and_seeding(name):
    data, again, other = generate(name), generate(name), generate(name, 1)
    assert (*data.X.shape, len(data.relevant)) == SHAPES[name]
    assert (data.X == again.X).all()
    assert data.relevant != other.relevant
    assert not data.stops


@pytest.mark.parametrize("name", ["linear", "redundant", "wide", "imbalanced"])
def test_the_relevant_columns_are_those_that_differ_by_class(name):
    data = generate(name, rows=2000, features=40)
    strongest = np.argsort(-f_classif(data.X, data.y)[0])[: len(data.relevant)]
    assert sorted(strongest) == list(data.relevant)


@pytest.mark.parametrize("name", ["xor", "ring"])
def test_interactions_show_only_together(name):
    data = generate(name, rows=4000)
    X, y = data.X[:, data.relevant], data.y
    assert f_classif(X, y)[1].min() > 0.001
    assert KNeighborsClassifier().fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.95
    assert y.mean() == pytest.approx(0.5, abs=0.03)


def test_copies_are_as_correlated_as_asked():
    data = generate("redundant", rows=5000, correlation=0.8)
    columns = [data.features.index(name) for name in ("signal_1_1", "signal_1_2", "signal_2_1")]
    assert np.corrcoef(data.X[:, columns].T)[0] == pytest.approx([1, 0.8, 0], abs=0.04)


@pytest.mark.parametrize("name", OF_NUMBERS[:3])
def test_friedmans_targets_are_distributed_as_scikit_learns(name):
    data = generate(name, rows=20_000, features=8, noise=0)
    X, y = getattr(datasets, f"make_{name}")(20_000, random_state=0)
    assert stats.ks_2samp(data.y, y).pvalue > 0.001
    for number in range(len(data.relevant)):
        column = data.X[:, data.features.index(f"signal_{number + 1}")]
        assert stats.ks_2samp(column, X[:, number]).pvalue > 0.001
        assert stats.spearmanr(column, data.y)[0] == pytest.approx(
            stats.spearmanr(X[:, number], y)[0], abs=0.03
        )


def test_a_sparse_sum_rests_on_its_relevant_columns_alone():
    data = generate("sparse_linear", rows=5000, features=60, correlation=0.7)
    weights, squares = np.linalg.lstsq(data.X, data.y)[:2]
    assert np.abs(weights) == pytest.approx(1.0 * np.isin(np.arange(60), data.relevant), abs=0.1)
    assert squares[0] / 5000 == pytest.approx(0.5**2 * 5, rel=0.1)
    nearest = np.sort(np.corrcoef(data.X.T)[data.relevant[0]])[-5:-1]
    assert nearest == pytest.approx([0.49, 0.49, 0.7, 0.7], abs=0.04)


def test_blobs_are_found_in_their_columns_but_not_by_variance():
    data = generate("blobs", task="clustering", clusters=4)
    assert (
        adjusted_rand_score(data.y, KMeans(4, n_init=5, random_state=0).fit_predict(data.X[:, data.relevant]))
        == 1
    )
    assert data.X.std(axis=0) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "task", "meant"),
    [("friedman1", "clustering", "regression"), ("xor", "regression", "classification")],
)
def test_a_generator_is_refused_under_another_task(name, task, meant):
    with pytest.raises(InputError, match=f"{name} is a {meant} dataset, and the task here is {task}"):
        generate(name, task=task)


def test_the_minority_is_exact():
    assert sorted(np.bincount(generate("imbalanced", minority=0.02).y)) == [20, 980]


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"relevant": 60}, "`features` must be a whole number from 60"),
        ({"rows": 10**9}, "`rows` must be a whole number from 10 to 5,000,000"),
        ({"noise": "high"}, "`noise` must be a number"),
        ({"row": 5}, "Did you mean 'rows'"),
    ],
)
def test_bad_parameters_are_refused(params, cause):
    with pytest.raises(InputError, match=cause):
        generate("linear", **params)
