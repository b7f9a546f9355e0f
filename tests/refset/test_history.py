"""The rolling baseline, and the limits and back-test that a file of format 1 keeps."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mmdcli
from mmdcli.errors import InputError
from mmdcli.facts import draft
from mmdcli.refset.arrivals import arrivals, files_arriving, with_arrivals
from mmdcli.refset.history import MAX_PERIODS, learn
from mmdcli.refset.periods import LABEL_BYTES, thinned
from mmdcli.report.results import worded
from mmdcli.stats.evidence import Evidence
from mmdcli.stats.frame import Frame, Schema
from mmdcli.stats.summary import Summary
from mmdcli.verdict.decide import Verdict, decide
from mmdcli.verdict.gate.forecast import forecast
from mmdcli.verdict.gate.review import review
from mmdcli.verdict.thresholds import Thresholds

DEFAULTS = Thresholds()


def summary(columns):
    return Summary.of(Frame.of(columns), np.random.default_rng(0))


def day(seed, rows=600, **edits):
    """`restless` has a new mean every day; the other columns are steady."""
    rng = np.random.default_rng(seed)
    x, y, z = rng.normal(size=(3, rows))
    port = rng.choice(["EWR", "JFK", "LGA"], rows).astype(object)
    columns = {"x": x, "near_x": x + y / 5, "restless": z + rng.uniform(-0.5, 0.5), "port": port}
    return summary(columns | {name: edit(columns[name]) for name, edit in edits.items()})


def days(count=28, **special):
    return {f"2024-01-{i:02}": special.get(f"d{i}") or day(i) for i in range(1, count + 1)}


def judge(history, batch, **settings):
    rejected = Evidence(0.001, *np.full((2, len(batch.schema.names)), 0.001), {"wide": 0.002})
    thresholds = Thresholds(**settings)
    made = forecast(history, batch, (), thresholds.sensitivity)
    found = decide(history.summary().select(batch.schema), batch, rejected, made, (), thresholds)
    return worded(draft(Verdict, **vars(found)))


def backtest(history, thresholds):
    return tuple(map(worded, review(history, thresholds.sensitivity).backtest))


def column_limits(history, thresholds):
    return review(history, thresholds.sensitivity).limits


def plant(value, every):
    return lambda values: np.where(np.arange(len(values)) % every == 0, value, values)


@pytest.fixture(scope="module")
def history():
    return learn("t:day", days())


def test_each_column_gets_its_own_limit_and_the_p_value_does_not_decide(history):
    found = judge(history, day(100))
    assert (found.drift, found.rule, found.notes) == (False, "limits", ())
    limits = {column.name: column.limit for column in found.columns}
    assert limits["restless"] > 2 * limits["x"]
    assert [limits[name] for name in history.schema.names] == pytest.approx(
        column_limits(history, DEFAULTS), rel=0.1
    )
    assert [family.name for family in found.families] == ["wide", "local", "columns", "pairs"]
    assert all(family.effect <= family.limit for family in found.families)
    assert found.families[0].p_value == 0.002


@pytest.mark.slow
@pytest.mark.parametrize("rows", [20, 600, 20_000])
def test_limits_allow_for_the_size_of_the_batch(history, rows):
    found = [judge(history, day(seed, rows)) for seed in range(100, 125)]
    assert sum(any(part.drift for part in (*one.columns, *one.families)) for one in found) <= 1
    assert {one.rule for one in found} == {"check" if rows == 20 else "limits"}  # 20 rows are too few


BROKEN = [
    ({"x": lambda x: x + 0.6}, "limits", "x: "),
    ({"near_x": np.flip}, "limits", "x and near_x no longer move together"),
    ({"x": plant(99999, 100)}, "check", "x: 99,999 in 1% of rows"),
    ({"restless": plant(np.nan, 20)}, "check", "restless: missing in 5% of rows, expected at most"),
    ({"port": plant("SFO", 50)}, "check", "port: SFO is new (2% of rows)"),
]


@pytest.mark.parametrize(("edits", "rule", "reason"), BROKEN)
def test_a_broken_day_alerts_and_is_explained(history, edits, rule, reason):
    found = judge(history, day(100, **edits))
    assert (found.drift, found.rule) == (True, rule)
    assert found.reason.startswith(reason)
    assert set(edits) <= {column.name for column in found.columns[: len(found.findings[0].columns)]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edits", "first"),
    [
        ({"x": lambda x: x + 0.6, "port": plant("SFO", 10)}, "port"),
        ({"x": lambda x: x + 0.6, "restless": plant(np.nan, 1)}, "restless"),
        ({"near_x": np.flip, "restless": plant(99999, 50)}, "restless"),
        ({"x": lambda x: x + 3, "port": plant("SFO", 60)}, "x"),
    ],
)
def test_with_two_faults_the_reason_names_the_first_column(history, edits, first):
    found = judge(history, day(100, **edits))
    assert found.columns[0].name == found.reason.split()[0].rstrip(":") == first
    past = backtest(learn("t:day", days(d9=day(9, **edits))), DEFAULTS)[8]
    assert past.reason.split()[0].rstrip(":") == past.columns[0]


@pytest.mark.slow
def test_a_rare_label_that_misses_a_batch_is_not_gone():
    history = learn("t:day", days(d9=day(9, port=plant("SFO", 200))))
    assert judge(history, day(100)).findings == ()


@pytest.mark.slow
@pytest.mark.parametrize("edits", [edits for edits, _, _ in BROKEN if "port" not in edits])
def test_a_bad_day_in_the_history_is_found_and_does_not_hide_the_next(edits):
    spoilt = learn("t:day", days(d19=day(19, **edits)))
    alerts = [past for past in backtest(spoilt, DEFAULTS) if past.drift]
    assert [past.period for past in alerts] == ["2024-01-19"]
    assert set(edits) <= set(alerts[0].columns)
    assert judge(spoilt, day(100, **edits)).drift


def test_short_periods_that_recur_are_usual():
    weekly = learn("t:day", days(**{f"d{i}": day(i, 80) for i in range(1, 29) if i % 7 in (5, 6)}))
    assert not judge(weekly, day(100, 80)).drift
    assert judge(weekly, day(100, x=lambda x: x + 0.8)).drift


def test_too_many_rows_are_only_a_note_where_a_batch_may_hold_several_periods(history):
    longer = judge(history, day(100, 1_200))
    assert (longer.drift, [finding.kind for finding in longer.findings]) == (False, ["rows"])


def test_sensitivity_narrows_the_limits(history):
    half, usual, double = (column_limits(history, Thresholds(sensitivity=s)) for s in (0.5, 1, 2))
    assert (double < usual).all() and (usual < half).all()


def test_a_tolerance_applies_on_top(history):
    batch = day(100, restless=lambda z: z + 3)
    assert judge(history, batch, tolerance=(("restless", 0.5),)).drift
    found = judge(history, batch, tolerance=(("restless", 0.99),))
    assert (found.drift, found.rule) == (False, "tolerance")


def test_the_pooled_summary_is_exact_and_uniform():
    periods = {
        str(i): summary({"x": np.full(rows, float(i))}) for i, rows in enumerate([30_000, 60_000, 10_000])
    }
    held = learn("t", periods)
    pooled = held.summary()
    assert sum(len(period.sample) for period in held.periods.values()) <= 65_536
    assert (pooled.rows, pooled.profile.low[0], pooled.profile.high[0]) == (100_000, 0, 2)
    assert np.bincount(pooled.sample.numbers[0].astype(int)) / len(pooled.sample) == pytest.approx(
        [0.3, 0.6, 0.1], abs=0.01
    )


def test_label_counts_are_bounded_and_small_ones_stay_whole():
    period = summary({"many": [f"{i:050}" for i in range(5_000)], "few": ["a", "b"] * 2_500})
    held = thinned({str(i): period for i in range(20)}).values()
    assert sum(len(name) for one in held for name in one.profile.labels[0]) <= LABEL_BYTES
    assert all(one.profile.labels[1] == {"a": 2_500, "b": 2_500} for one in held)


def test_selecting_columns_is_like_learning_from_them(history):
    schema = Schema(("x", "restless"))
    direct = learn("t:day", {name: period.select(schema) for name, period in days().items()})
    batch = day(100).select(schema)
    limits = [[column.limit for column in judge(past, batch).columns] for past in (history, direct)]
    assert limits[0] == pytest.approx(limits[1], rel=0.05)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: {"x": [1.0, 1.0], "empty": [np.nan] * 2, "none": [None] * 2},
        lambda rng: {"x": rng.normal(size=50) * 1e200, "y": np.full(50, np.inf)},
        lambda rng: {"label": rng.choice(list("ab"), 50)},
        lambda rng: {"vector": rng.normal(size=(50, 4))},
    ],
)
def test_awkward_tables_make_a_quiet_history(make):
    rng = np.random.default_rng(0)
    few = learn("t", {str(i): summary(make(rng)) for i in range(3)})
    found = judge(few, summary(make(rng)))
    assert not found.drift and not any(past.drift for past in backtest(few, DEFAULTS))
    assert np.isfinite([(part.effect, part.limit) for part in (*found.columns, *found.families)]).all()
    assert few.warnings[0].figures["periods"] == 3


@pytest.mark.parametrize(
    ("count", "keep", "message"),
    [(2, None, "at least 3 periods"), (5, 2, "--keep 2"), (MAX_PERIODS + 1, None, "at most 2,000")],
)
def test_too_few_or_too_many_periods_are_refused(count, keep, message):
    with pytest.raises(InputError, match=message):
        learn("t:day", dict.fromkeys(map(str, range(count)), day(0)), keep)


def roll(history, periods, keep=None):
    by_file = history.by == "file"
    arrived = (
        files_arriving(history, periods, ())
        if by_file
        else arrivals(history, periods, lambda times, hashes: {}, {})
    )
    return with_arrivals(history, arrived, {}, keep, in_order=not by_file)


def rows_of(history):
    return {name[-2:]: period.rows for name, period in history.periods.items()}


def test_rolling_merges_a_straddling_export_once_and_drops_the_oldest():
    start, keep = learn("t:day", days(4, d4=day(4, 100))), 4
    export = {"2024-01-04": day(40, 500), "2024-01-05": day(5, 100)}
    once = roll(start, export, keep)
    assert rows_of(once) == {"02": 600, "03": 600, "04": 600, "05": 100}
    reordered = {
        name: replace(part, sample=part.sample.take(slice(None, None, -1))) for name, part in export.items()
    }
    assert backtest(roll(once, reordered, keep), DEFAULTS) == backtest(once, DEFAULTS)


def test_a_corrected_export_replaces_its_period_and_a_late_one_finds_its_place():
    start = learn("t:day", {name: period for name, period in days(5).items() if name != "2024-01-02"})
    rolled = roll(start, {"2024-01-04": day(40, 590), "2024-01-02": day(2)})
    assert list(rows_of(rolled).items()) == [("01", 600), ("02", 600), ("03", 600), ("04", 590), ("05", 600)]


@pytest.mark.parametrize(
    ("by", "held", "added", "kept"),
    [
        ("file", "2024-7.csv 2024-8.csv 2024-9.csv", "2024-10.csv", "2024-8.csv 2024-9.csv 2024-10.csv"),
        ("file", "2024-9.csv 2024-8.csv 2024-7.csv", "2024-6.csv", "2024-8.csv 2024-7.csv 2024-6.csv"),
        ("month", "2024-7 2024-8 2024-9", "2024-10", "2024-8 2024-9 2024-10"),
        ("batch", "7 9 10", "8", "8 9 10"),
        ("batch", "8 9 10", "7", "8 9 10"),
        ("batch", "-2 0.5 1e1", "-1", "-1 0.5 1e1"),
        ("batch", "week7 week9 week10", "week8", "week8 week9 week10"),
        ("month", "May Jun Jul", "Aug", "Jun Jul Aug"),
        ("month", "10/2024 11/2024 12/2024", "1/2025", "11/2024 12/2024 1/2025"),
    ],
)
def test_rolling_drops_the_oldest_period(by, held, added, kept):
    start = learn(by, {name: day(i, 50) for i, name in enumerate(held.split())})
    assert list(roll(start, {added: day(9, 50)}, keep=3).periods) == kept.split()


def test_by_file_the_same_name_with_other_rows_is_a_new_period():
    rolled = learn("file", {"a.csv": day(1), "b.csv": day(2), "today.csv": day(3)})
    for seed in (4, 4, 5):
        rolled = roll(rolled, {"today.csv": day(seed)})
    assert list(rolled.periods)[2:] == ["today.csv", "today.csv (2)", "today.csv (3)"]


@pytest.mark.slow
def test_real_flights_pass_until_they_are_broken(sample_data):
    saved = mmdcli.build_refset(sample_data / "flights_history.parquet", by="time_hour:day")
    today = pd.read_csv(sample_data / "flights_today.csv")
    assert not mmdcli.compare(saved, today).drift
    for name, broken in [
        ("distance", today.assign(distance=today["distance"] * 1.609)),
        ("origin", today[today["origin"] != "LGA"]),
        ("air_time", today.assign(air_time=today["air_time"].sample(frac=1, random_state=0).to_numpy())),
    ]:
        result = mmdcli.compare(saved, broken)
        assert (result.drift, result.columns[0].name) == (True, name)
