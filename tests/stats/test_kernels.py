import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from mmdcli.stats.bandwidth import median_bandwidth
from mmdcli.stats.kernels import KERNELS, Kernel
from mmdcli.stats.witness import witness

FORMULAS = {
    "gaussian": lambda r: np.exp(-(r**2) / 2),
    "laplacian": lambda r: np.exp(-r),
    "imq": lambda r: (1 + r**2) ** -0.5,
    "energy": lambda r: -r,
}


def dense(name, bandwidths, x, y):
    norms = np.linalg.norm(x, axis=1)[:, None] + np.linalg.norm(y, axis=1) if name == "energy" else 0
    return np.mean([FORMULAS[name](cdist(x, y) / s) + norms / s for s in bandwidths], axis=0)


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("bandwidths", [(1.5,), (3.0, 0.2, 1.0)])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-11), (np.float32, 2e-5)])
def test_kernels_follow_their_formulas(name, bandwidths, dtype, tolerance):
    x = np.random.default_rng(0).normal(size=(700, 5))
    y = x[:150]  # shared rows are at distance 0, where a square root magnifies rounding
    matrix = pickle.loads(pickle.dumps(Kernel(name, bandwidths).against(y, dtype)))(x)
    assert matrix.dtype == dtype
    np.testing.assert_allclose(matrix, dense(name, bandwidths, x, y), atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("name", KERNELS)
def test_kernels_are_positive_semidefinite(name):
    z = np.random.default_rng(1).normal(size=(60, 3))
    assert np.linalg.eigvalsh(Kernel(name, (1.0,))(z, z)).min() > -1e-10


@pytest.mark.parametrize("name", KERNELS)
def test_paired_values_follow_the_formulas(name):
    x, y = np.random.default_rng(2).normal(size=(2, 20, 3))
    expected = np.mean([FORMULAS[name](np.linalg.norm(x - y, axis=1) / s) for s in (1, 2)], axis=0)
    np.testing.assert_allclose(Kernel(name, (1.0, 2.0)).paired(x, y), expected)


@given(
    name=st.sampled_from(["gaussian", "laplacian", "imq"]),
    gap=st.integers(0, 12),
    unit=st.sampled_from([1e-200, 1e-12, 1.0, 1e200]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_far_clusters_keep_their_inner_distances_in_any_unit(name, gap, unit, dtype):
    rng = np.random.default_rng(gap)
    z = (rng.normal(size=(60, 3)) + 10.0**gap * rng.integers(-1, 2, size=(60, 1))) * unit
    exact = FORMULAS[name](np.linalg.norm((z[:, None] - z) / unit, axis=2))
    matrix = Kernel(name, (unit,)).against(z, dtype)(z)
    np.testing.assert_allclose(matrix, exact, atol=3e-5 if dtype is np.float32 else 1e-10)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rows_too_far_out_to_square_stay_apart(dtype):
    z = np.array([[0.0], [1.0], [2.0], [1e200], [2e200], [2e200]])
    expected = np.eye(6)
    expected[:3, :3], expected[4:, 4:] = dense("gaussian", (1,), z[:3], z[:3]), 1
    np.testing.assert_allclose(
        Kernel("gaussian", (1.0,)).against(z[:5], dtype)(z), expected[:, :5], atol=1e-6
    )


@pytest.mark.parametrize("name", ["gaussian", "laplacian"])
def test_no_value_is_subnormal(name):
    z = np.linspace(0, 300, 200)[:, None]
    assert Kernel(name, (1.0,)).against(z, np.float32)(z).min() >= np.finfo(np.float32).tiny


@pytest.mark.parametrize("name", KERNELS)
def test_witness_is_the_difference_of_mean_kernels(name):
    rng = np.random.default_rng(3)
    x, y, at = rng.normal(size=(400, 2)), rng.normal(1, size=(300, 2)), rng.normal(size=(300, 2))
    expected = dense(name, (1,), at, x).mean(axis=1) - dense(name, (1,), at, y).mean(axis=1)
    np.testing.assert_allclose(witness(x, y, at, Kernel(name, (1.0,))), expected, atol=1e-12)


def median(z):
    return median_bandwidth(z, np.random.default_rng(0))


@given(rows=st.integers(2, 300), unit=st.sampled_from([1e-200, 1.0, 1e200]), decimals=st.integers(0, 3))
def test_median_of_a_small_table_is_that_of_all_positive_distances(rows, unit, decimals):
    z = np.random.default_rng(rows).normal(size=(rows, 2)).round(decimals)
    distances = pdist(z)
    expected = np.median(distances[distances > 0]) * unit if distances.any() else 1
    assert median(z * unit) == pytest.approx(expected, rel=1e-9, abs=0)


def test_median_of_a_large_table_is_close_and_ignores_row_order():
    z = np.sort(np.random.default_rng(4).lognormal(size=(3_000, 4)), axis=0)
    assert median(z) == pytest.approx(np.median(pdist(z)), rel=0.03)
    assert median(z[::-1]) == median(z)


@pytest.mark.parametrize("rows", [50, 200_000])
def test_median_of_mostly_repeated_rows_comes_from_the_others(rows):
    z = np.zeros((rows, 1))
    assert median(z) == 1
    z[rows // 2] = 7
    assert median(z) == pytest.approx(7)


@pytest.mark.parametrize("rows", [200, 2_000])
def test_median_ignores_a_wild_row(rows):
    z = np.random.default_rng(5).normal(size=(rows, 2))
    assert median(np.vstack([z, [1e300, -1e300]])) == pytest.approx(median(z), rel=0.04)
