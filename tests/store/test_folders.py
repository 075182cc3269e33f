"""A folder is never shared by accident, and a damaged store is named as such."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sklearn.datasets import load_wine

import fsbench

SUITE = "datasets: [{}]\nselectors: [anova]\nclassifiers: [naive_bayes]\nsizes: [1]\ncv: {{folds: 2}}\n"
QUICK = ["--no-report", "--jobs", 1]
SELECT = [
    "--target",
    "target",
    "--selector",
    "anova",
    "--classifier",
    "knn",
    "--folds",
    2,
    "--repeats",
    1,
    *QUICK,
]


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


def wine(columns):
    return load_wine(as_frame=True).frame.iloc[:, [*columns, -1]].to_csv(index=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    ("command", "name", "texts", "options", "folder"),
    [
        ("select", "data.csv", [wine([0, 6]), wine([9, 12])], SELECT, "results/data-select"),
        ("run", "suite.yaml", [SUITE.format("wine"), SUITE.format("iris")], QUICK, "results/suite"),
    ],
    ids=["select", "run"],
)
def test_a_default_folder_belongs_to_one_file(cli, tmp_path, command, name, texts, options, folder):
    write(f"a/{name}", texts[0])
    write(f"b/{name}", texts[1])
    assert cli(command, f"a/{name}", *options).code == 0
    before = contents(folder)
    refused = cli(command, f"b/{name}", *options)
    assert refused.code == 2 and f"results for {Path('a', name)}" in refused.err
    assert contents(folder) == before

    assert "already stored" in cli(command, tmp_path / "a" / name, *options).err
    write(f"a/{name}", texts[1])
    assert cli(command, f"a/{name}", *options).code == 0
    assert contents(folder)["scores.csv"] != before["scores.csv"]
    assert cli(command, f"b/{name}", *options, "--out", folder).code == 0
    assert cli(command, f"a/{name}", *options).code == 2


@pytest.mark.parametrize("order", [1, -1])
def test_run_and_select_refuse_each_others_folders(cli, order):
    write("data.csv", wine([0, 6]))
    write("suite.yaml", SUITE.format("wine"))
    first, second = [["run", "suite.yaml", *QUICK], ["select", "data.csv", *SELECT]][::order]
    assert cli(*first, "--out", "out").code == 0
    for _ in ("with its owner recorded", "and without"):
        before = contents("out")
        refused = cli(*second, "--out", "out")
        assert refused.code == 2 and f"`fsbench {first[0]}`" in refused.err
        assert contents("out") == before
        Path("out/.owner").unlink(missing_ok=True)


def overwrite_pages(path):
    content = path.read_bytes()
    path.write_bytes(content[:8192] + b"\xff" * (len(content) - 8192))


def cut_short(path):
    path.write_bytes(path.read_bytes()[:20_000])


def changed_by(statement):
    def change(path):
        with closing(sqlite3.connect(path)) as db:
            db.executescript(statement)

    return change


def test_every_command_names_a_damaged_store(cli):
    """For an outside selector, planning reads the store too."""
    write("suite.yaml", SUITE.format("wine").replace("anova", "'sklearn.feature_selection:f_classif'"))
    assert cli("run", "suite.yaml", "--out", "sound", *QUICK).code == 0
    run = ["run", "suite.yaml", "--out", "out", *QUICK]
    reading = [["report", "out"], ["publish", "out", "--to", "board"]]
    for damage, commands in (
        (overwrite_pages, [*reading, [*run, "--dry-run"], run]),
        (cut_short, [*reading, [*run, "--dry-run"], run]),
        (changed_by("DROP TABLE cells"), [*reading, [*run, "--dry-run"], run]),
        (changed_by("UPDATE cells SET status = 1, failure = '{'"), [*reading, [*run, "--dry-run"], run]),
        (changed_by("UPDATE study SET description = '{}'"), reading),
        (changed_by("UPDATE selections SET ranking = x'010203'"), reading),
    ):
        for command in commands:
            shutil.rmtree("out", ignore_errors=True)
            damage(shutil.copytree("sound", Path("out")) / "store.sqlite")
            result = cli(*command)
            assert result.code == 2 and "damaged" in result.err and "--out" in result.err, (command, result)


def test_a_run_that_was_killed_before_it_made_its_tables_is_resumed(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/store.sqlite").touch()
    with pytest.raises(fsbench.InputError, match="stopped before it began"):
        fsbench.load_results(tmp_path / "out")
    assert run().scores.equals(run("fresh").scores)
