"""When two cells are equal. Only what a side's type or format cannot hold is forgiven."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.columns.pairing import values
from mmdcli.columns.pairing.values import FLOAT_DIGITS, Comparable
from mmdcli.records import record
from mmdcli.sources.cells import arrow, dates, nested, spelling
from mmdcli.sources.cells.text import TextCells
from mmdcli.sources.cells.typed import Cells, ListCells, NestedCells, NumberCells, TimeCells
from mmdcli.stats.frame import Array

ROUNDING = {16: 2.0**-10, 32: 2.0**-23, 64: 1e-14}  # relative, by a float's bits; the last allows for %.15g
WRITTEN_DECIMALS = range(7, 16)  # a number that is cut to so many is the same number
FINE = 1e-3  # rounding that no narrow float explains stays below this, in size and as a share
PRINTED_DIGITS = 17  # that a float64 is written with at most
LARGEST_ID = 2.0**64
_NUMBER = re.compile(spelling.NUMBER)


@record
class Equality:
    """For one column of two tables."""

    kind: str  # number, time, text or nested
    rounding: float  # relative; 0 for integers and decimals
    digits: float  # a number with more is compared by them all
    blanks: tuple[tuple[str, ...], ...]  # for each side, the words that may stand for null

    @staticmethod
    def of(heads: Sequence[Cells], types: Sequence[set[pa.DataType]]) -> "Equality":
        """From each side's first rows, and the types that its files declare, which CSV files do not."""
        declared = {_items(kind) for own in types for kind in own}
        if bits := [kind.bit_width for kind in declared if pa.types.is_floating(kind)]:
            rounding, digits = ROUNDING[min(bits)], np.inf
        elif any(map(arrow.is_number, declared)):
            rounding, digits = 0.0, FLOAT_DIGITS
        else:
            rounding, digits = ROUNDING[64], PRINTED_DIGITS
        countries = any("country" in head.seen("").traits for head in heads)
        # A CSV file is read with null for these words, so they match a null on either side.
        words = () if all(types) else spelling.MISSING
        blanks = tuple(words if own or countries else (*words, "NA") for own in types)
        return Equality(_kind(heads, declared), rounding, digits, blanks)

    def read(self, column: Cells) -> Comparable:
        if isinstance(column, ListCells | NestedCells):
            return values.read_nested(column.array)
        if isinstance(column, TimeCells) and self.kind == "time":
            return values.read_times(column.array)
        if isinstance(column, NumberCells) and self.kind != "text":
            return values.read_numbers(column, column.missing(), self.digits)
        if not isinstance(column, TextCells):
            column = TextCells(column.array.cast(pa.string()), spelling.Spelling())
        nulls = ("",) * any(self.blanks) + column.style.na
        if self.kind not in ("number", "time"):
            text = column.array.cast(pa.string()) if nulls else column.array
            return Comparable.of_text(values.only(text, ~_is_one_of(text, nulls)) if nulls else text)
        missing = column.missing()
        if not any(self.blanks):  # where both sides have types, a word for null is only a word
            missing = ~arrow.valid(column.array) | _is_one_of(column.array.cast(pa.string()), nulls)
        if self.kind == "number":
            return values.read_numbers(column, missing, self.digits)
        return values.read_written_times(column, missing)

    def compare(self, old: Comparable, new: Comparable) -> tuple[Array, Array]:
        """The rows that differ, and those that are equal only by what is forgiven."""
        same_text = ~(old.has_text | new.has_text)
        if not same_text.all():
            same_text |= arrow.flags(pc.equal(old.strings, new.strings))
        unequal = ~same_text | (old.numbers.view(np.uint64) != new.numbers.view(np.uint64))
        forgiven = np.zeros(len(unequal), bool)
        if self.kind == "number":
            rows = np.flatnonzero(unequal & same_text)
            forgiven[rows] = self._close(old.numbers[rows], new.numbers[rows])
        elif self.kind != "time" and unequal.any():
            for own, other, words in zip((old, new), (new, old), self.blanks, strict=True):
                forgiven |= other.missing & _is_one_of(own.strings, words)
        if self.kind == "nested":
            rows = np.flatnonzero(unequal & old.has_text & new.has_text)
            sides = (map(_parsed, arrow.take(side.strings, rows).to_pylist()) for side in (old, new))
            unequal[rows] = [not self._alike(a, b) for a, b in zip(*sides, strict=True)]
        return unequal & ~forgiven, forgiven

    def _close(self, a: Array, b: Array) -> Array:
        """Two integers are never close: they may be ids."""
        if not self.rounding:
            return a == b
        with np.errstate(all="ignore"):
            gap, size = np.abs(a - b), np.minimum(np.abs(a), np.abs(b))
            coarse = (size >= LARGEST_ID) | (self.rounding > ROUNDING[64])
            close = (gap <= self.rounding * size) & np.isfinite(gap) & ((gap < FINE) | coarse)
            rows = np.flatnonzero(~close & (gap <= np.minimum(FINE * size, 10.0 ** -WRITTEN_DECIMALS[0])))
            for decimals in WRITTEN_DECIMALS if len(rows) else ():
                short = (a[rows].round(decimals) == a[rows]) | (b[rows].round(decimals) == b[rows])
                close[rows] |= short & (gap[rows] <= 0.5 * 10.0**-decimals + ROUNDING[64] * size[rows])
        return close & ~((a == np.rint(a)) & (b == np.rint(b)) & (size < LARGEST_ID))

    def _alike(self, a: Any, b: Any) -> bool:
        """Within lists and objects, where the order of fields and a null field count for nothing."""
        if isinstance(a, dict) and isinstance(b, dict):
            return all(self._alike(a.get(name), b.get(name)) for name in a.keys() | b.keys())
        if isinstance(a, list) and isinstance(b, list):
            if len(a) == len(b) and {*map(type, a), *map(type, b)} == {float}:  # vectors, all at once
                x, y = np.array([a, b])
                return bool(((x == y) | np.isnan(x) & np.isnan(y) | self._close(x, y)).all())
            return len(a) == len(b) and all(map(self._alike, a, b))
        if a == b or a is None or b is None:
            return bool(a == b)
        if spelling.label(str(a)) == spelling.label(str(b)):
            return True
        numbers = all(_NUMBER.fullmatch(str(item)) for item in (a, b)) and float in (type(a), type(b))
        return numbers and bool(self._close(np.array([float(a)]), np.array([float(b)]))[0])


