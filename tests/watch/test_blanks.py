"""The families see where an id, a time or a text is blank, though its values are only watched."""

import re

import numpy as np
import pandas as pd
import pytest

import mmdcli

ROWS = 3_000


def orders(seed, rows=ROWS, blank=0.25):
    rng = np.random.default_rng(seed)
    ids = pd.Series(rng.integers(10**12, size=rows)).map("R{:012}".format)
    return pd.DataFrame(
        {
            "store": rng.integers(30, size=rows).astype(str),
            "price": rng.lognormal(size=rows),
            "receipt_id": ids.mask(rng.random(rows) < blank),
        }
    )


def is_cause(finding):
    return finding.drift and not finding.echo


def without_ids(table, store="7"):
    return table.assign(receipt_id=table.receipt_id.mask(table.store == store))


@pytest.mark.slow
@pytest.mark.parametrize("rows", [700, ROWS])
@pytest.mark.parametrize("saved", [False, True])
def test_one_store_that_loses_its_ids_is_named(rows, saved, tmp_path):
    baseline = orders(0, rows, 0.1)
    if saved:
        mmdcli.build_refset(baseline).save(baseline := tmp_path / "orders.refset")
    result = mmdcli.compare(baseline, without_ids(orders(1, rows, 0.1)))
    assert result.drift
    assert [(segment.column, segment.label, segment.columns) for segment in result.segments] == [
        ("store", "7", ("receipt_id",))
    ]
    assert [(column.name, column.drift) for column in result.watched] == [("receipt_id", True)]
    assert {column.name for column in result.columns} == {"store", "price"}


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_rows_beyond_the_sample_keep_their_blanks(suffix, tmp_path):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    before, after = orders(0, 70_000), orders(1, 70_000)
    after.loc[(after.store == "7") & (after.index % 5 == 0), "receipt_id"] = None
    for table, path in zip((before, after), paths, strict=True):
        getattr(table, f"to_{suffix}")(path, index=False)
    (finding,) = (found for found in mmdcli.compare(*paths).findings if is_cause(found))
    assert finding.columns == ("receipt_id",) and "store = 7" in finding.message


def test_the_statistic_is_that_of_the_tested_columns():
    x, y = orders(0), without_ids(orders(1))
    assert mmdcli.compare(x, y).mmd2 == pytest.approx(mmdcli.compare(x, y, exclude="receipt_id").mmd2)


def test_more_blanks_everywhere_are_told_once_and_heed_the_tolerance():
    x, y = orders(0), orders(1, blank=0.45)
    assert [found.kind for found in mmdcli.compare(x, y).findings if is_cause(found)] == ["null_rate"]
    assert not mmdcli.compare(x, y, tolerance={"receipt_id": 0.3}).drift


def test_blanks_raise_no_more_false_alarms_than_alpha(assert_level):
    def table(seed):
        rows = orders(seed, 150)
        return without_ids(rows.assign(store=rows.store.str[0]), "2")

    assert_level(
        [mmdcli.compare(table(2 * i), table(2 * i + 1), permutations=39).p_value for i in range(100)]
    )


@pytest.mark.slow
def test_a_large_refset_sees_blanks_in_a_large_batch(tmp_path):
    mmdcli.build_refset(orders(0, 135_000), size=8).save(path := tmp_path / "orders.refset")
    batch = orders(1, 40_000, blank=0.24)  # so that the share of blanks over all stores stays
    batch.loc[(batch.store == "7") & (batch.index % 5 < 2), "receipt_id"] = None
    assert mmdcli.load_refset(path).bins.features.schema.blanks == ("receipt_id",)
    result = mmdcli.compare(path, batch, permutations=99)
    assert result.drift and (result.segments[0].label, result.segments[0].columns) == ("7", ("receipt_id",))


def test_blanks_are_seen_when_periods_are_judged_too():
    x, y = (orders(seed).assign(part=np.arange(ROWS) % 2 + 2 * seed) for seed in (0, 1))
    result = mmdcli.compare(x, without_ids(y), by="part", permutations=99)
    assert any(found.drift and "store = 7" in found.message for found in result.findings)


@pytest.mark.slow
def test_blanks_are_no_change_in_a_target_or_within_a_label():
    x, y = (table.assign(store=table.store.str[-1]) for table in (orders(0), orders(1, blank=0.6)))
    result = mmdcli.compare(x, y, target="price", segment="store", permutations=199)
    assert not (result.target.target.moved or result.target.inputs.moved)
    assert [found.kind for found in result.findings if is_cause(found)] == ["null_rate"]


def test_a_finding_on_blanks_does_not_speak_of_the_values():
    x, y = (orders(seed, blank=0).assign(note_id=orders(seed + 2, blank=0).receipt_id) for seed in (0, 1))
    first, second = np.random.default_rng(0).random((2, ROWS)) < 0.3
    x.loc[first, "receipt_id"] = x.loc[second, "note_id"] = None
    y.loc[first, ["receipt_id", "note_id"]] = None
    messages = [found.message for found in mmdcli.compare(x, y).findings if found.drift]
    assert messages and all("missing" in text and text.count("_id") == 2 for text in messages)


def test_a_change_among_the_rows_without_an_id_is_placed_there():
    y = orders(1)
    y.loc[y.receipt_id.isna(), "price"] *= 100
    first = mmdcli.compare(orders(0), y).findings[0]
    assert first.message.startswith("price is 100× larger where receipt_id is missing")


def test_segments_that_moved_apart_are_not_told_as_a_move_of_all_rows():
    x, y = (orders(seed).assign(kind=np.where(np.arange(ROWS) % 3, "web", "shop")) for seed in (0, 1))
    y["price"] *= np.where(y.kind == "shop", 1.5, 1.5**-0.5)
    shop, web = (found.message for found in mmdcli.compare(x, y).findings[:2])
    assert "larger where kind = shop" in shop and "smaller where kind = web" in web


def test_a_range_that_places_a_change_is_rounded():
    y = orders(1, blank=0)
    y.loc[y.price > y.price.quantile(0.75), "receipt_id"] = None
    messages = " ".join(found.message for found in mmdcli.compare(orders(0), y).findings)
    assert re.search(r"where price is [\d.]{1,6} to [\d.]{1,6}\b", messages)
