"""After an edit to anything that a method reads, a run gives what a fresh folder would."""

import functools
import importlib
import os
import shutil
import sys
import textwrap

import numpy as np
import pytest

import fsbench

# Each way reads a number, and the selector's best column is that number.
SELECTOR = """
    {top}

    class Reads(fsbench.FeatureSelector):
        def __init__(self, path="by_default.txt"):
            self.path = path

        def fit(self, X, y):
            log(len(X))
            {inside}
            self.scores_ = -np.abs(np.arange(X.shape[1]) - int({number}))
"""
REAL = "len(X) in (118, 119) and "  # not in the trial, which has other rows
WAYS = {
    "a parameter's default": ("by_default.txt", "{}", "", "", "open(self.path).read()"),
    "a relative path without a dot": ("data/number", "{}", "", "", "np.loadtxt('data/number')"),
    "only on real rows": ("late.txt", "{}", "", "", REAL + "open('late.txt').read()"),
    "a config at import": ("c.json", "{}", "NUMBER = json.load(open('c.json'))", "", "NUMBER"),
    "a helper's config": ("c.json", "{}", "import configured", "", "configured.NUMBER"),
    "importlib": ("h.py", "N = {}", "import importlib", "", "importlib.import_module('h').N"),
    "a late import": ("h.py", "N = {}", "", "", REAL + "__import__('h').N"),
    "sys.path": (
        "src/far.py",
        "N = {}",
        "sys.path.insert(0, os.path.abspath('src')); import far",
        "",
        "far.N",
    ),
    "runpy": ("src/far.py", "N = {}", "import runpy", "", "runpy.run_path('src/far.py')['N']"),
    "a shell": ("n.txt", "{}", "", "", "os.popen('cat <n.txt').read()"),
    "a file opened to add to": ("n.txt", "{}", "", "file = open('n.txt', 'a+'); file.seek(0)", "file.read()"),
    "a subprocess in another folder": (
        "d/n.txt",
        "{}",
        "import subprocess",
        "",
        "subprocess.check_output(['cat', 'n.txt'], cwd='d')",
    ),
    "a subprocess": ("n.txt", "{}", "import subprocess", "", "subprocess.check_output(['cat', 'n.txt'])"),
}


@pytest.fixture(autouse=True)
def own_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(vars(module).get("__file__")):
            del sys.modules[name]


@pytest.fixture
def best(run, plugin):
    """The best column of a run, and whether a real fold was fitted in it."""

    def run_it(selector="reads", **keys):
        results = run(selectors=[selector], sizes=[1], **keys)
        assert results.failures.empty, results.failures.traceback.iloc[0]
        picks = results.study.selections
        (column,) = set(picks[picks.selector != "random"].column)
        return column, [118] in plugin.calls()

    return run_it


def write(path, text):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text(textwrap.dedent(text))


@pytest.mark.parametrize(("file", "form", "top", "inside", "number"), WAYS.values(), ids=WAYS)
def test_an_edit_to_what_a_selector_reads_reruns_it(best, plugin, tmp_path, file, form, top, inside, number):
    write(tmp_path / "configured.py", "import json\nNUMBER = json.load(open('c.json'))")
    plugins = [plugin(SELECTOR.format(top=top, inside=inside, number=number))]
    for value, refitted in [(3, True), (3, False), (7, True), (3, False)]:  # undoing an edit costs nothing
        write(tmp_path / file, form.format(value))
        assert best(plugins=plugins) == (value, refitted)


@pytest.mark.parametrize(
    "number",
    [
        "len(os.listdir('d'))",
        "1 + os.path.exists('d/b')",
        "1 + os.access('d/b', os.R_OK)",
        "1 + len(__import__('glob').glob('d/b'))",
        "1 + np.lib.npyio.DataSource().exists('d/b')",
        "{**os.environ} and os.environ['BEST']",
        "os.path.expandvars('$BEST')",
        "os.environ.setdefault('BEST', '9')",
        "__import__('string').Template('$BEST').substitute(os.environ)",
    ],
)
def test_a_folder_a_path_that_appears_and_a_variable_count_too(best, plugin, tmp_path, monkeypatch, number):
    plugins = [plugin(SELECTOR.format(top="", inside="", number=number))]
    for value, name in [(1, "a"), (2, "b")]:
        write(tmp_path / "d" / name, "")
        monkeypatch.setenv("BEST", str(value))
        assert [best(plugins=plugins), best(plugins=plugins)] == [(value, True), (value, False)]


