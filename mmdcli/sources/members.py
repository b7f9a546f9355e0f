"""Which of the files in a folder or a glob are the table, and which only lie beside it."""

from collections.abc import Sequence
from dataclasses import replace

from mmdcli.errors import InputError
from mmdcli.sources import lakes
from mmdcli.sources.file import File
from mmdcli.sources.registry import PARQUET, TEXT, kind_named


def members(name: str, files: Sequence[File], has_part: bool) -> tuple[list[File], list[File]]:
    """Those to be read, and those passed over.

    Exports often come with a manifest, a workbook or an array of labels. So beside CSV or Parquet, a file of
    another kind is at most `optional`, and not even that if it is named as a copy of one of them.
    """
    ranks = [_rank(file, has_part) for file in files]
    if (best := min((rank for rank in ranks if rank is not None), default=None)) is None:
        wanted = "workbook or database" if has_part else "CSV or Parquet file, nor any other table,"
        raise InputError(f"{name}: no {wanted} found. Check the path")
    stems = {_stem(file) for file, rank in zip(files, ranks, strict=True) if rank == best}
    read, others = [], []
    for file, rank in zip(files, ranks, strict=True):
        if rank == best:
            read.append(file)
        elif rank == 1 and _stem(file) not in stems:
            read.append(replace(file, optional=True))
        else:
            others.append(file)
    lakes.refuse_lake_files(name, read[0].filesystem, [file.path for file in read])
    return read, others


def _rank(file: File, has_part: bool) -> int | None:
    """Lower for a name that says more surely that this is the data. None if it is no table."""
    kind = kind_named(file.suffix)
    if kind is None or (has_part and not kind.has_parts) or (kind.has_parts and "/~$" in file.path):
        return None  # ~$ begins the name of Excel's lock file
    if kind in (TEXT, PARQUET):
        return 0
    return 3 if file.suffix == ".json" else 2 if kind.has_parts else 1


def _stem(file: File) -> str:
    return file.path.lower().rpartition(file.suffix)[0] if file.suffix else file.path.lower()
