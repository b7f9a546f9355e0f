"""A block of rows as plain arrays: what `columns/` hands on."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from mmdcli.records import record
from mmdcli.stats.names import names_at

Array = NDArray[Any]


@record
class Schema:
    """The columns in use, by kind. Whatever has one entry a column follows the order of `names`."""

    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    vector: tuple[str, ...] = ()
    widths: tuple[int, ...] = ()  # of the vector columns
    blanks: tuple[str, ...] = ()  # the last categorical ones, if they only tell where a watched one is blank

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.numeric + self.categorical + self.vector

    @cached_property
    def kinds(self) -> dict[str, str]:
        return {name: kind for kind in ("numeric", "categorical", "vector") for name in getattr(self, kind)}

    @cached_property
    def places(self) -> dict[str, int]:
        """Where each column stands among those of its kind."""
        groups = (self.numeric, self.categorical, self.vector)
        return {name: i for group in groups for i, name in enumerate(group)}

    @property
    def width(self) -> int:
        """Columns after lists are expanded."""
        return len(self.numeric) + len(self.categorical) + sum(self.widths)

    def subset(self, names: Collection[str]) -> "Schema":
        groups = (self.numeric, self.categorical, self.vector)
        numeric, categorical, vector = (tuple(n for n in group if n in names) for group in groups)
        widths = tuple(width for name, width in zip(self.vector, self.widths, strict=True) if name in names)
        return Schema(numeric, categorical, vector, widths)

    def positions(self, subset: "Schema", group: str) -> list[int]:
        """Where the subset's `numeric`, `categorical`, `vector` or `names` stand among ours."""
        position = {name: i for i, name in enumerate(getattr(self, group))}
        return [position[name] for name in getattr(subset, group)]


@record
class Labels:
    """A categorical column. Codes mean nothing outside it: compare by name."""

    codes: Array  # int32 positions in `names`; -1 is missing
    names: Sequence[str]  # a tuple, but for a block of very many labels
    # What was worked out for each of `names`. It is shared with every selection of these rows.
    derived: dict[Hashable, Array] = field(default_factory=dict, compare=False, repr=False)

    @staticmethod
    def of(values: Sequence[str | None]) -> "Labels":
        if set(map(type, values)) == {str} and len(set(values)) == len(values):
            return Labels(np.arange(len(values), dtype=np.int32), cast(tuple[str, ...], tuple(values)))
        known: dict[str, int] = {}
        codes = [-1 if value is None else known.setdefault(str(value), len(known)) for value in values]
        return Labels(np.array(codes, np.int32), tuple(known))

    @staticmethod
    def concat(pieces: Sequence["Labels"]) -> "Labels":
        known: dict[str, int] = {}
        codes = []
        for piece in pieces:
            lookup = np.full(len(piece.names) + 1, -1, np.int32)
            used = np.flatnonzero(piece.tally())  # the others are shed, which bounds their number
            lookup[used] = [known.setdefault(name, len(known)) for name in names_at(piece.names, used)]
            codes.append(lookup[piece.codes])
        return Labels(np.concatenate(codes), tuple(known))

    def tally(self) -> Array:
        """Rows for each of `names`."""
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def counts(self) -> dict[str, int]:
        return {name: count for name, count in zip(self.names, self.tally().tolist(), strict=True) if count}


@record
class Frame:
    schema: Schema
    numbers: Array  # float64, (numeric columns, rows). NaN is missing; infinities stay
    labels: tuple[Labels, ...]
    vectors: tuple[Array, ...]  # float32 or float64, each (rows, width). NaN is missing
    index: Array  # int64: each row's position in its input, from 0
    groups: Array | None = None  # uint64 hash of the --group value
    periods: Labels | None = None  # under --by
    blanks: Mapping[str, Array] = field(default_factory=dict)  # the rows that lack each watched column

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def ordered(self) -> Array:
        """Each numeric column, sorted. It is kept for rows that many others are held against."""
        return np.sort(self.numbers, axis=1)

    @staticmethod
    def of(columns: Mapping[str, Any]) -> "Frame":
        """From arrays by name: floats and integers are numbers, two dimensions a vector, the rest labels."""
        arrays = {name: np.asarray(values) for name, values in columns.items()}
        vectors = {name: a.astype(float) for name, a in arrays.items() if a.ndim == 2}
        numbers = {name: a for name, a in arrays.items() if a.ndim == 1 and a.dtype.kind in "fiu"}
        labels = {
            n: Labels.of(a.tolist()) for n, a in arrays.items() if n not in vectors and n not in numbers
        }
        rows = len(next(iter(arrays.values())))
        widths = tuple(vector.shape[1] for vector in vectors.values())
        return Frame(
            Schema(tuple(numbers), tuple(labels), tuple(vectors), widths),
            np.array(list(numbers.values()), float).reshape(len(numbers), rows),
            tuple(labels.values()),
            tuple(vectors.values()),
            np.arange(rows),
        )

    @staticmethod
    def concat(frames: Sequence["Frame"]) -> "Frame":
        groups = [frame.groups for frame in frames if frame.groups is not None]
        periods = [frame.periods for frame in frames if frame.periods is not None]
        return Frame(
            frames[0].schema,
            np.concatenate([frame.numbers for frame in frames], axis=1),
            tuple(map(Labels.concat, zip(*(frame.labels for frame in frames), strict=True))),
            tuple(map(np.concatenate, zip(*(frame.vectors for frame in frames), strict=True))),
            np.concatenate([frame.index for frame in frames]),
            np.concatenate(groups) if len(groups) == len(frames) else None,
            Labels.concat(periods) if len(periods) == len(frames) else None,
            {
                name: np.concatenate([frame.blanks[name] for frame in frames])
                for name in frames[0].blanks
                if all(name in frame.blanks for frame in frames)
            },
        )

    def take(self, rows: Array | slice) -> "Frame":
        """The rows at these positions, or in this slice."""
        return Frame(
            self.schema,
            # Unchecked, which is twice as fast: the index checks the positions.
            self.numbers[:, rows] if isinstance(rows, slice) else self.numbers.take(rows, 1, mode="wrap"),
            tuple(Labels(column.codes[rows], column.names, column.derived) for column in self.labels),
            tuple(vector[rows] for vector in self.vectors),
            self.index[rows],
            None if self.groups is None else self.groups[rows],
            None if self.periods is None else Labels(self.periods.codes[rows], self.periods.names),
            {name: blank[rows] for name, blank in self.blanks.items()},
        )

    def select(self, schema: Schema) -> "Frame":
        """The same rows, with only the columns of `schema`."""
        if schema == self.schema:
            return self
        return replace(
            self,
            schema=schema,
            numbers=self.numbers[self.schema.positions(schema, "numeric")],
            labels=tuple(self.labels[i] for i in self.schema.positions(schema, "categorical")),
            vectors=tuple(self.vectors[i] for i in self.schema.positions(schema, "vector")),
        )


def rows_by_label(labels: Labels | None) -> dict[str, Array]:
    if labels is None:
        return {}
    groups = np.split(np.argsort(labels.codes, kind="stable"), np.cumsum(np.bincount(labels.codes + 1))[:-1])
    return {name: rows for name, rows in zip(labels.names, groups[1:], strict=False) if len(rows)}