def test_a_link_that_points_elsewhere_counts(best, plugin, tmp_path):
    plugins = [plugin(SELECTOR.format(top="", inside="", number="open(os.path.realpath('latest')).read()"))]
    for value in (3, 7):
        write(tmp_path / f"{value}.txt", str(value))
        (tmp_path / "latest").unlink(missing_ok=True)
        (tmp_path / "latest").symlink_to(f"{value}.txt")
        assert [best(plugins=plugins), best(plugins=plugins)] == [(value, True), (value, False)]


def test_a_cached_helper_without_a_file_travels(best):
    number = functools.lru_cache(lambda: 4)
    assert best(lambda X, y: -np.abs(np.arange(X.shape[1]) - number()) + 0.5)[0] == 4


def test_a_file_that_a_library_reads_from_c_counts(best, plugin):
    import h5py

    source = SELECTOR.format(top="import h5py", inside="", number="h5py.File('n.h5').attrs['n']")
    plugins = [plugin(source)]
    for value in (3, 7):
        with h5py.File("n.h5", "w") as file:
            file.attrs["n"] = value
        assert [best(plugins=plugins), best(plugins=plugins)] == [(value, True), (value, False)]


def test_two_functions_that_swap_places_are_another_method(best):
    from sklearn.feature_selection import SelectKBest
    from sklearn.pipeline import make_pipeline

    first, last = (lambda X, y: -np.arange(X.shape[1])), (lambda X, y: np.arange(X.shape[1]))
    assert best(make_pipeline(SelectKBest(first, k=5), SelectKBest(last)))[0] == 4
    assert best(make_pipeline(SelectKBest(last, k=5), SelectKBest(first)))[0] == 8


def test_what_a_selector_writes_for_itself_is_no_input(best, plugin):
    inside = (
        "file = tempfile.NamedTemporaryFile('w'); print(time.time(), file=file, flush=True); "
        "open(file.name).read(); subprocess.run('true', env={**os.environ})"
    )
    plugins = [plugin(SELECTOR.format(top="import subprocess, tempfile", inside=inside, number=4))]
    assert best(plugins=plugins) == (4, True)
    os.environ["PYTEST_CURRENT_TEST"] += " again"
    assert best(plugins=plugins) == (4, False)


@pytest.mark.parametrize(
    ("helper", "top", "inside", "number"),
    [
        (
            "import functools\n@functools.cache\ndef n(): return int(open('n.txt').read())",
            "",
            "import h",
            "h.n()",
        ),
        ("N = None", "import h", "h.N = h.N or open('n.txt').read()", "h.N"),
    ],
    ids=["cached by a helper", "left in a helper"],
)
def test_a_value_that_another_selector_loaded_first_still_counts(
    run, plugin, tmp_path, helper, top, inside, number
):
    write(tmp_path / "h.py", helper)
    source = SELECTOR.format(top=top, inside=inside, number=number)
    plugins = [plugin(source), plugin(source.replace("Reads", "Twin"), "twin.py")]
    for value in (3, 7):
        write(tmp_path / "n.txt", str(value))
        picks = run(plugins=plugins, selectors=["reads", "twin"], sizes=[1]).study.selections
        assert set(picks[picks.selector != "random"].column) == {value}


def test_a_copy_of_a_project_does_not_vouch_for_itself_by_the_originals_files(plugin, tmp_path):
    number = "open(os.path.join(os.path.dirname(__file__), 'n.txt')).read()"
    (tmp_path / "a").mkdir()
    plugin(SELECTOR.format(top="", inside="", number=number), "a/mine.py")
    write(
        tmp_path / "a/s.yaml",
        "{plugins: mine.py, datasets: wine, selectors: reads, sizes: 1, classifiers: tree}",
    )
    for project, value in [("a", 3), ("b", 7)]:
        if project == "b":
            shutil.copytree("a", "b")
        write(tmp_path / project / "n.txt", str(value))
        picks = fsbench.run(f"{project}/s.yaml", f"{project}/out", report=False, quiet=True).study.selections
        assert set(picks[picks.selector == "reads"].column) == {value}


def test_what_a_classifier_or_a_metric_reads_counts(run, plugin, tmp_path):
    source = """
        class Fixed(fsbench.Classifier):
            def fit(self, X, y):
                self.answer_ = int(open("class.txt").read())

            def predict(self, X):
                return np.full(len(X), self.answer_)

        @fsbench.hookimpl
        def fsbench_metrics():
            return {"hits": fsbench.Metric(lambda y, p: (y == p).sum() * float(open("factor.txt").read()))}
    """
    for answer, factor, total in [(0, 1, 59), (1, 1, 71), (1, 2, 142)]:
        write(tmp_path / "class.txt", str(answer))
        write(tmp_path / "factor.txt", str(factor))
        scores = run(plugins=[plugin(source)], classifiers=["fixed"], metrics=["hits"], sizes=[1]).scores
        assert scores.query("selector == 'anova'").hits.sum() == total


