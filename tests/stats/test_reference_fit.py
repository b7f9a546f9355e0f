"""Points, weights and landmarks, against dense formulas and SciPy's solver."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from mmdcli.errors import InputError
from mmdcli.stats.frame import Frame
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.reference import anisotropic
from mmdcli.stats.reference.anisotropic import LocalKernel
from mmdcli.stats.reference.fit import MAX_SIZE, PROBES, fit_reference
from mmdcli.stats.reference.nystrom import pivoted_cholesky
from mmdcli.stats.reference.options import PointOptions
from mmdcli.stats.reference.selection import greedy_points, herded_points
from mmdcli.stats.reference.walk import Walk, weight_gap
from mmdcli.stats.reference.weights import NullError, diffusion_weights, matched_weights, minimise_on_simplex

SELECTIONS, WEIGHTINGS = ("random", "coverage", "greedy"), ("uniform", "diffusion", "matched")


def gaussian(x, y, sigma=1.5):
    return np.exp(-cdist(x, y, "sqeuclidean") / (2 * sigma**2))


def gram(rows=80, seed=0):
    z = np.random.default_rng(seed).normal(size=(rows, 3))
    return gaussian(z, z)


def lazy_walk(k):
    walk = k @ k / len(k)
    degrees = walk.sum(axis=1)
    return (walk - np.diag(degrees) + degrees.max() * np.eye(len(k))) / degrees.max()


def matched_objective(k):
    centred = k - k.mean(axis=1, keepdims=True)
    c = centred @ centred.T
    form = 2 * c * c + np.outer(np.diag(c), np.diag(c))

    def objective(positions, weights):
        gap = weight_gap(len(k), np.array(positions), weights)
        return gap @ form @ gap / np.trace(form)

    return objective


def scipy_minimum(objective, size):
    start = np.full(size, 1 / size)
    found = minimize(
        lambda a: objective(a) / objective(start),
        start,
        method="SLSQP",
        bounds=[(0, 1)] * size,
        constraints={"type": "eq", "fun": lambda a: a.sum() - 1},
        options={"ftol": 1e-12, "maxiter": 500},
    )
    assert found.success
    return objective(found.x)


def assert_on_simplex(weights):
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 40))
def test_the_simplex_solution_meets_the_optimality_conditions(seed, size, rank):
    factor = np.random.default_rng(seed).normal(0.5, 1, (size, rank))
    form = factor @ factor.T + 1e-6 * np.eye(size)
    weights = minimise_on_simplex(form)
    assert_on_simplex(weights)
    assert (form @ weights).min() >= weights @ form @ weights * (1 - 1e-5)


@pytest.mark.parametrize(("cut", "epsilon"), [(1, 0), (0.9, 0.02), (0.5, 0.3), (1, 0.8), (1, 1)])
def test_diffusion_weights_reach_scipys_minimum_of_equation_one(cut, epsilon):
    k, positions = gram(), np.arange(15)
    columns = lazy_walk(k)[:, positions]

    def objective(a):
        flatness = np.sqrt(np.sum((columns @ a) ** 2) - 1 / len(k))
        return (1 - epsilon) / cut * flatness + (len(k) ** -0.5 + np.linalg.norm(a)) * epsilon

    weights = diffusion_weights(Walk(k), positions, cut, epsilon)
    assert_on_simplex(weights)
    assert objective(weights) == pytest.approx(scipy_minimum(objective, 15), rel=1e-5)


def test_matched_weights_reach_scipys_minimum():
    k, positions = gram(), np.arange(20)
    objective = matched_objective(k)
    weights = matched_weights(NullError.of(Walk(k)), positions)
    assert (weights == 0).any(), "the constraint should bind in this case"
    best = scipy_minimum(lambda a: objective(positions, a), 20)
    assert objective(positions, weights) == pytest.approx(best, rel=1e-4)


def test_each_greedy_point_is_the_best_addition():
    k = gram(30)
    objective, error = matched_objective(k), NullError.of(Walk(k))
    for choose, weigh in (
        (greedy_points, lambda positions: matched_weights(error, np.array(positions))),
        (herded_points, lambda positions: np.full(len(positions), 1 / len(positions))),
    ):
        chosen = []
        for _ in range(5):
            trials = [[*chosen, row] for row in range(30) if row not in chosen]
            chosen = min(trials, key=lambda positions: objective(positions, weigh(positions)))
        assert choose(error, 5).tolist() == chosen


def test_degrees_and_flatness_need_no_walk_matrix():
    k, weights = gram(), np.r_[0.5, 0.3, 0.2, np.zeros(77)]
    walk = Walk(k)
    assert walk.degrees == pytest.approx((k @ k / 80).sum(axis=1))
    flatness = np.sqrt(np.sum((lazy_walk(k) @ weights) ** 2) - 1 / 80)
    assert walk.flatness(weights - 1 / 80) == pytest.approx(flatness)


def test_degrees_from_probes_are_close_to_the_exact_ones():
    k = gram(2_000)
    exact, walk = k @ k.sum(axis=1) / len(k), Walk(k[:, :PROBES])
    assert np.mean(np.abs(walk.degrees / exact - 1)) < 0.06
    assert walk.max_degree == pytest.approx(exact.max(), rel=0.06)


def test_coverage_reaches_a_small_far_cluster_and_weights_undo_the_lean():
    rng = np.random.default_rng(0)
    rows = Frame.of({"v": np.vstack([rng.normal(size=(495, 2)), rng.normal(30, 1, (5, 2))])})
    for seed in range(5):
        fitted = fit_reference(rows, PointOptions(size=24, select="coverage", weights="matched", seed=seed))
        far = fitted.positions >= 495
        assert far.any()
        assert fitted.weights[far].sum() < far.mean() / 2


@pytest.mark.parametrize("weights", WEIGHTINGS)
@pytest.mark.parametrize("select", SELECTIONS)
def test_every_recipe_gives_distinct_rows_with_weights_on_the_simplex(select, weights):
    rng = np.random.default_rng(1)
    rows = Frame.of({"x": rng.normal(size=120), "kind": rng.choice(list("abc"), 120)})
    fitted = fit_reference(rows, PointOptions(size=12, select=select, weights=weights))
    assert len(set(fitted.positions)) == 12
    assert np.array_equal(fitted.points, fitted.encoder(rows)[fitted.positions])
    assert_on_simplex(fitted.weights)
    assert (fitted.select, fitted.weighting) == (select, weights)


AWKWARD = {
    "one row": {"x": [1.0]},
    "two rows": {"x": [1.0, 2.0]},
    "three rows": {"x": [1.0, 2.0, 2.0]},
    "constant": {"x": np.full(90, 7.0)},
    "missing": {"x": np.full(90, np.nan), "y": np.r_[np.inf, np.zeros(89)]},
    "labels": {"kind": ["a", "b", None] * 30},
    "huge": {"x": np.linspace(-1, 1, 90) * 1e200},
    "outlier": {"x": np.r_[1e200, np.arange(89.0)], "y": np.arange(90.0) * 1e-12},
    "wide": {"v": np.random.default_rng(0).normal(size=(12, 300))},
}


@pytest.mark.parametrize("kernel", ["gaussian", "energy", "anisotropic"])
@pytest.mark.parametrize("columns", AWKWARD.values(), ids=AWKWARD)
def test_awkward_rows_give_a_finite_fit(columns, kernel):
    for select, weights in zip(SELECTIONS, ("matched", "diffusion", "matched"), strict=True):
        for size in (2, 8):
            settings = PointOptions(kernel=kernel, size=size, select=select, weights=weights)
            fitted = fit_reference(Frame.of(columns), settings)
            assert_on_simplex(fitted.weights)
            assert np.isfinite(fitted.flatness)
            assert 0 < fitted.coverage <= 1


def test_a_sorted_table_is_sampled_throughout():
    fitted = fit_reference(
        Frame.of({"x": np.arange(20_000.0)}), PointOptions(select="random", weights="uniform")
    )
    assert fitted.positions.mean() == pytest.approx(10_000, abs=2_500)


def test_too_many_points_are_refused():
    with pytest.raises(InputError, match="--size 5,000 is above the limit"):
        fit_reference(Frame.of({"x": np.arange(MAX_SIZE + 1.0)}), PointOptions(size=5_000))


def test_the_anisotropic_kernel_is_its_formula():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(80, 3)) * [3, 1, 0.5]
    values = pickle.loads(pickle.dumps(LocalKernel(z, (2.0,)).against(z[:20], np.float64)))(z)
    for r, point in enumerate(z[:20]):
        covariance = np.cov(z[np.argsort(np.linalg.norm(z - point, axis=1))[:20]].T, bias=True)
        covariance += anisotropic.SHRINKAGE * np.trace(covariance) / 3 * np.eye(3)
        squares = np.einsum("ij,ij->i", (z - point) @ np.linalg.inv(covariance), z - point)
        assert values[:, r] == pytest.approx(np.exp(-squares / 8), abs=1e-4)
    assert not np.allclose(values[:20], values[:20].T, atol=0.01)


def test_the_anisotropic_kernel_sees_a_move_beyond_its_leading_axes():
    z = np.random.default_rng(0).normal(size=(200, 40)) * np.r_[np.full(20, 5), np.ones(20)]
    kernel = LocalKernel(z, (1.0,))
    assert np.diag(kernel(z[:5], z[:5])) == pytest.approx(1)
    assert np.diag(kernel(z[:5] + 40 * np.eye(40)[-1], z[:5])).max() < 0.1


@pytest.mark.parametrize("name", ["gaussian", "energy"])
def test_pivoted_cholesky_is_the_nystrom_approximation(name):
    rng = np.random.default_rng(0)
    z, kernel = rng.normal(size=(150, 3)), Kernel(name, (1.0,))
    pivots, factor, unexplained = pivoted_cholesky(kernel, z, 40, 1e-9, rng)
    k = kernel(z, z)
    nystrom = k[:, pivots] @ np.linalg.solve(k[np.ix_(pivots, pivots)], k[pivots])
    assert np.allclose(factor.T @ factor, nystrom, atol=1e-7)
    assert np.allclose(unexplained, np.diag(k - nystrom), atol=1e-7)


def test_pivots_find_a_rare_row_and_stop_at_the_rank():
    z = np.repeat([[0.0], [1.0], [9.0]], [500, 500, 1], axis=0)
    pivots = pivoted_cholesky(Kernel("gaussian", (1.0,)), z, 50, 1e-9, np.random.default_rng(0))[0]
    assert sorted(z[pivots, 0]) == [0, 1, 9]
