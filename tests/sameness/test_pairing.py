"""Rows paired by --key: exact counts, the patterns that are named, and what two sources may spell apart."""

import json
import sqlite3
from contextlib import closing
from decimal import Decimal
from importlib.resources import files

import duckdb
import jsonschema
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mmdcli
from mmdcli.columns.load import load
from mmdcli.columns.pairing.passes import pair_rows
from mmdcli.errors import InputError
from mmdcli.report import render
from mmdcli.sources.execution.runner import ThreadRunner
from mmdcli.sources.options import ReadOptions, Sizes

ROWS = 600


def orders(rows=ROWS):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "total": rng.gamma(2, 30, rows).round(2),
            "at": pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 94e6, rows), "s"),
            "area": rng.choice(["north", "south", "west"], rows),
            "note": [f"Parcel {word} left at the door" for word in rng.integers(10**6, size=rows)],
        }
    )


OLD = orders()


def compare(old, new, **options):
    return mmdcli.compare(old, new, **{"key": "id", "same_within": 0, "permutations": 19} | options)


def paired(old, new, key=("id",), sizes=Sizes(), threads=1):  # noqa: B008
    sides = load([old, new], ReadOptions(), ThreadRunner(threads), sizes=sizes).stored
    return pair_rows(sides, key, sides[0].source.columns)


def summer(at):
    return at + pd.to_timedelta(4 + at.dt.month.between(4, 10), "h")


FAULTS = {
    "these are other rows' values": OLD.assign(id=np.roll(OLD.id, 1)),
    "at: 600 of 600 paired rows differ, all 5 hours later;": OLD.assign(at=OLD["at"] + pd.Timedelta(hours=5)),
    "all off by hours": OLD.assign(at=summer(OLD["at"])),
    "all cut to whole days": OLD.assign(at=OLD["at"].dt.floor("D")),
    "all rounded down to whole numbers, only where area is north": OLD.assign(
        total=OLD.total.where(OLD.area != "north", np.floor(OLD.total))
    ),
    "all rounded to 1 decimal;": OLD.assign(total=OLD.total.round(1)),
    "all multiplied by 100;": OLD.assign(total=OLD.total * 100),
    "all 3 lower": OLD.assign(total=OLD.total - 3),
    "all now missing, only where total is from 10": OLD.assign(total=OLD.total.where(OLD.total < 100)),
    "all replaced by one value": OLD.assign(total=0.0),
    "all changed in their case": OLD.assign(note=OLD.note.str.upper()),
    "all changed in their outer spaces": OLD.assign(area=OLD.area.str.ljust(8)),
    "all cut to 20 characters": OLD.assign(note=OLD.note.str[:20]),
    "no partner in the current table, only where at is from 2023-01": OLD[OLD["at"].dt.year != 2023],
    "no partner in the baseline, only where id is from 600 to 699": pd.concat(
        [OLD, OLD[:100].assign(id=np.arange(600, 700))]
    ),
}


@pytest.mark.parametrize("said", FAULTS)
def test_a_broken_copy_is_different_and_the_reason_names_the_cause(said):
    result = compare(OLD, FAULTS[said].sample(frac=1, random_state=0, ignore_index=True), same_within=0.1)
    assert (result.sameness, result.drift) == ("different", True) and said in result.reason


@pytest.mark.slow
def test_changes_with_nothing_in_common_get_no_pattern_and_no_place():
    rng = np.random.default_rng(1)
    for rows in (1, 3, 5, 10, 40, 300) * 3:
        changed = np.isin(OLD.id, rng.choice(ROWS, rows, replace=False))
        found = paired(OLD, OLD.assign(total=OLD.total + changed * rng.normal(size=ROWS))).columns["total"]
        assert (found.rows, found.pattern, found.where) == (rows, None, None)


