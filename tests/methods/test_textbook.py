from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import mmdcli
from mmdcli.api.reading import load
from mmdcli.columns.dataset import Dataset
from mmdcli.methods import linear
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.run import measure, settled
from mmdcli.options import resolve
from mmdcli.report.sentences import sentences
from mmdcli.sources.execution.runner import ThreadRunner
from mmdcli.stats.frame import Frame


def held(columns):
    frame = columns if isinstance(columns, Frame) else Frame.of(columns)
    return Dataset.held("table", frame, 0)


def run(a, b, method_run=measure, **options):
    a, b = (side if isinstance(side, Dataset) else held(side) for side in (a, b))
    method = resolve("test", {"method": "exact", **options}).pick(MethodOptions)
    statistic, p_value, warnings, _ = method_run(Problem(a, b), method)
    return statistic, p_value, list(sentences(warnings))


def clouds(rows=200, shift=0.0, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, 2)), rng.normal(shift, size=(rows, 2))


@pytest.fixture(scope="module")
def flights(sample_data):
    settings = resolve("test", {})
    return (
        load([sample_data / "flights_january.parquet"], settings, ThreadRunner(settings.threads))
        .datasets[0]
        .frame()
    )


@pytest.mark.parametrize("method", ["exact", "linear"])
@pytest.mark.parametrize("scale", ["none", "standard", "rank"])
def test_level_on_real_columns(flights, method, scale, assert_level):
    rng, p_values = np.random.default_rng(0), []
    for seed in range(100):
        rows = rng.choice(len(flights), 100, replace=False)
        a, b = flights.take(np.sort(rows[:60])), flights.take(np.sort(rows[60:]))
        more = {"permutations": 99} if method == "exact" else {}
        p_values.append(run(a, b, method=method, scale=scale, seed=seed, **more)[1])
    assert_level(p_values)


@pytest.mark.parametrize("method", ["exact", "linear"])
@pytest.mark.parametrize("kernel", ["gaussian", "energy"])
@pytest.mark.parametrize(("unit", "offset"), [(1e200, 0), (1e-12, 0), (1, 1e9)])
def test_units_change_no_verdict(method, kernel, unit, offset):
    x, y = clouds(shift=0.25)
    x[:9, 0] = np.nan

    def outcome(unit, offset):
        sides = ({"a": v[:, 0] * unit + offset, "c": np.where(v[:, 1] > 0, "up", "down")} for v in (x, y))
        statistic, p, _ = run(*sides, method=method, kernel=kernel)
        return statistic.mmd2, statistic.bandwidth[0] / unit, p

    assert outcome(unit, offset) == pytest.approx(outcome(1, 0), rel=1e-4)


def test_a_bandwidth_is_in_the_tables_units():
    x, y = clouds(shift=0.5)
    huge = mmdcli.score(x * 1e200, y * 1e200, bandwidth=2e200)
    assert huge.bandwidth == (2e200,)
    assert huge.mmd2 == pytest.approx(mmdcli.score(x, y, bandwidth=2).mmd2)


@pytest.mark.parametrize("method", ["exact", "linear"])
@pytest.mark.parametrize("scale", ["none", "standard", "rank"])
def test_constant_columns(method, scale):
    table = {"a": [0.1] * 40, "empty": [np.nan] * 40, "c": ["x"] * 40}
    statistic, p, warnings = run(table, table, method=method, scale=scale)
    assert (statistic.mmd2, p, warnings) == (pytest.approx(0, abs=1e-15), 1, [])
    for change in ({"a": [0.2] * 40}, {"a": [np.nan] * 40}, {"c": ["y"] * 40}):
        assert run(table, table | change, method=method, scale=scale)[1] < 0.01


@pytest.mark.parametrize("method", ["exact", "linear", "nystrom"])
def test_a_column_that_swamps_the_others_is_named(method):
    a, b = ({"small": v[:, 0], "price": 1_000 * v[:, 1]} for v in clouds())
    (warning,) = run(a, b, method=method)[2]
    assert warning.startswith("price makes up over 99%")
    assert run(a, b, method=method, scale="standard")[2] == []


@pytest.mark.parametrize(("bandwidth", "words"), [(1e-9, "far below"), (1e5, "far above")])
def test_a_blind_bandwidth_is_pointed_out(bandwidth, words):
    assert words in run(*({"v": v} for v in clouds()), bandwidth=bandwidth)[2][0]


def test_groups_reach_the_permutations():
    groups = np.repeat(np.arange(10, dtype=np.uint64), 20)
    a, b = (replace(Frame.of({"v": v[groups]}), groups=groups) for v in clouds(10))
    assert run(a, b, group="g")[1] > 0.05
    assert run(replace(a, groups=None), replace(b, groups=None))[1] == 0.001
    with pytest.raises(mmdcli.InputError, match="--group"):
        run(a, b, method="linear", group="g")


