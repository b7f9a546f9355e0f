"""A column that is named as a key is no measurement: it is a label if its values recur, else an id."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mmdcli.records import record
from mmdcli.sources.cells import spelling
from mmdcli.sources.names import MAX_COLUMNS
from mmdcli.stats.frame import Array, Labels

MIN_ROWS = 20
SCATTERED_ROWS, ADJACENT_ROWS = 5, 50  # that a label has at least, by whether its rows stand together
EVENTS = (
    "order|invoice|basket|cart|receipt|payment|purchase|transaction|txn|session|visit|request|trace|event|"
    "ticket|trip|shipment|booking|message|batch|run|job|load|export"
)
EVENT_KEY = re.compile(rf"(?i:(?:^|[\W_])(?:{EVENTS})[\W_]?(?:id|uuid|key|no|nr|num|number|ref)$)")
CODE_KEY = re.compile(r"(?i:(?:^|[\W_])(?:event|job)[\W_]?id$)")  # may also name a kind of event or job
NO_KEY = re.compile(  # a date, or a count of the answer "no"
    r"(?i)(?:date|time)_?(?:id|key)$|(?:^|[\W_])(?:votes?|voted|answers|answered|count|n|num|total|pct)_?no$"
)
KEY = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|pk|fk)$|^(?:id|fk)[\W_]|\w_(?:key|no|nr)$)|[a-z](?:I[dD]|N[or])$"
)


@record
class Drawn:
    """A uniform sample of one column."""

    labels: Labels
    index: Array  # each row's position in the table
    rows: int  # of the table

    @property
    def rows_a_value(self) -> float:
        """In the table. A thin sample seldom holds a value twice, and how seldom tells."""
        counts, drawn = self.labels.tally(), len(self.index)
        twice = int(np.count_nonzero(counts > 1))
        thin = 1 + 2 * twice * (self.rows - 1) / max(1, drawn * (drawn - 1)) if twice >= 8 else 1
        return max(float(counts.sum() / max(1, np.count_nonzero(counts))), thin)

    @property
    def adjacent(self) -> bool:
        """The rows of a value stand together, as the lines of an order do."""
        codes = self.labels.codes[np.argsort(self.index)]
        codes = codes[codes >= 0]
        return bool(np.count_nonzero(codes[1:] == codes[:-1]) >= 0.8 * (len(codes) - len(np.unique(codes))))


@lru_cache(maxsize=MAX_COLUMNS)
def is_key_name(name: str) -> bool:
    return bool(KEY.search(name) or EVENT_KEY.search(name)) and not NO_KEY.search(name)


def key_role(name: str, sides: Sequence[Drawn]) -> str | None:
    """One of id, key (an id that repeats) and label, by the first input with enough rows."""
    filled = [side for side in sides if side.labels.tally().sum() >= MIN_ROWS]
    sparse = [side for side in sides if len(side.index) >= MIN_ROWS and side.labels.tally().any()]
    side = next(iter(filled or sparse), None)
    if side is None or all(
        re.fullmatch(spelling.NUMBER, w) and "." in w for w in list(side.labels.counts())[:3]
    ):
        return None
    each = side.rows_a_value
    if not EVENT_KEY.search(name) and each >= (ADJACENT_ROWS if side.adjacent else SCATTERED_ROWS):
        return "label"
    if CODE_KEY.search(name) and each >= ADJACENT_ROWS and not side.adjacent:
        return "label"
    return "id" if each < 1.06 else "key"
