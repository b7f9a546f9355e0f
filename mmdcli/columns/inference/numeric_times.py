"""Tell times that are stored as numbers from measurements of the same size."""

import re

import numpy as np

from mmdcli.sources.cells.unix import unix_seconds
from mmdcli.stats.frame import Array, Frame

DATE_WORDS = {"date", "datetime", "dt", "timestamp", "at", "on", "created", "updated", "modified", "day"}
TIME_WORDS = DATE_WORDS | {"t", "ts", "time", "epoch", "unix", "unixtime", "utc", "when"}
AMOUNT_WORDS = {
    "elapsed",
    "duration",
    "latency",
    "response",
    "cpu",
    "wall",
    "wait",
    "total",
    "per",
    "to",
    "delta",
}
UNIT_WORDS = {"s", "ms", "us", "ns", "sec", "secs", "seconds", "millis", "serial", "key", "id"}
DAY_NUMBERS = 30_000, 55_000  # of spreadsheets: 1982 to 2050
SHARE = 0.5  # of the values; the others may be stand-ins such as 0
SORTED_ROWS, READ_ROWS = 20, 256


def timed_columns(sample: Frame) -> list[str]:
    numbers = sample.numbers[:, np.argsort(sample.index[:READ_ROWS])]
    large = np.flatnonzero((numbers >= DAY_NUMBERS[0]).any(axis=1))
    return [sample.schema.numeric[i] for i in large if _are_times(sample.schema.numeric[i], numbers[i])]


def _are_times(name: str, numbers: Array) -> bool:
    """Size alone is not enough: sales of 1.7 billion are a Unix time too."""
    values = numbers[np.isfinite(numbers)]
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    last = next((word for word in reversed(words) if word not in UNIT_WORDS), "")
    if AMOUNT_WORDS.intersection(words) or not len(values):
        return False
    seconds = unix_seconds(values)
    if np.mean(~np.isnan(seconds)) > SHARE:
        named = (
            last in TIME_WORDS or last.endswith(("time", "date")) or words[:1] in (["date"], ["timestamp"])
        )
        return named or _run_forward(seconds)
    if last not in DATE_WORDS and words[:1] != ["date"]:
        return False
    digits = (
        (values >= 19_000_101) & (values <= 20_991_231) & (values // 100 % 100 <= 12) & (values % 100 <= 31)
    )
    return bool(np.mean(digits | ((values >= DAY_NUMBERS[0]) & (values < DAY_NUMBERS[1]))) > 0.9)


def _run_forward(seconds: Array) -> bool:
    """Since 2011, in order, over more than ten minutes and less than five years."""
    ordered = len(seconds) >= SORTED_ROWS and (np.diff(seconds) >= 0).all()
    return bool(ordered and seconds[0] > 1.3e9 and 600 < seconds[-1] - seconds[0] < 1.6e8)
