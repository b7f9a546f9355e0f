"""Read one sheet of an Excel workbook, row by row."""

import warnings
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, time
from functools import cache
from itertools import chain, islice, zip_longest
from typing import Any
from xml.parsers import expat
from zipfile import BadZipFile

import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.sources import names
from mmdcli.sources.batched import row_batches, spooled
from mmdcli.sources.extras import needs_extra
from mmdcli.sources.file import File
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.table import Table
from mmdcli.sources.widening import from_python

SNIFF_ROWS = 100
MAX_TITLE_ROWS = 20
DAMAGE = (BadZipFile, zlib.error, expat.error, EOFError, LookupError, SyntaxError, TypeError, ValueError)
# The East Asian and Thai formats for dates and times, which a workbook gives by number and openpyxl lacks.
LOCAL_TIME_FORMATS = frozenset([*range(27, 37), *range(50, 59), *range(71, 82)])
LONGEST_DURATION = 10_000  # days. A later moment that is shown as a time alone is still a moment
Row = Sequence[Any]
Numbered = tuple[int, list[Any]]  # a row, after its number in the sheet


def open_excel(file: File, options: ReadOptions, sizes: Sizes) -> Table | None:
    skip_rows, no_header = options.skip_rows, options.no_header
    with file.open() as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # on styles and charts that it leaves out
        try:
            with closing(_workbook(file, stream, formulas=False)) as book:
                title, notes = _choose(file, book)
                sheet = Sheet(file, stream, book[title])
                table = _table(file.name, sheet, skip_rows, no_header)
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(
                f"{file.name} is a zip archive, but not an Excel workbook that can be read. "
                "Unpack it, or save it again as .xlsx"
            ) from error
    return table and replace(table, keys=file.keys, warnings=(*sheet.notes(), *notes, *table.warnings))


class Sheet:
    """The values of a sheet, as Excel last showed them."""

    def __init__(self, file: File, stream: pa.NativeFile, sheet: Any) -> None:
        from openpyxl.utils import datetime as serials
        from openpyxl.utils.escape import unescape

        self._file, self._stream, self._sheet = file, stream, sheet
        self._serials, self._unescape = serials, unescape
        self._formulas: Iterator[tuple[int, Row]] | None = None
        self._formula_row: tuple[int, Row] = 0, ()
        self._gaps: Counter[str] = Counter()
        self._first_gaps: dict[str, str] = {}

    def rows(self, skipped: int) -> Iterator[Numbered]:
        """Those that hold something, each without its empty cells on the right."""
        for number, cells in islice(enumerate(_cells(self._sheet), 1), skipped, None):
            row = list(map(self._value, cells))
            while row and row[-1] is None:
                row.pop()
            if row or any(cell.data_type == "e" for cell in cells):
                yield number, row

    def unmerged(self, rows: Iterable[Numbered], width: int) -> Iterator[Row]:
        """A merged cell stores its value once, and shows it in each of its rows and columns."""
        merges = self._merges()
        spanning: list[tuple[Any, Any]] = []
        for number, row in rows:
            spanning = [(span, value) for span, value in spanning if span.max_row >= number]
            spanning += [(s, row[s.min_col - 1]) for s in merges.get(number, ()) if s.min_col <= len(row)]
            for span, value in spanning:
                columns = range(span.min_col - 1, min(span.max_col, width))
                row += [None] * (columns.stop - len(row))
                row[columns.start : columns.stop] = [value] * len(columns)
            yield row

    def notes(self) -> list[Fact]:
        return [
            fact(what, file=self._file.name, count=count, first=self._first_gaps[what])
            for what, count in self._gaps.items()
        ]

    def _merges(self) -> dict[int, list[Any]]:
        """By their first row. They are listed after the rows, and openpyxl drops them when it streams."""
        from openpyxl.worksheet.cell_range import CellRange

        merges: dict[int, list[Any]] = {}

        def note(tag: str, attributes: dict[str, str]) -> None:
            if tag.endswith("mergeCell"):
                span = CellRange(attributes["ref"])
                merges.setdefault(span.min_row, []).append(span)

        parser = expat.ParserCreate()
        parser.StartElementHandler = note
        with self._sheet._get_source() as source:
            parser.ParseFile(source)
        return merges

    def _value(self, cell: Any) -> Any:
        value = cell.value
        if cell.data_type == "e":
            return self._gap("read.error_cells", cell)
        if value is None and cell.data_type == "n" and hasattr(cell, "row") and self._is_formula(cell):
            return self._gap("read.unsaved_formulas", cell)
        if isinstance(value, str):
            return self._unescape(value) or None
        if type(value) in (int, float) and cell.style_array.numFmtId in LOCAL_TIME_FORMATS:
            return self._serials.from_excel(value, self._sheet.parent.epoch)
        if isinstance(value, datetime) and _shown_as(cell.number_format) == "time":
            days = self._serials.to_excel(value, self._sheet.parent.epoch)
            return self._serials.from_excel(days, timedelta=True) if days < LONGEST_DURATION else value
        if isinstance(value, datetime) and value.time() == time() and _shown_as(cell.number_format) == "date":
            return value.date()
        return value

    def _gap(self, what: str, cell: Any) -> None:
        self._gaps[what] += 1
        self._first_gaps.setdefault(what, cell.coordinate)

    def _is_formula(self, cell: Any) -> bool:
        """openpyxl gives values or formulas, so a second reading follows the first, where it is needed."""
        if self._formulas is None:
            book = _workbook(self._file, self._stream, formulas=True)
            self._formulas = enumerate(_cells(book[self._sheet.title]), 1)
        while self._formula_row[0] < cell.row:
            self._formula_row = next(self._formulas)
        return bool(self._formula_row[1][cell.column - 1].data_type == "f")


