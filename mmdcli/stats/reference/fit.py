"""Fit weighted reference points to rows whose labels are unknown."""

from collections.abc import Callable
from functools import cache

import numpy as np

from mmdcli.errors import InputError
from mmdcli.records import record
from mmdcli.stats.bandwidth import median_bandwidth
from mmdcli.stats.encoding import Encoder
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.reference.anisotropic import NEIGHBOURHOOD_ROWS, LocalKernel, local_bandwidth
from mmdcli.stats.reference.options import PointOptions
from mmdcli.stats.reference.selection import coverage_points, greedy_points, herded_points
from mmdcli.stats.reference.walk import Walk, weight_gap
from mmdcli.stats.reference.weights import NullError, diffusion_weights, matched_weights, null_cut
from mmdcli.stats.seeds import generator
from mmdcli.stats.state import Saveable
from mmdcli.stats.strips import blas

DEFAULT_SIZE, DEFAULT_SELECT, DEFAULT_WEIGHTS = 64, "greedy", "matched"
MAX_SIZE = 4_096
FIT_ROWS, FIT_CELLS = 4_096, 2_000_000  # candidates for the points
PROBES, MOST_PROBES = 256, 1_024  # rows that stand for all in K: four a point, between these


@record
class Reference(Saveable):
    """Points R and weights a, with the encoding and the kernel that they were fitted under."""

    saved_as = (
        *("encoder", "points", "weights", "positions", "kernel_name", "bandwidth", "neighbourhood"),
        *("scale", "select", "weighting", "flatness", "coverage"),
    )
    encoder: Encoder
    points: Array  # encoded
    weights: Array
    positions: Array  # of the points, among the rows given to the fit
    kernel_name: str
    bandwidth: tuple[float, ...]
    neighbourhood: Array  # the rows that shape the anisotropic kernel; none under the others
    scale: str
    select: str
    weighting: str
    flatness: float  # over the candidate rows
    coverage: float  # share of them within the median distance of a point

    @property
    def kernel(self) -> Kernel | LocalKernel:
        return _kernel(self.kernel_name, self.bandwidth, self.neighbourhood)


def fit_reference(rows: Frame, options: PointOptions) -> Reference:
    rng, size = generator(options.seed, "reference"), options.size or DEFAULT_SIZE
    select, weighting = options.select or DEFAULT_SELECT, options.weights or DEFAULT_WEIGHTS
    encoder = Encoder.fit(rows, options.scale)
    drawn = candidate_rows(len(rows), len(encoder.owners), size, rng)
    z = encoder(rows.take(drawn))
    median, anisotropic = median_bandwidth(z, rng), options.kernel == "anisotropic"
    bandwidth = options.bandwidth or (local_bandwidth(z) if anisotropic else median,)
    neighbourhood = z[: NEIGHBOURHOOD_ROWS if anisotropic else 0].copy()
    kernel = _kernel(options.kernel, bandwidth, neighbourhood)
    probes = min(max(PROBES, 4 * size), MOST_PROBES)
    walk = Walk(kernel(z if len(z) <= 2 * probes else z[:probes], z).T)
    nearness = Kernel("gaussian", (median,))  # the energy kernel does not fall with distance
    reach = cache(lambda: (nearness if options.kernel == "energy" else kernel).against(z, np.float64))
    with blas().limit(limits=1):  # threads would change the last digits, and so a refset's bytes
        positions, weights = weighted_points(walk, lambda at: reach()(z[at]).T, size, select, weighting, rng)
    return Reference(
        encoder=encoder,
        points=z[positions],
        weights=weights,
        positions=drawn[positions],
        kernel_name=options.kernel,
        bandwidth=bandwidth,
        neighbourhood=neighbourhood,
        scale=options.scale,
        select=select,
        weighting=weighting,
        flatness=walk.flatness(weight_gap(len(z), positions, weights)),
        coverage=float(np.mean(nearness(z, z[positions]).max(axis=1) >= np.exp(-0.5))),
    )


def candidate_rows(rows: int, width: int, size: int, rng: np.random.Generator) -> Array:
    """Positions, in random order, of the rows that `size` points are chosen from."""
    if min(size, rows) > MAX_SIZE:
        raise InputError(
            f"--size {size:,} is above the limit of {MAX_SIZE:,} points; use fewer, or --method exact"
        )
    affordable = min(FIT_ROWS, max(FIT_CELLS // max(width, 1), PROBES))
    return rng.permutation(rows)[: max(affordable, 2 * size)]


def weighted_points(
    walk: Walk,
    kernel_at: Callable[[Array], Array],
    size: int,
    select: str,
    weighting: str,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """The points' positions among the walk's rows, and their weights."""
    if size >= len(walk):  # every row, equally weighted, is the full statistic
        return np.arange(len(walk)), np.full(len(walk), 1 / len(walk))
    error = cache(lambda: NullError.of(walk))
    if select == "greedy":
        positions = (greedy_points if weighting == "matched" else herded_points)(error(), size)
    elif select == "coverage":
        positions = coverage_points(len(walk), size, kernel_at)
    else:
        positions = np.arange(size)
    if weighting == "matched":
        return positions, matched_weights(error(), positions)
    if weighting == "diffusion":
        return positions, diffusion_weights(walk, positions, *null_cut(walk, size, rng))
    return positions, np.full(size, 1 / size)


def _kernel(name: str, bandwidth: tuple[float, ...], neighbourhood: Array) -> Kernel | LocalKernel:
    return LocalKernel(neighbourhood, bandwidth) if name == "anisotropic" else Kernel(name, bandwidth)
