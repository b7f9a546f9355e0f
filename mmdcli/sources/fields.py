"""The fields of structs and JSON objects become columns of their own, with dotted names.

An object whose keys are data is a map, and stays one column: a key never becomes a name.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from mmdcli.records import keyword_record
from mmdcli.sources import names
from mmdcli.sources.cells import arrow, nested
from mmdcli.sources.cells.spelling import Spelling
from mmdcli.sources.cells.typed import cells
from mmdcli.sources.options import ReadOptions
from mmdcli.sources.source import Member, Source
from mmdcli.sources.table import HEAD_ROWS, Batch, MayMatch, Table

RARE = 0.02  # a written field in fewer of the first rows is only watched, through its object


class Objects(NamedTuple):
    """The first rows of a column."""

    values: list[Any]
    fields: list[str]


@keyword_record
class Unfolded(Table):
    """A table with further columns after its own."""

    inner: Table
    fields: tuple[tuple[int, str], ...]  # the position of each one's object, and its name there

    def spans(self, may_match: MayMatch | None) -> list[tuple[Any, int | None]]:
        width = len(self.inner.header)
        return self.inner.spans(may_match and (lambda at: may_match(lambda i: at(i) if i < width else None)))

    def head(self, positions: Sequence[int]) -> list[pa.Array]:
        return self._columns(positions, self.inner.head(self._stored(positions)))

    def read(self, span: Any, positions: Sequence[int], rows: int, labels: set[int]) -> Iterator[Batch]:
        stored = self._stored(positions)
        for batch in self.inner.read(span, stored, rows, labels & set(stored)):
            yield batch._replace(columns=self._columns(positions, batch.columns))

    def _stored(self, positions: Sequence[int]) -> list[int]:
        width = len(self.inner.header)
        return list(dict.fromkeys(i if i < width else self.fields[i - width][0] for i in positions))

    def _columns(self, positions: Sequence[int], read: list[pa.Array]) -> list[pa.Array]:
        width, columns = len(self.inner.header), dict(zip(self._stored(positions), read, strict=True))
        for parent in {self.fields[i - width][0] for i in positions if i >= width}:
            own = {
                i: self.fields[i - width][1]
                for i in positions
                if i >= width and self.fields[i - width][0] == parent
            }
            columns |= zip(own, _field_arrays(columns[parent], list(own.values())), strict=True)
        return [columns[i] for i in positions]


def unfold(
    sources: list[Source], options: ReadOptions, saved: Collection[str] | None
) -> tuple[list[Source], dict[str, str]]:
    """Also each new column's object. A field that one input lacks is missing in its rows."""
    found = [_objects(source, options) for source in sources]
    parents: dict[str, str] = {}
    for parent in dict.fromkeys(name for side in found for name, held in side.items() if held.fields):
        if saved is not None:
            parents |= {name: parent for name in saved if name.startswith(f"{parent}.")}
        elif all(parent in side for side in found):
            maps = nested.maps_among(value for side in found for value in side[parent].values)
            fields = (nested.outside(field, maps) for side in found for field in side[parent].fields)
            parents |= {f"{parent}.{field}": parent for field in fields if field}
    for parent in (name for name in found[0] if saved and name in saved):  # objects that are all null now
        parents |= {name: parent for name in saved or () if name.startswith(f"{parent}.")}
    parents = {
        name: parent for name, parent in parents.items() if not any(name in s.columns for s in sources)
    }
    if not parents:
        return sources, {}
    return [replace(s, members=tuple(_unfolded(m, parents) for m in s.members)) for s in sources], parents


def in_use(source: Source, options: ReadOptions) -> dict[str, int]:
    """Where the first table stores each column that the flags neither leave out nor settle."""
    first, columns = source.members[0], source.columns
    skipped = {
        *names.select("", options.exclude, columns, strict=False),
        *names.select("", options.categorical, columns, strict=False),
    }
    if options.columns:
        stems = [*options.columns, *(name.partition(".")[0] for name in options.columns)]
        skipped |= set(columns) - set(names.select("", stems, columns, strict=False))
    held = {n: i for n, i in first.positions.items() if i < len(first.table.header) and n not in skipped}
    names.check_width(source.name, len(held))
    return held


