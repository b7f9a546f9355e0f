"""The entries of the table of options that only the command line has."""

import re
from collections.abc import Mapping
from typing import Any

from mmdcli.options import OPTIONS
from mmdcli.options.entry import COMMAND_NAMES, EVERY_COMMAND, Option, entries
from mmdcli.options.table import output as out
from mmdcli.options.table import running
from mmdcli.options.values import SWITCH, Value, checked, choice, either
from mmdcli.records import record
from mmdcli.report.formats import OWN_LABELS, supported

FORMATS = supported("test")
FILE = checked(lambda value: isinstance(value, str), "text in quotes", "FILE")


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(FILE.parse, value if isinstance(value, list) else [value]))


def _labels(value: Any) -> tuple[tuple[str, str], ...]:
    texts = (
        [f"{name}={text}" for name, text in value.items()] if isinstance(value, Mapping) else _texts(value)
    )
    if not all(re.fullmatch(r"(?!__)[a-zA-Z_][a-zA-Z0-9_]*=.+", text, re.DOTALL) for text in texts):
        raise ValueError("NAME=VALUE, with a name of letters, digits and underscores")
    labels = dict(text.split("=", 1) for text in texts)
    if len(labels) < len(texts) or labels.keys() & OWN_LABELS:
        raise ValueError(f"a name of its own, as in source=orders: no name twice, nor {either(OWN_LABELS)}")
    return tuple(labels.items())


@record
class Delivery:
    """Where a result goes, and where settings come from."""

    save_to: str | None = out(
        None,
        FILE,
        "build update",
        "The file to write, whole or not at all.",
        helps={"update": "Write to this file, and leave the old one as it is."},
        flags=("--output", "-o"),
        required_by="build",
    )
    force: bool = out(False, SWITCH, "build", "Replace a saved baseline though its periods or log are lost.")
    format: str = out(
        "table",
        choice(*FORMATS),
        EVERY_COMMAND,
        "What to print: {choices}.",
        lacks={name: {*FORMATS} - {*supported(words.split()[0])} for name, words in COMMAND_NAMES.items()},
    )
    json: bool = out(False, SWITCH, EVERY_COMMAND, "Short for --format json.")
    output: tuple[str, ...] = out(
        (),
        Value(_texts, "FILE", gather=list),
        "test run score bandwidth show",
        "Also write the result to this file, whole or not at all. The suffix picks the format.",
        flags=("--output", "-o"),
    )
    plot: str | None = out(
        None,
        FILE,
        "test score bandwidth",
        "Draw the top columns and the witness in a .png or .svg file. Needs the plot extra.",
        helps={
            "score": "Draw the matrix or the ranking in a .png or .svg file. Needs the plot extra.",
            "bandwidth": "Draw the sweep in a .png or .svg file. Needs the plot extra.",
        },
    )
    label: tuple[tuple[str, str], ...] = out(
        (),
        Value(_labels, "NAME=VALUE", gather=list),
        "test run score",
        "Add this label to every Prometheus series, so that two tables' series do not collide.",
    )
    quiet: bool = out(
        False,
        SWITCH,
        "test run build update mute accept",
        "Print only on an error.",
        helps=dict.fromkeys(("test", "run"), "Print only on drift or error. Files are still written."),
        flags=("--quiet", "-q"),
    )
    exit_zero: bool = out(False, SWITCH, "test run", "Exit with 0 on drift too. An error still gives 2.")
    config: str | None = running(
        None, FILE, EVERY_COMMAND, "Read settings from this TOML file, not mmdcli.toml or pyproject.toml."
    )
    no_config: bool = running(False, SWITCH, EVERY_COMMAND.replace(" run", ""), "Read no settings file.")


FLAGS = {name: option for name, option in (entries(Delivery) | OPTIONS).items() if name != "progress"}


def flags_of(command: str) -> list[Option]:
    """In the order of the help."""
    panels = [option.panel for option in OPTIONS.values()]
    taken = [option for option in FLAGS.values() if option.serves(command)]
    return sorted(taken, key=lambda option: panels.index(option.panel))
