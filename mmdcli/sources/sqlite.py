"""Read a table or a query of a SQLite file, read-only."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from mmdcli.sources import sql
from mmdcli.sources.batched import row_batches, spooled
from mmdcli.sources.file import File
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.table import Table
from mmdcli.sources.widening import from_python

TABLES = (
    "select name from sqlite_master where type in ('table', 'view') and name not glob 'sqlite_*' order by 1"
)
BOOLEANS = "select name from pragma_table_xinfo(?) where type like 'bool%'"


def open_sqlite(file: File, options: ReadOptions, sizes: Sizes) -> Table | None:
    uri = Path(file.local_path("a SQLite database")).as_uri()
    try:
        with closing(sqlite3.connect(f"{uri}?mode=ro", uri=True)) as connection:
            table = spooled(file.name, _batches(connection, file))
    except sqlite3.Error as error:
        raise sql.failure(file.name, error) from error
    return table and replace(table, keys=file.keys)


def _batches(connection: sqlite3.Connection, file: File) -> Iterator[pa.RecordBatch]:
    tables = connection.execute(TABLES).fetchall()
    table = sql.find_table(file.name, file.part, tables)
    booleans = {name for (name,) in connection.execute(BOOLEANS, table)} if table else set()
    cursor = connection.execute(sql.query_for(file.name, file.part, tables))
    header = [column[0] for column in cursor.description]

    def batch(rows: list[Sequence[Any]]) -> pa.RecordBatch:
        columns = zip(header, zip(*rows, strict=True), strict=True)
        return pa.record_batch([from_python(_flags(v) if n in booleans else v) for n, v in columns], header)

    yield from row_batches(cursor, batch)


def _flags(values: Sequence[Any]) -> list[Any]:
    """SQLite stores a boolean as 0 or 1, and lets the column hold anything else too."""
    return [bool(value) if value in (0, 1) else value for value in values]
