"""Unix times, in any of the four units."""

import numpy as np

from mmdcli.stats.frame import Array

TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
UNIX_TIMES = 3 * 10**8, 2 * 10**9  # 1979 to 2033. Beyond, 2024013105 could also be a date and an hour


def unix_seconds(numbers: Array) -> Array:
    """Of Unix times in any of the four units, which their size tells apart. NaN for other numbers."""
    numbers, seconds = numbers.astype(float), np.full(len(numbers), np.nan)
    for ticks in TICKS.values():
        fits = (numbers >= UNIX_TIMES[0] * ticks) & (numbers < UNIX_TIMES[1] * ticks)
        seconds[fits] = numbers[fits] // ticks
    return seconds
