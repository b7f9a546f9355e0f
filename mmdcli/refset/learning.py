"""What a history learns from: troubled periods are kept but teach nothing, until their level is accepted."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from mmdcli.findings import OWN_SUBJECTS, REPEATS, ROWS, STALE, TIMES, Finding
from mmdcli.metrics.readings import measure_of
from mmdcli.metrics.table import kind_of, rests_on
from mmdcli.refset import log
from mmdcli.refset.calendar import span
from mmdcli.refset.editing import begun_anew, refitted, refitted_from, unwatching, without_periods
from mmdcli.refset.history import FULL_PERIOD, MIN_PERIODS, History, roll
from mmdcli.refset.ledger import EveryRow, Marks
from mmdcli.refset.periods import fingerprint
from mmdcli.refset.stand_ins import with_stand_ins
from mmdcli.stats.frame import Array
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import MAX_PERIODS, Summary, pooled_sample

WHOLE_EXPORT = {ROWS, REPEATS, TIMES, STALE}  # an alert on one casts doubt on every column
SCARCE = {"new": 2, "rare": 5}  # rows, under which a label is likely to count as such next time too
RIPE = 4  # lasting runs of periods at an accepted level, on which the families are then fitted
HASHED_ROWS = 32  # every period keeps at least so many


def mark_for(alerted: Collection[str], quiet: Collection[str]) -> tuple[str, ...] | None:
    """What a period may not teach. The `quiet` subjects were muted, or not read."""
    return tuple(dict.fromkeys([*alerted, *quiet])) if WHOLE_EXPORT.isdisjoint(alerted) else None


def is_held(history: History, name: str, period: Summary) -> bool:
    """These very rows were recorded for the period."""
    if period.schema != history.schema or fingerprint(period) not in history.sources.get(name, ()):
        return False
    return len(history.sources[name]) > 1 or row_hashes(period) == row_hashes(history.periods[name])


def row_hashes(period: Summary) -> str:
    """A few hashes of whole rows. Unlike a fingerprint, they change with ids, and with a shuffled column."""
    copies = period.profile.copies
    return hashlib.sha256(copies.hashes[:HASHED_ROWS].tobytes()).hexdigest()[:16] if copies else ""


def open_to_correction(history: History, events: log.Log) -> list[str]:
    """The troubled periods. By file only those that alerted, as one name may be that of every export."""
    return [name for name in history.ledger.excluded if history.by != "file" or events.alerted(name)]


def corrects(history: History, name: str, period: Summary) -> bool:
    """These are other rows for the same time as those that the history has, not the rest of its period."""
    if (held := history.periods.get(name)) is None or is_held(history, name, period):
        return False
    if history.by == "file":  # where a name recurs, it does not tell the period
        return f"{name} (2)" not in history.periods
    later = span(period, history.by)[0] > span(held, history.by)[1]
    return not later and period.rows >= FULL_PERIOD / 2 * min(held.rows, history.usual_rows)


def period_seconds(history: History, otherwise: float) -> float:
    start, end = history.calendar.bounds(next(reversed(history.periods)))
    return (end - start) * history.calendar.stride if history.calendar.unit else otherwise


def record(
    history: History,
    periods: Mapping[str, Summary],
    marks: Marks,
    keep: int | None,
    by: str | None = None,
    every_row: EveryRow | None = None,
) -> History:
    """As `roll`, for periods that may lack columns. Those must be among their `marks`."""
    rng, whole = generator(history.seed, "stand-ins"), {}
    for name, period in periods.items():
        if lacking := [column for column in history.schema.names if column not in period.schema.kinds]:
            donor = _learnt(history, lacking, rng)
            period = with_stand_ins(period, history.schema, donor, lacking, rng)
        whole[name] = period
    troubled = history.ledger.excluded or any(mark != () for mark in marks.values())
    room = MAX_PERIODS if troubled and keep and keep >= MIN_PERIODS else keep  # then `_newest` chooses
    new = roll(history, whole, room, by, every_row)
    fresh, by_file = [name for name in new.periods if name not in history.periods], (by or new.by) == "file"
    held = dict(zip(periods, fresh, strict=True)) if by_file and len(fresh) == len(periods) else {}
    excluded = dict(new.ledger.excluded)
    for name, mark in marks.items():
        name = held.get(name, name)  # by file, a name that was taken has been given a number
        if name in new.periods and new.sources[name] != history.sources.get(name) and mark != ():
            earlier = excluded.get(name, ())
            excluded[name] = None if mark is None or earlier is None else tuple(dict.fromkeys(earlier + mark))
    new = _newest(replace(new, ledger=replace(new.ledger, excluded=excluded)), keep)
    if ripe := [name for name in _young(history, RIPE) if name not in _young(new, RIPE)]:
        return refitted_from(new, ripe[-1] if ripe[-1] in new.periods else next(iter(new.periods)))
    return new


def accept(history: History, subjects: Collection[str], alerted: Collection[str]) -> History:
    """The latest period's level is the normal one. `alerted` are the subjects of that period's alerts."""
    (name, latest), ledger = next(reversed(history.periods.items())), history.ledger
    mark = ledger.excluded.get(name, ())
    left = [subject for subject in (alerted if mark is None else mark) if subject not in subjects]
    mark = tuple(left) if mark is not None else mark_for(left, ()) if alerted else None
    tested, rng = [c for c in subjects if c in history.schema.kinds], generator(history.seed, "stand-ins")
    periods = {
        other: unwatching(with_stand_ins(period, history.schema, latest, tested, rng), subjects)
        for other, period in history.periods.items()
        if other != name
    }
    ledger = replace(
        ledger,
        readings=replace(ledger.readings, value=_as_if_usual(history, {*subjects} - {*OWN_SUBJECTS})),
        excluded={p: m for p, m in {**ledger.excluded, name: mark}.items() if m != ()},
    )
    history = replace(history, periods=periods | {name: latest}, ledger=ledger)
    return begun_anew(refitted(history) if tested else history, subjects)


def is_settling(history: History, finding: Finding) -> bool:
    """After an acceptance some measures rest on stand-ins, until there are enough real periods."""
    measure = measure_of(finding)
    accepted = [name for names in _young(history, RIPE if measure.family else 1).values() for name in names]
    if measure.family:
        return not {*measure.involved}.isdisjoint(accepted)
    kind = kind_of(measure)  # the labels and the range are known at once
    return kind.relative and not kind.any_hour and measure.kind not in SCARCE and rests_on(measure, accepted)


def _young(history: History, runs: int) -> dict[str, list[str]]:
    """The tested columns accepted in each recent period, unless no earlier period is held."""
    marks, kinds = history.ledger.accepted, history.schema.kinds
    recent = list(history.periods)[1:][-runs * history.calendar.lasting :]
    return {name: own for name in recent if (own := [c for c in marks.get(name) or () if c in kinds])}


def as_learnt(history: History) -> Summary:
    """The periods as one table, without those that had a tested column in trouble, if enough are left."""
    whole, sound = history.summary(), _teaching(history, history.schema.names)
    if not MIN_PERIODS <= len(sound) < len(history.periods):
        return whole
    table = without_periods(history, history.periods.keys() - set(sound)).summary()
    return replace(table, profile=replace(table.profile, watched=whole.profile.watched))


def _as_if_usual(history: History, columns: Collection[str]) -> Array:
    """The readings, with usual ones where the latest period was held against these columns' old level."""
    ledger, latest = history.ledger, next(reversed(history.periods.values()))
    value, learnt = ledger.readings.value.copy(), ~ledger.marked(ledger.excluded)[:-1]
    labels = dict(zip(latest.schema.categorical, latest.profile.labels, strict=True))
    for i, measure in enumerate(ledger.readings.measures):
        if kind_of(measure).relative and rests_on(measure, columns):
            past = value[:-1, i][learnt[:, i] & np.isfinite(value[:-1, i])][-history.calendar.lasting :]
            usual = np.median(past) if len(past) else np.nan
            if fewest := SCARCE.get(measure.kind):
                scarce = sum(rows for rows in labels.get(measure.columns[0], {}).values() if rows < fewest)
                usual = np.maximum(usual, np.arcsin(np.sqrt(scarce / latest.rows)))
            value[-1, i] = np.minimum(value[-1, i], usual)
    return value


def _teaching(history: History, subjects: Collection[str]) -> list[str]:
    marks = ((name, history.ledger.excluded.get(name, ())) for name in history.periods)
    return [name for name, mark in marks if mark is not None and {*mark}.isdisjoint(subjects)]


def _learnt(history: History, columns: Collection[str], rng: np.random.Generator) -> Summary:
    periods = [history.periods[name] for name in _teaching(history, columns) or history.periods]
    return Summary.of(pooled_sample(periods, 8_192, rng), rng)


def _newest(history: History, keep: int | None) -> History:
    """Long trouble would push out all that is known of a column, so the last periods that taught it stay."""
    if keep is None:
        return history
    kept = set(list(history.periods)[-keep:])
    marks = [mark or () for name, mark in history.ledger.excluded.items() if name in kept]
    for subjects in {(), *((subject,) for mark in marks for subject in mark)}:
        kept.update(_teaching(history, subjects)[-(keep - keep // 3) :])
    return without_periods(history, history.periods.keys() - kept)
