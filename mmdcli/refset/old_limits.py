"""What a file of format 1 has in place of a ledger: how far each period lay from the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mmdcli.records import record
from mmdcli.refset.movement import Movement
from mmdcli.refset.periods import pooled, without
from mmdcli.stats.frame import Array, Labels
from mmdcli.stats.relations import Pair, strongest_pairs
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Summary, pooled_sample

REST_ROWS = 4  # sampled from the other periods for each row of the one that is measured


@record
class OldLimits:
    pairs: tuple[Pair, ...]  # whose relation is watched
    past: Movement  # of each period against the rest


def with_usual_range(baseline: Summary, periods: list[Summary]) -> Summary:
    """The baseline with a range that one bad period cannot stretch."""
    low, high = _usual_range(*_extremes(periods))
    return replace(baseline, profile=replace(baseline.profile, low=low, high=high))


def measured(periods: dict[str, Summary], seed: int) -> OldLimits:
    tagged = [
        replace(s, sample=replace(s.sample, periods=Labels(np.zeros(len(s.sample), np.int32), (name,))))
        for name, s in periods.items()
    ]
    whole = pooled(tagged, generator(seed, "history"))
    pairs = strongest_pairs(whole.sample)
    rests = _rests(whole, periods, generator(seed, "history"))
    usual = float(np.median([period.rows for period in periods.values()]))
    past = [
        Movement.of(rest, period, pairs, usual) for rest, period in zip(rests, periods.values(), strict=True)
    ]
    return OldLimits(pairs, Movement.stack(past))


def _rests(whole: Summary, periods: dict[str, Summary], rng: np.random.Generator) -> Iterator[Summary]:
    """For each period, the summary of all the others."""
    summaries, owners = list(periods.values()), whole.sample.periods
    assert owners is not None
    lows, highs = _extremes(summaries)
    codes = {name: code for code, name in enumerate(owners.names)}
    for i, (name, period) in enumerate(periods.items()):
        wanted = max(REST_ROWS * len(period.sample), 256)
        rows = np.flatnonzero(owners.codes != codes.get(name, -1))
        if len(rows) >= wanted // REST_ROWS:
            sample = whole.sample.take(np.roll(rows, -rng.integers(len(rows)))[:wanted])
        else:  # this period is most of the history
            sample = pooled_sample(summaries[:i] + summaries[i + 1 :], wanted, rng)
        usual = _usual_range(np.delete(lows, i, axis=0), np.delete(highs, i, axis=0))
        yield Summary(whole.rows - period.rows, sample, without(whole.profile, period.profile, *usual))


def _extremes(summaries: list[Summary]) -> tuple[Array, Array]:
    return np.array([s.profile.low for s in summaries]), np.array([s.profile.high for s in summaries])


def _usual_range(lows: Array, highs: Array) -> tuple[Array, Array]:
    """From the second lowest to the second highest of the periods' extremes, unless that leaves one value."""
    low, high = np.sort(lows, axis=0), -np.sort(-highs, axis=0)
    trimmed = low[1] < high[1]
    return np.where(trimmed, low[1], low[0]), np.where(trimmed, high[1], high[0])
