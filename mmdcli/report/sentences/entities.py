"""The entities of a panel: which are gone, new or there twice, and which left their own range."""

from collections.abc import Sequence

from mmdcli.facts import Fact
from mmdcli.report import text
from mmdcli.report.sentences import gate
from mmdcli.report.sentences.templates import Words

STATES = {"gone": "gone", "joined": "new", "twice": "there more than once"}


def _named(parts: Sequence[str]) -> str:
    return " / ".join(map(text.label, parts))


def _listed(names: Sequence[Sequence[str]], count: int) -> str:
    return ", ".join(map(_named, names)) + (f" and {count - len(names):,} more" if count > len(names) else "")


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
    several = f"{column}: {count:,} entities left their own range"
    if not names:  # withheld
        return gate.dated(fact, several if count > 1 else f"{column}: one entity left its own range")
    worst = f"{_named(names[0])}: {column} {gate.against_band(fact)}"
    return gate.dated(fact, f"{several} ({_listed(names, count)}); {worst}" if count > 1 else worst)


SENTENCES: dict[str, Words] = {"roster.band": _roster, "entity.band": _entity}
