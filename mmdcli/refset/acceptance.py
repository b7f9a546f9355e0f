"""What a history learns from: troubled periods are kept but teach nothing, until their level is accepted."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from mmdcli.findings import OWN_SUBJECTS, REPEATS, ROWS, STALE, TIMES, Finding
from mmdcli.metrics.readings import measure_of
from mmdcli.metrics.table import kind_of, rests_on
from mmdcli.refset.editing import begun_anew, refitted, refitted_from, unwatching, without_periods
from mmdcli.refset.history import MIN_PERIODS, History
from mmdcli.refset.stand_ins import with_stand_ins
from mmdcli.stats.frame import Array
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Summary

WHOLE_EXPORT = {ROWS, REPEATS, TIMES, STALE}  # an alert on one casts doubt on every column
SCARCE = {"new": 2, "rare": 5}  # rows, under which a label is likely to count as such next time too
RIPE = 4  # lasting runs of periods at an accepted level, on which the families are then fitted


def mark_for(alerted: Collection[str], quiet: Collection[str]) -> tuple[str, ...] | None:
    """What a period may not teach. The `quiet` subjects were muted, or not read."""
    return tuple(dict.fromkeys([*alerted, *quiet])) if WHOLE_EXPORT.isdisjoint(alerted) else None


def accept(history: History, name: str, subjects: Collection[str], alerted: Collection[str]) -> History:
    """This period's level is the normal one. `alerted` are the subjects of its alerts."""
    latest, ledger = history.periods[name], history.ledger
    mark = ledger.excluded.get(name, ())
    left = [subject for subject in (alerted if mark is None else mark) if subject not in subjects]
    mark = tuple(left) if mark is not None else mark_for(left, ()) if alerted else None
    tested, rng = [c for c in subjects if c in history.schema.kinds], generator(history.seed, "stand-ins")
    periods = {
        other: unwatching(with_stand_ins(period, history.schema, latest, tested, rng), subjects)
        if other != name
        else period
        for other, period in history.periods.items()
    }
    ledger = replace(
        ledger,
        readings=replace(ledger.readings, value=_as_if_usual(history, name, {*subjects} - {*OWN_SUBJECTS})),
        excluded={p: m for p, m in {**ledger.excluded, name: mark}.items() if m != ()},
    )
    history = replace(history, periods=periods, ledger=ledger)
    return begun_anew(refitted(history) if tested else history, name, subjects)


def is_settling(history: History, finding: Finding) -> bool:
    """After an acceptance some measures rest on stand-ins, until there are enough real periods."""
    measure = measure_of(finding)
    accepted = [name for names in _young(history, RIPE if measure.family else 1).values() for name in names]
    if measure.family:
        return not {*measure.involved}.isdisjoint(accepted)
    kind = kind_of(measure)  # the labels and the range are known at once
    return kind.relative and not kind.any_hour and measure.kind not in SCARCE and rests_on(measure, accepted)


def ripened(before: History, history: History) -> History:
    """Once an accepted level has lasted, the families are fitted on its periods alone."""
    if ripe := [name for name in _young(before, RIPE) if name not in _young(history, RIPE)]:
        return refitted_from(
            history, ripe[-1] if ripe[-1] in history.periods else next(iter(history.periods))
        )
    return history


def _young(history: History, runs: int) -> dict[str, list[str]]:
    """The tested columns accepted in each recent period, unless no earlier period is held."""
    marks, kinds = history.ledger.accepted, history.schema.kinds
    recent = list(history.periods)[1:][-runs * history.calendar.lasting :]
    return {name: own for name in recent if (own := [c for c in marks.get(name) or () if c in kinds])}


def as_learnt(history: History) -> Summary:
    """The periods as one table, without those that had a tested column in trouble, if enough are left."""
    whole, sound = history.summary(), history.teaching(history.schema.names)
    if not MIN_PERIODS <= len(sound) < len(history.periods):
        return whole
    table = without_periods(history, history.periods.keys() - set(sound)).summary()
    return replace(table, profile=replace(table.profile, watched=whole.profile.watched))


def _as_if_usual(history: History, name: str, columns: Collection[str]) -> Array:
    """The readings, with usual ones where this period was held against these columns' old level."""
    ledger, latest, t = history.ledger, history.periods[name], list(history.periods).index(name)
    value, learnt = ledger.readings.value.copy(), ~ledger.marked(ledger.excluded)[:t]
    labels = dict(zip(latest.schema.categorical, latest.profile.labels, strict=True))
    for i, measure in enumerate(ledger.readings.measures):
        if kind_of(measure).relative and rests_on(measure, columns):
            past = value[:t, i][learnt[:, i] & np.isfinite(value[:t, i])][-history.calendar.lasting :]
            usual = np.median(past) if len(past) else np.nan
            if fewest := SCARCE.get(measure.kind):
                scarce = sum(rows for rows in labels.get(measure.columns[0], {}).values() if rows < fewest)
                usual = np.maximum(usual, np.arcsin(np.sqrt(scarce / latest.rows)))
            value[t, i] = np.minimum(value[t, i], usual)
    return value
