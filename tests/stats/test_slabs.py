import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mmdcli.stats.slabs import Slabs


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 700), min_size=1, max_size=6).filter(any), st.sampled_from([0, 8, 1_000]))
def test_slabs_sum_each_bin_and_none_of_their_padding(counts, overhead):
    edges = np.cumsum([0, *counts])
    values, slabs = np.random.default_rng(0).normal(size=(edges[-1], 3)), Slabs.of(edges, overhead)
    sums = np.empty((len(slabs), 3))
    slabs.sum(slabs.real.astype(float), values[slabs.rows], sums)
    expected = [own.sum(axis=0) for own in np.split(values, edges[1:-1])]
    np.testing.assert_allclose(slabs.bin_sums(sums), expected, atol=1e-12)
