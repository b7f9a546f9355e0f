"""JSON Lines, Arrow and NumPy files, and columns whose type changes on the way."""

import bz2
import json
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmdcli
from mmdcli.errors import InputError
from mmdcli.sources.batched import spooled
from mmdcli.sources.widening import from_python


def lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def in_batches(*batches):
    table = spooled("t", (pa.record_batch({"x": from_python(values)}) for values in batches))
    return [v for batch in table.read(None, [0], 7, set()) for v in batch.columns[0].to_pylist()]


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        (1, 2.5, [1.0, 2.5]),
        (None, "a", [None, "a"]),
        (7, "seven", ["7", "seven"]),
        (1.5, True, ["1.5", "true"]),
        (2**70, 1, [str(2**70), "1"]),
        (date(2024, 1, 2), 3, ["2024-01-02", "3"]),
        (date(2024, 1, 2), datetime(2024, 1, 2, 5), [datetime(2024, 1, 2), datetime(2024, 1, 2, 5)]),
        (Decimal("123.5"), Decimal("0.125"), [Decimal("123.5"), Decimal("0.125")]),
        (Decimal("0.1"), Decimal("Infinity"), [0.1, float("inf")]),
        ("a", b"\xff", ["a", "ff"]),
        ([1], [None, 0.5], [[1.0], [None, 0.5]]),
        ([1, 2], "none", ["[1, 2]", "none"]),
        ({"a": 1}, {"b": [2]}, [{"a": 1, "b": None}, {"a": None, "b": [2]}]),
        ({}, {"a": {"b": 1}}, [{"a": None}, {"a": {"b": 1}}]),
        (3, {"a": 1}, ["3", '{"a": 1}']),
    ],
)
def test_two_types_meet_alike_within_a_batch_and_across_two(early, late, expected):
    assert (
        in_batches([early, None, late])
        == in_batches([early, None], [late])
        == [expected[0], None, expected[1]]
    )


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=5,
)


@given(st.lists(st.lists(VALUES, min_size=1, max_size=4), min_size=1, max_size=4))
def test_no_value_is_lost_or_made_up(batches):
    assert [v is None for v in in_batches(*batches)] == [v is None for values in batches for v in values]


def test_json_types_and_keys_that_change_after_the_first_megabyte(stored, tmp_path):
    early = [{"n": i, "code": i % 3, "user": {"age": 30}, "pad": "." * 2_000} for i in range(600)]
    late = {"n": 0.5, "code": "none", "user": {"age": 31.5, "plan": "a"}, "new": True}
    found = stored(lines(tmp_path / "t.jsonl", [*early, late]))
    assert found["n"] == [*range(600), 0.5]
    assert found["code"] == ["0", "1", "2"] * 200 + ["none"]
    assert found["new"] == [None] * 600 + [True]


def test_json_strings_stay_as_they_were_written(stored, tmp_path):
    written = ["2024-01-31T23:00:00-05:00", "2024-02-01"]
    assert stored(lines(tmp_path / "t.jsonl", [{"t": t} for t in written])) == {"t": written}


def test_json_as_loose_writers_leave_it(stored, tmp_path):
    path = tmp_path / "t.ndjson"
    path.write_bytes(
        b'\xef\xbb\xbf\r\n { "x": Infinity, "s": "\\ud83d"}\r\n\r\n{}\r\n{"x": 1, "s": "\xe2\x80\xa8"}'
    )
    assert stored(path) == {"x": [float("inf"), None, 1], "s": ["?", None, "\u2028"]}


def test_json_is_known_by_its_content_under_any_compression(stored, tmp_path):
    text = b'{"x": 1}\n{"x": 2}\n'
    (tmp_path / "a").write_bytes(bz2.compress(text))
    with pa.output_stream(tmp_path / "b", compression="zstd") as stream:
        stream.write(text)
    assert stored(tmp_path / "a") == stored(tmp_path / "b") == {"x": [1, 2]}


def test_a_csv_header_that_begins_with_a_brace_is_not_json(stored, tmp_path):
    (tmp_path / "t.csv").write_text("{a},b\nu,v\nw,x\n")
    assert list(stored(tmp_path / "t.csv")) == ["{a}", "b"]


