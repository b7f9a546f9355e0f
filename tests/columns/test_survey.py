import pickle
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

from mmdcli.columns.load import load
from mmdcli.errors import InputError
from mmdcli.sources import parquet, spool
from mmdcli.sources.csv import delimited
from mmdcli.sources.execution.runner import ThreadRunner, summarise_part
from mmdcli.sources.options import ReadOptions, Sizes

ROWS = 5_000
TABLE = pd.DataFrame(
    {
        "x": np.arange(ROWS) + 0.5,
        "gaps": np.where(np.arange(ROWS) % 7, 1.5, np.nan),
        "c": np.repeat(list("abcde"), ROWS // 5),
    }
)


class Pickling:
    """Stands where a cluster would: everything goes there and back through pickle."""

    remote, local = True, ThreadRunner()

    def run(self, job, parts, stage, rows):
        for part in parts:
            yield pickle.loads(pickle.dumps(summarise_part(*pickle.loads(pickle.dumps((job, part))))))


@pytest.fixture(params=["csv", "parquet", "folder", "memory"])
def data(request, save):
    if request.param == "folder":
        return [save(f"d/part-{i}.csv", TABLE[i * 400 : i * 400 + 400]) for i in range(13)][-1].parent
    if request.param == "parquet":
        return save("a.parquet", TABLE, row_group_size=450)
    return save("a.csv", TABLE) if request.param == "csv" else TABLE


def test_counts_are_exact_and_rows_keep_their_positions(read, data, small_blocks):
    dataset = read(data, where="x > 100").datasets[0]
    kept, summary, frame = TABLE[TABLE.x > 100], dataset.summary, dataset.frame()
    assert (summary.rows, len(summary.sample)) == (len(kept), 300)
    assert summary.profile.missing.tolist() == kept.isna().sum().tolist()
    assert (summary.profile.low[0], summary.profile.high[0]) == (100.5, ROWS - 0.5)
    assert summary.profile.labels == (kept.c.value_counts().to_dict(),)
    assert frame.index.tolist() == list(range(len(kept)))
    for rows in (frame, summary.sample):
        assert (rows.numbers[0] == rows.index + 100.5).all()


@pytest.mark.slow
def test_the_sample_of_a_sorted_file_is_uniform_and_in_random_order(read, data, small_blocks):
    samples = np.array([read(data, seed=seed).datasets[0].summary.sample.index for seed in range(4)])
    for rows in (samples.ravel(), samples[:, :30].ravel()):
        assert stats.kstest(rows / ROWS, "uniform").pvalue > 0.001


def test_the_sample_depends_on_neither_format_nor_blocks_nor_threads(read, save, small_blocks):
    expected = read(TABLE, sizes=Sizes()).datasets[0].summary.sample.index[:300].tolist()
    copies = save("a.csv", TABLE), save("a.parquet", TABLE, row_group_size=450), TABLE.x.to_numpy()
    for copy, threads in zip(copies, (1, 8, 2), strict=True):
        assert read(copy, threads=threads).datasets[0].summary.sample.index.tolist() == expected
    assert read(TABLE, TABLE).datasets[1].summary.sample.index.tolist() != expected


@pytest.mark.slow
def test_a_remote_runner_gives_the_same_result(read, data, columns, small_blocks):
    remote, local = read(data, runner=Pickling()).datasets[0], read(data).datasets[0]
    assert columns(remote.summary.sample) == columns(local.summary.sample)
    assert remote.fold(len, int.__add__) == ROWS


def test_large_parquet_splits_by_row_groups_and_reports_its_total(read, save, small_blocks):
    totals = set()
    path = save("a.parquet", TABLE, row_group_size=450)
    assert len(read(path, progress=lambda stage, done, total: totals.add(total)).datasets[0].parts) == 6
    assert totals == {ROWS}


def test_a_wide_parquet_file_with_short_row_groups(read, save):
    values = np.random.default_rng(0).normal(size=(300, 50))
    path = save("a.parquet", {f"c{i}": column for i, column in enumerate(values)}, row_group_size=20)
    assert (read(path).datasets[0].frame().numbers == values).all()


def test_a_csv_is_parsed_once_and_leaves_no_file(read, save, columns, small_blocks, monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    dataset = read(save("a.csv", TABLE)).datasets[0]
    monkeypatch.delattr(delimited.DelimitedTable, "_parse")
    assert columns(dataset)["c"] == TABLE.c.tolist()
    assert not list(scratch.iterdir())


def test_plain_floats_are_read_again_rather_than_copied(read, save, columns, small_blocks, monkeypatch):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 2)), columns=["x", "y"])
    monkeypatch.delattr(spool.Spool, "append")
    assert columns(read(save("a.parquet", table)).datasets[0])["x"] == table.x.tolist()


