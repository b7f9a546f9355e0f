"""Some columns can be read in two ways, and only the other input tells which: 52% is 52, or it is 0.52."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.records import keyword_record
from mmdcli.sources.batched import SpooledTable
from mmdcli.sources.cells import arrow, spelling
from mmdcli.sources.cells.spelling import Spelling
from mmdcli.sources.cells.typed import Cells, cells
from mmdcli.sources.fields import in_use, positions_with
from mmdcli.sources.options import ReadOptions
from mmdcli.sources.source import Member, Source
from mmdcli.sources.table import HEAD_ROWS, Batch, MayMatch, Table
from mmdcli.stats.frame import Array
from mmdcli.stats.summary import Summary

Respelling = Callable[[pa.Array, Spelling], pa.Array]
_BYTEA = re.compile(r"\\x(?:[0-9a-f]{2})*")
_ARRAY_PART = re.compile(r'"((?:\\.|[^"\\])*)"|[^,{}]+|[{}]', re.S)
_WHOLE_DAYS = r"(\d (?:year|mon|month|day)s?)$"


@keyword_record
class Respelled(Table):
    """A table with some of its columns written as the other input writes them."""

    inner: Table
    style: Spelling
    respellings: Mapping[int, Respelling]  # by position

    def spans(self, may_match: MayMatch | None) -> list[tuple[Any, int | None]]:
        return self.inner.spans(None)  # the stored bounds are those of the old spelling

    def head(self, positions: Sequence[int]) -> list[pa.Array]:
        return self._columns(positions, self.inner.head(positions))

    def read(self, span: Any, positions: Sequence[int], rows: int, labels: set[int]) -> Iterator[Batch]:
        for batch in self.inner.read(span, positions, rows, labels):
            yield batch._replace(columns=self._columns(positions, batch.columns))

    def _columns(self, positions: Sequence[int], read: list[pa.Array]) -> list[pa.Array]:
        return [
            self.respellings[i](array, self.style) if i in self.respellings else array
            for i, array in zip(positions, read, strict=True)
        ]


def reconciled(sources: list[Source], options: ReadOptions, like: Summary | None) -> list[Source]:
    """`like` is a saved baseline, which stands for the other input."""
    if like:
        respellings = [_as_saved(source, like, options) for source in sources]
    elif len(sources) == 2:
        respellings = [_as_other(one, other, options) for one, other in (sources, sources[::-1])]
    else:
        return sources
    done = []
    for source, other, found in zip(sources, sources[::-1], respellings, strict=True):
        members = source.members
        if all(isinstance(m.table, SpooledTable) and m.table.open_ended for m in members):
            blank = _blank_in_saved(like) if like else _blank_in(other, source, options)
            members = tuple(_with_nulls(m, [n for n in blank if n not in m.positions]) for m in members)
        if found:
            members = tuple(_respelled(member, found, options) for member in members)
        done.append(replace(source, members=members))
    return done


def _as_other(source: Source, other: Source, options: ReadOptions) -> dict[str, Respelling]:
    found: dict[str, Respelling] = {}
    types = _types(other, options)
    for name, word in _first_words(source, _types(source, options)).items():
        kind = types.get(name, pa.null())
        if name in types and word.endswith("%"):
            own, theirs = (_first_rows(side, name, options) for side in (source, other))
            if _are_plain_numbers(theirs) and _are_fractions(theirs.numbers(), own.numbers()):
                found[name] = _fractions
        elif _BYTEA.fullmatch(word) and (pa.types.is_binary(kind) or pa.types.is_large_binary(kind)):
            found[name] = _bytes
        elif word.startswith("{") and arrow.is_list(kind) and not arrow.is_number(kind.value_type):
            found[name] = partial(_json_lists, kind)
        elif pa.types.is_duration(kind) or pa.types.is_interval(kind):
            found[name] = _with_clock
    return found


def _as_saved(source: Source, like: Summary, options: ReadOptions) -> dict[str, Respelling]:
    found: dict[str, Respelling] = {}
    types = _types(source, options)
    words = _first_words(source, {name: types[name] for name in like.schema.numeric if name in types})
    for name, saved in zip(like.schema.numeric, like.sample.numbers, strict=True):
        if "%" in _levels(like, name, "mark") and name in types:
            own = _first_rows(source, name, options)
            if _are_plain_numbers(own) and _are_fractions(own.numbers(), saved):
                found[name] = _percentages
        elif words.get(name, "").endswith("%") and _are_fractions(
            saved, _first_rows(source, name, options).numbers()
        ):
            found[name] = _fractions
    labels = dict(zip(like.schema.categorical, like.profile.labels, strict=True))
    for name in (name for name, kind in types.items() if kind == pa.uuid()):
        spelled = labels.get(name) or _levels(like, name, "pattern")
        if spelled and not any("-" in text for text in spelled):  # as earlier releases read this type
            found[name] = _without_dashes
    return found


def _blank_in(other: Source, source: Source, options: ReadOptions) -> list[str]:
    """The columns that only `other` has, and has mostly empty."""
    lacking = [name for name in _types(other, options) if name not in source.members[0].positions]
    return [name for name in lacking if _first_rows(other, name, options).missing().mean() >= 0.5]


def _blank_in_saved(like: Summary) -> list[str]:
    missing = dict(zip(like.schema.names, like.profile.missing.tolist(), strict=True))
    missing |= {name: watch.missing for name, watch in like.profile.watched.items()}
    fields = tuple(f"{name}." for name, watch in like.profile.watched.items() if watch.kind == "object")
    return [name for name, rows in missing.items() if 2 * rows >= like.rows and not name.startswith(fields)]


def _with_nulls(member: Member, columns: list[str]) -> Member:
    """Many writers leave out a key that is null, so a column with no values leaves no trace."""
    table = member.table
    assert isinstance(table, SpooledTable)
    header, types = (*table.header, *columns), table.types + (pa.null(),) * len(columns)
    return Member(replace(table, header=header, fields=header, types=types), positions_with(member, columns))


def _respelled(member: Member, found: dict[str, Respelling], options: ReadOptions) -> Member:
    table = member.table
    respellings = {member.positions[name]: respelling for name, respelling in found.items()}
    style = Spelling(table.decimal, options.na)
    return Member(
        Respelled(**table.shared(), inner=table, style=style, respellings=respellings), member.positions
    )


def _types(source: Source, options: ReadOptions) -> dict[str, pa.DataType]:
    table = source.members[0].table
    types = table.types or [
        pa.float64() if i in table.numeric else pa.string() for i in range(len(table.header))
    ]
    return {name: types[i] for name, i in in_use(source, options).items()}


def _first_words(source: Source, types: Mapping[str, pa.DataType]) -> dict[str, str]:
    """Of each column of text, the first value that is not missing."""
    member, words = source.members[0], {}
    texts = [n for n, kind in types.items() if arrow.is_text(kind) or pa.types.is_dictionary(kind)]
    heads = member.table.head([member.positions[name] for name in texts]) if texts else []
    for name, head in zip(texts, heads, strict=True):
        values = (value.as_py() for value in head.drop_null())
        if isinstance(word := next((v for v in values if v not in spelling.MISSING_NUMBER), None), str):
            words[name] = word.strip()
    return words


def _first_rows(source: Source, name: str, options: ReadOptions) -> Cells:
    """Not `head`, which may let one value stand for a column of numbers."""
    table, position = source.members[0].table, source.members[0].positions[name]
    batches = (b for span, _ in table.spans(None) for b in table.read(span, [position], HEAD_ROWS, set()))
    return cells(next((b.columns[0] for b in batches), pa.nulls(1)), Spelling(table.decimal, options.na))


def _levels(like: Summary, name: str, measure: str) -> Mapping[str, int]:
    watch = like.profile.watched.get(name)
    return watch.tallies[measure].counts if watch and measure in watch.tallies else {}


def _are_plain_numbers(column: Cells) -> bool:
    seen = column.seen("")
    return seen.nature == "numbers" and "symbols" not in seen.traits


def _are_fractions(plain: Array, percentages: Array) -> bool:
    """Whether their size is nearer to a hundredth of the percentages' than to that itself."""
    sizes = [np.abs(numbers[np.isfinite(numbers) & (numbers != 0)]) for numbers in (plain, percentages)]
    return all(map(len, sizes)) and bool(10 * np.median(sizes[0]) < np.median(sizes[1]))


