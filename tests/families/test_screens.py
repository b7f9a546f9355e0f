"""The parts of the families for few rows, against naive versions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mmdcli.stats.bins import product_sums
from mmdcli.stats.families.features import Features
from mmdcli.stats.families.features import tested_families as families
from mmdcli.stats.families.keys import EXACT, ROUNDED, keys
from mmdcli.stats.frame import Frame


def fitted(columns, stride=1):
    frame = Frame.of(columns)
    features = Features.fit(frame, families(), 8, "float32", np.random.default_rng(0), stride=stride)
    return features, features.coordinates.encode(frame)


def test_a_residual_is_that_of_least_squares_on_the_other_columns_terms():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 1_500))
    y = np.where(rng.random(1_500) < 0.3, np.nan, a + np.abs(b) + noise)
    features, rows = fitted({"y": y, "a": a, "b": b})
    family, known = features.families["residuals"], ~np.isnan(y)
    design = family.design
    terms, owners = design.terms(rows)[:, known].astype(float), design.owners(3)
    found = family.residuals(rows)[family.columns[:, 0].tolist().index(0)]
    left = (
        terms[owners == 0].T
        - terms[owners != 0].T @ np.linalg.lstsq(terms[owners != 0].T, terms[owners == 0].T)[0]
    )
    assert max(np.corrcoef(found[known], own)[0, 1] for own in left.T[:3]) > 0.999
    assert not found[~known].any()


def test_a_product_is_an_exact_relation_and_unrelated_columns_have_none():
    price, count, other = np.exp(np.random.default_rng(0).normal(size=(3, 1_000)))
    features, rows = fitted({"price": price, "count": count, "total": price * count, "other": other})
    family = features.families["residuals"]
    assert sorted(family.columns[:, 0]) == [0, 1, 2]
    wrong = replace(rows.frame, numbers=rows.frame.numbers * [[1], [1], [1.03], [1]])
    assert np.median(np.abs(family.residuals(features.coordinates.encode(wrong))[0])) > 5


def test_a_segments_name_picks_out_its_rows():
    rng = np.random.default_rng(0)
    columns = {
        "x": np.where(rng.random(900) < 0.1, np.nan, rng.normal(size=900)),
        "code": np.where(rng.random(900) < 0.1, np.nan, rng.integers(6, size=900)),
        "label": rng.choice(np.array(["a", "b", None]), 900),
    }
    features, rows = fitted(columns)
    subsets = features.families["segments"].subsets

    def holds(column, label, low, high):
        values = columns[column]
        if column == "label":
            return values == label
        return np.isnan(values) if low is None else (values >= low) & (values <= high)

    for conditions, members in zip(subsets.names(rows.frame.schema), subsets.members(rows), strict=True):
        expected = np.all([np.ones(900, bool), *(holds(*one) for one in conditions or ())], axis=0)
        assert (members == expected).all(), conditions


def test_equal_cells_get_equal_keys_however_they_were_read():
    other_nan = np.array([0xFFF8000000000001], np.uint64).view(float)[0]
    _, rows = fitted({"x": [0.0, -0.0, np.nan, other_nan, 0.1, float(np.float32(0.1))]})
    assert len(set(keys(rows, np.array([[0, ROUNDED]]))[0])) == 3
    assert len(set(keys(rows, np.array([[0, EXACT]]))[0, :4])) == 2


def test_product_sums_match_a_naive_version():
    left, right = np.random.default_rng(0).normal(size=(2, 4, 30))
    first, second = np.array([0, 3, 3]), np.array([1, 0, 3])
    for edges in (np.array([0, 1, 12, 30]), np.arange(31)):
        naive = np.add.reduceat(left[first] * right[second], edges[:-1], axis=1).T
        np.testing.assert_allclose(product_sums(left, right, first, second, edges), naive)


def test_thinned_sums_estimate_the_whole_and_ignore_how_the_rows_are_cut():
    rng = np.random.default_rng(0)
    table = {"x": rng.normal(size=6_000), "hour": np.arange(6_000) % 3}
    (features, rows), (thinned, _) = fitted(table), fitted(table, stride=3)
    edges = np.array([0, 1, 2, 3, 700, 6_000])
    (whole,), (estimate,) = (each(rows.frame, edges[[0, -1]]) for each in (features, thinned))
    np.testing.assert_allclose(thinned(rows.frame, edges).sum(axis=0), estimate, rtol=1e-3, atol=0.02)
    whole, estimate = features.split(whole), features.split(estimate)
    np.testing.assert_array_equal(whole["columns"], estimate["columns"])
    counts = slice(len(features.families["segments"].cells), None)
    assert estimate["segments"][counts] == pytest.approx(whole["segments"][counts], rel=0.2)


def test_thinning_adds_no_noise_for_the_number_of_rows_that_a_bin_keeps():
    """A wide kernel is much the same for any row, so its sum would mostly count the rows that were kept."""
    table = dict(zip("abcdefgh", np.random.default_rng(0).normal(size=(8, 6_000)), strict=True))
    (features, rows), (thinned, _) = fitted(table), fitted(table, stride=4)
    whole, part = (f.split(f(rows.frame, np.arange(0, 6_001, 30)))["wide"] for f in (features, thinned))
    assert part.var(axis=0).sum() / whole.var(axis=0).sum() == pytest.approx(4, rel=0.3)


@settings(max_examples=25)
@given(arrays(float, (3, 6), elements=st.floats()), arrays(float, (3, 4), elements=st.floats()))
def test_any_floats_give_finite_sums(values, later):
    picks = np.random.default_rng(0).integers(6, size=240)
    features, _ = fitted(dict(zip("abc", values[:, picks], strict=True)))
    assert np.isfinite(features(Frame.of(dict(zip("abc", later, strict=True))), np.array([0, 1, 4]))).all()
