"""Under --where, the whole report holds a segment against the same rows of the history."""

import numpy as np
import pandas as pd
import pytest

import mmdcli


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fused", "refset"])
def test_a_segment_does_not_differ_from_itself(method):
    rng, day = np.random.default_rng(0), np.arange(21).repeat(80)
    shop = rng.choice(["north", "south"], len(day))
    price = rng.normal(50, 5, len(day)) + 30 * (shop == "south")
    time = pd.Timestamp("2025-03-03") + pd.to_timedelta(day, "D")
    rows = pd.DataFrame({"time": time, "shop": shop, "price": price})
    gate = mmdcli.build_refset(rows[day < 20], by="time:day")
    result = mmdcli.compare(gate, rows[day == 20], where="shop = 'south'", method=method, permutations=99)
    assert not result.drift and result.p_value > 0.05 and not result.findings
    assert result.rows.baseline == np.sum((day < 20) & (shop == "south"))
