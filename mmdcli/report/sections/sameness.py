"""The bounds behind the answer of --same-within."""

from mmdcli.report import text
from mmdcli.report.sections.table import Grid, more
from mmdcli.results.comparison import Comparison
from mmdcli.results.sameness import BoundedEffect

JOINT = {"wide": "all columns, along one direction", "local": "all columns, by neighbourhood"}


def effect_name(effect: BoundedEffect) -> str:
    return " and ".join(effect.columns) if effect.columns else JOINT[effect.kind]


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
