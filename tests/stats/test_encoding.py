import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import pdist

from mmdcli.stats.encoding import LABEL_WIDTH, Encoder
from mmdcli.stats.frame import Frame

SCALES = ["none", "standard", "rank"]


def encode(scale, later=None, **columns):
    return Encoder.fit(Frame.of(columns), scale)(Frame.of(later or columns))


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_no_scale_keeps_distances_and_adds_one_coordinate():
    x = normal(30, 3) * [1, 50, 0.01] + 1e9
    z = encode("none", a=x[:, 0], b=x[:, 1], c=x[:, 2])
    np.testing.assert_allclose(pdist(z), pdist(x))
    assert z.shape == (30, 4)
    assert np.abs(z).max() < 1e3


def test_standard_scale_is_the_z_score():
    x = normal(30, 2) * [1, 50]
    np.testing.assert_allclose(pdist(encode("standard", a=x[:, 0], b=x[:, 1])), pdist(stats.zscore(x)))


def test_rank_scale_gives_ties_one_score():
    x = np.exp(normal(200).round(1))
    expected = stats.rankdata(x)[:, None] / 200 * np.sqrt(12)
    np.testing.assert_allclose(pdist(encode("rank", a=x)), pdist(expected), atol=1e-12)


def test_rank_scale_of_a_long_column_is_close():
    x = normal(20_000)
    expected = (stats.rankdata(x) / 20_000 - 0.5) * np.sqrt(12)
    np.testing.assert_allclose(encode("rank", a=x)[:, 0], expected, atol=1e-3)


@pytest.mark.parametrize("scale", SCALES)
def test_a_vector_keeps_its_shape_and_weighs_as_one_column(scale):
    v = normal(50, 8) * np.arange(1, 9)
    total = 1 if scale == "none" else np.sqrt(v.var(axis=0).sum())
    np.testing.assert_allclose(pdist(encode(scale, v=v)), pdist(v) / total)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("odd", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("seen", [True, False])
def test_missing_and_infinite_values_lie_two_steps_from_the_middle(scale, odd, seen):
    x = 1_000 * normal(501)
    z = encode(scale, {"a": [np.median(x), odd]}, a=np.append(x, [odd] * seen))
    assert pdist(z)[0] == pytest.approx(2_000 if scale == "none" else 2, rel=0.1)


def test_missing_values_and_the_two_infinities_differ():
    assert pdist(encode("standard", a=[1, 2, np.nan, np.inf, -np.inf])).min() > 1


def test_a_missing_vector_is_a_value():
    v = normal(500, 4)
    assert pdist(encode("standard", {"v": [[0] * 4, [np.nan] * 4]}, v=v))[0] == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize("scale", SCALES)
def test_a_column_that_was_constant_or_empty_can_still_change(scale):
    assert pdist(encode(scale, {"a": [5.0, 9.0]}, a=[5.0] * 9))[0] > 0.5
    assert pdist(encode(scale, {"a": [np.nan, 0.0]}, a=[np.nan] * 9))[0] > 0.5


def test_labels_go_by_name_and_unseen_ones_are_pooled():
    later = {"c": ["new", "b", None, "a", "b", "other"]}
    z = encode("none", later, c=["a", "b", "a"])
    np.testing.assert_array_equal(z[[3, 1]], encode("none", c=["a", "b", "a"])[:2])
    np.testing.assert_allclose(pdist(z[:4]), np.sqrt(2))
    np.testing.assert_array_equal(z[0], z[5])


def test_thousands_of_labels_take_bounded_width():
    z = encode("none", c=["common"] * 9 + [f"rare {i}" for i in range(5_000)])
    assert z.shape[1] == LABEL_WIDTH
    assert (z[9:] @ z[0] == 0).all()
    assert z[9:].mean(axis=0).max() < 0.05


@given(scale=st.sampled_from(SCALES), unit=st.sampled_from([1e-200, 1e-12, 1e200]), seed=st.integers(0, 99))
def test_units_and_row_order_change_nothing(scale, unit, seed):
    rng = np.random.default_rng(seed)
    a = np.where(rng.random(40) < 0.2, rng.choice([np.nan, np.inf], 40), rng.normal(size=40))
    v, c, order = rng.normal(size=(40, 3)), rng.choice(list("xyz"), 40), rng.permutation(40)
    scaled = encode(scale, a=a[order] * unit, v=v[order] * unit, c=c[order])
    expected = encode(scale, a=a, v=v, c=c)[order]
    np.testing.assert_allclose(scaled / (unit if scale == "none" else 1), expected, atol=1e-12)


@given(
    scale=st.sampled_from(SCALES),
    fitted=st.lists(st.floats(), min_size=1, max_size=6),
    later=st.lists(st.floats(), min_size=1, max_size=6),
)
def test_any_floats_give_finite_coordinates(scale, fitted, later):
    def columns(values):
        return {"a": values, "v": np.column_stack([values, values[::-1]])}

    assert np.isfinite(encode(scale, columns(later), **columns(fitted))).all()


def test_shares_split_the_variance_between_columns():
    frame = Frame.of({"a": [-3.0, 3.0], "flat": [7.0, 7.0], "v": [[0.0, 0.0], [2.0, 2.0]]})
    encoder = Encoder.fit(frame, "none")
    np.testing.assert_allclose(encoder.shares(encoder(frame)), [9 / 11, 0, 2 / 11])
