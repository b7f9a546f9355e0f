"""Every source gives the result that the same rows give in Parquet."""

import io
import json
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import mmdcli
from mmdcli.errors import InputError

FILES = ["jsonl", "jsonl.gz", "arrow", "arrows", "feather", "npy", "xlsx"]
SOURCES = ["jsonl", "arrow", "npy", "xlsx", "db", "duckdb", "postgres", "delta", "iceberg"]
ROWS = 240


def table(kind, seed, shift=0.0):
    """With every kind of value that the source can hold."""
    rng = np.random.default_rng(seed)
    hours = np.sort(rng.integers(0, 24 * 6, ROWS)).tolist()
    columns = {
        "x": (rng.normal(size=ROWS) + shift).round(6),
        "count": rng.poisson(3, ROWS),
        "flag": rng.random(ROWS) < 0.3,
        "label": rng.choice(["red", "green", 'blü "e"'], ROWS).tolist(),
        "day": [date(2024, 1, 1) + timedelta(hours=h) for h in hours],
        "clock": pa.array([datetime(2024, 1, 1) + timedelta(hours=h) for h in hours], pa.timestamp("us")),
    }
    if kind != "npy":
        times = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=h) for h in hours]
        columns |= {
            "price": pa.array(
                [Decimal(n) / 100 for n in rng.integers(1, 9999, ROWS).tolist()], pa.decimal128(9, 2)
            ),
            "zoned": pa.array(times, pa.timestamp("us", "UTC")),
            "vector": rng.normal(size=(ROWS, 3)).round(4).tolist(),
            "late": [None] * 100 + rng.integers(0, 5, ROWS - 100).tolist(),
        }
        gaps = {name: (rng.random(ROWS) < 0.1) & (np.arange(ROWS) > 0) for name in columns}
        typed = pa.table(columns)
        columns = {
            n: pa.array(
                [None if gone else v for v, gone in zip(typed[n].to_pylist(), gaps[n], strict=True)],
                typed[n].type,
            )
            for n in columns
        }
    return pa.table(columns)


def outcome(result, *names):
    """All of it but the inputs' names. JSON Lines puts a column where it first meets it."""
    text = json.dumps(result.to_dict())
    for i, name in enumerate(names):
        text = text.replace(json.dumps(name)[1:-1], f"input {i}")
    return json.loads(text)


def shown(location):
    return "postgresql://" + location.partition("@")[2] if location.startswith("postgresql:") else location


@pytest.mark.slow
@pytest.mark.parametrize("kind", SOURCES)
def test_either_side_with_filters_and_periods(store, kind):
    old, new = table(kind, 1), table(kind, 2, shift=1.0)
    own = store(kind, old, "old"), store(kind, new, "new")
    parquet = store("parquet", old, "old"), store("parquet", new, "new")

    def results(a, b):
        where = "flag and day >= '2024-01-02' or label = 'red'"
        by = "clock:day" if kind == "npy" else "zoned:day"
        saved = mmdcli.build_refset(a, size=20, by=by)
        found = [
            mmdcli.compare(a, b, permutations=99),
            mmdcli.score(a, b, where=where, scale="standard"),
            mmdcli.score(a, by="day:day", scale="standard"),
            mmdcli.compare(saved, b, permutations=99),
        ]
        return [outcome(result, shown(a), shown(b)) for result in found]

    expected = results(*parquet)
    assert expected[0]["drift"] and expected[0]["columns"][0]["name"] == "x"
    assert len(expected[2]["names"]) == 6
    assert results(*own) == expected
    mixed = mmdcli.compare(parquet[0], own[1], permutations=99)
    assert outcome(mixed, parquet[0], shown(own[1])) == expected[0]


@pytest.mark.parametrize("kind", FILES)
def test_standard_input(store, stored, monkeypatch, kind):
    path, mark, part = store(kind, table(kind, 1)).partition("#")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(path).read_bytes())))
    assert stored(f"-{mark}{part}") == stored(path)
    assert stored(path)["x"] == table(kind, 1)["x"].to_pylist()


