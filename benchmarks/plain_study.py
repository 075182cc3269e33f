"""The study that a careful user would write without fsbench. harness.py times it as a whole process.

    python benchmarks/plain_study.py loop|grid SUITE.json OUT.csv

`loop` ranks once per fold, predicts once per cell and spreads folds over two cores. `grid` is GridSearchCV.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.io import loadmat
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest, f_classif, f_regression, mutual_info_classif
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import (
    balanced_accuracy_score,
    f1_score,
    mean_absolute_error,
    r2_score,
    roc_auc_score,
    root_mean_squared_error,
)
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

JOBS = 2


class MixturePerClass:
    def fit(self, X: Any, y: Any) -> "MixturePerClass":
        self.priors = np.bincount(y) / len(y)
        self.mixtures = [
            GaussianMixture(2, covariance_type="diag", reg_covar=1e-4, random_state=0).fit(X[y == label])
            for label in range(len(self.priors))
        ]
        return self

    def predict_proba(self, X: Any) -> Any:
        densities = np.column_stack([mixture.score_samples(X) for mixture in self.mixtures])
        return softmax(densities + np.log(self.priors), axis=1)


CLASSIFIERS = {
    "knn": KNeighborsClassifier,
    "naive_bayes": GaussianNB,
    "logistic": LogisticRegression,
    "gmmc": MixturePerClass,
    "svm": SVC,
    "random_forest": lambda: RandomForestClassifier(random_state=0),
}
REGRESSORS = {"ridge": Ridge, "knn": KNeighborsRegressor}


def ranking(selector: str, X: Any, y: Any, depth: int) -> Any:
    """Each method by its fastest package."""
    if selector in ("random", "all_features"):
        return np.random.default_rng(0).permutation(X.shape[1])
    if selector == "mrmr":
        import fast_select

        bins = (X > -0.5).astype(int) + (X > 0.5)
        return fast_select.mRMR(depth, backend="cpu").fit(bins, y).top_features_
    if selector == "relieff":
        import fast_select

        relief = fast_select.ReliefF(n_neighbors=10, discrete_limit=0, backend="cpu", n_jobs=1)
        return np.argsort(-relief.fit(X, y).feature_importances_)
    if selector == "mutual_info":
        return np.argsort(-mutual_info_classif(X, y, random_state=0))
    return np.argsort(-(f_regression if y.dtype.kind == "f" else f_classif)(X, y)[0])


def classifier_scores(name: str, X: Any, y: Any, X_test: Any, y_test: Any) -> list[float]:
    model = CLASSIFIERS[name]().fit(X, y)
    margin = model.decision_function(X_test) if name == "svm" else model.predict_proba(X_test)[:, 1]
    labels = margin > (0 if name == "svm" else 0.5)
    scores = balanced_accuracy_score(y_test, labels), f1_score(y_test, labels, average="macro")
    return [*scores, roc_auc_score(y_test, margin)]


def regressor_scores(name: str, X: Any, y: Any, X_test: Any, y_test: Any) -> list[float]:
    predicted = REGRESSORS[name]().fit(X, y).predict(X_test)
    return [metric(y_test, predicted) for metric in (r2_score, root_mean_squared_error, mean_absolute_error)]


def one_fold(suite: dict[str, Any], X: Any, y: Any, train: Any, test: Any) -> list[tuple[Any, ...]]:
    scaler = StandardScaler().fit(X[train])
    X_train, X_test, rows = scaler.transform(X[train]), scaler.transform(X[test]), []
    for selector in suite["selectors"]:
        order = ranking(selector, X_train, y[train], max(suite["sizes"]))
        for size in [X.shape[1]] if selector == "all_features" else suite["sizes"]:
            seen, unseen = X_train[:, order[:size]], X_test[:, order[:size]]
            for key, scores in (("classifiers", classifier_scores), ("regressors", regressor_scores)):
                for name in suite.get(key, ()):
                    rows.append((selector, size, name, *scores(name, seen, y[train], unseen, y[test])))
    return rows


def loop(suite: dict[str, Any], X: Any, y: Any, folds: Any) -> list[tuple[Any, ...]]:
    done = Parallel(JOBS)(delayed(one_fold)(suite, X, y, *split) for split in folds)
    return [row for rows in done for row in rows]


def grid(suite: dict[str, Any], X: Any, y: Any, folds: Any) -> list[tuple[Any, ...]]:
    names = {CLASSIFIERS[name]: name for name in suite["classifiers"]}
    pipeline = Pipeline([("scale", StandardScaler()), ("select", SelectKBest()), ("model", GaussianNB())])
    choices = {"select__k": suite["sizes"], "model": [build() for build in names]}
    search = GridSearchCV(pipeline, choices, scoring=suite["metrics"], cv=folds, n_jobs=JOBS, refit=False)
    found = search.fit(X, y).cv_results_
    means = [found[f"mean_test_{metric}"] for metric in suite["metrics"]]
    return [
        ("anova", choice["select__k"], names[type(choice["model"])], *scores)
        for choice, *scores in zip(found["params"], *means, strict=True)
    ]


def main(way: str, suite_file: str, out: str) -> None:
    suite, rows = json.loads(Path(suite_file).read_text()), []
    folds = RepeatedStratifiedKFold(
        n_splits=suite["cv"]["folds"], n_repeats=suite["cv"]["repeats"], random_state=0
    )
    for dataset in suite["datasets"]:
        table = loadmat(dataset["path"])
        X, y = table["X"].astype(float), table["Y"].ravel()
        if "regressors" in suite:
            strata = pd.qcut(y, 5, labels=False)
        else:
            y = strata = pd.factorize(y)[0]
        splits = list(folds.split(X, strata))
        rows += [(dataset["name"], *row) for row in {"loop": loop, "grid": grid}[way](suite, X, y, splits)]
    pd.DataFrame(rows, columns=["dataset", "selector", "size", "model", *suite["metrics"]]).to_csv(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
