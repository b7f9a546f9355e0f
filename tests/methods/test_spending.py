"""Rows and permutations are spent by need."""

import numpy as np
import pytest

from mmdcli.columns.dataset import Dataset
from mmdcli.methods import by_period, fused
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.stats.families.splits import fused_evidence
from mmdcli.stats.frame import Frame


@pytest.mark.parametrize("rows", [2, 131_071, 131_072, 500_000, 10**6, 10**7, 10**10])
def test_the_costly_families_read_a_bounded_number_of_rows(rows):
    assert min(rows, 65_536) <= rows / fused.costly_stride(rows) <= 160_000


@pytest.mark.slow
def test_a_long_table_has_its_kernels_thinned_and_a_few_strays_are_still_found():
    rng = np.random.default_rng(0)
    old, new = table(rng, 300_000), table(rng, 300_000)
    new.numbers[0, :25] = 1_000 * rng.uniform(1, 2, 25)
    units = fused.fused_units(
        Problem(*(Dataset.held("side", side, 0) for side in (old, new))), MethodOptions()
    )
    strides = units.features.strides
    assert strides["local"] == strides["wide"] == 4
    assert not {"columns", "pairs", "residuals", "strays"} & set(strides)
    assert fused_evidence(units, 999).family_p["strays"] <= 0.005


def table(rng, rows, shift=0.0):
    return Frame.of({"x": rng.normal(size=rows) + shift, "y": rng.normal(size=rows)})


def p_values(baseline, some, periods, **options):
    found = by_period.examine_some(baseline, dict(enumerate(some)), periods, MethodOptions(**options))
    return [found[i].p_value for i in range(len(some))]


@pytest.mark.slow
def test_periods_that_are_judged_together_keep_the_level(assert_level):
    def adjusted(seed):
        rng = np.random.default_rng(seed)
        some = [table(rng, rows) for rows in rng.integers(12, 24, 10)]
        return min(1, 10 * min(p_values(table(rng, 150), some, 10, seed=seed, alpha=0.05)))

    assert_level(list(map(adjusted, range(100))))


@pytest.mark.slow
@pytest.mark.parametrize("changed", [1, 6, 12])
def test_periods_that_changed_do_not_hide_each_other(changed):
    rng = np.random.default_rng(0)
    some = [table(rng, 30, shift=(1.3 + 3 * (i % 2)) * (i < changed)) for i in range(12)]
    found = p_values(table(rng, 200), some, 12, alpha=0.025)
    assert [p <= 0.025 / 12 for p in found] == [i < changed for i in range(12)]


def test_only_periods_of_like_size_share_a_fit():
    rng, sizes = np.random.default_rng(0), [3, 900, 4, *[100] * 30, 5_000]
    groups = by_period._of_like_size({str(i): table(rng, rows) for i, rows in enumerate(sizes)})
    assert [len(group) for group in groups] == [2, 25, 5, 1, 1]
