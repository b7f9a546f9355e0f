"""Mutes and acceptances, and the commands that make them."""

import shlex
from collections.abc import Iterable

from mmdcli.facts import Fact
from mmdcli.report import text
from mmdcli.report.sentences.templates import Words

LISTED = 6


def _listed(subjects: tuple[str, ...]) -> str:
    more = f" and {len(subjects) - LISTED:,} more" if len(subjects) > LISTED else ""
    return ", ".join(subjects[:LISTED]) + more


def _muted(fact: Fact) -> str:
    left, reason = fact.figures["left"], fact.figures["reason"]
    until = f"for {text.count(left, 'new period')}" if left else "until the next period"
    return f"muted {until}: {_listed(fact.columns)}" + (f" ({reason})" if reason else "")


def _names(names: Iterable[str]) -> str:
    """As a flag takes a list of them."""
    return ",".join(name.replace(",", "\\,") for name in names)


def _line(action: str, arguments: list[str], *flags: str) -> str:
    if any(word.startswith("-") for word in arguments):
        return shlex.join(["mmdcli", "refset", action, *flags, "--", *arguments])
    return shlex.join(["mmdcli", "refset", action, *arguments, *flags])


def _flag(name: str, value: str) -> list[str]:
    return [f"{name}={value}"] if value.startswith("-") else [name, value]


def _accept(fact: Fact) -> str:
    file, batch, names = fact.figures["file"], fact.figures["batch"], _names(fact.columns)
    return (
        _line("update", [file, batch], *_flag("--accept", names)) if batch else _line("accept", [file, names])
    )


def _rename(fact: Fact) -> str:
    pairs = ("=".join(name.replace("=", "\\=") for name in pair) for pair in fact.figures["pairs"])
    return _line("update", [fact.figures["file"]], *_flag("--rename", _names(pairs)))


def _mute(fact: Fact) -> str:
    return _line(
        "mute", [fact.figures["file"], _names(fact.columns)], "--periods", str(fact.figures["periods"])
    )


SENTENCES: dict[str, Words] = {
    "muted": _muted,
    "silenced": lambda fact: f"only what is {fact.figures['why']} has changed: {_listed(fact.columns)}",
    "alerted_before": lambda fact: f"this batch alerted when it was recorded, on {_listed(fact.columns)}",
    "part_unrecorded": "some rows of {periods} differ from those held and were not recorded; to correct a "
    "period, send all of it",
    "not_recorded": "the batch was not recorded in the baseline",
    "command.accept": _accept,
    "command.rename": _rename,
    "command.mute": _mute,
}
