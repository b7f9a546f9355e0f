"""Power of the default test beside its peers, on the same draws.

Run: python -m benchmarks.power [--trials 200] [--permutations 999] [--only standard flights ...]
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import mmdcli
from benchmarks import cases, faults, topics
from benchmarks.measure import hardware, print_table, trial_map

QUICK_PEERS = ("per column", "LightGBM")  # the textbook test takes too long on thousands of rows
SMALL_PEERS = ("median σ", *QUICK_PEERS)
SLOW_PEERS = ("Evidently, table", "Evidently, any column", "frouros")
ONE_COLUMN = ("onecol", "onevar", "units", "a tenth imputed", "one label grows")
LARGE = ("conditional", "three way", "segment missing")


class Case(NamedTuple):
    draw: Callable
    rows: int
    columns: Sequence[str] = ()  # those that were changed
    counted: bool = True  # in the group's mean


def tables(draw, rows, seed):
    sides = draw(np.random.default_rng([1, seed]), rows)
    return [pd.DataFrame({name: list(v) if np.ndim(v) == 2 else v for name, v in s.items()}) for s in sides]


def _synthetic(draws):
    return {name: Case(draw, 300, ["c0"] * (name in ONE_COLUMN)) for name, draw in draws.items()}


def _faulty(table, planted, rows=3_000, kinds=None):
    """A table's mean is of the six main kinds of fault, if it has them."""
    main = kinds or planted.keys() & faults.KINDS or planted
    return {
        f"{table}, {kind}": Case(partial(faults.draw, table, fault), rows, fault[0], kind in main)
        for kind, fault in planted.items()
        if not kinds or kind in kinds
    }


GROUPS = {
    "standard": {"no change": Case(cases.NULL, 300, counted=False)} | _synthetic(cases.STANDARD),
    "further": {"four clusters, 500 rows": Case(cases.FOUR_CLUSTERS, 500)} | _synthetic(cases.FURTHER),
    "planted": {name: Case(draw, 300, [column]) for name, (column, draw) in cases.planted().items()},
    "liu": {name: Case(*problem) for name, problem in cases.LIU.items()},
    **{table: _faulty(table, planted) for table, planted in faults.TUNING.items()},
    **{
        table: _faulty(table, planted)
        for table, planted in faults.ASIDE.items()
        if table not in faults.TUNING
    },
    "other faults": _faulty("flights", faults.ASIDE["flights"]) | _faulty("weather", faults.ASIDE["weather"]),
    **{f"exact {table}": _faulty(table, planted) for table, planted in faults.EXACT.items()},
    "topics": {
        name: Case(draw, 1_000, ["v"], "no change" not in name) for name, draw in topics.TUNING.items()
    },
    "other topics": {name: Case(draw, rows, ["v"]) for name, (draw, rows) in topics.ASIDE.items()},
    "large": _faulty("flights", faults.TUNING["flights"], 30_000, LARGE)
    | _faulty("retail", faults.TUNING["retail"], 30_000, LARGE),
}


def trial(problem, seed):
    """Who rejects, and whether a changed column ranks first."""
    group, name, permutations, peers = problem
    case = GROUPS[group][name]
    x, y = tables(case.draw, case.rows, seed)
    result = mmdcli.compare(x, y, seed=seed, threads=1, permutations=permutations)
    return result.drift, *(_rejects(peer, x, y, seed) for peer in peers), _blamed(result) in case.columns


def _rejects(peer, x, y, seed):
    from benchmarks.peer_tests import PEERS  # here, so that --alone runs on an older release too

    return PEERS[peer](x, y, seed)


def _blamed(result):
    """A watched column, such as an id, is not ranked. It comes first if no ranked one has drift."""
    listed = [*result.columns, *getattr(result, "watched", ())]
    return next((column for column in listed if column.drift), listed[0]).name


def rows_of(group, peers, args):
    powers = []
    for name, case in GROUPS[group].items():
        outcomes = np.array(trial_map(trial, (group, name, args.permutations, peers), args.trials))
        power, firsts = outcomes[:, :-1].mean(axis=0), outcomes[outcomes[:, 0], -1]
        yield (
            name,
            *(f"{p:.2f}" for p in power),
            f"{firsts.mean():.2f}" if case.columns and len(firsts) else "",
        )
        powers += [power] * case.counted
    yield "mean power", *(f"{p:.2f}" for p in np.mean(powers, axis=0)), ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--permutations", type=int, default=999)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument(
        "--slow-peers", action="store_true", help="Evidently and frouros, on the standard cases"
    )
    parser.add_argument("--alone", action="store_true", help="without peers")
    args = parser.parse_args()
    print(hardware())
    for group in args.only:
        peers = SMALL_PEERS if group in ("standard", "further", "planted") else QUICK_PEERS
        peers += SLOW_PEERS * (args.slow_peers and group == "standard")
        peers *= not args.alone
        print_table([group, "mmdcli", *peers, "right column first"], rows_of(group, peers, args))


if __name__ == "__main__":
    main()
