"""Which metrics each kind of column gets, and all of a table's metrics together."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache

from mmdcli.findings import Finding
from mmdcli.metrics.amounts import Amounts
from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.constants import Constants
from mmdcli.metrics.effects import Effects
from mmdcli.metrics.entities import EntityValues, unit_of
from mmdcli.metrics.export import Export
from mmdcli.metrics.extremes import Extremes
from mmdcli.metrics.invariants import Invariants
from mmdcli.metrics.labels import LabelShares
from mmdcli.metrics.levels import Levels
from mmdcli.metrics.means import Means
from mmdcli.metrics.missing import Missing
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Differences, Measure, Readings
from mmdcli.metrics.relations import Dependence
from mmdcli.metrics.repeats import Repeats
from mmdcli.metrics.roster import Roster
from mmdcli.metrics.shape import Shape
from mmdcli.metrics.tallies import TallyMetric
from mmdcli.metrics.topics import Topics
from mmdcli.metrics.trades import Trades
from mmdcli.metrics.vectors import Vectors
from mmdcli.metrics.zeros import Zeros
from mmdcli.records import record
from mmdcli.stats.frame import Frame, Schema, rows_by_label
from mmdcli.stats.summary import Summary, Sums
from mmdcli.stats.watch import Watch

TESTED = Export, Missing, Constants, Effects, Dependence, Trades
METRICS: dict[str, tuple[type[Metric], ...]] = {
    "numeric": (*TESTED, Extremes, Means, Zeros, Shape, Invariants),
    "categorical": (*TESTED, LabelShares),
    "vector": (*TESTED, Vectors, Topics),
    # The kinds of watched column. The last two are tested as well.
    "id": (Missing, Levels, Repeats, Amounts),
    "text": (Missing, Levels, Repeats, Amounts),
    "time": (Missing, Levels, Repeats, Amounts),
    "list": (Missing, Levels, Amounts),
    "object": (Missing, Levels),
    "map": (Missing, Levels, Amounts),
    "period": (Missing, Levels),
    "marked": (Levels,),
    "code": (Levels, Amounts),
    "entity": (Roster, EntityValues),  # the columns that name a panel's rows
}

FEATURE = Kind("units", 0.0, 0.15, joint=True)  # of any family
# A feature that judges one column by others rests on a fit, which a new season may leave behind.
# Its floor holds where the feature has so far been 0 in every row, and so has no spread.
FITTED = FEATURE._replace(caution=5.0, floor=0.005)


def every_metric() -> list[type[Metric]]:
    return list(dict.fromkeys(metric for metrics in METRICS.values() for metric in metrics))


def kind_of(measure: Measure) -> Kind:
    if measure.family:
        return FITTED if len(measure.columns) > 1 else FEATURE
    return _kind(measure.kind, bool(measure.segment))


@cache
def _kind(name: str, segmented: bool) -> Kind:
    own = name.partition(":")[0]
    kind = next((metric.kinds[own] for metric in every_metric() if own in metric.kinds), FEATURE)
    if kind.scale == "asinh":
        return kind._replace(unit=unit_of(name))
    if segmented and name != "share":  # segments are many, and each has a life of its own
        return kind._replace(floor=3 * kind.floor, spreads=5 * kind.spreads)
    return kind


def rests_on(measure: Measure, columns: Collection[str]) -> bool:
    """Whether a change in these columns may move it."""
    return bool(columns) and (kind_of(measure).joint or any(name in columns for name in measure.involved))


def watched_measures(watch: Watch) -> tuple[str, ...]:
    metrics = METRICS.get(watch.kind, ())
    tallied = [
        name for metric in metrics if issubclass(metric, TallyMetric) for name in metric.measured(watch)
    ]
    return ("null_rate",) * (Missing in metrics) + tuple(tallied)


@record
class Meter:
    """The metrics of some tested columns. Each table that it reads brings its own watched ones."""

    metrics: tuple[Metric, ...]
    wanted: frozenset[str] | None = None  # the names of the only metrics to read

    @staticmethod
    def of(rows: Frame, held: Sequence[Measure] = (), scale: float | None = None) -> "Meter":
        """For a table of which these are some rows. `Metric.fit` explains `held` and `scale`."""
        usable = [m for m in held if not m.family and rows.schema.kinds.keys() >= {*m.involved}]
        return Meter(tuple(kind.fit(own, rows, usable, scale) for kind, own in _tested(rows.schema).items()))

    @staticmethod
    def for_two_samples(rows: Frame) -> "Meter":
        metrics = (
            kind.fit(own, rows, (), None) for kind, own in _tested(rows.schema).items() if kind.two_sample
        )
        return Meter(tuple(metrics))

    def sums(self, rows: Frame) -> dict[str, Sums]:
        found = ((metric, metric.sums(rows)) for metric in self.metrics)
        return {metric.name: Sums(metric.columns, sums) for metric, sums in found if sums is not None}

    def sums_by_period(self, block: Frame) -> dict[str, dict[str, Sums]]:
        return {name: self.sums(block.take(rows)) for name, rows in rows_by_label(block.periods).items()}

    def read(self, table: Summary, past: Past, sums: Mapping[str, Sums] | None = None) -> Readings:
        """`sums` are this meter's own, over every row of the table."""
        table = replace(table, profile=replace(table.profile, sums={**table.profile.sums, **(sums or {})}))
        return Readings.beside([metric.read(table, past) for metric in self._on(table)])

    def compare(self, table: Summary, baseline: Summary) -> Differences:
        return Differences.beside(
            [metric.compare(table, Past.standing_for(baseline)) for metric in self._on(table)]
        )

    def describe(self, measure: Measure, table: Summary, past: Summary) -> Finding | None:
        own = (m for m in self._on(table) if not measure.family and measure.kind.partition(":")[0] in m.kinds)
        return next((metric.describe(measure, table, past) for metric in own), None)

    def _on(self, table: Summary) -> list[Metric]:
        watched: dict[type[Metric], list[str]] = {}
        for name, watch in table.profile.watched.items():
            for kind in METRICS.get(watch.kind, ()):
                if kind not in TESTED or name not in table.schema.kinds:
                    watched.setdefault(kind, []).append(name)
        metrics = [*self.metrics, *(kind(tuple(names)) for kind, names in watched.items())]
        return [metric for metric in metrics if self.wanted is None or metric.name in self.wanted]


def _tested(schema: Schema) -> dict[type[Metric], tuple[str, ...]]:
    columns: dict[type[Metric], tuple[str, ...]] = {}
    for kind in ("numeric", "categorical", "vector"):
        for metric in METRICS[kind] if getattr(schema, kind) else ():
            columns[metric] = columns.get(metric, ()) + getattr(schema, kind)
    return columns
