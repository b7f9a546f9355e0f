"""Copies between tables and within one, against a count of the rows themselves."""

import numpy as np
import pyarrow as pa
import pyarrow.csv as csv
import pytest

from mmdcli.columns.load import load
from mmdcli.sources.execution.runner import ThreadRunner
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.stats.frame import Frame
from mmdcli.stats.near import near_copies
from mmdcli.stats.overlap import measure_overlap
from mmdcli.stats.summary import Summary

LARGE = Sizes(block=700, sample=300, hashes=1_024)  # with which 20,000 rows are far beyond what is held


def overlap(old, new, sizes=Sizes(), **options):  # noqa: B008
    inputs = load([old, new], ReadOptions(**options), ThreadRunner(), watch=True, sizes=sizes)
    return measure_overlap(*(table.summary for table in inputs.datasets))


def table(rows, seed, values=None):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows).round(9) if values is None else rng.integers(values, size=rows) / 4
    return pa.table({"x": x, "k": rng.choice(["a", "b", "c"], rows)})


def counted(old, new):
    known = {tuple(row.values()) for row in old.to_pylist()}
    return np.mean([tuple(row.values()) in known for row in new.to_pylist()])


@pytest.mark.parametrize("values", [5, 400, 3_000, None])
def test_new_rows_overlap_by_what_chance_gives(values):
    old, new = table(2_000, 0, values), table(900, 1, values)
    found = overlap(old, new)
    assert found.exact and found.share == pytest.approx(counted(old, new))
    assert found.by_chance == pytest.approx(found.share, abs=0.05)
    assert not found.beyond_chance and found.surplus == 0


@pytest.mark.slow
@pytest.mark.parametrize("default_rows", ["nowhere", "both", "current"])
def test_a_leak_is_measured_in_tables_far_larger_than_what_is_held(default_rows):
    old, default = table(20_000, 0), pa.table({"x": [0.0] * 8_000, "k": ["a"] * 8_000})
    new = pa.concat_tables([table(14_000, 1), old[:6_000], *[default] * (default_rows != "nowhere")])
    old = pa.concat_tables([old, *[default] * (default_rows == "both")])
    found = overlap(old, new, LARGE)
    assert not found.exact and found.beyond_chance and found.checked < 10_000
    assert found.share == pytest.approx(counted(old, new), abs=0.04)
    assert found == overlap(old, new, Sizes(block=5_000, sample=300, hashes=1_024))


@pytest.mark.parametrize("ids", [np.arange, lambda *ends: [f"u{i:06}" for i in range(*ends)]])
def test_a_copy_is_seen_under_a_new_id_and_in_another_column_order(ids):
    old = table(1_000, 0)
    new = pa.concat_tables([old[:250], table(750, 1)]).append_column("row", [ids(5_000, 6_000)])
    assert overlap(old.append_column("row", [ids(0, 1_000)]), new.select([2, 1, 0])).share == 0.25


def test_text_and_times_tell_rows_apart_in_any_format(tmp_path):
    def reviews(start):
        rows = np.arange(start, start + 400)
        words = [f"the parcel number {i} came on time and was as described" for i in rows]
        return pa.table(
            {"text": words, "at": pa.array(rows * 977_000, pa.timestamp("ms")), "stars": rows % 2}
        )

    csv.write_csv(reviews(300), tmp_path / "new.csv")
    for columns in (("text", "stars"), ("at", "stars")):
        found = overlap(reviews(0).select(columns), csv.read_csv(tmp_path / "new.csv").select(columns))
        assert (found.share, found.by_chance) == (0.25, 0)
    assert overlap(reviews(0), tmp_path / "new.csv").share == 0.25


def test_every_entry_of_a_vector_counts_and_zeros_and_gaps_have_one_spelling():
    vectors = np.zeros((200, 30))
    vectors[:, -1] = np.arange(200)
    old = pa.table({"v": list(vectors[:100]), "x": [0.0, np.nan] * 50})
    new = pa.table({"v": list(vectors[60:160]), "x": [-0.0, -np.nan] * 50})
    assert overlap(old, new).share == 0.4


def test_a_doubled_baseline_does_not_explain_a_leak_away():
    old = table(1_000, 0)
    found = overlap(pa.concat_tables([old, old]), pa.concat_tables([old[:500], table(1_500, 1)]))
    assert found.share == 0.25 and found.by_chance < 0.01 and found.repeated == (0.5, 0)
    assert found.surplus > 0.3


def test_a_larger_table_may_repeat_more_without_a_surplus():
    found = overlap(table(20_000, 0, 2_000), table(1_000, 1, 2_000))
    assert found.repeated[0] > found.repeated[1] + 0.5 and found.surplus == 0


@pytest.mark.parametrize(("noisy", "exact"), [(0, 0), (150, 0), (0, 150)])
def test_near_copies_are_noisy_baseline_rows_and_no_others(noisy, exact):
    rng = np.random.default_rng(0)
    old, new = rng.lognormal(size=(6, 1_000)), rng.lognormal(size=(6, 500))
    new[:, :noisy] = old[:, :noisy] * rng.normal(1, 0.01, (6, noisy))
    new[:, :exact] = old[:, :exact]
    sides = (Summary.of(Frame.of(dict(zip("abcdef", side, strict=True))), rng) for side in (old, new))
    found = near_copies(*sides, distances=1 << 20)
    assert found.share == pytest.approx(noisy / 500, abs=0.02) and found.beyond_chance == bool(noisy)
