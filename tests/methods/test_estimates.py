"""Under default flags, an MMD² from Nyström features is completed, and says how far off it may be."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import mmdcli
from mmdcli.columns.dataset import Dataset
from mmdcli.methods import exact, fused, nystrom
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.tables import Tables
from mmdcli.stats.frame import Frame
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.remainder import Projection


def clouds(*shifts, rows, width=60):
    rng = np.random.default_rng(0)
    return [rng.normal(shift, size=(rows, width)) for shift in shifts]


def held(z):
    return Dataset.held("t", Frame.of({"v": z}), 0)


def dense(x, y, sigma):
    xx, yy, xy = (np.exp(-cdist(a, b, "sqeuclidean") / (2 * sigma**2)) for a, b in ((x, x), (y, y), (x, y)))
    return sum((gram.sum() - len(gram)) / (gram.size - len(gram)) for gram in (xx, yy)) - 2 * xy.mean()


@pytest.mark.parametrize("kernel", ["gaussian", "energy"])
@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
def test_a_completed_matrix_of_small_tables_is_the_exact_one(estimator, kernel):
    tables = clouds(0, 0.1, 0.3, rows=200)
    options = MethodOptions(method="nystrom", estimator=estimator, kernel=kernel, size=16, bandwidth=(8.0,))
    plain, completed = (nystrom.measure_all(Tables([*map(held, tables)]), options, c) for c in (False, True))
    assert completed.matrix == pytest.approx(exact.measure_all(Tables([*map(held, tables)]), options).matrix)
    assert plain.matrix[0, 1] < 0.6 * completed.matrix[0, 1] and plain.stderr is None


@pytest.mark.parametrize("sampled", [600, 200])
def test_blocks_are_unbiased_and_their_error_is_honest(sampled):
    x, y = clouds(0, 0.5, rows=600, width=8)
    nothing = Projection(lambda f: f.vectors[0], Kernel("gaussian", (4.0,)), lambda z: z[:, :0], 0, "float64")
    truth, scores = dense(x, y, 4.0), []
    for rng in map(np.random.default_rng, range(40)):
        samples = [Frame.of({"v": rng.permutation(z)[:sampled]}) for z in (x, y)]
        matrix, errors = nothing.completed(
            np.zeros((2, 2)), samples, np.array([600, 600]), "unbiased", 100, rng
        )
        scores.append((matrix[0, 1] - truth) / errors[0, 1])
    assert abs(np.mean(scores)) < 0.5 and 0.6 < np.std(scores) < 1.3


@pytest.mark.slow
@pytest.mark.parametrize("rows", [900, 1_800])
def test_the_default_test_reports_the_mmd2_of_its_kernel_on_wide_rows(rows):
    x, y = clouds(0, 0.15, rows=rows, width=400)
    found = fused.measure(
        Problem(held(x), held(y)), MethodOptions(permutations=19, precision="float32")
    ).statistic
    unit = np.concatenate([x, y]).std() * (400 / 16) ** 0.5  # a vector counts as 16 columns
    truth = dense(x / unit, y / unit, found.bandwidth[0])
    assert abs(found.mmd2 - truth) < 0.01 * truth + 3 * found.mmd2_stderr < 0.1 * truth


def test_only_an_estimate_has_a_standard_error():
    x, y = clouds(0, 0.3, rows=400, width=3)
    assert mmdcli.score(x, y).mmd2_stderr is None
    whole, linear = (mmdcli.score(x, y, method=m, estimator="unbiased") for m in ("exact", "linear"))
    assert 0 < abs(linear.mmd2 - whole.mmd2) < 3 * linear.mmd2_stderr
