"""Power of `test --by` for one period among 100, with its quick looks and with the full test alone.

Run: python -m benchmarks.periods [--trials N] [--only FAULT ...]
"""

import argparse

import numpy as np

from benchmarks.measure import print_table
from mmdcli.columns.dataset import Dataset
from mmdcli.methods import by_period
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.by_label import one_of_many
from mmdcli.stats.frame import Frame

PERIODS, ROWS, ALPHA = 100, 100, 0.025  # the periods have half of alpha


def table(rng, rows):
    columns = {f"x{i}": rng.normal(size=rows) for i in range(5)}
    columns["total"] = columns["x0"] + columns["x1"] + 0.3 * rng.normal(size=rows)
    columns["amount"] = rng.lognormal(size=rows)
    return columns | {"store": rng.choice(list("ABCDEF"), rows).astype(object)}


def nothing(own, rng):
    """no change"""


def shift(own, rng):
    """one column moves by 0.55 standard deviations"""
    own["x2"] += 0.55


def gaps(own, rng):
    """6 rows lose a value"""
    own["x2"][:6] = np.nan


def filled(own, rng):
    """10 rows have one value"""
    own["x2"][:10] = 0.1


def strays(own, rng):
    """8 rows are a thousand times too large"""
    own["amount"][:8] *= 1_000


def misfits(own, rng):
    """15 rows have another row's total"""
    own["total"][:15] = np.roll(own["total"][:15], 1)


def segment(own, rng):
    """one of six stores moves by 1.8 standard deviations"""
    own["x2"][own["store"] == "A"] += 1.8


def copies(own, rng):
    """10 rows are near copies of one"""
    for values in own.values():
        values[:10] = values[0] if values.dtype == object else values[0] * rng.normal(1, 0.05, 10)


FAULTS = (nothing, shift, gaps, filled, strays, misfits, segment, copies)


def trial(fault, seed):
    rng, options = np.random.default_rng(seed), MethodOptions(seed=seed, alpha=ALPHA)
    baseline, columns = Frame.of(table(rng, by_period.BASELINE_ROWS)), table(rng, ROWS)
    fault(columns, rng)
    period = Frame.of(columns).take(rng.permutation(ROWS))
    some = {str(i): Frame.of(table(rng, ROWS)) for i in range(1, by_period.TOGETHER)} | {"0": period}
    problem = Problem(*(Dataset.held("period", side, seed) for side in (baseline, period)))
    together = by_period.examine_some(baseline, some, PERIODS, options)["0"]
    return [own.p_value <= ALPHA / PERIODS for own in (together, one_of_many(problem, PERIODS, options))]


def main():
    parser, names = argparse.ArgumentParser(description=__doc__), [fault.__name__ for fault in FAULTS]
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()

    def line(fault):
        found = np.sum([trial(fault, seed) for seed in range(options.trials)], axis=0)
        return fault.__doc__, *(f"{count} of {options.trials}" for count in found)

    chosen = (fault for fault in FAULTS if fault.__name__ in options.only)
    print_table(["fault", "found", "by the full test alone"], map(line, chosen))


if __name__ == "__main__":
    main()
