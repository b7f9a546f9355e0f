"""Apply a row filter to a block, and rule out files and row groups without reading them.

As in SQL, a comparison with a missing value is neither true nor false. So each term gives two answers: where
it holds and where it fails.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import partial, reduce
from typing import Any

import numpy as np

from mmdcli.errors import InputError
from mmdcli.records import record
from mmdcli.sources import names
from mmdcli.sources.cells import spelling, times
from mmdcli.sources.cells.text import TextCells
from mmdcli.sources.cells.typed import Cells, NumberCells
from mmdcli.sources.filter import expression
from mmdcli.sources.filter.expression import Compare, IsNull, Junction, Name, Node, Not, Value
from mmdcli.sources.table import ValueRange
from mmdcli.stats.frame import Array

OPERATORS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
EXACT = 2.0**53  # from here on, neighbouring integers share a float
Answer = tuple[Any, Any]
_INTEGER = re.compile(r"[+-]?[0-9]+")
_ONE_SPELLING = re.compile(r"[A-Za-z][A-JL-Za-z0-9_-]*")  # a K may have been written as the kelvin sign


@record
class Filter:
    node: Node
    columns: dict[str, str]  # as written, to the input's name for it

    @staticmethod
    def of(texts: Mapping[str, str | None], columns: Sequence[str], place: str) -> "Filter | None":
        """All of these flags' filters at once."""
        nodes, found = [], {}
        for flag, text in texts.items():
            if text is not None:
                nodes.append(expression.parse(text, flag))
                for name in expression.columns_of(nodes[-1]):
                    try:
                        found[name] = names.find(flag, name, columns, place)
                    except InputError as error:
                        raise InputError(f"{error} Text goes in single quotes.") from None
        return Filter(Junction("and", tuple(nodes)), found) if nodes else None

    def rows(self, cells: Mapping[str, Cells]) -> Array:
        return np.flatnonzero(self.answer(cells)[0])

    def answer(self, cells: Mapping[str, Cells]) -> Answer:
        """The rows where it holds, and those where it fails."""
        return _answer(self.node, partial(self._test, cells))

    def may_match(self, constants: Mapping[str, Cells], bounds: Callable[[str], ValueRange | None]) -> bool:
        """`constants` holds one cell for each column that is the same in all the rows."""

        def possible(term: Compare | IsNull) -> Answer:
            if all(self.columns[name] in constants for name in expression.columns_of(term)):
                return self._test(constants, term)
            return _possible(term, bounds(self.columns[term.column]))

        return bool(_answer(self.node, possible)[0])

    def _test(self, cells: Mapping[str, Cells], term: Compare | IsNull) -> Answer:
        column = cells[self.columns[term.column]]
        missing = column.missing()
        if isinstance(term, IsNull):
            return missing, ~missing
        try:
            if isinstance(term.value, Name):
                other = cells[self.columns[term.value.text]]
                holds, missing = _compare_columns(column, term.operator, other), missing | other.missing()
            else:
                holds = _compare(column, term.operator, term.value)
        except InputError as error:
            raise error.at(f"cannot filter on {term.column}") from error
        return holds, ~holds & ~missing


def _answer(node: Node, test: Callable[[Compare | IsNull], Answer]) -> Answer:
    if isinstance(node, Not):
        return _answer(node.term, test)[::-1]
    if isinstance(node, Junction):
        both, either = (operator.and_, operator.or_) if node.word == "and" else (operator.or_, operator.and_)
        answers = (_answer(term, test) for term in node.terms)
        return reduce(lambda a, b: (both(a[0], b[0]), either(a[1], b[1])), answers)
    return test(node)


def _meaning(value: Value, sign: str) -> tuple[str, Any]:
    """Whether a value is compared as a number, a time or text, whatever the format of the file."""
    if not isinstance(value, str):
        return "number", float(value)
    if re.match(r"\d{4}[-/]\d\d?[-/]\d", value) and times.moment(value):
        return "time", times.text_seconds(value, wall_clock=False)
    if sign != "=" and re.fullmatch(spelling.NUMBER, value):
        return "number", float(value)
    return "text", spelling.label(value.strip())


