"""Time and memory of whole commands, each beside its peer and, with --before, beside an older mmdcli.

Run: python -m benchmarks.speed [--only WORK ...] [--before FOLDER] [--peers PYTHON] [--quick]
`exact` and `nystrom` need the `peers` extra, and `dask` its own. The files, about 4 GB in all, are kept in
the temporary folder for the next run.
"""

import argparse
import subprocess
import sys
from dataclasses import dataclass

from benchmarks import peers
from benchmarks.measure import DATA, MMDCLI, command_costs, hardware, older_mmdcli, print_table
from benchmarks.workloads import daily_pair, gaussian_pair, labelled_pair

SAMPLES = DATA.parents[1] / "sample_data"
HEADER = ["work", "mmdcli", "against", "figure", "target", "before: mmdcli", "before: figure"]


@dataclass(frozen=True)
class Bench:
    before: str | None
    peers: str
    cpu: bool
    rounds: int
    shrink: int

    def pair(self, rows=1_000_000, columns=16, suffix=".parquet"):
        return gaussian_pair(max(50, rows // self.shrink), columns, suffix)

    def costs(self, tests, others=(), rounds=1.0, before=True):
        """For today's code and then the older one, the costs of `mmdcli test` with each list of arguments.

        The costs of the `others` come last. `rounds` is a multiple of the usual number.
        """
        versions = [MMDCLI]
        if self.before and before:
            versions.append(older_mmdcli(self.before))
        ours = [[*version, "test", *arguments] for version in versions for arguments in tests]
        costs = command_costs(*ours, *others, rounds=max(1, round(rounds * self.rounds)), cpu=self.cpu)
        return [costs[i : i + len(tests)] for i in range(0, len(ours), len(tests))], costs[len(ours) :]


def python(script, *paths):
    return [sys.executable, "-c", script, *paths]


def line(work, against, target, versions, figure):
    """`figure` takes one version's costs, of which the first is shown."""
    (ours, value), *before = ((costs[0], figure(*costs)) for costs in versions)
    return work, ours, against, value, target, *(before[0] if before else ("", ""))


def as_long(peer):
    return lambda ours: f"{ours.seconds / peer.seconds:.1f}× as long"


def faster(peer):
    return lambda ours: f"{peer.seconds / ours.seconds:.1f}× faster"


def parquet(bench):
    files, work = bench.pair(), "1M + 1M × 16, Parquet"
    others = python(peers.BARE_READ, *files), python(peers.PANDAS_KS, *files)
    versions, (read, pandas) = bench.costs([files], others)
    yield line(work, f"a bare read: {read}", "4.5× as long", versions, as_long(read))
    yield line(work, f"pandas and KS: {pandas}", "3.5× faster", versions, faster(pandas))


def csv(bench):
    files = bench.pair(suffix=".csv")
    versions, (pandas,) = bench.costs([files], [python(peers.PANDAS_KS, *files)])
    yield line("1M + 1M × 16, CSV", f"pandas and KS: {pandas}", "2.5× faster", versions, faster(pandas))


def threads(bench):
    for method in ("refset", "nystrom"):
        tests = [[*bench.pair(), "--method", method, "--threads", count] for count in (2, 1)]
        versions, _ = bench.costs(tests)
        work, against = f"1M + 1M × 16, {method}, 2 threads", f"1 thread: {versions[0][1]}"
        yield line(work, against, "1.6× faster", versions, lambda two, one: faster(one)(two))


def small(bench):
    files = [SAMPLES / "penguins.csv"] * 2
    versions, (imports,) = bench.costs([files], [python(peers.IMPORTS)], rounds=3)
    against = f"`{peers.IMPORTS}`: {imports}"
    yield line("344 + 344 × 8, CSV", against, "2.5× as long", versions, as_long(imports))


def periods(bench):
    days = max(3, 100 // bench.shrink)
    few, many = ([*daily_pair(count, 100, 8), "--by", "day:day"] for count in (days, 10 * days))
    versions, _ = bench.costs([few, few[:2]], rounds=1 / 3)
    work, against = f"--by on {days} days of 100 rows", f"without --by: {versions[0][1]}"
    yield line(work, against, "3× as long", versions, lambda ours, plain: as_long(plain)(ours))
    longer, _ = bench.costs([many], rounds=1 / 3, before=False)
    work, against = f"--by on {10 * days:,} days", f"{days} days: {versions[0][0]}"
    yield line(work, against, "10× as long", longer, as_long(versions[0][0]))


def real(bench):
    files = [SAMPLES / f"flights_{name}" for name in ("january.parquet", "july.csv")]
    versions, _ = bench.costs([files], rounds=3)
    yield line("The README's flights", "the older code", "1.3× as long", versions, as_long(versions[-1][0]))


def wide(bench):
    versions, _ = bench.costs([bench.pair(10_000, 2_000)], rounds=1 / 3)
    work = "10,000 + 10,000 × 2,000"
    yield line(work, "", "600 MB", versions, lambda ours: f"{ours.megabytes:,.0f} MB")
    ((narrow,),), _ = bench.costs([bench.pair(10_000, 200)], rounds=1 / 3, before=False)
    yield line(work, f"200 columns: {narrow}", "10× as long", versions[:1], as_long(narrow))


def exact(bench):
    files = bench.pair(2_000)
    versions, (peer,) = bench.costs(
        [[*files, "--method", "exact"]], [[bench.peers, "-c", peers.FROUROS, *files]]
    )
    yield line("2,000 + 2,000 × 16, exact", f"frouros: {peer}", "10× faster", versions, faster(peer))


def widest(bench):
    versions, _ = bench.costs([bench.pair(50, 20_000 // bench.shrink, ".csv")], rounds=1 / 3)
    old = versions[-1][0]

    def shares(ours):
        return f"time {ours.seconds / old.seconds:.0%}, memory {ours.megabytes / old.megabytes:.0%}"

    yield line("50 + 50 × 20,000, CSV", "the older code", "25% of both", versions, shares)


def labels(bench):
    files = labelled_pair(1_000_000 // bench.shrink, 16, 100_000 // bench.shrink)
    versions, _ = bench.costs([files, bench.pair()], rounds=1 / 3)
    work, against = "1M + 1M × 16, one with 100,000 labels", f"all numeric: {versions[0][1]}"
    yield line(work, against, "2× as long", versions, lambda ours, numeric: as_long(numeric)(ours))


def large(bench):
    versions, _ = bench.costs([bench.pair(10_000_000), bench.pair()], rounds=1 / 3, before=False)
    against = f"1M + 1M: {versions[0][1]}"
    work = "10M + 10M × 16, Parquet"
    yield line(work, against, "10× as long", versions, lambda ours, usual: as_long(usual)(ours))


def dask(bench):
    tests = [[*bench.pair(suffix=".csv"), "--scheduler", "local", "--threads", count] for count in (1, 2, 4)]
    ((one, *more),), _ = bench.costs(tests, rounds=1 / 3, before=False)
    for count, cost in zip((2, 4), more, strict=True):
        yield line(f"1M + 1M × 16, CSV, {count} Dask workers", f"1 worker: {one}", "", [[cost]], faster(one))


TABLE = (parquet, csv, threads, small, periods, real, wide, exact, widest, labels, large, dask)


def main():
    parser, names = argparse.ArgumentParser(description=__doc__), [*(w.__name__ for w in TABLE), "nystrom"]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--before", help="a folder that holds an older `mmdcli` package")
    parser.add_argument("--peers", default=sys.executable, help="the Python that has frouros and goodpoints")
    parser.add_argument("--rounds", type=int, default=3, help="of most works; the long ones get a third")
    parser.add_argument("--cpu", action="store_true", help="CPU time in the first table, for a busy machine")
    parser.add_argument("--quick", action="store_true", help="small inputs, to check that it runs")
    options = parser.parse_args()
    bench = Bench(
        options.before, options.peers, options.cpu, *((1, 100) if options.quick else (options.rounds, 1))
    )
    print(hardware())
    bench.costs([bench.pair(500, 8, ".csv")], rounds=0)  # writes the bytecode
    print_table(HEADER, (row for work in TABLE if work.__name__ in options.only for row in work(bench)))
    if "nystrom" in options.only:
        subprocess.run([bench.peers, "-m", "benchmarks.compress", *["--quick"] * options.quick], check=True)


if __name__ == "__main__":
    main()
