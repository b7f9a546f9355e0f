import datetime
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import mmdcli
from mmdcli.errors import InputError
from mmdcli.stats.summary import MAX_LABELS

RNG = np.random.default_rng(0)
X = RNG.normal(size=200)


def reasons(inputs):
    return {column.name: column.reason for column in inputs.ignored}


@pytest.fixture(params=["a.csv", "a.parquet"])
def file(request, save):
    return lambda columns, side="": save(side + request.param, columns)


@pytest.mark.parametrize(
    "kind", ["int8", "uint8", "int16", "uint32", "int64", "uint64", "float16", "float32", "float64"]
)
def test_every_width_is_a_number(read, save, columns, kind):
    values = pa.array(np.array([1, 0, 100], kind), mask=np.array([False, True, False]))
    assert columns(read(save("a.parquet", {"x": values}))) == {"x": [1, None, 100]}


def test_decimals_and_nullable_integers(read, file, columns):
    table = {"d": [Decimal("0.10"), None, Decimal("1234.57")], "n": pd.array([1, 2, None], "Int64")}
    assert columns(read(file(table))) == {"d": [0.1, None, 1234.57], "n": [1, 2, None]}


def test_real_parquet_and_its_csv_copy_are_the_same(read, save, columns, sample_data):
    parquet = sample_data / "flights_january.parquet"
    a, b = read(parquet), read(save("a.csv", pd.read_parquet(parquet)))
    assert (a.schema, a.ignored) == (b.schema, b.ignored)
    assert columns(a.datasets[0].summary.sample) == columns(b.datasets[0].summary.sample)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("kind", ["float16", "float32"])
def test_a_narrow_float_ties_with_its_csv_copy(read, save, columns, order, kind):
    table = {"x": np.array([0.1, 0.7, 0.3] * 20, kind)}
    first, second = [save("a.parquet", table), save("a.csv", "x\n" + "0.1\n0.7\n0.3\n" * 20)][::order]
    a, b = read(first, second).datasets
    assert columns(a) == columns(b)
    saved = read(first)
    assert columns(read(second, like=saved)) == columns(saved)


def test_the_first_block_does_not_fix_the_type(read, save, columns):
    inputs = read(save("a.csv", "x,y\n" + "1,\n" * 1_100_000 + "2.5,word\n"))
    profile = inputs.datasets[0].summary.profile
    assert (inputs.schema.numeric, profile.high[0], profile.labels) == (("x",), 2.5, ({"word": 1},))


def test_numbers_at_first_and_then_text_are_labels(read, save, small_blocks):
    inputs = read(save("a.csv", "x\n" + "1\n" * 2_000 + "a\nb\n" * 2_000))
    assert inputs.datasets[0].summary.profile.labels == ({"1": 2_000, "a": 2_000, "b": 2_000},)


def test_a_stray_word_is_missing_and_reported(read, file, columns):
    path = file({"x": ["1", "oops", "3", "4"], "y": [1, 2, 3, 4]})
    inputs = read(path)
    assert columns(inputs)["x"] == [1, None, 3, 4]
    assert all(
        part in inputs.warnings[0] for part in (str(path), "column x", "'oops'", "--na", "--categorical")
    )
    assert read(path, na=("oops",)).warnings == ()
    assert columns(read(path, categorical=("x",)))["x"] == ["1", "oops", "3", "4"]


def test_missing_values_and_infinities_are_counted(read, save):
    inputs = read(
        save("a.csv", "x,y\n" + "".join(f"{x},1\n" for x in ["", "NA", "null", "NaN", "inf", "-Inf", 2, 3]))
    )
    profile = inputs.datasets[0].summary.profile
    assert (profile.missing[0], profile.infinite[0], profile.low[0], profile.high[0]) == (4, 2, 2, 3)
    (warning,) = inputs.warnings
    assert "NaN counts as missing, in x (1)" in warning


