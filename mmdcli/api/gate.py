"""A batch at a gate: where it belongs, whether it is a retry or stale, and how to answer its alerts."""

import hashlib
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from mmdcli.api.reading import Loaded
from mmdcli.api.refset import Refset
from mmdcli.api.reshaping import changed_columns
from mmdcli.api.sides import history_of
from mmdcli.facts import Draft, draft, fact
from mmdcli.findings import STALE, Finding
from mmdcli.options import Settings, repeatable
from mmdcli.records import record
from mmdcli.refset.acceptance import is_settling
from mmdcli.refset.arrivals import Arrival, arrivals, files_arriving
from mmdcli.refset.editing import without_periods
from mmdcli.refset.history import MIN_PERIODS, History
from mmdcli.refset.log import Mute, Receipt
from mmdcli.refset.periods import fingerprint, row_hashes
from mmdcli.results.comparison import SuggestedCommand
from mmdcli.stats.summary import Summary
from mmdcli.stats.zones import HOUR
from mmdcli.verdict.causes import subjects_of
from mmdcli.verdict.excuses import Decisions
from mmdcli.verdict.gate.batch import Placement, place, stale

DUE = 0.97  # of a period after the last batch, since tomorrow's job may start a little earlier
NO_LEVEL = ("stale", "rule", "key", "times.outside", "times.undated", "times.late")  # cannot be accepted
MUTED_PERIODS = 3  # in the command that an alert suggests


@record
class PlacedBatch:
    saved: Refset
    baseline: Refset  # what it is judged against: without the periods that it brings again
    inputs: Loaded
    placement: Placement
    retry: Receipt | None  # if it is the batch that was recorded last
    mutes: tuple[Mute, ...]

    def decisions(self, settings: Settings) -> Decisions:
        history, muted = history_of(self.saved), [subject for mute in self.mutes for subject in mute.subjects]
        decisions = Decisions(muted, settling=partial(is_settling, history))
        if not (last := self.retry):
            return decisions
        accepted = [subject for name in last.periods for subject in history.ledger.accepted.get(name) or ()]
        alerted = last.alerted if last.options == options_digest(settings) else None
        return replace(decisions, accepted=accepted, alerted=alerted)


def arriving(saved: Refset, inputs: Loaded, by: str | None) -> list[Arrival]:
    history, periods = history_of(saved), inputs.datasets[-1].periods
    alerted = {name: subjects for name in history.ledger.excluded if (subjects := saved.log.alerted(name))}
    if (by or history.by) == "file":  # where one name may be that of every export
        return files_arriving(history, periods, alerted)
    return arrivals(history, periods, inputs.beyond, alerted)


def place_batch(saved: Refset, inputs: Loaded, settings: Settings) -> PlacedBatch:
    history, last, table = history_of(saved), saved.log.receipt, inputs.datasets[-1]
    placement = place(
        table.summary, arriving(saved, inputs, settings.by), history, saved.log, settings.update
    )
    own, same = placement.own, last and _is_same(last, table.summary, placement.own, history)
    # Only the clock tells a job that is run twice from yesterday's file that is sent again.
    recent = last.periods if last and not is_next_due(last, history) else ()
    retry = last if last and same and recent and last.name == os.path.basename(table.name) else None

    def is_news(one: Arrival) -> bool:
        if one.news == "other":
            return one.name in recent or one.name in history.ledger.excluded
        return one.news != "none"

    again = recent if retry else [one.name for one in own if one.name in history.periods]
    if not retry and own and (same or not any(map(is_news, own))):
        names = [part.name for part in placement.judged if part.name] or [one.name for one in own]
        placement = Placement(placement.judged, findings=[stale(names, history), *placement.findings])
        again = ()
    earlier = without_periods(history, again) if len(history.periods) - len(again) >= MIN_PERIODS else history
    baseline = saved if earlier is history else replace(saved, content=earlier)
    return PlacedBatch(saved, baseline, inputs, placement, retry, saved.mutes(again))


def is_next_due(last: Receipt, history: History) -> bool:
    return abs(time.time() - last.at) >= DUE * history.period_seconds(otherwise=HOUR / 2)


def options_digest(settings: Settings) -> str:
    options = repeatable("test", settings).items()
    judging = [option for option in options if option[0] not in ("update", "keep", "hide_rows")]
    return hashlib.sha256(repr(judging).encode(errors="replace")).hexdigest()[:16]


def commands(
    batch: PlacedBatch, alerts: Sequence[Finding], file: str, name: str | None, held: bool
) -> tuple[Draft[SuggestedCommand], ...]:
    """`name` is the batch's, if it can be read again. `held`: the baseline has recorded it."""
    renames = [alert.columns for alert in alerts if alert.kind == "schema.renamed"]
    others = [a for a in alerts if a.topic != "schema" or all(a.columns[0] not in pair for pair in renames)]
    untimely = any(alert.kind in NO_LEVEL for alert in alerts)  # then the row count only follows from that
    lasting = [a for a in others if not {a.kind, a.topic} & {*NO_LEVEL} and (a.columns or not untimely)]
    levels, (added, absent) = (
        subjects_of(lasting),
        changed_columns(history_of(batch.saved), batch.inputs.mismatches),
    )
    unknown = () if held else added
    if not renames and len(added) == len(absent) == 1 and added != absent and {*added} <= {*levels}:
        renames = [(*absent, *added)]  # nothing shows that they are one column, but they may be
    lines = {"rename": fact("command.rename", file=file, pairs=renames)} if renames else {}
    if levels and (held or name) and not any(STALE in alert.subjects for alert in alerts):
        lines["accept"] = fact("command.accept", *levels, file=file, batch=None if held else name)
    if subjects := [subject for subject in subjects_of(others) if subject not in unknown]:
        lines["mute"] = fact("command.mute", *subjects, file=file, periods=MUTED_PERIODS)
    return tuple(draft(SuggestedCommand, action=action, line=line) for action, line in lines.items())


def _is_same(last: Receipt, rows: Summary, own: Sequence[Arrival], history: History) -> bool:
    """The rows are those that were recorded last, though columns may have been accepted since."""
    if (history.by != "file" or history.rests) and any(
        one.news in ("period", "more", "cells") for one in own
    ):
        return False
    if {*rows.schema.names, *rows.profile.watched} == {*last.read} and row_hashes(rows) != last.row_hashes:
        return False
    return fingerprint(rows.select(rows.schema.subset(last.read))) == last.fingerprint