def _kind(heads: Sequence[Cells], declared: set[pa.DataType]) -> str:
    """A cell that is not of the kind is compared as text, so a wrong guess hides nothing."""
    texts = [head for head in heads if isinstance(head, TextCells)]
    if any(isinstance(head, ListCells | NestedCells) for head in heads):
        return "nested"
    if any(nested.written_nature(head.labels().names) for head in texts):
        return "nested"
    if any(map(pa.types.is_temporal, declared)):
        return "time"
    if any(arrow.is_number(kind) or pa.types.is_boolean(kind) for kind in declared):
        return "number"
    natures = {head.seen("").nature for head in heads} - {"empty"}
    if natures == {"dates"}:  # where day and month could be swapped on both sides, the text is safer
        unsure = [dates.read_dates(head.array.cast(pa.string())).ambiguous.any() for head in texts]
        return "text" if all(unsure) else "time"
    return (
        "number" if natures <= {"numbers", "booleans"} and not any(map(arrow.is_text, declared)) else "text"
    )


def _items(kind: pa.DataType) -> pa.DataType:
    return _items(kind.value_type) if hasattr(kind, "value_type") else kind


def _is_one_of(text: pa.Array, words: Sequence[str]) -> Array:
    return arrow.flags(pc.is_in(text, arrow.strings(words)))


def _parsed(text: str) -> Any:
    """A number with more digits than a float holds stays text."""

    def number(word: str) -> float | str:
        return word if len(re.sub(r"e.*|\D", "", word.lower()).strip("0")) > PRINTED_DIGITS else float(word)

    try:
        return json.loads(text, parse_float=number)
    except (ValueError, RecursionError):
        return text if (value := nested.parsed(text)) is None else value
