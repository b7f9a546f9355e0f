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
_SEPARATORS = re.compile(r"[\s_-]+")
_NEEDLESS = re.compile(r"_(?!\d)|(?<=[^\W\d])_")


def positional(count: int) -> list[str]:
    """For an array, or a file with no header."""
    return [f"column_{i}" for i in range(count)]


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _joined(name: str) -> str:
    """Without spaces, underscores and hyphens, unless they keep numbers apart or are a number's sign."""
    return _NEEDLESS.sub("", _SEPARATORS.sub("_", folded(name)))


def _lone(names: Iterable[str]) -> dict[str, str]:
    """By their joined form, the names that share it with no other."""
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(_joined(name), []).append(name)
    return {joined: own[0] for joined, own in found.items() if len(own) == 1}


def is_nameless(name: str) -> bool:
    return _INDEX.fullmatch(name.strip()) is not None


def check_width(name: str, columns: int, limit: float = MAX_COLUMNS) -> None:
    if columns > limit:
        raise InputError(
            f"{name} has {columns:,} columns, counting each item of a list; the limit is {limit:,}. "
            "Choose fewer with --columns or --exclude"
        )


class Names:
    """Gives each column one name across files: the first spelling met, whatever its case and separators."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self.known = dict.fromkeys(known)
        self._folded = {folded(name): name for name in self.known}

    def renames(self, pairs: Iterable[tuple[str, str]], place: str, header: Sequence[str]) -> dict[str, str]:
        """For --rename OLD=NEW: the known name of each column that has a new one in this header."""
        found = {}
        for old, new in pairs:
            # A saved baseline may have followed the column since, and a job may still give the flag.
            if exact(old, self.known) or not exact(new, self.known):
                known = find("--rename", old, list(self.known), "the baseline")
                found[find("--rename", new, [name.strip() for name in header], place)] = known
        after = Counter(found.get(name.strip(), name.strip()) for name in header)
        if taken := next((name for name in found.values() if after[name] > 1), None):
            raise InputError(
                f"--rename would give two columns of {place} the name {taken!r}. Check the names"
            )
        return found

    def match(self, file: str, header: Sequence[str]) -> tuple[dict[str, int], dict[str, str]]:
        """Each named column's position in the header, and the known names of those with other separators."""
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
        respelled = {}
        if unknown := [name for name in positions if name not in self.known]:
            missed = _lone(name for name in self.known if name not in positions)
            respelled = {
                name: missed[key] for key, name in _lone(unknown * bool(missed)).items() if key in missed
            }
            positions = {respelled.get(name, name): i for name, i in positions.items()}
        for name in positions:
            self.known[name] = None
            self._folded.setdefault(folded(name), name)
        return positions, respelled


def exact(wanted: str, names: Iterable[str]) -> str | None:
    """The column of this name, failing that one that differs only in case, or the only one in separators."""
    wanted, names = wanted.strip(), list(names)
    cased = wanted if wanted in names else next((n for n in names if folded(n) == folded(wanted)), None)
    return cased or _lone(names).get(_joined(wanted))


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
