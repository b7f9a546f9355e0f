"""A column's cells in a form that two sources share, and that loses nothing which tells two values apart."""

import hashlib
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.sources.cells import arrow, nested, spelling, times
from mmdcli.sources.cells.hashes import LEADING_BYTES, text_hashes
from mmdcli.sources.cells.text import TextCells
from mmdcli.sources.cells.typed import NumberCells
from mmdcli.stats.bins import mix
from mmdcli.stats.frame import Array

MICROSECONDS = 1e6
FLOAT_DIGITS = 15  # that any float64 holds
LARGEST_WHOLE = 2.0**53  # beyond it, a float64 skips integers
_NANOSECONDS = r"(:\d\d\.\d{6})(\d*?)0*(\D.*)?$"


class Comparable(NamedTuple):
    """Each cell is a number, a text, both or neither. Text holds whatever the number cannot."""

    numbers: Array  # float64, with NaN for none. A time is its microseconds since 1970
    text: pa.Array  # strings, a dictionary of them, or of the null type

    @staticmethod
    def of_text(text: pa.Array) -> "Comparable":
        return Comparable(np.full(len(text), np.nan), text)

    @staticmethod
    def of_numbers(numbers: Array, text: pa.Array | None = None) -> "Comparable":
        plain = np.add(numbers, 0.0, dtype=float)  # in which -0 is 0
        plain[np.isnan(plain)] = np.nan  # which has many spellings
        return Comparable(plain, pa.nulls(len(plain)) if text is None else text)

    @property
    def missing(self) -> Array:
        return np.isnan(self.numbers) & ~self.has_text

    @property
    def has_text(self) -> Array:
        return np.zeros(len(self.text), bool) if self.is_textless else arrow.flags(self.text.is_valid())

    @property
    def is_textless(self) -> bool:
        return bool(self.text.null_count == len(self.text))

    @property
    def strings(self) -> pa.Array:
        return self.text.cast(pa.string())

    def take(self, rows: Array) -> "Comparable":
        return Comparable(
            self.numbers[rows], pa.nulls(len(rows)) if self.is_textless else arrow.take(self.text, rows)
        )

    def hashes(self) -> Array:
        bits = self.numbers.view(np.uint64)
        return bits if self.is_textless else bits ^ _hashes(self.text)

    def shown(self, row: int, is_time: bool) -> str | None:
        number, text = float(self.numbers[row]), self.text[row].as_py()
        if np.isnan(number) or (text is not None and not is_time):
            return None if text is None else str(text)
        return shown_time(number, text or "") if is_time else spelling.number_label(number)


def shown_time(microseconds: float, nanoseconds: str = "") -> str:
    """A time within days of the start of 1970 is a time of day, or a duration."""
    stamp = str(np.datetime64(int(np.clip(microseconds, -9e18, 9e18)), "us")).replace("T", " ") + nanoseconds
    return spelling.label(stamp).removeprefix("1970-01-01 ")


def read_numbers(column: NumberCells | TextCells, missing: Array, digits: float) -> Comparable:
    """Long integers keep their text, as do other numbers of over so many `digits`, codes and amounts."""
    numbers = column.numbers()
    if isinstance(column, NumberCells):
        if pa.types.is_floating(column.array.type) or not (np.abs(numbers) >= LARGEST_WHOLE).any():
            return Comparable.of_numbers(numbers)
        column = TextCells(column.array.cast(pa.string()), column.style)
        numbers = column.numbers()
    text = column.array.cast(pa.string())
    if (kept := np.isnan(numbers) & ~missing).any():
        labels = column.labels()
        truths = np.array([*map(spelling.truth, labels.names), None], float)[labels.codes]
        numbers, kept = np.where(kept, truths, numbers), kept & np.isnan(truths)
    offsets, content = arrow.text_bytes(text)
    lengths, written = np.diff(offsets), content[offsets[0] : offsets[-1]].tobytes()
    padded = np.isin(np.append(content, np.uint8(0))[offsets[:-1]], list(b"0+ ")) & (
        numbers == np.rint(numbers)
    )
    kept |= _among(text, padded & (lengths > 1), r" *[0+]\d+ *")
    if any(sign.encode() in written for sign in "$€£%"):
        kept |= arrow.matches(text, ".*[$€£%].*")
    long = _among(text, np.abs(numbers) >= LARGEST_WHOLE, r" *-?\d+ *")
    if digits < np.inf:
        figures = rf" *-?[0.,]*[1-9](?:[.,]?\d){{{digits - 1},}}[.,]?[1-9][0.,]* *"
        long |= _among(text, lengths > digits, figures)
    if long.any():
        numerals = pc.replace_substring(pc.ascii_trim_whitespace(text), column.style.decimal, ".")
        numerals = pc.replace_substring_regex(numerals, r"\.0*$|(\.\d*[1-9])0+$", r"\1")
        text = pc.if_else(arrow.from_flags(long), numerals, text)
    return Comparable.of_numbers(numbers, only(text, kept | long))


