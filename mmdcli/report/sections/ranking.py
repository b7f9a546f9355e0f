"""The result of `score --against`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from mmdcli.report import text
from mmdcli.report.sections.statistic import kernel
from mmdcli.report.sections.table import Grid, more
from mmdcli.report.sentences.ranking import closest

if TYPE_CHECKING:
    from mmdcli.results.ranking import Ranked, Ranking

NEIGHBOURS = (
    "Low precision or density: rows unlike any real one. Low recall or coverage: real rows that were missed. "
    "Coverage also falls where an input has fewer rows."
)


def ranking_title(result: Ranking) -> str:
    best = result.ranking[0]
    title = f"{text.shorten(best.name, 200)} is closest to {text.shorten(result.against, 200)}"
    if len(result.ranking) == 1:
        title = f"{text.shorten(best.name, 200)} against {text.shorten(result.against, 200)}"
    if best.copied is not None:
        return f"{title}, but about {text.percent(best.copied)} of its rows are copies"
    return title + (", but not clearly" if best.tied_with else "")


def ranking_method(result: Ranking) -> str:
    parts = [text.count(result.against_rows, "real row"), kernel(result.kernel, result.bandwidth)]
    return ", ".join([*parts, result.estimator, f"scale {result.scale}"])


def ranking_remarks(result: Ranking, most: int) -> Iterator[str]:
    """Who copies, and which neighbours in the ranking cannot be told apart."""
    shown = result.ranking[:most]
    for entry in shown:
        if entry.copied is not None:
            yield _copies(entry, result)
    for first, second in pairwise(shown):
        if second.name in first.tied_with:
            yield f"{_short(first, result)} and {_short(second, result)} cannot be told apart."
    if result.holdout and all(entry.copied is None for entry in result.ranking):
        yield f"No copying was found, with {result.holdout} as the holdout."


def _copies(entry: Ranked, result: Ranking) -> str:
    share = text.percent(entry.copied or 0)
    said = f"{_short(entry, result)}: about {share} of rows copy real ones, exactly or nearly"
    if not (entry.copying and entry.copying.found):
        doubt = "The holdout does not confirm that." if result.holdout else "Test that with --holdout."
        return f"{said}, which flatters its score. {doubt}"
    pairs = closest([(pair.row, pair.training_row) for pair in entry.copying.pairs])
    return f"{said} (p = {entry.copying.p_value:.2g}), which flatters its score: {pairs}."


def ranking_tables(result: Ranking, most: int) -> list[Grid]:
    shown = result.ranking[:most]
    places = [f"{place} {_short(entry, result)}" for place, entry in enumerate(shown, 1)]
    distances, neighbours, columns = [], [], []
    for place, entry in zip(places, shown, strict=True):
        value = "" if entry.value is None else text.number(entry.value)
        value += f" ± {text.number(entry.value_deviation, 2)}" if entry.value_deviation else ""
        interval = " to ".join(text.number(end, 2) for end in entry.interval)
        p_worse = "" if entry is shown[0] else text.number(entry.p_worse, 2)
        p_worse = "<1e-10" if entry.p_worse < 1e-10 else p_worse
        distances.append((place, value, text.number(entry.mmd2, 3), interval, p_worse))
        shares = (f"{share:.2f}" for share in (entry.precision, entry.recall, entry.density, entry.coverage))
        neighbours.append((place, *shares, "" if entry.copied is None else text.percent(entry.copied)))
        worst = sorted(entry.furthest, key=lambda off: -off.effect)
        if named := ", ".join(f"{' × '.join(off.columns)} {off.effect:.2f}" for off in worst):
            columns.append((place, named))
    headers = ("input", result.metric.upper(), "MMD²", "95% interval", "p (worse)")
    figures = ("input", "precision", "recall", "density", "coverage", "copied")
    return [
        Grid("Ranking", headers, distances, "<>>>>", more(len(result.ranking) - most, "input")).filled(),
        Grid("Neighbours", figures, neighbours, "<>>>>>", NEIGHBOURS).filled(),
        Grid("Furthest off", ("input", "columns and pairs, with their effects"), columns, "<<"),
    ]


def ranking_axis(result: Ranking) -> tuple[list[tuple[str, Ranked]], bool]:
    """Short names and their entries, for a plot, and whether they make a curve.

    They do if the names differ only in their numbers, as checkpoints' do. Then they go by those.
    """
    entries = list(result.ranking)
    curve = len({re.sub(r"\d+", "0", entry.name) for entry in entries}) == 1 < len(entries)
    if curve:
        entries.sort(key=lambda entry: [float(n) for n in re.findall(r"\d+(?:\.\d+)?", entry.name)])
    return [(os.path.splitext(_short(entry, result))[0], entry) for entry in entries], curve


def _short(entry: Ranked, result: Ranking) -> str:
    """Its name, without the folder that all candidates share."""
    folder = os.path.dirname(entry.name)
    while folder.strip(os.sep) and not all(e.name.startswith(folder + os.sep) for e in result.ranking):
        folder = os.path.dirname(folder)
    return entry.name.removeprefix(folder + os.sep) or entry.name
