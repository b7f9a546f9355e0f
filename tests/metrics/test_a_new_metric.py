"""A metric that only the table has heard of is in the test, the refset, the gate and the report."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmdcli
from mmdcli.metrics import table
from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.readings import Readings, each
from mmdcli.report import render
from mmdcli.stats.frame import Frame
from mmdcli.stats.summary import added


class Sevens(Metric):
    name = "sevens"
    kinds: ClassVar = {"multiples of 7": Kind("share", floor=0.05)}

    def sums(self, rows):
        return np.count_nonzero([np.isfinite(rows.numbers), rows.numbers % 7 == 0], axis=2)

    def read(self, table, past):
        present, hits = self.state(table)
        return Readings.shares(each("multiples of 7", self.columns), hits, present)


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(table.METRICS, "numeric", (*table.METRICS["numeric"], Sevens))


def day(number, rows=400, sevens=0.0):
    rng = np.random.default_rng(number)
    amounts = rng.integers(1_000, 100_000, rows) + 0.0
    amounts = np.where(rng.random(rows) < sevens, amounts // 7 * 7, amounts)
    return pd.DataFrame({"day": f"2024-01-{number:02}", "amount": amounts, "fee": rng.normal(size=rows)})


def test_it_decides_a_test_of_two_tables_and_is_worded(registered):
    before, after = (side.drop(columns="day") for side in (day(1), day(2, sevens=0.5)))
    result = mmdcli.compare(before, after, permutations=99)
    shares = [np.mean(side.amount % 7 == 0) for side in (after, before)]
    assert (result.drift, result.rule, result.columns[0].name) == (True, "check", "amount")
    assert result.reason == "amount: multiples of 7 in {:.0%} of rows (was {:.0%})".format(*shares)
    assert all("multiples of 7" in render(result, form) for form in ("table", "markdown", "html", "junit"))
    assert not mmdcli.compare(before, day(3).drop(columns="day"), permutations=99).drift


def test_a_refset_keeps_its_sums_over_every_row(registered, tmp_path):
    rows = day(1, 70_000).drop(columns="day")
    mmdcli.build_refset(rows, size=2).save(tmp_path / "a.refset")
    state = mmdcli.load_refset(tmp_path / "a.refset").summary.profile.sums["sevens"]
    assert state.values[:, 0].tolist() == [70_000, np.sum(rows.amount % 7 == 0)]


@pytest.mark.slow
def test_a_gate_that_was_saved_before_it_existed_forecasts_it(request, tmp_path):
    mmdcli.build_refset(pd.concat(map(day, range(1, 15))), by="day:day", size=2).save(
        path := tmp_path / "a.refset"
    )
    assert not mmdcli.compare(path, day(15, sevens=0.5), permutations=19).drift
    request.getfixturevalue("registered")
    result = mmdcli.compare(path, day(15, sevens=0.5), permutations=19)
    assert result.reason.startswith("amount: multiples of 7 in 5") and result.bands[0].columns == ("amount",)
    assert not mmdcli.compare(path, day(15), permutations=19).drift


@given(st.integers(0, 2**32), st.integers(1, 59))
def test_the_states_of_two_blocks_add_up_to_that_of_both(seed, cut):
    rng = np.random.default_rng(seed)
    numbers = rng.choice([0, -1.5, 2, np.nan, np.inf], (2, 60))
    vectors = rng.normal(size=(60, 3)) * rng.integers(2, size=(60, 1))
    rows = Frame.of({"x": numbers[0], "y": numbers[1], "shop": rng.choice(["a", "b"], 60), "v": vectors})
    meter = table.Meter.of(rows, scale=1.0)
    whole, parts = (
        meter.sums(rows),
        added(*(meter.sums(rows.take(s)) for s in (slice(cut), slice(cut, None)))),
    )
    assert whole.keys() == parts.keys() >= {"means", "zeros", "vectors"}
    for name, state in whole.items():
        np.testing.assert_allclose(parts[name].values, state.values, atol=1e-9)
