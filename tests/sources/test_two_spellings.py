"""The same values, as two tools write them, are no drift; and what only looks like that is."""

import json
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import mmdcli

ROWS = 300
X = np.random.default_rng(0).normal(size=ROWS).round(6)
SHARES = np.random.default_rng(1).integers(1, 1_000, ROWS)
UUIDS = [uuid.UUID(bytes=np.random.default_rng([3, i]).bytes(16)) for i in range(ROWS)]
HOURS = pd.date_range("2024-01-01", periods=ROWS, freq="h", tz="UTC")


def table(**columns):
    return pa.table({"x": X, **columns})


def blamed(baseline, current):
    result = mmdcli.compare(baseline, current, permutations=199)
    names = {finding.columns[0] for finding in result.findings if finding.columns}
    assert result.drift == bool(names)
    return names


@pytest.fixture(params=["table", "refset"])
def baseline(request):
    return (
        (lambda rows: rows) if request.param == "table" else lambda rows: mmdcli.build_refset(rows, size=50)
    )


@pytest.mark.slow
@pytest.mark.parametrize("swapped", [False, True])
def test_percentages_and_their_fractions(baseline, swapped):
    written = table(share=[f"{n / 10}%" for n in SHARES])
    for plain, expected in [(SHARES / 1_000, set()), (SHARES / 10, set()), (SHARES / 2_000, {"share"})]:
        first, second = [written, table(share=plain)][:: -1 if swapped else 1]
        assert blamed(baseline(first), second) == expected


def test_a_workbook_s_percentages_are_copies_of_its_csv_export(store, tmp_path):
    path = tmp_path / "export.csv"
    table(share=[f"{n / 10}%".replace(".", ",") for n in SHARES]).to_pandas().to_csv(
        path, sep=";", decimal=",", index=False
    )
    assert mmdcli.compare(store("xlsx", table(share=SHARES / 1_000)), path, permutations=19).overlap == 1


def test_json_lines_that_leaves_out_null_keys(store, baseline):
    empty = table(note=pa.nulls(ROWS, pa.string()), rare=[1.5] + [None] * (ROWS - 1))
    without = store("jsonl", table())
    assert blamed(baseline(empty), without) == set()
    assert blamed(baseline(table(y=X[::-1])), without) == {"y"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "moments", [HOURS, HOURS + pd.Timedelta("30min"), pd.date_range("2024-01-01", periods=ROWS, tz="UTC")]
)
def test_the_same_instants_in_another_zone(baseline, moments):
    utc, india = (
        table(at=moments.tz_convert(zone).map(pd.Timestamp.isoformat)) for zone in ("UTC", "+05:30")
    )
    assert blamed(baseline(utc), india) == blamed(baseline(india), utc) == set()


def test_a_coarser_resolution_in_another_zone(baseline):
    exact = HOURS + pd.to_timedelta(SHARES, "s")
    assert blamed(baseline(table(at=exact)), table(at=HOURS.tz_convert("+05:30"))) == {"at"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["card", "card_id"])
@pytest.mark.parametrize("spelled", [int, str])
@pytest.mark.parametrize("first", [4 * 10**15, 9 * 10**17])
def test_ids_that_a_spreadsheet_rounded(baseline, name, spelled, first):
    old, new = np.random.default_rng(2).integers(first, first + 10**14, (2, ROWS)).tolist()
    step = 10 ** (len(str(first)) - 15)
    saved = baseline(table(**{name: list(map(spelled, old))}))
    assert blamed(saved, table(**{name: list(map(spelled, new))})) == set()
    assert blamed(saved, table(**{name: [spelled(n - n % step) for n in old]})) == {name}
    assert blamed(saved, table(**{name: [float(n - n % step) for n in old]})) == {name}


def test_large_measurements_may_be_written_with_15_digits():
    sizes = 4e15 + 1e13 * X[::-1] + SHARES
    assert blamed(table(size=sizes), table(size=[float(f"{size:.15g}") for size in sizes])) == set()


