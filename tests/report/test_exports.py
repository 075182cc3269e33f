import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from simulated_study import FAILURE_COLUMNS, simulated_study

import fsbench
from fsbench.analysis.failures import grouped_by_cause
from fsbench.cli.failures import failure_summary
from fsbench.privacy import without_paths
from fsbench.report import paper
from fsbench.report.escaping import markdown
from fsbench.report.exports import write_exports
from fsbench.report.page import render_report
from fsbench.report.protocol import methods_paragraph
from fsbench.report.results import Results

PLUGIN = """
import fsbench

class Spread(fsbench.FeatureSelector):
    def fit(self, X, y):
        if X.shape[1] > 4:
            open(__file__ + ".missing")
        self.scores_ = X.max(axis=0)
        return self

@fsbench.hookimpl
def fsbench_selectors():
    return {"spread": Spread}
"""


@pytest.fixture(scope="module")
def packs(awkward_study, tmp_path_factory):
    results = Results(awkward_study, tmp_path_factory.mktemp("packs"))
    paper.run_pack(results).write(results.folder / "all")
    paper.focus_pack(results, results.focus("a_b%c&d#e")).write(results.folder / "focus")
    return results.folder


@pytest.mark.parametrize("pack", ["all", "focus"])
def test_latex_compiles_with_awkward_names(packs, program, pack):
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "summary.tex"]
    done = subprocess.run(command, cwd=packs / pack, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert r"a\_b\%c\&d\#e" in (packs / pack / "methods.tex").read_text(encoding="utf-8")


def test_figures_and_json(packs, awkward_study):
    ranked = {selector.name for selector in awkward_study.selectors[:-1]}
    for name in ("critical_difference", "pairwise", "score_by_size", "score_by_stability", "score_by_time"):
        assert (packs / "all" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert "a_b%c&d#e" in set(ElementTree.parse(packs / "all" / f"{name}.svg").getroot().itertext())
    for name, label in (("score_by_size", "constructor"), ("pairwise", "__proto__")):
        assert label in set(ElementTree.parse(packs / "all" / f"{name}.svg").getroot().itertext())
    assert set(json.loads((packs / "all" / "results.json").read_bytes())["mean_ranks"]) == ranked


def test_names_are_not_formulas_or_markup(awkward_study, tmp_path):
    results = Results(awkward_study, tmp_path)
    write_exports(results, report=False)
    assert "'@SUM(A1)" in set(pd.read_csv(tmp_path / "selections.csv")["feature"])
    assert not pd.read_csv(tmp_path / "leaderboard.csv")["selector"].str.startswith("=").any()
    assert "<img" not in (tmp_path / "leaderboard.md").read_text(encoding="utf-8").replace("\\<", "")
    assert "<img" not in results._repr_html_() and "<table" in results._repr_html_()
    assert markdown("a|b *c* x_y") == r"a\|b \*c\* x_y"


def test_stale_files_go_and_the_users_stay(tmp_path):
    study = simulated_study({"a": 0.1}, 2)
    failed = pd.DataFrame(
        [["data_0", 0, "0", "a", "", "", "error", "why", "trace", ""]], columns=FAILURE_COLUMNS
    )
    write_exports(Results(replace(study, failures=failed), tmp_path), report=False)
    assert list(pd.read_csv(tmp_path / "failures.csv")["traceback"]) == ["trace"]
    write_exports(Results(study, tmp_path), report=False)
    assert not (tmp_path / "failures.csv").exists()

    pack = paper.Pack("t", [], "", [], [], {"old": failed}, {})
    pack.write(tmp_path / "pack")
    (tmp_path / "pack" / "mine.tex").touch()
    replace(pack, frames={}).write(tmp_path / "pack")
    assert (tmp_path / "pack" / "mine.tex").exists() and not (tmp_path / "pack" / "old.csv").exists()


def test_tables_alone_import_nothing_heavy(tmp_path):
    script = (
        "import sys, pathlib, simulated_study as s\n"
        "from fsbench.report import exports, results\n"
        "r = results.Results(s.simulated_study({'a': 0.1, 'b': 0}, 12), pathlib.Path(sys.argv[1]))\n"
        "exports.write_exports(r, False); r.summary()\n"
        "print({'jinja2', 'vl_convert', 'altair', 'scipy.stats', 'sklearn'} & set(sys.modules))"
    )
    benchmarks = Path(__file__).parents[2] / "benchmarks"
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path], cwd=benchmarks).strip() == b"set()"
    )


