"""The hooks a plugin may implement. Each only registers names.

A value may be a "module:Name" string, which is imported on first use.
"""

from collections.abc import Mapping

import pluggy

hookspec = pluggy.HookspecMarker("fsbench")
hookimpl = pluggy.HookimplMarker("fsbench")


@hookspec
def fsbench_selectors() -> Mapping[str, object] | None:
    """Return {name: a FeatureSelector subclass, or any scikit-learn style selector}."""


@hookspec
def fsbench_classifiers() -> Mapping[str, object] | None:
    """Return {name: a Classifier subclass, or any scikit-learn classifier}."""


@hookspec
def fsbench_regressors() -> Mapping[str, object] | None:
    """Return {name: a Regressor subclass, or any scikit-learn regressor}."""


@hookspec
def fsbench_clusterers() -> Mapping[str, object] | None:
    """Return {name: a scikit-learn style clusterer}. Its `n_clusters` is set to the number of classes."""


@hookspec
def fsbench_preprocessors() -> Mapping[str, object] | None:
    """Return {name: a scikit-learn style transformer that gives one column for each that it gets}."""


@hookspec
def fsbench_datasets() -> Mapping[str, object] | None:
    """Return {name: loader}. A name that ends in a colon serves every dataset with that prefix."""


@hookspec
def fsbench_metrics() -> Mapping[str, object] | None:
    """Return {name: a Metric, or a function of (y_true, y_predicted)}."""
