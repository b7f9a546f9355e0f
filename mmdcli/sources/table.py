"""What the reader of each format offers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from mmdcli.facts import Fact
from mmdcli.records import keyword_record

HEAD_ROWS = 1_024


class Batch(NamedTuple):
    first: int  # row of the file, from 0
    rows: int
    columns: list[pa.Array]
    blank_rows: int = 0  # skipped
    warnings: tuple[Fact, ...] = ()  # on what only a full read shows


class ValueRange(NamedTuple):
    """What is known of a column in some rows without reading them."""

    kind: str  # number, time, text, or null where there are no values
    low: Any
    high: Any
    has_nulls: bool = True


MayMatch = Callable[[Callable[[int], ValueRange | None]], bool]
"""Could some rows pass the filter, given the bounds of the column at each position?"""


@keyword_record
class Table:
    """One file, or one table in memory. Columns are asked for by their position in the header."""

    name: str
    header: tuple[str, ...]
    types: tuple[pa.DataType, ...] = ()  # none where all is text
    numeric: frozenset[int] = frozenset()  # where all is text: the columns that begin with plain numbers
    decimal: str = "."
    keys: tuple[tuple[str, str | None], ...] = ()  # further columns, the same in every row
    warnings: tuple[Fact, ...] = ()
    has_layout: bool = False  # though typed, it heeds --skip-rows and --no-header
    packed: bool = False  # its rows are counted beforehand, but decoding them takes time and memory
    portable: bool = True  # another process can read it

    def shared(self) -> dict[str, Any]:
        """The fields that every table has, for one that wraps this one."""
        return {name: getattr(self, name) for name in Table.__dataclass_fields__}

    def spans(self, may_match: MayMatch | None) -> list[tuple[Any, int | None]]:
        """Runs of rows that can be read apart from each other, each with its length if that is known."""
        return [(None, None)]

    def head(self, positions: Sequence[int]) -> list[pa.Array]:
        """The first rows, for a guess at the columns' kinds."""
        raise NotImplementedError

    def read(self, span: Any, positions: Sequence[int], rows: int, labels: set[int]) -> Iterator[Batch]:
        """Batches of at most `rows` rows. The columns at `labels` may come dictionary-encoded."""
        raise NotImplementedError
