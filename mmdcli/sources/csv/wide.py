"""Parse a chunk of very many columns as one long column: Arrow's reader has a high price for each."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.sources.cells import arrow
from mmdcli.stats.names import PackedNames


def split_columns(
    content: bytes,
    delimiter: str,
    width: int,
    positions: Sequence[int],
    floats: frozenset[int],
    nulls: Sequence[str],
) -> list[pa.Array] | None:
    """Of rows without quotes.

    None leaves the rows to the usual reader: one is blank or has another width, or a number is a word.
    """
    lines = content.splitlines()
    if any(line.count(delimiter.encode()) != width - 1 for line in lines):
        return None
    joined = delimiter.encode().join(lines)
    whole = arrow.strings(PackedNames(np.array([0, len(joined)], np.int32), joined))
    cells, rows, columns = pc.split_pattern(whole, delimiter).flatten(), len(lines), dict[int, pa.Array]()
    blank = np.ones(rows, bool)
    for kind in (pa.float64(), pa.string()):
        own = [position for position in positions if (position in floats) == (kind == pa.float64())]
        text = arrow.take(cells, np.add.outer(np.array(own, int), np.arange(rows) * width).ravel())
        missing = pc.is_in(text, arrow.strings(nulls))
        blank &= arrow.flags(missing).reshape(len(own), rows).all(axis=0)
        try:
            values = pc.if_else(missing, pa.nulls(len(text), pa.string()), text).cast(kind)
        except pa.ArrowInvalid:
            return None
        columns |= {position: values.slice(i * rows, rows) for i, position in enumerate(own)}
    return None if blank.any() else [columns[position] for position in positions]
