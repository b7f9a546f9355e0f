"""Batches as they really arrive. The times are in UTC, and the exporter cuts its days in New York."""

import json
import time
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mmdcli
from benchmarks.shops import MONDAY, Shop

pytestmark = pytest.mark.slow
ZONE, DAYS = "America/New_York", 21
TODAY = "2024-01-22"


def day(number):
    table = Shop(rows=300, stores=3).day(number)
    return table.assign(time=table.time.dt.tz_localize(ZONE).dt.tz_convert("UTC"))


def days(*numbers):
    return pd.concat(map(day, numbers), ignore_index=True)


def until(table, number, hour):
    return table[table.time < (MONDAY + pd.Timedelta(days=number, hours=hour)).tz_localize(ZONE)]


@cache
def built(zone=None, lacking=()):
    table = days(*(n for n in range(DAYS) if n not in lacking))
    return mmdcli.build_refset(table, by="time:day", size=4, timezone=zone).to_bytes()


@pytest.fixture(params=[None, "UTC"], ids=["own days", "cut at UTC midnight"])
def either(gate, request):
    Path(gate.file).write_bytes(built(request.param))
    return gate


@pytest.fixture
def local(gate):
    Path(gate.file).write_bytes(built())
    return gate


def send(gate, table, flags="--update"):
    """As CSV, though the history came from a table in memory."""
    table.to_csv("today.csv", index=False)
    return gate.again(flags, "today.csv")


def quiet(gate, table):
    result = send(gate, table)
    assert not result["drift"], result["reason"]
    return result


def holds(gate, table):
    """Each of these rows once, in its period."""
    history = gate.history
    counts = table.time.dt.tz_convert(history.zone).dt.strftime("%F").value_counts()
    assert {name: period.rows for name, period in history.periods.items()} == counts.to_dict()


def causes(result):
    return [found["kind"] for found in result["findings"] if found["drift"] and not found["echo"]]


def test_yesterday_and_today_every_night(either):
    for number in range(DAYS, DAYS + 3):
        quiet(either, days(number - 1, number))
    holds(either, days(*range(DAYS + 3)))
    assert not either.history.ledger.excluded.keys() - {"2024-01-25"}  # which has only begun, in UTC


def test_today_so_far_is_quiet_while_the_day_lasts(local, monkeypatch):
    for number in (DAYS, DAYS + 1):
        for hour in (2, 9, 17, 24):
            now = (MONDAY + pd.Timedelta(days=number, hours=hour, minutes=5)).tz_localize(ZONE)
            monkeypatch.setattr(time, "time", now.timestamp)
            quiet(local, until(day(number), number, hour))
    holds(local, days(*range(DAYS + 2)))
    assert not local.history.ledger.excluded


def test_instalments_that_are_replayed_alert_only_the_first_time(local):
    sent = [send(local, until(day(n), n, hour)) for n in (DAYS, DAYS + 1) for hour in (6, 12, 18, 24)]
    assert [result["drift"] for result in sent] == [True] + [False] * 7
    holds(local, days(*range(DAYS + 2)))


def test_a_window_of_the_last_24_hours_every_eight(local):
    table = days(*range(DAYS + 2))
    for hour in range(8, 49, 8):
        quiet(local, until(table, DAYS, hour).drop(until(table, DAYS, hour - 24).index))
    holds(local, table)


def test_a_window_of_the_last_8_hours_every_six(local, monkeypatch):
    table = days(*range(DAYS + 2))
    for hour in range(6, 49, 6):
        now = (MONDAY + pd.Timedelta(days=DAYS, hours=hour, minutes=5)).tz_localize(ZONE)
        monkeypatch.setattr(time, "time", now.timestamp)
        assert not quiet(local, until(table, DAYS, hour).drop(until(table, DAYS, hour - 8).index))["warnings"]
    holds(local, table)


def test_late_rows_that_come_again_with_others_are_held_once(local):
    late = (today := day(DAYS)).sample(8, random_state=0)
    quiet(local, today.drop(late.index))
    for number, rows in ((DAYS + 1, 3), (DAYS + 2, 8)):
        quiet(local, pd.concat([late[:rows], day(number)]))
    holds(local, days(*range(DAYS + 3)))


