"""One pass over two inputs: feature sums in bins, or the witness at fixed points and a test of its size."""

from __future__ import annotations

from functools import partial
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from mmdcli.columns.dataset import Dataset
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.stats import bins
from mmdcli.stats.bins import BinFeatures, BinSums, Deal
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.permutation import batches, contrasts, p_value, row_labels
from mmdcli.stats.seeds import generator

if TYPE_CHECKING:
    from mmdcli.stats.reference.fit import Reference
    from mmdcli.stats.reference.nystrom import Landmarks
    from mmdcli.stats.reference.sums import KernelSums

SINGLE_ROWS = 4_096  # up to this many pooled rows are permuted one by one; more, in bins
ROUNDING = 16  # machine epsilons, in a mean of kernel values


def bin_sums(data: Dataset, side: str, features: BinFeatures, bin_rows: int, seed: int) -> BinSums:
    deal = Deal.of(data.rows, bin_rows, generator(seed, "deal", side))
    return data.fold(partial(bins.summarise, features, deal), BinSums.merge)


def both_bin_sums(
    problem: Problem, features: BinFeatures, seed: int, bin_rows: int | None = None
) -> tuple[BinSums, BinSums]:
    bin_rows = bin_rows or bins.bin_rows_for(problem.baseline.rows, problem.current.rows)
    return (
        bin_sums(problem.baseline, "baseline", features, bin_rows, seed),
        bin_sums(problem.current, "current", features, bin_rows, seed),
    )


def kernel_sums(fitted: Reference | Landmarks, options: MethodOptions, *more_points: Array) -> KernelSums:
    from mmdcli.stats.reference.sums import KernelSums

    points = np.concatenate([fitted.points, *more_points])
    return KernelSums(
        fitted.encoder, fitted.kernel.against(points, np.dtype(options.precision).type, options.on)
    )


def measure_witness(
    problem: Problem, sums: KernelSums, tested: Array, options: MethodOptions
) -> tuple[Array, float | None]:
    """The witness w at every point, and for a test the p-value of ‖w·tested‖ over the leading points."""
    sides, rounding = (problem.baseline, problem.current), ROUNDING * float(np.finfo(options.precision).eps)
    if not problem.test:
        before, after = (data.fold(sums.total, add) / data.rows for data in sides)
        return _difference(before, after, rounding), None
    rng, rows = generator(options.seed, "permutations"), problem.baseline.rows + problem.current.rows
    if rows <= SINGLE_ROWS and all(data.summary.whole for data in sides):
        order = rng.permutation(rows)  # sorted labels would round differently
        pooled = Frame.concat([data.summary.sample for data in sides]).take(order)
        current, values = order >= problem.baseline.rows, sums.tile(sums.encoder(pooled)).astype(float)
        before, after, centred = values[~current].mean(0), values[current].mean(0), values - values.mean(0)
        splits = (
            contrasts(row_labels(current, pooled.groups, n, rng)) for n in batches(options.permutations)
        )
    else:
        both = both_bin_sums(problem, sums, options.seed)
        before, after, centred = both[0].mean(), both[1].mean(), bins.centred_sums(*both)
        splits = (bins.bin_contrasts(*both, n, rng) for n in batches(options.permutations))
    features = centred[:, : len(tested)] @ tested
    norms = [np.linalg.norm(weights @ features, axis=1)[min(i, 1) :] for i, weights in enumerate(splits)]
    tolerance = rounding * float(np.linalg.norm(np.maximum(before, after)[: len(tested)] @ tested))
    return _difference(before, after, rounding), p_value(np.concatenate(norms), tolerance)


def _difference(before: Array, after: Array, rounding: float) -> Array:
    """Equal tables get exactly 0, or the audit would report on the shape of rounding noise."""
    return np.zeros(len(before)) if np.allclose(before, after, rtol=rounding, atol=0) else before - after
