"""What the gate keeps of a history: each period's readings, and which of them it may learn from."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import field, replace

import numpy as np

from mmdcli.metrics.export import export_readings
from mmdcli.metrics.features import Fitted
from mmdcli.metrics.instruments import Instruments, Meter, Sums
from mmdcli.metrics.precedent import SAMPLE_ROWS, Precedent
from mmdcli.metrics.readings import Readings
from mmdcli.records import record
from mmdcli.refset.calendar import Calendar
from mmdcli.refset.log import own_subject
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.seeds import generator
from mmdcli.stats.state import State
from mmdcli.stats.summary import Summary, pooled_sample, sample_rows

Marks = Mapping[str, tuple[str, ...] | None]
"""For some periods, the columns that a mark applies to. None is every measure, the export's own included."""

EveryRow = Callable[[Meter], Mapping[str, Sums]]
"""Reads every row of the new periods."""


@record
class Ledger:
    periods: tuple[str, ...] = ()  # one for each row of the readings
    readings: Readings = field(default_factory=lambda: Readings.of((), 0, 0, 0).take([]))
    instruments: Instruments = field(default_factory=Instruments)
    undated: float = 0.0  # the usual share of rows that have no time
    unlearnt: Marks = field(default_factory=dict)  # kept, but no forecast learns from them
    accepted: Marks = field(default_factory=dict)  # the level in this period is the normal one from then on

    def marked(self, marks: Marks) -> Array:
        """(periods, measures). A mark on a column reaches the joint measures, which depend on it."""
        flags, measures = np.zeros(self.readings.value.shape, bool), self.readings.measures
        tested = {column for measure in measures for column in measure.columns}
        for t, name in enumerate(self.periods):
            if name in marks:
                columns = tested.intersection((mark := marks[name]) or ())
                flags[t] = mark is None or [m.rests_on(columns) or own_subject(m) in mark for m in measures]
        return flags

    def teaches(self, period: str) -> bool:
        return self.unlearnt.get(period, ()) is not None

    def renamed(self, names: Mapping[str, str]) -> "Ledger":
        """Old names to new. The families are fitted afresh when it is next recorded."""
        old = self.instruments
        segments = tuple((names.get(column, column), label) for column, label in old.segments)
        pairs = tuple((names.get(a, a), names.get(b, b)) for a, b in old.pairs)
        instruments = Instruments(segments, pairs, tuple(habit.renamed(names) for habit in old.habits))
        readings = replace(self.readings, measures=tuple(m.renamed(names) for m in self.readings.measures))
        marks = (
            {period: columns and tuple(names.get(c, c) for c in columns) for period, columns in kind.items()}
            for kind in (self.unlearnt, self.accepted)
        )
        return Ledger(self.periods, readings, instruments, self.undated, *marks)

    def state(self) -> State:
        marks = {"unlearnt": dict(self.unlearnt), "accepted": dict(self.accepted)}
        return self.readings.state() | self.instruments.state() | marks | {"undated": self.undated}

    @staticmethod
    def restore(state: State, periods: Collection[str], schema: Schema) -> "Ledger":
        marks = (
            {p: c if c is None else tuple(c) for p, c in state[key].items()}
            for key in ("unlearnt", "accepted")
        )
        return Ledger(
            tuple(periods),
            Readings.restore(state),
            Instruments.restore(state, schema),
            state["undated"],
            *marks,
        )


def recorded(
    ledger: Ledger,
    by: str,
    periods: Mapping[str, Summary],
    fresh: Collection[str],
    seed: int,
    every_row: EveryRow | None = None,
) -> Ledger:
    """The ledger of exactly these periods. Those that are `fresh`, or not in it yet, are measured.

    `every_row` gives exact sums for those of them that it read whole. The others' samples serve.
    """
    calendar, rng = Calendar.of(list(periods)), generator(seed, "gate")
    pool, owners = _pool(list(periods.values()), rng)
    instruments = ledger.instruments.chosen(pool, owners, sum(p.rows for p in periods.values()) / len(pool))
    refitted = not (instruments.families and instruments.families.serves(pool.schema))
    if refitted:
        instruments = replace(instruments, families=Fitted.on(pool, rng))
    known = ledger.readings.where(
        lambda m: (
            not (refitted and m.family)
            and pool.schema.kinds.keys() >= {*(m.columns if m.family else m.involved)}
        )
    )
    meter, held = (
        instruments.meter(pool),
        {name: t for t, name in enumerate(ledger.periods) if name not in fresh},
    )
    sampled = any(not period.whole for name, period in periods.items() if name not in held)
    sums = every_row(meter) if every_row and sampled else {}

    precedent, taught, rows = Precedent(pool.schema), list[int](), []
    for t, (name, period) in enumerate(periods.items()):
        if name in held:
            rows.append(known.take([held[name]]))
            if refitted and (families := instruments.families):
                again = families.readings(families.sums(period.sample), len(period.sample), period.sample)
                rows[-1] = Readings.beside([rows[-1], again])
        else:
            exact = sums[name] if name in sums and sums[name][0][0, 0] == period.rows else None
            earlier = pool.take(np.flatnonzero(np.isin(owners, precedent.sound(taught)))[:SAMPLE_ROWS])
            parts = [export_readings(period, by, calendar.bounds(name)), meter.readings(period, exact)]
            rows.append(Readings.beside([*parts, precedent.readings(period, earlier)]))
        if ledger.teaches(name):
            precedent.add(period, ledger.unlearnt.get(name) or ())
            taught.append(t)
    marks = ({p: c for p, c in kind.items() if p in periods} for kind in (ledger.unlearnt, ledger.accepted))
    return Ledger(tuple(periods), Readings.stack(rows), instruments, ledger.undated, *marks)


def _pool(periods: list[Summary], rng: np.random.Generator) -> tuple[Frame, Array]:
    """A uniform sample of all periods, and the position of each row's period."""
    numbered = [
        replace(p, sample=replace(p.sample, index=np.full(len(p.sample), t))) for t, p in enumerate(periods)
    ]
    pool = pooled_sample(numbered, sample_rows(periods[0].schema), rng)
    return pool, pool.index
