"""Days of the month, last year's dates and holidays."""

import sys
from functools import cache

import pandas as pd
import pytest

import mmdcli
from benchmarks.shops import MONDAY, Shop
from tests.gate.test_gate import alerts, build, judge


def day(date, busy=1.0):
    return Shop(rows=round(120 * busy), stores=2, weekend_rows=0.7).day((pd.Timestamp(date) - MONDAY).days)


def days(first, last, busy):
    return pd.concat(day(date, busy(date)) for date in pd.date_range(first, last))


@pytest.mark.slow
@pytest.mark.parametrize("first", ["2024-01-01", "2024-02-10"])
def test_peaks_on_the_1st_and_the_15th_are_expected_and_dull_no_other_day(first):
    refset = build(days(first, "2024-05-13", lambda date: 6 if date.day in (1, 15) else 1))
    assert not judge(refset, day("2024-05-14")).drift and not judge(refset, day("2024-05-15", 6)).drift
    for batch in (day("2024-05-15"), day("2024-05-14", 6), day("2024-05-14", 0.3)):
        assert alerts(judge(refset, batch))[0].kind == "rows"


@pytest.mark.slow
@pytest.mark.parametrize(("end", "other"), [(pd.offsets.MonthEnd, "28"), (pd.offsets.BMonthEnd, "30")])
def test_the_last_day_of_a_month_is_told_from_its_last_workday(end, other):
    history = days("2024-02-20", "2024-06-27", lambda date: 3 if end().is_on_offset(date) else 1)
    assert not judge(refset := build(history), day(f"2024-06-{other}")).drift
    assert not judge(refset, day(end().rollforward(pd.Timestamp("2024-06-27")), 3)).drift
    refset = build(history[history.time < "2024-05-31"])
    assert alerts(judge(refset, day("2024-05-31")))[0].kind == "rows"


@pytest.mark.slow
def test_an_outage_on_the_date_of_last_years_easter_monday_alerts():
    easter = pd.Timestamp("2025-04-21")
    refset = build(days("2025-03-10", "2026-04-19", lambda date: 0.2 if date == easter else 1))
    for date in ("2026-04-20", "2026-04-21"):  # its weekday, and its date
        assert judge(refset, day(date, 0.2)).drift and not judge(refset, day(date)).drift


ENGLAND = pd.to_datetime(["2024-03-29", "2024-04-01", "2024-05-06", "2024-05-27"])


@cache
def spring():
    return days("2024-03-04", "2024-05-25", lambda date: 0.25 if date in ENGLAND else 1)


@pytest.mark.slow
def test_a_holiday_is_forecast_from_earlier_ones_and_excuses_no_ordinary_day(tmp_path):
    (tmp_path / "days.csv").write_text(
        "date,name\n" + "\n".join(f"{date:%F},closed {date:%j}" for date in ENGLAND)
    )
    build(spring(), holidays=tmp_path / "days.csv").save(tmp_path / "gate.refset")
    (tmp_path / "days.csv").unlink()
    refset = mmdcli.update_refset(tmp_path / "gate.refset", day("2024-05-26"))
    assert not judge(refset, day("2024-05-27", 0.25)).drift
    assert judge(refset, day("2024-05-27", 0.03)).reason.endswith(" on a holiday")
    assert not judge(refset, day("2024-05-28")).drift and judge(refset, day("2024-05-28", 0.25)).drift
    assert not any(past.drift for past in refset.describe().backtest if past.period == "2024-05-06")


@pytest.mark.slow
def test_a_country_code_may_be_given_later():
    pytest.importorskip("holidays")
    plain = build(spring()[lambda table: table.time.between("2024-04-01", "2024-05-05")])
    assert judge(plain, day("2024-05-06", 0.25)).drift
    assert not judge(mmdcli.update_refset(plain, holidays="gb-eng"), day("2024-05-06", 0.25)).drift


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"holidays": "absent.txt"}, "cannot read --holidays"),
        ({"holidays": "bad.txt"}, "line 2"),
        ({"holidays": "empty.txt"}, "has no dates"),
        ({"holidays": "US"}, "needs the holidays extra"),
        ({"holidays": "US", "by": None}, "add --by"),
        ({"holidays": "US", "by": "time:month"}, "an hour, a day or a week"),
    ],
)
def test_bad_holidays_are_refused(options, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "holidays", None)
    (tmp_path / "bad.txt").write_text("2024-01-01\n25/12/2024\n")
    (tmp_path / "empty.txt").write_text("# none\n")
    with pytest.raises(mmdcli.InputError, match=words):
        build(Shop(rows=20).days([0, 31, 62]), **options)


def test_an_unknown_country_is_refused():
    pytest.importorskip("holidays")
    with pytest.raises(mmdcli.InputError, match="no known country"):
        build(Shop(rows=20).days(range(3)), holidays="QQ")


@pytest.mark.slow
def test_of_periods_too_old_to_weigh_only_holidays_get_every_reading(tmp_path):
    (tmp_path / "days.txt").write_text("2024-01-05")
    history = build(Shop(rows=60).days(range(135)), holidays=tmp_path / "days.txt").history
    for kind, unread in {"mean": 0, "spread": 9}.items():
        own = history.ledger.readings.where(lambda m, kind=kind: (m.kind, m.columns) == (kind, ("price",)))
        assert pd.isna(own.value[:, 0]).sum() == unread
