"""What stands in a bound for a column that is not tested by value: an id's or a label's form, or a time."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.dates import DAY, read_dates
from mmdcli.stats.frame import Array, Frame, Labels, Schema
from mmdcli.stats.rare import open_ended
from mmdcli.stats.summary import PRESENT, Profile, Summary

COMMON, FEWEST = 0.01, 5  # a form or a word needs this share of both tables' rows, and so many
READ_CHARACTERS = 200
_LETTERS = re.compile(r"[^\W\d_]+")
_DIGITS = str.maketrans("0123456789", "9" * 10)


def with_forms(baseline: Summary, current: Summary, negligible: float) -> tuple[list[Summary], set[str]]:
    """The sampled rows with the stand-ins among their columns, and the stand-ins' names.

    A saved baseline has no values of its watched columns, so they get none. Nor does an id that has one
    form in all but a `negligible` share of the rows.
    """
    sides = baseline, current
    drawn = [side.profile.drawn for side in sides if side.profile.drawn]
    frames, columns = [side.sample for side in sides], {}
    for name in watched_alone(baseline, current) if len(drawn) == 2 else ():
        watch = baseline.profile.watched[name]
        labels = [frame.labels[frame.schema.categorical.index(name)] for frame in drawn]
        if watch.kind == "time" and (seconds := _seconds(labels)):
            columns[name] = seconds
        elif watch.kind in ("time", "id", "text"):
            forms = forms_of(labels, any("counts up" in s.profile.watched[name].traits for s in sides))
            usual = Counter(forms[0].tolist()).most_common(1)[0][0]
            columns |= {name: forms} if max(np.mean(side != usual) for side in forms) > negligible else {}
    if columns:
        for i, frame in enumerate(frames):
            _, sampled, own = np.intersect1d(frame.index, drawn[i].index, return_indices=True)
            frames[i], own = frame.take(np.sort(sampled)), own[np.argsort(sampled)]
            for values in columns.values():
                values[i] = values[i][own]
    for name in sorted(open_ended(baseline, current)):
        columns[name] = forms_of([f.labels[f.schema.categorical.index(name)] for f in frames], False)
    frames = [_beside(frame, {n: both[i] for n, both in columns.items()}) for i, frame in enumerate(frames)]
    return [Summary(len(frame), frame, Profile.of(frame)) for frame in frames if columns], set(columns)


def aspects(sides: Sequence[Summary], times: Collection[str]) -> Iterator[tuple[str, list[Summary]]]:
    """Sets of a column's numbers that no one range holds, each under the column's own name."""
    views: dict[str, Callable[[Array], Array]] = {
        "whole": lambda numbers: np.where(
            np.isnan(numbers), np.nan, np.abs(numbers - numbers.round()) < 1e-9
        ),
        "weekday": lambda seconds: seconds // DAY % 7,
        "clock": lambda seconds: seconds % DAY,
    }
    for aspect, view in views.items():
        schema = sides[0].schema
        chosen = schema.subset({name for name in schema.numeric if (name in times) != (aspect == "whole")})
        frames = [side.sample.select(chosen) for side in sides]
        with np.errstate(invalid="ignore"):
            frames = [replace(frame, numbers=view(frame.numbers)) for frame in frames]
        if chosen.names:
            yield aspect, [Summary(len(frame), frame, Profile.of(frame)) for frame in frames]


def watched_alone(baseline: Summary, current: Summary) -> list[str]:
    """The watched columns of both tables whose values are not tested."""
    labels = dict(zip(baseline.schema.categorical, baseline.profile.labels, strict=True))
    tested = {name for name in baseline.schema.names if PRESENT not in labels.get(name, ())}
    return [name for name in baseline.profile.watched if name in current.profile.watched.keys() - tested]


def forms_of(sides: Sequence[Labels], counts_up: bool) -> list[Array]:
    """For each row, the finest description of its value that is common in both tables together, or None.

    The rows' table plays no part in that. Ids that count up grow longer by themselves.
    """
    pooled = Labels.concat(sides)
    rows, least = pooled.tally(), max(FEWEST, COMMON * len(pooled.codes))
    words = [name[:READ_CHARACTERS] for name in pooled.names]
    forms, left = np.full(len(words) + 1, None, object), np.arange(len(words))
    for level, describe in enumerate(_descriptions(words, rows, least, counts_up)):
        found = Labels.of([f"{level} {describe(words[i])}" for i in left.tolist()])
        forms[left] = np.array(found.names, object)[found.codes]
        left = left[np.bincount(found.codes, rows[left])[found.codes] < least]
    forms[left] = "other"
    return list(np.split(forms[pooled.codes], [len(sides[0].codes)]))


def _descriptions(
    words: list[str], rows: Array, least: float, counts_up: bool
) -> Iterator[Callable[[str], str]]:
    """From fine to coarse. Such as ORD-1042, ORD-9999, ORD-9 and O with capitals, digits and a hyphen."""
    uses: Counter[str] = Counter()
    for word, count in zip(words, rows.tolist(), strict=True):
        uses.update(dict.fromkeys(_LETTERS.findall(word), count))

    def classes(word: str) -> str:
        marks = {"A" if c.isupper() else "a" if c.isalpha() else c for c in set(word.translate(_DIGITS))}
        return "".join(sorted(marks))

    def skeleton(word: str) -> str:
        kept = _LETTERS.sub(lambda run: run[0] if uses[run[0]] >= least else f"<{classes(run[0])}>", word)
        return re.sub(r"\d+", "9", kept)

    yield str
    yield from [] if counts_up else [lambda word: word.translate(_DIGITS)]
    yield skeleton
    yield lambda word: word[:1].translate(_DIGITS) + classes(word)
    yield classes


def _seconds(sides: Sequence[Labels]) -> list[Array] | None:
    """None if most values are no times."""
    found = []
    for labels in sides:
        dates = read_dates(arrow.strings(labels.names))
        found.append(np.append(dates.wall - dates.offset, np.nan)[labels.codes])
    read = sum(np.count_nonzero(~np.isnan(seconds)) for seconds in found)
    return found if 2 * read >= sum(np.count_nonzero(labels.codes >= 0) for labels in sides) else None


def _beside(frame: Frame, columns: dict[str, Array]) -> Frame:
    """These columns replace any of the same name."""
    frame = frame.select(frame.schema.subset(set(frame.schema.names) - set(columns)))
    numbers = {name: values for name, values in columns.items() if values.dtype == float}
    labels = {name: Labels.of(values.tolist()) for name, values in columns.items() if name not in numbers}
    old = frame.schema
    return replace(
        frame,
        schema=Schema((*old.numeric, *numbers), (*old.categorical, *labels), old.vector, old.widths),
        numbers=np.vstack([frame.numbers, *numbers.values()]),
        labels=(*frame.labels, *labels.values()),
    )
