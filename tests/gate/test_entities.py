"""The gate on panels and snapshots, which have one row for each entity and period."""

import json
from dataclasses import replace
from functools import cache, reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mmdcli
from mmdcli.metrics.panels import census_of, hashes_of
from mmdcli.refset.history import History
from mmdcli.report.formats import render
from mmdcli.stats import census as censuses
from mmdcli.stats.census import Census
from mmdcli.stats.frame import Frame

DAYS, STORES, QUICK = pd.date_range("2024-03-04", periods=60), 40, {"permutations": 19, "threads": 1}
NAMES = np.array([f"zq{i:02d}x" for i in range(STORES)])


def shops(day, names=NAMES):
    """Weekends are 40% busier everywhere, and each shop has 3% of noise."""
    rng, sizes = np.random.default_rng(day), np.random.default_rng(99).lognormal(6, 1, len(names))
    level = sizes * (1.4 if DAYS[day].weekday() > 4 else 1) * rng.lognormal(0, 0.02)
    sales, visits = (level * rng.lognormal(0, 0.03, (2, len(names))) * [[10], [1]]).round()
    return pd.DataFrame({"time": DAYS[day], "store": names, "sales": sales, "visits": visits})


@cache
def _accounts():
    """On weekdays 3% of the balances move, and a few accounts open and close."""
    rng, tables = np.random.default_rng(0), []
    table = pd.DataFrame({"account": [f"a{i}" for i in range(900)], "balance": rng.lognormal(5, 1, 900)})
    table["plan"] = rng.choice(["free", "team", "firm"], 900)
    for i, day in enumerate(DAYS):
        if day.weekday() < 5:
            moved = np.where(rng.random(len(table)) < 0.03, rng.lognormal(0, 0.3, len(table)), 1)
            table = table.assign(balance=(table["balance"] * moved).round(2))
            opened = table.sample(rng.poisson(3), random_state=rng)
            opened["account"] = [f"b{i}-{j}" for j in range(len(opened))]
            table = pd.concat([table[rng.random(len(table)) > 3 / 900], opened], ignore_index=True)
        tables.append(table.assign(time=day))
    return tables


def accounts(day):
    return _accounts()[day]


def built(days, **options):
    return mmdcli.build_refset(pd.concat(days), by="time:day", size=8, threads=1, **options)


@cache
def baseline(export=shops):
    return built(map(export, range(35)))


def causes(result):
    return [one.message for one in result.findings if one.drift and not one.echo]


def judged(batch, saved=None, **options):
    return mmdcli.compare(saved or baseline(), batch, **QUICK, **options)


def changed(table, row=7, **values):
    table = table.copy()
    table.loc[row, list(values)] = list(values.values())
    return table


def _events(day, **more):
    rng = np.random.default_rng(day)
    rows = int(rng.integers(80, 120))
    columns = {"user": rng.integers(0, 5_000, rows).astype(str), "kind": rng.choice([*"abc"], rows)}
    table = pd.DataFrame({"time": DAYS[day], **columns, "minutes_in": np.sort(rng.random(rows))})
    return table.assign(**{name: make(rows) for name, make in more.items()})


