"""Without a key, `same` needs a bound on every column: ids, one-off labels, times, vectors and all pairs."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import mmdcli

ROWS = 4_000


def compare(old, new, margin=0.1, **options):
    return mmdcli.compare(old, new, same_within=margin, permutations=99, **options)


def table(seed, year=2024, one_off="p{:08}", user="u{:08}", follows=False):
    rng = np.random.default_rng(seed)
    day, numbers = rng.random(ROWS) * 365, rng.integers(10**8, size=(2, ROWS))
    common = rng.choice(["red", "green", "blue"], ROWS)
    return pd.DataFrame(
        {
            "id": np.arange(ROWS) + seed * ROWS,
            "user": list(map(user.format, numbers[0])),
            "tag": np.where(rng.random(ROWS) < 0.45, list(map(one_off.format, numbers[1])), common),
            "at": pd.Timestamp(year, 1, 1) + pd.to_timedelta(day, "D").round("s"),
            "total": (day if follows else rng.random(ROWS) * 365).round(2),
        }
    )


def test_other_rows_of_the_same_source_are_the_same_and_every_column_has_a_bound():
    result = compare(table(0), table(1))
    assert result.sameness == "same", result.reason
    assert {e.columns[0] for e in result.equivalence.effects if e.kind == "column"} == set(table(0))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"one_off": "q{:08}"}, "the form of tag moved in 4"),
        ({"one_off": "p{:08}x"}, "the form of tag moved in 4"),
        ({"user": "v{:08}"}, "user: the prefix or domain changed"),
        ({"year": 2014}, "then 2014-01-01"),
        ({"follows": True}, "the relation of total and at"),
    ],
)
def test_a_change_in_what_is_not_tested_by_value_is_different(change, said):
    result = compare(table(0), table(1, **change))
    assert (result.sameness, result.drift) == ("different", True) and said in result.reason


@pytest.mark.slow
def test_sets_of_values_that_are_no_range_are_bounded():
    old, new = table(0), table(1)
    assert "the weekday of at moved in 2" in compare(old, new[new["at"].dt.day_of_week < 5]).reason
    assert "whether total is a whole number moved in 9" in compare(old, new.round({"total": 0})).reason


@pytest.mark.slow
def test_periods_that_are_meant_to_differ_are_excluded_and_their_ends_are_cells():
    old, new = table(0), table(1, year=2014)
    hidden = compare(old, new, hide_rows=True)
    assert "--exclude at" in hidden.reason and "2014-01" not in str(hidden.to_dict())
    assert compare(old, new, exclude="at").sameness == "same"


@pytest.mark.slow
def test_a_saved_baseline_bounds_its_ids_but_not_its_times(tmp_path):
    mmdcli.build_refset(table(0), size=16).save(saved := tmp_path / "old.refset")
    result = compare(saved, table(1, year=2014))
    assert result.sameness == "inconclusive" and result.reason.startswith("at has no bound")
    assert compare(saved, table(1), exclude="at").sameness == "same"


def clusters(seed, kept):
    centres, rng = np.random.default_rng(0).normal(size=(100, 48)), np.random.default_rng(seed)
    return centres[rng.integers(kept, size=2_000)] + rng.normal(size=(2_000, 48))


@pytest.mark.slow
@pytest.mark.parametrize("held", [lambda rows: pa.table({"v": list(rows)}), lambda rows: rows])
def test_vectors_that_lost_whole_modes_are_not_the_same(held):
    old = held(clusters(1, 100))
    assert compare(old, held(clusters(2, 72)), 0.25).sameness != "same"
    assert compare(old, held(clusters(2, 100)), 0.25).sameness == "same"


@pytest.mark.slow
def test_a_weak_pair_of_a_wide_table_is_bounded_too():
    """Over 500 other pairs are closer, and this one goes from 0.2 to -0.2."""

    def wide(seed, tie):
        rng = np.random.default_rng(seed)
        rows = rng.normal(size=(ROWS, 36))
        rows[:, :34] += rng.normal(size=(ROWS, 1))
        rows[:, 35] += tie * rows[:, 34]
        return rows

    result = compare(wide(0, 0.21), wide(1, -0.21), 0.15)
    assert result.sameness != "same" and "column_34 and column_35" in result.reason


def coarse(seed):
    return np.random.default_rng(seed).integers(17, size=(ROWS, 4))


@pytest.mark.slow
def test_the_overlap_that_chance_gives_is_allowed_for():
    for seed in range(1, 6):
        honest = mmdcli.compare(coarse(0), coarse(seed), max_overlap=0, permutations=19, alpha=0.05)
        assert honest.overlap > 0.03 and not honest.overlap_exceeded
    leaked = mmdcli.compare(coarse(0), np.vstack([coarse(0)[:200], coarse(1)[200:]]), max_overlap=0.01)
    assert (leaked.passed, leaked.rule) == (False, "overlap")


def visits(patients, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"patient": np.repeat(patients, 4), "pulse": rng.normal(size=4 * len(patients))})


@pytest.mark.slow
def test_under_group_the_overlap_is_of_rows_whose_group_the_baseline_has(tmp_path):
    old, options = visits(np.arange(6_000), 0), {"group": "patient", "max_overlap": 0, "permutations": 99}
    assert mmdcli.compare(old, visits(np.arange(6_000, 6_500), 1), **options).passed
    visits(np.arange(5_999.0, 6_499.0), 1).to_csv(path := tmp_path / "test.csv", index=False)
    result = mmdcli.compare(old, path, **options)
    assert (result.passed, result.overlap, result.copies.group) == (False, 1 / 500, "patient")
    assert result.reason.startswith("0.2% of current rows have a patient that the baseline has too")
    renamed = old[:2_000].assign(patient=lambda t: t.patient + 6_000)
    assert "are copies" in mmdcli.compare(old, renamed, **options).reason
    saved = mmdcli.build_refset(old, group="patient", size=8)
    assert mmdcli.compare(saved, visits(np.arange(5_750, 6_250), 1), **options).overlap == pytest.approx(
        0.5, abs=0.1
    )


def addresses(seed, cities, crossed=0.0):
    """Each city has its code. In the first `crossed` of the cities, a join gave it the next one's."""
    rng = np.random.default_rng(seed)
    city = rng.integers(cities, size=3 * ROWS)
    wrong = round(crossed * cities)
    code = np.where(city < wrong, (city + 1) % max(wrong, 1), city)
    return pd.DataFrame({"city": [f"city {n}" for n in city], "code": [f"zone {n}" for n in code]})


@pytest.mark.slow
@pytest.mark.parametrize("cities", [12, 200])
def test_a_join_that_gives_each_label_another_s_partner_is_different(cities):
    assert compare(addresses(0, cities), addresses(1, cities), 0.15).sameness == "same"
    result = compare(addresses(0, cities), addresses(1, cities, crossed=0.5), 0.15)
    assert result.sameness == "different" and "city" in result.reason and "code" in result.reason


def test_a_key_that_could_not_be_paired_signs_nothing_off(tmp_path):
    old = table(0).drop(columns="at")
    mmdcli.build_refset(old, size=16).save(saved := tmp_path / "old.refset")
    result = compare(saved, old.assign(id=np.roll(old.id, 1)), key="id")
    assert (result.sameness, result.passed) == ("inconclusive", False) and "paired" in result.reason