def _fractions(array: pa.Array, style: Spelling) -> pa.Array:
    """An exponent gives just the number that 0.523 does, which a division need not."""
    thousands = "," if style.decimal == "." else r"\."
    text = pc.replace_substring_regex(array.cast(pa.string()), rf"{thousands}(\d{{3}}.*%)", r"\1")
    return pc.replace_substring_regex(text, r"[ \x{a0}]?%", "e-2")


def _percentages(array: pa.Array, style: Spelling) -> pa.Array:
    numbers = (100 * cells(array, style).numbers().astype(float)).round(12)
    text = pc.replace_substring(arrow.from_numpy(numbers).cast(pa.string()), ".", style.decimal)
    return pc.if_else(arrow.from_flags(np.isnan(numbers)), array.cast(pa.string()), text)


def _without_dashes(array: pa.Array, style: Spelling) -> pa.Array:
    return getattr(array, "storage", array)


def _with_clock(array: pa.Array, style: Spelling) -> pa.Array:
    """Alone, `3 days` is a number with a unit."""
    return pc.replace_substring_regex(array.cast(pa.string()), _WHOLE_DAYS, r"\1 00:00:00")


def _bytes(array: pa.Array, style: Spelling) -> pa.Array:
    """From PostgreSQL's text for them."""
    words = array.cast(pa.string()).to_pylist()
    return pa.array([bytes.fromhex(w[2:]) if w and _BYTEA.fullmatch(w) else w for w in words], pa.binary())


def _json_lists(kind: pa.DataType, array: pa.Array, style: Spelling) -> pa.Array:
    """From PostgreSQL's text for arrays, which does not say whether `t` is a letter or true."""
    while arrow.is_list(kind):
        kind = kind.value_type
    words = {"{": "[", "}": "]", "NULL": "null"} | ({"t": "true", "f": "false"} if kind == pa.bool_() else {})

    def part(found: re.Match[str]) -> str:
        if found[0] in words or arrow.is_number(kind):
            return words.get(found[0], found[0])
        return json.dumps(found[0] if found[1] is None else re.sub(r"(?s)\\(.)", r"\1", found[1]))

    texts = (text or "" for text in array.cast(pa.string()).to_pylist())
    return arrow.strings([_ARRAY_PART.sub(part, text) if text.startswith("{") else text for text in texts])
