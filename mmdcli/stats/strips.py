"""Walk a matrix of kernel values or of distances in tiles, one strip of rows to a thread."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from mmdcli.records import record
from mmdcli.stats.device import CPU, Block, Device
from mmdcli.stats.distances import Distances
from mmdcli.stats.frame import Array
from mmdcli.stats.kernels import KernelTiles

CACHE_LINE = 64
T = TypeVar("T")
Strip = Iterator[tuple[slice, Block]]
"""Columns and their tile. Each tile overwrites the last."""


@record
class Tiling:
    """How the work is cut and shared. It changes results only by rounding."""

    threads: int = 1
    shape: tuple[int, int] | None = None  # rows and columns of a tile; None lets the caller choose
    progress: Callable[[float], None] = lambda share: None  # called with the share of the work done
    device: Device = CPU

    def part(self, index: int, count: int) -> "Tiling":
        """For one of `count` equal parts of the work."""
        return replace(self, progress=lambda share: self.progress((index + share) / count))


ONE_THREAD = Tiling()


@cache
def blas() -> ThreadpoolController:
    # Finding the loaded libraries takes longer than a small statistic does, so it is done once.
    return ThreadpoolController().select(user_api="blas")


def _aligned(cells: int, dtype: np.dtype, device: Device) -> Block:
    """An array that starts on a cache line, so that no vector load or store straddles two."""
    raw = device.empty(cells + CACHE_LINE, dtype)
    skip = -raw.ctypes.data % CACHE_LINE // dtype.itemsize if device == CPU else 0  # PyTorch aligns its own
    return raw[skip : skip + cells]


def _cut(start: int, stop: int, step: int) -> list[slice]:
    return [slice(i, min(i + step, stop)) for i in range(start, stop, step)]


def map_strips(
    matrix: KernelTiles | Distances,
    reduce: Callable[[slice, Strip], T],
    tiling: Tiling,
    shape: tuple[int, int],
    others: Array | None = None,
) -> Iterator[T]:
    """`reduce(rows, tiles)` for each strip of `others` against the matrix's points, in order.

    Without `others`, the points meet themselves: a strip starts with its square on the diagonal.
    """
    (height, width), size = tiling.shape or shape, len(matrix.points)
    length = size if others is None else len(others)
    stopped, local = threading.Event(), threading.local()

    def allocate() -> None:
        local.buffer = _aligned(
            min(length, height) * min(size, max(height, width)), matrix.dtype, matrix.device
        )

    def tiles(rows: slice) -> Strip:
        if others is None:
            left, pieces = matrix.points[rows], [rows, *_cut(rows.stop, size, width)]
        else:
            left, pieces = matrix.prepare(others[rows]), _cut(0, size, width)
        for columns in pieces:
            if stopped.is_set():
                raise CancelledError
            out = local.buffer[: len(left) * (columns.stop - columns.start)].reshape(len(left), -1)
            yield columns, matrix.tile(left, columns, out)

    strips = _cut(0, length, height)
    with blas().limit(limits=1), ThreadPoolExecutor(tiling.threads, initializer=allocate) as pool:
        try:
            for rows, result in zip(strips, pool.map(lambda r: reduce(r, tiles(r)), strips), strict=True):
                tiling.progress(1 - (1 - rows.stop / length) ** (2 if others is None else 1))
                yield result
        finally:  # on Ctrl-C, no thread goes past the tile that it is on
            stopped.set()