def test_json_parts_may_each_lack_a_key(stored, tmp_path):
    lines(tmp_path / "part-1.json", [{"x": 1}, {"x": 2}])
    lines(tmp_path / "part-2.json", [{"y": "a", "x": 0.5}])
    assert stored(tmp_path) == {"x": [1, 2, 0.5], "y": [None, None, "a"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"x": 1}\n\n{"x": \n{"x": 3}\n', "line 3 is not valid JSON"),
        ('{"x": 1}\n{"x": 2}\n{"x"', "line 3 is not valid JSON"),
        ('{"x": 1}\nnull\n', "line 2 is not a JSON object"),
        ('[{"x": 1}, {"x": 2}]', r"jq -c '\.\[\]'"),
        ('[\n  {\n    "x": 1\n  }\n]\n', r"jq -c '\.\[\]'"),
    ],
)
def test_bad_json_is_named(stored, tmp_path, text, message):
    (tmp_path / "t").write_text(text)
    with pytest.raises(InputError, match=message):
        stored(tmp_path / "t")


def test_arrow_columns_come_in_the_order_asked_for(store):
    rows = pa.table({"a": [1.0, 2, 3], "b": ["x", "y", "x"], "c": [30.0, 10, 20]})
    turned = rows.select(["c", "b", "a"])
    assert mmdcli.score(rows, store("arrow", turned), columns="a,c").mmd2 == pytest.approx(0, abs=1e-12)


def test_an_arrow_stream_may_change_its_dictionary(stored, tmp_path):
    batches = [
        pa.record_batch({"s": pa.array(words).dictionary_encode()}) for words in (["a", "b"], ["c", "a"])
    ]
    with pa.ipc.new_stream(tmp_path / "t", batches[0].schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    assert stored(tmp_path / "t") == {"s": ["a", "b", "c", "a"]}


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f8", ">f8", "<f4", ">f4", "<f2", ">i2", "u1"])
def test_npy_matrices_equal_the_array(tmp_path, order, dtype):
    rng = np.random.default_rng(0)
    a, b = (np.array(20 * rng.random((50, 3)), dtype, order=order) for _ in range(2))
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", b)
    expected = mmdcli.score(a, b).mmd2
    assert mmdcli.score(tmp_path / "a.npy", tmp_path / "b.npy").mmd2 == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("order", "CF")
def test_npy_longer_than_one_read(tmp_path, order):
    matrix = np.asarray(np.arange(1_200_000, dtype=float).reshape(-1, 4), order=order)
    np.save(tmp_path / "a.npy", matrix)
    late = mmdcli.score(tmp_path / "a.npy", matrix[-50:], where=f"column_3 > {matrix[-51, 3]}")
    assert late.mmd2 == pytest.approx(0, abs=1e-12)


def test_npy_times_and_one_dimension(stored, tmp_path):
    np.save(tmp_path / "t.npy", np.array(["2024-01-31T05", "NaT"], "datetime64[ns]"))
    assert stored(tmp_path / "t.npy") == {"column_0": [datetime(2024, 1, 31, 5), None]}


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.array([{}, {}]), "pickled"), (np.zeros((2, 2, 2)), "shape"), (np.zeros(3, complex), "real values")],
)
def test_npy_that_is_no_table(stored, tmp_path, array, message):
    np.save(tmp_path / "t.npy", array)
    with pytest.raises(InputError, match=message):
        stored(tmp_path / "t.npy")


def test_json_objects_become_dotted_columns_across_parts(tmp_path):
    ages = np.random.default_rng(0).integers(20, 60, 200).tolist()
    for name, shift in (("old", 0), ("new", 20)):
        (tmp_path / name).mkdir()
        lines(tmp_path / name / "1.jsonl", [{"x": age % 7} for age in ages[:50]])
        lines(tmp_path / name / "2.jsonl", [{"x": age % 7, "user": {"age": age + shift}} for age in ages])
    result = mmdcli.compare(tmp_path / "old", tmp_path / "new", permutations=99).to_dict()
    assert [column["name"] for column in result["columns"] if column["drift"]] == ["user.age"]
