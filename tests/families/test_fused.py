"""The fused test's level and power, on the dense path and in bins."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

from benchmarks import cases
from mmdcli.columns.dataset import Dataset
from mmdcli.methods import fused
from mmdcli.methods.base import MethodOptions, Problem, SavedFit
from mmdcli.stats.frame import Frame
from mmdcli.stats.summary import Profile, Summary

QUICK = MethodOptions(permutations=99, precision="float32")


def held(frame, seed=0):
    return Dataset.held("side", frame, seed)


@pytest.fixture(params=["dense", "bins"])
def evidence(request):
    def run(x, y, seed=0):
        sides = [held(side if isinstance(side, Frame) else Frame.of(side), seed) for side in (x, y)]
        small = min(side.rows for side in sides)
        bin_rows = max(1, small // 16) if request.param == "bins" else None
        return fused.measure(Problem(*sides), replace(QUICK, seed=seed), bin_rows).evidence

    return run


@pytest.mark.parametrize("name", cases.NULLS)
def test_false_alarms(name, evidence, assert_level):
    rng = np.random.default_rng(0)
    found = [evidence(*cases.NULLS[name](rng, 70), seed) for seed in range(100)]
    assert_level([each.p_value for each in found])
    assert_level([each.column_p.min() for each in found])


def test_false_alarms_on_sorted_real_rows(evidence, sample_data, assert_level):
    table = pq.read_table(sample_data / "weather_winter.parquet").drop_columns("time_hour")
    frame = Frame.of({name: table[name].to_numpy() for name in table.column_names})
    rng = np.random.default_rng(0)
    draws = (rng.choice(len(frame), (2, 70), replace=False) for _ in range(100))
    assert_level([evidence(*map(frame.take, np.sort(rows)), seed).p_value for seed, rows in enumerate(draws)])


def test_groups_restore_the_level_of_repeated_rows(evidence, assert_level):
    rng = np.random.default_rng(0)

    def tripled():
        frame = Frame.of(dict(zip("abc", rng.normal(size=(3, 40)).repeat(3, axis=1), strict=True)))
        return replace(frame, groups=rng.integers(2**63, size=40, dtype=np.uint64).repeat(3))

    pairs = [(tripled(), tripled()) for _ in range(100)]
    assert_level([evidence(x, y, seed).p_value for seed, (x, y) in enumerate(pairs)])
    ungrouped = [evidence(replace(x, groups=None), replace(y, groups=None)).p_value for x, y in pairs[:20]]
    assert np.mean(np.array(ungrouped) <= 0.05) > 0.7


@pytest.mark.parametrize(
    ("case", "family"), [("shift", "wide"), ("blobs", "local"), ("onevar", "columns"), ("corr", "pairs")]
)
def test_each_family_sees_its_kind_of_change(case, family, evidence):
    found = evidence(*cases.STANDARD[case](np.random.default_rng(0), 750))
    assert found.p_value <= 0.03
    assert found.family_p[family] <= 0.02


def test_a_broken_join_of_labels_is_named(evidence):
    rng = np.random.default_rng(0)
    city = rng.integers(5, size=(2, 200))
    x, y = ({"x": rng.normal(size=200), "city": c.astype(str), "zone": (c // 2).astype(str)} for c in city)
    found = evidence(x, {**y, "zone": rng.permutation(y["zone"])})
    assert min(found.pair_p, key=found.pair_p.get) == ("city", "zone")
    assert found.p_value == 0.01


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (np.zeros(100), np.ones(100)),
        (np.full(100, 1e9), np.full(100, 1e9 + 1)),
        (np.arange(100.0), np.full(100, np.nan)),
        (np.arange(100.0), np.where(np.arange(100) % 3, np.arange(100.0), np.inf)),
        (np.array(["a", "b"] * 50), np.array(["a", "b", None, "c"] * 25)),
        (np.eye(100)[:, :20], np.eye(100)[:, :20] + 0.2),
        (np.ones((100, 3)), np.where(np.arange(100)[:, None] % 2, np.ones(3), np.nan)),
    ],
)
def test_a_changed_column_of_any_kind_is_the_one_flagged(before, after, evidence):
    rng = np.random.default_rng(0)
    x, y = ({"noise": rng.normal(size=100), "changed": values} for values in (before, after))
    found = evidence(x, y)
    assert dict(zip(Frame.of(x).schema.names, found.column_p <= 0.05, strict=True)) == {
        "noise": False,
        "changed": True,
    }
    assert found.p_value <= 0.02


def test_equal_constants_give_a_p_value_of_one(evidence):
    def table(rows):
        return {
            "x": np.full(rows, 0.1),
            "gone": np.full(rows, np.nan),
            "c": ["a"] * rows,
            "v": np.ones((rows, 2)),
        }

    assert evidence(table(90), table(71)).p_value == 1


@pytest.mark.parametrize(("unit", "origin"), [(1e200, 0), (1e-12, 0), (1, 1e9)])
def test_units_do_not_matter(unit, origin, evidence):
    x, y = cases.STANDARD["units"](np.random.default_rng(0), 100)
    moved = ({name: origin + unit * values for name, values in side.items()} for side in (x, y))
    assert evidence(*moved).p_value == pytest.approx(evidence(x, y).p_value, abs=0.011)


def test_held_bins_keep_the_level_and_see_more_than_the_sample(assert_level):
    rng = np.random.default_rng(0)

    def p_values(seed, shift):
        settings = replace(QUICK, seed=seed)
        x, y = np.sort(rng.normal(size=(2, 4_000)))
        table = Frame.of({"x": x, "y": rng.normal(size=4_000)})
        summary = Summary(4_000, table.take(rng.permutation(4_000)[:640]), Profile.of(table))
        data = replace(held(table), summary=summary, parts=(lambda: iter([table]),))
        sides = (
            held(summary.sample, seed),
            held(Frame.of({"x": y + shift, "y": rng.normal(size=4_000)}), seed),
        )
        fits = [SavedFit(4_000, fused.hold_bins(data, seed, most_points=96)), None][: 1 + bool(shift)]
        return [fused.measure(Problem(*sides, saved=fit), settings).p_value for fit in fits]

    assert_level([p_values(seed, 0)[0] for seed in range(100)])
    with_bins, sample_alone = (np.array([p_values(seed, 0.1) for seed in range(12)]) <= 0.05).sum(axis=0)
    assert with_bins > sample_alone + 2


@pytest.mark.slow
def test_many_permutations_take_no_more_memory_and_reach_small_p_values():
    x, y = (held(Frame.of(side)) for side in cases.STANDARD["corr"](np.random.default_rng(0), 1_000))

    def run(permutations):
        tracemalloc.start()
        p_value = fused.measure(Problem(x, y), replace(QUICK, permutations=permutations)).p_value
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return p_value, peak

    (_, usual), (p_value, peak) = run(999), run(19_999)
    assert peak < 1.2 * usual
    assert p_value == 1 / 20_000


def test_batches_of_permutations_keep_the_level(assert_level):
    rng, options = np.random.default_rng(0), replace(QUICK, permutations=2_100)
    draws = ([held(Frame.of(side)) for side in cases.NULLS["tied"](rng, 15)] for _ in range(100))
    assert_level([fused.measure(Problem(*sides), options).p_value for sides in draws])
