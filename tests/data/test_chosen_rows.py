"""`where`, `classes`, `positive`, `max_rows`, `time`, `fold` and `test`, against the same done in pandas."""

import json
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.naive_bayes import GaussianNB

from fsbench.hashing.fingerprint import data_key
from fsbench.tasks.classification.metric_trials import class_trials
from fsbench.tasks.metric import Metric
from fsbench.tasks.prediction import Prediction

_RANDOM = np.random.default_rng(0)
CLINIC = pd.DataFrame(
    {
        "x": _RANDOM.normal(size=200).round(6),
        "age": np.where(np.arange(200) % 25 == 0, np.nan, _RANDOM.integers(20, 80, 200)),
        "site": _RANDOM.choice(["Oslo", "New York", "Rome, Lazio"], 200),
        "pay": _RANDOM.choice([">50K", "<=50K"], 200),
        "seen": pd.Timestamp("2021-01-01 09:30") + pd.to_timedelta(_RANDOM.integers(0, 90, 200), "D"),
        "stage": _RANDOM.choice(["I", "II", "III", "well"], 200, p=[0.1, 0.15, 0.25, 0.5]),
    }
)


@pytest.fixture
def clinic(read):
    def load(frame=CLINIC, **options):
        return read(frame.to_csv(index=False), **{"target": "stage", **options})

    return load


def labels(data):
    return [data.task.classes[code] for code in data.y]


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ({"site": "oslo"}, "site == 'Oslo'"),
        ({"site": ["Oslo", "Rome, Lazio"]}, "site != 'New York'"),
        ({"site": {"not": "Oslo"}, "age": ">= 50"}, "site != 'Oslo' and age >= 50"),
        ({"age": {"min": 30, "<": 60}}, "30 <= age < 60"),
        ({"age": "> 30 and <= 60"}, "30 < age <= 60"),
        ({"age": [">30", "<60"]}, "30 < age < 60"),
        ({"age": {"not": [30, 31.0]}}, "age.notna() and age not in (30, 31)"),
        ({"age": {"not": None}}, "age.notna()"),
        ({"pay": ">50K"}, "pay == '>50K'"),
        ({"stage": "!= well"}, "stage != 'well'"),
        ({"seen": {"<=": date(2021, 2, 1)}}, "seen < '2021-02-02'"),
        ("age>=50", "age >= 50"),
        ("age != NA", "age.notna()"),
        ("age > 50 and site == 'New York'", "age > 50 and site == 'New York'"),
        ("site not in ['Oslo', 'Rome, Lazio']", "site == 'New York'"),
        (["site=Oslo,New York", "pay==<=50K", "x<0"], "site != 'Rome, Lazio' and pay == '<=50K' and x < 0"),
    ],
)
def test_where_keeps_what_pandas_keeps(clinic, where, query):
    data, expected = clinic(where=where), CLINIC.query(query, engine="python")
    assert data.X[:, 0].tolist() == expected["x"].tolist()
    assert labels(data) == expected["stage"].tolist()