def test_auto_names_the_method_that_it_chose():
    x, y = clouds(600, shift=0.5)
    exact, approximate = mmdcli.score(x, y), mmdcli.score(np.tile(x, (51, 1)), np.tile(y, (51, 1)))
    assert (exact.method, approximate.method) == ("exact", "nystrom")
    assert approximate.mmd2 == pytest.approx(exact.mmd2, rel=0.05)
    assert approximate.mmd2_stderr < 0.01 * exact.mmd2


def test_auto_leaves_exact_sooner_on_a_wide_table():
    def chosen(width):
        table = replace(held({"v": np.zeros((2, width))}).summary, rows=20_000)
        return settled([table, table], MethodOptions(method="auto"), test=False).method

    assert (chosen(5), chosen(400)) == ("exact", "nystrom")


def test_exact_refuses_an_absurd_size():
    table = {"a": np.arange(150_000.0)}
    with pytest.raises(mmdcli.InputError, match=r"at most 200,000 rows in all, not 300,000.*auto"):
        run(table, table)


def test_linear_says_when_it_cannot_reject_or_leaves_rows_out():
    x, y = clouds(50, shift=9)
    _, p, warnings = run({"v": x[:6]}, {"v": y}, method="linear")
    assert p > 0.1
    assert "6 random rows of each (of 6 and 50)" in warnings[0]
    assert "too few" in warnings[1]


def test_linear_draws_from_the_whole_of_a_large_sorted_input():
    def streamed(values):
        data = held({"a": np.sort(values)})
        summary = replace(data.summary, sample=data.summary.sample.take(slice(500)))
        return replace(data, summary=summary, parts=(lambda: iter([data.frame()]),))

    cramped = partial(linear.measure, held_cells=4_000)
    x = np.random.default_rng(0).normal(size=10_000)
    tail_moved = np.where(x > 0.5, x + 1, x)
    statistic, p, warnings = run(streamed(x), streamed(tail_moved), cramped, method="linear", bandwidth=0.5)
    exact = mmdcli.score(x[:4_000, None], tail_moved[:4_000, None], bandwidth=0.5)
    assert statistic.mmd2 == pytest.approx(exact.mmd2, abs=0.035)
    assert p < 0.001
    assert "4,000 random rows" in warnings[0]


def test_progress_reaches_the_total():
    calls = []
    run(*({"v": v} for v in clouds(600)), permutations=1_100, progress=lambda *call: calls.append(call))
    assert calls == sorted(calls)
    assert len(calls) > 2
    assert calls[-1] == ("Comparing", 1_200, 1_200)


@pytest.mark.slow
def test_score_reports_how_to_repeat_it(sample_data):
    files = sample_data / "flights_january_rest.csv", sample_data / "flights_july.csv"
    result = mmdcli.score(*files, scale="rank", kernel="imq", threads=1)
    assert result.mmd == pytest.approx(result.mmd2**0.5)
    assert result.rows == (2_000, 2_000)
    assert mmdcli.score(*files, **result.settings).to_dict() == result.to_dict()
    assert mmdcli.score(*files[::-1], **result.settings).mmd2 == pytest.approx(result.mmd2)


def test_mmd_of_a_negative_estimate_is_zero():
    x, _ = clouds()
    result = mmdcli.score(x, x, estimator="unbiased")
    assert result.mmd2 < result.mmd == 0


def test_energy_score_times_bandwidth_is_the_energy_distance():
    x, y = clouds(shift=1)
    result = mmdcli.score(x, y, kernel="energy")
    expected = 2 * cdist(x, y).mean() - cdist(x, x).mean() - cdist(y, y).mean()
    assert result.mmd2 * result.bandwidth[0] == pytest.approx(expected)


@pytest.mark.parametrize("command", [mmdcli.score, mmdcli.select_bandwidth])
def test_a_column_on_one_side_is_left_out_with_a_warning(command):
    a, b = (pd.DataFrame(v, columns=["p", "q"]) for v in clouds())
    result = command(a.assign(extra=a.p * 2), b)
    assert [column.name for column in result.ignored] == ["extra"]
    assert "extra" in result.warnings[0]
    assert result.bandwidth == command(a, b).bandwidth


def test_score_of_three_inputs_is_a_matrix():
    x, y = clouds(shift=1)
    assert mmdcli.score(x, y, x, bandwidth=1).matrix[0][1] == pytest.approx(
        mmdcli.score(x, y, bandwidth=1).mmd2
    )


@pytest.mark.parametrize("command", [mmdcli.score, mmdcli.select_bandwidth])
def test_a_saved_baseline_is_refused(command, tmp_path):
    x, y = clouds()
    mmdcli.build_refset(x).save(tmp_path / "x.refset")
    with pytest.raises(mmdcli.InputError, match="saved baseline"):
        command(tmp_path / "x.refset", y)


def test_score_needs_a_second_input():
    with pytest.raises(mmdcli.InputError, match="two or more inputs"):
        mmdcli.score(clouds()[0])
