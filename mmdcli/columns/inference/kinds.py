"""Settle how a column is read, from what all the inputs hold in it."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from mmdcli.columns.scan.plan import Reading, narrowed
from mmdcli.sources.cells import arrow, nested, spelling
from mmdcli.sources.cells.seen import Seen
from mmdcli.sources.cells.text import TextCells
from mmdcli.stats.summary import Summary


class LeftOut(NamedTuple):
    reason: str  # the variant of its `ignored` fact


class Holds(NamedTuple):
    nature: str
    lengths: tuple[int, ...] = ()  # of lists: the shortest and, if it differs, the longest
    word: str | None = None  # an example of text


class Clash(NamedTuple):
    """The inputs hold things that cannot be compared."""

    holds: tuple[Holds, ...]  # for each input


Outcome = Reading | LeftOut | Clash
NARROW_FLOATS = ("float16", "float32")


@lru_cache(maxsize=64)  # the columns of a wide table are much alike
def settle(sides: tuple[Seen, ...], categorical: bool, wanted: bool) -> Outcome:
    """`categorical`: the user said so. `wanted`: dates are to be compared too."""
    natures = {side.nature for side in sides} - {"empty"}
    traits = frozenset().union(*(side.traits for side in sides))
    if "nested" in natures:
        shapes = {_shape(side) for side in sides if side.nature != "empty"}
        return LeftOut(shapes.pop()) if len(shapes) == 1 else _clash(sides)
    if categorical:
        return _labels(sides)
    if natures <= {"numbers"}:
        return Reading("numeric", narrowest=_narrowest(traits))
    if natures == {"lists"}:
        widths = [side.widths for side in sides if side.lists]
        if len(widths[0]) > 1:
            return LeftOut("ragged")
        if len(set(widths)) > 1:
            return _clash(sides)
        return Reading("vector", min(widths[0]), narrowest=_narrowest(traits))
    if natures == {"dates"}:
        return Reading("numeric", source="dates") if wanted else LeftOut("dates")
    if natures & {"lists", "dates"}:
        return _clash(sides)
    if natures == {"numbers", "booleans"}:
        return Reading("numeric", source="booleans")
    if "numbers" in natures and "codes" not in natures:
        texts = [side for side in sides if side.nature in ("text", "booleans")]
        pure = any(side.numbers and not side.strays for side in sides)
        if any(side.numbers < side.strays if pure else not side.numbers for side in texts):
            return _clash(sides)
        if pure:
            return Reading("numeric", narrowest=_narrowest(traits))
    return _labels(sides)


class SavedKinds:
    """A saved baseline's columns, whose kinds are fixed."""

    def __init__(self, summary: Summary) -> None:
        self.summary, self.schema = summary, summary.schema
        groups = (self.schema.numeric, self.schema.categorical, self.schema.vector)
        self.position = {name: i for group in groups for i, name in enumerate(group)}

    def settle(self, name: str, seen: Seen) -> Outcome:
        kind, i, nature = self.schema.kinds[name], self.position[name], seen.nature
        if kind == "vector":
            width = self.schema.widths[i]
            if nature == "empty" or (nature == "lists" and seen.widths == {width}):
                return Reading("vector", width, narrowest=self.summary.sample.vectors[i].dtype.name)
            return Clash((Holds("lists", (width,)), _holds(seen)))
        if kind == "categorical":
            return self._labels(list(self.summary.profile.labels[i]), seen)
        if nature in ("dates", "booleans"):
            return Reading("numeric", source=nature)
        if nature in ("lists", "nested") or seen.numbers < seen.strays:
            return Clash(
                (Holds("empty" if np.isnan(self.summary.profile.low[i]) else "numbers"), _holds(seen))
            )
        return self._numbers(i, _narrowest(seen.traits))

    def _numbers(self, i: int, stored_as: str) -> Reading:
        """Values that differ only by a narrow float's rounding stay ties, whichever side was stored in it."""
        values = self.summary.sample.numbers[i]
        probe = values[:1_024][np.isfinite(values[:1_024])]
        if (probe % 2.0**-8).any():  # whole numbers and halves fit a narrow float without coming from it
            for dtype in NARROW_FLOATS:
                if (probe == narrowed(probe, dtype)).all() and np.abs(probe).max() <= float(
                    np.finfo(dtype).max
                ):
                    return Reading("numeric", narrowest=min(dtype, stored_as))
        if stored_as == "float64":
            return Reading("numeric")
        distinct, counts = np.unique(values, return_counts=True)
        ties = np.r_[distinct[counts > 1], self.summary.profile.low[i], self.summary.profile.high[i]]
        return Reading(
            "numeric", narrowest=stored_as, ties=tuple(np.unique(ties[np.isfinite(ties)]).tolist())
        )

    def _labels(self, labels: list[str], seen: Seen) -> Outcome:
        before = TextCells(arrow.strings(labels), spelling.Spelling()).seen("")
        if before.nature == "booleans" and seen.nature in ("booleans", "numbers", "codes"):
            return Reading("categorical", truth=_truth_labels(labels))
        numbers_for_text = seen.nature == "numbers" and before.present and not before.numbers
        if seen.nature == "nested" or (seen.nature == "lists" and not before.lists) or numbers_for_text:
            return Clash((Holds("text"), _holds(seen)))
        return Reading("categorical", keep_na="NA" in labels or "country" in before.traits)


def _shape(side: Seen) -> str:
    """Of a side in a column that is nested somewhere. Text counts as what its examples are."""
    values = [nested.parsed(word) for word, _ in side.examples]
    if "objects" in side.traits or (side.nature == "text" and any(isinstance(v, dict) for v in values)):
        return "object"
    return "nested" if side.nature in ("nested", "lists") or any(values) else side.nature


def _labels(sides: Sequence[Seen]) -> Reading:
    pooled = reduce(Seen.merge, sides)
    words = [word for word, _ in pooled.examples]
    if pooled.words and all(side.nature in ("booleans", "empty") or not side.strays for side in sides):
        spelled_twice = len(words) > len(set(map(spelling.truth, words)))
        return Reading("categorical", truth=_truth_labels(words) if spelled_twice or pooled.numbers else None)
    return Reading("categorical", keep_na="country" in pooled.traits)


def _truth_labels(words: Sequence[str]) -> tuple[str, str]:
    """The first spelling of each."""
    spelled = {spelling.truth(word): word for word in reversed(words)}
    return spelled.get(False, "false"), spelled.get(True, "true")


def _clash(sides: Sequence[Seen]) -> Clash:
    return Clash(tuple(map(_holds, sides)))


def _holds(seen: Seen) -> Holds:
    if seen.nature == "lists":
        return Holds("lists", tuple(sorted({min(seen.widths), max(seen.widths)})))
    return Holds(
        seen.nature, word=seen.examples[0][0][:40] if seen.nature == "text" and seen.examples else None
    )


def _narrowest(traits: frozenset[str]) -> str:
    return next((dtype for dtype in NARROW_FLOATS if dtype in traits), "float64")
