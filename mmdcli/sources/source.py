"""Open each input as a list of tables whose columns go by the same names."""

import os
import pkgutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from typing import Any

import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.records import record
from mmdcli.sources import names
from mmdcli.sources.arrays import default_name
from mmdcli.sources.batched import with_shared_columns
from mmdcli.sources.cells.typed import is_nested
from mmdcli.sources.csv.chunks import COMPRESSION
from mmdcli.sources.file import File
from mmdcli.sources.locate import display_name, locate
from mmdcli.sources.memory import open_memory
from mmdcli.sources.npy import as_vectors
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.registry import ICEBERG, JSON_LINES, MAGIC_BYTES, METADATA_SUFFIXES, kind_of
from mmdcli.sources.table import Table

REMOTE_OPENERS = 8
TEXT_OPTIONS = frozenset(["delimiter", "decimal", "encoding", "skip_rows", "no_header"])


@record
class Member:
    """A table within an input."""

    table: Table
    positions: dict[str, int]  # in its header; the keys of its folders follow on from that


@record
class Source:
    name: str
    members: tuple[Member, ...]
    nameless: tuple[str, ...]  # columns
    warnings: tuple[Fact, ...]

    @cached_property
    def columns(self) -> list[str]:
        return list(self.members[0].positions)

    def with_empty(self, column: str) -> "Source":
        """With one more column, which has no values."""
        members = (
            Member(
                replace(m.table, keys=(*m.table.keys, (column, None))),
                m.positions | {column: len(m.table.header) + len(m.table.keys)},
            )
            for m in self.members
        )
        return replace(self, members=tuple(members))

    @cached_property
    def traits(self) -> dict[str, frozenset[str]]:
        """What the types of its columns say, and their cells do not."""
        traits = {}
        for member in self.members:
            types = member.table.types
            for name, i in member.positions.items():
                if i < len(types) and is_nested(types[i]):
                    traits[name] = frozenset(["nested"])
                elif i < len(types) and pa.types.is_dictionary(types[i]):
                    traits.setdefault(name, frozenset(["coded"]))
        return traits


def open_sources(
    data: Sequence[Any], options: ReadOptions, sizes: Sizes, known: Sequence[str], together: bool
) -> list[Source]:
    if sum(isinstance(item, str) and item.partition("#")[0] == "-" for item in data) > 1:
        raise InputError("standard input can be read only once. Give '-' for one input at most")
    opened = [
        _open(item, default_name(i, len(data), together), options, sizes) for i, item in enumerate(data)
    ]
    if together and len(opened) > 1:
        name = f"{opened[0][0]} and {len(opened) - 1:,} more"
        opened = [
            (
                name,
                with_shared_columns([t for _, ts, _ in opened for t in ts]),
                [w for _, _, ws in opened for w in ws],
            )
        ]
    joined = as_vectors([tables for _, tables, _ in opened], known, options)
    opened = [(name, tables, notes) for (name, _, notes), tables in zip(opened, joined, strict=True)]
    for_text = [f"--{name}".replace("_", "-") for name in sorted(options.given & TEXT_OPTIONS)]
    if for_text and all(table.types and not table.has_layout for _, tables, _ in opened for table in tables):
        opened[0][2].append(fact("read.no_text", flags=", ".join(for_text)))
    headers = [_header(table) for _, tables, _ in opened for table in tables]
    lender = next((header for header in headers if header != names.positional(len(header))), None)
    matcher, sources = names.Names(known), []
    for number, (name, tables, warnings) in enumerate(opened, 1):
        members: list[Member] = []
        nameless: dict[str, None] = {}
        respelled: dict[str, str] = {}
        pairs = options.rename if number == len(opened) and matcher.known else ()
        renames: dict[str, str] | None = None
        for table in tables:
            header = _header(table)
            if lender and header == names.positional(len(lender)):
                header = lender
                warnings.append(fact("read.by_position", file=table.name))
            folded = {names.folded(column) for column in header}
            table = replace(
                table, keys=tuple(pair for pair in table.keys if names.folded(pair[0]) not in folded)
            )
            columns = [*header, *dict(table.keys)]
            renames = matcher.renames(pairs, name, columns) if renames is None else renames
            positions, own = matcher.match(table.name, [renames.get(c.strip(), c) for c in columns])
            members.append(Member(table, positions))
            respelled |= own
            nameless.update(
                {c or f"(column {i + 1})": None for i, c in enumerate(header) if names.is_nameless(c)}
            )
            _check_alike(members[0], members[-1])
        if respelled:
            listed = names.listing(f"{written} as {known}" for written, known in respelled.items())
            warnings.append(fact("read.respelled", *respelled.values(), file=name, listed=listed))
        warnings += [warning for table in tables for warning in table.warnings][:3]
        sources.append(Source(name, tuple(members), tuple(nameless), tuple(warnings)))
    return sources


