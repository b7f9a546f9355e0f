"""Rows that come in clusters are permuted by their id, and other tables are left as they are."""

import numpy as np
import pandas as pd
import pytest

import mmdcli


def weighings(seed, animals=40, name="animal"):
    """Each animal's ten rows share a diet and a size. The scale's noise is each row's own."""
    rng = np.random.default_rng(seed)
    animal = np.repeat(np.arange(animals), 10)
    table = pd.DataFrame(
        {
            name: animal,
            "diet": rng.choice(["corn", "soy", "oats"], animals)[animal],
            "weight": rng.normal(size=animals)[animal] + rng.normal(size=len(animal)),
            "noise": rng.normal(size=len(animal)),
        }
    )
    chosen = np.isin(animal, rng.permutation(animals)[: animals // 2])
    return table[chosen], table[~chosen]


def grouped(inputs):
    return inputs.datasets[-1].summary.sample.groups is not None


@pytest.mark.slow
def test_a_split_by_cluster_keeps_the_level():
    results = [mmdcli.compare(*weighings(s, name="animal_no"), permutations=99, seed=s) for s in range(60)]
    alarms = sum(any(c.drift for c in result.columns if c.name != "animal_no") for result in results)
    assert alarms <= 7  # at a level of 5%, more have odds of 1 in 100. Row by row, most splits alarm


def test_new_ids_are_a_finding_of_their_own_and_the_result_says_how_it_permuted():
    result = mmdcli.compare(*weighings(0), permutations=99)
    assert result.drift and [f.columns for f in result.findings if f.drift] == [("animal",)]
    assert any("same animal" in warning and "permuted together" in warning for warning in result.warnings)
    assert not mmdcli.compare(*weighings(0), group="animal", permutations=99).drift


@pytest.mark.parametrize("spelled", [lambda ids: ids, lambda ids: "cow " + ids.astype(str)])
@pytest.mark.parametrize("name", ["animal", "session_id"])
def test_an_id_is_found_in_any_form_and_row_order(read, name, spelled):
    sides = (side.sample(frac=1, random_state=0) for side in weighings(1, name=name))
    inputs = read(*(side.assign(**{name: spelled(side[name])}) for side in sides))
    specs = inputs.datasets[1].summary.specs
    assert grouped(inputs) and [specs[n].clustered for n in ("diet", "weight")] == [True, True]


def test_every_part_of_a_large_table_has_the_groups(read, save, small_blocks):
    paths = [save(f"{i}.csv", side) for i, side in enumerate(weighings(2, 200, "session_id"))]
    for dataset in read(*paths).datasets:
        assert not dataset.summary.whole and len(np.unique(dataset.frame().groups)) == 100


def test_other_tables_are_permuted_by_row(read):
    before, after = weighings(3, name="order_id")
    both = pd.concat([before, after])
    assert not grouped(
        read(before[["order_id", "noise"]], after[["order_id", "noise"]])
    )  # it carries nothing
    assert not grouped(read(both[::2], both[1::2]))  # both tables have every id
    others, numbers = both.drop(columns="order_id"), both.order_id.to_numpy() + 10
    assert not grouped(read(others.assign(price=numbers), others.assign(price=numbers * 100)))  # other units
    assert not grouped(read(*(others.assign(town=[f"{word} {n}" for n in numbers]) for word in ("St", "ST"))))


@pytest.mark.slow
def test_orders_keep_their_power_and_their_exact_checks():
    before, after = weighings(4, 400, "order_id")
    assert not mmdcli.compare(before, after, permutations=99).drift
    shifted = mmdcli.compare(before, after.assign(noise=after.noise + 0.2), permutations=99)
    assert [column.name for column in shifted.columns if column.drift] == ["noise"]
    holed = after.assign(noise=after.noise.mask(np.arange(len(after)) % 100 == 0))
    result = mmdcli.compare(before, holed, permutations=99)
    assert any(f.drift and f.kind == "null_rate" for f in result.findings)


def test_an_id_is_preferred_to_a_measurement_that_ties_between_clusters():
    sides = [side.assign(age=(side.animal_id * 37 % 31) + 0.25) for side in weighings(5, 40, "animal_id")]
    assert any("same animal_id" in warning for warning in mmdcli.compare(*sides, permutations=99).warnings)
