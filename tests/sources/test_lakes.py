"""Delta Lake and Iceberg: only the rows that the log holds to be live."""

import json
import shutil
import struct
import zlib
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record
from pyiceberg.types import DoubleType
from pyroaring import BitMap64

import mmdcli
from mmdcli.errors import InputError

OLD, NEW = pa.table({"x": [100.0, 200, 300]}), pa.table({"x": [1.0, 2, 3, 4]})


def rows(columns):
    return sorted(zip(*columns.values(), strict=True), key=lambda row: row[0])


def commit(folder, *actions):
    log = folder / "_delta_log"
    (log / f"{len(list(log.glob('*.json'))):020}.json").write_text("\n".join(map(json.dumps, actions)))


@pytest.fixture(params=["delta", "iceberg"])
def overwritten(request, store):
    folder = store(request.param, OLD, "lake")
    if request.param == "delta":
        write_deltalake(folder, NEW, mode="overwrite")
    else:
        request.getfixturevalue("catalog").load_table("db.lake").overwrite(NEW)
    assert len(list(Path(folder).rglob("*.parquet"))) == 2
    return Path(folder)


@pytest.mark.slow
def test_only_live_rows_are_read(overwritten, stored):
    assert stored(overwritten) == stored(f"{overwritten}/") == stored(overwritten.as_uri()) == NEW.to_pydict()


def test_a_table_that_was_moved(overwritten, stored, tmp_path):
    assert stored(shutil.move(overwritten, tmp_path / "else where")) == NEW.to_pydict()


def test_no_folder_or_glob_reads_a_table_as_plain_parquet(overwritten, stored):
    inside = next(overwritten.rglob("*.parquet"))
    for location in (
        overwritten.parent,
        f"{overwritten}/**/*.parquet",
        f"{overwritten}*",
        f"{inside.parent}/*",
    ):
        with pytest.raises(InputError, match="also hold deleted rows"):
            stored(location)
    assert len(stored(inside)["x"]) in (3, 4)


def test_a_live_file_that_is_gone_is_an_error(overwritten, stored):
    for file in overwritten.rglob("*.parquet"):
        file.unlink()
    with pytest.raises(InputError, match="cannot read"):
        stored(overwritten)


def test_a_damaged_log_is_an_error(overwritten, stored):
    max(overwritten.glob("*/*.json")).write_text('{"add": {"pa')
    with pytest.raises(InputError, match="cannot read"):
        stored(overwritten)


def test_delta_partitions_after_a_checkpoint(stored, tmp_path):
    days = [date(2024, 1, 1), date(2024, 1, 1), date(2024, 1, 2), date(2024, 1, 2)]
    table = pa.table({"x": [1.0, 2, 3, 4], "place": ["a b%20/é", None, "c", "c"], "day": days})
    write_deltalake(tmp_path, table, partition_by=["place", "day"])
    DeltaTable(tmp_path).create_checkpoint()
    assert rows(stored(tmp_path)) == [(x, place, str(day)) for x, place, day in rows(table.to_pydict())]
    assert mmdcli.score(tmp_path, table, where="day > '2024-01-01'").mmd2 == pytest.approx(0, abs=1e-12)
    with pytest.raises(InputError, match="also hold deleted rows"):
        stored(tmp_path / "place=c")


def test_delta_column_added_later(stored, tmp_path):
    write_deltalake(tmp_path, NEW)
    write_deltalake(tmp_path, pa.table({"x": [5.0], "s": ["a"]}), mode="append", schema_mode="merge")
    assert rows(stored(tmp_path)) == [(1, None), (2, None), (3, None), (4, None), (5, "a")]


def test_delta_column_mapping_in_the_same_order_every_time(stored, tmp_path):
    for i in range(5):
        table = pa.table({"x": [2.0 * i, 2.0 * i + 1], "s": ["a", "b"]})
        mapping = {"delta.columnMapping.mode": "name"}
        write_deltalake(tmp_path, table, mode="append", partition_by=["s"], configuration=mapping)
    assert "x" not in pq.read_schema(next(tmp_path.rglob("part*.parquet"))).names
    found = stored(tmp_path)
    assert rows(found) == list(zip(range(10), "ab" * 5, strict=True))
    assert found == stored(tmp_path) == stored(tmp_path)


def test_delta_deletion_vectors(stored, tmp_path):
    """The library writes none, so this one is laid out as the protocol has it."""
    write_deltalake(tmp_path, NEW, configuration={"delta.enableDeletionVectors": "true"})
    actions = map(json.loads, next(tmp_path.glob("_delta_log/*.json")).read_text().splitlines())
    added = next(action["add"] for action in actions if "add" in action)
    bitmap = struct.pack("<I", 1681511377) + BitMap64([0, 2]).serialize()
    file = tmp_path / "deleted.bin"
    file.write_bytes(struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap)))
    vector = {
        "storageType": "p",
        "pathOrInlineDv": file.as_uri(),
        "offset": 1,
        "sizeInBytes": len(bitmap),
        "cardinality": 2,
    }
    commit(
        tmp_path,
        {"remove": {"path": added["path"], "dataChange": True}},
        {"add": added | {"deletionVector": vector}},
    )
    assert stored(tmp_path) == {"x": [2, 4]}


