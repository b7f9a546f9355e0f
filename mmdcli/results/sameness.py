"""The figures behind --same-within, the overlap and --holdout."""

from mmdcli.records import record
from mmdcli.results.base import Sides


@record
class BoundedEffect:
    """An effect with its confidence bounds, under --same-within."""

    kind: str  # column, pair, a joint effect (wide or local), or rows: those that are lost, added or changed
    columns: tuple[str, ...]
    effect: float
    lower: float
    upper: float
    margin: float
    answer: str  # same, different or inconclusive
    unpooled_upper: float | None = None  # of labels: the upper bound with each rare label counted by itself
    aspect: str | None = None  # if not values or a relation: form, whole, weekday, clock or combinations


@record
class Equivalence:
    """The figures behind `sameness`."""

    margin: float
    independent_rows: Sides  # what each table's row sample is worth, given its repeats and groups
    rows_needed: int | None  # in each table, to settle an inconclusive answer; None if no number would
    effects: tuple[BoundedEffect, ...]  # worst first: every column, both joint effects and the worst pairs


@record
class Copies:
    """The figures beside `overlap`. Shares are of the current rows."""

    by_chance: float  # the overlap that new rows from the baseline's source would have
    rows_checked: int
    exact: bool  # False: the overlap is an estimate
    limit: float | None  # of --max-overlap
    near: float | None  # near copies; None where they were not looked for
    near_by_chance: float | None
    repeated: Sides  # the share of each table's rows that repeat an earlier row of it
    exceeded: bool = False  # the limit, beyond chance
    group: str | None = None  # the column of --group, where `overlap` is of rows whose group the baseline has


@record
class PairedColumn:
    name: str
    changed: int


@record
class Paired:
    """With --key in both tables. Exact counts of rows."""

    key: tuple[str, ...]
    rows: int  # that have a partner
    only_baseline: int
    only_current: int
    changed: int  # pairs that differ in some column
    columns: tuple[PairedColumn, ...]  # all but the key's, most changed first


@record
class CopiedRow:
    row: int  # this and the next count data rows from 1
    training_row: int
    ratio: float  # of their distance, and that to the fifth nearest real row


@record
class Copying:
    """Whether generated rows lie closer to the training rows than to real rows that the model never saw."""

    share: float  # of the generated rows, beyond chance
    p_value: float
    found: bool
    rows_checked: int
    pairs: tuple[CopiedRow, ...]  # the closest, and only where copying was found
