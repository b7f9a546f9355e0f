"""A table of raw text, which each format lays out in its own way."""

from collections.abc import Sequence

from mmdcli.records import record
from mmdcli.report import text


@record
class Grid:
    title: str
    headers: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    align: str  # one of < and > a column
    note: str = ""

    def filled(self) -> "Grid":
        """Without the columns that are empty in every row."""
        kept = [i for i in range(len(self.headers)) if any(row[i] for row in self.rows)]
        return Grid(
            self.title,
            tuple(self.headers[i] for i in kept),
            [tuple(row[i] for i in kept) for row in self.rows],
            "".join(self.align[i] for i in kept),
            self.note,
        )


def more(hidden: int, noun: str) -> str:
    return f"and {text.count(hidden, 'more ' + noun)}" if hidden > 0 else ""
