"""One random stream for each purpose, so that no draw disturbs another."""

import zlib

import numpy as np


def stream(seed: int, *purpose: str | int) -> tuple[int, ...]:
    return (seed, *(zlib.crc32(str(word).encode()) for word in purpose))


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.default_rng(stream(seed, *purpose))
