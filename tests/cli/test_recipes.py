"""Each recipe of the manual, as it is printed there, on an ordinary day and on a bad one."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import yaml
from junitparser import JUnitXml

from docs.make_reference import ROOT
from mmdcli.cli.main import run

DAYS = pytest.mark.parametrize("drift", [False, True], ids=["ordinary day", "bad day"])


def recipe(heading):
    page = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")
    return re.search(rf"^#+ {heading}\n.*?^```\w+\n(.*?)^```", page, re.M | re.S)[1]


def shell(line):
    return subprocess.run(["bash", "-ec", line], capture_output=True, text=True)


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


@pytest.fixture(scope="module")
def baseline(tmp_path_factory, sample_data):
    path = tmp_path_factory.mktemp("recipes") / "flights.refset"
    line = recipe("Recipes").split()[1:]
    places = {"history.parquet": sample_data / "flights_history.parquet", "flights.refset": path}
    assert run([str(places.get(word, word)) for word in line]) == (0, None)
    return path


@pytest.fixture(autouse=True)
def day(folder, baseline, monkeypatch, drift):
    shutil.copy(baseline, "flights.refset")
    monkeypatch.setenv("HOME", str(folder))
    Path("drift").symlink_to(".")
    if drift:  # miles become metres
        pd.read_csv("today.csv").eval("distance = distance * 1609").to_csv("today.csv", index=False)


@pytest.mark.slow
@DAYS
def test_cron_is_silent_unless_there_is_drift(baseline, drift):
    night = shell(recipe("cron").splitlines()[-1].split(maxsplit=5)[-1])
    assert (night.returncode, bool(night.stdout + night.stderr)) == (drift, drift)
    assert re.search(
        rf'^mmdcli_drift{{.*source="flights"}} {drift:.1f}$', Path("drift.prom").read_text(), re.M
    )
    assert Path("flights.refset").read_bytes() != baseline.read_bytes()


@pytest.mark.slow
@DAYS
def test_github_actions(monkeypatch, drift):
    steps = yaml.safe_load(recipe("GitHub Actions"))["jobs"]["drift"]["steps"]
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary")
    monkeypatch.setenv("BASELINE", "flights.refset")
    _install, check = [step["run"] for step in steps if "run" in step]
    assert shell(check).returncode == drift
    assert Path("summary").read_text().startswith("## Drift" if drift else "## No drift")
    assert Path(steps[-1]["with"]["path"]).exists()


@pytest.mark.slow
@DAYS
def test_gitlab(drift):
    job = yaml.safe_load(recipe("GitLab CI"))["drift"]
    install, check = job["script"]
    warning = job["allow_failure"]["exit_codes"]
    assert shell(f"pip() {{ return 1; }}; {install}").returncode not in (0, warning)
    assert shell(check).returncode == (warning if drift else 0)
    (suite,) = JUnitXml.fromfile(job["artifacts"]["reports"]["junit"])
    assert ("distance" in [case.name for case in suite if case.is_failure]) == drift


@pytest.mark.slow
@DAYS
def test_pytest(drift):
    exec(recipe("pytest"), module := {})
    if drift:
        with pytest.raises(AssertionError, match="distance"):
            module["test_todays_export_is_ordinary"]()
    else:
        module["test_todays_export_is_ordinary"]()


@pytest.mark.slow
@DAYS
def test_the_command_of_the_airflow_task(drift):
    assert shell(re.search(r'bash_command="(.*)"', recipe("Airflow"))[1]).returncode == drift


@needs("airflow")
@DAYS
def test_airflow_holds_back_the_next_task_on_drift(folder, monkeypatch, drift):
    for name in [name for name in os.environ if name.startswith("AIRFLOW")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AIRFLOW_HOME", str(folder))
    monkeypatch.setenv("AIRFLOW__CORE__LOAD_EXAMPLES", "false")
    Path("dags").mkdir()
    Path("dags/flights.py").write_text(recipe("Airflow"))
    ran = shell("airflow db migrate; airflow dags test flights")
    assert ran.returncode == drift, ran.stdout[-2_000:]
    assert ("DRIFT" if drift else "NO DRIFT") in ran.stdout + ran.stderr


@needs("promtool")
@pytest.mark.parametrize(
    ("drift", "batch", "hours_old", "firing"),
    [
        (False, "today.csv", 25, None),
        (True, "today.csv", 1, "DataDrift"),
        (False, "nowhere.csv", 1, "DriftCheckFailed"),
        (False, "today.csv", 27, "DriftCheckStopped"),
        (False, "today.csv", None, "DriftCheckStopped"),  # the exporter sees no file
    ],
)
def test_prometheus_fires_just_the_right_alert(batch, hours_old, firing):
    shell(f"mmdcli test flights.refset {batch} -o drift.prom")
    samples = [line.rsplit(" ", 1) for line in Path("drift.prom").read_text().splitlines() if line[0] != "#"]
    if hours_old is not None:  # the rules are evaluated an hour after time zero
        samples.append(
            ['node_textfile_mtime_seconds{file="/var/lib/node/drift.prom"}', 3600 * (1 - hours_old)]
        )
    expected = [{"labels": f'{{alertname="{firing}"}}', "value": 1}] if firing else []
    query = {
        "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "1h",
        "exp_samples": expected,
    }
    series = [{"series": name, "values": f"{value}+0x60"} for name, value in samples]
    case = {"interval": "1m", "input_series": series, "promql_expr_test": [query]}
    Path("rules.yml").write_text(recipe("Prometheus alerts"))
    Path("test.yml").write_text(yaml.safe_dump({"rule_files": ["rules.yml"], "tests": [case]}))
    ran = shell("promtool test rules test.yml")
    assert ran.returncode == 0, ran.stdout + ran.stderr
