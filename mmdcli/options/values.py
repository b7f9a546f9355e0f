"""The kinds of value that options take, each from a Python value or a flag's text."""

import codecs
import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

Progress = Callable[[str, int, int | None], object]
DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}


class Value(NamedTuple):
    parse: Callable[[Any], Any]  # raises ValueError with what the value must be
    metavar: str | None  # its name in the help; None for a switch
    accepts: Any = str  # its type in Python signatures; None for just its choices
    choices: tuple[str, ...] = ()
    gather: Callable[[list[str]], Any] | None = (
        None  # makes one value of a repeated flag's; None forbids that
    )
    plain: Callable[[Any], Any] = lambda value: value  # back to JSON that `parse` accepts
    is_table: bool = False  # an input, which may be an array


def either(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def split_names(text: str) -> list[str]:
    r"""Split at commas. `\,` is a comma inside a name."""
    return [name.replace("\\,", ",").strip() for name in re.split(r"(?<!\\),", text) if name.strip()]


def native(value: Any) -> Any:
    """NumPy scalars and arrays, and pandas indexes, as Python values."""
    return value.tolist() if hasattr(value, "tolist") else value


def items_of(value: Any) -> list[Any]:
    if isinstance(value, str):
        return split_names(value)
    if isinstance(value, set | frozenset):  # their order changes from run to run
        return sorted(map(native, value), key=str)
    return [native(item) for item in value] if isinstance(value, Iterable) else [value]


def _float(value: Any) -> float:
    """NaN, which fails every comparison, for what is not a number."""
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def between(low: float, high: float, wanted: str, metavar: str) -> Value:
    def number(value: Any) -> float:
        if not low < _float(value) < high:
            raise ValueError(wanted)
        return float(value)

    return Value(number, metavar, float)


def whole(low: int, high: float = math.inf) -> Value:
    def number(value: Any) -> int:
        if not (_float(value).is_integer() and low <= float(value) <= high):
            span = f"of {low} or more" if high == math.inf else f"from {low} to {high:,}"
            raise ValueError(f"a whole number {span}")
        # A seed may be too long for a float to hold exactly.
        return int(value) if str(value).strip().isdecimal() else int(float(value))

    return Value(number, "N", int)


def choice(*choices: str) -> Value:
    def word(value: Any) -> str:
        if not isinstance(value, str) or value.lower() not in choices:
            raise ValueError(either(choices))
        return value.lower()

    return Value(word, "NAME", None, choices)


def checked(holds: Callable[[Any], Any], wanted: str, metavar: str | None, accepts: Any = str) -> Value:
    """A value that is taken as it is."""

    def same(value: Any) -> Any:
        if not holds(value):
            raise ValueError(wanted)
        return value

    return Value(same, metavar, accepts)


def _is_name(value: Any) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool)


def _is_table(value: Any) -> bool:
    return value != "" if isinstance(value, str) else not isinstance(value, int | float | bytes)


def _name(value: Any) -> str:
    if not _is_name(value) or not str(value).strip():
        raise ValueError("one column's name")
    return str(value)


def _names(value: Any) -> tuple[str, ...]:
    names = items_of(value)
    if isinstance(value, Mapping | bytes) or not all(map(_is_name, names)):
        raise ValueError("comma-separated text or a list of names")
    return tuple(dict.fromkeys(map(str, names)))


def _columns(value: Any) -> tuple[str, ...]:
    # An unset shell variable would otherwise widen the test to every column.
    if isinstance(value, str) and not split_names(value):
        raise ValueError("one or more names or globs")
    return _names(value)


def _rules(value: Any) -> tuple[str, ...]:
    rules = [value] if isinstance(value, str | Mapping) else items_of(value)
    if not all(isinstance(rule, str) and rule.strip() for rule in rules):
        raise ValueError("a condition such as 'price >= 0', or a list of them")
    return tuple(dict.fromkeys(str(rule).strip() for rule in rules))


def _keys(value: Any) -> tuple[tuple[str, ...], ...]:
    """A list of names is one key, as it is one set of columns everywhere else."""
    items = [value] if isinstance(value, str | Mapping) else items_of(value)
    is_one = items and not isinstance(value, str) and all(map(_is_name, items))
    keys = tuple(dict.fromkeys(map(_names, [items] if is_one else items)))
    if not all(keys):
        raise ValueError("the names of one or more columns")
    return keys


