"""Cut a text file, compressed or not, into chunks of whole rows in UTF-8."""

import codecs
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.sources.csv.quoting import Quoting
from mmdcli.sources.file import File

MAX_ROW_BYTES = 16 << 20
COMPRESSION = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
}


def compression(raw: pa.NativeFile) -> str | None:
    magic = raw.read(8)
    raw.seek(0)
    return next((codec for mark, codec in COMPRESSION.items() if magic.startswith(mark)), None)


def decoded(file: File, encoding: str, size: int, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    """The file's content as UTF-8. Only a file that is not compressed has a `start` or a `stop`."""
    decoder = codecs.getincrementaldecoder(encoding)()
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    with file.open() as raw:
        codec = compression(raw)
        raw.seek(start)
        stream = pa.CompressedInputStream(raw, codec) if codec else raw
        try:
            while content := stream.read(size if stop is None else min(size, stop - raw.tell())):
                as_it_is = is_utf8 and content.isascii() and not decoder.getstate()[0]
                yield content if as_it_is else decoder.decode(content).encode()
            yield decoder.decode(b"", final=True).encode()
        except UnicodeError as error:
            cure = (
                "Set --encoding, for example to cp1252 or utf-16"
                if is_utf8
                else "--encoding applies to every input: name another, or save all the files as UTF-8"
            )
            raise InputError(f"{file.name} is not {encoding} text. {cure}") from error


class Chunk(NamedTuple):
    rows: bytes  # whole, and quoted in the standard way
    offset: int  # in the decoded file
    is_last: bool


def chunks(
    file: File, encoding: str, delimiters: str, size: int, start: int = 0, stop: int | None = None
) -> Iterator[Chunk]:
    def place(at: int) -> str:
        return f"{file.name}, line {line_at(file, encoding, offset + at):,}"

    rest, offset, quoting = b"", start, Quoting(delimiters)
    contents = filter(None, decoded(file, encoding, size, start, stop))
    for content, following in pairwise(chain(contents, [b""])):
        content = rest + content + (b"" if following or content.endswith((b"\n", b"\r")) else b"\n")
        quoting.look(content)
        masked = quoting.masked(content)
        end = _last_row_end(masked, len(content), quoting.ends) if following else len(content)
        if len(content) > MAX_ROW_BYTES and not _last_row_end(masked, MAX_ROW_BYTES, quoting.ends):
            raise InputError(
                f"{place(0)}: a row is over the limit of {MAX_ROW_BYTES >> 20} MiB. "
                "Look for a quote that is never closed"
            )
        if not following and (quote := _open_quote(masked, len(content), quoting.ends)) is not None:
            raise InputError(f"{place(quote)}: a quote is never closed. Mend the row")
        if end:
            yield Chunk(quoting.standard(content[:end]), offset, not following and stop is None)
        rest, offset = content[end:], offset + end


def _last_row_end(content: bytes, end: int, openers: bytes) -> int:
    """Just past the last line break before `end` that is outside quotes; 0 if there is none."""
    while end := content.rfind(b"\n", 0, end) + 1 or content.rfind(b"\r", 0, end) + 1:
        if (quote := _open_quote(content, end, openers)) is None:
            break
        end = quote
    return end


def _open_quote(content: bytes, end: int, openers: bytes) -> int | None:
    """Where the quoted field that is still open at `end` begins.

    Read backwards, this takes a step or two. An even run of quotes changes nothing. After an odd run in
    mid-field the text is outside quotes, whether that closed a field or was an inch mark. Any other flips.
    """
    flips = []
    while (last := content.rfind(b'"', 0, end)) >= 0:
        end = last
        while end and content[end - 1] == ord('"'):
            end -= 1
        if (last - end) % 2 == 0:
            if end and content[end - 1] not in openers:
                break
            flips.append(end)
    return flips[0] if len(flips) % 2 else None


def line_at(file: File, encoding: str, offset: int) -> int:
    feeds = returns = 0
    for content in decoded(file, encoding, MAX_ROW_BYTES):
        feeds, returns = feeds + content.count(b"\n", 0, offset), returns + content.count(b"\r", 0, offset)
        if (offset := offset - len(content)) <= 0:
            break
    return 1 + (feeds or returns)
