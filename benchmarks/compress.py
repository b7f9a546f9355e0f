"""`--method nystrom` against goodpoints' Compress Then Test, at equal power. Needs the `peers` extra.

Run: python -m benchmarks.compress [--quick] [--trials N] [--levels G ...]
Each of the peer's levels is set beside the quickest of mmdcli's settings that rejects at least as often.
The peer gives a p-value and no more, so mmdcli is timed both for that and for the whole of `compare`.
"""

import argparse
import math
import statistics
import time
from functools import partial
from typing import NamedTuple

import numpy as np
from goodpoints.ctt import ctt

import mmdcli
from benchmarks.measure import print_table
from benchmarks.peer_tests import p_value_alone
from mmdcli.stats.bandwidth import median_bandwidth

COLUMNS = 16
SIGNAL = 6.5  # one column's shift times √rows: the full test then has a power near 0.85
SETTINGS = ((8, 39), (32, 39), (32, 199), (256, 999))  # --size and --permutations; the last is the default


class Record(NamedTuple):
    seconds: float
    rejections: int
    name: str


def nystrom_rejects(size, permutations, whole, x, y, sigma, seed):
    options = {"method": "nystrom", "size": size, "permutations": permutations, "bandwidth": sigma}
    if whole:
        return mmdcli.compare(x, y, seed=seed, **options).p_value <= 0.05
    return p_value_alone(x, y, seed=seed, **options) <= 0.05


def compress_rejects(level, x, y, sigma, seed):
    return ctt(x, y, level, lam=math.sqrt(2) * sigma, null_seed=seed, statistic_seed=seed).rejects


def trial(tests, rows, seed):
    """Each test's seconds and verdict. They take turns, on the same data and with the same kernel."""
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, rows, COLUMNS))
    y[:, 0] += SIGNAL / math.sqrt(rows)
    sigma = median_bandwidth(np.vstack([x, y]), rng)
    for test in tests:
        start = time.perf_counter()
        rejects = test(x, y, sigma, seed)
        yield time.perf_counter() - start, bool(rejects)


def records(tests, rows, trials):
    by_test = zip(*(list(trial(tests.values(), rows, seed)) for seed in range(trials)), strict=True)
    return [
        Record(statistics.median(seconds for seconds, _ in own), sum(rejects for _, rejects in own), name)
        for name, own in zip(tests, by_test, strict=True)
    ]


def matched(peer, ours):
    if not (enough := [record for record in ours if record.rejections >= peer.rejections]):
        return "no setting rejects as often"
    return f"{peer.seconds / min(enough).seconds:.2g}× the speed, with {min(enough).name}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small inputs, to check that it runs")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--levels", type=int, nargs="+", default=(0, 2, 3), help="the peer's levels")
    options = parser.parse_args()
    rows, trials = (4_096, 2) if options.quick else (65_536, options.trials)
    tests = {
        f"`--size {s} --permutations {p}`, {what}": partial(nystrom_rejects, s, p, whole)
        for whole, what in ((False, "p-value"), (True, "`compare`"))
        for s, p in SETTINGS
    }
    tests |= {f"Compress Then Test, g = {g}": partial(compress_rejects, g) for g in options.levels}
    found = records(tests, rows, trials)
    ours = found[: len(SETTINGS)], found[len(SETTINGS) : 2 * len(SETTINGS)]
    print(f"\nArrays of {rows:,} rows a side and {COLUMNS} columns (target: 10× faster at each level)\n")
    print_table(
        ["test", "time", f"rejections in {trials}", "the p-value at equal power", "`compare` at equal power"],
        (
            [r.name, f"{r.seconds:.2f} s", r.rejections]
            + [matched(r, own) if r.name.startswith("Compress") else "" for own in ours]
            for r in found
        ),
    )


if __name__ == "__main__":
    main()