def test_a_correction_in_part_of_a_day_is_said_to_be_left_out(local):
    quiet(local, today := day(DAYS))
    today.loc[len(today) - 5, "weight"] += 0.25
    (warning,) = quiet(local, pd.concat([today[150:], day(DAYS + 1)]))["warnings"]
    assert f"some rows of {TODAY} differ" in warning
    holds(local, days(*range(DAYS + 2)))


def test_a_corrected_cell_replaces_the_day(either):
    quiet(either, today := day(DAYS))
    either.wait(days=3)
    today.loc[150, "weight"] += 0.25
    assert quiet(either, today)["recorded"] == [TODAY]
    holds(either, days(*range(DAYS + 1)))
    if either.history.zone != "UTC":  # where the export is only a part of each period, which then stays
        assert np.isclose(either.history.periods[TODAY].sample.numbers, today.weight[150], rtol=1e-12).any()


def test_a_retry_changes_nothing_until_the_next_period_is_due(either):
    quiet(either, day(DAYS))
    either.wait(days=0.9)
    saved = Path(either.file).read_bytes()
    assert quiet(either, day(DAYS))["recorded"] == [TODAY] and Path(either.file).read_bytes() == saved
    either.wait(days=0.1)
    assert causes(send(either, day(DAYS))) == ["stale"]
    holds(either, days(*range(DAYS + 1)))


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_a_day_that_the_history_lacks_is_judged_as_that_day(gate, zone):
    Path(gate.file).write_bytes(built(zone, lacking=(16,)))
    bad = send(gate, day(16).assign(weight=lambda table: table.weight + 2), "")
    assert bad["drift"] and bad["period"] == "2024-01-17"
    assert quiet(gate, day(16))["recorded"] == ["2024-01-17"]
    holds(gate, days(*range(DAYS)))


def test_the_hours_that_a_release_put_under_the_day_before_are_not_recorded_again(gate):
    table = days(*range(DAYS))
    saved = mmdcli.build_refset(table[table.time < TODAY], by="time:day", size=4, timezone="UTC")
    name, last = list(saved.history.periods.items())[-1]
    times = last.profile.times[0], table.time.max().timestamp()
    periods = saved.history.periods | {name: replace(last, profile=replace(last.profile, times=times))}
    saved = replace(saved, content=replace(saved.history, periods=periods))
    rolled = mmdcli.update_refset(saved, days(DAYS - 1, DAYS))
    assert rolled.summary.rows == saved.summary.rows + len(day(DAYS))


def with_late(number, rows):
    old = day(number - 3).sample(rows, random_state=0)
    return pd.concat([day(number), old.assign(price=old.price + 0.01)])


@pytest.mark.parametrize(("usual", "alerts"), [(0, True), (6, False)])
def test_late_rows_are_held_against_the_usual_share(either, usual, alerts):
    sent = [with_late(number, usual) for number in range(DAYS, DAYS + 3)]
    for table in sent:
        quiet(either, table)
    result = send(either, last := with_late(DAYS + 3, 7))
    (finding,) = result["findings"]
    assert result["drift"] == alerts and "of rows came late (usually" in finding["message"]
    holds(either, pd.concat([days(*range(DAYS)), *sent, last]))


def test_the_first_30_percent_of_a_day_alert_and_the_rest_mends_it(either):
    assert causes(send(either, until(day(DAYS), DAYS, 7))) == ["rows"]
    quiet(either, day(DAYS))
    holds(either, days(*range(DAYS + 1)))
    assert causes(send(either, until(day(DAYS + 1), DAYS + 1, 7))) == ["rows"]


def test_missed_days_are_named(local):
    (finding,) = quiet(local, day(DAYS + 3))["findings"]
    assert finding["message"] == "no batch came for 3 periods: 2024-01-22, 2024-01-23, 2024-01-24"


@pytest.mark.parametrize("rows", [0, 1])
def test_a_batch_with_hardly_a_row_alerts_with_the_expected_count(local, rows):
    result = send(local, day(DAYS).head(rows), "--update -o r.html -o r.md -o r.xml -o r.prom")
    assert causes(result) == ["rows"] and result["reason"].startswith("Monday 22 January 2024: ")
    assert ", expected " in result["reason"] and ", expected " in local.call("test shop.refset today.csv")[1]
    quiet(local, day(DAYS))
    holds(local, days(*range(DAYS + 1)))
    Path("broken.parquet").write_bytes(b"PAR1")
    assert local.call("test shop.refset broken.parquet --update")[0] == 2


