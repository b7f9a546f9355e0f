"""Read JSON Lines: one object a line, whose keys and types may differ from line to line."""

import codecs
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.json

from mmdcli.errors import InputError
from mmdcli.sources import names
from mmdcli.sources.batched import spooled
from mmdcli.sources.csv.chunks import MAX_ROW_BYTES, decoded
from mmdcli.sources.file import File
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.table import Table
from mmdcli.sources.widening import from_python

CHUNK_BYTES = 1 << 20
CURE = "Write one JSON object a line; for an array of them, run: jq -c '.[]'"


def open_json_lines(file: File, options: ReadOptions, sizes: Sizes) -> Table | None:
    table = spooled(file.name, _batches(file, options.encoding))
    return table and replace(table, keys=file.keys, open_ended=True)


def _batches(file: File, encoding: str) -> Iterator[pa.RecordBatch]:
    line, keys = 1, set[str]()
    for chunk in _chunks(file, encoding):
        table = _by_arrow(chunk)
        if table is None:
            table = _by_python(chunk, file.name, line)
        keys.update(table.column_names)
        names.check_width(file.name, len(keys))
        yield from table.to_batches()
        line += chunk.count(b"\n")


def _chunks(file: File, encoding: str) -> Iterator[bytes]:
    """Runs of whole lines."""
    rest = b""
    for content in decoded(file, encoding, CHUNK_BYTES):
        lines, newline, rest = (rest + content).removeprefix(codecs.BOM_UTF8).rpartition(b"\n")
        if len(rest) > MAX_ROW_BYTES:
            raise InputError(f"{file.name}: a line is over the limit of {MAX_ROW_BYTES >> 20} MiB. {CURE}")
        if newline:
            yield lines + newline
    if rest.strip():
        yield rest


def _by_arrow(chunk: bytes) -> pa.Table | None:
    """The quick way. None for what Arrow does not take: mixed types, NaN, a repeated key or damage."""
    if b"[null" in chunk or b"[ null" in chunk:  # some releases of Arrow shift the items of such a list
        return None
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(chunk) + 1)
    try:
        table = pyarrow.json.read_json(pa.BufferReader(chunk), reading)
        guessed = pa.struct(table.schema)
        if (written := _times_as_text(guessed)) != guessed:
            parsing = pyarrow.json.ParseOptions(explicit_schema=pa.schema(written))
            table = pyarrow.json.read_json(pa.BufferReader(chunk), reading, parsing)
    except pa.ArrowException:
        return None
    return table


def _times_as_text(kind: pa.DataType) -> pa.DataType:
    """Arrow takes some strings for times, and drops their zone and the way that they were written."""
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _times_as_text(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_times_as_text(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _by_python(chunk: bytes, name: str, first_line: int) -> pa.Table:
    rows: list[dict[str, Any]] = []
    for number, line in enumerate(chunk.split(b"\n"), first_line):
        if line.strip():
            try:
                row = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "it is too deep or too long")
                raise InputError(f"{name}, line {number:,} is not valid JSON: {cause}. {CURE}") from error
            if not isinstance(row, dict):
                raise InputError(f"{name}, line {number:,} is not a JSON object. {CURE}")
            rows.append(row)
    return pa.table(pa.RecordBatch.from_struct_array(from_python(rows))) if rows else pa.table({})
