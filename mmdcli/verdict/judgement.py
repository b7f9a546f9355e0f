"""What the judges give: a reading beside what was expected of it, and the findings that follow."""

from dataclasses import replace

from mmdcli.facts import Fact
from mmdcli.findings import JOINT, Finding
from mmdcli.metrics.readings import Measure
from mmdcli.metrics.table import kind_of
from mmdcli.records import record
from mmdcli.results.comparison import FamilyResult
from mmdcli.stats.frame import Array

MOST_DESCRIBED = 200  # findings of one table or period, which bounds the work on a wide one
NOTEWORTHY = 0.5  # the strength from which a reading that is no alert is still mentioned


@record
class Reading:
    """One measure of one table or period, in the units that people read."""

    measure: Measure
    observed: float
    expected: float
    strength: float  # beyond 1 is an alert
    rows: int  # behind it
    band: tuple[float, float] | None = None  # the range that was forecast
    rhythmic: bool = False  # the band is that of this weekday, hour or time of year


@record
class Judgement:
    """All that was found of a table, before anything is excused."""

    findings: tuple[Finding, ...]
    rule: str  # this and the next: why there is no drift, should no finding stand
    reason: Fact
    effects: Array  # this and the next two: for each tested column
    limits: Array  # negative where there is none
    priority: Array  # orders the columns that are to blame, and the others, highest first
    families: tuple[FamilyResult, ...] = ()
    notes: tuple[Fact, ...] = ()  # for the report


def finding_of(reading: Reading, described: Finding | None = None) -> Finding:
    """`described` is what its metric has to say beyond the reading."""
    measure, kind = reading.measure, kind_of(reading.measure)
    segment = () if measure.kind == "share" else measure.segment  # of a share it only names the label
    others = measure.columns if measure.columns[1:] and kind.scale != "gap" else ()
    shares = kind.scale == "share" and bool(measure.columns)
    plain = Finding(
        f"{kind.topic or measure.kind}.reading",
        measure.columns,
        {"before": reading.expected, "after": reading.observed} if shares and not reading.band else {},
        {"label": measure.segment[0].label} if measure.segment and not measure.family else {},
        observed=reading.observed,
        expected=reading.expected,
        in_cells=bool(measure.columns)
        and kind.scale in ("units", "log", "asinh"),  # a mean can be one cell's value
        effect=abs(reading.observed - reading.expected) if shares else None,
    )
    return replace(
        described or plain,
        drift=bool(reading.strength > 1),
        measure=measure.kind,
        segment=segment,
        strength=reading.strength,
        family=measure.family,
        rests_on=(JOINT,) if kind.joint else (*others, *(condition.column for condition in segment)),
    )
