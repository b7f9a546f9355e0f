"""Tell a folder of checkpoints, each a table of its own, from a folder that is one table."""

import glob
import os
import re
from pathlib import PurePath
from typing import Any

from mmdcli.sources.locate import locate

# The names that Spark, Dask, DuckDB, Arrow and Hugging Face give to the pieces of one table.
PIECE = re.compile(r"(?i)^(part|shard|chunk|data)[-_.]?\d|\d-of-\d|[0-9a-f]{32}|[0-9a-f]{8}-[0-9a-f]{4}-")


def checkpoints(data: Any, by_file: bool) -> list[Any]:
    """The files and folders in a local folder or glob, in natural order. Under `by_file`, every file.

    Any other input is one table, and so is a lake, or a folder of partitions or of pieces.
    """
    path = os.path.expanduser(os.fsdecode(data)) if isinstance(data, str | os.PathLike) else ""
    matches = [path] if os.path.exists(path) else glob.glob(path, recursive=True)
    if not matches or (matches == [path] and not os.path.isdir(path)):
        return [data]
    files, _ = locate(path)
    if by_file or len(files) == 1:
        return [file.name for file in files]
    root = os.path.commonpath([file.name for file in files])
    entries = list(dict.fromkeys(PurePath(os.path.relpath(file.name, root)).parts[0] for file in files))
    if any(os.path.isdir(os.path.join(root, e)) and "=" in e for e in entries) or all(
        map(PIECE.search, entries)
    ):
        return [data]
    inside = all(os.path.isfile(match) for match in matches)  # a glob may pick some files of each folder
    return [file.name for file in files] if inside else [os.path.join(root, entry) for entry in entries]
