"""A finding: one thing that changed. Judges and tests make them, and `report` gives them their words."""

import math
from typing import NamedTuple

from mmdcli.facts import Fact
from mmdcli.records import keyword_record

# The subjects that are no column: the export's own measures, and all columns together.
ROWS, REPEATS, TIMES, STALE, JOINT = OWN_SUBJECTS = "(rows)", "(repeats)", "(times)", "(stale)", "(joint)"


class Condition(NamedTuple):
    """The rows where a column has a label, or a number from `low` to `high`. With neither, it is missing."""

    column: str
    label: str | None = None
    low: float | None = None  # both ends count; they are infinite for "has any value"
    high: float | None = None


Segment = tuple[Condition, ...]
"""The rows that meet every condition. With none, that is all rows."""


@keyword_record
class Finding(Fact):
    """One change. Its subject is `columns`, of which the first is to blame, within `segment`."""

    measure: str = ""  # what was measured, such as missing, size or residual
    segment: Segment = ()
    observed: float | None = None
    expected: float | None = None  # by the baseline, or by the forecast
    in_cells: bool = False  # those two may be cell values, so --hide-rows withholds them
    effect: float | None = None  # the share of rows that moved; without one, no tolerance applies
    strength: float = math.inf  # how far it lies out: 1 is the edge of chance, or of the expected range
    rule: str = "check"  # what judged it, as in a result's `rule`
    family: str = ""  # of the statistics that found it
    period: str | None = None
    rests_on: tuple[str, ...] = ()  # columns whose own change would account for it; JOINT stands for any
    excuse: str | None = None  # why it does not count: tolerated, muted or accepted
    echo: bool = False  # it has the same cause as the last finding before it that is no echo
    message: str = ""

    @property
    def subjects(self) -> tuple[str, ...]:
        """What one would mute or accept."""
        return self.columns or (own_subject(self.topic),)


def own_subject(topic: str) -> str:
    """Of a finding that names no column."""
    return subject if (subject := f"({topic})") in OWN_SUBJECTS else JOINT
