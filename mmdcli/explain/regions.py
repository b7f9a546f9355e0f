"""Where the current table has too many and too few rows, from the peaks of the witness function."""

import math
from collections.abc import Sequence

import numpy as np

from mmdcli.explain.boxes import best_box, inside
from mmdcli.explain.picture import picture
from mmdcli.explain.views import CLEAR, LabelView, NumberView, View, quantiles, share_score
from mmdcli.facts import Draft, draft, fact
from mmdcli.records import record
from mmdcli.results.comparison import ExampleRow, Region, Witness
from mmdcli.stats.bandwidth import median_bandwidth
from mmdcli.stats.encoding import Encoder
from mmdcli.stats.frame import Array, Frame, Labels, Schema
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.witness import witness

FIT_ROWS = 1_000  # of each table, to estimate the witness function
POINTS = 300  # of each table, at which it is evaluated
BOX_ROWS = 4_096  # of each table, to choose a region's edges
WIDTHS = (0.5, 0.15)  # σ, in median distances: for a change in the bulk, and for a pocket
NEIGHBOURS = 8  # at least
EXAMPLES = 3
SIDES = ("baseline", "current")


@record
class Peak:
    score: float  # z of the two tables' shares of the rows near it
    nearest: Array  # rows of the table that has more here, the peak first
    near: int  # how many of them make up the peak
    values: Array  # of the witness function that it is a peak of
    views: Sequence[View]  # the columns of that function


def find_witness(
    spaces: Sequence[Sequence[View]],
    shown: Sequence[View],
    indexes: tuple[Array, Array],
    rng: np.random.Generator,
) -> Draft[Witness] | None:
    """Tries each set of columns in `spaces` at each width, and describes the clearest peak of either sign.

    Example rows get their values from `shown`, and their numbers from the samples' `indexes`.
    """
    n, m = (min(len(_column(view, side)) for views in spaces for view in views) for side in (0, 1))
    fit, candidates = (min(n, FIT_ROWS), min(m, FIT_ROWS)), []
    for views in spaces:
        z = _coordinates(views, fit)
        median = median_bandwidth(z[:: 1 + len(z) // 256], rng)
        candidates += [_peaks(views, z[: fit[0]], z[fit[0] :], median * width) for width in WIDTHS]
    peaks = [max(some, key=lambda peak: peak.score) for some in zip(*candidates, strict=True)]

    def region(side: int) -> Draft[Region] | None:
        peak = peaks[side]
        box = best_box(peak.views, side, peak.nearest[: peak.near], (min(n, BOX_ROWS), min(m, BOX_ROWS)))
        if not box:
            return None
        members = inside(box, 0, n), inside(box, 1, m)
        x, y = (int(np.count_nonzero(member)) for member in members)
        # Each further condition is one more choice with which chance alone could be made to stand out.
        if share_score(x, n, y, m) * (1 if side else -1) < CLEAR + 0.75 * (len(box) - 1):
            return None
        examples = [
            draft(ExampleRow, {"values": _values(shown, side, row)}, row=int(indexes[side][row]) + 1)
            for row in peak.nearest[members[side][peak.nearest]][:EXAMPLES].tolist()
        ]
        return draft(
            Region,
            description=fact("where", conditions=tuple(condition.fact() for condition in box)),
            baseline_share=x / n,
            current_share=y / m,
            source=SIDES[side],
            examples=tuple(examples),
        )

    under, over = region(0), region(1)
    if not over and not under:
        return None
    best = max(
        (peak for peak, found in zip(peaks, (under, over), strict=True) if found), key=lambda p: p.score
    )
    axes, points = picture(best.views, (min(n, POINTS), min(m, POINTS)), best.values, rng)
    return draft(Witness, {"points": points}, over=over, under=under, axes=axes)


def _column(view: View, side: int) -> Array:
    return view.sides[side].codes if isinstance(view, LabelView) else view.sides[side]


def _coordinates(views: Sequence[View], rows: tuple[int, int]) -> Array:
    """The first rows of the baseline's sample, then of the current one's, as points."""
    numeric = [view for view in views if isinstance(view, NumberView)]
    labelled = [view for view in views if isinstance(view, LabelView)]
    numbers = [_tamed(np.r_[view.sides[0][: rows[0]], view.sides[1][: rows[1]]]) for view in numeric]
    labels = [
        Labels.concat([Labels(side.codes[:n], side.names) for side, n in zip(view.sides, rows, strict=True)])
        for view in labelled
    ]
    schema = Schema(tuple(view.name for view in numeric), tuple(view.name for view in labelled))
    pooled = Frame(schema, np.reshape(numbers, (-1, sum(rows))), tuple(labels), (), np.arange(sum(rows)))
    return Encoder.fit(pooled, "standard")(pooled)


def _tamed(values: Array) -> Array:
    """Linear in the bulk and logarithmic beyond: outliers stay apart, yet do not flatten all other rows."""
    ordered = np.sort(values[np.isfinite(values)]) / 4
    if not len(ordered):
        return values
    low, middle, high = quantiles(ordered, [0.1, 0.5, 0.9])
    with np.errstate(over="ignore"):
        return np.arcsinh((values / 4 - middle) / (high - low or ordered[-1] - ordered[0] or 1.0))


def _peaks(views: Sequence[View], x: Array, y: Array, sigma: float) -> tuple[Peak, Peak]:
    """Where the baseline has most in excess, and where the current table has."""
    kernel = Kernel("gaussian", (sigma,))
    counts = min(len(x), POINTS), min(len(y), POINTS)
    at = np.concatenate([x[:POINTS], y[:POINTS]])
    # Each point is one of the rows, and must not count as evidence for itself.
    values = witness(y, x, at, kernel) + np.repeat([1 / len(x), -1 / len(y)], counts)
    # Noise grows with the root of the density. Without this, a small pocket loses to chance in the bulk.
    clarity = values / np.sqrt(kernel(at, at[::2]).mean(axis=1) + 1 / len(at))
    peaks = []
    for side, own in enumerate((-clarity[: counts[0]], clarity[counts[0] :])):
        top = int(own.argmax())
        gaps = [np.linalg.norm(rows - (x, y)[side][top], axis=1) for rows in (x, y)]
        hits = [int(np.count_nonzero(gap <= 1.5 * sigma)) for gap in gaps]
        score = share_score(hits[0], len(x), hits[1], len(y)) * (1 if side else -1)
        near = hits[side] if hits[side] > 2 else NEIGHBOURS
        peaks.append(Peak(score, np.argsort(gaps[side], kind="stable"), near, values, views))
    return peaks[0], peaks[1]


def _values(views: Sequence[View], side: int, row: int) -> dict[str, float | str | None]:
    values: dict[str, float | str | None] = {}
    for view in views:
        if isinstance(view, LabelView):
            code = view.sides[side].codes[row]
            values[view.name] = None if code < 0 else view.sides[side].names[code]
        elif view.measure is None:
            number = float(view.sides[side][row])
            values[view.name] = (
                number if math.isfinite(number) else None if math.isnan(number) else str(number)
            )
    return values
