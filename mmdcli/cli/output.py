"""Where a result goes: checked before the work, rendered in full, and only then written."""

import os
import sys
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from mmdcli.cli import streams
from mmdcli.cli.flags import FLAGS, Delivery
from mmdcli.errors import InputError
from mmdcli.files import check_writable, write_whole
from mmdcli.options.entry import COMMAND_NAMES
from mmdcli.options.values import either
from mmdcli.records import record
from mmdcli.report.formats import format_for, render
from mmdcli.results.base import Result

TABLE_SUFFIXES = {".csv", ".tsv", ".parquet", ".pq", ".gz", ".zst"}


@record
class Destination:
    """What a command's function is given."""

    options: dict[str, Any]  # for the API
    flags: Delivery
    note: str | None  # on the settings file
    before_printing: Callable[[], None]
    given: dict[str, Any]  # the flags that were typed
    collect: Callable[[Result, bool], None] | None = None  # takes the result and `alert`, in place of stdout

    def deliver(self, result: Result, *, alert: bool = False) -> None:
        """Write the files and print the result. `alert` overrides --quiet."""
        contents = {path: self._rendered(result, format_for(path), path) for path in self.flags.output}
        if self.flags.plot is not None:
            from mmdcli.report.plots import plot

            contents[self.flags.plot] = plot(result, _suffix(self.flags.plot))
        is_printed = self.collect is None and (alert or not self.flags.quiet)
        printed = self._printed(result) if is_printed else None
        for path, content in contents.items():
            write_whole(path, content)
        self.before_printing()
        if self.collect is not None:
            self.collect(result, alert)
        if printed is None:
            return
        if streams.is_terminal("stdout"):  # notices below the report would push its verdict off the screen
            streams.print_notices(result, self.note)
            streams.print_result(printed)
        else:  # a log or cron's mail is read from the top
            streams.print_result(printed)
            streams.print_notices(result, self.note)

    def _rendered(self, result: Result, format: str, path: str | None = None) -> bytes:
        """For programs, which expect UTF-8 whatever the locale."""
        if format != "prometheus":
            return render(result, format).encode(errors="replace")
        from mmdcli.report import prometheus

        return prometheus.render(result, dict(self.flags.label), path).encode(errors="replace")

    def _printed(self, result: Result) -> str | bytes:
        if self.flags.format != "table":
            return self._rendered(result, self.flags.format)
        from mmdcli.report import terminal

        if not streams.is_terminal("stdout"):  # it is None if the shell closed it
            return terminal.render(result, getattr(sys.stdout, "encoding", None) or "utf-8")
        from rich.console import Console

        console = Console()
        with console.capture() as capture:
            terminal.show(result, console)
        return capture.get()


def check_outputs(command: str, inputs: Sequence[str], flags: Delivery) -> None:
    name, formats = COMMAND_NAMES[command], FLAGS["format"].choices_for(command)
    if flags.format not in formats:
        raise InputError(f"--format must be {either(formats)} for {name}, not {flags.format!r}")
    for path in flags.output:
        check_target(path, inputs)
        if format_for(path) not in formats:
            raise InputError(
                f"cannot write {path}: {name} has no {format_for(path)} report, only {either(formats)}"
            )
    if flags.plot is not None:
        _check_plot(flags.plot, inputs)


def check_target(path: str, inputs: Sequence[str]) -> None:
    if path in ("", "-") or "://" in path:
        raise InputError("an output must be the name of a local file; to print a format, use --format")
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path) or path.endswith(os.sep):
        raise InputError(f"cannot write {path}: it is a folder; name a file in it")
    if not os.path.isdir(folder):
        raise InputError(f"cannot write {path}: there is no folder {folder}; create it first")
    if any(reads(source, path) for source in inputs):
        raise InputError(f"cannot write {path}: it is one of the inputs; choose another name")
    check_writable(path)
    is_device = os.path.exists(path) and not os.path.isfile(path)
    if not os.access(path if is_device else folder, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied; choose another folder")


def check_baseline_target(path: str, inputs: Sequence[str]) -> None:
    if "://" in path:  # it is tried when the writing begins, which is before the work too
        return
    check_target(path, inputs)
    if Path(path).suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"cannot write {path}: a saved baseline is not a table; end its name in .refset")


def reads(source: str, path: str) -> bool:
    """Whether the input `source` is the file at `path`, or takes it in."""
    if not os.path.isfile(path):
        return not os.path.exists(path) and os.path.realpath(source) == os.path.realpath(path)
    if os.path.isdir(source):  # of all outputs only JSON passes for a table, and only if there is no other
        is_inside = Path(path).resolve().is_relative_to(Path(source).resolve()) and _suffix(path) == "json"
        return is_inside and not any(
            file.suffix.lower() in TABLE_SUFFIXES for file in Path(source).rglob("*")
        )
    if source == "-":
        return os.path.samestat(os.fstat(0), os.stat(path))
    if os.path.exists(source):
        return os.path.samefile(source, path)
    if fnmatch(os.path.abspath(path), os.path.abspath(source)):
        return True
    return "#" in source and reads(source.rpartition("#")[0], path)  # a sheet or a table of that file


def _check_plot(path: str, inputs: Sequence[str]) -> None:
    from mmdcli.report.plots import require_matplotlib

    check_target(path, inputs)
    if _suffix(path) not in ("png", "svg"):
        raise InputError(f"cannot draw {path}: end the name of a --plot in .png or .svg")
    require_matplotlib()


def _suffix(path: str) -> str:
    return Path(path).suffix.lower().lstrip(".")
