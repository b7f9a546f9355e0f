"""One column of one block, of any Arrow type, read as numbers, labels, times or vectors."""

import hashlib
import re
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.errors import InputError
from mmdcli.sources.cells import arrow, nested, spelling, times
from mmdcli.sources.cells.hashes import text_hashes
from mmdcli.sources.cells.seen import Seen
from mmdcli.sources.cells.spelling import Spelling
from mmdcli.sources.cells.text import TextCells, without_sentinels
from mmdcli.stats.bins import mix
from mmdcli.stats.frame import Array, Labels

LONGEST_TEXT = 4_000  # characters that are kept of a watched value
_NARROW = {pa.float16().id: frozenset(["float16"]), pa.float32().id: frozenset(["float32"])}
_NO_TRAITS = frozenset[str]()
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,19}")


class NumberCells:
    def __init__(self, array: pa.Array, style: Spelling) -> None:
        self._traits, self.style = _float_traits(array.type), style
        self.array = array.cast(pa.float32()) if "float16" in self._traits else array
        self._numbers = without_sentinels(arrow.filled(self.array, np.nan), style)

    def seen(self, file: str) -> Seen:
        rows, missing = len(self._numbers), int(np.count_nonzero(self.missing()))
        gaps = missing and missing > self.array.null_count
        nans = int(np.count_nonzero(np.isnan(arrow.filled(self.array, 0)))) if gaps else 0
        is_long = pa.types.is_integer(self.array.type) and (self._numbers >= spelling.LEAST_LONG).any()
        return Seen(rows - missing, traits=frozenset(["long"]) if is_long else self._traits, nans=nans)

    def missing(self) -> Array:
        return np.isnan(self._numbers)

    def numbers(self) -> Array:
        """In their own type, which may be an integer one."""
        return self._numbers

    def labels(self, keep_na: bool = True) -> Labels:
        present = ~self.missing()
        values, positions = np.unique(arrow.values(self.array)[present], return_inverse=True)
        exact = [float(str(value)) for value in values] if values.dtype == np.float32 else values.tolist()
        codes = np.full(len(present), -1, np.int32)
        codes[present] = positions
        return Labels(codes, tuple(map(spelling.number_label, exact)))

    def seconds(self, wall_clock: bool = False) -> Array:
        labels = self.labels()  # 20240131 is a date; other numbers get the message that text gets
        seconds = TextCells(arrow.strings(labels.names), self.style).seconds(wall_clock)
        return np.append(seconds, np.nan)[labels.codes]

    def vectors(self, width: int) -> Array:
        return np.full((len(self.array), width), np.nan)


class TimeCells:
    def __init__(self, array: pa.Array) -> None:
        self.array = times.in_known_zone(array)

    def seen(self, file: str) -> Seen:
        return Seen(times=len(self.array) - self.array.null_count)

    def missing(self) -> Array:
        return ~arrow.valid(self.array)

    def numbers(self) -> Array:
        return np.full(len(self.array), np.nan)

    def labels(self, keep_na: bool = True) -> Labels:
        """The same labels as their CSV copy gets."""
        encoded = self.array.dictionary_encode()
        names = tuple(map(spelling.label, times.as_text(encoded.dictionary)))
        return Labels(arrow.filled(encoded.indices, -1), names)

    def seconds(self, wall_clock: bool = False) -> Array:
        return times.typed_seconds(self.array, wall_clock)

    def vectors(self, width: int) -> Array:
        return np.full((len(self.array), width), np.nan)


class ListCells:
    def __init__(self, array: pa.Array) -> None:
        self.array = array
        self._lengths = arrow.filled(pc.list_value_length(array), 0)  # an empty list is a missing one

    def seen(self, file: str) -> Seen:
        lengths = self._lengths[self._lengths > 0]
        widths = frozenset([int(lengths.min()), int(lengths.max())] if len(lengths) else [])
        return Seen(lists=len(lengths), widths=widths, traits=_float_traits(self.array.type.value_type))

    def missing(self) -> Array:
        return self._lengths == 0

    def numbers(self) -> Array:
        return np.full(len(self.array), np.nan)

    def labels(self, keep_na: bool = True) -> Labels:
        return Labels.of([str(items) if items else None for items in self.array.to_pylist()])

    def seconds(self, wall_clock: bool = False) -> Array:
        raise InputError("lists are not dates")

    def vectors(self, width: int) -> Array:
        fits = np.flatnonzero(self._lengths == width)
        lists = self.array if len(fits) == len(self.array) else arrow.take(self.array, fits)
        items = cells(lists.flatten(), Spelling()).numbers().reshape(-1, width)
        items = items.astype(np.float32 if items.dtype == np.float32 else np.float64, copy=False)
        if len(fits) == len(self.array):
            return items
        vectors = np.full((len(self.array), width), np.nan, items.dtype)
        vectors[fits] = items
        return vectors


