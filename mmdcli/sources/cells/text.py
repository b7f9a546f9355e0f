"""A block of text cells, read as numbers, labels, times or lists. A CSV file holds nothing else."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.errors import InputError
from mmdcli.sources.cells import arrow, dates, marks, spelling, times
from mmdcli.sources.cells.hashes import text_hashes
from mmdcli.sources.cells.seen import MAX_EXAMPLES, Seen
from mmdcli.sources.cells.spelling import Spelling
from mmdcli.stats.frame import Array, Labels

CODED = frozenset(["coded", "padded"])
PROBE_ROWS = 16
MANY_LABELS = 4_096  # in a block. More stay packed, since a Python string for each would double a run's time
_STARTS_A_WORD = np.array([chr(byte).isalpha() and byte < 128 and byte not in b"iI" for byte in range(256)])
T = TypeVar("T")


class Lazy(Generic[T]):
    """`cached_property` without its lock, which in Python 3.11 lets one thread at a time convert text."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute

    def __get__(self, instance: Any, owner: type) -> T:
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value


class TextCells:
    """Plain numbers take one cast. Anything else is worked out once for each different value."""

    def __init__(self, array: pa.Array, style: Spelling) -> None:
        self.array, self.style = array, style

    def seen(self, file: str) -> Seen:
        if self._plain is not None:
            numbers = len(self.array) - int(np.count_nonzero(np.isnan(self._plain)))
            traits = CODED if self._has_padding(self._plain) else frozenset()
            if (self._plain >= spelling.LEAST_LONG).any() and arrow.matches(self.array, spelling.LONG).any():
                traits |= {"long"}
            return Seen(
                numbers, traits=traits, nans=int(_nans(self.array).sum()) if numbers < len(self.array) else 0
            )
        _, values, counts = self._distinct
        numeric = ~np.isnan(self._value_numbers)
        bracketed = ~self._blank & np.isin(self._first_bytes, list(b"[{"))
        other = ~numeric & ~self._blank & ~self._matching(spelling.EMPTY_LIST, bracketed)
        timed = self._matching(spelling.TIME, other & np.isin(self._first_bytes, spelling.STARTS_A_TIME))
        listed = self._matching(spelling.LIST, bracketed)
        words = other & ~timed & ~listed
        found = {
            **dict.fromkeys(CODED, self._matching(spelling.PADDED, numeric).any()),
            "long": self._matching(spelling.LONG, self._value_numbers >= spelling.LEAST_LONG).any(),
            "symbols": self._matching(".*[$€£%].*", numeric).any(),
            "country": self._has_countries(),
        }
        examples = arrow.take(
            values, np.r_[np.flatnonzero(words), np.flatnonzero(timed | listed)][:MAX_EXAMPLES]
        ).to_pylist()
        lengths = arrow.values(pc.list_value_length(self._lists))[listed] if listed.any() else np.zeros(0)
        return Seen(
            int(counts[numeric].sum()),
            int(counts[words].sum()),
            int(counts[timed].sum()),
            int(counts[listed].sum()),
            tuple((word, file) for word in dict.fromkeys(map(spelling.label, examples))),
            frozenset([int(lengths.min()), int(lengths.max())] if len(lengths) else []),
            frozenset(trait for trait, holds in found.items() if holds),
            int(counts[self._matching("|".join(spelling.NAN), self._blank)].sum()),
        )

    def missing(self) -> Array:
        if self._plain is not None:
            return np.isnan(self._plain)
        return self._spread(self._among(spelling.MISSING) if self._has_countries() else self._blank, True)

    def numbers(self) -> Array:
        return self._spread(self._value_numbers, np.nan) if self._plain is None else self._plain

    def labels(self, keep_na: bool = True) -> Labels:
        missing = self._among(spelling.MISSING if keep_na else (*spelling.MISSING, "NA"))
        values = self._distinct[1]
        unusual = ~arrow.flags(pc.string_is_ascii(values)) | np.isin(self._first_bytes, spelling.RESPELLED)
        respelled = np.flatnonzero(self._matching(spelling.RESPELLABLE, unusual))
        if len(values) > MANY_LABELS and not len(respelled) and self._all_differ():
            codes = np.where(missing, -1, np.cumsum(~missing) - 1).astype(np.int32)
            return Labels(self._spread(codes, -1), arrow.packed(arrow.take(values, np.flatnonzero(~missing))))
        words = values.to_pylist()
        for i in respelled.tolist():
            words[i] = spelling.label(words[i])
        for i in np.flatnonzero(missing).tolist():
            words[i] = None
        names = Labels.of(words)
        return Labels(self._spread(names.codes, -1), names.names)

    def seconds(self, wall_clock: bool = False) -> Array:
        found = dates.read_dates(values := self._distinct[1])
        seconds = np.where(self._blank, np.nan, found.wall - (0 if wall_clock else found.offset))
        doubtful = np.isnan(seconds) | found.ambiguous | np.isin(found.spelling, dates.UNIX)
        for i in np.flatnonzero(doubtful & ~self._blank).tolist():
            if (value := times.text_seconds(word := values[i].as_py(), wall_clock)) is None:
                raise InputError(
                    f"{word!r} is not a date with the year first or the month in words. "
                    "Write dates as 2024-01-31",
                    [repr(word)],
                )
            seconds[i] = value
        return self._spread(seconds, np.nan)

    def moments(self) -> Array:
        """Seconds, with NaN for what is no date, and a guess where day and month could be swapped."""
        found = dates.read_dates(self._distinct[1])
        return self._spread(found.wall - found.offset, np.nan)

    def hashes(self) -> Array:
        if self._plain is not None:
            return text_hashes(self.array)
        return self._spread(self._value_hashes, 0)

    def without_marks(self) -> "TextCells":
        if self._plain is not None:
            return self
        codes, values, _ = self._distinct
        bare = pc.if_else(arrow.from_flags(self._blank), values, marks.bare_numbers(values))
        values = pa.concat_arrays([bare, arrow.strings([""])])
        return TextCells(
            pa.DictionaryArray.from_arrays(arrow.from_numpy(codes % len(values)), values), self.style
        )

    def vectors(self, width: int) -> Array:
        lengths = arrow.values(pc.list_value_length(self._lists))
        fits = arrow.matches(self._distinct[1], spelling.LIST) & (lengths == width)
        items = arrow.take(self._lists, np.flatnonzero(fits)).flatten()
        vectors = np.full((len(fits) + 1, width), np.nan)
        vectors[np.flatnonzero(fits)] = TextCells(items, Spelling()).numbers().reshape(-1, width)
        return vectors[self._distinct[0]]

    @Lazy
    def _plain(self) -> Array | None:
        """The numbers, if every cell is a plain number or missing."""
        array = self.array
        if not pa.types.is_string(array.type):
            return None
        if self.style.decimal == ",":  # 1.234 is then no plain number, so the marks trade places
            bitmap, offsets, content = array.buffers()
            swapped = pa.py_buffer(bytes(content or b"").translate(bytes.maketrans(b",.", b".,")))
            array = pa.StringArray.from_buffers(len(array), offsets, swapped, bitmap, offset=array.offset)
        # A cast that fails is slow, so a few rows are tried first.
        if _cast(array.slice(0, PROBE_ROWS)) is None or (numbers := _cast(array)) is None:
            blank = pc.is_in(array, arrow.strings(spelling.MISSING_NUMBER + self.style.na))
            array = pc.if_else(blank, pa.nulls(len(array), pa.string()), array)
            if _cast(array.slice(0, PROBE_ROWS)) is None or (numbers := _cast(array)) is None:
                return None
        return without_sentinels(numbers, self.style)

    @Lazy
    def _distinct(self) -> tuple[Array, pa.Array, Array]:
        """Each cell's position among the different values (-1 for null), those values, and their counts."""
        encoded = self.array if pa.types.is_dictionary(self.array.type) else self.array.dictionary_encode()
        codes = arrow.filled(encoded.indices.cast(pa.int32()), -1)
        values = encoded.dictionary.cast(pa.string())
        counts = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
        used = np.flatnonzero((counts > 0) & arrow.valid(values))
        if len(used) < len(values):
            renumbered = np.full(len(values) + 1, -1, np.int32)
            renumbered[used] = np.arange(len(used))
            codes, values, counts = renumbered[codes], arrow.take(values, used), counts[used]
        return codes, pc.utf8_trim_whitespace(values), counts

    @Lazy
    def _written_numbers(self) -> Array:
        """Each different value as a number, read as people write them: 1,234.5 or 1 234,5 or $12 or (7)."""
        values = self._distinct[1]
        numbers = np.full(len(values), np.nan)
        pattern = r"[-+−()$€£0-9.,eE%'’ \x{a0}\x{202f}]+|[+-]?(?i:inf.*)"
        likely = np.flatnonzero(self._matching(pattern, ~_STARTS_A_WORD[self._first_bytes]))
        if len(likely):
            text = pc.replace_substring(arrow.take(values, likely), "−", "-")
            text = pc.replace_substring_regex(text, r"^\((.+)\)$|^(.+)-$", r"-\1\2")
            text = pc.replace_substring_regex(text, r"^([+-]?)[$€£] ?|[ \x{a0}]?[€%]$", r"\1")
            group = rf"[{',' if self.style.decimal == '.' else '.'}'’ \x{{a0}}\x{{202f}}]"
            grouped = rf"^[+-]?[1-9]\d{{0,2}}(?:{group}\d{{3}})+(?:[{self.style.decimal}]\d*)?$"
            bare = pc.replace_substring_regex(text, group, "")
            text = pc.if_else(pc.match_substring_regex(text, grouped), bare, text)
            text = pc.replace_substring(text, self.style.decimal, ".")
            good = np.flatnonzero(arrow.matches(text, spelling.NUMBER))
            numbers[likely[good]] = arrow.values(arrow.take(text, good).cast(pa.float64()))
        return numbers

    @Lazy
    def _value_numbers(self) -> Array:
        return np.where(self._blank, np.nan, self._written_numbers)

    @Lazy
    def _value_hashes(self) -> Array:
        return text_hashes(self._distinct[1])

    @Lazy
    def _blank(self) -> Array:
        return self._among(spelling.MISSING_NUMBER)

    @Lazy
    def _lists(self) -> pa.Array:
        bare = pc.replace_substring(pc.utf8_trim(self._distinct[1], "[]{}, \t\r\n"), ",", " ")
        return pc.ascii_split_whitespace(bare)

    @Lazy
    def _sizes(self) -> Array:
        return np.diff(arrow.text_bytes(self._distinct[1])[0])

    @Lazy
    def _first_bytes(self) -> Array:
        offsets, content = arrow.text_bytes(self._distinct[1])
        return np.append(content, np.uint8(0))[offsets[:-1]] * (self._sizes > 0)

    def _matching(self, pattern: str, among: Array) -> Array:
        """Which of the different values match. A quick screen spares ids and free text most searches."""
        rows, found = np.flatnonzero(among), np.zeros(len(among), bool)
        if len(rows):
            values = self._distinct[1]
            found[rows] = arrow.matches(
                values if len(rows) == len(among) else arrow.take(values, rows), pattern
            )
        return found

    def _among(self, words: tuple[str, ...]) -> Array:
        """Which of the different values are one of these words, or are named by --na."""
        words, found = words + self.style.na, np.zeros(len(self._sizes), bool)
        short = np.flatnonzero(self._sizes <= max(len(word.encode()) for word in words))
        found[short] = arrow.flags(pc.is_in(arrow.take(self._distinct[1], short), arrow.strings(words)))
        return (
            found | np.isin(self._written_numbers, self.style.na_numbers) if self.style.na_numbers else found
        )

    def _spread(self, by_value: Array, null: float) -> Array:
        return np.append(by_value, np.array(null, by_value.dtype))[self._distinct[0]]

    def _all_differ(self) -> bool:
        """Trimming may have made two values one, and a file's own dictionary may list one twice."""
        hashes = np.sort(self._value_hashes)
        return not (hashes[1:] == hashes[:-1]).any()

    def _has_countries(self) -> bool:
        return bool(self._matching(spelling.COUNTRY, ~self._blank & (self._sizes == 2)).any())

    def _has_padding(self, numbers: Array) -> bool:
        """Is there a code such as 007? Only whole numbers that start with a zero need a look."""
        offsets, content = arrow.text_bytes(self.array)
        rows = np.flatnonzero(numbers == np.rint(numbers))
        starts = offsets[rows]
        rows = rows[(content[starts] == ord("0")) & (offsets[rows + 1] > starts + 1)]
        return bool(len(rows) and arrow.matches(arrow.take(self.array, rows), spelling.PADDED).any())


def without_sentinels(numbers: Array, style: Spelling) -> Array:
    if not style.na_numbers:
        return numbers
    sentinels = np.array(style.na_numbers, numbers.dtype if numbers.dtype == np.float32 else float)
    return np.where(np.isin(numbers, sentinels), np.nan, numbers)


def _nans(array: pa.Array) -> Array:
    return arrow.flags(pc.is_in(array, arrow.strings(spelling.NAN)))


def _cast(array: pa.Array) -> Array | None:
    try:
        return arrow.filled(pc.call_function("cast", [array], _TO_FLOAT), np.nan)
    except pa.ArrowInvalid:
        return None


_TO_FLOAT = pc.CastOptions(pa.float64())
