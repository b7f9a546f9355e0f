"""What the command says about its inputs, and in which characters."""

import io
import sys
from pathlib import Path

import pytest

from mmdcli.cli.main import run

SLICES = ("--baseline-where", "distance < 900", "--current-where", "distance >= 900")


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_pipe_gets_characters_that_its_encoding_has(monkeypatch, encoding):
    pipe = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe, encoding, errors="replace"))
    assert run(["test", "today.csv", "today.csv", *SLICES]) == (1, None)
    assert b"->" in pipe.getvalue()
    assert b"??" not in pipe.getvalue()


def test_a_closed_stdout_keeps_the_verdict(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    assert run(["test", "today.csv", "today.csv", *SLICES]) == (1, None)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["test", "score", "bandwidth"])
@pytest.mark.parametrize("format", ["table", "markdown", "html"])
def test_two_slices_of_one_table_go_by_their_filters(cli, command, format):
    filters = "--baseline-where", "distance is not null", "--current-where", "distance between 1 and 900"
    out = " ".join(cli(f"{command} today.csv today.csv --format {format}", *filters).out.split())
    assert "today.csv where distance is not null" in out
    assert "today.csv where distance between 1 and 900" in out


def test_an_empty_slice_is_named(cli):
    assert (
        "today.csv where distance<0 has 0 rows"
        in cli("test today.csv today.csv --current-where distance<0").err
    )


def test_the_notice_on_a_period_column_has_no_nested_brackets(cli):
    assert "time_hour (it names the periods of --by)" in cli("score today.csv --by time_hour:day").out


@pytest.mark.parametrize("flag", ["--columns distance,dest", "--categorical dest"])
def test_a_column_that_the_saved_baseline_lacks_is_not_asked_for_in_silence(cli, flag):
    cli("refset build today.csv --exclude dest -o day.refset")
    report = " ".join(cli(f"test day.refset today.csv {flag}").out.split())
    assert "dest (the saved baseline was built without it)" in report


def test_a_saved_baseline_behind_a_uri_is_named_as_one(cli):
    cli("refset build today.csv -o day.refset")
    ran = cli("test", Path("day.refset").resolve().as_uri(), "today.csv")
    assert ran.code == 2
    assert "is a saved baseline, which is opened only as a local file" in ran.err


def test_a_batch_without_a_header_is_told_to_get_one(cli):
    Path("named.csv").write_text("x,y\n1,2\n3,4\n5,6\n")
    Path("bare.csv").write_text("1,2\n3,4\n")
    cli("refset build named.csv -o named.refset")
    assert cli("test named.refset bare.csv").err.endswith("give the new data a header")


@pytest.mark.parametrize("address", ["dbname=shop password=hunter2", "Database=shop;Password=hunter2"])
def test_a_connection_string_is_not_quoted_with_its_password(cli, address):
    ran = cli("test", address, address)
    assert ran.code == 2 and "shop" in ran.err and "hunter2" not in ran.err
