"""Power of the default test on a million rows a side, of which the costly families read a share.

Run: python -m benchmarks.long_tables [--trials N] [--rows N] [--only FAULT ...]
"""

import argparse

import numpy as np

import mmdcli
from benchmarks.measure import print_table

COLUMNS = 16


def nothing(y, rng):
    """no change"""


def shift(y, rng):
    """one column moves by 0.006 standard deviations"""
    y[:, 0] += 0.006


def strays(y, rng):
    """30 rows are a thousand times too large in one column"""
    y[:30, 0] *= 1_000


def copies(y, rng):
    """1,500 rows are near copies of one"""
    y[:1_500] = y[0] + 0.05 * rng.normal(size=(1_500, COLUMNS))


def cloud(y, rng):
    """4,000 rows gather loosely about one"""
    y[:4_000] = 0.6 * y[0] + 0.8 * rng.normal(size=(4_000, COLUMNS))


def shell(y, rng):
    """in 2% of the rows all columns grow or shrink together, and each keeps its distribution"""
    some = y[: len(y) // 50]
    ranks = np.argsort(np.argsort(rng.normal(size=(len(some), 1)) + 2 * rng.normal(size=some.shape), 0), 0)
    some[:] = np.sign(some) * np.take_along_axis(np.sort(np.abs(some), 0), ranks, 0)


FAULTS = (nothing, shift, strays, copies, cloud, shell)


def p_values_of(fault, rows, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.standard_normal((2, rows, COLUMNS), np.float32)
    fault(y, rng)
    result = mmdcli.compare(x, y, seed=seed)
    return result.p_value, next(family.p_value for family in result.families if family.name == "local")


def main():
    parser, names = argparse.ArgumentParser(description=__doc__), [fault.__name__ for fault in FAULTS]
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()

    def line(fault):
        p_values = np.array([p_values_of(fault, options.rows, seed) for seed in range(options.trials)])
        return fault.__doc__, *(f"{count} of {options.trials}" for count in np.sum(p_values <= 0.05, axis=0))

    chosen = (fault for fault in FAULTS if fault.__name__ in options.only)
    print_table(["fault", "p ≤ 0.05", "by the local family alone"], map(line, chosen))


if __name__ == "__main__":
    main()
