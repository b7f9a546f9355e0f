import numpy as np
import pandas as pd
import pytest

from mmdcli.errors import InputError
from mmdcli.sources.options import Sizes

TIMES = pd.date_range("2024-12-20", periods=4_000, freq="10min", tz="America/New_York")
TABLE = pd.DataFrame({"t": TIMES, "x": np.arange(4_000) + 0.5}).sample(frac=1, random_state=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
@pytest.mark.parametrize(
    ("unit", "pattern"),
    [("hour", "%Y-%m-%dT%H"), ("day", "%Y-%m-%d"), ("week", "%G-W%V"), ("month", "%Y-%m")],
)
def test_calendar_periods_agree_with_pandas(read, save, name, unit, pattern):
    dataset = read(save(name, TABLE), by=f"t:{unit}").datasets[0]
    expected = TABLE.groupby(TABLE.t.dt.strftime(pattern)).x.agg(["size", "max"])
    found = [(name, period.rows, period.profile.high[0]) for name, period in dataset.periods.items()]
    assert found == list(expected.itertuples())
    assert dataset.frame().periods.counts() == expected["size"].to_dict()


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_unix_times_are_cut_in_utc(read, save, name, unit):
    table = TABLE.assign(t=TABLE.t.dt.as_unit(unit).astype("int64"))
    periods = read(save(name, table), by="t:day").datasets[0].periods
    expected = TABLE.t.dt.tz_convert("UTC").dt.strftime("%Y-%m-%d").value_counts()
    assert {day: period.rows for day, period in periods.items()} == expected.to_dict()


@pytest.mark.parametrize("kind", ["int8", "int16", "uint16", "int32", "float32"])
def test_small_numbers_of_any_width_are_not_times(read, save, kind):
    with pytest.raises(InputError, match="is not a date"):
        read(save("a.parquet", TABLE.assign(t=(TABLE.x % 100).astype(kind))), by="t:day")


def test_period_samples_are_bounded_and_independent_of_blocks(read, save, small_blocks):
    table = TABLE.assign(p=np.where(TABLE.x < 100, 10, np.where(TABLE.x < 1_000, 9, -1)))
    whole = read(table, by="p", sizes=Sizes()).datasets[0].periods
    dataset = read(save("a.parquet", table, row_group_size=300), by="p").datasets[0]
    assert [(name, len(p.sample)) for name, p in dataset.periods.items()] == [
        ("-1", 256),
        ("9", 256),
        ("10", 100),
    ]
    for name, period in dataset.periods.items():
        assert period.sample.index.tolist() == whole[name].sample.index[:256].tolist()
    assert dataset.summary.sample.index.tolist() == read(table).datasets[0].summary.sample.index.tolist()


def test_files_keep_the_order_given_and_natural_order_within_a_folder_or_glob(read, save):
    def periods(*data):
        found = read(*data, by="file", together=True).datasets[0].periods
        return [(name, period.rows - 1) for name, period in found.items()]

    files = [save(f"2024-{n}.csv", {"x": [0.5] * n + [1]}) for n in (10, 2, 9)]
    assert periods(*files) == [(f"2024-{n}.csv", n) for n in (10, 2, 9)]
    for together in (files[0].parent, files[0].parent / "*.csv"):
        assert periods(together) == [(f"2024-{n}.csv", n) for n in (2, 9, 10)]
    assert [n for _, n in periods(files[0], files[0].parent / "2024-?.csv")] == [10, 2, 9]


def test_columns_that_only_tell_the_period_are_left_out(read):
    table = TABLE[TABLE.t.dt.year == 2025].assign(
        year=2025,
        day=lambda rows: rows.t.dt.tz_convert("UTC").dt.day,
        batch=lambda rows: rows.t.dt.day_of_year + 100,
        run=lambda rows: rows.t.dt.day_name(),
        version=3,
    )
    inputs = read(table, by="t:day")
    assert inputs.schema.names == ("x", "version")
    assert {c.name for c in inputs.ignored if "tells the period" in c.reason} == {
        "year",
        "day",
        "batch",
        "run",
    }
    assert "batch" in read(table, by="t:day", columns=("x", "batch")).schema.names
    later = read(table, like=inputs, by="t:day")
    assert later.schema == inputs.schema and not later.mismatches


def test_rows_with_no_period_are_reported(read, save):
    inputs = read(save("a.csv", "t,x\n2024/1/5,1\n,2\n2024/1/6 9:30,3\n"), by="t:day")
    assert list(inputs.datasets[0].periods) == ["2024-01-05", "2024-01-06"]
    assert "1 row(s) have no t" in inputs.warnings[0]


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("x", "limit of 2,000 periods"),
        ("t:year", "hour, day, week, month"),
        ("tt:day", "Did you mean 't'"),
        ("x:day", "column x: .* is not a date"),
        ("us:day", "'01/02/2024' is not a date with the year first"),
        ("none", "none is empty"),
    ],
)
def test_bad_periods_are_refused(read, by, message):
    with pytest.raises(InputError, match=message):
        read(TABLE.assign(us="01/02/2024", none=None), by=by)
