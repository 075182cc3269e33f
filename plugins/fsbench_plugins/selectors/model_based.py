"""What the selectors that fit models share: seeds, neutral column order and the pre-screen."""

from collections.abc import Callable
from dataclasses import field
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state

from fsbench import check_parameters, fit_selector, seed_method
from fsbench_plugins.declaring import BuiltInSelector, with_parameters
from fsbench_plugins.numerics.arrays import Floats, Integers
from fsbench_plugins.selectors.build_and_fit import build_model, build_selector, is_numeric

CLASSIC_FIT_SECONDS = 2e-3  # scikit-learn's overhead for one fit and one prediction
TARGET_STEP = 2.0**-24


class ModelBased(BuiltInSelector):
    """A selector that fits other models. Without a `random_state` it uses 0, so that fits repeat."""

    def check_parameters(self) -> None:
        super().check_parameters()
        for method in self.inner_methods():
            check_parameters(method)

    def warm_up(self) -> None:
        for method in self.inner_methods():
            if hasattr(method, "warm_up"):
                method.warm_up()

    def _seed(self) -> int:
        seed = 0 if self.random_state is None else self.random_state
        return int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1))

    def _rank_varying(self, X: Floats, y: Any, rank: Callable[[Integers], Integers]) -> Integers:
        """All columns, best first. `rank` orders the varying ones, which it gets in a seeded shuffle.

        The shuffle is what keeps a solver's or a sort's preference for early columns out of the result.
        """
        shuffled = np.random.default_rng(self._seed()).permutation(X.shape[1])
        varies = np.ptp(X, axis=0)[shuffled] > 0
        varying = shuffled[varies]
        if len(varying) and (y is None or np.ptp(y) > 0):
            varying = rank(varying)
        if len(varying) < varies.sum():
            return np.asarray(varying)
        return np.concatenate([varying, shuffled[~varies]])


@with_parameters
class AroundModel(ModelBased):
    """A selector that asks a model about the columns, which `screen` narrows down if they are many.

    The model is `classifier` or `regressor`, as the task has it.
    """

    uses_groups = True
    default_models: ClassVar[dict[str, Any]] = {}
    """By task. Without one, the selector has a solver of its own."""

    classifier: Any = None
    regressor: Any = field(default=None, kw_only=True)
    candidates: Any = 200
    screen: Any = "anova"

    def inner_methods(self) -> list[Any]:
        return [] if self._model_spec() is None else [self._model(), build_selector(self.screen, self)]

    def _model_spec(self) -> Any:
        """What names the model, or None for the selector's own solver."""
        task = self.target_task
        kind, other = ("regressor", "classifier") if task == "regression" else ("classifier", "regressor")
        if getattr(self, other) is not None:
            raise ValueError(
                f"`{other}` does not apply in {task}. Name a `{kind}` instead, or change the task."
            )
        named = getattr(self, kind)
        return self.default_models.get(task) if named is None else named

    def _model(self, seed: int | None = None) -> Any:
        return build_model(self._model_spec(), self.target_task, seed)

    def _screened(self, X: Floats, y: Any, groups: Any, columns: Integers, most: int, seed: int) -> Integers:
        """The columns in the order of the screen; any that it leaves unranked follow."""
        screen = seed_method(self.inner_methods()[1], seed)
        fitted = fit_selector(screen, X[:, columns], y, min(most, len(columns)), groups)
        ranked = fitted.ranked_columns_
        if ranked is None:
            ranked = np.flatnonzero(fitted.get_support())
        return np.concatenate([columns[ranked], np.delete(columns, ranked)])


def without_unit(y: Any) -> Any:
    """A numeric target standardised; class codes as they are.

    It is also rounded, or the last digits, which depend on the unit, would settle ties between splits.
    """
    if not is_numeric(y):
        return y
    shares = (y - y.min()) / (np.ptp(y) or 1.0)
    return np.round((shares - shares.mean()) / (shares.std() or 1.0) / TARGET_STEP) * TARGET_STEP


def fit_seconds(model: Any, rows: int, columns: int, classes: int) -> float:
    """A rough time to fit a model once, by its own estimate if it has one."""
    if hasattr(model, "estimate_seconds"):
        return float(model.estimate_seconds(rows, columns, classes))
    if hasattr(model, "n_estimators"):
        return forest_seconds(model, rows, columns)
    return CLASSIC_FIT_SECONDS + 1e-7 * rows * columns + 1e-8 * rows * rows


def forest_seconds(forest: Any, rows: int, columns: int) -> float:
    share = getattr(forest, "max_features", "sqrt") or 1.0
    tried = columns**0.5 if isinstance(share, str) else share * (columns if isinstance(share, float) else 1)
    return float(forest.n_estimators * (7e-4 + 2.5e-8 * rows * np.log2(rows + 1) * tried))
