"""The first 32 bytes of a refset: a signature, a checksum, the format's version and the length.

They are the same in every version, so that any release can tell a newer file from a damaged one.
"""

import os
import struct
import zlib
from pathlib import Path

from mmdcli.errors import InputError

FORMAT_VERSION = 3
SUFFIX = ".refset"
SIGNATURE = b"\x89mmdcli refset\r\n"  # the high byte and the line end show a copy made in text mode
ZIP_SIGNATURE = b"PK\x03\x04"
HEADER = struct.Struct("<16sIIQ")  # signature, CRC-32 of all that follows it, version, bytes in the file
CHECKED_FROM = 20
CURE = "restore it from a copy, or make it again with `mmdcli refset build`"


def seal(body: bytes | memoryview, version: int = FORMAT_VERSION) -> bytes:
    length = HEADER.size + len(body)
    checksum = zlib.crc32(body, zlib.crc32(HEADER.pack(SIGNATURE, 0, version, length)[CHECKED_FROM:]))
    return HEADER.pack(SIGNATURE, checksum, version, length) + body


def is_refset(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is meant as a refset, sound or not. Only a regular file is looked into."""
    if not os.path.isfile(path):
        return False
    if Path(path).suffix.lower() == SUFFIX:
        return True
    try:
        with open(path, "rb") as file:
            return _signed(file.read(len(SIGNATURE)))
    except OSError:  # whoever reads it as a table will say why
        return False


def unseal(path: str | os.PathLike[str], content: bytes) -> int | None:
    """The version of a whole and unaltered file: None if a zip tool has dropped the envelope."""
    if content.startswith(ZIP_SIGNATURE):
        return None
    if len(content) < HEADER.size and SIGNATURE.startswith(content[: len(SIGNATURE)]):
        raise InputError(f"{path} is cut off: it has only {len(content)} bytes; {CURE}")
    if len(content) < HEADER.size or not _signed(content):
        raise InputError(f"{path} is not a saved baseline; make one with `mmdcli refset build`")
    signature, checksum, version, length = HEADER.unpack_from(content)
    if len(content) < length:
        raise InputError(f"{path} is cut off: it has {len(content):,} of its {length:,} bytes; {CURE}")
    if signature != SIGNATURE or zlib.crc32(memoryview(content)[CHECKED_FROM:]) != checksum:
        raise InputError(f"{path} was altered or damaged: its checksum does not match; {CURE}")
    check_version(path, version)
    return version


def check_version(path: str | os.PathLike[str], version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, from a newer mmdcli, and this one reads up to version "
            f"{FORMAT_VERSION}; upgrade mmdcli, or build the baseline again with this one"
        )


def _signed(content: bytes) -> bool:
    """One wrong byte is allowed, so that it is reported as damage and the file is not read as a table."""
    return sum(a == b for a, b in zip(content, SIGNATURE, strict=False)) >= len(SIGNATURE) - 1


def read(path: str | os.PathLike[str]) -> bytes:
    """Only the start of a file that is no refset: a table may be huge."""
    try:
        with open(path, "rb", buffering=0) as file:
            start = file.read(HEADER.size)
            if not file.seekable():
                return start + file.readall()
            file.seek(0)
            return file.readall() if _signed(start) or start.startswith(ZIP_SIGNATURE) else start
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
