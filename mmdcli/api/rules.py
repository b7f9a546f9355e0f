"""Rules in each command: which of them apply, and what a baseline's own data makes of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mmdcli.api.reading import Loaded
from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.options import Settings
from mmdcli.stats.paired import Matched
from mmdcli.stats.rules import Checked, Rules
from mmdcli.verdict.rules import rule_findings

if TYPE_CHECKING:
    from mmdcli.refset.saved import Saved


def check_rules(inputs: Loaded, settings: Settings, saved: Saved | None = None) -> tuple[Checked, ...]:
    """The saved rules and the given ones, over the last input."""
    kept = _kept(saved, settings)
    return inputs.check(kept + settings.pick(Rules), kept)


def match_rows(inputs: Loaded, settings: Settings) -> Matched:
    """Pair two tables' rows by the first key that both have, and find the groups that they share."""
    sides, wants_groups = inputs.stored, settings.group is not None and settings.max_overlap is not None
    matched = Matched(unpaired="saved" if settings.key else None)
    if len(sides) == 2 and (settings.key or wants_groups):
        from mmdcli.columns.pairing.passes import match

        chosen = [*inputs.schema.names, *(name for one in inputs.mismatches for name in one.columns)]
        chosen += [reason.columns[0] for reason in inputs.left_out if reason.kind != "ignored.slices"]
        matched = match(sides, settings.key, chosen, settings.group if wants_groups else None)
    if settings.same_within == 0 and matched.pairing is None:
        raise InputError(
            "--same-within 0 asks that every row is equal, so it needs two tables and a --key that tells "
            "the rows of both apart; without those, give a margin such as 0.1"
        )
    return matched


def pairs_decide(matched: Matched, settings: Settings) -> bool:
    """The test of the distributions has a veto only where rows differ by less than a margin."""
    if (pairing := matched.pairing) is None or settings.same_within is None:
        return False
    equal = pairing.total == pairing.rows and not pairing.changed
    return equal or (settings.same_within == 0 and not settings.tolerance)


def rules_to_save(
    inputs: Loaded, settings: Settings, saved: Saved | None = None
) -> tuple[Rules, tuple[Fact, ...]]:
    """With a warning for each that these rows break. It is saved all the same, for the rows to come."""
    broken = rule_findings(check_rules(inputs, settings, saved))
    warnings = tuple(fact("rule.in_baseline", finding=finding) for finding in broken)
    return _kept(saved, settings) + settings.pick(Rules), warnings


def suggest_rules(inputs: Loaded, settings: Settings) -> tuple[Fact, ...]:
    """For one who gave none. Each holds in every row."""
    if settings.pick(Rules):
        return ()
    identifiers = [reason.columns[0] for reason in inputs.left_out if reason.kind == "ignored.id"]
    try:
        from mmdcli.columns.rules.suggest import kept_rules

        kept = kept_rules(inputs.datasets[0].summary, identifiers, inputs.check)
    except InputError:  # the grammar cannot compare this column so, as with times that were read as numbers
        return ()
    return (
        *(fact("key.suggested", *key) for key in kept.key),
        *(fact("rule.suggested", examples={"rule": rule}) for rule in kept.rule),
    )


def _kept(saved: Saved | None, settings: Settings) -> Rules:
    return saved.rules if saved and not settings.forget_rules else Rules()
