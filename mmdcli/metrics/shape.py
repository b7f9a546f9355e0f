"""The shape of a numeric column in a period's sample: its spread, its tails and the values that it takes."""

from typing import ClassVar, NamedTuple

import numpy as np

from mmdcli.findings import Finding
from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Measure, Readings, each
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.relations import rows_to_rank
from mmdcli.stats.summary import Summary

TAIL = 0.01, 0.1  # a tail is the mean of the values between these shares from an end; the rest may be wild
FEWEST_FOR_TAILS = 20
TAIL_VALUES = 4  # distinct ones; a tail of fewer jumps from one to the next
PILES = "pile", "pile:end"  # bursts pile rows anywhere, but seldom on the least or greatest value, as caps do
RECURRING = 0.5  # share of a column's sampled values that must recur, for an unseen one to be news


class Shape(Metric):
    name, two_sample, costly = "shape", False, True
    kinds: ClassVar = {
        "commonest": Kind("share", 0.12, side=1, near_zero=1),
        "pile": Kind("gap", 0.12, side=1, tails=24, topic="pile", relative=True),
        "spread": Kind("log", 0.15),
        "upper_tail": Kind("units", 0.0, 0.4),
        "lower_tail": Kind("units", 0.0, 0.4),
        "whole": Kind("share", 0.15, near_zero=1),
        "unseen": Kind("share", 0.25, side=1, relative=True),
    }

    def read(self, table: Summary, past: Past) -> Readings:
        parts = [_shapes(table.sample.take(slice(rows_to_rank(len(self.columns)))))]
        if past.known:
            before, after = _values(past.sample), _values(table.sample)
            unseen, inside = np.array(list(map(_unseen, before, after))).T
            parts.append(Readings.shares(each("unseen", self.columns), unseen, inside))
            rows, piles = list(map(len, after)), list(map(_piles, before, after))
            for kind in PILES:
                parts.append(
                    Readings.of(each(kind, self.columns), [own[kind].gap for own in piles], 0.5, rows)
                )
        return Readings.beside(parts)

    def describe(self, measure: Measure, table: Summary, past: Summary) -> Finding:
        i = self.columns.index(measure.columns[0])
        _, value, before, after = _piles(_values(past.sample)[i], _values(table.sample)[i])[measure.kind]
        shares = {"before": before, "after": after}
        return Finding(
            "pile",
            measure.columns,
            shares,
            {"value": value},
            observed=after,
            expected=before,
            effect=after - before,
        )


def _shapes(sample: Frame) -> Readings:
    names, place = sample.schema.numeric, np.arange(len(sample))
    values = np.sort(
        np.where(np.isfinite(sample.numbers), sample.numbers, np.nan).clip(-1e100, 1e100), axis=1
    )
    count = np.isfinite(values).sum(axis=1)
    rows, known = np.maximum(count, 1), place < count[:, None]

    def at(share: float) -> Array:
        return values[np.arange(len(names)), np.rint(share * (rows - 1)).astype(int)][:, None]

    def mean_and_deviation(x: Array) -> tuple[Array, Array]:
        mean = x.sum(axis=1, where=known) / rows
        return mean, np.sqrt(((x - mean[:, None]) ** 2).sum(axis=1, where=known) / rows)

    starts = np.maximum.accumulate(place * (values != np.roll(values, 1, axis=1)), axis=1)
    repeats = (place - starts).max(axis=1, initial=0)  # of the commonest value
    parts = [Readings.shares(each("whole", names), (values == np.floor(values)).sum(axis=1), count)]
    parts.append(Readings.shares(each("commonest", names), repeats, count))

    enough = count * (count >= FEWEST_FOR_TAILS)
    distance, noise = mean_and_deviation(np.abs(values.clip(at(TAIL[0]), at(1 - TAIL[0])) - at(0.5)))
    with np.errstate(divide="ignore", invalid="ignore"):  # a constant column has no spread to read
        parts.append(
            Readings.of(each("spread", names), np.log(distance), np.fmax(noise / distance, 0.5), enough)
        )
    for kind, (inner, outer) in {"lower_tail": TAIL[::-1], "upper_tail": (1 - TAIL[1], 1 - TAIL[0])}.items():
        low, high = sorted((inner, outer))
        inside = (place >= np.rint(low * (rows - 1))[:, None]) & (
            place <= np.rint(high * (rows - 1))[:, None]
        )
        # A trimmed mean varies as the mean of the values clipped to its ends does, over its share of rows.
        spread = mean_and_deviation(values.clip(at(low), at(high)))[1] / (high - low)
        varied = (inside & (starts == place)).sum(axis=1) >= TAIL_VALUES
        tail = values.sum(axis=1, where=inside) / inside.sum(axis=1)
        parts.append(Readings.of(each(kind, names), tail, np.fmax(spread, 2 * distance), enough * varied))
    return Readings.beside(parts)


class PiledValue(NamedTuple):
    """The one value whose share grew most, as at a cap or a default."""

    gap: float
    value: float
    before: float  # its share of the rows, as is the next
    after: float


def _piles(before: Array, after: Array) -> dict[str, PiledValue]:
    if not (len(before) and len(after)):
        return dict.fromkeys(PILES, PiledValue(np.nan, np.nan, 0, 0))
    starts = np.flatnonzero(np.append(True, after[1:] != after[:-1]))
    values, counts = after[starts], np.diff(starts, append=len(after))
    if counts.max() == 1:
        return dict.fromkeys(PILES, PiledValue(0, np.nan, 0, 0))
    old = (np.searchsorted(before, values, "right") - np.searchsorted(before, values)) / len(before)
    gaps = np.arcsin(np.sqrt((counts - 1) / len(after))) - np.arcsin(np.sqrt(old))
    gaps[values == 0] = 0  # zeros have a measure of their own
    return {
        kind: PiledValue(
            max(gaps[at], 0), float(str(values[at])), float(old[at]), float(counts[at] / len(after))
        )
        for kind, at in zip(PILES, (gaps.argmax(), 0 if gaps[0] > gaps[-1] else -1), strict=True)
    }


def _values(rows: Frame) -> list[Array]:
    """Each column's finite ones, sorted, and as float32, in which a copy may come."""
    with np.errstate(over="ignore"):
        return [own[np.isfinite(own)].astype(np.float32) for own in rows.ordered]


def _unseen(before: Array, after: Array) -> tuple[int, int]:
    """Prices, counts and gauges keep to a set of values. After a change of unit they are all new."""
    apart = np.concatenate([[True], before[1:] != before[:-1], [True]])
    if not len(before) or np.count_nonzero(apart[1:] & apart[:-1]) > (1 - RECURRING) * len(before):
        return 0, 0
    unseen = before[np.minimum(np.searchsorted(before, after), len(before) - 1)] != after
    # Values beyond the known ones are growth or a new season, which other measures judge.
    inside = (after >= before[0]) & (after <= before[-1])
    return int((unseen & inside).sum()), int(inside.sum())
