"""--same-within, --max-overlap and the notes, as a user meets them."""

import json
import re
from importlib.resources import files
from xml.etree import ElementTree

import jsonschema
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mmdcli
from benchmarks.sameness import DATA, drawn, found_share
from mmdcli.cli.main import run
from mmdcli.report import render


def table(rows, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    columns = {"x": rng.normal(shift, 1, rows), "y": rng.random(rows), "k": rng.choice(["a", "b"], rows)}
    return pa.table(columns)


def kinds(result):
    return [note.kind for note in result.notes]


OLD = table(4_000, 0)
LEAKED = pa.concat_tables([OLD[:1_000], table(3_000, 1)])


@pytest.mark.slow
def test_halves_of_a_real_table_are_the_same_and_30_rows_cannot_tell():
    retail, rng = pq.read_table(DATA / "retail.parquet"), np.random.default_rng(0)
    large, small = (mmdcli.compare(*drawn(retail, rows, rng), same_within=0.1) for rows in (12_500, 30))
    assert (large.sameness, large.passed, large.drift) == ("same", True, False)
    assert (small.sameness, small.passed) == ("inconclusive", False)
    assert 1_000 < small.equivalence.rows_needed < 12_500


def test_the_rows_that_are_asked_for_settle_it():
    needed = mmdcli.compare(table(30, 0), table(30, 1), same_within=0.1).equivalence.rows_needed
    assert mmdcli.compare(table(needed, 2), table(needed, 3), same_within=0.1).sameness == "same"


def test_a_margin_out_of_reach_asks_for_no_rows():
    result = mmdcli.compare(table(100, 0), table(100, 1), same_within=0.001)
    assert result.equivalence.rows_needed is None and "another margin" in result.reason


def test_a_significant_change_within_the_margin_is_the_same_and_no_drift():
    result = mmdcli.compare(OLD, table(4_000, 1, shift=0.2), same_within=0.2)
    assert result.p_value <= 0.05 and (result.sameness, result.drift) == ("same", False)


@pytest.mark.slow
def test_a_column_may_have_its_own_margin():
    moved = table(4_000, 1, shift=0.6)
    result = mmdcli.compare(OLD, moved, same_within=0.1)
    assert (result.sameness, result.drift) == ("different", True) and result.reason.startswith("x moved")
    assert mmdcli.compare(OLD, moved, same_within=0.1, tolerance={"x": 0.4}).sameness == "same"


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["lost column", "doubled rows", "one id"])
def test_faults_that_move_no_distribution_are_different(fault):
    old, ids = OLD, [f"u{i:06}" for i in range(4_000)]
    new = OLD.drop_columns("y") if fault == "lost column" else pa.concat_tables([OLD, OLD])
    if fault == "one id":
        old, new = (
            OLD.append_column("user", [ids]),
            OLD.append_column("user", [ids[:1] * 2_000 + ids[2_000:]]),
        )
    result = mmdcli.compare(old, new, same_within=0.1)
    assert (result.sameness, result.drift) == ("different", True)


def test_repeating_rows_proves_nothing_more():
    old, new = (pa.concat_tables([table(100, seed)] * 40) for seed in (0, 1))
    result = mmdcli.compare(old, new, same_within=0.2)
    assert result.sameness == "inconclusive"
    assert result.equivalence.independent_rows.current == pytest.approx(100, rel=0.2)


def test_no_drift_on_few_rows_warns_and_on_many_does_not():
    few, many = mmdcli.compare(table(25, 0), table(25, 1)), mmdcli.compare(OLD, table(4_000, 1))
    assert few.detectable_effect > 0.4 and any("says little" in warning for warning in few.warnings)
    assert many.detectable_effect < 0.05 and not many.warnings and kinds(many) == ["detectable"]


@pytest.mark.slow
def test_the_effect_that_is_named_is_mostly_found():
    assert found_share("fused", 100, 3, "shift", 20)[1] >= 0.6


@pytest.mark.slow
def test_a_leak_is_told_without_a_flag_and_fails_with_one():
    result = mmdcli.compare(OLD, LEAKED)
    assert result.passed and result.overlap == 0.25 and "overlap" in kinds(result)
    assert mmdcli.compare(OLD, LEAKED, max_overlap=0.25).passed
    failed = mmdcli.compare(OLD, LEAKED, max_overlap=0.2)
    assert (failed.passed, failed.drift, failed.rule) == (False, False, "overlap")


def test_a_refset_gives_the_overlap_with_its_hashes_or_from_its_rows(tmp_path):
    mmdcli.build_refset(OLD, size=16).save(path := tmp_path / "old.refset")
    whole = mmdcli.compare(path, LEAKED, max_overlap=0.3, same_within=0.1)
    assert (whole.overlap, whole.sameness, whole.warnings) == (0.25, "same", ())
    fewer = mmdcli.compare(path, LEAKED, max_overlap=0.3, exclude="k")
    assert fewer.overlap == 0.25 and any("holds no hashes" in warning for warning in fewer.warnings)


def test_every_format_tells_both_checks():
    result = mmdcli.compare(OLD[:300], LEAKED[700:1_300], same_within=0.1, max_overlap=0, alpha=0.01)
    copied = mmdcli.compare(OLD[:300], OLD[:300], same_within=0.1, max_overlap=0)
    schema = json.loads((files("mmdcli.report") / "result.schema.json").read_text())
    jsonschema.validate(json.loads(render(copied, "json")), schema)
    for name in ("markdown", "html", "junit"):
        page = render(copied, name)
        assert "would probably settle it" in page and "100% of current rows are copies" in page
    for found, expected in ((result, ["(sameness)"]), (copied, ["(sameness)", "(overlap)"])):
        cases = ElementTree.fromstring(render(found, "junit")).iter("testcase")
        assert [case.get("name") for case in cases if case.find("failure") is not None] == expected
    metrics = render(copied, "prometheus")
    assert 'sameness="inconclusive"} 1.0' in metrics and "mmdcli_overlap_limit{" in metrics


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        ("--same-within 0.5", 0, "SAME"),
        ("--same-within 0.05 --quiet", 1, "INCONCLUSIVE"),
        ("--same-within 0.05 --exit-zero", 0, "INCONCLUSIVE"),
        ("--same-within 0.5 --max-overlap 0.5", 1, "TOO MUCH OVERLAP"),
        ("--same-within 0", 2, "needs two tables and a --key"),
        ("--same-within 1", 2, "between 0 and 1"),
        ("--max-overlap 5", 2, "0.01 for 1%"),
        ("--same-within 0.1 --tolerance 0.2", 2, "drop --tolerance"),
    ],
)
def test_exit_codes(tmp_path, capsys, flags, code, said):
    pq.write_table(OLD[:200], path := tmp_path / "t.parquet")
    found, message = run(["test", str(path), str(path), *flags.split()])
    assert found == code and said in capsys.readouterr().out + (message or "")


def test_the_reason_is_in_rows():
    result = mmdcli.compare(OLD[:500], table(500, 1, shift=1.5), same_within=0.1, permutations=99)
    assert re.match(r"x moved in 5\d% of rows \(at least 4\d%\), beyond the margin of 10%", result.reason)


@pytest.mark.parametrize("rows", [30, 1_000])
def test_a_broken_rule_is_never_the_same(rows):
    options = {"same_within": 0.3, "permutations": 99}
    assert mmdcli.compare(OLD[:rows], table(rows, 1), **options).sameness != "different"
    result = mmdcli.compare(OLD[:rows], table(rows, 1), rule="x < 0", **options)
    assert (result.sameness, result.rule, result.equivalence.rows_needed) == ("different", "rule", None)
