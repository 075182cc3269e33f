"""The named datasets that catalogue.tsv lists."""

import csv
import json
from functools import cache
from pathlib import Path
from typing import Any

from fsbench_plugins.datasets.download import fetch

Row = dict[str, str]


@cache
def catalogue() -> dict[str, Row]:
    with Path(__file__).with_name("catalogue.tsv").open(encoding="utf-8") as file:
        return {row["name"]: row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)}


def load_listed(row: Row) -> Any:
    """The dataset's options, with its files at hand. One without a file comes with scikit-learn."""
    if not row["file"]:
        from sklearn import datasets

        bunch = getattr(datasets, f"load_{row['name']}")()
        # The last bits of diabetes differ between releases, and would change its hash on boards.
        bunch["data"] = bunch["data"].round(10)
        bunch["credit"] = row["credit"]
        return bunch
    options = json.loads(row.get("options") or "{}")
    options["path"] = fetch(row["file"], row["url"], row["sha256"])
    if "labels" in options:
        options["labels"] = fetch(options["labels"], row["labels_url"], row["labels_sha256"]).absolute()
    return {**options, "family": row["family"] or row["name"], "credit": row["credit"]}
