"""A few rules that every row of a table keeps, at most one for a column."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, zip_longest

import numpy as np

from mmdcli.sources.filter.expression import quoted_name, quoted_text
from mmdcli.stats.rules import Checked, Rules
from mmdcli.stats.summary import Summary

MOST, MOST_KEYS = 4, 2
ROWS_TO_SUGGEST = 200
MOST_PROVED_ROWS = 1_000_000  # a mere suggestion is not worth a second pass over more
MOST_LABELS, LONGEST_LABEL = 6, 24
RAREST_LABEL = 20  # rows. Where one label is rarer, another may well be still to come


def kept_rules(
    table: Summary, identifiers: Sequence[str], check: Callable[[Rules, Rules], Sequence[Checked]]
) -> Rules:
    """Bounds with a meaning of their own, such as zero, and never the extremes that happened to occur.

    The profile is exact, but it takes a word among numbers for a missing value, and knows nothing of keys.
    So a large table gets rules only for columns with no gaps, and a small one is read again.
    """
    if table.rows < ROWS_TO_SUGGEST:
        return Rules()
    is_small = table.rows <= MOST_PROVED_ROWS
    gapless = {name for name, gaps in zip(table.schema.names, table.profile.missing, strict=True) if not gaps}
    in_turn = filter(None, chain(*zip_longest(_bounds(table), _label_sets(table))))
    rules = tuple(
        f"{quoted_name(name)} {test}" + (f" and {quoted_name(name)} is not null" if name in gapless else "")
        for name, test in in_turn
        if "`" not in name and (is_small or name in gapless)
    )[:MOST]
    if not is_small:
        return Rules(rules)
    held = [
        found for found in check(Rules(rules, tuple(zip(identifiers[:MOST_KEYS]))), Rules()) if found.holds
    ]
    return Rules(
        tuple(c.text for c in held if c.kind == "rule"), tuple(c.columns for c in held if c.kind == "key")
    )


def _bounds(table: Summary) -> Iterator[tuple[str, str]]:
    """Columns of many values come first: amounts, rather than codes."""
    variety = [len(np.unique(numbers[:2_000])) for numbers in table.sample.numbers]
    for i in np.argsort(np.negative(variety), kind="stable"):
        name, low, high = table.schema.numeric[i], table.profile.low[i], table.profile.high[i]
        # Zero says nothing about years, or about dates that are read as seconds.
        if variety[i] > 3 and 0 <= low <= min(high / 2, 1e6) and not table.profile.infinite[i]:
            top = next((top for top in (1, 100) if 0.9 * top <= high <= top), None)
            yield name, f"between 0 and {top}" if top else ">= 0"


def _label_sets(table: Summary) -> Iterator[tuple[str, str]]:
    for name, counts in zip(table.schema.categorical, table.profile.labels, strict=True):
        is_short = all(len(label) <= LONGEST_LABEL and label.isprintable() for label in counts)
        if 2 <= len(counts) <= MOST_LABELS and min(counts.values()) >= RAREST_LABEL and is_short:
            yield name, f"in ({', '.join(map(quoted_text, sorted(counts)))})"
