"""The refset and nystrom methods on two inputs: values, bounds, the audit and false alarms."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from mmdcli.columns.dataset import Dataset
from mmdcli.methods import refset
from mmdcli.methods.base import MethodOptions, Problem, SavedFit
from mmdcli.methods.points import fitting_pool
from mmdcli.methods.run import measure
from mmdcli.options import resolve
from mmdcli.report.sentences import sentences
from mmdcli.report.sentences.bound import meaning
from mmdcli.sources.execution import runner
from mmdcli.stats.frame import Frame
from mmdcli.stats.reference.fit import fit_reference

METHODS = ("refset", "nystrom")


def frame(values):
    return values if isinstance(values, Frame) else Frame.of({f"c{i}": c for i, c in enumerate(values.T)})


def dataset(values, settings, sample=None):
    """With `sample`, only so many rows are held, and the pass reads the table in three parts."""
    rows = replace(frame(values), index=np.arange(len(values)))
    held = Dataset.held("table", rows, settings.seed + len(rows))
    if sample is None:
        return held
    parts = [partial(iter, [rows.take(part)]) for part in np.array_split(rows.index, 3)]
    summary = replace(held.summary, sample=held.summary.sample.take(slice(sample)))
    return replace(held, summary=summary, parts=tuple(parts))


def run(x, y, *, test=True, sample=None, saved=None, method_run=measure, **options):
    settings = resolve("test", {"method": "refset", "threads": 1, "permutations": 99, **options})
    tables = dataset(x, settings, sample), dataset(y, settings, sample)
    problem = Problem(*tables, test, saved and SavedFit(len(x), reference=saved, rest=tables[0]))
    statistic, p_value, warnings, _ = method_run(problem, settings.pick(MethodOptions))
    return statistic, p_value, list(sentences(warnings))


def pair(n, m, shift=0.3, width=3, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, width)), rng.normal(shift, 1, (m, width))


def gaussian(x, y, sigma):
    return np.exp(-cdist(x, y, "sqeuclidean") / (2 * sigma**2))


def witness(x, y, points, sigma):
    return gaussian(x, points, sigma).mean(axis=0) - gaussian(y, points, sigma).mean(axis=0)


def test_every_term_matches_a_dense_calculation():
    x, y = pair(70, 50)
    options = {"bandwidth": 1.0, "size": 10, "weights": "matched"}
    result = run(x, y, **options)[0]
    settings = resolve("test", options)
    pool = fitting_pool([dataset(side, settings).summary for side in (x, y)], settings)
    fitted, z, bound = fit_reference(pool, settings), pool.numbers.T, result.bound
    a, f = np.bincount(fitted.positions, fitted.weights, 120), witness(x, y, z, 1.0) ** 2
    walk = gaussian(z, z, 1.0) @ gaussian(z, z, 1.0) / 120
    lazy = (walk - np.diag(walk.sum(axis=1))) / walk.sum(axis=1).max() + np.eye(120)
    flatness, (values, vectors) = np.sqrt(np.sum((lazy @ a) ** 2) - 1 / 120), np.linalg.eigh(lazy)

    def at(cut, g, roughness):
        low = vectors[:, abs(values) >= cut] @ (g @ vectors)[abs(values) >= cut]
        return np.linalg.norm(low) / cut * flatness + roughness * np.linalg.norm(g - low)

    assert (result.mmd2, result.mmd2_unnormalised) == pytest.approx((a @ f, 120 * a @ f))
    assert (bound.mmd2_full, bound.mmd2_full_stderr, bound.exact) == (pytest.approx(f.mean()), 0, True)
    terms = (flatness, np.linalg.norm(a), np.linalg.norm(f))
    assert (bound.flatness, bound.weight_norm, bound.tau) == pytest.approx(terms)
    roughness = 120**-0.5 + np.linalg.norm(a)
    assert bound.value == pytest.approx(min(at(cut, f, roughness) for cut in abs(values)))
    centred = min(at(cut, f - f.mean(), np.linalg.norm(a - 1 / 120)) for cut in abs(values))
    assert bound.centred_value == pytest.approx(centred)
    share = np.sqrt(1 - bound.epsilon**2) / bound.lambda_ * flatness + roughness * bound.epsilon
    assert bound.value == pytest.approx(bound.tau * share)
    assert (result.quantity, result.estimator) == ("MMD²(K)", "biased")
    assert "guarantees" in meaning(bound.mmd2_full, bound)


@pytest.mark.slow
@hypothesis_settings(max_examples=120)
@given(
    seed=st.integers(0, 10**6),
    rows=st.tuples(st.integers(2, 50), st.integers(2, 50)),
    shift=st.sampled_from([0, 0.5, 20]),
    decimals=st.sampled_from([0, 6]),
    held_out=st.booleans(),
    options=st.fixed_dictionaries(
        {
            "size": st.integers(1, 30),
            "select": st.sampled_from(["random", "coverage", "greedy"]),
            "weights": st.sampled_from(["uniform", "diffusion", "matched"]),
            "kernel": st.sampled_from(["gaussian", "laplacian", "imq", "energy", "anisotropic"]),
            "bandwidth": st.sampled_from([None, 0.05, 1.0, 30.0]),
        }
    ),
)
def test_both_exact_bounds_hold(seed, rows, shift, decimals, held_out, options):
    x, y = (side.round(decimals) for side in pair(*rows, shift, 2, seed))
    options = options | {"bandwidth": None} if options["kernel"] == "energy" else options
    saved = fit_reference(frame(pair(40, 0, width=2)[0]), resolve("test", options)) if held_out else None
    result = run(x, y, test=False, saved=saved, **options)[0]
    bound = result.bound
    assert bound.exact
    assert abs(result.mmd2 - bound.mmd2_full) <= min(bound.value, bound.centred_value) + 1e-9 * bound.tau


def test_every_row_as_a_point_gives_the_full_statistic():
    x, y = pair(20, 15)
    result, _, warnings = run(x, y, size=100, bandwidth=2.0)
    assert result.mmd2 == pytest.approx(np.mean(witness(x, y, np.vstack([x, y]), 2.0) ** 2))
    assert result.size == 35
    assert "35 points were used" in warnings[0]


def test_the_default_halves_the_error_of_random_uniform_points():
    def error(seed, **options):
        result = run(*pair(100, 100, 0.2, 5, seed), test=False, size=25, seed=seed, **options)[0]
        return abs(result.mmd2 / result.bound.mmd2_full - 1)

    plain = sum(error(seed, select="random", weights="uniform") for seed in range(12))
    assert sum(error(seed) for seed in range(12)) < plain / 2


@pytest.mark.slow
@pytest.mark.parametrize("sigma", [0.5, 2.0])
def test_the_audit_is_an_estimate_with_an_honest_standard_error(sigma):
    few_audits = partial(refset.measure, most_audits=128)
    x, y = pair(1_200, 1_100)
    full, scores = np.mean(witness(x, y, np.vstack([x, y]), sigma) ** 2), []
    for seed in range(16):
        bound = run(x, y, test=False, sample=400, bandwidth=sigma, size=16, seed=seed, method_run=few_audits)[
            0
        ].bound
        scores.append((bound.mmd2_full - full) / bound.mmd2_full_stderr)
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.7
    assert not bound.exact
    assert "estimate" in meaning(bound.mmd2_full, bound)
    assert "guarantee" not in meaning(bound.mmd2_full, bound)


def test_a_target_error_grows_the_points_and_leaves_the_p_value_alone():
    x, y = pair(150, 150, 0.1, 6)
    first, p, _ = run(x, y, size=4)
    grown, grown_p, warnings = run(x, y, size=4, target_error=0.002)
    assert abs(first.mmd2 / first.bound.mmd2_full - 1) > 0.002 >= abs(grown.mmd2 / first.bound.mmd2_full - 1)
    assert 4 < grown.size < 300
    assert (grown_p, warnings) == (p, [])


def test_a_target_error_is_met_on_the_streaming_path():
    x, y = pair(2_200, 2_200, 0.1, 6)
    result, _, warnings = run(x, y, test=False, bandwidth=3.0, size=8, target_error=0.02)
    assert result.mmd2 == pytest.approx(np.mean(witness(x, y, np.vstack([x, y]), 3.0) ** 2), rel=0.02)
    assert (result.size > 8, warnings) == (True, [])


def test_reaching_the_cap_is_a_warning():
    capped = partial(refset.measure, growth_cap=20)
    result, _, warnings = run(*pair(100, 100), size=4, target_error=1e-9, method_run=capped)
    assert result.size == 20
    assert "was not met: at the cap of 20 points" in warnings[0]


@pytest.mark.parametrize(("estimator", "expected"), [("biased", 0.087438), ("unbiased", -0.345743)])
def test_nystrom_with_every_row_gives_the_textbook_values(estimator, expected):
    x, y = np.array([[0.0], [1], [2]]), np.array([[0.0], [1], [3]])
    result = run(x, y, method="nystrom", bandwidth=1.0, estimator=estimator)[0]
    assert result.mmd2 == pytest.approx(expected, abs=1e-6)
    assert (result.quantity, result.bound) == ("MMD²(k)", None)


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
def test_streaming_nystrom_is_close_to_the_exact_statistic(estimator, precision):
    x, y = pair(900, 700, 0.1)
    within = [gaussian(side, side, 2.0) for side in (x, y)]
    if estimator == "unbiased":
        within = [k[~np.eye(len(k), dtype=bool)] for k in within]
    exact = within[0].mean() + within[1].mean() - 2 * gaussian(x, y, 2.0).mean()
    options = {"method": "nystrom", "bandwidth": 2.0, "estimator": estimator, "precision": precision}
    assert run(x, y, sample=400, **options)[0].mmd2 == pytest.approx(exact, rel=0.01)


def test_nystrom_warns_when_its_landmarks_miss_most_of_the_kernel():
    warnings = run(*pair(300, 300, width=10), method="nystrom", bandwidth=0.5, size=20)[2]
    assert "landmarks capture only" in warnings[0]


def test_a_saved_reference_is_used_as_it_is():
    x, y = pair(150, 60)
    saved = fit_reference(frame(x[:50]), resolve("test", {"method": "refset", "size": 8, "bandwidth": 1.0}))
    result, _, warnings = run(x[50:], y, saved=saved, target_error=1e-9)
    assert result.mmd2 == pytest.approx(saved.weights @ witness(x[50:], y, x[saved.positions], 1.0) ** 2)
    assert "rebuild the baseline with a larger --size" in warnings[0]


@pytest.mark.parametrize("method", METHODS)
def test_rows_bins_and_plain_means_give_one_statistic(method):
    x, y = pair(300, 200, 0.5)
    by_rows, p, _ = run(x, y, method=method, permutations=2_499)
    assert run(x, y, method=method, test=False, threads=2)[0].mmd2 == pytest.approx(by_rows.mmd2)
    options = {"method": method, "sample": 299}  # a table that its sample does not hold is dealt into bins
    by_bins, bins_p, _ = run(x, y, permutations=2_499, **options)
    assert by_bins.mmd2 == pytest.approx(run(x, y, test=False, **options)[0].mmd2)
    assert by_bins.mmd2 == pytest.approx(by_rows.mmd2, rel=0.02)
    assert p == bins_p == 1 / 2_500


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("method", METHODS)
def test_equal_tables_score_zero_and_units_change_nothing(method, precision):
    x, y = pair(60, 60)
    options = {"method": method, "precision": precision, "estimator": "biased", "size": 12}
    for same in (x, np.ones((60, 2))):
        for kernel in ("gaussian", "energy"):
            result, p, _ = run(same, same[::-1], kernel=kernel, **options)
            assert (result.mmd2, p) == (0, 1)
    usual = run(x, y, **options)[0].mmd2
    for gain, offset in ((1e200, 0), (1e-12, 0), (1, 1e9)):
        assert run(x * gain + offset, y * gain + offset, **options)[0].mmd2 == pytest.approx(usual, rel=1e-3)


@pytest.mark.parametrize("sample", [None, 40])
@pytest.mark.parametrize("kernel", ["gaussian", "energy", "anisotropic"])
def test_outliers_infinities_and_gaps_give_finite_terms(kernel, sample):
    x, y = pair(60, 60)
    x[0, 0], x[1, 1], y[:, 2] = 1e200, -np.inf, np.nan
    result, p, _ = run(x, y, kernel=kernel, sample=sample, size=8)
    terms = [value for value in vars(result.bound).values() if isinstance(value, float)]
    assert np.isfinite([result.mmd2, p, *terms]).all()


@pytest.fixture(scope="module")
def flights(sample_data):
    """Ties, nulls, heavy tails, rare labels and constant columns."""
    table = pd.read_parquet(sample_data / "flights_january.parquet")
    table["year"] = 2013
    numbers = {
        name: table[name].to_numpy(float, na_value=np.nan) for name in ("year", "dep_delay", "distance")
    }
    return Frame.of(numbers | {"carrier": table["carrier"].to_numpy(object)})


def gaussian_null(rng, flights):
    return pair(25, 25, 0, seed=rng)


def unbalanced_null(rng, flights):
    return rng.standard_t(2, (120, 2)), rng.standard_t(2, (10, 2))


def sorted_null(rng, flights):
    return tuple(np.sort(rng.normal(size=(rows, 1)), axis=0) for rows in (1_100, 300))


def tied_null(rng, flights):
    return rng.binomial(1, 0.03, (2, 60, 1)).astype(float)


def flights_null(rng, flights):
    rows = rng.permutation(len(flights))
    return flights.take(rows[:90]), flights.take(rows[90:130])


def grouped_null(rng, flights):
    groups = rng.integers(2**63, size=(2, 30), dtype=np.uint64).repeat(3, axis=1)
    sides = (frame(side.repeat(3, axis=0)) for side in pair(30, 30, 0, seed=rng))
    return tuple(replace(side, groups=own) for side, own in zip(sides, groups, strict=True))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("draw", "options"),
    [
        (gaussian_null, {}),
        (unbalanced_null, {}),
        (flights_null, {"scale": "standard", "bandwidth": 0.01, "precision": "float32"}),
        (grouped_null, {}),
        (unbalanced_null, {"sample": 30}),
        (sorted_null, {"sample": 30}),
        (tied_null, {"sample": 30, "precision": "float32"}),
        (flights_null, {"sample": 30, "scale": "standard"}),
        (grouped_null, {"sample": 30}),
    ],
    ids=lambda value: getattr(value, "__name__", None) or ("bins" if "sample" in value else "rows"),
)
def test_false_alarms_stay_at_alpha(monkeypatch, assert_level, flights, method, draw, options):
    monkeypatch.setattr(runner, "threadpool_limits", nullcontext)  # it takes longer than these passes
    trials = ((seed, draw(np.random.default_rng(seed), flights)) for seed in range(100))
    assert_level([run(*null, method=method, size=8, seed=seed, **options)[1] for seed, null in trials])


def test_false_alarms_stay_at_alpha_under_the_anisotropic_kernel(assert_level):
    assert_level([run(*pair(25, 25, 0, seed=s), kernel="anisotropic", size=8, seed=s)[1] for s in range(100)])
