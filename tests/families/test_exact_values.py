"""Faults that hardly move a column, and show in single cells: a value, a last digit, a sign or a case."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmdcli
from mmdcli.stats.families.digits import Digits
from mmdcli.stats.families.features import Features
from mmdcli.stats.families.forms import Forms
from mmdcli.stats.families.strays import Strays
from mmdcli.stats.families.ties import Ties
from mmdcli.stats.frame import Frame


def people(seed, rows=3_000):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(20, 81, rows).astype(float),
            "score": rng.normal(size=rows),
            "spent": rng.lognormal(3, 1, rows) * (rng.random(rows) < 0.4),
            "town": rng.choice([f"Å{a}{b}" for a in "ABCDEFGHIJKLMNOP" for b in "ABCDEFGHIJKLMNOP"], rows),
            "year": rng.integers(1990, 2020, rows).astype(float),
        }
    )


def broken(column, change, share, rows=3_000):
    table = people(1, rows)
    hit = np.random.default_rng(2).random(rows) < share
    table.loc[hit, column] = change(table.loc[hit, column])
    return table


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "change", "share", "words"),
    [
        ("score", lambda _: 0.0127, 0.01, "score is at or very near 0.0127 in 0"),
        ("age", lambda _: 48.6, 0.01, "age is exactly 48.6 in 0% → 1"),
        ("age", lambda age: age.replace(47, 48), 1, "age is exactly 47 in 1"),
        ("age", lambda age: age + np.linspace(0.1, 0.9, len(age)), 0.02, "age is a whole number in 100% → 9"),
        ("age", lambda age: age.round(-1), 0.1, "age is a multiple of 10 in "),
        ("score", lambda score: score.round(1), 0.02, "score is a multiple of 0.1 in 0% → "),
        ("spent", np.floor, 0.05, "spent is a whole number in 0% → "),
        ("age", lambda age: -age, 0.005, "age is below 0 in 0% → 0."),
        ("year", lambda year: year % 100, 0.005, "year: 0."),
        ("town", lambda town: town.str.lower(), 0.01, "town is in lower case in 0% → 1"),
        ("town", lambda town: town + "X", 0.01, "town is 4 characters long and is in upper case in 0% → 1"),
    ],
)
def test_the_fault_is_found_and_told_once(column, change, share, words):
    result = mmdcli.compare(people(0), broken(column, change, share), permutations=199)
    assert result.drift and result.columns[0].name == column
    assert result.findings[0].message.startswith(words)
    assert not any(finding.drift and not finding.echo for finding in result.findings[1:])


@pytest.mark.slow
@pytest.mark.parametrize(
    "saved",
    [
        lambda x: x.round(3),
        lambda x: x.round(6),
        lambda x: x.map(lambda v: float(f"{v:g}")),
        lambda x: x.astype("float32") * np.float32(0.1) * 10,
    ],
    ids=["three decimals", "six decimals", "six digits", "float32"],
)
def test_a_file_that_only_has_fewer_digits_is_no_drift(saved):
    before, after = people(0, 20_000), people(1, 20_000)
    rng, columns = np.random.default_rng(5), ["score", "spent", "hours", "size"]
    for table in (before, after):
        table["hours"], table["size"] = rng.integers(300, size=20_000) / 60, rng.lognormal(6, 4, 20_000)
    after[columns] = saved(after[columns])
    result = mmdcli.compare(before, after, permutations=199)
    assert not result.drift


def messages(before, after, echoes=True):
    rng = np.random.default_rng(9)
    tables = (pd.DataFrame({"x": side, "other": rng.normal(size=len(side))}) for side in (before, after))
    findings = mmdcli.compare(*tables, permutations=199).findings
    return " | ".join(finding.message for finding in findings if echoes or not finding.echo)


def test_a_small_tie_does_not_hide_a_large_change_of_shape():
    rng = np.random.default_rng(0)
    after = rng.choice([-0.9, 0.9], 5_000) + rng.normal(0, 0.44, 5_000)
    after[:250] = 0.123
    told = messages(rng.normal(size=5_000), after)
    assert "0.123" in told and "of values lie between" in told


def test_negative_numbers_are_not_taken_for_the_far_ones_on_the_other_side():
    before, after = np.random.default_rng(0).uniform(0, 100, (2, 5_000))
    after[:40] /= -50
    after[40:65] += 1e4
    assert "below 0" in messages(before, after)


def test_a_sentinel_is_told_once_and_an_infinity_is_no_stray():
    before, after = np.random.default_rng(0).lognormal(size=(2, 3_000))
    assert messages(before, np.r_[after, [-999] * 20], echoes=False).count("-999") == 1
    assert "below" not in messages(before, np.r_[after, [-np.inf] * 12])


def test_close_large_integers_are_not_called_one_value():
    before, after = np.random.default_rng(0).integers(10**9, 11 * 10**8, (2, 5_000))
    after[:100] = 1_050_000_000 + np.arange(100) % 30
    assert "exactly" not in messages(before, after)


@pytest.mark.slow
def test_a_tolerance_overlooks_rounding_that_moves_little():
    after = broken("score", lambda score: score.round(2), 1)
    assert mmdcli.compare(people(0), after, permutations=199).drift
    assert not mmdcli.compare(people(0), after, permutations=199, tolerance=0.05).drift


def test_hidden_rows_hide_the_value():
    result = mmdcli.compare(people(0), broken("score", lambda _: 0.0127, 0.01), hide_rows=True)
    assert result.findings[0].message.startswith("score has one value more often")
    assert "0.0127" not in str(result.to_dict())


@pytest.mark.slow
def test_saved_bins_see_rounding_that_their_baseline_never_had():
    saved = mmdcli.build_refset(people(0, 140_000))
    result = mmdcli.compare(saved, broken("score", lambda x: x.round(1), 0.003, 40_000), permutations=199)
    assert result.drift and [f.columns for f in result.findings if f.kind == "digits"] == [("score",)]


@pytest.mark.slow
@given(st.integers(0, 2**32), st.integers(-6, 6), st.sampled_from([np.float32, np.float64]))
def test_the_sums_are_plain_counts(seed, exponent, precision):
    rng = np.random.default_rng(seed)
    exact = [[Decimal(int(n)).scaleb(exponent) for n in rng.integers(-12, 25, 400)] for _ in range(2)]
    numbers = np.array(exact, float).astype(precision).astype(float)
    numbers[:, -3:] = np.nan, np.inf, -np.inf
    rows = Frame.of(dict(zip("ab", numbers, strict=True)))
    features = Features.fit(rows, [Ties, Digits], 0, "float64", rng, 200)
    counts = {
        "one value": lambda cell, value: float(cell) == pytest.approx(value, rel=1e-6, abs=0),
        "multiples": lambda cell, value: cell != 0 and cell % Decimal(f"{value:.3g}") == 0,
        "whole": lambda cell, value: cell != 0 and cell % 1 == 0,
        "non-zero": lambda cell, value: cell != 0,
    }
    named = [feature for family in features.families.values() for feature in family.features(rows.schema)]
    tallies = {name: pd.Series(cells[:-3]).value_counts() for name, cells in zip("ab", exact, strict=True)}
    expected = [
        sum(n for cell, n in tallies[one.columns[0]].items() if counts[one.measure](cell, one.value))
        for one in named
    ]
    assert min(features.sizes.values()) > 0
    assert features(rows, np.array([0, 150, 400])).sum(axis=0).tolist() == expected


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.01, 0.2])
def test_a_float32_value_reads_as_it_was_written(share):
    after = broken("score", lambda _: 0.0127, share).astype({"score": "float32"})
    words = mmdcli.compare(people(0), after, permutations=199).findings[0].message.split()
    assert "0.0127" in words


def counted(family, table):
    """Each feature's name, with its sum over all rows."""
    rows = Frame.of(table)
    features = Features.fit(rows, [family], 0, "float64", np.random.default_rng(0))
    sums = features(rows, np.array([0, 7, len(rows)])).sum(axis=0).tolist()
    return list(zip(features.families[family.name].features(rows.schema), sums, strict=True))


