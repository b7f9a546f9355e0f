"""`test --update`: judge, then record."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mmdcli

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format1_days.refset"


def heavier(table):
    return table.assign(weight=table.weight + 2)


def kinds(result):
    return {finding["kind"] for finding in result["findings"] if finding["drift"]}


@pytest.mark.slow
def test_an_incident_keeps_alerting_beyond_keep_and_the_return_is_quiet(gate):
    def broken(table):
        return heavier(table).assign(order_id=table.order_id.str.lower().str[2:])

    for _ in range(9):
        result = gate.night(broken, "--update --keep 12")
        assert {"weight", "order_id"} <= {f["columns"][0] for f in result["findings"] if not f["echo"]}
    assert len(gate.history.periods) == 17  # those nine, and the last eight that taught those columns
    gate.quiet()
    assert "weight" in gate.tries(heavier)


@pytest.mark.slow
@pytest.mark.parametrize("edit", [None, heavier])
def test_a_second_run_changes_nothing_and_the_same_file_tomorrow_is_stale(gate, edit):
    first, saved = gate.night(edit), Path(gate.file).read_bytes()
    assert first["drift"] == bool(edit) and first["recorded"] == ["2024-01-17"]
    for flags in ("--update", ""):
        second = gate.again(flags)
        assert [second[key] for key in ("drift", "reason", "recorded", "commands")] == [
            first[key] for key in ("drift", "reason", "recorded", "commands")
        ]
    assert Path(gate.file).read_bytes() == saved
    shutil.copy("today.parquet", "next.parquet")
    assert "stale" in kinds(gate.again("", "next.parquet"))
    gate.wait(days=1)
    late = gate.again()
    assert "stale" in kinds(late) and not late["recorded"] and len(gate.history.periods) == 17
    gate.quiet()


@pytest.mark.slow
def test_old_rows_under_new_dates_are_no_second_run(gate):
    gate.quiet()
    copy = gate.export(16).assign(time=lambda table: table.time + pd.Timedelta(days=1))
    assert kinds(gate.night(lambda _: copy)) == {"stale"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "days"),
    [
        (heavier, 0),
        (lambda table: table.head(60), 2),
        (lambda table: table.assign(price=table.price.to_numpy()[::-1]), 0),
        (lambda table: table.assign(order_id="A-1"), 2),
    ],
)
def test_a_corrected_batch_replaces_the_bad_one(gate, fault, days):
    assert gate.night(fault)["drift"]
    gate.wait(days)
    assert not gate.resend()["drift"]
    history = gate.history
    assert history.periods["2024-01-17"].rows == len(gate.export(16)) and not history.ledger.excluded


@pytest.mark.slow
def test_a_bad_batch_does_not_replace_a_good_one(gate):
    gate.quiet()
    result = gate.resend(heavier)
    assert result["drift"] and not result["recorded"] and not gate.history.ledger.excluded


def test_each_period_of_a_long_batch_is_learnt_or_not_on_its_own(gate):
    gate.export(16).to_parquet("part1.parquet")
    heavier(gate.export(17)).to_parquet("part2.parquet")
    assert gate.again(batch="part*.parquet")["recorded"] == ["2024-01-17", "2024-01-18"]
    assert gate.history.ledger.excluded == {"2024-01-18": ("weight",)}


@pytest.mark.slow
def test_leaving_a_column_out_does_not_blind_the_gate_on_it(gate):
    gate.quiet(heavier, 8, "--update --keep 12 --exclude weight")
    assert "has no level to accept" in gate.call("refset accept shop.refset weight")[1]
    heavier(gate.export(24)).to_parquet("more.parquet")
    gate.do("refset update shop.refset more.parquet --exclude weight")
    gate.today += 1
    assert "weight" in gate.tries(heavier)
    gate.quiet()


@pytest.mark.slow
def test_periods_by_file(gate):
    for day in range(10):
        gate.export(day).drop(columns="time").to_parquet(f"day{day}.parquet")
    gate.do("refset build day*.parquet --by file --size 4 -o shop.refset --force")

    def timeless(table):
        return table.drop(columns="time")

    gate.quiet(timeless, 2)
    assert not gate.again()["drift"] and len(gate.history.periods) == 12
    result = gate.night(lambda table: heavier(timeless(table)))
    assert result["drift"] and [*gate.history.ledger.excluded] == result["recorded"]
    gate.answer(result, "accept")
    gate.quiet(lambda table: heavier(timeless(table)))
    gate.wait(days=1)
    assert "stale" in kinds(gate.again())


def test_a_job_can_update(gate):
    gate.export(16).to_parquet("today.parquet")
    Path("mmdcli.toml").write_text(
        'keep = 12\n[jobs.shop]\nbaseline = "shop.refset"\ncurrent = "today.parquet"\nupdate = true\n'
    )
    assert json.loads(gate.do("run --json"))["jobs"][0]["result"]["recorded"] == ["2024-01-17"]
    assert len(gate.history.periods) == 12 and not gate.again("")["drift"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("test today.parquet today.parquet --update", "the first input must be such a file"),
        ("test shop.refset today.parquet --keep 9", "add --update"),
        ("test shop.refset today.parquet --update --keep 2", "hold at least 3"),
        ("test shop.refset today.parquet --update --same-within 0.1", "drop one"),
        (
            "test shop.refset today.parquet --update --where \"store == 's1'\"",
            "only the rows that this filter",
        ),
        ("test shop.refset timeless.parquet --update", "cannot be recorded"),
        ("test whole.refset today.parquet --update", "built without --by"),
        ("refset mute whole.refset price", "built without --by"),
        ("refset mute shop.refset pirce", "Did you mean 'price'?"),
        ("refset accept shop.refset stale", "no level to accept"),
        ("refset accept shop.refset ''", "needs the name of a column"),
        ("refset update shop.refset --rename price", "as in price=unit_price"),
        ("refset update shop.refset --rename price=weight", "two columns the name 'weight'"),
        ("refset update shop.refset --rename cost=fee", "has no column 'cost'"),
        ("refset update shop.refset today.parquet --reason why", "give it with --accept"),
    ],
)
def test_mistakes_are_refused_and_change_nothing(gate, line, message):
    gate.export(16).to_parquet("today.parquet")
    gate.export(16).drop(columns="time").to_parquet("timeless.parquet")
    if "whole" in line:
        mmdcli.build_refset("today.parquet", size=4).save("whole.refset")
    saved, (code, text) = Path(gate.file).read_bytes(), gate.call(line)
    assert code == 2 and message in text
    assert Path(gate.file).read_bytes() == saved


def test_a_refset_of_format_1_is_converted_when_it_records(gate):
    shutil.copy(FIXTURE, gate.file)
    history = gate.history
    last = list(history.periods)[-1]
    rows = history.periods[last].sample
    columns = [*rows.numbers, *(np.array([*c.names, None], object)[c.codes] for c in rows.labels)]
    columns += [list(vector) for vector in rows.vectors]
    batch = pd.DataFrame(dict(zip(rows.schema.names, columns, strict=True))).iloc[1:]
    batch[history.by.partition(":")[0]] = pd.Timestamp(last) + pd.Timedelta(days=1)
    batch.to_parquet("next.parquet", index=False)
    assert gate.again(batch="next.parquet")["recorded"]
    assert mmdcli.load_refset(gate.file).version == 3