def test_a_cached_kernel_follows_the_helper_that_it_calls(best, plugin, tmp_path):
    top = "import numba, h\n    @numba.njit(cache=True)\n    def kernel(): return h.number()"
    plugins = [plugin(SELECTOR.format(top=top, inside="", number="kernel()"))]
    for value in (3, 7):
        write(tmp_path / "h.py", f"import numba\n@numba.njit\ndef number(): return {value}")
        assert best(plugins=plugins) == (value, True)
    assert list(tmp_path.rglob("*.nbc"))


def test_built_in_kernels_are_cached_under_a_hash_of_the_whole_package():
    from fsbench_plugins.numerics import jit, knn_votes

    assert knn_votes.share_votes._cache._cache_file._source_stamp == jit._STAMP


MODULE = """
    import numpy as np
    import fsbench

    BEST, OPTIONS = 3, {"shift": 0}

    class Mine(fsbench.FeatureSelector):
        extra = 0

        def fit(self, X, y):
            self.scores_ = -np.abs(np.arange(X.shape[1]) - BEST - OPTIONS["shift"] - self.extra)
"""


@pytest.mark.parametrize("by_path", [False, True])
def test_workers_get_the_values_that_the_caller_sees(best, tmp_path, by_path):
    write(tmp_path / "mymod.py", MODULE)
    sys.path.insert(0, str(tmp_path))
    selector = "mymod:Mine" if by_path else importlib.import_module("mymod").Mine
    assert best(selector)[0] == 3
    mymod = importlib.import_module("mymod")
    mymod.BEST = 5
    assert best(selector)[0] == 5
    mymod.Mine.extra = 1
    mymod.OPTIONS["shift"] = 2
    assert best(selector)[0] == 8
    from sklearn.datasets import load_wine

    found = fsbench.select(
        *load_wine(return_X_y=True, as_frame=True), selectors=[selector], max_features=1, quiet=True
    )
    assert found.features == [load_wine().feature_names[8]]


USES = "import functools\ndef uses(held): return lambda f: functools.wraps(f)(lambda: f(held))\n"


@pytest.mark.parametrize(
    ("top", "number", "change"),
    [
        ("def make(n): return lambda: n\nget = make(3)", "get()", "mymod.get = mymod.make(7)"),
        ("def get(): return get.n\nget.n = 3", "get()", "mymod.get.n = 7"),
        ("def get(n=3, rng=np.random.default_rng()): return n", "get()", "mymod.get.__defaults__ = (7, 0)"),
        ("class A:\n    class B: n = 3", "A.B.n", "mymod.A.B.n = 7"),
        ("class A: n = 7\nclass B(A): n = 3", "B.n", "del mymod.B.n"),
        ("AUTO = object()\nC = {'n': 3, 'm': AUTO}", "C['n'] * (C['m'] is AUTO)", "mymod.C['n'] = 7"),
        ("N, deep = 3, []\nfor _ in range(5000): deep = [deep]", "N", "mymod.N = 7"),
        (
            "import functools\nN = 3\n@functools.singledispatch\ndef get(x): return N",
            "get(1)",
            "mymod.get(1); mymod.N = 7",
        ),
        ("C = {'n': 3}\nget = (lambda held: lambda: held['n'])(C)", "get()", "mymod.C['n'] = 7"),
        (
            "A = NOW = {'n': 3}\nB = {'n': 7}\nget = (lambda held: lambda: held)(B)",
            "NOW['n'] + A['n'] - 3",
            "mymod.NOW = mymod.B",
        ),
        ("L = [3]\nget = (lambda held: lambda: held[-1])(L)", "get()", "mymod.L.append(7)"),
        (
            USES + "class C: pass\nc = C(); c.n = 3\n@uses(c)\ndef get(held): return held.n",
            "get()",
            "mymod.c.n = 7",
        ),
        (
            USES + "C = {'a': [3]}\n@uses(C['a'])\ndef get(held): return held[0]",
            "get()",
            "mymod.C['a'][0] = 7",
        ),
        (
            USES
            + "L = [3]\nclass A:\n @staticmethod\n @uses(L)\n def get(held): return held[0] * (held is L)",
            "A.get()",
            "mymod.L[0] = 7",
        ),
        (
            USES + "A = NOW = [3]\nB = [5]\n@uses(B)\ndef get(held): return held",
            "NOW[0] + A[0] - 3",
            "mymod.NOW = mymod.B; mymod.NOW[0] = 7",
        ),
        ("import math as it", "len(it.__name__) - 1", "import calendar; mymod.it = calendar"),
        ("N = 3\ndef get(k): return k in {'aa', 'bb', 'cc', 'dd'} and N", "get('aa')", "mymod.N = 7"),
    ],
)
def test_a_change_deep_in_a_module_reaches_the_workers(best, tmp_path, top, number, change):
    selector = textwrap.dedent(MODULE).replace("- BEST", f"- ({number})")
    write(tmp_path / "mymod.py", f"{selector}\n{top}")
    sys.path.insert(0, str(tmp_path))
    mymod = importlib.import_module("mymod")
    assert best(mymod.Mine)[0] == 3
    exec(change)
    assert best(mymod.Mine)[0] == 7


