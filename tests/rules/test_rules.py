"""--rule and --key, from the rows to every report."""

import json
import shlex
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from junitparser import JUnitXml

import mmdcli
from mmdcli.cli.main import run
from mmdcli.report import render
from mmdcli.report.formats import supported
from mmdcli.sources.filter.expression import renamed

ROWS = 300


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def orders():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "order_id": [f"A{i:05}" for i in range(ROWS)],
            "unit price": rng.gamma(2, 10, ROWS).round(2),
            "cost": np.where(rng.random(ROWS) < 0.2, np.nan, rng.gamma(2, 8, ROWS).round(2)),
            "state": rng.choice(["open", "won't pay", "$paid"], ROWS),
            "year": rng.integers(2019, 2025, ROWS),
        }
    )


def changed(table, column, **cells):
    table = table.copy()
    for row, value in cells.items():
        table.loc[int(row[1:]) - 1, column] = value
    return table


def compare(baseline, current, **options):
    return mmdcli.compare(baseline, current, permutations=19, **options)


def messages(result):
    return [finding.message for finding in result.findings if finding.kind in ("rule", "key")]


WRITERS = {
    "t.csv": lambda table, path: table.to_csv(path, index=False),
    "t.parquet": lambda table, path: table.to_parquet(path, row_group_size=64),
    "t.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "t.db": lambda table, path: table.to_sql("t", sqlite3.connect(path), index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_one_row_fails_the_test_also_in_columns_that_are_left_out(orders, name):
    WRITERS[name](changed(changed(orders, "cost", r201=-1.5), "order_id", r250="A00006", r9=None), name)
    result = compare(orders, name, rule="cost >= 0", key="order_id", columns="state")
    assert (result.drift, result.rule) == (True, "rule")
    assert messages(result) == [
        "cost: the rule (cost >= 0) fails in 1 of 300 rows: row 201 (-1.5)",
        "order_id: the key is repeated in 1 of 300 rows: row 250 repeats row 7 (A00006)",
        "order_id: the key is missing in 1 of 300 rows: row 9",
    ]


@pytest.mark.parametrize(
    "rule",
    [
        "cost > 5",
        "cost is not null",
        "cost < `unit price` or year = 2020",
        "not (cost > 9 and state = 'open')",
        "state in ('open', 'won''t pay') and cost between 2 and 30",
    ],
)
def test_counts_are_those_of_a_check_constraint_in_sql(orders, rule):
    database = sqlite3.connect(":memory:")
    orders.to_sql("t", database)
    counts = database.execute(f"select sum(({rule}) is 0), sum(({rule}) is null) from t").fetchone()
    (found,) = compare(orders, orders, rule=rule).rules
    assert (found.failing, found.missing) == counts


def test_rules_that_hold_change_nothing_and_are_seen_to_be_checked(orders):
    plain, ruled = (
        compare(orders, orders),
        compare(orders, orders, rule="cost >= 0", key=["order_id", "year"]),
    )
    assert (ruled.drift, ruled.reason, ruled.columns) == (False, plain.reason, plain.columns)
    assert "2 of 2 rules held" in " ".join(render(ruled, "table").split())
    assert mmdcli.compare(orders, orders, **ruled.settings).rules == ruled.rules


def test_the_baseline_and_filtered_rows_are_not_checked_and_rows_keep_their_numbers(orders):
    bad = changed(changed(orders, "cost", r5=-1, r80=-2), "year", r5=1999, r80=2020)
    assert not messages(compare(bad, orders, rule="cost >= 0"))
    assert messages(compare(orders, bad, rule="cost >= 0", where="year > 2000"))[0].endswith(": row 80 (-2)")


def test_a_key_is_unique_across_files_of_any_type(orders):
    Path("parts").mkdir()
    table = orders.assign(order_id=np.arange(ROWS))
    table[:200].to_parquet("parts/1.parquet")
    table[199:].astype({"order_id": float}).to_csv("parts/2.csv", index=False)
    (message,) = messages(compare(table, "parts", key="order_id"))
    assert message.endswith("row 1 of parts/2.csv repeats row 200 of parts/1.parquet (199)")


def test_arrays_are_checked_too():
    rows = np.random.default_rng(0).uniform(size=(100, 2))
    assert compare(rows, rows, rule="column_1 < 0.5").rules[0].failing == (rows[:, 1] >= 0.5).sum()


def test_a_rule_that_can_judge_no_row_says_so(orders):
    result = compare(orders, orders.assign(cost=np.nan), rule="cost >= 0", exclude="cost")
    assert any("judged no row" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rule": "cots > 0"}, "--rule: .* no column 'cots'. Did you mean 'cost'"),
        ({"key": "order"}, "--key: .* no column 'order'"),
        ({"rule": "cost >"}, "--rule: expected"),
        ({"rule": ""}, "--rule must be"),
        ({"key": ""}, "--key must be"),
    ],
)
def test_a_slip_is_an_error_and_never_a_verdict(orders, options, cause):
    with pytest.raises(mmdcli.InputError, match=cause):
        compare(orders, orders, **options)


