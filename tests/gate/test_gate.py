"""The gate as a user meets it: build from periods, then judge a batch."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mmdcli
from benchmarks.shops import Shop
from mmdcli.records import record
from mmdcli.report import html
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families import FAMILIES
from mmdcli.stats.families.base import Family

WEEKLY = Shop(weekend=2, weekend_rows=0.4)
TUESDAY, SATURDAY = 36, 40  # of the week after the history


def build(table, **options):
    return mmdcli.build_refset(table, **{"by": "time:day", "size": 8, "threads": 1} | options)


@cache
def saved(shop=WEEKLY, days=35):
    return build(shop.days(range(days)))


def judge(refset, batch, **options):
    """The p-value plays no part in the gate, so it gets few permutations."""
    return mmdcli.compare(refset, batch, permutations=19, threads=1, **options)


def alerts(result):
    return [finding for finding in result.findings if finding.drift]


def every(n, column, value):
    return lambda t: t.assign(**{column: t[column].mask(np.arange(len(t)) % n == 0, value)})


def in_store(column, change):
    return lambda t: t.assign(**{column: t[column].mask(t.store == "s3", change(t[column]))})


def in_cents(table):
    return table.assign(price=100 * table.price)


@pytest.mark.slow
def test_each_weekday_is_held_against_its_own_past():
    for day in (35, SATURDAY):
        assert not judge(saved(), WEEKLY.day(day)).drift
    tuesday, saturday = WEEKLY.day(TUESDAY), WEEKLY.day(SATURDAY)
    for batch in (tuesday.assign(weight=tuesday.weight + 2), saturday.assign(weight=saturday.weight - 2)):
        result = judge(saved(), batch)
        assert (result.drift, result.rule, result.columns[0].name) == (True, "limits", "weight")
    result = judge(saved(), tuesday.sample(160, random_state=0))
    assert result.reason.startswith("Tuesday 6 February 2024: 160 rows, expected ")
    assert result.reason.endswith(" on a Tuesday")


FAULTS = [
    (in_cents, "unit", "× larger (median 20.1 → 1,950)"),
    (every(20, "weight", np.nan), "null_rate", "weight: missing in 5"),
    (every(50, "price", 99_999), "range", "price: 99,999 in 2"),
    (every(20, "store", "web"), "new_labels", "store: web is new"),
    (every(7, "weight", 0), "range", "weight: 0 in 14%"),
    (every(4, "weight", 20), "spike", "of values are exactly 20"),
    (lambda t: t[t.store != "s3"], "lost_labels", "store: s3 is gone"),
    (in_store("price", lambda x: 100 * x), "segment", "price is 100× larger where store = s3"),
    (
        in_store("weight", lambda x: x * np.nan),
        "segment",
        "weight is missing in 0% → 100% of the rows where store = s3",
    ),
    (lambda t: t.assign(price=t.price.to_numpy()[::-1]), "pair", "price and items no longer move together"),
    (lambda t: pd.concat([t, t[::8]]), "repeats", "11% of rows repeat another"),
    (lambda t: t[t.time.dt.hour < 19], "rows", "323 rows, expected 375 to 570"),
    (every(10, "time", pd.Timestamp(0)), "times", "10% of rows have times outside Tuesday 6 February 2024"),
    (every(10, "time", pd.NaT), "times", "10% of rows have no usable time"),
    (lambda t: WEEKLY.day(34), "stale", "the baseline has this period already"),
    (lambda t: t.assign(time=t.time - pd.Timedelta(days=900)), "stale", "most rows are dated 2021"),
    (lambda t: WEEKLY.day(29).assign(time=lambda t: t.time + pd.Timedelta(days=7)), "stale", "very same"),
]


@pytest.mark.parametrize(("edit", "kind", "words"), FAULTS, ids=[words for _, _, words in FAULTS])
def test_a_fault_alerts_and_is_named(edit, kind, words):
    result = judge(saved(), edit(WEEKLY.day(TUESDAY)))
    assert result.drift
    causes = [(found.kind, found.message) for found in alerts(result) if not found.echo]
    assert len(causes) == 1 and causes[0][0] == kind and words in result.reason, causes


@pytest.mark.slow
def test_a_sentinel_alerts_in_a_skewed_column_that_was_never_negative():
    def with_visits(table):
        return table.assign(visits=np.random.default_rng(len(table)).exponential(100, len(table)).round())

    refset, batch = build(with_visits(WEEKLY.days(range(35)))), with_visits(WEEKLY.day(TUESDAY))
    assert not judge(refset, batch).drift
    (alert,) = alerts(judge(refset, every(50, "visits", -999)(batch)))
    assert (alert.kind, alert.columns) == ("range", ("visits",))


@pytest.mark.slow
@pytest.mark.parametrize(
    "shop", [Shop(growth=1.02), Shop(season=6), Shop(wobble=0.4, weekend=1), Shop(rows=25, stores=2)], ids=str
)
def test_growth_seasons_and_noise_are_quiet_but_not_blind(shop):
    assert sum(past.drift for past in saved(shop, 42).describe().backtest) <= 1
    assert not judge(saved(shop, 42), shop.day(42)).drift
    assert not judge(saved(shop, 42), shop.day(46)).drift  # days may be skipped
    assert judge(
        saved(shop, 42), shop.day(42).assign(price=lambda t: (8 if shop.wobble > 0.1 else 2) * t.price)
    ).drift


@pytest.mark.slow
def test_a_month_end_is_expected_once_it_has_come_twice():
    shop = Shop(rows=150, month_end_rows=3)
    refset = saved(shop, 90)
    assert not judge(refset, shop.day(90)).drift  # 31 March
    assert judge(refset, replace(shop, month_end_rows=1).day(90)).drift
    assert judge(refset, replace(shop, rows=450).day(92)).drift


@pytest.mark.slow
def test_hours_have_a_rhythm_too():
    table = Shop(rows=2_400).days(range(5))
    table = table.assign(weight=table.weight + 3 * (table.time.dt.hour < 6))
    hours = (table.time - table.time.min().normalize()) // pd.Timedelta(hours=1)
    refset, night, noon = build(table[hours < 96], by="time:hour"), table[hours == 98], table[hours == 108]
    assert not judge(refset, night).drift and not judge(refset, noon).drift
    assert any(
        "at this hour" in f.message for f in alerts(judge(refset, noon.assign(weight=noon.weight + 3)))
    )


@pytest.mark.slow
@pytest.mark.parametrize("bad", [range(18, 23), range(1, 4), range(32, 35), range(12, 22)], ids=str)
def test_an_incident_is_listed_and_dulls_nothing(bad):
    refset = build(WEEKLY.days(range(35), in_cents, bad))
    (incident,) = refset.describe().incidents
    first, last = (f"{WEEKLY.day(day).time[0]:%F}" for day in (bad[0], bad[-1]))
    assert (incident.first, incident.last, incident.lasting) == (first, last, False)
    assert incident.columns[0] == "price"
    today = WEEKLY.day(TUESDAY)
    assert not judge(refset, today).drift
    assert judge(refset, today.assign(price=1.4 * today.price)).drift


@pytest.mark.slow
def test_a_lasting_step_is_a_new_level():
    refset, today = build(WEEKLY.days(range(35), in_cents, range(21, 35))), WEEKLY.day(TUESDAY)
    step, *_ = refset.describe().incidents
    assert (step.first, step.lasting) == ("2024-01-22", True)
    assert not judge(refset, in_cents(today)).drift
    assert judge(refset, today).drift
    assert judge(refset, today.assign(price=140 * today.price)).drift


@pytest.mark.slow
def test_the_back_test_judges_each_period_from_earlier_ones_only():
    table = WEEKLY.days(range(35), in_cents, [20, 30])
    short = build(table[table.time < "2024-01-26"]).describe().backtest
    whole = build(table).describe().backtest
    assert [past.drift for past in whole[:25]] == [past.drift for past in short]
    assert [past.period for past in whole if past.drift] == ["2024-01-21", "2024-01-31"]


@pytest.mark.slow
def test_each_period_of_a_long_batch_is_judged():
    assert not judge(saved(), WEEKLY.days(range(35, 42))).drift
    result = judge(saved(), WEEKLY.days(range(35, 42), in_cents, [38]))
    assert result.drift and result.explained == "2024-02-08" and "a change of unit" in result.reason
    assert all("Thursday 8 February" in found.message for found in alerts(result)[1:])


def test_an_export_that_is_cut_at_another_hour_is_one_period():
    both = WEEKLY.days([36, 37])
    assert not judge(saved(), both[both.time.between("2024-02-06 05:00", "2024-02-07 04:59:59")]).drift


@pytest.mark.slow
def test_a_batch_without_times_may_be_any_weekday():
    for day in (TUESDAY, SATURDAY):
        batch = WEEKLY.day(day).drop(columns="time")
        assert not judge(saved(), batch).drift
        assert judge(saved(), batch.assign(weight=batch.weight + 4)).drift
    assert not judge(saved(), WEEKLY.days([36, 37, 38]).drop(columns="time")).drift


@pytest.mark.slow
def test_numbered_periods_and_files_make_a_gate_too(tmp_path):
    for day in range(21):
        WEEKLY.day(day).drop(columns="time").to_csv(tmp_path / f"{day}.csv", index=False)
    numbered = WEEKLY.days(range(21)).assign(time=lambda t: t.time.dt.day)
    today = WEEKLY.day(SATURDAY).drop(columns="time")
    for refset in (build(tmp_path, by="file"), build(numbered, by="time")):
        assert not judge(refset, today).drift
        assert judge(refset, in_cents(today)).drift
        assert judge(refset, tmp_path / "20.csv").findings[0].kind == "stale"


@pytest.mark.slow
def test_a_segment_under_where_is_held_against_itself():
    today, where = WEEKLY.day(TUESDAY), "store = 's3'"
    assert not judge(saved(), today, where=where).drift
    assert judge(saved(), in_cents(today), where=where).drift
    assert judge(saved(), today[::4], where=where).findings[0].kind == "rows"
    lanes = build(WEEKLY.days(range(35)).assign(lane=0), exclude="lane")
    unnarrowed = judge(lanes, today.assign(lane=today.index % 4), where="lane = 0")
    assert not unnarrowed.drift and "cannot be filtered" in str(unnarrowed.warnings)


@pytest.mark.slow
def test_sensitivity_sets_the_budget_and_tolerance_comes_on_top():
    low, usual, high = (saved().describe(sensitivity=s) for s in (0.5, 1, 2))
    assert (low.false_alert_budget, usual.false_alert_budget, high.false_alert_budget) == (
        0.00125,
        0.01,
        0.08,
    )
    assert low.columns[0].limit > usual.columns[0].limit > high.columns[0].limit
    batch = WEEKLY.day(TUESDAY).assign(weight=lambda t: t.weight + 0.9)
    assert judge(saved(), batch).drift and not judge(saved(), batch, sensitivity=0.2).drift
    tolerant = judge(saved(), batch, tolerance="weight=0.5")
    assert (tolerant.drift, tolerant.rule) == (False, "tolerance")


@pytest.mark.slow
def test_a_column_that_moves_too_much_is_reported_as_blind():
    def wild(table):
        return table.assign(weight=table.weight * 10 ** np.random.default_rng(len(table)).uniform(-3, 3))

    refset = build(Shop().days(range(21), wild, range(21)))
    assert [column.name for column in refset.describe().columns if column.blind] == ["weight"]
    result = judge(refset, wild(Shop().day(21)))
    assert "values of weight could pass" in str([note.message for note in result.notes])
    assert not result.warnings


@pytest.mark.slow
def test_a_column_whose_mean_is_wild_is_not_blind_while_its_tail_is_steady():
    def delayed(table):
        rng = np.random.default_rng(len(table))
        late = rng.exponential(10 ** rng.uniform(0, 3), len(table)) * (table.index % 3 == 0)
        return table.assign(weight=table.weight + late)

    refset, today = build(Shop().days(range(21), delayed, range(21))), delayed(Shop().day(21))
    assert not any(column.blind for column in refset.describe().columns)
    assert judge(refset, today.assign(weight=5 * today.weight)).drift


@pytest.mark.slow
def test_an_alert_comes_with_its_history_and_hidden_rows_stay_hidden():
    batch = in_store("price", lambda x: 100 * x)(WEEKLY.day(TUESDAY))
    band = judge(saved(), batch).bands[0]
    assert band.title == "price where store = s3: mean" and len(band.points) == 36
    assert [not point.low <= point.value <= point.high for point in band.points[-20:]] == [False] * 19 + [
        True
    ]
    hidden = judge(saved(), batch, hide_rows=True)
    assert hidden.drift and "s3" not in str(hidden.to_dict()) and not hidden.bands[0].points


@record
class Cents(Family):
    name, sees = "cents", "prices that end in 99 cents"

    def features(self, schema):
        return [Feature((name,), "share ending in 99") for name in schema.numeric]

    def values(self, rows):
        return np.rint(100 * rows.frame.numbers) % 100 == 99


@pytest.mark.slow
def test_any_registered_family_is_forecast_and_named(monkeypatch, tmp_path):
    shop, before = Shop(rows=200), saved(Shop(rows=200), 14)
    today = shop.day(14)
    today["price"] = today.price.mask(today.index % 3 == 0, np.floor(today.price) + 0.99 + 1e-6 * today.index)
    assert not judge(before, today).drift
    monkeypatch.setitem(FAMILIES, Cents.name, Cents)
    build(shop.days(range(14))).save(tmp_path / "with.refset")
    (found,) = alerts(judge(tmp_path / "with.refset", today))
    assert (found.kind, found.columns) == ("cents", ("price",))
    assert found.message.startswith("price: share ending in 99 (cents) averages 0.3")
    assert judge(
        mmdcli.update_refset(before, shop.day(13)), today
    ).drift  # an update measures what was lacking


@pytest.mark.slow
def test_a_text_that_no_longer_goes_with_its_code_alerts():
    def named(table):
        return table.assign(
            name="the shop that is on the corner of street " + table.store + (table.index % 20).astype(str)
        )

    refset, today = build(named(Shop().days(range(14)))), named(Shop().day(14))
    assert not judge(refset, today).drift
    result = judge(refset, today.assign(name=today.name.to_numpy()[::-1]))
    assert {"name", "store"} == set(alerts(result)[0].columns)


def test_the_html_report_draws_each_alert_with_its_band():
    result = judge(saved(), WEEKLY.day(TUESDAY).sample(160, random_state=0))
    chart = html.render(result).partition("Against the forecast")[2].partition("</svg>")[0]
    assert "<h3>rows</h3>" in chart and chart.count("<circle") == 36 and chart.count("<rect") > 25


def marked(refset, **marks):
    return replace(refset, content=replace(refset.history, ledger=replace(refset.history.ledger, **marks)))


@pytest.mark.slow
def test_unlearnt_periods_never_become_the_level_and_an_accepted_one_does_at_once():
    refset, today = build(WEEKLY.days(range(35), in_cents, range(25, 35))), WEEKLY.day(TUESDAY)
    muted = marked(refset, excluded=dict.fromkeys(list(refset.history.periods)[25:], ("price",)))
    assert judge(muted, in_cents(today)).drift and not judge(muted, today).drift
    accepted = marked(build(WEEKLY.days(range(35), in_cents, [34])), accepted={"2024-02-04": ("price",)})
    assert not judge(accepted, in_cents(today)).drift
    assert judge(accepted, today).drift and judge(accepted, today.assign(price=160 * today.price)).drift


@pytest.mark.slow
def test_an_update_gives_the_verdicts_of_a_fresh_build():
    rolled = mmdcli.update_refset(build(WEEKLY.days(range(30))), WEEKLY.days(range(30, 35)))
    today = WEEKLY.day(TUESDAY)
    limits = [[column.limit for column in refset.describe().columns] for refset in (rolled, saved())]
    assert limits[0] == pytest.approx(limits[1], rel=0.2)
    assert not judge(rolled, today).drift and judge(rolled, in_cents(today)).drift
