"""The kinds of measure: the scale of each, the side on which it alerts, and the least move that counts."""

from functools import cache
from typing import NamedTuple

import numpy as np

from mmdcli.metrics.readings import Measure
from mmdcli.stats.frame import Array


class Kind(NamedTuple):
    scale: str  # share (the arcsine of its root), log, units (the column's own) or plain
    floor: float = 0.0  # a smaller move never alerts, however steady the past
    spreads: float = 0.0  # the same, in standard deviations of a row
    side: int = 0  # 1: only a rise alerts; -1: only a fall
    finding: str = ""  # the name of the direct check that it stands for
    caution: float = 1.0  # widens its bands
    tails: float = 8.0  # degrees of freedom of its errors: real periods stray further than a normal variable


KINDS = {
    "rows": Kind("log", 0.25, finding="rows"),
    "repeats": Kind("share", 0.12, side=1, finding="repeats"),
    "starts": Kind("plain", 0.25, side=1, finding="times"),
    "ends": Kind("plain", 0.08, side=-1, finding="times"),
    "missing": Kind("share", 0.08, finding="null_rate"),
    "infinite": Kind("share", 0.05, finding="infinities"),
    "far": Kind("share", 0.04, side=1, finding="range"),
    "new": Kind("share", 0.05, side=1, finding="new_labels", tails=24),
    "size": Kind("log", 0.08, 0.05),
    "mean": Kind("units", 0.0, 0.15, tails=6),
    "length": Kind("units", 0.0, 0.15),
    "zero": Kind("share", 0.08, tails=24),
    "negative": Kind("share", 0.15),
    "share": Kind("share", 0.04),
    "rare": Kind("share", 0.08, side=1),
    "commonest": Kind("share", 0.12, side=1),
    "spread": Kind("log", 0.15),
    "upper_tail": Kind("units", 0.0, 0.4),
    "lower_tail": Kind("units", 0.0, 0.4),
    "whole": Kind("share", 0.15),
    "unseen": Kind("share", 0.25, side=1),
    "effect": Kind("plain", 0.1, side=1),
    "relation": Kind("plain", 0.15),
    "unexplained": Kind("plain", 0.2),
    "agreement": Kind("share", 0.3, side=-1),
    "missing_alone": Kind("share", 0.12, side=1),
    "zero_alone": Kind("share", 0.12, side=1),
    "above": Kind("share", 0.12, side=1),
    "wide": Kind("plain", 0.15, side=1),
    "local": Kind("plain", 0.15, side=1),
}
"""In the order in which they best explain a change."""

WHOLE_EXPORT = ("rows", "starts", "ends")  # a short export must not widen the very bands that would catch it
EFFECTS = ("effect", "wide", "local")
SATURATED = 0.6  # an effect ends at 1, so one that is usually larger than this cannot tell a further move
FEATURE = Kind("units", 0.0, 0.15)  # of any registered family
# A feature that judges one column by others rests on a fit, which a new season may leave behind.
# Its floor holds where the feature has so far been 0 in every row, and so has no spread.
FITTED = FEATURE._replace(caution=5.0, floor=0.005)


def kind_of(measure: Measure) -> Kind:
    if measure.family and len(measure.columns) > 1:
        return FITTED
    return _kind("" if measure.family else measure.kind, measure.segment is not None)


@cache
def _kind(name: str, segmented: bool) -> Kind:
    kind = KINDS.get(name, FEATURE)
    if segmented and name != "share":  # segments are many, and each has a life of its own
        return kind._replace(floor=3 * kind.floor, spreads=5 * kind.spreads)
    return kind


def in_units(measure: Measure, values: Array) -> Array:
    """From the scale that is forecast to the one that people read."""
    scale = kind_of(measure).scale
    if scale == "share":
        return np.sin(values.clip(0, np.pi / 2)) ** 2
    if scale == "plain":
        return values.clip(-1 if measure.kind == "relation" else 0, 1)
    return np.exp(values.clip(-700, 700)) if scale == "log" else values
