"""A random forest that is quick enough to fit at every size in every fold."""

from collections.abc import Mapping
from typing import Any, Self

from sklearn.utils.class_weight import compute_sample_weight

from fsbench import Classifier
from fsbench_plugins.declaring import with_parameters
from fsbench_plugins.numerics.arrays import Floats, label_positions
from fsbench_plugins.numerics.forest import class_target
from fsbench_plugins.numerics.forest_model import ForestModel
from fsbench_plugins.parameter_checks import require_between


@with_parameters
class FastForest(ForestModel, Classifier):
    """scikit-learn's RandomForestClassifier, except that a split tries at most 16 cuts of a column."""

    version = 1

    class_weight: Any = None

    def check_parameters(self) -> None:
        super().check_parameters()
        if isinstance(self.class_weight, Mapping):
            for weight in self.class_weight.values():
                require_between("each class_weight", weight, 0)
        elif self.class_weight not in (None, "balanced"):
            raise ValueError(
                f"class_weight must be None, 'balanced' or a weight by label, not {self.class_weight!r}."
            )

    def fit(self, X: Any, y: Any) -> Self:
        weights = None if self.class_weight is None else compute_sample_weight(self.class_weight, y)
        if weights is not None and not weights.any():
            raise ValueError("class_weight is 0 for every class in the training rows. Give one a weight.")
        self._grow(X, class_target(label_positions(y), weights))
        return self

    def predict_proba(self, X: Any) -> Floats:
        X = self.check_input(X)
        return self._forest.votes(X)
