"""Where kernel blocks are computed. NumPy and PyTorch give the few functions needed the same names."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from mmdcli.errors import InputError
from mmdcli.records import record
from mmdcli.stats.frame import Array

Block = Any
"""An array on a device."""


@record
class Device:
    library: str = "numpy"  # by name, so that a device can travel to a worker
    name: str = "cpu"
    stretch: int = 1  # of each side of a tile: a core wants tiles that fit its cache, and a GPU large ones

    @staticmethod
    def named(name: str) -> "Device":
        """The device that --device asks for."""
        if name == "cpu":
            return CPU
        try:
            available = import_module("torch").cuda.is_available()
        except ImportError as error:
            raise InputError(
                "--device cuda needs PyTorch, from the gpu extra; run: pip install torch"
            ) from error
        if not available:
            raise InputError(
                "--device cuda: PyTorch finds no GPU; check the NVIDIA driver and that PyTorch is a CUDA "
                "build, or drop --device"
            )
        return Device("torch", name, stretch=8)

    @property
    def xp(self) -> Any:
        return import_module(self.library)

    def dtype(self, dtype: DTypeLike) -> Any:
        return getattr(self.xp, np.dtype(dtype).name)

    def put(self, array: Array | Block, dtype: DTypeLike | None = None) -> Block:
        """Without a copy, if it is there already."""
        return self.xp.asarray(array, dtype=dtype and self.dtype(dtype), device=self.name)

    def get(self, block: Block) -> Array:
        return np.asarray(self.xp.asarray(block, device="cpu"))

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike = float) -> Block:
        return self.xp.zeros(shape, dtype=self.dtype(dtype), device=self.name)

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Block:
        return self.xp.empty(shape, dtype=self.dtype(dtype), device=self.name)


CPU = Device()