@given(st.integers(0, 2**32), st.sampled_from([1e-9, 1.0, 1e12]))
def test_strays_are_the_rows_beyond_the_fence_that_is_named(seed, scale):
    rng = np.random.default_rng(seed)
    table = {
        "a": rng.standard_cauchy(900) * scale,
        "b": rng.exponential(scale, 900),
        "c": np.full(900, np.nan),
    }
    table["b"][:5] = np.nan, np.inf, -np.inf, -scale, 0
    found = counted(Strays, table)
    assert [feature.columns for feature, _ in found] == [("a",), ("a",), ("b",), ("b",)]
    for feature, rows in found:
        beyond = np.less if feature.measure == "below" else np.greater
        assert rows == sum(beyond(x, feature.value) for x in table[feature.columns[0]] if np.isfinite(x))
    assert (found[2][0].value, found[2][1]) == (0, 1)


def test_forms_count_characters_and_know_the_case_of_any_script():
    groups = {
        ("upper case", 2): ["ЖД", "A1", "ÉÉ"],
        ("lower case", 3): ["abc", "éßé", "ω-1"],
        ("mixed case", 4): ["Ab c", "McDo", "Ärzt"],
        ("no letters", 2): ["12", "€5", "--"],
        ("no case", 2): ["東京", "大阪", "א1"],
    }
    labels = [label for group in groups.values() for label in group] + [None, "x" * 300, ""]
    found = {
        (one.measure, one.value): rows for one, rows in counted(Forms, {"k": np.array(labels * 5, object)})
    }
    assert found == dict.fromkeys(groups, 15) | {
        (case, None): 15 + 5 * (case in ("lower case", "no letters")) for case, _ in groups
    }
