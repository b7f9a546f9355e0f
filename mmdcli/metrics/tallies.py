"""What the metrics of watched columns share. Each measure is read where two tallies differ most."""

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mmdcli.findings import Finding
from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Differences, Measure, Readings
from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import chance_of_shares
from mmdcli.stats.summary import Summary
from mmdcli.stats.watch import Tally, Watch

DAY = 86_400
FOLD = 3.0  # a rare level that grows or shrinks so many times has changed, however few its rows


class WatchedPair(NamedTuple):
    before: Watch
    after: Watch
    measure: str  # what follows a colon in it is a column or a field

    def tallies(self, measure: str | None = None) -> tuple[Tally, Tally] | None:
        """None unless both sides have some rows."""
        old, new = (side.tallies.get(measure or self.measure) for side in (self.before, self.after))
        return (old, new) if old and new and old.rows and new.rows else None


@record
class Change:
    before: float  # a share of the rows, as is the next
    after: float
    units: tuple[float, float]  # the independent rows behind each
    places: float  # that were looked at
    figures: Mapping[str, Any] = field(default_factory=dict)
    examples: Mapping[str, Any] = field(default_factory=dict)

    @property
    def chance(self) -> float:
        return float(self.places * chance_of_shares(self.before, self.units[0], self.after, self.units[1]))


class Rule(NamedTuple):
    clearest: Callable[[WatchedPair], Change | None]  # None where nothing moved by enough to matter
    floor: float = 0.15  # of its `Kind`: what happens now and then comes in bursts that no history foresees


def matters(before: Array, after: Array, floor: float, least: float) -> Array:
    """Real exports differ a little. A share must move by `floor`, or manifold and by more than `least`."""
    gap, manifold = np.abs(after - before), np.maximum(before, after) >= FOLD * np.minimum(before, after)
    return np.asarray((gap >= floor) | (manifold & (gap > least)))


class TallyMetric(Metric):
    rules: ClassVar[Mapping[str, Rule]]

    def __init_subclass__(cls) -> None:
        cls.kinds = {
            f"{name}.watched": Kind("gap", rule.floor, side=1, topic=name, relative=True)
            for name, rule in cls.rules.items()
        }

    @classmethod
    def held(cls, watch: Watch) -> list[str]:
        """The measures that may be compared of this column, by any metric."""
        return list(watch.tallies)

    @classmethod
    def measured(cls, watch: Watch) -> list[str]:
        held = dict.fromkeys(cls.held(watch))
        return [name for rule in cls.rules for name in held if name.partition(":")[0] == rule]

    def compare(self, table: Summary, baseline: Past) -> Differences:
        changes = {measure: self._change(sides) for measure, sides in self._sides(table, baseline).items()}
        figures = [(one.before, one.after, *one.units, one.places) for one in changes.values()]
        before, after, n, m, places = np.array(figures).reshape(-1, 5).T
        expected, observed = Readings.shares(changes, before * n, n), Readings.shares(changes, after * m, m)
        return Differences.of(expected, observed, places)

    def read(self, table: Summary, past: Past) -> Readings:
        """The place changes from period to period, so what is forecast is the gap there.

        The largest of many gaps is wide by chance alone, and that part is taken off.
        """
        expected, observed, places = self.compare(table, past)
        rows = 1 / (1 / expected.count.clip(1) + 1 / observed.count.clip(1))
        square = (observed.value - expected.value) ** 2 - np.log(places) / (2 * rows)
        return Readings.of(observed.measures, np.sqrt(square.clip(0)), 0.5, rows)

    def describe(self, measure: Measure, table: Summary, past: Summary) -> Finding:
        change = self._change(sides := self._sides(table, past)[measure])
        rule, _, other = sides.measure.partition(":")
        return Finding(
            f"{rule}.watched",
            measure.columns,
            {"of": other, "holds": sides.before.kind, **change.figures},
            change.examples,
            observed=float(change.after),
            expected=float(change.before),
            effect=float(abs(change.after - change.before)),
        )

    def _sides(self, table: Summary, past: Summary) -> dict[Measure, WatchedPair]:
        """A column that the past lacks is held against itself, so that its series starts at no gap."""
        found = {}
        for name in self.columns:
            after = table.profile.watched[name]
            before = past.profile.watched.get(name, after)
            for held in self.measured(before):
                rule, colon, other = held.partition(":")
                kind, others = (
                    (f"{rule}.watched", (other,)) if rule == "gap" else (f"{rule}.watched{colon}{other}", ())
                )
                found[Measure(kind, (name, *others))] = WatchedPair(before, after, held)
        return found

    def _change(self, sides: WatchedPair) -> Change:
        change = self.rules[sides.measure.partition(":")[0]].clearest(sides)
        return change or Change(0, 0, (sides.before.rows, sides.after.rows), 1)
