"""Reading keeps secrets, notices a file that changes, and tells a lack of memory from damage."""

import os
import traceback
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import mmdcli
from mmdcli.errors import InputError
from mmdcli.sources import uris
from mmdcli.sources.file import File

MARKER = "zq731"
ROWS = "a,b\n" + "1,2\n" * 30


@pytest.mark.parametrize(
    ("text", "options", "cell"),
    [
        (f"{ROWS}1,2,{MARKER}\n1,2\n", {}, MARKER),
        (f"{ROWS}{MARKER},2\n", {"where": "a > '2024-01-01'"}, "'1'"),
        (f"a,b\n{MARKER},2\n{MARKER},3\n", {"where": "a > '2024-01-01'"}, MARKER),
        ("a;b\n7,319;1\n7,319;2\n", {}, "319"),
        (f"a,b\n{MARKER},{MARKER}x\n{MARKER}y,{MARKER}z\n", {}, MARKER),
    ],
)
def test_an_error_quotes_no_cell_under_hide_rows(save, text, options, cell):
    files = save("a.csv", text), save("b.csv", ROWS)
    for hide_rows in (False, True):
        with pytest.raises(InputError) as caught:
            mmdcli.compare(*files, hide_rows=hide_rows, **options)
        told = "".join(traceback.format_exception(caught.value, limit=0)).replace(str(files[0].parent), "")
        assert (cell in told) != hide_rows


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        (f"{ROWS}{MARKER},2\n", MARKER),
        (f"{ROWS}Total,2\n", "Total"),
        ("x\n209\n1.598\n1.076\n2.475\n1.005\n1.401\n", "1.005"),
    ],
)
def test_a_warning_quotes_no_cell_under_hide_rows(read, save, text, cell):
    path = save("a.csv", text)
    for hide_rows in (False, True):
        told = " ".join(read(path, hide_rows=hide_rows).warnings).replace(str(path), "")
        assert told and (cell in told) != hide_rows


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("s3://key:secret@bucket/a.csv?region=x", "s3://bucket/a.csv"),
        ("s3://key:se/cr?e#t@bucket/a.csv", "s3://bucket/a.csv"),
        ("s3://key:se@cret@bucket/a@b.csv", "s3://bucket/a@b.csv"),
        ("s3://token@bucket/a.csv", "s3://bucket/a.csv"),
        ("s3://bucket/ann@example.org/a.csv", "s3://bucket/ann@example.org/a.csv"),
        ("hdfs://node:8020/t@2024/a.csv", "hdfs://node:8020/t@2024/a.csv"),
        ("file:///data/a@b/c:d@e.csv", "file:///data/a@b/c:d@e.csv"),
    ],
)
def test_a_uri_is_shown_without_credentials_and_with_its_whole_path(uri, shown):
    assert uris.shown(uri) == shown


@pytest.mark.parametrize("secret", ["hunter2", "hun/ter2", "hun ter2", "hun?ter2", "hun%2Fter2", "hun[ter2"])
@pytest.mark.parametrize("uri", ["nosuch://ann:{}@place/a.csv", "nosuch://place/a.csv?secret_key={}"])
def test_no_error_shows_a_secret(read, uri, secret):
    with pytest.raises(InputError, match="nosuch://place/a") as caught:
        read(uri.format(secret))
    assert "ter2" not in "".join(traceback.format_exception(caught.value, limit=0))


@pytest.mark.parametrize("in_place", [False, True])
def test_a_file_that_is_replaced_between_passes(read, save, small_blocks, in_place):
    path, other = (save(name, {"x": np.arange(900) + 0.5}) for name in ("a.parquet", "b.parquet"))
    dataset = read(path, sizes=replace(small_blocks, spooled_values=0)).datasets[0]
    if in_place:
        save("a.parquet", {"y": [1.5]})
    else:
        os.replace(other, path)
    with pytest.raises(InputError, match=r"a\.parquet changed while it was being read"):
        dataset.frame()


def test_a_text_file_that_grows_while_it_is_read(read, save, small_blocks):
    path = save("a.csv", "x\n" + "1.5\n" * 20_000)

    def append(stage, done, total):
        if done < 500:
            with path.open("a") as file:
                file.write("2.5\n")

    with pytest.raises(InputError, match="changed while"):
        read(path, progress=append)


@pytest.mark.parametrize(
    "error",
    [
        pa.ArrowMemoryError("malloc of size 64 failed"),
        pa.ArrowException("Unknown error: Failed to launch worker thread: Resource temporarily unavailable"),
        OSError("Couldn't deserialize thrift: std::bad_alloc"),
        OSError("ZSTD decompression failed: Allocation error : not enough memory"),
        OSError("zlib inflateInit failed: insufficient memory"),
    ],
)
def test_a_lack_of_memory_is_not_damage(save, error):
    with pytest.raises(MemoryError), File("a.csv", str(save("a.csv", ROWS))).open():
        raise error


@pytest.mark.parametrize("ids", [np.arange(300), np.arange(300) // 2, np.arange(300) ** 5 + 0.5])
def test_an_array_and_its_dataframe_agree_on_ids(read, ids):
    array = np.c_[ids, np.random.default_rng(0).normal(size=300)]
    quick, frame = read(array, array), read(pd.DataFrame(array), pd.DataFrame(array))
    assert (quick.schema, quick.ignored) == (frame.schema, frame.ignored)
    assert bool(quick.ignored) == (ids[-1] == 299)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_header_that_is_too_wide_is_refused_before_the_next_input_is_opened(read, save, name):
    header = [f"c{i}" for i in range(20_001)]
    wide = ",".join(header) if name == "a.csv" else dict.fromkeys(header, pa.nulls(0))
    with pytest.raises(InputError, match="20,001 columns"):
        read(save(name, wide), "no such file")
