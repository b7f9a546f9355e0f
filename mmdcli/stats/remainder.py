"""The part of MMD² that Nyström features miss, without bias.

Features φ are a projection, so their MMD² is too low, and in many dimensions far too low. The rest is the
MMD² of the kernel k(x, y) − φ(x)·φ(y). That kernel is small, so a few random blocks of rows estimate it.
"""

from collections.abc import Callable, Sequence

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.kernels import Kernel

BLOCKS = 16
FEWEST_ROWS = 8  # of a table in a block
NEGLIGIBLE = 0.005  # share of MMD²
CLEAR = 2  # standard errors


@record
class Projection:
    encode: Callable[[Frame], Array]
    kernel: Kernel
    features: Callable[[Array], Array]  # of encoded rows
    landmarks: int
    precision: str

    def completed(
        self,
        projected: Array,
        samples: Sequence[Frame],
        rows: Array,
        estimator: str,
        block_rows: int,
        rng: np.random.Generator,
    ) -> tuple[Array, Array]:
        """From the features' MMD² between every two tables, the kernel's, and its standard error.

        The `samples` are of tables of so many `rows`. A rest that is negligible, or lost in its own noise,
        would only make the figure jump, so it counts as error instead.
        """
        held = np.array([len(sample) for sample in samples])
        at_once = (held == rows).all() and held.sum() ** 2 <= BLOCKS * block_rows**2
        sizes = held if at_once else np.minimum(held, max(block_rows // len(held), FEWEST_ROWS))
        blocks = np.array(
            [self._rest(samples, sizes, rows, estimator, rng) for _ in range(1 if at_once else BLOCKS)]
        )
        # A landmark has no rest, and the samples hold all landmarks, which is more than their share.
        fair = (max(rows.sum() - self.landmarks, 1) / rows.sum() * held.sum()) / max(
            held.sum() - self.landmarks, 1
        )
        rest = blocks.mean(axis=0) * fair**2
        unsampled = sizes / held * (1 - held / rows)  # no number of blocks averages a sample's own error away
        variance = 0 if at_once else blocks.var(axis=0, ddof=1)
        error = np.sqrt(variance * (1 / BLOCKS + np.maximum.outer(unsampled, unsampled)))
        counts = np.abs(rest) > np.maximum(CLEAR * error, NEGLIGIBLE * np.abs(projected))
        return projected + rest * counts, np.hypot(error, rest * ~counts)

    def _rest(
        self, samples: Sequence[Frame], sizes: Array, rows: Array, estimator: str, rng: np.random.Generator
    ) -> Array:
        drawn = (s.take(rng.choice(len(s), n, replace=False)) for s, n in zip(samples, sizes, strict=True))
        z, edges = self.encode(Frame.concat(list(drawn))), np.r_[0, np.cumsum(sizes)]
        starts, features = edges[:-1], self.features(z)
        sums = np.add.reduceat(features, starts)
        products = np.add.reduceat(self.kernel.against(z, self.precision).sums(z, edges), starts, axis=1)
        means = (products - sums @ sums.T) / np.outer(sizes, sizes)
        diagonal = np.add.reduceat(self.kernel.diagonal(z) - (features**2).sum(axis=1), starts) / sizes
        spread = (diagonal - means.diagonal()) / np.maximum(sizes - 1, 1)  # of each table's mean in the block
        own = means.diagonal() - spread + (spread * sizes / rows if estimator == "biased" else 0)
        rest = np.add.outer(own, own) - means - means.T
        np.fill_diagonal(rest, 0)
        return rest
