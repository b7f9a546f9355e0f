"""Walk the upper triangle of a kernel matrix in tiles, one strip of rows to a thread."""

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
from mmdcli.stats.kernels import KernelTiles

CACHE_LINE = 64
T = TypeVar("T")
Strip = Iterator[tuple[slice, Block]]
"""Columns and their tile. The first is the square on the diagonal. Each tile overwrites the last."""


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
def _blas() -> ThreadpoolController:
    # Finding the loaded libraries takes longer than a small statistic does, so it is done once.
    return ThreadpoolController().select(user_api="blas")


def _aligned(cells: int, dtype: np.dtype, device: Device) -> Block:
    """An array that starts on a cache line, so that no vector load or store straddles two."""
    raw = device.empty(cells + CACHE_LINE, dtype)
    skip = -raw.ctypes.data % CACHE_LINE // dtype.itemsize if device == CPU else 0  # PyTorch aligns its own
    return raw[skip : skip + cells]


def map_strips(
    kernel: KernelTiles, reduce: Callable[[slice, Strip], T], tiling: Tiling, shape: tuple[int, int]
) -> Iterator[T]:
    """`reduce(rows, tiles)` for each strip of the kernel's points against themselves, in order."""
    (height, width), size = tiling.shape or shape, len(kernel.points)
    stopped, local = threading.Event(), threading.local()

    def allocate() -> None:
        local.buffer = _aligned(
            min(size, height) * min(size, max(height, width)), kernel.dtype, kernel.device
        )

    def tiles(rows: slice) -> Strip:
        left, buffer = kernel.points[rows], local.buffer
        for columns in [rows, *(slice(j, min(j + width, size)) for j in range(rows.stop, size, width))]:
            if stopped.is_set():
                raise CancelledError
            out = buffer[: len(left) * (columns.stop - columns.start)].reshape(len(left), -1)
            yield columns, kernel.tile(left, columns, out)

    strips = [slice(i, min(i + height, size)) for i in range(0, size, height)]
    with _blas().limit(limits=1), ThreadPoolExecutor(tiling.threads, initializer=allocate) as pool:
        try:
            for rows, result in zip(strips, pool.map(lambda r: reduce(r, tiles(r)), strips), strict=True):
                tiling.progress(1 - (1 - rows.stop / size) ** 2)
                yield result
        finally:  # on Ctrl-C, no thread goes past the tile that it is on
            stopped.set()
