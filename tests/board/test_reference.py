import pytest
import sklearn

import fsbench
from fsbench.board.location import locate
from fsbench.board.reading import open_board
from fsbench.data.load import load_dataset
from fsbench.data.spec import DatasetSpec
from fsbench.hashing.fingerprint import data_key
from fsbench.registry import Registry
from fsbench.suite.source import ready_suites


def test_the_reference_board_has_every_built_in_selector_and_no_failed_cell():
    board = open_board(locate("reference"))
    assert not board.faults
    assert set(board.entries) == set(Registry().names("selector"))
    assert len(board.terms.datasets) == 24
    assert all(set(entry.scores.status) == {"ok"} for entry in board.entries.values())


def test_a_sample_of_it_is_reproduced(shared_data, monkeypatch):
    monkeypatch.setenv("FSBENCH_DATA", str(shared_data))
    findings = fsbench.verify(
        "reference", selectors=["anova", "cmim", "fcbf"], datasets=["weka:vote", "asu:colon"], quiet=True
    )
    assert [(finding.faults, finding.rerun) for finding in findings] == [([], 1)] * 3
    forest = open_board(locate("reference")).common_versions()["random_forest"]
    if forest.endswith(" " + ".".join(sklearn.__version__.split(".")[:2])):
        assert [finding.outcome for finding in findings] == ["reproduced"] * 3
    else:  # another scikit-learn may grow other trees, so the other three classifiers are compared
        assert all("random_forest scores are not checked" in finding.gaps[0] for finding in findings)
        assert findings[0].cells == 150


@pytest.mark.parametrize(
    "name", ["quickstart", "founding-methods", "synthetic", "wide", "reference", "regression", "clustering"]
)
def test_each_ready_suite_is_sound(shared_data, monkeypatch, tmp_path, name):
    monkeypatch.setenv("FSBENCH_DATA", str(shared_data))
    assert name in ready_suites()
    assert "cells would run" in fsbench.dry_run(name, tmp_path / "out")


def test_its_datasets_load_without_a_stop_and_with_their_hashes(shared_data, monkeypatch, tmp_path):
    monkeypatch.setenv("FSBENCH_DATA", str(shared_data))
    terms = open_board(locate("reference")).terms
    for card in terms.datasets:
        data = load_dataset(DatasetSpec.model_validate(card.source), tmp_path, terms.seed, terms.task_type)
        assert (data.stops, data_key(data)) == ((), card.key), card.name