def _open(item: Any, name: str, options: ReadOptions, sizes: Sizes) -> tuple[str, list[Table], list[Fact]]:
    if not isinstance(item, str | os.PathLike):
        return name, [open_memory(item, name)], []
    location = os.fsdecode(item)
    name = display_name(location)
    files, warnings = locate(location)
    with ThreadPoolExecutor(REMOTE_OPENERS if files[0].filesystem else 1) as pool:
        opened = list(pool.map(partial(_try_file, options, sizes), files))
    files, opened = _without_strangers(name, files, opened, warnings)
    tables = with_shared_columns([table for found in opened for table in found])
    if not tables:
        raise InputError(f"{name} is empty: it has 0 rows, and at least 2 are needed")
    if empty := [file.name for file, found in zip(files, opened, strict=True) if not found]:
        warnings.append(fact("read.empty_files", file=name, count=len(empty), first=empty[0]))
    return name, tables, warnings


def _try_file(options: ReadOptions, sizes: Sizes, file: File) -> list[Table]:
    with suppress(InputError) if file.optional else nullcontext():
        return _open_file(options, sizes, file)
    return []


def _without_strangers(
    name: str, files: list[File], opened: list[list[Table]], warnings: list[Fact]
) -> tuple[list[File], list[list[Table]]]:
    """An optional file with other columns than the rest is no part of the input."""
    columns = [[frozenset(map(names.folded, table.header)) for table in found] for found in opened]
    known = {own for file, found in zip(files, columns, strict=True) if not file.optional for own in found}
    fits = [not file.optional or bool(known & set(found)) for file, found in zip(files, columns, strict=True)]
    if not all(fits):
        first = files[fits.index(False)].name
        warnings.append(fact("read.strangers", file=name, count=fits.count(False), first=first))
    return list(compress(files, fits)), list(compress(opened, fits))


def _open_file(options: ReadOptions, sizes: Sizes, file: File) -> list[Table]:
    if (kind := file.kind) is None:
        with file.open() as stream:
            beginning = _beginning(stream)
            file = file if file.spool or file.stamp else replace(file, stamp=file.current_stamp())
        if beginning.startswith(b"\x89mmdcli") or file.suffix == ".refset":
            raise InputError(
                f"{file.name} is a saved baseline, which is opened only as a local file, or from an object "
                "store under a name that ends in .refset. Copy it to one"
            )
        kind = ICEBERG if file.path.endswith(METADATA_SUFFIXES) else kind_of(beginning, file.suffix)
    if kind.opener is None:
        raise InputError(
            f"{file.name} is {kind.title}, which cannot be read. Save it as CSV, Parquet or .xlsx"
        )
    if file.part is not None and not kind.has_parts:
        raise InputError(f"{file.name}: this file is {kind.title} and holds one table. Leave out the # part")
    opened = pkgutil.resolve_name(f"mmdcli.{kind.opener}")(file, options, sizes)
    return opened if isinstance(opened, list) else [opened] * (opened is not None)


def _beginning(stream: pa.NativeFile) -> bytes:
    """The first bytes. Those within the compression count where they show the text to be JSON."""
    beginning = stream.read(MAGIC_BYTES)
    if codec := next((codec for mark, codec in COMPRESSION.items() if beginning.startswith(mark)), None):
        stream.seek(0)
        within = pa.CompressedInputStream(stream, codec).read(MAGIC_BYTES)
        return within if JSON_LINES.begins(within) or not within else beginning
    return beginning


def _header(table: Table) -> list[str]:
    """A DataFrame made from an array has the columns 0, 1, 2..., which are the array's."""
    named = [name for name in table.header if not names.is_nameless(name)]
    if named != [str(i) for i in range(len(named))]:
        return list(table.header)
    return [name if names.is_nameless(name) else f"column_{name}" for name in table.header]


def _check_alike(first: Member, other: Member) -> None:
    if first.positions.keys() != other.positions.keys():
        differences = [
            f"only {a.table.name} has {names.listing(own)}"
            for a, b in ((first, other), (other, first))
            if (own := [name for name in a.positions if name not in b.positions])
        ]
        raise InputError(
            f"parts of one input differ: {'; '.join(differences)}. Give parts with the same columns"
        )
