"""The gate's parts against independent answers, and its budget on series with a known distribution."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.shops import Shop
from mmdcli.findings import Condition
from mmdcli.metrics.means import Means
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.refset.calendar import Calendar
from mmdcli.stats.frame import Frame
from mmdcli.stats.summary import Summary, Sums
from mmdcli.verdict.gate.budget import Budget
from mmdcli.verdict.gate.moments import moment_of
from mmdcli.verdict.gate.noise import Scatter
from mmdcli.verdict.gate.replay import TrackedHistory, replay
from mmdcli.verdict.gate.series import contrasts, period_markers


def course(values, names):
    measures = tuple(Measure("mean", (f"x{i}",)) for i in range(values.shape[1]))
    readings = Readings(measures, values, np.zeros_like(values), np.ones_like(values))
    calendar, none = Calendar.of(names), np.zeros(values.shape, bool)
    moments = [moment_of(calendar, name, t) for t, name in enumerate(names)]
    return TrackedHistory(calendar, names, moments, readings, readings, none, none, Budget.of(measures, 1))


def dates(count, step="D", form="%F"):
    return list(pd.date_range("2021-01-04", periods=count, freq=step).strftime(form))


def outside(values, names):
    made = course(values, names)
    past = replay(made, made.budget)
    return (values < past.low) | (values > past.high), past.high - past.low


@pytest.mark.slow
@pytest.mark.parametrize("measures", [5, 500])
@pytest.mark.parametrize("noise", ["normal", "heavy", "wandering"])
def test_false_alerts_stay_within_one_budget_however_many_measures(measures, noise):
    rng, shape = np.random.default_rng(0), (400, measures)
    values = rng.standard_t(10, shape) if noise == "heavy" else rng.normal(size=shape)
    values = values.cumsum(axis=0) if noise == "wandering" else values
    values += 8 * (np.arange(400) % 7 > 4)[:, None]
    assert outside(values, dates(400))[0][21:].any(axis=1).mean() <= 0.02


def test_a_yearly_rhythm_narrows_the_band_once_the_history_has_it():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(48, 20)) + 30 * (np.arange(48) % 12 == 11)[:, None]
    alerts, widths = outside(values, dates(48, "MS", "%Y-%m"))
    assert not alerts[23:].any() and np.median(widths[-1]) < 25


@pytest.mark.slow
def test_a_day_of_the_year_excuses_only_what_has_recurred():
    values = np.random.default_rng(0).normal(size=(790, 5))
    values[[40, 40 + 365, 40 + 730, 780]] += 40
    assert np.flatnonzero(outside(values, dates(790))[0].all(axis=1)).tolist() == [40, 405, 780]


@pytest.mark.slow
@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.floats(1e-6, 1e6), st.floats(-100, 100))
def test_alerts_do_not_depend_on_the_unit(scale, offset):
    values = np.random.default_rng(1).standard_t(2, (30, 20))
    assert (outside(scale * (values + offset), dates(30))[0] == outside(values, dates(30))[0]).all()


def test_the_reach_is_students_quantile():
    budget = Budget.of([Measure("length", ("x",))], 1)
    reach = budget.reach(Scatter(np.ones(1), np.zeros(1)), np.full(1, 50), np.zeros(1))
    assert reach == pytest.approx(stats.t.isf(stats.norm.sf(budget.deviations), 8), rel=0.02)


def test_segments_match_pandas():
    table = (
        Shop().day(0).drop(columns="time").assign(weight=lambda t: (t.weight + 1e9).mask(t.index % 5 == 0))
    )
    frame = Frame.of({name: table[name].to_numpy() for name in table})
    held = [Measure("mean", ("price",), (Condition(*label),)) for label in (("store", "s1"), ("items", "2"))]
    means, whole = (
        Means.fit(frame.schema.numeric, frame, held, None),
        Summary.of(frame, np.random.default_rng(0)),
    )
    halves = means.sums(frame.take(slice(100))) + means.sums(frame.take(slice(100, None)))
    profile = replace(whole.profile, sums={"means": Sums(means.columns, halves)})
    readings, inside = (
        means.read(Summary(len(frame), frame.take(slice(1)), profile), None),
        table.store == "s1",
    )

    def read(of, kind, columns, label):
        return [array[0, of.places[Measure(kind, columns, (Condition(*label),))]] for array in of.arrays]

    weights = table.weight[inside]
    assert read(readings, "mean", ("weight",), ("store", "s1")) == pytest.approx(
        [weights.mean(), weights.std(ddof=0), weights.count()]
    )
    share = np.sin(read(readings, "missing", ("weight",), ("items", "2"))[0]) ** 2
    assert share == pytest.approx(table.weight[table["items"] == 2].isna().mean())
    logs = np.log(table.price)
    contrast = read(contrasts(readings), "size", ("price",), ("store", "s1"))[0]
    assert contrast == pytest.approx(logs[inside].mean() - logs[~inside].mean())


def test_a_column_that_marks_the_period_is_known():
    measures = Measure("mean", ("month",)), Measure("mean", ("constant",)), Measure("mean", ("price",))
    values = np.column_stack([np.arange(12) // 4, np.ones(12), np.arange(12)]).astype(float)
    assert period_markers(Readings(measures, values, np.tile([0, 0, 1.0], (12, 1)), np.full((12, 3), 9))) == {
        "month"
    }


@pytest.mark.parametrize(
    ("name", "unit", "hours"),
    [
        ("2024-02-29T23", "hour", 1),
        ("2024-12-31", "day", 24),
        ("2020-W53", "week", 168),
        ("2024-02", "month", 696),
    ],
)
def test_a_periods_name_gives_its_bounds(name, unit, hours):
    calendar = Calendar.of([name])
    assert (calendar.unit, np.diff(calendar.bounds(name))[0]) == (unit, 3_600 * hours)
    assert Calendar.of([name, "today.csv"]).unit is None
