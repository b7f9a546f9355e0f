"""From the readings that are kept to the series that are forecast."""

from collections import Counter

import numpy as np

from mmdcli.metrics.entities import is_followed, is_own
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.metrics.roster import RECENT
from mmdcli.metrics.table import kind_of
from mmdcli.stats.frame import Array
from mmdcli.verdict.gate.peers import apart_from_common

REGULAR = 0.5  # share of the periods, since its first, in which a measure must have a reading
ONE_VALUE = 0.5  # share of the periods in which a column that marks the period has a single value


def contrasts(readings: Readings, history: Readings | None = None) -> Readings:
    """Each segment's mean and size less the other rows', so that what moves all alike cancels out.

    A batch's entities need the readings of its `history`.
    """
    own, whole = _contrasted(readings)
    value, spread, count = (array.astype(float) for array in readings.arrays)
    n, rest = count[:, own], count[:, whole] - count[:, own]
    odds, apart = n / np.maximum(rest, 1), value[:, own] - value[:, whole]
    variance = (1 + odds) * spread[:, whole] ** 2 - odds * (
        spread[:, own] ** 2 + (1 + odds) * apart**2
    )  # of the rest
    # A segment's few rows may lack the column's wild values, so it is credited with half its spread.
    own_spread = np.maximum(spread[:, own], spread[:, whole] / 2)
    spread[:, own] = np.sqrt(own_spread**2 + odds * np.fmax(variance, 0))
    value[:, own] = np.where(rest > 0, apart * (1 + odds), np.nan)
    return apart_from_common(Readings(readings.measures, value, spread, count), history)


def period_markers(readings: Readings) -> set[str]:
    """Columns such as a month or a season: most periods have one value, and not all the same one.

    Each period is then a single observation, and its next step is no fault.
    """
    found = set()
    for i, measure in enumerate(readings.measures):
        value, spread = readings.value[:, i], readings.spread[:, i]
        if measure.kind == "mean" and not measure.segment:
            single = np.isfinite(value) & (spread <= 1e-9 * np.abs(value)) & (readings.count[:, i] > 1)
        elif measure.kind == "share":
            single = np.isin(value, (0, np.pi / 2)) & (value == np.pi / 2).any()
        else:
            continue
        if not measure.family and single.mean() >= ONE_VALUE and (np.diff(value[single]) != 0).any():
            found.add(measure.columns[0])
    return found


def forecastable(readings: Readings) -> Array:
    """False for the measures of period markers, and those that are read only now and then, or no longer."""
    markers, read = period_markers(readings), np.isfinite(readings.value)
    regular = read.sum(axis=0) >= np.maximum(REGULAR * (len(read) - read.argmax(axis=0)), 1)
    long_unread = np.array([is_followed(m) for m in readings.measures], bool) & ~read[-RECENT:].any(axis=0)
    return (regular & ~long_unread & ~_mere_signs(readings)) & [
        markers.isdisjoint(m.involved)
        or bool(kind_of(m).topic not in ("", "pile", "traded") and not m.segment)
        for m in readings.measures
    ]


def _mere_signs(readings: Readings) -> Array:
    """The negative share of a number that crosses zero says nothing more if every entity is followed."""
    followed = Counter(m.columns for m in readings.measures if is_own(m))
    room = np.array([followed[m.columns] * (m == Measure("negative", m.columns)) for m in readings.measures])
    return ((readings.value > 0).sum(axis=0) > 1) & (room >= readings.count.max(axis=0).clip(1))


def is_contrast(measure: Measure) -> bool:
    return bool(measure.segment) and kind_of(measure).contrasted


def _contrasted(readings: Readings) -> tuple[Array, Array]:
    pairs = [
        (i, readings.places[whole])
        for i, m in enumerate(readings.measures)
        if is_contrast(m) and (whole := Measure(m.kind, m.columns)) in readings.places
    ]
    own, whole = np.array(pairs, int).reshape(-1, 2).T
    return own, whole
