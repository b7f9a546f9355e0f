"""Rows of both tables as points in a plane, each with its value of the witness function."""

from collections.abc import Sequence

import numpy as np

from mmdcli.explain.histograms import bulk
from mmdcli.explain.views import LabelView, View
from mmdcli.facts import Fact, fact
from mmdcli.stats.frame import Array

Points = tuple[tuple[float, float, float], ...]
AXIS_LABELS = 4  # with a place of their own


def picture(
    views: Sequence[View], rows: tuple[int, int], values: Array, rng: np.random.Generator
) -> tuple[tuple[Fact, Fact], Points]:
    """The first two columns make the axes. A single column is drawn against the witness function itself."""
    height = (fact("axis.witness"), values)
    (across, x), (up, y) = [*(_axis(view, rows, rng) for view in views[:2]), height][:2]
    points = np.column_stack([x, y, values])
    return (across, up), tuple(map(tuple, points[~np.isnan(points).any(axis=1)].tolist()))


def _axis(view: View, rows: tuple[int, int], rng: np.random.Generator) -> tuple[Fact, Array]:
    if isinstance(view, LabelView):
        names = view.names[:AXIS_LABELS]
        place: dict[str | None, int] = {name: i for i, name in enumerate(names)}
        places = np.array(
            [
                place.get(side.names[code] if code >= 0 else None, len(names))
                for side, n in zip(view.sides, rows, strict=True)
                for code in side.codes[:n].tolist()
            ]
        )
        labels = [*names, None][: places.max() + 1]  # None: all others
        return fact("axis", view.name, examples={"labels": labels}), places + rng.uniform(
            -0.3, 0.3, len(places)
        )
    numbers = np.r_[view.sides[0][: rows[0]], view.sides[1][: rows[1]]]
    sides = [side for side in view.ordered if len(side)]
    low, high = bulk(sides) if sides else (0.0, 1.0)
    drawn = np.clip(numbers, low - (high - low) / 2, high + (high - low) / 2)
    return view.fact("axis", {"clipped": (np.abs(drawn - numbers) > 0).any()}, private=True), drawn
