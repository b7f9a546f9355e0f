"""A refset to bytes, and from a file of any version."""

import struct
import zlib
from typing import TypeVar
from zipfile import BadZipFile

from mmdcli.errors import InputError
from mmdcli.refset import container, envelope, format1, format2
from mmdcli.refset.saved import Saved
from mmdcli.refset.summaries import table_parts

S = TypeVar("S", bound=Saved)


def to_bytes(saved: Saved) -> bytes:
    """A refset is packed to learn its size, and then to be written, so the bytes stay with it."""
    if "packed" not in vars(saved):
        vars(saved)["packed"] = container.pack(format2.to_tree(saved))
    return vars(saved)["packed"]


def from_bytes(kind: type[S], content: bytes, path: str) -> S:
    """`path` is for the messages."""
    version = envelope.unseal(path, content)
    try:
        if version == 1:
            return kind(**format2.from_tree(*format1.read(content)))
        tree = container.unpack(content, sealed=version is not None)
        envelope.check_version(path, tree["format_version"])
        return kind(**format2.from_tree(tree, table_parts(tree["table"])))
    except InputError:
        raise
    except (BadZipFile, LookupError, StopIteration, TypeError, ValueError, struct.error, zlib.error) as error:
        raise InputError(
            f"{path} is damaged, or does not hold a saved baseline ({type(error).__name__}: {error}); "
            f"{envelope.CURE}"
        ) from error
