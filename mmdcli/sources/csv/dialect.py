"""Work out from its first rows how a delimited file is laid out."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from mmdcli.facts import Fact, fact
from mmdcli.records import record
from mmdcli.sources import names
from mmdcli.sources.csv import header, marks
from mmdcli.sources.options import ReadOptions

DELIMITERS = "\t;,|"
MAX_TITLE_ROWS = 30
SNIFF_ROWS = 200

_COPY_SIGN = re.compile(r"\\(?:N|(?<=[^\t\r\n]\\)\\)")
_COPY_TEXT = re.compile(r"(?:[^\\]++|\\[\\tnrbfv]|(?<![^\t\r\n])\\N(?![^\t\r\n]))*+")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")


@record
class Dialect:
    delimiter: str
    decimal: str
    header: tuple[str, ...]
    lines_above: int  # the first row of data
    spaced_quotes: bool  # as in: 1, "a"
    keeps_blank_rows: bool  # a row of delimiters alone is a row of missing values
    fractional: frozenset[int]  # positions of the columns that begin as plain numbers with fractions
    starts_with_number: bool  # nearly every row does
    copy_escapes: bool  # \t, \n and \\ stand for characters, as in PostgreSQL's COPY
    warnings: tuple[Fact, ...]


@record
class Row:
    cells: list[str]
    start: int
    end: int

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def sniff(text: str, file: str, options: ReadOptions, widest: float) -> Dialect | None:
    """`text` is the file's beginning, in whole rows. None if it holds no row."""
    start = int(text.startswith("\ufeff"))
    for line in islice(_LINE.finditer(text, start), options.skip_rows or 0):
        start = line.end()
    delimiter = options.delimiter or _delimiter(text, start)
    rows = list(islice(_rows(text, start, delimiter), SNIFF_ROWS))
    filled = [row for row in rows if row.filled]
    if not filled:
        return None
    titles = 0 if options.skip_rows is not None else _title_rows(filled)
    first, body, warnings = filled[titles], filled[titles + 1 :], []
    names.check_width(file, first.filled, widest)
    if titles:
        warnings.append(fact("read.titles", file=file, count=titles))
    rest = [row.cells for row in body if len(row.cells) == len(first.cells)]
    is_numbers = header.is_numbers(first.cells, rest)
    if options.no_header or is_numbers or header.is_like_the_rest(first.cells, rest):
        titled, start, rest = names.positional(len(first.cells)), first.start, [first.cells, *rest]
        warnings += [] if options.no_header or is_numbers else [fact("read.no_header", file=file)]
    else:
        titled, start = first.cells, first.end
        if any(map(marks.POINT_DECIMAL.fullmatch, titled)):
            warnings.append(fact("read.numeric_header", file=file))
    columns = list(zip(*rest, strict=True))
    decimal, doubts = (
        (options.decimal, []) if options.decimal else marks.decimal_mark(columns, delimiter, file)
    )
    content = text[start:].encode()
    return Dialect(
        delimiter,
        decimal,
        tuple(titled),
        len(re.findall(r"\r\n|\r|\n", text[:start])),
        close_up_quotes(content, delimiter) != content,
        all("" in column for column in columns) and bool(body),
        frozenset(i for i, column in enumerate(columns) if _is_fractional(column, decimal)),
        2 * sum(cells[0][:1].isdigit() or marks.is_number(cells[0]) for cells in rest) > len(rest),
        delimiter == "\t" and _has_copy_escapes(text[start:]),
        (*warnings, *doubts),
    )


def _has_copy_escapes(text: str) -> bool:
    r"""C:\new and \\host\new hold none. It takes a null or an inner \\, and no backslash of another kind."""
    return _COPY_SIGN.search(text) is not None and _COPY_TEXT.fullmatch(text) is not None


def close_up_quotes(content: bytes, delimiter: str) -> bytes:
    """Without the spaces before quoted fields, after which Arrow would take the quotes for text."""
    if b' "' not in content:
        return content
    field = rf'(?<![^{re.escape(delimiter)}\r\n]){_padding(delimiter)}("[^"]*+(?:""[^"]*+)*+")'
    return re.sub(field.encode(), rb"\1", content)


def _padding(delimiter: str) -> str:
    return "" if delimiter == " " else " *+"


def _is_fractional(column: tuple[str, ...], decimal: str) -> bool:
    joined = " ".join(column)
    return decimal in joined and not joined.strip(f"0123456789+-eE {decimal}")


def _rows(text: str, start: int, delimiter: str) -> Iterator[Row]:
    """Not the csv module: that has a limit on field size, which can be raised only for the whole process."""
    mark = re.escape(delimiter)
    field = re.compile(
        rf'(?:{_padding(delimiter)}"([^"]*+(?:""[^"]*+)*+)")?([^{mark}\r\n]*)({mark}|\r\n|\r|\n|\Z)'
    )
    while start < len(text):
        line = next(_LINE.finditer(text, start))
        cells, end = line[0].split(delimiter), line.end()
        if '"' in line[0]:
            cells = []
            for match in field.finditer(text, start):
                cells.append((match[1] or "").replace('""', '"') + match[2])
                if match[3] != delimiter:
                    end = match.end()
                    break
        yield Row(list(map(str.strip, cells)), start, end)
        start = end


def _delimiter(text: str, start: int) -> str:
    """The one that splits the header and the most rows into the same number of fields."""
    merits = {}
    for delimiter in filter(text.__contains__, DELIMITERS):
        rows = list(islice((row for row in _rows(text, start, delimiter) if row.filled), 2 * MAX_TITLE_ROWS))
        rows = rows[_title_rows(rows) :] if rows else []
        if rows and (width := len(rows[0].cells)) > 1:
            agreeing = sum(len(row.cells) == width for row in rows) / len(rows)
            body = text[rows[min(1, len(rows) - 1)].start : rows[-1].end]
            maybe_decimal = delimiter == "," and not re.search(r"\D,|,\D", body)
            merits[delimiter] = (agreeing, not maybe_decimal, width)
    if merits:
        return max(merits, key=merits.__getitem__)
    lines = text[start:].split()[1:SNIFF_ROWS]  # one column
    commas = [line for line in lines if "," in line]
    return ";" if 2 * len(commas) > len(lines) and all(map(marks.COMMA_DECIMAL.fullmatch, commas)) else ","


def _title_rows(rows: list[Row]) -> int:
    """Rows much emptier than the table, above one that reads as its header."""
    width = Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]
    for i, row in enumerate(rows[:MAX_TITLE_ROWS]):
        short = len(row.cells) != width and row.filled <= max(2, width // 2)
        padded = len(row.cells) == width and not row.cells[-1] and row.filled <= max(1, min(2, width // 3))
        if not (short or padded or (row.cells[0].startswith("#") and len(row.cells) != width)):
            is_header = len(row.cells) == width and 2 * sum(map(marks.is_number, row.cells)) <= row.filled - 1
            return i if is_header else 0
    return 0
