"""What a column is and what it is for. `columns/inference/decide.py` decides that, and a refset keeps it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mmdcli.stats.frame import Array, Frame

WATCHED_AS = {
    "id": "id",
    "key": "id",
    "text": "text",
    "dates": "time",
    "ragged": "list",
    "nested": "list",
    "object": "object",
    "map": "map",
    "period": "period",
}
"""The kinds of column that the test leaves out, and what each is watched as."""


class Rounding(NamedTuple):
    """Numbers that lie within rounding of one of these values are that value."""

    values: tuple[float, ...]  # ascending: the first input's
    within: float  # relative
    size: float = 0.0  # of a usual value: a difference that should be 0 keeps the error of its terms

    def snapped(self, numbers: Array) -> Array:
        values = np.array(self.values)
        nearest = values[np.searchsorted(values[1:] / 2 + values[:-1] / 2, numbers)]
        with np.errstate(over="ignore"):
            close = np.abs(numbers - nearest) <= self.within * np.maximum(np.abs(nearest), self.size)
        return np.where(close, nearest, numbers)


class Precision(NamedTuple):
    """How a writer cut its numbers short."""

    places: int
    significant: bool = False  # they are digits in all, and not decimals

    def rounded(self, numbers: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            scale = last_place(numbers, self.places, self.significant)
            rounded = np.rint(numbers * scale) / scale
        return np.where(np.isfinite(rounded), rounded, numbers)


def last_place(numbers: Array, places: Array | int, significant: bool) -> Array:
    """What to multiply numbers by, so that their last written digit is the units."""
    leading = np.floor(np.log10(np.abs(numbers).clip(1e-280))) + 1 if significant else 0
    return np.asarray(10.0 ** (places - leading))


class ColumnSpec(NamedTuple):
    """`role` is `tested`, or `watched` where the kind cannot be tested, or `mismatch` where the inputs hold
    different kinds. The flags and headers give the others: `by`, `group`, `slices`, `nameless`, `unsaved`.
    """

    name: str
    kind: str = ""  # numeric, categorical, vector, or one of WATCHED_AS. Empty if that is not known
    role: str = "tested"
    watched_as: str | None = None  # a tested column may be watched too, such as for its marks

    # How it is read.
    width: int = 1  # of a vector
    source: str = "values"  # or dates or booleans, as numbers; or presence, if no other column can be tested
    marked: bool = False  # without the marks on its numbers, such as < and %
    narrowest: str = "float64"  # rounded to this type, because another input could hold no more
    keep_na: bool = False  # NA is a label
    truth: tuple[str, str] | None = None  # the labels for false and true, however they are spelled

    # These hold for one comparison, and are not saved.
    rounding: Rounding | None = None
    clustered: bool = False  # the rows that share an id are alike in it, and permuted together
    precision: Precision | None = None  # at which rows are hashed, since one input was written with no more

    @property
    def read_as(self) -> str | None:
        """Its kind in a frame, if frames have it."""
        return "categorical" if self.source == "presence" else self.kind if self.role == "tested" else None

    @property
    def conversion(self) -> tuple[object, ...]:
        """Two specs that agree in this give the same frames."""
        spelling = self.source, self.marked, self.keep_na, self.truth
        return self.read_as, self.width, *spelling, self.narrowest, self.rounding

    @property
    def why_left_out(self) -> str | None:
        """The variant of its `ignored` fact. A mismatch is a finding instead."""
        return {"tested": None, "mismatch": None, "watched": self.kind}.get(self.role, self.role)

    def left_out(self, kind: str) -> "ColumnSpec":
        return ColumnSpec(self.name, kind, "watched", WATCHED_AS[kind], marked=self.marked)


Specs = dict[str, ColumnSpec]


def at_precision(frame: Frame, specs: Specs) -> Frame:
    """With its numbers as they are hashed."""
    cut = {i: own for i, name in enumerate(frame.schema.numeric) if (own := specs[name].precision)}
    if not cut:
        return frame
    numbers = [cut[i].rounded(column) if i in cut else column for i, column in enumerate(frame.numbers)]
    return replace(frame, numbers=np.array(numbers))
