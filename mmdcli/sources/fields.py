"""The fields of structs and JSON objects become columns of their own, with dotted names."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from mmdcli.sources import names
from mmdcli.sources.cells import arrow, nested
from mmdcli.sources.cells.spelling import Spelling
from mmdcli.sources.cells.typed import cells
from mmdcli.sources.options import ReadOptions
from mmdcli.sources.source import Member, Source
from mmdcli.sources.table import Batch, MayMatch, Table

MOST_FIELDS = 256  # of one column
RARE = 0.02  # a written field in fewer of the first rows is only watched, through its object


@dataclass(frozen=True, kw_only=True)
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
    for parent in dict.fromkeys(name for side in found for name, fields in side.items() if fields):
        if saved is not None:
            parents |= {name: parent for name in saved if name.startswith(f"{parent}.")}
        elif all(parent in side for side in found):
            fields = dict.fromkeys(field for side in found for field in side[parent])
            parents |= {f"{parent}.{field}": parent for field in fields}
    for parent in (name for name in found[0] if saved and name in saved):  # objects that are all null now
        parents |= {name: parent for name in saved or () if name.startswith(f"{parent}.")}
    parents = {
        name: parent for name, parent in parents.items() if not any(name in s.columns for s in sources)
    }
    if not parents:
        return sources, {}
    return [replace(s, members=tuple(_unfolded(m, parents) for m in s.members)) for s in sources], parents


def _objects(source: Source, options: ReadOptions) -> dict[str, list[str]]:
    """The columns in use that hold objects or nothing, each with its fields."""
    first, columns = source.members[0], source.columns
    skipped = {
        *names.select("", options.exclude, columns, strict=False),
        *names.select("", options.categorical, columns, strict=False),
    }
    if options.columns:
        stems = [*options.columns, *(name.partition(".")[0] for name in options.columns)]
        skipped |= set(columns) - set(names.select("", stems, columns, strict=False))
    types, width = first.table.types, len(first.table.header)
    held = {name: i for name, i in first.positions.items() if i < width and name not in skipped}
    names.check_width(source.name, len(held))
    found = {
        name: list(_leaves(types[i])) for name, i in held.items() if types and pa.types.is_struct(types[i])
    }
    written = {
        name: i
        for name, i in held.items()
        if (_may_hold_objects(types[i]) if types else i not in first.table.numeric)
    }
    for name, head in zip(written, first.table.head(list(written.values())) if written else [], strict=True):
        present = head.drop_null()
        if not len(present):
            found[name] = []
        elif pa.types.is_map(head.type) or str(present[0].as_py()).lstrip().startswith("{"):
            labels = cells(present, Spelling()).labels()
            if nested.written_nature(labels.names) == "objects":
                found[name] = _common_fields(labels.counts())
    return found


def _may_hold_objects(kind: pa.DataType) -> bool:
    kind = getattr(kind, "storage_type", kind.value_type if pa.types.is_dictionary(kind) else kind)
    return bool(arrow.is_text(kind) or pa.types.is_map(kind) or pa.types.is_null(kind))


def _common_fields(counts: dict[str, int]) -> list[str]:
    fields: Counter[str] = Counter()
    for word, rows in counts.items():
        fields.update(dict.fromkeys(nested.fields_of(nested.parsed(word)), rows))
    least = max(2, RARE * sum(counts.values()))
    return [field for field, rows in fields.items() if rows >= least][:MOST_FIELDS]


def _leaves(kind: pa.DataType) -> Iterator[str]:
    for field in kind:
        inner = _leaves(field.type) if pa.types.is_struct(field.type) else [None]
        yield from (field.name if name is None else f"{field.name}.{name}" for name in inner)


def _unfolded(member: Member, parents: dict[str, str]) -> Member:
    table, width = member.table, len(member.table.header)
    fields = tuple((member.positions[parent], name[len(parent) + 1 :]) for name, parent in parents.items())
    shared = {name: getattr(table, name) for name in Table.__dataclass_fields__}
    shared["header"] = (*table.header, *parents)
    positions = {name: i if i < width else i + len(fields) for name, i in member.positions.items()}
    return Member(
        Unfolded(**shared, inner=table, fields=fields),
        positions | {name: width + i for i, name in enumerate(parents)},
    )


def _field_arrays(array: pa.Array, fields: list[str]) -> list[pa.Array]:
    if pa.types.is_struct(array.type):
        leaves = dict(_flattened(array))
        return [leaves[field] if field in leaves else pa.nulls(len(array)) for field in fields]
    labels = cells(array, Spelling()).labels()
    objects = [nested.fields_of(nested.parsed(word)) for word in labels.names]
    texts = ([*(nested.written(held.get(field)) or "" for held in objects), ""] for field in fields)
    return [arrow.take(arrow.strings(text), labels.codes % len(text)) for text in texts]


def _flattened(array: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    for field, values in zip(array.type, array.flatten(), strict=True):
        if pa.types.is_struct(field.type):
            yield from ((f"{field.name}.{name}", inner) for name, inner in _flattened(values))
        else:
            yield field.name, values
