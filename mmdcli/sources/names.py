"""Match column names: between files, and against the names and globs that flags give."""

import difflib
import fnmatch
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from mmdcli.errors import InputError

MAX_COLUMNS = 20_000
_INDEX = re.compile(r"Unnamed: \d+(\.\d+)?|__index_level_\d+__|")


def positional(count: int) -> list[str]:
    """For an array, or a file with no header."""
    return [f"column_{i}" for i in range(count)]


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def is_nameless(name: str) -> bool:
    return _INDEX.fullmatch(name.strip()) is not None


def check_width(name: str, columns: int, limit: float = MAX_COLUMNS) -> None:
    if columns > limit:
        raise InputError(
            f"{name} has {columns:,} columns, counting each item of a list; the limit is {limit:,}. "
            "Choose fewer with --columns or --exclude"
        )


class Names:
    """Gives each column one name across files: the first spelling met, whatever its case and outer spaces."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self.known = dict.fromkeys(known)
        self._folded = {folded(name): name for name in self.known}

    def match(self, file: str, header: Sequence[str]) -> dict[str, int]:
        """Each named column's position in the header."""
        own = [(name.strip(), i) for i, name in enumerate(header) if not is_nameless(name)]
        counts = Counter(name for name, _ in own)
        if len(counts) < len(own):
            raise InputError(
                f"{file}: the column name {counts.most_common(1)[0][0]!r} is repeated. "
                "Rename one, or pass --no-header if the first row is data"
            )
        positions: dict[str, int] = {}
        for name, i in own:
            other = name if name in self.known else self._folded.get(folded(name), name)
            positions[name if other in counts or other in positions else other] = i
        for name in positions:
            self.known[name] = None
            self._folded.setdefault(folded(name), name)
        return positions


def exact(wanted: str, names: Iterable[str]) -> str | None:
    """The column of this name, failing that one that differs only in case."""
    wanted, names = wanted.strip(), list(names)
    return wanted if wanted in names else next((n for n in names if folded(n) == folded(wanted)), None)


def find(flag: str, wanted: str, names: Sequence[str], place: str) -> str:
    if (name := exact(wanted, names)) is None:
        raise InputError(f"{flag}: {place} has no column {wanted!r}.{_hint(wanted, names)}")
    return name


def select(flag: str, patterns: Iterable[str], names: Sequence[str], strict: bool = True) -> dict[str, bool]:
    """The columns that match, each with whether it was named outright. A name wins over a glob."""
    known, chosen = set(names), {}
    for pattern in patterns:
        if (name := pattern if pattern in known else exact(pattern, names)) is not None:
            chosen[name] = True
            continue
        matches = re.compile(fnmatch.translate(pattern.strip()), re.IGNORECASE).match
        found = list(filter(matches, names))
        if strict and not found:
            raise InputError(f"{flag}: no column matches {pattern!r}.{_hint(pattern, names)}")
        chosen.update({name: chosen.get(name, False) for name in found})
    return chosen


def suggestion(wanted: str, names: Iterable[str]) -> str:
    close = difflib.get_close_matches(wanted, list(names), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def listing(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _hint(wanted: str, names: Sequence[str]) -> str:
    return suggestion(wanted, names) or f" The columns are {listing(names)}."
