import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

import mmdcli
from mmdcli.stats.bandwidth import median_bandwidth
from mmdcli.stats.exact import exact_mmd2, exact_test
from mmdcli.stats.kernels import KERNELS, Kernel, KernelTiles
from mmdcli.stats.permutation import row_labels
from mmdcli.stats.strips import Tiling

PRECISIONS = ["float64", "float32"]
UNIT = Kernel("gaussian", (1.0,))


def pool(x, y):
    return np.vstack([x, y]).astype(float), np.arange(len(x) + len(y)) >= len(x)


def from_matrix(k, current, estimator):
    def within(rows):
        block, n = k[np.ix_(rows, rows)], rows.sum()
        return block.mean() if estimator == "biased" else (block.sum() - np.trace(block)) / (n * (n - 1))

    return within(~current) + within(current) - 2 * k[np.ix_(current, ~current)].mean()


def through_core(x, y, bandwidth=None, estimator="biased", precision="float64"):
    z, current = pool(x, y)
    kernel = Kernel("gaussian", (bandwidth or median_bandwidth(z, np.random.default_rng(0)),))
    return exact_mmd2(z, current, kernel, estimator, precision)


def through_score(x, y, **options):
    return mmdcli.score(x, y, **options).mmd2


def run_test(x, y, kernel=UNIT, estimator="unbiased", permutations=199, seed=0, **more):
    return exact_test(*pool(x, y), kernel, estimator, permutations, np.random.default_rng(seed), **more)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("mmd2", [through_core, through_score])
class TestReferenceValues:
    @pytest.mark.parametrize(
        ("bandwidth", "estimator", "expected"),
        [
            (1, "biased", 0.087438),
            (1, "unbiased", -0.345743),
            (0.25, "biased", 0.222148),
            (0.5, "biased", 0.192148),
            (2, "biased", 0.026112),
            (4, "biased", 0.006837),
        ],
    )
    def test_three_points(self, mmd2, precision, bandwidth, estimator, expected):
        x, y = np.array([[0.0], [1], [2]]), np.array([[0.0], [1], [3]])
        value = mmd2(x, y, bandwidth=bandwidth, estimator=estimator, precision=precision)
        assert value == pytest.approx(expected, abs=7e-7)

    def test_two_clouds_under_the_median(self, mmd2, precision):
        rng = np.random.default_rng(0)
        a, b = rng.normal(0, 0.7, (100, 2)), rng.normal([0.8, 0], 0.7, (100, 2))
        assert mmd2(a, b, precision=precision) == pytest.approx(0.145871, abs=7e-7)
        assert mmd2(a, b, estimator="unbiased", precision=precision) == pytest.approx(0.138175, abs=7e-7)
        assert 0 <= mmd2(a, a, precision=precision) <= (0 if precision == "float64" else 1e-7)

    def test_sixteen_columns(self, mmd2, precision):
        rng = np.random.default_rng(1)
        x = rng.normal(size=(2000, 16)).astype(np.float32)
        y = rng.normal(loc=0.15, size=(2000, 16)).astype(np.float32)
        assert mmd2(x, y, bandwidth=4, precision=precision) == pytest.approx(0.0088765, abs=1e-7)

    def test_offset(self, mmd2, precision):
        x, y = np.float32([[0, 1], [0, 2]]) + 4096, np.float32([[1, 0], [1, 2]]) + 4096
        assert mmd2(x, y, bandwidth=1, precision=precision) == pytest.approx(0.6587458, abs=2e-7)

    def test_far_apart_clusters_under_a_small_bandwidth(self, mmd2, precision):
        rng = np.random.default_rng(2)
        x, y = (rng.normal(loc, 0.01, (300, 3)) + rng.choice([-1e7, 0, 1e7], (300, 1)) for loc in (0, 0.01))
        z, current = pool(x, y)
        expected = from_matrix(np.exp(-cdist(z, z, "sqeuclidean") / (2 * 0.01**2)), current, "biased")
        assert mmd2(x, y, bandwidth=0.01, precision=precision) == pytest.approx(expected, rel=1e-5)


@given(
    n=st.integers(2, 40),
    m=st.integers(2, 40),
    name=st.sampled_from(list(KERNELS)),
    estimator=st.sampled_from(["biased", "unbiased"]),
    shape=st.tuples(st.integers(3, 30), st.integers(3, 30)),
)
def test_tiles_agree_with_the_whole_matrix(n, m, name, estimator, shape):
    rng = np.random.default_rng([n, m])
    x, y, kernel = rng.normal(size=(n, 3)), rng.normal(0.5, size=(m, 3)), Kernel(name, (0.7, 2.0))
    z, current = pool(x, y)
    expected, tiling = (
        pytest.approx(from_matrix(kernel(z, z), current, estimator), abs=1e-11),
        Tiling(2, shape),
    )
    assert exact_mmd2(z, current, kernel, estimator, tiling=tiling) == expected
    assert run_test(x, y, kernel, estimator, permutations=5, tiling=tiling).mmd2 == expected


def test_energy_kernel_gives_scipys_energy_distance():
    x, y = np.random.default_rng(3).gamma(2, size=(2, 80, 1))
    value = exact_mmd2(*pool(x, y), Kernel("energy", (1.0,)), "biased")
    assert value == pytest.approx(stats.energy_distance(x.ravel(), y.ravel()) ** 2)


@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
def test_p_value_counts_the_same_splits_as_a_plain_loop(estimator):
    z, current = pool(*np.split(np.random.default_rng(4).normal(size=(50, 2)), [15]))
    result = exact_test(z, current, UNIT, estimator, 199, np.random.default_rng(5))
    rng = np.random.default_rng(5)
    order = rng.permutation(50)
    k = UNIT(z[order], z[order])
    values = np.array([from_matrix(k, s, estimator) for s in row_labels(current[order], None, 199, rng)])
    assert result.p_value == np.mean(values >= values[0])


