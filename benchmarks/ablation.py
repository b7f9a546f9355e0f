"""What each family adds to the default test's power, over the cases of `benchmarks.power`.

A trial computes every family's statistics once, and fuses them again without each family in turn. The draws
and permutations are shared, so few trials give a precise difference.

Run: python -m benchmarks.ablation [--trials 20] [--permutations 199] [--only standard flights ...]
"""

import argparse
from unittest import mock

import numpy as np

import mmdcli
from benchmarks.measure import hardware, print_table, trial_map
from benchmarks.power import GROUPS, tables
from mmdcli.stats.families.features import tested_families
from mmdcli.stats.families.fusion import fuse

ALPHA = 0.05
NAMES = [family.name for family in tested_families()]


def trial(problem, seed):
    """Whether drift is found with every family, and then without each. The direct checks always count."""
    group, name, permutations = problem
    case, p_values = GROUPS[group][name], []

    def fuse_each_way(largest, weights):
        p_values.extend(fuse(largest, weights | {left_out: 0})[0] for left_out in (None, *NAMES))
        return 1.0, dict.fromkeys(largest, 1.0)  # so the verdict is that of the checks alone

    with mock.patch("mmdcli.stats.families.splits.fuse", fuse_each_way):
        sides = tables(case.draw, case.rows, seed)
        checked = mmdcli.compare(*sides, seed=seed, threads=1, permutations=permutations).drift
    return [checked or p_value <= ALPHA for p_value in p_values]


def rows_of(found):
    """`found` has, for each group and case, (trials, 1 + families) booleans."""
    cases, outcomes = [f"{name} ({group})" for group, name in found], np.array(list(found.values()), int)
    for i, family in enumerate(NAMES, 1):
        change = outcomes[..., i] - outcomes[..., 0]
        worst = change.mean(axis=1).argmin()
        yield (
            family,
            f"{outcomes[..., i].mean():.3f}",
            np.sum(change < 0),
            np.sum(change > 0),
            f"{cases[worst]}: {outcomes[worst, :, 0].mean():.2f} → {outcomes[worst, :, i].mean():.2f}",
        )
    yield "none", f"{outcomes[..., 0].mean():.3f}", "", "", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--permutations", type=int, default=199)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    args = parser.parse_args()
    print(hardware())
    found = {
        (group, name): trial_map(trial, (group, name, args.permutations), args.trials)
        for group in args.only
        for name in GROUPS[group]
        if "no change" not in name
    }
    print_table(["left out", "mean power", "trials lost", "trials won", "its worst case"], rows_of(found))


if __name__ == "__main__":
    main()
