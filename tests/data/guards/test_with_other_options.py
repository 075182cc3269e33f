"""Row scales, `time` and `test` must not hide related rows. The labels here are random."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes

import fsbench

QUICK = {"selectors": ["anova"], "classifiers": ["knn"], "folds": 3, "repeats": 1, "jobs": 1, "quiet": True}


def frame(X, y, **columns):
    return pd.DataFrame(X).add_prefix("x").assign(label=np.where(y, "ill", "well"), **columns)


def days(numbers, form="%Y-%m-%d"):
    return (pd.Timestamp("2020-01-01") + pd.to_timedelta(numbers, "D")).strftime(form)


def counts(rng, subject):
    shares = np.exp(rng.normal(0, 0.15, (200, 40)) + rng.normal(size=40))[subject]
    return rng.poisson(shares * np.exp(rng.normal(9, 0.8, (len(subject), 1))))


def spectra(rng, subject):
    shapes = (rng.normal(0, 0.01, (200, 40)) + np.sin(np.arange(40) / 5))[subject]
    gain, offset = rng.normal([1, 0], [0.15, 0.3], (len(subject), 2)).T[:, :, None]
    return (shapes + rng.normal(0, 0.001, shapes.shape)) * gain + offset


@pytest.mark.parametrize("measure", [counts, spectra])
@pytest.mark.parametrize("seed", range(3))
def test_replicates_show_through_each_rows_own_scale(stops, measure, seed):
    rng = np.random.default_rng(seed)
    y, subject = rng.integers(2, size=200), rng.permutation(np.repeat(np.arange(50), 4))
    assert "near copies" in stops(frame(measure(rng, subject), y[subject]))
    assert "near copies" in stops(frame(measure(rng, subject), y[subject], weight=rng.normal(3e3, 600, 200)))
    assert not stops(frame(measure(rng, np.arange(200)), y))


def test_time_does_not_settle_visits_of_one_subject_on_any_day(stops):
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(60), 5)
    X = rng.normal(size=(60, 12))[subject] + 0.05 * rng.normal(size=(300, 12))
    y = rng.integers(2, size=60)[subject]
    assert "near copies" in stops(frame(X, y, day=days(rng.integers(900, size=300))), time="day")
    assert not stops(frame(X, y, day=days(subject)), time="day")
    day = rng.permutation(300)
    assert "near copies" in stops(frame(X, y, day=day, plate=(day + 3) // 10), time="day", groups="plate")


@pytest.mark.parametrize("seed", range(3))
def test_only_the_time_that_the_columns_drift_in_settles_it(stops, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(400, 12)).cumsum(axis=0), np.cumsum(rng.random(400) < 0.06) % 2
    left = days(np.arange(400) + rng.integers(10, size=400))
    table = frame(X, y, day=days(np.arange(400)), left=left, hour=rng.integers(24, size=400))
    assert "In the order of 'day'" in stops(table, time="hour")
    assert not stops(table, time="day")


@pytest.mark.parametrize("form", ["%d%m%Y", "%m%d%Y", "%m.%Y", "%d%m%y", "%m%d%y", "%d%m%Y%H%M", "%W.%Y"])
def test_dates_that_read_as_numbers_in_another_order_are_refused(read, form):
    rng = np.random.default_rng(0)
    table = frame(rng.normal(size=(90, 3)), rng.integers(2, size=90), day=days(9 * np.arange(90), form))
    with pytest.raises(fsbench.InputError, match="dates written as numbers"):
        read(table.to_csv(index=False), target="label", time="day")


@pytest.mark.parametrize("form", ["%Y%m%d", "%y%m%d", "%Y%m", "%Y.%m"])
def test_those_with_the_year_first_are_in_order(read, form):
    rng = np.random.default_rng(0)
    table = frame(
        rng.normal(size=(90, 3)), rng.integers(2, size=90), day=days(9 * np.arange(90) - 3600, form)
    )
    assert (np.diff(read(table.to_csv(index=False), target="label", time="day").time) >= 0).all()


def test_monthly_packed_dates_are_refused_and_daily_ones_with_slashes_are_read(read):
    rng = np.random.default_rng(0)
    table = frame(rng.normal(size=(60, 3)), rng.integers(2, size=60))
    table["day"] = pd.date_range("2019-01-01", periods=60, freq="MS").strftime("%d%m%y")
    with pytest.raises(fsbench.InputError, match="dates written as numbers"):
        read(table.to_csv(index=False), target="label", time="day")
    table["day"] = days(np.arange(60) - 7305, "%d/%m/%y")  # in 2000, which is no day
    assert (np.diff(read(table.to_csv(index=False), target="label", time="day").time) == 1).all()


def test_a_dropped_measurement_names_no_subjects(stops):
    sick = load_diabetes(as_frame=True, scaled=False).frame
    sick["label"] = sick.pop("target") > 250
    assert not stops(sick[:300], test=sick[300:], drop=["s2"])
    assert not stops(
        load_breast_cancer(as_frame=True).frame.rename(columns={"target": "label"}), drop=["mean radius"]
    )


@pytest.mark.parametrize(("visits", "copies"), [(12, 1), (3, 2)])
def test_ids_written_as_patient_point_visit_name_subjects_although_they_repeat(read, visits, copies):
    rng = np.random.default_rng(0)
    patients, visit = np.divmod(np.arange(30 * visits).repeat(copies), visits)
    X = rng.normal(size=(30, 30))[patients] + rng.normal(size=(len(patients), 30))
    ids = [f"{one + 1}.{time + 1}" for one, time in zip(patients, visit, strict=True)]
    table = frame(X, rng.integers(2, size=30)[patients], id=ids).sample(frac=1, random_state=0)
    (stop,) = read(table.to_csv(index=False), target="label", drop=["id"]).stops
    assert "groups: {column: id, pattern:" in stop


def test_a_year_of_two_digits_is_not_put_in_the_wrong_century(read):
    rng = np.random.default_rng(0)
    born = days(-100 * np.arange(200), "%d-%b-%y")
    table = frame(rng.normal(size=(200, 3)), rng.integers(2, size=200), born=born)
    with pytest.raises(fsbench.InputError, match="century"):
        read(table.to_csv(index=False), target="label", where="born>=1980-01-01")


@pytest.mark.parametrize("form", ["%d%m%Y", "%y-%m-%d", "%d%b%Y:%H:%M:%S", "%A, %B %d, %Y", "%d %b %y"])
def test_drift_in_a_shuffled_file_is_seen_however_its_dates_are_written(read, form):
    rng = np.random.default_rng(0)
    table = frame(
        rng.normal(size=(300, 20)).cumsum(axis=0), np.arange(300) // 25 % 2, date=days(np.arange(300), form)
    )
    (stop,) = read(table.sample(frac=1, random_state=0).to_csv(index=False), target="label").stops
    assert "In the order of 'date'" in stop


@pytest.fixture
def twice():
    """The same subjects, measured twice."""
    rng = np.random.default_rng(0)
    X, y, ids = rng.normal(size=(60, 8)), rng.integers(2, size=60), [f"P{n}" for n in range(60)]
    return [frame(X + 0.05 * rng.normal(size=X.shape), y, who=ids) for _ in range(2)]


def test_a_test_table_with_the_same_subjects_stops_a_run(stops, twice):
    first, second = twice
    assert "repeats 60 subjects" in stops(first, test=second)
    assert not stops(first, test=second, groups="none")
    assert not stops(first, test=second.assign(who=second.who.sample(frac=1, random_state=0).to_numpy()))


@pytest.mark.parametrize("forms", [("1{:03}", "1{:03}"), ("P{}_1", "P{}_2")])
def test_so_do_counters_and_parts_of_ids_even_for_one_class_or_with_some_labels_changed(stops, twice, forms):
    first, second = (
        one.assign(who=list(map(form.format, range(60)))) for one, form in zip(twice, forms, strict=True)
    )
    assert "repeats 60 subjects" in stops(
        first, test=second.assign(label=second.label.mask(second.index < 12, "ill"))
    )
    assert "repeats" in stops(
        first, test=second.assign(who=second.who.where(second.label == "ill", "9" + second.who))
    )


@pytest.mark.parametrize("seed", range(5))
def test_names_that_start_again_in_each_sorted_table_are_other_subjects(stops, seed):
    rng, y = np.random.default_rng(seed), np.arange(60) // 30
    names = [f"{'case' if code else 'ctrl'}_{row % 30}" for row, code in enumerate(y)]
    tables = [
        frame(rng.normal(size=(60, 20)), y, who=names, age=np.sort(rng.normal(size=60))) for _ in range(2)
    ]
    assert "repeats" not in stops(tables[0], test=tables[1])


@pytest.mark.parametrize("options", [{}, {"groups": "who"}])
def test_select_does_not_score_such_a_cohort(twice, options):
    with pytest.raises(fsbench.InputError, match="repeats 60 subjects"):
        fsbench.select(twice[0], "label", test=twice[1], **options, **QUICK)


def test_a_cohort_that_a_step_rejects_is_named(twice):
    first, second = (one.drop(columns="who") for one in twice)
    first.iloc[:, :8] += 10
    with pytest.raises(fsbench.InputError, match="the test cohort"):
        fsbench.select(first, "label", test=second, preprocess=["log"], **QUICK)
