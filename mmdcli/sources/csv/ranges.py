"""Split a text file into byte ranges that workers parse apart, where each line is certain to be one row.

A row's place in the sample comes from its number in the file, so the lines are counted first. That reads the
file once more, but parses nothing.
"""

import codecs
from typing import NamedTuple

import numpy as np

from mmdcli.sources.csv.chunks import compression
from mmdcli.sources.csv.dialect import Dialect
from mmdcli.sources.csv.quoting import Quoting
from mmdcli.sources.file import File
from mmdcli.sources.options import Sizes


class ByteRange(NamedTuple):
    start: int = 0
    stop: int | None = None  # None for the file's end
    first: int = 0  # row


WHOLE = ByteRange()


def byte_ranges(file: File, encoding: str, dialect: Dialect, sizes: Sizes) -> list[ByteRange]:
    """One for the whole file if it is small, compressed or not UTF-8, or if a row may span lines."""
    quoting = Quoting(dialect.delimiter)
    ranges, offset, row, countable = [WHOLE], 0, -dialect.lines_above, True
    with file.open() as raw:
        last_cut = raw.size() - sizes.range_bytes
        if last_cut < sizes.range_bytes or compression(raw) or codecs.lookup(encoding).name != "utf-8":
            return [WHOLE]
        while offset < raw.size():
            content = raw.read_at(sizes.chunk_bytes, offset)
            end = content.rfind(b"\n") + 1
            if not end and offset + len(content) == raw.size():
                content, end = content + b"\n", len(content) + 1
            lines = content[:end] if offset else content[:end].removeprefix(codecs.BOM_UTF8)
            if not end or not _one_row_a_line(lines, quoting):
                return [WHOLE]
            rows = _filled_lines(lines, dialect.delimiter) if countable else None
            offset, row, countable = offset + end, row + (rows or 0), rows is not None
            if countable and row > 0 and ranges[-1].start + sizes.range_bytes <= offset <= last_cut:
                ranges[-1:] = ranges[-1]._replace(stop=offset), ByteRange(offset, None, row)
    return ranges


def _one_row_a_line(lines: bytes, quoting: Quoting) -> bool:
    if b"\r" in lines and lines.count(b"\r") != lines.count(b"\r\n"):
        return False
    return b'"' not in lines or (b'\\"' not in lines and quoting.is_plain(lines))


def _filled_lines(lines: bytes, delimiter: str) -> int | None:
    """None if one is blank, and so may or may not count as a row."""
    codes, blank = np.frombuffer(lines, np.uint8), f'{delimiter} \t\r\n"'.encode()
    ends = np.flatnonzero(codes == ord("\n"))
    starts = np.r_[0, ends[:-1] + 1]
    doubtful = np.flatnonzero(np.isin(codes[starts], list(blank)))
    spans = zip(starts[doubtful].tolist(), ends[doubtful].tolist(), strict=True)
    return len(ends) if all(lines[start:end].strip(blank) for start, end in spans) else None
