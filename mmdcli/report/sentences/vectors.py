"""How a vector column changed: its clusters and its norm."""

from mmdcli.facts import Fact
from mmdcli.report import text
from mmdcli.report.sentences.templates import Words, fill

CLUSTERS = {
    "new": "a new cluster holds {after:percent} of rows ({before:percent} before)",
    "lost": "a cluster that held {before:percent} of rows is lost ({after:percent} now)",
    "grown": "a cluster grew from {before:percent} to {after:percent} of rows",
    "shrunk": "a cluster shrank from {before:percent} to {after:percent} of rows",
}


def _cluster(fact: Fact) -> str:
    told = fill("{column}: " + CLUSTERS[fact.figures["change"]], fact)
    if not (rows := fact.examples.get("rows")):
        return told
    if cells := rows[0]["values"]:
        name, cell = next(iter(cells.items()))
        return f'{told}, such as {name} "{text.shorten(cell, 80)}"'
    return f"{told}, such as {fact.figures['source']} rows " + ", ".join(str(row["row"]) for row in rows)


def _norm(fact: Fact) -> str:
    before, after = fact.figures["before"], fact.figures["after"]
    cause = ": they are no longer normalised" if before == 1 else ": they are now normalised" * (after == 1)
    return fill("{column}: the vectors' norm changed (median {before:value} → {after:value})" + cause, fact)


def _neighbours(fact: Fact) -> str:
    """The test's own signal, for a cluster that the row samples are too few to show."""
    start = "{column}: " if fact.columns else ""
    place = "far from all others" if "remote" in fact.figures["measure"] else "in one small cluster"
    more = "more" if fact.figures["rose"] else "fewer"
    return fill(start + f"{more} rows lie {place}, by about {{effect:percent}} of all rows", fact)


SENTENCES: dict[str, Words] = {
    **{f"cluster.{change}": _cluster for change in CLUSTERS},
    "norm": _norm,
    "norm.unit": "{column}: the vectors' norm changed, and is 1 in {change:shares} of rows",
    "neighbours": _neighbours,
    "where.cluster": "cluster {cluster} of {column}",
    "axis.map": "{column}, {way} direction",
}
