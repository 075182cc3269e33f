"""Measures the guards both ways, and what they cost: `python benchmarks/guards.py [PART ...]`.

The parts are false, honest and real, the same with regression- in front, and cost.
FSBENCH_DATA must name the folder with the public tables and their lists, CORPUS.tsv and INDEX.tsv.
"""

import csv
import json
import os
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import guard_number_tables as of_numbers
import numpy as np
from guard_tables import FALSE, HONEST
from loading import TALL, WIDE, write_csv
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tabulate import tabulate

import fsbench
from fsbench.data import assemble, load
from fsbench.data.dataset import Dataset
from fsbench.data.spec import DatasetSpec
from fsbench.tasks.by_name import TASKS

FIRST_SEED = 1_000_000
"""The thresholds were set on seeds below 1,000."""
TABLES = 200
REAL_FAULTS = {
    "classic:cylinder-bands": "a print job has several rows, mostly with one outcome",
    "microarray:chowdary": "each tumour was measured twice, frozen and in a preservative",
    "arff/vowel.arff": "each speaker gives six frames of each vowel",
    "uci/parkinsons.data": "each of 32 people gives six or seven recordings",
    "modeldata:chem_proc_yield": "neighbouring batches are alike in their columns and their yield",
    "classic:ailerons": "neighbouring rows are nearly the same state of the aircraft",
    "classic:elevators": "neighbouring rows are nearly the same state of the aircraft",
}
READING = {"uci/breast-cancer-wisconsin.data": {"drop": [1]}, "uci/clean1.data": {"groups": 1}}


def loaded(folder: Path = Path(), task: str = "classification", **options: Any) -> Dataset:
    return load.load_dataset(DatasetSpec.model_validate(options), folder, 0, TASKS[task])


def made_up(makers: list[Any]) -> Iterator[tuple[str, int, Any]]:
    for seed in range(FIRST_SEED, FIRST_SEED + TABLES):
        make = makers[seed % len(makers)]
        yield make.__name__, seed, make(np.random.default_rng(seed))


def print_counts(counts: dict[str, Counter[str]], outcomes: list[str]) -> None:
    counts = {**counts, "all": sum(counts.values(), Counter())}
    rows = [(kind, *(count[outcome] for outcome in outcomes)) for kind, count in counts.items()]
    print(tabulate(rows, ["kind", *outcomes], "github"), end="\n\n", flush=True)


def selected_score(frame: Any) -> float | None:
    found = fsbench.select(frame, "outcome", jobs=1, quiet=True)
    return found.estimate if found.beats_chance else None


def regression_score(frame: Any) -> float | None:
    """The better r2 of knn on all columns and on the best one, if that is over 0.1."""
    models = [
        make_pipeline(
            SimpleImputer(), StandardScaler(), SelectKBest(f_regression, k=k), KNeighborsRegressor()
        )
        for k in ("all", 1)
    ]
    data, folds = (
        loaded(task="regression", data=frame, target="outcome"),
        KFold(5, shuffle=True, random_state=0),
    )
    best = max(r2_score(data.y, cross_val_predict(model, data.X, data.y, cv=folds)) for model in models)
    return float(best) if best > 0.1 else None


def false_tables(task: str, makers: list[Any], score: Callable[[Any], float | None]) -> None:
    """No measured column relates to the target, so none should both run and beat chance."""
    counts = {make.__name__: Counter[str]() for make in makers}
    for kind, seed, frame in made_up(makers):
        counts[kind]["tables"] += 1
        if loaded(task=task, data=frame, target="outcome").stops:
            counts[kind]["stopped"] += 1
        elif (estimate := score(frame)) is None:
            counts[kind]["ran, found nothing"] += 1
        else:
            counts[kind]["ran and beat chance"] += 1
            print(f"missed: {kind}, seed {seed}, {frame.shape}, estimate {estimate:.3f}", flush=True)
    print_counts(counts, ["tables", "stopped", "ran, found nothing", "ran and beat chance"])


