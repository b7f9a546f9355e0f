"""Markdown, JUnit and Prometheus, read back by the parsers that pipelines use."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from prometheus_client.parser import text_string_to_metric_families

from mmdcli.findings import Finding
from mmdcli.report import render


def suite_of(result):
    (suite,) = JUnitXml.fromstring(render(result, "junit").encode())
    return suite


def samples_of(result):
    families = list(text_string_to_metric_families(render(result, "prometheus")))
    assert len({family.name for family in families}) == len(families)
    assert all(family.type == "gauge" and family.documentation for family in families)
    samples = [sample for family in families for sample in family.samples]
    assert all(sample.timestamp is None for sample in samples)
    return {(s.name, *(s.labels[key] for key in sorted(s.labels))): s.value for s in samples}


def test_markdown_has_a_table_row_a_column(made):
    page = MarkdownIt("commonmark").enable("table").render(render(made.comparison(), "markdown"))
    assert page.startswith("<h2>Drift</h2>")
    assert page.count("<td>numeric</td>") + page.count("<td>categorical</td>") == 9
    for part in (
        "0.400</td>",
        "<li>distance: median 872",
        "1204</td>",
        "nearly all of the distance",
        "looks like an id",
    ):
        assert part in page


@pytest.mark.parametrize(
    ("which", "part"),
    [
        (1, "## No drift"),
        (2, "| λ | ≈0.8123 |"),
        (3, "= 0.145871"),
        (4, "too loose"),
        (5, "| origin | 0.00402 | 0 |"),
        (6, "| 0.5 | 0.1 | 0.5 | tuned |"),
        (7, "| 2013-04-02 | 983 |"),
    ],
)
def test_markdown_of_every_command(made, which, part):
    assert part in render(made.everything()[which], "markdown")


def test_markdown_of_a_wide_table_fits_a_job_summary(made):
    summary = render(made.comparison([f"{'*' * 600}{i}" for i in range(2000)]), "markdown")
    assert len(summary.encode()) < 1_000_000
    assert "and 1,950 more columns" in summary


def test_junit_has_a_case_a_column_even_on_one_side_only(made):
    gone = Finding("schema", ("gone",), message="gone: only in the baseline", drift=True)
    suite = suite_of(made.comparison(["a", "b", "c", "d"], findings=(gone,)))
    outcomes = {case.name: [type(outcome).__name__ for outcome in case.result] for case in suite}
    failed = {name: ["Failure"] for name in ("a", "b", "c", "gone", "(whole table)")}
    assert outcomes == failed | {"d": [], "a_id": ["Skipped"]}
    assert (suite.tests, suite.failures, suite.skipped, suite.errors) == (7, 5, 1, 0)


@given(
    drift=st.booleans(),
    column=st.booleans(),
    finding=st.booleans(),
    named=st.sampled_from([(), ("a",), ("z",)]),
)
def test_junit_fails_exactly_on_drift(made, drift, column, finding, named):
    result = made.comparison(
        ["a"], drift=column, findings=(Finding("rows", named, message="few rows", drift=finding),)
    )
    suite = suite_of(replace(result, drift=drift))
    assert any(case.is_failure for case in suite) == bool(suite.failures) == drift


def test_names_that_print_alike_stay_apart(made):
    result = made.comparison(["a\n", "a\\n", "(whole table)", "", "(no name)"], ignored=())
    assert len({case.name for case in suite_of(result)}) == 6
    assert sum(key[0] == "mmdcli_column_effect" for key in samples_of(result)) == 5


def test_prometheus_gives_the_results_figures(made):
    samples = samples_of(made.comparison(["a", "b"]))
    assert samples["mmdcli_drift", "a.parquet"] == 1
    assert samples["mmdcli_p_value", "a.parquet"] == 0.001
    assert samples["mmdcli_rows", "a.parquet", "current"] == 2000
    assert samples["mmdcli_column_effect", "a.parquet", "b"] == 0.2
    assert samples["mmdcli_column_limit", "a.parquet", "b"] == 0.11
    assert ("mmdcli_family_p_value", "a.parquet", "pairs") not in samples
    assert samples_of(made.comparison(["a"], drift=False))["mmdcli_drift", "a.parquet"] == 0


def test_prometheus_gives_each_pair_of_scores_once(made):
    assert samples_of(made.score("ab")) == {("mmdcli_score_mmd2", "a", "b"): 0.145871}
    result = made.matrix("abc")
    assert list(samples_of(result).values()) == [result.matrix[i][j] for i, j in ((0, 1), (0, 2), (1, 2))]
