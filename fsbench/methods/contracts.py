"""The base classes of selectors and models. A subclass writes `fit`; the rest follows from it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fsbench.errors import InputError, unknown
from fsbench.methods.parameters import check_constraints
from fsbench.methods.ranking import constant_columns, read_ranking, read_support
from fsbench.tasks.by_name import TASKS
from fsbench.tasks.splits import quantile_classes

_LEARNT_TRAITS = ("nested", "subset_only", "note")
_trials_allowed = ContextVar("trials_allowed", default=True)


def trials_allowed() -> bool:
    return _trials_allowed.get()


@contextmanager
def without_trials() -> Iterator[None]:
    """Inside, a foreign selector that has not been tried gives its declared traits and fits nothing."""
    token = _trials_allowed.set(False)
    try:
        yield
    finally:
        _trials_allowed.reset(token)


class Method(BaseEstimator):
    """What selectors and models share: checked input to `fit`, and hints for the runner."""

    tasks: tuple[str, ...] = ("classification",)
    """The tasks that it has a form for."""
    uses_groups = False
    """`fit` takes `groups=`, one code per row or None, to keep a subject on one side of inner splits."""
    accepts_sparse = False
    """X may be a scipy sparse matrix, scaled but not centred."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        own_fit = getattr(cls, "fit", None)
        if own_fit is None or getattr(own_fit, "checks_input", False):
            return

        @wraps(own_fit)
        def fit(self: Method, X: Any, y: Any = None, *args: Any, **fit_params: Any) -> Any:
            if type(self).fit is not fit:  # reached through super().fit(), so already checked
                return own_fit(self, X, y, *args, **fit_params)
            self._checked_fit(lambda X, y: own_fit(self, X, y, *args, **fit_params), X, y)
            return self

        fit.checks_input = True  # type: ignore[attr-defined]
        cls.fit = fit

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter value. Called before a run starts, and by `fit`."""
        check_constraints(self)
        if isinstance(seed := getattr(self, "random_state", None), str | float):
            raise ValueError(f"random_state must be a whole number or None, not {seed!r}.")

    def inner_methods(self) -> list[Any]:
        """The other registered methods that this one builds by name, so that editing them reruns it too."""
        return []

    def warm_up(self) -> None:
        """Do slow one-off work, such as importing torch. Called once per worker, outside time limits."""

    def estimate_seconds(self, rows: int, columns: int, classes: int) -> float:
        """A rough time for one fit on one core. It orders the work and feeds `--dry-run`."""
        return 1e-3 + 2e-8 * rows * columns

    def _checked_fit(self, fit: Callable[[Any, Any], object], X: Any, y: Any) -> None:
        raise NotImplementedError

    def _validate(self, X: Any, y: Any = "no_validation", reset: bool = True) -> Any:
        if get_config()["assume_finite"] and _is_checked(X, y) and not hasattr(self, "feature_names_in_"):
            # As in a run, where scikit-learn's checks would take longer than many a fit.
            if reset:
                self.n_features_in_ = X.shape[1]
            if X.shape[1] == self.n_features_in_:
                return X if isinstance(y, str) else (X, y)
        formats = ("csr", "csc") if self.accepts_sparse else False
        return validate_data(self, X, y, dtype=np.float64, accept_sparse=formats, reset=reset)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.accepts_sparse
        return tags


def _is_checked(X: Any, y: Any) -> bool:
    """Whether these are plain arrays that scikit-learn's checks would pass on as they are."""
    if not (type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size):
        return False
    return isinstance(y, str) or (type(y) is np.ndarray and y.shape == X.shape[:1] and y.dtype.kind in "if")


