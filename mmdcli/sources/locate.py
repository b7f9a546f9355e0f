"""From a path, folder, glob, URI or pipe to the files that it stands for."""

import fnmatch
import glob
import os
import re
import stat
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import IO
from urllib.parse import unquote

import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.sources import lakes, uris
from mmdcli.sources.file import File, remote_stamp
from mmdcli.sources.members import members
from mmdcli.sources.names import suggestion
from mmdcli.sources.postgres_address import address
from mmdcli.sources.registry import POSTGRES, kind_at
from mmdcli.sources.spool import Spool
from mmdcli.stats.order import natural_order

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
Found = tuple[list[File], list[Fact]]


def display_name(location: str) -> str:
    if location == "-" or location.startswith("-#"):
        return f"standard input{location[1:]}"
    if kind_at(uris.scheme(location)) is POSTGRES:
        return address(location).name
    return uris.shown(location) if uris.scheme(location) else location


def locate(location: str) -> Found:
    """The files, in natural order, and warnings on any that were passed over."""
    if kind := kind_at(uris.scheme(location)):
        return [File(display_name(location), location, kind=kind)], []
    location, part = _without_part(location)
    files, warnings = _find(location, bool(part))
    return [replace(f, name=f"{f.name}#{part}", part=part) for f in files] if part else files, warnings


def _without_part(location: str) -> tuple[str, str]:
    """A # begins a sheet, a table or a query, unless it belongs to a path that exists."""
    if uris.scheme(location):  # pyarrow would drop it. In a name it is written %23
        start = location.find("#", location.find("/", location.index("://") + 3))
        return (location, "") if start < 0 else (location[:start], location[start + 1 :])
    for end in [len(location), *(mark.start() for mark in reversed(list(re.finditer("#", location))))]:
        path = os.path.expanduser(location[:end])
        if (
            path == "-"
            or "#" not in location
            or os.path.exists(path)
            or any(glob.iglob(path, recursive=True))
        ):
            return location[:end], location[end + 1 :]
    return location, ""


def _find(location: str, has_part: bool) -> Found:
    name = display_name(location)
    try:
        if location == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("'-' reads standard input, but nothing is piped in")
            return [_copied(name, sys.stdin.buffer)], []
        if uris.scheme(location) is None:
            return _local(os.path.expanduser(location), has_part)
        return _remote(location, name, has_part)
    except MemoryError:
        raise
    except (OSError, pa.ArrowException) as error:
        cause = uris.scrubbed(str(getattr(error, "strerror", None) or error), location)
        raise InputError(f"cannot read {name}: {cause}") from None


def _local(path: str, has_part: bool) -> Found:
    if os.path.isdir(path):
        if kind := lakes.lake_kind(None, path):
            return [File(path, os.path.abspath(path), kind=kind)], []
        root, paths = path, list(_walk(path))
    elif os.path.isfile(path):
        return [File(path, os.path.abspath(path))], []
    elif os.path.exists(path):
        if not stat.S_ISFIFO(os.stat(path).st_mode) and path != "/dev/stdin":
            raise InputError(f"{path} is not a file, a folder or a pipe. Give a file that holds a table")
        with open(path, "rb") as pipe:
            return [_copied(path, pipe)], []
    elif glob.has_magic(path.partition("#")[0]) or any(glob.iglob(path, recursive=True)):
        root = os.path.dirname(re.split(r"[*?[]", path)[0]) or "."
        found = glob.glob(path, recursive=True)
        paths = list(
            {file for match in found for file in (_walk(match) if os.path.isdir(match) else [match])}
        )
    else:
        folder, wanted = os.path.split(path)
        beside = os.listdir(folder or ".") if os.path.isdir(folder or ".") else []
        raise InputError(
            f"{path or repr(path)}: no such file or folder.{suggestion(wanted.partition('#')[0], beside)}"
        )
    files = {}
    for file in filter(os.path.isfile, paths):
        below = PurePath(os.path.relpath(file, root)).as_posix()
        files[below] = File(file, os.path.abspath(file), keys=_hive_keys(below))
    return _tables(path, files, has_part)


def _walk(folder: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not _is_marker(name)]
        yield from (os.path.join(parent, name) for name in names)


def _remote(uri: str, name: str, has_part: bool) -> Found:
    from pyarrow import fs

    try:
        filesystem, path = fs.FileSystem.from_uri(uris.encoded(uri))
    except (ValueError, ImportError) as error:
        cause = uris.scrubbed(str(error), uri).rstrip(".")
        raise InputError(f"cannot open {name}: {cause}. Download it, or pipe it in as '-'") from None
    path = path.rstrip("/")
    root = path.partition("*")[0].rpartition("/")[0] if "*" in path else path
    top = filesystem.get_file_info(root)
    if top.type == fs.FileType.NotFound:
        raise InputError(f"{name}: no such file or folder")
    if top.is_file and root == path:
        return [File(name, path, filesystem, stamp=remote_stamp(top))], []
    if root == path and (claimant := lakes.lake_kind(filesystem, path)):
        return [File(name, path, filesystem, kind=claimant, uri=uri)], []
    shown = name.partition("*")[0].rpartition("/")[0] if "*" in path else name.rstrip("/")
    pattern, files = re.sub(r"[?[]", r"[\g<0>]", path[len(root) + 1 :]) or "*", {}  # * is the only wildcard
    for entry in filesystem.get_file_info(fs.FileSelector(root, recursive=True)):
        below = entry.path[len(root) + 1 :]
        if entry.is_file and _glob_holds(pattern.split("/"), below.split("/")):
            files[below] = File(
                f"{shown}/{below}", entry.path, filesystem, keys=_hive_keys(below), stamp=remote_stamp(entry)
            )
    return _tables(name, files, has_part)


def _glob_holds(pattern: list[str], path: list[str]) -> bool:
    """Does the pattern match the path, or a folder above it?"""
    if not pattern or not path:
        return not pattern
    if pattern[0] == "**":
        return _glob_holds(pattern[1:], path) or _glob_holds(pattern, path[1:])
    return fnmatch.fnmatchcase(path[0], pattern[0]) and _glob_holds(pattern[1:], path[1:])


def _tables(name: str, files: dict[str, File], has_part: bool) -> Found:
    visible = [
        below for below in sorted(files, key=natural_order) if not any(map(_is_marker, below.split("/")))
    ]
    tables, others = members(name, [files[below] for below in visible], has_part)
    return tables, [fact("read.other_files", file=name, count=len(others), first=f.name) for f in others[:1]]


def _is_marker(name: str) -> bool:
    return (name.startswith(("_", ".")) and "=" not in name) or name.endswith((".crc", "$folder$"))


def _hive_keys(below: str) -> tuple[tuple[str, str | None], ...]:
    pairs = (folder.split("=", 1) for folder in below.split("/")[:-1] if "=" in folder[1:])
    return tuple((unquote(key), None if value == HIVE_NULL else unquote(value)) for key, value in pairs)


def _copied(name: str, pipe: IO[bytes]) -> File:
    spool = Spool()
    while content := pipe.read(1 << 20):
        spool.append(content)
    return File(name, spool=spool)
