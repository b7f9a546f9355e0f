"""Mutes, acceptances and changes of schema, mostly through the commands that the alerts print."""

import json
from importlib.resources import files
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from junitparser import JUnitXml

import mmdcli

SCHEMA = json.loads((files("mmdcli.report") / "result.schema.json").read_text())


def times(factor, column="price"):
    return lambda table: table.assign(**{column: factor * table[column]})


CHANGES = {
    "price": times(100),
    "store": lambda table: table.assign(store=table.store.str.upper()),
    "weight": lambda table: table.assign(weight=table.weight.where(np.arange(len(table)) % 3 > 0)),
    "order_id": lambda table: table.assign(order_id=table.order_id.str[2:] + "/xyz"),
    "(rows)": lambda table: table.iloc[::2],
}


@pytest.mark.slow
@pytest.mark.parametrize("subject", CHANGES)
def test_an_accepted_level_is_quiet_and_the_old_one_alerts(gate, subject):
    change = CHANGES[subject]
    result = gate.night(change)
    assert [c["action"] for c in result["commands"]] == ["accept", "mute"]
    gate.answer(result, "accept")
    assert gate.history.ledger.accepted == {"2024-01-17": (subject,)}
    assert not gate.again()["drift"]
    for nights in (0, 3):
        for _ in range(nights):
            gate.quiet(change)
        alert = gate.tries()
        assert subject in alert if subject != "(rows)" else "rows, expected" in alert


@pytest.mark.slow
def test_after_an_acceptance_a_further_move_and_other_columns_alert(gate):
    gate.night(times(100))
    gate.answer(gate.night(times(100)), "accept")
    assert "price" in gate.tries(times(150))
    assert gate.tries(lambda table: times(1.05, "weight")(times(100)(table))) == {"weight"}
    assert "price" in gate.tries(
        lambda table: times(100)(table).assign(price=lambda t: t.price.mask(t.index % 50 == 0, 1e6))
    )


@pytest.mark.slow
def test_without_update_the_command_brings_the_batch(gate):
    result = gate.night(times(100), "")
    assert result["commands"][0]["line"] == "mmdcli refset update shop.refset today.parquet --accept price"
    gate.answer(result, "accept")
    gate.quiet(times(100))


@pytest.mark.slow
def test_copied_rows_can_be_accepted(gate):
    def copied(table):
        return pd.concat([table, table[::8]])

    gate.answer(gate.night(copied), "accept")
    gate.quiet(copied)


@pytest.mark.slow
@pytest.mark.parametrize("subject", ["price", "order_id", "(rows)"])
def test_a_mute_shows_the_trouble_teaches_nothing_and_ends(gate, subject):
    gate.do(f"refset mute shop.refset {subject.strip('()')} --periods 2")
    result = gate.quiet(CHANGES[subject], 2)
    assert result["reason"] == f"only what is muted has changed: {subject}"
    assert result["findings"][0]["message"].startswith("(muted) ")
    assert not any(period["drift"] for period in result["periods"]) and not gate.again()["drift"]
    assert gate.night(CHANGES[subject])["drift"]
    gate.quiet()


@pytest.mark.slow
def test_a_muted_column_is_shown_in_every_format_and_hides_no_other(gate):
    gate.do("refset mute shop.refset 'pri*' --reason 'ticket <41>'")
    flags = "--rule 'price < 500' -o r.html -o r.md -o r.xml -o r.prom"
    result = gate.night(times(100), flags)
    jsonschema.validate(result, SCHEMA)
    assert result["passed"] and result["muted"] == [
        {"columns": ["price"], "periods": 7, "reason": "ticket <41>"}
    ]
    assert [(c["muted"], c["drift"]) for c in result["columns"] if c["name"] == "price"] == [(True, False)]
    assert "(muted) price" in gate.do("test shop.refset today.parquet")
    assert all("(muted) price" in Path(f"r.{suffix}").read_text() for suffix in ("html", "md", "xml"))
    assert JUnitXml.fromfile("r.xml").failures == 0
    assert 'mmdcli_muted_periods{baseline="shop.refset",column="price"} 7.0' in Path("r.prom").read_text()
    assert gate.tries(lambda table: times(1.05, "weight")(times(100)(table))) == {"weight"}


