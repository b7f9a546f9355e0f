"""The segments worth watching: rows with one label, one code or one range of a number, or with two labels."""

from typing import Self

import numpy as np

from mmdcli.findings import Condition
from mmdcli.records import record
from mmdcli.stats.families.base import Pilot
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.keys import BINNED, EXACT, key_counts, keys, whole
from mmdcli.stats.families.pairs import studied_columns
from mmdcli.stats.families.screen import likeliest
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.ranks import LEVELS
from mmdcli.stats.state import Saveable

SUBSET_ROWS, ENOUGH_ROWS = 12, 36  # a smaller segment can hardly give a small p-value, so its prior is less
MAX_COLUMNS, CELLS = 32, 5_000  # segments × columns
FEW_CODES = 64  # whole numbers with no more values than this are probably labels
RANGES = ((0, 14), (0, 20), (21, 25), (26, LEVELS - 1), (32, LEVELS - 1))  # levels: two tenths and the thirds
PRESENT = (0, LEVELS - 1)
PAIRED_SHARE, MAX_PAIRED = 0.03, 96  # labels that make pairs

# The prior of a column's segments together.
LABELS, CODES, MANY_CODES, BY_RANGE, BY_GAP = 1.0, 0.5, 0.15, 0.12, 0.05
BY_PAIR = 0.3  # of the prior of all labels and codes


