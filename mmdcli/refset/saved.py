"""What a refset holds: all that a later test needs of a table."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from mmdcli.facts import Fact, fact
from mmdcli.refset.envelope import FORMAT_VERSION
from mmdcli.refset.history import History
from mmdcli.refset.log import Log, Mute
from mmdcli.results.base import Ignored
from mmdcli.stats.families.held import HeldBins
from mmdcli.stats.reference.fit import Reference
from mmdcli.stats.rules import Rules
from mmdcli.stats.summary import Summary
from mmdcli.stats.zones import DAY


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Saved:
    """`format2.SECTIONS` says how each field is stored."""

    content: Summary | History  # the table as a whole, or period by period
    reference: Reference
    held_out: int  # first rows of the sample: the reference was fitted on them, so its tests leave them out
    bins: HeldBins | None = None
    options: dict[str, Any] = field(default_factory=dict)  # how its data was read, and how it rolls
    fit_options: dict[str, Any] = field(default_factory=dict)  # how to fit the reference again
    ignored: tuple[Ignored, ...] = ()
    rules: Rules = field(default_factory=Rules)  # every test checks them
    log: Log = field(default_factory=Log)

    # These are not stored.
    version: int = FORMAT_VERSION  # of the file that it came from
    lacking: tuple[str, ...] = ()  # sections and measures that the file was too old to have
    notes: tuple[Fact, ...] = ()  # warnings of the run that made it
    suggestions: tuple[Fact, ...] = ()  # rules that held in all the rows that it was built from

    @property
    def history(self) -> History | None:
        return self.content if isinstance(self.content, History) else None

    @property
    def summary(self) -> Summary:
        return as_one_table(self.content)

    def mutes(self, repeated: Collection[str] = ()) -> tuple[Mute, ...]:
        """Those that cover the next batch, or one that repeats these periods."""
        if self.history is None:
            return ()
        return self.log.in_force(time.time(), self.history.period_seconds(otherwise=DAY), repeated)

    @property
    def cautions(self) -> tuple[Fact, ...]:
        """What every use of it should say."""
        return (fact("refset.lacks", parts=", ".join(self.lacking)),) if self.lacking else ()


def as_one_table(content: Summary | History) -> Summary:
    return content.summary() if isinstance(content, History) else content
