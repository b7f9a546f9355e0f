"""Change which periods and columns a history has, and keep all that it has learnt of the others."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from mmdcli.metrics.features import FeatureMeans
from mmdcli.metrics.readings import Readings
from mmdcli.refset.calendar import time_column
from mmdcli.refset.history import History
from mmdcli.refset.stand_ins import with_stand_ins
from mmdcli.stats.frame import Schema
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Summary
from mmdcli.stats.watch import Watch


def without_periods(history: History, names: Collection[str]) -> History:
    if history.periods.keys().isdisjoint(names):
        return history
    kept, ledger = [name for name in history.periods if name not in names], history.ledger
    ledger = replace(
        ledger,
        periods=tuple(name for name in ledger.periods if name not in names),
        readings=ledger.readings.take([t for t, name in enumerate(ledger.periods) if name not in names]),
        excluded={name: mark for name, mark in ledger.excluded.items() if name not in names},
        accepted={name: mark for name, mark in ledger.accepted.items() if name not in names},
    )
    periods, sources = {n: history.periods[n] for n in kept}, {n: history.sources[n] for n in kept}
    return replace(history, periods=periods, sources=sources, ledger=ledger)


def without_columns(history: History, names: Collection[str]) -> History:
    schema = history.schema.subset(set(history.schema.names) - set(names))
    return _each_period(history, lambda period: unwatching(period.select(schema), names))


def with_columns(history: History, batch: Summary, names: Collection[str]) -> History:
    """These columns of the batch have no past readings, so the gate learns them from now on."""
    old, new = history.schema, batch.schema.subset(names)
    schema = Schema(
        old.numeric + new.numeric,
        old.categorical + new.categorical,
        old.vector + new.vector,
        old.widths + new.widths,
    )
    rng = generator(history.seed, "stand-ins")
    specs = {**history.summary().specs, **{name: batch.specs[name] for name in names if name in batch.specs}}
    history = _each_period(
        history, lambda own: with_stand_ins(own, schema, batch, new.names, rng).with_specs(specs)
    )
    name, latest = next(reversed(history.periods.items()))
    watched = {column: watch for column, watch in batch.profile.watched.items() if column in names}
    latest = replace(latest, profile=replace(latest.profile, watched={**latest.profile.watched, **watched}))
    history = replace(history, periods=history.periods | {name: latest})
    return begun_anew(history, name, new.names)


def begun_anew(history: History, name: str, subjects: Collection[str]) -> History:
    """This period starts a new level. What the families read of the stand-ins is void."""
    ledger = history.ledger
    stood_in = [bool(m.family) and not {*m.involved}.isdisjoint(subjects) for m in ledger.readings.measures]
    readings = replace(ledger.readings, value=np.where(stood_in, np.nan, ledger.readings.value))
    accepted = tuple(dict.fromkeys([*(ledger.accepted.get(name) or ()), *subjects]))
    return replace(
        history, ledger=replace(ledger, readings=readings, accepted={**ledger.accepted, name: accepted})
    )


def renamed(history: History, names: Mapping[str, str]) -> History:
    def new(group: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(names.get(name, name) for name in group)

    old = history.schema
    schema = Schema(new(old.numeric), new(old.categorical), new(old.vector), old.widths)
    gaps = {f"gap:{before}": f"gap:{after}" for before, after in names.items()}  # to another time column

    def watch(own: Watch) -> Watch:
        tallies = {gaps.get(measure, measure): tally for measure, tally in own.tallies.items()}
        return replace(own, tallies=tallies, traits=frozenset(gaps.get(trait, trait) for trait in own.traits))

    def period(own: Summary) -> Summary:
        watched = {names.get(name, name): watch(column) for name, column in own.profile.watched.items()}
        sums = {
            metric: state._replace(columns=new(state.columns)) for metric, state in own.profile.sums.items()
        }
        specs = {n: spec for n, spec in own.profile.specs.items() if n in names or n not in names.values()}
        specs = {
            name: spec._replace(name=name) for name, spec in zip(new((*specs,)), specs.values(), strict=True)
        }
        profile = replace(own.profile, watched=watched, specs=specs, sums=sums)
        return Summary(own.rows, replace(own.sample, schema=schema), profile)

    column, by = time_column(history.by) or "", history.by
    for before, after in names.items():
        if before.casefold() == column.casefold():
            by = after + history.by.removeprefix(column)
    ledger, fit = history.ledger.renamed(names), history.ledger.features
    ledger = replace(ledger, features=fit and FeatureMeans.restore(fit.saved(), schema))
    periods = {name: period(own) for name, own in history.periods.items()}
    return replace(history, by=by, periods=periods, ledger=ledger)


def unwatching(period: Summary, names: Collection[str]) -> Summary:
    watched = {name: watch for name, watch in period.profile.watched.items() if name not in names}
    return replace(period, profile=replace(period.profile, watched=watched))


def refitted(history: History) -> History:
    """With the families fitted on the rows as they now are."""
    return replace(history, ledger=replace(history.ledger, features=None)).complete()


def refitted_from(history: History, first: str) -> History:
    """With the families fitted on the periods from `first` on, and read in those alone."""
    names = list(history.periods)
    later = refitted(without_periods(history, names[: names.index(first)])).ledger
    features = later.readings.where(lambda measure: measure.family)
    unread = [Readings.beside([])] * names.index(first)
    own = history.ledger.readings.where(lambda measure: not measure.family)
    readings = Readings.beside([own, Readings.stack([*unread, features])])
    return replace(history, ledger=replace(history.ledger, readings=readings, features=later.features))


def _each_period(history: History, change: Callable[[Summary], Summary]) -> History:
    return refitted(replace(history, periods={name: change(own) for name, own in history.periods.items()}))
