"""The rows of a frame, divided by the labels or the numeric codes of one column."""

from collections.abc import Sequence

import numpy as np

from mmdcli.findings import Condition
from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame, Schema

Value = str | float | None


@record
class Partition:
    column: str
    codes: Array  # for each row, a position in `values`
    values: Sequence[Value]  # the last is None, for the rows that lack a value

    @staticmethod
    def of(frame: Frame, column: str) -> "Partition":
        values = column_values(frame, column)
        if column in frame.schema.categorical:
            names = frame.labels[frame.schema.categorical.index(column)].names
            return Partition(column, np.where(values < 0, len(names), values), [*names, None])
        distinct = np.unique(values[~np.isnan(values)])
        return Partition(column, np.searchsorted(distinct, values), [*distinct.tolist(), None])


def equal_to(column: str, value: Value) -> Condition:
    return Condition(column, None, value, value) if isinstance(value, float) else Condition(column, value)


def without(schema: Schema, *columns: str) -> Schema:
    gone = set(columns)
    numeric, categorical, vector = (
        tuple(name for name in names if name not in gone)
        for names in (schema.numeric, schema.categorical, schema.vector)
    )
    widths = tuple(
        width for name, width in zip(schema.vector, schema.widths, strict=True) if name not in gone
    )
    return Schema(numeric, categorical, vector, widths)


def column_values(frame: Frame, column: str) -> Array:
    """A numeric column's numbers, or a categorical one's codes."""
    schema = frame.schema
    if column in schema.categorical:
        return frame.labels[schema.categorical.index(column)].codes
    return frame.numbers[schema.numeric.index(column)]


def meets(frame: Frame, conditions: Sequence[Condition]) -> Array:
    """Which rows meet them all."""
    inside = np.ones(len(frame), bool)
    for column, label, low, high in conditions:
        values = column_values(frame, column)
        if column in frame.schema.categorical:
            names = frame.labels[frame.schema.categorical.index(column)].names
            named = np.array([*(name == label for name in names), label is None])
            inside &= named[values] if low is None else values >= 0  # a range of labels is "present"
        else:
            inside &= np.isnan(values) if low is None else (values >= low) & (values <= high)
    return inside
