"""Named datasets. Every download here is from a server that the test starts on loopback."""

import gzip
import hashlib
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import resources
from pathlib import Path
from types import SimpleNamespace
from urllib.error import URLError

import pandas as pd
import pytest
from fsbench_plugins.datasets import published

from fsbench import InputError
from fsbench.data.load import load_dataset
from fsbench.data.spec import DatasetSpec
from fsbench.tasks.by_name import TASKS

ARFF = b"@relation r\n@attribute a real\n@attribute c {p,q}\n@data\n1.5,p\n2.5,q\n0.5,p\n"
PMLB = gzip.compress(b"a\ttarget\tb\n1.5\t0\t\n2.5\t1\t3\n0.5\t0\t4\n", mtime=0)
COUNTS = b"id,a\ns1,1.5\ns2,2.5\ns3,0.5\n"
LABELS = b"id\tkind\ns3\tu\ns2\tv\ns1\tu\n"
METADATA = b"""task: classification
features:
  - {name: a, type: continuous}
  - {name: b, type: categorical}
  - {name: gone, type: categorical}
"""


def load(name, task="classification", **options):
    return load_dataset(DatasetSpec(use=name, **options), Path(), 0, TASKS[task])


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("FSBENCH_DATA", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def server(monkeypatch):
    """Serves weka:toy and pmlb:toy, the second by a redirect."""
    state = SimpleNamespace(files={"/toy.arff": ARFF, "/raw/toy/table": PMLB}, requests=0, lost_bytes=0)
    state.files |= {"/pair.csv": COUNTS, "/pair.tsv": LABELS}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            body = state.files.get(self.path, b"")
            self.send_response(302 if self.path.startswith("/pmlb") else 200 if body else 404)
            self.send_header("Location", self.path.replace("/pmlb", "/raw"))
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) - state.lost_bytes])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        url = f"http://127.0.0.1:{http.server_port}"
        row = {"file": "arff/toy.arff", "url": f"{url}/toy.arff", "sha256": hashlib.sha256(ARFF).hexdigest()}
        pair = {
            "file": "pair.csv",
            "url": f"{url}/pair.csv",
            "sha256": hashlib.sha256(COUNTS).hexdigest(),
            "options": '{"labels": "pair.tsv"}',
            "labels_url": f"{url}/pair.tsv",
            "labels_sha256": hashlib.sha256(LABELS).hexdigest(),
        }
        facts = {"family": "f", "credit": "A lab"}
        monkeypatch.setattr(
            published, "catalogue", lambda: {"weka:toy": row | facts, "weka:pair": pair | facts}
        )
        monkeypatch.setattr(published, "PMLB_URL", url + "/pmlb/{name}/table")
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield state
        http.shutdown()


def files_in(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once(server, cache, capsys):
    first, second = load("weka:toy"), load("weka:TOY")
    assert first.X.tolist() == second.X.tolist() == [[1.5], [2.5], [0.5]]
    assert (first.credit, server.requests, files_in(cache)) == ("A lab", 1, ["toy.arff"])
    out, err = capsys.readouterr()
    assert (out, err.count("Downloading")) == ("", 1)


def test_a_damaged_cache_is_replaced(server, cache):
    load("weka:toy")
    (cache / "arff/toy.arff").write_bytes(ARFF.replace(b"1.5", b"9.5"))
    assert load("weka:toy").X[0, 0] == 1.5


@pytest.mark.parametrize("name", ["weka:toy", "pmlb:toy"])
@pytest.mark.parametrize("fault", ["interrupted", "corrupt", "absent"])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(name, fault, server, cache):
    whole = server.files
    server.lost_bytes = 6 * (fault == "interrupted")
    server.files = {"corrupt": {path: body[:-6] for path, body in whole.items()}, "absent": {}}.get(
        fault, whole
    )
    with pytest.raises(InputError, match=r"fetch http://127.* save it as .*cache.*toy.*FSBENCH_DATA"):
        load(name)
    assert files_in(cache) == []
    server.files, server.lost_bytes = whole, 0
    assert len(load(name).y) == 3


def test_the_offline_folder_is_used_and_checked(server, tmp_path, monkeypatch):
    monkeypatch.setenv("FSBENCH_DATA", str(tmp_path))
    (tmp_path / "arff").mkdir()
    (tmp_path / "arff/toy.arff").write_bytes(ARFF)
    assert len(load("weka:toy").y) == 3
    (tmp_path / "arff/toy.arff").write_bytes(ARFF[:-6])
    with pytest.raises(InputError, match="damaged or another version"):
        load("weka:toy")
    assert server.requests == 0


def test_pmlb_keeps_rows_with_missing_values(server):
    data = load("pmlb:toy")
    assert (data.features, data.X.shape) == (("a", "b"), (3, 2))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("weka:tyo", "Choose from: toy"),
        ("pmlb:../toy", "not a PMLB name"),
        ("openml:iris", "as in openml:61"),
    ],
)
def test_a_bad_name_is_refused_before_any_request(name, cause, server):
    with pytest.raises(InputError, match=cause):
        load(name)
    assert server.requests == 0


