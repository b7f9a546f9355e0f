"""Format 2: the tree that a refset is stored as (docs/format.md).

Every stored name is written out here or in a `saved_as`, so renaming a field changes no file.
"""

from collections.abc import Callable, Iterator
from typing import Any

from mmdcli.records import record
from mmdcli.refset.envelope import FORMAT_VERSION
from mmdcli.refset.history import History
from mmdcli.refset.ledger import Ledger
from mmdcli.refset.log import Log
from mmdcli.refset.saved import Saved
from mmdcli.refset.summaries import migrated_specs, table_state
from mmdcli.results.base import Ignored
from mmdcli.stats.encoding import Encoder
from mmdcli.stats.families.features import tested_families
from mmdcli.stats.families.held import HeldBins
from mmdcli.stats.frame import Schema
from mmdcli.stats.reference.fit import Reference
from mmdcli.stats.rules import Rules
from mmdcli.stats.state import State
from mmdcli.stats.summary import Summary


@record
class Section:
    """How a field of `Saved` is stored. In a file from before its time, the field keeps its default."""

    field: str
    write: Callable[[Any], Any] = lambda value: value
    read: Callable[[Any, Schema], Any] = lambda state, schema: state
    missed: bool = False  # a test sees less without it, so its absence gets a warning


SECTIONS = {
    "options": Section("options"),
    "fit_options": Section("fit_options"),
    "ignored": Section(
        "ignored",
        lambda ignored: {column.name: column.reason for column in ignored},
        lambda state, _: tuple(Ignored(name, reason) for name, reason in state.items()),
    ),
    "rules": Section(
        "rules",
        lambda rules: {"rules": list(rules.rule), "keys": list(map(list, rules.key))},
        lambda state, _: Rules(tuple(state["rules"]), tuple(map(tuple, state["keys"]))),
    ),
    "held_out": Section("held_out"),
    "reference": Section(
        "reference",
        lambda reference: reference.state() | {"encoder": reference.encoder.state()},
        lambda state, _: Reference.restore(state | {"encoder": _encoder(state["encoder"])}),
    ),
    "log": Section("log", Log.state, lambda state, _: Log.restore(state)),
    "bins": Section("bins", HeldBins.state, HeldBins.restore),
}


def to_tree(saved: Saved) -> State:
    history = saved.history
    tree = {
        "format_version": FORMAT_VERSION,
        "table": table_state(list(history.periods.values()) if history else [saved.summary]),
        "history": history and _history_state(history),
    }
    for name, section in SECTIONS.items():
        if name not in saved.lacking:
            value = getattr(saved, section.field)
            tree[name] = None if value is None else section.write(value)
    return tree


def from_tree(tree: State, parts: list[Summary]) -> dict[str, Any]:
    """The fields of `Saved`. `parts` is the table, and entries that this release does not know are left."""
    if not parts[0].profile.specs:
        specs = migrated_specs(parts, tree.get("ignored") or {})
        parts = [part.with_specs(specs) for part in parts]
    found = {
        section.field: section.read(tree[name], parts[0].schema)
        for name, section in SECTIONS.items()
        if tree.get(name) is not None
    }
    content = _history(tree["history"], parts) if tree["history"] else parts[0]
    lacking = tuple(_lacking(tree, parts[0].schema))
    return found | {"content": content, "version": tree["format_version"], "lacking": lacking}


def _lacking(tree: State, schema: Schema) -> Iterator[str]:
    yield from (name for name, section in SECTIONS.items() if section.missed and name not in tree)
    if bins := tree.get("bins"):
        yield from (family.name for family in tested_families(schema) if family.name not in bins["families"])


def _encoder(state: State) -> Encoder:
    return Encoder.restore(state | {"labels": [tuple(named) for named in state["labels"]]})


def _history_state(history: History) -> State:
    return {
        "by": history.by,
        "seed": history.seed,
        "zone": history.zone,
        "periods": list(history.periods),
        "sources": [history.sources[name] for name in history.periods],
        "ledger": history.ledger.state(),
    }


def _history(state: State, parts: list[Summary]) -> History:
    periods = state["periods"]
    return History(
        by=state["by"],
        periods=dict(zip(periods, parts, strict=True)),
        sources=dict(zip(periods, map(tuple, state["sources"]), strict=True)),
        seed=state["seed"],
        zone=state.get("zone"),
        ledger=Ledger.restore(state["ledger"], periods, parts[0].schema) if "ledger" in state else Ledger(),
    ).complete()