def test_extreme_values_keep_every_digit(read, file, columns):
    table = {"near": (1e9 + X).tolist(), "tiny": (1e-12 * X).tolist(), "huge": (1e200 * X).tolist()}
    assert columns(read(file(table))) == table


def test_categories_go_by_label_not_code(read, save, columns):
    a = pd.DataFrame({"c": pd.Categorical(["x", "y"], ["x", "y"]), "n": pd.Categorical([7, 8])})
    b = pd.DataFrame({"c": pd.Categorical(["x", "y"], ["z", "y", "x"]), "n": [7.0, 8.0]})
    for dataset in read(a, save("b.parquet", b), save("b.csv", b)).datasets:
        assert columns(dataset) == {"c": ["x", "y"], "n": ["7", "8"]}


@pytest.mark.parametrize("words", ["True False", "TRUE FALSE", "yes no", "Y N", "t f", "1 0"])
def test_booleans_match_across_spellings(read, save, columns, words):
    typed, written = (
        save("a.parquet", {"b": [True, False, None]}),
        save("a.csv", {"b": [*words.split(), "NA"]}),
    )
    for first, second in [(typed, written), (written, typed)]:
        inputs = read(first, second)
        assert columns(inputs.datasets[0]) == columns(inputs.datasets[1])
        assert len(set(columns(inputs)["b"])) == 3
        assert columns(read(second, like=read(first))) == columns(read(first))


def test_na_is_a_label_only_among_country_codes(read, file, columns):
    inputs = read(file({"country": ["NA", "US", None], "sex": ["NA", "male", "female"]}))
    assert columns(inputs) == {"country": ["NA", "US", None], "sex": [None, "male", "female"]}
    only = file({"country": ["NA", "NA"], "sex": ["male", "male"]}, "b")
    assert columns(read(only, like=inputs))["country"] == ["NA", "NA"]


def test_a_padded_code_on_one_side_makes_both_labels(read, file, columns):
    inputs = read(file({"code": ["007", "7", "120"]}), file({"code": [7, 120]}, "b"))
    assert [columns(data)["code"] for data in inputs.datasets] == [["007", "7", "120"], ["7", "120"]]
    assert columns(read(file({"code": [7, 120]}, "b"), like=inputs))["code"] == ["7", "120"]


def test_thousands_of_labels_are_bounded(read):
    codes = RNG.integers(13_000, size=40_000)
    inputs = read(pa.table({"c": [f"c{code}" for code in codes], "x": codes / 7}))
    assert len(inputs.datasets[0].summary.profile.labels[0]) == MAX_LABELS


LEFT_OUT = {
    "n": (np.arange(500, 700), "identifier"),
    "shuffled": (RNG.permutation(200), "identifier"),
    "order_id": (RNG.choice(10**9, 200, replace=False), "identifier"),
    "token": ([str(uuid.UUID(bytes=RNG.bytes(16))) for _ in X], "identifier"),
    "note": ([f"the parcel came {i % 150} days late" for i in range(200)], "free text"),
    "when": (pd.date_range("2024-01-01", periods=200, freq="h", tz="Europe/Oslo"), "dates"),
    "day": ([datetime.date(2024, 1, 1 + i % 3) for i in range(200)], "dates"),
}


@pytest.mark.parametrize("name", LEFT_OUT)
def test_ids_dates_and_free_text_are_left_out_unless_asked_for(read, file, columns, name):
    values, reason = LEFT_OUT[name]
    path = file({name: values, "x": X})
    inputs = read(path, path)
    assert inputs.schema.names == ("x",) and reason in reasons(inputs)[name] and not inputs.mismatches
    assert len(set(columns(read(path, columns=(name, "x")))[name])) == len(set(values))
    assert read(path, categorical=(name + "*",)).schema.categorical == (name,)
    assert read(file({name: values}, "only")).schema.names == (name,)