def test_report_needs_neither_data_nor_plugins_and_names_no_path(cli, tmp_path):
    (tmp_path / "work").mkdir()
    (plugin := tmp_path / "work" / "mine.py").write_text(PLUGIN)
    suite = {"plugins": [str(plugin)], "datasets": ["iris", "wine"], "selectors": ["anova", "spread"]}
    run = fsbench.run(
        suite | {"classifiers": ["knn"], "cv": {"folds": 3}}, "run", jobs=1, report=False, quiet=True
    )
    assert str(tmp_path) in run.failures["cause"][0]
    assert list(run.classifiers["classifier"]) == ["knn"]
    assert run.predictions("iris", "anova", 2, classifier="knn").equals(
        run.predictions("iris", "anova", 2, "knn")
    )
    with pytest.raises(TypeError, match="size and classifier"):
        run.predictions("iris", "anova", 2, regressor="knn")
    before = Path("run/leaderboard.csv").read_bytes()
    Path("moved").mkdir()
    shutil.copy("run/store.sqlite", "moved")
    shutil.rmtree(plugin.parent)

    done = cli("report", "moved", "--focus", "anova")
    assert done.code == 0 and "anova against each rival" in done.out
    assert Path("moved/leaderboard.csv").read_bytes() == before
    page = Path("moved/report.html").read_text(encoding="utf-8")
    assert "mine.py.missing" in page and tmp_path.name not in page
    methods = Path("moved/focus_anova/methods.tex").read_text()
    assert "stratified 3-fold cross-validation" in methods and "12 failed" in methods
    for arguments in (["moved", "--focus", "anov"], ["moved", "--control", "nobody"], ["absent"]):
        assert cli("report", *arguments).code == 2


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("no file '/home/ann/data/x.csv' here", "no file '.../x.csv' here"),
        (r"C:\Users\Ann Lee\w.npy", ".../w.npy"),
        ("cache=/home/ann, then ~/a/b.txt", "cache=... then .../b.txt"),
        ("file:///home/ann/p.py", ".../p.py"),
        ("see https://example.org/a/b.csv, W/T/L or 1/2", "see https://example.org/a/b.csv, W/T/L or 1/2"),
    ],
)
def test_paths_are_cut(text, shown):
    assert without_paths(text) == shown


def test_the_methods_paragraph_follows_the_protocol():
    study = simulated_study(
        {"a": 0.1, "b": 0}, 3, folds=4, repeats=2, analysis={"posthoc": "nemenyi", "alpha": 0.1}
    )
    study = replace(study, suite={**study.suite, "scale": False})
    paragraph = methods_paragraph(Results(study, Path()).analysis)
    for fact in ("4-fold cross-validation, repeated 2 times", "size 1, 2 and 5", "Nemenyi", "10% level"):
        assert fact in paragraph
    assert "standardisation" not in paragraph


def test_every_output_takes_the_word_for_a_model_from_the_study(tmp_path):
    study = simulated_study({"a": 0.1, "b": 0}, 3)
    study.scores.loc[0, "status"] = "error"
    step = ["data_0", 0, "0", "a", "1", "knn", "error", "why", "", ""]
    study = replace(
        study,
        model_kind="regressor",
        datasets=tuple(replace(dataset, classes=()) for dataset in study.datasets),
        failures=pd.DataFrame([step], columns=FAILURE_COLUMNS),
    )
    results = Results(study, tmp_path)
    write_exports(results, True, results.focus("a"))
    paper.run_pack(results).write(tmp_path / "export")
    paper.focus_pack(results, results.focus("a")).write(tmp_path / "focus")
    assert list(pd.read_csv(tmp_path / "export/regressors.csv")["regressor"]) == ["naive_bayes", "knn"]
    assert results.regressors is results.models and not hasattr(results, "classifiers")
    assert "--regressor knn" in failure_summary(study, [])
    for path in tmp_path.rglob("*"):
        if path.suffix in (".csv", ".md", ".tex", ".json", ".html"):
            assert not re.search("classifier|by stratified", path.read_text(encoding="utf-8"), re.I), (
                path.name
            )
    assert "classes" not in (tmp_path / "export/datasets.tex").read_text(encoding="utf-8")


def test_failures_are_grouped_by_culprit_and_by_cause_without_its_figures():
    steps = [("forest", "", "9 rows"), ("a", "forest", "7 rows"), ("b", "forest", "12 rows"), ("a", "", "no")]
    failures = pd.DataFrame(steps, columns=["selector", "model", "cause"]).assign(status="error")
    groups = [list(group["culprit"]) for group in grouped_by_cause(failures)]
    assert groups == [["forest", "forest"], ["forest"], ["a"]]


def test_the_large_report_is_under_10_mb():
    skills = {f"selector_{index}": skill for index, skill in enumerate(np.linspace(0, 0.1, 35))}
    study = simulated_study(
        skills, 30, sizes=(1, 2, 5, 10, 20, 50, 100), classifiers="abcde", folds=2, features=150
    )
    assert len(render_report(Results(study, Path())).encode()) < 10e6
