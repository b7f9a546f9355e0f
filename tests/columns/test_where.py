import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from mmdcli.errors import InputError
from mmdcli.sources import parquet

N = 120
T = pd.DataFrame(
    {
        "row": np.arange(N) + 0.5,
        "n": pd.array([None if i % 11 == 0 else i // 10 for i in range(N)], "Int64"),
        "f": (np.arange(N) // 20 / 10).astype(np.float32),
        "air time": np.arange(N) % 7,
        "city": np.repeat(["Bern", "O'Hare", None, "Oslo"], N // 4),
        "ok": np.arange(N) % 3 == 0,
        "t": pd.date_range("2024-01-01", periods=N, freq="6h", tz="Asia/Tokyo"),
        "d": pd.date_range("2024-01-01", periods=N).date,
    }
)
FILTERS = {
    "n = 3": T.n == 3,
    "n == '3'": T.n == 3,
    "n <> 3": T.n != 3,
    "not n < 9": T.n >= 9,
    "2 < N <= 4": (T.n > 2) & (T.n <= 4),
    "n between 2 and 4 or n is null": T.n.between(2, 4) | T.n.isna(),
    "n not in (1, 2) AND n IS NOT NULL": ~T.n.isin([1, 2]) & T.n.notna(),
    "(n > 8) & ~(ok == True)": (T.n > 8) & ~T.ok,
    "n < 2 or n > 9 and ok": (T.n < 2) | ((T.n > 9) & T.ok),
    "f = 0.1": np.arange(N) // 20 == 1,
    "f <= 0.3": np.arange(N) // 20 <= 3,
    "`air time` >= 5": T["air time"] >= 5,
    '"air time" > n': T["air time"] > T.n,
    "city = 'O''Hare'": T.city == "O'Hare",
    'city in ["Oslo", "Bern"]': T.city.isin(["Oslo", "Bern"]),
    "city != 'Oslo'": (T.city != "Oslo") & T.city.notna(),
    "city is None": T.city.isna(),
    "city < 'C'": T.city == "Bern",
    "t >= '2024-01-20'": T.t >= "2024-01-20",
    "t < '2024-01-05T00:00Z'": T.t < "2024-01-05T00:00Z",
    "d > '2024-04-01'": pd.to_datetime(T.d) > "2024-04-01",
}


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("where")
    T.to_csv(folder / "a.csv", index=False)
    T.to_parquet(folder / "a.parquet", row_group_size=10)
    return folder / "a.csv", folder / "a.parquet", T


@pytest.mark.parametrize("where", FILTERS)
def test_filters_agree_with_pandas_in_every_format(read, columns, copies, where):
    expected = T.row[pd.Series(FILTERS[where]).fillna(False).astype(bool)].tolist()
    for dataset in read(*copies, where=where, columns=("row",)).datasets:
        assert columns(dataset) == {"row": expected}


@pytest.mark.parametrize(
    ("where", "groups"),
    [("n = 3", {3}), ("not row > 20", {0, 1}), ("city = 'Bern'", {0, 1, 2}), ("t > '2024-01-30'", {11})],
)
def test_only_the_row_groups_and_columns_in_use_are_read(read, copies, monkeypatch, where, groups):
    asked, original = [], parquet.pq.ParquetFile.iter_batches

    def spy(self, rows, span, names, **options):
        asked.append((set(span), set(names)))
        return original(self, rows, span, names, **options)

    monkeypatch.setattr(parquet.pq.ParquetFile, "iter_batches", spy)
    read(copies[1], where=where, columns=("row",))
    assert asked == [(groups, {"row", where.removeprefix("not ").split()[0]})]


SPELLINGS = [
    "São Paulo",
    "Sa\u0303o Paulo",
    "São\xa0Paulo",
    "New York",
    "New\xa0York",
    "\xa0Oslo",
    " Oslo",
    "Oslo ",
]
SPELLINGS += [
    "Oslo",
    "Éze",
    "E\u0301ze",
    "OK",
    "O\u212a",
    "\u212a",
    "K",
    "TRUE",
    "true",
    "7",
    "7.0",
    "N/A",
    "Bern",
]


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)
@given(
    st.lists(st.sampled_from([*SPELLINGS, None]), min_size=1, max_size=8),
    st.sampled_from(["c = '{}'", "c != '{}'", "c < '{}'", "not c >= '{}'", "c = '{}' or c is null"]),
    st.integers(1, 3),
)
@example(["New\xa0York"], "c = '{}'", 1)
@example(["Sa\u0303o Paulo"], "c = '{}'", 1)
@example(["\xa0Oslo"], "c = '{}'", 1)
@example(["O\u212a"], "c = '{}'", 1)
def test_pruned_and_unpruned_reads_agree(read, save, columns, labels, form, group_rows):
    table = {
        "row": np.arange(len(labels) + 2) - 1.5,
        "c": pa.array([*labels, "Bern", "Bern"][::-1], pa.string()),
    }
    pruned, whole = (
        save(f"{s}.parquet", table, row_group_size=group_rows, write_statistics=s) for s in (True, False)
    )
    where = f"row < 0 or ({form.format(labels[0] or 'Oslo')})"
    kept = read(pruned, whole, where=where, columns=("row",)).datasets
    assert columns(kept[0]) == columns(kept[1])


def test_two_slices_of_one_table(read, columns):
    inputs = read(T, T, where="ok", baseline_where="city = 'Bern'", current_where="city = 'Oslo'")
    assert [columns(dataset)["row"][0] for dataset in inputs.datasets] == [0.5, 90.5]
    assert "city" in [column.name for column in inputs.ignored]
    assert read(T, like=inputs, current_where="n = 1").datasets[0].rows == 9
    with pytest.raises(InputError, match="two inputs"):
        read(T, baseline_where="ok")
    with pytest.raises(InputError, match="saved baseline"):
        read(T, like=inputs, baseline_where="ok")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("n >", "expected a column, a number.* at the end"),
        ("(n > 1", "closing bracket"),
        ("n + 1 > 2", r"at '\+ 1 > 2'"),
        ("__import__('os').getcwd()", "expected"),
        ("d > 2024-01-01", "date in quotes"),
        ("(" * 500 + "ok" + ")" * 500, "fewer levels"),
        ("cty = 'Oslo'", "Did you mean 'city'"),
        ("city = Oslo", "single quotes"),
        ("t > 'May'", "cannot filter on t"),
        ("n > 99", "0 rows that pass the filter"),
    ],
)
def test_bad_filters_are_refused(read, copies, where, message):
    for data in copies:
        with pytest.raises(InputError, match=message):
            read(data, where=where)