@pytest.mark.parametrize("date", ["31/01/2024", "1/31/24 5:00 PM", "31.01.2024", "Jan 31, 2024", "12:30:00"])
def test_dates_in_other_spellings_are_left_out(read, save, date):
    assert list(reasons(read(save("a.csv", {"t": [date] * 3, "x": X[:3]})))) == ["t"]


def test_dates_that_are_asked_for_are_seconds(read, file, columns):
    when = pd.to_datetime(["1970-01-01 01:00:01+01:00", "1970-01-02 01:00:00+01:00"])
    assert columns(read(file({"t": when}))) == {"t": [1, 86_400]}


def test_unique_measurements_and_tiny_tables_are_kept(read, file):
    cents = np.sort(RNG.choice(10**7, 200, replace=False))
    assert not read(file({"cents": cents, "x": X})).ignored
    assert not read(file({"id": range(10), "name": list("abcdefghij")})).ignored


def test_a_tiny_batch_does_not_bring_ids_back(read, file):
    table = pd.DataFrame({name: LEFT_OUT[name][0] for name in ("n", "token")} | {"x": X})
    assert read(file(table), file(table[:3], "b")).schema.names == ("x",)


@pytest.mark.parametrize("name", ["n", "token"])
def test_ids_that_collapse_are_compared(read, file, name):
    values = LEFT_OUT[name][0]
    inputs = read(file({name: values, "x": X}), file({name: [values[0]] * 200, "x": X}, "b"))
    assert name in inputs.schema.names


@pytest.mark.parametrize("name", ["n", "token", "when"])
def test_a_left_out_column_that_goes_missing_is_drift(file, name):
    before, after = file({name: LEFT_OUT[name][0], "x": X}), file({name: [None] * 200, "x": X}, "b")
    (finding,) = (one for one in mmdcli.compare(before, after, permutations=19).findings if not one.echo)
    assert finding.drift and finding.columns == (name,) and (finding.expected, finding.observed) == (0, 1)


def test_text_that_is_unique_only_at_first_is_kept(read, file, small_blocks):
    inputs = read(file({"c": [f"v{i}" for i in range(1_100)] + ["same"] * 3_000, "x": [0.5] * 4_100}))
    assert inputs.datasets[0].summary.profile.labels[0]["same"] == 3_000


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.large_list(pa.int16()), pa.list_(pa.float64(), 2)]
)
def test_lists_of_one_length_are_a_vector(read, save, columns, kind):
    rows = [[1, 2], None, [3, 4]]
    table = pa.table({"e": pa.array(rows, kind), "x": [1, 2, 3]})
    for data in read(table, save("a.csv", table), save("b.csv", pd.DataFrame({"e": rows, "x": 1}))).datasets:
        assert columns(data)["e"] == rows


def test_other_nested_types_are_left_out(read, save):
    table = {"s": [{"a": 1}] * 2, "tags": [["a"], ["b"]], "ragged": [[1], [1, 2]], "x": [1, 2]}
    inputs = read(save("a.parquet", table))
    assert reasons(inputs) == {
        "s": "an object: its fields are columns of their own",
        "tags": "a nested type",
        "ragged": "lists of different lengths",
    }


def test_list_items_count_towards_the_column_limit(read):
    with pytest.raises(InputError, match="limit is 20,000"):
        read(pa.table({"e": [[0.0] * 20_001] * 2}))


@pytest.mark.parametrize("values", [[1.5, 2.5], ["a", "b"], [[1.0, 2.0], [3.0, 4.0]]])
def test_an_empty_column_takes_the_other_sides_kind(read, save, columns, values):
    full, empty = save("a.parquet", {"c": values, "x": [1, 2]}), save("b.csv", "c,x\n,1\n,2\n")
    for inputs in (read(full, empty), read(empty, like=read(full))):
        assert inputs.schema == read(full).schema and columns(inputs)["c"] == [None, None]


