import pytest

from fsbench import InputError


def table(header, first, second):
    return f"{header}\n" + f"1.5,2,{first}\n2.5,4,{second}\n0.5,3,{first}\n"


@pytest.mark.parametrize(
    ("name", "features", "classes", "encoding"),
    [
        ("gbk.csv", ("年龄", "血压", "体重"), ("阴性", "阳性"), "gb18030"),
        ("cp1251.csv", ("возраст", "давление", "вес"), ("здоров", "болен"), "cp1251"),
    ],
)
def test_another_code_page_stops_until_it_is_named(name, features, classes, encoding, files, load):
    with pytest.raises(InputError, match="`encoding`"):
        load(path=files / name, target="last")
    data = load(path=files / name, target="last", encoding=encoding)
    assert (data.features, data.task.classes) == (features, classes)
    assert f"read as {encoding}" in data.notes[0]


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [("cp1251", ("здоров", "болен")), ("gb18030", ("阴性", "阳性")), ("cp932", ("陰性", "陽性"))],
)
def test_another_code_page_stops_when_only_the_labels_show_it(encoding, classes, read):
    numbers = "51.25,47.03,62.91,38.44,55.17"
    rows = "".join(f"{row},{numbers},{classes[row % 2]}\n" for row in range(10))
    with pytest.raises(InputError, match=r"does not look like.*`encoding`"):
        read(f"a,b,c,d,e,f,y\n{rows}".encode(encoding), target="y")


@pytest.mark.parametrize(
    ("encoding", "header", "classes"),
    [
        ("cp932", "年齢,血圧,診断", ("陰性", "陽性")),
        ("cp949", "나이,혈압,진단", ("음성", "양성")),
        ("cp1252", "T °C,µg/l,y", ("a", "b")),
        ("cp1252", "a,°C,y", ("a", "b")),
        ("cp1252", "âge,durée,état", ("guéri", "décédé")),
        ("cp1252", "mise à jour,b,y", ("a", "b")),
    ],
)
def test_code_pages(encoding, header, classes, read):
    options = {} if encoding == "cp1252" else {"encoding": encoding}
    data = read(table(header, *classes).encode(encoding), target="last", **options)
    assert ((*data.features, data.target), data.task.classes) == (tuple(header.split(",")), classes)
    assert f"read as {encoding}" in data.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("header", ["T °C,µg/l,y", "±,§,y", "ÉTÉ,À,y", "年龄,血压,y", "věk,вес,y"])
def test_unicode_needs_no_option_and_no_note(header, encoding, read):
    data = read(table(header, "a", "b").encode(encoding), target="y")
    assert (*data.features, data.target) == tuple(header.split(","))
    assert "Unicode" not in " ".join(data.notes)


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16-le", "utf-8"])
def test_a_given_encoding_is_used(encoding, read):
    data = read(table("věk,výška,třída", "muž", "žena").encode(encoding), target="třída", encoding=encoding)
    assert (data.features, data.task.classes) == (("věk", "výška"), ("muž", "žena"))


@pytest.mark.parametrize("ending", ["\n", "\r"])
@pytest.mark.parametrize("repeats", [1, 20_000])
@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8"), ("utf-8-sig", "cp1252")])
def test_mixed_encodings_stop(encodings, repeats, ending, read):
    rows = "1.5,2,bénin\n2.5,4,malin\n0.5,3,bénin\n".replace("\n", ending)
    with pytest.raises(InputError, match="`encoding`"):
        read(("a,b,y" + ending + rows * repeats).encode(encodings[0]) + rows.encode(encodings[1]), target="y")


def test_a_wrong_encoding_stops(read):
    content = table("a,b,类别", "是", "否").encode("gbk")
    with pytest.raises(InputError, match="`encoding`"):
        read(content, target="last", encoding="utf-8")
    assert read(content, target="last", encoding="gbk").task.classes == ("是", "否")
    with pytest.raises(ValueError, match="name of an encoding"):
        read(content, encoding="zlib")


def test_a_misreading_is_shown_in_the_note(read):
    data = read(table("věk,b,y", "a", "b").encode("cp1250"), target="y")
    assert "read as cp1252: 'vìk'. If that is wrong, set `encoding`" in data.notes[0]


def test_a_label_file_has_its_own_encoding(read, tmp_path):
    (tmp_path / "labels.csv").write_bytes("id,y\np,muž\nq,dítě\nr,muž\n".encode("cp1250"))
    data = read("id,a\np,1.5\nq,0.5\nr,2.5\n", labels={"path": "labels.csv", "encoding": "cp1250"})
    assert data.task.classes == ("muž", "dítě")
