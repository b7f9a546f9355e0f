"""Each fault is found and named, and each healthy column is quiet: against a table, a refset and a gate."""

import doctest
import json
from functools import cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import mmdcli
from tests.watch import watched_cases as cases
from tests.watch.watched_cases import FAULTS, ROWS, table

QUICK = {"permutations": 99, "threads": 1}
PERIODS = 6
ONE_A_KIND = [*{kind: fault for fault, (*_, kind, _) in reversed(FAULTS.items())}.values(), "JSON"]
GATED = ["ids null", "keys unique", "epoch", "zone", "subject", "currency", "JSON", "other items"]
HEALTHY = {(name, healthy): fault for fault, (name, healthy, *_) in FAULTS.items()}


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    @cache
    def make(against, name, healthy):
        if against == "table":
            return table(name, healthy, 0)
        path, options = tmp_path_factory.mktemp("watch") / "saved.refset", {"size": 8, "threads": 1}
        if against == "gate":
            data = pd.concat([table(name, healthy, p).assign(week=p) for p in range(PERIODS)])
            options["by"] = "week"
        mmdcli.build_refset(data if against == "gate" else table(name, healthy, 0), **options).save(path)
        return path

    return make


def watch_alarms(result):
    return [finding.message for finding in result.findings if finding.drift and "effect" in finding.figures]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("against", "fault"),
    [("table", fault) for fault in FAULTS]
    + [("refset", fault) for fault in ONE_A_KIND]
    + [("gate", fault) for fault in GATED],
)
def test_a_fault_is_found_and_named(baseline, against, fault):
    name, healthy, broken, kind, words = FAULTS[fault]
    result = mmdcli.compare(baseline(against, name, healthy), table(name, broken, PERIODS), **QUICK)
    own = [f for f in result.findings if f.columns[:1] and f.columns[0].partition(".")[0] == name]
    assert result.drift and any(kind in (None, f.kind) and words in f.message for f in own), own


@pytest.mark.parametrize(
    ("against", "fault"),
    [("table", fault) for fault in HEALTHY.values()] + [("gate", fault) for fault in GATED],
)
def test_later_rows_of_the_same_source_are_quiet(baseline, against, fault):
    name, healthy, *_ = FAULTS[fault]
    result = mmdcli.compare(
        baseline(against, name, healthy), table(name, healthy, PERIODS), alpha=0.02, **QUICK
    )
    assert not result.drift and not watch_alarms(result), result.reason


def london(rng, p):
    return (cases.times(rng, 0) + pd.Timedelta(days=91 * bool(p))).tz_localize("Europe/London")


