"""Candidates against real rows, under the ladder of kernels or a published metric."""

from dataclasses import replace
from typing import Any

import numpy as np

from mmdcli.columns.dataset import Dataset
from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.methods.base import MethodOptions
from mmdcli.methods.spaces import MEDIAN_ROWS, Space, features_of
from mmdcli.results.base import Statistic
from mmdcli.stats.exact import exact_mmd2
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.published import CMMD_FACTOR, CMMD_SIGMA, KID_SUBSETS, kid, kid_kernel
from mmdcli.stats.ranking import LEVEL, NEIGHBOURS, Distance, Mixture, TileKernel, Yardstick
from mmdcli.stats.seeds import generator

QUICK_ROWS = 50_000  # of each table, under --method auto
UNIT_LENGTH = 0.01  # how far a stored unit vector's length may be from 1


def measure_against(
    real: Dataset, candidates: list[Dataset], metric: str, options: MethodOptions, most: int = QUICK_ROWS
) -> tuple[dict[str, Any], list[dict[str, Any]], list[Fact]]:
    """The fields of a `Ranking`, those of each candidate's `Ranked`, and warnings."""
    tables = [real, *candidates]
    for data in tables:
        if data.rows <= NEIGHBOURS:
            raise InputError(
                f"{data.name} has {data.rows} rows, and a ranking needs {NEIGHBOURS + 1} or more"
            )
    if options.method == "exact" or metric == "cmmd":  # whose bias depends on the number of rows
        most = max(data.rows for data in tables)
    space, kernel, described = _space(real, metric, options)
    x, _ = space.points(real, most, "real")
    yardstick = Yardstick(x, kernel, options.tiling(f"Comparing {real.name}", len(x)))

    def measure(data: Dataset) -> tuple[Distance, dict[str, Any]]:
        y, _ = space.points(data, most, "generated")
        found = yardstick.measure(y, options.tiling(f"Comparing {data.name}", len(y)))
        found = found.biased() if options.estimator == "biased" else found
        value, deviation = (CMMD_FACTOR * found.mmd2 if metric == "cmmd" else None), None
        if metric == "kid":
            value, deviation = kid(x, y, generator(options.seed, "kid"))
        figures = {n: getattr(found, n) for n in ("mmd2", "precision", "recall", "density", "coverage")}
        figures |= {"name": data.name, "rows": data.rows, "rows_used": len(y), "interval": found.interval()}
        return found, figures | {"value": value, "value_deviation": deviation}

    distances, entries = zip(*map(measure, candidates), strict=True)
    closest = min(distances, key=lambda distance: distance.mmd2)
    for distance, entry in zip(distances, entries, strict=True):
        entry["p_worse"] = 1.0 if distance is closest else distance.p_further(closest, len(entries))
        entry["tied_with"] = tuple(
            data.name
            for other, data in zip(distances, candidates, strict=True)
            if other is not distance
            if min(distance.p_further(other, len(entries)), other.p_further(distance, len(entries))) > LEVEL
        )
    warnings = [fact("ranking.sampled", name=d.name, used=most, rows=d.rows) for d in tables if d.rows > most]
    described |= {"method": "sample" if warnings else "exact", "against_rows_used": len(x)}
    return described | {"neighbours": NEIGHBOURS}, list(entries), warnings + _rescaled(metric, tables)


def measure_published(
    tables: list[Dataset], metric: str, options: MethodOptions
) -> tuple[Statistic, dict[str, Any], list[Fact]]:
    """Between two tables: the statistic, and the `value` on the published scale."""
    space, options = Space.published(metric, options), replace(options, method="exact")
    most = QUICK_ROWS if metric == "kid" else max(data.rows for data in tables)
    x, y = (
        space.points(data, most, role)[0] for data, role in zip(tables, ("real", "generated"), strict=True)
    )
    if metric == "kid":
        value, deviation = kid(x, y, generator(options.seed, "kid"))
        statistic = replace(options, method="subsets").statistic(
            value, Kernel("polynomial", ()), stderr=deviation / KID_SUBSETS**0.5
        )
        return statistic, {"value": value, "value_deviation": deviation}, []
    z, kernel = np.concatenate([x, y]), Kernel("gaussian", (CMMD_SIGMA,))
    tiling = options.tiling("Comparing", len(z))
    mmd2 = exact_mmd2(z, np.arange(len(z)) >= len(x), kernel, "biased", options.precision, tiling)
    return options.statistic(mmd2, kernel), {"value": CMMD_FACTOR * mmd2}, _rescaled(metric, tables)


def _space(real: Dataset, metric: str, options: MethodOptions) -> tuple[Space, TileKernel, dict[str, Any]]:
    """With the kernel on its points, and how a result describes that."""
    if metric == "kid":
        described = {"kernel": "polynomial", "bandwidth": (), "bandwidth_weights": ()}
        return Space.published(metric, options), kid_kernel, described
    if metric == "cmmd":
        space, kernel = Space.published(metric, options), Mixture.even("gaussian", (CMMD_SIGMA,))
    else:
        space = Space.fitted(real.summary.sample, options)
        if options.bandwidth:
            kernel = Mixture.even(options.kernel, tuple(sigma / space.unit for sigma in options.bandwidth))
        else:
            sample = space.encode(real.summary.sample.take(slice(MEDIAN_ROWS)))
            kernel = Mixture.ladder(options.kernel, sample / space.unit)
    bandwidth = options.bandwidth or tuple(sigma * space.unit for sigma in kernel.bandwidths)
    return space, kernel, {"kernel": kernel.name, "bandwidth": bandwidth, "bandwidth_weights": kernel.weights}


def _rescaled(metric: str, tables: list[Dataset]) -> list[Fact]:
    if metric != "cmmd":
        return []
    lengths = (np.linalg.norm(features_of(data.summary.sample), axis=1) for data in tables)
    return [fact("cmmd.rescaled")] * any(np.abs(own - 1).max() > UNIT_LENGTH for own in lengths)
