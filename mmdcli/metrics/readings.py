"""Measures by name, and their readings in one or more periods."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.stats.joint import JOINT
from mmdcli.stats.state import State

FIGURES = ("value", "spread", "count")


class Measure(NamedTuple):
    kind: str  # one of verdict/gate/kinds.py, or what a family calls its feature
    columns: tuple[str, ...] = ()
    segment: tuple[str, str] | None = None  # a column and a label: only rows that have it count
    family: str = ""  # empty for the gate's own measures

    @property
    def involved(self) -> tuple[str, ...]:
        """Every tested column that it names. An agreement's first is a watched one."""
        return self.columns[self.kind == "agreement" :] + (self.segment or ())[:1]

    def rests_on(self, columns: Collection[str]) -> bool:
        """Whether a change in these columns may move it. A family's features may rest on any column."""
        joint = bool(self.family) or self.kind in (*JOINT, "unexplained")
        return bool(columns) and (joint or any(name in columns for name in self.columns + self.involved))

    def renamed(self, names: Mapping[str, str]) -> "Measure":
        segment = self.segment and (names.get(self.segment[0], self.segment[0]), self.segment[1])
        return self._replace(columns=tuple(names.get(name, name) for name in self.columns), segment=segment)

    def state(self) -> State:
        return {"kind": self.kind, "columns": self.columns, "segment": self.segment, "family": self.family}

    @staticmethod
    def restore(state: State) -> "Measure":
        segment = state["segment"] and tuple(state["segment"])
        return Measure(state["kind"], tuple(state["columns"]), segment, state["family"])


@record
class Readings:
    """Arrays of (periods, measures). Sampling alone moves a value by about spread / √count."""

    measures: tuple[Measure, ...]
    value: Array  # NaN where the period has no such reading
    spread: Array
    count: Array  # rows behind the value

    @staticmethod
    def of(measures: Iterable[Measure], value: object, spread: object, count: object) -> "Readings":
        """Of one period. The figures are arrays with an entry a measure, or one number for all."""
        names = tuple(measures)
        value, spread, count = (np.zeros((1, len(names))) + np.ravel(x) for x in (value, spread, count))  # type: ignore[call-overload]
        known = np.isfinite(value) & np.isfinite(spread) & (count > 0)
        spread, count = (np.where(known, x, 0).clip(0, 1e38).astype(np.float32) for x in (spread, count))
        return Readings(names, np.where(known, value, np.nan), spread, count)

    @staticmethod
    def shares(measures: Iterable[Measure], hits: object, rows: object) -> "Readings":
        """On the arcsine scale, where sampling moves every share alike."""
        share = np.asarray(hits) / np.maximum(np.asarray(rows), 1)
        return Readings.of(measures, np.arcsin(np.sqrt(share.clip(0, 1))), 0.5, rows)

    @staticmethod
    def beside(parts: Sequence["Readings"]) -> "Readings":
        """Other measures of the same periods."""
        arrays = (np.hstack(group) for group in zip(*(part.arrays for part in parts), strict=True))
        return Readings(tuple(chain.from_iterable(part.measures for part in parts)), *arrays)

    @staticmethod
    def stack(periods: Sequence["Readings"]) -> "Readings":
        """One after the other, with every measure that any of them has read."""
        names = tuple(dict.fromkeys(chain.from_iterable(period.measures for period in periods)))
        arrays = zip(*(period.aligned(names).arrays for period in periods), strict=True)
        both = Readings(names, *map(np.vstack, arrays))
        return both.only(np.isfinite(both.value).sum(axis=0) > 0)

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        return self.value, self.spread, self.count

    @cached_property
    def places(self) -> dict[Measure, int]:
        return dict(zip(self.measures, range(len(self.measures)), strict=True))

    def take(self, periods: Array | slice | list[int]) -> "Readings":
        return Readings(self.measures, *(array[periods] for array in self.arrays))

    def only(self, kept: Array) -> "Readings":
        """The measures where `kept` is true."""
        names = tuple(compress(self.measures, kept.tolist()))
        return Readings(names, *(array[:, kept] for array in self.arrays))

    def where(self, wanted: Callable[[Measure], object]) -> "Readings":
        return self.only(np.array([bool(wanted(measure)) for measure in self.measures], bool))

    def aligned(self, measures: tuple[Measure, ...]) -> "Readings":
        """These measures in this order, with no reading for those that are not here."""
        if measures == self.measures:
            return self
        at, blanks = [self.places.get(measure, -1) for measure in measures], (np.nan, 0.0, 0.0)
        padded = (
            np.hstack([array, np.full((len(array), 1), blank, array.dtype)])
            for array, blank in zip(self.arrays, blanks, strict=True)
        )
        return Readings(measures, *(array[:, at] for array in padded))

    def state(self) -> State:
        names = [measure.state() for measure in self.measures]
        return {"measures": names, **dict(zip(FIGURES, map(_without_copies, self.arrays), strict=True))}

    @staticmethod
    def restore(state: State) -> "Readings":
        names = tuple(map(Measure.restore, state["measures"]))
        return Readings(names, *(state[key]["series"][:, state[key]["of_measure"]] for key in FIGURES))


def _without_copies(array: Array) -> State:
    """Many measures have the same row counts, or never a missing value. Each such series is stored once."""
    places: dict[bytes, int] = {}
    of_measure = np.array([places.setdefault(series.tobytes(), len(places)) for series in array.T], np.int32)
    return {"series": array[:, np.unique(of_measure, return_index=True)[1]], "of_measure": of_measure}
