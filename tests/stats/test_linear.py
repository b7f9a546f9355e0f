import numpy as np
import pytest
from scipy import stats

from mmdcli.stats.exact import exact_mmd2
from mmdcli.stats.kernels import KERNELS, Kernel
from mmdcli.stats.linear import linear_p_value, linear_terms

UNIT = Kernel("gaussian", (1.0,))


def p_value(terms, draws=199):
    return linear_p_value(np.asarray(terms, float), draws, np.random.default_rng(len(terms)))


@pytest.mark.parametrize("name", KERNELS)
def test_terms_average_to_the_unbiased_estimate(name):
    rng, kernel = np.random.default_rng(0), Kernel(name, (1.0,))
    x, y = rng.normal(size=(200, 2)), rng.normal(1, size=(200, 2))
    terms = [linear_terms(rng.permutation(x), rng.permutation(y), kernel) for _ in range(200)]
    expected = exact_mmd2(np.vstack([x, y]), np.arange(400) >= 200, kernel, "unbiased")
    assert np.mean(terms) == pytest.approx(expected, rel=0.04)


def test_many_terms_give_the_normal_p_value():
    terms = np.random.default_rng(1).normal(0.02, size=5_000)
    assert p_value(terms) == pytest.approx(
        stats.ttest_1samp(terms, 0, alternative="greater").pvalue, rel=0.01
    )
    assert 0 < p_value(np.ones(10**5)) < 1e-300


@pytest.mark.parametrize("zeros", [0, 10_000])
def test_three_terms_cannot_beat_three_coins(zeros):
    assert p_value([0.9, 1.0, 1.1] + [0] * zeros, 9_999) == pytest.approx(1 / 8, abs=0.015)


def test_equal_rows_give_p_of_one():
    assert p_value(linear_terms(np.ones((10, 2)), np.ones((10, 2)), UNIT)) == 1


@pytest.mark.parametrize(("rows", "share"), [(6, 0.5), (30, 0.5), (2_000, 0.5), (1_000, 0.04)])
def test_level(rows, share, assert_level):
    rng = np.random.default_rng(2)
    samples = (rng.random((2, rows, 2)) < share for _ in range(200))
    assert_level([linear_p_value(linear_terms(1.0 * x, 1.0 * y, UNIT), 99, rng) for x, y in samples])
