"""Regression from suite to report. Expected scores come from plain scikit-learn and scipy."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn import metrics
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import RFE, SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVR

import fsbench
from fsbench.registry import Registry

PEERS = {
    "r2": metrics.r2_score,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "spearman": lambda y, predicted: spearmanr(y, predicted).statistic,
}


@pytest.fixture
def regress(run):
    return lambda **keys: run(task="regression", **keys)


def friedman(rows=90, seed=0, unit=1.0, name="friedman"):
    X, y = make_friedman1(rows, 12, noise=1, random_state=seed)
    return {"name": name, "X": X, "y": unit * y}


def cells(results, selector, size, regressor):
    return results.scores.query("selector == @selector and size == @size and regressor == @regressor")


def held_out(results, dataset, regressor="ridge"):
    said = results.predictions(dataset, "all_features", "all", regressor=regressor)
    return [part["row"].to_numpy() for _, part in said.groupby(["repeat", "fold"])]


def by_the_mean(metric, y, tests, times=1):
    """Each fold's score with `times` the errors of predicting its training mean."""
    return np.array([PEERS[metric](y[t], y[t] + times * (np.delete(y, t).mean() - y[t])) for t in tests])


def test_every_metric_in_every_fold_is_a_plain_pipelines(regress):
    table, peers = friedman(), {"ridge": Ridge(), "knn": KNeighborsRegressor()}
    results = regress(datasets=[table], sizes=[2, 7], metrics=list(PEERS), cv={"folds": 4, "repeats": 2})
    X, y = table["X"], table["y"]
    for name, peer in peers.items():
        for selector, size in [("anova", 2), ("anova", 7), ("all_features", "all")]:
            ours = cells(results, selector, str(size), name)
            for (_, row), test in zip(ours.iterrows(), held_out(results, "friedman"), strict=True):
                pipeline = make_pipeline(StandardScaler(), SelectKBest(f_regression, k=size), peer)
                predicted = pipeline.fit(np.delete(X, test, 0), np.delete(y, test)).predict(X[test])
                for metric, function in PEERS.items():
                    assert row[metric] == pytest.approx(function(y[test], predicted), abs=1e-9)


def test_rows_left_out_one_at_a_time_are_scored_together(regress):
    table = friedman(rows=24)
    results = regress(datasets=[table], regressors=["ridge"], cv="leave_one_out")
    pipeline = make_pipeline(StandardScaler(), Ridge())
    predicted = cross_val_predict(pipeline, table["X"], table["y"], cv=LeaveOneOut())
    assert cells(results, "all_features", "all", "ridge")["r2"].item() == pytest.approx(
        metrics.r2_score(table["y"], predicted)
    )
    said = results.predictions("friedman", "all_features", "all", regressor="ridge")
    np.testing.assert_array_equal(said["label"], table["y"])
    np.testing.assert_allclose(said["predicted"], predicted)


def test_folds_are_balanced_over_the_quantiles_and_keep_groups_whole(regress):
    table = friedman(rows=100)
    table["y"] = np.exp(table["y"] / 3)
    fifths = table["y"].argsort().argsort() // 20
    for test in held_out(regress(datasets=[table], cv=5), "friedman"):
        assert np.bincount(fifths[test]).tolist() == [4] * 5
    groups = np.arange(100) // 4
    for test in held_out(regress(out="grouped", datasets=[table | {"groups": groups}], cv=5), "friedman"):
        assert not set(groups[test]) & set(np.delete(groups, test))


@pytest.mark.parametrize("seed", range(30))
def test_quantile_classes_follow_the_order_and_are_never_one(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=rng.integers(2, 200)).round(rng.integers(0, 3))
    y = np.append(values, np.full(rng.choice([1, 500]), rng.choice([-9.0, 0.5, 9.0])))
    codes = fsbench.quantile_classes(y)
    assert 2 <= len(set(codes)) == codes.max() + 1 <= 5
    assert (np.diff(codes[y.argsort()]) >= 0).all()
    assert pd.Series(codes).groupby(y).nunique().max() == 1


