import numpy as np
import pytest

from mmdcli.stats.exact import exact_mmd2
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.strips import Tiling
from mmdcli.stats.sweep import sweep


def draw(rng, shift, n=90, m=60):
    return np.vstack([rng.normal(size=(n, 2)), rng.normal(shift, size=(m, 2))]), np.arange(n + m) >= n


@pytest.mark.parametrize("name", ["gaussian", "laplacian", "imq"])
def test_every_rung_holds_the_exact_statistics(name):
    z, current = draw(np.random.default_rng(0), 0.5)
    for rung in sweep(z, current, name, 2.0, tiling=Tiling(2, (40, 70))):
        for estimator in ("biased", "unbiased"):
            expected = exact_mmd2(z, current, Kernel(name, (rung.bandwidth,)), estimator)
            assert getattr(rung, estimator) == pytest.approx(expected, abs=1e-12)


@pytest.mark.slow
def test_power_is_mmd2_over_its_deviation_between_samples():
    rng, kernel = np.random.default_rng(1), Kernel("gaussian", (2.0,))
    values = [exact_mmd2(*draw(rng, 1.0), kernel, "unbiased") for _ in range(300)]
    rungs = [r for _ in range(15) for r in sweep(*draw(rng, 1.0), "gaussian", 2.0) if r.bandwidth == 2]
    assert np.mean([r.power for r in rungs]) == pytest.approx(np.mean(values) / np.std(values), rel=0.15)


def test_equal_rows_have_no_power():
    rungs = sweep(np.zeros((8, 1)), np.arange(8) >= 4, "gaussian", 1.0)
    assert {(rung.biased, rung.power) for rung in rungs} == {(0, 0)}