def _compare(column: Cells, sign: str, value: Value) -> Array:
    kind, meant = _meaning(value, sign)
    compare = OPERATORS[sign]
    if kind == "time":
        when = times.moment(str(value))
        return compare(column.seconds(wall_clock=bool(when and when.tzinfo is None)), meant)
    if (sign != "=" or not isinstance(column, TextCells)) and column.seen("").nature == "dates":
        if (seconds := times.text_seconds(str(value), wall_clock=False)) is None:
            raise InputError(f"it holds dates or times, and {value!r} is not one. Write one as '2024-01-31'")
        return compare(column.seconds(), seconds)
    if kind == "number" and isinstance(column, NumberCells):
        with np.errstate(over="ignore"):  # a float32 column is compared in float32, where 0.1 equals 0.1
            return _compare_numbers(column, sign, value)
    if kind == "number" and not isinstance(value, bool) and not np.isnan(column.numbers()).all():
        return _compare_numbers(column, sign, value)
    labels = column.labels()
    if kind == "number":
        truths = [{"1": True, "0": False}.get(name, spelling.truth(name)) for name in labels.names]
        holds = [truth is not None and compare(truth, meant) for truth in truths]
    else:
        holds = [compare(name, meant) for name in labels.names]
    return np.array([*holds, False])[labels.codes]


def _compare_numbers(left: Cells, sign: str, right: Cells | Value) -> Array:
    """Floats order all numbers but the long integers that round to the same one. Those go by their digits."""
    a, b = left.numbers(), right.numbers() if isinstance(right, Cells) else float(right)
    holds = OPERATORS[sign](a, b)
    if isinstance(right, float) or not len(tied := np.flatnonzero((a == b) & (np.abs(a * 1.0) >= EXACT))):
        return holds
    others = _digits(right, tied) if isinstance(right, Cells) else Decimal(right)
    holds[tied] = OPERATORS[sign](_digits(left, tied), others)
    return holds


def _digits(column: Cells, rows: Array) -> Array:
    labels, numbers = column.labels(), column.numbers()[rows].tolist()
    names = (labels.names[code] for code in labels.codes[rows])
    pairs = zip(names, numbers, strict=True)
    return np.array([Decimal(name if _INTEGER.fullmatch(name) else number) for name, number in pairs], object)


def _compare_columns(left: Cells, sign: str, right: Cells) -> Array:
    natures = {left.seen("").nature, right.seen("").nature}
    if "dates" in natures:
        return OPERATORS[sign](left.seconds(), right.seconds())
    if natures <= {"numbers", "empty"}:
        return _compare_numbers(left, sign, right)
    a, b = (np.array([*labels.names, ""], object)[labels.codes] for labels in (left.labels(), right.labels()))
    return OPERATORS[sign](a, b) & (a != "") & (b != "")


def _possible(term: Compare | IsNull, bounds: ValueRange | None) -> Answer:
    """Whether the term could hold, and whether it could fail, in some row within these bounds."""
    if bounds is None:
        return True, True
    if bounds.kind == "null":
        return isinstance(term, IsNull), False
    if isinstance(term, IsNull):
        return bounds.has_nulls, True
    if isinstance(term.value, Name):
        return True, True
    kind, value = _meaning(term.value, term.operator)
    low, high = bounds.low, bounds.high
    if kind != bounds.kind or (kind == "number" and abs(value) >= EXACT and value in (low, high)):
        return True, True
    if kind == "text":
        # Cells are trimmed and respelled before they are compared, and their bounds are not. So only a
        # beginning counts that has one spelling, and only where no cell can start with a kind of space.
        start = _ONE_SPELLING.match(value)
        if not start or term.operator != "=" or spelling.truth(value) is not None:
            return True, True
        is_plain = " " < low[:1] <= high[:1] <= "~"
        return not is_plain or low[: start.end()] <= start[0] <= high, True
    if term.operator == "=":
        return low <= value <= high, not low == value == high
    ends = [OPERATORS[term.operator](end, value) for end in (low, high)]
    return any(ends), not all(ends)
