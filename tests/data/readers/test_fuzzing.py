import runpy
from pathlib import Path

import pytest

from fsbench import InputError

FUZZER = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "fuzz_readers.py"))


@pytest.mark.parametrize("parser", FUZZER["SAMPLES"])
def test_mutated_files_are_read_or_refused(parser, tmp_path):
    for texts, options in FUZZER["SAMPLES"][parser]:
        assert (
            FUZZER["outcome"]({name: text.encode() for name, text in texts.items()}, options, tmp_path)
            == "read"
        )
    assert set(FUZZER["fuzz"](parser, seed=0, seconds=60, most=100)) == {"read", "refused"}


def test_a_sparse_arff_row_of_blanks_is_empty(read):
    head = "@relation r\n@attribute a numeric\n@attribute class {yes,no}\n@data\n"
    rows = "{0 1}\n{0 2,1 no}\n{" + " " * 200_000 + "}\n{0 3,1 no}\n"
    assert read(head + rows, "t.arff").X.sum() == 6


def test_a_label_file_with_hundreds_of_blank_columns_is_read(read, tmp_path):
    (tmp_path / "labels.csv").write_text(
        "".join("," * 300 + row + "\n" for row in ("id,kind", "p,x", "q,y", "r,x", "s,y"))
    )
    data = read("id,g\np,1.5\nq,2.5\nr,0.5\ns,7\n", labels="labels.csv")
    assert list(data.y) == [0, 1, 0, 1]


def test_a_cls_file_may_start_with_a_row_of_separators(load, files, tmp_path):
    (tmp_path / "expr.cls").write_text("|\n" + (files / "expr.cls").read_text())
    assert load(path=files / "expr.gct", labels="expr.cls").X.shape == (12, 5)


def test_a_cls_file_is_known_by_its_whole_first_line(load, files, tmp_path):
    (tmp_path / "expr.cls").write_text("#numeric" + " " * 300 + "x\n#score\n1 2 3\n")
    with pytest.raises(InputError) as refusal:
        load(path=files / "expr.gct", labels="expr.cls")
    assert "may be damaged" not in str(refusal.value)
