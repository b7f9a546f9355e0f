from pathlib import Path

import pytest

from mmdcli import InputError
from mmdcli.cli.config import read_config


def values(text, command="test", **flags):
    Path("mmdcli.toml").write_text(text)
    return read_config(command, flags).values


def test_which_file_is_read():
    assert read_config("test", {}).note is None
    Path("pyproject.toml").write_text("[project]\nname = 'x'\n[tool.mmdcli]\nseed = 1")
    assert read_config("test", {}).note == "settings from pyproject.toml: seed"
    assert values("seed = 2") == {"seed": 2}
    Path("other.toml").write_text("\ufeffseed = 3", encoding="utf-8")
    assert values("seed = 2", config="other.toml") == {"seed": 3}
    assert values("seed = 2", config="pyproject.toml") == {"seed": 1}
    assert values("seed = 2", no_config=True) == {}


def test_a_broken_pyproject_of_another_tool_stops_nothing():
    Path("pyproject.toml").write_text("[tool.other")
    assert read_config("test", {}).values == {}


def test_flags_beat_tables_and_tables_beat_shared_keys():
    text = "seed = 1\n[refset]\nseed = 2\n[refset.build]\nseed = 3\n[bandwidth]\nseed = 4"
    seeds = {command: values(text, command)["seed"] for command in ("test", "update", "build", "bandwidth")}
    assert seeds == {"test": 1, "update": 2, "build": 3, "bandwidth": 4}
    assert values(text, "build", seed="9") == {}


def test_shared_keys_reach_only_the_commands_that_can_use_them():
    text = "alpha = 0.01\nmethod = 'fused'\nformat = 'junit'\nsensitivity = 2\nno-header = true"
    assert set(values(text)) == {"alpha", "method", "format", "sensitivity", "no_header"}
    assert set(values(text, "score")) == set(values(text, "build")) == {"no_header"}
    assert set(values(text, "build", by="file")) == {"no_header", "sensitivity"}


def test_a_method_flag_sets_aside_keys_that_it_cannot_honour():
    assert values("kernel = 'imq'\nalpha = 0.1", method="fused") == {"alpha": 0.1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tolerence = 0.1", "mmdcli.toml: unknown key 'tolerence'; did you mean 'tolerance'"),
        ("[score]\nsead = 1", "did you mean 'seed'"),
        ("[tests]\nseed = 1", r"unknown table \[tests\]; did you mean 'test'"),
        ("[score]\nalpha = 0.1", r"move it to \[test\]"),
        ("output = 'a.json'", "move the key to a table"),
        ("json = true", 'format = "json"'),
        ("alpha = 5", "mmdcli.toml: --alpha must be"),
        ("quiet = 'yes'", "true or false"),
        ("[test]\noutput = [1]", "text in quotes"),
        ("[tolerance]\na = 'big'", "--tolerance must be"),
        ("alpha = ", "not valid TOML"),
        ("tool = 1", "must be a table"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        values(text)


def test_a_missing_file_is_named(cli):
    assert cli("test a b --config none.toml") == (
        2,
        "",
        "cannot read the settings file none.toml: No such file or directory",
    )


def test_an_error_says_that_the_file_took_part(cli):
    Path("mmdcli.toml").write_text("[test]\nsize = 9\nmethod = 'exact'")
    assert cli("test a b").err.endswith("(settings from mmdcli.toml: size, method)")


def test_a_tolerance_table_changes_the_verdict(cli):
    Path("mmdcli.toml").write_text("columns = ['dep_delay']\n[tolerance]\n'*_delay' = 0.9")
    quiet = cli("test january.parquet july.csv")
    assert quiet.code == 0
    assert "note: settings from mmdcli.toml: columns, tolerance" in quiet.err
    assert cli("test january.parquet july.csv --tolerance 0.001").code == 1


def test_shared_keys_that_the_method_cannot_honour_are_set_aside():
    assert values("size = 9") == {}
    assert values("size = 9", "build") == values("size = 9", "score") == {"size": 9}
    assert values("method = 'fused'\nscale = 'rank'") == {"method": "fused"}
    assert values("scale = 'rank'") == {"scale": "rank"}


@pytest.mark.slow
def test_sensitivity_waits_for_a_baseline_with_limits(cli):
    Path("mmdcli.toml").write_text("sensitivity = 2\ncolumns = ['distance']")
    assert cli("test today.csv today.csv").code == 0
    assert cli("test today.csv today.csv --sensitivity 2").code == 2
    assert cli("refset build today.csv -o plain.refset").code == 0
    assert cli("refset show plain.refset").code == cli("test plain.refset today.csv").code == 0
    assert cli("refset build history.parquet --by time_hour:week -o weeks.refset").code == 0
    assert "mmdcli.toml: sensitivity" in cli("test weeks.refset today.csv").err
