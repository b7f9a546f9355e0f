"""Rows that come in clusters, such as the weighings of one animal, where no flag says so.

If each cluster went to one table as a whole, chance moves its rows together. A test that takes them one by
one then finds drift in columns that nothing touched.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from mmdcli.columns.inference.identifiers import Drawn, is_key_name
from mmdcli.columns.inference.numeric_times import TIME_WORDS
from mmdcli.columns.inference.periods import CALENDAR
from mmdcli.stats.frame import Array, Frame, Labels

MOST_IDS, MOST_COLUMNS = 32, 256  # that are looked at
FEWEST_CLUSTERS = 5  # in each table. With fewer, no split of them is rare enough to tell anything
FEWEST_PAIRS = 20  # of sampled rows that share an id
SHARED = 0.1  # of the pairs across the tables that a split by rows would give
PLAIN, LIKELY = 5.0, 1.5  # standard errors by which the rows of a cluster are alike
NAMED = 2  # times as coarse as an id another column must be, since a cluster's own measurements tie by chance
INFLATION = 0.25  # of a mean's variance; less does the level little harm


class Clusters(NamedTuple):
    column: str
    carried: set[str]  # the columns in which the rows of a cluster may be alike


def find_clusters(
    samples: Sequence[Frame], keys: Mapping[str, Sequence[Drawn]], rows: int
) -> Clusters | None:
    """The coarsest id that carries other columns, and of which two tables share hardly any value.

    `keys` are left-out columns, in rows that begin with those of `samples`. Both tables have `rows` in all.
    """
    ids = []
    for name, (before, after) in islice(_candidates(samples, keys), MOST_IDS):
        if pairs := _pairs_if_apart(before, after):
            ids.append((pairs, name, (before, after)))
    for pairs, name, sides in sorted(
        ids, key=lambda found: -found[0] * (NAMED if is_key_name(found[1]) else 1)
    ):
        drawn = sum(map(len, sides))
        others = [other for other in samples[0].schema.names if other != name]
        alike = {other: _likeness(sides, samples, other) for other in others[:MOST_COLUMNS]}
        # A thin sample holds few of a row's fellows.
        fellows = pairs / drawn * rows / drawn
        if any(r * np.sqrt(pairs / 2) >= PLAIN and r * fellows >= INFLATION for r in alike.values()):
            unrelated = {other for other, r in alike.items() if r * np.sqrt(pairs / 2) < LIKELY}
            return Clusters(name, {name, *others} - unrelated)
    return None


def _candidates(
    samples: Sequence[Frame], keys: Mapping[str, Sequence[Drawn]]
) -> Iterator[tuple[str, Sequence[Array]]]:
    """Columns that may be ids, as codes that both tables share. NaN is missing."""
    schema = samples[0].schema
    labels = {
        name: [
            Labels(side.labels.codes[: len(s)], side.labels.names)
            for side, s in zip(sides, samples, strict=True)
        ]
        for name, sides in keys.items()
    }
    labels |= {name: [s.labels[i] for s in samples] for i, name in enumerate(schema.categorical)}
    for name, (before, after) in labels.items():
        if not _is_time(name) and 2 * len({*after.names[:64]} & {*before.names}) <= len(after.names[:64]):
            # That glance rules out most columns. Labels that only changed their case are shared too.
            both = Labels.concat([before, after])
            codes = np.append(Labels.of([n.strip().casefold() for n in both.names]).codes, np.nan)[both.codes]
            yield name, np.split(codes, [len(before.codes)])
    first = np.hstack([sample.numbers[:, :FEWEST_PAIRS] for sample in samples])
    for i in np.flatnonzero((first == np.rint(first)).any(axis=1) & ~(first > np.floor(first)).any(axis=1)):
        name, sides = schema.numeric[i], [sample.numbers[i] for sample in samples]
        if not _is_time(name) and (is_key_name(name) or _are_numbered(*sides)):
            yield name, sides


def _is_time(name: str) -> bool:
    """A later table has other periods, and what changed with them is the very drift that is looked for."""
    return name.lower() in TIME_WORDS or CALENDAR.fullmatch(name) is not None


def _are_numbered(before: Array, after: Array) -> bool:
    """Ids lie in one range, or count on. A measurement with all new values has moved, or changed units."""
    sides = [np.unique(side[~np.isnan(side)]) for side in (before, after)]
    if min(map(len, sides)) < FEWEST_CLUSTERS:
        return False
    between = max(side[0] for side in sides) - min(side[-1] for side in sides)
    steps = [np.gcd.reduce(np.diff(side).clip(max=2.0**62).astype(np.int64)) for side in sides]
    return bool(steps[0] == steps[1] and between <= min(np.diff(side).max() for side in sides))


def _pairs_if_apart(before: Array, after: Array) -> int:
    """The ordered pairs of rows that share a value within a table; 0 if the tables share values too."""
    (old, n), (new, m) = (np.unique(side[~np.isnan(side)], return_counts=True) for side in (before, after))
    within = [int(counts @ (counts - 1)) for counts in (n, m)]
    if min(len(old), len(new)) < FEWEST_CLUSTERS or min(within) < FEWEST_PAIRS:
        return 0
    _, i, j = np.intersect1d(old, new, assume_unique=True, return_indices=True)
    by_rows = min(within[0] * m.sum() / n.sum(), within[1] * n.sum() / m.sum())
    return sum(within) if n[i] @ m[j] <= SHARED * by_rows else 0


def _likeness(ids: Sequence[Array], samples: Sequence[Frame], name: str) -> float:
    """The rank correlation of two rows of one cluster, without the likest cluster, which may be chance."""
    products, pairs = [], 0
    for side, sample in zip(ids, samples, strict=True):
        known = ~np.isnan(side)
        _, cluster, sizes = np.unique(side[known], return_inverse=True, return_counts=True)
        _, level, counts = np.unique(_values(sample, name)[known], return_inverse=True, return_counts=True)
        ranks = (np.cumsum(counts) - counts / 2)[level]
        scores = (ranks - ranks.mean()) / (ranks.std() or 1)
        products.append(np.bincount(cluster, scores) ** 2 - np.bincount(cluster, scores**2))
        pairs += int(sizes @ (sizes - 1))
    each = np.concatenate(products)
    return float((each.sum() - each.max()) / pairs)


def _values(sample: Frame, name: str) -> Array:
    kind, i = sample.schema.kinds[name], sample.schema.places[name]
    if kind == "categorical":
        return sample.labels[i].codes
    return sample.numbers[i] if kind == "numeric" else sample.vectors[i][:, 0]
