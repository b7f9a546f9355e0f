"""What `test` returns."""

from dataclasses import dataclass, field
from typing import ClassVar

from mmdcli.findings import Finding
from mmdcli.records import record
from mmdcli.results.base import Muted, Result, Sides, Statistic, Watched
from mmdcli.results.sameness import Copies, Copying, Equivalence, Paired


@record
class Histogram:
    """Both tables' shares of rows over the same bars. With the missing share, each side sums to 1."""

    labels: tuple[str, ...]  # one a bar: a range of values, or a category
    baseline: tuple[float, ...]
    current: tuple[float, ...]
    baseline_missing: float
    current_missing: float
    measure: str | None = None  # of a vector column: the number that stands for each row, such as "length"


@record
class ColumnResult:
    name: str
    kind: str  # numeric, categorical or vector
    p_value: float  # adjusted for the number of columns
    effect: float  # the share of rows that moved, 0 to 1
    drift: bool
    limit: float | None = None  # the learnt limit or the tolerance that the effect is held against
    histogram: Histogram | None = None
    muted: bool = False  # it is shown, but raises no alert


@record
class FamilyResult:
    """One family of the fused test, such as wide, local, columns or pairs."""

    name: str
    p_value: float | None
    effect: float | None = None  # this and the limit: against a baseline with learnt limits
    limit: float | None = None
    drift: bool = False
    sees: str = ""  # the kind of change that it is for


@record
class RuleResult:
    """A rule or a key, checked in every current row."""

    rule: str  # as it was written; of a key, its columns
    kind: str  # rule or key
    holds: bool
    failing: int  # rows
    missing: int  # rows where a missing value left the rule undecided, or the key incomplete


@record
class BandPoint:
    """One period of a measure, and the range that was expected of it."""

    period: str
    value: float
    low: float  # this and the next: NaN where it was too early to say
    high: float
    batch: bool = False  # of the batch, not of the history


@record
class Band:
    """A measure that alerted, with its recent history."""

    title: str
    columns: tuple[str, ...]
    measure: str
    share: bool  # its values are shares, from 0 to 1
    points: tuple[BandPoint, ...] = ()  # oldest first; empty when they could show a cell and are withheld


@record
class ExampleRow:
    row: int  # counts data rows from 1
    values: dict[str, float | str | None] | None = None  # None when row values are withheld


@record
class Region:
    """Where the witness function is most extreme."""

    description: str  # such as "distance 2,100 to 2,600, origin JFK"
    baseline_share: float
    current_share: float
    source: str  # the table that the examples come from: baseline or current
    examples: tuple[ExampleRow, ...]


@record
class Witness:
    over: Region | None  # the current data has more rows here than the baseline
    under: Region | None
    axes: tuple[str, str]  # of the picture
    points: tuple[tuple[float, float, float], ...] = ()  # x, y, current minus baseline density; or withheld
    # In a map of vectors, the middle of each changed cluster. A point's sign then tells its table.
    clusters: tuple[tuple[float, float], ...] = ()


@record
class SegmentPart:
    column: str
    label: str | None = None


@dataclass(frozen=True, kw_only=True)
class SegmentResult:
    """Where `column` equals `label`, these `columns` changed."""

    column: str
    label: str | None = None  # None for the rows that lack a value, and where labels are withheld
    columns: tuple[str, ...]
    description: str  # such as "store = 17"
    share: float | None = None  # of the current table's rows
    within: tuple[SegmentPart, ...] = ()  # a second label that the rows have too


@dataclass(frozen=True, kw_only=True)
class LabelResult:
    label: str | None = None  # None where it is withheld or `missing`
    missing: bool  # these rows lack a label
    rows: Sides
    p_value: float | None  # adjusted for the number of labels; None where a table has too few rows
    effect: float | None  # the share of the label's rows that moved
    drift: bool
    columns: tuple[str, ...]  # that changed


@record
class LabelTable:
    """Under --segment: a test within each label of a column."""

    column: str
    labels: tuple[LabelResult, ...]  # worst first


@record
class Answer:
    p_value: float
    moved: bool
    message: str


@record
class Target:
    """Under --target: whether the inputs moved, the target did, and the target's relation to the inputs."""

    column: str
    inputs: Answer
    target: Answer
    relation: Answer
    shared: float  # the share of the rows whose inputs both tables have, on which the relation is tested


@record
class Period:
    """One period of the current table, judged by itself."""

    name: str
    rows: int
    drift: bool
    reason: str
    p_value: float | None  # adjusted for the number of periods; None where it had no test of its own
    columns: tuple[str, ...]  # that drifted, worst first
    column_effects: dict[str, float]  # of the columns that moved most over all periods


@record
class HeldPeriod:
    """One of the last periods of a refset's history."""

    name: str
    rows: int
    learnt: bool  # False: it alerted or was muted, so that limits do not learn from all of it


@record
class SuggestedCommand:
    """What would answer an alert."""

    action: str  # rename, accept or mute
    line: str  # quoted for the shell


@dataclass(frozen=True, kw_only=True)
class Comparison(Statistic, Result):
    command: ClassVar[str] = "test"
    drift: bool
    rule: str  # what decided: p_value, tolerance, limits, check, schema, rule, sameness, overlap or copying
    reason: str  # the same, as one sentence with figures
    p_value: float
    alpha: float
    permutations: int
    seed: int
    inputs: Sides
    rows: Sides
    columns: tuple[ColumnResult, ...]  # worst first
    families: tuple[FamilyResult, ...] = ()
    findings: tuple[Finding, ...] = ()  # worst first
    witness: Witness | None = None
    bands: tuple[Band, ...] = ()  # against a baseline with periods
    watched: tuple[Watched, ...] = ()
    segments: tuple[SegmentResult, ...] = ()  # worst first
    labels: LabelTable | None = None
    target: Target | None = None
    rules: tuple[RuleResult, ...] = ()
    periods: tuple[Period, ...] = ()  # under --by, or against a refset with dated periods; oldest first
    onset: str | None = None  # the period in which a lasting change began
    explained: str | None = None  # the period that the columns and findings are about; None for all rows
    period: str | None = None  # the last of the periods
    date: str | None = None  # its first day
    recent: tuple[HeldPeriod, ...] = ()  # oldest first
    notes: tuple[Finding, ...] = ()  # on what the verdict is worth: its power, copies and row counts
    detectable_effect: float | None = None  # with no drift: the smallest that would probably have been found
    sameness: str | None = None  # under --same-within: same, different or inconclusive
    equivalence: Equivalence | None = None
    overlap: float = 0.0  # the share of current rows that are copies of baseline rows
    copies: Copies | None = None
    copying: Copying | None = None  # under --holdout
    paired: Paired | None = None  # with --key in both tables
    muted: tuple[Muted, ...] = ()
    commands: tuple[SuggestedCommand, ...] = ()
    recorded: tuple[str, ...] = ()  # the periods under which the baseline holds this batch
    passed: bool = field(init=False)  # False is exit code 1: drift, or a check that was asked for failed

    def __post_init__(self) -> None:
        failed = self.drift or self.sameness not in (None, "same") or self.overlap_exceeded
        failed = failed or bool(self.copying and self.copying.found)
        object.__setattr__(self, "passed", not failed)

    @property
    def overlap_exceeded(self) -> bool:
        """More rows are copies than --max-overlap allows."""
        return bool(self.copies and self.copies.exceeded)