@pytest.mark.slow
def test_a_mute_ends_when_told_or_when_nothing_is_recorded(gate):
    gate.do("refset mute shop.refset price,weight --periods 2")
    gate.do("refset mute shop.refset weight --periods 0")
    assert not gate.tries(times(100)) and "weight" in gate.tries(times(2, "weight"))
    gate.wait(days=6)
    assert "price" in gate.tries(times(100))


@pytest.mark.slow
def test_show_lists_alerts_and_decisions(gate):
    gate.night(times(100))
    saved = mmdcli.accept_refset(gate.file, "price", reason="in cents")
    mmdcli.mute_refset(saved, ["weight", "rows"], periods=3, reason="new scales").save(gate.file)
    shown = json.loads(gate.do("refset show shop.refset --json -o r.md -o r.html"))
    jsonschema.validate(shown, SCHEMA)
    assert [(e["kind"], e["period"], e["columns"]) for e in shown["log"]] == [
        ("alert", "2024-01-17", ["price"]),
        ("accept", "2024-01-17", ["price"]),
        ("mute", "2024-01-17", ["weight", "(rows)"]),
    ]
    for text in (gate.do("refset show shop.refset"), Path("r.md").read_text(), Path("r.html").read_text()):
        assert all(words in text for words in ("in cents", "new scales", "for 3 more periods"))


@pytest.mark.slow
@pytest.mark.parametrize("old", ["price", "order_id"])
def test_a_renamed_column_keeps_its_history_and_rules(gate, old):
    new = f"{old}, it's $(new)=1"
    gate.export(16).to_parquet("first.parquet")
    gate.do("refset update shop.refset first.parquet --rule 'price < 1000' --key order_id")
    gate.today += 1

    def rename(table):
        return table.rename(columns={old: new})

    result = gate.night(rename)
    assert result["rule"] == "schema" and result["recorded"]
    gate.answer(result, "rename")
    gate.answer(result, "rename")  # a second time does no harm
    assert [rule["holds"] for rule in gate.quiet(rename)["rules"]] == [True, True]
    assert new in gate.tries(lambda table: rename(CHANGES[old](table)))


@pytest.mark.slow
def test_the_column_of_the_periods_can_be_renamed(gate):
    gate.export(16).rename(columns={"time": "at"}).to_parquet("first.parquet")
    gate.do("refset update shop.refset first.parquet --rename time=at")
    gate.today += 1
    assert gate.quiet(lambda table: table.rename(columns={"time": "at"}))["recorded"] == ["2024-01-18"]


def with_fee(table):
    rng = np.random.default_rng(len(table))
    return table.assign(**{"-fee": rng.normal(5, size=len(table)), "note_id": "n" + table.order_id})


@pytest.mark.slow
def test_added_columns_start_learning_once_accepted(gate):
    gate.answer(gate.night(with_fee), "accept")
    gate.quiet(with_fee, 6)
    assert "-fee" in gate.tries(lambda table: times(2, "-fee")(with_fee(table)))
    assert "note_id" in gate.tries(lambda table: with_fee(table).assign(note_id="n1"))


@pytest.mark.slow
def test_removed_columns_can_be_accepted(gate):
    def fewer(table):
        return table.drop(columns=["items", "order_id"])

    gate.answer(gate.night(fewer), "accept")
    gate.quiet(fewer, 2)
    assert gate.tries() == {"items", "order_id"}


@pytest.mark.slow
def test_update_refuses_other_columns_unless_they_are_accepted(gate):
    def other(table):
        return with_fee(table).drop(columns="items")

    result = gate.night(other, "")
    assert "--accept COLUMNS" in gate.call("refset update shop.refset today.parquet")[1]
    gate.answer(result, "accept")
    gate.quiet(other)


@pytest.mark.slow
def test_a_column_that_comes_back_is_as_it_was(gate):
    assert gate.night(lambda table: table.drop(columns="weight"))["rule"] == "schema"
    gate.quiet()
    assert "weight" in gate.tries(times(1.05, "weight"))


@pytest.mark.slow
def test_a_change_of_kind_can_be_accepted(gate):
    def worded(table):
        return table.assign(items=np.where(table["items"] > 2, "many", "few"))

    gate.answer(gate.night(worded), "accept")
    gate.quiet(worded, 2)
    assert gate.history.schema.kinds["items"] == "categorical"
