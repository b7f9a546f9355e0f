"""Put a batch into its baseline: after its verdict under `test --update`, or without one."""

import os
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mmdcli.api import places
from mmdcli.api.gate import PlacedBatch, commands, options_digest
from mmdcli.api.reading import Loaded
from mmdcli.api.refset import Refset, muted_now
from mmdcli.api.reshaping import changed_columns, with_history
from mmdcli.api.sides import every_row, history_of, is_pipe
from mmdcli.errors import InputError
from mmdcli.facts import Draft, Fact, fact
from mmdcli.findings import OWN_SUBJECTS, STALE, Finding
from mmdcli.options import Settings
from mmdcli.refset.acceptance import mark_for
from mmdcli.refset.arrivals import Arrival, with_arrivals
from mmdcli.refset.log import Entry, Log, Mute, Receipt
from mmdcli.refset.periods import fingerprint, row_hashes
from mmdcli.report.sentences import sentence
from mmdcli.report.text import shorten
from mmdcli.results.comparison import Comparison
from mmdcli.verdict.causes import subjects_of

LONGEST_REASON = 300  # characters, in the log
REMEMBERED_BATCHES = 14  # whose late rows set the usual share


def record(
    saved: Refset,
    inputs: Loaded,
    arrived: Sequence[Arrival],
    alerted: Mapping[str, Collection[str]],
    mutes: Collection[Mute],
    settings: Settings,
) -> Refset:
    """The one way in. What `alerted` in a period, is muted or was not read teaches nothing."""
    old, taken = history_of(saved), {one.name: one for one in arrived if one.taken}
    unread = [name for name in old.schema.names if name not in inputs.schema.kinds]
    quiet = [*(subject for mute in mutes for subject in mute.subjects), *unread]
    marks = {}
    for name, one in taken.items():
        earlier = old.ledger.excluded.get(name, ()) if one.kept else ()
        spoilt = earlier is None and one.news == "late"  # rows that go on finish a period, and these do not
        marks[name] = None if spoilt else mark_for(alerted.get(name, ()), [*(earlier or ()), *quiet])
    whole = {
        name: one.renamed or name
        for name, one in taken.items()
        if one.taken is one.rows and not (one.kept or unread)
    }
    exact, in_order = every_row(inputs.datasets[-1], whole), "file" not in (settings.by, old.by)
    history = with_arrivals(old, arrived, marks, settings.keep, exact, in_order)
    log = saved.log.spending(
        mutes, [name for name in history.periods if name not in old.periods], time.time()
    )
    return replace(saved, content=history, log=replace(log, receipt=None) if taken else log)


def unrecorded(arrived: Sequence[Arrival]) -> tuple[Fact, ...]:
    """Part of a period cannot correct it, since a late row cannot be told from a changed one there."""
    names = [one.name for one in arrived if one.news in ("cells", "other") and not one.taken]
    return (fact("part_unrecorded", periods=", ".join(names)),) if names else ()


def file_to_update(baseline: Any) -> places.Place:
    if not (isinstance(baseline, str | os.PathLike) and places.names_refset(baseline)):
        raise InputError(
            "--update records the batch in a saved baseline, so the first input must be such a file; "
            "make one with `mmdcli refset build --by`"
        )
    return baseline