def _objects(source: Source, options: ReadOptions) -> dict[str, Objects]:
    """The columns in use that hold objects or nothing."""
    first, types = source.members[0], source.members[0].table.types
    held = {
        name: i
        for name, i in in_use(source, options).items()
        if (_may_hold_objects(types[i]) if types else i not in first.table.numeric)
    }
    found = {}
    for name, head in zip(held, first.table.head(list(held.values())) if held else [], strict=True):
        present = head.drop_null()
        if types and pa.types.is_struct(types[held[name]]):
            values = _first_present(first.table, held[name])
            found[name] = Objects(values, list(_leaves(types[held[name]])))
        elif not len(present):
            found[name] = Objects([], [])
        elif pa.types.is_map(head.type) or str(present[0].as_py()).lstrip().startswith("{"):
            counts = cells(present, Spelling()).labels().counts()
            if nested.written_nature(list(counts)) == "objects":
                values = [value for word, rows in counts.items() for value in [nested.parsed(word)] * rows]
                found[name] = Objects(values, _common_fields(values))
    return found


def _first_present(table: Table, position: int) -> list[Any]:
    """However late they come, since a struct's type does not say whether its fields are names."""
    for span, _ in table.spans(None):
        for batch in table.read(span, [position], HEAD_ROWS, set()):
            if len(present := batch.columns[0].drop_null()):
                return nested.python_values(present)
    return []


def _may_hold_objects(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return True
    kind = getattr(kind, "storage_type", kind.value_type if pa.types.is_dictionary(kind) else kind)
    return bool(arrow.is_text(kind) or pa.types.is_map(kind) or pa.types.is_null(kind))


def _common_fields(objects: list[Any]) -> list[str]:
    maps = nested.maps_among(objects)
    fields = Counter(
        name for value in objects for name in {nested.outside(f, maps): None for f in nested.fields_of(value)}
    )
    least = max(2, RARE * len(objects))
    return [field for field, rows in fields.items() if rows >= least][: nested.MOST_FIELDS]


def _leaves(kind: pa.DataType) -> Iterator[str]:
    for field in kind:
        inner = _leaves(field.type) if pa.types.is_struct(field.type) else [None]
        yield from (field.name if name is None else f"{field.name}.{name}" for name in inner)


def _unfolded(member: Member, parents: dict[str, str]) -> Member:
    table = member.table
    fields = tuple((member.positions[parent], name[len(parent) + 1 :]) for name, parent in parents.items())
    shared: dict[str, Any] = table.shared() | {"header": (*table.header, *parents)}
    return Member(Unfolded(**shared, inner=table, fields=fields), positions_with(member, parents))


def positions_with(member: Member, added: Collection[str]) -> dict[str, int]:
    """Once its table has these columns after its own, and so ahead of those from its folders."""
    width = len(member.table.header)
    positions = {name: i if i < width else i + len(added) for name, i in member.positions.items()}
    return positions | {name: width + i for i, name in enumerate(added)}


def _field_arrays(array: pa.Array, fields: list[str]) -> list[pa.Array]:
    if pa.types.is_struct(array.type):
        leaves = dict(_flattened(array))
        return [leaves[field] if field in leaves else pa.nulls(len(array)) for field in fields]
    labels = cells(array, Spelling()).labels()
    whole = {name for name in fields if not any(other.startswith(f"{name}.") for other in fields)}
    objects = [nested.fields_of(nested.parsed(word), whole) for word in labels.names]
    texts = ([*(nested.written(held.get(field)) or "" for held in objects), ""] for field in fields)
    return [arrow.take(arrow.strings(text), labels.codes % len(text)) for text in texts]


def _flattened(array: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    for field, values in zip(array.type, array.flatten(), strict=True):
        yield field.name, values
        if pa.types.is_struct(field.type):
            yield from ((f"{field.name}.{name}", inner) for name, inner in _flattened(values))
