"""`test --update`: put a judged batch into its baseline, and say how to mute or accept its alerts."""

import os
from collections.abc import Sequence
from dataclasses import replace

from mmdcli.api.reading import Loaded
from mmdcli.api.refset import Refset
from mmdcli.api.reshaping import changed_columns, history_of, with_history
from mmdcli.api.visit import Visit, options_digest
from mmdcli.errors import InputError
from mmdcli.facts import Draft, draft, fact
from mmdcli.findings import STALE, Finding
from mmdcli.options import Settings
from mmdcli.refset import learning
from mmdcli.refset.history import History
from mmdcli.refset.log import Entry, Log, Receipt
from mmdcli.refset.periods import fingerprint
from mmdcli.report.sentences import sentence
from mmdcli.report.text import shorten
from mmdcli.results.comparison import SuggestedCommand
from mmdcli.verdict.causes import subjects_of

LONGEST_REASON = 300  # characters, in the log
UNRECORDED = ("stale.seen", "stale.outside")
NO_LEVEL = ("stale", "rule", "key", "times.outside", "times.undated")  # such alerts cannot be accepted
MUTED_PERIODS = 3  # in the command that an alert suggests


def recorded(
    visit: Visit, inputs: Loaded, alerts: Sequence[Finding], settings: Settings
) -> tuple[Refset | None, tuple[str, ...]]:
    """The baseline to write, if it has changed, and the periods under which it holds the batch."""
    saved, old = visit.saved, history_of(visit.saved)
    if visit.again:
        return None, visit.replaces
    if not visit.periods and not alerts:
        raise InputError(
            f"{visit.batch.name} shows no drift, but cannot be recorded, as the baseline's periods go by "
            f"{old.by} and no row has such a time; add that column, or drop --update"
        )
    stale = any(alert.kind in UNRECORDED for alert in alerts) or visit.stale
    spoils = alerts and not {*visit.replaces} <= old.ledger.excluded.keys()  # a good period stays
    name = os.path.basename(visit.batch.name)
    log = _noting(saved.log, next(iter(visit.periods), name), alerts, settings)
    only_noted = replace(saved, log=log) if alerts else None, ()
    if stale or spoils or not visit.periods:
        return only_noted

    summary, (added, absent) = visit.batch.summary, changed_columns(old, inputs.mismatches)
    unread = [name for name in old.schema.names if name not in summary.schema.kinds]
    own = {name: [a for a in alerts if a.period in (None, name)] for name in visit.periods}
    marks = {name: learning.mark_for(subjects_of(own[name]), [*visit.muted, *unread]) for name in own}
    earlier = visit.history
    history = learning.record(earlier, visit.periods, marks, settings.keep)
    if not (names := _held_as(history, earlier)):  # it has these rows, or they are older than all it keeps
        return only_noted
    log = saved.log.spending(visit.mutes, [name for name in names if name not in old.periods], visit.now)
    for period, found in zip(names if old.by == "file" else own, own.values(), strict=False):
        log = _noting(log, period, found, settings)
    read = (*summary.schema.names, *summary.profile.watched)
    statistical = all(alert.topic not in ("rule", "key") for alert in alerts)
    receipt = Receipt(
        *(name, fingerprint(summary), learning.row_hashes(summary), names, visit.now),
        *(read, added, absent, subjects_of(alerts), options_digest(settings) if statistical else ""),
    )
    options = saved.options | ({"keep": settings.keep} if settings.keep else {})
    return with_history(saved, history, log=replace(log, receipt=receipt), options=options), names


def commands(
    visit: Visit, inputs: Loaded, alerts: Sequence[Finding], file: str, batch: str | None, held: bool
) -> tuple[Draft[SuggestedCommand], ...]:
    """`batch` is its name, if it can be read again. `held`: the baseline has recorded it."""
    renames = [alert.columns for alert in alerts if alert.kind == "schema.renamed"]
    others = [a for a in alerts if a.topic != "schema" or all(a.columns[0] not in pair for pair in renames)]
    levels = subjects_of([alert for alert in others if not {alert.kind, alert.topic} & {*NO_LEVEL}])
    added, absent = changed_columns(history_of(visit.saved), inputs.mismatches)
    unknown = () if held else added
    if not renames and len(added) == len(absent) == 1 and added != absent and {*added} <= {*levels}:
        renames = [(*absent, *added)]  # nothing shows that they are one column, but they may be
    lines = {"rename": fact("command.rename", file=file, pairs=renames)} if renames else {}
    if levels and (held or batch) and not any(STALE in alert.subjects for alert in alerts):
        lines["accept"] = fact("command.accept", *levels, file=file, batch=None if held else batch)
    if subjects := [subject for subject in subjects_of(others) if subject not in unknown]:
        lines["mute"] = fact("command.mute", *subjects, file=file, periods=MUTED_PERIODS)
    return tuple(draft(SuggestedCommand, action=action, line=line) for action, line in lines.items())


def _held_as(history: History, earlier: History) -> tuple[str, ...]:
    return tuple(name for name in history.periods if history.sources[name] != earlier.sources.get(name))


def _noting(log: Log, period: str, alerts: Sequence[Finding], settings: Settings) -> Log:
    if not alerts:
        return log
    reason = shorten(sentence(alerts[0], settings.hide_rows), LONGEST_REASON)
    return log.noting(Entry("alert", period, subjects_of(alerts), reason))