def _pairs(day):
    return shops(day).assign(store=NAMES[np.arange(STORES) // 4], product=[*"abcd"] * 10)


def _tickets(day):
    return shops(day).drop(columns="store").assign(ticket_id=5_000 + day + np.arange(STORES))


@pytest.mark.parametrize(
    ("export", "entity"),
    [
        (shops, ("store",)),
        (lambda day: shops(day).assign(store=np.arange(STORES) + 1), ("store",)),
        (lambda day: shops(day).assign(store=np.arange(STORES) * 37 + 1_001), ("store",)),
        (lambda day: shops(day).rename(columns={"store": "day_centre"}), ("day_centre",)),
        (lambda day: shops(day).assign(store=np.arange(STORES) + 1).head(STORES - day % 2), ("store",)),
        (_pairs, ("store", "product")),
        (_tickets, ("ticket_id",)),
        (lambda day: _tickets(day).assign(ticket_id=np.arange(STORES)), ("ticket_id",)),
        (lambda day: _events(day, order_id=np.arange).head(80).drop(columns="minutes_in"), ()),
        (_events, ()),
        (lambda day: _events(day, line=np.arange), ()),
        (lambda day: _events(day, id=np.arange), ()),
        (lambda day: _events(day, order_id=np.arange), ()),
        (lambda day: _events(day, line=np.arange).head(80).drop(columns="minutes_in"), ()),
        (lambda day: _events(day, hour=np.arange).head(24), ()),
        (lambda day: _events(day, hour_of_day_utc=np.arange).head(24), ()),
    ],
)
def test_the_entity_is_found_in_panels_and_not_in_events(export, entity):
    assert built(map(export, range(8))).history.entity == entity


def test_the_flag_overrides_and_is_checked():
    days = [shops(day).assign(code=np.arange(STORES) * 3) for day in range(4)]
    assert built(days, entity="code").describe().entity == ("code",)
    assert built(days, entity="none").history.entity == ()
    with pytest.raises(mmdcli.InputError, match=r"--entity: .* no column 'stor'"):
        built(days, entity="stor")
    with pytest.raises(mmdcli.InputError, match="add --by"):
        mmdcli.build_refset(days[0], entity="store")


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (lambda t: changed(t, sales=0), "zq07x: sales 0, expected "),
        (lambda t: changed(t, sales=0, visits=0), "zq07x: "),
        (lambda t: changed(t, visits=2 * t["visits"][7]), "zq07x: visits "),
        (lambda t: t.drop(7), "store: 1 of 40 entities is gone (zq07x), expected none"),
        (lambda t: t.drop(t["sales"].nlargest(12).index), "store: 12 of 40 entities are gone"),
        (lambda t: pd.concat([t, t.loc[[7]]]), "store: 1 of 40 entities is there more than once (zq07x)"),
        (lambda t: pd.concat([t, t.loc[[7]].assign(store="new")]), "store: 1 of 41 entities is new (new)"),
        (lambda t: changed(t, sales=np.nan), "sales: 1 of 40 entities is blank or infinite (zq07x)"),
        (lambda t: changed(t, sales=np.inf), "sales: 1 of 40 entities is blank or infinite (zq07x)"),
        (lambda t: t.assign(store=np.roll(t["store"], 1)), "entities left their own range"),
        (lambda t: t.assign(sales=0.75 * t["sales"]), "sales"),
    ],
)
def test_one_fault_is_one_cause(fault, told):
    (cause,) = causes(judged(fault(shops(35))))
    assert told in cause


def test_the_expected_range_holds_the_true_level_and_is_narrow():
    (band,) = [one for one in judged(changed(shops(40), sales=0)).bands if one.measure.startswith("own")]
    point, true = band.points[-1], shops(40)["sales"][7]
    assert 0.65 * true < point.low < true < point.high < 1.5 * true


@pytest.mark.slow
@pytest.mark.parametrize("export", [shops, accounts])
def test_ordinary_days_are_quiet(export, tmp_path):
    baseline(export).save(path := tmp_path / "gate.refset")
    assert [causes(judged(export(day), path, update=True)) for day in range(35, 49)] == [[]] * 14


@pytest.mark.slow
def test_a_snapshot_is_stale_only_if_it_should_have_changed():
    saved = baseline(accounts)
    assert not judged(accounts(35), saved).drift
    (cause,) = causes(judged(accounts(34).assign(time=DAYS[35]), saved))
    assert "0% of entities changed" in cause
    assert not judged(accounts(34), built(map(accounts, range(34)))).drift  # a Sunday
    (cause,) = causes(judged(accounts(35).head(760), saved))
    assert "entities are gone (" in cause
    (cause,) = causes(judged(accounts(35).assign(plan=np.roll(accounts(35)["plan"], 1)), saved))
    assert cause.startswith("plan: changed for ")


