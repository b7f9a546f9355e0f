"""Each command from end to end, on the sample data."""

import json
from pathlib import Path

import pytest

import mmdcli
from mmdcli.cli import output
from mmdcli.cli.streams import print_notices
from mmdcli.report.sections.run import left_out_briefly
from mmdcli.results.base import Ignored, Result

DRIFTING = "test january.parquet july.csv"
STEADY = "test january.parquet january_rest.csv"


@pytest.mark.slow
def test_the_verdict_is_the_exit_code(cli):
    assert [cli(line).code for line in (DRIFTING, STEADY, f"{DRIFTING} --exit-zero")] == [1, 0, 0]


@pytest.mark.slow
def test_json_is_the_apis_result_and_its_settings_repeat_the_run(cli):
    ran = cli(
        f"{DRIFTING} --json --columns dep_delay,origin --columns air_time --tolerance origin=0.2 --seed 4"
    )
    printed = json.loads(ran.out)
    assert {column["name"] for column in printed["columns"]} == {"dep_delay", "origin", "air_time"}
    assert mmdcli.compare("january.parquet", "july.csv", **printed["settings"]).to_dict() == printed


@pytest.mark.slow
def test_several_files_in_one_run_and_the_table_too(cli):
    ran = cli(f"{DRIFTING} -o r.json -o r.md -o r.xml -o r.prom -o r.html -o r.txt")
    assert ran.code == 1
    assert ran.out == Path("r.txt").read_text()
    assert "\x1b" not in ran.out + ran.err
    assert json.loads(Path("r.json").read_text())["drift"]
    for name, mark in {"r.md": "| ", "r.xml": "<testcase", "r.prom": "# TYPE", "r.html": "</html>"}.items():
        assert mark in Path(name).read_text()


def test_no_file_is_written_unless_all_can_be_rendered(cli, monkeypatch):
    monkeypatch.setattr(output, "render", lambda result, name: {"json": "{}"}[name])
    assert cli(f"{DRIFTING} --columns origin -o r.json -o r.md").code == 2
    assert not Path("r.json").exists()


@pytest.mark.slow
def test_quiet_prints_only_on_drift_but_still_writes(cli):
    assert cli(f"{STEADY} --quiet -o r.json") == (0, "", "")
    assert not json.loads(Path("r.json").read_text())["drift"]
    assert "dep_delay" in cli(f"{DRIFTING} --columns dep_delay --quiet --exit-zero").out


@pytest.mark.slow
def test_hide_rows(cli):
    def example_values(flags):
        witness = json.loads(cli(f"{DRIFTING} --columns dep_delay,air_time --json {flags}").out)["witness"]
        return [row["values"] for row in witness["over"]["examples"]]

    assert all(example_values(""))
    assert set(example_values("--hide-rows")) == {None}


@pytest.mark.slow
def test_columns_left_out_are_named_in_the_report_and_stderr_stays_empty(cli):
    ran = cli("test history.parquet today.csv")
    assert "left out but watched: time_hour (" in ran.out
    assert ran.err == ""


def test_notices_are_compact_and_printable(capsys):
    ignored = [Ignored(f"id{number}", "an id") for number in range(2000)]
    result = Result(ignored=tuple(ignored), warnings=("two\nlines\x1b[2J",))
    assert left_out_briefly(result) == ["left out: id0, id1, id2, id3, id4, id5 and 1,994 more (an id)"]
    print_notices(result, None)
    assert capsys.readouterr().err.splitlines() == [r"warning: two\nlines\x1b[2J"]


@pytest.fixture
def tiny():
    Path("x.csv").write_text("v\n0\n1\n2\n")
    Path("y.csv").write_text("v\n0\n1\n3\n")


def test_score_gives_the_value_worked_by_hand(cli, tiny):
    assert json.loads(cli("score x.csv y.csv --bandwidth 1 --json").out)["mmd2"] == pytest.approx(
        0.087438, abs=1e-6
    )


def test_score_matrix_and_its_plot(cli, tiny):
    matrix = json.loads(cli("score x.csv y.csv x.csv --json --plot map.svg").out)["matrix"]
    assert matrix[0][1] > matrix[0][2] == pytest.approx(0)
    assert "<svg" in Path("map.svg").read_text()


def test_bandwidth(cli, tiny):
    assert json.loads(cli("bandwidth y.csv --json").out)["bandwidth"] == [2]
    assert json.loads(cli("bandwidth x.csv y.csv --json --plot sweep.png").out)["sweep"]
    assert Path("sweep.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_baseline_is_built_shown_tested_and_rolled(cli):
    def periods(line):
        return [past["period"] for past in json.loads(cli(f"refset {line} --json").out)["backtest"]]

    built = periods("build history.parquet --by time_hour:day --keep 10 -o f.refset")
    assert len(built) == 10
    usual, keen = (
        {column["name"]: column["limit"] for column in json.loads(cli(line).out)["columns"]}
        for line in ("test f.refset today.csv --json", "test f.refset today.csv --json --sensitivity 50")
    )
    assert keen["distance"] < 0.75 * usual["distance"]

    rolled = periods("update f.refset today.csv --keep 5 -o g.refset")
    assert len(rolled) == 5
    assert rolled[-1] > built[-1]
    assert periods("show f.refset --sensitivity 2") == built

    assert cli("refset update f.refset absent.csv").code == 2
    assert cli("refset update f.refset today.csv --keep 5 --quiet") == (0, "", "")
    assert periods("show f.refset") == rolled
