"""What paired rows say: a finding for each way in which they differ, and exact effects for --same-within."""

from collections.abc import Mapping
from typing import Any

from mmdcli.facts import Fact, fact
from mmdcli.findings import Finding
from mmdcli.results.sameness import BoundedEffect, Paired, PairedColumn
from mmdcli.stats.paired import Affected, Matched, Pairing


def paired_counts(pairing: Pairing) -> Paired:
    columns = (PairedColumn(name, own.rows) for name, own in pairing.columns.items())
    return Paired(
        pairing.key,
        pairing.rows,
        pairing.lost.rows,
        pairing.added.rows,
        pairing.changed,
        tuple(sorted(columns, key=lambda column: -column.changed)),
    )


def paired_findings(pairing: Pairing) -> list[Finding]:
    """The largest first. None counts as drift until a margin says so."""

    def finding(kind: str, columns: tuple[str, ...], own: Affected, rows: int) -> Finding:
        figures: dict[str, Any] = {"count": own.rows, "rows": rows, "key": pairing.key}
        examples: dict[str, Any] = {"pairs" if kind == "changed" else "keys": own.examples}
        if own.pattern:
            figures |= {"pattern": own.pattern.name, "amount": own.pattern.amount, "fitting": own.fitting}
        if own.where:
            figures["where"], examples["ends"] = own.where.column, own.where[1:]
        return Finding(f"paired.{kind}", columns, figures, examples, effect=own.rows / pairing.total)

    lost, added = pairing.lost, pairing.added
    found = [finding("changed", (name,), own, pairing.rows) for name, own in pairing.columns.items()]
    found.append(finding("lost", pairing.key, lost, pairing.rows + lost.rows))
    found.append(finding("added", pairing.key, added, pairing.rows + added.rows))
    return sorted((one for one in found if one.effect), key=lambda one: -(one.effect or 0))


def paired_notes(matched: Matched, asked: bool) -> list[Fact]:
    """`asked`: the verdict is on sameness, so its reason gives the totals."""
    if (pairing := matched.pairing) is None:
        return [fact(f"unpaired.{matched.unpaired}")] if matched.unpaired and asked else []
    notes = []
    if not pairing.rows:
        notes.append(fact("paired.none", *pairing.key))
    elif not asked:
        unpaired = pairing.total - pairing.rows
        notes.append(fact("paired", *pairing.key, rows=pairing.rows, changed=pairing.changed, alone=unpaired))
    if forgiven := list(pairing.forgiven):
        notes.append(fact("paired.forgiven", *forgiven, cells=sum(pairing.forgiven.values())))
    return notes


def paired_effects(pairing: Pairing, margins: Mapping[str, float], overall: float) -> list[BoundedEffect]:
    """The share of rows that are lost, added or changed, and then of those changed in each column.

    No distribution can have moved by more. A column with a wider margin of its own counts only against that.
    Which rows differ in it alone is not kept, so the first share is then known only between two bounds.
    """

    def effect(kind: str, columns: tuple[str, ...], low: int, high: int, margin: float) -> BoundedEffect:
        lower, upper = low / pairing.total, high / pairing.total
        answer = "same" if upper <= margin else "different" if lower > margin else "inconclusive"
        return BoundedEffect(kind, columns, lower, lower, upper, margin, answer)

    counts = {name: own.rows for name, own in pairing.columns.items()}
    held = [rows for name, rows in counts.items() if margins[name] <= overall]
    fewest = max([pairing.changed - (sum(counts.values()) - sum(held)), *held, 0])
    alone = pairing.total - pairing.rows
    columns = [effect("column", (name,), rows, rows, margins[name]) for name, rows in counts.items()]
    return [
        effect("rows", (), alone + fewest, alone + min(pairing.changed, sum(held)), overall),
        *sorted(columns, key=lambda e: (e.answer == "same", -e.effect)),
    ]
