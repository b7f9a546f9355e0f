"""What the gate keeps of a history: each period's readings, and which of them it may learn from."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import field, replace

import numpy as np

from mmdcli.findings import own_subject
from mmdcli.metrics.entities import EntityValues, is_followed, worth_keeping
from mmdcli.metrics.features import FeatureMeans
from mmdcli.metrics.past import SAMPLE_ROWS, Past, Precedent
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.metrics.roster import Roster
from mmdcli.metrics.scales import rescaled
from mmdcli.metrics.table import Meter, every_metric, kind_of, rests_on
from mmdcli.records import record
from mmdcli.refset.calendar import Calendar, covering, span
from mmdcli.refset.censuses import placed
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.seeds import generator
from mmdcli.stats.state import State
from mmdcli.stats.summary import Summary, Sums, pooled_sample, sample_rows

Marks = Mapping[str, tuple[str, ...] | None]
"""For some periods, the subjects that a mark applies to. None is every measure, the export's own included."""

EveryRow = Callable[[Meter], Mapping[str, Mapping[str, Sums]]]
"""Reads every row of some periods, and gives each one's sums."""

REDRAWN = 1.03  # the sample of the earlier periods serves until there are so many times as many
RETIRED = ("unexplained",)  # measures of format 2 that no metric reads any more
# The metrics that a file of format 2 has every reading of. It does not list them.
FORMAT_2_METRICS = (
    "export",
    "effects",
    "relations",
    "extremes",
    "means",
    "zeros",
    "shape",
    "invariants",
    "labels",
)


@record
class Ledger:
    periods: tuple[str, ...] = ()  # one for each row of the readings
    readings: Readings = field(default_factory=lambda: Readings.beside([]).take([]))
    metrics: tuple[str, ...] = ()  # that were read in all of the periods
    features: FeatureMeans | None = None
    undated: float = 0.0  # the usual share of rows that have no time
    excluded: Marks = field(default_factory=dict)  # kept, but no forecast learns from them
    accepted: Marks = field(default_factory=dict)  # the level in this period is the normal one from then on
    holidays: Mapping[str, str] = field(default_factory=dict)  # the name of each, by its ISO date

    def meter(self, rows: Frame, scale: float | None = None, periods: Sequence[Summary] = ()) -> Meter:
        """It goes on with this ledger's measures. The families need every column of their fit."""
        held = self.readings.measures
        own = Meter.of(rows, [measure for measure in held if not is_followed(measure)], scale)
        own = Meter((*own.metrics, Roster(()), EntityValues.following(held, periods)))
        fits = self.features is not None and self.features.features.schema == rows.schema
        return Meter((*own.metrics, self.features)) if self.features and fits else own

    def marked(self, marks: Marks) -> Array:
        """(periods, measures). A mark on a column reaches the joint measures, which depend on it.

        One on a panel's entities reaches all, but for those of a column that has trouble of its own.
        """
        flags, measures = np.zeros(self.readings.value.shape, bool), self.readings.measures
        named = {column for measure in measures for column in measure.columns}
        entity = {column for measure in measures if measure.kind == "twice" for column in measure.columns}
        for t, name in enumerate(self.periods):
            if entity.intersection(subjects := marks.get(name) or ()):
                troubled = {*(self.excluded.get(name) or ())} - {*subjects}
                flags[t] = [troubled.isdisjoint(measure.columns) for measure in measures]
            elif name in marks:
                columns = named.intersection((mark := marks[name]) or ())
                flags[t] = mark is None or [rests_on(m, columns) or _own(m) in mark for m in measures]
        return flags

    def precedent(self, periods: Mapping[str, Summary], schema: Schema) -> Precedent:
        """Of those that teach, or of all if none does."""
        found, periods = Precedent(schema), placed(periods)
        for name in [name for name in periods if self.teaches(name)] or periods:
            found.add(periods[name].select(schema), self.excluded.get(name) or ())
        return found

    def teaches(self, period: str) -> bool:
        return self.excluded.get(period, ()) is not None

    def renamed(self, names: Mapping[str, str]) -> "Ledger":
        def marks(kind: Marks) -> Marks:
            return {period: own and tuple(names.get(c, c) for c in own) for period, own in kind.items()}

        readings = replace(self.readings, measures=tuple(m.renamed(names) for m in self.readings.measures))
        return replace(self, readings=readings, excluded=marks(self.excluded), accepted=marks(self.accepted))

    def state(self) -> State:
        return self.readings.state() | {
            "metrics": self.metrics,
            "families": self.features and self.features.saved(),
            "undated": self.undated,
            "unlearnt": dict(self.excluded),
            "accepted": dict(self.accepted),
            "holidays": dict(self.holidays),
        }

    @staticmethod
    def restore(state: State, periods: Collection[str], schema: Schema) -> "Ledger":
        excluded, accepted = (
            {p: c if c is None else tuple(c) for p, c in state[key].items()}
            for key in ("unlearnt", "accepted")
        )
        return Ledger(
            tuple(periods),
            Readings.restore(state).where(lambda measure: measure.kind not in RETIRED),
            tuple(state.get("metrics", FORMAT_2_METRICS)),
            state["families"] and FeatureMeans.restore(state["families"], schema),
            state["undated"],
            excluded,
            accepted,
            state.get("holidays", {}),
        )

    def lacking(self, schema: Schema) -> set[str]:
        """The metrics of this release that its periods have not been read with."""
        served = self.features is not None and self.features.serves(schema)
        unread = {metric.name for metric in every_metric()}.difference(self.metrics)
        return unread if served else unread | {FeatureMeans.name}


