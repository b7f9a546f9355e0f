"""Measures of the export as a whole: its rows, their copies, and how much of the period they cover."""

import numpy as np

from mmdcli.metrics.readings import Measure, Readings
from mmdcli.refset.calendar import NAMES
from mmdcli.stats.summary import Summary

ROWS, REPEATS, STARTS, ENDS = (Measure(kind) for kind in ("rows", "repeats", "starts", "ends"))
COUNT_SPREAD = 0.5  # half of a Poisson count's, since many tables have a fixed number of rows


def time_column(by: str) -> str | None:
    """The column that `--by` names."""
    column, _, unit = by.rpartition(":")
    return None if by == "file" else column if column and unit.lower() in NAMES else by


def span(period: Summary, by: str) -> tuple[float, float]:
    """Its first and last time, in seconds. NaN where they are not known."""
    wanted = (time_column(by) or "").strip().casefold()
    spans = (w.span for name, w in period.profile.watched.items() if name.strip().casefold() == wanted)
    return next(spans, None) or (np.nan, np.nan)


def export_readings(period: Summary, by: str, bounds: tuple[float, float]) -> Readings:
    rows, copies = period.rows, period.profile.copies
    covered = (np.array(span(period, by)) - bounds[0]) / (bounds[1] - bounds[0])
    counted = int(copies.counts.sum()) if copies else 0
    return Readings.beside(
        [
            row_count(rows, rows),
            Readings.shares([REPEATS], counted * copies.repeated if copies else 0, counted),
            Readings.of(
                [STARTS, ENDS], covered, rows**-0.5, rows
            ),  # the gap before the first of n rows is 1/n
        ]
    )


def row_count(rows: float, counted: int) -> Readings:
    return Readings.of([ROWS], np.log(rows), COUNT_SPREAD, counted)
