"""Measures that a period's own counts and sample give: shares of odd values, spread, tails and relations."""

from collections.abc import Sequence

import numpy as np

from mmdcli.metrics.readings import Measure, Readings
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.ranks import own_ranks
from mmdcli.stats.relations import Pair, relations, rows_to_rank
from mmdcli.stats.summary import Summary
from mmdcli.stats.watch import AGREEMENT

TAIL = 0.01, 0.1  # a tail is the mean of the values between these shares from an end; the rest may be wild
FEWEST_FOR_TAILS = 20
TAIL_VALUES = 4  # distinct ones; a tail of fewer jumps from one to the next
MOST_REGRESSED = 64  # columns


def own_shapes(period: Summary, pairs: Sequence[Pair]) -> Readings:
    schema, profile, sample = period.schema, period.profile, period.sample
    related = relations(sample, pairs)
    lengths = [np.sqrt(np.einsum("rd,rd->r", v, v, dtype=float)) for v in sample.vectors]
    head = sample.take(slice(rows_to_rank(len(schema.numeric))))
    return Readings.beside(
        [
            Readings.shares(each("missing", schema.names), profile.missing, period.rows),
            Readings.shares(each("infinite", schema.numeric), profile.infinite, period.rows),
            _numbers(head),
            _unexplained(head),
            _agreements(period),
            *(_length(name, values) for name, values in zip(schema.vector, lengths, strict=True)),
            Readings.of(
                [Measure("relation", pair) for pair in pairs],
                related.value,
                related.error * np.sqrt(len(sample)),
                len(sample),
            ),
        ]
    )


def each(kind: str, columns: Sequence[str]) -> list[Measure]:
    return [Measure(kind, (name,)) for name in columns]


def _agreements(period: Summary) -> Readings:
    """Of ids and texts with the labels beside them, which a broken join takes apart."""
    found = {
        Measure("agreement", (name, partner)): tally
        for name, watch in period.profile.watched.items()
        for partner in period.schema.categorical
        if (tally := watch.tallies.get(AGREEMENT + partner))
    }
    return Readings.shares(
        found, [t.counts.get("same", 0) for t in found.values()], [t.rows for t in found.values()]
    )


def _length(name: str, lengths: Array) -> Readings:
    known = lengths[np.isfinite(lengths)]
    mean, spread = (known.mean(), known.std()) if len(known) else (0, 0)
    return Readings.of([Measure("length", (name,))], mean, spread, len(known))


def _unexplained(sample: Frame) -> Readings:
    """√(1 − R²) of each column's ranks on all the others'. A shuffle takes it to 1."""
    names = sample.schema.numeric[:MOST_REGRESSED]
    scores, freedom = np.nan_to_num(own_ranks(sample.numbers[:MOST_REGRESSED])), len(sample) - len(names)
    if len(names) < 3 or freedom < 2 * len(names):
        return Readings.of((), 0, 0, 0)
    sizes = np.sqrt((scores**2).sum(axis=1))
    unit = scores / np.maximum(sizes, 1e-9)[:, None]
    left = 1 / np.linalg.inv(unit @ unit.T + 1e-4 * np.eye(len(names))).diagonal() * len(sample) / freedom
    # A column that is nearly always one value rests on the few rows that differ.
    varied = sizes**2 >= len(sample) / 24
    return Readings.of(each("unexplained", names), np.sqrt(np.minimum(left, 1)), 1.0, freedom * varied)


def _numbers(sample: Frame) -> Readings:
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
    shares = {"zero": values == 0, "negative": values < 0, "whole": values == np.floor(values)}
    parts = [Readings.shares(each(kind, names), hits.sum(axis=1), count) for kind, hits in shares.items()]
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
