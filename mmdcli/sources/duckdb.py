"""Read a table or a query of a DuckDB file, read-only."""

import tempfile
from dataclasses import replace
from typing import Any

import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.sources import sql
from mmdcli.sources.batched import spooled
from mmdcli.sources.extras import needs_extra
from mmdcli.sources.file import File
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.table import Table

BATCH_ROWS = 8_192
MEMORY = "1GB"  # DuckDB would fill most of the machine's with its cache. Larger sorts and joins go to disk
# Arrow gets these in DuckDB's own encoding, or wrongly. They come as a CSV export would have them.
AS_TEXT = (
    "bignum",
    "uhugeint",
    "bit",
    "interval",
    "time",
    "time with time zone",
    "union",
    "variant",
    "geometry",
)
TABLES = """
select table_schema, table_name from information_schema.tables where table_catalog = current_database()
order by all
"""


def open_duckdb(file: File, options: ReadOptions, sizes: Sizes) -> Table | None:
    with needs_extra("duckdb", file.name, "a DuckDB database"):
        import duckdb
    path = file.local_path("a DuckDB database")
    with tempfile.TemporaryDirectory() as scratch:
        config: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "memory_limit": MEMORY,
            "temp_directory": scratch,
            "threads": options.threads,
        }
        try:
            with duckdb.connect(path, read_only=True, config=config) as connection:
                connection.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
                tables = connection.execute(TABLES).fetchall()
                tables += [(table,) for schema, table in tables if schema == "main"]
                query = sql.query_for(file.name, file.part, tables)
                # Read-only guards the database, but a second statement could still write other files.
                kinds = [statement.type.name for statement in connection.extract_statements(query)]
                if kinds not in (["SELECT"], ["MULTI"]):  # a pivot first looks up its columns
                    raise InputError(f"{file.name}: databases are only read. Give one select statement")
                table = spooled(file.name, _plain(connection.sql(query)).to_arrow_reader(BATCH_ROWS))
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise sql.failure(file.name, error) from error
    return table and replace(table, keys=file.keys)


def _plain(rows: Any) -> Any:
    from duckdb import SQLExpression

    columns = enumerate(zip(rows.columns, rows.types, strict=True), 1)
    return rows.select(*(SQLExpression(f"#{i}").cast(_plain_type(t)).alias(name) for i, (name, t) in columns))


def _plain_type(kind: Any) -> Any:
    import duckdb

    if kind.id == "struct":
        return duckdb.struct_type({name: _plain_type(field) for name, field in kind.children})
    if kind.id in ("list", "array"):
        return duckdb.list_type(_plain_type(kind.children[0][1]))
    if kind.id == "map":
        return duckdb.map_type(*(_plain_type(part) for _, part in kind.children))
    return duckdb.sqltypes.VARCHAR if kind.id in AS_TEXT else kind
