"""Numbers that are written with fewer digits are the same numbers, and rounded ones are not."""

import numpy as np
import pandas as pd
import pytest

import mmdcli
from mmdcli.stats.overlap import measure_overlap


def numbers(seed=0, rows=600):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "share": rng.integers(8, size=rows) / 7,
            "hours": rng.integers(5_000, size=rows) / 60,
            "rate": rng.integers(1, 30, rows) / 700,
            "score": rng.normal(size=rows),
            "spent": rng.lognormal(3, 1, rows) * (rng.random(rows) < 0.4),
        }
    )


def written(table, form):
    return table.map(lambda value: float(form % value))


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("form", ["%.6f", "%.7f", "%.10f", "%.13f", "%g", "%.9g", "%.12g", "%.15g"])
def test_a_copy_with_fewer_digits_is_a_copy(form, order):
    before, after = (numbers(), written(numbers(), form))[::order]
    for baseline in (before, mmdcli.build_refset(before, size=4)):
        result = mmdcli.compare(baseline, after, permutations=19)
        assert not result.drift and result.overlap == 1


def test_json_lines_against_csv(tmp_path):
    numbers().to_csv(tmp_path / "a.csv", index=False)
    numbers().to_json(tmp_path / "b.jsonl", orient="records", lines=True)
    result = mmdcli.compare(tmp_path / "a.csv", tmp_path / "b.jsonl", permutations=19)
    assert not result.drift and result.overlap == 1


@pytest.mark.parametrize("form", ["%.7f", "%.13f"])
def test_other_rows_with_fewer_digits_are_no_drift_and_no_copies(form):
    result = mmdcli.compare(numbers(0, 3_000), written(numbers(1, 3_000), form), permutations=99)
    assert not result.drift and result.overlap == 0


def test_copies_are_found_beyond_the_sample(read, small_blocks):
    table = numbers(rows=2_000)
    leaky = pd.concat([table[:500], numbers(1, 1_500)])
    overlap = measure_overlap(*(own.summary for own in read(table, written(leaky, "%.7f")).datasets))
    assert overlap.exact and overlap.share == 0.25


@pytest.mark.slow
@pytest.mark.parametrize("decimals", [0, 1])
@pytest.mark.parametrize("column", ["share", "score"])
def test_a_real_rounding_is_drift(column, decimals):
    before = numbers()
    for baseline in (before, mmdcli.build_refset(before, size=4)):
        result = mmdcli.compare(baseline, before.round({column: decimals}), permutations=99)
        assert result.drift and result.columns[0].name == column and result.overlap < 0.5


def test_small_numbers_that_six_decimals_wipe_out_are_drift():
    before = numbers() * 1e-6
    assert mmdcli.compare(before, before.round(6), permutations=99).drift
