"""Rows that two tables share, and rows that one table repeats, from a bounded sample of row hashes."""

import math

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.repeats import row_keys
from mmdcli.stats.specs import at_precision
from mmdcli.stats.summary import Summary
from mmdcli.stats.watch import EVERY_HASH, Contents, Distinct

COMMON = 3  # drawn rows with one hash, from which on that row is counted apart from the others
SURE, LIKELY = 4.0, 3.0  # standard errors
GLANCED_ROWS = 16_384  # of each sample, in which even tables of millions of rows show some that they share


@record
class Overlap:
    share: float  # of the current rows, that the baseline has too
    by_chance: float  # the same, were the current rows new draws from the baseline's source
    checked: int  # current rows that were looked up
    exact: bool  # every row of both tables was
    sampled: bool  # only the row samples were at hand, without times and text
    beyond_chance: bool
    repeated: tuple[float, float]  # the share of each table's rows that repeat an earlier row
    surplus: float  # the least by which those shares surely differ, were the tables of one size


def measure_overlap(baseline: Summary, current: Summary) -> Overlap:
    """Both tables keep the hashes below some bound, so below the smaller bound no copy is missed."""
    old, new = baseline.profile.contents, current.profile.contents
    n, m, sampled = baseline.rows, current.rows, False
    if not (old and new and old.columns == new.columns):
        old, new = _contents(*(at_precision(side.sample, current.specs) for side in (baseline, current)))
        n, m, sampled = len(baseline.sample), len(current.sample), True
    largest = min(old.values.largest, new.values.largest)
    before, after = old.values.below(largest), new.values.below(largest)
    in_baseline = before.count(after.hashes)
    share = _copied_share(old, new, after, in_baseline > 0)
    checked = int(after.counts.sum())
    chance = _by_chance(old, new, n, m)
    beyond = surely_above(share, checked, chance, int(old.values.counts.sum()))
    if sampled and beyond:
        share = scaled_up(share, chance, n / baseline.rows)
    exact = largest == EVERY_HASH and (n, m) == (baseline.rows, current.rows)
    repeated = _share_of_rows(old, repeats=True), _share_of_rows(new, repeats=True)
    surplus = _surplus(before, after, in_baseline, n, m)
    return Overlap(share, chance, checked, exact, sampled, beyond, repeated, surplus)


def share_rows(baseline: Summary, current: Summary) -> bool:
    """More rows are alike in every tested column than chance allows, as in a table and a sample of it."""
    a, b = (side.sample.take(slice(GLANCED_ROWS)) for side in (baseline, current))
    old, new = _contents(a, b)
    share = _copied_share(old, new, new.values, old.values.count(new.values.hashes) > 0)
    return surely_above(share, len(b), _by_chance(old, new, len(a), len(b)), len(a))


def surely_above(share: float, rows: int, chance: float, chance_rows: int) -> bool:
    """On the arcsine scale, where a share's error depends on its rows alone. Matches come in twos."""
    error = math.sqrt(1 / max(rows, 1) + 2 / max(chance_rows, 1)) / 2
    return math.asin(math.sqrt(share)) - math.asin(math.sqrt(chance)) > SURE * error


def exceeds(overlap: Overlap, limit: float, baseline_rows: int) -> bool:
    """More than `limit` of the rows are copies beyond chance, and more than chance itself may be off by."""
    chance = overlap.by_chance
    error = math.sqrt(chance * (1 - chance) * (1 / max(overlap.checked, 1) + 2 / baseline_rows))
    return overlap.share - chance > max(limit, LIKELY * error)


def share_of_groups(baseline: Summary, current: Summary, group: str) -> float | None:
    """Of the current rows, those whose group the baseline has, from the sample of groups that each keeps."""
    old, new = (getattr(side.profile.watched.get(group), "distinct", None) for side in (baseline, current))
    if old is None or new is None:
        return None
    new = new.below(old.largest)
    return float(new.counts[old.count(new.hashes) > 0].sum() / max(new.counts.sum(), 1))


def scaled_up(share: float, chance: float, searched: float) -> float:
    """A search of a part of the baseline finds only that part of the copies."""
    return min(1.0, chance + (share - chance) / searched)


def _contents(a: Frame, b: Frame) -> list[Contents]:
    return [Contents((), Distinct.of(keys, len(keys)), keys[:0]) for keys in row_keys(a, b)]


def _common(table: Contents) -> tuple[Array, Array]:
    """Hashes and shares of rows so common that it would matter whether a sample of the hashes has them."""
    hashes, counts = np.unique(table.drawn, return_counts=True)
    common = counts >= max(COMMON, len(table.drawn) / 1_000)
    return hashes[common], counts[common] / max(len(table.drawn), 1)


def _copied_share(old: Contents, new: Contents, looked_up: Distinct, found: Array) -> float:
    if looked_up.largest == EVERY_HASH:
        return float(looked_up.counts[found].sum() / looked_up.counts.sum())
    hashes, shares = _common(new)
    known = np.isin(hashes, old.drawn) | (old.values.count(hashes) > 0)
    rest = np.where(np.isin(looked_up.hashes, hashes), 0, looked_up.counts)
    return min(1.0, float(shares[known].sum() + (1 - shares.sum()) * rest[found].sum() / max(rest.sum(), 1)))


def _share_of_rows(table: Contents, repeats: bool = False) -> float:
    """That have a twin in their own table. With `repeats`, the first of each kind is not counted."""
    counts, rest = table.values.counts, 1.0
    if table.values.largest < EVERY_HASH:
        hashes, shares = _common(table)
        counts, rest = counts[~np.isin(table.values.hashes, hashes)], max(0.0, 1 - shares.sum())
    others = len(counts) if repeats else np.count_nonzero(counts == 1)
    return float(1 - rest * others / max(counts.sum(), 1))


def _by_chance(old: Contents, new: Contents, n: int, m: int) -> float:
    """A new row is in the baseline as often as a baseline row is among the others (Good and Turing).

    A baseline that was exported twice would make that certain. So the current table's own figure caps it:
    k times the rows give at most k times the matches.
    """
    counted = max(int(new.values.counts.sum()), 1)
    twins = _share_of_rows(new) * counted
    cap = (twins + SURE * math.sqrt(2 * twins) + 2 * SURE) / counted * max(1.0, n / m)
    return min(_share_of_rows(old), cap)


def _surplus(before: Distinct, after: Distinct, in_baseline: Array, n: int, m: int) -> float:
    """More rows repeat in a larger table, so it is thinned to the other's size, in expectation."""
    rows, part = min(n, m), before.largest / EVERY_HASH

    def repeats(counts: Array, total: int) -> Array:
        kept = rows / total
        return counts * kept - 1 + (1 - kept) ** counts

    alone = before.counts > 1
    alone[alone] = after.count(before.hashes[alone]) == 0
    either = (after.counts > 1) | (in_baseline > 1)
    gaps = np.concatenate(
        [
            repeats(after.counts[either], m) - repeats(in_baseline[either], n),
            -repeats(before.counts[alone], n),
        ]
    ) / (part * rows)
    error = math.sqrt((1 - part) * (gaps @ gaps) + 1 / rows)
    return max(0.0, abs(float(gaps.sum())) - SURE * error)
