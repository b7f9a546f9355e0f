"""`score --against` and --metric, against dense versions written from the definitions."""

import json
from itertools import product
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import mmdcli
from mmdcli.cli.main import run
from mmdcli.columns.dataset import Dataset
from mmdcli.methods.base import MethodOptions
from mmdcli.methods.ranking import measure_against
from mmdcli.report.formats import render, supported
from mmdcli.report.sections import ranking_axis
from mmdcli.stats.frame import Frame
from mmdcli.stats.ranking import Mixture, Yardstick
from mmdcli.stats.strips import ONE_THREAD, Tiling

SCHEMA = json.loads((Path(mmdcli.__file__).parent / "report" / "result.schema.json").read_text("utf-8"))


def clouds(*shifts, rows=150, width=4, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.normal(shift, size=(rows, width)) for shift in shifts]


def dense_mmd2(kernel, x, y):
    within = (kernel(z, z)[~np.eye(len(z), dtype=bool)].mean() for z in (x, y))
    return sum(within) - 2 * kernel(x, y).mean()


def dense_neighbours(x, y):
    x_reach, y_reach = (np.sort(cdist(z, z), axis=1)[:, 5] for z in (x, y))
    inside = cdist(y, x) <= x_reach
    return (
        inside.any(1).mean(),
        (cdist(x, y) <= y_reach).any(1).mean(),
        inside.sum(1).mean() / 5,
        inside.any(0).mean(),
    )


def gaussians(bandwidths, weights):
    rungs = list(zip(bandwidths, weights, strict=True))
    return lambda x, y: sum(weight * np.exp(-((cdist(x, y) / sigma) ** 2) / 2) for sigma, weight in rungs)


def cubic(x, y):
    return (x @ y.T / x.shape[1] + 1) ** 3


def neighbours(found):
    return found.precision, found.recall, found.density, found.coverage


def entries(result):
    return {entry.name: entry for entry in result.ranking}


@given(st.integers(6, 40), st.integers(6, 40), st.integers(3, 16), st.integers(3, 16), st.integers(1, 3))
def test_tiles_of_any_shape_give_the_dense_figures(n, m, height, width, threads):
    (x,), (y,) = clouds(0, rows=n, seed=n), clouds(0.5, rows=m, seed=100 + m)
    kernel, tiling = Mixture("gaussian", (2.0, 0.7), (0.25, 0.75)), Tiling(threads, (height, width))
    found = Yardstick(x, kernel, tiling).measure(y, tiling)
    assert found.mmd2 == pytest.approx(dense_mmd2(gaussians(kernel.bandwidths, kernel.weights), x, y))
    assert neighbours(found) == pytest.approx(dense_neighbours(x, y))


def test_the_default_is_the_reported_kernel_on_columns_scaled_by_the_real_rows():
    x, y = (z * [1, 1e3, 1e-3, 5] + 1e4 for z in clouds(0, 0.4, rows=600))
    result = mmdcli.score(y, against=x)
    kernel, scaled = gaussians(result.bandwidth, result.bandwidth_weights), (x / x.std(0), y / x.std(0))
    assert result.ranking[0].mmd2 == pytest.approx(dense_mmd2(kernel, *scaled), rel=1e-3)
    assert neighbours(result.ranking[0]) == pytest.approx(dense_neighbours(*scaled), abs=0.004)


@pytest.mark.parametrize(
    ("kernel", "estimator"), [*product(["gaussian", "laplacian", "imq"], ["biased", "unbiased"])]
)
def test_the_textbook_flags_give_the_textbook_figure(kernel, estimator):
    x, y = clouds(0, 0.4)
    flags = {"kernel": kernel, "estimator": estimator, "bandwidth": [1, 3], "scale": "none"}
    assert mmdcli.score(y, against=x, **flags).ranking[0].mmd2 == pytest.approx(
        mmdcli.score(x, y, **flags).mmd2, rel=1e-4
    )


def test_candidates_come_closest_first_and_equals_are_tied():
    real, *candidates = clouds(0, 1.0, 0.3, 0.3)
    result = mmdcli.score(*candidates, against=real)
    best, second, worst = result.ranking
    assert (worst.name, worst.tied_with, best.tied_with) == ("data 1", (), (second.name,))
    assert best.p_worse == 1 and second.p_worse > 0.05 and worst.p_worse < 1e-6
    assert "cannot be told apart" in render(result, "table")


