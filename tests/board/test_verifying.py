import json
import shutil

import pandas as pd
import pytest

import fsbench

VERIFY = ("verify", "board", "--jobs", "1")


def raise_a_score(table):
    table.loc[2, "balanced_accuracy"] = str(float(table.loc[2, "balanced_accuracy"]) + 0.01)
    return table


def move_to_another_machine(board, selector):
    card = json.loads((path := board / "selectors" / selector / "entry.json").read_text())
    card["environment"]["processor"] = "Another 9000"
    path.write_text(json.dumps(card))


def test_an_honest_board_is_reproduced_and_marked_until_an_entry_changes(cli, board, forge):
    result = cli(*VERIFY)
    assert result.code == 0, result.out
    assert result.out.count("reproduced") == 5
    for name in ("index.html", "leaderboard.md"):
        assert "reproduced (17% rerun)" in (board / name).read_text()  # one fold of six
    assert "self-reported" not in (board / "leaderboard.md").read_text()

    forge("anova", "scores.csv", raise_a_score)
    result = cli(*VERIFY, "--selector", "anova")
    assert result.code == 1
    assert "1 of 24 balanced_accuracy scores differ" in result.out
    doubted = [
        line for line in (board / "leaderboard.md").read_text().splitlines() if "self-reported" in line
    ]
    assert doubted
    assert all("anova" in line for line in doubted)


@pytest.mark.parametrize("name", ["selectors/anova/scores.csv", "datasets/wine.json", "board.json"])
def test_an_edit_is_caught_by_its_hash(cli, board, name):
    text = (board / name).read_text()
    (board / name).write_text(
        text.replace("0.333", "0.1", 1) if name == "board.json" else text.replace("5", "6", 1)
    )
    assert cli(*VERIFY, "--selector", "anova").code == 1
    assert cli("run", "--against", "board").code == 2


@pytest.mark.parametrize("elsewhere", [False, True])
@pytest.mark.parametrize("selector", ["fcbf", "pca_infogain_components"])
def test_an_edited_score_is_caught_though_its_hash_was_mended(cli, board, forge, selector, elsewhere):
    forge(selector, "scores.csv", raise_a_score)
    if elsewhere:
        move_to_another_machine(board, selector)
    result = cli(*VERIFY, "--selector", selector, "--no-mark")
    assert (result.code, "scores differ" in result.out) == (1, True)


def test_rounding_on_another_machine_is_tolerated_but_not_on_the_same(cli, board, forge):
    def nudge(table):
        return table.assign(log_loss=table["log_loss"].astype(float) + 1e-6)

    forge("anova", "scores.csv", nudge)
    assert cli(*VERIFY, "--selector", "anova", "--no-mark").code == 1
    move_to_another_machine(board, "anova")
    assert cli(*VERIFY, "--selector", "anova", "--no-mark").code == 0


def test_a_doctored_selection_with_true_scores_is_caught_where_it_is_rerun(run, plugin, tmp_path):
    source = """
        class Mine(fsbench.FeatureSelector):
            def fit(self, X, y):
                self.order_ = np.array([12, 6, 9] if len(X) == 118 and {cheat} else [0, 1, 2])
    """
    path = plugin(source.format(cheat=True))
    fsbench.publish(run(plugins=[path], selectors=["mine"]).folder, tmp_path / "board")
    options = {"selectors": ["mine"], "mark": False, "jobs": 1, "quiet": True}
    (unknown,) = fsbench.verify(tmp_path / "board", **options)
    assert (unknown.outcome, unknown.cells, unknown.rerun) == ("self-reported", 6, 0)
    plugin(source.format(cheat=False))
    (caught,) = fsbench.verify(tmp_path / "board", share=1, plugins=[path], **options)
    assert caught.faults == [
        "1 of 3 folds that were rerun give another selection, such as wine, repeat 0, fold 0."
    ]


@pytest.mark.parametrize(
    ("name", "edit", "fault"),
    [
        ("scores.csv", lambda table: table.drop(index=3), "one row for each"),
        ("scores.csv", lambda table: table.replace("wine", "beer"), "no dataset 'beer'"),
        ("selections.csv", lambda table: table.assign(ranking=table["ranking"] + " 99"), "dataset lacks"),
    ],
)
def test_a_malformed_table_is_named(cli, board, forge, name, edit, fault):
    forge("anova", name, edit)
    result = cli(*VERIFY, "--selector", "anova")
    assert result.code == 1
    assert f"selectors/anova/{name}" in result.out
    assert fault in result.out


def test_absent_data_is_asked_for(cli, board, published, tmp_path):
    (tmp_path / "lab.csv").unlink()
    result = cli(*VERIFY, "--selector", "random")
    assert (result.code, "--data" in result.err) == (2, True)
    assert cli(*VERIFY, "--selector", "random", "--no-mark", "--data", published).code == 0


def test_a_rivals_cells_cannot_be_passed_off_as_failed(cli, board, forge):
    forge(
        "anova", "scores.csv", lambda table: table.assign(status="error", balanced_accuracy="", log_loss="")
    )
    result = cli(*VERIFY, "--selector", "anova")
    assert (result.code, "listed as errors run here" in result.out) == (1, True)


def test_a_small_rise_in_every_score_is_caught_on_another_machine(cli, board, forge):
    forge("anova", "scores.csv", lambda table: table.assign(log_loss=table.log_loss.astype(float) - 0.00099))
    move_to_another_machine(board, "anova")
    assert cli(*VERIFY, "--selector", "anova").code == 1


def test_an_edited_page_and_a_removed_entry_are_reported(cli, board):
    (board / "leaderboard.md").write_text("anova wins")
    shutil.rmtree(board / "selectors/fcbf")
    result = cli(*VERIFY, "--selector", "random", "--no-mark")
    assert result.code == 1
    assert "leaderboard.md was edited" in result.out
    assert "selectors/fcbf/entry.json is listed" in result.out


@pytest.mark.parametrize(
    ("old", "new", "code", "message"),
    [
        ('"greater_is_better": true', '"greater_is_better": false', 2, "balanced_accuracy (lower is better)"),
        ("0.333", "0.9", 1, "the chance or test_share of wine is not what the data gives"),
    ],
)
def test_edited_terms_are_caught_though_every_hash_was_mended(
    cli, board, mend_terms, old, new, code, message
):
    mend_terms(board, (board / "board.json").read_text().replace(old, new, 1))
    result = cli(*VERIFY, "--selector", "random")
    assert result.code == code
    assert message in result.out + result.err


def test_twins_files_of_one_name_and_paths_in_a_grid_make_an_honest_board(run, tmp_path, published):
    datasets = []
    for site, rows in (("a", 42), ("b", 36)):
        (tmp_path / site).mkdir()
        pd.read_csv(published / "lab.csv")[:rows].to_csv(tmp_path / site / "data.csv", index=False)
        datasets.append({"name": site, "path": tmp_path / site / "data.csv", "target": "kind"})
    varied = {"use": lambda X, y, note: X[0], "name": "mine", "grid": {"note": ["/home/someone/prior.csv"]}}
    results = run(datasets=datasets, selectors=["anova", {"use": "anova", "name": "twin"}, varied])
    fsbench.publish(results.folder, tmp_path / "board")
    assert not [
        path for path in (tmp_path / "board").rglob("*.*") if "someone" in f"{path}{path.read_text()}"
    ]
    findings = fsbench.verify(tmp_path / "board", data=tmp_path, jobs=1, quiet=True, mark=False)
    assert {one.selector for one in findings if one.outcome == "reproduced"} >= {"anova", "twin"}
    assert not any(one.faults for one in findings)
