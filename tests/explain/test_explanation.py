"""What `compare` says beyond its verdict: findings, the witness and the warning on repeated rows."""

import json
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import mmdcli
from mmdcli.explain.explanation import explain
from mmdcli.facts import draft
from mmdcli.findings import Finding
from mmdcli.report.results import worded
from mmdcli.results.comparison import ColumnResult, FamilyResult
from mmdcli.stats.frame import Frame
from mmdcli.stats.summary import Summary
from mmdcli.verdict.decide import Verdict

COLUMNS = ["dep_delay", "carrier", "origin", "air_time", "distance", "hour"]


@pytest.fixture(scope="module")
def january(sample_data):
    return pd.read_parquet(sample_data / "flights_january.parquet", columns=COLUMNS)


@pytest.fixture(scope="module")
def rest(sample_data):
    return pd.read_csv(sample_data / "flights_january_rest.csv", usecols=COLUMNS)


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def normal(rng, rows=1_000, columns=4):
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")


def matching(table, description):
    """The rows that a region's words describe."""
    mask = pd.Series(True, table.index)
    for condition in description.split(", "):
        name, words = condition.split(" ", 1)
        ends = [float(end.replace(",", "")) for end in re.findall(r"-?\d[\d,.]*", words)]
        if words == "missing":
            mask &= table[name].isna()
        elif not pd.api.types.is_numeric_dtype(table[name]):
            mask &= table[name] == words
        else:
            mask &= table[name].between(
                *{"≤": [-np.inf, *ends], "≥": [*ends, np.inf], "=": ends * 2}.get(words[0], ends)
            )
    return mask.fillna(False).to_numpy(bool)


def explained(before, after, drifted=0, findings=(), **verdict):
    """With a verdict made by hand."""
    both = [Summary.of(Frame.of(dict(side.items())), np.random.default_rng(0)) for side in (before, after)]
    columns = tuple(ColumnResult(name, "numeric", 0.01, 0.2, i < drifted) for i, name in enumerate(before))
    moved = [Finding("distribution", (name,), drift=True, effect=0.2, family="columns") for name in before]
    findings = (*findings, *(moved[:drifted] or [Finding("joint", drift=True)]))
    found = explain(
        *both, Verdict(True, "p_value", findings[0], columns, findings=findings, **verdict), 0, False
    )
    fields = {"findings": found.verdict.findings, "columns": found.drawn(found.verdict.columns)}
    return worded(draft(SimpleNamespace, witness=found.witness, **fields))


