"""Read a table or a query from a PostgreSQL server, in one read-only transaction."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.sources import sql
from mmdcli.sources.batched import row_batches, spooled
from mmdcli.sources.extras import needs_extra
from mmdcli.sources.file import File
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.postgres_address import BAD_URI, Address, address
from mmdcli.sources.table import Table
from mmdcli.sources.widening import from_python

CONNECT_SECONDS = 10
FETCH_ROWS = 1_000
TABLES = """
select nspname, relname, pg_table_is_visible(c.oid)
from pg_class c join pg_namespace n on n.oid = relnamespace
where relkind in ('r', 'p', 'v', 'm', 'f') and nspname !~ '^pg_|^information_schema$' order by 1, 2
"""
# A role's own settings must not change how values are written, nor the order of a large table's rows.
SETTINGS = """
set local DateStyle = ISO; set local IntervalStyle = postgres; set local extra_float_digits = 3;
set local synchronize_seqscans = off
"""

# Any other type comes as the server writes it. Python's times cannot be infinite, 24:00 or BC.
TYPED = ("bool", "int2", "int4", "int8", "oid", "float4", "float8", "numeric", "bytea", "json", "jsonb")
TIMES = {"date": pa.date32(), "timestamp": pa.timestamp("us"), "timestamptz": pa.timestamp("us", "UTC")}


def open_postgres(file: File, options: ReadOptions, sizes: Sizes) -> Table | None:
    where = address(file.path)
    with needs_extra("postgres", where.name, "a PostgreSQL database"):
        import psycopg
    try:
        given = psycopg.conninfo.conninfo_to_dict(where.uri)
    except (psycopg.Error, UnicodeError):
        raise InputError(BAD_URI) from None  # libpq's message quotes the address
    timeout = os.environ.get("PGCONNECT_TIMEOUT", CONNECT_SECONDS)
    defaults = {"connect_timeout": timeout, "fallback_application_name": "mmdcli"}
    login: dict[str, Any] = {**defaults, **given, "client_encoding": "utf8"}
    try:
        with psycopg.connect(**login) as connection:
            connection.read_only = True
            table = spooled(where.name, _batches(connection, where))
            connection.rollback()
    except psycopg.Error as error:
        raise sql.failure(where.name, error) from None
    return table


def _batches(connection: Any, where: Address) -> Iterator[pa.RecordBatch]:
    from psycopg.types.string import TextLoader

    for known in connection.adapters.types:
        if known.name not in TYPED:
            connection.adapters.register_loader(known.oid, TextLoader)
    connection.execute(SETTINGS)
    found = connection.execute(TABLES).fetchall()
    tables = [(schema, table) for schema, table, _ in found] + [(table,) for _, table, seen in found if seen]
    # A named cursor stays on the server, and takes one statement that only reads.
    with connection.cursor("mmdcli") as cursor:
        cursor.itersize = FETCH_ROWS
        cursor.execute(sql.query_for(where.name, where.part, tables))
        header = [column.name for column in cursor.description or ()]
        types = [connection.adapters.types.get(column.type_code) for column in cursor.description or ()]

        def batch(rows: list[Sequence[Any]]) -> pa.RecordBatch:
            columns = zip(zip(*rows, strict=True), types, strict=True)
            return pa.record_batch([_column(values, kind and kind.name) for values, kind in columns], header)

        yield from row_batches(cursor, batch)


def _column(values: Sequence[Any], declared: str | None) -> pa.Array:
    """`declared` is the type of the values, or of their items."""
    array = from_python(values)
    if declared == "float4" and array.type in (pa.float64(), pa.list_(pa.float64())):
        return array.cast(pa.list_(pa.float32()) if pa.types.is_list(array.type) else pa.float32())
    if declared in TIMES and pa.types.is_string(array.type):
        last = (
            "9999-12-31" if declared == "date" else "9999-12-31 00:00:00" + "+00" * (declared != "timestamp")
        )
        ends = {"infinity": last, "-infinity": last.replace("9999-12-31", "0001-01-01")}
        array = pa.array([ends.get(value, value) for value in values], pa.string())
        try:
            return array.cast(TIMES[declared])
        except pa.ArrowInvalid:
            return array
    return array
