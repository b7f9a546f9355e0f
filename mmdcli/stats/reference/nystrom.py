"""The textbook MMD²(k) from the witness at a few landmarks: Δᵀ k(R, R)⁺ Δ, with Δ = w(R)."""

import numpy as np

from mmdcli.records import record
from mmdcli.stats.bandwidth import median_bandwidth
from mmdcli.stats.encoding import Encoder
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.reference.fit import candidate_rows
from mmdcli.stats.reference.options import PointOptions
from mmdcli.stats.seeds import generator

DEFAULT_LANDMARKS = 256
CANDIDATES_A_LANDMARK, PROPOSALS = 8, 32
SMALLEST_PIVOT = {"float64": 1e-9, "float32": 1e-5}  # of k(x, x); a smaller one would magnify rounding
SPREAD_ROWS = 2_048


@record
class Landmarks:
    encoder: Encoder
    kernel: Kernel
    points: Array
    whitening: Array  # L⁻ᵀ for k(R, R) = L·Lᵀ, so that φ(x) = k(x, R)·whitening has φ(x)·φ(y) ≈ k(x, y)
    captured: float  # share of the rows' variance in the kernel's feature space that φ keeps

    def features(self, z: Array) -> Array:
        return self.kernel(z, self.points) @ self.whitening

    def mean_variance(self, sample: Frame, rows: int) -> float:
        """The total variance of a table's mean φ, from a uniform sample of its `rows`.

        The unbiased MMD² is the biased one less this for each table.
        """
        features = self.features(self.encoder(sample.take(slice(SPREAD_ROWS))))
        return float(features.var(axis=0, ddof=1).sum() / rows) if len(features) > 1 else 0.0


def fit_landmarks(rows: Frame, options: PointOptions, precision: str) -> Landmarks:
    rng, size = generator(options.seed, "landmarks"), options.size or DEFAULT_LANDMARKS
    encoder = Encoder.fit(rows, options.scale)
    drawn = candidate_rows(len(rows), len(encoder.owners), size, rng)
    z = encoder(rows.take(drawn[: CANDIDATES_A_LANDMARK * max(size, DEFAULT_LANDMARKS)]))
    kernel = Kernel(options.kernel, options.bandwidth or (median_bandwidth(z, rng),))
    pivots, factor, unexplained = pivoted_cholesky(kernel, z, size, SMALLEST_PIVOT[precision], rng)
    if not len(pivots):  # the energy kernel is 0 on constant rows
        return Landmarks(encoder, kernel, z[:1], np.ones((1, 1)), 1.0)
    missed, kept = float(unexplained.mean()), float(factor.var(axis=1).sum())
    captured = kept / (kept + missed) if missed else 1.0
    return Landmarks(encoder, kernel, z[pivots], np.linalg.inv(np.triu(factor[:, pivots])), captured)


def pivoted_cholesky(
    kernel: Kernel, z: Array, size: int, smallest: float, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Up to `size` pivots, F with k(z, z) ≈ FᵀF, and the diagonal that FᵀF leaves unexplained.

    Randomly pivoted Cholesky (Chen, Epperly, Tropp and Webber, 2022): a row is drawn in proportion to its
    unexplained diagonal. Proposals come in blocks, for one matrix product each, and rejection corrects them.
    """
    unexplained = kernel.diagonal(z)
    floor, columns = smallest * unexplained, kernel.against(z)
    factor = np.zeros((min(size, len(z)), len(z)))
    pivots: list[int] = []
    while len(pivots) < len(factor) and unexplained.any():
        proposed = rng.choice(len(z), PROPOSALS, p=unexplained / unexplained.sum())
        hurdles = rng.random(PROPOSALS) * unexplained[proposed]
        for row, hurdle, column in zip(proposed, hurdles, columns(z[proposed]), strict=True):
            if len(pivots) < len(factor) and unexplained[row] > hurdle:
                known = factor[: len(pivots)]
                column -= known[:, row] @ known
                column[row] = unexplained[row]
                factor[len(pivots)] = column / np.sqrt(unexplained[row])
                unexplained -= factor[len(pivots)] ** 2
                unexplained[unexplained <= floor] = 0
                pivots.append(row)
    return np.array(pivots, int), factor[: len(pivots)], unexplained
