"""Read JSON Lines: one object a line, whose keys and types may differ from line to line."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from mmdcli.errors import InputError
from mmdcli.sources import names
from mmdcli.sources.batched import spooled
from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.nested import MOST_FIELDS
from mmdcli.sources.csv.chunks import MAX_ROW_BYTES, decoded
from mmdcli.sources.file import File
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.table import Table
from mmdcli.sources.widening import from_records

CHUNK_BYTES = 1 << 20
PROBE_BYTES = 1 << 15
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
    # Some releases of Arrow shift the items of such a list, and take such a line for a row.
    if b"[null" in chunk or b"[ null" in chunk or b"\nnull" in chunk or chunk.startswith(b"null"):
        return None
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(chunk) + 1)
    try:
        probe = chunk[: chunk.find(b"\n", PROBE_BYTES) + 1] or chunk
        if any(map(_is_wide, _arrays(pyarrow.json.read_json(pa.BufferReader(probe), reading)))):
            return None
        table = pyarrow.json.read_json(pa.BufferReader(chunk), reading)
        # Arrow takes some strings for times, and drops their zone and the way that they were written.
        guessed = pa.struct(table.schema)
        if (written := arrow.with_times_as_text(guessed)) != guessed:
            parsing = pyarrow.json.ParseOptions(explicit_schema=pa.schema(written))
            table = pyarrow.json.read_json(pa.BufferReader(chunk), reading, parsing)
    except pa.ArrowException:
        return None
    return None if any(map(_is_huge, _arrays(table))) and re.search(rb"\d{19}", chunk) else table


def _arrays(table: pa.Table) -> Iterator[pa.Array]:
    """Its columns, and their fields and items at every depth."""
    arrays = list(map(arrow.whole, table.columns))
    while arrays:
        yield (array := arrays.pop())
        if pa.types.is_struct(array.type):
            arrays += array.flatten()
        elif pa.types.is_list(array.type):
            arrays.append(array.values)


def _is_wide(array: pa.Array) -> bool:
    """Arrow gives every key a cell in every row, which fills the memory if each row has keys of its own."""
    return bool(array.type.num_fields > MOST_FIELDS)


def _is_huge(array: pa.Array) -> bool:
    """Arrow rounds whole numbers from 2**63 to floats."""
    return pa.types.is_floating(array.type) and (pc.max(pc.abs(array)).as_py() or 0) >= 2**63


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
    return pa.table(pa.RecordBatch.from_struct_array(from_records(rows))) if rows else pa.table({})
