"""The short way in for plain numeric arrays: no Arrow, and nothing to work out about their columns."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from mmdcli.columns.dataset import Dataset, Inputs
from mmdcli.columns.inference import identifiers, rounding
from mmdcli.columns.scan import sample
from mmdcli.errors import InputError, NoRowsError
from mmdcli.sources import names
from mmdcli.sources.arrays import PICKING_OPTIONS, as_matrix, default_name, vector_name
from mmdcli.sources.execution.runner import Runner
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.stats.bins import mix
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.summary import Profile, Summary


def check_rows(name: str, rows: int, filtered: bool = False) -> None:
    if rows < 2:
        cause = " that pass the filter" if filtered else ""
        message = f"{name} has {rows} row{'s' * (rows != 1)}{cause}, and at least 2 are needed"
        raise InputError(message) if rows else NoRowsError(message, name, filtered)


def load_arrays(data: Sequence[Any], options: ReadOptions, runner: Runner, sizes: Sizes) -> Inputs | None:
    """None unless all are arrays of one width and of plain numbers, and no option picks rows or columns."""
    if options.by or options.columns or any(getattr(options, name) for name in PICKING_OPTIONS):
        return None
    if not all(isinstance(item, np.ndarray) and item.dtype.kind in "fiu" for item in data):
        return None
    matrices = [as_matrix(item, default_name(i, len(data), False)) for i, item in enumerate(data)]
    width = matrices[0].shape[1]
    if not width or len({(matrix.shape[1], matrix.dtype == np.float32) for matrix in matrices}) > 1:
        return None
    names.check_width("the array", width)
    vector, samples, datasets = vector_name(matrices[0], (), options), [], []
    schema = Schema(vector=(vector,), widths=(width,)) if vector else Schema(tuple(names.positional(width)))
    for i, matrix in enumerate(matrices):
        check_rows(default_name(i, len(data), False), len(matrix))
        keys = mix(np.arange(len(matrix)), sample.file_key(options.seed, i, 0))
        rows = sample.smallest(keys, sizes.surveyed_rows(schema))
        samples.append(_frame(schema, matrix.take(rows, axis=0), rows))
    if schema.numeric:
        rounded = rounding.find_rounding([drawn.numbers for drawn in samples])
        if any(rounded) or (width > 1 and identifiers.numeric_kinds(samples)):
            return None
    for i, (matrix, drawn) in enumerate(zip(matrices, samples, strict=True)):
        part = partial(_frames, schema, matrix, sizes.block_rows(width))
        profile = reduce(Profile.merge, map(Profile.of, [drawn] if len(drawn) == len(matrix) else part()))
        summary = Summary(len(matrix), Frame.concat([drawn.take(slice(sizes.sample_rows(schema)))]), profile)
        summary = summary.with_specs(summary.specs)
        datasets.append(Dataset(default_name(i, len(data), False), summary, runner, (part,)))
    return Inputs(schema, tuple(datasets))


def _frame(schema: Schema, rows: Array, index: Array) -> Frame:
    if schema.vector:
        vectors = rows.astype(np.float32 if rows.itemsize <= 4 else np.float64, copy=False)
        return Frame(schema, np.empty((0, len(rows))), (), (vectors,), index)
    return Frame(schema, np.array(rows.T, np.float64, order="C"), (), (), index)


def _frames(schema: Schema, matrix: Array, step: int) -> Iterator[Frame]:
    for start in range(0, len(matrix), step):
        rows = matrix[start : start + step]
        yield _frame(schema, rows, np.arange(start, start + len(rows)))
