"""Keep the periods of a history within a fixed size, and pool them."""

import hashlib
from collections import Counter
from dataclasses import replace
from functools import reduce
from operator import itemgetter

import numpy as np

from mmdcli.refset.censuses import thinned_census
from mmdcli.stats.census import Census
from mmdcli.stats.frame import Frame
from mmdcli.stats.summary import (
    MAX_LABELS,
    Profile,
    Summary,
    added,
    pooled_sample,
    pooled_specs,
    sample_rows,
    spanning,
)
from mmdcli.stats.watch import Distinct, pooled_watches

LABEL_BYTES = 2_000_000  # for the label counts of all periods together
WATCHED_LEVELS = 32_768  # of one measure of a watched column, in all periods together
HASHED_ROWS = 32  # every period keeps at least so many


def thinned(periods: dict[str, Summary]) -> dict[str, Summary]:
    """The periods with no more sampled rows in all than one table's sample, and with bounded label counts."""
    summaries = list(periods.values())
    rows = max(2, _fair_cap([len(s.sample) for s in summaries], sample_rows(summaries[0].schema)))
    sizes = [_label_bytes(counts) for s in summaries for counts in s.profile.labels]
    size = _fair_cap(sizes, LABEL_BYTES)
    most = max(HASHED_ROWS, WATCHED_LEVELS // len(periods))
    return {
        name: Summary(
            s.rows,
            Frame.concat([replace(s.sample.take(slice(rows)), periods=None)]),  # sheds the labels not in use
            replace(
                s.profile,
                labels=tuple(_commonest_within(c, size) for c in s.profile.labels),
                watched={column: watch.thinned(most) for column, watch in s.profile.watched.items()},
                copies=s.profile.copies and s.profile.copies.thinned(most),
                census=thinned_census(s.profile.census, len(periods) - 1 - t, len(periods)),
                drawn=None,
            ),
        )
        for t, (name, s) in enumerate(periods.items())
    }


def pooled(summaries: list[Summary], rng: np.random.Generator) -> Summary:
    """As if the periods were one table."""
    sample = pooled_sample(summaries, sample_rows(summaries[0].schema), rng)
    profiles, labels = [s.profile for s in summaries], []
    for column in zip(*(profile.labels for profile in profiles), strict=True):
        total: Counter[str] = Counter()
        for counts in column:
            total.update(counts)
        labels.append(dict(total.most_common(MAX_LABELS)))
    profile = Profile(
        np.sum([p.missing for p in profiles], axis=0),
        np.sum([p.infinite for p in profiles], axis=0),
        np.fmin.reduce([p.low for p in profiles]),
        np.fmax.reduce([p.high for p in profiles]),
        tuple(labels),
        pooled_watches(p.watched for p in profiles),
        Distinct.pooled(copies) if (copies := [p.copies for p in profiles if p.copies]) else None,
        sums=reduce(added, (p.sums for p in profiles)),
        times=spanning([p.times for p in profiles]),
        specs=pooled_specs(summaries),
        census=reduce(Census.merge, taken) if (taken := [p.census for p in profiles if p.census]) else None,
    )
    return Summary(sum(s.rows for s in summaries), sample, profile)


def fingerprint(summary: Summary) -> str:
    """Equal for the same rows in any order, so that an export is known when it is added again."""
    sample = summary.sample
    digest = hashlib.sha256(
        repr((summary.rows, [sorted(c.items()) for c in summary.profile.labels])).encode()
    )
    for columns in (sample.numbers, *(vector[:, :1].T for vector in sample.vectors)):
        digest.update(np.nan_to_num(np.sort(columns.astype(float), axis=1) + 0.0).tobytes())
    return digest.hexdigest()[:16]


def row_hashes(summary: Summary) -> str:
    """A few hashes of whole rows. Unlike a fingerprint, they change with ids, and with a shuffled column."""
    copies = summary.profile.copies
    return hashlib.sha256(copies.hashes[:HASHED_ROWS].tobytes()).hexdigest()[:16] if copies else ""


def _fair_cap(sizes: list[int], budget: int) -> int:
    """The largest cap under which the sizes fit the budget. The small ones stay whole."""
    for done, size in enumerate(sorted(sizes)):
        if size > (cap := budget // (len(sizes) - done)):
            return cap
        budget -= size
    return max(sizes, default=0)


def _label_bytes(counts: dict[str, int]) -> int:
    return len("".join(counts).encode(errors="replace")) + 10 * len(counts)


def _commonest_within(counts: dict[str, int], size: int) -> dict[str, int]:
    if _label_bytes(counts) <= size:
        return counts
    kept = {}
    for label, count in sorted(counts.items(), key=itemgetter(1), reverse=True):
        if (size := size - _label_bytes({label: count})) < 0:
            break
        kept[label] = count
    return kept
