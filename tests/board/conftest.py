import json
import shutil

import numpy as np
import pandas as pd
import pytest

import fsbench
from fsbench.board.cards import terms_hashes
from fsbench.board.location import file_hash


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A finished run with every kind of selector and a pooled dataset, and the board made from it."""
    root = tmp_path_factory.mktemp("private_study")
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(42, 5)).round(6), columns=["=a", "b", "c", "d", "e"])
    table["kind"] = ["common", "usual"] * 20 + ["rare"] * 2
    table["b"] += 2.0 * (table["kind"] == "usual")
    table.to_csv(root / "lab.csv", index=False)
    (root / "suite.yaml").write_text(
        f"name: small\nseed: 4\ndatasets: [wine, {{path: {root / 'lab.csv'}, target: kind}}]\n"
        "selectors: [anova, fcbf, pca_infogain_components]\n"
        "classifiers: [naive_bayes, {use: tree, params: {max_depth: 2}}]\n"
        "sizes: [1, 3, auto]\ncv: {folds: 3}\nmetrics: [balanced_accuracy, log_loss]\n"
    )
    fsbench.run(root / "suite.yaml", root / "run", jobs=1, report=False, quiet=True)
    fsbench.publish(root / "run", root / "board")
    return root


@pytest.fixture
def board(published, tmp_path):
    """A copy of that board, in a working folder that also has its data file."""
    shutil.copy(published / "lab.csv", tmp_path)
    return shutil.copytree(published / "board", tmp_path / "board")


@pytest.fixture
def forge(board):
    """Change one of an entry's tables, and mend its hash as a forger would."""

    def change(selector, name, edit):
        home = board / "selectors" / selector
        table = pd.read_csv(home / name, dtype=str, na_filter=False)
        edit(table).to_csv(home / name, index=False)
        card = json.loads((home / "entry.json").read_text())
        card["files"][name] = file_hash((home / name).read_bytes())
        (home / "entry.json").write_text(json.dumps(card))

    return change


@pytest.fixture
def mend_terms():
    """Give a board this board.json, and its entries the hashes that go with it."""

    def change(board, text):
        (board / "board.json").write_text(text)
        hashes = terms_hashes(json.loads(text)["terms"])
        for path in board.glob("selectors/*/entry.json"):
            path.write_text(json.dumps(json.loads(path.read_text()) | {"terms": hashes}))

    return change
