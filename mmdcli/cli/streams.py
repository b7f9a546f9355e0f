"""Results go to stdout and everything else to stderr. Neither stream can change a verdict."""

import io
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, TextIO

from mmdcli.errors import InputError

if TYPE_CHECKING:
    from mmdcli.results.base import Result


def prepare() -> None:
    """Under PYTHONUNBUFFERED, Python drops the rest of a partial write in silence. A buffer reports it."""
    if sys.stdout is not None and isinstance(sys.stdout.buffer, io.RawIOBase):
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(sys.stdout.buffer), sys.stdout.encoding)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # σ and ² in an ASCII locale


def is_terminal(name: str) -> bool:
    stream = getattr(sys, name)
    return stream is not None and stream.isatty()


def print_result(content: str | bytes) -> None:
    try:
        _write(sys.stdout, content)
    except BrokenPipeError:
        pass  # the reader has what it wanted, and the exit code still gives the verdict
    except OSError as error:
        raise InputError(f"cannot write to standard output: {error.strerror}") from error


def say(label: str, message: str) -> None:
    """One line on stderr. The message may quote users' text, so escape codes are made visible."""
    from mmdcli.report.text import printable

    with suppress(OSError):
        _write(sys.stderr, f"{label}: {printable(message)}\n")


def print_notices(result: "Result", note: str | None) -> None:
    if note is not None:
        say("note", note)
    for warning in result.warnings:
        say("warning", warning)


def _write(stream: TextIO | None, content: str | bytes) -> None:
    if stream is None:  # closed by the shell
        return
    try:
        if isinstance(content, bytes):
            stream.buffer.write(content)
        else:
            stream.write(content)
        stream.flush()
    except OSError:
        # Python flushes again at exit, and would turn a second failure into exit code 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
