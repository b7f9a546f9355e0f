from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mmdcli.stats.effects import column_gaps
from mmdcli.stats.frame import Frame
from mmdcli.stats.gaps import chance_of_split, range_gaps
from mmdcli.stats.joint import joint_gaps
from mmdcli.stats.ranks import own_ranks
from mmdcli.stats.relations import relations, strongest_pairs
from mmdcli.stats.summary import Summary

VALUES = st.lists(
    st.sampled_from([-np.inf, -1.5, 0.0, 1.0, 2.0, 1e200, np.inf, np.nan]), min_size=1, max_size=40
)


def summary(**columns):
    return Summary.of(Frame.of(columns), np.random.default_rng(0))


def effect(before, after):
    return column_gaps(summary(x=before), summary(x=after)).effect[0]


@given(VALUES, VALUES)
def test_the_gap_is_the_largest_over_every_range(a, b):
    a, b = np.array(a), np.array(b)
    ends = sorted({value for value in [*a, *b] if value == value})
    gaps = [0.0] + [
        np.mean((a >= low) & (a <= high)) - np.mean((b >= low) & (b <= high))
        for low, high in combinations_with_replacement(ends, 2)
    ]
    missing = np.isnan(a).mean() - np.isnan(b).mean()
    expected = max(abs(gap + extra) for gap in gaps for extra in (0, missing))
    assert range_gaps(a[None], b[None]).raw[0] == pytest.approx(expected, abs=1e-9)


@given(VALUES)
def test_ranks_match_scipy(values):
    expected = (stats.rankdata(values, nan_policy="omit") - 0.5) / max(sum(v == v for v in values), 1) - 0.5
    np.testing.assert_allclose(own_ranks(np.array([values]))[0], expected, atol=1e-12)


@pytest.mark.parametrize(
    ("shift", "scale", "expected"), [(0.1, 1, 0.04), (0.5, 1, 0.197), (1, 1, 0.383), (0, 2, 0.323)]
)
def test_a_normal_column_reads_as_its_total_variation(shift, scale, expected):
    rng = np.random.default_rng(1)
    assert effect(rng.normal(size=60_000), rng.normal(shift, scale, 60_000)) == pytest.approx(
        expected, abs=0.01
    )


@pytest.mark.parametrize("rows", [300, 3_000, 30_000])
def test_every_kind_reads_alike_at_any_row_count(rows):
    rng = np.random.default_rng(2)

    def table(moved):
        far, tails = rng.random(rows) < moved, rng.integers(0, 4_000, rows).astype(str)
        return summary(
            number=rng.normal(size=rows) + 100 * far,
            holes=np.where(far, np.nan, rng.normal(size=rows)),
            label=np.where(far, "new", rng.choice(list("abc"), rows)),
            tail=np.where(far, "new", tails),
            vector=rng.normal(size=(rows, 8)) + 10 * far[:, None],
        )

    assert column_gaps(table(0), table(0.3)).effect == pytest.approx(
        [0.3] * 5, abs=0.02 + 1.5 / np.sqrt(rows)
    )


@pytest.mark.parametrize(("n", "m"), [(300, 300), (20_000, 300), (3_000, 3_000)])
def test_unchanged_columns_read_near_zero(n, m):
    rng = np.random.default_rng(3)

    def table(rows):
        return summary(
            x=rng.normal(size=rows),
            flag=rng.integers(0, 2, rows),
            tail=rng.integers(0, 4_000, rows).astype(str),
            vector=rng.normal(size=(rows, 32)),
        )

    mean = np.mean([column_gaps(table(n), table(m)).effect for _ in range(12)], axis=0)
    assert (mean < 0.75 * np.sqrt(1 / n + 1 / m)).all()  # uncorrected, the first alone would be at 1.25


@pytest.mark.parametrize("values", [2, 5, 1_000])
def test_the_noise_is_the_mean_gap_under_the_null(values):
    a, b = np.random.default_rng(4).integers(0, values, (2, 400, 1_000)).astype(float)
    gaps = range_gaps(a, b)
    assert gaps.noise.mean() == pytest.approx(gaps.raw.mean(), rel=0.1)
    assert np.mean(gaps.effect > gaps.by_chance(2.33)) <= 0.02