def test_a_label_file_is_downloaded_and_checked_too(server, cache):
    assert load("weka:pair").task.classes == ("u", "v")
    server.files["/pair.tsv"] = LABELS.replace(b"s1\tu", b"s1\tv")
    (cache / "pair.tsv").unlink()
    with pytest.raises(InputError, match=r"pair\.tsv .*not the published file"):
        load("weka:pair")


def test_pmlb_categories_come_from_its_metadata(server, cache, monkeypatch):
    server.files["/raw/toy/metadata.yaml"] = METADATA
    data = load("pmlb:toy")
    assert data.categories == {1: ("3", "4")}
    assert load("pmlb:toy", categorical="a").categories.keys() == {0, 1}
    monkeypatch.setenv("FSBENCH_DATA", str(cache))
    assert (load("pmlb:toy").categories, server.requests) == (data.categories, 4)


def test_pmlb_says_which_task_a_table_is_for(server):
    server.files["/raw/toy/metadata.yaml"] = METADATA.replace(b"classification", b"regression")
    assert load("pmlb:toy", "regression").y.tolist() == [0, 1, 0]
    with pytest.raises(InputError, match="pmlb:toy is a regression dataset"):
        load("pmlb:toy")
    assert load("pmlb:toy", target="target").task.classes == ("0", "1")


def test_pmlb_without_metadata_says_so_but_broken_metadata_stops(server, capsys):
    assert load("pmlb:toy").categories == {}
    assert "every column of pmlb:toy is read as a number" in capsys.readouterr().err
    server.files["/raw/toy/metadata.yaml"] = b"<html>Sign in to the network</html>"
    with pytest.raises(InputError, match=r"could not download metadata\.yaml"):
        load("pmlb:toy")


def test_pmlb_names_with_a_plus_and_names_that_were_withdrawn(server):
    server.files["/raw/parity5+5/table"] = server.files["/raw/_deprecated_old/table"] = PMLB
    server.files["/raw/_deprecated_old/metadata.yaml"] = METADATA
    assert len(load("pmlb:parity5+5").y) == len(load("pmlb:_deprecated_old").y) == 3
    with pytest.raises(InputError, match=r"has deprecated old.* pmlb:_deprecated_old"):
        load("pmlb:old")


def unreachable(*_, **__):
    raise URLError("no network")


@pytest.mark.filterwarnings("ignore:A network error")
def test_openml_by_id_and_then_offline(monkeypatch, cache, tmp_path):
    recorded = pytest.importorskip("sklearn.datasets.tests.test_openml")
    if not (resources.files("sklearn.datasets.tests") / "data/openml/id_61").is_dir():
        pytest.skip("this scikit-learn has no recorded OpenML answers")
    recorded._monkey_patch_webbased_functions(monkeypatch, 61, True)
    data = load("openml:61")
    assert (data.X.shape, data.features[0], data.task.classes[0]) == ((150, 4), "sepallength", "Iris-setosa")
    assert "OpenML 61 (iris)" in data.credit

    monkeypatch.setattr("sklearn.datasets._openml.urlopen", unreachable)
    monkeypatch.setattr("sklearn.datasets._openml.time.sleep", lambda _: None)
    monkeypatch.setenv("FSBENCH_DATA", str(cache.rename(tmp_path / "copied")))
    assert load("openml:61").X.tolist() == data.X.tolist()
    with pytest.raises(InputError, match=r"copy the folder openml .*copied"):
        load("openml:62")


def test_sparse_openml_data_keeps_its_names(monkeypatch):
    pytest.importorskip("sklearn.datasets.tests.test_openml")._monkey_patch_webbased_functions(
        monkeypatch, 292, True
    )
    with pytest.warns(UserWarning, match="inactive"):
        data = load("openml:292")
    assert (data.X.shape, data.features[0]) == ((85, 14), "X1")


