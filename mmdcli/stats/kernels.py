"""The kernels, in one table. With r = ‖x − y‖ / σ, the Euclidean distance in bandwidths:

    gaussian    exp(−r² / 2)
    laplacian   exp(−r)
    imq         (1 + r²)^(−1/2)
    energy      (‖x‖ + ‖y‖) / σ − r      its MMD² is the energy distance over σ (Sejdinovic et al., 2013)

Several bandwidths give the mean of their kernels.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mmdcli.records import record
from mmdcli.stats.bins import tiles
from mmdcli.stats.device import CPU, Block, Device
from mmdcli.stats.distances import Distances, Rows
from mmdcli.stats.frame import Array

LOG2_E = math.log2(math.e)
TILE_CELLS = 1 << 16  # a tile of this size stays in cache from the product to the last pass over it
SUMMED_CELLS = (
    1 << 17
)  # in a pass: with less work a call, threads spend their time handing over Python's lock


def _gaussian(xp: Any, tile: Block, floor: float | None) -> None:
    if floor is not None:
        xp.clip(tile, floor, 0.0, out=tile)  # several times faster than np.maximum
    if tile.itemsize == 4:  # in float32, `exp` is vectorised on more processors, and then twice as fast
        xp.exp(xp.multiply(tile, math.log(2), out=tile), out=tile)
    else:
        xp.exp2(tile, out=tile)


def _laplacian(xp: Any, tile: Block, floor: float | None) -> None:
    _energy(xp, tile, None)
    _gaussian(xp, tile, floor)


def _imq(xp: Any, tile: Block, floor: float | None) -> None:
    tile += 1
    xp.sqrt(tile, out=tile)
    xp.reciprocal(tile, out=tile)


def _energy(xp: Any, tile: Block, floor: float | None) -> None:
    xp.sqrt(tile, out=tile)
    xp.negative(tile, out=tile)


@record
class KernelShape:
    gain: float
    apply: Callable[[Any, Block, float | None], None]  # from a tile of gain · r² to the kernel, in place
    sharp: bool = False  # has a corner at r = 0
    anchored: bool = False  # is positive definite only with ‖x‖ + ‖y‖ added, which cancels in any MMD²


KERNELS = {
    "gaussian": KernelShape(-LOG2_E / 2, _gaussian),
    "laplacian": KernelShape(LOG2_E**2, _laplacian, sharp=True),
    "imq": KernelShape(1.0, _imq),
    "energy": KernelShape(1.0, _energy, sharp=True, anchored=True),
}


@record
class Kernel:
    name: str
    bandwidths: tuple[float, ...]

    def __call__(self, x: Array, y: Array) -> Array:
        """The (len(x), len(y)) matrix, in float64."""
        return self.against(y)(x)

    def against(self, points: Array, dtype: type | str = np.float64, device: Device = CPU) -> "KernelTiles":
        """The function from rows to their (rows, points) matrix, with the points prepared once."""
        return KernelTiles(self, points, dtype, device)

    def diagonal(self, z: Array) -> Array:
        """k(x, x) for each row."""
        if not KERNELS[self.name].anchored:
            return np.ones(len(z))
        blocks = (z[start : start + 128] for start in range(0, len(z), 128))
        return np.concatenate([np.diag(self(block, block)) for block in blocks])

    def paired(self, x: Array, y: Array) -> Array:
        """k(xᵢ, yᵢ) for each row, without the energy kernel's anchor."""
        shape, total = KERNELS[self.name], np.zeros(len(x))
        for bandwidth in self.bandwidths:
            with np.errstate(over="ignore"):
                gaps = (x - y) / bandwidth
                values = shape.gain * np.minimum(np.einsum("ij,ij->i", gaps, gaps), 1e200)
            shape.apply(np, values, None)
            total += values
        return total / len(self.bandwidths)


class KernelTiles:
    """A kernel against fixed points. Threads may share one."""

    def __init__(self, kernel: Kernel, points: Array, dtype: type | str, device: Device) -> None:
        self.shape, self.dtype, self.device = KERNELS[kernel.name], np.dtype(dtype), device
        unit = min(kernel.bandwidths)
        self.ratios = [(unit / bandwidth) ** 2 for bandwidth in kernel.bandwidths]
        self.distances = Distances(points, unit, self.shape.gain, self.shape.sharp, dtype, device)
        self.points, self.prepare = self.distances.points, self.distances.prepare

    def __call__(self, rows: Array) -> Array:
        left, step = self.prepare(rows), self._tile_rows(TILE_CELLS)
        out = self.device.empty((len(left), len(self.points)), self.dtype)
        for start in range(0, len(left), step):
            self.tile(left[start : start + step], slice(None), out[start : start + step])
        values = self.device.get(out)
        if self.shape.anchored:
            values += self._anchor(left)[:, None]
            values += self._anchor(self.points)
        return values

    def sums(self, rows: Array, edges: Array) -> Array:
        """(runs, points) sums over the rows between each two edges. Only the sums leave the device."""
        left, device, step = self.prepare(rows), self.device, self._tile_rows(SUMMED_CELLS)
        sums = device.zeros((len(edges) - 1, len(self.points)))
        out = device.empty((min(step, len(left)), len(self.points)), self.dtype)
        for some, runs, member in tiles(edges, step, self.dtype):
            sums[runs] += device.put(member) @ self.tile(left[some], slice(None), out[: member.shape[1]])
        if not self.shape.anchored:
            return device.get(sums)
        own = np.diff(np.r_[0, np.cumsum(self._anchor(left), dtype=float)][edges])
        return device.get(sums) + own[:, None] + np.outer(np.diff(edges), self._anchor(self.points))

    def _tile_rows(self, cells: int) -> int:
        return int(np.clip(cells // max(1, len(self.points)), 128, 1_024)) * self.device.stretch

    def tile(self, rows: Rows, columns: slice, out: Block) -> Block:
        """Fill `out` with the kernel between prepared rows and some points, without the anchor."""
        self.distances.tile(rows, columns, out)
        # The clamp is one more pass over the tile, so it is skipped where no exponent can reach it.
        floor = self.distances.precision.floor
        clamp = floor if abs(self.shape.gain) * self.distances.largest(rows) > -floor else None
        xp = self.device.xp
        if len(self.ratios) == 1:
            self.shape.apply(xp, out, clamp)
            return out
        squares, term = xp.asarray(out, copy=True), xp.empty_like(out)
        out[:] = 0
        for ratio in self.ratios:
            self.shape.apply(xp, xp.multiply(squares, ratio, out=term), clamp)
            out += term
        out /= len(self.ratios)
        return out

    def _anchor(self, rows: Rows) -> Array:
        with np.errstate(over="ignore"):
            scaled = rows.values / self.distances.unit
            norms = np.minimum(np.einsum("ij,ij->i", scaled, scaled), self.distances.precision.reach**2)
        return (np.sqrt(norms) * np.mean(np.sqrt(self.ratios))).astype(self.dtype)
