"""The options that reading takes, and the sizes in which it works."""

import math
from collections.abc import Callable

from mmdcli.records import record
from mmdcli.stats.frame import Schema
from mmdcli.stats.summary import sample_rows

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the rows that it has done, and its total if that is known."""


@record
class ReadOptions:
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    skip_rows: int | None = None
    no_header: bool = False
    na: tuple[str, ...] = ()
    where: str | None = None
    baseline_where: str | None = None
    current_where: str | None = None
    columns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    rename: tuple[tuple[str, str], ...] = ()  # the baseline's name of a column, and the current table's
    group: str | None = None
    by: str | None = None
    entity: tuple[str, ...] = ()
    timezone: str | None = None
    rule: tuple[str, ...] = ()
    key: tuple[tuple[str, ...], ...] = ()
    seed: int = 0
    tolerance: tuple[tuple[str, float], ...] = ()  # it may name an array's columns
    same_within: float | None = None  # with this or the next, copies are worth more time and memory
    max_overlap: float | None = None
    threads: int = 1
    scheduler: str | None = None
    given: frozenset[str] = frozenset()  # the options that the user set


@record
class RunOptions:
    threads: int = 1
    scheduler: str | None = None
    progress: Progress | None = None
    given: frozenset[str] = frozenset()


@record
class Sizes:
    """Small ones make a few rows take the paths of a large table."""

    head_bytes: int = 256 << 10  # of a text file, from which its layout is worked out
    chunk_bytes: int = 4 << 20  # for one parser
    range_bytes: int = 32 << 20  # of a text file, for one task on a cluster
    parse_bytes: int = 256 << 10  # parsed and converted while it is in the cache
    bytes_a_column: int = 8 << 10  # a wide table needs more of both, or the work for each column dominates
    span_values: int = 1 << 24  # row groups are read together until they hold this many
    widest: float = math.inf  # a header with more columns is refused before any work on it
    key_bytes: int = 16 << 20  # of keys held while they are counted; the rest wait on disk
    spooled_values: int = 1 << 25  # a packed input with more is decoded again, to spare the disk
    block: int = 65_536  # the most rows in a frame
    sample: int = 65_536  # the most rows in an input's sample
    hashes: int = 1 << 18  # of an input's distinct rows, by which copies are found

    def block_rows(self, width: int) -> int:
        rows = (1 << 20) // max(width, 1)
        return min(self.block, max(rows, min(1_024, (4 << 20) // max(width, 1))))

    def sample_rows(self, schema: Schema) -> int:
        return min(self.sample, sample_rows(schema))

    def surveyed_rows(self, schema: Schema) -> int:
        """The margin lets a few columns be dropped afterwards, which entitles the rest to a larger sample."""
        return min(self.sample, sample_rows(schema) * 5 // 4)
