"""Change the columns of a saved baseline: rename, drop and add them, in its options and rules too."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mmdcli.api.sides import history_of, is_pipe, load_like
from mmdcli.errors import InputError
from mmdcli.facts import Fact
from mmdcli.options import Settings, resolve
from mmdcli.refset import editing
from mmdcli.refset.envelope import FORMAT_VERSION
from mmdcli.refset.fit import fitted
from mmdcli.refset.history import History
from mmdcli.refset.log import Entry
from mmdcli.refset.saved import Saved
from mmdcli.refset.storage import S
from mmdcli.sources import names as column_names
from mmdcli.sources.execution.runner import Runner
from mmdcli.stats.reference.fit import PointOptions
from mmdcli.stats.rules import Rules

LISTS_OF_NAMES = ("columns", "exclude", "categorical")  # among the saved options


def with_history(saved: S, history: History, **fields: Any) -> S:
    """With its reference points fitted again, and within its size."""
    saved = replace(saved, version=FORMAT_VERSION, lacking=(), suggestions=(), **fields)
    points = resolve("build", saved.fit_options).pick(PointOptions)
    return fitted(lambda **parts: replace(saved, **parts), history, points)


def held_columns(history: History) -> list[str]:
    """Tested or watched."""
    watched = (name for period in history.periods.values() for name in period.profile.watched)
    return list(dict.fromkeys([*history.schema.names, *watched]))


def changed_columns(history: History, mismatches: Iterable[Fact]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those that a batch added, and those that it lacked. One whose kind changed is both."""
    held, added, absent = held_columns(history), [], []
    for mismatch in mismatches:
        for name in mismatch.columns:
            added += [name] * (name not in held or mismatch.kind == "schema.clash")
            absent += [name] * (name in held)
    return tuple(dict.fromkeys(added)), tuple(dict.fromkeys(absent))


def renamed(saved: S, pairs: Sequence[tuple[str, str]]) -> S:
    from mmdcli.sources.filter import expression  # imports pyarrow

    history = history_of(saved)
    held, names = held_columns(history), dict[str, str]()
    for old, new in pairs:
        if old not in held and new in held:  # it was done before, so a job may be run twice
            continue
        names[column_names.find("--rename", old, held, "the saved baseline")] = new
    if not names:
        return saved
    after = [names.get(name, name) for name in held]
    if taken := next((name for name in after if after.count(name) > 1), None):
        raise InputError(f"--rename would give two columns the name {taken!r}; choose another name")
    history, latest = editing.renamed(history, names), next(reversed(history.periods))
    options = saved.options | _listed(saved, names) | {"by": history.by}
    if group := options.get("group"):
        options["group"] = names.get(group, group)
    if where := options.get("where"):
        options["where"] = expression.renamed(where, names)
    log = saved.log.renamed(names)
    for pair in names.items():
        log = log.noting(Entry("rename", latest, pair))
    rules = Rules(
        tuple(expression.renamed(rule, names) for rule in saved.rules.rule),
        tuple(tuple(names.get(name, name) for name in key) for key in saved.rules.key),
    )
    ignored = tuple(replace(column, name=names.get(column.name, column.name)) for column in saved.ignored)
    return replace(saved, content=history, options=options, log=log, rules=rules, ignored=ignored)


def reshaped(saved: S, added: Collection[str], absent: Collection[str]) -> S:
    """Without the `absent` columns and the rules on them, and awaiting the `added` ones."""
    saved = replace(saved, log=replace(saved.log, awaited=tuple(dict.fromkeys([*saved.log.awaited, *added]))))
    if not absent:
        return saved
    from mmdcli.sources.filter import expression  # imports pyarrow

    history = history_of(saved)
    if {*absent} >= {*history.schema.names}:
        raise InputError(
            "that would leave no column to test; build a new baseline with `mmdcli refset build`"
        )
    gone = {name.casefold() for name in absent if name not in added}

    def stays(columns: Iterable[str]) -> bool:
        return gone.isdisjoint(name.casefold() for name in columns)

    rules = Rules(
        tuple(r for r in saved.rules.rule if stays(expression.columns_of(expression.parse(r, "--rule")))),
        tuple(filter(stays, saved.rules.key)),
    )
    options = _listed(saved, dict.fromkeys(absent))
    options |= {"columns": [*options["columns"], *added]} if "columns" in options else {}
    return replace(
        saved,
        content=editing.without_columns(history, absent),
        options=saved.options | options,
        rules=rules,
        ignored=tuple(column for column in saved.ignored if column.name not in absent),
    )


def with_awaited(saved: S, data: Sequence[Any], settings: Settings, runner: Runner) -> S:
    """With the accepted new columns that `data` has. It is read once more, to find what kind they are."""
    if not (awaited := saved.log.awaited):
        return saved
    if any(map(is_pipe, data)):
        raise InputError(
            f"the new column {awaited[0]} cannot be learnt from a pipe, which can be read only once; "
            "give this one batch as a file"
        )
    batch = load_like(saved, data, settings, runner, freely=True).datasets[0].summary
    if not (found := [name for name in awaited if name in {*batch.schema.names, *batch.profile.watched}]):
        return saved
    log = replace(saved.log, awaited=tuple(name for name in awaited if name not in found))
    return replace(saved, content=editing.with_columns(history_of(saved), batch, found), log=log)


def _listed(saved: Saved, names: Mapping[str, str | None]) -> dict[str, Any]:
    """The options that list columns, with these renamed or, for None, left out."""
    lists = ((option, saved.options[option]) for option in LISTS_OF_NAMES if option in saved.options)
    return {option: [new for old in listed if (new := names.get(old, old))] for option, listed in lists}
