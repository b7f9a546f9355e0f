"""What is measured in every period, and the taking of one period's readings."""

from collections.abc import Mapping

import numpy as np

from mmdcli.metrics.features import Fitted
from mmdcli.metrics.invariants import broken, habits
from mmdcli.metrics.moments import Moments, Segment, most_segments, steady_segments
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.metrics.shapes import own_shapes
from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.relations import Pair, relations, strongest_pairs
from mmdcli.stats.state import State
from mmdcli.stats.summary import Summary

MOST_PAIRS, FEWEST_PAIRS = 200, 3
RELATED = 0.25  # weaker relations are the most numerous and the least telling
Sums = tuple[Array, Array]  # of the moments, and of the families' features


@record
class Instruments:
    segments: tuple[Segment, ...] = ()
    pairs: tuple[Pair, ...] = ()  # whose relation is followed
    habits: tuple[Measure, ...] = ()
    families: Fitted | None = None

    def chosen(self, rows: Frame, owners: Array, scale: float) -> "Instruments":
        """With the segments and pairs that this sample of the history suggests. Those in use come first."""
        names = rows.schema.kinds
        segments = [s for s in (*self.segments, *steady_segments(rows, owners, scale)) if s[0] in names]
        strongest = strongest_pairs(rows)[:MOST_PAIRS]
        related = int(np.sum(np.abs(relations(rows.take(slice(4_096)), strongest).value) >= RELATED))
        pairs = [p for p in (*self.pairs, *strongest[: max(related, FEWEST_PAIRS)]) if names.keys() >= set(p)]
        return Instruments(
            tuple(dict.fromkeys(segments))[: most_segments(rows.schema)],
            tuple(dict.fromkeys(pairs))[:MOST_PAIRS],
            habits(rows, pairs[:MOST_PAIRS]),
            self.families,
        )

    def meter(self, rows: Frame) -> "Meter":
        """For a table of which these are some rows. A family needs all the columns that it was fitted on."""
        fits = self.families is not None and self.families.features.schema == rows.schema
        pairs = tuple(pair for pair in self.pairs if rows.schema.kinds.keys() >= set(pair))
        ties = tuple(tie for tie in self.habits if set(rows.schema.numeric) >= set(tie.columns))
        return Meter(Moments.around(rows, self.segments), pairs, ties, self.families if fits else None)

    def state(self) -> State:
        habits, families = [habit.state() for habit in self.habits], self.families and self.families.state()
        return {"segments": self.segments, "pairs": self.pairs, "habits": habits, "families": families}

    @staticmethod
    def restore(state: State, schema: Schema) -> "Instruments":
        return Instruments(
            tuple(map(tuple, state["segments"])),
            tuple(map(tuple, state["pairs"])),
            tuple(map(Measure.restore, state["habits"])),
            state["families"] and Fitted.restore(state["families"], schema),
        )


@record
class Meter:
    moments: Moments
    pairs: tuple[Pair, ...]
    habits: tuple[Measure, ...]
    families: Fitted | None

    def __call__(self, block: Frame) -> dict[str, Sums]:
        """The sums of a block's rows, by period."""
        block = block.select(self.moments.schema)
        assert block.periods is not None
        order = np.argsort(block.periods.codes, kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(block.periods.codes + 1))[:-1])[1:]
        return {
            n: self.sums(block.take(rows))
            for n, rows in zip(block.periods.names, groups, strict=False)
            if len(rows)
        }

    def sums(self, rows: Frame) -> Sums:
        return self.moments.sums(rows), self.families.sums(rows) if self.families else np.zeros(0)

    def readings(self, period: Summary, sums: Sums | None = None) -> Readings:
        """Without the sums of all its rows, those of its sample serve."""
        moments, features = sums or self.sums(period.sample)
        parts = [
            self.moments.readings(moments),
            own_shapes(period, self.pairs),
            broken(period.sample, self.habits),
        ]
        if self.families:
            parts.append(self.families.readings(features, moments[0, 0], period.sample))
        return Readings.beside(parts)


def added(a: Mapping[str, Sums], b: Mapping[str, Sums]) -> dict[str, Sums]:
    return {
        **a,
        **b,
        **{name: (a[name][0] + b[name][0], a[name][1] + b[name][1]) for name in a.keys() & b.keys()},
    }
