"""Names and numbers as a person reads them, the same in every format."""

import unicodedata
from array import array
from collections.abc import Iterable
from datetime import datetime, timedelta

from mmdcli.facts import rounded

_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling of Persian words and of emoji


class Timestamp(float):
    """Seconds since 1970, which print as a time in UTC."""

    def __str__(self) -> str:
        return str(datetime(1970, 1, 1) + timedelta(seconds=round(self))).removesuffix(" 00:00:00")


def printable(text: object) -> str:
    r"""One line with nothing in it that a terminal or an XML parser acts on: ESC becomes `\x1b`."""
    line = str(text)
    return line if line.isprintable() else "".join(map(_visible, line))


def _visible(char: str) -> str:
    if char.isprintable() or char in _JOINERS or unicodedata.category(char) == "Zs":
        return char
    return char.encode("unicode_escape").decode("ascii")


def shorten(text: str, most: int) -> str:
    """Cut from the middle, because long names and paths tend to differ at their ends."""
    if len(text) <= most:
        return text
    tail = (most - 1) // 2
    return text[: most - 1 - tail] + "…" + text[len(text) - tail :]


def distinct(names: Iterable[str]) -> list[str]:
    """Printable names, no two alike: a repeat gets a number."""
    taken: dict[str, None] = {}
    for name in map(printable, names):
        unique, copy = name, 1
        while unique in taken:
            copy += 1
            unique = f"{name} ({copy})"
        taken[unique] = None
    return list(taken)


def label(name: str) -> str:
    """A label short enough for a sentence."""
    short = name if len(name) <= 40 else name[:39] + "…"
    return short if name and name == name.strip() else f'"{short}"'


def figure(value: float) -> str:
    """Every digit of a value that is rounded already: 1,403 or 0.025 or 1.5e-12."""
    if isinstance(value, Timestamp):
        return str(value)
    if 1e15 <= abs(value) < 1e20 and float(f"{value:.15g}") != value:  # a 64-bit integer needs them all
        return f"{value:,.0f}"
    if abs(value) < 1e15 and float(f"{value:.15g}") != value == _single(value):  # of a float32 column
        value = next(short for n in range(1, 10) if _single(short := float(f"{value:.{n}g}")) == value)
    return f"{value + 0.0:,.15g}"


def _single(value: float) -> float:
    return array("f", [value])[0]


def span(low: float, high: float) -> str:
    """From one value to another. Whole numbers keep all their digits."""
    if isinstance(low, Timestamp):
        return f"{low} to {high}"
    ends = (end if end.is_integer() and abs(end) < 1e15 else rounded(end, high - low) for end in (low, high))
    return " to ".join(map(figure, ends))


def number(value: float | None, digits: int = 4) -> str:
    """A figure to a few significant digits, but with all of an everyday number's whole part."""
    if value is None:
        return "n/a"
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.{digits}g}"  # adding zero turns -0 into 0


def p_value(value: float | None) -> str:
    return number(value, 3)


def effect(value: float | None) -> str:
    """On the scale of `--tolerance`."""
    return "" if value is None else f"{value:.3f}"


def percent(share: float) -> str:
    """To two digits, but never 0% or 100% by rounding, since "none" and "all" are findings of their own."""
    if share >= 0.995:
        return f"{min(100 * share, 99.9):.1f}%" if share < 1 - 1e-12 else f"{share:,.0%}"
    return f"{float(f'{100 * share:.2g}'):.12f}".rstrip("0").rstrip(".") + "%"


def change(before: float, after: float) -> str:
    return f"{percent(before)} → {percent(after)}"


def share_change(before: float, after: float) -> str:
    """In per cent, with enough decimals to tell the two apart, and never 0% or 100% by rounding."""
    for decimals in range(7):
        shown = [round(100 * share, decimals) for share in (before, after)]
        blurred = any(
            0 < share < 1 and value in (0, 100) for share, value in zip((before, after), shown, strict=True)
        )
        if not blurred and abs(after - before) >= 0.03 / 10**decimals:
            break
    return f"{shown[0]:g}% → {shown[1]:g}%"


def cell(value: float | str | None) -> str:
    """A value from a row, in the form that a search of the file is likeliest to find."""
    if value is None:
        return "null"
    if isinstance(value, str | Timestamp):
        return str(value)
    return f"{value:.15g}" if 1e6 <= abs(value) < 1e15 else f"{value:.6g}"


def count(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"
