"""The passes over two tables. A faithful copy takes one, since equal sums of hashes mean equal rows.

Each key's hash picks a bucket, and each row adds the hashes of its cells, mixed with the key's, to that
bucket's sum and to their columns' sums. Sums merge in any order, on any runner. Only the buckets and the
columns whose sums differ are read again, and joined.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from operator import add, methodcaller
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from mmdcli.columns.pairing.equality import Equality
from mmdcli.columns.pairing.join import Join, Joined
from mmdcli.columns.pairing.values import Comparable
from mmdcli.columns.rules.piles import Piles, numbers_in
from mmdcli.columns.scan.parts import Block
from mmdcli.columns.scan.plan import Plan
from mmdcli.columns.stored import Stored
from mmdcli.records import record
from mmdcli.sources import names
from mmdcli.sources.cells import arrow
from mmdcli.sources.execution.runner import Job, Runner, ThreadRunner, merged
from mmdcli.stats.bins import mix
from mmdcli.stats.frame import Array
from mmdcli.stats.paired import Affected, Matched, Pairing

T = TypeVar("T")
BUCKETS = 1 << 16
DRAWN_ROWS = 2_000  # that are joined in any case, to show what is usual
PLACES = 12  # columns that are searched for where the changes lie
ROOM = 4  # times the memory that keys alone get
JOINING_THREADS = 3  # each holds a group of rows


@record
class _AsWritten(Plan):
    """Reads a CSV file's numbers as text, where a float may not hold all the digits that count."""

    written: tuple[str, ...] = ()

    @cached_property
    def labelled(self) -> tuple[str, ...]:
        return self.written


class Checksums(NamedTuple):
    rows: Array  # this and the next: for each bucket
    buckets: Array
    columns: Array

    def merge(self, other: "Checksums") -> "Checksums":
        return Checksums(*map(add, self, other))


def match(
    sides: Sequence[Stored], keys: Sequence[Sequence[str]], chosen: Sequence[str], group: str | None
) -> Matched:
    """`keys` and `group` are named as the user wrote them."""
    old, new = (side.source.columns for side in sides)
    shared = list(filter(set(new).__contains__, old))
    in_groups = share_in_groups(sides, names.find("--group", group, shared, "")) if group else None
    for written in keys:
        if len(key := [found for name in written if (found := names.exact(name, shared))]) == len(written):
            pairing = pair_rows(sides, key, list(filter(set(chosen).__contains__, shared)))
            return Matched(pairing, None if pairing else "crowded", in_groups)
    return Matched(None, "absent" if keys else None, in_groups)


