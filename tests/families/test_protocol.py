"""A family that the rest of the code has never heard of works everywhere, once it is registered."""

import numpy as np
import pandas as pd
import pytest

import mmdcli
from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families import FAMILIES
from mmdcli.stats.families.base import Family
from mmdcli.stats.families.features import Features
from mmdcli.stats.frame import Frame


@record
class Whole(Family):
    name, sees = "whole", "numbers that lost their decimals"

    def features(self, schema):
        return [Feature((name,), "share of whole numbers") for name in schema.numeric]

    def values(self, rows):
        return rows.frame.numbers % 1 == 0


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(FAMILIES, Whole.name, Whole)


def prices(rows, seed, rounded=0.0):
    """Rounding moves a value by a two-thousandth of its spread, which no other family can see."""
    rng = np.random.default_rng(seed)
    price, weight = rng.normal(5_000, 1_000, (2, rows))
    return pd.DataFrame(
        {"weight": weight, "price": np.where(rng.random(rows) < rounded, price.round(), price)}
    )


def assert_blames_price(result):
    assert result.drift and result.columns[0].name == "price"
    (finding,) = (finding for finding in result.findings if finding.kind == "whole")
    assert finding.columns == ("price",) and "whole numbers" in finding.message


@pytest.mark.slow
@pytest.mark.parametrize("rows", [300, 2_000], ids=["single rows", "bins"])
def test_it_works_in_the_test_and_the_explanation(rows, request):
    before, after = prices(rows, 0), prices(rows, 1, rounded=0.3)
    assert not mmdcli.compare(before, after, alpha=0.01).drift
    request.getfixturevalue("registered")
    result = mmdcli.compare(before, after, alpha=0.01)
    assert_blames_price(result)
    assert [family.drift for family in result.families if family.name == "whole"] == [True]


@pytest.mark.slow
def test_it_is_saved_in_a_refset_and_a_file_without_it_says_so(tmp_path, request):
    baseline, batch = prices(140_000, 0), prices(40_000, 1, rounded=0.3)  # large enough for saved bins
    mmdcli.build_refset(baseline).save(tmp_path / "before.refset")
    request.getfixturevalue("registered")
    mmdcli.build_refset(baseline).save(tmp_path / "after.refset")
    assert_blames_price(mmdcli.compare(tmp_path / "after.refset", batch, permutations=199))
    older = mmdcli.compare(tmp_path / "before.refset", batch, permutations=199, alpha=0.01)
    assert not older.drift and any("(whole)" in warning for warning in older.warnings)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_names_its_features_adds_up_and_survives_saving(name, sample_data):
    table = pd.read_csv(sample_data / "penguins.csv")
    columns = {
        n: c.to_numpy(float) if c.dtype.kind in "if" else c.to_numpy(object, na_value=None)
        for n, c in table.items()
    }
    rng = np.random.default_rng(0)
    columns |= {"shape": rng.normal(size=(344, 32)), "nest": rng.integers(30, size=344).astype(str)}
    rows = Frame.of(columns).take(rng.permutation(len(table)))
    features = Features.fit(rows, [FAMILIES[name]], 32, "float64", rng)
    whole, parts = features(rows, np.array([0, 344])), features(rows, np.array([0, 1, 100, 344]))
    assert len(features.families[name].features(rows.schema)) == whole.shape[1] > 0
    np.testing.assert_allclose(parts.sum(axis=0), whole[0], rtol=1e-4, atol=1e-3)
    restored, sums = Features.restore(features.state(parts), rows.schema)
    np.testing.assert_array_equal(restored(rows, np.array([0, 1, 100, 344])), sums)
