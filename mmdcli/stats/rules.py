"""What must hold in every row, and what a pass over the rows found."""

from typing import NamedTuple

from mmdcli.records import record


@record
class Rules:
    rule: tuple[str, ...] = ()  # in the grammar of --where
    key: tuple[tuple[str, ...], ...] = ()  # the columns of each key

    def __bool__(self) -> bool:
        return bool(self.rule or self.key)

    def __add__(self, other: "Rules") -> "Rules":
        return Rules(tuple(dict.fromkeys(self.rule + other.rule)), tuple(dict.fromkeys(self.key + other.key)))


class Offender(NamedTuple):
    row: int  # counts its file's data rows from 1
    file: str | None  # None if the input has only one
    values: tuple[str | None, ...]  # of the columns that the rule names
    repeats: "Offender | None" = None  # the first row with this key


@record
class Checked:
    """One rule or key, over all rows."""

    kind: str  # rule or key
    text: str
    columns: tuple[str, ...]
    rows: int = 0
    offending: int = 0  # they break the rule, or repeat an earlier row's key
    missing: int = 0  # a missing value leaves the rule undecided, or the key incomplete
    offenders: tuple[Offender, ...] = ()  # the earliest few of the offending rows
    gaps: tuple[Offender, ...] = ()  # and of those that lack a key
    absent: str | None = None  # a column that the baseline had and the input lacks: no row was checked

    @property
    def failing(self) -> int:
        return self.offending + self.missing * (self.kind == "key")

    @property
    def holds(self) -> bool:
        return self.absent is None and not self.failing
