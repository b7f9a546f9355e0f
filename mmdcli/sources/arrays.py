"""Data in memory, as far as it needs no Arrow."""

from collections.abc import Collection
from typing import Any

import numpy as np

from mmdcli.errors import InputError
from mmdcli.sources.options import ReadOptions
from mmdcli.stats.frame import Array

VECTOR, VECTOR_WIDTH = "vector", 128  # the name of an array that is one column, and its least width
UNLIKE = 30  # times the median spread, or as many times less: such a column is in another unit
JUDGED_ROWS = 1_024
PICKING_OPTIONS = (
    *("exclude", "categorical", "rename", "group", "na", "rule", "key"),
    *("where", "baseline_where", "current_where"),
)


def default_name(position: int, inputs: int, together: bool) -> str:
    """For data that has no path."""
    if inputs == 2 and not together:
        return ("baseline", "current")[position]
    return "data" if inputs == 1 else f"data {position + 1}"


def as_matrix(data: Any, name: str) -> Array:
    """(rows, columns). One dimension is one column."""
    try:
        matrix = data.astype(float).filled(np.nan) if hasattr(data, "filled") else np.asarray(data)
    except ValueError as error:
        raise InputError(f"{name} is not a table: its rows must be numbers, as many in each") from error
    if matrix.ndim not in (1, 2) or matrix.dtype.kind == "c":
        raise InputError(
            f"{name} is a {matrix.dtype} array of shape {matrix.shape}. Pass real values as (rows, columns)"
        )
    return matrix[:, None] if matrix.ndim == 1 else matrix


def vector_name(first: Array, others: Collection[str], options: ReadOptions) -> str | None:
    """The name under which each array is one vector column, by the `first` one; or None if they are tables.

    `others` are the columns of the saved baseline and of the inputs that are no arrays.
    """
    if others:
        name, *more = others
        return None if more or name.startswith("column_") else name
    picked = {options.by, *options.columns, *dict(options.tolerance)} - {None, "file", "*", VECTOR}
    picking = any(getattr(options, name) for name in PICKING_OPTIONS) or options.given & {"target", "segment"}
    return VECTOR if not picked and not picking and _is_embedding(first) else None


def _is_embedding(matrix: Array) -> bool:
    """A vector is scaled as a whole, which would hide all but the largest of columns in different units."""
    if matrix.shape[1] < VECTOR_WIDTH or (matrix.dtype.kind != "f" and matrix.itemsize > 1):
        return False
    with np.errstate(all="ignore"):
        rows = matrix[:JUDGED_ROWS].astype(float)
        rows = rows[np.isfinite(rows).all(axis=1)]
        spreads = rows.std(axis=0) if len(rows) > 1 else np.zeros(0)
        spreads = spreads[spreads > 0]
        return len(spreads) > 0 and bool(np.abs(np.log(spreads / np.median(spreads))).max() < np.log(UNLIKE))
