"""A gate's noise comes from its own history: less for a snapshot, more for rows that come in bursts."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from benchmarks.shops import MONDAY, Shop
from tests.gate.test_gate import alerts, build, judge

pytestmark = pytest.mark.slow
DAYS = 35


def gate_of(day, days=DAYS):
    return build(pd.concat(map(day, range(days))))


def dated(number, **columns):
    return pd.DataFrame({"time": MONDAY + pd.Timedelta(days=number), **columns})


def snapshot(number, sites=900, varies=0.01):
    rng = np.random.default_rng(number)
    rows = round(sites * (1 + rng.uniform(-varies, varies)))
    return dated(number, load=rng.gamma(4, size=rows), kind=rng.choice(["a", "b", "c"], rows))


@pytest.mark.parametrize(("sites", "varies"), [(900, 0.01), (50, 0)])
def test_a_steady_snapshot_may_lose_a_row_but_not_15_percent(sites, varies):
    refset, today = gate_of(lambda number: snapshot(number, sites, varies)), snapshot(DAYS, sites, varies)
    assert not judge(refset, today[1:]).drift
    assert [one.kind for one in alerts(judge(refset, today[: int(0.85 * sites)]))] == ["rows"]


def test_a_count_that_varies_by_chance_may_fall_by_15_percent():
    today = Shop().day(DAYS)
    assert not judge(gate_of(Shop().day), today.sample(340, random_state=0)).drift


@pytest.mark.parametrize("least", [0.09, 0.05])
def test_a_fifth_of_rows_repeated_alerts_where_the_history_never_passed_11_percent(least):
    def repeating(number, share=None):
        table, share = Shop(rows=900).day(number), share or np.random.default_rng(number).uniform(least, 0.11)
        kept = table.sample(frac=1 - share, random_state=0)
        return pd.concat([kept, kept[: len(table) - len(kept)]])

    refset = gate_of(repeating)
    assert not judge(refset, repeating(DAYS, 0.115)).drift
    assert alerts(judge(refset, repeating(DAYS, 0.2)))[0].kind == "repeats"


def test_a_few_vectors_from_another_model_alert():
    models = np.random.default_rng(0).normal(size=(2, 12, 64))

    def embedded(number, foreign=0):
        rng = np.random.default_rng(number)
        topics = rng.normal(size=(400, 12))
        vectors = np.r_[topics[:foreign] @ models[1], topics[foreign:] @ models[0]] + rng.normal(
            size=(400, 64)
        )
        return dated(number, text=list(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)))

    refset = gate_of(embedded, 21)
    assert not judge(refset, embedded(21)).drift
    assert alerts(judge(refset, embedded(21, foreign=20)))[0].columns == ("text",)


def orders(number):
    """Twelve lines an order. The lines of an order share a country, and now and then all lack a weight."""
    rng = np.random.default_rng(number)
    countries = rng.choice(list("abcdef"), 100, p=[0.6, 0.2, 0.1, 0.04, 0.03, 0.03])
    return dated(
        number, country=countries.repeat(12), weight=rng.normal(20, 1, 1_200), price=rng.gamma(4, size=1_200)
    )


def test_one_order_that_is_a_whole_segment_does_not_alert_but_a_large_segment_does():
    refset, today = gate_of(orders), orders(DAYS)
    today = today.assign(country=today.country.replace("f", "a").mask(today.index < 12, "f"))
    some_of_one_order = (today.country == "f") & (today.index < 9)
    assert not judge(refset, today.assign(weight=today.weight.mask(some_of_one_order))).drift
    assert judge(refset, today.assign(weight=today.weight.mask(today.country == "c"))).drift


@pytest.mark.parametrize(
    "gauge", [np.asarray, np.rint, lambda degrees: degrees.clip(0)], ids=["real", "whole", "stops"]
)
def test_a_falling_temperature_may_reach_zero(gauge):
    def autumn(number, colder=0.0):
        rng = np.random.default_rng(number)
        level = 22 - 0.5 * number + rng.normal(0, 0.7) * (number < DAYS) - colder
        return dated(number, degrees=gauge(rng.normal(level, 1.2, 500)), wind=rng.gamma(4, size=500))

    refset, frost, usual = gate_of(autumn), autumn(DAYS + 3, colder=1.8), autumn(DAYS)
    assert (frost.degrees <= 0).mean() > 0.1
    assert not judge(refset, frost).drift
    assert judge(refset, usual.assign(degrees=usual.degrees.mask(usual.index % 5 == 0, 0))).drift


def stations(number):
    """Three with as many rows each. They differ by a third of a deviation in each of several gauges."""
    rng, station = np.random.default_rng(number), np.arange(600) % 3
    gauges = {f"g{i}": rng.normal((station == i % 3) / 3, 1) for i in range(9)}
    return dated(
        number,
        station=np.array(["north", "south", "west"])[station],
        price=rng.lognormal(0, 2, 600),
        **gauges,
    )


@cache
def stations_gate():
    return gate_of(stations, 21)


def test_two_labels_of_one_size_that_traded_places_are_named():
    today = stations(21)
    assert not judge(stations_gate(), today).drift
    traded = today.assign(station=today.station.replace({"north": "west", "west": "north"}))
    reason = judge(stations_gate(), traded).reason
    assert "traded places" in reason and "north" in reason and "west" in reason and "south" not in reason
    hidden = judge(stations_gate(), traded, hide_rows=True)
    assert "two labels seem to have traded" in hidden.reason and "north" not in str(hidden.to_dict())


def test_a_cap_alerts_where_groups_often_share_a_price():
    def bookings(number):
        rng = np.random.default_rng(number)
        prices = rng.lognormal(4, 0.5, 300) * rng.lognormal(0, 0.15)
        prices[: rng.integers(90)] = np.quantile(prices, rng.uniform(0.2, 0.8))
        return dated(number, price=prices, nights=rng.poisson(3, 300))

    refset, today = gate_of(bookings), bookings(DAYS)
    assert not judge(refset, today).drift
    capped = judge(refset, today.assign(price=today.price.clip(upper=today.price.quantile(0.85))))
    assert capped.drift and "exactly" in capped.reason


@pytest.mark.parametrize(("end", "centile"), [("upper", 0.85), ("lower", 0.15)])
def test_a_cap_alerts(end, centile):
    today = stations(21)
    result = judge(
        stations_gate(), today.assign(price=today.price.clip(**{end: today.price.quantile(centile)}))
    )
    assert result.drift and result.columns[0].name == "price"


def test_rain_after_dry_days_a_first_frost_and_a_sensor_that_missed_the_first_day_are_no_incidents():
    def sensors(number):
        rng, names = np.random.default_rng(number), [f"s{i}" for i in range(200)]
        degrees = 10 - 0.2 * number + rng.normal(0, 1.5) + np.linspace(-2, 2, 200) + rng.normal(0, 0.7, 200)
        rain = (number == 0 or (number > 9 and rng.random() < 0.4)) * rng.gamma(0.7, 4, 200)
        return dated(number, sensor=names, degrees=degrees.round(1), rain=rain.round(1))[
            rng.random(200) > 0.01
        ]

    assert [one.reason for one in gate_of(sensors, 60).describe().incidents] == []


def test_a_small_label_whose_one_order_is_unusual_has_not_traded_with_a_large_one():
    def lines(number, small=1.5):
        rng, abroad = np.random.default_rng(number), np.arange(600) < 30
        gauges = {f"g{i}": rng.normal(abroad * small, 1) for i in range(2)}
        return dated(number, country=np.where(abroad, "far", "home"), **gauges)

    assert "traded" not in [one.kind for one in alerts(judge(gate_of(lines, 21), lines(21, small=-1.5)))]
