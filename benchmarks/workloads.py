"""Synthetic files for the timing benchmarks."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

CACHE = Path(tempfile.gettempdir(), "mmdcli-benchmarks")
CELLS_A_WRITE = 20_000_000


def gaussian_pair(rows, columns, suffix=".parquet", shift=0.02):
    """Two files of standard normal columns; the second one's first column is moved by `shift`."""

    def table(values):
        return pa.table({f"c{i}": column for i, column in enumerate(values.T)})

    return _pair(f"gaussian-{rows}x{columns}-{shift}", suffix, rows, columns, shift, table)


def embedding_pair(rows, width, shift=0.1):
    """Two Parquet files with one column of float32 lists."""

    def table(values):
        offsets = np.arange(0, values.size + 1, width, dtype=np.int32)
        return pa.table({"embedding": pa.ListArray.from_arrays(offsets, values.astype(np.float32).ravel())})

    return _pair(f"embedding-{rows}x{width}-{shift}", ".parquet", rows, width, shift, table)


def labelled_pair(rows, columns, labels):
    """Like `gaussian_pair`, but the last column holds this many labels, all equally likely."""
    names = pa.array([f"product-{i}" for i in range(labels)])

    def table(values):
        numbers = {f"c{i}": column for i, column in enumerate(values.T[:-1])}
        return pa.table(numbers | {"product": names.take((values[:, -1] * 1e9 % labels).astype(int))})

    return _pair(f"labelled-{rows}x{columns}-{labels}", ".parquet", rows, columns, 0.02, table)


def daily_pair(days, rows_a_day, columns):
    """Like `gaussian_pair` with no shift, and with a column of dates."""

    def table(values):
        dates = np.datetime64("2020-01-01") + np.arange(len(values)) // rows_a_day
        return pa.table({f"c{i}": column for i, column in enumerate(values.T)} | {"day": dates})

    return _pair(f"daily-{days}x{rows_a_day}x{columns}", ".parquet", days * rows_a_day, columns, 0, table)


def _pair(name, suffix, rows, columns, shift, table):
    CACHE.mkdir(exist_ok=True)
    paths = CACHE / f"{name}-a{suffix}", CACHE / f"{name}-b{suffix}"
    open_writer = pyarrow.csv.CSVWriter if suffix == ".csv" else pq.ParquetWriter
    step = CELLS_A_WRITE // columns
    for side, path in enumerate(paths):
        if path.exists():
            continue
        rng, draft = np.random.default_rng(side), path.with_suffix(".part")
        with open_writer(draft, table(np.zeros((1, columns))).schema) as writer:
            for start in range(0, rows, step):
                values = rng.normal(size=(min(step, rows - start), columns))
                values[:, 0] += side * shift
                writer.write_table(table(values))
        draft.rename(path)
    return paths