@pytest.mark.slow
def test_a_snapshot_in_files_may_repeat_at_the_weekend(tmp_path):
    files = [tmp_path / f"{day:02d}.parquet" for day in range(36)]
    for day, file in enumerate(files):
        accounts(day).drop(columns="time").to_parquet(file)
    mmdcli.build_refset(*files[:33], by="file", size=8).save(path := tmp_path / "gate.refset")
    results = [judged(file, path, update=True) for file in files[33:]]
    assert [(causes(one), len(one.recorded)) for one in results] == [([], 1)] * 3


def test_half_of_todays_panel_is_not_taken_for_a_day_that_goes_on():
    shift = pd.Timestamp.now().normalize() - DAYS[14]
    days = [shops(day).assign(time=DAYS[day] + shift) for day in range(15)]
    assert "20 of 40 entities are gone" in causes(judged(days[14].head(20), built(days[:14])))[0]


@pytest.mark.slow
def test_a_day_that_alerted_does_not_spoil_the_next(tmp_path):
    baseline(accounts).save(path := tmp_path / "gate.refset")
    for day in (35, 36, 37):
        assert judged(accounts(day).head(760), path, update=True).drift
    assert [causes(judged(accounts(day), path, update=True)) for day in (38, 39)] == [[], []]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "subject"),
    [(lambda t: t.head(25), "store"), (lambda t: changed(t, sales=4 * t["sales"][7]), "sales")],
)
def test_a_change_alerts_until_it_is_muted_corrected_or_accepted(fault, subject, tmp_path):
    baseline().save(path := tmp_path / "gate.refset")
    assert judged(fault(shops(35)), path, update=True).drift
    assert not judged(shops(35), path, update=True).drift
    assert judged(fault(shops(36)), path, update=True).drift
    assert judged(fault(shops(37)), path, update=True).drift
    assert not causes(judged(fault(shops(38)), mmdcli.mute_refset(path, subject)))
    mmdcli.accept_refset(path, subject).save(path)
    assert [causes(judged(fault(shops(day)), path, update=True)) for day in range(38, 42)] == [[]] * 4
    assert "zq03x" in causes(judged(fault(shops(42)).drop(3), path))[0]
    assert "zq03x" in causes(judged(changed(fault(shops(42)), 3, sales=0), path))[0]


@pytest.mark.slow
def test_the_entity_follows_a_new_name():
    saved = mmdcli.update_refset(baseline(), rename={"store": "shop", "sales": "takings"})
    batch = changed(shops(35), sales=0).drop(3).rename(columns={"store": "shop", "sales": "takings"})
    told = causes(judged(batch, saved))
    assert saved.describe().entity == ("shop",)
    assert [cause.split(",")[0] for cause in sorted(told)] == [
        "shop: 1 of 40 entities is gone (zq03x)",
        "zq07x: takings 0",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("export", "name"), [(_pairs, "zq01x / d"), (_tickets, "5042")])
def test_pairs_and_ids_are_named(export, name):
    saved = built(map(export, range(35)))
    assert not judged(export(35), saved).drift
    assert f"({name})" in causes(judged(pd.concat([export(35), export(35).loc[[7]]]), saved))[0]


