"""Boards of regression and clustering, and entries that cover only some datasets."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import fsbench
from fsbench.board.agreement import score_faults
from fsbench.board.location import locate
from fsbench.board.reading import open_board
from fsbench.board.results import study_of

QUIETLY = {"jobs": 1, "quiet": True}
UNITS = {"small": 1e-10, "large": 1e5}


def in_order(scores):
    keys = list(scores.columns[:6])
    return scores.astype(dict.fromkeys(keys, str)).sort_values(keys, ignore_index=True)


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """A folder with a suite, its run and its board for each task."""
    root, random = tmp_path_factory.mktemp("tasks"), np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(60, 4)), columns=list("abcd"))
    y = table.a + random.normal(size=60)
    for name, unit in UNITS.items():
        table.assign(y=unit * y).to_csv(root / f"{name}.csv", index=False)
    suites = {
        "regression": {
            "datasets": [{"path": str(root / f"{name}.csv"), "target": "y"} for name in UNITS],
            "selectors": ["variance", "chi2"],
            "regressors": ["ridge"],
            "cv": {"folds": 3},
            "metrics": ["rmse", "r2"],
        },
        "clustering": {"datasets": ["wine"], "selectors": ["variance"], "metrics": ["nmi", "ari"]},
    }
    for task, suite in suites.items():
        (root / f"{task}.yaml").write_text(json.dumps(suite | {"task": task, "sizes": [1, 3]}))
        fsbench.run(root / f"{task}.yaml", root / f"{task}-run", report=False, **QUIETLY)
        fsbench.publish(root / f"{task}-run", root / task)
    return root


@pytest.mark.parametrize(("task", "kind"), [("regression", "regressor"), ("clustering", "clusterer")])
def test_a_board_is_joined_added_to_and_verified(studies, tmp_path, task, kind):
    board = shutil.copytree(studies / task, tmp_path / "board")
    assert f"size,{kind},{kind}_version," in (board / "selectors/variance/scores.csv").read_text()
    options = {"selectors": ["laplacian"], "report": False, **QUIETLY}
    joined = fsbench.run(None, tmp_path / "joined", against=board, data=studies, **options)
    whole = fsbench.run(studies / f"{task}.yaml", tmp_path / "whole", **options)
    shown = fsbench.publish(joined.folder, board).results
    for results in (joined, shown):
        pd.testing.assert_frame_equal(in_order(results.scores), in_order(whole.scores), check_exact=True)
        columns = ["selector", "score"]
        pd.testing.assert_frame_equal(results.leaderboard[columns], whole.leaderboard[columns])
    assert {audit.outcome for audit in fsbench.verify(board, data=studies, **QUIETLY)} == {"reproduced"}


def test_a_board_keeps_what_the_analysis_of_regression_needs(studies):
    shown = study_of(open_board(locate(studies / "regression")))
    original = fsbench.load_results(studies / "regression-run").study
    assert [metric.has_units for metric in shown.metrics] == [True, False]
    assert [one.floor for one in shown.datasets] == [one.floor for one in original.datasets]
    assert shown.datasets[0].floor["r2"] == pytest.approx(-1, abs=0.1)
    assert "chi2 saw the target only as quantile classes" in (studies / "regression/index.html").read_text()


def test_a_board_of_another_task_is_refused(studies, tmp_path):
    with pytest.raises(fsbench.InputError, match="the task is regression here, and clustering on the board"):
        fsbench.dry_run(studies / "regression.yaml", against=studies / "clustering")
    with pytest.raises(fsbench.InputError, match="the task is clustering here"):
        fsbench.publish(studies / "clustering-run", shutil.copytree(studies / "regression", tmp_path / "b"))
    with pytest.raises(fsbench.InputError, match="cv: 2 x all rows here, 1 x all rows on the board"):
        fsbench.dry_run({"cv": {"repeats": 2}}, against=studies / "clustering")


def faults_after(folder, change, exact, honest=lambda scores: scores):
    """The faults in an entry whose scores are changed, against the honest ones."""
    board = open_board(locate(folder))
    entry = board.entries["random"]
    scores = honest(entry.scores)
    claimed, again = (type(entry)(entry.card, entry.fits, one) for one in (change(scores), scores))
    return score_faults(claimed, again, board, exact)[1]


@pytest.mark.parametrize("dataset", UNITS)
@pytest.mark.parametrize(
    ("share", "exact", "caught"),
    [(1e-12, True, False), (1e-6, True, True), (1e-6, False, False), (0.01, False, True)],
)
def test_the_tolerance_for_an_error_does_not_depend_on_its_unit(studies, dataset, share, exact, caught):
    def lower(scores):
        return scores.assign(rmse=scores.rmse * (1 - share * (scores.dataset == dataset)))

    assert bool(faults_after(studies / "regression", lower, exact)) == caught


@pytest.mark.parametrize(("factor", "caught"), [(1 - 1e-12, False), (1e-12, True)])
def test_a_blown_up_fold_may_round_but_not_vanish(studies, factor, caught):
    def blown_up(scores):
        return scores.assign(r2=-1e12)

    faults = faults_after(studies / "regression", lambda s: s.assign(r2=s.r2 * factor), True, blown_up)
    assert bool(faults) == caught


@pytest.mark.parametrize(
    ("moves", "exact", "caught"),
    [
        ((0.005, 0), False, False),
        ((0.005, 0), True, True),
        ((0.02, -0.02), False, True),
        ((0.01, 0.01), False, True),
    ],
)
def test_a_mean_over_starts_may_move_by_its_standard_error_on_another_machine(studies, moves, exact, caught):
    def spread(scores):  # a standard error of 0.0112 for a cell, and 0.0079 for the mean of the two
        return scores.assign(nmi_sd=0.05)

    faults = faults_after(studies / "clustering", lambda s: s.assign(nmi=s.nmi + list(moves)), exact, spread)
    assert bool(faults) == caught


@pytest.mark.parametrize(("field", "named"), [("chance", "chance or test_share"), ("floor", "floor")])
def test_what_a_board_says_of_a_tiny_error_is_checked(studies, tmp_path, mend_terms, field, named):
    board = shutil.copytree(studies / "regression", tmp_path / "board")
    written = json.loads((board / "board.json").read_text())
    written["terms"]["datasets"][0][field]["rmse"] *= 2
    mend_terms(board, json.dumps(written))
    audits = fsbench.verify(board, selectors=["all_features"], data=studies, mark=False, **QUIETLY)
    assert audits[0].faults == [f"what it has as the {named} of small is not what the data gives."]


def test_an_entry_holds_on_a_board_with_more_datasets_but_is_not_ranked_until_it_covers_them(run, tmp_path):
    small, large = tmp_path / "small", tmp_path / "large"
    fsbench.publish(run("wine", selectors=["chi2"]).folder, small)
    fsbench.publish(run("both", datasets=["iris", "wine"]).folder, large)
    shutil.copytree(small / "selectors/chi2", large / "selectors/chi2")

    audits = {audit.selector: audit for audit in fsbench.verify(large, share=1, **QUIETLY)}
    assert (audits["chi2"].outcome, audits["chi2"].cells, audits["chi2"].rerun) == ("self-reported", 6, 3)
    assert (audits["anova"].outcome, audits["anova"].cells) == ("reproduced", 12)
    note = "chi2 covers only 1 of the board's 2 datasets, so it is not ranked."
    assert [line for line in (large / "leaderboard.md").read_text().splitlines() if "chi2" in line] == [
        f"- {note}"
    ]
    assert "chi2 covers only 1" in (large / "index.html").read_text()
    (elsewhere,) = fsbench.verify(large, selectors=["chi2"], datasets=["iris"], **QUIETLY)
    assert (elsewhere.outcome, elsewhere.cells) == ("self-reported", 0)

    options = {"against": large, "report": False, **QUIETLY}
    assert "chi2" not in set(fsbench.run(None, tmp_path / "out", **options).scores.selector)
    completed = fsbench.publish(
        fsbench.run(None, tmp_path / "out", selectors="chi2", **options).folder, large
    )
    assert completed.added == ["chi2"] and "chi2" in set(completed.results.leaderboard.selector)

    shutil.copytree(large / "selectors/anova", small / "selectors/anova")
    assert "not run under the terms" in open_board(locate(small)).faults["anova"]
    shutil.copytree(small / "selectors/random", large / "selectors/random", dirs_exist_ok=True)
    with pytest.raises(fsbench.InputError, match="the entry of random lacks a dataset"):
        fsbench.dry_run(against=large)