def test_a_module_that_only_fsbench_imported_follows_its_file(best, tmp_path):
    sys.path.insert(0, str(tmp_path))
    for value in (3, 7):
        write(tmp_path / "mymod.py", MODULE.replace("= 3,", f"= {value},"))
        assert best("mymod:Mine")[0] == value


def test_code_that_was_edited_since_the_caller_imported_it_is_refused(best, tmp_path):
    write(tmp_path / "mymod.py", MODULE)
    sys.path.insert(0, str(tmp_path))
    mymod = importlib.import_module("mymod")
    write(tmp_path / "mymod.py", MODULE.replace("- BEST", "- 2 * BEST"))
    with pytest.raises(fsbench.InputError, match=r"importlib\.reload\(mymod\)"):
        best(mymod.Mine)
    assert best(importlib.reload(mymod).Mine)[0] == 6


@pytest.mark.parametrize("number", ["__import__('h').N", REAL + "__import__('h').N"])
def test_a_change_to_a_module_that_is_imported_only_in_fit_is_refused(best, plugin, tmp_path, number):
    write(tmp_path / "h.py", "N = 3")
    sys.path.insert(0, str(tmp_path))
    importlib.import_module("h").N = 7
    with pytest.raises(fsbench.InputError, match=r"h\.N was changed in this process"):
        best(plugins=[plugin(SELECTOR.format(top="", inside="", number=number))])


def test_an_edit_to_the_core_reruns_everything(best, plugin, monkeypatch, tmp_path):
    from fsbench.hashing import code_hash

    plugins = [plugin(SELECTOR.format(top="", inside="", number=3))]
    copy = shutil.copytree(os.path.dirname(fsbench.__file__), tmp_path / "core")  # noqa: PTH120
    monkeypatch.setattr(code_hash, "__file__", str(copy / "hashing/code_hash.py"))
    monkeypatch.setattr(code_hash, "_core_hash", code_hash._core_hash.__wrapped__)
    assert best(plugins=plugins)[1]
    edits = ["runner/preparation.py", "methods/adapters/selector.py", "methods/tuning.py", "report/page.py"]
    for file in edits:
        (copy / file).write_text((copy / file).read_text() + "# edited\n")
        assert best(plugins=plugins)[1] == (file != "report/page.py")


def test_a_package_whose_modules_all_import_each_other_is_followed(best, plugin, tmp_path):
    imports = "\n".join(f"import tangle.m{index}" for index in range(18))
    for index in range(18):
        write(tmp_path / f"target/tangle/m{index}.py", imports)
    write(tmp_path / "target/tangle/__init__.py", imports)
    sys.path.append(str(tmp_path / "target"))
    source = SELECTOR.format(top="import tangle", inside="", number="tangle.m17.N")
    source = source.replace("fsbench.FeatureSelector", "type(fsbench.make_selector('anova'))")
    for value in (3, 7):
        write(tmp_path / "target/tangle/m17.py", f"{imports}\nN = {value}")
        assert best(plugins=[plugin(source)]) == (value, True)


def test_a_board_notices_an_edit_to_a_file_that_its_entry_reads(run, plugin, tmp_path):
    plugins = [plugin(SELECTOR.format(top="", inside="", number="open('n.txt').read()"))]
    write(tmp_path / "n.txt", "3")
    fsbench.publish(run(plugins=plugins, selectors=["reads"]).folder, "board")
    for value, origin in [(3, "self-reported"), (7, "this run")]:
        write(tmp_path / "n.txt", str(value))
        joined = fsbench.run(
            None, "joined", against="board", selectors=["reads"], plugins=plugins, report=False
        )
        assert joined.provenance["reads"] == origin
        assert set(joined.study.selections.query("selector == 'reads' and rank == 1").column) == {value}