class FeatureSelector(SelectorMixin, Method):
    """A feature selector. `fit(X, y)` gets a float matrix and class codes 0, 1, ..., and sets one of:

    - `scores_`: one number per column, higher is better;
    - `order_`: column indices, best first, which may stop at `n_features_to_select`;
    - `support_`: a mask, where the method chooses its own size. It may stand beside either of the others.

    Afterwards `ranked_columns_` holds the checked ranking, or None if there is only `support_`.

    In regression y is the numbers if `tasks` lists "regression", and otherwise codes of their quantiles. In
    clustering it is None. `target_task` says which it is.
    """

    nested = True
    """The best k columns start the best k + 1, so that one fit serves every size."""
    wants_scaled = True
    """Numeric columns arrive standardised on the training rows."""
    handles_categorical = False
    """Categorical columns arrive as integer codes, and `fit` takes their mask as `categorical=`."""
    uses_labels = True
    extracts = False
    """The method ranks the new columns that `extract` makes, not those of X."""
    subset_only = False
    """The method sets only `support_`. Optional: the trial before a run also shows this."""
    note = ""
    """A caveat that leaderboards print with the method."""

    # Class-level defaults, so that a subclass's own __init__ need not mention them.
    n_features_to_select: int | None = None
    random_state: Any = None
    n_clusters: int | None = None
    _trial: Mapping[str, Any] | None = None
    _task: str | None = None
    _saw_fractions = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        build = cls.inner_methods
        if build is Method.inner_methods or getattr(build, "passes_trial_on", False):
            return

        @wraps(build)
        def inner_methods(self: FeatureSelector) -> list[Any]:
            if self._trial is None or type(self).inner_methods is not inner_methods:
                return build(self)
            with without_trials():
                methods = build(self)
            answers = dict(enumerate(self._trial.get("inner", ())))
            for place, method in enumerate(methods):
                if isinstance(method, FeatureSelector):
                    method._keep_trial(answers.get(place, {}))
            return methods

        inner_methods.passes_trial_on = True  # type: ignore[attr-defined]
        cls.inner_methods = inner_methods  # type: ignore[method-assign]

    def __init__(self, n_features_to_select: int | None = None, random_state: Any = None) -> None:
        self.n_features_to_select = n_features_to_select
        self.random_state = random_state

    def for_task(self, task: str) -> Self:
        """Say what `fit` is for. Unless told, it takes a target for classes if all its values are whole."""
        if task not in TASKS:
            raise InputError(unknown("task", task, TASKS))
        self._task = task
        return self

    @property
    def target_task(self) -> str:
        """The task whose kind of target `fit` gets. Pass it to the `for_task` of any selector inside."""
        task = self._task or ("regression" if self._saw_fractions else "classification")
        return "classification" if task == "regression" and task not in self.tasks else task

    @property
    def cuts_target(self) -> bool:
        """Whether it, or a selector inside it, gets a numeric target only as quantile classes."""
        if self._task != "regression":
            return False
        inside = (one.cuts_target for one in self.inner_methods() if isinstance(one, FeatureSelector))
        return self.target_task != "regression" or any(inside)

    @property
    def fits_once(self) -> bool:
        """Whether one fit serves every size."""
        # The trial is asked too, because it cannot overwrite a `nested` that is a property.
        return (self.nested and (self._trial or {}).get("nested", True)) or self.subset_only

    def _keep_trial(self, answer: Mapping[str, Any] | None) -> None:
        """Take the traits that a trial showed, in place of those from any earlier one."""
        own = self.__dict__
        declared = own.setdefault("_declared", {name: own[name] for name in _LEARNT_TRAITS if name in own})
        for name in _LEARNT_TRAITS:
            own.pop(name, None)
        own.update(declared, _trial=answer)
        learnt = {name: value for name, value in (answer or {}).items() if name in _LEARNT_TRAITS}
        if "note" in learnt:
            learnt["note"] = f"{self.note} {learnt['note']}".strip()
        own.update(learnt)

    def extract(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        """All the new columns of an extractor, shape (rows, new columns), in the order of `scores_`."""
        raise NotImplementedError(
            f"{type(self).__name__} sets extracts = True, so it must define extract(X)."
        )

    def transform(self, X: Any) -> Any:
        """The selected columns of X or, for an extractor, the selected new columns."""
        if not self.extracts:
            return super().transform(X)
        mask = self._get_support_mask()
        return self.extract(self._validate(X, reset=False))[:, mask]

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        if not self.extracts:
            return super().get_feature_names_out(input_features)
        return np.array([f"component_{index + 1}" for index in self.get_support(indices=True)], dtype=object)

    def _checked_fit(self, fit: Callable[[Any, Any], object], X: Any, y: Any) -> None:
        size = self.n_features_to_select
        if size is not None and (not isinstance(size, Integral) or size < 1):
            raise ValueError(f"n_features_to_select must be a whole number above 0 or None, not {size!r}.")
        if y is None and not self.uses_labels:
            X = self._validate(X)
        else:
            X, y = self._validate(X, y)
            y = self._target_for_fit(y)
        self.check_parameters()  # only now, as the target may have told the task
        constant = constant_columns(X)
        fit(X, y)
        if self.extracts:
            constant = constant_columns(self.extract(X))
        self.ranked_columns_ = read_ranking(self, constant)
        self._own_subset = read_support(self, len(constant))
        self._n_candidates = len(constant)

    def _target_for_fit(self, y: NDArray[Any]) -> NDArray[Any]:
        self._saw_fractions = y.dtype.kind == "f" and bool((y % 1).any())
        if self.target_task == "regression":
            return y.astype(np.float64)
        if self._task == "regression":
            return quantile_classes(y.astype(np.float64))
        if self.uses_labels:
            check_classification_targets(y)
        return np.unique(y, return_inverse=True)[1]

    def _get_support_mask(self) -> NDArray[np.bool_]:
        """The best `n_features_to_select`; if that is None, `support_`, or else the better half."""
        check_is_fitted(self, "ranked_columns_")
        size = self.n_features_to_select
        if self._own_subset is not None and (size is None or self.ranked_columns_ is None):
            return self._own_subset.copy()
        assert self.ranked_columns_ is not None
        mask = np.zeros(self._n_candidates, dtype=bool)
        mask[self.ranked_columns_[: size or max(1, len(mask) // 2)]] = True
        return mask

    def __sklearn_clone__(self) -> Self:
        twin: Self = super().__sklearn_clone__()
        for name in {"n_features_to_select", "random_state"} - set(twin.get_params(deep=False)):
            setattr(twin, name, getattr(self, name))
        for name in {"_task", "n_clusters"} & vars(self).keys():
            setattr(twin, name, getattr(self, name))
        if self._trial is not None:
            twin._keep_trial(self._trial)
        return twin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.uses_labels
        return tags


def fit_selector(
    selector: FeatureSelector, X: Any, y: Any, size: int, groups: Any = None, categorical: Any = None
) -> FeatureSelector:
    """Fit and return a selector, asking for `size` columns and passing only what its traits ask for."""
    selector.n_features_to_select = None if selector.subset_only else size
    extras = {"groups": groups} if selector.uses_groups else {}
    if selector.handles_categorical:
        extras["categorical"] = np.zeros(X.shape[1], dtype=bool) if categorical is None else categorical
    selector.fit(X, y, **extras)
    return selector


class _Model(Method):
    def check_input(self, X: Any) -> Any:
        """X as a float matrix, checked against what `fit` saw. Call it first when predicting."""
        check_is_fitted(self)
        return self._validate(X, reset=False)


class Classifier(ClassifierMixin, _Model):
    """A classifier. `fit(X, y)` gets a float matrix and the labels, with `classes_` already set.

    Define `predict_proba`, or `predict` and, for AUC, `decision_function`. Columns follow `classes_`.

    A classifier that can score all prefixes of a ranking faster than one at a time may also define
    `predict_prefixes(X_train, y_train, X_test, widths)`. It is called on an unfitted object with dense
    columns in rank order, class codes 0, 1, ... and increasing widths, and returns probabilities of shape
    (widths, test rows, classes). The answer for a width must not depend on which others are asked for.
    """

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return np.asarray(self.classes_[np.argmax(self.predict_proba(X), axis=1)])

    def _checked_fit(self, fit: Callable[[Any, Any], object], X: Any, y: Any) -> None:
        self.check_parameters()
        X, y = self._validate(X, y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        fit(X, y)


class Regressor(RegressorMixin, _Model):
    """A regressor. `fit(X, y)` gets a float matrix and floats. Define `predict`.

    It may also define `predict_prefixes` as a Classifier does, giving numbers of shape (widths, test rows).
    """

    tasks = ("regression",)

    def _checked_fit(self, fit: Callable[[Any, Any], object], X: Any, y: Any) -> None:
        self.check_parameters()
        X, y = self._validate(X, y)
        fit(X, y.astype(np.float64))
