"""Impurity importances of scikit-learn's trees, which visit columns in a seeded random order."""

from typing import Any, Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fsbench_plugins.declaring import SUPERVISED_TASKS, with_parameters
from fsbench_plugins.selectors.model_based import ModelBased, forest_seconds, without_unit


class _Importances(ModelBased):
    tasks = SUPERVISED_TASKS
    accepts_sparse = True
    classifier_type: Any
    regressor_type: Any

    def check_parameters(self) -> None:
        self._model()._validate_params()

    def fit(self, X: Any, y: Any) -> Self:
        self.scores_ = self._model().fit(X, without_unit(y)).feature_importances_
        return self

    def _model(self) -> Any:
        params = self.get_params() | {"random_state": self._seed()}
        del params["n_features_to_select"]
        if params["criterion"] is None:
            del params["criterion"]
        if self.target_task != "regression":
            return self.classifier_type(**params)
        if params.pop("class_weight") is not None:
            raise ValueError("class_weight does not apply in regression, which has no classes. Remove it.")
        if params.get("criterion") == "poisson":
            raise ValueError("criterion 'poisson' does not suit the standardised target. Use squared_error.")
        return self.regressor_type(**params)


@with_parameters
class Cart(_Importances):
    """The impurity that each column's splits remove in one decision tree. `support_`: the columns it uses."""

    classifier_type, regressor_type = DecisionTreeClassifier, DecisionTreeRegressor

    criterion: str | None = None
    max_depth: int | None = None
    min_samples_leaf: float = 1
    class_weight: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        super().fit(X, y)
        self.support_ = self.scores_ > 0
        return self

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        return float(2e-3 + 3e-8 * rows * np.log2(rows + 1) * columns)


@with_parameters
class RandomForest(_Importances):
    """The impurity that each column's splits remove, averaged over a random forest."""

    classifier_type, regressor_type = RandomForestClassifier, RandomForestRegressor

    n_estimators: int = 100
    criterion: str | None = None
    max_depth: int | None = None
    min_samples_leaf: float = 1
    max_features: Any = "sqrt"
    class_weight: Any = None

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        return forest_seconds(self._model(), rows, columns)
