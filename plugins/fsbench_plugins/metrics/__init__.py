"""Registers the built-in metrics."""

import fsbench

_BY_TASK = {
    "classification": ("balanced_accuracy", "accuracy", "f1_macro", "mcc", "roc_auc", "log_loss"),
    "regression": ("r2", "rmse", "mae", "spearman"),
    "clustering": ("nmi", "cluster_accuracy", "ari"),
}


@fsbench.hookimpl
def fsbench_metrics() -> dict[str, str]:
    return {name: f"{__name__}.{task}:{name.upper()}" for task, names in _BY_TASK.items() for name in names}
