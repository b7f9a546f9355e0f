"""Read the current snapshot of an Iceberg table, from its folder or one of its metadata files."""

import json
import os
import posixpath
import re
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mmdcli.errors import InputError
from mmdcli.sources import lakes
from mmdcli.sources.batched import spooled
from mmdcli.sources.extras import needs_extra
from mmdcli.sources.file import File
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.parquet import open_parquet
from mmdcli.sources.registry import ICEBERG, METADATA_SUFFIXES
from mmdcli.sources.table import Table

HINT = "version-hint.text"
_VERSION = re.compile(r"v?(\d+)[-.]")


def open_iceberg(given: File, options: ReadOptions, sizes: Sizes) -> list[Table]:
    with needs_extra("iceberg", given.name, ICEBERG.title):
        from pyiceberg.catalog.noop import NoopCatalog
        from pyiceberg.exceptions import ResolveError, ValidationError
        from pyiceberg.table import StaticTable
        from pyiceberg.table.metadata import TableMetadataUtil
    is_metadata = given.path.endswith(METADATA_SUFFIXES)
    folder = _root(given) if is_metadata else given
    try:
        current = given if is_metadata else _current_metadata(folder)
        metadata = TableMetadataUtil.parse_raw(_metadata_text(current))
        files = _files(folder, metadata.location)
        log = StaticTable(("table",), metadata, current.path, files, NoopCatalog("none"))
        tasks = sorted(log.scan().plan_files(), key=lambda task: task.file.file_path)
        tables = [_open_task(folder, log, task, options, sizes) for task in tasks]
    except InputError:
        raise
    except (OSError, EOFError, ValueError, NotImplementedError, ResolveError, ValidationError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        if "equality deletes" in cause:
            cause = "it has equality deletes, which cannot be applied here. Compact the table first"
        raise InputError(f"cannot read {given.name}, {ICEBERG.title}: {cause}") from error
    return [table for table in tables if table]


def _root(metadata: File) -> File:
    name, path = (
        posixpath.dirname(posixpath.dirname(p.replace(os.sep, "/"))) for p in (metadata.name, metadata.path)
    )
    return replace(metadata, name=name or ".", path=path)


def _metadata_text(file: File) -> str:
    with file.open() as stream:
        content = (pa.CompressedInputStream(stream, "gzip") if ".gz" in file.path[-17:] else stream).read()
    return str(content.decode())


def _current_metadata(folder: File) -> File:
    """The highest version of the table that was written last: one that was dropped leaves its files behind.

    The hint is written after a commit and may lag, so it only chooses between equal versions.
    """
    found, hint = lakes.entries(folder.filesystem, f"{folder.path}/metadata"), ""
    if HINT in found:
        with folder.below(f"metadata/{HINT}").open() as stream:
            hint = stream.read().decode(errors="replace").strip()
    versions = {
        name: int(number[1])
        for name in found
        if name.endswith(METADATA_SUFFIXES) and (number := _VERSION.match(name))
    }
    hinted = {name for name in versions if hint in (name, name.partition(".")[0], str(versions[name]))}
    heads, earlier = {}, set[str]()
    for name in sorted(versions, key=versions.__getitem__, reverse=True):
        if name not in earlier or name in hinted:
            metadata = json.loads(_metadata_text(folder.below(f"metadata/{name}")))
            heads[name] = metadata.get("last-updated-ms", 0), metadata.get("table-uuid", "")
            earlier |= {posixpath.basename(e["metadata-file"]) for e in metadata.get("metadata-log", ())}
    _, latest = max(heads.values(), default=(0, ""))
    ranks = {name: (versions[name], name in hinted) for name, (_, table) in heads.items() if table == latest}
    wanted = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    if len(wanted) != 1:
        raise InputError(
            f"{folder.name} is {ICEBERG.title}, but which metadata file is current is not plain. "
            "Give the path of the one that its catalog names"
        )
    return folder.below(f"metadata/{wanted[0]}")


def _below(location: str, root: str) -> str | None:
    """Metadata gives whole paths, which begin with where the table was when they were written."""
    path, root = (re.sub(r"^[\w+]+:/+", "/", text) for text in (location, root.rstrip("/") + "/"))
    return path.removeprefix(root) if path.startswith(root) else None


def _files(folder: File, written_root: str) -> Any:
    """Opens the table's files where its folder is now, so that a copy or a mounted bucket can be read."""
    from pyarrow.fs import LocalFileSystem
    from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO

    class Files(PyArrowFileIO):
        def new_input(self, location: str) -> PyArrowFile:
            if (below := _below(location, written_root)) is None:
                return super().new_input(location)
            return PyArrowFile(location, folder.below(below).path, folder.filesystem or LocalFileSystem())

    return Files()


def _open_task(folder: File, log: Any, task: Any, options: ReadOptions, sizes: Sizes) -> Table | None:
    """A file that means just what it says is read where it is. The library reads any other, once."""
    from pyiceberg.expressions import AlwaysTrue
    from pyiceberg.io.pyarrow import ArrowScan

    below = _below(task.file.file_path, log.location())
    file = folder.below(below) if below else File(task.file.file_path)
    if below and not task.delete_files and task.file.file_format == "PARQUET" and _is_current(file, log):
        return open_parquet(file, options, sizes)
    return spooled(
        file.name, ArrowScan(log.metadata, log.io, log.schema(), AlwaysTrue()).to_record_batches([task])
    )


def _is_current(file: File, log: Any) -> bool:
    """Does the file have the table's columns? They go by number, as a name may have been given to another."""
    from pyiceberg.io.pyarrow import pyarrow_to_schema
    from pyiceberg.schema import index_by_name
    from pyiceberg.types import UUIDType

    def columns(schema: Any) -> dict[str, tuple[int, bool]]:
        """Some writers store a UUID as plain bytes."""
        numbers = index_by_name(schema)
        return {name: (i, isinstance(schema.find_type(i), UUIDType)) for name, i in numbers.items()}

    with file.open() as stream:
        schema = pq.read_schema(stream)
    try:
        return columns(pyarrow_to_schema(schema)) == columns(log.schema())
    except (TypeError, ValueError, pa.ArrowException):  # no numbers, as in a file that was added as it was
        return False
