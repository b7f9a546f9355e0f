"""What pairing the rows of two tables by a key found. Every figure is exact."""

from typing import NamedTuple

from mmdcli.records import record


class Pattern(NamedTuple):
    """A way in which values changed."""

    name: str
    amount: float | None = None  # such as the seconds of a shift, or the decimals that were kept


class Whereabouts(NamedTuple):
    """The values of one column between which some rows all lie. With neither end, it is missing in them."""

    column: str
    low: str | None
    high: str | None


@record
class Affected:
    """The rows that one table lacks, or that differ in one column."""

    rows: int = 0
    examples: tuple[tuple[str | None, ...], ...] = ()  # the key's cells, then any old and new value
    where: Whereabouts | None = None
    pattern: Pattern | None = None
    fitting: int = 0  # rows that follow the pattern


@record
class Pairing:
    key: tuple[str, ...]
    rows: int  # pairs
    changed: int  # pairs that differ in some column
    lost: Affected
    added: Affected
    columns: dict[str, Affected]  # all but the key's
    forgiven: dict[str, int]  # pairs that are equal only within rounding, or with a word taken for null

    @property
    def total(self) -> int:
        """The rows of both tables, with a pair as one."""
        return self.rows + self.lost.rows + self.added.rows


@record
class Matched:
    """What only a pass over both tables can tell."""

    pairing: Pairing | None = None
    unpaired: str | None = None  # why not, though there is a key: saved, absent or crowded
    in_groups: float | None = None  # the share of current rows whose --group the baseline has