def _workbook(file: File, stream: pa.NativeFile, formulas: bool) -> Any:
    with needs_extra("excel", file.name, "an Excel workbook"):
        import openpyxl
    return openpyxl.load_workbook(stream, read_only=True, data_only=not formulas, keep_links=False)


def _cells(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state too small a size, and the rest would be lost
    return iter(sheet.rows)


@cache
def _shown_as(number_format: str) -> str:
    """One of date, time and datetime."""
    from openpyxl.styles.numbers import is_datetime

    return str(is_datetime(number_format.lower()))


def _choose(file: File, book: Any) -> tuple[str, list[Fact]]:
    """The sheet named after the #, or else the first visible one that holds anything."""
    titles = [sheet.title for sheet in book.worksheets]
    if file.part:
        if (title := file.part if file.part in titles else names.exact(file.part, titles)) is None:
            raise InputError(f"{file.name}: there is no such sheet. The sheets are {names.listing(titles)}")
        return title, []
    filled = [
        sheet.title
        for sheet in book.worksheets
        if sheet.sheet_state == "visible" and any(c.value is not None for row in _cells(sheet) for c in row)
    ]
    first, *others = filled or titles[:1]
    note = fact("read.first_sheet", file=file.name, sheet=first, others=names.listing(others))
    return first, [note] if others else []


def _table(name: str, sheet: Sheet, skip_rows: int | None, no_header: bool) -> Table | None:
    rows = sheet.rows(skip_rows or 0)
    if not (top := list(islice(rows, SNIFF_ROWS))):
        return None
    titles = _title_rows([row for _, row in top]) if skip_rows is None else 0
    _, first = top[titles]
    is_data = no_header or (not any(isinstance(value, str) for value in first) and not _counts_up(first))
    body = sheet.unmerged(chain(top[titles + (not is_data) :], rows), len(first))
    table = spooled(name, row_batches(body, _batch))
    if table is None:
        return None
    width = max(len(first), len(table.header))
    types = (*table.types, *[pa.null()] * (width - len(table.types)))
    header = ["" if value is None else str(value) for value in (*first, *[None] * (width - len(first)))]
    # The empty columns of a margin are no part of the table.
    kept = [i for i in range(width) if not pa.types.is_null(types[i]) or (header[i] and not is_data)]
    note = fact("read.titles", file=name, count=titles)
    return replace(
        table,
        header=tuple(names.positional(len(kept)) if is_data else (header[i] for i in kept)),
        types=tuple(types[i] for i in kept),
        fields=tuple(map(str, kept)),
        warnings=(note,) if titles else (),
        has_layout=True,
    )


def _batch(rows: list[Row]) -> pa.RecordBatch:
    columns = list(zip_longest(*rows)) or [(None,) * len(rows)]
    return pa.record_batch(list(map(from_python, columns)), list(map(str, range(len(columns)))))


def _title_rows(rows: list[Row]) -> int:
    """Rows much emptier than the table, above a row of text that names nearly all of its columns."""
    uses = Counter(i for row in rows for i, value in enumerate(row) if value is not None)
    columns = [i for i, count in uses.items() if 2 * count > max(uses.values())]
    for i, row in enumerate(rows[:MAX_TITLE_ROWS]):
        values = [row[j] for j in columns if j < len(row) and row[j] is not None]
        if len(row) > max(columns, default=0) and 2 * len(values) >= len(columns):
            return i if any(isinstance(value, str) for value in values) else 0
    return 0


def _counts_up(row: Row) -> bool:
    """As the 0, 1, 2... that pandas writes above nameless columns, or a row of years."""
    values = [value for value in row if value is not None]
    if len(values) < 2 or any(type(value) is not int for value in values):
        return False
    return values == list(range(values[0], values[0] + len(values))) and values[0] in (0, *range(1900, 2100))
