"""The message for a format whose library is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from mmdcli.errors import InputError

LIBRARIES = {
    "excel": "openpyxl",
    "duckdb": "duckdb",
    "postgres": "psycopg[binary]",
    "delta": "deltalake",
    "iceberg": "pyiceberg",
    "store": "obstore",
    "holidays": "holidays",
}


@contextmanager
def needs_extra(extra: str, name: str, kind: str) -> Iterator[None]:
    """To go around the library's import."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f'{name} is {kind}, which needs the {extra} extra. Run: pip install "{LIBRARIES[extra]}"'
        ) from error
