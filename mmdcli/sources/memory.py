"""Read a pandas DataFrame, an Arrow table or a NumPy array."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.records import keyword_record
from mmdcli.sources import names
from mmdcli.sources.arrays import as_matrix
from mmdcli.sources.cells import arrow
from mmdcli.sources.table import HEAD_ROWS, Batch, MayMatch, Table

# What Arrow raises for objects of several types. Running out of memory is none of these.
MIXED_TYPES = (ValueError, TypeError, OverflowError, NotImplementedError, pa.ArrowCapacityError)


@keyword_record
class MemoryTable(Table):
    columns: tuple[pa.ChunkedArray, ...]
    matrix: Any = None  # the array that they came from

    def spans(self, may_match: MayMatch | None) -> list[tuple[Any, int | None]]:
        return [(None, len(self.columns[0]))]

    def head(self, positions: Sequence[int]) -> list[pa.Array]:
        return [arrow.whole(self.columns[i].slice(0, HEAD_ROWS)) for i in positions]

    def read(self, span: Any, positions: Sequence[int], rows: int, labels: set[int]) -> Iterator[Batch]:
        total = len(self.columns[0])
        for first in range(0, total, rows):
            columns = [arrow.whole(self.columns[i].slice(first, rows)) for i in positions]
            yield Batch(first, min(rows, total - first), columns)


def open_memory(data: Any, name: str) -> MemoryTable:
    pandas, matrix = sys.modules.get("pandas"), None
    if pandas and isinstance(data, pandas.Series | pandas.DataFrame):
        frame = data.to_frame() if isinstance(data, pandas.Series) else data
        levels = [i for i, level in enumerate(frame.index.names) if level and level not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
        header, columns = list(map(str, frame.columns)), [_from_pandas(column) for _, column in frame.items()]
    elif isinstance(data, np.ndarray) and data.dtype.names:
        header, columns = list(data.dtype.names), [from_numpy(data[field]) for field in data.dtype.names]
    elif isinstance(data, np.ndarray | list | tuple):
        matrix = as_matrix(data, name)
        columns = [from_numpy(column) for column in matrix.T]
        header = names.positional(len(columns))
    elif isinstance(data, pa.Table | pa.RecordBatch | dict) or hasattr(data, "__arrow_c_stream__"):
        try:
            table = pa.table(data)
        except MIXED_TYPES as error:
            raise InputError(f"{name} is not a table: {error}") from error
        header, columns = table.column_names, table.columns
    else:
        raise InputError(
            f"cannot read a {type(data).__name__}. Pass a path, a DataFrame, an Arrow table or a NumPy array"
        )
    if not columns:
        raise InputError(f"{name} has no columns and 0 rows")
    chunked = tuple(c if isinstance(c, pa.ChunkedArray) else pa.chunked_array([c]) for c in columns)
    types = tuple(arrow.decoded_type(column.type) for column in chunked)
    return MemoryTable(
        name=name, header=tuple(header), types=types, columns=chunked, matrix=matrix, portable=False
    )


def _from_pandas(column: Any) -> pa.Array:
    held = column.cat.categories.dtype if column.dtype.name == "category" else column.dtype
    if held.name.startswith(("period", "interval")):  # as a CSV copy would show them
        return _as_text(column, column.isna())
    try:
        return pa.array(column, from_pandas=True)
    except MIXED_TYPES:
        return _as_text(column, column.isna())


def from_numpy(column: Any) -> pa.Array:
    if column.ndim == 1 and column.dtype.kind in "fiu" and column.dtype.isnative and column.itemsize <= 8:
        return arrow.from_numpy(column)
    if column.ndim == 1 and column.dtype.kind in "mM" and np.datetime_data(column.dtype)[0] == "ns":
        return pa.array(column)  # Python's times have no nanoseconds, so `tolist` would give integers
    try:
        return pa.array(column.tolist(), from_pandas=True)
    except MIXED_TYPES:
        return _as_text(column, [value is None for value in column])


def _as_text(values: Any, missing: Any) -> pa.Array:
    return arrow.strings(["" if gone else str(value) for value, gone in zip(values, missing, strict=True)])