def read_times(array: pa.Array) -> Comparable:
    """Of a temporal array. Nanoseconds are kept as text."""
    if getattr(array.type, "unit", None) != "ns":
        return Comparable.of_numbers(np.rint(times.typed_seconds(array, False) * MICROSECONDS))
    whole, rest = np.divmod(arrow.values(array), 1_000)
    text, there = None, arrow.valid(array)
    if (finer := there & (rest > 0)).any():
        text = only(arrow.take(arrow.strings([f"{n:03}".rstrip("0") for n in range(1_000)]), rest), finer)
    return Comparable.of_numbers(np.where(there, whole, np.nan), text)


def read_written_times(column: TextCells, missing: Array) -> Comparable:
    text = only(column.array.cast(pa.string()), ~missing).cast(pa.string())
    for zone in (None, "UTC"):  # Arrow reads ISO 8601 many times faster, but is slow to fail
        with suppress(pa.ArrowInvalid):
            text[:16].cast(kind := pa.timestamp("ns", zone))
            return read_times(text.cast(kind))
    coarse = pc.replace_substring_regex(text, _NANOSECONDS, r"\1\3")
    numbers = np.rint(TextCells(coarse, column.style).moments() * MICROSECONDS)
    finer = arrow.matches(text, r".*:\d\d\.\d{6}\d*[1-9].*") & ~np.isnan(numbers)
    text = pc.if_else(
        arrow.from_flags(finer), pc.replace_substring_regex(text, f"^.*{_NANOSECONDS}", r"\2"), text
    )
    return Comparable.of_numbers(numbers, only(text, finer | np.isnan(numbers)))


def read_nested(array: pa.Array) -> Comparable:
    """As JSON, but for the spelling of numbers that are not finite."""
    if arrow.is_list(array.type) and arrow.is_number(array.type.value_type):
        comma, start, end, nothing = arrow.strings([",", "[", "]", ""])
        items = pc.binary_join(array.cast(pa.list_(pa.string())), comma)
        if items.null_count == array.null_count:  # or some item is null
            return Comparable.of_text(pc.binary_join_element_wise(start, items, end, nothing))
    values = array.to_pylist()
    if pa.types.is_map(array.type):
        values = [None if pairs is None else {str(key): item for key, item in pairs} for pairs in values]
    return Comparable.of_text(pa.array(list(map(nested.written, values)), pa.string()))


def only(text: pa.Array, kept: Array) -> pa.Array:
    """With null in the other rows."""
    if not kept.any():
        return pa.nulls(len(text))
    return text if kept.all() else pc.if_else(arrow.from_flags(kept), text, pa.nulls(len(text), text.type))


def _among(text: pa.Array, likely: Array, pattern: str) -> Array:
    found = np.zeros(len(text), bool)
    if len(rows := np.flatnonzero(likely)):
        found[rows] = arrow.matches(arrow.take(text, rows), pattern)
    return found


def _hashes(text: pa.Array) -> Array:
    """Of every byte, and 0 for null."""
    if pa.types.is_dictionary(text.type):
        codes = arrow.filled(text.indices.cast(pa.int32()), -1)
        return np.append(_hashes(text.dictionary), np.uint64(0))[codes]
    text = text.cast(pa.string())
    hashes, (offsets, content) = text_hashes(text), arrow.text_bytes(text)
    for i in np.flatnonzero(np.diff(offsets) > LEADING_BYTES).tolist():
        whole = hashlib.blake2b(content[offsets[i] : offsets[i + 1]].data, digest_size=8)
        hashes[i] = int.from_bytes(whole.digest())
    return np.where(arrow.valid(text), mix(hashes, 1), np.uint64(0))