def test_rare_labels_that_were_all_respelt_show():
    before, after = np.random.default_rng(5).integers(0, 1_000, (2, 4_000))
    assert effect([f"N{i}" for i in before], [f"n{i}" for i in after]) > 0.9


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([1.0, 1.0], [2.0, 2.0]),
        (["a", "a"], ["b", "b"]),
        ([1.0, 2.0], [np.nan, np.nan]),
        ([None, None], ["a", "b"]),
        ([1.0, np.nan, np.nan] * 100, [np.nan] * 300),
        (np.ones((4, 3)), np.zeros((4, 3))),
        (np.ones((4, 3)), np.full((4, 3), np.nan)),
    ],
)
def test_different_constants_and_emptied_columns_have_effect_one(before, after):
    assert effect(before, after) == 1


@pytest.mark.parametrize("same", [[3.0] * 5, [np.nan] * 5, [np.inf] * 5, [None] * 5, np.ones((5, 2))])
def test_equal_constants_have_no_effect(same):
    assert effect(same, same) == 0


def test_a_sparse_column_may_be_empty_in_a_small_batch():
    assert effect([1.0] * 5 + [np.nan] * 995, [np.nan] * 30) < 0.01


@pytest.mark.parametrize(("scale", "offset"), [(1e200, 0), (1e-12, 0), (1, 1e9)])
@pytest.mark.parametrize("shape", [(500,), (500, 4)])
def test_units_do_not_matter(scale, offset, shape):
    a, b = np.random.default_rng(6).normal(size=(2, *shape))
    assert effect(a * scale + offset, (b + 0.5) * scale + offset) == pytest.approx(
        effect(a, b + 0.5), abs=0.005
    )


def test_two_numbers_are_related_by_spearman():
    x, noise = np.random.default_rng(7).normal(size=(2, 500))
    y = np.round(np.exp(x + noise))
    found = relations(summary(x=x, y=y).sample, [("x", "y")]).value
    assert found == pytest.approx([stats.spearmanr(x, y).statistic])


def test_a_label_and_a_number_are_related_as_in_an_analysis_of_variance():
    rng = np.random.default_rng(8)
    group = rng.integers(0, 5, 400)
    y = group + rng.normal(size=400)
    f = stats.f_oneway(*(stats.rankdata(y)[group == g] for g in range(5))).statistic
    value = relations(Frame.of({"y": y, "g": group.astype(str)}), [("y", "g")]).value[0]
    assert value**2 == pytest.approx(4 * (f - 1) / (4 * f + 395))


def test_only_related_labels_are_watched():
    city, other = np.random.default_rng(9).integers(0, 30, (2, 3_000))
    frame = Frame.of({"city": city.astype(str), "land": (city // 10).astype(str), "other": other.astype(str)})
    assert strongest_pairs(frame) == (("city", "land"),)
    assert relations(frame, [("city", "land")]).value[0] == pytest.approx(1)


def test_many_small_shifts_add_up_in_the_wide_effect():
    rng = np.random.default_rng(10)
    a, b = (Frame.of({str(i): rng.normal(shift, 1, 5_000) for i in range(25)}) for shift in (0, 0.1))
    assert joint_gaps(a, b).effect[0] == pytest.approx(2 * stats.norm.cdf(0.25) - 1, abs=0.04)


@pytest.mark.parametrize(
    ("before", "n", "after", "m"), [(0, 1_000, 12, 1_000), (50, 5_000, 9, 100), (300, 1_000, 400, 1_000)]
)
def test_the_chance_of_a_split_is_near_or_above_fishers(before, n, after, m):
    exact = stats.fisher_exact([[before, n - before], [after, m - after]], alternative="less").pvalue
    assert 0.9 * exact <= chance_of_split(before, n, after, m) <= 20 * exact


def test_a_copy_of_one_off_labels_has_no_effect():
    tags = [f"tag {n}" for n in range(300)]
    assert effect(tags, tags) == 0
