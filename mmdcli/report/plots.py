"""PNG and SVG by matplotlib: the bandwidth sweep, a matrix, a ranking, and a test's columns and witness."""

import io
import math
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING

from mmdcli.errors import InputError
from mmdcli.report import heat, sections, text
from mmdcli.results.base import Result
from mmdcli.results.comparison import ColumnResult, Comparison, Histogram, Witness
from mmdcli.results.ranking import Ranking
from mmdcli.results.score import BandwidthChoice, ScoreMatrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BASELINE, CURRENT = "#0072b2", "#e08a00"
_COLUMNS = 6
_TICKS = 40
_STYLE = {
    "text.parse_math": False,  # a name such as $x$ is not a formula
    "svg.fonttype": "none",  # the viewer's fonts draw the text, so every script shows
    "svg.hashsalt": "mmdcli",  # the same result gives the same bytes
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def require_matplotlib() -> None:
    """For a caller that would rather refuse before the work than after it."""
    if find_spec("matplotlib") is None:
        raise InputError("plots need matplotlib, from the plot extra; run: pip install matplotlib")


def plot(result: Result, suffix: str) -> bytes:
    """The result's figure as the bytes of a `png` or `svg` file."""
    if suffix not in ("png", "svg"):
        raise InputError(f"cannot draw a plot as {suffix!r}: end the file's name in .png or .svg")
    if type(result) not in _DRAWERS:
        raise InputError("there is nothing to plot: a plot of scores needs three or more inputs, or --by")
    require_matplotlib()
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")  # rare scripts
        figure, file = Figure(layout="constrained"), io.BytesIO()
        _DRAWERS[type(result)](figure, result)
        figure.savefig(file, format=suffix, dpi=130, metadata={"Date": None})
    return file.getvalue()


def _label(raw: str, most: int = 32) -> str:
    return text.shorten(text.printable(raw), most)


def _sweep(figure: "Figure", result: BandwidthChoice) -> None:
    if not result.sweep:
        raise InputError("there is nothing to plot: the sweep needs two inputs")
    curves = {"MMD²": [(point.bandwidth, point.mmd2) for point in result.sweep]}
    if powers := [(point.bandwidth, point.power) for point in result.sweep if point.power is not None]:
        curves["power: MMD² over its standard deviation"] = powers
    figure.set_size_inches(2 + 4 * len(curves), 3.8)
    figure.suptitle(sections.bandwidth_title(result))
    for axes, (name, curve) in zip(
        figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True
    ):
        axes.plot(*zip(*curve, strict=True), "o-", color=BASELINE, markersize=4)
        axes.axvline(result.median, color="grey", linestyle=":", label="median heuristic")
        if result.tuned:
            axes.axvline(result.bandwidth[0], color=CURRENT, linestyle="--", label="tuned")
        axes.set(xscale="log", xlabel="σ", ylabel=name)
        axes.xaxis.set_major_formatter(lambda value, _: text.number(value))  # the default is a formula
        axes.tick_params(which="minor", labelbottom=False)
        axes.legend()


def _matrix(figure: "Figure", result: ScoreMatrix) -> None:
    from matplotlib.colors import PowerNorm

    size = len(result.names)
    figure.set_size_inches(8.5, 7)
    axes = figure.subplots()
    top = heat.ceiling(result.matrix)
    beyond = "max" if max(map(max, result.matrix)) > top else "neither"
    norm = PowerNorm(0.5, vmin=0, vmax=top or 1, clip=True)  # as heat.depth
    figure.colorbar(
        axes.imshow(result.matrix, cmap="Blues", norm=norm), label=result.quantity, shrink=0.8, extend=beyond
    )
    places = range(0, size, math.ceil(size / _TICKS))
    labels = [_label(result.names[place], 24) for place in places]
    axes.set_xticks(places, labels, rotation=90)
    axes.set_yticks(places, labels)
    axes.set_title(sections.matrix_title(result))
    for i, row in enumerate(result.matrix if size <= 13 else ()):
        for j, value in enumerate(row):
            colour = "white" if norm(value) > 0.6 else "black"
            axes.text(j, i, text.number(value, 2), ha="center", va="center", color=colour, fontsize=6.5)


def _ranking(figure: "Figure", result: Ranking) -> None:
    named, curve = sections.ranking_axis(result)
    figure.set_size_inches(7.5, 4.6)
    axes, entries = figure.subplots(), [entry for _, entry in named]
    axes.axhline(0, color="grey", linewidth=0.6)
    axes.vlines(
        range(len(entries)), *zip(*(entry.interval for entry in entries), strict=True), color=BASELINE
    )
    axes.plot([entry.mmd2 for entry in entries], "o-" if curve else "o", color=BASELINE, markersize=4)
    if copying := [(place, entry.mmd2) for place, entry in enumerate(entries) if entry.copied is not None]:
        axes.plot(*zip(*copying, strict=True), "X", color=CURRENT, markersize=10, label="copies real rows")
        axes.legend()
    places = range(0, len(named), math.ceil(len(named) / _TICKS))
    axes.set_xticks(places, [_label(named[place][0], 24) for place in places], rotation=40, ha="right")
    axes.set(xlim=(-0.5, len(named) - 0.5), ylabel="MMD², with its 95% interval")
    axes.set_title(_label(sections.ranking_title(result), 200), wrap=True)


def _comparison(figure: "Figure", result: Comparison) -> None:
    drawn = [(column, column.histogram) for column in result.columns if column.histogram][:_COLUMNS]
    witness = result.witness if result.witness and result.witness.points else None
    panels = len(drawn) + bool(witness)
    if not panels:
        raise InputError("there is nothing to plot: the result has no distributions and no witness")
    across = min(3, max(1, len(drawn)))
    down = math.ceil(len(drawn) / across)
    figure.set_size_inches(max(7, 3.7 * across), 0.7 + 2.8 * down + (3.8 if witness else 0))
    figure.suptitle(
        f"{sections.verdict(result)}: {_label(result.reason, 30 * max(2, across))}", fontweight="bold"
    )
    grid = figure.add_gridspec(down + bool(witness), across, height_ratios=[1] * down + [1.6] * bool(witness))
    for place, (column, histogram) in enumerate(drawn):
        axes = figure.add_subplot(grid[divmod(place, across)])
        _distributions(axes, column, histogram)
        if place == 0:
            axes.margins(y=0.25)  # room for the legend
            axes.legend(loc="upper center", ncols=2, borderaxespad=0)
    if witness:
        _witness(figure, figure.add_subplot(grid[down, :]), witness)


def _distributions(axes: "Axes", column: ColumnResult, bars: Histogram) -> None:
    labels, before, after = list(bars.labels), list(bars.baseline), list(bars.current)
    step = 1 if column.kind == "categorical" else math.ceil(len(labels) / 6) or 1
    ticks = list(range(0, len(labels), step))
    if bars.baseline_missing or bars.current_missing:
        ticks = [tick for tick in ticks if tick <= len(labels) - step / 2] + [len(labels)]
        labels, before = [*labels, "missing"], [*before, bars.baseline_missing]
        after.append(bars.current_missing)
    for offset, shares, colour, side in (
        (-0.2, before, BASELINE, "baseline"),
        (0.2, after, CURRENT, "current"),
    ):
        axes.bar([place + offset for place in range(len(labels))], shares, 0.4, color=colour, label=side)
    axes.set_xticks(
        ticks, [_label(labels[tick], 18) for tick in ticks], rotation=40, ha="right", fontsize=7.5
    )
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    name = _label(column.name) + (f" ({bars.measure})" if bars.measure else "")
    axes.set_title(
        f"{name}{': drift' if column.drift else ''}\n{sections.column_figures(column)}", fontsize=9
    )


def _witness(figure: "Figure", axes: "Axes", witness: Witness) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    xs, ys, values = zip(*sorted(witness.points, key=lambda point: abs(point[2])), strict=True)
    top = abs(values[-1]) or 1
    colours = LinearSegmentedColormap.from_list("witness", [BASELINE, "#e4e4e4", CURRENT])
    dots = axes.scatter(xs, ys, c=values, s=14, cmap=colours, vmin=-top, vmax=top, linewidths=0)
    bar = figure.colorbar(dots, pad=0.01)
    bar.set_ticks([-top, 0, top], labels=["fewer rows", "the same", "more rows"])
    axes.set(xlabel=_label(witness.axes[0], 60), ylabel=_label(witness.axes[1], 40))
    regions = [
        f"{heading}: {_label(region.description, 70)}" for heading, region in sections.regions(witness)
    ]
    for number, place in enumerate(witness.clusters, 1):
        axes.annotate(
            str(number), place, ha="center", va="center", bbox={"boxstyle": "circle", "fc": "white"}
        )
    title = "A map of both samples" if witness.clusters else "The witness function"
    axes.set_title("\n".join([title, *regions]), fontsize=9)


_DRAWERS: dict[type, Callable[..., None]] = {
    BandwidthChoice: _sweep,
    Ranking: _ranking,
    ScoreMatrix: _matrix,
    Comparison: _comparison,
}