def test_constant_and_empty_columns_stay(read, file, columns):
    table = {"empty": [None] * 50, "same": [3] * 50, "word": ["a"] * 50}
    assert columns(read(file(table), file(table, "b"))) == table


@pytest.mark.parametrize(
    ("before", "after"),
    [([1, 2], ["a", "b"]), (["a", "b"], [1, 2]), ([[1, 2]] * 2, [[1, 2, 3]] * 2), ([[1, 2]] * 2, [1, 2])],
)
def test_two_kinds_are_a_mismatch_and_the_rest_is_kept(read, file, before, after):
    a, b = file({"c": before, "x": [1, 2]}), file({"c": after, "x": [1, 2]}, "b")
    for inputs in (read(a, b), read(b, like=read(a))):
        (finding,) = inputs.mismatches
        assert (finding.topic, finding.columns, finding.drift) == ("schema", ("c",), True)
        assert inputs.schema.names == ("x",)


def test_a_column_on_one_side_is_a_mismatch(read, file):
    a, b = file({"old": [1, 2], "x": [1, 2]}), file({"x": [1, 2], "new": [1, 2]}, "b")
    for inputs in (read(a, b), read(b, like=read(a))):
        assert [finding.columns for finding in inputs.mismatches] == [("old", "new"), ("old",), ("new",)]
        assert inputs.schema.names == ("x",)
    with pytest.raises(InputError, match="share no column"):
        read(a, file({"z": [1, 2]}, "c"))
    with pytest.raises(InputError, match=r"no column is left.*x: numbers in"):
        read(file({"x": [1, 2]}), file({"x": ["a", "b"]}, "c"))


def test_against_a_saved_baseline_extra_ids_are_a_mismatch_and_excluded_columns_are_none(read, file):
    current = file({name: values for name, (values, _) in LEFT_OUT.items()} | {"x": X, "month": [4] * 200})
    inputs = read(current, like=read(pa.table({"x": X})), exclude=("month",))
    assert inputs.schema.names == ("x",) and [m.columns[0] for m in inputs.mismatches] == list(LEFT_OUT)


def test_columns_match_by_name_whatever_their_order_case_and_spaces(read, save, columns):
    inputs = read(save("a.csv", "Size,b,B\n1,2,3\n1,2,3\n"), save("b.csv", "B, SIZE ,b\n6,4,5\n6,4,5\n"))
    assert columns(inputs) == {"Size": [4, 4], "b": [5, 5], "B": [6, 6]}


def test_a_pandas_index_is_left_out_with_a_notice(read, save):
    frame = pd.DataFrame({"x": [1.5, 2.5, 3.5]}, index=[5, 1, 9])
    written = save("a.csv", frame, index=True)
    inputs = read(written, save("a.parquet", frame), pd.read_csv(written), frame)
    assert inputs.schema.names == ("x",) and not inputs.mismatches
    assert set(reasons(inputs)) == {"(column 1)", "__index_level_0__", "Unnamed: 0"}


def test_awkward_names_and_labels_stay_text(read, file, columns):
    words = ["price[usd]", "<b>", "a|b", 'say "hi"', "two\nlines", "\x1b[31m", "a.b", "a;b"]
    table = dict.fromkeys(words, words)
    assert columns(read(file(table))) == table


def test_names_win_over_globs(read):
    table = pa.table({name: [1, 2] for name in ("price[usd]", "priceu", "f1", "f2", "other")})
    assert read(table, columns=("price[usd]", "f*"), exclude=("F2",)).schema.names == ("price[usd]", "f1")
    assert read(table, categorical=("f?",)).schema.categorical == ("f1", "f2")


@pytest.mark.parametrize("flag", ["columns", "exclude", "categorical"])
def test_a_pattern_that_matches_nothing_gets_a_suggestion(read, flag):
    with pytest.raises(InputError, match=f"--{flag}: no column matches 'prise'. Did you mean 'price'"):
        read(pa.table({"price": [1, 2]}), **{flag: ("prise",)})