@pytest.mark.slow
def test_a_quiet_day_does_not_excuse_an_entity_that_is_as_busy_as_on_other_days():
    def offices(day):
        return shops(day).assign(sales=lambda table: table.sales // (4 if DAYS[day].weekday() > 4 else 1))

    saved, saturday = built(map(offices, range(33))), offices(33)
    assert not judged(saturday, saved).drift
    assert causes(judged(changed(saturday, sales=3 * saturday.sales[7]), saved))[0].startswith("zq07x")


@pytest.mark.slow
def test_hidden_rows_hide_every_entity(tmp_path):
    baseline().save(path := tmp_path / "gate.refset")
    batch = changed(changed(shops(35), sales=987_654), 5, visits=np.nan).drop(3)
    batch = pd.concat([batch, batch.loc[[9]], batch.loc[[8]].assign(store="zq99x")])
    assert "zq07x" in json.dumps(judged(batch, path).to_dict())
    result = judged(batch, path, update=True, hide_rows=True)
    for shown in (json.dumps(result.to_dict()), render(result, "html"), repr(mmdcli.load_refset(path).log)):
        assert "entit" in shown
        assert not [marker for marker in (*NAMES, "zq99x", "987,654", "987654", "988,000") if marker in shown]


@pytest.mark.slow
def test_a_file_without_censuses_gains_them_from_its_whole_periods():
    old = built(map(shops, range(35)), entity="none")
    metrics = tuple(name for name in old.history.ledger.metrics if name not in ("roster", "entities"))
    history = History.complete(replace(old.history, ledger=replace(old.history.ledger, metrics=metrics)))
    assert causes(judged(changed(shops(35), sales=0), replace(old, content=history)))[0].startswith("zq07x")


@pytest.mark.slow
def test_a_large_panel_follows_its_largest_entities_and_samples_its_roster():
    names = np.array([f"s{i}" for i in range(12_000)])
    saved, batch = built(shops(day, names) for day in range(14)), shops(14, names)
    assert sum(bool(m.segment) for m in saved.history.ledger.readings.measures) == censuses.FOLLOWED_CELLS
    assert not judged(batch, saved).drift
    largest = batch["sales"].idxmax()
    assert causes(judged(changed(batch, largest, sales=0, visits=0), saved))[0].startswith(names[largest])
    assert "of a sample of" in causes(judged(batch.head(11_900), saved))[0]


@pytest.mark.slow
def test_entities_that_left_make_room(monkeypatch):
    monkeypatch.setattr(censuses, "FOLLOWED_CELLS", 20)
    days = [shops(day, np.array([f"s{i}" for i in range(day, day + STORES)])) for day in range(50)]
    saved = mmdcli.update_refset(built(days[:5]), pd.concat(days[5:]))
    followed = {m.segment[0].label for m in saved.history.ledger.readings.measures if m.segment}
    assert len(followed) == 10
    assert followed <= {*pd.concat(days[-7:])["store"]}


@pytest.mark.slow
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(1, 6))
def test_a_census_is_the_same_however_its_rows_are_split(seed, blocks):
    rng = np.random.default_rng(seed)
    names, frame = rng.integers(0, 9_000, 9_000).astype(str), Frame.of({"x": rng.lognormal(size=9_000)})
    asked = Census(("name",), hashes_of(names[:5].tolist()))

    def taken(rows):
        return census_of(asked, pa.array(names[rows].tolist(), pa.string()), frame.take(rows))

    whole = taken(np.arange(9_000))
    merged = reduce(Census.merge, map(taken, np.array_split(rng.permutation(9_000), blocks)))
    assert merged.largest == whole.largest
    assert merged.names.tolist() == whole.names.tolist()
    assert merged.values["x"].tolist() == whole.values["x"].tolist()
    assert merged.totals["x"] == pytest.approx(frame.numbers.sum())
    assert {*names[:5], names[frame.numbers.argmax()]} <= {*merged.names}


def _stations(day, offset=0):
    rng = np.random.default_rng(day)
    low = offset + 9 - 0.2 * day + np.linspace(-3, 3, 20) + rng.normal(0, 1.2) + rng.normal(0, 0.6, 20)
    return pd.DataFrame({"time": DAYS[day], "station": NAMES[:20], "low": low.round(1)})


