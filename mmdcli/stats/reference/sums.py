"""What a pass computes from a block of rows: sums of the kernel at fixed points."""

import numpy as np

from mmdcli.records import record
from mmdcli.stats.encoding import Encoder
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.kernels import KernelTiles
from mmdcli.stats.reference.anisotropic import LocalTiles


@record
class KernelSums:
    encoder: Encoder
    tile: KernelTiles | LocalTiles  # encoded rows to (rows, points)

    def __call__(self, frame: Frame, edges: Array) -> Array:
        """For each run of rows between two edges."""
        return self.tile.sums(self.encoder(frame), edges)

    def total(self, frame: Frame) -> Array:
        return self(frame, np.array([0, len(frame)]))[0]

    def by_period(self, frame: Frame) -> dict[str, Array]:
        """Rows without a period are left out."""
        assert frame.periods is not None, "only frames read under --by have periods"
        order = np.argsort(frame.periods.codes, kind="stable")
        codes, starts = np.unique(frame.periods.codes[order], return_index=True)
        sums = self(frame.take(order), np.append(starts, len(frame)))
        return {frame.periods.names[code]: row for code, row in zip(codes, sums, strict=True) if code >= 0}


def add_periods(first: dict[str, Array], second: dict[str, Array]) -> dict[str, Array]:
    return first | {name: sums + first.get(name, 0) for name, sums in second.items()}
