"""The verdict without a history."""

import re

import numpy as np
import pandas as pd
import pytest

import mmdcli
from mmdcli.errors import InputError
from mmdcli.facts import draft
from mmdcli.findings import Finding
from mmdcli.report.results import finding, worded
from mmdcli.stats.evidence import Evidence
from mmdcli.stats.frame import Frame, Schema
from mmdcli.stats.summary import Summary
from mmdcli.verdict.decide import Verdict, decide
from mmdcli.verdict.thresholds import Thresholds
from mmdcli.verdict.tolerance import column_tolerances


def table(seed, rows=2_000):
    rng = np.random.default_rng(seed)
    x, y, z = rng.normal(size=(3, rows))
    return {
        "x": x,
        "near_x": x + y / 5,
        "z": z,
        "port": rng.choice(["EWR", "JFK", "LGA"], rows).astype(object),
    }


def verdict(before, after, p=0.5, significant=(), pairs=(), mismatches=(), hide_rows=False, **settings):
    old, new = (Summary.of(Frame.of(columns), np.random.default_rng(0)) for columns in (before, after))
    column_p = np.array([0.001 if name in significant else 0.9 for name in old.schema.names])
    evidence = Evidence(p, column_p, 0 * column_p, {"columns": p, "pairs": p}, dict.fromkeys(pairs, 0.001))
    found = decide(old, new, evidence, None, mismatches, Thresholds(**settings))
    return worded(draft(Verdict, **vars(found)), hide_rows)


def changed(seed=1, rows=2_000, **edits):
    columns = table(seed, rows)
    return columns | {name: edit(columns[name]) for name, edit in edits.items()}


def plant(value, every):
    return lambda values: np.where(np.arange(len(values)) % every == 0, value, values)


@pytest.mark.parametrize(("p", "drift"), [(0.05, True), (0.051, False)])
def test_the_p_value_decides_and_columns_follow_it(p, drift):
    found = verdict(table(0), table(1), p, ["z"])
    assert (found.drift, found.rule, len(found.findings)) == (drift, "p_value", drift)
    assert [column.name for column in found.columns if column.drift] == ["z"] * drift


def test_a_mismatch_is_drift_and_its_column_may_have_a_tolerance():
    gone = Finding(
        "schema.absent", ("w",), {"having": "a.csv", "lacking": "b.csv"}, drift=True, rule="schema"
    )
    found = verdict(table(0), table(1), mismatches=(gone,), tolerance=(("w", 0.1),))
    assert (found.drift, found.rule, found.reason, found.findings) == (
        True,
        "schema",
        "w: in a.csv but not in b.csv",
        (finding(gone),),
    )


def test_tied_p_values_rank_by_effect_and_a_pairs_columns_come_next():
    after = changed(z=lambda z: z + 1, port=plant("JFK", 10), near_x=np.flip)
    found = verdict(table(0), after, 0.001, ["port", "z"], [("x", "near_x"), ("x", "z")])
    assert [column.name for column in found.columns][:2] == ["z", "port"]
    assert [one.columns for one in found.findings if one.kind == "pair"] == [("x", "near_x")]
    alone = verdict(table(0), changed(near_x=np.flip), 0.001, pairs=[("x", "near_x")])
    assert {column.name for column in alone.columns[:2]} == {"x", "near_x"}


@pytest.mark.parametrize(
    ("edits", "kind", "words"),
    [
        ({"z": plant(99999, 20)}, "range", "z: 99,999 in 5% of rows, far outside the usual -"),
        ({"z": plant(np.nan, 10)}, "null_rate", "z: missing in 10% of rows (was 0%)"),
        ({"z": plant(np.nan, 1)}, "null_rate", "z: every value is missing (was 0%)"),
        ({"z": plant(np.inf, 50)}, "infinities", "z: infinite in 2% of rows (was 0%)"),
        ({"port": plant("SFO", 20)}, "new_labels", "port: SFO is new (5% of rows)"),
        (
            {"port": lambda port: np.where(port == "LGA", "JFK", port)},
            "lost_labels",
            "port: LGA is gone (was 3",
        ),
    ],
)
def test_direct_checks_alert_whatever_the_p_value(edits, kind, words):
    found = verdict(table(0), changed(**edits))
    assert (found.drift, found.rule, [finding.kind for finding in found.findings]) == (True, "check", [kind])
    assert found.reason.startswith(words)
    assert (found.columns[0].name, found.columns[0].drift) == (*edits, True)


