"""Filter rows that are held as a frame, such as a saved baseline's sample."""

import numpy as np
import pyarrow as pa

from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.spelling import Spelling
from mmdcli.sources.cells.typed import cells
from mmdcli.sources.filter.where import Filter
from mmdcli.stats.frame import Array, Frame


def matching_rows(frame: Frame, where: Filter) -> Array:
    schema, columns = frame.schema, {}
    for name in where.columns.values():
        if name in schema.numeric:
            values = np.ascontiguousarray(frame.numbers[schema.numeric.index(name)])
            array = pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(values)])
        else:
            labels = frame.labels[schema.categorical.index(name)]
            array = arrow.take(arrow.strings([*labels.names, ""]), labels.codes % (len(labels.names) + 1))
        columns[name] = cells(array, Spelling())
    return where.rows(columns)
