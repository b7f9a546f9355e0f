"""Read a NumPy .npy file, some rows at a time; and wide arrays as one vector column."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.records import keyword_record
from mmdcli.sources import names
from mmdcli.sources.arrays import JUDGED_ROWS, vector_name
from mmdcli.sources.batched import SPAN_BYTES, BatchedTable
from mmdcli.sources.file import File
from mmdcli.sources.memory import MemoryTable, from_numpy
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.table import MayMatch, Table
from mmdcli.stats.frame import Array

READ_BYTES, HEADER_BYTES = 8 << 20, 1 << 20


@keyword_record
class NumpyTable(BatchedTable):
    file: File
    start: int  # of the values, in bytes
    dtype: np.dtype[Any]
    rows: int
    width: int  # 1 for an array of records
    by_column: bool  # Fortran's order

    def spans(self, may_match: MayMatch | None) -> list[tuple[Any, int | None]]:
        return [(span, len(span)) for span in self._cut(range(self.rows), SPAN_BYTES)]

    def batches(self, span: range | None, positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        with self.file.open() as stream:
            for rows in self._cut(span or range(self.rows), READ_BYTES):
                if len(self.header) < self.width:
                    columns = [_lists(self._matrix(stream, rows))]
                elif self.by_column:
                    columns = [from_numpy(self._stored_column(stream, rows, i)) for i in positions]
                else:
                    matrix = self._matrix(stream, rows)
                    columns = [from_numpy(_column(matrix, i)) for i in positions]
                yield pa.record_batch(columns, list(map(str, positions)))

    def first_rows(self) -> Array:
        with self.file.open() as stream:
            return self._matrix(stream, range(min(self.rows, JUDGED_ROWS)))

    def _matrix(self, stream: pa.NativeFile, rows: range) -> Array:
        if self.by_column:
            return np.column_stack([self._stored_column(stream, rows, i) for i in range(self.width)])
        return self._values(stream, rows.start * self.width, len(rows) * self.width).reshape(-1, self.width)

    def _stored_column(self, stream: pa.NativeFile, rows: range, position: int) -> Array:
        return self._values(stream, position * self.rows + rows.start, len(rows))

    def _cut(self, rows: range, size: int) -> list[range]:
        step = max(1, size // (self.width * self.dtype.itemsize))
        return [rows[i : i + step] for i in range(0, len(rows), step)]

    def _values(self, stream: pa.NativeFile, first: int, count: int) -> Array:
        stream.seek(self.start + first * self.dtype.itemsize)
        return np.frombuffer(stream.read(count * self.dtype.itemsize), self.dtype)


def open_npy(file: File, options: ReadOptions, sizes: Sizes) -> NumpyTable:
    with file.open() as stream:
        try:
            shape, by_column, dtype = _header(stream)
        except (ValueError, SyntaxError, KeyError, TypeError) as error:
            raise InputError(f"cannot read {file.name}: its header is damaged. Save it again") from error
        start, size = stream.tell(), stream.size()
    if dtype.hasobject:
        raise InputError(
            f"{file.name} holds pickled Python objects, which are never loaded. Save an array of numbers"
        )
    if len(shape) not in ((1,) if dtype.names else (1, 2)) or dtype.kind == "c" or 0 in shape[1:]:
        raise InputError(
            f"{file.name} is a {dtype} array of shape {shape}. Save real values as (rows, columns)"
        )
    rows, width = (*shape, 1)[:2]
    names.check_width(file.name, width)
    if size != start + rows * width * dtype.itemsize:
        raise InputError(f"cannot read {file.name}: it is cut short, or holds a second array. Save it again")
    header = dtype.names or tuple(names.positional(width))
    zeros = np.zeros((1, width), dtype)
    return NumpyTable(
        name=file.name,
        header=header,
        types=tuple(from_numpy(_column(zeros, i)).type for i in range(len(header))),
        keys=file.keys,
        portable=file.portable,
        file=file,
        start=start,
        dtype=dtype,
        rows=rows,
        width=width,
        by_column=by_column and width > 1,
    )


def as_vectors(
    inputs: Sequence[list[Table]], known: Sequence[str], options: ReadOptions
) -> list[list[Table]]:
    """The same tables, but that each matrix of numbers becomes one column, if they are vectors."""
    tables = [table for own in inputs for table in own]
    others = {*known, *(name for table in tables if not _is_matrix(table) for name in table.header)}
    first = next(filter(_is_matrix, tables), None)
    if first is None or not (name := vector_name(_first_rows(first), others, options)):
        return list(inputs)
    return [[_as_vector(table, name) if _is_matrix(table) else table for table in own] for own in inputs]


def _is_matrix(table: Table) -> bool:
    array = table.matrix if isinstance(table, MemoryTable) else table
    return isinstance(array, np.ndarray | NumpyTable) and array.dtype.kind in "fiu" and len(table.header) > 1


def _first_rows(table: Table) -> Array:
    if isinstance(table, NumpyTable):
        return table.first_rows()
    return cast(MemoryTable, table).matrix[:JUDGED_ROWS]


def _as_vector(table: Table, name: str) -> Table:
    if isinstance(table, MemoryTable):
        table = replace(table, columns=(pa.chunked_array([_lists(table.matrix)]),))
    return replace(table, header=(name,), types=(pa.list_(table.types[0], len(table.header)),))


def _header(stream: pa.NativeFile) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """NumPy has no public reader for version 3, which is version 2 with the names of fields in UTF-8."""
    version = np.lib.format.read_magic(stream)
    if version < (3, 0):
        read = (
            np.lib.format.read_array_header_1_0 if version < (2, 0) else np.lib.format.read_array_header_2_0
        )
        return read(stream, max_header_size=HEADER_BYTES)
    length = min(int.from_bytes(stream.read(4), "little"), HEADER_BYTES)
    header = ast.literal_eval(stream.read(length).decode())
    dtype = np.lib.format.descr_to_dtype(header["descr"])
    return tuple(map(int, header["shape"])), bool(header["fortran_order"]), dtype


def _lists(matrix: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(from_numpy(matrix.ravel()), matrix.shape[1])


def _column(matrix: Array, position: int) -> Array:
    return matrix[matrix.dtype.names[position]][:, 0] if matrix.dtype.names else matrix[:, position]
