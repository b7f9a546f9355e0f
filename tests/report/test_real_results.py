"""What the commands really return, against the schema, the manual and one screen."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from junitparser import JUnitXml

import mmdcli
from mmdcli.report import render
from mmdcli.report.formats import supported
from mmdcli.report.prometheus import METRICS

OPEN_ENDED = ("column_effects", "settings", "values", "figures", "examples")
MANUAL = (Path(__file__).parents[2] / "docs" / "outputs.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def results(sample_data):
    january = pd.read_parquet(sample_data / "flights_january.parquet").head(400)
    july = pd.read_csv(sample_data / "flights_july.csv").head(400)
    history = pd.read_parquet(sample_data / "flights_history.parquet").iloc[::8]
    today = pd.read_csv(sample_data / "flights_today.csv").iloc[::8]
    saved = mmdcli.build_refset(history, by="time_hour:day")
    penguins = sample_data / "penguins.csv"
    return [
        mmdcli.compare(january, july),
        mmdcli.compare(january, july, hide_rows=True, tolerance=0.1),
        mmdcli.compare(january, july, method="refset"),
        mmdcli.compare(january, july.drop(columns="origin"), method="linear"),
        mmdcli.compare(penguins, penguins),
        mmdcli.compare(saved, today.assign(distance=today.distance * 1.609)),
        mmdcli.score(january, july, kernel="energy"),
        mmdcli.score(january, july, method="refset", kernel="anisotropic"),
        mmdcli.score(penguins, by="species"),
        mmdcli.select_bandwidth(penguins),
        mmdcli.select_bandwidth(january, july, tune=True),
        mmdcli.build_refset(penguins).describe(),
        saved.describe(),
    ]


def keys(value):
    """At any depth, but for those that are options, column names or one finding's own."""
    if isinstance(value, list):
        return {key for item in value for key in keys(item)}
    if not isinstance(value, dict):
        return set()
    return {*value, *keys([item for key, item in value.items() if key not in OPEN_ENDED])}


@pytest.mark.slow
def test_the_json_follows_the_schema(results, schema):
    for result in results:
        document = json.loads(render(result, "json"), parse_constant=pytest.fail)
        assert document == result.to_dict()
        schema.validate(document)


def test_the_manual_names_every_key_and_metric(results):
    named = set(re.findall(r"[`.](\w+)`", MANUAL))
    assert keys([result.to_dict() for result in results]) <= named
    assert set(METRICS) == {name for name in named if name.startswith("mmdcli_")}


def test_a_broken_join_fails_the_cases_of_its_columns(sample_data):
    rows = pd.read_parquet(sample_data / "flights_january.parquet")[["air_time", "distance", "dep_delay"]]
    before, after = rows.dropna().iloc[::2], rows.dropna().iloc[1::2]
    result = mmdcli.compare(
        before, after.assign(air_time=after.air_time.sample(frac=1, random_state=0).values)
    )
    (suite,) = JUnitXml.fromstring(render(result, "junit").encode())
    assert {column.name for column in result.columns if column.drift} <= {"air_time", "distance"}
    assert {case.name for case in suite if not case.is_passed} == {"air_time", "distance", "(whole table)"}


def test_no_report_shows_a_python_value(results):
    for result in results:
        for name in supported(result.command):
            assert not re.search(r"\b(None|nan)\b|np\.", render(result, name)), (result.command, name)


def test_each_verdict_fits_one_screen_and_agrees_with_junit(results):
    tests = [result for result in results if result.command == "test"]
    assert {result.drift for result in tests} == {True, False}
    for result in tests:
        assert len(render(result, "table").splitlines()) <= 23
        assert bool(JUnitXml.fromstring(render(result, "junit").encode()).failures) == result.drift