def test_a_selector_gets_numbers_only_if_it_asks_and_the_leaderboard_says_so(regress, plugin):
    source = """
        class Plain(fsbench.FeatureSelector):
            def fit(self, X, y):
                log(type(self).__name__, X[:, 0], y)
                self.scores_ = np.abs(X.T @ y)

        class Numeric(Plain):
            tasks = ("classification", "regression")
    """
    y = np.random.default_rng(0).permutation(75) * 2.0  # whole numbers are still no classes
    table = {"X": np.random.default_rng(1).normal(size=(75, 4)), "y": y}
    results = regress(datasets=[table], plugins=[plugin(source)], selectors=["plain", "numeric"])
    seen = {(name, tuple(column)): np.array(given) for name, column, given in plugin.calls()}
    assert len(seen) == 6
    for (name, column), given in seen.items():
        if name == "Plain":
            numbers = seen["Numeric", column]
            assert set(numbers) < set(y)
            np.testing.assert_array_equal(given, pd.qcut(numbers, 5, labels=False))
    assert list(results.leaderboard.query("quantile_classes")["selector"]) == ["plain"]
    assert any("plain saw the target only as quantile classes" in one for one in results.caveats)


def test_a_foreign_selector_gets_numbers_if_it_holds_a_regressor_or_is_told(regress):
    def correlation(X, y):
        return np.abs(X.T @ (y - y.mean()))

    selectors = [
        {"name": "f", "use": "sklearn.feature_selection:f_regression"},
        {"name": "told", "use": correlation, "params": {"tasks": "regression"}},
        {"name": "rfe", "use": "sklearn.feature_selection:RFE", "params": {"estimator": "ridge"}},
        {"name": "untold", "use": correlation},
        {"name": "for classes", "use": "sklearn.feature_selection:SelectKBest"},
    ]
    results = regress(selectors=selectors, regressors=["ridge"], sizes=[4])
    assert set(results.leaderboard.query("quantile_classes")["selector"]) == {"untold", "for classes"}
    X, y = load_diabetes(return_X_y=True)
    peers = {"f": SelectKBest(f_regression, k=4), "rfe": RFE(Ridge(), n_features_to_select=4)}
    for name, peer in (peers | {"told": peers["f"]}).items():
        for r2, test in zip(
            cells(results, name, "4", "ridge")["r2"], held_out(results, "diabetes"), strict=True
        ):
            pipeline = make_pipeline(StandardScaler(), peer, Ridge()).fit(
                np.delete(X, test, 0), np.delete(y, test)
            )
            assert r2 == pytest.approx(pipeline.score(X[test], y[test]))


def test_tuning_and_size_auto_choose_within_the_training_rows(regress):
    table = friedman(rows=150)
    tuned = {"use": "ridge", "tune": {"alpha": [1e6, 1.0, 1e5]}}
    results = regress(datasets=[table], regressors=[tuned], sizes=["auto"])
    assert cells(results, "anova", "auto", "ridge")["n_features"].between(5, 12).all()
    search = make_pipeline(StandardScaler(), GridSearchCV(Ridge(), tuned["tune"]))
    for r2, test in zip(
        cells(results, "all_features", "all", "ridge")["r2"], held_out(results, "friedman"), strict=True
    ):
        search.fit(np.delete(table["X"], test, 0), np.delete(table["y"], test))
        assert r2 == pytest.approx(search.score(table["X"][test], table["y"][test]))


def test_on_wide_noise_no_selector_beats_the_mean(regress):
    rng = np.random.default_rng(0)
    noise = [{"name": f"n{n}", "X": rng.normal(size=(50, 1000)), "y": rng.normal(size=50)} for n in range(3)]
    selectors = ["anova", "mutual_info", "mrmr", "relieff", "lasso", "kruskal", "pca_infogain"]
    results = regress(datasets=noise, selectors=selectors, sizes=[2, 10], cv=5)
    assert results.failures.empty
    assert (results.scores.groupby("selector", observed=True)["r2"].mean() < 0).all()


def test_errors_are_not_averaged_in_the_datasets_own_units(regress):
    def study(out, unit):
        tables = [friedman(name="a"), friedman(seed=1, unit=unit, name="b")]
        return regress(out=out, datasets=tables, metrics=["rmse", "sklearn.metrics:max_error", "r2"])

    plain, large = study("plain", 1.0), study("large", 2.0**20)
    shown = ["score", "relative_rmse", "relative_sklearn.metrics:max_error", "r2"]
    for table in (plain.leaderboard, plain.regressors):
        assert "rmse" not in table
    ours, theirs = (one.leaderboard.set_index("selector").loc["anova", shown] for one in (plain, large))
    np.testing.assert_allclose(ours.astype(float), theirs.astype(float))
    rmse = large.scores.query("selector == 'anova'").groupby("dataset", observed=True)["rmse"].mean()
    spreads = [
        np.mean(by_the_mean("rmse", y, held_out(large, name)))
        for name, y in [("a", friedman()["y"]), ("b", friedman(seed=1, unit=2.0**20)["y"])]
    ]
    assert theirs["score"] == pytest.approx((rmse / spreads).mean())
    np.testing.assert_allclose(large.by_dataset.loc["anova"], rmse)