@pytest.mark.parametrize("different", [3, ROWS])
@pytest.mark.parametrize("spelled", [str, lambda value: value.hex])
def test_a_refset_of_uuids_with_or_without_dashes(different, spelled):
    """Earlier releases saved this type without them."""
    values = UUIDS[:different] * (ROWS // different)
    saved = mmdcli.build_refset(table(token=list(map(spelled, values))), size=50)
    assert blamed(saved, table(token=pa.array([value.bytes for value in values], pa.uuid()))) == set()


@pytest.mark.parametrize("kind", ["arrow", None])
def test_arrow_s_other_layouts(store, kind):
    lists, days = [[n % 3, 0.5] for n in SHARES], SHARES.tolist()
    plain = table(
        n=SHARES % 4, s=[f"s{n % 3}" for n in SHARES], v=lists, wait=pd.to_timedelta(SHARES + 395, "D")
    )
    other = table(
        n=pc.run_end_encode(plain["n"]),
        s=pc.run_end_encode(plain["s"]),
        v=pa.array(lists, pa.list_view(pa.float64())),
        wait=pa.array([(13, n, 0) for n in days], pa.month_day_nano_interval()),
    )
    result = mmdcli.compare(plain, store(kind, other) if kind else other, permutations=19)
    assert (result.findings, result.overlap) == ((), 1)


def test_json_integers_beyond_64_bits(stored, tmp_path):
    numbers = [1, 2**63 + 1, 2**64 + 1, -(2**63) - 1]
    (path := tmp_path / "t.jsonl").write_text(
        "".join(json.dumps({"n": n, "in": [n]}) + "\n" for n in numbers)
    )
    assert stored(path) == {"n": list(map(str, numbers)), "in": [[str(n)] for n in numbers]}


@pytest.mark.parametrize("line", ["// exported today", "# exported today", "```json"])
def test_json_lines_under_a_comment_is_not_read_as_csv(stored, tmp_path, line):
    (path := tmp_path / "t.jsonl").write_text(f"{line}\n" + '{"a":1,"b":2}\n' * 9)
    with pytest.raises(mmdcli.InputError, match="line 1 is not valid JSON"):
        stored(path)


def test_json_objects_with_keys_of_their_own_stay_narrow(stored, tmp_path):
    rows = [{"votes": {f"user{i}": 1}} for i in range(3_000)]
    (path := tmp_path / "t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert list(map(json.loads, stored(path)["votes"])) == [row["votes"] for row in rows]


def test_postgres_types_equal_their_copy_text(postgres, tmp_path):
    import psycopg

    query = """select n % 17 as x, int4range(n % 3, 5) as ints, daterange('2024-01-01', null) as days,
    make_interval(0, n % 30, 0, n % 3, -n % 2) as wait, decode('0a0' || n % 3, 'hex') as raw,
    array[make_date(2024, 1, 1 + n % 3)] as dates, array[[n % 2 = 0], [null::bool]] as flags,
    array['NULL', null, 'a b'] as words, (n % 2)::bit(3) as bits, (n % 3)::money as cost,
    point(n % 2, 1) as place from generate_series(1, 300) n"""
    with (
        psycopg.connect(postgres) as connection,
        connection.cursor().copy(f"copy ({query}) to stdout csv header") as copy,
    ):
        (path := tmp_path / "copy.csv").write_bytes(b"".join(copy))
    assert blamed(path, f"{postgres}#{query}") == set()


def test_durations_as_json_writes_them(tmp_path):
    rows = pd.DataFrame({"x": X, "took": pd.to_timedelta(SHARES * 211, "s")})
    for name, table in (("same", rows), ("longer", rows.assign(took=rows.took * 60))):
        table.to_json(tmp_path / f"{name}.jsonl", orient="records", lines=True, date_format="iso")
    assert blamed(rows, tmp_path / "same.jsonl") == set()
    assert blamed(rows, tmp_path / "longer.jsonl") == {"took"}
