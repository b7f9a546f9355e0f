"""Tell ids and free text, which differ between any two tables, from columns worth comparing.

A column is left out only if one input shows it to be such and none shows otherwise: ids that have turned
into one repeated value are drift.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmdcli.columns.inference.keys import MIN_ROWS, Drawn
from mmdcli.columns.inference.numeric_times import timed_columns
from mmdcli.stats.frame import Array, Frame, Labels, Schema

TEXT_ROWS = 2_048  # on which text is judged
MIN_REPEATS = 12  # that chance alone would give; then none at all has odds of 1 in 160,000
ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|index|idx|rowid|row|pk|no|nr)$|^id[\W_])|[a-z]I[dD]$"
)
_PHRASE = re.compile(r"[^\W\d]{2} [^\W\d]{2}|[\u0e00-\u0e7f\u3040-\u9fff]{4}")  # the latter need no spaces
IDS, FREE_TEXT = "id", "text"


def text_reason(sides: Sequence[Drawn]) -> str | None:
    """Labels with many values look unique in a sample, so the first input's repeats have the last word."""
    reason = None
    for labels in (Labels(side.labels.codes[:TEXT_ROWS], side.labels.names) for side in sides):
        counts = labels.tally()
        rows, distinct = int(counts.sum()), int(np.count_nonzero(counts))
        if rows >= 4 and (2 * distinct < rows or counts.max() > max(2, rows // 10)):
            return None
        if rows >= MIN_ROWS:
            values = [labels.names[code] for code in np.flatnonzero(counts)[:200]]
            unique = FREE_TEXT if np.mean([bool(_PHRASE.search(value)) for value in values]) > 0.5 else IDS
            words = np.mean([len(value.split()) for value in values])
            reason = reason or (FREE_TEXT if words >= 4 else unique if distinct >= 0.95 * rows else None)
    return None if reason == IDS and sides[0].rows_a_value >= 1.8 else reason


def likely(names: Sequence[str], head: Mapping[str, Any]) -> list[str]:
    """Which numeric columns look like ids or times in their first rows."""
    numbers = {name: head[name].numbers() for name in names if len(head[name].array) >= MIN_ROWS}
    if not numbers:
        return []
    rows = min(map(len, numbers.values()))
    matrix = np.array([column[:rows] for column in numbers.values()], float)
    return list(numeric_reasons([Frame(Schema(tuple(numbers)), matrix, (), (), np.arange(rows))]))


def numeric_reasons(samples: Sequence[Frame]) -> dict[str, str]:
    """The numeric columns that are ids or times. Their first rows are a quick screen for wide tables."""
    first = np.hstack([sample.numbers[:, :MIN_ROWS] for sample in samples])
    whole, names = ((first == np.rint(first)) | np.isnan(first)).all(axis=1), samples[0].schema.numeric
    return {
        names[i]: reason
        for i in np.flatnonzero(whole)
        if (reason := integer_reason(names[i], [sample.numbers[i] for sample in samples]))
    } | dict.fromkeys(timed_columns(samples[0]), "dates")


def integer_reason(name: str, sides: Sequence[Array]) -> str | None:
    """Unique whole numbers that are named as ids, or lie too close together to be unique by chance."""
    reason, named = None, ID_NAME.search(name) is not None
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
                reason = IDS
    return reason
