"""The bounds behind the answer of --same-within."""

from mmdcli.report import text
from mmdcli.report.sections.table import Grid, more
from mmdcli.results.comparison import Comparison
from mmdcli.results.sameness import BoundedEffect

ASPECTS = {"whole": "whole numbers", "clock": "time of day"}
NAMELESS = {
    "wide": "all columns, along one direction",
    "local": "all columns, by neighbourhood",
    "pair": "pairs of columns",
    "rows": "rows lost, added or changed",
}


def effect_name(effect: BoundedEffect) -> str:
    name = " and ".join(effect.columns) if effect.columns else NAMELESS[effect.kind]
    return f"{name} ({ASPECTS.get(effect.aspect, effect.aspect)})" if effect.aspect else name


def effect_bounds(effect: BoundedEffect) -> str:
    low, high = text.effect(effect.lower), text.effect(effect.upper)
    return f"{effect.answer}: the effect lies between {low} and {high}, and the margin is {effect.margin:g}"


def equivalence(result: Comparison, most: int) -> Grid:
    effects = result.equivalence.effects if result.equivalence else ()
    rows = [
        (effect_name(e), *map(text.effect, (e.effect, e.lower, e.upper, e.margin)), e.answer)
        for e in effects[:most]
    ]
    headers = ("what", "effect", "at least", "at most", "margin", "answer")
    return Grid("Bounds on the effects", headers, rows, "<>>>><", more(len(effects) - most, "effect"))


def paired(result: Comparison, most: int) -> Grid:
    if not (found := result.paired):
        return Grid("", (), [], "")
    changed = [column for column in found.columns if column.changed]
    counts = [
        ("paired and equal", found.rows - found.changed),
        ("paired and changed", found.changed),
        *((f"changed in {column.name}", column.changed) for column in changed[:most]),
        ("only in the baseline", found.only_baseline),
        ("only in the current table", found.only_current),
    ]
    rows, title = [(what, f"{count:,}") for what, count in counts], f"Rows by {', '.join(found.key)}"
    return Grid(title, ("what", "rows"), rows, "<>", more(len(changed) - most, "changed column"))
