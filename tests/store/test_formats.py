"""Each released format has a small store and board here, which must always open whole. Never rewrite one."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import sklearn

import fsbench
from fsbench.board import cards
from fsbench.board.location import locate
from fsbench.board.reading import open_board
from fsbench.board.results import study_of
from fsbench.store import database
from fsbench.store.migration import from_format_1

FORMATS = Path(__file__).parent / "formats"
OTHER_TASKS = ["2/regression", "2/clustering"]
QUIETLY = {"jobs": 1, "quiet": True}


def comparable(scores):
    keys = list(scores.columns[:6])  # the last is the task's word for a model
    table = scores.astype(dict.fromkeys([*keys, "status"], str) | {"n_features": int})
    return table.sort_values(keys, ignore_index=True)


def as_released(version):
    return comparable(pd.read_csv(FORMATS / str(version) / "scores.csv"))


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def query(folder, statement):
    with closing(sqlite3.connect(folder / "store.sqlite")) as store:
        return store.execute(statement).fetchall()


@pytest.fixture
def old_run(tmp_path, version):
    return shutil.copytree(FORMATS / str(version) / "run", tmp_path / "run")


@pytest.mark.parametrize("version", range(1, database.FORMAT_VERSION + 1))
def test_a_store_opens_whole(cli, old_run, version):
    results = fsbench.load_results(old_run)
    pd.testing.assert_frame_equal(comparable(results.scores), as_released(version))
    assert set(results.failures.cause) == {"RuntimeError: too few rows"}
    assert len(results.predictions("iris", "anova", 2, "naive_bayes")) == 150
    assert (
        results.selections.query("selector == 'anova' and rank == 1").feature.iloc[0] == "petal length (cm)"
    )
    assert cli("report", old_run).code == 0
    assert cli("publish", old_run, "--to", "board").code == 0


@pytest.mark.parametrize("version", range(1, cards.FORMAT_VERSION + 1))
def test_a_board_is_joined_and_verified(tmp_path, version):
    board = FORMATS / str(version) / "board"
    joined = fsbench.run(None, tmp_path / "out", against=board, selectors=["chi2"], report=False, quiet=True)
    pd.testing.assert_frame_equal(comparable(joined.scores.query("selector != 'chi2'")), as_released(version))
    findings = fsbench.verify(board, selectors=["anova", "random"], share=1, mark=False, **QUIETLY)
    assert [finding.outcome for finding in findings] == ["reproduced"] * 2


@pytest.mark.parametrize(
    ("version", "dataset", "model", "rows"),
    [("2/regression", "diabetes", "ridge", 442), ("2/clustering", "iris", "kmeans", 150)],
)
def test_a_store_of_another_task_opens_whole(old_run, version, dataset, model, rows):
    results = fsbench.load_results(old_run)
    pd.testing.assert_frame_equal(comparable(results.scores), as_released(version))
    assert results.predictions(dataset, "variance", 2, model).row.nunique() == rows


@pytest.mark.parametrize("version", OTHER_TASKS)
def test_a_board_of_another_task_opens_whole_and_is_verified(version):
    folder = FORMATS / version / "board"
    board = open_board(locate(folder))
    shown = fsbench.Results(study_of(board), folder)
    pd.testing.assert_frame_equal(comparable(shown.scores), as_released(version))
    audits = fsbench.verify(folder, selectors=["random", "all_features"], share=1, mark=False, **QUIETLY)
    assert [audit.faults for audit in audits] == [[], []]
    by_this_release = (
        board.common_versions().get("kmeans", "").endswith(sklearn.__version__.rsplit(".", 1)[0])
    )
    if version == "2/regression" or by_this_release:
        assert [audit.outcome for audit in audits] == ["reproduced"] * 2


def test_no_file_names_a_folder():
    folder = re.compile(rb'"/\w+/|/(tmp|home|root|Users)/')
    assert not [name for name, content in files(FORMATS).items() if folder.search(content)]


def test_a_board_of_format_1_gains_an_entry_and_loses_nothing(tmp_path):
    board = shutil.copytree(FORMATS / "1/board", tmp_path / "board")
    fsbench.verify(board, selectors=["anova"], **QUIETLY)
    before = files(board)
    joined = fsbench.run(None, tmp_path / "out", against=board, selectors=["chi2"], report=False, **QUIETLY)
    published = fsbench.publish(joined.folder, board)
    assert published.added == ["chi2"]
    changed = {name for name, content in before.items() if files(board)[name] != content}
    assert changed == {"index.html", "leaderboard.md", "contents.json"}
    pd.testing.assert_frame_equal(comparable(published.results.scores), comparable(joined.scores))
    assert published.results.provenance["anova"].startswith("reproduced")
    assert [audit.outcome for audit in fsbench.verify(board, selectors=["chi2"], **QUIETLY)] == ["reproduced"]


def test_edited_terms_of_format_1_void_its_entries(tmp_path):
    board = shutil.copytree(FORMATS / "1/board", tmp_path / "board")
    (board / "board.json").write_text((board / "board.json").read_text().replace("0.3333", "0.1"))
    opened = open_board(locate(board))
    assert not opened.entries and "not run under the terms" in opened.faults["anova"]


@pytest.mark.parametrize("version", [1])
def test_a_run_that_joined_a_board_of_format_1_is_published(old_run):
    ((description,),) = query(old_run, "SELECT description FROM study")
    study, card = json.loads(description), (FORMATS / "1/board/selectors/anova/entry.json").read_text()
    study["selectors"][0]["origin"] = {
        "label": "self-reported",
        "reproduced": False,
        "card": json.loads(card),
    }
    with closing(sqlite3.connect(old_run / "store.sqlite", isolation_level=None)) as store:
        store.execute("UPDATE study SET description = ?", (json.dumps(study),))
    shown = fsbench.publish(old_run, old_run.parent / "board").results
    pd.testing.assert_frame_equal(comparable(shown.scores), as_released(1))


@pytest.mark.parametrize("version", [1])
def test_reading_a_store_of_format_1_leaves_it_as_it_is(old_run):
    before = files(old_run)
    (old_run / "store.sqlite").chmod(0o444)
    old_run.chmod(0o555)
    try:
        pd.testing.assert_frame_equal(comparable(fsbench.load_results(old_run).scores), as_released(1))
        assert "would run" in fsbench.dry_run({"datasets": "iris", "selectors": "anova"}, old_run)
    finally:
        old_run.chmod(0o755)
    assert files(old_run) == before


@pytest.mark.parametrize("version", [1])
def test_a_run_migrates_a_store_in_place_and_keeps_its_results(run, old_run):
    tables = ("keys", "runs", "datasets", "folds", "pools", "selections", "cells", "predictions")
    before = {table: query(old_run, f"SELECT * FROM {table}") for table in tables}
    migrated, new = run("run", task="regression"), run("new", task="regression")
    pd.testing.assert_frame_equal(migrated.scores, new.scores)
    assert query(old_run, "PRAGMA user_version") == [(database.FORMAT_VERSION,)]
    for table, rows in before.items():
        assert set(rows) <= {row[: len(rows[0])] for row in query(old_run, f"SELECT * FROM {table}")}, table
    columns = (
        'SELECT m.name, c.cid, c.name, c.type, c."notnull", c.pk '
        "FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c ORDER BY 1, 2"
    )
    assert query(old_run, columns) == query(new.folder, columns)


@pytest.mark.parametrize("version", [1])
def test_a_reader_copes_with_a_store_that_a_run_has_just_migrated(old_run):
    reader = sqlite3.connect(old_run / "store.sqlite")
    database.Store(old_run, create=True).close()
    with closing(from_format_1(reader, in_place=False)) as copy:
        assert copy.execute("SELECT * FROM study").fetchall() == query(old_run, "SELECT * FROM study")


@pytest.mark.parametrize("version", [1])
def test_a_newer_or_a_damaged_store_is_named(run, old_run):
    with closing(sqlite3.connect(old_run / "store.sqlite", isolation_level=None)) as store:
        store.execute("UPDATE study SET description = 'garbage'")
        before = (old_run / "store.sqlite").read_bytes()
        for attempt in (lambda: fsbench.load_results(old_run), lambda: run("run")):
            with pytest.raises(fsbench.InputError, match="damaged"):
                attempt()
        assert (old_run / "store.sqlite").read_bytes() == before
        store.execute("PRAGMA user_version = 99")
    with pytest.raises(fsbench.InputError, match="Upgrade fsbench"):
        fsbench.load_results(old_run)