@pytest.mark.parametrize(
    "edits", [{"z": plant(99999, 200)}, {"z": plant(np.inf, 2_000)}, {"port": plant("SFO", 2_000)}]
)
def test_what_chance_could_give_is_only_noted(edits):
    found = verdict(table(0), changed(**edits))
    assert not found.drift
    assert [(finding.columns, finding.drift) for finding in found.findings] == [(tuple(edits), False)]


@pytest.mark.parametrize("settings", [{"group": "user"}, {"tolerance": (("*", 0.1),)}])
def test_checks_yield_to_groups_and_to_a_tolerance(settings):
    assert not verdict(table(0), changed(port=plant("SFO", 20)), **settings).drift


def test_hidden_rows_leave_no_value_in_the_messages():
    found = verdict(table(0), changed(z=plant(99999, 20), port=plant("SFO", 20)), hide_rows=True)
    assert {finding.message for finding in found.findings} == {
        "z: 5% of rows lie far outside the usual range",
        "port: 1 label is new (5% of rows)",
    }


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ([1, 1], [2, 2], "x: always 2 (was always 1)"),
        (["a", "a"], ["b", "b"], "x: always b (was always a)"),
        ([1, 2], [np.nan] * 2, "x: every value is missing (was 0%)"),
        (np.ones((2, 2)), np.zeros((2, 2)), "x: one value in every row, but not the baseline's"),
    ],
)
def test_different_constants_and_emptied_columns_are_drift_at_any_size(before, after, reason):
    found = verdict({"x": before}, {"x": after})
    assert (found.drift, found.reason, found.columns[0].effect) == (True, reason, 1)


@pytest.mark.slow
@pytest.mark.parametrize(("n", "m"), [(2_000, 2_000), (3_000, 30), (10, 1_000)])
def test_checks_stay_quiet_on_halves_of_a_real_table(sample_data, n, m):
    flights = pd.read_parquet(sample_data / "flights_january.parquet").select_dtypes(exclude="datetimetz")
    rng = np.random.default_rng(0)
    columns = {
        name: values.to_numpy(float, na_value=np.nan)
        if values.dtype.kind in "if"
        else values.to_numpy(object, na_value=None)
        for name, values in flights.items()
    }
    columns |= {"heavy": rng.standard_cauchy(4_000), "rare": 1.0 * (rng.random(4_000) < 0.002)}
    whole, quiet = Frame.of(columns), Evidence(0.5, *np.ones((2, len(columns))))
    found = []
    for _ in range(60):
        order = rng.permutation(4_000)
        sides = (Summary.of(whole.take(rows), rng) for rows in (order[:n], order[n : n + m]))
        found.append(decide(*sides, quiet, None, (), Thresholds()))
    assert not any(one.drift for one in found)
    assert not any("tailnum" in finding.columns for one in found for finding in one.findings)
    if n > 100:
        assert sum(bool(one.findings) for one in found) <= 6


def test_the_most_specific_and_then_the_latest_tolerance_wins():
    entries = (("a[1]", 0.4), ("A*", 0.2), ("*", 0.1), ("*2", 0.3))
    found = column_tolerances(Schema(("a[1]", "a2", "a3", "b")), Thresholds(tolerance=entries))
    assert found.tolist() == [0.4, 0.3, 0.2, 0.1]


def test_a_tolerance_for_no_column_is_an_error():
    with pytest.raises(InputError, match=r"--tolerance names prot.*did you mean port"):
        verdict(table(0), table(1), tolerance=(("prot", 0.1),))