QUIET = {
    "a short batch": ("order_id", cases.counter, partial(cases.counter, rows=5)),
    "one order": ("order_id", cases.orders, lambda rng, p: [9_999] * 12),
    "a far later counter": ("order_id", cases.counter, cases.then(cases.counter, lambda v: v + 5_000_000)),
    "padded ids past their zeros": (
        "order_id",
        partial(cases.codes, form="A{:04}"),
        partial(cases.codes, form="A{:04}"),
    ),
    "addresses": (
        "email",
        partial(cases.codes, form="user{}@example.com"),
        partial(cases.codes, form="user{}@example.com"),
    ),
    "a hexadecimal counter": ("key", *[cases.each(cases.counter, "{:08x}".format)] * 2),
    "a morning": ("created", cases.times, cases.then(partial(cases.times, days=1), lambda v: v[:90])),
    "one day of dates": ("day", cases.days, lambda rng, p: ["2024-06-01"] * (ROWS // 7)),
    "summer time": ("created", *[cases.then(london, lambda v: v.tz_convert("UTC"))] * 2),
    "midnights in summer": ("created", *[cases.then(london, lambda v: v.normalize().tz_convert("UTC"))] * 2),
    "a copy in UTC": (
        "created",
        *[cases.then(london, lambda v, z=z: v.tz_convert(z)) for z in ("Asia/Tokyo", "UTC")],
    ),
    "typed against text": ("created", cases.times, partial(cases.days, form="%Y-%m-%dT%H:%M:%S.000")),
    "a struct against JSON": ("user", cases.users, cases.each(cases.users, json.dumps)),
    "a struct as pandas prints it": ("user", cases.users, cases.each(cases.users, str)),
    "lists against PostgreSQL's": ("tags", cases.tags, cases.each(cases.tags, cases.postgres)),
    "dollars against plain": (
        "price",
        partial(cases.amounts, form="${:.2f}"),
        partial(cases.amounts, form="{:.2f}"),
    ),
}


@pytest.mark.parametrize("case", QUIET)
def test_ordinary_changes_are_quiet(baseline, case):
    name, before, after = QUIET[case]
    result = mmdcli.compare(baseline("table", name, before), table(name, after, PERIODS), alpha=0.02, **QUICK)
    assert not result.drift, result.reason


@pytest.mark.parametrize("against", ["table", "refset", "gate"])
def test_an_absent_id_is_drift(baseline, against):
    current = table("order_id", cases.counter, PERIODS)[["x"]]
    result = mmdcli.compare(baseline(against, "order_id", cases.counter), current, **QUICK)
    assert result.drift and result.findings[0].columns == ("order_id",)


def test_a_gap_between_two_times_is_watched_but_not_an_age():
    def rows(p, delay):
        rng = np.random.default_rng(p)
        created = cases.times(rng, 20 * p)
        shipped = created + pd.to_timedelta(rng.integers(delay, 2 * delay, ROWS), "h")
        joined = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 300, ROWS), "D")
        return pd.DataFrame(
            {"created": created, "shipped": shipped, "joined": joined, "x": np.arange(ROWS) / 7}
        )

    assert not mmdcli.compare(rows(0, 24), rows(1, 24), **QUICK).drift
    (finding,) = mmdcli.compare(rows(0, 24), rows(1, 72), **QUICK).findings
    assert (finding.kind, finding.columns) == ("gap", ("shipped", "created")) and "days" in finding.message


@pytest.mark.slow
@pytest.mark.parametrize("order", [np.tile, np.repeat])
def test_many_labels_that_each_repeat_are_no_id(order):
    def rows(first):
        return pa.table(
            {"sku": [f"S{n}" for n in order(np.arange(first, first + 20_000), 3)], "x": [0.5] * 60_000}
        )

    result = mmdcli.compare(rows(100_000), rows(200_000), **QUICK)
    assert result.drift and result.columns[0].name == "sku" and result.columns[0].drift


def test_a_foreign_key_is_a_label_or_a_key_and_no_measurement():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"store_id": rng.integers(1, 9, ROWS), "basket_id": cases.orders(rng, 0), "uv_index": 3}
    )
    result = mmdcli.compare(rows, rows, **QUICK)
    assert {c.name: c.kind for c in result.columns} == {"store_id": "categorical", "uv_index": "numeric"}
    assert [(column.name, column.kind) for column in result.watched] == [("basket_id", "id")]


@pytest.mark.parametrize("names", [["note"], ["note", "order_id"]])
def test_a_table_with_nothing_else_is_still_watched(names):
    def rows(p, **subject):
        rng = np.random.default_rng(p)
        return pd.DataFrame({"note": cases.notes(rng, p, **subject), "order_id": cases.counter(rng, p)})[
            names
        ]

    assert not mmdcli.compare(rows(0), rows(1), **QUICK).drift
    assert mmdcli.compare(rows(0), rows(1, subject=cases.BILLING), **QUICK).drift


def test_watched_lists_ignored_columns_and_changes_no_statistic():
    before, after = (table("created", cases.times, p).assign(x=lambda t, p=p: t.x + p / 9) for p in (0, 1))
    result, without = (
        mmdcli.compare(before, after, **QUICK),
        mmdcli.compare(before[["x"]], after[["x"]], **QUICK),
    )
    (watched,) = result.to_dict()["watched"]
    assert (watched["name"], watched["kind"], result.ignored[0].name) == ("created", "time", "created")
    assert {"null_rate", "validity", "format", "resolution", "time_of_day"} <= set(watched["measures"])
    assert (result.mmd2, result.p_value, result.columns) == (without.mmd2, without.p_value, without.columns)


