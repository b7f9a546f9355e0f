"""The shape of a numeric column in a period's sample: its spread, its tails and the values that it takes."""

from typing import ClassVar

import numpy as np

from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import SAMPLE_ROWS, Past
from mmdcli.metrics.readings import Measure, Readings, each
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.relations import rows_to_rank
from mmdcli.stats.summary import Summary

TAIL = 0.01, 0.1  # a tail is the mean of the values between these shares from an end; the rest may be wild
FEWEST_FOR_TAILS = 20
TAIL_VALUES = 4  # distinct ones; a tail of fewer jumps from one to the next
RECURRING = 0.5  # share of a column's sampled values that must recur, for an unseen one to be news


class Shape(Metric):
    name, two_sample = "shape", False
    kinds: ClassVar = {
        "commonest": Kind("share", 0.12, side=1, near_zero=1),
        "at_highest": Kind("share", 0.15, side=1, relative=True),
        "at_lowest": Kind("share", 0.15, side=1, relative=True, near_zero=1),
        "spread": Kind("log", 0.15),
        "upper_tail": Kind("units", 0.0, 0.4),
        "lower_tail": Kind("units", 0.0, 0.4),
        "whole": Kind("share", 0.15),
        "unseen": Kind("share", 0.25, side=1, relative=True),
    }

    def read(self, table: Summary, past: Past) -> Readings:
        parts = [_shapes(table.sample.take(slice(rows_to_rank(len(self.columns)))))]
        if past.known:
            parts += map(_unseen, self.columns, past.sample.numbers[:, :SAMPLE_ROWS], table.sample.numbers)
            parts.append(_piles(past.sample.take(slice(SAMPLE_ROWS)), table.sample))
        return Readings.beside(parts)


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


def _piles(before: Frame, after: Frame) -> Readings:
    """A cap piles rows up at an end of a column: more than the past had at that value, and others beyond."""
    old, new, parts = before.numbers, after.numbers, []
    rows, known = np.isfinite(new).sum(axis=1), np.maximum(np.isfinite(old).sum(axis=1), 1)
    for kind, sign in (("at_lowest", -1), ("at_highest", 1)):
        end = sign * np.max(sign * new, axis=1, where=np.isfinite(new), initial=-np.inf, keepdims=True)
        more = (new == end).sum(axis=1) - 1 - rows * (old == end).sum(axis=1) / known
        cut_off = (sign * old > sign * end).sum(axis=1) / known
        parts.append(
            Readings.shares(each(kind, after.schema.numeric), np.minimum(more, 2 * rows * cut_off), rows)
        )
    return Readings.beside(parts)


def _unseen(name: str, before: Array, after: Array) -> Readings:
    """Prices, counts and gauges keep to a set of values. After a change of unit they are all new."""
    with np.errstate(over="ignore"):
        before, after = (values[np.isfinite(values)].astype(np.float32) for values in (before, after))
    known, counts = np.unique(before, return_counts=True)
    if not len(known) or (counts == 1).sum() > (1 - RECURRING) * len(before):
        return Readings.of((), 0, 0, 0)
    unseen = known[np.minimum(np.searchsorted(known, after), len(known) - 1)] != after
    # Values beyond the known ones are growth or a new season, which other measures judge.
    inside = (after >= known[0]) & (after <= known[-1])
    return Readings.shares([Measure("unseen", (name,))], (unseen & inside).sum(), inside.sum())