@pytest.mark.slow
def test_the_margin_holds_the_rows_that_are_lost_added_or_changed():
    new = OLD[10:].assign(total=lambda t: t.total + (t.id >= 580))
    within = compare(OLD, new, same_within=0.05)
    assert (within.sameness, within.drift, within.passed) == ("same", False, True)
    assert within.to_dict()["paired"] | {"columns": within.to_dict()["paired"]["columns"][:1]} == {
        **{"key": ["id"], "rows": 590, "only_baseline": 10, "only_current": 0, "changed": 20},
        "columns": [{"name": "total", "changed": 20}],
    }
    assert compare(OLD, new, same_within=0.049).sameness == "different"
    assert compare(OLD, new, same_within=0.02, tolerance={"total": 0.05}).sameness == "same"
    assert compare(OLD, new, same_within=0.1, tolerance={"total": 0.01}).sameness == "different"
    assert compare(OLD, new, same_within=0.02, exclude="total").sameness == "same"


def test_without_a_margin_pairs_inform_and_do_not_decide():
    result = compare(OLD, FAULTS["these are other rows' values"], same_within=None)
    assert result.passed and result.paired.changed == ROWS
    assert "other rows' values" in result.findings[0].message and not result.findings[0].drift
    apart = compare(OLD[:300], OLD[300:], same_within=None)
    assert apart.paired.rows == 0 and not [one for one in apart.findings if one.kind == "paired"]


def test_equal_rows_are_the_same_however_few_but_not_with_a_lost_column_or_a_repeated_key():
    assert compare(OLD[:5], OLD[:5][::-1]).sameness == "same"
    assert compare(OLD, OLD.drop(columns="note")).sameness == "different"
    assert compare(*[pd.concat([OLD, OLD[:1]])] * 2).sameness == "different"


def test_a_margin_of_0_needs_pairs():
    for old, options in ((OLD, {"key": None}), (mmdcli.build_refset(OLD, size=8), {})):
        with pytest.raises(InputError, match="needs two tables and a --key"):
            compare(old, OLD, **options)


CELLS = st.tuples(
    st.integers(0, 12) | st.none(), st.sampled_from(["a", "", None]), st.sampled_from([0.5, -0.5, 2.0, None])
)
SCHEMA = pa.schema({"id": pa.int64(), "part": pa.string(), "x": pa.float64(), "fixed": pa.int8()})


@pytest.mark.slow
@settings(max_examples=25)
@given(
    *[st.lists(CELLS, min_size=2, max_size=30, unique_by=lambda row: row[:2])] * 2,
    st.sampled_from([8, 10**6]),
)
def test_the_counts_are_those_of_a_dictionary_in_any_memory(old, new, budget):
    tables = [pa.table([*zip(*rows, strict=True), [1] * len(rows)], SCHEMA) for rows in (old, new)]
    found = paired(*tables, ("id", "part"), Sizes(block=7, key_bytes=budget), threads=2)
    before, after = ({row[:2]: row[2] for row in rows} for rows in (old, new))
    shared = before.keys() & after.keys()
    assert (found.rows, found.lost.rows, found.added.rows) == (
        len(shared),
        len(old) - len(shared),
        len(new) - len(shared),
    )
    assert found.changed == found.columns["x"].rows == sum(before[key] != after[key] for key in shared)


def test_rows_that_share_a_key_pair_once_each():
    old, new = (pa.table({"id": ids, "x": [1.5] * len(ids)}) for ids in ([1, 1, 1, 2, 3], [1, 2, 2, 3]))
    found = paired(old, new)
    assert (found.rows, found.lost.rows, found.added.rows, found.changed) == (3, 2, 1, 0)
    crowd = pa.table({"id": [1] * 200, "x": np.arange(200.0)})
    assert paired(crowd, new, sizes=Sizes(block=8)) is None


@pytest.mark.slow
def test_the_answer_is_the_same_on_disk_and_agrees_with_duckdb():
    old = orders(5_000)
    new = old[old.id % 7 > 0].assign(total=lambda t: t.total.where(t.area != "west", t.total.round()))
    found = paired(old, new)
    assert paired(old, new[::-1], sizes=Sizes(block=500, key_bytes=20_000), threads=3) == found
    query = "select count(*) from old join new using (id) where old.total is distinct from new.total"
    assert (found.changed, found.lost.rows) == (duckdb.sql(query).fetchall()[0][0], len(old) - len(new))


