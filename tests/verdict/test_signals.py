"""A family that the verdict has never heard of is judged, ranked and worded like any other."""

from types import SimpleNamespace

import numpy as np
import pytest

from mmdcli.explain.explanation import explain
from mmdcli.facts import draft
from mmdcli.findings import Condition
from mmdcli.report.results import worded
from mmdcli.stats.evidence import Evidence, Feature, Signal
from mmdcli.stats.frame import Frame
from mmdcli.stats.summary import Summary
from mmdcli.verdict.decide import decide
from mmdcli.verdict.thresholds import Thresholds


def signal(*columns, p=0.001, effect=0.2, segment=None):
    return Signal("toy", Feature(columns, "share of zeros", segment), p, effect, 0.12345, 0.3)


def judged(*signals, p=0.001, shifted=(), hide_rows=False, **thresholds):
    rng = np.random.default_rng(0)
    old, new = (
        Summary.of(Frame.of({name: rng.normal(shift * (name in shifted), 1, 500) for name in "abcd"}), rng)
        for shift in (0, 1)
    )
    column_p = np.array([0.001 if name in shifted else 0.9 for name in "abcd"])
    evidence = Evidence(p, column_p, np.zeros(4), {"toy": p}, signals=signals, sees={"toy": "zeros"})
    verdict = decide(old, new, evidence, None, (), Thresholds(**thresholds))
    return worded(draft(SimpleNamespace, **vars(explain(old, new, verdict, 0, False).verdict)), hide_rows)


def drifted(result):
    flags = [column.drift for column in result.columns]
    assert flags == sorted(flags, reverse=True)
    return "".join(column.name for column in result.columns if column.drift)


def test_signals_mark_and_rank_their_columns_after_those_that_moved_alone():
    result = judged(signal("b"), signal("a"), signal("c", p=0.06), shifted="d")
    assert (result.drift, result.rule, drifted(result)) == (True, "p_value", "dba")
    assert [(f.kind, f.columns) for f in result.findings] == [
        ("shift", ("d",)),
        ("toy", ("b",)),
        ("toy", ("a",)),
    ]
    assert result.findings[1].message == "b: share of zeros 0.123 → 0.3 (20% of rows moved)"
    assert [(family.name, family.sees, family.drift) for family in result.families] == [
        ("toy", "zeros", True)
    ]


def test_a_signal_counts_only_when_the_test_rejects():
    result = judged(signal("b"), p=0.06)
    assert (result.drift, result.findings, drifted(result)) == (False, (), "")


@pytest.mark.parametrize(
    ("tolerance", "drift"),
    [({"*": 0.1}, True), ({"*": 0.2}, False), ({"*": 0.1, "c": 0.3}, False), ({"a": 0.3}, True)],
)
def test_a_signal_is_held_to_the_largest_tolerance_of_its_columns(tolerance, drift):
    result = judged(signal("b", "c"), tolerance=tuple(tolerance.items()))
    assert (result.drift, result.rule, result.families[0].drift) == (drift, "tolerance", drift)
    assert sorted(drifted(result)) == ["b"] * drift
    assert ("b and c: share of zeros 0.123 → 0.3" in result.reason) == drift


def test_a_signal_on_a_column_outside_the_schema_is_not_called_joint():
    assert [(finding.kind, finding.columns) for finding in judged(signal("id")).findings] == [
        ("toy", ("id",))
    ]


@pytest.mark.parametrize(
    ("hide_rows", "words"),
    [(False, "0.123 → 0.3 where port = JFK"), (True, "changed where port has one label")],
)
def test_a_segments_label_is_a_cell_value(hide_rows, words):
    (finding,) = judged(signal("b", segment=(Condition("port", "JFK"),)), hide_rows=hide_rows).findings
    assert finding.message == f"b: share of zeros {words} (20% of rows moved)"
    assert ("JFK" in repr(finding)) != hide_rows
