"""What the tests under --segment and --target found, before any verdict."""

from typing import NamedTuple

from mmdcli.facts import Fact
from mmdcli.findings import Condition
from mmdcli.records import record

ASKED = WITHIN, RELATION = "within", "relation"  # the families under which their signals are listed


@record
class LabelTest:
    condition: Condition
    rows: tuple[int, int]  # in the baseline and in the current table
    p_value: float | None = None  # adjusted for the number of labels
    changed: tuple[tuple[str, float], ...] = ()  # the columns to blame, each with its effect within the label
    effect: float | None = None


class Relation(NamedTuple):
    p_value: float
    effect: float
    shared: float  # the share of the rows whose inputs both tables have
    change: Fact | None  # the clearest difference, in the target's units; None if there was nothing to test


@record
class TargetTests:
    column: str
    inputs: float  # a p-value, as is the next
    target: float
    relation: Relation


@record
class Answers:
    """No p-value here is below the overall one, so none of them contradicts the verdict."""

    alpha: float = 0.05
    labels: tuple[LabelTest, ...] = ()  # worst first
    target: TargetTests | None = None
