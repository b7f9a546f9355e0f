"""`mmdcli run`: the jobs of the settings file."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from junitparser import JUnitXml
from prometheus_client.parser import text_string_to_metric_families

import mmdcli

ODD = '<b>"a|b"</b>'
JOBS = f"""
permutations = 39
[test]
output = "never.json"
rule = "a > -100"
[jobs.lost]
baseline = "old.csv"
current = "nowhere.csv"
output = "lost.prom"
[jobs.calm]
baseline = "old.csv"
current = "ol?.csv"
label = {{ team = "sales" }}
[jobs.'{ODD}']
baseline = "old.csv"
current = "moved.csv"
rule = "a < 4"
output = "moved.json"
"""
RUN = "run --config checks[1]/mmdcli.toml"


@pytest.fixture(autouse=True)
def checks(folder):
    (checks := Path("checks[1]")).mkdir()
    rows = np.random.default_rng(0).normal(size=(80, 2))
    for name, shift in (("old", 0), ("moved", 3)):
        np.savetxt(
            checks / f"{name}.csv", rows + np.array([shift, 0]), delimiter=",", header="a,b", comments=""
        )
    (checks / "mmdcli.toml").write_text(JOBS)
    return checks


def series(path, name):
    families = text_string_to_metric_families(Path(path).read_text())
    return {s.labels.get("job"): s.value for family in families for s in family.samples if s.name == name}


@pytest.mark.slow
def test_an_error_stops_no_other_job_and_every_format_names_each(checks):
    line = [sys.executable, "-m", "mmdcli", *f"{RUN} -o r.json -o r.xml -o r.prom -o r.md".split()]
    ran = subprocess.run(line, capture_output=True, text=True)
    assert ran.returncode == 2
    assert ran.stdout.startswith("3 jobs: 1 could not run, 1 with drift, 1 passed")
    assert "error: job lost: checks[1]/nowhere.csv: no " in ran.stderr

    document = json.loads(Path("r.json").read_text())
    jsonschema.validate(
        document, json.loads((Path(mmdcli.__file__).parent / "report/result.schema.json").read_text())
    )
    assert [(j["name"], j["exit_code"], j["drift"]) for j in document["jobs"]] == [
        ("lost", 2, None),
        ("calm", 0, False),
        (ODD, 1, True),
    ]
    alone = mmdcli.compare(
        checks / "old.csv", checks / "moved.csv", permutations=39, rule=["a > -100", "a < 4"]
    )
    assert document["jobs"][2]["result"] == alone.to_dict() == json.loads((checks / "moved.json").read_text())
    assert not list(Path().rglob("never.json"))

    suites = {suite.name: (suite.errors, suite.failures > 0) for suite in JUnitXml.fromfile("r.xml")}
    assert suites == {"lost": (1, False), "calm": (0, False), ODD: (0, True)}
    assert series("r.prom", "mmdcli_drift") == {"calm": 0, ODD: 1}
    assert series("r.prom", "mmdcli_error") == {"lost": 1, "calm": 0, ODD: 0, None: 0}
    assert series(checks / "lost.prom", "mmdcli_error") == {"lost": 1}
    assert 'team="sales"' in Path("r.prom").read_text()
    assert "<b>" not in Path("r.md").read_text()


@pytest.mark.parametrize(
    ("words", "code", "prints"),
    [
        (["calm"], 0, True),
        (["calm", "-q"], 0, False),
        (["calm", ODD, "-q"], 1, True),
        ([ODD, "--exit-zero", "-q"], 0, True),
        (["lost", "--exit-zero", "-q"], 2, True),
    ],
)
def test_the_exit_code_is_the_worst_and_quiet_hides_only_a_pass(cli, words, code, prints):
    ran = cli(RUN, *words)
    assert (ran.code, bool(ran.out + ran.err)) == (code, prints)


def test_hide_rows_reaches_every_job(cli):
    def examples(*flags):
        (job,) = json.loads(cli(RUN, ODD, "--json", *flags).out)["jobs"]
        return any(finding["examples"] for finding in job["result"]["findings"])

    assert (examples(), examples("--hide-rows")) == (True, False)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ("current = 'old.csv'\nalhpa = 0.1", "unknown key 'alhpa'; did you mean 'alpha'"),
        ("current = 'old.csv'\nalpha = 3", "--alpha must be"),
        ("current = 'old.csv'\nsize = 3\nmethod = 'exact'", "--size does not apply"),
        ("current = 7", "needs two inputs"),
    ],
)
def test_a_slip_in_a_job_is_that_job_s_error_alone(cli, checks, monkeypatch, entries, cause):
    monkeypatch.chdir(checks)
    Path("mmdcli.toml").write_text(f"{JOBS}[jobs.slip]\nbaseline = 'old.csv'\n{entries}")
    slip, calm = json.loads(cli("run slip calm --json").out)["jobs"]
    assert (cause in slip["error"], calm["passed"]) == (True, True)
    assert cli("test old.csv old.csv").code == 0


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [
        (None, "", "no settings file"),
        ("alpha = 0.1", "", "has no jobs"),
        ("[jobs]\nalpha = 0.1", "", "is no job"),
        (JOBS, "clam", "no job 'clam'; did you mean 'calm'"),
        (JOBS, "-o moved.json", "written more than once"),
        (JOBS, "-o r.prom --label job=x", "sets the label job"),
    ],
)
def test_a_run_that_makes_no_sense_is_refused_before_any_job(cli, text, words, cause):
    if text:
        Path("mmdcli.toml").write_text(text)
    ran = cli(f"run {words}")
    assert (ran.code, ran.out) == (2, "")
    assert cause in ran.err