@record
class Subsets(Saveable):
    """Each segment is where two rules hold. Rule −1 always does, and segment 0 is the whole table."""

    saved_as = ("rules", "labels", "bounds", "pairs", "prior")
    rules: Array  # (rules, 4): column, how, and the first and last key, or level under BINNED
    labels: tuple[str | None, ...]  # this and `bounds` (rules, 2) are for naming
    bounds: Array
    pairs: Array  # (segments, 2) of rules
    prior: Array

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        rows, frame = pilot.rows, pilot.rows.frame
        labelled = len(rows.levels) + np.arange(len(frame.labels))[:MAX_COLUMNS]
        columns = np.union1d(studied_columns(pilot, MAX_COLUMNS), labelled).tolist()
        found = [part for column in columns for part in (_by_value(rows, column), _by_range(rows, column))]
        most = int(np.clip(CELLS // max(len(rows.levels) + len(frame.labels), 1), 64, 640))
        table = np.vstack([np.zeros((0, 5)), *found])
        table = table[likeliest(table[:, 4], most)]
        rules, holds = table[:, :4].astype(np.int64), _holds(rows, table[:, :4].astype(np.int64))[:-1]
        pairs, joint = _pairs(holds, rules, table[:, 4])
        pairs = np.vstack([np.column_stack([np.arange(len(rules)), np.full(len(rules), -1)]), pairs])
        kept = likeliest(prior := np.r_[table[:, 4], joint], most)
        names = [_name(frame, rule, inside) for rule, inside in zip(rules.tolist(), holds, strict=True)]
        return cls(
            rules,
            tuple(label for label, _, _ in names),
            np.array([name[1:] for name in names], float).reshape(-1, 2),
            np.vstack([[-1, -1], pairs[kept]]),
            np.r_[0, prior[kept]],
        )

    @property
    def columns(self) -> Array:
        """(segments, 2); −1 for no column."""
        return np.r_[self.rules[:, 0], -1][self.pairs]

    @property
    def broad(self) -> Array:
        """The whole table, and the segments that only ask for a column to be present."""
        return np.r_[np.isinf(self.bounds).all(axis=1), True][self.pairs].all(axis=1)

    @property
    def labelled(self) -> bool:
        """Some segments are more than ranges of numbers."""
        return bool((self.rules[:, 1] == EXACT).any())

    def members(self, rows: Encoded) -> Array:
        """(segments, rows) of 0 and 1."""

        def compute() -> Array:
            holds = _holds(rows, self.rules)
            return (holds[self.pairs[:, 0]] & holds[self.pairs[:, 1]]).view(np.uint8).astype(np.float32)

        return rows.once("members", compute)

    def names(self, schema: Schema) -> list[tuple[Condition, ...] | None]:
        conditions = [
            Condition(schema.names[column], label, *(() if np.isnan(bounds[0]) else bounds))
            for column, label, bounds in zip(self.rules[:, 0], self.labels, self.bounds.tolist(), strict=True)
        ]
        return [tuple(conditions[rule] for rule in pair if rule >= 0) or None for pair in self.pairs.tolist()]


def _holds(rows: Encoded, rules: Array) -> Array:
    """(rules + 1, rows)."""
    holds = np.ones((len(rules) + 1, len(rows.frame)), bool)
    starts = np.flatnonzero(
        np.diff(2 * rules[:, 0] + (rules[:, 1] == BINNED), prepend=-1, append=-1)
    ).tolist()
    for own in map(slice, starts, starts[1:]):
        column, how = rules[own.start, :2].tolist()
        if how == BINNED:
            start, stop = rules[own, 2:].T[:, :, None].astype(np.uint8)
            np.less_equal(rows.levels[column] - start, stop - start, out=holds[own])  # below 0 wraps to large
        else:
            np.equal(
                keys(rows, rules[own.start, None, :2]), rules[own, 2:3].astype(np.uint32), out=holds[own]
            )
    return holds


def _by_value(rows: Encoded, column: int) -> Array:
    """Rules, each with its prior, for the common labels. Stores and customers often go by whole numbers."""
    numeric = column < len(rows.levels)
    if numeric and not whole(rows.frame.numbers[column]):
        return np.zeros((0, 5))
    found, counts = key_counts(rows, column, EXACT)
    common = (counts >= SUBSET_ROWS) & (counts <= len(rows.frame) - SUBSET_ROWS)
    if numeric:  # `_by_range` has the rows that lack it, and an infinity is no code
        lacking = keys(rows, np.array([[column, EXACT]]))[0, ~np.isfinite(rows.frame.numbers[column])]
        common &= ~np.isin(found, lacking)
    prior = (CODES if len(found) <= FEW_CODES else MANY_CODES) if numeric else LABELS
    order = np.flatnonzero(common)[np.argsort(-counts[common], kind="stable")]
    priors = prior / max(len(order), 2) * np.minimum(counts[order] / ENOUGH_ROWS, 1) ** 2
    return np.column_stack(np.broadcast_arrays(column, EXACT, found[order], found[order], priors))


def _by_range(rows: Encoded, column: int) -> Array:
    """Rules, each with its prior, for a number's ranges, and for the rows that have it and that lack it."""
    if column >= len(rows.levels):
        return np.zeros((0, 5))
    counts, size = np.bincount(rows.levels[column], minlength=LEVELS + 1), len(rows.frame)
    below, rules = [0, *np.cumsum(counts).tolist()], []
    if np.count_nonzero(counts) > 4 or not whole(rows.frame.numbers[column]):  # else its values are segments
        distinct = {(below[start], below[stop + 1]): (start, stop) for start, stop in RANGES}
        sized = (
            ends for (first, last), ends in distinct.items() if SUBSET_ROWS <= last - first <= 0.9 * size
        )
        rules += [(column, BINNED, *ends, BY_RANGE / len(RANGES)) for ends in sized]
    if SUBSET_ROWS <= counts[LEVELS] <= size - SUBSET_ROWS:
        rules += [(column, BINNED, *ends, BY_GAP / 2) for ends in (PRESENT, (LEVELS, LEVELS))]
    return np.array(rules).reshape(-1, 5)


def _name(frame: Frame, rule: list[int], inside: Array) -> tuple[str | None, float, float]:
    """A rule's label, or its least and greatest value in the pilot."""
    column, how, *ends = rule
    if column >= len(frame.numbers):
        labels = frame.labels[column - len(frame.numbers)]
        code = labels.codes[inside.argmax()]
        return labels.names[code] if code >= 0 else None, np.nan, np.nan
    if how == BINNED and tuple(ends) == PRESENT:
        return None, -np.inf, np.inf
    values = frame.numbers[column, inside]
    return None, values.min(), values.max()


def _pairs(holds: Array, rules: Array, prior: Array) -> tuple[Array, Array]:
    """Pairs of common labels that share enough rows, but not nearly all of either's; and their priors."""
    exact = rules[:, 1] == EXACT
    common = likeliest(prior * (exact & (holds.mean(axis=1) >= PAIRED_SHARE)), MAX_PAIRED)
    members = holds[common].astype(np.float32)
    shared = members @ members.T
    smaller = np.minimum.outer(shared.diagonal(), shared.diagonal())
    pairs = common[np.argwhere(np.triu((shared >= ENOUGH_ROWS) & (shared <= 0.7 * smaller), 1))]
    joint = prior[pairs].prod(axis=1)
    return pairs, joint * (BY_PAIR * prior[exact].sum() / (joint.sum() or 1))
