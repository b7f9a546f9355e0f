"""From tables to points in space, by a fit that does not know which table a row is from."""

from collections.abc import Sequence

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.records import record
from mmdcli.stats.bandwidth import median_bandwidth
from mmdcli.stats.encoding import Encoder
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.reference.bound import EXACT_ROWS
from mmdcli.stats.reference.fit import FIT_ROWS, Reference
from mmdcli.stats.reference.nystrom import Landmarks
from mmdcli.stats.reference.options import PointOptions
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Summary, pooled_sample

DOMINANT_SHARE = 0.9
CENTRE_ROWS = 128
SHARE_ROWS = 512  # enough to tell each column's share of the distance
POOL_CELLS = 4_000_000


@record
class Points:
    encoder: Encoder
    z: Array
    warnings: list[Fact]
    options: PointOptions

    @staticmethod
    def of(pooled: Frame, options: PointOptions) -> "Points":
        # Unscaled finite numbers are only centred, which moves no distance, so a few rows will do.
        plain = options.scale == "none" and not (pooled.labels or pooled.vectors)
        stride = max(1, len(pooled) // CENTRE_ROWS) if plain and np.isfinite(pooled.numbers).all() else 1
        encoder = Encoder.fit(pooled.take(slice(None, None, stride)), options.scale)
        z = encoder(pooled)
        return Points(encoder, z, _scale_warnings(encoder, z, pooled.schema.names), options)

    def median(self) -> float:
        return median_bandwidth(self.z, generator(self.options.seed, "median"))

    def kernel(self) -> Kernel:
        return Kernel(self.options.kernel, self.options.bandwidth or (self.median(),))


def fitting_pool(summaries: list[Summary], options: PointOptions, rows: int = FIT_ROWS) -> Frame:
    """Pooled rows in random order, from which reference points or landmarks are chosen."""
    affordable = min(rows, POOL_CELLS // max(summaries[0].schema.width, 1))
    wanted = max(affordable, EXACT_ROWS, 2 * (options.size or 0))
    return pooled_sample(summaries, wanted, generator(options.seed, "reference pool"))


def fit_warnings(fitted: Reference | Landmarks, pool: Frame, size: int | None) -> list[Fact]:
    warnings = _scale_warnings(
        fitted.encoder, fitted.encoder(pool.take(slice(SHARE_ROWS))), pool.schema.names
    )
    if len(fitted.points) < (size or 0):
        warnings.append(fact("spare_points", size=size, used=len(fitted.points)))
    return warnings


def _scale_warnings(encoder: Encoder, z: Array, names: Sequence[str]) -> list[Fact]:
    if encoder.scale != "none":
        return []
    shares = encoder.shares(z[:: max(1, len(z) // SHARE_ROWS)])
    if np.count_nonzero(shares) < 2 or shares.max() < DOMINANT_SHARE:
        return []
    return [fact("dominant_column", names[int(shares.argmax())], share=float(shares.max()))]
