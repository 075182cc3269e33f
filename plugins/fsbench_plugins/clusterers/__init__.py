"""Registers the built-in clusterers. Nothing is imported until a name is used."""

import fsbench


@fsbench.hookimpl
def fsbench_clusterers() -> dict[str, str]:
    return {"kmeans": "sklearn.cluster:KMeans", "gmm": f"{__name__}.presets:GMM"}