def stored(tmp_path, side, value):
    """Two rows with this value. A string is the cell of a CSV file."""
    if isinstance(value, str):
        quoted = '"' + value.replace('"', '""') + '"'
        (path := tmp_path / f"{side}.csv").write_text(f"id,k,v\n1,0.5,{quoted}\n2,1.5,{quoted}\n")
        return path
    return pa.table({"id": [1, 2], "k": [0.5, 1.5], "v": pa.concat_arrays([value, value])})


def one(value, kind=None):
    return pa.array([value], kind)


LONG, NOON = "x" * 400, 1_700_000_000
EQUAL = [
    (one(7), "7.0"),
    (one(0.1, pa.float32()), one(0.1)),
    (one(0.1, pa.float32()), "0.1"),
    (one(0.1 + 0.2), "0.3"),
    (one(1 / 7), "0.1428571"),
    (one(-0.0), one(0)),
    (one(1e200 / 3), "3.33333333333333e+199"),
    (one([1 / 3, 0.1], pa.list_(pa.float32())), one([1 / 3, 0.1])),
    (one(np.nan), one(None, pa.float64())),
    (one(2**63 - 1), str(2**63 - 1)),
    (one(Decimal("12345678901234567890.1200")), "12345678901234567890.12"),
    (one(Decimal("1.10")), one(1.1)),
    (one(True), "t"),
    (one(True), one(1)),
    (one(None, pa.string()), "NULL"),
    (one(""), ""),
    (one("N/A"), "N/A"),
    (one(None, pa.string()), "NA"),
    (one("007"), "007"),
    (one("a").dictionary_encode(), one("a", pa.large_string())),
    (one(NOON, pa.timestamp("s", "UTC")), "2023-11-15 03:43:20+05:30"),
    (one(NOON * 10**9 + 120, pa.timestamp("ns")), "2023-11-14T22:13:20.00000012"),
    (one(NOON * 10**9 + 120, pa.timestamp("ns")), "2023/11/14 22:13:20.000000120"),
    (one(19_000, pa.date32()), "8 Jan 2022"),
    (one(253_402_300_799 * 10**6, pa.timestamp("us")), "9999-12-31 23:59:59"),
    (one([0.1, 2], pa.list_(pa.float32())), "[0.1, 2.0]"),
    (one({"a": 1, "b": ["x"], "c": None}), '{"b": ["x"], "a": 1}'),
]
UNEQUAL = [
    (one(2**53 + 1), one(2**53)),
    (one(2**53 + 1), one(2.0**53)),
    ("4111111111111111", "4111111111111110"),
    ("12345678901234567891", "12345678901234567892"),
    ("1.00000000000000000001", "1.00000000000000000002"),
    ("12345678901234.56", "12345678901234.57"),
    (one(123_456_789), one(123_456_789.0, pa.float32())),
    (one(Decimal("123456789.12345678")), one(Decimal("123456789.12345679"))),
    (one(12345678901234.56), one(12345678901234.57)),
    (one('{"a": 12345678901234567890.12}'), one('{"a": 12345678901234567890.13}')),
    (one("None"), one(None, pa.date32())),
    (one("NULL"), one(None, pa.int8())),
    (one(1e-12), one(0.0)),
    (one(1 / 7), "0.143"),
    (one(np.inf), one(None, pa.float64())),
    (one(np.inf), one(1e308)),
    ("007", one(7)),
    ("+4917", one(4917)),
    ("$12", "€12"),
    (one("1.10"), "1.1"),
    (one(""), one(None, pa.string())),
    (one("N/A"), one(None, pa.string())),
    (one("NA"), ""),
    (one("a "), "a"),
    (one("é"), one("Ã©")),
    (one(f"{LONG}1{LONG}"), one(f"{LONG}2{LONG}")),
    (one(NOON * 10**9 + 1, pa.timestamp("ns")), one(NOON, pa.timestamp("s"))),
    (one(NOON, pa.timestamp("s", "UTC")), "2023-11-14 22:13:20+05:30"),
    ("01/02/2024", "02/01/2024"),
    (one([1.0, 2.0]), one([2.0, 1.0])),
    (one([1.0, None]), one([2.0, None])),
    (one([], pa.list_(pa.int8())), one(None, pa.list_(pa.int8()))),
    (one(["a", "b"]), one(["a,b"])),
    (one([2**53 + 1]), one([2**53])),
    (one({"a": {"b": [1]}}), one({"a": {"b": [2]}})),
    (one(b"\xff\x00"), one(b"\xff\x01")),
]