@pytest.mark.slow
@pytest.mark.parametrize("offset", [0, 273])
def test_a_number_may_drift_across_zero(offset, tmp_path):
    built(_stations(day, offset) for day in range(21)).save(path := tmp_path / "gate.refset")
    assert [causes(judged(_stations(day, offset), path, update=True)) for day in range(21, 50)] == [[]] * 29
    batch = _stations(50, offset)
    assert causes(judged(changed(batch, low=batch["low"][7] + 15), path))[0].startswith("zq07x: low")


def _six_days(day):
    return shops(day).iloc[10 * (DAYS[day].weekday() == 6) :]


def _patchy(day):
    return shops(day)[np.random.default_rng([day, 1]).random(STORES) > 0.015]


@pytest.mark.slow
@pytest.mark.parametrize(("export", "lost"), [(_six_days, 1), (_six_days, 6), (_patchy, 6)])
def test_an_entity_is_due_if_the_last_like_period_had_it(export, lost, tmp_path):
    baseline(export).save(path := tmp_path / "gate.refset")
    (cause,) = causes(judged(shops(35).iloc[lost:], path))
    assert " gone (zq0" in cause
    assert [causes(judged(export(day), path, update=True)) for day in range(35, 43)] == [[]] * 8


@pytest.mark.slow
def test_too_few_rows_name_the_absent():
    def shifts(day):
        return shops(day).sample(32, random_state=day)

    result = judged(shifts(35).head(24), built(map(shifts, range(35)), entity="store"))
    assert result.drift
    assert any(" are gone (zq" in one.message for one in result.findings)


@pytest.mark.slow
def test_a_lost_value_alerts_for_as_long_as_it_lasts_and_one_that_never_came_does_not(tmp_path):
    def export(day):
        return shops(day).assign(sales=lambda table: table.sales.mask(table.index < 5))

    built(map(export, range(35))).save(path := tmp_path / "gate.refset")
    for day in range(35, 40):
        (cause,) = causes(judged(changed(export(day), sales=np.nan), path, update=True))
        assert cause.startswith("sales: 1 of 35 entities is blank or infinite (zq07x)")
    assert not judged(export(40), path).drift


@pytest.mark.slow
def test_one_blank_passes_where_values_have_come_and_gone():
    saved = built(changed(shops(day), 3, sales=np.nan) if day < 9 else shops(day) for day in range(35))
    assert not judged(one := changed(shops(35), sales=np.nan), saved).drift
    assert "2 of 40 entities are blank" in causes(judged(changed(one, 8, sales=np.nan), saved))[0]


def _regions(day):
    return shops(day).assign(region=[*"nesw"] * 10)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"columns": "sales"}, {"where": "region = 'w'"}])
def test_entities_are_judged_in_some_columns_or_rows(options):
    saved = baseline(_regions)
    assert not judged(_regions(35), saved, **options).drift
    assert causes(judged(changed(_regions(35), sales=0), saved, **options))[0].startswith("zq07x: sales 0")
    assert "is gone (zq07x)" in causes(judged(_regions(35).drop(7), saved, **options))[0]
    assert not judged(_regions(35).drop(7), saved, exclude="store").drift


@pytest.mark.slow
def test_a_filter_says_what_it_cannot_judge():
    def export(day):
        return shops(day, np.arange(8_000) * 7 + 99).assign(region=[*"nesw"] * 2_000)

    saved, batch = built(map(export, range(14))), export(14)
    assert not judged(batch, saved, where="region = 'w'").drift
    largest = batch.query("region == 'w'")["sales"].idxmax()
    result = judged(changed(batch, largest, sales=0), saved, where="region = 'w'")
    assert causes(result)[0].startswith(f"store {batch['store'][largest]}: sales 0")
    assert "the roster and the totals were not judged" in json.dumps(result.to_dict())


