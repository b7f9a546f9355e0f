"""Tell ids, keys and free text, which differ between any two tables, from columns worth comparing.

A column is left out only if one input shows it to be such and none shows otherwise: ids that have turned
into one repeated value are drift.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from mmdcli.columns.inference.numeric_times import timed_columns
from mmdcli.records import record
from mmdcli.sources.cells import spelling
from mmdcli.sources.names import MAX_COLUMNS
from mmdcli.stats.frame import Array, Frame, Labels, Schema

MIN_ROWS = 20
SCATTERED_ROWS, ADJACENT_ROWS = 5, 50  # that a label has at least, by whether its rows stand together
EVENTS = (
    "order|invoice|basket|cart|receipt|payment|purchase|transaction|txn|session|visit|request|trace|event|"
    "ticket|trip|shipment|booking|message|batch|run|job|load|export"
)
EVENT_KEY = re.compile(rf"(?i:(?:^|[\W_])(?:{EVENTS})[\W_]?(?:id|uuid|key|no|nr|num|number|ref)$)")
CODE_KEY = re.compile(r"(?i:(?:^|[\W_])(?:event|job)[\W_]?id$)")  # may also name a kind of event or job
NO_KEY = re.compile(  # a date, or a count of the answer "no"
    r"(?i)(?:date|time)_?(?:id|key)$|(?:^|[\W_])(?:votes?|voted|answers|answered|count|n|num|total|pct)_?no$"
)
KEY = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|pk|fk)$|^(?:id|fk)[\W_]|\w_(?:key|no|nr)$)|[a-z](?:I[dD]|N[or])$"
)
TEXT_ROWS = 2_048  # on which text is judged
MIN_REPEATS = 12  # that chance alone would give; then none at all has odds of 1 in 160,000
ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|index|idx|rowid|row|pk|no|nr)$|^id[\W_])|[a-z]I[dD]$"
)
_PHRASE = re.compile(r"[^\W\d]{2} [^\W\d]{2}|[\u0e00-\u0e7f\u3040-\u9fff]{4}")  # the latter need no spaces
IDS, FREE_TEXT = "id", "text"


@record
class Drawn:
    """A uniform sample of one column."""

    labels: Labels
    index: Array  # each row's position in the table
    rows: int  # of the table

    @property
    def rows_a_value(self) -> float:
        """In the table. A thin sample seldom holds a value twice, and how seldom tells."""
        counts, drawn = self.labels.tally(), len(self.index)
        twice = int(np.count_nonzero(counts > 1))
        thin = 1 + 2 * twice * (self.rows - 1) / max(1, drawn * (drawn - 1)) if twice >= 8 else 1
        return max(float(counts.sum() / max(1, np.count_nonzero(counts))), thin)

    @property
    def adjacent(self) -> bool:
        """The rows of a value stand together, as the lines of an order do."""
        codes = self.labels.codes[np.argsort(self.index)]
        codes = codes[codes >= 0]
        return bool(np.count_nonzero(codes[1:] == codes[:-1]) >= 0.8 * (len(codes) - len(np.unique(codes))))


@lru_cache(maxsize=MAX_COLUMNS)
def is_key_name(name: str) -> bool:
    return bool(KEY.search(name) or EVENT_KEY.search(name)) and not NO_KEY.search(name)


def key_kind(name: str, sides: Sequence[Drawn]) -> str | None:
    """A column that is named as a key is no measurement, but an id, a key (an id that repeats) or labels.

    The first input with enough rows tells which.
    """
    filled = [side for side in sides if side.labels.tally().sum() >= MIN_ROWS]
    sparse = [side for side in sides if len(side.index) >= MIN_ROWS and side.labels.tally().any()]
    side = next(iter(filled or sparse), None)
    if side is None or all(
        re.fullmatch(spelling.NUMBER, w) and "." in w for w in list(side.labels.counts())[:3]
    ):
        return None
    each = side.rows_a_value
    if not EVENT_KEY.search(name) and each >= (ADJACENT_ROWS if side.adjacent else SCATTERED_ROWS):
        return "categorical"
    if CODE_KEY.search(name) and each >= ADJACENT_ROWS and not side.adjacent:
        return "categorical"
    return "id" if each < 1.06 else "key"


def text_kind(sides: Sequence[Drawn]) -> str | None:
    """Labels with many values look unique in a sample, so the first input's repeats have the last word."""
    kind = None
    for labels in (Labels(side.labels.codes[:TEXT_ROWS], side.labels.names) for side in sides):
        counts = labels.tally()
        rows, distinct = int(counts.sum()), int(np.count_nonzero(counts))
        if rows >= 4 and (2 * distinct < rows or counts.max() > max(2, rows // 10)):
            return None
        if rows >= MIN_ROWS:
            values = [labels.names[code] for code in np.flatnonzero(counts)[:200]]
            unique = FREE_TEXT if np.mean([bool(_PHRASE.search(value)) for value in values]) > 0.5 else IDS
            words = np.mean([len(value.split()) for value in values])
            kind = kind or (FREE_TEXT if words >= 4 else unique if distinct >= 0.95 * rows else None)
    return None if kind == IDS and sides[0].rows_a_value >= 1.8 else kind


def likely(names: Sequence[str], head: Mapping[str, Any]) -> list[str]:
    """Which numeric columns look like ids or times in their first rows."""
    numbers = {name: head[name].numbers() for name in names if len(head[name].array) >= MIN_ROWS}
    if not numbers:
        return []
    rows = min(map(len, numbers.values()))
    matrix = np.array([column[:rows] for column in numbers.values()], float)
    return list(numeric_kinds([Frame(Schema(tuple(numbers)), matrix, (), (), np.arange(rows))]))


def numeric_kinds(samples: Sequence[Frame]) -> dict[str, str]:
    """The numeric columns that are ids or times. Their first rows are a quick screen for wide tables."""
    first = np.hstack([sample.numbers[:, :MIN_ROWS] for sample in samples])
    whole, names = ((first == np.rint(first)) | np.isnan(first)).all(axis=1), samples[0].schema.numeric
    return {
        names[i]: kind
        for i in np.flatnonzero(whole)
        if (kind := _integer_kind(names[i], [sample.numbers[i] for sample in samples]))
    } | dict.fromkeys(timed_columns(samples[0]), "dates")


def _integer_kind(name: str, sides: Sequence[Array]) -> str | None:
    """Unique whole numbers that are named as ids, or lie too close together to be unique by chance."""
    kind, named = None, ID_NAME.search(name) is not None
    for sample in sides:
        values = np.sort(sample[~np.isnan(sample)])
        if not np.isfinite(values).all() or (values != np.rint(values)).any():
            return None
        repeats = int(np.count_nonzero(values[1:] == values[:-1]))
        if repeats > len(values) // 20:
            return None
        if len(values) >= MIN_ROWS:
            by_chance = len(values) ** 2 / 4 / (values[-1] / 2 - values[0] / 2 + 0.5)
            if named or by_chance >= MIN_REPEATS + 20 * repeats:
                kind = IDS
    return kind