@pytest.mark.parametrize(("unit", "shown"), [(100, "rmse"), (1e-15, "relative_rmse")])
def test_one_datasets_error_is_printed_in_its_units(regress, unit, shown):
    results = regress(datasets=[friedman(unit=unit)], metrics=["rmse"])
    mean = results.scores.query("selector == 'anova'")["rmse"].mean()
    assert results.leaderboard.set_index("selector")["rmse"]["anova"] == pytest.approx(mean, rel=1e-12, abs=0)
    assert f"*{mean:#.5g}" in results.summary() and f"Selectors: mean {shown}" in results.summary()
    assert results.leaderboard["rank"].tolist()[:2] == [1, 2]


def test_no_choice_and_no_regressor_depends_on_the_targets_unit(regress):
    regressors = [
        {"use": "ridge", "tune": {"alpha": [1e6, 1]}},
        {"use": "random_forest", "params": {"n_estimators": 5}},
    ]
    keys = {
        "regressors": regressors,
        "sizes": ["auto"],
        "metrics": ["sklearn.metrics:mean_squared_error", "r2"],
    }
    plain, tiny = (regress(out=str(unit), datasets=[friedman(unit=unit)], **keys) for unit in (1, 2.0**-40))
    np.testing.assert_allclose(
        *(one.regressors.set_index("regressor")["r2"]["ridge"] for one in (plain, tiny))
    )
    assert abs(plain.scores["r2"].mean() - tiny.scores["r2"].mean()) < 0.05


NO_HELP = """
    class Nothing(fsbench.FeatureSelector):
        subset_only = True

        def fit(self, X, y):
            self.support_ = np.zeros(X.shape[1], dtype=bool)

    class Broken(fsbench.FeatureSelector):
        def fit(self, X, y):
            raise RuntimeError("always")
"""


@pytest.mark.parametrize("split", ["time", "groups", "leave_one_out"])
def test_where_the_target_shifts_neither_failing_nor_choosing_nothing_pays(regress, plugin, split):
    rng, block = np.random.default_rng(0), np.arange(120) // 20
    X = rng.normal(size=(120, 5))
    table = {"name": "d", "X": X, "y": X[:, 0] + 3 * block}
    table |= {"time": np.arange(120)} if split == "time" else {"groups": block}
    results = regress(
        datasets=[table],
        plugins=[plugin(NO_HELP)],
        selectors=["anova", "nothing", "broken"],
        regressors=["sklearn.dummy:DummyRegressor"],
        cv="leave_one_out" if split == "leave_one_out" else 5,
    )
    scores = results.scores.set_index("selector")["r2"]
    np.testing.assert_allclose(scores["nothing"], scores["all_features"])
    assert np.max(scores["nothing"]) < 0
    board = results.leaderboard.set_index("selector")["score"]
    assert board["broken"] <= board["anova"] + 1e-12
    assert board["anova"] == pytest.approx(results.study.datasets[0].chance["r2"])


def test_an_error_that_is_zero_for_the_mean_cannot_be_a_metric(regress, plugin):
    path = plugin("def bias(y, predicted):\n    return abs(np.mean(predicted - y))", "errors.py")
    with pytest.raises(fsbench.InputError, match="nothing can be set against it"):
        regress(datasets=[friedman(rows=20)], plugins=[path], metrics=["errors:bias"], cv="leave_one_out")


@pytest.mark.parametrize("metric", ["r2", "rmse"])
def test_a_blown_up_fold_decides_neither_a_mean_nor_the_charge_for_a_failure(regress, plugin, metric):
    source = """
        class First(fsbench.FeatureSelector):
            def fit(self, X, y):
                self.order_ = np.arange(X.shape[1])

        class Broken(fsbench.FeatureSelector):
            def fit(self, X, y):
                raise RuntimeError("always")
    """
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 30))
    y = X[:, 0] + 0.5 * rng.normal(size=100)
    X[7, 0] = 1e6
    keys = {
        "selectors": ["first", "broken"],
        "regressors": ["ridge"],
        "sizes": [1],
        "metrics": [metric, "mae"],
    }
    results = regress(datasets=[{"name": "d", "X": X, "y": y}], plugins=[plugin(source)], cv=5, **keys)
    raw, random = (cells(results, name, "1", "ridge")[metric].to_numpy() for name in ("first", "random"))
    assert (np.abs(raw) > 1000).sum() == 1
    score = results.leaderboard.set_index("selector")["score"]
    sign, tests = 1 if metric == "r2" else -1, held_out(results, "d")
    poor = sign * by_the_mean(metric, y, tests, times=2**0.5)
    floor, chance = (
        np.median(poor) if metric == "r2" else poor.min(),
        sign * by_the_mean(metric, y, tests).mean(),
    )
    counted = np.maximum(sign * raw, floor)
    assert sign * score["first"] == pytest.approx(counted.mean())
    assert sign * score["broken"] == pytest.approx(
        np.min([counted, sign * random, [chance] * 5], axis=0).mean()
    )
    assert sum("blown-up fold" in caveat for caveat in results.caveats) == 2