def _shelves(day):
    usual = np.random.default_rng(3).lognormal(1, 1.2, 200)
    rng, rows = np.random.default_rng(day), np.arange(200)
    keys = {"shop": NAMES[rows // 25], "sku": [f"sku{i % 25}" for i in rows]}
    return pd.DataFrame({"time": DAYS[day], **keys, "units": rng.poisson(usual * rng.gamma(10, 0.1, 200))})


@pytest.mark.slow
def test_each_key_of_a_pair_has_its_totals(tmp_path):
    baseline(_shelves).save(path := tmp_path / "gate.refset")
    assert [causes(judged(_shelves(day), path, update=True)) for day in range(35, 40)] == [[]] * 5
    batch = _shelves(40)
    for shop in NAMES[:8]:
        shut = batch.assign(units=batch["units"].mask(batch["shop"] == shop, 0))
        assert causes(judged(shut, path))[0].startswith(f"{shop}: units total 0, expected")
    assert "zq0" not in json.dumps(judged(shut, path, hide_rows=True).to_dict())
    assert causes(judged(changed(batch, units=5_000), path))[0].startswith("zq00x / sku7: units 5,000")
    assert len(causes(judged(batch.iloc[20:], path))) == 1


@pytest.mark.slow
def test_subtotals_are_bounded_and_the_same_however_the_rows_are_split():
    rng = np.random.default_rng(0)
    names = np.array([f"a{i % 3_000}{censuses.BETWEEN}b{i // 3_000}" for i in range(9_000)])
    frame, asked = Frame.of({"x": rng.lognormal(size=9_000)}), Census(("a", "b"))
    whole, *parts = (
        census_of(asked, pa.array(names[rows].tolist(), pa.string()), frame.take(rows))
        for rows in (np.arange(9_000), *np.array_split(rng.permutation(9_000), 5))
    )
    assert [len(own) for own in whole.subtotals] == [whole.room_by_key, 3]
    for ours, theirs in zip(whole.subtotals, reduce(Census.merge, parts).subtotals, strict=True):
        assert ours.names.tolist() == theirs.names.tolist()
        assert ours.values["x"] == pytest.approx(theirs.values["x"])


@pytest.mark.slow
def test_a_panel_that_is_sent_doubled_has_one_cause():
    (cause,) = causes(judged(pd.concat([_regions(35)] * 2), baseline(_regions)))
    assert "40 of 40 entities are there more than once" in cause


@pytest.mark.slow
def test_a_muted_roster_excuses_the_totals_only_as_far_as_it_moves_them(tmp_path):
    mmdcli.mute_refset(baseline(), "store").save(path := tmp_path / "gate.refset")
    assert [causes(judged(shops(day).head(28), path, update=True)) for day in range(35, 41)] == [[]] * 6
    assert "sales" in causes(judged(shops(41).head(28).assign(sales=lambda t: t.sales // 2), path))[0]


@pytest.mark.slow
def test_a_trend_is_not_told_as_the_change():
    def growing(day):
        return shops(day).assign(sales=lambda table: table.sales * 1.07**day / 7)

    saved, batch = built(map(growing, range(35))), growing(35)
    assert "whole numbers" in causes(judged(batch.assign(sales=batch["sales"].round()), saved))[0]


@pytest.mark.slow
def test_a_key_of_two_rows_may_lack_one_where_entities_come_and_go():
    def shelves(day, kiosk_rows=2):
        table, rng = _shelves(day), np.random.default_rng(day + 1_000)
        table = table.assign(units=rng.poisson(1_000, 200)).drop(rng.choice(200, 4, replace=False))
        kiosk = pd.DataFrame({"time": DAYS[day], "shop": "kiosk", "sku": ["sku0", "sku1"], "units": 1_000})
        return pd.concat([table, kiosk[:kiosk_rows]], ignore_index=True)

    saved, batch = built(map(shelves, range(35))), shelves(35)
    assert causes(judged(shelves(35, kiosk_rows=1), saved)) == []
    shut = batch.assign(units=batch["units"].mask(batch["shop"] == "kiosk", 0))
    assert "(kiosk / sku0, kiosk / sku1)" in causes(judged(shut, saved))[0]
