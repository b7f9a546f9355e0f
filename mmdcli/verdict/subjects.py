"""What each alert is about: the columns, or the export's own measures, that one would mute or accept."""

from collections.abc import Collection, Sequence

from mmdcli.facts import Fact
from mmdcli.metrics.readings import Measure
from mmdcli.refset import log

OWN = {"rows": log.ROWS, "repeats": log.REPEATS, "times": log.TIMES, "stale": log.STALE}


def named(finding: Fact) -> tuple[str, ...]:
    return finding.columns or (OWN.get(finding.topic, log.JOINT),)


def measure_of(finding: Fact) -> Measure:
    """Without its segment. A finding that no forecast gave has a measure of no kind."""
    figures = finding.figures if finding.kind.endswith(".band") else {}
    return Measure(figures.get("measure", ""), finding.columns, None, figures.get("family", ""))


def is_joint(finding: Fact) -> bool:
    """A change in any column may have caused it."""
    return named(finding) == (log.JOINT,) or measure_of(finding)._replace(columns=()).rests_on(["any"])


def follows_from(finding: Fact, moved: Collection[str]) -> bool:
    """Whether a change in these subjects accounts for it."""
    if not {*named(finding), finding.figures.get("segment")}.isdisjoint(moved):
        return True
    return is_joint(finding) and not {*moved} <= {*log.OWN_SUBJECTS}


def causes(alerts: Sequence[Fact]) -> tuple[str, ...]:
    """The fewest subjects that account for these findings. A column's own alert explains its pairs'."""
    found: list[str] = []
    for finding in sorted(alerts, key=_directness):
        if not follows_from(finding, found) or finding.topic == "schema":
            whole = finding.topic in ("pair", "schema", "rule", "key") and not is_joint(finding)
            found += named(finding) if whole else named(finding)[:1]
    return tuple(dict.fromkeys(found))


def _directness(finding: Fact) -> tuple[bool, bool, bool]:
    in_segment = finding.figures.get("segment") not in (None, *finding.columns)
    return is_joint(finding), len(finding.columns) > 1, in_segment