def test_a_summary_row_is_no_obstacle_to_a_comparison(read):
    frame = CLINIC[["seen", "x", "stage"]]
    text = frame.to_csv(index=False) + f"Total,{frame['x'].sum()},\n"
    assert len(read(text, target="stage", where="seen>=2021-02-01").y) == (frame["seen"] > "2021-02-01").sum()


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (["well", "i"], {"I": "I", "well": "well"}),
        ("I, II", {"I": "I", "II": "II"}),
        ({"ill": ["I", "II"], "well": "well"}, {"I": "ill", "II": "ill", "well": "well"}),
        ({"I": "ill", "II": "ill", "well": "well"}, {"I": "ill", "II": "ill", "well": "well"}),
        ({"early": "I", "late": "III"}, {"I": "early", "III": "late"}),
        ({"I": "early", "III": "late"}, {"I": "early", "III": "late"}),
        ({0: ["well"], 1: "*"}, {"I": "1", "II": "1", "III": "1", "well": "0"}),
    ],
)
def test_classes_are_kept_or_merged(clinic, classes, expected):
    data, wanted = clinic(classes=classes), CLINIC["stage"].map(expected).dropna()
    assert labels(data) == wanted.tolist()
    assert data.X[:, 0].tolist() == CLINIC["x"][wanted.index].tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"where": {"site": ["Oslo", "Olso"]}}, "no row has 'Olso' in 'site'. Its values are"),
        ({"where": {"sit": "Oslo"}}, "Did you mean 'site'"),
        ({"where": "age > 50 or site = Oslo"}, "there is no `or`"),
        ({"where": "30 < age < 50"}, "compares twice"),
        ({"where": "__import__('os').getcwd()"}, "is not a condition"),
        ({"where": {"age": {"about": 3}}}, "unknown comparison 'about'"),
        ({"where": {"age": "> old"}}, "it holds numbers"),
        ({"where": {"seen": "> 2021"}}, "it holds dates"),
        ({"where": {"site": "> Oslo"}}, "cannot be put in order"),
        ({"where": {"age": "> 200"}}, "no row has age > 200"),
        ({"classes": ["I", "IV"]}, "no row has the label 'IV'"),
        ({"classes": ["I"]}, "fewer than two classes"),
        ({"classes": 2}, "not their number"),
        ({"classes": {"a": ["I", "II"], "b": ["II"]}}, "'II' is in two classes"),
        ({"classes": {"I": ["II"], "well": ["III"]}}, "names a new class, but"),
        ({"classes": {"I": "II", "III": "well"}}, "cannot tell which side"),
        ({"positive": "I"}, "needs two classes, but there are 4"),
        ({"classes": ["I", "II"], "positive": "well"}, "no row has the label 'well'"),
        ({"max_rows": 3}, "cannot hold every class. Allow at least 4"),
        ({"max_rows": 0.5}, "whole number of rows"),
        ({"time": "age"}, r"no time in 'age' \(lines 2, 27"),
        ({"time": "site"}, "cannot be put in order"),
        ({"time": "stage"}, "is the target"),
        ({"fold": "site", "time": "seen"}, "on the future"),
        ({"fold": {"column": "site", "test": "Oslo"}, "time": "seen"}, "no earlier than its first test row"),
        ({"fold": "pay", "groups": "site"}, "3 groups on both sides"),
        ({"fold": "site", "test": "table.csv"}, "each give the split"),
        ({"test": "table.csv"}, "is also a training row"),
        ({"test": 0.2}, "holdout"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(clinic, options, cause):
    with pytest.raises(ValueError, match=cause):
        clinic(**options)


@pytest.mark.parametrize("positive", ["I", "well"])
def test_the_positive_class_holds_for_metrics_and_parameters(clinic, positive):
    data = clinic(classes=["I", "well"], positive=positive)
    task, truth, code = data.task, np.array(labels(data)), data.task.classes.index(positive)
    X = data.X[:, :1]
    bayes = GaussianNB(priors=[0.5, 0.5]).fit(X, data.y)
    said = Prediction("probabilities", bayes.predict(X), bayes.predict_proba(X))
    f1 = f1_score(truth, np.array(task.classes)[said.labels], pos_label=positive)
    precision = average_precision_score(truth == positive, said.scores[:, code])
    for function, expected in ((f1_score, f1), (average_precision_score, precision)):
        assert task.adapt_metric(Metric.of_function(function, "classification", class_trials())).measure(
            data.y, [said]
        ) == pytest.approx([expected])

    eager = FixedThresholdClassifier(GaussianNB(), threshold=1e-9)
    search = GridSearchCV(GaussianNB(), {}, scoring="f1")
    search.scale_pos_weight = 4
    task.adapt_parameters([eager, search], data.y)
    assert set(eager.fit(X, data.y).predict(X)) == {code}
    assert search.scale_pos_weight == (4 if code == 1 else 1 / 4)
    search.estimator = bayes
    assert search.fit(X, data.y).score(X, data.y) == pytest.approx(f1)


def test_max_rows_is_seeded_and_stratified(clinic):
    first, again, other = (clinic(max_rows=50, seed=seed) for seed in (0, 0, 1))
    assert data_key(first) == data_key(again) != data_key(other)
    shares = pd.Series(labels(first)).value_counts() - CLINIC["stage"].value_counts() / 4
    assert (len(first.y), shares.abs().max() < 1) == (50, True)
    drawn = CLINIC[CLINIC["x"].isin(first.X[:, 0])]
    assert (first.X[:, 0].tolist(), labels(first)) == (drawn["x"].tolist(), drawn["stage"].tolist())
    assert data_key(clinic(max_rows=200)) == data_key(clinic())


def test_max_rows_keeps_groups_whole(clinic):
    frame = CLINIC.assign(who=np.sqrt(np.arange(200) * 12).astype(int))
    data = clinic(frame, groups="who", max_rows=100)
    drawn = frame[frame["x"].isin(data.X[:, 0])]
    assert 100 - 9 < len(drawn) <= 100
    assert frame[frame["who"].isin(drawn["who"])].equals(drawn)
    assert data.groups.tolist() == pd.factorize(drawn["who"])[0].tolist()


def test_each_option_is_part_of_the_key(clinic):
    frame = CLINIC.assign(back=CLINIC["seen"][::-1].to_numpy())
    both = {"classes": ["I", "well"], "drop": ["site", "pay", "seen", "back"]}
    variants = [{}, {"positive": "I"}, {"positive": "well"}, {"time": "seen"}, {"time": "back"}]
    variants += [{"fold": "site"}, {"fold": "pay"}, {"where": "x>0"}, {"max_rows": 50}]
    assert len({data_key(clinic(frame, **both, **options)) for options in variants}) == len(variants)


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M", "%d.%m.%Y", "%m/%d/%Y %I:%M %p", "%d %B %Y", "%Y%m%d"])
def test_times_are_ordered_however_they_are_written(clinic, form):
    data = clinic(CLINIC.assign(seen=CLINIC["seen"].dt.strftime(form)), time="seen")
    assert pd.Series(data.time).rank().tolist() == CLINIC["seen"].rank().tolist()
    assert "seen" not in data.features


def test_dates_that_read_two_ways_are_refused(clinic):
    with pytest.raises(ValueError, match="line 2, column 'seen': the date '01/02/2024' can be read in two"):
        clinic(CLINIC.assign(seen=["01/02/2024", "02/01/2024"] * 100), time="seen")


def test_the_time_may_be_a_frames_index(load):
    frame = CLINIC.set_index("seen")
    for time in ("seen", frame.index):
        data = load(data=frame, target="stage", time=time)
        assert pd.Series(data.time).rank().tolist() == CLINIC["seen"].rank().tolist()


@pytest.mark.parametrize(
    ("values", "test", "expected"),
    [
        (["train", "Test", "TRAIN", "test"], None, [-1, 0, -1, 0]),
        ([10, 2, -1, 2], None, [1, 0, -1, 0]),
        ([True, False, False, False], True, [0, -1, -1, -1]),
        (["train", "valid", "test", "train"], "test", [-1, -1, 0, -1]),
    ],
)
def test_a_fold_column_is_read_and_is_no_feature(clinic, values, test, expected):
    data = clinic(CLINIC.assign(part=values * 50), fold={"column": "part", "test": test})
    assert (data.test_fold.tolist(), "part" in data.features) == (expected * 50, False)


def test_three_named_parts_need_a_choice(clinic):
    with pytest.raises(ValueError, match=r"`fold: \{column: part, test: test\}`"):
        clinic(CLINIC.assign(part=["train", "valid", "test", "train"] * 50), fold="part")


def test_test_rows_are_chosen_and_coded_like_the_training_rows(load, as_rows):
    options = {"target": "stage", "where": "age>30", "classes": {"ill": ["I", "II"], "well": ["well"]}}
    test = CLINIC[120:].query("stage != 'I'")
    split = load(data=CLINIC[:120], test=test.iloc[:, ::-1], **options)
    assert as_rows(split) == as_rows(load(data=pd.concat([CLINIC[:120], test]), **options))
    assert (split.test_fold == 0).sum() == len(test.query("age > 30 and stage != 'III'"))


def test_a_subject_may_not_be_in_both_files(load):
    frame = CLINIC.assign(who=np.arange(200) // 4)
    assert load(data=frame[:120], test=frame[120:], target="stage", groups="who").groups.max() == 49
    (stop,) = load(data=frame[:122], test=frame[122:], target="stage", groups="who").stops
    assert "repeats 1 subject of the training table, by 'who': '30'" in stop
    with pytest.raises(ValueError, match="who"):
        load(data=frame[:120], test=frame[120:].drop(columns="who"), target="stage", groups="who")


@pytest.fixture
def two_files(tmp_path, load):
    named = CLINIC.assign(id=[f"S{row}" for row in range(200)])
    named.drop(columns="x")[::-1].to_csv(tmp_path / "labels.csv", index=False)
    named[["id", "x"]].to_csv(tmp_path / "x.csv", index=False)
    return lambda **options: load(**{"path": "x.csv", "labels": "labels.csv", "target": "stage", **options})


def test_the_label_files_columns_are_features_only_when_asked(two_files, clinic, as_rows):
    rows = {"where": "site!=Oslo", "time": "seen"}
    plain = two_files(**rows)
    assert plain.features == ("x",)
    assert plain.time.tolist() == clinic(**rows).time.tolist()
    assert two_files(fold="site").test_fold.tolist() == clinic(fold="site").test_fold.tolist()
    asked = two_files(labels={"path": "labels.csv", "features": ["pay"]}, require="age", **rows)
    assert (asked.features, asked.required) == (("x", "age", "pay"), (1,))
    assert as_rows(asked) == as_rows(clinic(drop="site", **rows))
    assert "stage" not in two_files(labels={"path": "labels.csv", "features": "*"}).features


def test_two_values_for_one_sample_are_refused(two_files, tmp_path):
    with (tmp_path / "labels.csv").open("a") as file:
        file.write(f"99,Oslo,>50K,2021-01-01,{CLINIC['stage'][3]},S3\n")
    assert len(two_files().y) == 200
    with pytest.raises(ValueError, match="two values of 'age' for 'S3'"):
        two_files(require="age")


def test_columns_named_by_numbers_are_found_by_name(load):
    frame = CLINIC[["x", "age", "seen", "site"]].set_axis(range(4), axis=1)
    data = load(X=frame, y=CLINIC["stage"], where={1: "> 50"}, time=2)
    assert data.X[:, 0].tolist() == CLINIC.query("age > 50")["x"].tolist()


def test_rows_of_a_sparse_table_are_chosen(load):
    X = sparse.random(200, 6, 0.3, "csr", random_state=0)
    data = load(X=X, y=CLINIC["stage"], where={2: "> 0"}, classes=["well", "III"])
    dense = X.toarray()
    assert (
        data.X.toarray().tolist() == dense[(dense[:, 1] > 0) & CLINIC["stage"].isin(["well", "III"])].tolist()
    )


def test_a_geo_description_chooses_rows_without_becoming_a_feature(read):
    def line(name, values):
        return "\t".join([name, *map(str, values)]) + "\n"

    tags = {"state": "ababababab", "tissue": "xxxxxxyyyy", "age": [31, 45, 28, 60, 52, 39, 44, 70, 33, 58]}
    text = "".join(line("!Sample_characteristics_ch1", [f"{k}: {v}" for v in tags[k]]) for k in tags)
    text += "!series_matrix_table_begin\n" + line("ID_REF", [f"GSM{n}" for n in range(10)])
    text += "".join(line(f"g{n}", CLINIC["x"][10 * n : 10 * n + 10]) for n in range(3))
    data = read(text, transpose=True, target="state", where={"tissue": "x"}, require="age")
    assert sorted(data.features) == ["age", "g0", "g1", "g2"]
    assert data.X[:, data.required[0]].tolist() == tags["age"][:6]


def test_the_flags_of_inspect(cli):
    CLINIC.to_csv("clinic.csv", index=False)
    flags = (
        "--target stage --where age>=30 --where site!=Oslo --classes ill=I,II --classes well --positive ill"
    )
    shown = json.loads(cli("inspect", "clinic.csv", *flags.split(), "--json").out)
    sizes = CLINIC.query("age >= 30 and site != 'Oslo'")["stage"].value_counts()
    assert shown["class_sizes"] == {"ill": sizes["I"] + sizes["II"], "well": sizes["well"]}
    assert shown["positive"] == "ill"
    flags = "--target stage --max-rows 40 --fold site --fold-test Oslo"
    assert json.loads(cli("inspect", "clinic.csv", *flags.split(), "--json").out)["rows"] == 40
    refusal = cli("inspect", "clinic.csv", "--target", "stage", "--positive", "I")
    assert (refusal.code, "--classes I=I --classes rest='*'" in refusal.err) == (2, True)
