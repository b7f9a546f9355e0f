"""Healthy columns that look like faults, and columns that only look like keys."""

import numpy as np
import pandas as pd
import pytest

import mmdcli

ROWS = np.arange(300)
JANUARY = [f"2024-01-{1 + row // 10:02}" for row in ROWS]
CODES = np.random.default_rng(0).choice([4624, 4625, 4634], 300)
CASES = {
    "a full day after a sampled month": ("date", JANUARY, ["2024-02-01"] * 300, False),
    "dates stuck in the past": ("date", JANUARY, ["2024-01-01"] * 300, True),
    "dates stuck years ahead": ("date", JANUARY, ["2044-01-01"] * 300, True),
    "later ids in few rows": ("refund_id", *(np.where(ROWS % 20, np.nan, ROWS + n) for n in (0, 400)), False),
    "later jobs": ("job_id", ROWS // 100, 3 + ROWS // 100, False),
    "kinds of event": ("event_id", CODES, np.where(ROWS % 2, 4625, CODES), True),
    "later invoices": ("invoice", *([f"INV-{n}" for n in ROWS + start] for start in (1000, 2000)), False),
    "test invoices": ("invoice", [f"INV-{n}" for n in ROWS + 1000], [f"TST-{n}" for n in ROWS + 2000], True),
    "another domain": ("email", *([f"u{n}@{host}.org" for n in ROWS] for host in ("shop", "test")), True),
    "a count of noes": ("votes_no", 100 + ROWS % 90, 500 + ROWS % 90, True),
}


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_the_verdict(case, saved):
    name, before, after, drift = CASES[case]
    baseline, current = (pd.DataFrame({name: values, "x": 0.5}) for values in (before, after))
    if saved:
        baseline = mmdcli.build_refset(baseline, size=8, threads=1)
    assert mmdcli.compare(baseline, current, permutations=99, threads=1).drift == drift