@pytest.mark.parametrize("name", ["gaussian", "laplacian", "imq"])
@pytest.mark.parametrize("sigma", [0.02, 1.0, 30.0, 3_000.0])  # under the last, float32 sees only rounding
@pytest.mark.parametrize("grouped", [False, True])
def test_screening_in_float32_changes_no_result(name, sigma, grouped):
    rng = np.random.default_rng(3)
    x, y = np.split(rng.normal(size=(700, 2)).round(1), [500])
    groups = rng.integers(60, size=700).astype(np.uint64) if grouped else None
    screened = run_test(x, y, Kernel(name, (sigma,)), permutations=499, groups=groups)
    in_full = run_test(x, y, Kernel(name, (sigma,)), permutations=499, groups=groups, screen=False)
    assert vars(screened) == pytest.approx(vars(in_full), rel=1e-9, abs=1e-14)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("order", [1, -1])
def test_a_lone_outlier_ties_every_split_however_unequal_the_sides(precision, order):
    # With the outlier on either side, the unbiased MMD² is 0.
    sides = np.array([[9.0], [0.0]]), np.zeros((6_000, 1))
    result = run_test(*sides[::order], dtype=precision)
    assert result.p_value == 1
    assert result.mmd2 == pytest.approx(0, abs=1e-4 if precision == "float32" else 1e-9)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_p_value_with_ties_agrees_with_enumeration(precision):
    x, y = np.array([[0.1], [0.1], [0.1], [0.7]]), np.array([[0.1], [0.7], [0.7], [0.7]])
    z, _ = pool(x, y)
    splits = [np.isin(range(8), chosen) for chosen in itertools.combinations(range(8), 4)]
    values = np.array([from_matrix(UNIT(z, z), split, "unbiased") for split in splits])
    expected = np.mean(values >= values[-1] - 1e-12)
    result = run_test(x, y, permutations=9_999, dtype=precision)  # several batches
    assert result.p_value == pytest.approx(expected, abs=0.015)
    assert result.p_value * 10_000 == pytest.approx(round(result.p_value * 10_000))


@pytest.mark.parametrize("precision", PRECISIONS)
def test_tile_size_and_threads_change_no_p_value(precision):
    x, y = np.random.default_rng(6).poisson(1, size=(2, 150, 2))
    tilings = [Tiling(1), Tiling(3, (17, 40)), Tiling(2, (64, 9)), Tiling(8, (299, 1))]
    results = [run_test(x, y, dtype=precision, tiling=tiling) for tiling in tilings]
    assert len({result.p_value for result in results}) == 1
    assert run_test(x, y, tiling=Tiling(1, (32, 32))) == run_test(x, y, tiling=Tiling(4, (32, 32)))


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", KERNELS)
def test_equal_constant_rows_give_p_of_one(name, precision):
    result = run_test(np.full((30, 2), 0.3), np.full((47, 2), 0.3), Kernel(name, (1.0,)), dtype=precision)
    assert result.p_value == 1
    assert result.mmd2 == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_kernel_with_only_its_diagonal_left_gives_p_of_one(precision):
    x, y = np.split(np.random.default_rng(7).normal(size=(90, 4)), [31])
    assert run_test(x, y, Kernel("gaussian", (1e-6,)), dtype=precision).p_value == 1


@pytest.mark.parametrize("name", KERNELS)
def test_level_and_power(name, assert_level):
    rng, kernel = np.random.default_rng(8), Kernel(name, (1.5,))

    def p_value(shift, seed):
        x, y = rng.normal(size=(40, 2)).round(), rng.normal(shift, size=(15, 2)).round()
        return run_test(x, y, kernel, permutations=99, seed=seed, dtype="float32").p_value

    assert_level([p_value(0, seed) for seed in range(200)])
    assert np.mean([p_value(1.2, seed) <= 0.05 for seed in range(30)]) > 0.8


def test_groups_restore_the_level_of_repeated_rows(assert_level):
    rng, grouped, ungrouped = np.random.default_rng(9), [], []
    for seed in range(150):
        groups = np.repeat(np.arange(30, dtype=np.uint64), rng.integers(1, 8, size=30))
        z = rng.normal(size=(30, 2))[groups]
        x, y = z[groups < 12], z[groups >= 12]
        grouped.append(run_test(x, y, permutations=99, seed=seed, groups=groups).p_value)
        ungrouped.append(run_test(x, y, permutations=99, seed=seed).p_value)
    assert_level(grouped)
    assert np.mean(np.array(ungrouped) <= 0.05) > 0.5


def test_memory_is_far_below_a_whole_matrix():
    x, y = np.random.default_rng(10).normal(size=(2, 3_000, 2))
    tracemalloc.start()
    run_test(x, y, permutations=19)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6_000**2 / 4  # a quarter of a byte a pair


def test_an_interrupt_stops_the_walk(monkeypatch):
    tile, tiles = KernelTiles.tile, []
    monkeypatch.setattr(KernelTiles, "tile", lambda *args: tiles.append(1) or tile(*args))

    def interrupt(share):
        raise KeyboardInterrupt

    z, current = pool(*np.random.default_rng(11).normal(size=(2, 5_000, 2)))
    with pytest.raises(KeyboardInterrupt):
        exact_mmd2(z, current, UNIT, "biased", tiling=Tiling(2, (50, 50), interrupt))
    assert len(tiles) < 200 * 201 / 2 / 4
