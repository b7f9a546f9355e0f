"""What the keeper of a gate decides about an alert: mute it for a while, or accept the change."""

import os
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from mmdcli.api.refset import Refset, load_refset
from mmdcli.api.reshaping import held_columns, reshaped, with_history
from mmdcli.api.sides import history_of
from mmdcli.errors import InputError
from mmdcli.findings import OWN_SUBJECTS, STALE
from mmdcli.options import resolve
from mmdcli.options.keywords import takes_options
from mmdcli.options.values import NAMES
from mmdcli.refset import acceptance
from mmdcli.refset.log import Entry, Mute
from mmdcli.sources import names


@takes_options("mute")
def mute_refset(
    refset: Refset | str | os.PathLike[str], columns: str | Iterable[str], **options: Any
) -> Refset:
    """A new baseline, not yet saved, on which these columns are shown but raise no alert for some periods.

    `columns` are names or globs. rows, repeats, times, stale and joint stand for the export's own alerts.
    """
    old, settings = opened(refset), resolve("mute", options)
    subjects = subjects_named("refset mute", columns, old, old.log.receipt.added if old.log.receipt else ())
    log, reason = old.log.unmuting(subjects), settings.reason or ""
    if settings.periods:
        log = replace(log, mutes=(*log.mutes, Mute(subjects, settings.periods, reason, time.time())))
    entry = Entry("mute" if settings.periods else "unmute", _latest(old), subjects, reason)
    return replace(old, log=log.noting(entry), notes=())


@takes_options("accept")
def accept_refset(
    refset: Refset | str | os.PathLike[str], columns: str | Iterable[str], **options: Any
) -> Refset:
    """A new baseline, not yet saved, on which the latest recorded level of these columns is the normal one.

    A column that the latest batch added is learnt from the next one on, and one that it lacked is dropped.
    """
    old, settings = opened(refset), resolve("accept", options)
    receipt, history = old.log.receipt if old.log.receipt and old.log.receipt.read else None, history_of(old)
    added, absent = (receipt.added, receipt.absent) if receipt else ((), ())
    subjects = subjects_named("refset accept", columns, old, (*added, *absent))
    unread = {*held_columns(history)} - {*receipt.read, *absent} if receipt else ()
    if blank := [subject for subject in subjects if subject in unread and subject not in added]:
        raise InputError(
            f"the latest batch was recorded without {blank[0]}, so it has no level to accept; "
            "record a batch that has it first"
        )
    new = reshaped(old, [s for s in subjects if s in added], [s for s in subjects if s in absent])
    new = accepting(new, subjects, settings.reason)
    if last := new.log.receipt:
        added, absent = (tuple(name for name in group if name not in subjects) for group in (added, absent))
        new = replace(new, log=replace(new.log, receipt=last._replace(added=added, absent=absent)))
    return with_history(new, history_of(new), notes=())


def accepting(saved: Refset, subjects: tuple[str, ...], reason: str | None) -> Refset:
    if STALE in subjects:
        raise InputError("a stale export has no level to accept; silence it with `mmdcli refset mute`")
    history = acceptance.accept(
        history_of(saved), _latest(saved), subjects, saved.log.alerted(_latest(saved))
    )
    log = saved.log.unmuting(subjects).noting(Entry("accept", _latest(saved), subjects, reason or ""))
    return replace(saved, content=history, log=log)


def opened(refset: Refset | str | os.PathLike[str]) -> Refset:
    return refset if isinstance(refset, Refset) else load_refset(refset)


def subjects_named(flag: str, given: Any, saved: Refset, others: Iterable[str]) -> tuple[str, ...]:
    """A column that is called rows wins over the row count, which can also be written (rows)."""
    try:
        patterns = NAMES.parse(given)
    except ValueError as error:
        raise InputError(f"{flag}: the columns must be {error}, not {given!r}") from None
    if not patterns:
        raise InputError(f"{flag} needs the name of a column, or of several with commas between")
    columns, subjects = [*held_columns(history_of(saved)), *saved.log.awaited, *others], list[str]()
    for pattern in patterns:
        own = [subject for subject in OWN_SUBJECTS if pattern in (subject, subject[1:-1])]
        subjects += own if own and pattern not in columns else names.select(flag, [pattern], columns)
    return tuple(dict.fromkeys(subjects))


def _latest(saved: Refset) -> str:
    """The newest period, unless that is the few hours by which the last batch ran on into it."""
    *_, before, newest = history_of(saved).periods
    return before if saved.log.receipt and saved.log.receipt.periods[-1:] == (before,) else newest
