"""Tables as points in a space that is fitted once, so that no table can move another's points."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from mmdcli.columns.dataset import Dataset
from mmdcli.errors import InputError
from mmdcli.methods.base import MethodOptions
from mmdcli.records import record
from mmdcli.sources.options import Sizes
from mmdcli.stats.bandwidth import median_bandwidth
from mmdcli.stats.distances import PRECISIONS
from mmdcli.stats.encoding import Encoder
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.seeds import generator

MEDIAN_ROWS = 1_000


@record
class Space:
    encode: Callable[[Frame], Array]
    options: MethodOptions
    unit: float = 1.0  # points are divided by it, so that any table fits float32

    @staticmethod
    def fitted(sample: Frame, options: MethodOptions) -> "Space":
        encoder = Encoder.fit(sample, options.scale)
        z = encoder(sample.take(slice(MEDIAN_ROWS)))
        return Space(encoder, options, median_bandwidth(z, generator(options.seed, "median")))

    @staticmethod
    def published(metric: str, options: MethodOptions) -> "Space":
        """The values as they are for KID, and at unit length for CMMD."""
        return Space(partial(_features, metric), options)

    def points(self, data: Dataset, most: int, role: str) -> tuple[Array, Array]:
        """At most so many random rows, and their positions. They are encoded a block at a time."""
        count, reach = min(most, data.rows), PRECISIONS[self.options.precision].reach
        wanted = np.zeros(data.rows, bool)
        wanted[generator(self.options.seed, "rows", role).choice(data.rows, count, replace=False)] = True
        width = self.encode(data.summary.sample.take(slice(1))).shape[1]
        points, positions, at = np.empty((count, width), self.options.precision), np.empty(count, int), 0
        for frame in _frames(data):
            if len(kept := frame.take(np.flatnonzero(wanted[frame.index]))):
                own, at = slice(at, at + len(kept)), at + len(kept)
                points[own], positions[own] = (self.encode(kept) / self.unit).clip(-reach, reach), kept.index
        return points, positions


def _frames(data: Dataset) -> Iterator[Frame]:
    if not data.summary.whole:
        return (frame for part in data.parts for frame in part())
    frame, step = data.frame(), Sizes().block_rows(data.summary.schema.width)
    return (frame.take(slice(start, start + step)) for start in range(0, len(frame), step))


def features_of(frame: Frame) -> Array:
    return np.hstack([frame.numbers.T, *frame.vectors], dtype=float)


def _features(metric: str, frame: Frame) -> Array:
    if frame.labels:
        raise InputError(
            f"--metric {metric} is defined on vectors of numbers, and {frame.schema.categorical[0]} holds "
            "labels; pick the vector with --columns, or drop --metric"
        )
    if not np.isfinite(values := features_of(frame)).all():
        raise InputError(
            f"--metric {metric} is not defined on missing or infinite values; remove those rows, or drop "
            "--metric"
        )
    if metric == "cmmd":
        lengths = np.linalg.norm(values, axis=1, keepdims=True)
        values /= np.where(lengths > 0, lengths, 1)
    return values
