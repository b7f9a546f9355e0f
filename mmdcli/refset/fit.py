"""Fit a refset's reference points, and keep its file within a size, however long its labels or history."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from mmdcli.errors import InputError
from mmdcli.facts import fact
from mmdcli.refset.history import History
from mmdcli.refset.saved import as_one_table
from mmdcli.refset.storage import S, to_bytes
from mmdcli.stats.frame import Frame
from mmdcli.stats.reference.fit import fit_reference
from mmdcli.stats.reference.options import PointOptions
from mmdcli.stats.summary import Summary

BYTES_FOR_20_COLUMNS = 19_900_000  # wider tables get more in proportion; a vector's numbers each count
GATED_COLUMNS = 50  # a history gets the same for this many, as it is rewritten every period
AMPLE_ROWS = 8_192  # for a history, whose measures were taken before its sample was thinned
MOST_HELD_OUT = 2_000
SHRINKING_ROUNDS = 6
FEWEST = 8  # sampled rows of a period, and counted labels of a column
CHEAP_LABELS = 10_000  # characters; a column with no more keeps all its counts


def fitted(
    make: Callable[..., S], content: Summary | History, options: PointOptions, limit: int | None = None
) -> S:
    """`make(content=, reference=, held_out=)`, with the sample thinned until the file is within the limit."""
    columns = GATED_COLUMNS if isinstance(content, History) else 20
    limit = limit or BYTES_FOR_20_COLUMNS * max(columns, content.schema.width) // columns
    share = 1.0
    for _ in range(SHRINKING_ROUNDS):
        content = content if share == 1 and isinstance(content, History) else shrunk(content, share)
        sample = as_one_table(content).sample
        held_out = min(MOST_HELD_OUT, max(1, len(sample) // 4))
        reference = fit_reference(sample.take(slice(held_out)), options)
        saved = make(content=content, reference=reference, held_out=held_out)
        if (size := len(to_bytes(saved))) <= limit:
            thinned = fact("refset.thinned", megabytes=limit / 1e6, rows=len(sample))
            ample = isinstance(content, History) and len(sample) >= AMPLE_ROWS
            return saved if share == 1 or ample else replace(saved, notes=(*saved.notes, thinned))
        share = 0.85 * limit / size
    raise InputError(
        f"this baseline does not fit in {limit / 1e6:,.0f} MB even with few sampled rows; hold fewer periods "
        "with --keep, use a smaller --size, or --exclude columns of very long labels"
    )


def shrunk(content: Summary | History, share: float) -> Summary | History:
    """With about this share of the sampled rows and of the counted labels."""
    if isinstance(content, Summary):
        return _shrunk(content, share)
    return replace(
        content, periods={name: _shrunk(period, share) for name, period in content.periods.items()}
    )


def _shrunk(summary: Summary, share: float) -> Summary:
    rows = summary.sample.take(slice(max(FEWEST, int(share * len(summary.sample)))))
    labels = tuple(_commonest(counts, share) for counts in summary.profile.labels)
    profile = replace(summary.profile, labels=labels, drawn=None)
    # Concatenation sheds the names of labels that no remaining row has.
    return Summary(summary.rows, Frame.concat([rows]), profile)


def _commonest(counts: dict[str, int], share: float) -> dict[str, int]:
    if share == 1 or sum(map(len, counts)) <= CHEAP_LABELS:
        return counts
    return dict(Counter(counts).most_common(max(FEWEST, int(share * len(counts)))))
