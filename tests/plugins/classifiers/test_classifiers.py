"""knn, naive_bayes, logistic and lda against scikit-learn, and what every classifier must survive."""

import subprocess
import sys

import numpy as np
import pytest
from fsbench_plugins.numerics import neighbours
from scipy import sparse
from scipy.io import loadmat
from sklearn import datasets
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

from fsbench import make_classifier

OURS = ["knn", "naive_bayes", "logistic", "lda", "gmmc", "neurofuzzy", "fast_forest"]
WITH_PREFIXES = ["knn", "naive_bayes", "logistic", "gmmc"]
PEERS = {
    "knn": KNeighborsClassifier(),
    "naive_bayes": GaussianNB(),
    "logistic": LogisticRegression(max_iter=1000),
    "lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
}


def halves(X, y):
    return X[::2], y[::2], X[1::2]


def blobs(rows=60, columns=6, classes=3, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(rows) // 2 % classes
    return random.normal(size=(rows, columns)) + 3 * random.normal(size=(classes, columns))[y], y


def build(name, **params):
    classifier = make_classifier(name, **params)
    return classifier.set_params(random_state=0) if name == "neurofuzzy" else classifier


@pytest.fixture(params=["wine", "breast_cancer", "wide"])
def table(request):
    if request.param == "wide":
        genes = loadmat(request.getfixturevalue("shared_data") / "asu" / "ALLAML.mat")
        return halves(scale(genes["X"][:, :300]), genes["Y"].ravel().astype(int) - 1)
    X, y = getattr(datasets, f"load_{request.param}")(return_X_y=True)
    return halves(scale(X), y)


@pytest.mark.parametrize("name", PEERS)
def test_probabilities_equal_scikit_learns(name, table):
    X, y, test = table
    expected = clone(PEERS[name]).fit(X, y).predict_proba(test)
    np.testing.assert_allclose(build(name).fit(X, y).predict_proba(test), expected, atol=1e-6)


@pytest.mark.parametrize("name", ["knn", "naive_bayes", "logistic"])
def test_prefixes_equal_one_scikit_learn_fit_per_width(name, table):
    X, y, test = table
    widths = [3, 4, 12, X.shape[1]]
    expected = [clone(PEERS[name]).fit(X[:, :w], y).predict_proba(test[:, :w]) for w in widths]
    np.testing.assert_allclose(build(name).predict_prefixes(X, y, test, widths), expected, atol=1e-7)


@pytest.mark.parametrize("name", WITH_PREFIXES)
@pytest.mark.parametrize("seed", range(4))
def test_a_width_does_not_depend_on_the_others_and_equals_fit(name, seed):
    X, y = blobs(rows=50 + 200 * seed, columns=20, classes=2 + seed, seed=seed)
    X = X.round() * np.linspace(0.2, 1, 20)  # ties, and spreads that grow along the ranking
    X[:, 0] = X[:, 5] = 0.1
    X, y, test = halves(X, y)
    widths = [1, 2, 6, 17, 20]
    together = build(name).predict_prefixes(X, y, test, widths)
    for width, answer in zip(widths, together, strict=True):
        np.testing.assert_allclose(build(name).predict_prefixes(X, y, test, [width])[0], answer, atol=1e-12)
        fitted = build(name).fit(X[:, :width], y)
        np.testing.assert_allclose(fitted.predict_proba(test[:, :width]), answer, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("knn", {"weights": "distance"}),
        ("knn", {"metric": "manhattan"}),
        ("knn", {"n_neighbors": 1}),
        ("logistic", {"C": 0.01}),
        ("logistic", {"class_weight": "balanced"}),
        ("naive_bayes", {"priors": [0.7, 0.2, 0.1], "var_smoothing": 0.1}),
    ],
)
def test_parameters_mean_what_they_do_in_scikit_learn(name, params):
    X, y = datasets.load_wine(return_X_y=True)
    X, y, test = halves(scale(X), y)
    expected = clone(PEERS[name]).set_params(**params).fit(X[:, :7], y).predict_proba(test[:, :7])
    np.testing.assert_allclose(
        build(name, **params).predict_prefixes(X, y, test, [7])[0], expected, atol=1e-7
    )


def test_knn_shares_the_last_places_among_tied_rows():
    # One sure vote for class 0; two places left for four rows at distance 1, of which three are class 1.
    X, y = np.array([[0.0], [1], [-1], [1], [-1], [5]]), np.array([0, 0, 1, 1, 1, 0])
    for order in (np.arange(6), np.arange(6)[::-1]):
        shares = build("knn", n_neighbors=3).fit(X[order], y[order]).predict_proba([[0.0]])
        np.testing.assert_allclose(shares, [[(1 + 2 / 4) / 3, (2 * 3 / 4) / 3]])


