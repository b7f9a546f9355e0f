"""Finish the message of an error that quotes cells or lists facts."""

from collections.abc import Iterator
from contextlib import contextmanager

from mmdcli.errors import InputError
from mmdcli.report.facts import hidden
from mmdcli.report.sentences import sentences

MOST_CAUSES = 5


@contextmanager
def worded_errors(hide_rows: bool) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = str(error)
        for cell in sorted(error.cells, key=len, reverse=True) if hide_rows else ():
            message = message.replace(cell, "(hidden)")
        if hide_rows:
            message = hidden(message)
        if message == str(error) and not error.causes:
            raise
        if error.causes:
            first, stop, rest = message.partition(". ")
            message = f"{first} ({'; '.join(sentences(error.causes[:MOST_CAUSES], hide_rows))}){stop}{rest}"
        raise InputError(message) from None  # the errors behind it quote the cells too
