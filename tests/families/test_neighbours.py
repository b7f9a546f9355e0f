"""The neighbours family: its graph, its level on awkward vectors, and its reach to refsets and the gate."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import mmdcli
from mmdcli.columns.dataset import Dataset
from mmdcli.methods.base import Problem
from mmdcli.methods.fused import hold_bins
from mmdcli.methods.passes import bin_sums, both_bin_sums
from mmdcli.stats.families.columns import Columns
from mmdcli.stats.families.features import Features
from mmdcli.stats.families.neighbours import Neighbours
from mmdcli.stats.families.splits import fused_evidence
from mmdcli.stats.families.units import Units
from mmdcli.stats.frame import Frame
from mmdcli.stats.graph import TIED, Graph, directions
from mmdcli.stats.summary import Profile, Summary

TOPICS = np.random.default_rng(0).normal(size=(41, 48))


def vectors(rng, rows, new=0.0):
    """Forty topics, and a share of the rows in one more."""
    topics = np.where(rng.permutation(rows) < new * rows, 40, rng.integers(40, size=rows))
    return TOPICS[topics] + 0.6 * rng.normal(size=(rows, 48))


def table(rng, rows, new=0.0):
    return pd.DataFrame({"v": list(vectors(rng, rows, new))})


def family_p(result):
    return {family.name: family.p_value for family in result.families}


@given(st.integers(0, 2**32))
def test_links_follow_their_definition(seed):
    rows = directions(vectors(np.random.default_rng(seed), 60))
    points = rows[:40]

    def bounds(row):
        nearest = sorted(points @ row, reverse=True)
        return np.array([nearest[12], nearest[1]])

    for i, j in np.random.default_rng(seed).integers([60, 40], size=(20, 2)):
        edge, core = (bounds(rows[i]) + bounds(points[j])) / 2
        expected = np.interp(rows[i] @ points[j], [edge - TIED, core], [0, 1])
        assert Graph(points).links(rows @ points.T)[0][i, j] == pytest.approx(expected, abs=1e-4)


def awkward(rng, rows):
    """A third are copies of a few vectors, a tenth are missing, and some lack an entry."""
    drawn = np.where(rng.random((rows, 1)) < 0.3, TOPICS[rng.zipf(2, rows) % 40], vectors(rng, rows))
    drawn[rng.random(rows) < 0.1] = np.nan
    drawn[rng.random(rows) < 0.05, 0] = np.nan
    return Frame.of({"v": drawn})


@pytest.mark.slow
def test_false_alarms_with_copies_gaps_unequal_sizes_and_unread_rows():
    rng, alarms = np.random.default_rng(0), 0
    for seed in range(60):
        pooled = awkward(rng, 240)
        fewest = 2 * Neighbours.enough_rows if seed % 3 == 2 else 120  # so that every other row is read
        features = Features.fit(pooled, [Columns, Neighbours], 8, "float32", rng, fewest)
        assert features.strides == ({"neighbours": 2} if seed % 3 == 2 else {})
        for trial in range(10):
            current = rng.permutation(240) < (24, 120)[trial % 2]
            if seed % 3:
                rows = (np.flatnonzero(side) for side in (~current, current))
                problem = Problem(*(Dataset.held("side", pooled.take(own), trial) for own in rows))
                units = Units.of_bins(features, *both_bin_sums(problem, features, 10 * seed + trial, 3), rng)
            else:
                units = Units.of_rows(features, pooled, current, rng)
            alarms += fused_evidence(units, 19).family_p["neighbours"] <= 0.05
    assert stats.binom.ppf(0.005, 600, 0.05) <= alarms <= stats.binom.ppf(0.995, 600, 0.05)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [400, 1_000], ids=["single rows", "bins"])
def test_it_finds_and_blames_a_new_topic(rows):
    rng = np.random.default_rng(1)
    x, y = (table(rng, rows, new).assign(size=rng.normal(size=rows)) for new in (0, 20 / rows))
    result = mmdcli.compare(x, y, permutations=199)
    assert family_p(result)["neighbours"] <= 0.01
    assert [column.name for column in result.columns if column.drift] == ["v"]


def test_copies_of_one_new_vector_are_a_cluster():
    rng = np.random.default_rng(2)
    x, y = vectors(rng, 400), vectors(rng, 400)
    y[:40] = TOPICS[40]
    result = mmdcli.compare(*(pd.DataFrame({"v": list(side)}) for side in (x, y)), permutations=99)
    assert family_p(result)["neighbours"] == 0.01
    assert result.findings[0].figures["after"] == pytest.approx(0.1, abs=0.005)


def test_it_scans_a_wide_table_and_leaves_a_narrow_one_alone():
    rng = np.random.default_rng(3)
    x, y = vectors(rng, 400), vectors(rng, 400, 0.05)
    wide = mmdcli.compare(x, y, permutations=99)
    assert family_p(wide)["neighbours"] == 0.01
    assert any("one small cluster" in finding.message for finding in wide.findings)
    assert "neighbours" not in family_p(mmdcli.compare(x[:, :8], y[:, :8], permutations=19))


@pytest.mark.parametrize("fewest", [10**4, 10**5])
def test_it_reads_a_bounded_number_of_rows_and_its_sums_stay_unbiased(fewest):
    rng = np.random.default_rng(4)
    rows = replace(Frame.of({"v": vectors(rng, 3_000, 0.2)}), index=rng.choice(fewest, 3_000, replace=False))
    thinned = Features.fit(Frame.of({"v": vectors(rng, 300, 0.02)}), [Neighbours], 8, "float32", rng, fewest)
    assert 4_096 <= fewest / thinned.strides["neighbours"] < 8_192
    edges = np.array([0, 3_000])
    means, whole = (own(rows, edges)[0] / 3_000 for own in (thinned, replace(thinned, strides={})))
    assert np.abs(means - whole).max() < np.abs(thinned.centres["neighbours"] - whole).max() * 0.6


@pytest.mark.slow
def test_it_works_from_the_saved_bins_of_a_refset(tmp_path):
    rng = np.random.default_rng(5)
    wider = np.pad(np.eye(48), ((0, 0), (0, 272)))  # so wide that the refset samples few rows
    mmdcli.build_refset(vectors(rng, 9_000) @ wider).save(tmp_path / "vectors.refset")
    refset = mmdcli.load_refset(tmp_path / "vectors.refset")
    assert refset.bins.features.sizes["neighbours"]
    result = mmdcli.compare(refset, vectors(rng, 2_100, 0.03) @ wider, permutations=99)
    assert family_p(result)["neighbours"] == 0.01


@pytest.mark.slow
def test_saved_bins_keep_its_level_though_its_points_are_baseline_rows(assert_level):
    def p_value(seed):
        rng = np.random.default_rng([7, seed])
        whole, batch = awkward(rng, 400), Dataset.held("side", awkward(rng, 150), seed)
        summary = Summary(400, whole.take(slice(128)), Profile.of(whole))
        data = replace(Dataset.held("side", whole, seed), summary=summary, parts=(lambda: iter([whole]),))
        bins = hold_bins(data, seed, most_points=8)
        sums = bin_sums(batch, "current", bins.features, bins.bin_rows, seed)
        return fused_evidence(Units.of_bins(bins.features, bins.sums, sums, rng), 19).family_p["neighbours"]

    assert_level([p_value(seed) for seed in range(120)])


@pytest.mark.slow
def test_the_gate_catches_a_new_topic():
    rng = np.random.default_rng(6)

    def day(number, new=0.0):
        return table(rng, 1_500, new).assign(day=f"2024-03-{number:02}")

    refset = mmdcli.build_refset(pd.concat(map(day, range(1, 13))), by="day")
    assert not mmdcli.compare(refset, day(13), permutations=19).drift
    result = mmdcli.compare(refset, day(13, 0.05), permutations=19)
    assert result.drift and "topic" in {finding.measure for finding in result.findings}
    assert result.findings[0].message.startswith("v: a new cluster holds")
    assert result.findings[0].figures["after"] == pytest.approx(0.05, abs=0.003)
