"""Find rows that repeat more than chance allows: a permutation test takes each copy for new evidence."""

import numpy as np

from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.summary import Summary

Column = tuple[Array, ...]
"""A 64-bit key for each sampled row of the baseline, and of the current table. Equal values, equal keys."""

COLUMNS = 48  # of each kind: rows that agree in so many are taken for the same
COMMONEST = 3  # rows of each table that are set aside, since an empty or default row repeats for a reason
FEWEST_PAIRS = 8
BEYOND_CHANCE = 3.0
COPIES = 1.3  # fewer than this move a p-value little
RATE_ROWS = 4_096  # of each table, to tell how often one column's values match
CROWDED = 10  # other rows that share a row's value, in a column of few values


def repeated_rows(baseline: Summary, current: Summary) -> dict[str, float]:
    """For each table whose repeats are not chance, how often a row picked at random occurs in it.

    Rows that match by chance match the other table's rows too, and copies do not. So a table's share of
    matching pairs is held against the share across the tables. Drift lowers that one, so it is also held
    against the share that independent columns would give.
    """
    columns, rows = _columns(baseline.sample, current.sample), (baseline.rows, current.rows)
    suspects = _copies(columns, rows, np.zeros(2))
    if not suspects:
        return {}
    rates = np.array([_rates(tuple(side[:RATE_ROWS] for side in column)) for column in columns])
    within, across = rates[:, :2], rates[:, 2:]
    few_values = within * np.minimum(RATE_ROWS, rows) > CROWDED
    # A column of few values that moved wholesale, as a month does, hides every match across the tables.
    moved = (few_values & (across < within / 2)).all(axis=1)
    kept = np.flatnonzero(~moved) if moved.mean() <= 0.5 else np.arange(len(columns))
    # In a column of many values, the matches within a table may be the copies themselves.
    independent = np.where(few_values, within, across)[kept].prod(axis=0)
    confirmed = _copies([columns[i] for i in kept], rows, independent)
    return {side: copies for side, copies in suspects.items() if side in confirmed}


def row_keys(a: Frame, b: Frame) -> Column:
    """Rows that are alike in every column have equal keys."""
    return _joined(_columns(a, b))


def _columns(a: Frame, b: Frame) -> list[Column]:
    def some(count: int, most: int = COLUMNS) -> range:
        return range(0, count, max(1, -(-count // most)))

    def bits(values: Array) -> Array:
        return np.ascontiguousarray(values, float).view(np.uint64)

    columns: list[Column] = [(bits(a.numbers[i]), bits(b.numbers[i])) for i in some(len(a.numbers))]
    for i in some(len(a.labels)):
        x, y = a.labels[i], b.labels[i]
        known = {name: code for code, name in enumerate(x.names)}
        lookup = np.array([*(known.setdefault(name, len(known)) for name in y.names), -1], np.int64)
        columns.append((x.codes.astype(np.int64).view(np.uint64), lookup[y.codes].view(np.uint64)))
    for i in some(len(a.vectors)):
        entries: list[Column] = [
            (bits(a.vectors[i][:, j]), bits(b.vectors[i][:, j])) for j in some(a.schema.widths[i])
        ]
        columns.append(_joined(entries))
    return columns


def _joined(columns: list[Column]) -> Column:
    """One key for each row, from its keys in these columns."""
    joined = tuple(np.zeros_like(side) for side in columns[0])
    for column in columns:
        for keys, side in zip(joined, column, strict=True):
            keys ^= side
            keys ^= keys >> np.uint64(29)
            keys *= np.uint64(0xBF58476D1CE4E5B9)
            keys ^= keys >> np.uint64(32)
    return joined


def _tallies(column: Column) -> Array:
    """(2, distinct keys) rows. Keys that occur once in all are left out."""
    a, b = np.sort(column[0]), np.sort(column[1])
    pooled = np.sort(np.concatenate([a, b]))
    again = pooled[1:][pooled[1:] == pooled[:-1]]
    keys = np.concatenate([again[:1], again[1:][again[1:] != again[:-1]]])
    return np.array(
        [np.searchsorted(side, keys, "right") - np.searchsorted(side, keys) for side in (a, b)], float
    )


def _rates(column: Column) -> tuple[float, float, float]:
    """The shares of pairs that match: within the baseline, within the current table, and across."""
    (x, y), (n, m) = _tallies(column), map(len, column)
    return x @ (x - 1) / max(1, n * (n - 1)), y @ (y - 1) / max(1, m * (m - 1)), x @ y / (n * m)


def _copies(columns: list[Column], rows: tuple[int, int], independent: Array) -> dict[str, float]:
    keys = _joined(columns)
    tallies = _tallies(keys)
    tallies[:, np.argsort(-tallies, axis=1)[:, :COMMONEST].ravel()] = 0
    shared, found = tallies[0] @ tallies[1], {}
    for i, side in enumerate(("baseline", "current")):
        matches, pairs = tallies[i] @ (tallies[i] - 1) / 2, len(keys[i]) * (len(keys[i]) - 1) / 2
        if matches < FEWEST_PAIRS:
            continue
        # A small table may lack the few rows that make most of the matches, so it is credited with one.
        unseen = tallies[i] ** 2 @ (tallies[i] - 1) / (2 * matches)
        across = (shared + unseen) / (len(keys[0]) * len(keys[1]))
        if matches >= BEYOND_CHANCE * pairs * max(across, independent[i]):
            found[side] = float(1 + (rows[i] - 1) * matches / pairs)
    return {side: copies for side, copies in found.items() if copies >= COPIES}
