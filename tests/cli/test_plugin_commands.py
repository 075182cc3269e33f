"""`fsbench new-plugin`, `fsbench check` and the tutorial, used as an author would."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"
PLUGIN = """
import fsbench

class Spread(fsbench.FeatureSelector):
    def fit(self, X, y):
        print("chatter")
        self.scores_ = {}

@fsbench.hookimpl
def fsbench_selectors():
    return dict(spread=Spread)
"""


def test_a_new_plugin_installs_passes_its_tests_and_reaches_a_leaderboard(cli, tmp_path):
    assert cli("new-plugin", "Median-Gap").code == 0
    package, site = tmp_path / "Median-Gap", tmp_path / "site"

    def python(*arguments):
        command, env = [sys.executable, "-m", *map(str, arguments)], os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(command, cwd=package, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    python("pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--target", site, ".")
    assert "2 passed" in python("pytest")
    assert "All checks passed" in python("fsbench", "check", "src/median_gap/__init__.py")
    assert "median_gap" in python("fsbench", "run", "suite.yaml", "--no-report", "--jobs", 1)
    scores = pd.read_csv(package / "results/median_gap/scores.csv").groupby("selector")["balanced_accuracy"]
    assert scores.mean()["median_gap"] > scores.mean()["random"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("task", "metric"), [("regression", "r2"), ("clustering", "nmi")])
def test_a_new_plugin_for_another_task_passes_its_tests_and_runs(cli, tmp_path, monkeypatch, task, metric):
    name = f"for_{task}"
    assert cli("new-plugin", name, "--task", task).code == 0
    monkeypatch.syspath_prepend(tmp_path / name / "src")
    written = runpy.run_path(f"{name}/tests/test_{name}.py")
    del sys.modules[name]
    first, second = (value for key, value in written.items() if key.startswith("test_"))
    first()
    second()
    options = ("--plugin", f"{name}/src/{name}/__init__.py", "--no-report", "--jobs", 1)
    assert cli("run", f"{name}/suite.yaml", *options).code == 0
    scores = pd.read_csv(f"results/{name}/scores.csv").groupby("selector")[metric].mean()
    assert scores[name] > scores["random"]


def test_an_unknown_task_is_refused(cli, tmp_path):
    assert "Did you mean 'regression'" in cli("new-plugin", "mine", "--task", "regresion").err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("2fast", "Start with a letter"),
        ("my selector", "cannot name a package"),
        ("anova", "registered already"),
        ("json", "Try json_selector"),
        ("numpy", "Try numpy_selector"),
        ("lambda", "keyword"),
    ],
)
def test_a_name_that_cannot_work_is_refused(cli, tmp_path, name, message):
    result = cli("new-plugin", name)
    assert result.code == 2 and message in result.err
    assert not list(tmp_path.iterdir())


def test_an_existing_folder_is_left_alone(cli, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/README.md").write_text("my work")
    assert cli("new-plugin", "mine").code == 2
    assert (tmp_path / "mine/README.md").read_text() == "my work"


def test_check_exits_with_0_for_a_sound_file_and_1_for_a_fault(cli):
    Path("mine.py").write_text(PLUGIN.format("X.max(axis=0) - X.min(axis=0)"))
    result = cli("check", "mine.py")
    assert result.code == 0 and "selector spread" in result.out and "chatter" not in result.out
    assert cli("check", "ensemble", "--params", "{selectors: [spread]}", "--plugin", "mine.py").code == 0
    Path("mine.py").write_text(PLUGIN.format("X.spread()"))
    result = cli("check", "mine.py")
    assert result.code == 1 and "AttributeError at mine.py:7" in result.out and "1 check failed" in result.out


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("anova", "selector anova"),
        ("knn", "classifier knn"),
        ("sklearn.feature_selection:f_classif", "selector sklearn"),
        ("sklearn.naive_bayes:GaussianNB", "classifier sklearn"),
        ("sklearn.linear_model:LinearRegression", "regressor sklearn"),
        ("sklearn.cluster:AgglomerativeClustering", "clusterer sklearn"),
    ],
)
def test_check_takes_names_and_import_paths(cli, name, heading):
    result = cli("check", name)
    assert result.code == 0 and result.out.startswith(heading)


def test_check_takes_every_kind_of_a_name_or_that_of_one_task(cli):
    def headings(*arguments):
        return re.findall(r"^(\w+) knn", cli("check", "knn", *arguments).out, re.MULTILINE)

    assert headings() == ["classifier", "regressor"]
    assert headings("--task", "regression") == ["regressor"]
    lines = cli("check", "variance", "--task", "clustering").out.splitlines()[1:-1]
    assert len(lines) > 5 and all(line.endswith(" in clustering") for line in lines)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["anovva"], "Did you mean 'anova'"),
        (["absent.py"], "cannot read the plugin file"),
        (["./"], "is a folder"),
        (["empty.py"], "def fsbench_selectors"),
        (["unfinished.py"], "SyntaxError"),
        (["knn", "--params", "k=3"], "takes a mapping"),
        (["knn", "--params", "{neighbors: 3}"], "Did you mean 'n_neighbors'"),
        (["knn", "--params", "{n_neighbors: 0}"], "n_neighbors must be"),
        (["knn", "--task", "clustering"], "knn has no selector or clusterer"),
        (["knn", "--task", "regresion"], "Did you mean 'regression'"),
        (["anova", "--task", "clustering"], "no form for clustering"),
        (["svm", "--params", "{epsilon: 0.2}"], "name it with --task"),
    ],
)
def test_check_refuses_bad_input(cli, arguments, message):
    Path("empty.py").write_text("import fsbench")
    Path("unfinished.py").write_text("def fit(")
    result = cli("check", *arguments)
    assert result.code == 2 and message in result.err


def test_the_tutorial_runs(cli):
    """A block that starts with a file's name is saved under it, and each line that starts with $ is run."""
    commands = 0
    manual = "".join((DOCS / page).read_text("utf-8") for page in ("plugins.md", "outside-selectors.md"))
    for block in re.findall(r"^```\w+\n(.*?)^```", manual, re.DOTALL | re.MULTILINE):
        if named := re.match(r"# (\w+\.(py|yaml))\n", block):
            Path(named[1]).write_text(block)
        for command in re.findall(r"^\$ fsbench (.*)", block, re.MULTILINE):
            result = cli(*shlex.split(command), *["--no-report", "--jobs", 1] * command.startswith("run"))
            assert result.code == 0 and "warning" not in result.out, result.out + result.err
            commands += 1
    assert commands >= 9
    assert "class_gap" in set(pd.read_csv("results/first/leaderboard.csv")["selector"])
    scores = pd.read_csv("results/hooks/scores.csv")
    assert set(scores["dataset"]) == {"moons", "blobs:4"} and set(scores["classifier"]) == {"centroid"}
    assert scores[["brier", "kappa"]].notna().all(axis=None)
    numbers, clusters = (pd.read_csv(f"results/{name}/scores.csv") for name in ("numbers", "clusters"))
    assert set(numbers["regressor"]) == {"line"} and numbers[["r2", "worst_error"]].notna().all(axis=None)
    assert set(clusters["clusterer"]) == {"ward", "kmeans"} and clusters["purity"].between(1 / 3, 1).all()
    assert set(numbers["status"]) == set(clusters["status"]) == {"ok"}
    subprocess.run([sys.executable, "-m", "pytest", "-q", "test_class_gap.py"], check=True)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("time.sleep(600)", "ran past the timeout of 3 s"),
        ("os.abort()", "was ended by signal 6"),
        ("os._exit(0)", "ended its process"),
    ],
)
def test_check_names_the_check_that_hangs_or_crashes_and_goes_on_to_the_next_method(
    cli, plugin, fault, cause
):
    path = plugin(f"""
        class Faulty(fsbench.FeatureSelector):
            def fit(self, X, y):
                if X.shape[1] > X.shape[0]:
                    {fault}
                self.scores_ = np.ptp([X[y == code].mean(axis=0) for code in np.unique(y)], axis=0)

        class Sound(fsbench.FeatureSelector):
            def fit(self, X, y):
                self.scores_ = np.ptp([X[y == code].mean(axis=0) for code in np.unique(y)], axis=0)
    """)
    result = cli("check", path, "--timeout", 3 if "sleep" in fault else 60)
    assert result.code == 1 and "1 check failed" in result.out
    assert f"FAILED   wide table: it {cause}" in result.out
    assert "ok       wide table" in result.out.partition("selector sound")[2]


def test_check_ends_when_a_file_hangs_as_it_is_imported(cli, plugin):
    result = cli("check", plugin("time.sleep(600)"), "--timeout", 0.2)
    assert result.code == 1 and "FAILED   import: it ran past" in result.out