def test_parquet_is_decoded_once_unless_it_is_very_large(read, save, columns, small_blocks, monkeypatch):
    path = save("a.parquet", TABLE)
    small = read(path).datasets[0]
    large = load([path], ReadOptions(), ThreadRunner(), sizes=Sizes(sample=100, spooled_values=ROWS))
    assert not small.summary.whole and columns(large)["x"] == TABLE.x.tolist()
    monkeypatch.delattr(parquet.ParquetTable, "_batches")
    assert columns(small)["c"] == TABLE.c.tolist()
    with pytest.raises(AttributeError):
        columns(large)


def test_a_full_disk_means_parsing_again(read, save, columns, small_blocks, monkeypatch):
    def full(self, content):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(spool.Spool, "append", full)
    assert columns(read(save("a.csv", TABLE)))["c"] == TABLE.c.tolist()


@pytest.mark.slow
def test_files_and_arrays_load_without_the_slow_imports(sample_data):
    script = """
import sys, numpy
from mmdcli.sources.options import ReadOptions
from mmdcli.columns.load import load
from mmdcli.sources.execution.runner import ThreadRunner
load([numpy.eye(3), numpy.eye(3)], ReadOptions(), ThreadRunner())
assert "pyarrow" not in sys.modules
for settings in ReadOptions(), ReadOptions(where="origin != 'JFK'", group="tailnum", by="time_hour:day"):
    for dataset in load(sys.argv[1:], settings, ThreadRunner()).datasets:
        list(dataset.parts[0]())
assert not {"pandas", "pyarrow.dataset"} & set(sys.modules)
"""
    files = [sample_data / "flights_january.parquet", sample_data / "flights_july.csv"]
    assert subprocess.run([sys.executable, "-c", script, *files]).returncode == 0


def test_arrays_match_their_other_forms(read, save, columns, small_blocks):
    array = np.random.default_rng(0).normal(size=(700, 3))
    expected = {f"column_{i}": column.tolist() for i, column in enumerate(array.T)}
    assert columns(read(array)) == expected
    for other in (pd.DataFrame(array), save("a.csv", pd.DataFrame(array)), array.tolist()):
        assert columns(read(array, other)) == expected
    assert columns(read(np.arange(50))) == {"column_0": list(range(50))}
    assert columns(read(np.ma.masked_equal([1, 2, 3], 2))) == {"column_0": [1, None, 3]}
    assert read(array, array[:, :2]).mismatches[0].columns == ("column_2",)
    assert read(array, array, together=True).datasets[0].rows == 1_400


def test_awkward_pandas_columns(read, columns):
    frame = pd.DataFrame({"mixed": [1, "a", "b", None], "cut": pd.cut([1, 1, 5, 5], [0, 2, 9])})
    assert columns(read(frame)) == {"mixed": ["1", "a", "b", None], "cut": ["(0, 2]"] * 2 + ["(2, 9]"] * 2}
    assert columns(read(pd.Series([1, 2], name="s"))) == {"s": [1, 2]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros((2, 2, 2)), "shape"),
        (np.zeros((1, 3)), "1 row"),
        (np.zeros((3, 0)), "no columns"),
        (pd.DataFrame({"a": []}), "0 rows"),
        (pa.table({"a": [1]}), "1 row"),
        ([[1, 2], [3]], "not a table"),
        (7, "cannot read"),
    ],
)
def test_bad_data_in_memory_is_refused(read, data, message):
    with pytest.raises(InputError, match=message):
        read(data)


@pytest.mark.parametrize("values", [[5, 2**60 + 1, 5, 2**60, None, None], ["a", "b", "a", "c", None, None]])
def test_groups_hash_alike_in_every_format(read, save, values):
    table = pd.DataFrame({"g": pd.Series(values, dtype=object), "x": 1.5})
    inputs = read(save("a.csv", table), save("a.parquet", table), group="g")
    a, b = (dataset.frame().groups.tolist() for dataset in inputs.datasets)
    assert a[:4] == b[:4] and a[0] == a[2] and len(set(a)) == 5
    assert inputs.schema.names == ("x",)
    with pytest.raises(InputError, match=r"--group.*no column 'h'"):
        read(table, group="h")
