"""Tell from a file's first rows which of the comma and the point marks fractions."""

import re
from collections.abc import Sequence
from itertools import chain, islice

from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.sources.cells import spelling

COMMA_DECIMAL = re.compile(r"[-+−]?(?:\d*|\d{1,3}(?:[. \xa0\u202f]\d{3})+),\d+(?:[eE][-+]?\d+)?(?: ?[%€])?")
POINT_DECIMAL = re.compile(r"[-+−]?\$?(?:\d*|\d{1,3}(?:,\d{3})+)\.\d+(?:[eE][-+]?\d+)?%?")
MIN_MARKED = 5
_NUMBER = re.compile(spelling.NUMBER)
_EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_HUNDREDS = re.compile(r"(?!100|999)[1-9]\d\d")
_GROUPED = {mark: re.compile(rf"[-+−]?(?:0|[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})*)") for mark in ".,"}


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or COMMA_DECIMAL.fullmatch(cell))


def decimal_mark(columns: Sequence[Sequence[str]], delimiter: str, file: str) -> tuple[str, list[Fact]]:
    """The mark, and a warning where 1.598 could have been read the other way."""
    by_row = chain.from_iterable(zip(*columns, strict=True))
    cells = list(islice((cell for cell in by_row if "," in cell or "." in cell), 2_000))
    doubtful = set(filter(_EITHER.fullmatch, cells))
    commas = sum(1 for cell in cells if cell not in doubtful and COMMA_DECIMAL.fullmatch(cell))
    points = sum(1 for cell in cells if cell not in doubtful and POINT_DECIMAL.fullmatch(cell))
    if commas > points:
        return ",", []
    for mark, other in ((",", "."), (".", ",")) if cells and not points else ():
        for values in (_grouped_values(column, mark) for column in columns):
            if _marks_thousands(values, mark):
                longest = {"number": max(sorted(values), key=len)}
                return other, [fact("read.thousands", examples=longest, file=file, mark=mark)]
    if not points and (example := min((cell for cell in doubtful if "," in cell), default=None)):
        readings = f"{example} could be {example.replace(',', '.')} or {example.replace(',', '')}"
        cure = "Pass --decimal , if the comma marks a fraction, or else --decimal ."
        raise InputError(f"{file}: {readings}. {cure}", [readings])
    for values in (_grouped_values(column, ".") for column in columns):
        pointed = values & doubtful
        if len(pointed) >= MIN_MARKED and (values - pointed or (delimiter == ";" and not points)):
            return ".", [fact("read.fraction", examples={"number": min(pointed)}, file=file)]
    return "," if delimiter == ";" and not doubtful and not points else ".", []


def _grouped_values(column: Sequence[str], mark: str) -> set[str]:
    """Its different values, if all could be whole numbers with this mark between their thousands."""
    values = set(column).difference(spelling.MISSING_NUMBER)
    return values if all(map(_GROUPED[mark].fullmatch, values)) else set()


def _marks_thousands(values: set[str], mark: str) -> bool:
    """1.234.567 is no fraction. And whatever writes 209 without decimals would write 1.400 as 1.4.

    A cap or a stand-in among fractions, such as 4, 100 or -999, is written whole too, so it tells nothing.
    """
    groups = {value.count(mark) for value in values}
    marked = [value for value in values if mark in value]
    padded = len(marked) >= MIN_MARKED and any(value.endswith("0") for value in marked)
    return (len(groups) > 1 and max(groups) > 1) or (padded and any(map(_HUNDREDS.fullmatch, values)))
