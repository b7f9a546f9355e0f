"""The watched columns' part of a verdict."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mmdcli.facts import Fact
from mmdcli.results.base import Watched
from mmdcli.stats.summary import Summary
from mmdcli.verdict.ruling import Ruling
from mmdcli.verdict.thresholds import Thresholds
from mmdcli.verdict.tolerance import tolerances_by_name
from mmdcli.verdict.watch.judge import WATCH_LEVEL, measures, watch_findings
from mmdcli.verdict.watch.unseen import replaced_labels, zero_vectors

UNSEEN_LEVEL = 0.1  # of the watched columns' level


class WatchVerdict(NamedTuple):
    columns: tuple[Watched, ...]
    findings: list[Fact]


def watched_columns(summary: Summary) -> tuple[Watched, ...]:
    """Those that are left out. A tested column may have measures too, such as its marks."""
    return tuple(
        Watched(name, watch.kind, tuple(measures(watch)))
        for name, watch in summary.profile.watched.items()
        if measures(watch) and (name not in summary.schema.kinds or summary.specs[name].role != "tested")
    )


def judge_watched(
    baseline: Summary,
    current: Summary,
    periods: Sequence[Summary],
    thresholds: Thresholds,
    others: Sequence[str],
) -> WatchVerdict:
    """`others` are the remaining names that a tolerance may be given for."""
    old, new, schema, alpha = (
        baseline.profile.watched,
        current.profile.watched,
        baseline.schema,
        thresholds.alpha,
    )
    names = tuple(dict.fromkeys([*old, *schema.categorical, *schema.vector]))
    allowed = tolerances_by_name(names, thresholds, others)
    past, own = [period.profile.watched for period in periods], (1 - UNSEEN_LEVEL) * alpha
    findings = watch_findings(old, new, past, allowed, own, thresholds.sensitivity, current.independent)
    failed = {found.columns[0] for found in findings}
    columns = tuple(
        replace(column, drift=column.name in failed)
        for column in watched_columns(baseline)
        if column.name in new and measures(new[column.name])
    )
    for check in (zero_vectors, replaced_labels):
        for found, chance in check(baseline, current, periods, allowed):
            drift = chance * len(names) <= UNSEEN_LEVEL * WATCH_LEVEL * alpha
            findings += [replace(found, drift=drift)] * (chance * len(names) <= alpha)
    return WatchVerdict(columns, findings)


def shared_blame(ruling: Ruling, watch: WatchVerdict) -> tuple[Ruling, WatchVerdict]:
    """The test sees where a watched column is blank. That it is blank more often overall is told once."""
    told = {found.columns for found in watch.findings if found.drift and found.topic == "null_rate"}
    news = tuple(one for one in ruling.findings if one.columns not in told or "conditions" in one.figures)
    blamed = {name for found in news if ruling.drift for name in found.columns[:1]}
    columns = tuple(replace(column, drift=column.drift or column.name in blamed) for column in watch.columns)
    return replace(ruling, findings=news), watch._replace(columns=columns)
