"""What the fused test permutes: the feature sums of single rows, or of bins of rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import cast

import numpy as np

from mmdcli.records import record
from mmdcli.stats.bins import BinSums, bin_contrasts, centred_sums
from mmdcli.stats.families.base import Splits
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.features import Features
from mmdcli.stats.families.kernels import Local, Wide
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.permutation import batches, contrasts, row_labels
from mmdcli.stats.remainder import Projection

BLOCK_ROWS = 640  # of both tables together; all blocks take a few hundredths of a second


@record
class Units:
    """What is permuted: single rows, or bins of rows. They are in random order."""

    features: Features
    sums: Array  # (units, features): centred, over the mean count, and 0 where only rounding varies
    counts: Array
    current: Array
    means: Array  # (2, features), of the baseline and of the current table
    draw: Callable[[int], Array]  # weights for the observed split and this many others
    rows: Encoded | None = None

    @staticmethod
    def of_rows(features: Features, pooled: Frame, current: Array, rng: np.random.Generator) -> "Units":
        rows = features.coordinates.encode(pooled)
        sums = features.sums(rows, np.arange(len(pooled) + 1))
        centred = (sums - sums.mean(axis=0, dtype=float)).astype(sums.dtype) * (np.ptp(sums, axis=0) > 1e-6)
        means = np.array([side.astype(sums.dtype) @ sums / side.sum() for side in (~current, current)])

        def draw(count: int) -> Array:
            return contrasts(row_labels(current, pooled.groups, count, rng), dtype=sums.dtype.type)

        return Units(features, centred, np.ones(len(pooled)), current, means, draw, rows)

    @staticmethod
    def of_bins(features: Features, baseline: BinSums, current: BinSums, rng: np.random.Generator) -> "Units":
        dtype, counts = features.coordinates.dtype, np.concatenate([baseline.counts, current.counts])
        means = np.array([baseline.mean(), current.mean()])
        # Shuffled, so that rounding cannot tell the observed split by its sorted labels.
        order, size = rng.spawn(1)[0].permutation(len(counts)), counts.mean()
        sums = centred_sums(baseline, current, order, dtype)
        varies = sum(map(np.abs, sums)) > 1e-6 * np.abs(means[0]) * counts.sum()
        sums *= (varies / size).astype(dtype)

        def draw(count: int) -> Array:
            return (bin_contrasts(baseline, current, count, rng)[:, order] * size).astype(dtype)

        return Units(features, sums, counts[order], order >= len(baseline.counts), means, draw)

    @cached_property
    def pooled_means(self) -> Array:
        return np.average(self.means, axis=0, weights=np.bincount(self.current, self.counts))

    def splits(self, permutations: int) -> Iterator[Splits]:
        """In batches, the first of which starts with the observed split."""
        for i, count in enumerate(batches(permutations)):
            yield self._under(self.draw(count)[min(i, 1) :])

    def _under(self, weights: Array) -> Splits:
        sums, means = map(self.features.split, (self.sums, self.pooled_means))
        grain = 1 / float(np.bincount(self.current, self.counts).prod())
        return Splits(weights, sums, means, grain, self.features.schema, self.rows)

    def statistic(
        self, samples: Sequence[Frame], rng: np.random.Generator
    ) -> tuple[float, Kernel, int | None, float | None]:
        """What a result reports: the wide family's MMD² and kernel, the local family's points, and an error.

        Bins hold only Nyström features. What those miss is estimated from the two tables' `samples`.
        """
        splits = self._under(np.empty(0))
        wide, local = (cast(Wide, self.features.families[family.name]) for family in (Wide, Local))
        mmd2 = wide.mmd2(splits, self.counts / self.counts.mean(), self.current)
        if self.rows is not None:
            return mmd2, wide.kernel, None, None
        coordinates = self.features.coordinates
        projection = Projection(
            lambda frame: coordinates.encode(frame).ranked.T,
            wide.kernel,
            wide.nystrom_features,
            len(wide.points),
            coordinates.dtype,
        )
        rows = np.bincount(self.current, self.counts)
        matrix, errors = projection.completed(
            mmd2 * (1 - np.eye(2)), samples, rows, "unbiased", BLOCK_ROWS, rng
        )
        error = np.hypot(errors[0, 1], self._binning_error(splits.sums[wide.name] @ wide.whitening))
        return float(matrix[0, 1]), wide.kernel, len(local.points) or None, float(error)

    def _binning_error(self, features: Array) -> float:
        """What the features' MMD² loses with the pairs inside a bin, and with the rows that were not read."""
        shares, means, noises = self.counts / self.counts.mean(), [], []
        for side in (~self.current, self.current):
            means.append(features[side].sum(axis=0) / shares[side].sum())
            noises.append((features[side] - np.outer(shares[side], means[-1])) / shares[side].sum())
        noise, read = np.concatenate(noises), 1 / self.features.strides.get(Wide.name, 1)
        of_rows = 4 * np.sum((noise @ (means[0] - means[1])) ** 2)
        of_pairs = 2 * np.sum(np.sum(noise**2, axis=1) ** 2)
        return float(np.sqrt(of_rows * (1 - read) + of_pairs))
