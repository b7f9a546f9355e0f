import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

from mmdcli.stats.families.features import Features
from mmdcli.stats.families.features import tested_families as families
from mmdcli.stats.families.fusion import ABSENT, fuse, outdone, standardised, step_down
from mmdcli.stats.families.units import Units
from mmdcli.stats.frame import Frame, Labels
from mmdcli.stats.labels import LabelLevels
from mmdcli.stats.ladder import Ladder
from mmdcli.stats.ranks import LEVELS, SCORES, Ranks

COLUMNS = {
    "gaussian": lambda rng: rng.normal(size=3_000),
    "near 1e9": lambda rng: 1e9 + rng.normal(size=3_000),
    "near 1e200": lambda rng: 1e200 * rng.normal(size=3_000),
    "near 1e-12": lambda rng: 1e-12 * rng.normal(size=3_000),
    "tied": lambda rng: rng.poisson(2, 3_000).astype(float),
    "very skewed": lambda rng: np.exp(6 * rng.normal(size=3_000)),
    "mostly a sentinel": lambda rng: np.where(rng.random(3_000) < 0.6, -1e9, rng.normal(size=3_000)),
}


def levels_of(ranks, values):
    numbers = np.array([values], float)
    return ranks.levels(numbers, ranks.offsets(numbers))[0]


@pytest.mark.parametrize("name", COLUMNS)
def test_levels_follow_scipys_normal_scores(name):
    values = COLUMNS[name](np.random.default_rng(0))
    expected = stats.norm.ppf((stats.rankdata(values) - 0.5) / len(values))
    scores = SCORES[levels_of(Ranks.fit(values[None]), values)]
    assert np.sqrt(np.mean((scores - expected) ** 2)) < 0.06


@given(st.lists(st.floats(), min_size=1, max_size=60), st.lists(st.floats(allow_nan=False), min_size=1))
def test_levels_keep_the_order_of_any_floats(pilot, later):
    levels = levels_of(Ranks.fit(np.array([pilot])), [*sorted(later), np.nan]).astype(int)
    assert (np.diff(levels) >= 0).all()
    assert levels[-2] < levels[-1] == LEVELS


@given(st.lists(st.lists(st.sampled_from([-2, 0, 1, 3, np.nan]), min_size=9, max_size=9), min_size=1))
def test_each_columns_levels_are_those_nearest_to_its_own_normal_scores(table):
    numbers = np.array(table, float)
    ranks = Ranks.fit(numbers)
    for values, levels in zip(numbers, ranks.levels(numbers, ranks.offsets(numbers)), strict=True):
        known = ~np.isnan(values)
        scores = stats.norm.ppf((stats.rankdata(values[known]) - 0.5) / max(1, known.sum()))
        assert levels[known].tolist() == np.abs(scores[:, None] - SCORES).argmin(axis=1).tolist()
        assert (levels[~known] == LEVELS).all()


def test_label_levels_are_bounded_and_go_by_name():
    fit = LabelLevels.fit(Labels.of(["common"] * 9 + [f"rare{i}" for i in range(5_000)]))
    one, other = (fit.levels(Labels.of(v)) for v in (["common", "new", None], [None, "new", "common"]))
    assert one.tolist() == other[::-1].tolist()
    assert one[0] == 0
    assert len(set(one)) == 3
    assert one.max() < fit.size < 100


def test_ladder_sums_match_a_naive_version():
    space = np.random.default_rng(0).normal(size=(2, 900))
    ladder, edges = Ladder.down_to_neighbours(space, 200), np.array([0, 1, 400, 900])
    squared = cdist(space.T, space.T[:200], "sqeuclidean")
    for rung, sums in enumerate(np.split(ladder.kernel_sums(space, edges), ladder.rungs, axis=1)):
        kernel = np.exp(-squared / (2 * ladder.sigma2 / 2 ** (rung * ladder.halvings)))
        shares = kernel / (kernel.sum(axis=1, keepdims=True) + 1e-6)
        # The floor on small kernel values is the only difference.
        assert np.abs(sums - np.add.reduceat(shares, edges[:-1])).sum() < 0.04 * 900


def test_the_reported_mmd2_is_the_unbiased_one_on_normal_scores():
    rng = np.random.default_rng(0)
    values, current = rng.normal(size=(300, 3)), rng.random(300) < 0.4
    values[current] += 0.5
    pooled = Frame.of(dict(zip("abc", values.T, strict=True)))
    features = Features.fit(pooled, families(), 0, "float64", rng)
    z = stats.norm.ppf((stats.rankdata(values, axis=0) - 0.5) / 300)
    gram = np.exp(-cdist(z, z, "sqeuclidean") / (2 * features.families["wide"].sigma2))
    np.fill_diagonal(gram, np.nan)
    xx, yy, xy = (
        np.nanmean(gram[a][:, b]) for a, b in [(~current,) * 2, (current,) * 2, (current, ~current)]
    )
    assert Units.of_rows(features, pooled, current, rng).statistic([], rng)[0] == pytest.approx(
        xx + yy - 2 * xy, rel=0.03
    )


def test_a_statistic_that_varies_only_by_rounding_is_dropped():
    rounding = np.full(100, 0.3, np.float32)
    rounding[0] = np.nextafter(rounding[0], 1)
    assert (standardised(rounding) == ABSENT).all()


def test_fusing_treats_every_split_alike():
    families = np.random.default_rng(0).normal(size=(40, 3))
    p = [fuse(dict(zip("abc", np.roll(families, -row, axis=0).T, strict=True)))[0] for row in range(40)]
    assert sorted(p) == pytest.approx(np.arange(1, 41) / 40)


def test_step_down_matches_its_definition():
    statistics = np.random.default_rng(0).normal(size=(200, 6)).round(2)
    statistics[0] += [3, 0, 2, 0, 1, 2.5]
    remaining, expected, floor = list(np.argsort(-statistics[0])), np.zeros(6), 0
    while remaining:
        column = remaining[0]
        floor = max(floor, np.mean(statistics[:, remaining].max(axis=1) >= statistics[0, column] - 1e-9))
        expected[remaining.pop(0)] = floor
    counts = sum(outdone(statistics[0], batch) for batch in np.split(statistics, 4))
    assert step_down(statistics[0], counts / 200) == pytest.approx(expected)
