"""Tell whether a file's first row is data."""

import re
import string
from collections import Counter
from collections.abc import Sequence

from mmdcli.sources.cells import spelling
from mmdcli.sources.csv.marks import is_number

Rows = Sequence[Sequence[str]]
MIN_ROWS = 10  # below it, to show what the columns are like
_TIME = re.compile(spelling.TIME)
_MAY_NAME = re.compile(r"\d|(?:19|20)\d\d(?:[01]\d)?")  # a position, a year or a month


def is_numbers(first: Sequence[str], rest: Rows) -> bool:
    """A row of numbers, unless it is the 0, 1, 2... that pandas writes above nameless columns."""
    cells = [cell for cell in first if cell not in spelling.MISSING_NUMBER]
    if not cells or not all(map(is_number, cells)):
        return False
    counts_up = cells == [str(i) for i in range(len(cells))]
    fractions = any("." in cell for row in rest[:5] for cell in row)
    return not (counts_up and (not first[0] or (len(cells) > 1 and fractions)))


def is_like_the_rest(first: Sequence[str], rest: Rows) -> bool:
    """No cell stands out from its column, and some would be strange names.

    Headers such as `country,2019,2020` or `gene,0.25,0.5` have numbers too, but not ones like those below.
    """
    rest = [row for row in rest if row != first]  # joined files repeat their header
    if len(rest) < MIN_ROWS or _is_lettered(first):
        return False
    numbers, signs, unlike = [], [], 0
    for i, cell in enumerate(first):
        below = [row[i] for row in rest if row[i] not in spelling.MISSING_NUMBER]
        if cell in spelling.MISSING_NUMBER or not below:
            if (len(below) == len(rest) and cell != "\\N") or (
                not below and cell not in spelling.MISSING_NUMBER
            ):
                unlike += 1
        elif 2 * sum(map(_is_value, below)) > len(below):
            if not _is_value(cell):
                return False
            numbers.append(_shape(cell) in set(map(_shape, below)) and not _MAY_NAME.fullmatch(cell))
        else:
            signs.append(cell in below or (_shape(cell) != cell and _shape(cell) in set(map(_shape, below))))
            # Where every label below recurs, one more is unlikely.
            unlike += not signs[-1] and min(Counter(below).values()) > 1
    if not numbers:
        return len(signs) > 1 and all(signs) and not unlike
    return any(signs) or "\\N" in first or (all(numbers) and not unlike and not _is_series(first))


def _is_lettered(cells: Sequence[str]) -> bool:
    """A, B, C name columns, also above grades or answers."""
    return [cell.lower() for cell in cells] == list(string.ascii_lowercase[: len(cells)])


def _is_value(cell: str) -> bool:
    return is_number(cell) or _TIME.fullmatch(cell) is not None


def _shape(cell: str) -> str:
    return re.sub(r"\d", "\0", cell)


def _is_series(cells: Sequence[str]) -> bool:
    """Three or more rising numbers of which each may name a column, such as doses or wavelengths."""
    numbers = [float(cell) for cell in cells if re.fullmatch(spelling.NUMBER, cell)]
    return len(numbers) > 2 and numbers == sorted(set(numbers))
