"""Copies of rows are told from rows that match by chance."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mmdcli.stats.frame import Frame
from mmdcli.stats.repeats import repeated_rows
from mmdcli.stats.summary import Summary


def summary(columns, copies=1):
    frame = Frame.of(columns)
    return Summary.of(frame.take(np.repeat(np.arange(len(frame)), copies)), np.random.default_rng(0))


@pytest.fixture
def rng():
    return np.random.default_rng(2)


@pytest.mark.parametrize(
    "draw",
    [
        lambda g: {"x": g.normal(size=200)},
        lambda g: {"x": g.normal(size=(200, 30))},
        lambda g: {name: g.choice(list("abcdefgh"), 200) for name in "uvwxyz"},
        lambda g: {f"x{i}": g.integers(2, size=200) for i in range(300)},
    ],
)
def test_tripled_rows_are_found_on_the_side_that_has_them(rng, draw):
    assert repeated_rows(summary(draw(rng)), summary(draw(rng), 3)) == {"current": pytest.approx(3, abs=0.1)}
    assert repeated_rows(summary(draw(rng), 3), summary(draw(rng), 3)).keys() == {"baseline", "current"}


def test_copies_are_found_in_a_small_sample_of_a_long_table(rng):
    whole = summary({"x": rng.normal(size=100_000)}, 3)
    sampled = replace(whole, sample=whole.sample.take(slice(8_000)))
    assert repeated_rows(sampled, summary({"x": rng.normal(size=500)})) == {
        "baseline": pytest.approx(3, abs=0.5)
    }


@pytest.mark.parametrize("rows", [30, 300, 1_500])
@pytest.mark.parametrize(
    "columns",
    [
        ["origin"],
        ["origin", "dest", "distance"],
        ["carrier", "flight", "dest"],
        ["hour", "minute"],
        ["tailnum"],
    ],
)
def test_chance_repeats_of_real_columns_pass(sample_data, rng, columns, rows):
    flights = pd.read_parquet(sample_data / "flights_january.parquet", columns=columns).dropna()
    frame = Frame.of({name: flights[name].tolist() for name in columns})
    for _ in range(10):
        order = rng.permutation(len(frame))
        assert not repeated_rows(
            *(Summary.of(frame.take(part), rng) for part in (order[:rows], order[-rows:]))
        )


def test_drift_does_not_make_chance_repeats_suspect(rng):
    def routes(month, unit):
        route = rng.integers(60, size=2_000)
        return {
            "month": np.full(2_000, month),
            "from": route % 3,
            "to": route,
            "far": unit * route,
            "y": route // 2,
        }

    assert not repeated_rows(summary(routes(1, 1.0)), summary(routes(7, 1.609)))


def test_one_default_row_is_not_a_table_of_copies(rng):
    filled = {name: np.where(np.arange(1_000) < 300, 0, rng.normal(size=1_000)) for name in "xy"}
    assert not repeated_rows(summary({name: rng.normal(size=1_000) for name in "xy"}), summary(filled))


def test_a_small_batch_does_not_make_a_long_baselines_chance_repeats_suspect(rng):
    def flights(rows):
        """A few are cancelled, and then differ only by their route."""
        route, cancelled = rng.integers(20, size=rows), rng.random(rows) < 0.03
        return {"route": route} | {
            name: np.where(cancelled, np.nan, rng.normal(size=rows)) for name in "wxyz"
        }

    baseline = summary(flights(20_000))
    assert not any(repeated_rows(baseline, summary(flights(30))) for _ in range(10))
