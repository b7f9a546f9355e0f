"""A column's different labels. Where they are very many, most never become a Python string."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


class PackedNames(Sequence[str]):
    """Laid end to end in UTF-8."""

    def __init__(self, offsets: NDArray[np.int32], content: bytes) -> None:
        self.offsets, self.content = offsets, content

    @staticmethod
    def of(names: Sequence[str]) -> "PackedNames":
        if isinstance(names, PackedNames):
            return names
        encoded = [name.encode(errors="replace") for name in names]
        return PackedNames(np.cumsum([0, *map(len, encoded)], dtype=np.int32), b"".join(encoded))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return tuple(map(bytes.decode, self.encoded(at)))
        return self.content[self.offsets[:-1][at] : self.offsets[1:][at]].decode()

    def __iter__(self) -> Iterator[str]:
        return map(bytes.decode, self.encoded(slice(None)))

    def encoded(self, at: NDArray[Any] | slice) -> Iterator[bytes]:
        spans = map(slice, self.offsets[:-1][at].tolist(), self.offsets[1:][at].tolist())
        return map(self.content.__getitem__, spans)


def names_at(names: Sequence[str], codes: NDArray[Any]) -> Iterator[str]:
    if isinstance(names, PackedNames):
        return map(bytes.decode, names.encoded(codes))
    return map(names.__getitem__, codes.tolist())


def checksums(names: Sequence[str]) -> NDArray[np.int64]:
    """The CRC-32 of each. Refsets depend on it."""
    if isinstance(names, PackedNames):  # no byte of UTF-8 is 255, so one split makes them all
        content = np.frombuffer(names.content, np.uint8)
        encoded = np.insert(content, names.offsets[1:], 255).tobytes().split(b"\xff")[:-1]
    else:
        encoded = list(map(str.encode, names))
    return np.fromiter(map(zlib.crc32, encoded), np.int64, len(names))
