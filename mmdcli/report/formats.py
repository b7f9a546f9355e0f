"""Which formats there are, which command has which, and the one way in to all of them."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from mmdcli.errors import InputError

if TYPE_CHECKING:
    from mmdcli.results.base import Result

# Each module has a `render(result) -> str`, and is imported only when its format is asked for.
_MODULES = {
    "table": "terminal",
    "json": "json",
    "markdown": "markdown",
    "junit": "junit",
    "prometheus": "prometheus",
    "html": "html",
}
_SUFFIXES = {
    ".txt": "table",
    ".json": "json",
    ".md": "markdown",
    ".markdown": "markdown",
    ".xml": "junit",
    ".prom": "prometheus",
    ".html": "html",
    ".htm": "html",
}
_ONLY_FOR = {"junit": ("test", "run"), "prometheus": ("test", "run", "score")}
# Those that Prometheus series have already, and --label may not set.
OWN_LABELS = ("a", "b", "baseline", "column", "family", "file", "method", "rule", "sameness", "table")


def supported(command: str) -> tuple[str, ...]:
    """The formats that a command's result can be written in."""
    return tuple(name for name in _MODULES if command in _ONLY_FOR.get(name, (command,)))


def format_for(path: str | os.PathLike[str]) -> str:
    """The format that a file's suffix asks for."""
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in _SUFFIXES:
        raise InputError(
            f"cannot tell a format from the name {os.fspath(path)}: end it in one of {', '.join(_SUFFIXES)}"
        )
    return _SUFFIXES[suffix]


def render(result: "Result", format: str) -> str:
    """The whole report as text that ends in a newline."""
    choices = supported(result.command)
    if format not in choices:
        raise InputError(f"{result.command} has no {format} report: choose one of {', '.join(choices)}")
    return import_module(f"mmdcli.report.{_MODULES[format]}").render(result)
