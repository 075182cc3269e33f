"""One message lists every cause, its advice works as typed, and an override stands beside the verdict."""

import json
import re
import shlex
from pathlib import Path

import pytest

import fsbench

QUICK = ["--selectors", "anova", "--classifiers", "knn", "--repeats", 1, "--folds", 5, "--jobs", 1]
WORD = r"(?:'[^']*'|[^\s,']*[^\s,.'])"


def advice(message):
    """Each set of flags that a message offers."""
    return [
        shlex.split(flags) for flags in re.findall(rf"--\w+ {WORD}(?: --groups-pattern {WORD})?", message)
    ]


@pytest.mark.parametrize(
    ("file", "target", "offered"),
    [
        ("replicates.csv", "label", ["--groups", "--groups"]),
        ("numeric_id.csv", "label", ["--drop", "--keep"]),
        ("drifting.csv", "label", ["--time", "--groups"]),
        ("zero_copy.csv", "label", ["--drop", "--keep"]),
        ("threshold_copy.csv", "label", ["--drop", "--keep"]),
        ("one_stray_label.csv", "y", ["--missing", "--categorical"]),
        ("plink_minus9.raw", "PHENOTYPE", ["--missing", "--categorical"]),
    ],
)
def test_the_first_advice_mends_the_table_and_the_second_overrides(file, target, offered, cli, tables):
    table = [tables / file, "--target", target]
    stopped = cli("select", *table)
    assert stopped.code == 2
    mend, override = advice(stopped.err)
    assert [mend[0], override[0]] == offered
    overridden = json.loads(cli("inspect", *table, *override, "--json").out)
    assert overridden["overrides"]
    assert not overridden["stops"]
    found = json.loads(cli("select", *table, *mend, *QUICK, "--json").out)
    if target == "label":
        assert not found["beats_chance"]
    if file == "one_stray_label.csv":
        assert found["estimate"] > 0.9


def test_stray_labels_are_placed_and_left_out(load, tables):
    assert "'csae' (line 9)" in load(path=tables / "one_stray_label.csv", target="y").stops[0]
    plink = load(path=tables / "plink_minus9.raw", target="PHENOTYPE", missing=-9)
    assert (len(plink.y), len(plink.task.classes)) == (25, 2)


@pytest.mark.parametrize("name", ["PatNr", "RID", "encounter", "customer", "case no, site's"])
def test_an_id_is_known_under_any_name(name, cli, frame_of):
    frame_of("numeric_id").rename(columns={"account_number": name}).to_csv("table.csv", index=False)
    shown = cli("inspect", "table.csv", "--target", "label")
    assert shown.code == 0
    assert f"--drop {shlex.quote(name)} or" in shown.out.partition("Would stop a run")[2]


@pytest.fixture
def faulty(frame_of):
    frame = frame_of("replicates").assign(cost=lambda frame: (frame["label"] == "case") * frame["g0"])
    frame.loc[0, "label"] = "crtl"
    return frame


def test_one_message_has_every_cause(run, faulty):
    with pytest.raises(fsbench.InputError) as stop:
        run(datasets=[{"data": faulty, "target": "label"}])
    assert all(part in str(stop.value) for part in ("missing: [crtl]", "{column: sample", "drop: [cost]"))


def test_overrides_stand_beside_the_verdict_everywhere(cli, faulty):
    faulty[1:].to_csv("table.csv", index=False)
    entry = "{path: table.csv, target: label, keep: cost, groups: none}"
    Path("suite.yaml").write_text(
        f"datasets: [{entry}]\nselectors: [anova]\nclassifiers: [knn]\nsizes: [1]\ncv: {{folds: 3}}"
    )
    flags = ["--target", "label", "--keep", "cost", "--groups", "none", *QUICK, "--out", "chosen"]
    terminals = [
        cli("run", "suite.yaml", "--out", "ran", "--jobs", 1).out,
        cli("select", "table.csv", *flags).out,
    ]
    assert cli("report", "ran").code == 0
    facts = [Path("ran/export/results.json").read_text(), Path("chosen/selection.json").read_text()]
    assert cli("publish", "ran", "--to", "board").code == 0
    pages = [Path(page).read_text() for page in ("ran/report.html", "chosen/report.html", "board/index.html")]
    for text in (
        *terminals,
        *(" ".join(json.loads(one)["caveats"]) for one in facts),
        *(page.partition('id="verdict"')[2].partition("</section>")[0] for page in pages),
    ):
        assert all(
            part in " ".join(text.split()) for part in ("cost", "`keep`", "replicates", "`groups: none`")
        )


@pytest.mark.parametrize("made_with_guards", [True, False])
def test_a_board_keeps_its_folds_and_is_not_stopped(made_with_guards, run, frame_of, tmp_path, monkeypatch):
    frame = frame_of("oversampled")
    frame.assign(ward=frame["label"]).to_csv(tmp_path / "table.csv", index=False)
    entry = {"path": tmp_path / "table.csv", "target": "label", "keep": ["ward"] if made_with_guards else []}
    with monkeypatch.context() as earlier:
        if not made_with_guards:
            earlier.setattr("fsbench.data.assemble.screened", lambda dataset, *_: dataset)
            earlier.setattr("fsbench.data.load.with_copies_found", lambda dataset, _: dataset)
        run(datasets=[entry], selectors=["forward"], sizes=[3])
    fsbench.publish(tmp_path / "out", tmp_path / "board")
    options = {"selectors": ["forward"], "share": 1, "data": tmp_path, "jobs": 1, "quiet": True}
    assert [finding.outcome for finding in fsbench.verify(tmp_path / "board", **options)] == ["reproduced"]


def test_one_message_names_every_column_of_a_radiomics_export(cli, files):
    table = [files / "radiomics_diagnostics.csv", "--target", "class"]
    drops = [flags for flags in advice(cli("select", *table).err) if flags[0] == "--drop"]
    assert len(drops) == 4
    assert cli("select", *table).err.count("\n  - ") == 1
    assert cli("select", *table, *(word for flags in drops for word in flags), *QUICK).code == 0
