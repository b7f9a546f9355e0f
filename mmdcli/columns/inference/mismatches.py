"""Columns that the inputs do not share: of two kinds, on one side only, or under two names."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from mmdcli.columns.inference.choice import SAVED, Choice, absent
from mmdcli.columns.inference.identifiers import is_key_name
from mmdcli.columns.scan.parts import Piece
from mmdcli.findings import Finding
from mmdcli.sources.cells.seen import Seen
from mmdcli.sources.cells.typed import Cells
from mmdcli.stats.frame import Array, Labels
from mmdcli.stats.gaps import range_gaps
from mmdcli.stats.specs import ColumnSpec, Specs
from mmdcli.stats.summary import Summary

MOST_COLUMNS = 32  # of each side
ALIKE = 0.75

Look = Array | Labels | None
"""Some values of a column: numbers, labels, or nothing where they are ids, times or text."""


class Holds(NamedTuple):
    nature: str
    lengths: tuple[int, ...] = ()  # of lists: the shortest and, if it differs, the longest
    word: str | None = None  # an example of text


def find(
    choice: Choice,
    specs: Specs,
    clashes: Mapping[str, Sequence[Seen]],
    like: Summary | None,
    places: list[str],
) -> list[Finding]:
    """`clashes` has what each input holds in the columns whose role is `mismatch`."""
    found = list(choice.absent)
    for name, spec in specs.items():
        if name in clashes:
            sides = {_held_by(like, choice.saved[name]): SAVED} if like else {}
            found.append(_clash(name, sides | dict(zip(map(_holds, clashes[name]), places, strict=True))))
        elif like and name not in choice.saved:
            found.append(absent(name, places[0], [SAVED], watched=spec.role == "watched"))
    return found


def _holds(seen: Seen) -> Holds:
    if seen.nature == "lists":
        return Holds("lists", tuple(sorted({min(seen.widths), max(seen.widths)})))
    word = seen.examples[0][0][:40] if seen.nature == "text" and seen.examples else None
    return Holds(seen.nature, word=word)


def _held_by(saved: Summary, spec: ColumnSpec) -> Holds:
    if spec.kind == "numeric":
        return Holds("empty" if np.isnan(saved.profile.low[saved.schema.places[spec.name]]) else "numbers")
    return Holds("lists", (spec.width,)) if spec.kind == "vector" else Holds("text")


def _clash(column: str, places: Mapping[Holds, str]) -> Finding:
    sides = [{"place": at, "nature": holds.nature, "lengths": holds.lengths} for holds, at in places.items()]
    words = [holds.word for holds in places]
    return Finding("schema.clash", (column,), {"sides": sides}, {"words": words}, drift=True)


def renames(mismatches: Sequence[Finding], saved: Summary | None, pieces: Sequence[Piece]) -> list[Finding]:
    """A column that is gone and one that is new may be one. `pieces` are the first of each table."""
    lone = [found.columns[0] for found in mismatches if found.kind.startswith("schema.absent")]
    gained = [name for name in lone if name in pieces[-1].member.positions][:MOST_COLUMNS]
    lost = [name for name in lone if name not in pieces[-1].member.positions][:MOST_COLUMNS]
    if not lost or not gained:
        return []
    before = {name: _saved_look(saved, name) for name in lost} if saved else _looks(pieces[0], lost)
    pairs = _renamed(before, _looks(pieces[-1], gained))
    return [Finding("schema.renamed", (old, new), {"new": new}, drift=True) for old, new in pairs]


def _looks(piece: Piece, names: list[str]) -> dict[str, Look]:
    def look(name: str, head: Cells) -> Look:
        nature = head.seen("").nature
        if nature == "numbers" and not is_key_name(name):
            return head.numbers()
        labels = head.labels()
        return labels if nature != "dates" and 2 * len(labels.names) <= len(labels.codes) else None

    return {name: look(name, head) for name, head in piece.head(names, whole=names).items()}


def _saved_look(saved: Summary, name: str) -> Look:
    columns = dict(zip(saved.schema.names, [*saved.sample.numbers, *saved.sample.labels], strict=False))
    return columns.get(name)


def _renamed(lost: Mapping[str, Look], gained: Mapping[str, Look]) -> list[tuple[str, str]]:
    """The likeliest pairs. The names decide where the values cannot."""
    scored = []
    for old, before in lost.items():
        for new, after in gained.items():
            spelled = SequenceMatcher(None, old.lower(), new.lower()).ratio()
            alike = _likeness(before, after)
            if alike >= ALIKE or (spelled >= 0.6 and (before is None or after is None or alike >= 0.3)):
                scored.append((alike + spelled, old, new))
    pairs: dict[str, str] = {}
    for _, old, new in sorted(scored, reverse=True):
        if old not in pairs and new not in pairs.values():
            pairs[old] = new
    return list(pairs.items())


def _likeness(before: Look, after: Look) -> float:
    if isinstance(before, Labels) and isinstance(after, Labels):
        known = set(before.counts())
        return sum(n for name, n in after.counts().items() if name in known) / max(
            1, int(after.tally().sum())
        )
    if isinstance(before, np.ndarray) and isinstance(after, np.ndarray):
        return 1 - float(range_gaps(before[None].astype(float), after[None].astype(float)).effect[0])
    return 0.0