BREAKS = {
    "unit": (
        lambda t, g: t.assign(distance=t.distance * 1.609),
        r"distance is 1\.6\d× larger \(median 872 → .*\), a change of unit",
    ),
    "lost": (lambda t, g: t[t.origin != "LGA"], r"origin: LGA is gone"),
    "join": (
        lambda t, g: t.assign(air_time=g.permutation(t.air_time)),
        r"air_time and distance no longer move together \(correlation 0\.98 → -?0\.0\d\)",
    ),
    "default": (
        lambda t, g: t.assign(hour=t.hour.mask(g.random(len(t)) < 0.2, 0)),
        r"hour: 0% → 2\d% .* exactly 0",
    ),
    "nulls": (lambda t, g: t.assign(hour=t.hour.mask(g.random(len(t)) < 0.2)), r"hour: missing in"),
    "sentinel": (
        lambda t, g: t.assign(hour=t.hour.mask(g.random(len(t)) < 0.02, 99_999)),
        r"hour: 99,999 in",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", BREAKS)
def test_a_planted_change_comes_first_and_its_regions_can_be_counted(january, rest, rng, name):
    plant, first = BREAKS[name]
    tables = {"baseline": january, "current": plant(rest, rng).reset_index(drop=True)}
    result = mmdcli.compare(*tables.values())
    assert re.match(first, result.findings[0].message)
    named = {column for finding in result.findings for column in finding.columns}
    assert {column.name for column in result.columns if column.drift} <= named

    over, under = result.witness.over, result.witness.under
    assert over.current_share > over.baseline_share and over.source == "current"
    assert under is None or (under.current_share < under.baseline_share and under.source == "baseline")
    for region in filter(None, (over, under)):
        shares = [matching(table, region.description).mean() for table in tables.values()]
        assert [region.baseline_share, region.current_share] == pytest.approx(shares)
        table = tables[region.source]
        assert len(region.examples) == 3
        for example in region.examples:
            assert matching(table, region.description)[example.row - 1]
            row = table.iloc[example.row - 1]
            assert example.values == {
                name: None if pd.isna(row[name]) else row[name] for name in example.values
            }
    assert 100 < len(result.witness.points) <= 600


@pytest.mark.slow
@pytest.mark.parametrize("name", ["nulls", "sentinel"])
def test_one_fault_is_one_cause(january, rest, rng, name):
    findings = mmdcli.compare(january, BREAKS[name][0](rest, rng)).findings
    assert [finding.columns for finding in findings if finding.drift and not finding.echo] == [("hour",)]


def test_no_drift_has_histograms_and_nothing_else(january, rest):
    result = mmdcli.compare(january, rest)
    assert not result.drift and result.witness is None and not result.warnings
    assert {finding.kind for finding in result.findings} <= {"new_labels", "lost_labels"}
    assert all(column.histogram.labels for column in result.columns)


def test_the_witness_finds_a_small_pocket(rng):
    after = normal(rng, columns=5)
    after.iloc[:50] = rng.normal(2, 0.3, (50, 5))
    witness = mmdcli.compare(normal(rng, columns=5), after).witness
    assert all(example.row <= 50 for example in witness.over.examples)
    x, y, _ = max(witness.points, key=lambda point: point[2])
    assert (x, y) == pytest.approx((2, 2), abs=0.6)


def test_drift_that_no_column_or_pair_has_is_called_joint(rng):
    after = normal(rng, columns=3)
    after["x2"] = after.x2.abs() * np.sign(after.x0 * after.x1)
    found = explained(normal(rng, columns=3), after, families=(FamilyResult("local", 0.001, drift=True),))
    assert [finding.kind for finding in found.findings] == ["joint"]
    under = found.witness.under
    assert under.description.count("x") == 3 and under.current_share < under.baseline_share / 3


def test_a_missing_column_alone_gets_no_witness_and_no_claim(january, rest):
    result = mmdcli.compare(january, rest.drop(columns="hour"))
    assert result.drift and result.witness is None
    assert result.findings[0].columns == ("hour",)
    assert "joint" not in {finding.kind for finding in result.findings}


def test_findings_go_from_the_whole_table_to_mere_notes(rng):
    given = (
        Finding("range", ("x3",), {"share": 0.1}),
        Finding("times.undated", (), {"share": 1, "usual": 0}, drift=True),
    )
    found = explained(normal(rng), normal(rng) + 1, drifted=2, findings=given)
    assert [finding.columns for finding in found.findings] == [(), ("x0",), ("x1",), ("x3",)]


def test_a_wide_table_has_detail_for_its_worst_columns_and_a_finding_for_all(rng):
    found = explained(normal(rng, 200, 300), normal(rng, 200, 300) + 1, drifted=120)
    assert [column.histogram is not None for column in found.columns] == [True] * 50 + [False] * 250
    assert {name for finding in found.findings for name in finding.columns} == {f"x{i}" for i in range(120)}
    assert found.findings[-1].message == "x119: 20% of rows moved"


@pytest.mark.slow
def test_hide_rows_keeps_row_numbers_and_withholds_values(january, rest, rng):
    odd = rng.random(len(rest)) < 0.1
    today = rest.assign(carrier=rest.carrier.mask(odd, "SECRET"), distance=rest.distance.mask(odd, 987_654))
    shown, hidden = (mmdcli.compare(january, today, hide_rows=hide) for hide in (False, True))
    for word in ("SECRET", "987,654", "987654", "LGA"):
        assert word in json.dumps(shown.to_dict()) and word not in json.dumps(hidden.to_dict())
    assert hidden.witness.points == ()
    assert all(odd[example.row - 1] and example.values is None for example in hidden.witness.over.examples)


@pytest.mark.slow
def test_the_same_seed_gives_the_same_explanation(january, rest):
    today = rest[rest.origin != "LGA"]
    assert mmdcli.compare(january, today).to_dict() == mmdcli.compare(january, today).to_dict()


def test_tripled_rows_get_a_warning_that_group_answers(rng):
    before, after = (
        pd.concat([normal(rng, 100).assign(user=np.arange(100) + start)] * 3) for start in (0, 100)
    )
    assert any("--group" in warning for warning in mmdcli.compare(before, after, exclude="user").warnings)
    assert not any("--group" in warning for warning in mmdcli.compare(before, after, group="user").warnings)


AWKWARD = {
    "huge": lambda g, shift: g.normal(shift, 1, 200) * 1e200,
    "tiny": lambda g, shift: g.normal(shift, 1, 200) * 1e-12,
    "offset": lambda g, shift: g.normal(shift, 1, 200) + 1e9,
    "constant": lambda g, shift: np.full(200, shift),
    "infinite": lambda g, shift: np.where(g.random(200) < shift / 4, np.inf, g.normal(size=200)),
    "emptied": lambda g, shift: np.full(200, np.nan) if shift else g.normal(size=200),
    "labels": lambda g, shift: g.choice(["<b>", "a\nb", ""], 200, p=[0.2, 0.1 + shift / 4, 0.7 - shift / 4]),
    "vectors": lambda g, shift: list(g.normal(shift, 1, (200, 8)) * 1e200),
}


@pytest.mark.parametrize("hide_rows", [False, True])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_columns_are_explained(rng, name, hide_rows):
    before, after = (pd.DataFrame({"x": AWKWARD[name](rng, shift)}) for shift in (0.0, 2.0))
    result = mmdcli.compare(before, after, hide_rows=hide_rows)
    assert result.findings[0].columns == ("x",) and result.findings[0].kind != "distribution"
    assert result.witness.over.current_share > result.witness.over.baseline_share
    assert np.isfinite(result.witness.points).all()


def test_two_rows_a_side():
    before, after = (
        pd.DataFrame({"x": [1.0, 1.0], "y": [1.0, 2.0]}),
        pd.DataFrame({"x": [2.0, 2.0], "y": [3.0, 4.0]}),
    )
    found = explained(before, after, drifted=2)
    assert [finding.columns for finding in found.findings] == [("x",), ("y",)] and found.witness is None
