"""A tally of what one column's cells hold. Tallies add, and the column's kind is settled from their sum."""

from typing import NamedTuple

from mmdcli.sources.cells.spelling import truth

MAX_EXAMPLES = 8
STRAY_SHARE = 0.05
STRAY_WORDS = 3


class Seen(NamedTuple):
    numbers: int = 0
    words: int = 0
    times: int = 0
    lists: int = 0
    examples: tuple[tuple[str, str], ...] = ()  # the first different words, each with its file
    widths: frozenset[int] = frozenset()  # of the lists: the shortest and longest of each block
    # coded, padded, long, country, symbols, float16, float32, nested, objects
    traits: frozenset[str] = frozenset()
    nans: int = 0  # cells that are NaN, which is not the same as empty to whoever wrote them

    def merge(self, other: "Seen") -> "Seen":
        examples = self.examples
        if other.examples and len(examples) < MAX_EXAMPLES:
            known = dict(examples)
            examples = (*examples, *(pair for pair in other.examples if pair[0] not in known))[:MAX_EXAMPLES]
        return Seen(
            self.numbers + other.numbers,
            self.words + other.words,
            self.times + other.times,
            self.lists + other.lists,
            examples,
            self.widths | other.widths if other.widths else self.widths,
            self.traits | other.traits if other.traits else self.traits,
            self.nans + other.nans,
        )

    @property
    def present(self) -> int:
        return self.numbers + self.words + self.times + self.lists

    @property
    def strays(self) -> int:
        """Cells that are lost if the column is read as numbers."""
        return self.present - self.numbers

    @property
    def nature(self) -> str:
        """One of: nested, empty, lists, dates, booleans, codes, numbers, text."""
        if "nested" in self.traits:
            return "nested"
        if not self.present:
            return "empty"
        if 2 * self.lists > self.present:
            return "lists"
        if 2 * self.times > self.present:
            return "dates"
        if self.words == self.present and all(truth(word) is not None for word, _ in self.examples):
            return "booleans"
        if self.numbers < self.strays:
            return "text"
        if "coded" in self.traits:
            return "codes"
        few = self.strays <= STRAY_SHARE * self.present or len(self.examples) <= STRAY_WORDS
        return "numbers" if few else "text"
