"""One file of an input, and what can go wrong while it is read."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath
from typing import Any

import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.sources.registry import SourceKind
from mmdcli.sources.spool import Spool, SpoolReader

SMALL_BYTES = 2 << 20  # a remote file of up to this size is fetched in one piece
# Arrow passes these on from the system and from its decompressors, as errors of any class.
_EXHAUSTED = re.compile(
    r"bad_alloc|malloc|realloc|allocat|(out of|insufficient|not enough) memory|launch worker thread"
    r"|Resource temporarily unavailable",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class File:
    name: str  # as messages show it
    path: str = ""
    filesystem: Any = None  # pyarrow's, for a URI
    spool: Spool | None = None  # a pipe's copy
    keys: tuple[tuple[str, str | None], ...] = ()  # from key=value folders
    part: str | None = None  # what followed a #
    kind: SourceKind | None = None  # if it claimed this folder or URI
    uri: str = field(default="", repr=False)  # of a claimed remote folder, with its credentials and options
    optional: bool = False  # it counts only if it has the columns of the input's other files
    stamp: tuple[int, ...] | None = None  # `current_stamp()` when it was found

    def __getstate__(self) -> dict[str, Any]:
        """Without the inode, which differs between the machines that mount one share."""
        return vars(self) | {"stamp": self.stamp and self.stamp[:2]}

    @property
    def suffix(self) -> str:
        """Apart from that of its compression."""
        return PurePath(re.sub(r"\.(gz|zst|zstd|bz2)$", "", (self.path or self.name).lower())).suffix

    @property
    def portable(self) -> bool:
        """Whether another process can read it."""
        return self.spool is None

    @property
    def is_local(self) -> bool:
        return self.filesystem is None and self.spool is None

    def local_path(self, what: str) -> str:
        """For a library that opens files itself."""
        if not self.is_local:
            raise InputError(f"{self.name} is {what}, which is opened only as a local file. Copy it to one")
        return self.path

    def below(self, path: str, keys: tuple[tuple[str, str | None], ...] = ()) -> "File":
        """A file in this folder."""
        return File(f"{self.name.rstrip('/')}/{path}", f"{self.path}/{path}", self.filesystem, keys=keys)

    @contextmanager
    def open(self) -> Iterator[pa.NativeFile]:
        """Whatever goes wrong while it is read becomes a message with the file's name."""
        try:
            if self.filesystem and self.stamp and self.stamp[0] <= SMALL_BYTES:
                yield pa.BufferReader(_fetched(self))
                return
            self._check_unchanged()
            try:
                with self._stream() as stream:
                    yield stream
            finally:
                self._check_unchanged()
        except (OSError, pa.ArrowException) as error:
            cause = str(error).strip().rstrip(".")
            if isinstance(error, MemoryError) or _EXHAUSTED.search(cause.replace(self.path or self.name, "")):
                raise MemoryError(cause) from error
            hint = (
                "" if getattr(error, "errno", None) else ". It may be damaged or cut short: export it again"
            )
            raise InputError(f"cannot read {self.name}: {cause}{hint}") from error

    def current_stamp(self) -> tuple[int, ...]:
        if self.filesystem:
            return remote_stamp(self.filesystem.get_file_info(self.path))
        status = os.stat(self.path)
        return status.st_size, status.st_mtime_ns, status.st_ino

    def _stream(self) -> pa.NativeFile:
        if self.spool is not None:
            return pa.PythonFile(SpoolReader(self.spool), mode="r")
        return self.filesystem.open_input_file(self.path) if self.filesystem else pa.OSFile(self.path)

    def _check_unchanged(self) -> None:
        if self.stamp is not None and self.stamp != self.current_stamp()[: len(self.stamp)]:
            raise _changed(self)


def remote_stamp(entry: Any) -> tuple[int, ...]:
    """To the second, as a listing tells the time more finely than a single object does."""
    return entry.size or 0, (entry.mtime_ns or 0) // 10**9


@lru_cache(maxsize=16)
def _fetched(file: File) -> pa.Buffer:
    """A file is opened for its kind, its layout, its first rows and its rows. One request serves them all."""
    with file.filesystem.open_input_file(file.path) as stream:
        if file.stamp and stream.size() != file.stamp[0]:
            raise _changed(file)
        return stream.read_buffer()


def _changed(file: File) -> InputError:
    return InputError(f"{file.name} changed while it was being read. Run again once it is written")