@pytest.mark.parametrize(
    ("edits", "tolerance", "drift"),
    [
        ({"z": lambda z: z + 0.5}, 0.1, True),
        ({"z": lambda z: z + 0.5}, 0.3, False),
        ({"z": lambda z: z + 0.5}, {"z": 0.3}, False),
        ({"z": lambda z: z + 0.5}, {"x": 0.3}, True),
        ({"z": lambda z: z + 2}, {"*": 0.1, "z": 0.9}, False),
        ({"near_x": np.flip}, 0.2, True),
        ({"near_x": np.flip}, {"near_x": 0.9}, False),
    ],
)
def test_drift_needs_an_effect_above_the_tolerance(edits, tolerance, drift):
    result = mmdcli.compare(
        pd.DataFrame(table(0, 1_000)), pd.DataFrame(changed(1, 1_000, **edits)), tolerance=tolerance
    )
    assert result.p_value <= 0.05
    assert (result.drift, result.rule) == (drift, "tolerance")
    assert any(family.drift for family in result.families) == drift


@pytest.mark.parametrize(("tolerance", "drift"), [(0.12, True), (0.4, False)])
def test_the_joint_shape_is_held_to_the_tolerance(tolerance, drift):
    rng = np.random.default_rng(0)
    before, after = ({str(i): rng.normal(shift, 1, 3_000) for i in range(40)} for shift in (0, 0.1))
    found = verdict(before, after, 0.001, tolerance=(("*", tolerance),))
    assert (found.drift, "rows as a whole" in found.reason) == (drift, drift)


@pytest.mark.parametrize(("shift", "warned"), [(0.05, True), (0.5, False)])
def test_a_tiny_effect_in_a_large_sample_gets_a_note(shift, warned):
    found = verdict(table(0, 30_000), changed(1, 30_000, z=lambda z: z + shift), 0.001, ["z"])
    assert found.drift
    assert ["--tolerance" in note.message and "--by" in note.message for note in found.notes] == [
        True
    ] * warned


def rare_labels(seed, start=0):
    return {
        "id": np.random.default_rng(seed).integers(start, start + 3_000, 2_000).astype(str).astype(object)
    }


def test_among_rare_labels_only_those_beyond_chance_are_named():
    after = {"id": plant("none", 20)(rare_labels(1)["id"])}
    found = verdict(rare_labels(0), after, 0.001, ["id"])
    assert [f.message for f in found.findings if f.kind == "new_labels"] == ["id: none is new (5% of rows)"]


def test_a_turnover_of_rare_labels_is_set_against_chance():
    before, after = rare_labels(0), rare_labels(1, start=1_500)
    (new,) = (f.message for f in verdict(before, after, 0.001, ["id"]).findings if f.kind == "new_labels")
    words = re.fullmatch(r"id: rare labels are new \((\d+)% of rows, where chance alone gives (\d+)%\)", new)
    pooled, rng = np.r_[before["id"], after["id"]].astype(int), np.random.default_rng(0)
    dealt = [np.isin(*np.split(rng.permutation(pooled), 2), invert=True).mean() for _ in range(20)]
    assert int(words[1]) == round(100 * np.isin(pooled[2_000:], pooled[:2_000], invert=True).mean())
    assert int(words[2]) == pytest.approx(100 * np.mean(dealt), abs=1)


def test_two_rows_are_no_list_of_labels():
    assert verdict({"port": ["JFK", "JFK"]}, {"port": table(1)["port"]}).findings == ()


def test_the_tolerance_rule_names_the_first_column():
    after = changed(x=lambda x: x + 1, z=lambda z: z + 0.6)
    found = verdict(table(0), after, 0.001, ["x", "z"], tolerance=(("x", 0.3), ("z", 0.01)))
    assert [(column.name, column.drift) for column in found.columns[:2]] == [("x", True), ("z", True)]
    assert found.reason == "x: 39% of rows moved"