@pytest.mark.slow
@pytest.mark.parametrize(("old", "new", "changed"), [(*p, 0) for p in EQUAL] + [(*p, 2) for p in UNEQUAL])
def test_cells_are_equal_only_within_what_their_types_hold(tmp_path, old, new, changed):
    sides = stored(tmp_path, "old", old), stored(tmp_path, "new", new)
    assert paired(*sides).changed == paired(*sides[::-1]).changed == changed


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.db#t", "t.duckdb#t", "t.xlsx"])
def test_a_faithful_copy_in_another_source_is_the_same(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    old = OLD[:200].assign(share=np.arange(200) / 7, paid=lambda t: t.total > 50)
    old = old.assign(area=old.area.where(old.id % 9 > 0), total=old.total.where(old.id % 11 > 0))
    old.to_parquet("t.parquet")
    copy = old[::-1]
    if name == "t.csv":
        copy.to_csv(name, index=False, sep=";", decimal=",")
    elif name == "t.jsonl":
        copy.to_json(name, orient="records", lines=True, date_format="iso")
    elif name == "t.xlsx":
        copy.to_excel(name, index=False)
    elif name == "t.db#t":
        with closing(sqlite3.connect("t.db")) as database:
            copy.to_sql("t", database, index=False)
    else:
        with duckdb.connect("t.duckdb") as database:
            database.execute("create table t as from copy")
    result = compare("t.parquet", name)
    assert (result.sameness, result.paired.changed) == ("same", 0), result.reason


@pytest.mark.slow
def test_no_cell_of_a_pair_is_shown_under_hide_rows():
    old = OLD.assign(id=[f"Xyzzy{i:04}" for i in OLD.id], area=OLD.area + "Xyzzy", note=OLD.note + "Xyzzy")
    new = old[20:].assign(note=lambda t: t.note.where(t.area != "westXyzzy", "Xyzzy"))
    schema = json.loads((files("mmdcli.report") / "result.schema.json").read_text())
    for hide in (False, True):
        result = compare(old, new, hide_rows=hide)
        jsonschema.validate(json.loads(render(result, "json")), schema)
        assert "area" in result.reason
        for name in ("table", "json", "markdown", "html", "junit"):
            assert ("Xyzzy" in render(result, name)) != hide, name


@pytest.mark.slow
def test_a_cluster_gives_the_same_pairs(tmp_path):
    OLD.to_parquet(old := tmp_path / "old.parquet", row_group_size=100)
    FAULTS["all 3 lower"][5:].to_csv(new := tmp_path / "new.csv", index=False)
    local, remote = (compare(old, new, **options) for options in ({}, {"scheduler": "local", "threads": 1}))
    assert (remote.paired, remote.reason) == (local.paired, local.reason) and local.paired.changed == ROWS - 5


@pytest.mark.slow
def test_where_pairs_decide_only_samples_are_tested_and_one_changed_cell_is_still_found():
    old = pd.DataFrame({"id": np.arange(70_000), "x": np.random.default_rng(0).normal(size=70_000)})
    new = old.assign(x=old.x.where(old.id != 5, 9.0))
    exact, lenient = compare(old, new), compare(old, new, same_within=0.01)
    assert (exact.sameness, exact.paired.changed, exact.rows.current) == ("different", 1, 70_000)
    assert "random samples of 65,536" in render(exact, "json")
    assert "random samples" not in render(lenient, "json")  # there the test of all rows has a veto
