"""One fault is one cause, told in the first line, and the blame goes to the column that changed."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmdcli
from mmdcli.findings import JOINT, Finding
from mmdcli.report import render
from mmdcli.verdict.causes import by_cause
from mmdcli.verdict.excuses import Decisions, excused


def customers(seed, rows=1_500):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(4, rows))
    churn = x[0] + 0.7 * x[1] + 0.7 * x[3] > 0.5
    price = np.round(np.exp(3.7 + 0.3 * x[2]))
    return pd.DataFrame({"age": 40 + 10 * x[0], "income": np.exp(x[1]), "price": price, "churn": 1 * churn})


@cache
def gate():
    days = (customers(day, 500).assign(day=f"2024-01-{day:02}") for day in range(1, 15))
    return mmdcli.build_refset(pd.concat(days), by="day:day", size=2)


def against(baseline, change, **options):
    if baseline == "table":
        return mmdcli.compare(customers(0), change(customers(20)), permutations=199, **options)
    return mmdcli.compare(
        gate(), change(customers(20, 500)).assign(day="2024-01-15"), permutations=39, **options
    )


@pytest.mark.slow
@pytest.mark.parametrize("baseline", ["table", "gate"])
def test_the_first_line_gives_a_rise_in_price_in_its_units(baseline):
    result = against(baseline, lambda table: table.assign(price=1.2 * table.price))
    first, second, *_ = render(result, "table").splitlines()
    assert first.startswith("DRIFT  price is ") and "% higher (median 4" in first and "p = " not in first
    assert float(first.split()[3].rstrip("%")) == pytest.approx(20, abs=4)
    assert second.startswith("p = ") and "MMD²" in second and "fused" in second
    assert [one.columns for one in result.findings if one.drift and not one.echo] == [("price",)]


@pytest.mark.slow
@pytest.mark.parametrize("target", ["churn", None])
@pytest.mark.parametrize("baseline", ["table", "gate"])
def test_a_shuffled_label_is_blamed_and_its_inputs_are_not(baseline, target):
    result = against(baseline, lambda table: table.assign(churn=table.churn.to_numpy()[::-1]), target=target)
    assert [column.name for column in result.columns if column.drift] == ["churn"]
    assert "churn" in result.reason and not result.segments


NAMES = st.sampled_from("abcd")
FINDINGS = st.lists(
    st.builds(Finding, st.just("shift"), st.tuples(NAMES), drift=st.booleans())
    | st.lists(NAMES, min_size=2, max_size=2, unique=True)
    .map(tuple)
    .map(lambda pair: Finding("pair", pair, drift=True, rests_on=pair))
    | st.just(Finding("joint", drift=True, rests_on=(JOINT,))),
    max_size=8,
)


@given(FINDINGS)
def test_grouping_loses_no_finding_and_no_note_leads_an_alert(findings):
    causes = by_cause(findings)
    assert sorted(id(one) for cause in causes for one in cause.findings) == sorted(map(id, findings))
    assert all(cause.lead.drift == any(one.drift for one in cause.findings) for cause in causes)


@given(FINDINGS, st.sets(NAMES))
def test_a_mute_never_silences_another_columns_own_alert(findings, muted):
    for before, after in zip(findings, excused(findings, {JOINT: -1}, Decisions(muted)), strict=True):
        if before.kind == "shift":
            assert after.drift == (before.drift and before.columns[0] not in muted)
