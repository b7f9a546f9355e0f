"""Tell a panel from a table of events: find the columns that name its rows, and take its census."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from mmdcli.stats.census import BETWEEN, Census
from mmdcli.stats.frame import Array, Frame, Labels
from mmdcli.stats.labels import label_checksums
from mmdcli.stats.summary import Summary
from mmdcli.stats.watch import Distinct

FEWEST_ENTITIES = 3
RECURRING = 0.9  # of a period's entities, which the next one has too
REPEATED = 0.002  # of the rows, whose entity an earlier row of the period has
FEWEST_MATCHES = 10  # between samples, which tell how many entities recur
PERSISTENT = 0.5  # the correlation of a column with what the same entities had in the period before
MOST_CANDIDATES = 16  # columns that are tried in pairs
TIME_WORDS = {
    *("hour", "hr", "minute", "min", "second", "sec", "time", "slot", "period"),
    *("day", "weekday", "dow", "date", "week", "month", "quarter", "year"),
}
QUALIFIERS = {  # words that follow what a column's name is about
    *("id", "no", "nr", "num", "number", "code", "key", "name", "label", "index", "idx", "bucket", "bin"),
    *("utc", "gmt", "local", "start", "end", "beginning", "ending"),
}
STEADY_ROWS = 0.25  # of the root of the rows. A count of events moves by more than that root


def find_entity(periods: Sequence[Summary]) -> tuple[str, ...]:
    """The column, or else the pair, that is unique within a period and whose values recur in the next."""
    if len(periods) < 2 or (usual := np.median([period.rows for period in periods])) < FEWEST_ENTITIES:
        return ()
    typical = next(period for period in reversed(periods) if period.rows >= usual)
    keys = dict(_possible_keys(typical.sample))
    pairs = combinations([name for name, key in keys.items() if not _is_unique(key)][:MOST_CANDIDATES], 2)

    def first_fit(candidates: Any) -> tuple[str, ...]:
        unique = (own for own in candidates if _is_unique(_joined([keys[name] for name in own])))
        return next((own for own in unique if _recurs(periods, own)), ())

    watched = (
        (name,)
        for name, watch in typical.profile.watched.items()
        if watch.kind in ("id", "text") and _watched_recurs(periods, name)
    )
    labels, numbers = (
        [(name,) for name in keys if (name in typical.schema.numeric) == own] for own in (0, 1)
    )
    return first_fit(labels) or next(watched, ()) or first_fit(numbers) or first_fit(pairs)


def hashes_of(names: Sequence[str]) -> Array:
    from mmdcli.sources.cells import arrow, hashes  # imports pyarrow

    return hashes.text_hashes(arrow.strings(list(names))) if len(names) else np.zeros(0, np.uint64)


def census_of(asked: Census, names: Any, frame: Frame) -> Census:
    """`names` is an Arrow array with each row's entity. Where that is empty the row has none."""
    import pyarrow.compute as pc

    from mmdcli.sources.cells import arrow, hashes

    schema, named = frame.schema, np.flatnonzero(np.diff(arrow.text_bytes(names)[0]))
    values = dict(zip(schema.numeric, frame.numbers, strict=True))
    with np.errstate(over="ignore", invalid="ignore"):
        totals = {name: float(own.sum(where=np.isfinite(own))) for name, own in values.items()}
    for name, labels in zip(schema.categorical, frame.labels, strict=True):
        if name not in asked.entity:
            values[name] = np.append(label_checksums(labels), np.nan)[labels.codes]
    # Row numbers stand for the names until it is known which few are kept.
    every = replace(asked, hashes=hashes.text_hashes(names), names=np.arange(len(frame)))
    every = replace(every, values=values, totals=totals).without(asked.entity).take(named)

    def with_names(census: Census, names: Any) -> Census:
        return replace(census, names=np.array(arrow.take(names, census.names).to_pylist(), object))

    subtotals = []
    if asked.entity[1:] and every.totals and len(named):
        parts = pc.split_pattern(names, BETWEEN)
        for i, key in enumerate(asked.entity):
            part = pc.list_element(parts, i)
            own = replace(every, entity=(key,), hashes=hashes.text_hashes(part)[named])
            subtotals.append(with_names(own.summed(), part))
    kept = with_names(every.bounded(), names)
    blanks = {name: ~np.isfinite(own) for name, own in kept.values.items()}
    return replace(kept, blanks=blanks, subtotals=tuple(subtotals))


def sampled_census(entity: tuple[str, ...], period: Summary) -> Census:
    """Of a period that was saved without one. It has no rows unless the sample holds them all."""
    from mmdcli.sources.cells import arrow

    if not (period.whole and period.schema.kinds.keys() >= {*entity}):
        return Census(entity)
    names = map(BETWEEN.join, zip(*(_written(period.sample, name) for name in entity), strict=True))
    return census_of(Census(entity), arrow.strings(list(names)), period.sample)


def _written(rows: Frame, name: str) -> list[str]:
    place = rows.schema.places[name]
    if name in rows.schema.numeric:
        return [f"{value:.0f}" if np.isfinite(value) else "" for value in rows.numbers[place].tolist()]
    return ["" if code < 0 else rows.labels[place].names[code] for code in rows.labels[place].codes.tolist()]


