"""Ids and keys: their length, their pattern and fixed words, their leading zeros and their last digits."""

import re
from functools import cache
from itertools import compress, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.metrics.watched.values import Measured, Values
from mmdcli.sources.cells import arrow, spelling
from mmdcli.stats.frame import Array
from mmdcli.stats.watch import Tally

CLASSES = {"A": "capitals", "a": "small letters", "9": "digits"}
PLAIN_RUNS = 5  # a value with more runs of one class is a random token, whose runs say nothing
PADDED = r"(?s)\D*0[0-9].*"
AFFIX = re.compile(
    r"[^\W\d_]+(?=[-_/ #]?\d[-_/\d]*$)|[^@\s]+(@[^@\s]+)$"
)  # INV of INV-1042, or a mail domain
COMMON_AFFIX = 0.05  # of the rows; a rarer one is not kept
_CLASS = np.frombuffer(
    bytes(
        ord("A" if c.isupper() else "a" if c.islower() else "9" if c.isdigit() else c)
        for c in map(chr, range(128))
    )
    + b"a" * 128,  # any byte beyond ASCII
    np.uint8,
)


def measure_keys(values: Values) -> Measured:
    codes = measure_codes(values)
    tallies = {**codes.tallies, "pattern": values.tally(_patterns(values))}
    if (affixes := _affixes(values)).counts:
        tallies["affix"] = affixes
    return Measured(tallies, _counting(values) if not tallies["leading_zeros"].counts else frozenset())


def measure_codes(values: Values) -> Measured:
    """What tells that codes such as 01234 went through a numeric type."""
    zeros = values.tally_flags({"padded": values.matching(PADDED)}, by_row=True)
    tallies = {"length": values.tally_numbers(lengths(values.text)), "leading_zeros": zeros}
    if (long := values.matching(spelling.LONG)).any():
        ends = [_ending(word) if is_long else "" for word, is_long in zip(values.words, long, strict=True)]
        tallies["resolution"] = values.tally(ends, long)
    return Measured(tallies)


def _affixes(values: Values) -> Tally:
    found = (AFFIX.match(word) for word in values.words)
    tally = values.tally_each([(one[1] or one[0]).lower()] if one else [] for one in found)
    common = {affix: rows for affix, rows in tally.counts.items() if rows >= COMMON_AFFIX * tally.rows}
    return Tally(tally.rows, tally.units, common)


def _ending(digits: str) -> str:
    """What is left of a long id in a spreadsheet, which may hand it on as a float."""
    rounded = not digits[15:].strip("0") or int(float(f"{float(digits):.15g}")) == int(digits)
    return "rounded to 15 digits" if rounded else "all digits"


def lengths(text: pa.Array) -> Array:
    return arrow.values(pc.utf8_length(text)).astype(float)


def _patterns(values: Values) -> list[str]:
    """Such as `A-9` for ORD-1042, or `x-x-x-x-x of small letters, digits` for a UUID."""
    offsets, content = arrow.text_bytes(values.text)
    classes, first = _CLASS[content[: offsets[-1]]], np.zeros(offsets[-1] + 1, bool)
    first[offsets] = True

    def runs(symbols: Array) -> list[str]:
        kept = first[:-1] | (symbols != np.roll(symbols, 1))
        text, ends = symbols[kept].tobytes().decode(), np.r_[0, np.cumsum(kept)][offsets].tolist()
        return [text[start:stop] for start, stop in pairwise(ends)]

    @cache
    def token(coarse: str, *held: bool) -> str:
        return f"{coarse[:40]} of {', '.join(compress(CLASSES.values(), held))}"

    tokens = np.where(np.isin(classes, list("".join(CLASSES).encode())), np.uint8(ord("x")), classes)
    # Which letters a hexadecimal number has is chance, and in a counter it changes as it grows.
    hexadecimal = values.matching("[0-9a-f]{6,}")
    hexadecimal &= 10 * np.count_nonzero(hexadecimal & ~values.matching("[0-9]+")) > len(hexadecimal)
    return [
        "hexadecimal"
        if is_hex
        else fine
        if len(fine) <= PLAIN_RUNS
        else token(coarse, "A" in fine, "a" in fine, "9" in fine)
        for is_hex, fine, coarse in zip(hexadecimal.tolist(), runs(classes), runs(tokens), strict=True)
    ]


def _counting(values: Values) -> frozenset[str]:
    """Ids that count up grow longer by themselves. Random ones of one length fill their range thinly."""
    if 2 * values.matching(r"\D*(?:\d+\D+){4}.*").sum() >= len(values.words):
        return frozenset()
    digits = pc.replace_substring_regex(values.text, "[^0-9]+", "")
    frames = pc.count_distinct(pc.replace_substring_regex(values.text, "[0-9]+", "9")).as_py()
    numbered = np.flatnonzero(arrow.matches(digits, "[0-9]{1,18}"))
    if 2 * len(numbered) <= len(digits) or frames > max(4, len(digits) // 10):
        return frozenset()
    numbers = arrow.values(arrow.take(digits, numbered).cast(pa.int64()))
    low, high = int(numbers.min()), int(numbers.max())
    dense = high - low < 20 * max(values.different, len(numbers))
    if not dense and high - low > 0.7 * 10 ** len(str(high)):
        return frozenset()
    return frozenset(["counts up", "counts from 0"] if dense and 10 * low < high else ["counts up"])
