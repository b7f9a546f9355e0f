"""The result of `score`: one figure, or a matrix."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING

from mmdcli.report import text
from mmdcli.report.sections.statistic import estimate
from mmdcli.report.sections.table import Grid, more

if TYPE_CHECKING:
    from mmdcli.results.score import Score, ScoreMatrix

NEGATIVE = "An unbiased MMD² can fall below zero when the two are alike; the MMD is then given as 0."


def score_title(result: Score) -> str:
    if result.value is not None:
        deviation = f" ± {text.number(result.value_deviation, 2)}" if result.value_deviation else ""
        return f"{result.metric.upper()} = {text.number(result.value, 6)}{deviation}"
    return f"{result.quantity} = {estimate(result, 6)}, MMD = {text.number(result.mmd, 6)}"


def matrix_title(result: ScoreMatrix) -> str:
    return f"{result.quantity} between every two of {len(result.names):,} data sets"


def matrix(result: ScoreMatrix, most: int) -> Grid:
    names = result.names[:most]
    rows = [
        (name, *(text.number(value, 3) for value in row[:most]))
        for name, row in zip(names, result.matrix, strict=False)
    ]
    return Grid(
        "Matrix", ("", *names), rows, "<" + ">" * len(names), more(len(result.names) - most, "data set")
    )


def extremes(result: ScoreMatrix) -> list[str]:
    pairs = sorted(combinations(range(len(result.names)), 2), key=lambda at: result.matrix[at[0]][at[1]])
    names = [text.shorten(name, 80) for name in result.names]
    return [
        f"{label}: {names[i]} and {names[j]}, {text.number(result.matrix[i][j])}"
        for label, (i, j) in zip(("Furthest apart", "Closest"), pairs[-1:] + pairs[:-1], strict=False)
    ]


def blocks(step: int) -> str:
    return f"Each cell is the largest of {step} × {step} neighbours; the JSON has every figure."
