"""Which measure has which rule, and the findings that follow for the watched columns of a batch."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from mmdcli.facts import Fact, fact
from mmdcli.stats.watch import Watch
from mmdcli.verdict.watch import amounts, counts, levels
from mmdcli.verdict.watch.change import Change, Sides, usual

WATCH_LEVEL = 0.02  # of alpha, for all measures of all watched columns together
RECENT_PERIODS = 120  # whose movement sets a limit
BURST_FLOOR, WORDS_FLOOR = 0.05, 0.1  # shares of rows, against a history

RULES: dict[str, Callable[[Sides], Change | None]] = {
    "null_rate": counts.missing,
    "type": levels.shares,
    "validity": levels.shares,
    "format": levels.shares,
    "order": levels.shares,
    "constant": counts.takeover,
    "leading_zeros": amounts.leading_zeros,
    "pattern": partial(levels.shares, floor=0.3, cells=True),
    "repeats": counts.repeats,
    "resolution": levels.resolution,
    "time_of_day": amounts.time_of_day,
    "gap": amounts.amounts,
    "duration": amounts.amounts,
    "mark": levels.marks,
    "fields": partial(levels.shares, cells=True),
    "words": levels.words,
    "item_count": amounts.amounts,
    "item_values": amounts.amounts,
    "items": levels.words,
    "length": amounts.lengths,
    "case": partial(levels.shares, least=0.01),
    "characters": partial(levels.shares, least=0.005),
}
"""Causes come ahead of their effects. What follows a colon in a measure's name is a column or a field."""

EXPLAINS = {
    "type": set(RULES),
    "constant": set(RULES),
    "validity": {"constant", "resolution", "time_of_day", "gap"},
    "format": {"order", "resolution", "time_of_day", "gap"},
    "leading_zeros": {"length"},
    "resolution": {"time_of_day", "gap"},
    "item_count": {"items"},
    "item_values": {"items"},
}
"""A finding on the first makes one on the others needless."""


def measures(watch: Watch) -> list[str]:
    """All that can be compared of a column, in the order of the rules."""
    if watch.kind == "span":
        return []
    held = [
        *["null_rate"] * (watch.kind not in ("marked", "code")),
        *(m for m in watch.tallies if not m.startswith("gap:") or m in watch.traits),
    ]
    held = [m for m in held if m != "duration" or "elapsed" in watch.traits]
    held += ["constant"] * bool(watch.commonest[1]) + ["repeats"] * bool(watch.distinct)
    held += ["time_of_day"] * ("hours seen" in held)
    return [measure for rule in RULES for measure in dict.fromkeys(held) if measure.partition(":")[0] == rule]


def watch_findings(
    baseline: Mapping[str, Watch],
    current: Mapping[str, Watch],
    periods: Sequence[Mapping[str, Watch]],
    tolerances: Mapping[str, float],
    alpha: float,
    sensitivity: float = 1.0,
    independent: float = 1.0,
) -> list[Fact]:
    """A change must be beyond chance, the column's tolerance and, with `periods`, their usual movement."""
    compared = {
        name: measures(watch)
        for name, watch in baseline.items()
        if name in current and measures(current[name])
    }
    level = WATCH_LEVEL * alpha / max(1, sum(map(len, compared.values())))
    findings = []
    for name, held in compared.items():
        past, needless = [period[name] for period in periods[-RECENT_PERIODS:] if name in period], set[str]()
        for measure in held:
            rule, _, other = measure.partition(":")
            sides = Sides(baseline[name], current[name], measure, independent)
            change = None if rule in needless else RULES[rule](sides)
            if not change or change.chance > level or change.effect <= tolerances.get(name, 0):
                continue
            if change.effect > _limit(sides, rule, change, past, sensitivity):
                needless |= EXPLAINS.get(rule, set()) - {rule}
                columns = (name, other) if rule == "gap" else (name,)
                figures = {
                    "effect": change.effect,
                    "of": other,
                    "holds": baseline[name].kind,
                    **change.figures,
                }
                findings.append(
                    fact(f"{rule}.watched", *columns, examples=change.examples, drift=True, **figures)
                )
    return findings


def _limit(sides: Sides, rule: str, change: Change, past: Sequence[Watch], sensitivity: float) -> float:
    """Twice as far as periods usually lie from the whole, or as the latest all do, as in a season.

    What happens now and then comes in bursts that no history foresees, so it also has a floor.
    """
    if not past:
        return 0.0
    changes = (RULES[rule](sides._replace(after=period)) for period in past)
    effects = [found.effect if found and found.chance < 0.5 else 0.0 for found in changes]
    floor = WORDS_FLOOR if RULES[rule] is levels.words else 0.0 if change.is_new else BURST_FLOOR
    learnt = max(usual(effects), min(effects[-3:])) * (1 + 1 / sensitivity)
    return min(0.99, max(learnt, floor / sensitivity))