@pytest.mark.parametrize(("rows", "columns"), [(700, 4), (2500, 40)])
def test_knn_equals_a_count_by_the_definition_on_a_table_full_of_ties(rows, columns):
    random = np.random.default_rng(0)
    X, y = random.integers(3, size=(rows, columns)), random.integers(3, size=rows)
    test = np.vstack([X[:10], random.integers(3, size=(60, columns))])
    distances = ((test[:, None] - X) ** 2).sum(axis=2)
    fifth = np.sort(distances, axis=1)[:, [4]]
    sure, tied = distances < fifth, distances == fifth
    votes = sure + tied * (5 - sure.sum(axis=1, keepdims=True)) / tied.sum(axis=1, keepdims=True)
    shares = build("knn").fit(X * 0.1 + 7, y).predict_proba(test * 0.1 + 7)
    np.testing.assert_allclose(shares, votes @ np.eye(3)[y] / 5, atol=1e-12)


@pytest.mark.parametrize("name", ["knn", "naive_bayes", "logistic"])
def test_sparse_input_gives_the_dense_answer(name, monkeypatch):
    monkeypatch.setattr(neighbours, "SPARSE_PAIRS", 1000)
    random = np.random.default_rng(1)
    X, y, test = halves(random.poisson(0.15, size=(200, 12)) * 0.3, random.integers(3, size=200))
    expected = build(name).fit(X, y).predict_proba(test)
    for train, queries in [(sparse.csr_array(X), sparse.csc_matrix(test)), (sparse.csc_array(X), test)]:
        np.testing.assert_allclose(build(name).fit(train, y).predict_proba(queries), expected, atol=1e-6)


@pytest.mark.parametrize("name", OURS)
@pytest.mark.parametrize("columns", [6, 400])
@pytest.mark.parametrize("rare_rows", [1, 2])
def test_a_tiny_class_and_a_constant_column_do_no_harm(name, columns, rare_rows):
    X, y = blobs(columns=columns)
    X[:, 1] = 0.1
    train, labels = np.vstack([X[::2], X[:rare_rows] + 20]), np.r_[y[::2], [3] * rare_rows]
    classifier = build(name).fit(train, labels)
    shares = classifier.predict_proba(X[1::2])
    assert shares.shape == (30, 4)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert classifier.score(X[1::2], y[1::2]) >= 0.9


@pytest.mark.parametrize("name", ["naive_bayes", "logistic", "lda", "gmmc", "neurofuzzy"])
def test_only_constant_columns_give_the_class_shares(name):
    shares = build(name).fit(np.full((8, 2), 0.1), [0] * 6 + [1] * 2).predict_proba([[0.1, 0.1]])
    np.testing.assert_allclose(shares, [[0.75, 0.25]], atol=1e-3)


@pytest.mark.parametrize("name", OURS)
def test_one_row_per_class_and_text_labels(name):
    X = np.array([[0.0, 1], [4, -2], [9, 5]])
    classifier = build(name, **({"n_neighbors": 1} if name == "knn" else {}))
    assert classifier.fit(X, ["c", "a", "b"]).predict(X + 0.01).tolist() == ["c", "a", "b"]


@pytest.mark.parametrize("name", ["svm", "tree", "random_forest", "gradient_boosting", "mlp"])
def test_wrapped_classifiers_learn_from_thirty_rows(name):
    X, y = blobs()
    classifier = make_classifier(name, random_state=0).fit(X[::2], y[::2])
    assert classifier.score(X[1::2], y[1::2]) >= 0.85


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("knn", {"n_neighbors": 0}),
        ("knn", {"weights": "far"}),
        ("naive_bayes", {"priors": [0.5, 0.6]}),
        ("naive_bayes", {"priors": [0.5, 0.5]}),
        ("lda", {"shrinkage": 2}),
        ("gmmc", {"covariance_type": "tied"}),
        ("gmmc", {"n_components": 1.5}),
        ("neurofuzzy", {"device": "gpu"}),
    ],
)
def test_a_bad_parameter_is_named(name, params):
    with pytest.raises(ValueError, match=next(iter(params))):
        make_classifier(name, **params).fit(*blobs())


@pytest.mark.parametrize("name", WITH_PREFIXES)
@pytest.mark.parametrize("widths", [[0], [7], [3, 2], []])
def test_bad_widths_are_refused(name, widths):
    X, y = blobs()
    with pytest.raises(ValueError, match="widths must increase"):
        build(name).predict_prefixes(X, y, X, widths)


def test_building_neural_methods_does_not_import_torch():
    script = (
        "import sys, fsbench\n"
        f"for name in {OURS}: fsbench.make_classifier(name).estimate_seconds(9, 9, 2)\n"
        "fsbench.make_selector('neurofuzzy_rbf', device='cuda').check_parameters()\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("spread", [1e-30, 1.0, 1e30])
def test_knn_loses_no_neighbour_among_columns_of_unequal_scale(spread):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(2400, 40)), random.integers(3, size=2400)
    X[:, 0] = 1e5 * random.integers(2, size=2400)  # in single precision this would drown the other columns
    X, y, test = halves(X * spread, y)
    expected = KNeighborsClassifier(algorithm="kd_tree").fit(X, y).predict_proba(test[:100])
    np.testing.assert_allclose(build("knn").fit(X, y).predict_proba(test[:100]), expected)
