"""How numbers, dates, booleans and missing values are written as text."""

import re
import unicodedata
from functools import cached_property

from mmdcli.records import record

MISSING = ("", "N/A", "n/a", "NaN", "nan", "NULL", "null", "Null", "#N/A", "<NA>", "NaT", "\\N")
# These are real labels too: Namibia, "none of the above".
MISSING_NUMBER = (*MISSING, "NA", "na", "None", "none", "NAN", "-nan", "-NaN")

NAN = ("NaN", "nan", "NAN", "-nan", "-NaN")

TRUE = ("true", "t", "yes", "y")
FALSE = ("false", "f", "no", "n")

NUMBER = r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))"
PADDED = r"0[0-9]+"
LONG = r"[1-9][0-9]{15,39}"  # more digits than a spreadsheet keeps
LEAST_LONG = 10**15
COUNTRY = r"[A-Z]{2}"
_ITEMS = rf"[\s,]*(?:(?:{NUMBER}|nan|NaN|null|NULL|None)[\s,]*)+"
LIST = rf"\[{_ITEMS}\]|\{{{_ITEMS}\}}"  # the second is PostgreSQL's
EMPTY_LIST = r"\[\s*\]|\{\}"

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?i:r?uary|ch|il|e|y|ust|t|(?:t?em|o)ber)?\.?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?"
_DATE = "|".join(
    [
        r"[12]\d{3}[-/.][01]?\d[-/.][0-3]?\d",
        r"[0-3]?\d[-/.][0-3]?\d[-/.][12]\d{3}",
        r"[0-3]?\d/[0-3]?\d/\d\d",
        rf"(?:[A-Z][a-z]+,? )?(?:[0-3]?\d[- ]{_MONTH}[- ]|{_MONTH} [0-3]?\d,? )\d\d(?:\d\d)?",
    ]
)
_WHOLE_MONTH = rf"{_MONTH}(?:-\d\d|[- ][12]\d{{3}})|(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
_ELAPSED = rf"(?:[-+]?\d+ (?:year|mon|month|day)s?,? )*(?:[-+]?{_CLOCK}|[-+]?\d+:\d\d:\d\d(?:\.\d+)?)"
_ISO_DURATION = r"P(?:\d+Y)?(?:\d+M)?(?:-?\d+D)?T(?:\d+H)?(?:\d+M)?\d+(?:\.\d+)?S"
TIME = rf"(?:{_DATE})(?:(?:T|,? ){_CLOCK})?|{_WHOLE_MONTH}|{_ELAPSED}|{_ISO_DURATION}"
STARTS_A_TIME = tuple(b"+-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZjfmasond")

RESPELLED = tuple(b"TF-0123456789")  # `label` changes ASCII text only if it starts with one of these
# It changes no text but this.
RESPELLABLE = r"(?s:True|TRUE|False|FALSE|.*[^[:ascii:]].*|.*\.0+|\d{4}-\d\d-\d\d[T ].*)"
_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_STAMP = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d)?")


@record
class Spelling:
    """What differs from one file to the next."""

    decimal: str = "."
    na: tuple[str, ...] = ()

    @cached_property
    def na_numbers(self) -> list[float]:
        """Sentinels such as -999."""
        words = (word.replace(self.decimal, ".") for word in self.na)
        return [float(word) for word in words if re.fullmatch(NUMBER, word)]


def label(text: str) -> str:
    """One name for what formats write differently: 7.0 is 7, TRUE is true, and a midnight is its date."""
    if text in ("True", "TRUE", "False", "FALSE"):
        return text.lower()
    if not text.isascii():  # macOS splits accents off, and web pages use no-break spaces
        return unicodedata.normalize("NFC", text).replace("\xa0", " ")
    if len(text) >= 19 and (stamp := _STAMP.fullmatch(text)):
        day, clock, fraction, zone = stamp.groups("")
        time = clock + fraction.rstrip("0").rstrip(".") + zone.replace("Z", "+00:00")
        return day if time == "00:00:00" else f"{day} {time}"
    whole = _WHOLE.fullmatch(text) if text.endswith("0") else None
    return whole[1] if whole else text


def number_label(number: float) -> str:
    return str(int(number)) if isinstance(number, float) and number.is_integer() else str(number)


def truth(text: str) -> bool | None:
    word = text.lower()
    return True if word in TRUE else False if word in FALSE else None
