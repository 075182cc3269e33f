"""Registers the built-in datasets. Nothing is downloaded until a name is used."""

from functools import partial

import fsbench
from fsbench_plugins.datasets.catalogue import Row, catalogue, load_listed

_SOURCES = {"asu": "published", "weka": "published", "openml": "openml", "pmlb": "published"}
_GENERATORS = (
    "linear",
    "xor",
    "ring",
    "redundant",
    "wide",
    "imbalanced",
    "blobs",
    "friedman1",
    "friedman2",
    "friedman3",
    "sparse_linear",
)


@fsbench.hookimpl
def fsbench_datasets() -> dict[str, object]:
    return {
        **{name: _named(row) for name, row in catalogue().items()},
        **{f"{name}:": f"{__name__}.{module}:{name}" for name, module in _SOURCES.items()},
        **{f"synthetic:{name}": f"{__name__}.synthetic:{name}" for name in _GENERATORS},
    }


def _named(row: Row) -> fsbench.NamedDataset:
    return fsbench.NamedDataset(
        partial(load_listed, row),
        rows=int(row["rows"]),
        features=int(row["features"]),
        classes=int(row["classes"]) if row["classes"] else None,
        task=row["task"],
        domain=row["domain"],
        description=row["description"],
        credit=row["credit"],
    )
