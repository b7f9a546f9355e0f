"""Enough null trials of all the families together to tell a rate of 8% from 5%."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mmdcli.columns.dataset import Dataset
from mmdcli.methods import fused
from mmdcli.methods.base import MethodOptions, Problem, SavedFit
from mmdcli.methods.passes import both_bin_sums
from mmdcli.stats.families.features import Features
from mmdcli.stats.families.features import tested_families as families
from mmdcli.stats.families.splits import fused_evidence
from mmdcli.stats.families.units import Units
from mmdcli.stats.frame import Frame
from mmdcli.stats.summary import Profile, Summary


def awkward(rng, rows):
    """An exact relation, a key, and constant, tied, wild, rare and empty columns."""
    key, (a, b) = rng.integers(4, size=rows), rng.poisson(3, (2, rows)).astype(float)
    return Frame.of(
        {
            "a": a,
            "b": b / 10,
            "sum": a + b / 10,
            "key": key.astype(str),
            "of the key": key * 0.1,
            "wild": np.where(rng.random(rows) < 0.004, -1e6, rng.exponential(9, rows).round()),
            "constant": np.full(rows, 0.1),
            "empty": np.full(rows, np.nan),
            "rare": np.where(rng.random(rows) < 1.5 / rows, np.nan, 1.0),
        }
    )


@pytest.fixture(scope="module")
def penguins(sample_data):
    names = [
        "Species",
        "Island",
        "Sex",
        "Comments",
        "Individual ID",
        "Sample Number",
        "Body Mass (g)",
        "Delta 15 N (o/oo)",
    ]
    table = pd.read_csv(sample_data / "penguins-raw.csv")[names]
    return Frame.of(
        {
            n: c.to_numpy(float) if c.dtype.kind in "if" else c.to_numpy(object, na_value=None)
            for n, c in table.items()
        }
    )


def p_values(pooled, seed):
    """Of ten random splits, even and lopsided, of single rows and of bins. The fit is blind to them all."""
    rng = np.random.default_rng([1, seed])
    features = Features.fit(pooled, families(), 8 * (seed % 2), "float32", rng)
    for trial in range(10):
        current = rng.permutation(len(pooled)) < (20, 65)[trial % 2]
        if seed % 2:
            rows = (np.flatnonzero(side) for side in (~current, current))
            problem = Problem(*(Dataset.held("side", pooled.take(own), trial) for own in rows))
            units = Units.of_bins(features, *both_bin_sums(problem, features, 10 * seed + trial, 3), rng)
        else:
            units = Units.of_rows(features, pooled, current, rng)
        yield fused_evidence(units, 19).p_value


@pytest.mark.slow
def test_false_alarms_in_a_thousand_trials(penguins):
    rng, alarms = np.random.default_rng(0), 0
    for seed in range(100):
        pooled = penguins.take(rng.choice(344, 130, replace=False)) if seed % 4 < 2 else awkward(rng, 130)
        alarms += sum(p <= 0.05 for p in p_values(pooled, seed))
    assert stats.binom.ppf(0.005, 1_000, 0.05) <= alarms <= stats.binom.ppf(0.995, 1_000, 0.05)


def test_held_bins_keep_the_level_of_families_that_learn_their_pilot_by_heart(assert_level):
    rng = np.random.default_rng(0)

    def table(rows):
        key, x = rng.integers(150, size=rows), rng.normal(size=rows)
        noisy = np.where(rng.random(rows) < 0.7, key % 9, rng.integers(9, size=rows))
        return Frame.of(
            {
                "key": key.astype(str),
                "zone": noisy.astype(str),
                "x": x,
                "y": x + key % 3 + rng.normal(size=rows),
            }
        )

    def p_value(seed):
        whole = table(1_300)
        summary = Summary(1_300, whole.take(slice(640)), Profile.of(whole))
        data = replace(Dataset.held("side", whole, seed), summary=summary, parts=(lambda: iter([whole]),))
        bins = fused.hold_bins(data, seed, most_points=8)
        assert all(bins.features.sizes[name] for name in ("residuals", "combinations", "segments"))
        sides = (Dataset.held("side", side, seed) for side in (summary.sample, table(700)))
        options = MethodOptions(permutations=39, seed=seed)
        return fused.measure(Problem(*sides, saved=SavedFit(1_300, bins)), options).p_value

    assert_level([p_value(seed) for seed in range(100)])


def test_the_level_holds_when_the_costly_families_read_a_quarter_of_the_rows(assert_level):
    def thinned_p_values(seed):
        rng = np.random.default_rng(seed)
        features = Features.fit(awkward(rng, 600), families(), 8, "float32", rng, stride=4)
        for trial in range(10):
            old, new = awkward(rng, 900), awkward(rng, 300)
            old = old.take(np.argsort(old.numbers[0], kind="stable"))  # as exports often are
            problem = Problem(*(Dataset.held("side", side, trial) for side in (old, new)))
            units = Units.of_bins(features, *both_bin_sums(problem, features, 10 * seed + trial, 12), rng)
            yield fused_evidence(units, 19).p_value

    assert_level([p for seed in range(20) for p in thinned_p_values(seed)])
