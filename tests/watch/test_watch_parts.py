"""The readers and tallies beneath the watched columns, against plain versions, and their false alarms."""

from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmdcli
from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.dates import read_dates
from mmdcli.sources.cells.hashes import text_hashes
from mmdcli.sources.cells.marks import are_marked
from mmdcli.sources.cells.nested import parsed
from mmdcli.stats.watch import Distinct
from mmdcli.verdict.two_sample import WATCHED_LEVEL, reading_findings
from tests.watch import watched_cases as cases

FORMATS = [
    "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y/%m/%d %H:%M", "%d.%m.%Y", "%m/%d/%Y %I:%M %p",
    "%b %d, %Y", "%A, %B %d, %Y", "%d-%b-%y", "%b-%y", "%B %Y", "%Y-%m", "%Y%m%d",
]  # fmt: skip


@given(st.datetimes(datetime(1971, 1, 1), datetime(2060, 1, 1)), st.sampled_from(FORMATS))
def test_dates_are_read_as_strptime_reads_them(when, form):
    expected = datetime.strptime(when.strftime(form), form).replace(tzinfo=UTC).timestamp()
    assert read_dates(arrow.strings([when.strftime(form)])).wall[0] == pytest.approx(
        expected, abs=1e-5, rel=0
    )


def test_zones_numbers_and_impossible_dates():
    dates = read_dates(
        arrow.strings(["2024-01-01 00:00-03:30", "45292.5", "1704067200000", "2023-02-29", "soon"])
    )
    assert (dates.wall[:3] - 1_704_067_200).tolist() == [0, 43_200, 0] and np.isnan(dates.wall[3:]).all()
    assert dates.offset[0] == -12_600 and dates.spelling[3] and not dates.spelling[4]


@given(st.lists(st.text("ab\0é", max_size=20) | st.text("ab", min_size=257, max_size=260), min_size=1))
def test_a_hash_depends_on_its_string_alone(words):
    hashes = text_hashes(arrow.strings(["x", *words]).slice(1)).tolist()
    assert hashes == [text_hashes(arrow.strings([word]))[0] for word in words]
    assert len(set(hashes)) == len(set(words))


@given(st.lists(st.integers(0, 30), min_size=2), st.integers(1, 40))
def test_distinct_counts_every_copy_of_the_values_it_keeps(values, most):
    halves = [Distinct.of(np.array(half, np.uint64)).thinned(most) for half in (values[::2], values[1::2])]
    both = Distinct.pooled(halves)
    assert dict(zip(both.hashes.tolist(), both.counts.tolist(), strict=True)) == {
        value: count for value, count in Counter(values).items() if value <= both.largest
    }


@pytest.mark.parametrize(
    "form", ["{}.5 kg", "{}kg", "<{}", "USD {}", "R$ {},50", "{} °C", "{}.2*", "{} mg/L"]
)
def test_marks(form):
    assert are_marked([form.format(n) for n in range(10, 40)], np.ones(30))


@pytest.mark.parametrize("form", ["A{}", "{}A", "ORD-{}", "row {}", "No. {}", "{}th", "{}", "v1.{}"])
def test_codes_have_no_marks(form):
    assert not are_marked([form.format(n) for n in range(10, 40)], np.ones(30))


@pytest.mark.parametrize("text", ['["a","b c"]', "['a', 'b c']", "['a' 'b c']", '{a,"b c"}'])
def test_lists_as_tools_write_them(text):
    assert parsed(text) == ["a", "b c"]


def skewed_keys(rng, rows):
    return rng.zipf(1.3, rows) % 10**6


def skewed_texts(rng, rows):
    return [
        " ".join(f"w{'abcdefghij'[n % 10]}{'xyz'[n % 3] * (n % 7)}" for n in rng.zipf(1.5, 6))
        for _ in range(rows)
    ]


