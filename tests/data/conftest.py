from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fsbench.data.load import load_dataset
from fsbench.data.spec import DatasetSpec
from fsbench.tasks.by_name import TASKS


@pytest.fixture
def load(tmp_path):
    """Load a dataset from its options. Paths are relative to the test's folder."""
    return lambda seed=0, task="classification", **options: load_dataset(
        DatasetSpec.model_validate(options), tmp_path, seed, TASKS[task]
    )


@pytest.fixture
def read(tmp_path, load):
    """Save text or bytes as a file, and load it."""

    def save_and_load(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path=name, **options)

    return save_and_load


@pytest.fixture
def files():
    """The folder of small, made-up files."""
    return Path(__file__).parent / "files"


@pytest.fixture
def as_rows():
    """A dataset as rows of plain values, with None where one is missing and the label last."""

    def convert(data):
        X = data.X if isinstance(data.X, np.ndarray) else data.X.toarray()

        def value(column, x):
            return None if x != x else data.categories[column][int(x)] if column in data.categories else x

        return [
            [*(value(column, x) for column, x in enumerate(row)), data.task.classes[label]]
            for row, label in zip(X.tolist(), data.y, strict=True)
        ]

    return convert


@pytest.fixture
def base():
    """A clean table of 60 rows, sorted by its label."""
    rng = np.random.default_rng(0)
    return pd.DataFrame({"a": rng.normal(size=60), "b": rng.normal(size=60), "kind": ["x"] * 30 + ["y"] * 30})


@pytest.fixture
def with_columns(read, base):
    """Load that table from a file, with these columns added or replaced."""

    def load(columns, **options):
        return read(base.assign(**columns).to_csv(index=False), **{"target": "kind", **options})

    return load
