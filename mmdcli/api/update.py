"""The `refset update` command: add periods to a saved baseline without judging them."""

import os
from dataclasses import replace
from typing import Any

from mmdcli.api.decisions import accepting, subjects_named
from mmdcli.api.gate import arriving
from mmdcli.api.reading import Loaded, open_runner
from mmdcli.api.recording import record, unrecorded
from mmdcli.api.refset import ROLLING, Refset, check_tables, holidays_for, load_refset
from mmdcli.api.reshaping import changed_columns, renamed, reshaped, with_awaited, with_history
from mmdcli.api.rules import rules_to_save
from mmdcli.api.sides import history_of, load_like, tested_mismatches
from mmdcli.errors import InputError
from mmdcli.facts import fact
from mmdcli.options import Settings, resolve
from mmdcli.options.keywords import takes_options
from mmdcli.report.sentences import sentences
from mmdcli.sources.execution.runner import Runner


@takes_options("update")
def update_refset(refset: Refset | str | os.PathLike[str], *data: Any, **options: Any) -> Refset:
    """A new baseline, not yet saved, with the periods of `data` and without the oldest beyond `keep`.

    With `rename` there need be no data.
    """
    old = refset if isinstance(refset, Refset) else load_refset(refset)
    asked = resolve("update", options)
    if asked.reason and not asked.accept:
        raise InputError("--reason says why a change is accepted; give it with --accept")
    old = renamed(old, asked.rename) if asked.rename else old
    if asked.holidays:
        past = history_of(old)
        holidays = holidays_for(list(past.periods), asked.holidays)
        content = replace(past, ledger=replace(past.ledger, holidays=holidays))
        old = replace(old, content=content, options=old.options | {"holidays": asked.holidays})
    seeded = {"seed": old.fit_options["seed"]} | old.remembered(options, ("by", *ROLLING))
    settings, history = replace(resolve("update", seeded), rename=()), history_of(old)
    new = replace(
        old,
        options=old.options | {name: getattr(settings, name) for name in ROLLING if name in seeded},
        fit_options=old.fit_options | {"seed": settings.seed},
    )
    if (
        not data
        and (asked.rename or asked.holidays)
        and asked.given.isdisjoint({"accept", "rule", "key", "forget_rules"})
    ):
        return with_history(new, history, notes=())
    check_tables(data, "refset update")
    with open_runner(settings) as runner:
        new, inputs, accepted = _read(new, data, settings, runner)
        new = _with_periods(new, inputs, settings)
        rules, broken = rules_to_save(inputs, settings, new)
    new = accepting(new, accepted, settings.reason) if accepted else new
    ignored = {column.name: column for column in new.ignored + inputs.ignored}
    notes = new.notes + broken
    return with_history(new, history_of(new), rules=rules, ignored=tuple(ignored.values()), notes=notes)


def _read(
    saved: Refset, data: tuple[Any, ...], settings: Settings, runner: Runner
) -> tuple[Refset, Loaded, tuple[str, ...]]:
    """The baseline with the accepted changes to its columns, the data, and the subjects of --accept."""
    saved = with_awaited(saved, data, settings, runner)
    inputs, accepted = load_like(saved, data, settings, runner), tuple[str, ...]()
    if settings.accept:
        added, absent = changed_columns(history_of(saved), inputs.mismatches)
        accepted = subjects_named("--accept", settings.accept, saved, added)
        new, gone = ([name for name in group if name in accepted] for group in (added, absent))
        saved = reshaped(saved, new, gone)
        if new:
            saved = with_awaited(saved, data, settings, runner)
            inputs = load_like(saved, data, settings, runner)
    excused = {*accepted, *(subject for mute in saved.mutes() for subject in mute.subjects)}
    if differences := sentences(m for m in tested_mismatches(inputs) if excused.isdisjoint(m.columns)):
        more = f"; and {len(differences) - 3:,} more" if len(differences) > 3 else ""
        raise InputError(
            f"the new data's columns differ from the baseline's ({'; '.join(differences[:3])}{more}); "
            "mend the data, or say what was meant with --rename OLD=NEW or --accept COLUMNS"
        )
    return saved, inputs, accepted


def _with_periods(saved: Refset, inputs: Loaded, settings: Settings) -> Refset:
    arrived = arriving(saved, inputs, settings.by)
    new = record(saved, inputs, arrived, {}, saved.mutes(), settings)
    dropped = sum(one.name not in history_of(new).periods for one in arrived)
    too_old = fact("refset.too_old", keep=settings.keep, periods=dropped)
    return replace(new, notes=inputs.warnings + (too_old,) * bool(dropped) + unrecorded(arrived))
