"""Reading a target of numbers, and tables for clustering."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import io

from fsbench import InputError
from fsbench.data import table as table_module

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 3))
Y = RNG.normal(size=40) * 10.0 ** RNG.integers(-8, 9, 40)
FRAME = pd.DataFrame(X, columns=list("abc"))
PLAIN = (RNG.permutation(40) + 20.5).tolist()


@pytest.fixture
def numbers(load):
    return lambda **options: load(task="regression", **options)


@pytest.fixture
def typed(read):
    """Read a table whose target starts with these cells, and goes on with plain numbers."""

    def read_cells(*cells, decimal_comma=False, **options):
        rest = [str(x).replace(".", ",") if decimal_comma else x for x in PLAIN[len(cells) :]]
        style = {"sep": ";", "decimal": ","} if decimal_comma else {}
        text = FRAME.assign(y=[*cells, *rest]).to_csv(index=False, **style)
        return read(text, target="y", task="regression", **options)

    return read_cells


@pytest.mark.parametrize("kind", ["csv", "comma", "transposed", "labels", "libsvm", "mat", "parquet", "test"])
def test_every_bit_of_the_target_survives_a_file(numbers, tmp_path, kind):
    path, frame, options = tmp_path / "data", FRAME.assign(y=Y), {"target": "y"}
    named = frame.set_axis([f"S{row}" for row in range(40)]).rename_axis("id")
    if kind == "comma":
        frame.to_csv(path, index=False, sep=";", decimal=",")
    elif kind == "transposed":
        named.T.rename_axis("gene").to_csv(path)
        options["transpose"] = True
    elif kind == "labels":
        named.drop(columns="y").to_csv(path)
        named["y"][::-1].to_csv(tmp_path / "y.csv", sep=";", decimal=",")
        options["labels"] = "y.csv"
    elif kind == "libsvm":
        path.write_text("".join(f"{y!r} 1:{a} 3:{b}\n" for y, (a, b, _) in zip(Y.tolist(), X, strict=True)))
        options = {}
    elif kind == "mat":
        io.savemat(path, {"X": X, "y": Y}, appendmat=False)
    elif kind == "parquet":
        frame.to_parquet(path)
    elif kind == "test":
        frame[:30].to_csv(path, index=False)
        frame[30:].to_csv(tmp_path / "later.csv", index=False)
        options["test"] = "later.csv"
    else:
        frame.to_csv(path, index=False)
    assert numbers(path=path, **options).y.tolist() == Y.tolist()


@pytest.mark.parametrize(
    "y",
    [
        Y,
        Y.tolist(),
        Y[:, None],
        Y.astype(np.float32),
        pd.Series(Y, dtype="Float64"),
        pd.Series(Y, dtype="float32"),
        pd.Series(Y, dtype="category"),
        list(map(repr, Y.tolist())),
        np.arange(40) * 7 % 40,
    ],
)
def test_every_bit_of_an_array_survives(numbers, y):
    assert numbers(X=X, y=y).y.tolist() == np.asarray(y, dtype=float).ravel().tolist()


def test_numbers_are_not_spelt_on_the_way(numbers, monkeypatch):
    monkeypatch.setattr(table_module, "spell", lambda number: pytest.fail(f"spelt {number}"))
    assert len(numbers(data=FRAME.assign(y=["NA", *PLAIN[1:]]), target="y").y) == 39
    assert len(numbers(X=X, y=Y).y) == 40


def test_numbers_are_read_as_people_write_them(typed):
    assert typed("1,234.5", "12.5%", "$30", "\u22124", " 1e2 ").y[:5].tolist() == [1234.5, 0.125, 30, -4, 100]
    assert typed("1.234", "1,234", "1.234,5", decimal_comma=True).y[:3].tolist() == [1234, 1.234, 1234.5]


def test_a_number_with_two_readings_needs_the_mark(numbers):
    given = {"X": np.round(10 * X), "y": [f"{row + 1},250" for row in range(40)]}
    with pytest.raises(InputError, match=r"row 1, in the target 'y': '1,250' may be 1250 or 1\.25"):
        numbers(**given)
    assert [numbers(**given, decimal=mark).y[0] for mark in ".,"] == [1250, 1.25]


def test_rows_without_a_number_are_left_out(typed, numbers):
    data = typed(
        "", "NA", "n/a", "-", "#DIV/0!", "None", "-999.0", "<0.5", "inf", missing=[-999, "<0.5", "inf"]
    )
    assert data.y.tolist() == PLAIN[9:]
    assert data.X.tolist() == X[9:].tolist()
    assert "Left out 9 rows with no target (lines 2, 3, 4, 5, 6 and 4 more, marked 'NA'" in data.notes[0]
    for y in (
        np.ma.masked_less(Y, 0),
        pd.Series(Y, dtype="Float64").where(Y > 0),
        np.where(Y > 0, Y, np.nan),
    ):
        assert numbers(X=X, y=y).y.tolist() == Y[Y > 0].tolist()


def test_a_row_of_means_is_left_out(read):
    text = FRAME.assign(y=PLAIN).rename(index="S{}".format).to_csv() + "Mean,0.1,0.2,0.3,40.0\n"
    assert read(text, target="y", task="regression").y.tolist() == PLAIN


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (["7", "<0.5"], {}, "line 3: found '<0.5' in the target 'y'.* A limit is no value"),
        (["high", "high"], {}, "line 2: found 'high' and 1 more such cell"),
        (["1,5"], {}, "decimal mark is not the one"),
        (["-inf"], {}, r"is -inf, too large.* `missing: \[-inf\]`"),
        (["ill", "well"] * 20, {}, "holds words .* `task: classification`"),
        (["2024-01-31", "2024-02-01"] * 20, {}, "holds dates"),
        (["3"] * 40, {}, "is 3 in every row. Columns of numbers: 'a'"),
        ([""] * 40, {}, "is empty"),
        (["-999", "9999"], {}, r"holds -999, 9999 \(lines 2, 3\).* `missing: \[-999, 9999\]`"),
        (["-9"], {}, "holds -9 "),
        ([], {"categorical": "y"}, "`categorical` names the target"),
        ([], {"classes": [1, 2]}, "regression has no classes"),
        ([], {"positive": "1"}, "regression has no positive class"),
    ],
)
def test_a_target_that_is_no_number_is_refused(typed, cells, options, cause):
    with pytest.raises(InputError, match=cause):
        typed(*cells, **options)


def test_nines_among_the_values_or_vouched_for_are_numbers(typed):
    assert typed("99", "9", "-9", "-12").y[:3].tolist() == [99, 9, -9]
    assert "counts as a number" in typed("-999", missing=["NA"]).notes[0]


def test_a_target_that_may_be_classes_gets_a_note(typed, numbers):
    assert "is always 0 or 1, as classes are" in typed(*[0, 1] * 20).notes[0]
    assert "declared to hold categories" in numbers(X=X, y=pd.Categorical([1, 2, 5, 9] * 10)).notes[0]


def test_a_target_in_a_row_asks_for_transposing(read):
    text = FRAME.assign(y=PLAIN).rename(index="S{}".format).T.rename_axis("gene").to_csv()
    with pytest.raises(InputError, match="'y' names a row"):
        read(text, target="y", task="regression")


def test_inspect_takes_the_task_that_its_error_names(cli, tmp_path):
    FRAME.assign(y=PLAIN).to_csv(path := tmp_path / "table.csv", index=False)
    assert "set --task regression" in cli("inspect", path, "--target", "y").err
    assert "set `task: regression` in a suite" in cli("select", path, "--target", "y").err
    shown = json.loads(cli("inspect", path, "--target", "y", "--task", "regression", "--json").out)
    assert shown["target_values"] == pytest.approx(
        {"min": 20.5, "median": 40, "max": 59.5, "mean": 40, "sd": (40 * 41 / 12) ** 0.5}
    )
    assert "3 ('setosa' 50" in cli("inspect", "iris", "--task", "clustering").out
    assert "Did you mean 'regression'" in cli("inspect", "iris", "--task", "regresion").err
    assert "Set --task regression" in cli("inspect", "diabetes").err