def _possible_keys(rows: Frame) -> Iterator[tuple[str, Array]]:
    """Labels and whole numbers. The hours of a day recur too, but they are times of events."""
    for name in (*rows.schema.categorical, *rows.schema.numeric):
        key = _key(rows, name)
        words = "".join(c if c.isalpha() else " " for c in name.lower()).split()
        about = [word for word in words if word not in QUALIFIERS][-1:]  # a day centre is no day
        timely = any(word.removesuffix("s") in TIME_WORDS for word in about)
        if not timely and np.mean(key == np.floor(key)) >= 0.99 and key.min() != key.max():
            yield name, key


def _key(rows: Frame, name: str) -> Array:
    place = rows.schema.places[name]
    if name in rows.schema.numeric:
        return rows.numbers[place]
    return np.where(rows.labels[place].codes < 0, np.nan, rows.labels[place].codes)


def _joined(keys: Sequence[Array]) -> Array:
    """One code for each combination of values."""
    codes = [np.unique(key, return_inverse=True)[1] for key in keys]
    return reduce(lambda a, b: a * (b.max() + 1) + b, codes)


def _is_unique(key: Array) -> bool:
    """One period may have a fault, so this only screens."""
    return len(np.unique(key)) >= 0.95 * len(key) - 1


def _recurs(periods: Sequence[Summary], entity: tuple[str, ...]) -> bool:
    """From the samples, which hold a repeat or a match as seldom as they hold both of its rows."""
    rows = Frame.concat([period.sample for period in periods])
    drawn, sizes = np.array([(len(period.sample), period.rows) for period in periods]).T
    starts, kept = np.cumsum(drawn) - drawn, drawn / sizes
    keys = np.split(_joined([_key(rows, name) for name in entity]), starts[1:])
    repeats = np.array([len(key) - len(np.unique(key)) for key in keys])
    matches = [np.intersect1d(a, b, return_indices=True)[1:] for a, b in pairwise(keys)]
    before = np.concatenate([start + own[0] for start, own in zip(starts, matches, strict=False)])
    after = np.concatenate([start + own[1] for start, own in zip(starts[1:], matches, strict=True)])
    possible = np.minimum(sizes[1:], sizes[:-1]) * kept[1:] * kept[:-1]
    doubt = 0 if (kept == 1).all() else 2 * np.sqrt(possible.sum())
    usual = np.argsort(repeats)[: len(repeats) - len(repeats) // 10]  # a few periods may be faulty
    if (
        repeats[usual].sum() > REPEATED * (sizes * kept**2)[usual].sum()
        or len(before) + doubt < RECURRING * possible.sum()
        or len(before) < min(FEWEST_MATCHES, possible.sum())
    ):
        return False
    numbers = _as_numbers(rows, entity[0]) if len(entity) == 1 else None
    if numbers is None or (numbers > np.repeat(sizes, drawn)).any():
        return True
    # 1 to n is an export's row number, unless n is steady or grows and each number keeps values of its own.
    others = (name for name in rows.schema.numeric + rows.schema.categorical if name not in entity)
    persists = any(_persists(_key(rows, name), before, after) for name in others)
    steady = np.abs(np.diff(sizes)).mean() < STEADY_ROWS * np.sqrt(sizes.mean())
    return persists and bool(steady or np.mean(np.diff(sizes) < 0) <= 0.2)


def _as_numbers(rows: Frame, name: str) -> Array | None:
    if name in rows.schema.numeric:
        return _key(rows, name)
    labels: Labels = rows.labels[rows.schema.places[name]]
    return (
        np.array([*labels.names, "0"], float)[labels.codes] if all(map(str.isdecimal, labels.names)) else None
    )


def _persists(values: Array, before: Array, after: Array) -> bool:
    ranks = np.sort(values).searchsorted(values)
    return (
        bool(ranks[before].std() * ranks[after].std())
        and np.corrcoef(ranks[before], ranks[after])[0, 1] > PERSISTENT
    )


def _watched_recurs(periods: Sequence[Summary], name: str) -> bool:
    """Ids and long names are not in the samples, but their smallest hashes are known."""
    watches = [period.profile.watched.get(name) for period in periods]
    counted = [watch.distinct for watch in watches if watch and watch.distinct and len(watch.distinct.counts)]
    if len(counted) < max(2, len(periods) / 2) or np.median([own.repeated for own in counted]) > REPEATED:
        return False
    shared = np.array([_shared(a, b) for a, b in pairwise(counted)])
    row_number = shared.min() == 1 and all(watch and "counts from 0" in watch.traits for watch in watches)
    if row_number and all(period.profile.drawn and name not in period.schema.kinds for period in periods):
        return _recurs([_with_watched(period, name) for period in periods], (name,))
    return bool(shared.mean() >= RECURRING and not row_number)


def _with_watched(period: Summary, name: str) -> Summary:
    """Its sample is the rows in which this column was drawn too."""
    drawn = period.profile.drawn
    assert drawn is not None
    _, ours, theirs = np.intersect1d(period.sample.index, drawn.index, return_indices=True)
    rows, labels = period.sample.take(ours), drawn.take(theirs).labels[drawn.schema.places[name]]
    schema = replace(rows.schema, categorical=(*rows.schema.categorical, name))
    return replace(period, sample=replace(rows, schema=schema, labels=(*rows.labels, labels)))


def _shared(a: Distinct, b: Distinct) -> float:
    """Of the values of the one that has fewer."""
    ours, theirs = a.below(b.largest).hashes, b.below(a.largest).hashes
    return len(np.intersect1d(ours, theirs)) / max(1, min(len(ours), len(theirs)))
