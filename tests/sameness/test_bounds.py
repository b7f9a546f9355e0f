"""Confidence bounds on effects, against tables whose true effect is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.sameness import CASES, MARGIN, answers
from mmdcli.stats.bounds import Confidence, column_bounds, independent_rows
from mmdcli.stats.frame import Frame
from mmdcli.stats.rare import one_by_one
from mmdcli.stats.summary import Summary

ROWS, TRIALS = 1_500, 40
MOST = stats.binom.ppf(0.999, TRIALS, 0.05)


def summary(frame):
    return Summary.of(frame, np.random.default_rng(0))


@pytest.mark.parametrize(
    "case",
    [
        "a shifted number",
        "a narrow spike",
        "2 labels",
        "100 labels",
        "a pair of numbers",
        "three bits together",
    ],
)
def test_at_the_boundary_neither_answer_comes_more_often_than_alpha(case):
    found = answers(case, ROWS, MARGIN, TRIALS)
    assert found.count("same") <= MOST and found.count("different") <= MOST


@pytest.mark.parametrize(
    "case",
    ["a shifted number", "100 labels", "a pair of numbers", "a label and a number", "8 columns together"],
)
def test_away_from_the_boundary_the_answer_is_the_true_one(case):
    assert answers(case, 5_000, 0.0, 1) == ["same"]
    assert answers(case, 5_000, 0.25, 1) == ["different"]


@pytest.mark.parametrize("case", ["500 labels", "5,000 Zipf labels", "new rare labels among those"])
@pytest.mark.parametrize("current", [3_000, 600])
def test_the_unpooled_bound_covers_a_change_among_rare_labels(case, current):
    rng, bounds = np.random.default_rng(1), []
    for _ in range(15):
        old, new = summary(CASES[case](rng, 3_000, 0.0)), summary(CASES[case](rng, current, MARGIN))
        bounds.append(one_by_one(old, new, 0, pooled=0.07, z=1.645).upper)
    assert sum(bound < MARGIN for bound in bounds) <= 2


@pytest.mark.slow
@pytest.mark.parametrize("case", ["5,000 Zipf labels", "new rare labels among those"])
def test_labels_with_no_end_in_sight_are_seldom_called_the_same_at_the_boundary(case):
    """With few rows a change among them often shows no sign, so the common labels must speak for the rest."""
    assert answers(case, 3_000, MARGIN, 200).count("same") <= stats.binom.ppf(0.995, 200, 0.05)
    assert answers(case, 3_000, 0.0, 20).count("same") >= 15


@pytest.mark.slow
def test_every_kind_of_row_in_a_coarse_table_gets_a_neighbourhood():
    """One that shared another's would cancel its change, and a tenth of these draws would be `same`."""
    assert answers("three bits together", 5_000, MARGIN, 300).count("same") <= 0.05 * 300


def test_a_change_that_only_the_rare_labels_hold_is_not_called_the_same():
    assert "same" not in answers("500 labels", 3_000, 0.25, 5)
    assert answers("500 labels", 3_000, MARGIN, 40).count("same") <= 5  # too faint to show any sign
    assert answers("500 labels", 3_000, 0.0, 20).count("same") >= 5


@given(st.integers(2, 300), st.integers(2, 300), st.integers(1, 50), st.integers(0, 99))
def test_bounds_hold_the_effect_between_them_and_never_close_to_a_point(n, m, values, seed):
    rng = np.random.default_rng(seed)
    old, new = (
        summary(
            Frame.of({"x": rng.integers(values, size=rows), "k": rng.integers(values, size=rows).astype(str)})
        )
        for rows in (n, m)
    )
    found, _ = column_bounds(old, new, Confidence((n, m), (n, m), 1.645, 2.5))
    assert (found.lower >= 0).all() and (found.lower <= found.effect).all()
    assert (found.effect <= found.upper).all() and (found.upper <= 1).all()
    assert (found.upper >= min(1, 1 / min(n, m))).all()  # even a constant column may hide what no row showed


def test_copies_and_groups_count_once():
    frame = Frame.of({"x": np.arange(600.0)})
    assert independent_rows(summary(frame), 2.0, 600) == pytest.approx(300)
    grouped = Frame(**vars(frame) | {"groups": np.arange(600, dtype=np.uint64) // 6})
    assert independent_rows(summary(grouped), 1.0, 600) == pytest.approx(100)
