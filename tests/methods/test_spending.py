"""Rows and permutations are spent by need."""

import numpy as np
import pytest

from mmdcli.columns.dataset import Dataset
from mmdcli.methods import by_label, by_period, fused
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.stats.frame import Frame


@pytest.mark.parametrize("rows", [2, 131_071, 131_072, 500_000, 10**6, 10**7, 10**10])
def test_the_costly_families_read_a_bounded_number_of_rows(rows):
    assert min(rows, 65_536) <= rows / fused.costly_stride(rows) <= 160_000


def test_a_long_table_has_its_kernels_thinned_and_its_cheap_sums_whole(monkeypatch):
    monkeypatch.setattr(fused, "THINNED_ROWS", 500)
    rng = np.random.default_rng(0)
    sides = (Dataset.held("side", table(rng, 2_000), 0) for _ in range(2))
    strides = fused._units(Problem(*sides), MethodOptions()).features.strides
    assert strides["local"] == strides["wide"] == 4
    assert not {"columns", "pairs", "residuals", "strays"} & set(strides)


def table(rng, rows, shift=0.0):
    return Frame.of({"x": rng.normal(size=rows) + shift, "y": rng.normal(size=rows)})


@pytest.mark.slow
def test_quick_looks_clear_periods_at_the_right_level(assert_level, monkeypatch):
    monkeypatch.setattr(
        by_period, "one_of_many", lambda problem, _, options: fused.fused_test(problem, options)
    )
    monkeypatch.setattr(by_period, "BASELINE_ROWS", 300)
    rng, p_values = np.random.default_rng(0), []
    for seed in range(100):
        options = MethodOptions(seed=seed, alpha=0.025)
        p_values.append(by_period._examined(table(rng, 300), table(rng, 20), 40, options).p_value)
    assert_level(p_values)


def test_a_period_that_changed_gets_the_full_test():
    rng, options = np.random.default_rng(0), MethodOptions(alpha=0.025)
    baseline, period = table(rng, 300), table(rng, 30, shift=1.2)
    problem = Problem(*(Dataset.held("period", side, options.seed) for side in (baseline, period)))
    expected = by_label.one_of_many(problem, 40, options).p_value
    assert by_period._examined(baseline, period, 40, options).p_value == expected <= 0.025 / 40
