"""A column that is gone and one that is new may be one column under two names."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

import numpy as np

from mmdcli.columns.inference.keys import is_key_name
from mmdcli.columns.scan.parts import Piece
from mmdcli.facts import Fact, fact
from mmdcli.sources.cells.typed import Cells
from mmdcli.stats.frame import Array, Labels
from mmdcli.stats.gaps import range_gaps
from mmdcli.stats.summary import Summary

MOST_COLUMNS = 32  # of each side
ALIKE = 0.75

Look = Array | Labels | None
"""Some values of a column: numbers, labels, or nothing where they are ids, times or text."""


def rename_findings(mismatches: Sequence[Fact], saved: Summary | None, pieces: Sequence[Piece]) -> list[Fact]:
    """`pieces` are the first of each input that is no saved baseline."""
    lone = [found.columns[0] for found in mismatches if found.kind.startswith("schema.absent")]
    gained = [name for name in lone if name in pieces[-1].member.positions][:MOST_COLUMNS]
    lost = [name for name in lone if name not in pieces[-1].member.positions][:MOST_COLUMNS]
    if not lost or not gained:
        return []
    before = {name: _saved_look(saved, name) for name in lost} if saved else _looks(pieces[0], lost)
    pairs = _renamed(before, _looks(pieces[-1], gained))
    return [fact("schema.renamed", old, new, drift=True, new=new) for old, new in pairs]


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
