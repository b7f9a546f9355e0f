"""The GPU's code path, run on PyTorch's CPU build, gives what NumPy gives."""

import sys
from dataclasses import replace

import numpy as np
import pytest

import mmdcli
from mmdcli.columns.dataset import Dataset
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.run import measure, measure_all
from mmdcli.methods.tables import Tables
from mmdcli.stats.device import Device
from mmdcli.stats.frame import Frame

TORCH = Device("torch", "cpu", stretch=2)
X, Y = np.random.default_rng(0).normal(size=(2, 50, 2))


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="needs the gpu extra")


def tables(*sizes):
    """Two far-apart clusters with ties, so that distances have to be repaired."""
    rng = np.random.default_rng(0)
    values = [
        rng.normal(0.03 * i, 1, (n, 3)).round(1) + 1e4 * rng.integers(2, size=(n, 1))
        for i, n in enumerate(sizes)
    ]
    return [Dataset.held("table", Frame.of({"v": rows}), 0) for rows in values]


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize(
    ("method", "kernel", "bandwidth", "sizes"),
    [
        ("exact", "gaussian", (1.0,), (700, 500)),
        ("exact", "laplacian", (0.5, 2.0), (300, 90)),
        ("exact", "imq", (1.0,), (300, 90)),
        ("exact", "energy", (), (300, 90)),
        ("nystrom", "gaussian", (2.0,), (4_000, 200)),
        ("nystrom", "energy", (), (4_000, 200)),
        ("refset", "gaussian", (2.0,), (4_000, 200)),
        ("refset", "imq", (2.0,), (200, 100)),
    ],
)
def test_a_test_and_a_score_match_numpy(torch, method, kernel, bandwidth, sizes, precision):
    options = MethodOptions(kernel, bandwidth, method=method, precision=precision, permutations=199, size=32)
    close = {"rel": 1e-8} if precision == "float64" else {"rel": 2e-3, "abs": 1e-6}
    for test in (True, False):
        problem = Problem(*tables(*sizes), test)
        expected, found = measure(problem, options), measure(problem, replace(options, device=TORCH))
        assert found.statistic.mmd2 == pytest.approx(expected.statistic.mmd2, **close)
        assert found.p_value == pytest.approx(expected.p_value, abs=0 if precision == "float64" else 0.02)


@pytest.mark.parametrize("method", ["exact", "nystrom", "refset"])
def test_a_matrix_matches_numpy(torch, method):
    options, inputs = MethodOptions(bandwidth=(2.0,), method=method, size=32), Tables(tables(400, 300, 200))
    expected = measure_all(inputs, options).matrix
    np.testing.assert_allclose(
        measure_all(inputs, replace(options, device=TORCH)).matrix, expected, rtol=1e-8
    )


def test_no_gpu_is_refused_before_reading(torch):
    if torch.cuda.is_available():
        assert mmdcli.score(X, Y, device="cuda").mmd2 == pytest.approx(mmdcli.score(X, Y).mmd2)
        return
    for command in (mmdcli.compare, mmdcli.score):
        with pytest.raises(mmdcli.InputError, match=r"finds no GPU.*drop --device"):
            command("absent.csv", "absent.csv", method="exact", device="cuda")


def test_a_missing_extra_names_its_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(mmdcli.InputError, match=r"gpu extra.*pip install torch"):
        mmdcli.score(X, Y, device="cuda")


@pytest.mark.parametrize("options", [{}, {"method": "linear"}, {"kernel": "anisotropic"}])
def test_what_has_no_kernel_blocks_takes_the_cpu_only(options):
    assert mmdcli.compare(X, Y, device="cpu", **options).p_value == mmdcli.compare(X, Y, **options).p_value
    with pytest.raises(mmdcli.InputError, match="runs on the CPU only"):
        mmdcli.compare(X, Y, device="cuda", **options)
