"""Read the latest version of a Delta Lake table, through its log."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.sources.batched import spooled
from mmdcli.sources.extras import needs_extra
from mmdcli.sources.file import File
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.parquet import open_parquet
from mmdcli.sources.registry import DELTA
from mmdcli.sources.table import Table
from mmdcli.sources.uris import client_options

PLAIN_FEATURES = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"}  # leave the files' rows as they are


def open_delta(folder: File, options: ReadOptions, sizes: Sizes) -> list[Table]:
    with needs_extra("delta", folder.name, DELTA.title):
        import deltalake
    try:
        log = deltalake.DeltaTable(
            folder.path if folder.is_local else folder.name, storage_options=client_options(folder.uri)
        )
        schema = pa.schema(log.schema().to_arrow())
        if (tables := _plain_files(folder, log, schema, options, sizes)) is not None:
            return tables
        table = spooled(folder.name, _scanned(log, schema))
    except (deltalake.exceptions.DeltaError, OSError, pa.ArrowException) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"cannot read {folder.name}, {DELTA.title}: {cause}") from error
    return [table] if table else []


def _plain_files(
    folder: File, log: Any, schema: pa.Schema, options: ReadOptions, sizes: Sizes
) -> list[Table] | None:
    """The live files, oldest first, read where they are. None if they mean something else than they say."""
    protocol, partitioned = log.protocol(), log.metadata().partition_columns
    if protocol.min_reader_version == 2 or not set(protocol.reader_features or ()) <= PLAIN_FEATURES:
        return None
    actions = pa.table(log.get_add_actions(flatten=True))
    if not len(actions):
        return []
    fields = ["modification_time", "path", *(f"partition.{name}" for name in partitioned)]
    stored = [(field.name, _nesting(field.type)) for field in schema if field.name not in partitioned]
    tables: list[Table] = []
    for action in actions.select(fields).sort_by([(field, "ascending") for field in fields[:2]]).to_pylist():
        _, path, *values = action.values()
        if urlsplit(path).scheme or path.startswith("/"):  # a shallow clone's files are another table's
            return None
        keys = [(name, None if v is None else str(v)) for name, v in zip(partitioned, values, strict=True)]
        table = open_parquet(folder.below(unquote(path), tuple(keys)), options, sizes)
        if list(zip(table.header, map(_nesting, table.types), strict=True)) != stored:  # an older schema
            return None
        tables.append(table)
    return tables


def _nesting(kind: pa.DataType) -> pa.DataType | None:
    return kind if pa.types.is_nested(kind) else None


def _scanned(log: Any, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """By the library's own engine, which applies deletion vectors, column mapping and changes of schema."""
    from deltalake import QueryBuilder

    engine = QueryBuilder()
    engine.execute("set datafusion.execution.target_partitions = 1").read_all()  # the same order every run
    for batch in pa.RecordBatchReader.from_stream(engine.register("t", log).execute("select * from t")):
        yield batch.select(schema.names).cast(schema)
