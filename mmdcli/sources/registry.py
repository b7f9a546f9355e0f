"""The table of the kinds of input. A new kind is one file with its opener, and one line here."""

import re
from typing import NamedTuple


class SourceKind(NamedTuple):
    """An opener takes a `File`, `ReadOptions` and `Sizes`, and gives a `Table`, a list of them, or None."""

    title: str
    opener: str | None  # module:function below mmdcli.sources, imported on first use. None: it is refused
    magic: bytes | None = None  # a regular expression for how such a file begins
    suffixes: tuple[str, ...] = ()  # a folder's files are read only if they have one of these
    schemes: tuple[str, ...] = ()  # the opener gets such a URI whole, as `File.path`
    marker: str | None = None  # a folder with such a file is one table, which the opener gets whole
    has_parts: bool = False  # it takes `file#part`, as `File.part`

    def begins(self, beginning: bytes) -> bool:
        return self.magic is not None and re.match(self.magic, beginning, re.DOTALL) is not None


TEXT = SourceKind(
    "delimited text",
    "csv.delimited:open_delimited",
    suffixes=("", ".csv", ".tsv", ".tab", ".psv", ".txt", ".dat"),
)
# An encrypted file has a length after its mark, which tells it from a header such as PARENT.
PARQUET = SourceKind("Parquet", "parquet:open_parquet", rb"PAR1\x15|PARE...\0", (".parquet", ".parq", ".pq"))
JSON_LINES = SourceKind(
    "JSON Lines",
    "json_lines:open_json_lines",
    rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*(?:"|\}\s)',
    (".jsonl", ".ndjson", ".json"),
)
POSTGRES = SourceKind("PostgreSQL", "postgres:open_postgres", schemes=("postgresql", "postgres"))
DELTA = SourceKind("a Delta Lake table", "delta:open_delta", marker="_delta_log/*")
ICEBERG = SourceKind("an Iceberg table", "iceberg:open_iceberg", marker="metadata/*.metadata.json*")
KINDS = (
    PARQUET,
    JSON_LINES,
    SourceKind(
        "an Arrow file",
        "arrow_ipc:open_arrow",
        rb"ARROW1|FEA1|\xff{4}",
        (".arrow", ".arrows", ".feather", ".ipc"),
    ),
    SourceKind("a NumPy file", "npy:open_npy", rb"\x93NUMPY", (".npy",)),
    SourceKind("an Excel workbook", "excel:open_excel", rb"PK\x03\x04", (".xlsx", ".xlsm"), has_parts=True),
    SourceKind(
        "SQLite",
        "sqlite:open_sqlite",
        rb"SQLite format 3\0",
        (".db", ".sqlite", ".sqlite3"),
        has_parts=True,
    ),
    SourceKind("DuckDB", "duckdb:open_duckdb", rb".{8}DUCK.{0,7}\0", (".duckdb",), has_parts=True),
    POSTGRES,
    DELTA,
    ICEBERG,
    SourceKind("an old or encrypted Excel workbook", None, rb"\xd0\xcf\x11\xe0"),
    SourceKind("compressed with xz", None, rb"\xfd7zXZ"),
    TEXT,
)
MAGIC_BYTES = 64
METADATA_SUFFIXES = (".metadata.json", ".metadata.json.gz")  # of Iceberg


def kind_of(beginning: bytes, suffix: str) -> SourceKind:
    """The content counts for more than the name. An empty file is empty text."""
    if by_content := next((kind for kind in KINDS if kind.begins(beginning)), None):
        return by_content
    by_name = kind_named(suffix) if beginning else None
    is_not_csv = b"\0" in beginning or beginning.lstrip().startswith((b"{", b"["))
    return by_name if by_name and (by_name is PARQUET or is_not_csv) else TEXT


def kind_named(suffix: str) -> SourceKind | None:
    return next((kind for kind in KINDS if suffix in kind.suffixes), None)


def kind_at(scheme: str | None) -> SourceKind | None:
    """The kind that opens such a URI itself. SQLAlchemy adds +driver to a scheme."""
    return next((kind for kind in KINDS if scheme and scheme.partition("+")[0] in kind.schemes), None)
