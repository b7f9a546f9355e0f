"""Between Arrow and NumPy by way of their buffers: pyarrow's own conversions import pandas."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.stats.frame import Array
from mmdcli.stats.names import PackedNames

_NUMBERS = map(np.dtype, ("f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"))
NUMBER_DTYPES = {pa.from_numpy_dtype(dtype).id: dtype for dtype in _NUMBERS}  # by the id of Arrow's type
_LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, _LISTS) and not pa.types.is_map(kind)


def decoded_type(kind: pa.DataType) -> pa.DataType:
    """That of the array which `whole` gives."""
    return kind.value_type if pa.types.is_run_end_encoded(kind) else kind


def with_times_as_text(kind: pa.DataType) -> pa.DataType:
    """At any depth."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(with_times_as_text(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(with_times_as_text(kind.key_type), with_times_as_text(kind.item_type))
    if is_list(kind):
        items = with_times_as_text(kind.value_type)
        return kind if items == kind.value_type else pa.list_(items)
    return pa.string() if pa.types.is_timestamp(kind) or pa.types.is_date(kind) else kind


def values(array: pa.Array) -> Array:
    """A read-only view of fixed-width values, with anything at all where they are null."""
    kind = array.type
    dtype = NUMBER_DTYPES[kind.id] if kind.id in NUMBER_DTYPES else np.dtype(f"i{kind.byte_width}")
    return np.frombuffer(array.buffers()[1] or b"", dtype, len(array), array.offset * dtype.itemsize)


def valid(array: pa.Array) -> Array:
    return _bits(array, 0) if array.null_count else np.ones(len(array), bool)


def filled(array: pa.Array, null: float) -> Array:
    """The values, with `null` for each null."""
    return np.where(_bits(array, 0), values(array), null) if array.null_count else values(array)


def flags(array: pa.Array) -> Array:
    """Of a boolean array; null is false."""
    return _bits(array, 1) & valid(array)


def text_bytes(array: pa.Array) -> tuple[Array, Array]:
    """Offsets and bytes of a `string` array."""
    _, offsets, content = array.buffers()
    return np.frombuffer(offsets, np.int32, len(array) + 1, 4 * array.offset), np.frombuffer(
        content or b"", np.uint8
    )


def matches(array: pa.Array, pattern: str) -> Array:
    """Which strings match a regular expression from end to end."""
    return flags(pc.match_substring_regex(array, f"^(?:{pattern})$"))


def strings(words: Sequence[str]) -> pa.Array:
    names = PackedNames.of(words)
    return pa.StringArray.from_buffers(len(words), pa.py_buffer(names.offsets), pa.py_buffer(names.content))


def packed(array: pa.Array) -> PackedNames:
    """Of a `string` array with no nulls."""
    offsets, content = text_bytes(array)
    return PackedNames(offsets - offsets[0], content[offsets[0] : offsets[-1]].tobytes())


def from_numpy(numbers: Array) -> pa.Array:
    content = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, content])


def from_flags(flags: Array) -> pa.Array:
    return from_numpy(flags.view(np.uint8)).cast(pa.bool_())


def take(array: pa.Array, rows: Array) -> pa.Array:
    return (array.cast(pa.string()) if pa.types.is_string_view(array.type) else array).take(from_numpy(rows))


def repeated(word: str | None, rows: int) -> pa.Array:
    if word is None:
        return pa.nulls(rows)
    return pa.DictionaryArray.from_arrays(from_numpy(np.zeros(rows, np.int32)), strings([word]))


def whole(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_run_end_encoded(column.type):
        column = pc.run_end_decode(column)
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0)


def release_unused() -> None:
    """Give freed memory back to the system. The second pool's is NumPy's and the parsers' too."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()


def _bits(array: pa.Array, buffer: int) -> Array:
    first, skip = divmod(array.offset, 8)
    packed = np.frombuffer(array.buffers()[buffer] or b"", np.uint8)[first:]
    return np.unpackbits(packed, count=skip + len(array), bitorder="little")[skip:].view(bool)
