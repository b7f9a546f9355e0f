"""Numbers with marks. The number is tested as any other; this watches the mark."""

from mmdcli.metrics.watched.values import Measured, Values
from mmdcli.sources.cells.marks import split_marks


def measure_marks(values: Values) -> Measured:
    numbers, marks = split_marks(values.text)
    return Measured({"mark": values.tally(marks.to_pylist(), numbers, by_row=True)})
