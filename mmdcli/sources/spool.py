"""Temporary storage for what can be read only once, or is slow to read twice."""

import io
import pickle
import tempfile
import threading
import weakref
from collections.abc import Sequence
from typing import Any

Place = tuple[int, int]  # an offset and a length


class Spool:
    """A file with no name, so that nothing is left behind however the process ends."""

    def __init__(self) -> None:
        self._file, self._lock, self.size = tempfile.TemporaryFile(buffering=0), threading.Lock(), 0  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, content: bytes | memoryview) -> Place:
        with self._lock:
            self._file.seek(self.size)
            rest = memoryview(content)
            while rest:
                rest = rest[self._file.write(rest) :]
            self.size += len(content)
            return self.size - len(content), len(content)

    def dump(self, value: Any) -> tuple[Place, ...]:
        """Its arrays go straight from their memory to the file, and `load` gives them back read-only."""
        arrays: list[pickle.PickleBuffer] = []
        head = pickle.dumps(value, pickle.HIGHEST_PROTOCOL, buffer_callback=arrays.append)
        return self.append(head), *(self.append(array.raw()) for array in arrays)

    def load(self, places: Sequence[Place]) -> Any:
        head, *arrays = (self.read(*place) for place in places)
        return pickle.loads(head, buffers=arrays)

    def read(self, offset: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(length)


class SpoolReader(io.RawIOBase):
    """A file object with a position of its own."""

    def __init__(self, spool: Spool) -> None:
        self._spool, self._position = spool, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._spool.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        content = self._spool.read(self._position, len(buffer))
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
