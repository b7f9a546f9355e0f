"""CPU time of `refset build` and of a night's `test --update`, by the length of the history.

Run: python -m benchmarks.gate_costs [--before FOLDER] [--rows N]
"""

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import median

import pyarrow.parquet as pq

from benchmarks.measure import DATA, MMDCLI, command_costs, hardware, older_mmdcli, print_table
from benchmarks.workloads import daily_pair

COLUMNS, YEAR = 50, 365
SAMPLES = DATA.parents[1] / "sample_data"


def measure(versions, days, rows, folder):
    table = pq.read_table(daily_pair(YEAR + 1, rows, COLUMNS)[0])
    history, night = folder / "history.parquet", folder / "night.parquet"
    pq.write_table(table.slice((YEAR - days) * rows, days * rows), history)
    pq.write_table(table.slice(YEAR * rows), night)
    for name, program in versions.items():
        saved, copy = (folder / f"{name}-{days}{suffix}.refset" for suffix in ("", "-copy"))
        build = [*program, "refset", "build", history, "--by", "day:day", "-o", saved]
        (built,), nights = command_costs(build, rounds=1, cpu=True), []
        for _ in range(3):  # on a copy, since a second run is only a retry
            shutil.copy(saved, copy)
            nights += command_costs([*program, "test", copy, night, "--update"], rounds=1, cpu=True)
        update = median(cost.seconds for cost in nights)
        yield days, name, f"{built.seconds:.1f} s", f"{update:.1f} s", f"{saved.stat().st_size / 1e6:.1f} MB"


def sample_night(program, folder):
    """The README's nightly line, and its plain test of two months."""
    saved, copy = folder / "flights.refset", folder / "flights-copy.refset"
    history = [SAMPLES / "flights_history.parquet", "--by", "time_hour:day", "--keep", 56]
    command_costs([*program, "refset", "build", *history, "-o", saved], rounds=1)
    night = [*program, "test", copy, SAMPLES / "flights_today.csv", "--update"]
    plain = [*program, "test", SAMPLES / "flights_january.parquet", SAMPLES / "flights_july.csv"]
    rounds = []
    for _ in range(5):
        shutil.copy(saved, copy)
        rounds.append([cost.seconds for cost in command_costs(night, plain, rounds=1, cpu=True)])
    return [f"{median(seconds):.1f} s" for seconds in zip(*rounds, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--before", help="a folder that holds an older `mmdcli` package")
    parser.add_argument("--rows", type=int, default=1_000, help="of a day")
    parser.add_argument("--days", type=int, nargs="+", default=[125, YEAR])
    options = parser.parse_args()
    versions = {"mmdcli": MMDCLI}
    if options.before:
        versions["before"] = older_mmdcli(options.before)
    print(hardware())
    with tempfile.TemporaryDirectory() as folder:
        rows = (row for days in options.days for row in measure(versions, days, options.rows, Path(folder)))
        print_table(("days", "version", "build", "a night's update", "file"), rows)
        header = "version", "the sample's nightly update", "the plain test of the sample months"
        print_table(
            header,
            [(name, *sample_night(versions[name], Path(tempfile.mkdtemp(dir=folder)))) for name in versions],
        )


if __name__ == "__main__":
    main()