def pair_rows(sides: Sequence[Stored], key: Sequence[str], chosen: Sequence[str]) -> Pairing | None:
    """Compares the `chosen` columns. None if one key has more rows than memory should hold."""
    columns = _equalities(sides, list(dict.fromkeys([*key, *chosen])))
    left_out = set(sides[0].source.columns) - set(columns)
    for name in [name for name, equality in columns.items() if equality.kind == "nested" and name not in key]:
        if any(other.startswith(f"{name}.") for other in left_out):  # its other fields stand for it
            del columns[name]
    others = [name for name in columns if name not in key]
    summing = partial(_sums, columns, key, others)
    old, new = (_fold(side, side.runner, columns, summing, Checksums.merge, "Pairing") for side in sides)
    rows, unchanged = int(old.rows.sum()), dict.fromkeys(others, Affected())
    wanted = (old.rows != new.rows) | (old.buckets != new.buckets)
    if not wanted.any():
        return Pairing(tuple(key), rows, 0, Affected(), Affected(), unchanged, {})
    sizes, crowds = sides[0].pieces[0].sizes, old.rows + new.rows
    if crowds[wanted].max() > 8 * crowds.mean() + 4 * sizes.block:
        return None

    drawn = min(BUCKETS, -(-BUCKETS * DRAWN_ROWS // rows))
    wanted[:drawn] = True
    compared = [name for name, differs in zip(others, old.columns != new.columns, strict=True) if differs]
    # Measurements seldom say where a fault lies, and labels, codes and times often do.
    places = [n for n in columns if columns[n].kind != "nested" and columns[n].digits < np.inf][:PLACES]
    waiting = {name: columns[name] for name in (*key, *compared, *places)}
    join = Join(waiting, key, compared, places, float(old.rows[wanted].sum() / rows))
    piles = Piles(ROOM * sizes.key_bytes)
    for current, side in enumerate(sides):
        keeping = partial(_keep, join, piles, wanted, drawn, current)
        _fold(side, side.runner.local, waiting, keeping, add, "Gathering the rows that differ in")
    found = _tallied(sides[1].runner, Job(Piles.groups, join.tally, Joined.merge), piles)
    (lost, added), changes = join.affected(found)
    return Pairing(
        tuple(key), rows - lost.rows, found.changed, lost, added, unchanged | changes, dict(+found.forgiven)
    )


def share_in_groups(sides: Sequence[Stored], group: str) -> float:
    """Of the current rows, those whose value of `group` some baseline row has. A missing one is no group."""
    columns, piles = _equalities(sides, [group]), Piles(sides[0].pieces[0].sizes.key_bytes)

    def keep(current: int, block: Block) -> int:
        cells = _read(columns, block)[group]
        hashes, rows = np.unique(cells.hashes()[~cells.missing], return_counts=True)
        arrays = list(map(arrow.from_numpy, (hashes, rows * current)))
        piles.add(pa.Table.from_arrays(arrays, ["hash", "current rows"]))
        return len(block)

    def shared(table: pa.Table) -> int:
        hashes, rows = numbers_in(table, "hash"), numbers_in(table, "current rows")
        return int(rows[np.isin(hashes, hashes[rows == 0])].sum())

    _, rows = (
        _fold(side, side.runner.local, columns, partial(keep, i), add, "Finding the groups of")
        for i, side in enumerate(sides)
    )
    return sum(map(shared, piles.groups())) / rows


def _equalities(sides: Sequence[Stored], columns: Sequence[str]) -> dict[str, Equality]:
    def declared(side: Stored, name: str) -> set[pa.DataType]:
        places = ((member.table.types, member.positions[name]) for member in side.source.members)
        return {types[i] for types, i in places if i < len(types)}

    heads = [side.pieces[0].head(columns) for side in sides]
    return {
        name: Equality.of([head[name] for head in heads], [declared(side, name) for side in sides])
        for name in columns
    }


def _fold(
    side: Stored,
    runner: Runner,
    columns: Mapping[str, Equality],
    summarise: Callable[[Block], T],
    merge: Callable[[T, T], T],
    stage: str,
) -> T:
    written = tuple(name for name, own in columns.items() if own.kind != "number" or own.digits < np.inf)
    job = Job(methodcaller("blocks", _AsWritten({}, tuple(columns), written=written)), summarise, merge)
    total = merged(job, runner.run(job, side.pieces, f"{stage} {side.source.name}", None))
    assert total is not None, "an input without rows is refused when it is loaded"
    return total


def _tallied(runner: Runner, job: Job[Joined], piles: Piles) -> Joined:
    few = ThreadRunner(min(runner.local.threads, JOINING_THREADS), runner.local.progress)
    total = merged(job, few.run(job, [piles], "Joining", None))
    assert total is not None, "a bucket that differs has rows"
    return total


def _read(columns: Mapping[str, Equality], block: Block) -> dict[str, Comparable]:
    def plain(array: pa.Array, kind: str) -> pa.Array:
        """Or truth values would go by way of their words."""
        return array.cast(pa.int8()) if kind == "number" and pa.types.is_boolean(array.type) else array

    cells = block.piece.cells({name: plain(block.columns[name], own.kind) for name, own in columns.items()})
    return {name: own.read(cells[name]) for name, own in columns.items()}


def _key_hashes(cells: Mapping[str, Comparable], key: Sequence[str]) -> tuple[Array, Array]:
    """And their buckets."""
    hashes = mix(cells[key[0]].hashes(), 1)
    for name in key[1:]:
        hashes = mix(hashes ^ cells[name].hashes(), 1)
    return hashes, (hashes % np.uint64(BUCKETS)).astype(np.intp)


def _terms(cells: Mapping[str, Comparable], columns: Sequence[str], keys: Array) -> Iterator[Array]:
    """A hash of each cell together with its key and its column."""
    return (mix(cells[name].hashes() ^ keys * np.uint64(2 * i + 1), 0) for i, name in enumerate(columns))


def _sums(
    columns: Mapping[str, Equality], key: Sequence[str], others: Sequence[str], block: Block
) -> Checksums:
    cells = _read(columns, block)
    hashes, buckets = _key_hashes(cells, key)
    digests, by_bucket, by_column = hashes.copy(), np.zeros(BUCKETS, np.uint64), []
    for terms in _terms(cells, others, hashes):
        digests += terms
        by_column.append(terms.sum())
    np.add.at(by_bucket, buckets, digests)
    return Checksums(np.bincount(buckets, minlength=BUCKETS), by_bucket, np.array(by_column, np.uint64))


def _keep(join: Join, piles: Piles, wanted: Array, drawn: int, current: int, block: Block) -> int:
    cells = _read(join.columns, block)
    hashes, buckets = _key_hashes(cells, join.key)
    if len(rows := np.flatnonzero(wanted[buckets])) < len(block):
        cells = {name: column.take(rows) for name, column in cells.items()}
        hashes, buckets = hashes[rows], buckets[rows]
    if len(rows):
        digests = sum(_terms(cells, join.compared, hashes), hashes)
        marks = {"current": np.full(len(rows), current, np.uint8), "drawn": (buckets < drawn).view(np.uint8)}
        piles.add(join.table(cells, hash=hashes, digest=digests, **marks))
    return len(rows)