def concluded(
    result: Draft[Comparison],
    alerts: Sequence[Finding],
    batch: PlacedBatch,
    given: tuple[Any, Any],
    settings: Settings,
) -> tuple[Refset | None, Draft[Comparison]]:
    """The baseline to write, if any, and the result. `given` are the two inputs as the caller gave them."""
    fields, changed, periods = dict(result.fields), None, batch.retry.periods if batch.retry else ()
    fields["muted"] = muted_now(batch.mutes)
    fields["warnings"] += tuple(fact("muted", *m.subjects, left=m.left, reason=m.reason) for m in batch.mutes)
    if settings.update and not batch.retry:
        changed, periods = _record_judged(batch, alerts, settings)
        fields["warnings"] += (fact("not_recorded"),) * (not periods)
        fields["warnings"] += unrecorded((*batch.placement.own, *batch.placement.others) if periods else ())
    file, table = (isinstance(side, str | os.PathLike) and not is_pipe(side) for side in given)
    if file:
        placed = batch.placement.own or not history_of(batch.saved).calendar.unit
        name = batch.inputs.datasets[-1].name if table and placed else None
        fields["commands"] = commands(batch, alerts, places.shown(given[0]), name, bool(periods))
    return changed, replace(result, fields=fields | {"recorded": periods})


def noting(log: Log, period: str, alerts: Sequence[Finding], settings: Settings) -> Log:
    if not alerts:
        return log
    reason = shorten(sentence(alerts[0], settings.hide_rows), LONGEST_REASON)
    return log.noting(Entry("alert", period, subjects_of(alerts), reason))


def _record_judged(
    batch: PlacedBatch, alerts: Sequence[Finding], settings: Settings
) -> tuple[Refset | None, tuple[str, ...]]:
    """The baseline to write, if it has changed, and the periods under which it holds the batch."""
    saved, placement, old = batch.saved, batch.placement, history_of(batch.saved)
    table = batch.inputs.datasets[-1]
    if not (placement.own or placement.findings or alerts):
        raise InputError(
            f"{table.name} shows no drift, but cannot be recorded, as the baseline's periods go by "
            f"{old.by} and no row has such a time; add that column, or drop --update"
        )
    parts = placement.judged if old.calendar.unit else ()
    found = {part.name or "": [a for a in alerts if a.period in (None, part.name)] for part in parts}
    found = found or {one.name: list(alerts) for one in placement.own}

    def spoils(one: Arrival) -> bool:
        """A good period is not given up for a bad version of it."""
        is_good = one.name not in old.ledger.excluded
        return is_good and one.news in ("cells", "other") and bool(found.get(one.name, alerts))

    arrived = [one for one in (*placement.own, *placement.others) if not spoils(one)]
    columns = [subject for subject in subjects_of(alerts) if subject not in OWN_SUBJECTS]
    # A period that is unfinished, or has only strays, teaches as little as a stale one.
    alerted = {one.name: [STALE] if one.news == "period" else columns for one in arrived}
    alerted |= {name: list(subjects_of(own)) for name, own in found.items()}
    alerted |= {part.name or "": [STALE] for part in parts if part.partial}
    new = record(saved, batch.inputs, arrived, alerted, batch.mutes, settings)
    if not (
        names := tuple(one.name for one in arrived if one.name in found.keys() & history_of(new).periods)
    ):
        period = placement.judged[0].name or os.path.basename(table.name)
        return replace(saved, log=noting(saved.log, period, alerts, settings)) if alerts else None, ()
    log = replace(new.log, late=(*new.log.late, placement.late)[-REMEMBERED_BATCHES:])
    for name, own in found.items():
        log = noting(log, name, own, settings)
    log = replace(log, receipt=_receipt(batch, names, alerts, settings))
    options = saved.options | ({"keep": settings.keep} if settings.keep else {})
    return with_history(new, history_of(new), log=log, options=options), names


def _receipt(
    batch: PlacedBatch, periods: tuple[str, ...], alerts: Sequence[Finding], settings: Settings
) -> Receipt:
    table = batch.inputs.datasets[-1]
    rows, statistical = table.summary, all(alert.topic not in ("rule", "key") for alert in alerts)
    return Receipt(
        *(os.path.basename(table.name), fingerprint(rows), row_hashes(rows), periods, time.time()),
        (*rows.schema.names, *rows.profile.watched),
        *changed_columns(history_of(batch.saved), batch.inputs.mismatches),
        subjects_of(alerts),
        options_digest(settings) if statistical else "",
    )
