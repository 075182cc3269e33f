import numpy as np
import pytest
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from fsbench import make_regressor

PAIRS = [
    ("ridge", {}, Ridge()),
    ("ridge", {"alpha": 30}, Ridge(30)),
    ("knn", {}, KNeighborsRegressor()),
    ("knn", {"n_neighbors": 3, "weights": "distance"}, KNeighborsRegressor(3, weights="distance")),
    ("pls", {}, PLSRegression(5, scale=False)),
    ("svm", {"C": 3}, TransformedTargetRegressor(SVR(C=3), transformer=StandardScaler())),
]


def table(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(3, 1, size=(rows + 20, columns))
    y = 1e4 + 50 * (X[:, :3].sum(axis=1) + rng.normal(size=len(X)))
    return X[:rows], y[:rows], X[rows:]


@pytest.mark.parametrize("shape", [(300, 8), (30, 250)])
@pytest.mark.parametrize(("name", "params", "peer"), PAIRS)
def test_predictions_are_scikit_learns(name, params, peer, shape):
    X, y, new = table(*shape)
    ours = make_regressor(name, **params).fit(X, y).predict(new)
    np.testing.assert_allclose(ours, peer.fit(X, y).predict(new), rtol=1e-10)


@pytest.mark.parametrize(("name", "params", "peer"), PAIRS[:4])
def test_each_prefix_is_a_fit_of_its_own_whatever_else_is_asked(name, params, peer):
    (X, y, new), widths, ours = (
        table(40, 260),
        [1, 2, 9, 39, 120, 200, 201, 260],
        make_regressor(name, **params),
    )
    X[:, 4], new[:, 4], X[:, 5] = X[:, 1], new[:, 1], 7
    before = X.copy()
    for width, together in zip(widths, ours.predict_prefixes(X, y, new, widths), strict=True):
        np.testing.assert_allclose(together, peer.fit(X[:, :width], y).predict(new[:, :width]), rtol=1e-10)
        np.testing.assert_array_equal(together, ours.predict_prefixes(X, y, new, [width])[0])
    np.testing.assert_array_equal(X, before)


@pytest.mark.parametrize("name", ["ridge", "knn"])
def test_sparse_input_gives_the_dense_answer(name):
    X, y, new = table(60, 30)
    X, new = X * (X > 3), new * (new > 3)
    ours = make_regressor(name).fit(sparse.csr_array(X), y).predict(sparse.csr_array(new))
    np.testing.assert_allclose(ours, make_regressor(name).fit(X, y).predict(new), rtol=1e-8)


def test_neighbours_that_tie_for_the_last_place_share_it():
    X, y = np.array([[0.0], [1], [-1], [1], [9]]), [10, 20, 40, 90, 1000]
    assert make_regressor("knn", n_neighbors=2).fit(X, y).predict([[0]]) == pytest.approx((10 + 50) / 2)


def test_pls_with_more_components_than_directions_is_least_squares():
    X, y, new = table(50, 2)
    X, new = (np.column_stack([part, part[:, 0], np.ones(len(part))]) for part in (X, new))
    ours = make_regressor("pls", n_components=10).fit(X, y).predict(new)
    np.testing.assert_allclose(ours, LinearRegression().fit(X, y).predict(new))
