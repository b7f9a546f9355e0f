"""How closely two columns of one table move together, whatever their own distributions."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.ranks import own_ranks
from mmdcli.stats.state import Saveable

MAX_PAIRS = 500
RELATED = 0.3  # weaker ties to a label column are mostly noise
SEARCHED_NUMBERS, SEARCHED_LABELS = 2_000, 40  # columns among which strong pairs are looked for

Pair = tuple[str, str]


@record
class Relations(Saveable):
    saved_as = ("value", "error")
    value: Array  # NaN where a column is constant, empty or a vector
    error: Array  # a rough standard error


def rows_to_rank(columns: int) -> int:
    """Enough for a correlation good to 0.01; fewer in a wide table, to bound time and memory."""
    return min(16_384, max(256, (1 << 19) // max(columns, 1)))


def relations(frame: Frame, pairs: Sequence[Pair], most: int | None = None) -> Relations:
    """For each pair, over those of the first `most` rows that have both values:

    - two numbers: Spearman's correlation, −1 to 1;
    - a label and a number: the correlation ratio of the number's ranks, √(1 − within / total variance);
    - two labels: √ of how much more often than by chance two rows that share one label share the other.

    The last two run from 0 to 1, and are corrected for the number of labels.
    """
    used = {name for pair in pairs for name in pair}
    frame, schema = frame.take(slice(most or rows_to_rank(len(used)))), frame.schema
    numeric = {name: i for i, name in enumerate(schema.numeric) if name in used}
    scores, row = (
        own_ranks(frame.numbers[list(numeric.values())]),
        {name: i for i, name in enumerate(numeric)},
    )
    codes = {name: column.codes for name, column in zip(schema.categorical, frame.labels, strict=True)}
    correlation, shared = _correlations(scores)

    value, rows, blur = np.full(len(pairs), np.nan), np.zeros(len(pairs)), np.zeros(len(pairs))
    for i, (a, b) in enumerate(pairs):
        if a in row and b in row:
            value[i], rows[i] = correlation[row[a], row[b]], shared[row[a], row[b]]
        elif a in codes and b in codes:
            value[i], rows[i], blur[i] = _agreement(codes[a], codes[b])
        elif {a, b} <= row.keys() | codes.keys():
            label, number = (a, b) if a in codes else (b, a)
            value[i], rows[i], blur[i] = _correlation_ratio(codes[label], scores[row[number]])
    # The textbook (1 − r²) / √n is too small near ±1, where a few odd rows matter most.
    error = np.fmax(1 - value**2, 0.5) / np.sqrt(np.maximum(rows - 3, 0.01))
    return Relations(value, error + np.nan_to_num(np.sqrt(value**2 + blur) - np.abs(value)))


def strongest_pairs(frame: Frame) -> tuple[Pair, ...]:
    """The pairs most worth watching: any two numbers, and a label with what it is related to."""
    frame, schema = frame.take(slice(min(4_096, rows_to_rank(len(frame.numbers))))), frame.schema
    strength = np.abs(np.nan_to_num(_correlations(own_ranks(frame.numbers[:SEARCHED_NUMBERS]))[0], nan=0))
    first, second = np.triu_indices(len(strength), 1)
    top = np.argsort(-strength[first, second], kind="stable")[:MAX_PAIRS]
    found = {
        (schema.numeric[a], schema.numeric[b]): strength[a, b]
        for a, b in zip(first[top], second[top], strict=True)
    }
    labels = schema.categorical[:SEARCHED_LABELS]
    mixed = [*combinations(labels, 2), *((a, b) for a in labels for b in schema.numeric[:100])]
    found |= {p: r for p, r in zip(mixed, relations(frame, mixed).value, strict=True) if r >= RELATED}
    return tuple(sorted(found, key=lambda pair: -found[pair])[:MAX_PAIRS])


def _correlations(scores: Array) -> tuple[Array, Array]:
    """Pearson's r between every two rows, over the entries that both have; and how many those are."""
    known, values = (~np.isnan(scores)).astype(float), np.nan_to_num(scores)
    shared = known @ known.T
    sums, rows = values @ known.T, np.maximum(shared, 1)
    squares = values**2 @ known.T - sums**2 / rows
    squares[squares < 1e-9] = np.nan
    return np.clip((values @ values.T - sums * sums.T / rows) / np.sqrt(squares * squares.T), -1, 1), shared


def _correlation_ratio(codes: Array, scores: Array) -> tuple[float, float, float]:
    """Kelley's ε (1935), the rows behind it, and the standard error of ε² for unrelated columns."""
    known = (codes >= 0) & ~np.isnan(scores)
    codes, scores = codes[known], scores[known]
    counts = np.bincount(codes)
    labels, squares = np.count_nonzero(counts), scores @ scores
    total = squares - scores.sum() ** 2 / max(len(scores), 1)
    if not 1 < labels < len(codes) or total < 1e-9:
        return np.nan, 0, 0
    within = squares - (np.bincount(codes, scores) ** 2 / np.maximum(counts, 1)).sum()
    explained = 1 - within / (len(codes) - labels) / (total / (len(codes) - 1))
    blur = np.sqrt(2 * labels / len(codes) / (len(codes) - labels))
    return np.sqrt(np.clip(explained, 0, 1)), len(codes), blur


def _agreement(a: Array, b: Array) -> tuple[float, float, float]:
    """As `_correlation_ratio`, for two labels."""
    known = (a >= 0) & (b >= 0)
    a, b, rows = a[known], b[known], int(known.sum())
    counts = np.bincount(a), np.bincount(b), np.unique(a.astype(np.int64) << 32 | b, return_counts=True)[1]
    same_a, same_b, same_both = (c @ (c - 1) / max(rows * (rows - 1), 1) for c in counts)
    room = min(same_a, same_b) - same_a * same_b
    if room <= 0:
        return np.nan, 0, 0
    blur = np.sqrt(2 * same_a * same_b * (1 - same_a) * (1 - same_b)) / rows / room
    return np.sqrt(np.clip((same_both - same_a * same_b) / room, 0, 1)), rows, blur


def pair_effects(before: Array, after: Array) -> Array:
    """Half the change in a relation, so that it runs from 0 to 1; 0 where the relation is undefined."""
    return np.nan_to_num(np.abs(after - before) / 2)