def measured(
    ledger: Ledger,
    by: str,
    periods: Mapping[str, Summary],
    fresh: Collection[str],
    seed: int,
    every_row: EveryRow | None = None,
) -> Ledger:
    """The ledger of exactly these periods, with the readings of every metric.

    Those that are `fresh`, or not in it yet, are read with all metrics, and the others with those that it
    lacks. `every_row` gives exact sums for the periods that it reads whole. The others' samples serve.
    """
    calendar, rng = Calendar.of(list(periods)), generator(seed, "gate")
    periods = placed(periods)
    pool = _pool(list(periods.values()), rng)
    lacking, watched = ledger.lacking(pool.schema), {n for p in periods.values() for n in p.profile.watched}
    refitted, columns = FeatureMeans.name in lacking, {*pool.schema.names, *watched}
    known = ledger.readings.where(lambda m: columns >= {*m.involved} and not (refitted and m.family))
    ledger = replace(
        ledger, readings=known, features=FeatureMeans.on(pool, rng) if refitted else ledger.features
    )
    meter = ledger.meter(
        pool, sum(period.rows for period in periods.values()) / len(pool), list(periods.values())
    )
    held = {name: t for t, name in enumerate(ledger.periods) if name not in fresh}
    sampled = any(not period.whole for name, period in periods.items() if name not in held)
    sums = every_row(meter) if every_row and sampled else {}
    precedent, taught, readings = Precedent(pool.schema), list[int](), []
    every = {FeatureMeans.name, *(metric.name for metric in every_metric())}
    costly = {metric.name for metric in every_metric() if metric.costly}
    forgotten, drawn = len(periods) - calendar.remembered(list(periods)), 0
    for t, (name, period) in enumerate(periods.items()):
        readings.append(known.take([held[name]]) if name in held else Readings.beside([]))
        if lacking or name not in held:
            spared = costly if t < forgotten and name[:10] not in ledger.holidays else ()
            own = replace(meter, wanted=frozenset(lacking if name in held else every).difference(spared))
            if len(taught) > REDRAWN * drawn:
                rows = np.flatnonzero(np.isin(pool.index, precedent.sound(taught)))
                earlier, drawn = pool.take(rows[:SAMPLE_ROWS]), len(taught)
            past = precedent.past(earlier) if taught else Past.standing_for(period, known=False)
            period = covering(period, span(period, by), calendar.bounds(name))
            readings[-1] = readings[-1].filled(own.read(period, past, sums.get(name)))
        if ledger.teaches(name):
            precedent.add(period, ledger.excluded.get(name) or ())
            taught.append(t)
    ledger = replace(
        ledger,
        periods=tuple(periods),
        readings=worth_keeping(Readings.stack(readings), list(periods.values())),
        metrics=tuple(metric.name for metric in every_metric()),
        excluded={name: mark for name, mark in ledger.excluded.items() if name in periods},
        accepted={name: mark for name, mark in ledger.accepted.items() if name in periods},
    )
    if not any(map(is_followed, ledger.readings.measures)):
        return ledger
    return replace(ledger, readings=rescaled(ledger.readings, ~ledger.marked(ledger.excluded)))


def _own(measure: Measure) -> str | None:
    return None if measure.columns else own_subject(kind_of(measure).topic)


def _pool(periods: list[Summary], rng: np.random.Generator) -> Frame:
    """A uniform sample of all periods, with the position of each row's period as its index."""
    numbered = [
        replace(p, sample=replace(p.sample, index=np.full(len(p.sample), t))) for t, p in enumerate(periods)
    ]
    return pooled_sample(numbered, sample_rows(periods[0].schema), rng)
