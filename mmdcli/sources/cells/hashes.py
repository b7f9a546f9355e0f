"""A 64-bit hash of each string of an array, the same in any process."""

import numpy as np
import pyarrow as pa

from mmdcli.sources.cells import arrow
from mmdcli.stats.bins import mix
from mmdcli.stats.frame import Array

LEADING_BYTES = 256  # beyond them, only a string's length and its last bytes count


def text_hashes(text: pa.Array) -> Array:
    """Eight bytes of every string at a time."""
    offsets, content = arrow.text_bytes(text)
    padded = np.concatenate([content[offsets[0] : offsets[-1]], np.zeros(8, np.uint8)])
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    starts, lengths = offsets[:-1] - offsets[0], np.diff(offsets)
    hashes = mix(lengths, 0)
    for done in range(0, min(int(lengths.max(initial=0)), LEADING_BYTES), 8):
        rows = slice(None) if lengths.min() > done else np.flatnonzero(lengths > done)
        beyond = np.maximum(done + 8 - lengths[rows], 0).astype(np.uint64)
        hashes[rows] = mix(hashes[rows] ^ (words[starts[rows] + done] << (beyond * np.uint64(8))), done + 1)
    long = np.flatnonzero(lengths > LEADING_BYTES)
    hashes[long] = mix(hashes[long] ^ words[starts[long] + lengths[long] - 8], 0)
    return hashes