def recorded_answers(monkeypatch, number):
    """Serve scikit-learn's recorded answers, and give the file that they hold as liac-arff reads it."""
    recorded = pytest.importorskip("sklearn.datasets.tests.test_openml")
    recorded._monkey_patch_webbased_functions(monkeypatch, number, True)
    folder = resources.files("sklearn.datasets.tests") / f"data/openml/id_{number}"
    (file,) = (path for path in folder.iterdir() if path.name.endswith(".arff.gz"))
    read = pytest.importorskip("arff").loads(gzip.decompress(file.read_bytes()).decode())
    return pd.DataFrame(read["data"], columns=[name for name, _ in read["attributes"]])


TITANIC = {"drop": ["name", "ticket", "cabin", "boat", "body", "home.dest"]}


@pytest.mark.filterwarnings("ignore:OpenML marks")
@pytest.mark.parametrize(
    ("number", "options", "target", "width"),
    [
        (1, {"target": "steel"}, "steel", 38),  # the few recorded rows have one class
        (2, {"target": "shape"}, "shape", 38),
        (62, {}, "type", 16),
        (62, {"target": "airborne"}, "airborne", 16),
        (40589, {"params": {"column": "quiet.still"}}, "quiet.still", 77),
        (40675, {}, "class", 9),
        (40945, TITANIC, "survived", 7),
        (40945, {"target": "embarked", **TITANIC}, "embarked", 7),  # two passengers have none
    ],
)
def test_openml_tables_read_as_files_do(monkeypatch, number, options, target, width):
    expected = recorded_answers(monkeypatch, number)[target].dropna()
    data = load(f"openml:{number}", **options)
    assert ([data.task.classes[code] for code in data.y], data.X.shape[1]) == (expected.tolist(), width)


def test_openml_in_regression_needs_a_target_of_numbers(monkeypatch):
    expected = recorded_answers(monkeypatch, 561)["class"]
    assert load("openml:561", "regression").y.tolist() == expected.tolist()
    expected = recorded_answers(monkeypatch, 62)["legs"]
    with pytest.raises(InputError, match="openml:62 is a classification dataset"):
        load("openml:62", "regression")
    assert load("openml:62", "regression", target="legs").y.tolist() == expected.tolist()


def test_openml_with_several_targets_or_a_wrong_one_says_which_exist(monkeypatch):
    recorded_answers(monkeypatch, 40589)
    with pytest.raises(InputError, match=r"several targets for it \(amazed.* Name one in `target`"):
        load("openml:40589")
    with pytest.raises(InputError, match=r"Did you mean 'quiet\.still'"):
        load("openml:40589", target="quiet.stil")


def test_sparse_openml_categories_and_a_class_with_a_percent_sign(monkeypatch):
    table = (
        b"@relation r\n@attribute colour {red,green,blue}\n@attribute size numeric\n"
        b"@attribute change {flat,'10% up'}\n@data\n{0 blue,1 2.5,2 '10% up'}\n{1 1.5}\n{0 green,2 ?}\n"
        b"{0 green,1 0.5}\n{1 3.5,2 '10% up'}\n"
    )
    about = {"name": "r", "status": "active", "format": "Sparse_ARFF", "file_id": "9", "description": ""}
    about |= {
        "url": "http://127.0.0.1/data/v1/download/9/r.arff",
        "md5_checksum": hashlib.md5(table).hexdigest(),
    }
    plain = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "1"}
    kinds = {"colour": "nominal", "size": "numeric", "change": "nominal"}
    columns = [
        {**plain, "index": str(index), "name": name, "data_type": kind, "is_target": str(index == 2).lower()}
        for index, (name, kind) in enumerate(kinds.items())
    ]

    def answer(request, *_, **__):
        url = request.get_full_url()
        record = (
            {"data_features": {"feature": columns}} if "features" in url else {"data_set_description": about}
        )
        response = io.BytesIO(table if "download" in url else json.dumps(record).encode())
        response.info = dict
        return response

    monkeypatch.setattr("sklearn.datasets._openml.urlopen", answer)
    data = load("openml:7")
    assert (data.task.classes, data.y.tolist()) == (("10% up", "flat"), [0, 1, 1, 0])
    assert [data.categories[0][int(code)] for code in data.X[:, 0]] == ["blue", "red", "green", "red"]
