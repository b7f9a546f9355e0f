"""Data in memory, as far as it needs no Arrow."""

from typing import Any

import numpy as np

from mmdcli.errors import InputError
from mmdcli.stats.frame import Array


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
