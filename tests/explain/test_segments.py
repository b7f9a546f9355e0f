"""With no flag, a finding names the segment that accounts for a change, and names none where none does."""

import json
import re
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from jsonschema import validate

import mmdcli
from mmdcli.report import render
from mmdcli.report.formats import supported

ROWS = 1_500


def shop(seed, stores=20, weights=None):
    """A store's region follows from its number, so their segments overlap. Later stores are dearer."""
    rng = np.random.default_rng(seed)
    store = rng.choice(stores, ROWS, p=weights) + 1
    weight = rng.uniform(1, 9, ROWS)
    return pd.DataFrame(
        {
            "store": store,
            "region": np.array(["north", "east", "south", "west"])[store % 4],
            "paid": rng.choice(["card", "cash", "Xyzzy"], ROWS),
            "price": (rng.lognormal(2, 0.3, ROWS) * (1 + store / 10)).round(2),
            "weight": weight,
            "postage": 30 + 10 * weight + rng.normal(0, 2, ROWS),
        }
    )


def edited(where, **changes):
    table = shop(1)
    rows = table.eval(where)
    return table.assign(**{n: table[n].mask(rows, change(table)) for n, change in changes.items()})


def compare(current, baseline=None, **options):
    return mmdcli.compare(shop(0) if baseline is None else baseline, current, permutations=199, **options)


def named(result):
    return [(segment.column, segment.label, set(segment.columns)) for segment in result.segments]


def half(value):
    return lambda t: t.price.mask(t.index % 2 == 0, value)


CENTS = {"price": lambda t: t.price * 100}
FAULTS = [
    (CENTS, "price is 100× larger"),
    ({"price": lambda t: t.price / 1000}, "price is 1,000× smaller"),
    ({"price": lambda t: t.price * 2}, r"price is about (1\.9|2|2\.1)\d?× larger"),
    ({"weight": lambda t: t.weight - 20}, r"weight is about (19|20|21)(\.\d)? lower"),
    ({"price": half(np.nan)}, r"price is missing in 0% → [456]\d% of the rows"),
    ({"price": half(0)}, r"price is 0 in 0% → [456]\d% of the rows"),
    ({"price": lambda t: t.weight, "weight": lambda t: t.price}, r"\w+ and \w+ have changed places"),
    ({"paid": lambda t: "cash"}, r"paid is cash in [234]\d% → 100% of the rows"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("changes", "words"), FAULTS)
def test_a_fault_in_one_store_is_placed_and_measured(changes, words):
    current = edited("store == 17", **changes)
    result = compare(current)
    assert named(result) == [("store", "17", set(changes))]
    assert result.segments[0].share == pytest.approx((current.store == 17).mean())
    place = r" where store = 17 \([\d.]+% of rows\); elsewhere unchanged"
    assert re.fullmatch(words + place, result.findings[0].message)


def test_a_shift_that_only_the_other_columns_show_names_both_that_could_have_moved():
    result = compare(edited("store == 17", postage=lambda t: t.postage + 5))
    assert named(result) == [("store", "17", {"postage", "weight"})]
    finding = result.findings[0]
    assert finding.figures["shift"] == pytest.approx(
        {"postage": 5, "weight": -0.5}[finding.columns[0]], rel=0.2
    )
    assert "and the other columns predict where store = 17" in finding.message


def test_a_column_that_passes_its_neighbour_has_not_changed_places_with_it():
    def with_neighbour(table, seed):
        return table.assign(other=np.random.default_rng(seed).uniform(2, 10, ROWS))

    current = with_neighbour(edited("region == 'east'", weight=lambda t: t.weight + 2), 5)
    result = compare(current, with_neighbour(shop(0), 6))
    assert named(result) == [("region", "east", {"weight"})]


def test_against_a_refset():
    result = compare(edited("store == 17", **CENTS), mmdcli.build_refset(shop(0)))
    assert named(result) == [("store", "17", {"price"})]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("where", "descriptions"),
    [
        ("region == 'east'", {"region = east"}),
        ("store == 3 or store == 8", {"store = 3", "store = 8"}),
        ("store == 3 or store == 7", {"store = 3", "store = 7"}),
        ("region == 'east' and paid == 'cash'", {"region = east and paid = cash"}),
    ],
)
def test_of_overlapping_segments_the_one_that_accounts_for_the_change_is_named(where, descriptions):
    found = compare(edited(where, **CENTS)).segments
    assert {frozenset(one.description.split(" and ")) for one in found} == {
        frozenset(description.split(" and ")) for description in descriptions
    }


def test_a_store_stands_out_of_a_column_that_moved_everywhere():
    current = edited("store == 17", **CENTS)
    result = compare(current.assign(price=current.price * 1.3))
    assert named(result) == [("store", "17", {"price"})]
    assert result.findings[0].message.endswith("elsewhere it moved far less")


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [lambda t: t.price * 100, lambda t: t.price * 1.1, lambda t: t.price + 3, half(0), half(np.nan)],
)
def test_a_change_in_the_whole_column_is_pinned_on_no_segment(change):
    result = compare(shop(1).assign(price=change))
    assert result.drift and result.segments == ()
    assert not any("where" in finding.message for finding in result.findings)


def test_a_changed_mix_is_told_from_a_change_within():
    weights = np.arange(1, 21) ** 1.5
    result = compare(shop(1, weights=weights / weights.sum()))
    assert result.segments == ()
    assert "price moved because the mix of store changed; within each store it is unchanged" in [
        finding.message for finding in result.findings
    ]


def test_a_residual_is_given_in_the_columns_units():
    result = compare(shop(1).assign(postage=lambda t: t.postage + 1.5))
    (finding,) = (finding for finding in result.findings if finding.kind == "residuals")
    expected = {"postage": 1.5, "weight": -0.15}[finding.columns[0]]
    assert finding.figures["shift"] == pytest.approx(expected, rel=0.2)
    assert f"is about {abs(finding.figures['shift']):g} " in finding.message


@pytest.mark.parametrize("tolerance", [0.1, 0.9])
def test_a_reason_under_a_tolerance_is_given_in_the_columns_units(tolerance):
    before, after = shop(0)[["price"]], shop(1)[["price"]] + 5
    result = compare(after, before, tolerance=tolerance)
    assert result.drift == (tolerance == 0.1)
    medians = f"(median {before.price.median():.1f} → {after.price.median():.1f})"
    assert (medians if result.drift else "the largest is in price") in result.reason


@pytest.mark.slow
def test_every_format_names_the_segment_and_hiding_withholds_its_label():
    current = edited("paid == 'Xyzzy'", **CENTS)
    shown, hidden = (
        compare(current, hide_rows=hide, segment="paid", target="postage") for hide in (False, True)
    )
    schema = json.loads(files("mmdcli.report").joinpath("result.schema.json").read_text(encoding="utf-8"))
    for name in ("table", "html", "markdown", "json"):
        assert "paid = Xyzzy" in render(shown, name)
    assert not any("Xyzzy" in render(hidden, name) for name in supported("test"))
    assert named(hidden) == [("paid", None, {"price"})]
    assert len(render(shown, "table").splitlines()) <= 23
    for result in (shown, hidden):
        validate(result.to_dict(), schema)


def test_segments_are_always_present():
    assert compare(shop(0)).to_dict()["segments"] == []
