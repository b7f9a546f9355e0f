"""Parquet as other tools write it."""

import base64
from datetime import datetime

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from pyarrow.parquet import encryption

from mmdcli.errors import InputError
from mmdcli.sources.file import File
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.parquet import open_parquet

X = [i + 0.5 for i in range(60)]
WORDS = [None if i % 7 == 0 else f"word {i % 4}" for i in range(60)]


def test_duckdbs_version_2(read, columns, tmp_path):
    query = "select i % 9 as n, i / 4 as x, 'w' || (i // 3) as c from range(3000) r(i)"
    with duckdb.connect() as database:
        database.sql(f"copy ({query}) to '{tmp_path}/a.parquet' (parquet_version v2)")
        expected = database.sql(query).df().to_dict("list")
    assert columns(read(tmp_path / "a.parquet", categorical=("c",))) == expected


@pytest.mark.parametrize("text", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
@pytest.mark.parametrize("pages", ["1.0", "2.0"])
def test_every_encoding(read, save, columns, text, pages):
    table = {"x": X, "n": [i % 5 for i in range(60)], "c": WORDS}
    encodings = {"x": "BYTE_STREAM_SPLIT", "n": "DELTA_BINARY_PACKED", "c": text}
    path = save("a.parquet", table, use_dictionary=False, column_encoding=encodings, data_page_version=pages)
    assert columns(read(path)) == table


def test_int96_times_reach_the_year_9999(read, save, columns):
    table = {"t": [datetime(2024, 1, 2), datetime(9999, 12, 31), datetime(1, 1, 1)] * 20, "x": X}
    path = save("a.parquet", table, use_deprecated_int96_timestamps=True, store_schema=False)
    assert list(read(path, by="t:day").datasets[0].periods) == ["0001-01-01", "2024-01-02", "9999-12-31"]
    assert columns(read(path, where="t > '2500-01-01'"))["x"] == X[1::3]


@pytest.mark.parametrize(
    ("zone", "offset"),
    [
        ("Z", "+00:00"),
        ("UTC+01:00", "+01:00"),
        ("GMT+2", "+02:00"),
        ("+0530", "+05:30"),
        ("Asia/Tokyo", "+09:00"),
    ],
)
def test_periods_of_zoned_times(read, save, zone, offset):
    new_year = int(datetime.fromisoformat(f"2024-01-01T00:00{offset}").timestamp())
    seconds = [new_year - 86_400, new_year - 1, new_year, 253_402_300_799] * 15  # the end of 9999 in UTC
    path = save("a.parquet", {"t": pa.array(seconds, pa.timestamp("s", zone)), "x": X})
    assert list(read(path, by="t:day").datasets[0].periods)[:2] == ["2023-12-31", "2024-01-01"]
    periods = read(path, by="t").datasets[0].periods
    assert len(periods) == 4 and f"2024-01-01 00:00:00{offset}" in periods


def test_an_unknown_zone_is_named(read, save):
    path = save("a.parquet", {"t": pa.array(range(60), pa.timestamp("ms", "Moon/Base")), "x": X})
    with pytest.raises(InputError, match="column t: its time zone 'Moon/Base' is unknown"):
        read(path, by="t:day")
    assert read(path, exclude=("t",)).schema.names == ("x",)


def test_a_page_that_fails_its_checksum(read, save, columns):
    path = save("a.parquet", {"x": X}, write_page_checksum=True, compression="none")
    assert columns(read(path)) == {"x": X}
    path.write_bytes(path.read_bytes().replace(np.float64(7.5).tobytes(), np.float64(8.25).tobytes()))
    with pytest.raises(InputError, match=r"a\.parquet.*checksum.*damaged"):
        read(path)


def test_text_that_is_not_utf_8(read, save):
    with pytest.raises(InputError, match=r"a\.parquet: Invalid UTF8"):
        read(save("a.parquet", {"c": pa.array([b"caf\xe9"] * 3).view(pa.string())}))


class Keys(encryption.KmsClient):
    def wrap_key(self, key, name):
        return base64.b64encode(key)

    def unwrap_key(self, key, name):
        return base64.b64decode(key)


@pytest.mark.parametrize("plain_footer", [False, True])
def test_an_encrypted_file_is_called_that(read, save, columns, plain_footer):
    wanted = encryption.EncryptionConfiguration(
        "footer", column_keys={"key": ["c"]}, plaintext_footer=plain_footer
    )
    factory = encryption.CryptoFactory(lambda connection: Keys())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), wanted)
    path = save("a.parquet", {"x": X, "c": WORDS}, encryption_properties=properties)
    for options in ({}, {"where": "c = 'word 1'"}):
        with pytest.raises(InputError, match="is encrypted") as caught:
            read(path, **options)
        assert "damaged" not in str(caught.value)
    if plain_footer:
        assert columns(read(path, exclude=("c",))) == {"x": X}


@pytest.mark.parametrize("kind", [pa.string(), pa.binary()])
def test_long_repeated_text_is_held_once(save, kind):
    texts = pa.array([f"word {i} " * 7_000 for i in range(3)]).cast(kind)
    column = pa.DictionaryArray.from_arrays(np.arange(20_000, dtype=np.int32) % 3, texts)
    path = str(save("a.parquet", {"c": column}, store_schema=False))
    table = open_parquet(File(path, path), ReadOptions(), Sizes())
    (batch,) = table.read(range(1), [0], 65_536, set())
    assert batch.rows == 20_000 and batch.columns[0].nbytes + table.head([0])[0].nbytes < 1e6