def test_empty_weekends_are_usual_and_an_empty_monday_is_not(gate):
    Path(gate.file).write_bytes(built(lacking=(5, 6, 12, 13, 19, 20)))
    verdicts = []
    for _ in range(3):
        verdicts += [send(gate, day(0).head(0))["drift"], send(gate, day(0).head(0))["drift"]]
        gate.wait(days=1)
    assert verdicts == [False] * 4 + [True] * 2


def test_a_day_dated_a_year_ahead_is_not_recorded(either):
    result = send(either, day(DAYS + 364))
    assert causes(result) == ["stale"] and not result["recorded"]
    holds(either, days(*range(DAYS)))

    def dearer(number):
        return day(number).assign(price=lambda table: 100 * table.price)

    either.answer(send(either, dearer(DAYS)), "accept")
    quiet(either, dearer(DAYS + 1))


@pytest.mark.parametrize("value", [pd.Timestamp(0, tz="UTC"), pd.NaT])
def test_stray_or_missing_times_are_one_cause(local, value):
    today = day(DAYS)
    assert causes(send(local, today.assign(time=today.time.mask(today.index % 2 == 0, value)))) == ["times"]


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata", ZONE])
def test_the_same_instants_in_another_zone_are_the_same_data(local, zone):
    def there(table):
        return table.assign(time=table.time.dt.tz_convert(zone))

    assert quiet(local, there(day(DAYS)))["recorded"] == [TODAY]
    assert causes(send(local, there(day(DAYS - 1)))) == ["stale"]
    holds(local, days(*range(DAYS + 1)))


def steady(start, end, every="2min"):
    times = pd.date_range(start, end, freq=every, tz=ZONE, inclusive="left")
    rng = np.random.default_rng(len(times))
    return pd.DataFrame({"time": times, "weight": rng.normal(size=len(times))})


CLOCKS = {
    "zoned": lambda times: times,
    "UTC": lambda times: times.dt.tz_convert("UTC"),
    "local": lambda times: times.dt.tz_localize(None),
    "offsets": lambda times: times.astype(str),
}


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("change", ["2024-03-10", "2024-11-03"])
@pytest.mark.parametrize(("unit", "past", "step", "batches"), [("hour", 3, "1h", 4), ("day", 15, "1D", 2)])
def test_a_change_of_the_clocks_is_ordinary(gate, clock, change, unit, past, step, batches):
    night = pd.Timestamp(change)
    table = steady(night - pd.Timedelta(days=past), night + pd.Timedelta(days=2), "4min")
    cuts = pd.date_range(night, periods=batches + 1, freq=step, tz=ZONE)
    written = table.assign(time=CLOCKS[clock](table.time))
    mmdcli.build_refset(written[table.time < cuts[0]], by=f"time:{unit}", size=4).save(gate.file)
    for start, end in pairwise(cuts):
        assert not quiet(gate, written[table.time.between(start, end, "left")])["findings"]
    assert gate.history.summary().rows == (table.time < cuts[-1]).sum()
    assert unit == "hour" or len(gate.history.periods) == past + batches


def test_the_zone_is_saved_and_shown(gate, sample_data):
    table = pd.read_parquet(sample_data / "flights_history.parquet")
    counts = table.time_hour.dt.tz_convert(ZONE).dt.strftime("%F").value_counts().to_dict()
    for flags, zone in [("", "-06:00"), (f"--timezone {ZONE}", ZONE)]:
        line = (
            f"refset build {sample_data}/flights_history.parquet --by time_hour:day --size 4 --json {flags}"
        )
        assert json.loads(gate.do(f"{line} -o {gate.file} --force"))["settings"]["timezone"] == zone
        assert {name: period.rows for name, period in gate.history.periods.items()} == counts
    assert "is unknown here" in gate.call(f"{line.replace(ZONE, 'Mars/Base')} -o new.refset")[1]


def test_a_history_that_was_cut_off_at_both_ends_shows_no_zone():
    table = steady("2024-01-01 12:00", "2024-01-09 06:00", "10min")
    saved = mmdcli.build_refset(table.assign(time=table.time.dt.tz_convert("UTC")), by="time:day", size=4)
    assert saved.history.zone == "UTC"
