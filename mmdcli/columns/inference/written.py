"""What text stands for: lists, objects, numbers with marks, or true and false."""

from collections.abc import Sequence

import numpy as np

from mmdcli.sources.cells import arrow, marks, nested, spelling
from mmdcli.sources.cells.seen import Seen
from mmdcli.sources.cells.text import TextCells
from mmdcli.sources.cells.typed import Cells


def nature(head: Cells) -> str | None:
    """One of lists, objects and marked, if a column's first rows are text that stands for them."""
    if not (isinstance(head, TextCells) and head.seen("").words):
        return None
    counts = head.labels().counts()
    if found := nested.written_nature(list(counts)):
        return found
    marked = marks.are_marked(list(counts), np.array([*counts.values()]))
    return "marked" if marked and head.without_marks().seen("").nature == "numbers" else None


def strays_are_marked(sides: Sequence[Seen]) -> bool:
    words = [word for side in sides for word, _ in side.examples]
    return bool(words) and marks.are_marked(words, np.ones(len(words)))


def shape(side: Seen) -> str:
    """Of a side in a column that is nested somewhere. Text counts as what its examples are."""
    values = [nested.parsed(word) for word, _ in side.examples]
    if "objects" in side.traits or (side.nature == "text" and any(isinstance(v, dict) for v in values)):
        return "object"
    return "nested" if side.nature in ("nested", "lists") or any(values) else side.nature


def tally(labels: Sequence[str]) -> Seen:
    return TextCells(arrow.strings(labels), spelling.Spelling()).seen("")


def truths(words: Sequence[str]) -> dict[bool | None, str]:
    """The first spelling of each."""
    return {spelling.truth(word): word for word in reversed(words)}


def truth_labels(words: Sequence[str]) -> tuple[str, str]:
    spelled = truths(words)
    return spelled.get(False, "false"), spelled.get(True, "true")
