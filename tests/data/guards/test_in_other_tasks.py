"""The guards where the target is a number, and where no rows are held out."""

import numpy as np
import pandas as pd
import pytest

from fsbench import InputError

SEEDS = pytest.mark.parametrize("seed", range(3))


def frame(X, y, **columns):
    return pd.DataFrame(X).add_prefix("x").assign(label=y, **columns)


@pytest.fixture
def of_numbers(stops):
    return lambda table, **options: stops(table, task="regression", **options)


@SEEDS
@pytest.mark.parametrize("noise", [0, 0.25])
def test_replicates_stop_a_run_with_or_without_names(of_numbers, seed, noise):
    rng = np.random.default_rng(seed)
    subject = rng.permutation(np.repeat(np.arange(50), 4))
    X = rng.normal(size=(50, 12))[subject] + rng.normal(0, 0.1, (200, 12))
    table = frame(X, np.exp(rng.normal(size=50)[subject] + rng.normal(0, noise, 200)))
    named = table.assign(who=[f"P{one}_{row}" for row, one in enumerate(subject)])
    assert "near copies with the same target" in of_numbers(table)
    assert "a part of their 'who' are alike and share their target" in of_numbers(named)
    assert "a value of 'code'" in of_numbers(table.assign(code=500 + 7 * subject))
    assert not of_numbers(table, groups=subject)
    assert not of_numbers(table.assign(label=rng.normal(size=200)))


@SEEDS
@pytest.mark.parametrize("is_trend", [False, True])
def test_drift_stops_a_run_until_time_is_set(of_numbers, seed, is_trend):
    rng = np.random.default_rng(seed)
    y = np.arange(300) / 10 if is_trend else rng.normal(size=300).cumsum()
    table = frame(rng.normal(size=(300, 10)).cumsum(axis=0), y + rng.normal(size=300))
    dated = table.assign(day=pd.date_range("2020-01-01", periods=300)).sample(frac=1, random_state=0)
    assert "the target changes slowly" in of_numbers(table)
    assert "`time: day`" in of_numbers(dated)
    assert not of_numbers(table, time="rows")
    assert not of_numbers(dated, time="day")


def test_time_may_be_the_order_of_the_rows_unless_a_column_has_that_name(load, base):
    options = {"target": "b", "task": "regression", "time": "rows"}
    assert load(data=base[:40], test=base[40:], **options).time.tolist() == list(range(60))
    assert load(data=base.assign(rows=base["a"]), **options).time.tolist() == base["a"].tolist()


@SEEDS
@pytest.mark.parametrize(
    "copy",
    [
        lambda y: 2.2046 * y,
        np.log,
        lambda y: -np.round(y),
        lambda y: y // 20,
        lambda y: y > np.median(y),
        lambda y: pd.qcut(y, 4, labels=["low", "fair", "good", "best"]).astype(str),
        lambda y: np.where(np.arange(len(y)) % 50, y, 60),
        lambda y: y + 0.01 * y.std() * np.sin(np.arange(len(y))),
    ],
)
def test_a_copy_of_the_target_stops_a_run_among_strong_columns(of_numbers, seed, copy):
    rng = np.random.default_rng(seed)
    y = rng.normal(70, 12, 200)
    table = frame(y[:, None] + rng.normal(0, 3, (200, 80)), y, other=copy(y))
    assert "`drop: [other]`" in of_numbers(table)
    assert not of_numbers(table, keep="other")


@SEEDS
def test_a_grade_that_was_cut_from_a_column_and_an_id_stop_a_run(of_numbers, seed):
    rng = np.random.default_rng(seed)
    X, ids = rng.normal(size=(300, 5)), rng.choice(90_000, 300, replace=False)
    assert "'x2' keeps the order of the target" in of_numbers(frame(X, np.digitize(X[:, 2], [-1, 0, 0.7])))
    assert "follow the target, as ids" in of_numbers(frame(X, ids + rng.normal(0, 6000, 300), key=ids))


@SEEDS
@pytest.mark.parametrize("sorted_by", [None, "label", "x0"])
def test_strong_predictors_run_in_any_order(of_numbers, seed, sorted_by):
    rng = np.random.default_rng(seed)
    kind = rng.integers(2, size=200)
    y = rng.normal(size=200) + 6 * kind
    X = y[:, None] + rng.normal(0, 0.3, (200, 6)) + rng.normal(0, 0.2, (200, 1))
    table = frame(X, y, kind=kind, count=np.round(3 * y + rng.normal(size=200)))
    assert not of_numbers(table.sort_values(sorted_by) if sorted_by else table)


def test_a_test_table_with_some_of_the_same_subjects_stops_a_run(of_numbers):
    rng = np.random.default_rng(0)
    first = frame(rng.normal(size=(90, 4)), rng.normal(size=90), who=[f"P{n}" for n in range(90)])
    again = first.nlargest(40, "label").assign(x0=0.5)
    assert "repeats 40 subjects" in of_numbers(first, test=again)
    assert not of_numbers(first, test=again.assign(label=rng.normal(size=40)))


@pytest.mark.parametrize("name", ["replicates", "drifting", "oversampled"])
def test_related_rows_do_not_stop_clustering(load, frame_of, name):
    table = frame_of(name).assign(gaps=lambda table: np.where(table.index % 2, np.nan, 1.5), site="A")
    table.loc[::3, "site"] = "B"
    for groups in ("site", "none", None):
        data = load(data=table, target="label", task="clustering", groups=groups)
        assert (data.stops, data.overrides, data.copies) == ((), (), None)
        assert not [note for note in data.notes if "fold" in note or "is split" in note]


@pytest.mark.parametrize("name", ["numeric_id", "zero_copy", "threshold_copy"])
def test_columns_that_give_the_label_away_stop_clustering(stops, frame_of, name):
    assert stops(frame_of(name), task="clustering") == stops(frame_of(name)) != ""


def test_clustering_has_no_test_rows(load, base):
    with pytest.raises(InputError, match="Leave `test` out"):
        load(data=base[::2], test=base[1::2], target="kind", task="clustering")
