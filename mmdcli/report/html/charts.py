"""Where things go in the page's SVG charts."""

import math
from collections.abc import Callable, Sequence

from mmdcli.records import record
from mmdcli.report import text
from mmdcli.results.comparison import Band, Witness
from mmdcli.results.ranking import Ranked
from mmdcli.results.score import BandwidthChoice

LEFT, RIGHT, TOP, BOTTOM = 64.0, 410.0, 10.0, 250.0  # of the plotting area, in a view of 430 × 300
_DOTS = 1200

Ticks = list[tuple[float, str]]


@record
class Chart:
    x_ticks: Ticks
    y_ticks: Ticks
    points: list[tuple[float, float, float]]  # x, y and a value from -1 to 1


@record
class WitnessChart(Chart):
    clusters: list[tuple[float, float]]  # where each one's number goes


def witness(picture: Witness) -> WitnessChart:
    """The strongest points come last, so that they lie on top."""
    points = picture.points[:: math.ceil(len(picture.points) / _DOTS)]
    xs, ys, values = zip(*sorted(points, key=lambda point: abs(point[2])), strict=True)
    (x, x_ticks), (y, y_ticks) = _axis(xs, LEFT, RIGHT), _axis(ys, BOTTOM, TOP)
    top = abs(values[-1]) or 1
    dots = [(x(a), y(b), w / top) for a, b, w in zip(xs, ys, values, strict=True)]
    return WitnessChart(x_ticks, y_ticks, dots, [(x(a), y(b)) for a, b in picture.clusters])


def sweep(result: BandwidthChoice, figure: str) -> Chart:
    """One figure of the sweep against log σ. The chosen σ has the value 1."""
    points = [point for point in result.sweep if getattr(point, figure) is not None]
    x, _ = _axis([math.log(point.bandwidth) for point in points], LEFT, RIGHT)
    y, y_ticks = _axis([0.0, *(getattr(point, figure) for point in points)], BOTTOM, TOP)
    labelled = points[:: math.ceil(len(points) / 5)]
    return Chart(
        [(x(math.log(point.bandwidth)), text.number(point.bandwidth, 2)) for point in labelled],
        y_ticks,
        [(x(math.log(p.bandwidth)), y(getattr(p, figure)), p.bandwidth in result.bandwidth) for p in points],
    )


@record
class RankingChart(Chart):
    """A point's value is 1 if its input copies real rows."""

    intervals: list[tuple[float, float]]  # top and bottom


def ranking(entries: Sequence[tuple[str, Ranked]]) -> RankingChart:
    y, y_ticks = _axis([0.0, *(end for _, entry in entries for end in entry.interval)], BOTTOM, TOP)
    xs = [LEFT + (RIGHT - LEFT) * (i + 0.5) / len(entries) for i in range(len(entries))]
    labelled = range(0, len(entries), math.ceil(len(entries) / 6))
    return RankingChart(
        [(xs[i], text.shorten(entries[i][0], 58 // len(labelled))) for i in labelled],
        y_ticks,
        [(x, y(e.mmd2), float(e.copied is not None)) for x, (_, e) in zip(xs, entries, strict=True)],
        [(y(e.interval[1]), y(e.interval[0])) for _, e in entries],
    )


@record
class BandChart(Chart):
    """A point's value is 1 outside its range, and 0 inside."""

    ranges: list[tuple[float, float, float, float]]  # left, top, width and height of each period's
    batch: float  # where the batch begins


def band(measure: Band) -> BandChart:
    """The first periods' ranges are very wide, so the scale follows the values and the latest ranges."""
    points, unit = measure.points, 100 if measure.share else 1
    ends = [end for point in points[-8:] for end in (point.low, point.high) if math.isfinite(end)]
    y, y_ticks = _axis([unit * value for value in (*(point.value for point in points), *ends)], BOTTOM, TOP)
    width = (RIGHT - LEFT) / len(points)
    xs = [LEFT + width * (i + 0.5) for i in range(len(points))]
    ranges = []
    for x, point in zip(xs, points, strict=True):
        if math.isfinite(point.low + point.high):
            top, bottom = (min(max(y(unit * end), TOP), BOTTOM) for end in (point.high, point.low))
            ranges.append((x - width / 2, top, width, max(bottom - top, 1.0)))
    labelled = range(len(points) // 8, len(points), math.ceil(len(points) / 4))
    return BandChart(
        [(xs[i], text.shorten(points[i].period, 14)) for i in labelled],
        [(place, label + "%" * measure.share) for place, label in y_ticks],
        [
            (x, y(unit * p.value), float(p.value < p.low or p.value > p.high))
            for x, p in zip(xs, points, strict=True)
        ],
        ranges,
        LEFT + width * sum(not point.batch for point in points),
    )


def _axis(values: Sequence[float], start: float, end: float) -> tuple[Callable[[float], float], Ticks]:
    """A linear scale with a margin at each end, and a few round ticks."""
    low, high = min(values), max(values)
    middle, half = low / 2 + high / 2, high / 2 - low / 2  # halved first, so that no sum overflows
    if half <= max(abs(middle) * 1e-14, 1e-300):
        return lambda value: (start + end) / 2, [((start + end) / 2, text.number(middle))]

    def place(value: float) -> float:
        return (start + end) / 2 + (value - middle) / half * 0.47 * (end - start)

    power = 10.0 ** math.floor(math.log10(half / 2.5))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= half / 2.5 or factor == 10)
    digits = 3 + max(0, math.ceil(math.log10(max(abs(middle), step) / step)))
    ticks = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return place, [(place(tick), text.number(tick, digits)) for tick in ticks]
