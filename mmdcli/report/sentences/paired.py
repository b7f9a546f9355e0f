"""Rows that were paired by a key: how they differ, and what that means for --same-within."""

from mmdcli.facts import Fact
from mmdcli.report import text
from mmdcli.report.sentences.templates import Words, fill

UNITS = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1, "millisecond": 1e-3, "microsecond": 1e-6}
PATTERNS = {
    "emptied": "now missing",
    "filled": "missing before",
    "later": "{duration} {later}",
    "cut": "cut to whole {unit}s",
    "zone": "off by hours, as from a change of time zone",
    "zeros": "without their leading zeros",
    "rounded": "rounded to {decimals}",
    "floored": "rounded down to {decimals}",
    "shifted": "{size:g} {higher}",
    "scaled": "multiplied by {size:g}",
    "spaces": "changed in their outer spaces",
    "case": "changed in their case",
    "shortened": "cut to {size:g} characters",
    "constant": "replaced by one value",
}
UNPAIRED = "the rows were not paired by their key, because {}; so only their distributions are compared"


def _pattern(fact: Fact) -> str:
    if (name := fact.figures.get("pattern")) is None:
        return ""
    if name == "shuffled":
        return ", and these are other rows' values"
    amount, share = float(fact.figures["amount"] or 0), fact.figures["fitting"] / fact.figures["count"]
    unit = next(unit for unit, seconds in UNITS.items() if round(amount * 1e6) % round(seconds * 1e6) == 0)
    words = PATTERNS[name].format(
        size=amount if name == "scaled" else abs(amount),
        unit=unit,
        duration=text.count(round(abs(amount) / UNITS[unit]), unit),
        later="later" if amount > 0 else "earlier",
        higher="higher" if amount > 0 else "lower",
        decimals=text.count(round(amount), "decimal") if amount else "whole numbers",
    )
    return f", {'all' if share == 1 else f'{text.percent(share)} of them'} {words}"


def _where(fact: Fact) -> str:
    if (column := fact.figures.get("where")) is None:
        return ""
    if "ends" not in fact.examples:
        return f", only at some values of {column}"
    low, high = map(_cell, fact.examples["ends"])
    return f", only where {column} is {low if low == high else f'from {low} to {high}'}"


def _cell(value: str | None) -> str:
    return "missing" if value is None else text.label(value)


def _key(fact: Fact, cells: tuple[str | None, ...]) -> str:
    return ", ".join(f"{name} {_cell(cell)}" for name, cell in zip(fact.figures["key"], cells, strict=False))


def _changed(fact: Fact) -> str:
    verb = "differs" if fact.figures["count"] == 1 else "differ"
    said = (
        fill("{column}: {count:,} of {rows:#paired row} {verb}", fact, verb=verb)
        + _pattern(fact)
        + _where(fact)
    )
    pairs = () if fact.figures.get("briefly") else fact.examples.get("pairs", ())[:2]
    shown = (f"{_key(fact, cells)}: {_cell(cells[-2])} → {_cell(cells[-1])}" for cells in pairs)
    return said + (f" ({'; '.join(shown)})" if pairs else "")


def _alone(fact: Fact) -> str:
    own, other = ("baseline", "current table") if fact.kind == "paired.lost" else ("current", "baseline")
    verb = "has" if fact.figures["count"] == 1 else "have"
    said = fill(f"{{count:,}} of {{rows:#{own} row}} {verb} no partner in the {other}", fact) + _where(fact)
    keys = () if fact.figures.get("briefly") else fact.examples.get("keys", ())
    return said + (f" ({'; '.join(_key(fact, cells) for cells in keys)})" if keys else "")


def _total(fact: Fact) -> str:
    share, margin = fact.figures["count"] / fact.figures["rows"], fact.figures["margin"]
    shown = text.percent(share) if text.percent(share) != f"{100 * margin:g}%" else f"{100 * share:.7g}%"
    return f"{shown} of rows are lost, added or changed"


def _margin(fact: Fact) -> str:
    return f"the margin of {100 * fact.figures['margin']:g}%"


def _different(fact: Fact) -> str:
    beyond = f"beyond {_margin(fact)}" if fact.figures["margin"] else "where none may be"
    return f"{fact.figures['finding']}; {_total(fact)}, {beyond}"


def _within(fact: Fact) -> str:
    margins = "the margins" if fact.figures["own_margins"] else _margin(fact)
    return f"paired by {' and '.join(fact.columns)}, {_total(fact)}, within {margins}"


def _forgiven(fact: Fact) -> str:
    names = ", ".join(fact.columns[:3]) + (f" and {len(fact.columns) - 3:,} more" if fact.columns[3:] else "")
    return fill(
        "{cells:#cell} of {names} matched only within rounding, or by a word for null", fact, names=names
    )


SENTENCES: dict[str, Words] = {
    "paired": "paired by {columns}: {changed:,} of {rows:#pair} changed, and {alone:#row} found no partner",
    "paired.none": "the tables share no value of {columns}, so no row has a partner",
    "paired.changed": _changed,
    "paired.lost": _alone,
    "paired.added": _alone,
    "paired.forgiven": _forgiven,
    "unpaired.saved": UNPAIRED.format("a saved baseline does not hold them all"),
    "unpaired.absent": UNPAIRED.format("one table lacks its columns"),
    "unpaired.crowded": UNPAIRED.format("very many rows share one key"),
    "sameness.pairs_equal": "paired by {columns}, all {rows:#row} are equal in every compared column",
    "sameness.pairs_within": _within,
    "sameness.pairs_different": _different,
    "sameness.pairs_inconclusive": lambda fact: (
        f"at least {_total(fact)} outside the columns with a wider margin, and those rows may exceed "
        f"{_margin(fact)}; leave such columns out with --exclude to settle it"
    ),
}
