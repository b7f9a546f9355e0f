"""However the rows are delivered, and by whichever command, the history is that of one build."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import mmdcli
from benchmarks.shops import MONDAY, Shop

ROWS = Shop(rows=60, stores=2).days(range(8))
HOURS = (ROWS.time - MONDAY) / pd.Timedelta(hours=1)
FIRST = 4 * 24  # hours that the first build has
QUICK = settings(max_examples=8, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))


def build(table, **options):
    return mmdcli.build_refset(table, by="time:day", size=4, threads=1, **options)


def by_update(path, table):
    mmdcli.update_refset(path, table, threads=1).save(path)


def by_test(path, table):
    mmdcli.compare(path, table, update=True, permutations=19, threads=1)


def counts(history):
    return {name: (p.rows, p.profile.times, p.profile.labels) for name, p in history.periods.items()}


def readings(history, kinds=("rows", "starts", "ends", "mean", "size", "missing", "zero")):
    own = history.ledger.readings.where(lambda m: m.kind in kinds and not m.segment and not m.family)
    return dict(zip(own.measures, own.value.T.tolist(), strict=True))


def assert_alike(history, expected):
    assert counts(history) == counts(expected)
    found = readings(history)
    for measure, values in readings(expected).items():
        assert found[measure] == pytest.approx(values, nan_ok=True), measure


@st.composite
def windows(draw):
    """Each reaches back some hours before the end of the last, and some are sent again later."""
    ends = sorted({*draw(st.lists(st.integers(FIRST // 6 + 1, 31), max_size=4)), 32})
    spans = [
        (6 * start - draw(st.sampled_from([0, 5, 24, 40])), 6 * end)
        for start, end in zip([FIRST // 6, *ends], ends, strict=False)
    ]
    return spans + draw(st.lists(st.sampled_from(spans), max_size=2))


@pytest.mark.slow
@QUICK
@given(windows(), st.sampled_from([by_update, by_test]))
def test_overlapping_windows_leave_each_row_once(tmp_path, spans, deliver):
    build(ROWS[HOURS < FIRST]).save(path := tmp_path / "shop.refset")
    for start, end in spans:
        deliver(path, ROWS[HOURS.between(start, end, "left")])
    assert_alike(mmdcli.load_refset(path).history, build(ROWS).history)


@pytest.mark.slow
@QUICK
@given(st.permutations([(4, 5), (4, 6), (5, 7), (6, 7), (7, 8), (6.0, 6.5)]), st.data())
def test_days_in_any_order_and_by_any_route_give_one_history(tmp_path, spans, data):
    build(ROWS[HOURS < FIRST]).save(path := tmp_path / "shop.refset")
    for start, end in spans:
        deliver = data.draw(st.sampled_from([by_update, by_test]))
        deliver(path, ROWS[HOURS.between(24 * start, 24 * end, "left")])
    assert_alike(mmdcli.load_refset(path).history, build(ROWS).history)


@pytest.mark.slow
@QUICK
@given(st.permutations([(96, 102), (102, 108), (108, 114), (114, 120), (100, 116)]))
def test_pieces_of_a_day_in_any_order_give_the_day(tmp_path, spans):
    build(ROWS[HOURS < FIRST]).save(path := tmp_path / "shop.refset")
    for start, end in spans:
        by_update(path, ROWS[HOURS.between(start, end, "left")])
    assert_alike(mmdcli.load_refset(path).history, build(ROWS[HOURS < 120]).history)


def panel(days):
    rng, names = np.random.default_rng(0), [f"store {n}" for n in range(40)]
    sales = (rng.lognormal(8, 0.6, 40) * rng.lognormal(0, 0.07, (days, 40))).round(2)
    time = pd.date_range(MONDAY, periods=days).repeat(40)
    return pd.DataFrame({"time": time, "store": names * days, "sales": sales.ravel()})


@pytest.mark.slow
@pytest.mark.parametrize("deliver", [by_update, by_test])
@pytest.mark.parametrize("cuts", [[0.5], [0.75], [0.9], [0.25, 0.5, 0.75]])
@pytest.mark.parametrize(
    "rows", [panel(9), ROWS.assign(time=ROWS.time.dt.floor("D"))], ids=["panel", "events"]
)
def test_pieces_of_a_day_that_has_dates_alone_give_the_day(tmp_path, rows, cuts, deliver):
    today = rows[rows.time == rows.time.max()]
    build(rows[: -len(today)]).save(path := tmp_path / "shop.refset")
    for piece in np.split(np.arange(len(today)), [round(cut * len(today)) for cut in cuts]):
        deliver(path, today.iloc[piece])
    assert counts(mmdcli.load_refset(path).history) == counts(build(rows).history)


@pytest.mark.slow
@pytest.mark.parametrize("deliver", [by_update, by_test])
def test_corrected_entities_that_come_alone_are_not_counted_twice(tmp_path, deliver):
    build(rows := panel(9)).save(path := tmp_path / "shop.refset")
    deliver(path, rows[-2:].assign(sales=rows.sales[-2:] + 5))
    assert counts(mmdcli.load_refset(path).history) == counts(build(rows).history)


@pytest.mark.slow
def test_a_large_day_has_the_same_readings_by_every_route(tmp_path):
    past, today = Shop(rows=2_000).days(range(4)), Shop(rows=100_000).day(4)
    histories = []
    for deliver in (by_update, by_test):
        build(past).save(path := tmp_path / "shop.refset")
        deliver(path, today)
        histories.append(mmdcli.load_refset(path).history)
    np.testing.assert_array_equal(*(history.ledger.readings.value for history in histories))
    assert_alike(histories[0], build(pd.concat([past, today])).history)
    # One corrected cell is outside the sample and the hashes that are kept, and still gets in.
    today.loc[today.weight.idxmax(), "weight"] += 0.01
    by_test(path, today)
    high = mmdcli.load_refset(path).history.periods["2024-01-05"].profile.high
    assert today.weight.max() in high


@pytest.mark.parametrize("flags", [{}, {"where": "time >= '2024-01-05'"}])
def test_rows_that_the_saved_filter_excludes_are_never_recorded(tmp_path, flags):
    path, today = tmp_path / "shop.refset", ROWS[HOURS.between(FIRST, FIRST + 24)]
    build(ROWS[HOURS < FIRST], where="store = 's0'", exclude="store").save(path)
    result = mmdcli.compare(path, today[today.store == "s1"], update=True, **flags)
    assert result.drift and "0 rows pass the filter" in result.reason and not result.recorded
    mmdcli.compare(path, today, update=True, permutations=19, **flags)
    assert mmdcli.load_refset(path).summary.rows == ((ROWS.store == "s0") & (HOURS < FIRST + 24)).sum()