@pytest.mark.parametrize("kind", ["db", "duckdb"])
def test_a_database_is_not_read_from_a_pipe(store, stored, monkeypatch, kind):
    path = Path(store(kind, pa.table({"x": [1, 2]})).partition("#")[0])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    with pytest.raises(InputError, match="only as a local file"):
        stored("-#t")


@pytest.mark.parametrize("kind", [*FILES, "db", "duckdb"])
def test_folders_and_globs(store, stored, tmp_path, kind):
    for month in (1, 2):
        location = store(kind, pa.table({"x": [month + 0.5, 0.25]}), f"all/month={month}/part{month}")
    part = "".join(location.partition("#")[1:])
    expected = {"x": [1.5, 0.25, 2.5, 0.25], "month": ["1", "1", "2", "2"]}
    assert stored(f"{tmp_path}/all{part}") == stored(f"{tmp_path}/all/*/*.{kind}{part}") == expected
    assert len(mmdcli.score(f"{tmp_path}/all{part}", by="file").to_dict()["names"]) == 2


@pytest.mark.parametrize("kind", ["jsonl", "arrow", "xlsx", "db", "duckdb", "postgres", "delta"])
def test_no_rows_is_an_error(store, kind):
    empty = store(kind, pa.table({"x": pa.array([], pa.float64())}))
    with pytest.raises(InputError, match="0 rows"):
        mmdcli.compare(empty, empty)


@pytest.mark.parametrize("kind", ["jsonl.gz", "arrow", "arrows", "npy", "xlsx", "db", "duckdb"])
def test_a_file_that_is_cut_short_is_an_error(store, stored, kind):
    location = store(kind, table(kind, 1))
    path = Path(location.partition("#")[0])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])
    with pytest.raises(InputError, match=path.name):
        stored(location)


@pytest.mark.parametrize(
    ("kind", "module"),
    [("xlsx", "openpyxl"), ("duckdb", "duckdb"), ("delta", "deltalake"), ("iceberg", "pyiceberg")],
)
def test_a_missing_extra_gives_the_command(store, stored, monkeypatch, kind, module):
    location = store(kind, pa.table({"x": [1.5, 2.5]}))
    for name in [name for name in sys.modules if name.partition(".")[0] == module]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match=f'pip install "{module}"'):
        stored(location)


def test_files_that_lie_beside_the_tables_are_still_passed_over(store, stored, warned, tmp_path):
    store("parquet", pa.table({"x": [1.5, 2.5]}), "export/rows")
    for kind in ("npy", "xlsx", "db", "jsonl", "arrow"):
        store(kind, pa.table({"other": [1, 2]}), "export/beside")
    (tmp_path / "export" / "manifest.json").write_text('{"rows": 2}')
    assert stored(tmp_path / "export") == {"x": [1.5, 2.5]}
    store("feather", pa.table({"x": [1.5, 2.5]}), "export/rows")
    warnings = warned(tmp_path / "export")
    assert "skipped 4 file(s) not named as tables" in warnings
    assert "skipped 3 file(s) with other columns" in warnings


def test_parts_of_several_formats(store, stored, tmp_path):
    for i, kind in enumerate(["jsonl", "parquet", "arrow"]):
        store(kind, pa.table({"x": [i + 0.5]}), f"export/part-{i}")
    assert stored(tmp_path / "export") == {"x": [0.5, 1.5, 2.5]}


def test_a_path_that_exists_wins_over_the_mark(store, stored, tmp_path):
    store("db", pa.table({"x": [1, 2]}), "a")
    (tmp_path / "a.db#t").write_text("y\n3\n4\n")
    assert list(stored(f"{tmp_path}/a.db#t")) == ["y"]
    assert stored(store("db", pa.table({"z": [5, 6]}), "no#1/b#2")) == {"z": [5, 6]}


def test_the_mark_is_refused_where_it_means_nothing(store, stored):
    with pytest.raises(InputError, match="holds one table"):
        stored(store("parquet", pa.table({"x": [1, 2]})) + "#t")
