"""Which columns say what a row holds, so that a copy is known even under a new id."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mmdcli.columns.scan.plan import Plan
from mmdcli.columns.scan.survey import Survey
from mmdcli.records import record
from mmdcli.sources.cells.text import TextCells
from mmdcli.sources.cells.typed import Cells
from mmdcli.stats.summary import Summary

ASKED, SAVED = 8, 1 / 4  # times the usual number of hashes: for a check of the overlap, and in a refset


@record
class Hashing:
    usual: int  # hashes that are kept
    asked: bool  # the verdict depends on them
    saving: bool  # a refset is being built
    like: Summary | None
    suspects: frozenset[str] = frozenset()  # numbers that begin like ids or times
    as_text: frozenset[str] = frozenset()  # in every input

    @property
    def thorough(self) -> bool:
        return self.asked or self.saving or self.like is not None

    def after(self, heads: Sequence[Mapping[str, Cells]], suspects: Sequence[str]) -> "Hashing":
        """With what the inputs' first rows show."""
        as_text = {name for name in heads[0] if all(isinstance(head[name], TextCells) for head in heads)}
        return replace(self, suspects=frozenset(() if self.like else suspects), as_text=frozenset(as_text))

    def added(self, plan: Plan, watched: Mapping[str, str], early: bool) -> Plan:
        """The plan, hashing all but its ids. An `early` one does not know yet what the suspects are."""
        if (plan.by and self.saving) or (self.like and not self.like.profile.contents):
            return plan  # a history of periods keeps no such hashes
        contents = {name: "read" for name in plan.readings if not (early and name in self.suspects)}
        left_out = {name: kind for name, kind in watched.items() if name not in plan.readings}
        for name, kind in left_out.items():
            # Reading dates from text is slow, and needless where all inputs are likely to spell them alike.
            if kind == "time" and (self.thorough or name not in self.as_text):
                contents[name] = "time"
            elif kind in ("time", "text"):
                contents[name] = "written"
        contents = contents or dict.fromkeys(left_out, "written")  # ids are all that such a table holds
        hashes = self.usual * (ASKED if self.asked else SAVED if self.saving else 1)
        return replace(plan, contents=contents, hashes=int(hashes))

    def must_repeat(self, plan: Plan, surveys: Sequence[Survey]) -> bool:
        """After a wrong guess at the ids. Large tables are read again only where the figure matters."""
        small = sum(survey.summary.rows for survey in surveys) <= self.usual
        return surveys[0].plan.contents != plan.contents and (self.thorough or small)