def test_no_candidate_changes_another_by_its_values_kinds_or_place():
    real, good, wild = (pd.DataFrame(z, columns=list("abcd")).round({"d": 0}) for z in clouds(0, 0.2, 0))
    wild.loc[0, "a"], wild["b"], wild["extra"] = 1e200, wild.b.astype("float16"), "x"
    wild["d"] = [*wild.d[:-3].astype(str), "few", "odd", "words"]
    (alone,), beside = (
        mmdcli.score(good, against=real).ranking,
        mmdcli.score(wild, good, against=real, threads=3),
    )
    own = entries(beside)["data 2"]
    assert (own.mmd2, own.interval, neighbours(own)) == (alone.mmd2, alone.interval, neighbours(alone))
    assert beside.ranking[0].name == "data 1"


def test_repeated_rows_leave_the_neighbour_figures_near_one():
    rng = np.random.default_rng(0)
    real, fresh = (pd.DataFrame({"a": rng.choice(list("xyz"), 600), "b": rng.poisson(3, 600)}) for _ in "12")
    assert neighbours(mmdcli.score(fresh, against=real).ranking[0]) == pytest.approx([1] * 4, abs=0.06)


def test_a_constant_table_is_at_no_distance_from_itself():
    same = mmdcli.score(np.ones((9, 2)), np.ones((9, 2)), against=np.ones((9, 2))).ranking[1]
    assert (same.mmd2, same.p_worse, same.precision) == (pytest.approx(0, abs=1e-6), 1, 1)


def test_the_columns_and_pairs_that_are_off_are_named():
    real, fresh, broken = (pd.DataFrame(z, columns=list("abcd")) for z in clouds(0, 0, 0, rows=500))
    for table in (real, fresh):
        table["b"] = 0.8 * table.a + 0.6 * table.b
    found = entries(mmdcli.score(fresh, broken.assign(d=broken.d + 1), against=real))
    assert [off.columns for off in found["data 2"].furthest] == [("d",), ("a", "b")]
    assert not found["data 1"].furthest


@pytest.mark.slow
@pytest.mark.parametrize("shift", [0, 0.25, 0.6])
def test_intervals_cover_and_equal_generators_are_not_called_different(shift, assert_level):
    kernel, missed, p_values = Mixture.even("gaussian", (1.0,)), [], []
    truth = 2 / 3 * (1 - np.exp(-(shift**2) / 3))  # between unit normals in two dimensions
    for seed in range(200):
        real, *equal = clouds(0, shift, shift, rows=120, width=2, seed=seed)
        a, b = (Yardstick(real, kernel, ONE_THREAD).measure(y, ONE_THREAD) for y in equal)
        missed.append(not a.interval()[0] <= truth <= a.interval()[1])
        p_values.append(min(a.p_further(b, 2), b.p_further(a, 2)))
    assert np.mean(missed) <= 0.07
    assert_level(p_values)


def test_a_large_table_is_sampled_and_that_is_said():
    real, other = (Dataset.held("t", Frame.of({"v": z}), 0) for z in clouds(0, 0.5, rows=400))
    described, (entry,), warnings = measure_against(
        real, [other], "mmd", MethodOptions(method="auto"), most=100
    )
    assert (described["method"], entry["rows_used"], warnings[0].kind) == ("sample", 100, "ranking.sampled")
    _, (whole,), _ = measure_against(real, [other], "mmd", MethodOptions(method="exact"), most=100)
    assert whole["rows_used"] == 400 and entry["interval"][0] < whole["mmd2"] < entry["interval"][1]


def test_kid_is_the_published_one():
    x, y = clouds(0, 0.4)
    (entry,), expected = mmdcli.score(y, against=x, metric="kid").ranking, dense_mmd2(cubic, x, y)
    assert [mmdcli.score(x, y, metric="kid").value, entry.value, entry.mmd2] == pytest.approx([expected] * 3)


def test_kid_averages_over_subsets_of_the_larger_table():
    (x,), (y,) = clouds(0, rows=300), clouds(0.4, rows=60, seed=1)
    result = mmdcli.score(x, y, metric="kid")
    assert result.mmd2_stderr == pytest.approx(result.value_deviation / 10)
    assert 0 < abs(result.value - dense_mmd2(cubic, x, y)) < 3 * result.mmd2_stderr