NULLS = {
    "session_id": skewed_keys,
    "order_id": lambda rng, rows: (
        np.repeat(np.arange(rows), rng.geometric(0.2, rows))[:rows] + rng.integers(10**4)
    ),
    "note": skewed_texts,
    "created": lambda rng, rows: cases.times(rng, 0, rows=rows // 5).repeat(5),
}


@pytest.mark.slow
def test_samples_of_unequal_sizes_from_one_source_hold_the_level():
    def watched(seed, rows):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame({name: make(rng, rows) for name, make in NULLS.items()}).assign(x=0.5)
        return mmdcli.build_refset(table, size=2, threads=1).summary

    tables = [watched(seed, rows) for seed, rows in enumerate([40, 150, 600, 2_000] * 4)]
    assert all(table.profile.watched.keys() == NULLS.keys() for table in tables)
    found = (reading_findings(a, b, 0.01 / WATCHED_LEVEL, False) for a in tables for b in tables)
    alarms = [[finding for finding in own if finding.drift] for own in found]
    assert sum(map(bool, alarms)) <= 0.02 * len(alarms), [fact for found in alarms for fact in found]


K = np.random.default_rng(0).integers(0, 30, 2_000)
ROUNDED = {
    "tenths": (K / 10, K * 0.1),
    "constant": (np.full(len(K), 0.3), np.full(len(K), 0.1 + 0.2)),
    "zeros": (K % 2 / 10, K % 2 / 10 + 0.1 + 0.2 - 0.3),
    "float32": (K / 10, (K / 10).astype(np.float32)),
    "float32, widened": (K / 10, (K / 10).astype(np.float32).astype(float)),
    "six decimals": (K / 7, (K / 7).round(6)),
    "six digits": (K * 100 / 7, np.array([float(f"{x:g}") for x in K * 100 / 7])),
    "both ways in one table": (np.where(np.arange(len(K)) % 2, K / 10, K * 0.1), K * 0.1),
}


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("case", ROUNDED)
def test_rounding_is_no_drift(case, order):
    a, b = ROUNDED[case][::order]
    frames = pd.DataFrame({"x": a}), pd.DataFrame({"x": b})
    for old, new in [(a, b), frames, (mmdcli.build_refset(frames[0], size=4), frames[1])]:
        result = mmdcli.compare(old, new, permutations=99)
        assert not result.drift and result.columns[0].effect == 0


def test_a_step_in_the_fourth_digit_is_not_taken_for_rounding():
    assert mmdcli.compare(K % 4 / 2 + 1, K % 4 / 2 + 1 + 1 / 700, permutations=99).drift


@pytest.mark.parametrize("values", [1e9 + K * 1e-5, 2.0**53 + 2 * K, 10.0 ** -(10.0 * K)])
def test_fine_detail_is_not_taken_for_rounding(values):
    assert mmdcli.compare(values[K > 9], values[K < 25], permutations=99).drift


def test_no_column_has_an_effect_against_itself(sample_data):
    vectors = pd.DataFrame({"e": np.random.default_rng(0).normal(size=(200, 6)).tolist()})
    for data in (sample_data / "penguins-raw.csv", sample_data / "flights_today.csv", vectors):
        result = mmdcli.compare(data, data, permutations=19)
        assert not result.findings and not any(column.effect for column in result.columns)


def test_a_renamed_column_is_named_with_both_names():
    rng = np.random.default_rng(0)
    before = pd.DataFrame({"amount": rng.normal(size=200), "kind": ["a", "b"] * 100, "other": 5.0, "x": 1})
    after = (
        before.rename(columns={"amount": "amount_usd", "kind": "type"}).drop(columns="other").assign(more=9.5)
    )
    for old in (before, mmdcli.build_refset(before, size=4)):
        result = mmdcli.compare(old, after, permutations=19)
        renames = {finding.columns for finding in result.findings if "renamed" in finding.message}
        assert result.drift and renames == {("amount", "amount_usd"), ("kind", "type")}


def test_nan_and_empty_columns_are_told(tmp_path):
    (path := tmp_path / "a.csv").write_text("x,y,z\n" + "NaN,,1\n" * 3 + "1.5,,1\n" * 20)
    result = mmdcli.compare(path, path, permutations=19)
    nan, empty = result.warnings[:2]
    assert not result.drift and "NaN" in nan and "x (3" in nan and empty.startswith("y ") and "empty" in empty


@pytest.mark.parametrize(
    ("days", "by", "names"),
    [
        (["Feb 1, 2024", "Jan 30, 2024", "Jan 3, 2024"], "d:day", ["2024-01-03", "2024-01-30", "2024-02-01"]),
        (["Feb-24", "Dec-23", "Jan-24"], "d:month", ["2023-12", "2024-01", "2024-02"]),
        (["Feb-24", "Dec-23", "Jan-24"], "d", ["Dec-23", "Jan-24", "Feb-24"]),
        ([45_323, 45_292, 45_293.5], "d:day", ["2024-01-01", "2024-01-02", "2024-02-01"]),
    ],
)
def test_periods_from_dates_in_words(days, by, names):
    table = pd.DataFrame({"d": days * 10, "x": np.arange(30) / 7})
    assert list(mmdcli.score(table, by=by).names) == names


@pytest.mark.parametrize("different", [3, 45, 60, 1_000, 10**6])
def test_distinct_keeps_the_smallest_hashes_of_a_long_column(different):
    rng = np.random.default_rng(0)
    hashes = rng.choice(rng.integers(2**64, size=different, dtype=np.uint64), 2_000)
    found, expected = Distinct.of(hashes, 50), sorted(Counter(hashes.tolist()).items())
    assert list(zip(found.hashes.tolist(), found.counts.tolist(), strict=True)) == expected[:50]
    assert found.largest == (expected[49][0] if len(expected) > 50 else 2**64 - 1)
