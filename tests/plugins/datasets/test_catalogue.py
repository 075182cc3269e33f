"""The named datasets: what they hold, how they are listed, and how a suite asks for many."""

import csv
import json
from pathlib import Path

import pytest
from fsbench_plugins.datasets.catalogue import catalogue

import fsbench
from fsbench.data.load import load_dataset
from fsbench.data.spec import DatasetSpec
from fsbench.plan.plan import make_plan
from fsbench.suite.source import SuiteSource
from fsbench.tasks.classification.task import Classification

SHAPE = ("rows", "features", "classes")


def load(name):
    return load_dataset(DatasetSpec(use=name), Path(), 0, Classification)


@pytest.fixture
def listed(shared_data, monkeypatch):
    """Reads one of the lists that come with the public files, and forbids downloads."""
    monkeypatch.setenv("FSBENCH_DATA", str(shared_data))
    monkeypatch.setattr("fsbench_plugins.datasets.download._download", lambda *_: pytest.fail("a download"))

    def read(name):
        with (shared_data / name).open(encoding="utf-8") as file:
            return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

    return read


def test_every_table_of_the_corpus_is_listed_and_reads_to_its_shape(listed):
    corpus = listed("CORPUS.tsv")
    assert [row["name"] for row in corpus] == [name for name, row in catalogue().items() if row["domain"]]
    for row in corpus:
        entry = catalogue()[row["name"]]
        same = ("task", "domain", *SHAPE, "sha256", "url", "labels_sha256", "labels_url")
        assert [entry[key] for key in same] == [row[key] or "" for key in same]
        assert entry["description"]
        assert entry["credit"]
        if row["task"] == "regression":
            with pytest.raises(fsbench.InputError, match="is a regression dataset"):
                load(row["name"])
            (planned_one,) = planned(row["name"], task="regression", selectors="variance")
            assert [planned_one.info.rows, len(planned_one.info.features)] == [
                int(row[key]) for key in SHAPE[:2]
            ]
            continue
        data = load(row["name"])
        assert [*data.X.shape, len(data.task.classes)] == [int(row[key]) for key in SHAPE], row["name"]
        assert data.credit == entry["credit"]
        assert not data.stops, row["name"]


def test_the_examples_read_as_indexed(listed):
    index = {row["path"]: row for row in listed("INDEX.tsv")}
    examples = {name: entry for name, entry in catalogue().items() if entry["file"] and not entry["domain"]}
    for name, entry in examples.items():
        row, data = index[entry["file"]], load(name)
        assert (entry["url"], entry["sha256"]) == (row["url"], row["sha256"])
        assert [*data.X.shape, len(data.task.classes)] == [int(row[key]) for key in SHAPE]
        assert data.relevant == ((18, 19) if name.startswith("gametes") else None)
    assert load("asu:ALLAML").family == load("asu:leukemia").family != load("asu:colon").family


def test_a_name_may_differ_in_case_and_punctuation(listed):
    assert load("classic:HEART_C").family == "classic:heart-c"
    assert load("weka:segment").family == "weka:segment-challenge"


def test_list_filters_the_datasets(cli, listed):
    def names(*filters):
        return [one["name"] for one in json.loads(cli("list", *filters, "--json").out)]

    corpus = listed("CORPUS.tsv")
    spectra = [row for row in corpus if row["domain"] == "chemistry and spectra"]
    wide = [row["name"] for row in spectra if int(row["features"]) > int(row["rows"]) and not row["classes"]]
    assert names("--domain", "spectra", "--wide", "--task", "regression") == wide
    assert names("datasets", "octane") == ["cran:gasoline"]
    assert names("--task", "clustering") == names("--task", "classification") != []
    overview = cli("list").out.split()
    assert all(row["name"] in overview for row in corpus)
    line = next(line for line in cli("list", "datasets", "khan").out.splitlines() if "khan" in line)
    assert line.split()[:5] == ["microarray:khan", "63", "2,308", "4", "classes"]
    assert "Did you mean 'radiomics'" in cli("list", "--domain", "radiomix").err


def planned(*datasets, **keys):
    return make_plan(SuiteSource({"datasets": list(datasets), "selectors": "anova", **keys})).datasets


def test_a_suite_takes_a_domain_of_its_own_task(listed):
    expected = [
        row["name"] for row in listed("CORPUS.tsv") if row["domain"] == "microbiome" and row["classes"]
    ]
    datasets = planned({"domain": "Microbiome", "max_rows": 60}, "microbiome:sokol")
    assert sorted(one.info.name for one in datasets) == expected
    assert [one.info.rows <= 60 for one in datasets] == [True] * 4 + [False]


def test_a_plugins_datasets_join_the_wide_ones(plugin):
    source = """
        @fsbench.hookimpl
        def fsbench_datasets():
            def named(rows, **facts):
                load = lambda: (np.random.default_rng(0).normal(size=(rows, 30)), np.arange(rows) % 2)
                return fsbench.NamedDataset(load, rows, 30, domain="sky", **facts)

            return {"stars": named(20), "moons": named(40), "suns": named(20, task="regression")}
    """
    plugins = [plugin(source)]
    assert [one.info.name for one in planned({"domain": "sky", "wide": True}, plugins=plugins)] == ["stars"]
    assert [one.info.name for one in planned("domain:sky", plugins=plugins)] == ["stars", "moons"]
    with pytest.raises(fsbench.InputError, match=r"datasets\[1\].positive: stars: no row has the label"):
        planned("iris", {"domain": "sky", "positive": "x"}, plugins=plugins)