def test_a_regressor_may_be_a_plugin_an_import_path_or_an_object(regress, plugin):
    source = """
        class Mean(fsbench.Regressor):
            def fit(self, X, y):
                self.mean_ = y.mean()

            def predict(self, X):
                return np.full(len(self.check_input(X)), self.mean_)

        class Gaps(Mean):
            def predict(self, X):
                return np.full(len(X), np.nan)
    """
    forest = RandomForestRegressor(3)
    regressors = ["mean", "gaps", "sklearn.dummy:DummyRegressor", forest, LinearSVR]
    results = regress(plugins=[plugin(source)], regressors=regressors, metrics=["mae", "spearman"])
    ours, theirs = (cells(results, "anova", "1", name) for name in ("mean", "sklearn.dummy:DummyRegressor"))
    np.testing.assert_allclose(ours["mae"], theirs["mae"])
    assert (ours["spearman"] == 0).all()
    assert set(results.failures["regressor"]) == {"gaps"}
    assert results.failures["cause"].str.contains("NaN or infinite").all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"classifiers": ["knn"]}, r"classifiers: these are for `task: classification`.* list `regressors`"),
        ({"regressors": ["sklearn.svm:SVC"]}, "is a classifier, not a regressor"),
        ({"regressors": ["naive_bayes"]}, "unknown regressor 'naive_bayes'"),
        ({"metrics": ["accuracy"]}, "accuracy declares tasks"),
        ({"metrics": ["sklearn.metrics:accuracy_score"]}, "cannot tell whether"),
        ({"datasets": ["iris"]}, "iris is a classification dataset"),
    ],
)
def test_what_belongs_to_another_task_is_refused(regress, keys, message):
    with pytest.raises(fsbench.InputError, match=message):
        regress(**keys)


def test_a_suite_that_forgets_the_task_is_told(run):
    with pytest.raises(fsbench.InputError, match=r"looks continuous.*task: regression"):
        run(datasets=[friedman()])
    with pytest.raises(fsbench.InputError, match="these are for `task: regression`"):
        run(regressors=["ridge"])


def test_the_commands_and_outputs_speak_of_regressors(cli, tmp_path):
    suite = "{name: s, task: regression, datasets: diabetes, selectors: anova, sizes: [2, 4], metrics: [mae]}"
    (tmp_path / "s.yaml").write_text(suite)
    assert "Regressors:" in cli("run", "s.yaml", "--dry-run").out
    assert cli("run", "s.yaml", "-j", 1).code == cli("report", "results/s").code == 0
    scores = pd.read_csv(tmp_path / "results/s/scores.csv").query(
        "selector == 'anova' and regressor == 'knn'"
    )
    said = cli("debug", "s.yaml", "--dataset", "diabetes", "--selector", "anova", "--regressor", "knn").out
    assert f"mae: {scores['mae'].iloc[0]:g}" in said
    for path in tmp_path.glob("results/s/**/*.*"):
        if path.suffix in (".csv", ".md", ".tex", ".json"):
            assert "classifier" not in path.read_text(encoding="utf-8").lower(), path.name


@pytest.mark.parametrize("example", [0, 1])
def test_the_manuals_suites_run(cli, tmp_path, example):
    page = (Path(__file__).parents[2] / "docs" / "tasks.md").read_text(encoding="utf-8")
    (tmp_path / "s.yaml").write_text(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)[example])
    assert cli("run", "s.yaml", "--jobs", 1).code == 0


def test_the_manual_says_which_selectors_get_classes():
    page = (Path(__file__).parents[2] / "docs" / "tasks.md").read_text(encoding="utf-8")
    (row,) = re.findall(r"^\| quantile classes \|(.*)", page, re.MULTILINE)
    built = {
        name: fsbench.make_selector(name).for_task("regression") for name in Registry().names("selector")
    }
    assert set(re.findall(r"`(\w+)`", row)) == {name for name, one in built.items() if one.cuts_target}
