"""Measures by name, and their readings in one or more periods."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, compress, groupby
from typing import NamedTuple

import numpy as np

from mmdcli.findings import Condition, Finding, Segment
from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.stats.state import State

FIGURES = ("value", "spread", "count")
CERTAIN = 1e30  # the count of a reading that no chance could explain


class Measure(NamedTuple):
    kind: str  # one of a metric's `kinds`, or what a family calls its feature
    columns: tuple[str, ...] = ()
    segment: Segment = ()  # only these rows count
    family: str = ""  # of a feature

    @property
    def involved(self) -> tuple[str, ...]:
        return self.columns + tuple(condition.column for condition in self.segment)

    def renamed(self, names: Mapping[str, str]) -> "Measure":
        segment = tuple(one._replace(column=names.get(one.column, one.column)) for one in self.segment)
        return self._replace(columns=tuple(names.get(name, name) for name in self.columns), segment=segment)

    def state(self) -> State:
        """A segment is its conditions' fields end to end, so that a lone label is just [column, label]."""
        segment = [field for condition in self.segment for field in condition]
        segment = segment[:2] if segment[2:] == [None, None] else segment
        return {"kind": self.kind, "columns": self.columns, "segment": segment or None, "family": self.family}

    @staticmethod
    def restore(state: State) -> "Measure":
        fields, size = state["segment"] or (), len(Condition._fields)
        segment = tuple(Condition(*fields[i : i + size]) for i in range(0, len(fields), size))
        return Measure(state["kind"], tuple(state["columns"]), segment, state["family"])


def measure_of(finding: Finding) -> Measure:
    """That which it was read from, but for the label of a share."""
    return Measure(
        finding.measure, finding.columns, finding.segment, finding.family * (finding.family == finding.topic)
    )


def each(kind: str, columns: Iterable[str]) -> list[Measure]:
    return [Measure(kind, (name,)) for name in columns]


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
        parts = parts or [Readings.of((), 0, 0, 0)]
        arrays = (np.hstack(group) for group in zip(*(part.arrays for part in parts), strict=True))
        return Readings(tuple(chain.from_iterable(part.measures for part in parts)), *arrays)

    @staticmethod
    def stack(periods: Sequence["Readings"]) -> "Readings":
        """One after the other, with every measure that any of them has read."""
        runs = [
            Readings(measures, *map(np.vstack, zip(*(period.arrays for period in run), strict=True)))
            for measures, run in groupby(periods, lambda period: period.measures)
        ]
        names = tuple(dict.fromkeys(chain.from_iterable(run.measures for run in runs)))
        arrays = zip(*(run.aligned(names).arrays for run in runs), strict=True)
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

    def filled(self, more: "Readings") -> "Readings":
        """With those of the same period's other readings whose measures it lacks."""
        if not self.measures:
            return more
        return Readings.beside([self, more.where(lambda measure: measure not in self.places)])

    def state(self) -> State:
        names = [measure.state() for measure in self.measures]
        return {"measures": names, **dict(zip(FIGURES, map(_without_copies, self.arrays), strict=True))}

    @staticmethod
    def restore(state: State) -> "Readings":
        names = tuple(map(Measure.restore, state["measures"]))
        return Readings(names, *(state[key]["series"][:, state[key]["of_measure"]] for key in FIGURES))


class Differences(NamedTuple):
    """The same measures of two tables."""

    expected: Readings  # by the baseline
    observed: Readings
    places: Array  # at which each measure looked for its clearest change

    @staticmethod
    def of(expected: Readings, observed: Readings, places: object = 1) -> "Differences":
        places = np.broadcast_to(np.asarray(places, float), len(observed.measures))
        return Differences(expected.aligned(observed.measures), observed, places)

    @staticmethod
    def beside(parts: Sequence["Differences"]) -> "Differences":
        expected = Readings.beside([part.expected for part in parts])
        observed = Readings.beside([part.observed for part in parts])
        return Differences(expected, observed, np.concatenate([[], *(part.places for part in parts)]))


def _without_copies(array: Array) -> State:
    """Many measures have the same row counts, or never a missing value. Each such series is stored once."""
    places: dict[bytes, int] = {}
    of_measure = np.array([places.setdefault(series.tobytes(), len(places)) for series in array.T], np.int32)
    return {"series": array[:, np.unique(of_measure, return_index=True)[1]], "of_measure": of_measure}
