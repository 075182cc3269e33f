"""Which feature selector is really better, and which columns should I keep?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fsbench.catalogue import NamedDataset as NamedDataset
from fsbench.errors import InputError as InputError
from fsbench.errors import RunError as RunError
from fsbench.hookspecs import hookimpl as hookimpl

if TYPE_CHECKING:
    from fsbench.api import debug as debug
    from fsbench.api import dry_run as dry_run
    from fsbench.api import load_results as load_results
    from fsbench.api import run as run
    from fsbench.board.publishing import publish as publish
    from fsbench.board.verifying import verify as verify
    from fsbench.checks import check_classifier as check_classifier
    from fsbench.checks import check_clusterer as check_clusterer
    from fsbench.checks import check_regressor as check_regressor
    from fsbench.checks import check_selector as check_selector
    from fsbench.methods.building import make_classifier as make_classifier
    from fsbench.methods.building import make_clusterer as make_clusterer
    from fsbench.methods.building import make_regressor as make_regressor
    from fsbench.methods.building import make_selector as make_selector
    from fsbench.methods.contracts import Classifier as Classifier
    from fsbench.methods.contracts import FeatureSelector as FeatureSelector
    from fsbench.methods.contracts import Regressor as Regressor
    from fsbench.methods.contracts import fit_selector as fit_selector
    from fsbench.methods.parameters import check_parameters as check_parameters
    from fsbench.methods.ranking import rank_scores as rank_scores
    from fsbench.methods.seeding import seed_method as seed_method
    from fsbench.methods.traits import offers_prefixes as offers_prefixes
    from fsbench.recommend.api import select as select
    from fsbench.recommend.recommendation import Recommendation as Recommendation
    from fsbench.report.results import Results as Results
    from fsbench.tasks.fitting import fit_model as fit_model
    from fsbench.tasks.metric import Metric as Metric
    from fsbench.tasks.splits import inner_folds as inner_folds
    from fsbench.tasks.splits import quantile_classes as quantile_classes

__version__ = "0.1.0"

# Imported on first use: scikit-learn takes over a second, which `fsbench --help` should not pay.
_HOMES = {
    "Classifier": "methods.contracts",
    "FeatureSelector": "methods.contracts",
    "Regressor": "methods.contracts",
    "Metric": "tasks.metric",
    "check_parameters": "methods.parameters",
    "fit_model": "tasks.fitting",
    "fit_selector": "methods.contracts",
    "seed_method": "methods.seeding",
    "inner_folds": "tasks.splits",
    "make_classifier": "methods.building",
    "make_clusterer": "methods.building",
    "make_regressor": "methods.building",
    "quantile_classes": "tasks.splits",
    "make_selector": "methods.building",
    "offers_prefixes": "methods.traits",
    "rank_scores": "methods.ranking",
    "Results": "report.results",
    "check_classifier": "checks",
    "check_clusterer": "checks",
    "check_regressor": "checks",
    "check_selector": "checks",
    "publish": "board.publishing",
    "verify": "board.verifying",
    "debug": "api",
    "dry_run": "api",
    "load_results": "api",
    "run": "api",
    "select": "recommend.api",
    "Recommendation": "recommend.recommendation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fsbench' has no attribute {name!r}")
    return getattr(import_module(f"fsbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_HOMES, "InputError", "NamedDataset", "RunError", "hookimpl"])
