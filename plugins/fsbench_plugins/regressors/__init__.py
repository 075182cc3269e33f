"""Registers the built-in regressors. Nothing is imported until a name is used."""

import fsbench


@fsbench.hookimpl
def fsbench_regressors() -> dict[str, str]:
    return {
        "ridge": f"{__name__}.ridge:Ridge",
        "knn": f"{__name__}.knn:Knn",
        "pls": f"{__name__}.pls:Pls",
        "svm": f"{__name__}.svm:Svm",
        "random_forest": f"{__name__}.random_forest:RandomForest",
        "fast_forest": f"{__name__}.fast_forest:FastForest",
        "gradient_boosting": f"{__name__}.presets:GRADIENT_BOOSTING",
    }
