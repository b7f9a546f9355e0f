"""`compare` from end to end, on two tables and against a saved baseline."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import mmdcli

QUICK = {"permutations": 99, "threads": 1}


@pytest.fixture(scope="module")
def weather(sample_data):
    return pd.read_parquet(sample_data / "weather_winter.parquet")[["origin", "temp", "wind_gust", "precip"]]


@pytest.mark.slow
def test_the_sample_pairs(sample_data):
    january = sample_data / "flights_january.parquet"
    drifted = mmdcli.compare(january, sample_data / "flights_july.csv")
    assert (drifted.drift, drifted.p_value, drifted.method) == (True, 0.001, "fused")
    assert drifted.columns[0].name in ("dep_delay", "arr_delay", "air_time")
    assert not mmdcli.compare(january, sample_data / "flights_january_rest.csv").drift


def test_every_kind_of_data_gives_the_same_result(weather, tmp_path):
    x, y = weather[:900:2], weather[1:900:2]
    x.to_csv(tmp_path / "x.csv", index=False)
    y.to_parquet(tmp_path / "y.parquet", index=False)
    arrow = [pa.Table.from_pandas(side, preserve_index=False) for side in (x, y)]
    results = [
        mmdcli.compare(*pair, **QUICK)
        for pair in [(x, y), arrow, (tmp_path / "x.csv", tmp_path / "y.parquet")]
    ]
    assert len({(result.p_value, result.mmd2) for result in results}) == 1


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fused", "exact", "linear", "refset", "nystrom"])
def test_every_method_names_the_column_and_its_settings_repeat_the_run(method):
    x, y = np.random.default_rng(0).normal(size=(2, 600, 3))
    y[:, 1] += 1.5
    result = mmdcli.compare(x, y, method=method, seed=3)
    assert result.drift
    assert [column.drift for column in result.columns] == [True, False, False]
    assert "1" in result.columns[0].name
    assert mmdcli.compare(x, y, **result.settings).to_dict() == result.to_dict()


def test_too_few_rows_to_reach_alpha_get_a_warning():
    result = mmdcli.compare(np.array([0.0, 1, 2]), np.array([10.0, 11, 12]))
    assert not result.drift
    assert any("too few for a p-value below 0.1" in warning for warning in result.warnings)


@pytest.mark.parametrize("method", ["fused", "refset"])
@pytest.mark.parametrize(("baseline_rows", "batch_rows"), [(500, 30), (150, 3_000)])
def test_false_alarms_against_a_saved_baseline(weather, method, baseline_rows, batch_rows, assert_level):
    """A new baseline every trial, since its reference points could bias the test. Both are sorted."""
    rng, p_values = np.random.default_rng(0), []
    for seed in range(100):
        rows = weather.iloc[rng.permutation(len(weather))[: baseline_rows + batch_rows]]
        old, new = (side.sort_values("temp") for side in (rows[:baseline_rows], rows[baseline_rows:]))
        saved = mmdcli.build_refset(old, seed=seed, size=16)
        p_values.append(mmdcli.compare(saved, new, method=method, seed=seed, **QUICK).p_value)
    assert_level(p_values)
    assert_level(p_values, alpha=0.3)


@pytest.mark.slow
def test_a_saved_baseline_with_a_lost_column_still_tests_the_rest(weather):
    batch = weather[1::2].drop(columns="precip").assign(temp=lambda table: (table.temp - 32) / 1.8)
    for method in ("fused", "refset"):
        result = mmdcli.compare(mmdcli.build_refset(weather[::2]), batch, method=method, **QUICK)
        assert result.p_value == 0.01
        assert [column.name for column in result.columns if column.drift][-1] == "temp"
        assert any(finding.columns == ("precip",) and finding.drift for finding in result.findings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline_where": "temp > 30"}, "cannot be filtered"),
        ({"group": "origin"}, "not built with --group origin"),
        ({"sensitivity": 2}, "built with --by"),
    ],
)
def test_flags_that_a_saved_baseline_cannot_honour_are_errors(weather, options, message):
    with pytest.raises(mmdcli.InputError, match=message):
        mmdcli.compare(mmdcli.build_refset(weather[:200]), weather[200:400], **options)


def test_a_saved_baseline_in_second_place_is_an_error(weather):
    with pytest.raises(mmdcli.InputError, match="baseline first"):
        mmdcli.compare(weather, mmdcli.build_refset(weather[:200]))


@pytest.mark.slow
def test_a_miss_under_scale_none_says_why_and_the_cure_works(sample_data):
    pair = sample_data / "flights_january.parquet", sample_data / "flights_july.csv"
    missed = mmdcli.compare(*pair, method="refset", **QUICK)
    assert not missed.drift
    assert sum("--scale standard" in warning for warning in missed.warnings) == 1
    cured = mmdcli.compare(*pair, method="refset", scale="standard", **QUICK)
    assert (cured.drift, cured.warnings) == (True, ())


def test_drift_by_a_check_is_not_called_impossible():
    result = mmdcli.compare(np.ones(2), np.zeros(2))
    assert (result.drift, result.warnings) == (True, ())


@pytest.mark.slow
def test_what_a_saved_baseline_left_out_is_said_again(sample_data):
    saved = mmdcli.build_refset(sample_data / "flights_history.parquet", where="origin = 'JFK'", size=4)
    whole, filtered = (
        mmdcli.compare(saved, sample_data / "flights_today.csv", where=where, **QUICK)
        for where in (None, "origin = 'JFK'")
    )
    assert [column.name for column in whole.ignored] == ["time_hour"]
    assert whole.rows == filtered.rows
    assert any("rows where origin = 'JFK'" in warning for warning in whole.warnings)
    assert not any("rows where" in warning for warning in filtered.warnings)
