import gzip
import json
import os
import sqlite3
import uuid
from contextlib import closing
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SERVER = "MMDCLI_TEST_POSTGRES"
SQL_TYPES = {
    pa.int64(): "bigint",
    pa.float32(): "real",
    pa.float64(): "double precision",
    pa.bool_(): "boolean",
    pa.string(): "text",
    pa.decimal128(9, 2): "numeric(9, 2)",
    pa.date32(): "date",
    pa.timestamp("us"): "timestamp",
    pa.timestamp("us", "UTC"): "timestamptz",
    pa.list_(pa.float64()): "double precision[]",
    pa.uint64(): "numeric(20)",
    pa.time64("us"): "time",
    pa.duration("us"): "interval",
    pa.uuid(): "uuid",
    pa.binary(): "bytea",
    pa.list_(pa.string()): "text[]",
    pa.list_(pa.bool_()): "boolean[]",
    pa.list_(pa.list_(pa.int64())): "bigint[][]",
}


@pytest.fixture
def postgres():
    """The address of a new, empty database."""
    if SERVER not in os.environ:
        pytest.skip(f"no PostgreSQL server: run the tests under .ci/with-postgres, or set {SERVER}")
    import psycopg

    name = f"mmdcli_{uuid.uuid4().hex}"
    with psycopg.connect(os.environ[SERVER], autocommit=True) as admin:
        admin.execute(f"create database {name}")
        yield f"{os.environ[SERVER].rpartition('/')[0]}/{name}"
        admin.execute(f"drop database {name} with (force)")


@pytest.fixture
def catalog(tmp_path):
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=f"file://{tmp_path}/warehouse")
    catalog.create_namespace("db")
    yield catalog
    catalog.close()


@pytest.fixture
def store(tmp_path, request):
    """Write an Arrow table with each source's own library, and return how to name it as an input."""

    def write(kind, table, name="t"):
        path = tmp_path / f"{name}.{kind}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "postgres":
            return write_postgres(request.getfixturevalue("postgres"), table, name)
        if kind == "copy":
            return copy_out(write("postgres", table, name), path)
        if kind == "iceberg":
            request.getfixturevalue("catalog").create_table(f"db.{name}", table.schema).append(table)
            return str(tmp_path / "warehouse" / "db" / name)
        return str(path) + (WRITERS[kind](path, table) or "")

    return write


def rows_of(table):
    return table.to_pylist(maps_as_pydicts="strict")


def as_text(value):
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def plain(value):
    """As formats with few types hold it."""
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, list | dict):
        return json.dumps(value)
    return str(value) if isinstance(value, uuid.UUID) else value


def write_json_lines(path, table):
    def written(value):
        return float(value) if isinstance(value, Decimal) else as_text(value)

    rows = ({key: value for key, value in row.items() if value is not None} for row in rows_of(table))
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8") as file:
        file.writelines(json.dumps(row, default=written) + "\n" for row in rows)


def write_arrow(path, table):
    opener = pa.ipc.new_stream if path.suffix == ".arrows" else pa.ipc.new_file
    options = pa.ipc.IpcWriteOptions(compression="zstd" if path.suffix == ".feather" else None)
    with opener(path, table.schema, options=options) as writer:
        writer.write_table(table, max_chunksize=37)


def write_npy(path, table):
    columns = [np.array(c.to_pylist()) if c.type == pa.string() else c.to_numpy() for c in table.columns]
    np.save(path, np.rec.fromarrays(columns, names=table.column_names))


def write_excel(path, table):
    import openpyxl

    def cell(value):
        return value.isoformat() if isinstance(value, datetime) and value.tzinfo else plain(value)

    book = openpyxl.Workbook()
    book.active.title = "Rows"
    for row in (table.column_names, *(row.values() for row in rows_of(table))):
        book.active.append(list(map(cell, row)))
    book.save(path)
    return "#Rows"


def declared(table):
    return ", ".join(f'"{field.name}" ' + SQL_TYPES.get(field.type, "jsonb") for field in table.schema)


def write_sqlite(path, table):
    timed = date | time | timedelta
    rows = [[as_text(v) if isinstance(v, timed) else plain(v) for v in r.values()] for r in rows_of(table)]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"create table t ({declared(table)})")
        connection.executemany(f"insert into t values ({', '.join('?' * table.num_columns)})", rows)
    return "#t"


def write_duckdb(path, table):
    import duckdb

    with duckdb.connect(path, config={"autoinstall_known_extensions": False}) as connection:
        connection.register("given", table).execute("create table t as from given")
    return "#t"


def write_postgres(uri, table, name):
    import psycopg

    with psycopg.connect(uri) as connection:
        connection.execute(f"create table {name} ({declared(table)})")
        with connection.cursor().copy(f"copy {name} from stdin") as copy:
            for row in rows_of(table):
                copy.write_row([json.dumps(v) if isinstance(v, dict) else v for v in row.values()])
    return f"{uri}#{name}"


def copy_out(location, path):
    """What PostgreSQL's COPY writes for a table."""
    import psycopg

    uri, _, part = location.partition("#")
    query = f"copy {part} to stdout (format csv, header)"
    with psycopg.connect(uri) as connection, connection.cursor().copy(query) as copy:
        path.write_bytes(b"".join(copy))
    return str(path)


def write_delta(path, table):
    from deltalake import write_deltalake

    write_deltalake(path, table)


WRITERS = {
    "parquet": lambda path, table: pq.write_table(table, path),
    "jsonl": write_json_lines,
    "jsonl.gz": write_json_lines,
    "arrow": write_arrow,
    "arrows": write_arrow,
    "feather": write_arrow,
    "npy": write_npy,
    "xlsx": write_excel,
    "db": write_sqlite,
    "duckdb": write_duckdb,
    "delta": write_delta,
}


@pytest.fixture(scope="session")
def stored():
    """An input's rows as its reader hands them on, by column, with the warnings."""
    from mmdcli.sources.options import ReadOptions, Sizes
    from mmdcli.sources.source import open_sources

    def read(location, **options):
        (source,) = open_sources([location], ReadOptions(**options), Sizes(), [], False)
        columns = {name: [] for name in source.columns}
        for member in source.members:
            table, width = member.table, len(member.table.header)
            for span, _ in table.spans(None):
                for batch in table.read(span, range(width), 100, set()):
                    for name, i in member.positions.items():
                        values = (
                            batch.columns[i].to_pylist()
                            if i < width
                            else [table.keys[i - width][1]] * batch.rows
                        )
                        columns[name] += values
        return columns

    return read


@pytest.fixture(scope="session")
def warned():
    """The warnings of a test of an input against itself, as one text."""
    import mmdcli

    return lambda location, **options: "\n".join(
        mmdcli.compare(location, location, permutations=19, **options).to_dict()["warnings"]
    )
