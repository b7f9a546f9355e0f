"""The entities of a panel: which are gone, new or there twice, and which left their own range."""

from collections.abc import Sequence
from itertools import zip_longest

from mmdcli.facts import Fact
from mmdcli.report import text
from mmdcli.report.sentences import gate
from mmdcli.report.sentences.templates import Words

STATES = {
    "gone": "gone",
    "absent": "gone",
    "joined": "new",
    "twice": "there more than once",
    "emptied": "blank or infinite",
}


def _named(parts: Sequence[str], keys: Sequence[str] = ()) -> str:
    """A bare number does not say what it names, so it follows its column."""
    return " / ".join(
        text.label(part) if not key or any(map(str.isalpha, part)) else f"{key} {text.label(part)}"
        for part, key in zip_longest(parts, keys, fillvalue="")
    )


def _listed(names: Sequence[Sequence[str]], count: int, keys: Sequence[str] = ()) -> str:
    more = f" and {count - len(names):,} more" if count > len(names) else ""
    return ", ".join(_named(name, keys) for name in names) + more


def _roster(fact: Fact) -> str:
    figures, state = fact.figures, STATES[fact.figures["measure"]]
    columns, found = " / ".join(fact.columns), figures.get("found")
    if not found:  # a past period, of which only the share is known
        return gate.band(fact)
    count, among, names = found.figures["count"], found.figures["among"], found.examples.get("entities")
    which = f"{'a sample of ' * found.figures['sampled']}{among:,} entities"
    most = int(figures["high"] * among)
    told = f"{columns}: {count:,} of {which} {'is' if count == 1 else 'are'} {state}"
    told += f" ({_listed(names, count)})" if names else ""
    return gate.dated(fact, f"{told}, expected {f'at most {most:,}' if most else 'none'}")


def _entity(fact: Fact) -> str:
    column, count, names = fact.columns[0], fact.figures["count"], fact.examples.get("entities")
    keys, summed = fact.figures["keys"], fact.figures["measure"].startswith("subtotal")
    one, many = (f"total by {keys[0]}", f"totals by {keys[0]}") if summed else ("entity", "entities")
    several = f"{column}: {count:,} {many} left their own range"
    if not names:  # withheld
        return gate.dated(fact, several if count > 1 else f"{column}: one {one} left its own range")
    worst = f"{_named(names[0], keys)}: {column}{' total' * summed} {gate.against_band(fact)}"
    return gate.dated(fact, f"{several} ({_listed(names, count, keys)}); {worst}" if count > 1 else worst)


SENTENCES: dict[str, Words] = {"roster.band": _roster, "emptied.band": _roster, "entity.band": _entity}
