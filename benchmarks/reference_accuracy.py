"""The measurements behind the refset method's defaults. None of them depends on the clock.

python -m benchmarks.reference_accuracy [--quick]
"""

import argparse
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from benchmarks import reference_cases as cases
from benchmarks.measure import DATA, print_table
from mmdcli.columns.dataset import Dataset
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.run import measure
from mmdcli.options import resolve
from mmdcli.stats.frame import Frame
from mmdcli.stats.reference.fit import PROBES, fit_reference
from mmdcli.stats.reference.walk import Walk

RECIPES = {
    f"{select}, {weights}": {"select": select, "weights": weights}
    for select, weights in product(("random", "coverage", "greedy"), ("uniform", "diffusion", "matched"))
}
NUMBERS, LABELS = ("dep_time", "dep_delay", "arr_delay", "air_time", "distance"), ("carrier", "origin")
SIZES = (16, 32, 64, 128)


def flights_drawer():
    """Draws rows of January, then as many of July."""
    table = pd.read_parquet(DATA / "flights.parquet")
    numbers = {name: table[name].to_numpy(float, na_value=np.nan) for name in NUMBERS}
    frame = Frame.of(numbers | {name: table[name].to_numpy(object) for name in LABELS})
    months = [np.flatnonzero(table["month"] == month) for month in (1, 7)]

    def draw(rng, rows=cases.ROWS):
        return frame.take(np.concatenate([rng.choice(month, rows, replace=False) for month in months]))

    return draw


def gaussians(rng, rows):
    return cases.pooled(rng.normal(size=(rows, 16)), rng.normal(0.02, size=(rows, 16)))


def refset(pooled, **options):
    settings, half = resolve("score", {"method": "refset", "scale": "standard", **options}), len(pooled) // 2
    sides = (
        Dataset.held("side", pooled.take(part), settings.seed) for part in (slice(half), slice(half, None))
    )
    return measure(Problem(*sides, test=False), settings.pick(MethodOptions)).statistic


def recipes(flights, trials):
    print(
        f"\nPower (mean relative error): {cases.POINTS} points, {cases.ROWS} rows a side, {trials} trials\n"
    )
    run = partial(cases.outcomes, variants=RECIPES, trials=trials)
    results = {
        "anomaly, δ = 0.06": run(partial(cases.anomaly, delta=0.06)),
        "the same, σ = 1": run(partial(cases.anomaly, delta=0.06), bandwidth=(1.0,)),
        "sphere, δ = 0.35": run(partial(cases.sphere, delta=0.35)),
        "flights": run(flights, scale="standard"),
    }
    rows = (
        [n, *(f"{r[n].power:.2f} ({r[n].error:.3f})" for r in results.values())] for n in ("full", *RECIPES)
    )
    print_table(["points, weights", *results], rows)


def looseness(trials):
    print(f"\nMedians as multiples of MMD²(K): anomaly, δ = 0.06, {cases.POINTS} points, {trials} trials\n")
    rows = []
    for name in ("random, uniform", "greedy, matched"):
        draws = (cases.anomaly(np.random.default_rng(seed), 0.06) for seed in range(trials))
        results = [refset(pooled, size=cases.POINTS, scale="none", **RECIPES[name]) for pooled in draws]
        terms = [(abs(r.mmd2 - r.bound.mmd2_full), r.bound.centred_value, r.bound.value) for r in results]
        shares = np.array(terms) / [[r.bound.mmd2_full] for r in results]
        rows.append([name, *(f"{share:.2f}" for share in np.median(shares, axis=0))])
    print_table(["points, weights", "true error", "centred_value", "value"], rows)


def large(draw, rows, trials):
    """The error by size, the audit and the degrees, all against sums over every two rows."""
    pooled = draw(np.random.default_rng(0), rows)
    fitted = fit_reference(pooled, resolve("score", {"method": "refset", "scale": "standard"}))
    z, contrast = fitted.encoder(pooled), np.repeat([1, -1], rows) / rows
    gram = fitted.kernel(z, z)
    full, degrees = np.mean((gram @ contrast) ** 2), gram @ gram.mean(axis=1)
    encoded = Frame.of({"z": z})  # so that every seed estimates the same number
    run = partial(refset, encoded, scale="none", bandwidth=fitted.bandwidth)
    results = {size: [run(size=size, seed=seed) for seed in range(trials)] for size in SIZES}
    errors = [np.mean([abs(result.mmd2 / full - 1) for result in results[size]]) for size in SIZES]
    bounds = [result.bound for size in SIZES for result in results[size]]
    covered = np.mean([abs(bound.mmd2_full - full) <= 2 * bound.mmd2_full_stderr for bound in bounds])
    walks = [
        Walk(gram[:, np.random.default_rng(seed).permutation(len(z))[:PROBES]]) for seed in range(trials)
    ]
    degree_error = np.mean([np.abs(walk.degrees / degrees - 1) for walk in walks])
    most_error = np.mean([abs(walk.max_degree / degrees.max() - 1) for walk in walks])
    return [
        *(f"{error:.3f}" for error in errors),
        f"{covered:.0%}",
        f"{degree_error:.3f}",
        f"{most_error:.3f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few trials, to check that it runs")
    trials, seeds, rows = (2, 1, 1_100) if parser.parse_args().quick else (100, 10, 3_000)
    flights = flights_drawer()
    recipes(flights, trials)
    looseness(trials)
    print(f"\nMean relative errors: {rows:,} rows a side, {seeds} seeds\n")
    header = ["data", *(f"{size} points" for size in SIZES), "audits within 2 s.e.", "degrees", "d_max"]
    draws = {"16 Gaussian columns": gaussians, "flights": flights}
    print_table(header, ([name, *large(draw, rows, seeds)] for name, draw in draws.items()))


if __name__ == "__main__":
    main()