def test_cmmd_is_the_published_one_on_unit_vectors():
    raw, kernel = clouds(0, 0.4), gaussians([10], [1])
    x, y = (z / np.linalg.norm(z, axis=1, keepdims=True) for z in raw)
    expected = 1_000 * (kernel(x, x).mean() + kernel(y, y).mean() - 2 * kernel(x, y).mean())
    unit, scaled = mmdcli.score(x, y, metric="cmmd"), mmdcli.score(*raw, metric="cmmd")
    (entry,) = mmdcli.score(y, against=x, metric="cmmd").ranking
    assert [unit.value, scaled.value, entry.value] == pytest.approx([expected] * 3)
    assert not unit.warnings and "length 1" in scaled.warnings[0]


TABLE = pd.DataFrame({"a": np.arange(20.0) % 7, "b": list("xy") * 10})


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([TABLE[["a"]]], {"against": TABLE}, "data 1 lacks these columns of real.*: b"),
        ([TABLE.assign(a="word")], {"against": TABLE}, "another kind of value in them: a"),
        ([TABLE[:5]], {"against": TABLE}, "needs 6 or more"),
        ([TABLE], {"against": ""}, "--against must be a table"),
        ([TABLE], {"against": TABLE, "method": "linear"}, "--method linear does not apply"),
        ([TABLE], {"against": TABLE, "by": "b"}, "--by b does not apply"),
        ([TABLE, TABLE], {"holdout": TABLE}, "give that with --against"),
        ([TABLE, TABLE], {"metric": "kid"}, "b holds labels"),
        ([TABLE, TABLE.assign(a=np.inf)], {"metric": "kid", "columns": "a"}, "missing or infinite"),
        ([TABLE, TABLE], {"metric": "cmmd", "bandwidth": 1}, "--bandwidth does not apply"),
        ([TABLE] * 3, {"metric": "kid"}, "add --against"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(mmdcli.InputError, match=message):
        mmdcli.score(*data, **options)


@pytest.mark.parametrize(
    ("files", "inputs", "by", "expected"),
    [
        ("m/s10.csv m/s9.csv", "m", None, "m/s9.csv m/s10.csv"),
        ("m/s10.csv m/s9.csv", "m/*.csv", None, "m/s9.csv m/s10.csv"),
        ("m/s1/part-0.csv m/s1/part-1.csv m/s2/part-0.csv", "m", None, "m/s1 m/s2"),
        ("m/part-0.csv m/part-1.csv", "m", None, "m"),
        ("m/day=1/a.csv m/day=2/a.csv", "m", None, "m"),
        ("m/part-0.csv m/part-1.csv", "m", "file", "m/part-0.csv m/part-1.csv"),
        ("m1/a.csv m1/b.csv m2/a.csv", "m1 m2", None, "m1 m2"),
    ],
)
def test_a_lone_folder_holds_checkpoints_unless_it_is_one_table(
    tmp_path, monkeypatch, files, inputs, by, expected
):
    monkeypatch.chdir(tmp_path)
    for name in files.split():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        TABLE.to_csv(name, index=False)
    result = mmdcli.score(*inputs.split(), against=TABLE, by=by)
    assert [entry.name for _, entry in ranking_axis(result)[0]] == expected.split()
    assert sum(entry.rows for entry in result.ranking) == len(TABLE) * len(files.split())


def test_every_format_names_the_copier_and_keeps_names_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    real, holdout, other = clouds(0, 0, 0.5)
    for name, rows in {"real": real, "holdout": holdout, "<b>1": other, "<b>2": real + 1e-4}.items():
        np.save(name, rows)
    result = mmdcli.score("<b>1.npy", "<b>2.npy", against="real.npy", holdout="holdout.npy")
    jsonschema.validate(result.to_dict(), SCHEMA)
    for format in supported("score"):
        assert "copie" in render(result, format)
    assert "<b>" not in render(result, "html") + render(result, "markdown")
    line = ["score", "<b>1.npy", "<b>2.npy", "--against", "real.npy", "--plot", "curve.svg"]
    assert run(line)[0] == 0 and "copies real rows" in Path("curve.svg").read_text("utf-8")


def test_a_report_never_overwrites_the_real_table(tmp_path):
    TABLE.to_json(real := str(tmp_path / "real.json"), orient="records", lines=True)
    code, error = run(["score", "other.csv", "--against", real, "-o", real])
    assert code == 2 and "one of the inputs" in error


def test_a_tiny_input_that_comes_out_closest_excuses_no_poor_one():
    real, good, poor = clouds(0, 0, 0.6, rows=400)
    tiny = min((clouds(0, rows=6, seed=s)[0] for s in range(1, 20)), key=lambda rows: abs(rows.mean(0)).sum())
    ranking = mmdcli.score(tiny, good, poor, against=real).ranking
    assert ranking[0].rows == 6 and ranking[-1].p_worse < 0.001
