"""Numbers with a mark: a detection limit, a unit or a currency before or after, or a trailing flag."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.sources.cells import arrow
from mmdcli.stats.frame import Array

MAX_MARKS = 12
FEW_VALUES = 12  # no more than this, each repeated, are labels: "36 months" and "60 months"
SHARE = 0.9  # of the values that must be numbers, with or without a mark
CURRENCIES = (
    "USD EUR GBP JPY CHF CAD AUD NZD CNY RMB INR SEK NOK DKK PLN CZK HUF BRL MXN ZAR KRW SGD HKD TRY RUB"
)
UNITS = (
    "mg g kg t lb lbs oz mm cm m km mi ft in ml l L ns us ms s min h k K M KB kB MB GB TB W kW kWh V Hz px pt"
)

_BEFORE = r"(?:[<>]=?|[≤≥~≈])? ?(?:[\pL]{0,3}[\p{Sc}]|[\pL]{1,3}\.?)?"
_NUMBER = r"[-+−]?(?:\d[\d,.'’ \x{a0}\x{202f}]*)?[.,]?\d+(?:[eE][-+]?\d+)?"
_AFTER = r"(?:[\pL\p{Sc}%‰°*†#(\[][\pL\p{Sc}%°*†²³/.()\[\] ]{0,11}[23]?)?"
MARKED = rf"(?P<before>{_BEFORE})[ \x{{a0}}]?(?P<number>{_NUMBER})(?P<gap>[ \x{{a0}}]?)(?P<after>{_AFTER})"
_MARKED_IN_ASCII = MARKED.replace(r"\pL", "A-Za-z").replace(r"\p{Sc}", "$")


def pattern_for(text: pa.Array) -> str:
    """Unicode's letters take 15 ms to compile, for each call on each column, so ASCII text does without."""
    return _MARKED_IN_ASCII if pc.all(pc.string_is_ascii(text), min_count=0).as_py() else MARKED


def bare_numbers(text: pa.Array) -> pa.Array:
    """The text without its marks. Other text stays as it is."""
    bare = pc.replace_substring_regex(text, f"^{pattern_for(text)}$", r"\2")
    bare = pc.replace_substring_regex(bare, r"^0+(\d)", r"\1")
    # Marks hide a decimal comma from the reader of a file. With one or two decimals it is plain.
    with_point = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
    return pc.if_else(pc.match_substring_regex(bare, r"^[-+]?[\d.]*,\d\d?$"), with_point, bare)


def split_marks(text: pa.Array) -> tuple[Array, pa.Array]:
    """Which values are a number, and each one's mark, which is empty for a plain number."""
    pattern = pattern_for(text)
    marks = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, f"^{pattern}$", r"\1 \4"))
    return arrow.matches(text, pattern), marks


def are_marked(words: Sequence[str], rows: Array) -> bool:
    """Of a column's different values. Codes such as A12, 85123A or `row 7` are not measurements."""
    text = arrow.strings(words)
    pattern = pattern_for(text)
    if rows[arrow.matches(text, pattern)].sum() < SHARE * rows.sum():
        return False
    parts = [part for part in pc.extract_regex(text, f"^{pattern}$").to_pylist() if part]
    marked = [part for part in parts if part["before"].strip() or part["after"]]
    marks = {(part["before"].strip(), part["after"]) for part in marked}
    if not 0 < len(marks) <= MAX_MARKS:
        return False
    if len(words) <= min(FEW_VALUES, rows.sum() // 2) and 2 * len(marked) > len(parts):
        return False
    fractions = np.mean([re.search(r"[.,]\d", part["number"]) is not None for part in parts]) > 0.3
    return bool(np.mean([_is_mark(part, bool(fractions)) for part in marked]) >= SHARE)


def _is_mark(part: dict[str, str], fractions: bool) -> bool:
    letters = part["before"].lstrip("<>=≤≥~≈ ")
    if letters.rstrip(".").isalpha() and letters.upper() not in CURRENCIES.split():
        return False
    attached = part["after"].isalpha() and not part["gap"]
    return not attached or fractions or part["after"] in (*UNITS.split(), *CURRENCIES.split())
