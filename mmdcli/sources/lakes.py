"""Tell the folders of Delta Lake and Iceberg tables, whose Parquet files include rows that were deleted."""

import fnmatch
import os
import posixpath
from collections.abc import Iterable
from typing import Any

from mmdcli.errors import InputError
from mmdcli.sources.registry import KINDS, SourceKind


def lake_kind(filesystem: Any, folder: str) -> SourceKind | None:
    """`filesystem` is pyarrow's, or None for this machine's."""
    for kind in KINDS:
        if kind.marker:
            log, pattern = posixpath.split(kind.marker)
            if fnmatch.filter(entries(filesystem, posixpath.join(folder, log)), pattern):
                return kind
    return None


def refuse_lake_files(name: str, filesystem: Any, paths: Iterable[str]) -> None:
    """For the files of a folder or a glob, which may reach into a table or hold one further down."""
    for root in sorted({root for path in paths for root in _roots(path.replace(os.sep, "/"))}):
        try:
            kind = lake_kind(filesystem, root)
        except OSError:  # the right to read a folder may not reach to the one above it
            continue
        if kind:
            raise InputError(
                f"{name} takes files from {root}, {kind.title} whose files also hold deleted rows. "
                "Give that table's own folder, and choose rows with --where"
            )


def entries(filesystem: Any, folder: str) -> list[str]:
    """The names in a folder; none if it is not there."""
    if filesystem is None:
        return os.listdir(folder) if os.path.isdir(folder) else []
    from pyarrow import fs

    return [
        info.base_name for info in filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True))
    ]


def _roots(path: str) -> Iterable[str]:
    """Where the root would be of a table with this file.

    Writers put only these folders in between: key=value, data, and short random ones that spread the load.
    """
    folder = posixpath.dirname(path)
    while folder.strip("/"):
        parent, last = posixpath.split(folder)
        if "=" not in last:
            yield folder
        if (
            "=" not in last
            and last not in ("data", "metadata", "_change_data")
            and len(last) > 2
            and last.strip("01")
        ):
            break
        folder = parent