def test_delta_feature_that_is_not_known(stored, tmp_path):
    write_deltalake(tmp_path, NEW)
    features = {"readerFeatures": ["futureThing"], "writerFeatures": ["futureThing"]}
    commit(tmp_path, {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}})
    with pytest.raises(InputError, match="futureThing"):
        stored(tmp_path)


def test_iceberg_metadata_files_and_the_hint(store, catalog, stored):
    folder = Path(store("iceberg", OLD))
    earlier = Path(catalog.load_table("db.t").metadata_location.removeprefix("file://"))
    catalog.load_table("db.t").overwrite(NEW)
    assert stored(earlier) == OLD.to_pydict()
    shutil.copy(earlier, folder / "metadata" / "00002-failed.metadata.json")
    with pytest.raises(InputError, match="which metadata file is current"):
        stored(folder)
    (folder / "metadata" / "version-hint.text").write_text("00002-failed\n")
    assert stored(folder) == OLD.to_pydict()


def test_iceberg_hint_that_lags(store, catalog, stored):
    folder = Path(store("iceberg", OLD))
    (folder / "metadata" / "version-hint.text").write_text("1\n")
    catalog.load_table("db.t").overwrite(NEW)
    assert stored(folder) == NEW.to_pydict()


@pytest.mark.parametrize("appends", [0, 3])
def test_iceberg_table_that_was_dropped_and_made_again(store, catalog, stored, appends):
    store("iceberg", OLD)
    for _ in range(appends):
        catalog.load_table("db.t").append(OLD)
    catalog.drop_table("db.t")
    assert stored(store("iceberg", NEW)) == NEW.to_pydict()


def test_iceberg_columns_go_by_number(store, catalog, stored):
    folder = store("iceberg", pa.table({"x": [1.0, 2], "y": [3.0, 4]}))
    table = catalog.load_table("db.t")
    table.update_schema().rename_column("x", "z").delete_column("y").commit()
    table.update_schema().add_column("y", DoubleType()).commit()
    table.append(pa.table({"z": [5.0], "y": [6.0]}))
    found = stored(folder)
    assert (list(found), rows(found)) == (["z", "y"], [(1, None), (2, None), (5, 6)])


def test_iceberg_partitions(catalog, stored):
    given = pa.table({"x": [1.0, 2, 3], "place": ["a b/é", None, "c"]})
    table = catalog.create_table("db.t", given.schema)
    table.update_spec().add_identity("place").commit()
    table.append(given)
    assert rows(stored(table.location())) == rows(given.to_pydict())


def add_deletes(table, content, deletes, **fields):
    """The library writes no delete files, so one is entered as it enters a data file."""
    path = f"{table.location()}/data/deletes.parquet"
    pq.write_table(deletes, path.removeprefix("file://"))
    file = DataFile.from_args(
        content=content,
        file_path=path,
        file_format=FileFormat.PARQUET,
        partition=Record(),
        record_count=len(deletes),
        file_size_in_bytes=Path(path.removeprefix("file://")).stat().st_size,
        **fields,
    )
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        append.append_data_file(file)


def test_iceberg_position_deletes(store, catalog, stored, tmp_path):
    folder, table = store("iceberg", NEW), catalog.load_table("db.t")
    (task,) = table.scan().plan_files()
    add_deletes(
        table,
        DataFileContent.POSITION_DELETES,
        pa.table({"file_path": [task.file.file_path] * 2, "pos": [0, 2]}),
    )
    assert stored(folder) == {"x": [2, 4]}
    assert stored(shutil.move(folder, tmp_path / "moved")) == {"x": [2, 4]}


def test_iceberg_equality_deletes_are_refused(store, catalog, stored):
    folder = store("iceberg", NEW)
    add_deletes(catalog.load_table("db.t"), DataFileContent.EQUALITY_DELETES, NEW[:1], equality_ids=[1])
    with pytest.raises(InputError, match=r"equality deletes.* Compact the table"):
        stored(folder)


@pytest.mark.slow
def test_in_an_object_store(overwritten, stored, s3):
    from pyarrow import fs

    bucket, path = fs.FileSystem.from_uri(s3(overwritten.name))
    bucket.create_dir("exports")
    for file in filter(Path.is_file, overwritten.rglob("*")):
        with bucket.open_output_stream(f"{path}/{file.relative_to(overwritten)}", compression=None) as stream:
            stream.write(file.read_bytes())
    shutil.rmtree(overwritten)
    assert stored(s3(overwritten.name)) == NEW.to_pydict()
    with pytest.raises(InputError, match="also hold deleted rows"):
        stored(s3(f"{overwritten.name}/**/*.parquet"))