def honest_tables(task: str, makers: list[Any]) -> None:
    counts = {make.__name__: Counter[str]() for make in makers}
    for kind, seed, frame in made_up(makers):
        stops = loaded(task=task, data=frame, target="outcome").stops
        counts[kind].update(tables=1, stopped=bool(stops))
        for stop in stops:
            print(f"false stop: {kind}, seed {seed}, {frame.shape}: {stop.partition('. ')[0]}")
    print_counts(counts, ["tables", "stopped"])


def public_tables(folder: Path, task: str) -> Iterator[tuple[str, dict[str, Any]]]:
    def listed(name: str) -> list[dict[str, str]]:
        with (folder / name).open(encoding="utf-8") as file:
            return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

    corpus = [row for row in listed("CORPUS.tsv") if row["task"] == task]
    for row in corpus:
        source = {"path": row["file"]} if row["file"] else {"use": row["name"]}
        yield row["name"], source | json.loads(row["options"] or "{}")
    for row in listed("INDEX.tsv") if task == "classification" else ():
        path, options = row["path"], dict[str, Any]()
        if path in {one["file"] for one in corpus} or row["features"] == "0":
            continue
        if "golub" in path:
            options = {"transpose": True, "drop": "call", "labels": "other/golub/actual.csv"}
        elif column := re.search(r"col (\d+)", row["target"]):
            options = {"target": int(column[1]) + 1}
        elif path.endswith(".xlsx"):
            options = {"target": "last"}
        yield path, {"path": path, **options, **READING.get(path, {})}


def real_tables(task: str) -> None:
    folder, rows, read, with_copies = Path(os.environ["FSBENCH_DATA"]), [], 0, 0
    for name, options in public_tables(folder, task):
        data = loaded(folder, task, **options)
        read, with_copies = read + 1, with_copies + (data.copies is not None)
        rows += [(name, stop.partition(". ")[0], REAL_FAULTS.get(name, "NONE KNOWN")) for stop in data.stops]
    print(tabulate(rows, ["table", "stop", "real fault"], "github"))
    print(f"\n{read} tables; {len({row[0] for row in rows})} stopped; {with_copies} have copies.\n")


def guard_share(path: Path) -> tuple[float, float]:
    """CPU seconds of one load, in the guards and outside them."""
    inside = [0.0]

    def timed(guard: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start = time.process_time()
            result = guard(*arguments)
            inside[0] += time.process_time() - start
            return result

        return call

    with ExitStack() as stack:
        for module, name in ((assemble, "sort_columns"), (assemble, "screened"), (load, "with_copies_found")):
            stack.enter_context(patch.object(module, name, timed(getattr(module, name))))
        start = time.process_time()
        loaded(path=path, target="class")
        return inside[0], time.process_time() - start - inside[0]


def cost() -> None:
    rows = []
    for shape in (TALL, WIDE):
        for name, digits in (("17 digits", None), ("4 decimals", 4), ("counts", 0)):
            with tempfile.TemporaryDirectory() as folder:
                write_csv(path := Path(folder, "table.csv"), shape, digits)
                guards, rest = np.median([guard_share(path) for _ in range(3)], axis=0)
            rows.append(("{:,} x {:,}".format(*shape), name, rest, guards, f"{guards / rest:.0%}"))
    print(tabulate(rows, ["shape", "CSV", "loading, s", "guards, s", "added"], "github", floatfmt=".2f"))


PARTS: dict[str, Callable[[], None]] = {
    "false": partial(false_tables, "classification", FALSE, selected_score),
    "honest": partial(honest_tables, "classification", HONEST),
    "real": partial(real_tables, "classification"),
    "regression-false": partial(false_tables, "regression", of_numbers.FALSE, regression_score),
    "regression-honest": partial(honest_tables, "regression", of_numbers.HONEST),
    "regression-real": partial(real_tables, "regression"),
    "cost": cost,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
