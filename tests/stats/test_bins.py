import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mmdcli.stats import bins
from mmdcli.stats.bins import BinSums, Deal
from mmdcli.stats.frame import Frame, Labels
from mmdcli.stats.permutation import contrasts, p_value, p_values, permuted_labels, row_labels
from mmdcli.stats.summary import Profile, Summary, pooled_sample


def numbers_by_bin(frame, edges):
    return bins.tile_sums(lambda rows: frame.numbers[:, rows].T, edges)


@given(st.integers(1, 5_000), st.integers(1, 40), st.integers(0, 99))
def test_bins_are_equal_and_the_rest_is_left_over(rows, bin_rows, seed):
    deal = Deal.of(rows, bin_rows, np.random.default_rng(seed))
    counts = np.bincount(deal(Frame.of({"x": np.zeros(rows)})), minlength=deal.bins + 1)
    assert (counts[:-1] == bin_rows).all()
    assert counts[-1] == rows - deal.bins * bin_rows


def test_bins_of_a_sorted_table_vary_as_chance_would():
    rows, bin_rows = 51_200, 100
    frame = Frame.of({"x": np.arange(rows, dtype=float)})
    sums = bins.summarise(numbers_by_bin, Deal.of(rows, bin_rows, np.random.default_rng(0)), frame).sums[
        :-1, 0
    ]
    assert stats.kstest((sums - sums.mean()) / (frame.numbers.std() * bin_rows**0.5), "norm").pvalue > 0.01


def test_a_deal_reaches_ten_billion_rows():
    index = np.arange(10**10 - 5_000, 10**10)
    frame = Frame(**{**vars(Frame.of({"x": np.zeros(5_000)})), "index": index})
    counts = np.bincount(Deal.of(10**10, 10**9, np.random.default_rng(0))(frame))
    assert len(counts) == 10
    assert stats.chisquare(counts).pvalue > 0.01


@given(st.integers(1, 1_999))
def test_sums_do_not_depend_on_the_blocks(cut):
    frame = Frame.of({"x": np.random.default_rng(0).normal(size=2_000)})
    deal = Deal.of(2_000, 7, np.random.default_rng(1))
    head, tail = (bins.summarise(numbers_by_bin, deal, frame.take(part)) for part in np.s_[:cut, cut:])
    assert head.merge(tail).sums[:, 0] == pytest.approx(np.bincount(deal(frame), frame.numbers[0]))


def test_the_observed_split_counts_every_row_and_leftovers_keep_their_labels():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=103), rng.normal(size=58)
    sums = [bins.summarise(numbers_by_bin, Deal.of(len(v), 10, rng), Frame.of({"v": v})) for v in (x, y)]
    weights, centred = bins.bin_contrasts(*sums, 50, rng), bins.centred_sums(*sums)
    assert (weights @ centred)[0, 0] == pytest.approx(x.mean() - y.mean())
    assert (weights[:, 10] > 0).all()
    assert (weights[:, -1] < 0).all()
    assert len(np.unique(weights, axis=0)) > 45
    assert BinSums.merge(sums[0], sums[0]).mean() == pytest.approx(x.mean())


def test_the_p_value_agrees_with_full_enumeration():
    values = np.array([0.1, 0.5, 0.9, 1.0, 0.7, 1.4, 1.6, 2.2])
    gaps = [
        abs(values[list(chosen)].sum() - values.sum() / 2) for chosen in itertools.combinations(range(8), 4)
    ]
    labels = permuted_labels(np.arange(8) >= 4, 40_000, np.random.default_rng(0))
    estimate = p_value(np.abs(contrasts(labels) @ values), 1e-12)
    assert estimate == pytest.approx(np.mean(np.array(gaps) >= gaps[0] - 1e-12), abs=0.006)


@given(st.lists(st.integers(0, 5), min_size=2, max_size=30))
def test_ties_count_against_rejection(values):
    expected = stats.rankdata(-np.array(values), method="max") / len(values)
    assert p_values(np.array(values, float)) == pytest.approx(expected)
    assert p_value(np.array(values, float)) == pytest.approx(expected[0])


def test_rows_of_a_group_move_together():
    groups = np.repeat(np.arange(10, dtype=np.uint64), 3)
    labels = row_labels(np.arange(30) >= 12, groups, 20, np.random.default_rng(0)).reshape(21, 10, 3)
    assert (labels == labels[:, :, :1]).all()
    assert (labels[:, :, 0].sum(axis=1) == 6).all()
    assert (labels[1:] != labels[0]).any()


def test_labels_join_by_name():
    joined = Labels.concat([Labels.of(["a", None, "b"]), Labels.of(["b", "c"])])
    assert [joined.names[code] if code >= 0 else None for code in joined.codes] == ["a", None, "b", "b", "c"]


def test_profiles_of_parts_merge_into_the_whole():
    frame = Frame.of({"x": [1.0, np.nan, np.inf, -3.0], "c": np.array(["a", None, "a", "b"])})
    profile = Profile.of(frame.take(slice(1, 3))).merge(Profile.of(frame.take(np.array([0, 3]))))
    assert profile.missing.tolist() == [1, 1]
    assert (profile.infinite[0], profile.low[0], profile.high[0]) == (1, -3, 1)
    assert profile.labels == ({"a": 2, "b": 1},)


def test_a_pooled_sample_weighs_tables_by_their_rows_not_their_samples():
    rng = np.random.default_rng(0)
    small, large = (Summary.of(Frame.of({"x": np.full(4_000, value)}), rng) for value in (0.0, 1.0))
    pooled = pooled_sample([small, Summary(36_000, large.sample, large.profile)], 8_000, rng)
    assert pooled.numbers.sum() == 4_000
    assert pooled.numbers.mean() == pytest.approx(0.9, abs=0.015)
