"""--holdout: copies are found and counted, and no honest generator is accused, however poor it is."""

from pathlib import Path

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
from mmdcli.methods.copying import CopyingTest
from mmdcli.report.formats import render
from mmdcli.stats.frame import Frame
from mmdcli.stats.near import held_out_matches
from mmdcli.stats.nearest import distances_to, nearest
from mmdcli.stats.strips import Tiling


def tables(copies, rows=600, noise=0.01):
    """The training rows, generated ones of which the first copy the last of those, and a holdout."""
    rng = np.random.default_rng(0)
    training, generated, holdout = rng.normal(size=(3, rows, 6))
    generated[:copies] = training[::-1][:copies] + noise * rng.normal(size=(copies, 6))
    return training, generated, holdout


@given(st.integers(1, 30), st.integers(1, 30), st.integers(2, 9), st.integers(1, 6))
def test_the_nearest_rows_are_those_of_a_full_search(n, m, tile, count):
    rows, searched = np.split(np.random.default_rng(n * m).normal(size=(n + m, 3)), [n])
    best, squares = nearest(rows, distances_to(searched), count, Tiling(2, (tile, tile + 1)))
    full = cdist(rows, searched, "sqeuclidean")
    assert (best == full.argmin(axis=1)).all()
    assert np.allclose(squares, np.sort(full, axis=1)[:, :count])


@pytest.mark.parametrize("noise", [0, 0.02])
def test_copies_fail_a_test_and_their_sources_are_named(noise):
    training, generated, holdout = tables(30, noise=noise)
    result = mmdcli.compare(training, generated, holdout=holdout, permutations=99)
    assert (result.drift, result.passed, result.rule) == (False, False, "copying")
    assert result.copying.share == pytest.approx(0.05, abs=0.015) and result.copying.p_value < 1e-5
    assert [pair.row + pair.training_row for pair in result.copying.pairs] == [601] * 5
    assert result.findings[0].kind == "copying" and 'failures="1"' in render(result, "junit")


@pytest.mark.parametrize(("copies", "code"), [(0, 0), (40, 1)])
def test_the_exit_code_of_a_job_with_a_holdout_beside_its_file(tmp_path, copies, code):
    for name, rows in zip("abc", tables(copies, rows=300), strict=True):
        np.save(tmp_path / name, rows)
    Path(jobs := tmp_path / "jobs.toml").write_text(
        '[jobs.j]\nbaseline="a.npy"\ncurrent="b.npy"\nholdout="c.npy"'
    )
    assert run(["run", "--config", str(jobs)]) == (code, None)


@pytest.mark.parametrize("has_holdout", [True, False])
def test_a_memoriser_is_not_shown_as_best_without_a_word(has_holdout):
    training, memorised, holdout = tables(600)
    result = mmdcli.score(memorised, tables(0)[1], against=training, holdout=holdout if has_holdout else None)
    assert [entry.copied for entry in result.ranking] == [pytest.approx(1, abs=0.02), None]
    assert "rows are copies" in render(result, "markdown").splitlines()[0]


GENERATORS = {
    "faithful": lambda rows: rows,
    "too narrow": lambda rows: rows / 5,
    "collapsed": lambda rows: np.tile(rows[:10], (20, 1)),
}


@pytest.mark.slow
@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("generator", GENERATORS)
def test_false_alarms(generator, coarse, assert_level):
    def p_value(seed):
        rng = np.random.default_rng(seed)
        real, generated = (rng.normal(size=(n, 3)) for n in (400, 200))
        real, generated = (z.round() if coarse else z for z in (real, GENERATORS[generator](generated)))
        return held_out_matches(generated, distances_to(real), rng.permutation(400) < 300).p_value

    assert_level([p_value(seed) for seed in range(200)])


def test_a_search_of_some_training_rows_scales_the_share_up():
    training, generated, holdout = (Dataset.held("t", Frame.of({"v": z}), 0) for z in tables(300))
    copying, warnings = CopyingTest(training, holdout, MethodOptions(), cells=7 * 400)(generated)
    assert copying.share == pytest.approx(0.5, abs=0.08) and warnings[0].kind == "holdout.sampled"


def test_a_holdout_that_can_show_nothing_is_warned_of():
    training, generated, holdout = (pd.DataFrame(z, columns=list("abcdef")) for z in tables(0, rows=300))
    for rows, warning in ((training, "has rows of the training table"), (holdout[:10], "so small")):
        assert warning in mmdcli.score(generated, against=training, holdout=rows).warnings[0]


def test_a_saved_baseline_is_refused():
    training, generated, holdout = tables(0, rows=50)
    with pytest.raises(mmdcli.InputError, match="needs every training row"):
        mmdcli.compare(mmdcli.build_refset(training), generated, holdout=holdout)


def test_a_renamed_column_is_looked_for_under_its_old_name_in_the_holdout():
    training, generated, holdout = (pd.DataFrame(rows, columns=[*"abcdef"]) for rows in tables(30))
    renamed = generated.rename(columns={"a": "z"})
    result = mmdcli.compare(training, renamed, holdout=holdout, rename="a=z", permutations=99)
    assert result.rule == "copying"


def test_copying_leads_where_there_is_drift_too():
    training, generated, holdout = tables(100)
    generated[100:] += 0.5
    result = mmdcli.compare(training, generated, holdout=holdout, permutations=99)
    assert result.drift and "cop" in result.reason