class NestedCells:
    """Structs, maps, and lists of anything but numbers."""

    def __init__(self, array: pa.Array) -> None:
        self.array = array

    def seen(self, file: str) -> Seen:
        objects = pa.types.is_struct(self.array.type) or pa.types.is_map(self.array.type)
        traits = frozenset(["nested", "objects"] if objects else ["nested"])
        return Seen(words=len(self.array) - self.array.null_count, traits=traits)

    def missing(self) -> Array:
        return arrow.flags(self.array.is_null())

    def labels(self, keep_na: bool = True) -> Labels:
        return Labels.of(list(map(nested.written, nested.python_values(self.array))))

    def numbers(self) -> Array:
        raise InputError(
            f"its type is {self.array.type}, where plain values are needed", [str(self.array.type)]
        )

    def seconds(self, wall_clock: bool = False) -> Array:
        return self.numbers()

    def vectors(self, width: int) -> Array:
        return self.numbers()


Cells = NumberCells | TextCells | TimeCells | ListCells | NestedCells


def cells(array: pa.Array, style: Spelling) -> Cells:
    kind = array.type
    if kind.id in arrow.NUMBER_DTYPES:
        return NumberCells(array, style)
    if pa.types.is_string(kind):
        return TextCells(array, style)
    if pa.types.is_dictionary(kind):
        is_text = arrow.is_text(kind.value_type)
        return TextCells(array, style) if is_text else cells(array.dictionary_decode(), style)
    if kind == pa.uuid():
        return TextCells(arrow.strings([str(value or "") for value in array.to_pylist()]), style)
    if pa.types.is_interval(kind):
        return TimeCells(times.as_durations(array))
    if isinstance(array, pa.ExtensionArray):
        return cells(array.storage, style)
    if is_nested(kind):
        return NestedCells(array)
    if pa.types.is_temporal(kind):
        return TimeCells(array)
    if arrow.is_list(kind):
        return ListCells(array)
    if pa.types.is_null(kind):
        return NumberCells(array.cast(pa.float64()), style)
    try:  # decimals too: Arrow's direct cast to float can round differently from reading their digits
        return TextCells(array.cast(pa.string()), style)
    except pa.ArrowInvalid:  # bytes that are not text
        as_hex = [value.hex() if value else "" for value in array.to_pylist()]
        return TextCells(arrow.strings(as_hex), style)


def written_labels(column: Cells) -> Labels:
    """The values as a CSV file would hold them, so that a watched column is measured alike in any format."""
    array = column.array
    if isinstance(column, ListCells):
        column = NestedCells(array)
    elif isinstance(column, TimeCells) and pa.types.is_duration(array.type):
        return Labels.of(
            [None if np.isnan(s) else str(timedelta(seconds=s)) for s in column.seconds().tolist()]
        )
    elif isinstance(column, TimeCells):
        column = TextCells(array.cast(pa.string()), Spelling())
    labels = column.labels(keep_na=False)
    if max(map(len, labels.names), default=0) <= LONGEST_TEXT:
        return labels
    names = Labels.of([name if name[0] in "[{" else name[:LONGEST_TEXT] for name in labels.names])
    return Labels(np.append(names.codes, np.int32(-1))[labels.codes], names.names)


def absent(column: Cells) -> Array:
    """As `missing`, but that an empty list is there."""
    return ~arrow.valid(column.array) if isinstance(column, ListCells) else column.missing()


def value_hashes(column: Cells) -> Array:
    """Equal for equal values. Lists and objects all have one."""
    if isinstance(column, TextCells):
        return column.hashes()
    if isinstance(column, NumberCells):
        return text_hashes(column.array.cast(pa.string()))
    return mix(
        arrow.values(column.array) if isinstance(column, TimeCells) else np.zeros(len(column.array)), 0
    )


def without_marks(column: Cells) -> Cells:
    return column.without_marks() if isinstance(column, TextCells) else column


def is_nested(kind: pa.DataType) -> bool:
    """A type that holds more than one value, other than a list of numbers."""
    kind = getattr(kind, "storage_type", kind)
    if arrow.is_list(kind):
        return not (arrow.is_number(kind.value_type) or pa.types.is_null(kind.value_type))
    return bool(pa.types.is_nested(kind))


def group_hashes(column: Cells, row_keys: Array) -> Array:
    """The same for a value in any format and process. A row with no value is a group of its own."""
    if isinstance(column, NumberCells) and pa.types.is_integer(column.array.type):
        hashes = mix(arrow.values(column.array), 0)
    else:
        labels = column.labels()
        hashes = mix(np.array([*map(_as_integer, labels.names), 0], np.uint64), 0)[labels.codes]
    return np.where(column.missing(), row_keys, hashes)


def _as_integer(name: str) -> int:
    if _INTEGER.fullmatch(name):
        return int(name) % 2**64
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest())


def _float_traits(kind: pa.DataType) -> frozenset[str]:
    return _NARROW.get(kind.id, _NO_TRAITS)
