"""Read a NumPy .npy file, some rows at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.sources import names
from mmdcli.sources.batched import SPAN_BYTES, BatchedTable
from mmdcli.sources.file import File
from mmdcli.sources.memory import from_numpy
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.table import MayMatch
from mmdcli.stats.frame import Array

READ_BYTES = 8 << 20


@dataclass(frozen=True, kw_only=True)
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
                if self.by_column:
                    columns = [self._values(stream, i * self.rows + rows.start, len(rows)) for i in positions]
                else:
                    values = self._values(stream, rows.start * self.width, len(rows) * self.width)
                    columns = [_column(values.reshape(-1, self.width), i) for i in positions]
                yield pa.record_batch(list(map(from_numpy, columns)), list(map(str, positions)))

    def _cut(self, rows: range, size: int) -> list[range]:
        step = max(1, size // (self.width * self.dtype.itemsize))
        return [rows[i : i + step] for i in range(0, len(rows), step)]

    def _values(self, stream: pa.NativeFile, first: int, count: int) -> Array:
        stream.seek(self.start + first * self.dtype.itemsize)
        return np.frombuffer(stream.read(count * self.dtype.itemsize), self.dtype)


def open_npy(file: File, options: ReadOptions, sizes: Sizes) -> NumpyTable:
    with file.open() as stream:
        try:
            is_first = np.lib.format.read_magic(stream) == (1, 0)
            read = np.lib.format.read_array_header_1_0 if is_first else np.lib.format.read_array_header_2_0
            shape, by_column, dtype = read(stream, max_header_size=1 << 20)
        except ValueError as error:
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


def _column(matrix: Array, position: int) -> Array:
    return matrix[matrix.dtype.names[position]][:, 0] if matrix.dtype.names else matrix[:, position]
