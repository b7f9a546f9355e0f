"""Faults in few rows are found, and blamed on the right column and segment."""

import numpy as np
import pandas as pd
import pytest

import mmdcli
from benchmarks import cases
from mmdcli.columns.dataset import Dataset
from mmdcli.findings import Condition
from mmdcli.methods import fused
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.stats.evidence import Feature
from mmdcli.stats.frame import Frame

STORES = np.arange(40)


def shop(rng, rows=2_000, mix=None):
    store, product = rng.choice(STORES, rows, p=mix), rng.integers(300, size=rows)
    price, count = np.round(np.exp(np.sin(product * 1.7) + 2), 2), rng.integers(1, 30, rows).astype(float)
    return {
        "store": store.astype(float),
        "region": np.char.add("r", (store % 5).astype(str)),
        "channel": rng.choice(["web", "desk", "phone"], rows),
        "product": product.astype(str),
        "price": price,
        "count": count,
        "total": price * count,
        "wait": rng.standard_t(3, rows) + store / 10,
        "age": rng.uniform(18, 80, rows),
        "rating": np.where(rng.random(rows) < 0.02, np.nan, rng.normal(size=rows)),
    }


def evidence(x, y):
    sides = (Dataset.held("side", Frame.of(side), 0) for side in (x, y))
    return fused.measure(Problem(*sides), MethodOptions(permutations=199, precision="float32")).evidence


def planted(column, where, change):
    rng = np.random.default_rng(0)
    x, y = shop(rng), shop(rng)
    hit = where(y, rng.random(2_000))
    y[column][hit] = change(y[column][hit], rng)
    found = evidence(x, y)
    assert found.p_value <= 0.02
    return [signal for signal in found.signals if signal.p_value <= 0.05], hit.mean()


def shuffled(values, rng):
    return rng.permutation(values)


@pytest.mark.slow
@pytest.mark.parametrize("column", ["total", "product", "region"])
def test_a_broken_join_blames_its_column_and_tells_its_share(column):
    (first, *_), share = planted(column, lambda y, chance: chance < 0.06, shuffled)
    assert column in first.feature.columns[: 1 if column != "region" else 2]  # a pair cannot say which
    assert first.feature.segment is None
    assert share / 3 < first.effect < 1.5 * share


def test_a_code_in_other_units_is_named_once():
    (signal,), share = planted("wait", lambda y, chance: y["store"] == 17, lambda values, rng: values + 9)
    assert signal.feature.columns[0] == "wait"
    assert signal.feature.segment == (Condition("store", None, 17, 17),)
    assert signal.after > signal.before
    assert share / 2 < signal.effect < 1.5 * share


def test_two_labels_make_a_segment():
    (signal,), _ = planted(
        "age",
        lambda y, chance: (y["region"] == "r1") & (y["channel"] == "web"),
        lambda age, rng: 0.6 * age + 32,
    )
    assert set(signal.feature.segment) == {Condition("region", "r1"), Condition("channel", "web")}


def test_a_range_makes_a_segment():
    (signal,), _ = planted("rating", lambda y, chance: y["age"] > 74, lambda values, rng: values - 1)
    ((column, _, low, high),) = signal.feature.segment
    assert (column, low, high) == ("age", pytest.approx(74, abs=2), pytest.approx(80, abs=1))


def test_values_lost_in_one_segment():
    (signal,), share = planted(
        "rating", lambda y, chance: (y["store"] == 3) & (chance < 0.7), lambda values, rng: np.nan
    )
    assert signal.feature == Feature(("rating",), "missing", (Condition("store", None, 3, 3),))
    assert (signal.before, signal.after) == pytest.approx((0.02, 0.7), abs=0.15)
    assert signal.effect == pytest.approx(share, rel=0.4)


def test_a_shift_of_the_whole_column_names_no_segment():
    signals, _ = planted("wait", lambda y, chance: chance < 1, lambda values, rng: values + 0.5)
    assert all(signal.feature.segment is None and signal.feature.columns[0] == "wait" for signal in signals)


@pytest.mark.slow
def test_a_changed_mix_of_segments_is_no_change_within_one():
    rng, mix = np.random.default_rng(0), np.where(STORES > 30, 5.0, 1.0)
    found = evidence(shop(rng, 20_000), shop(rng, 20_000, mix / mix.sum()))  # more rows than the pilot has
    assert found.p_value <= 0.01
    assert [signal for signal in found.signals if signal.p_value <= 0.05] == []


@pytest.mark.parametrize(("case", "family"), [("a ring thickens", "residuals"), ("checkerboard", "waves")])
def test_shapes_that_no_correlation_shows(case, family):
    assert evidence(*cases.FURTHER[case](np.random.default_rng(0), 500)).family_p[family] <= 0.01


def test_three_columns_that_change_only_together():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 6, 1_500))
    x[5], y[5] = x[3] + x[5] / 9, y[3] + y[5] / 9  # so the last of the three has a residual
    y[2] = np.where(rng.random(1_500) < 0.4, np.abs(y[2]) * np.sign(y[0] * y[3]), y[2])
    found = evidence(*(dict(zip("abcdef", side, strict=True)) for side in (x, y)))
    assert found.p_value <= 0.02
    assert found.signals[0].family == "triples"
    assert set(found.signals[0].feature.columns) in (set("acd"), set("acf"))


def test_noise_in_one_segment_is_a_change_of_spread():
    (signal, *_), _ = planted(
        "wait", lambda y, chance: y["store"] == 17, lambda wait, rng: wait + rng.normal(0, 12, len(wait))
    )
    assert signal.feature.columns[0] == "wait"
    assert signal.feature.segment == (Condition("store", None, 17, 17),)
    assert signal.feature.measure == "spread"


def test_a_shift_between_the_usual_pack_sizes_is_found_though_ranks_hardly_move():
    rng = np.random.default_rng(0)
    x, y = (
        {"store": rng.integers(40, size=2_000).astype(str), "pack": 10.0 * rng.integers(1, 30, 2_000)}
        for _ in range(2)
    )
    for side in (x, y):
        side["pack"] += (rng.random(2_000) < 0.06) * rng.integers(1, 10, 2_000)
    y["pack"][y["store"] == "17"] += rng.integers(1, 4, np.sum(y["store"] == "17"))
    found = evidence(x, y)
    assert found.p_value <= 0.02
    assert found.signals[0].feature == Feature(("pack",), "rare values", (Condition("store", "17"),))
    assert found.signals[0].after > found.signals[0].before


def test_a_rare_label_is_watched_for_gaps_in_a_table_with_many_gappy_columns():
    def table(seed):
        rng = np.random.default_rng(seed)
        values = np.where(rng.random((12, 3_000)) < 0.1, np.nan, rng.normal(size=(12, 3_000)))
        return pd.DataFrame(values.T).add_prefix("x").assign(store=rng.integers(40, size=3_000).astype(str))

    x, y = table(0), table(1)
    y.loc[(y.store == "7") & (y.index % 4 > 0), "x5"] = np.nan
    result = mmdcli.compare(x, y, permutations=199)
    assert [(segment.label, segment.columns) for segment in result.segments] == [("7", ("x5",))]
