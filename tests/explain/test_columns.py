"""Histograms and findings of single columns, against counts made by hand."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdcli.explain.columns import in_own_units
from mmdcli.explain.histograms import histogram
from mmdcli.explain.views import column_views
from mmdcli.facts import fact, rounded
from mmdcli.findings import Finding
from mmdcli.report.results import worded
from mmdcli.report.sentences import sentence
from mmdcli.report.text import figure, share_change
from mmdcli.stats.frame import Frame
from mmdcli.stats.summary import Summary

N = 2_000


def summaries(before, after):
    return tuple(Summary.of(Frame.of({"x": side}), np.random.default_rng(0)) for side in (before, after))


def bars(before, after, hide_rows=False):
    return worded(histogram(column_views(*summaries(before, after), 0)[0]), hide_rows)


def findings(before, after, said=(), hide_rows=False):
    both = summaries(before, after)
    own = [Finding(kind, ("x",), drift=True, effect=0.2) for kind in ("distribution", *said)]
    found = [finding for finding in in_own_units(own, column_views(*both, 0), both) if finding not in own]
    return {finding.topic: sentence(finding, hide_rows) for finding in found}


def numbers(text):
    return [float(word.replace(",", "")) for word in re.findall(r"-?\d[\d,]*\.?\d*(?:e[-+]\d+)?", text)]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("offset, scale", [(0, 1), (1e9, 1), (0, 1e-12), (0, 1e200)])
def test_bars_hold_what_their_labels_say(rng, offset, scale):
    before, after = offset + scale * rng.normal(size=N), offset + scale * rng.normal(1, 2, N)
    drawn = bars(before, after)
    assert 11 <= len(drawn.labels) <= 16
    for text, *shares in zip(drawn.labels, drawn.baseline, drawn.current, strict=True):
        low, high = {"<": [-np.inf, *numbers(text)], "≥": [*numbers(text), np.inf]}.get(
            text[0], numbers(text)
        )
        assert shares == pytest.approx([np.mean((low <= side) & (side < high)) for side in (before, after)])


@pytest.mark.parametrize("share", [0.001, 0.1])
def test_outliers_get_one_bar_and_leave_the_others_readable(rng, share):
    drawn = bars(rng.normal(size=N), np.where(np.arange(N) < share * N, 99_999, rng.normal(size=N)))
    assert max(drawn.baseline) < 0.35
    assert drawn.labels[-1].startswith("≥") and drawn.current[-1] >= share


def test_a_mostly_zero_column_shows_its_other_values(rng):
    values = np.where(rng.random(N) < 0.99, 0, rng.uniform(100, 200, N))
    assert np.count_nonzero(bars(values, values).baseline) > 4


def test_few_values_get_a_bar_each():
    drawn = bars([1, 2, 2, np.nan], [2, 5, 5, np.inf])
    assert drawn.labels == ("1", "2", "5", "inf")
    assert (drawn.baseline, drawn.baseline_missing) == ((0.25, 0.5, 0, 0), 0.25)
    assert (drawn.current, drawn.current_missing) == ((0, 0.25, 0.5, 0.25), 0)


def test_whole_numbers_fill_their_bars_evenly():
    values = np.tile(np.arange(30), 10)
    assert len(set(bars(values, values).baseline)) == 1


def test_rare_labels_are_pooled_and_a_new_common_one_is_not():
    before = [f"v{i % 40}" for i in range(400)]
    drawn = bars(before, before[:300] + ["new"] * 100)
    assert len(drawn.labels) == 14
    assert (drawn.labels[0], drawn.baseline[0], drawn.current[0]) == ("new", 0, 0.25)
    assert (drawn.labels[-1], drawn.baseline[-1]) == ("other", pytest.approx(28 / 40))


def test_vectors_are_drawn_along_their_shift_and_apart_only_if_there_is_one(rng):
    before, after = rng.normal(size=(2, 300, 768))

    def overlap(drawn):
        return np.minimum(drawn.baseline, drawn.current).sum()

    shifted = bars(before, after + 0.2)
    assert shifted.measure == "position along the shift" and overlap(shifted) < 0.2
    assert overlap(bars(before, after)) > 0.8


any_numbers = st.lists(st.floats() | st.sampled_from([0.0, 1.0, 1e9, 1e9 + 1]), min_size=2, max_size=40)


@given(any_numbers, any_numbers, st.booleans(), st.sampled_from([1, 20]))
def test_any_numbers_give_whole_histograms_and_a_finding(before, after, hide_rows, copies):
    before, after = before * copies, after * copies
    drawn = bars(before, after, hide_rows)
    assert len(set(drawn.labels)) == len(drawn.labels) == len(drawn.baseline) <= 16
    assert sum(drawn.baseline) + drawn.baseline_missing == pytest.approx(1)
    assert sum(drawn.current) + drawn.current_missing == pytest.approx(1)
    messages = findings(before, after, hide_rows=hide_rows).values()
    assert messages and not any("nan" in message for message in messages)


def test_a_change_of_unit_gives_medians_and_factor(rng):
    miles = rng.lognormal(np.log(872), 0.7, N)
    miles *= 872 / np.median(miles)
    assert findings(miles, miles * 1.609) == {
        "unit": "x is 1.61× larger (median 872 → 1,403), a change of unit?"
    }


@pytest.mark.parametrize("factor", [0.001, 1 / 2.2, 1.609, 60, 1e6])
def test_a_change_of_unit_is_seen_in_fresh_rows(rng, factor):
    message = findings(rng.gamma(3, size=N), factor * rng.gamma(3, size=N))["unit"]
    assert numbers(message)[0] == pytest.approx(max(factor, 1 / factor), rel=0.06)
    assert ("larger" in message) == (factor > 1)


@pytest.mark.parametrize(
    "before, after, kinds",
    [
        (lambda g: g.normal(10, 1, N), lambda g: g.normal(16, 1, N), {"shift"}),
        (lambda g: g.gamma(3, size=N), lambda g: g.gamma(3, size=N) + 20, {"shift"}),
        (lambda g: g.normal(50, 1, N), lambda g: g.normal(50, 2, N), {"spread"}),
        (lambda g: g.normal(0, 1, N), lambda g: g.normal(0, 2, N), {"spread"}),
        (lambda g: g.normal(50, 10, N), lambda g: g.normal(10, 18, N), {"shift", "spread"}),
        (lambda g: g.normal(size=N), lambda g: np.r_[g.normal(size=N), g.normal(4, 0.3, 60)], {"tail"}),
        (lambda g: g.normal(size=N), lambda g: g.choice([-0.9, 0.9], N) + g.normal(0, 0.4, N), {"shape"}),
        (lambda g: g.normal(9, 1, N), lambda g: g.normal(9, 1, N) * (g.random(N) > 0.2), {"spike"}),
        (lambda g: g.normal(size=N), lambda g: np.full(N, 7.0), {"constant"}),
    ],
)
def test_each_change_gets_its_own_kind_and_no_other(rng, before, after, kinds):
    assert findings(before(rng), after(rng)).keys() == kinds


def test_the_shares_in_a_finding_can_be_counted(rng):
    before, after = rng.normal(size=N), rng.choice([-0.9, 0.9], N) + rng.normal(0, 0.4, N)
    was, now, low, high = numbers(findings(before, after)["shape"])
    assert [was, now] == [round(100 * np.mean((low <= side) & (side <= high))) for side in (before, after)]


def test_a_flag_is_told_by_its_ones():
    assert findings(np.arange(N) % 10 // 9, np.arange(N) % 10 // 7) == {
        "spike": "x: 10% → 30% of values are exactly 1"
    }


@pytest.mark.parametrize("draw", [lambda g: g.normal(size=300), lambda g: g.poisson(3, 300).astype(float)])
def test_unchanged_numbers_seldom_get_a_claim(rng, draw):
    claimed = sum(bool(findings(draw(rng), draw(rng), said={"null_rate"})) for _ in range(200))
    assert claimed <= 12


def test_label_shares_are_named_largest_move_first():
    before, after = ["a"] * 500 + ["b"] * 300 + ["c"] * 200, ["a"] * 300 + ["b"] * 490 + ["c"] * 210
    assert findings(before, after) == {"share": "x: a 50% → 30%, b 30% → 49%"}


def test_what_follows_from_a_lost_label_is_not_news():
    assert findings(["a", "b", "c"] * 500, ["a", "b"] * 500, said={"lost_labels"}) == {}


def test_labels_that_became_constant():
    assert findings(["a", "b"] * 50, ["b"] * 80) == {"constant": "x: became constant, always b (50% → 100%)"}


def test_vector_findings_tell_a_shift_from_a_change_of_length(rng):
    before, after = rng.normal(size=(2, 1_000, 16))
    assert numbers(findings(before, after + 0.25)["shift"]) == [pytest.approx(1, abs=0.2)]
    unit = before / np.linalg.norm(before, axis=1, keepdims=True)
    assert findings(unit, after).keys() == {"spread"}
    assert numbers(findings(unit, after)["spread"]) == [1, pytest.approx(3.92, abs=0.1)]


def test_a_column_with_nothing_to_point_at_still_gets_a_finding(rng):
    values = rng.normal(size=N)
    assert findings(values, values).keys() == {"distribution"}


def test_withheld_rows_leave_no_value_or_label_in_bars_or_findings(rng):
    for before, after in [
        (rng.normal(size=N), np.full(N, 4242.0)),
        (rng.normal(size=N), np.where(rng.random(N) < 0.3, 4242, rng.normal(size=N))),
        (["a", "b"] * 50, ["a", "4242"] * 50),
    ]:
        for hide_rows in (False, True):
            words = [*findings(before, after, (), hide_rows).values(), *bars(before, after, hide_rows).labels]
            assert ("4242" in " ".join(words).replace(",", "")) != hide_rows


@pytest.mark.parametrize(
    "before, after, words",
    [
        (0.99, 0.02, "no longer move together (correlation 0.99 → 0.02)"),
        (-0.001, 0.7, "now move together (correlation 0.00 → 0.70)"),
        (0.6, -0.6, "now move against each other (correlation 0.60 → -0.60)"),
        (0.99, 0.8, "are less closely related (correlation 0.99 → 0.80)"),
        (0.05, -0.1, "are related differently (correlation 0.05 → -0.10)"),
    ],
)
def test_pair_wording(before, after, words):
    assert sentence(fact("pair", "a", "b", before=before, after=after)) == f"a and b {words}"


def test_figures_keep_close_values_apart():
    steps = np.tile([-0.25, 0, 0.25], 100)
    assert findings(1e9 + steps / 2, 1e9 + 0.5 + steps / 2)["shift"].endswith(
        "1,000,000,000 → 1,000,000,000.5)"
    )
    assert figure(rounded(1e16 + 2, 2)) == "10,000,000,000,000,002"
    assert share_change(0.0001, 0.9999) == "0.01% → 99.99%"
    assert share_change(0.101, 0.104) == "10.1% → 10.4%"


@pytest.mark.parametrize(("decimals", "said"), [(0, "whole numbers"), (1, "1 decimal")])
def test_a_rounding_is_named_as_one(rng, decimals, said):
    before, after = rng.normal(20, 4, (2, N)).round(3)
    assert f"x is now rounded to {said}" in findings(before, after.round(decimals))["rounded"]
    assert "rounded" not in findings(before, after + 1)


def test_a_label_that_went_missing_does_not_make_its_column_constant(rng):
    before, after = rng.integers(2, size=(2, N)).astype(float)
    told = findings(before, np.where(after == 1, np.nan, after))
    assert "null_rate" in told and "constant" not in told
