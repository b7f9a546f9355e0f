"""Why there is no drift, and the warnings that come with a verdict."""

from mmdcli.facts import Fact
from mmdcli.report.sentences.templates import Words


def _repeated_rows(fact: Fact) -> str:
    where = " and ".join(f"{n:,.1f} times in the {side} table" for side, n in fact.figures["copies"].items())
    return (
        f"rows repeat more than chance allows (a row occurs on average {where}), which makes the p-value "
        "too small; remove the copies, or name the column that ties them together with --group"
    )


SENTENCES: dict[str, Words] = {
    "within.chance": "nothing changed by more than chance allows, in {columns:#column}",
    "within.tolerances": "the tables differ, but no change is above its tolerance",
    "within.tolerance": "no change is above its tolerance; the largest is in {column}, "
    "{effect:percent} of rows",
    "within.limits": "every column is within its learnt limit; the nearest is {column}, which moved in "
    "{effect:percent} of rows where {limit:percent} may",
    "small_change": "the largest effect is {effect:percent} of rows, which samples this large detect. It is "
    "the least share that moved, and more may have; --same-within bounds it, --tolerance {tolerance} "
    "overlooks it, and `mmdcli refset build --by` learns how far the data usually moves",
    "repeated_rows": _repeated_rows,
}
