"""--segment and --target."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import mmdcli
from benchmarks import relation
from mmdcli.columns.dataset import Dataset
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.by_label import examine_labels, holm
from mmdcli.sources.execution.runner import ThreadRunner
from mmdcli.stats.frame import Frame
from mmdcli.stats.summary import Summary


def stores(rng, rows=400, count=4):
    store = rng.integers(count, size=rows)
    return pd.DataFrame({"store": store, "x": rng.normal(store, 1), "y": rng.exponential(size=rows).round()})


def frame(table):
    return Frame.of(dict(table.items()))


def test_holm_agrees_with_closed_testing():
    """A hypothesis falls once every set that holds it fails Bonferroni's test."""
    p = np.random.default_rng(0).random(7) ** 3
    sets = [list(own) for size in range(1, 8) for own in combinations(range(7), size)]
    closed = [min(1, max(len(own) * p[own].min() for own in sets if i in own)) for i in range(7)]
    assert holm(p.tolist()) == pytest.approx(closed)


@pytest.mark.slow
def test_every_label_is_listed_and_the_changed_one_counts():
    rng = np.random.default_rng(0)
    before, after = stores(rng), stores(rng)
    after.loc[after.store == 2, "x"] += 1
    after.loc[:2, "store"] = 9
    result = mmdcli.compare(before, after, segment="Store")
    first, *others = result.labels.labels
    assert (result.drift, first.label, first.columns, first.drift) == (True, "2", ("x",), True)
    assert (first.rows.baseline, first.rows.current) == ((before.store == 2).sum(), (after.store == 2).sum())
    assert {one.label: one.p_value is None for one in others} == {
        "0": False,
        "1": False,
        "3": False,
        "9": True,
    }
    assert all(one.p_value is None or one.p_value > 0.01 for one in others)
    assert (result.segments[0].column, result.segments[0].label) == ("store", "2")
    assert not mmdcli.compare(before, after, segment="store", tolerance=0.8).drift


def test_a_label_that_the_main_test_misses_decides_the_verdict():
    rng = np.random.default_rng(1)
    before, after = (stores(rng, 200, 2) for _ in range(2))
    after["x"] += 0.8 * np.where(after.store == 0, 1, -1)
    before["x"] -= 0.1 * np.where(before.store == 0, 1, -1)
    options = {"method": "exact", "bandwidth": 1_000, "permutations": 199}
    assert not mmdcli.compare(before, after, **options).drift
    result = mmdcli.compare(before, after, segment="store", **options)
    assert result.drift and result.p_value <= 0.05


def test_a_change_within_most_labels_is_pinned_on_none():
    rng = np.random.default_rng(0)
    result = mmdcli.compare(stores(rng), stores(rng).assign(x=lambda t: t.x + 2), segment="store")
    assert all(one.drift for one in result.labels.labels) and result.segments == ()
    assert "x changed within 100% of the labels of store" in [one.message for one in result.findings]


@pytest.mark.slow
def test_the_labels_together_hold_the_level():
    def alarm(seed):
        rng = np.random.default_rng(seed)
        problem = Problem(*(Dataset.held("t", frame(stores(rng, 60, 3)), seed) for _ in range(2)))
        return examine_labels(problem, "store", MethodOptions(alpha=0.2, permutations=99))[0].p_value <= 0.2

    assert sum(map(alarm, range(60))) <= 18  # 12 expected; unadjusted p-values would give 29


def test_a_rare_label_of_a_large_table_is_tested_on_all_its_rows():
    def sampled(shift):
        table = stores(np.random.default_rng(shift), 600, 1)
        table.loc[:29, ["store", "x"]] += [7, shift]
        rows = frame(table)
        whole = Summary.of(rows, np.random.default_rng(0))
        summary = Summary(600, whole.sample.take(slice(20)), whole.profile)
        return Dataset("t", summary, ThreadRunner(), (lambda: iter([rows]),))

    first, second = examine_labels(Problem(sampled(0), sampled(3)), "store", MethodOptions())
    assert (first.condition.low, first.rows, second.rows) == (7, (30, 30), (570, 570))
    assert first.p_value <= 0.01


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"segment": "stor"}, "--segment.*no column 'stor'"),
        ({"target": "x", "exclude": ["x"]}, "--target"),
        ({"segment": "x"}, "at most 1,000 labels"),
        ({"target": "x", "columns": ["x"]}, "only column"),
        ({"segment": "store", "permutations": 19}, "--permutations 40"),
    ],
)
def test_bad_requests_are_refused(options, words):
    table = stores(np.random.default_rng(0), 1_100)
    with pytest.raises(mmdcli.InputError, match=words):
        mmdcli.compare(table, table, **{"permutations": 99} | options)


def answers(before, after):
    found = mmdcli.compare(before, after, target="y", permutations=199).target
    return found, [answer.moved for answer in (found.inputs, found.target, found.relation)]


@pytest.mark.slow
def test_the_three_answers_are_told_apart():
    rng = np.random.default_rng(0)
    before, shifted = relation.made_up("curved", "spread", rng, 800)
    assert answers(before, shifted)[1] == [True, True, False]
    _, after = relation.made_up("curved", "none", rng, 800)
    assert answers(before, after.assign(e=after.e + 1))[1] == [True, False, False]
    assert answers(before, after.assign(y=rng.permutation(after.y)))[1] == [False, False, True]
    found, moved = answers(before, after.assign(y=after.y + 3))
    assert moved == [False, True, True]
    assert re.fullmatch(r"moved: for the same inputs, it is (2\.9|3|3\.1) higher", found.relation.message)


def test_inputs_that_share_no_values_leave_the_relation_untold():
    before, after = relation.made_up("linear", "none", np.random.default_rng(0), 300)
    found, moved = answers(before.assign(month=1), after.assign(month=7, y=after.y + 3))
    assert moved == [True, True, False] and found.relation.message.startswith("cannot be told")


@pytest.mark.slow
def test_a_shift_of_the_inputs_is_not_called_a_change_of_relation():
    cases = [(name, shift) for name in relation.RELATIONS for shift in relation.SHIFTS] * 3
    tables = [relation.made_up(*case, np.random.default_rng(i), 400) for i, case in enumerate(cases)]
    tables += [
        relation.real(name, np.random.default_rng(i), 400) for i, name in enumerate([*relation.REAL] * 2)
    ]
    assert sum(relation.relation_p(both, 0) <= 0.05 for both in tables) <= 8  # of 83


@pytest.mark.parametrize("name", ["linear", "curved", "a model's steps"])
def test_a_change_of_relation_is_found_beside_a_shift_of_the_inputs(name):
    assert relation.relation_p(relation.made_up(name, "mean", np.random.default_rng(0), 800, 0.6), 0) <= 0.01
