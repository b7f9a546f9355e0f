"""Each column's role: tested, and read in which way; or left out, and watched as what."""

from collections.abc import Mapping, Sequence

import numpy as np

from mmdcli.columns.inference import identifiers, keys, kinds, rounding
from mmdcli.columns.inference.choice import Choice
from mmdcli.columns.inference.keys import Drawn
from mmdcli.columns.inference.kinds import LeftOut, Outcome
from mmdcli.columns.scan.plan import PRESENCE, Reading
from mmdcli.sources.cells import marks, nested
from mmdcli.sources.cells.seen import Seen
from mmdcli.sources.cells.text import TextCells
from mmdcli.sources.cells.typed import Cells, without_marks
from mmdcli.stats.frame import Frame
from mmdcli.stats.summary import Summary, is_stand_in

WATCHED_AS = {
    "id": "id",
    "key": "id",
    "text": "text",
    "dates": "time",
    "ragged": "list",
    "nested": "list",
    "object": "object",
    "map": "map",
    "period": "period",
}
"""The kind of watched column, for each reason to leave a column out."""
LEFT_OUT_AS = {kind: reason for reason, kind in reversed(WATCHED_AS.items())}

Outcomes = dict[str, Outcome]


class Roles:
    def __init__(self, choice: Choice, like: Summary | None, typed: Sequence[Mapping[str, frozenset[str]]]):
        self.choice, self.traits = choice, [dict(traits) for traits in typed]
        self.saved = kinds.SavedKinds(like) if like else None
        self.fixed = like.schema.kinds if like else {}
        self.saved_kinds = (
            {n: w.kind for n, w in like.profile.watched.items() if w.kind != "span"} if like else {}
        )
        self.marked = {name for name, kind in self.saved_kinds.items() if kind == "marked"}
        self.also_watched = {n: kind for n, kind in self.saved_kinds.items() if n in self.fixed}

    def guess(self, heads: Sequence[Mapping[str, Cells]]) -> Outcomes:
        """From the first rows, which alone tell the lists, objects and marks among text."""
        seen = [{name: cells.seen("") for name, cells in head.items()} for head in heads]
        for name in filter(self.is_new, self.choice.candidates):
            for head, tally, traits in zip(heads, seen, self.traits, strict=True):
                if (
                    isinstance(head[name], TextCells)
                    and tally[name].words
                    and name not in self.choice.categorical
                ):
                    counts = head[name].labels().counts()
                    if nature := nested.written_nature(list(counts)):
                        traits[name] = frozenset(["nested", nature])
                    elif not keys.is_key_name(name) and marks.are_marked(
                        list(counts), np.array([*counts.values()])
                    ):
                        self.marked |= (
                            {name} if without_marks(head[name]).seen("").nature == "numbers" else set()
                        )
                elif tally[name].traits & {"symbols"} and name not in self.choice.categorical:
                    self.also_watched[name] = "marked"
        for name in self.marked & set(self.choice.candidates):
            for head, tally in zip(heads, seen, strict=True):
                tally[name] = without_marks(head[name]).seen("")
        return self.settle(seen)

    def late_marks(self, tallies: Sequence[Mapping[str, Seen]], outcomes: Outcomes) -> bool:
        """Whether the stray words of some column turn out to be marked numbers, such as <0.1."""
        late = {
            name
            for name, outcome in outcomes.items()
            if self.is_new(name) and _reads(outcome, "numeric") and not keys.is_key_name(name)
            if (words := [word for tally in tallies for word, _ in tally[name].examples])
            and marks.are_marked(words, np.ones(len(words)))
        }
        late -= self.marked
        self.marked |= late
        return bool(late)

    def settle(self, tallies: Sequence[Mapping[str, Seen]]) -> Outcomes:
        outcomes: Outcomes = {}
        for name in self.choice.candidates:
            sides = [
                tally[name].merge(Seen(traits=traits[name])) if name in traits else tally[name]
                for tally, traits in zip(tallies, self.traits, strict=True)
            ]
            if self.saved and is_stand_in(self.saved.summary, name):
                outcomes[name] = PRESENCE
            elif (
                reason := LEFT_OUT_AS.get(self.saved_kinds.get(name, ""))
            ) and name not in self.also_watched:
                outcomes[name] = LeftOut(reason)
            elif self.saved and name in self.fixed:
                outcomes[name] = self.saved.settle(name, sides[0])
            else:
                outcomes[name] = kinds.settle(
                    tuple(sides), name in self.choice.categorical, name in self.choice.wanted
                )
                if outcomes[name] == LeftOut("object") and name not in self.choice.unfolded:
                    outcomes[name] = LeftOut("map")
                elif _reads(outcomes[name], "categorical") and any("padded" in side.traits for side in sides):
                    self.also_watched[name] = "code"
                elif "long" in sides[0].traits:
                    self.also_watched.setdefault(name, "code")
                elif getattr(outcomes[name], "source", None) == "dates":
                    self.also_watched[name] = "time"
        return outcomes

    def by_values(self, outcomes: Outcomes, columns: Mapping[str, Sequence[Drawn]]) -> Outcomes:
        """Ids, keys and free text among these columns."""
        found: Outcomes = {}
        for name, sides in columns.items():
            if not self.is_new(name) or not isinstance(outcome := outcomes[name], Reading):
                continue
            wanted, is_text = name in self.choice.wanted, outcome.kind == "categorical"
            role = keys.key_role(name, sides) if keys.is_key_name(name) and not wanted else None
            role = role or (identifiers.text_reason(sides) if is_text else None)
            if role == "label":
                found[name] = outcome if is_text else Reading("categorical")
            elif role and wanted:
                self.also_watched[name] = WATCHED_AS[role]
            elif role:
                found[name] = LeftOut(role)
        return found

    def by_numbers(self, outcomes: Outcomes, samples: Sequence[Frame]) -> Outcomes:
        """Ids and times among the numeric columns."""
        return {
            name: LeftOut(reason)
            for name, reason in identifiers.numeric_reasons(samples).items()
            if self.is_new(name) and name not in self.choice.wanted and name not in self.marked
            if _reads(outcomes[name], "numeric")
        }

    def by_rounding(self, outcomes: Outcomes, samples: Sequence[Frame]) -> Outcomes:
        """Columns whose values must be tied to the first input's."""
        if self.saved:
            schema = samples[0].schema.subset(set(self.saved.schema.numeric))
            samples = [frame.select(schema) for frame in (self.saved.summary.sample, *samples)]
        names = samples[0].schema.numeric
        return {
            names[i]: outcome._replace(rounding=ties)
            for i, ties in rounding.find_ties([sample.numbers for sample in samples]).items()
            if isinstance(outcome := outcomes[names[i]], Reading) and outcome.kind == "numeric"
        }

    def watch_kinds(self, outcomes: Outcomes) -> dict[str, str]:
        watched = {}
        for name, outcome in outcomes.items():
            if isinstance(outcome, LeftOut):
                watched[name] = WATCHED_AS[outcome.reason]
            elif name in self.marked and _reads(outcome, "numeric"):
                watched[name] = "marked"
            elif isinstance(outcome, Reading) and name in self.also_watched:
                watched[name] = self.also_watched[name]
        return watched

    def is_new(self, name: str) -> bool:
        """A saved baseline has settled its own columns."""
        return name not in self.fixed and name not in self.saved_kinds


def _reads(outcome: Outcome, kind: str) -> bool:
    return isinstance(outcome, Reading) and outcome.kind == kind
