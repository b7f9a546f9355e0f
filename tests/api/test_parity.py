"""A planted fault is found, and its column named, both against a table and against that table's refset."""

import numpy as np
import pandas as pd
import pytest

import mmdcli


def some(values, share, replacement):
    return values.mask(np.random.default_rng(1).random(len(values)) < share, replacement)


FAULTS = {
    "shift": ("dep_delay", lambda t: t.dep_delay + 4),
    "unit": ("distance", lambda t: t.distance * 1.609),
    "spread": ("arr_delay", lambda t: (t.arr_delay - t.arr_delay.median()) * 1.5 + t.arr_delay.median()),
    "missing": ("air_time", lambda t: some(t.air_time, 0.15, np.nan)),
    "sentinel": ("arr_delay", lambda t: some(t.arr_delay, 0.03, 99_999)),
    "zeros": ("air_time", lambda t: some(t.air_time, 0.1, 0)),
    "new label": ("origin", lambda t: some(t.origin, 0.05, "SFO")),
    "lost label": ("origin", lambda t: t.origin.replace("LGA", "JFK")),
    "label share": ("carrier", lambda t: some(t.carrier, 0.15, "AA")),
    "shuffle": ("air_time", lambda t: np.random.default_rng(1).permutation(t.air_time)),
    "constant": ("distance", lambda t: 1_000),
    "type": ("distance", lambda t: "far"),
}
COLUMNS = ["dep_delay", "arr_delay", "air_time", "distance", "carrier", "origin", "dest"]


@pytest.fixture(scope="module")
def sides(sample_data, tmp_path_factory):
    table = pd.read_parquet(sample_data / "flights_january.parquet")[COLUMNS].sample(frac=1, random_state=0)
    table = table.astype(dict.fromkeys(COLUMNS[:4], float) | dict.fromkeys(COLUMNS[4:], object))
    path = tmp_path_factory.mktemp("parity") / "january.refset"
    mmdcli.build_refset(table[:2_500]).save(path)
    return {"table": table[:2_500], "refset": path}, table[2_500:].reset_index(drop=True)


@pytest.mark.slow
@pytest.mark.parametrize("baseline", ["table", "refset"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found_and_named(sides, fault, baseline):
    (baselines, batch), (column, change) = sides, FAULTS[fault]
    result = mmdcli.compare(baselines[baseline], batch.assign(**{column: change(batch)}), permutations=199)
    assert result.drift
    assert column in result.findings[0].columns


@pytest.mark.slow
@pytest.mark.parametrize("baseline", ["table", "refset"])
def test_the_untouched_batch_is_quiet(sides, baseline):
    assert not mmdcli.compare(sides[0][baseline], sides[1], permutations=199).drift
