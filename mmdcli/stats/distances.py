"""Tiles of squared distances: one matrix product, with direct differences wherever that loses digits."""

from functools import cached_property

import numpy as np

from mmdcli.records import record
from mmdcli.stats.device import CPU, Block, Device
from mmdcli.stats.frame import Array

CHUNK_CELLS = 1 << 15  # of a temporary array, so that it stays in cache


@record
class Arithmetic:
    reach: float  # coordinates are cut here, in units of σ, so that sums of their squares stay finite
    safe_norm: float  # up to this ‖x‖²/σ², the product's absolute error does not show in a smooth kernel
    cancelled: float  # a squared distance below this share of ‖x‖² has lost too many digits
    floor: float  # least power of 2 that a kernel falls to: exp2 and BLAS crawl through subnormal numbers


PRECISIONS = {
    "float64": Arithmetic(reach=1e100, safe_norm=1e4, cancelled=1e-5, floor=-300.0),
    "float32": Arithmetic(reach=1e12, safe_norm=32.0, cancelled=1e-2, floor=-60.0),
}


@record
class Rows:
    """Rows made ready to be the left side of a tile."""

    values: Array  # as given, in float64 unless rows, points and tiles are all float32
    factors: Block  # [x, ‖x‖², 1] in units of σ
    norms: Array  # ‖x‖² in units of σ

    @cached_property
    def largest_norm(self) -> float:
        return float(self.norms.max(initial=0))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> "Rows":
        return Rows(self.values[rows], self.factors[rows], self.norms[rows])


class Distances:
    """gain · ‖x − y‖² / unit², from any rows x to fixed points y.

    The product uses ‖x‖² + ‖y‖² − 2 x·y about the points' centre. That cancels for close rows far from the
    centre, so those entries are found and recomputed. `sharp` is for a kernel that takes a square root,
    which makes an error near zero distance matter at any norm.
    """

    def __init__(
        self, points: Array, unit: float, gain: float, sharp: bool, dtype: type | str, device: Device = CPU
    ) -> None:
        self.unit, self.gain, self.dtype, self.device = unit, gain, np.dtype(dtype), device
        self.precision = PRECISIONS[self.dtype.name]
        self.safe_norm = -1.0 if sharp else self.precision.safe_norm
        self.narrow = points.dtype == self.dtype == np.float32 and 1e-30 < unit < 1e30
        # A median, which one wild row cannot drag away from all the others.
        few = np.sort(points[:: max(1, len(points) // 64)], axis=0).astype(float)
        self.centre = few[len(few) // 2] if len(few) else np.zeros(points.shape[1])
        self.points = self.prepare(points)
        self.right = device.empty(self.points.factors.shape[::-1], self.dtype)
        device.xp.multiply(self.points.factors[:, :-2].T, -2 * gain, out=self.right[:-2])
        self.right[-2], self.right[-1] = gain, device.put(gain * self.points.norms)

    def prepare(self, rows: Array) -> Rows:
        if self.narrow and rows.dtype == np.float32:
            return self._prepare_narrow(rows)
        values, reach = np.asarray(rows, float), self.precision.reach
        factors, norms = np.empty((len(values), values.shape[1] + 2), self.dtype), np.empty(len(values))
        step = max(1, CHUNK_CELLS // factors.shape[1])
        with np.errstate(over="ignore"):
            for some in (slice(start, start + step) for start in range(0, len(values), step)):
                scaled = values[some] - self.centre
                scaled /= self.unit
                factors[some, :-2] = scaled.clip(-reach, reach, out=scaled)
                norms[some] = np.einsum("ij,ij->i", scaled, scaled)
        factors[:, -2], factors[:, -1] = norms, 1
        return Rows(values, self.device.put(factors), norms)

    def _prepare_narrow(self, rows: Array) -> Rows:
        """Column by column, as the families hold their rows, and with no detour through float64."""
        factors, reach = np.empty((rows.shape[1] + 2, len(rows)), np.float32), self.precision.reach
        with np.errstate(over="ignore"):
            scaled = np.subtract(rows.T, self.centre.astype(np.float32)[:, None], out=factors[:-2])
            scaled /= np.float32(self.unit)
        scaled.clip(-reach, reach, out=scaled)
        factors[-2], factors[-1] = np.einsum("ji,ji->i", scaled, scaled), 1
        return Rows(rows, self.device.put(factors.T), factors[-2])

    def largest(self, rows: Rows) -> float:
        """No ‖x − y‖² / unit² of these rows is larger."""
        return (rows.largest_norm**0.5 + self.points.largest_norm**0.5) ** 2

    def tile(self, rows: Rows, columns: slice, out: Block) -> Block:
        self.device.xp.matmul(rows.factors, self.right[:, columns], out=out)
        if rows.largest_norm > self.safe_norm:
            self._repair(out, rows, self.points.values[columns])
        return out

    def _repair(self, tile: Block, rows: Rows, points: Array) -> None:
        xp, put, width = self.device.xp, self.device.put, tile.shape[1]
        limit = np.where(rows.norms > self.safe_norm, self.precision.cancelled * rows.norms, -np.inf)
        limit = put((self.gain * limit).astype(self.dtype)[:, None])
        (lost,) = xp.where((tile < limit if self.gain > 0 else tile > limit).reshape(-1))
        step = max(1, CHUNK_CELLS * self.device.stretch**2 // max(1, points.shape[1]))
        for start in range(0, len(lost), step):
            i, j = lost[start : start + step] // width, lost[start : start + step] % width
            with np.errstate(over="ignore"):
                gaps = put(put(rows.values)[i], float)
                gaps -= put(points)[j]
                gaps /= self.unit
                squares = xp.einsum("ij,ij->i", gaps, gaps)
            tile[i, j] = put(self.gain * squares.clip(0, self.precision.reach**2), self.dtype)


def squared_distances(x: Array, y: Array) -> Array:
    """The whole matrix, in float64, for rows that are scaled already."""
    centre = y.mean(axis=0, dtype=float)
    x, y = x - centre, y - centre
    squared = x @ (-2 * y.T)
    squared += np.einsum("ij,ij->i", y, y)
    squared += np.einsum("ij,ij->i", x, x)[:, None]
    return np.maximum(squared, 0, out=squared)