@pytest.mark.parametrize("method", ["exact", "linear", "refset", "nystrom"])
def test_a_fault_is_drift_under_every_method(method):
    name, healthy, broken, *_ = FAULTS["epoch"]
    assert mmdcli.compare(table(name, healthy, 0), table(name, broken, 1), method=method, threads=1).drift


def test_flags_apply_to_watched_columns():
    name, healthy, broken, *_ = FAULTS["ids partly null"]
    before, after = table(name, healthy, 0), table(name, broken, 1)
    for old in (before, mmdcli.build_refset(before, size=8)):
        assert mmdcli.compare(old, after, tolerance={name: 0.05}, **QUICK).drift
        for options in ({"tolerance": {name: 0.2}}, {"exclude": [name]}, {"columns": ["x"]}):
            assert not mmdcli.compare(old, after, **options, **QUICK).drift


def test_a_parent_stands_for_its_fields():
    before, after = table("user", cases.users, 0), table("user", partial(cases.users, older=20), 1)

    def tested(**options):
        return {column.name for column in mmdcli.compare(before, after, **options, **QUICK).columns}

    assert tested(exclude=["user"]) == {"x"} and tested(columns=["user.age"]) == {"user.age"}
    assert tested(columns=["user"]) == {"user.age", "user.plan.name"}


def test_a_gate_allows_what_its_periods_do():
    def rows(p, every):
        return table("order_id", cases.some(cases.codes, None, every), p).assign(week=p)

    history = pd.concat([rows(p, 3 if p % 3 == 0 else ROWS) for p in range(12)])
    gate = mmdcli.build_refset(history, by="week", size=8)
    assert not mmdcli.compare(gate, rows(12, 3), **QUICK).drift
    assert mmdcli.compare(gate, rows(12, 1), **QUICK).drift


@pytest.mark.parametrize("fault", ["subject", "currency", "other items", "item values"])
def test_hiding_rows_hides_words_marks_and_items(fault):
    name, healthy, broken, *_ = FAULTS[fault]
    result = mmdcli.compare(table(name, healthy, 0), table(name, broken, 1), hide_rows=True, **QUICK)
    shown = json.dumps([vars(finding) for finding in result.findings]) + result.reason
    assert result.drift and not [word for word in (*cases.BILLING, "EUR", "'old'", "1,00") if word in shown]


def test_the_manuals_examples(sample_data):
    failed, tried = doctest.testfile(str(sample_data.parent / "docs" / "columns.md"), module_relative=False)
    assert tried and not failed


def test_a_format_1_baseline_names_what_it_cannot_watch(sample_data):
    saved = mmdcli.load_refset(sample_data.parent / "tests" / "fixtures" / "format1_bins.refset")
    batch = pd.DataFrame({name: [None] * 30 for name in saved.summary.schema.names}).assign(
        order_id=range(30)
    )
    result = mmdcli.compare(saved, batch, **QUICK)
    assert not result.watched and any("nothing in time is compared" in warning for warning in result.warnings)
    assert [finding.columns for finding in result.findings if finding.kind == "schema"] == [("order_id",)]


def test_times_that_are_tested_print_as_times():
    before, after = (table("created", cases.times, p)[["created"]] for p in (0, 1))
    result = mmdcli.compare(before, after, **QUICK)
    shown = " ".join([*(f.message for f in result.findings), *result.columns[0].histogram.labels])
    assert "2024-01-1" in shown and "1,70" not in shown + result.witness.over.description, shown


def test_a_saved_baseline_holds_no_id():
    rows = table("token", cases.uuids, 0)
    saved = mmdcli.build_refset(rows, size=8)
    assert [column.name for column in saved.describe().watched] == ["token"]
    assert rows.token[0] not in repr(saved.summary.profile.watched)