def test_every_format_shows_the_failure_and_hides_its_cells_when_asked(orders):
    bad = changed(changed(orders, "order_id", r3="Xyzzy", r4="Xyzzy"), "cost", r7=-98765)
    options = {"rule": "cost >= 0", "key": "order_id"}
    shown, hidden = compare(orders, bad, **options), compare(orders, bad, **options, hide_rows=True)
    for name in supported("test"):
        assert name == "prometheus" or ("Xyzzy" in render(shown, name) and "98765" in render(shown, name))
        assert not any(cell in render(hidden, name) for cell in ("Xyzzy", "98765", "98,765"))
    assert messages(hidden)[0].endswith("fails in 1 of 300 rows: row 7")
    assert 'mmdcli_rule_failing_rows{baseline="baseline",rule="cost >= 0"} 1.0' in render(shown, "prometheus")
    (suite,) = JUnitXml.fromstring(render(shown, "junit").encode())
    assert {"(rule) cost >= 0", "(key) order_id"} <= {case.name for case in suite if not case.is_passed}


def test_saved_rules_and_those_of_the_file_and_the_flags_add_up(orders, capsys):
    orders.to_csv("t.csv", index=False)
    changed(orders, "order_id", r2="A00000").to_csv("bad.csv", index=False)
    mmdcli.build_refset("t.csv", size=8, rule="cost >= 0", key="order_id").save("t.refset")
    Path("mmdcli.toml").write_text('rule = "year > 0"\n[test]\nrule = ["year in (1, 2) or year > 2"]')
    line = "test t.refset bad.csv --json --permutations 19 --rule year>3 --key year,order_id --key order_id"
    assert run(line.split()) == (1, None)
    assert {rule["rule"]: rule["holds"] for rule in json.loads(capsys.readouterr().out)["rules"]} == {
        "cost >= 0": True,
        "year > 0": True,
        "year in (1, 2) or year > 2": True,
        "year>3": True,
        "order_id": False,
        "year, order_id": orders.year[0] != orders.year[1],
    }


def test_a_saved_rule_fails_when_its_column_is_gone(orders):
    refset = mmdcli.build_refset(orders, size=8, columns="state", rule="cost >= 0")
    result = compare(refset, orders.drop(columns="cost"))
    assert result.drift
    assert messages(result) == ["cost: the column is gone, so the rule (cost >= 0) cannot be checked"]


def test_an_update_keeps_adds_and_forgets_rules_and_warns_of_broken_ones(orders):
    refset = mmdcli.build_refset(orders, by="year", size=8, rule="cost >= 0")
    batch = changed(orders, "cost", r1=-1).assign(year=2025)
    added = mmdcli.update_refset(refset, batch, key="order_id")
    assert (added.describe().rules, added.describe().keys) == (("cost >= 0",), (("order_id",),))
    assert any("(cost >= 0) fails in 1 of 300 rows" in warning for warning in added.warnings)
    assert mmdcli.update_refset(added, batch, forget_rules=True, rule="year > 0").rules.rule == ("year > 0",)


def test_a_build_suggests_flags_that_a_shell_passes_on_and_that_hold(orders):
    suggested = mmdcli.build_refset(orders, size=8).describe().suggested_rules
    assert sorted(map(shlex.split, suggested)) == [
        ["--key", "order_id"],
        ["--rule", "`unit price` >= 0 and `unit price` is not null"],
        ["--rule", "cost >= 0"],
        ["--rule", "state in ('$paid', 'open', 'won''t pay') and state is not null"],
    ]
    assert not any(flag.startswith('--rule "') for flag in suggested)  # a shell would expand ` and $ there


def test_one_row_of_history_rules_a_suggestion_out(orders):
    spoilt = changed(changed(orders.astype({"cost": object}), "cost", r9="free"), "order_id", r2="A00000")
    changed(spoilt, "unit price", r3=-1).drop(columns="state").to_csv("t.csv", index=False)
    assert mmdcli.build_refset("t.csv", size=8).describe().suggested_rules == ()


def test_a_rule_follows_a_renamed_column():
    rule = "Price > 0 and kind = 'price' and `price` < price_cap"
    assert renamed(rule, {"price": "in"}) == "`in` > 0 and kind = 'price' and `in` < price_cap"
