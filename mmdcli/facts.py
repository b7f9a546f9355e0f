"""What a run found out, as data. Only `report` turns a fact into words."""

import math
from collections.abc import Mapping
from dataclasses import field
from typing import Any, Generic, TypeVar

from mmdcli.records import record

T = TypeVar("T", covariant=True)


@record
class Fact:
    """A finding, a warning, the reason for a verdict, or any other phrase of a result."""

    kind: str  # such as "shift", or "shift.vectors" for a variant that has words of its own
    columns: tuple[str, ...] = ()
    figures: Mapping[str, Any] = field(default_factory=dict, hash=False)  # counts, shares and names
    examples: Mapping[str, Any] = field(default_factory=dict, hash=False)  # cells, which --hide-rows removes
    drift: bool = False  # this fact alone counts as drift

    @property
    def topic(self) -> str:
        """The kind without its variant, as results give it."""
        return self.kind.partition(".")[0]


@record
class Draft(Generic[T]):
    """A result, or a part of one, that has facts where its words will be."""

    of: type[T]
    fields: Mapping[str, Any]
    examples: Mapping[str, Any]  # the fields that hold cell values; --hide-rows leaves them at their defaults


def fact(
    kind: str, *columns: str, examples: Mapping[str, Any] | None = None, drift: bool = False, **figures: Any
) -> Fact:
    return Fact(kind, columns, figures, examples or {}, drift)


def draft(of: type[T], cells: Mapping[str, Any] | None = None, /, **fields: Any) -> Draft[T]:
    return Draft(of, fields, cells or {})


def rounded(value: float, gap: float = math.inf) -> float:
    """To three digits (four in the thousands), or as many as keep it apart from a value `gap` away."""
    if value == 0:
        return 0.0
    size = math.floor(math.log10(abs(value)))
    digits = 4 if size == 3 else 3
    if 0 < gap < math.inf:
        digits = max(digits, size - math.floor(math.log10(gap)) + 2)
    return float(f"{value:.{min(digits, 17)}g}")