def _bandwidths(value: Any) -> tuple[float, ...]:
    items = items_of(value)
    if [str(item).lower() for item in items] == ["median"]:
        return ()
    if value == "" or not all(0 < _float(item) < math.inf for item in items):
        raise ValueError("median, a positive number or a comma-separated list of them")
    return tuple(map(float, items))


def _share(value: Any) -> float:
    if not 0 <= _float(value) <= 1:
        raise ValueError("a share from 0 to 1, such as 0.01 for 1%")
    return float(value)


def _margin(value: Any) -> float:
    if not 0 <= _float(value) < 1:
        raise ValueError("an effect size between 0 and 1, such as 0.1")
    return float(value)


def _tolerances(value: Any) -> tuple[tuple[str, float], ...]:
    pairs = list(value.items()) if isinstance(value, Mapping) else list(map(_named_effect, items_of(value)))
    if value == "" or not all(str(name).strip() and 0 <= _float(effect) <= 1 for name, effect in pairs):
        raise ValueError("an effect size from 0 to 1, alone or as COLUMN=0.1")
    return tuple({str(name).strip(): float(effect) for name, effect in pairs}.items())


def _named_effect(item: Any) -> tuple[Any, Any]:
    if isinstance(item, list | tuple) and len(item) == 2:
        return item[0], item[1]
    if isinstance(item, str) and "=" in item:
        name, _, effect = item.rpartition("=")
        return name, effect
    return "*", item


def _renames(value: Any) -> tuple[tuple[str, str], ...]:
    r"""`\=` is an equals sign inside a name."""
    items = list(value.items()) if isinstance(value, Mapping) else items_of(value)
    pairs = [
        [part.replace("\\=", "=").strip() for part in re.split(r"(?<!\\)=", item)]
        if isinstance(item, str)
        else item
        for item in items
    ]
    if value == "" or not all(
        isinstance(pair, list | tuple) and len(pair) == 2 and all(_is_name(n) and str(n) for n in pair)
        for pair in pairs
    ):
        raise ValueError("a column's old name and its new one, as in price=unit_price")
    return tuple((str(old), str(new)) for old, new in pairs)


def _delimiter(value: Any) -> str:
    mark = DELIMITER_NAMES.get(value.lower(), value) if isinstance(value, str) else ""
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        raise ValueError("one ASCII character other than a quote or a line break, or the word tab")
    return mark


def _encoding(value: Any) -> str:
    try:
        "".encode(value)  # unlike a look-up, this refuses codecs such as base64 and zip
        return codecs.lookup(value).name
    except (LookupError, TypeError, ValueError):
        raise ValueError("a text encoding such as utf-8, utf-16, cp1252 or latin-1") from None


SWITCH = checked(lambda value: isinstance(value, bool), "true or false", None, bool)
PROBABILITY = between(0, 1, "a number between 0 and 1", "P")
POSITIVE = between(0, math.inf, "a positive number", "X")
COLUMN = Value(_name, "COLUMN", str | int)
NAMES = Value(_names, "COLUMNS", str | Iterable[str | int], gather=",".join, plain=list)
SOME_NAMES = NAMES._replace(parse=_columns)
EXPRESSION = checked(lambda value: isinstance(value, str) and value.strip(), "text that is not empty", "EXPR")
RULES = Value(_rules, "EXPR", str | Iterable[str], gather=list, plain=list)
KEYS = Value(
    _keys,
    "COLUMNS",
    str | Iterable[str | Iterable[str]],
    gather=lambda texts: list(map(split_names, texts)),
    plain=lambda keys: list(map(list, keys)),
)
ZONE = EXPRESSION._replace(metavar="ZONE")
ADDRESS = EXPRESSION._replace(metavar="ADDRESS", choices=("local",))
BANDWIDTHS = Value(_bandwidths, "SIGMA", str | float | Iterable[float], plain=lambda b: list(b) or "median")
SHARE = Value(_share, "X", float)
MARGIN = Value(_margin, "X", float)
TOLERANCES = Value(_tolerances, "X", float | str | Mapping[str, float], gather=",".join, plain=dict)
RENAMES = Value(_renames, "OLD=NEW", str | Mapping[str, str], gather=",".join, plain=dict)
REASON = checked(lambda value: isinstance(value, str), "text", "TEXT")
TABLE = checked(_is_table, "a table: a path, a DataFrame or an array", "FILE", object)._replace(is_table=True)
DELIMITER = Value(_delimiter, "CHAR")
DECIMAL = checked(lambda value: value in (".", ","), "'.' or ','", "CHAR")
ENCODING = Value(_encoding, "NAME")
CALLBACK = checked(callable, "a function of (stage, rows done, total rows)", None, Progress)
