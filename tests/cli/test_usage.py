"""Refusals and help: none of these reads a table."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import mmdcli
from mmdcli.cli.app import read
from mmdcli.cli.flags import flags_of
from mmdcli.cli.line import COMMANDS, skim
from mmdcli.options.entry import COMMAND_NAMES


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tset a b", "Did you mean 'test'"),
        ("test a", "Missing argument 'CURRENT'. See 'mmdcli test --help'."),
        ("test a b c", "extra argument"),
        ("test a b --alpah 1", "--alpha"),
        ("test a b --alpha much", "--alpha must be a number"),
        ("test a b --json --format html", "disagree"),
        ("test a b --where x>1 --where y>1", "given twice"),
        ("test a b --seed 1 --seed 2 --na -x", "--seed is given twice"),
        ("test a b --seed", "requires an argument"),
        ("test a b --alph 0.1", "No such option"),
        ("test a b --label x=1", "--label is for Prometheus"),
        ("test a b -o r.prom --label 1x=1", "NAME=VALUE"),
        ("test a b -o r.prom --label column=x", "a name of its own"),
        ("test a b -o r.prom --label x=1 --label x=2", "a name of its own"),
        ("test a b --format yaml", "--format must be table, json"),
        ("test a b -o report.pdf", "end it in one of"),
        ("test a b -o nowhere/report.json", "there is no folder"),
        ("test a b -o sample_data", "it is a folder"),
        ("test a b -o -", "use --format"),
        ("test a july.csv -o ./july.csv", "one of the inputs"),
        ("test a ju*.csv -o july.csv", "one of the inputs"),
        ("score a b -o score.xml", "score has no junit report"),
        ("score a b c --plot map.jpg", ".png or .svg"),
        ("score a b --plot map.png", "three or more inputs"),
        ("bandwidth a --plot sweep.png", "give a second one"),
        ("refset build a", "Missing option"),
        ("refset build a -o july.csv", "not a table"),
    ],
)
def test_bad_usage_is_refused_before_any_input_is_opened(cli, line, message):
    code, out, err = cli(line)
    assert (code, out) == (2, "")
    assert message in err


def test_no_command_shows_the_help_and_is_an_error(cli):
    code, out, _ = cli("")
    assert code == 2
    assert "bandwidth" in out


def test_version(cli):
    assert cli("--version") == (0, f"mmdcli {mmdcli.__version__}\n", "")


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_a_flag_of_one_value_is_refused_twice(cli, command):
    line = f"{COMMAND_NAMES[command.name]} {'a ' * len(command.arguments)}"
    line += "-o f.refset" * (command.name == "build")
    single = [option for option in flags_of(command.name) if option.value.metavar and not option.value.gather]
    assert single
    for option in single:
        code, _, err = cli(line, option.flags[-1], "1", f"{option.flags[0]}=1")
        assert code == 2
        assert err.startswith(f"{option.flags[0]} is given twice")


WORDS = [
    "a",
    "-",
    "-9",
    "-9,-1",
    "x y",
    "",
    "--",
    "-q",
    "-qo",
    "-or.md",
    "-o",
    "--na",
    "--na=",
    "--na=-x",
    "--json",
]


@pytest.mark.slow
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(WORDS), max_size=3), st.lists(st.sampled_from(WORDS), max_size=2))
def test_a_line_that_is_read_without_typer_means_what_typer_would_read(before, after):
    words = ["test", *before, "a", *after, "b"]
    call = skim(words)
    assume(call and call.is_complete())
    assert call == read(words)


def test_values_and_inputs_may_look_like_flags(cli):
    Path("-x.csv").write_text("v\n0\n1\n-9\n3\n-1\n")
    assert json.loads(cli("bandwidth --json --na -9,-1 -- -x.csv").out)["settings"]["na"] == ["-9", "-1"]


@pytest.mark.parametrize("command", ["", "refset", *COMMAND_NAMES.values()])
def test_help_has_an_example_and_no_python_types(cli, command):
    code, out, _ = cli(f"{command} --help")
    assert code == 0
    assert not re.search(r"<\w", out)
    if command != "refset":
        assert f":\n   mmdcli {command}" in "\n".join(line.rstrip() for line in out.splitlines())


@pytest.mark.parametrize("command", COMMAND_NAMES.values())
def test_the_short_help_is_one_screen(cli, command):
    code, out, _ = cli(f"{command} -h")
    assert code == 0 and f"\n  mmdcli {command}" in out and f"mmdcli {command} --help" in out
    assert len(out.splitlines()) <= 23 and (command != "test" or max(map(len, out.splitlines())) <= 80)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("refset b", "build"), ("test a b --tol", "--tolerance"), ("test --method ny", "nystrom")],
)
def test_completion(cli, monkeypatch, typed, offered):
    monkeypatch.setenv("_MMDCLI_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"mmdcli {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert cli("") == (0, f"{offered}\n", "")


NEEDLESS_IN_A_TEST = {
    *("pandas", "scipy", "matplotlib", "jinja2", "dask", "typer"),
    *("mmdcli.api.refset", "mmdcli.refset.history", "mmdcli.verdict.gate", "mmdcli.stats.reference.fit"),
    *("mmdcli.methods.ranking", "mmdcli.stats.ranking", "mmdcli.columns.pairing", "mmdcli.verdict.sameness"),
    *(f"mmdcli.results.{name}" for name in ("ranking", "refset", "run", "score")),
    *(f"mmdcli.report.{name}" for name in ("html", "plots", "markdown", "junit", "prometheus")),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "heavy"),
    [
        ("refset build january.parquet -o j.refset", {"pandas", "pydantic"}),
        ("--help", {"numpy", "pandas", "scipy", "pyarrow"}),
        ("test january.parquet july.csv", NEEDLESS_IN_A_TEST),
    ],
)
def test_start_up_stays_lean(line, heavy):
    script = (
        "import sys; from mmdcli.cli.main import run; code, _ = run(sys.argv[1:]);"
        "open('modules', 'w').write(' '.join(sys.modules)); sys.exit(code)"
    )
    ran = subprocess.run([sys.executable, "-c", script, *line.split()], capture_output=True)
    assert ran.returncode in (0, 1)
    assert not heavy & set(Path("modules").read_text().split())
