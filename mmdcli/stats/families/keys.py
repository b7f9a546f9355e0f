"""Cells as 32-bit hashes, so that labels and repeated numbers are matched alike, however many there are."""

import numpy as np

from mmdcli.stats.bins import mix
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.frame import Array
from mmdcli.stats.labels import label_checksums
from mmdcli.stats.ranks import LEVELS

EXACT, ROUNDED, BINNED = range(3)  # how a number becomes a key; a label is always exact
_BINS = np.r_[np.arange(LEVELS).clip(8, 38) // 3, -1]  # eleven ranges of ranks, and "missing"


def keys(rows: Encoded, kinds: Array) -> Array:
    """(kinds, rows) for `kinds` (n, 2), each a column and how its cells become keys."""
    found = [rows.once((column, how), _key, rows, column, how) for column, how in kinds.tolist()]
    return np.array(found, np.uint32).reshape(len(kinds), len(rows.frame))


def key_counts(rows: Encoded, column: int, how: int) -> tuple[Array, Array]:
    """A column's distinct keys, and the rows of each."""
    found = keys(rows, np.array([[column, how]]))
    return rows.once((column, how, "counts"), lambda: np.unique(found, return_counts=True))


def exact_kind(rows: Encoded, column: int) -> int:
    """How a column's cells become keys that tell its values apart."""
    return ROUNDED if column < len(rows.levels) and not whole(rows.frame.numbers[column]) else EXACT


def whole(values: Array) -> bool:
    return not (values != np.rint(values))[~np.isnan(values)].any()


def _key(rows: Encoded, column: int, how: int) -> Array:
    salt, numeric = (3 * column + how + 1) * 0x9E3779B97F4A7C15 % 2**64, len(rows.levels)
    if column >= numeric:
        labels = rows.frame.labels[column - numeric]
        return mix(np.append(label_checksums(labels), -1).take(labels.codes), salt).astype(np.uint32)
    if how == BINNED:
        return mix(_BINS, salt).astype(np.uint32).take(rows.levels[column])
    with np.errstate(over="ignore"):  # rounded, a fraction is the same whichever precision a file has
        values = rows.frame.numbers[column].astype(np.float32 if how == ROUNDED else float) + 0  # −0 is 0
    bits = values.view(f"u{values.itemsize}")
    np.copyto(bits, 1, where=rows.levels[column] == LEVELS)  # readers differ in the bits of a NaN
    return mix(bits, salt).astype(np.uint32)
