"""One Arrow type for a column whose values come in several, with no value lost on the way.

Numbers widen to the larger kind, dates to times, and structs to the union of their fields. Any other mixture
becomes text, which is then read as it would be in a CSV file.
"""

import json
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.nested import MOST_FIELDS


def from_python(values: Sequence[Any]) -> pa.Array:
    """Arrow's own guess would take a 3 among dates for 1970-01-04, so it is given only values of one kind."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {dict}:
        keys = {key for value in values for key in value or ()}
        is_sparse = len(keys) > max(MOST_FIELDS, 10 * sum(len(value or ()) for value in values) / len(values))
        return _as_text(values) if is_sparse else from_records(values)
    if kinds == {list}:
        offsets = pa.array([0, *accumulate(len(value or ()) for value in values)], pa.int32())
        items = from_python([item for value in values for item in value or ()])
        return pa.ListArray.from_arrays(offsets, items, mask=_absent(values))
    try:
        if kinds == {int, float}:
            return pa.array([None if value is None else float(value) for value in values])
        if kinds == {date, datetime}:
            return pa.array([datetime.combine(v, time()) if type(v) is date else v for v in values])
        if len(kinds) <= 1:
            return pa.array(values)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        if kinds == {Decimal}:  # NaN, or more digits than a decimal type has
            return pa.array([None if value is None else float(value) for value in values])
    return _as_text(values)


def from_records(values: Sequence[dict[str, Any] | None]) -> pa.Array:
    """A struct with every key that any of them has."""
    keys = list({key: None for value in values if value for key in value})
    fields = [from_python([value.get(key) if value else None for value in values]) for key in keys]
    if not keys:
        return pa.array(values, pa.struct([]))
    return pa.StructArray.from_arrays(fields, list(map(_printable, keys)), mask=_absent(values))


def common_type(a: pa.DataType, b: pa.DataType) -> pa.DataType:
    if a == b or pa.types.is_null(b):
        return a
    if pa.types.is_null(a):
        return b
    if pa.types.is_struct(a) and pa.types.is_struct(b):
        fields: dict[str, pa.DataType] = {}
        for field in (*a, *b):
            fields[field.name] = common_type(fields.get(field.name, pa.null()), field.type)
        return pa.struct(fields.items())
    if pa.types.is_list(a) and pa.types.is_list(b):
        return pa.list_(common_type(a.value_type, b.value_type))
    if pa.types.is_decimal(a) and pa.types.is_decimal(b):
        scale = max(a.scale, b.scale)
        digits = max(a.precision - a.scale, b.precision - b.scale) + scale
        if digits <= 76:
            return (pa.decimal128 if digits <= 38 else pa.decimal256)(digits, scale)
    if arrow.is_number(a) and arrow.is_number(b):
        return pa.float64()
    if {a, b} == {pa.date32(), pa.timestamp("us")}:
        return pa.timestamp("us")
    return pa.string()


def widened(array: pa.Array, kind: pa.DataType) -> pa.Array:
    """The array in a type that `common_type` gave for it."""
    if array.type == kind:
        return array
    if pa.types.is_null(array.type):
        return pa.nulls(len(array), kind)
    if pa.types.is_struct(kind):
        held = dict(zip((field.name for field in array.type), array.flatten(), strict=True))
        fields = [widened(held.get(field.name, pa.nulls(len(array))), field.type) for field in kind]
        return pa.StructArray.from_arrays(fields, fields=list(kind), mask=array.is_null())
    if pa.types.is_list(kind):
        offsets = pa.array([0, *accumulate(arrow.filled(pc.list_value_length(array), 0))], pa.int32())
        items = widened(array.flatten(), kind.value_type)
        return pa.ListArray.from_arrays(offsets, items, kind, mask=array.is_null())
    if pa.types.is_string(kind) and not arrow.is_number(array.type):
        return _as_text(array.to_pylist())
    if pa.types.is_decimal(array.type) and not pa.types.is_decimal(kind):
        array = array.cast(pa.string())  # a direct cast to float can round differently from the digits
    return array.cast(kind, safe=False)


def _absent(values: Sequence[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())


def _as_text(values: Sequence[Any]) -> pa.Array:
    return pa.array([None if value is None else _printable(_text(value)) for value in values], pa.string())


def _text(value: Any) -> str:
    if isinstance(value, bool | dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.hex() if isinstance(value, bytes) else str(value)


def _printable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()
