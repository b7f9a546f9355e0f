"""`test --by`: each period's verdict, the level over all of them, and the onset."""

import numpy as np
import pandas as pd
import pytest

import mmdcli
from mmdcli.facts import fact
from mmdcli.report import render
from mmdcli.verdict.timeline import PeriodVerdict, onset


def days(start, count, seed=0, rows=60, moved=()):
    """`moved` counts the days, from 0, on which the price is higher."""
    rng, day = np.random.default_rng(seed), np.arange(count).repeat(rows)
    return pd.DataFrame(
        {
            "time": pd.Timestamp(start) + pd.to_timedelta(day, "D"),
            "price": rng.normal(50, 5, len(day)) + 15 * np.isin(day, moved),
            "shop": rng.choice(["north", "south"], len(day)),
        }
    )


MARCH, STEP = days("2025-03-04", 28), days("2025-04-01", 12, seed=1, moved=range(8, 12))
BASELINES = {
    "table": lambda: MARCH,
    "table without times": lambda: MARCH.drop(columns="time"),
    "refset": lambda: mmdcli.build_refset(MARCH),
    "gate": lambda: mmdcli.build_refset(MARCH, by="time:day"),
}


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ("......", None),
        ("...###", 3),
        ("######", 0),
        (".....#", None),
        (".###....", None),
        ("....###.", None),
        (".########...", None),
        (".#.....####", 7),
        ("...##.##.###", 3),
        ("...?####", 4),
        ("...??#??#?", 3),
        ("...?????", None),
        ("..o###", 3),
        ("..##-##", 2),
    ],
)
def test_the_onset_starts_the_last_lasting_run(marks, expected):
    """# alerts, ? would alone, o alerts in another column, and - could not be judged."""
    periods = [
        PeriodVerdict(
            str(i),
            9,
            fact(""),
            {"#": ("x",), "o": ("y",)}.get(mark, ()),
            ("x",) * (mark == "?"),
            None if mark == "-" else {},
        )
        for i, mark in enumerate(marks)
    ]
    assert onset(periods) == expected


@pytest.mark.slow
@pytest.mark.parametrize("baseline", BASELINES)
def test_a_step_is_dated_and_an_incident_is_not(baseline):
    before = BASELINES[baseline]()
    result = mmdcli.compare(before, STEP, by="time:day", permutations=199)
    assert [(p.name, p.drift) for p in result.periods] == [(f"2025-04-{d:02}", d >= 9) for d in range(1, 13)]
    assert (result.drift, result.onset, result.columns[0].name) == (True, "2025-04-09", "price")
    assert result.periods[8].columns[0] == "price" and result.periods[8].column_effects["price"] > 0.6
    assert result.reason.startswith("price") and "a lasting change began in 2025-04-09" in result.reason
    incident = mmdcli.compare(
        before, days("2025-04-01", 8, seed=2, moved=[3]), by="time:day", permutations=199
    )
    assert (incident.drift, incident.onset) == (True, None)
    assert [period.name for period in incident.periods if period.drift] == ["2025-04-04"]


def test_the_level_holds_over_all_periods(sample_data, assert_level):
    table = pd.read_parquet(sample_data / "flights_january.parquet")[["dep_delay", "carrier"]]

    def p_value(seed):
        rows = table.sample(200, random_state=seed)
        current = rows[80:].assign(batch=np.arange(120) // 20)
        result = mmdcli.compare(rows[:80], current, by="batch", alpha=0.2, permutations=49, seed=seed)
        return 0.2 if result.drift else 1

    assert_level([p_value(seed) for seed in range(25)], alpha=0.2)  # unadjusted, four in five would alert


@pytest.mark.slow
def test_files_are_periods_against_a_gate_of_files(tmp_path):
    for folder, table in (("old", MARCH), ("new", STEP)):
        (tmp_path / folder).mkdir()
        for i, (_, rows) in enumerate(table.groupby("time")):
            rows.drop(columns="time").to_parquet(tmp_path / folder / f"{i + 1}.parquet")
    result = mmdcli.compare(mmdcli.build_refset(tmp_path / "old", by="file"), tmp_path / "new", by="file")
    assert (len(result.periods), result.onset, result.date) == (12, "9.parquet", None)


@pytest.mark.slow
def test_a_gates_report_has_its_period_and_recent_history():
    gate = BASELINES["gate"]()
    result = mmdcli.compare(gate, days("2025-04-01", 1, seed=3))
    assert (result.period, result.date, result.recent[-1].name) == ("2025-04-01", "2025-04-01", "2025-03-31")
    for name in ("table", "markdown", "html"):
        assert "Tuesday 1 April 2025" in render(result, name)
    with pytest.raises(mmdcli.InputError, match="cannot judge one week; use --by time:day"):
        mmdcli.compare(gate, STEP, by="time:week")


@pytest.mark.slow
def test_every_format_shows_the_timeline_and_hides_labels():
    current = STEP.assign(time=STEP.time.dt.strftime("secret%d"))
    result = mmdcli.compare(MARCH.drop(columns="time"), current, by="time", permutations=199, hide_rows=True)
    views = {
        name: render(result, name) for name in ("table", "markdown", "html", "json", "junit", "prometheus")
    }
    assert "price  " + "·" * 24 + "█" * 12 in views["table"]
    assert views["html"].count('class="alert"') == 4
    assert "| period 9 | 60 | price |" in views["markdown"]
    assert not any("secret" in view for view in views.values())


def test_a_dated_history_refuses_labels_as_periods():
    with pytest.raises(mmdcli.InputError, match="--by shop gives no dates; use --by time:day, or --segment"):
        mmdcli.compare(BASELINES["gate"](), days("2025-04-01", 1, seed=1), by="shop")
