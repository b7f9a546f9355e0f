"""Read Arrow's file format, which Feather is too, and its stream format."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.records import keyword_record
from mmdcli.sources.batched import BatchedTable
from mmdcli.sources.cells import arrow
from mmdcli.sources.file import File
from mmdcli.sources.options import ReadOptions, Sizes

LARGE_BATCH_BYTES = 64 << 20  # one batch may be the whole table. Mapped, it need not fit in memory


@keyword_record
class ArrowTable(BatchedTable):
    file: File

    def batches(self, span: range | None, positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        wanted = sorted(positions)
        order = [wanted.index(i) for i in positions]
        with _reader(self.file, wanted) as reader:
            is_stream = isinstance(reader, pa.RecordBatchReader)
            for batch in reader if is_stream else map(reader.get_batch, range(reader.num_record_batches)):
                batch.validate(full=True)  # the buffers are used as they are, so damage could crash the run
                yield batch.select(order)


def open_arrow(file: File, options: ReadOptions, sizes: Sizes) -> ArrowTable | None:
    with _reader(file, None) as reader:
        schema = reader.schema
    if not schema.names:
        return None
    return ArrowTable(
        name=file.name,
        header=tuple(schema.names),
        types=tuple(map(arrow.decoded_type, schema.types)),
        keys=file.keys,
        portable=file.portable,
        file=file,
    )


@contextmanager
def _reader(file: File, fields: list[int] | None) -> Iterator[Any]:
    with file.open() as stream:
        mark = stream.read(4)
        if mark == b"FEA1":
            raise InputError(f"{file.name} is in Feather's first version. Save it again with a newer writer")
        stream.seek(0)
        options = pa.ipc.IpcReadOptions(included_fields=fields)
        reader = (pa.ipc.open_file if mark == b"ARRO" else pa.ipc.open_stream)(stream, options=options)
        if (
            mark == b"ARRO"
            and file.is_local
            and stream.size() > LARGE_BATCH_BYTES * reader.num_record_batches
        ):
            with pa.memory_map(file.path) as mapped:
                yield pa.ipc.open_file(mapped, options=options)
        else:
            yield reader
