"""What the direct checks found, as facts."""

from dataclasses import replace

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.stats import checks
from mmdcli.stats.effects import aligned_counts
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import chance_of_split
from mmdcli.stats.summary import Summary

MAX_FINDINGS = 200  # bounds the work and the report on a wide table
LISTED_LABELS = 3
MOSTLY_REAL = 4  # one-sided labels are all named if they hold this many times the rows that chance gives
MOST_STRAYS = 0.5  # of them, that the range check must count to speak for them


def check_findings(
    baseline: Summary, current: Summary, found: checks.Checks, alerts: Array, notes: Array, certain: Array
) -> list[Fact]:
    """Alerts first, then by the share of rows. `certain` columns are emptied, or two different constants."""
    emptied = certain & (found.share[checks.NULL_RATE] > 0)
    constants = certain & ~emptied
    alerts = alerts.copy()
    alerts[checks.NULL_RATE] |= emptied
    shown = (alerts | notes) & ~constants
    order = np.argwhere(shown)[np.argsort(-(alerts + found.share)[shown], kind="stable")]
    return [_constants(i, baseline, current) for i in np.flatnonzero(constants)[:MAX_FINDINGS].tolist()] + [
        replace(check_finding(check, i, baseline, current), drift=bool(alerts[check, i]))
        for check, i in order[:MAX_FINDINGS].tolist()
    ]


def far_rows_told_once(findings: list[Fact]) -> tuple[Fact, ...]:
    """Where a family counts the rows that the range check does, the check's fuller account stands."""
    far = {one.columns: one for one in findings if one.kind == "range"}
    echoes = {one.columns: one for one in findings if one.columns in far and _repeats(one, far[one.columns])}
    return tuple(
        replace(far[one.columns], drift=True) if one is echoes.get(one.columns) else one
        for one in findings
        if one.kind != "range" or one.columns not in echoes
    )


def _repeats(signal: Fact, check: Fact) -> bool:
    if signal.kind not in ("strays", "ties") or not signal.figures["rose"]:
        return False
    if signal.kind == "ties":
        return bool(signal.examples["value"] == check.examples.get("value"))
    high = check.examples.get("value", check.examples.get("furthest")) > check.examples["usual"][1]
    same_side = high == (signal.figures["measure"] == "above")
    return bool(same_side and check.figures["share"] >= MOST_STRAYS * signal.examples["after"])


def check_finding(check: int, column: int, baseline: Summary, current: Summary) -> Fact:
    old, new, n, m = baseline.profile, current.profile, baseline.rows, current.rows
    kind, name = checks.CHECKS[check], baseline.schema.names[column]
    if check == checks.NULL_RATE:
        kind += ".all" if new.missing[column] == m else ""
        return fact(kind, name, before=old.missing[column] / n, after=new.missing[column] / m)
    if check == checks.INFINITIES:
        rows = new.infinite[column]
        return fact(kind, name, rows=rows, before=old.infinite[column] / n, after=rows / m)
    if check == checks.RANGE:
        low, high = (fence[column] for fence in checks.fences(baseline))
        far = checks.beyond(current.sample.numbers[column], low, high)
        which = "value" if far.min() == far.max() else "furthest"
        examples = {
            "usual": (old.low[column], old.high[column]),
            which: far.max() if far.max() > high else far.min(),
        }
        return fact(kind, name, share=len(far) / len(current.sample), examples=examples)
    i = column - len(baseline.schema.numeric)
    if check == checks.NEW_LABELS:
        return _only_in(kind, name, new.labels[i], old.labels[i], m)
    return _only_in(kind, name, old.labels[i], new.labels[i], n)


def _constants(column: int, baseline: Summary, current: Summary) -> Fact:
    schema, sides = baseline.schema, {"before": baseline.profile, "after": current.profile}
    name, examples = schema.names[column], {}
    if schema.kinds[name] == "numeric":
        examples = {when: side.low[column] for when, side in sides.items()}
    elif schema.kinds[name] == "categorical":
        examples = {when: min(side.labels[column - len(schema.numeric)]) for when, side in sides.items()}
    return fact("constant", name, examples=examples, drift=True)


def _only_in(kind: str, column: str, having: dict[str, int], lacking: dict[str, int], rows: int) -> Fact:
    """The labels that one side has alone, as far as chance does not explain them.

    Two samples of a column of rare labels each lack many of the other's. Were the rows dealt at random, a
    label of c rows would fall wholly on a side that has the share q of all rows with a chance of about qᶜ.
    """
    names, here, there = aligned_counts(having, lacking)
    m, n, both = int(here.sum()), int(there.sum()), here + there
    only = sorted(np.flatnonzero(there == 0).tolist(), key=lambda i: (-here[i], names[i]))
    found, expected = here[only].sum(), (both * (m / (n + m)) ** both).sum()
    if len(only) > LISTED_LABELS and found < MOSTLY_REAL * expected:
        clear = (chance_of_split(0, n, here[only], m) * len(names) <= checks.NOTABLE).sum()
        if not clear or 2 * here[only[:clear]].sum() < found - expected:
            return fact(f"{kind}.rare", column, share=found / rows, by_chance=expected / rows)
        only = only[:clear]
    examples = {"labels": [names[i] for i in only[:LISTED_LABELS]]}
    return fact(kind, column, count=len(only), share=here[only].sum() / rows, examples=examples)
