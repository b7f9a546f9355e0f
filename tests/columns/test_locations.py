import os
import pickle
import re
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mmdcli.errors import InputError
from mmdcli.sources.file import File
from mmdcli.sources.options import Sizes


@pytest.fixture
def export(save, tmp_path):
    for month in (1, 2, 10):
        save(f"out/month={month}/city=S%C3%A3o/part-0.parquet", {"x": [month + 0.5] * 2})
    save("out/month=2/city=__HIVE_DEFAULT_PARTITION__/part-0.csv", "X\n7.5\n")
    for marker in ("_SUCCESS", "month=1/.part-0.parquet.crc", "_temporary/0/part-9.parquet"):
        save(f"out/{marker}", "not a table")
    return tmp_path / "out"


EXPORT = {
    "x": [1.5, 1.5, 2.5, 2.5, 7.5, 10.5, 10.5],
    "month": [1, 1, 2, 2, 2, 10, 10],
    "city": ["São"] * 4 + [None] + ["São"] * 2,
}


def test_a_partitioned_folder_with_markers(read, columns, export):
    for location in (export, f"{export}/**/part-*", f"{export}/month=*", export.as_uri()):
        inputs = read(location)
        assert (columns(inputs), inputs.warnings) == (EXPORT, ())
    assert list(read(export, by="month").datasets[0].periods) == ["1", "2", "10"]
    assert columns(read(export, columns=("month",))) == {"month": EXPORT["month"]}


def test_a_filter_on_keys_skips_files(read, columns, export):
    path = export / "month=1/city=S%C3%A3o/part-0.parquet"
    content = path.read_bytes()
    path.write_bytes(content[:4] + bytes(40) + content[44:])
    assert columns(read(export, where="month >= 2 and city is not null"))["month"] == [2, 2, 10, 10]
    with pytest.raises(InputError, match=r"cannot read .*month=1/"):
        read(export)


def test_files_that_are_passed_over_are_reported(read, save):
    save("d/README.md", "notes")
    save("d/part-1.csv", "")
    first, second = read(save("d/part-0.csv", "x\n1\n2\n").parent).warnings
    assert "README.md" in first and "part-1.csv" in second


def test_parts_whose_columns_differ_are_named(read, save):
    save("d/a.parquet", {"x": [1], "y": [1]})
    with pytest.raises(InputError, match=r"only .*a\.parquet has y; only .*b\.parquet has z"):
        read(save("d/b.parquet", {"x": [1], "z": [1]}).parent)


def test_parts_may_differ_in_order_and_type(read, save, columns):
    save("d/a.parquet", {"x": [1], "c": [None]})
    save("d/b.parquet", pa.table({"x": [], "c": []}))
    assert columns(read(save("d/c.parquet", {"c": ["a"], "x": [2.5]}).parent)) == {
        "x": [1, 2.5],
        "c": [None, "a"],
    }


@pytest.mark.parametrize("keep", [3, 100, -3])
def test_a_truncated_parquet_file(read, save, keep):
    content = save("a.parquet", {"x": [1, 2]}).read_bytes()
    with pytest.raises(InputError, match=r"cut\.parquet.*cut short"):
        read(save("cut.parquet", content[:keep]))


def test_paths_that_are_not_tables(read, save, tmp_path):
    assert read(save("data[1].csv", "x\n1\n2\n")).datasets[0].rows == 2
    (tmp_path / "empty").mkdir()
    for location, message in [
        (tmp_path / "data1.csv", r"no such file or folder. Did you mean 'data\[1\].csv'"),
        (tmp_path / "empty", "no CSV or Parquet file"),
        (tmp_path / "*.parquet", "no CSV or Parquet file"),
        (os.devnull, "not a file, a folder or a pipe"),
        ("nosuchscheme://user:secret@place/a.csv", "cannot open nosuchscheme://place/a.csv"),
    ]:
        with pytest.raises(InputError, match=message) as caught:
            read(location)
        assert "secret" not in str(caught.value)


def test_s3(read, columns, s3):
    from pyarrow import fs

    bucket, _ = fs.FileSystem.from_uri(s3("a"))
    bucket.create_dir("exports")
    for month in (1, 2):
        pq.write_table(pa.table({"x": [month, 0.5]}), f"exports/t/month={month}/a.parquet", filesystem=bucket)
    with bucket.open_output_stream("exports/a.csv.gz") as stream:
        stream.write(b"x\n1\n2\n")
    inputs = read(s3("t"))
    assert inputs.datasets[0].name == "s3://exports/t"
    assert (
        columns(inputs)
        == columns(read(s3("t/*/*.parquet")))
        == {"x": [1, 0.5, 2, 0.5], "month": [1, 1, 2, 2]}
    )
    assert columns(read(s3("t"), where="month = 2"))["x"] == [2, 0.5]
    assert columns(read(s3("a.csv.gz"))) == {"x": [1, 2]}
    with pytest.raises(InputError, match="s3://exports/gone: no such file"):
        read(s3("gone"))


@pytest.fixture
def put(s3):
    from pyarrow import fs

    bucket, _ = fs.FileSystem.from_uri(s3("a"))
    bucket.create_dir("exports")

    def write(key, content):
        with bucket.open_output_stream(f"exports/{key}") as stream:
            stream.write(content)

    return write


@pytest.mark.slow
def test_keys_are_typed_as_they_are(read, s3, put):
    for key in ("my data/a b.csv", "t[1]/a[2].csv", "são/50%.csv", "ann@home/a+b.csv"):
        put(key, b"x\n1\n2\n")
        folder, name = key.split("/")
        for location in (key, folder, f"{folder}/{name[:-3]}*", f"*/{name}"):
            dataset = read(s3(location)).datasets[0]
            assert (dataset.name, dataset.rows) == (f"s3://exports/{location}", 2)
    assert read(s3("my%20data")).datasets[0].rows == 2


def test_a_small_remote_file_is_fetched_once(read, columns, s3, put, caplog):
    for last in (2, 3):
        put("a.csv", b"x,c\n1,a\n%d,b\n" % last)
        with caplog.at_level("INFO", "werkzeug"):
            caplog.clear()
            assert columns(read(s3("a.csv")))["x"] == [1, last]
        assert re.findall(r"(HEAD|GET) /", caplog.text) == ["HEAD", "HEAD", "GET"]


def test_a_worker_may_see_another_inode(save):
    path = str(save("a.csv", "x\n1\n"))
    here = File(path, path, stamp=File(path, path).current_stamp())
    os.replace(shutil.copy2(path, f"{path}.copy"), path)
    with pickle.loads(pickle.dumps(here)).open() as stream:
        assert stream.read() == b"x\n1\n"
    with pytest.raises(InputError, match="changed while"), here.open():
        pass


def test_a_large_remote_file_that_is_replaced(read, s3, put, save):
    def content(rows):
        return save("a.parquet", {"x": np.random.default_rng(0).normal(size=rows)}).read_bytes()

    put("large/a.parquet", content(300_000))
    dataset = read(s3("large"), sizes=Sizes(spooled_values=0)).datasets[0]
    put("large/a.parquet", content(10))
    with pytest.raises(InputError, match="changed while"):
        dataset.frame()
