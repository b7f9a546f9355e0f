"""Read CSV and its kin: parse chunks of whole rows in parallel."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.records import keyword_record
from mmdcli.sources.cells import arrow, spelling
from mmdcli.sources.csv.chunks import MAX_ROW_BYTES, Chunk, chunks, line_at
from mmdcli.sources.csv.dialect import DELIMITERS, Dialect, close_up_quotes, sniff
from mmdcli.sources.csv.footer import split_footer, stated_rows
from mmdcli.sources.csv.quoting import stray_quote
from mmdcli.sources.csv.ranges import WHOLE, ByteRange, byte_ranges
from mmdcli.sources.csv.wide import split_columns
from mmdcli.sources.execution.runner import ordered_map
from mmdcli.sources.file import File
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.table import HEAD_ROWS, Batch, MayMatch, Table

MAX_PARSERS = 8
WIDE = 512  # columns
NULLS = [word for word in spelling.MISSING if word not in spelling.NAN]
LINE_END = re.compile(rb"\r\n|\r|\n")
COPY_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f", "v": "\v"}


@keyword_record
class DelimitedTable(Table):
    file: File
    encoding: str
    dialect: Dialect
    threads: int
    sizes: Sizes
    on_cluster: bool  # threads share the chunks of one range, but workers need a range each

    def spans(self, may_match: MayMatch | None) -> list[tuple[Any, int | None]]:
        if not (self.on_cluster and self.portable):
            return [(WHOLE, None)]
        return [(span, None) for span in byte_ranges(self.file, self.encoding, self.dialect, self.sizes)]

    def head(self, positions: Sequence[int]) -> list[pa.Array]:
        batches = map(
            partial(self._parse, positions, self.dialect.fractional),
            self._chunks(WHOLE, self.sizes.head_bytes, []),
        )
        batch = next((batch for batch in batches if batch.rows), None)
        return [column[:HEAD_ROWS] for column in batch.columns] if batch else [pa.nulls(0)] * len(positions)

    def read(self, span: Any, positions: Sequence[int], rows: int, labels: set[int]) -> Iterator[Batch]:
        size = min(max(self.sizes.chunk_bytes, self.sizes.bytes_a_column * len(self.header)), MAX_ROW_BYTES)
        parse = partial(self._parse, positions, self.dialect.fractional - labels)
        parsers, first, blank, held = min(self.threads, MAX_PARSERS), span.first, 0, None
        footers: list[bytes] = []
        with ThreadPoolExecutor(parsers) as pool:
            for batch in ordered_map(pool, parsers, parse, self._chunks(span, size, footers)):
                blank += batch.blank_rows
                for start in range(0, batch.rows, rows):
                    if held:
                        yield held
                    columns = (
                        batch.columns if batch.rows <= rows else [c.slice(start, rows) for c in batch.columns]
                    )
                    held, blank = Batch(first + start, min(rows, batch.rows - start), columns, blank), 0
                first += batch.rows
        if held:  # the last batch tells of the footer
            yield held._replace(warnings=tuple(self._footer_warning(footer, first) for footer in footers))

    def _footer_warning(self, footer: bytes, rows: int) -> Fact:
        if (stated := stated_rows(footer)) not in (None, rows):
            return fact("read.miscounted", file=self.name, stated=stated, count=rows)
        return fact("read.footer", examples={"line": footer.decode().strip()[:60]}, file=self.name)

    def _chunks(self, span: ByteRange, size: int, footers: list[bytes]) -> Iterator[Chunk]:
        """Without what stands above the rows, and without a footer, which goes to `footers`."""
        dialect, above = self.dialect, 0 if span.start else self.dialect.lines_above
        for rows, offset, is_last in chunks(
            self.file, self.encoding, dialect.delimiter, size, span.start, span.stop
        ):
            start = 0
            for line in islice(LINE_END.finditer(rows), above):
                start, above = line.end(), above - 1
            rows, offset = rows[start:], offset + start
            if is_last:
                rows, footer = split_footer(
                    rows, dialect.delimiter, len(self.header), dialect.starts_with_number
                )
                footers += [footer] if footer else []
            if rows:
                yield Chunk(rows, offset, is_last)

    def _parse(self, positions: Sequence[int], floats: frozenset[int], chunk: Chunk) -> Batch:
        dialect, width = self.dialect, len(self.header)
        if width > WIDE and dialect.decimal == "." and not dialect.copy_escapes and b'"' not in chunk.rows:
            columns = split_columns(chunk.rows, dialect.delimiter, width, positions, floats, NULLS)
            if columns:
                return Batch(0, len(columns[0]), columns)
        table, blank_rows = self._table(positions, floats, chunk, chunk.rows), 0
        if b'"' in chunk.rows and len(table) < (chunk.rows.count(b"\n") or chunk.rows.count(b"\r")):
            self._check_quotes(chunk)
        # The search for blank rows is slow, and one would have left a gap in every column.
        if len(self.header) == 1 or all(column.null_count for column in table.columns):
            content, blank_rows = self._without_blank_rows(chunk.rows)
            if content is not chunk.rows:
                table = self._table(positions, floats, chunk, content)
        columns = list(map(arrow.whole, table.columns))[: len(positions)]
        if self.dialect.copy_escapes and re.search(rb"\\[^N]", chunk.rows):
            columns = [_unescaped(column) if arrow.is_text(column.type) else column for column in columns]
        return Batch(0, len(table), columns, blank_rows)

    def _table(
        self, positions: Sequence[int], floats: frozenset[int], chunk: Chunk, content: bytes
    ) -> pa.Table:
        """The columns at `floats` are tried as numbers, which spares a step. All others stay text."""
        ragged = []

        def on_ragged(row: csv.InvalidRow) -> str:
            if not row.text.strip(self.dialect.delimiter + " \t"):
                return "skip"
            ragged.append(row)
            return "error"

        text = close_up_quotes(content, self.dialect.delimiter) if self.dialect.spaced_quotes else content
        wanted = [str(position) for position in positions] or ["0"]
        try:
            return csv.read_csv(
                pa.BufferReader(text or b"\n"),
                csv.ReadOptions(
                    use_threads=False,
                    block_size=self._block_bytes(text) if floats else len(text) + 1,
                    column_names=list(map(str, range(len(self.header)))),
                ),
                csv.ParseOptions(
                    delimiter=self.dialect.delimiter,
                    quote_char=b'"' in text and '"',  # with none to look for, it parses a third faster
                    newlines_in_values=True,
                    invalid_row_handler=on_ragged,
                ),
                csv.ConvertOptions(
                    check_utf8=False,
                    column_types={i: pa.float64() if int(i) in floats else pa.string() for i in wanted},
                    decimal_point=self.decimal,
                    null_values=NULLS,
                    strings_can_be_null=True,
                    include_columns=wanted,
                ),
            )
        except pa.ArrowInvalid as error:
            if floats and not ragged:
                return self._table(positions, frozenset(), chunk, content)
            if not ragged:
                raise InputError(f"cannot read {self.name}: {error}", [str(error)]) from error
            self._check_quotes(chunk)
            raise self._ragged(ragged[0], chunk) from error

    def _check_quotes(self, chunk: Chunk) -> None:
        if stray := stray_quote(chunk.rows, self.dialect.delimiter):
            raise InputError(
                f"{self.name}, line {self._line(chunk, stray[0]):,}: a quote opens a field that would "
                f"swallow the rows to line {self._line(chunk, stray[1]):,}. Close it, or put quotes around "
                'the field and write the quote inside as ""'
            )

    def _line(self, chunk: Chunk, at: int) -> int:
        return line_at(self.file, self.encoding, chunk.offset) + len(LINE_END.findall(chunk.rows, 0, at))

    def _ragged(self, row: csv.InvalidRow, chunk: Chunk) -> InputError:
        found = re.search(rb"(?<![^\r\n])" + re.escape(row.text.encode()) + rb"(?![^\r\n])", chunk.rows)
        start, end = found.span() if found else (0, 0)
        line = self._line(chunk, start)
        cure = "Mend it, or set --delimiter or --skip-rows"
        if chunk.is_last and not chunk.rows[end:].strip() and row.actual_columns < row.expected_columns:
            cure = "It is the last line: remove it if it is a footer, or else the file was cut short"
        return InputError(
            f"{self.name}, line {line:,}: {row.actual_columns:,} field(s) where the header has "
            f"{row.expected_columns:,}: {row.text[:60]!r}. {cure}",
            [repr(row.text[:60])],
        )

    def _block_bytes(self, content: bytes) -> int:
        """A longer row fails, and its chunk is then parsed as one block."""
        if b'"' in content and b"\r" in content:  # a block must not end inside a quoted CRLF
            return len(content) + 1
        return max(self.sizes.parse_bytes, self.sizes.bytes_a_column * len(self.header))

    def _without_blank_rows(self, chunk: bytes) -> tuple[bytes, int]:
        """Blank rows are counted only where they could have been rows of missing values."""
        blank = self.dialect.delimiter.encode() * (len(self.header) - 1)
        if not blank:
            return chunk, chunk.splitlines().count(b"")
        lone_returns = b"\r" in chunk and chunk.count(b"\r") > chunk.count(b"\r\n")
        newline = rb"[\r\n]" if lone_returns else rb"\n"  # a literal is much faster to search for
        row = re.compile(newline + re.escape(blank) + rb"(?=[\r\n])")
        if self.dialect.keeps_blank_rows or not (chunk.startswith(blank) or row.search(chunk)):
            return chunk, 0
        return row.subn(b"", b"\n" + chunk)


def _unescaped(column: pa.Array) -> pa.Array:
    column = pc.replace_substring(column, "\\\\", "\0")  # which PostgreSQL's text never holds
    for letter, character in COPY_ESCAPES.items():
        column = pc.replace_substring(column, f"\\{letter}", character)
    return pc.replace_substring(column, "\0", "\\")


def open_delimited(file: File, options: ReadOptions, sizes: Sizes) -> DelimitedTable | None:
    """None for a file with nothing in it."""
    head = b""
    for chunk in chunks(file, options.encoding, options.delimiter or DELIMITERS, sizes.head_bytes):
        head += chunk.rows
        if head.count(b"\n") + head.count(b"\r") > 8 + 2 * (options.skip_rows or 0):
            break
    if 10 * head.count(b"\0", 0, 1024) > min(len(head), 1024):  # a stray one is just a character
        raise InputError(
            f"{file.name} is neither text nor Parquet. If it is UTF-16, pass --encoding utf-16-le"
        )
    if (dialect := sniff(head.decode(), file.name, options, sizes.widest)) is None:
        if options.skip_rows and head.strip():
            raise InputError(f"{file.name} has no row left after --skip-rows {options.skip_rows}. Skip fewer")
        return None
    return DelimitedTable(
        name=file.name,
        header=dialect.header,
        numeric=dialect.fractional,
        decimal=dialect.decimal,
        keys=file.keys,
        warnings=dialect.warnings,
        portable=file.portable,
        file=file,
        encoding=options.encoding,
        dialect=dialect,
        threads=options.threads,
        sizes=sizes,
        on_cluster=options.scheduler is not None,
    )
