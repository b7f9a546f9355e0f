"""One fault in each column of the real tables in turn, whatever its kind: is it found, and is it named?

Run: python -m benchmarks.columns [--rows 1000] [--splits 40] [--only flights ...]

Each trial draws two samples from one table, both in the file's order. A column gets each fault of its type
in turn. A fault counts as found if the result is drift and marks that column, or has a finding on it that
counts as drift.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd

import mmdcli
from benchmarks.measure import DATA, print_table

TABLES = ["flights", "weather", "retail", "bikes"]
OPTIONS = {"permutations": 99, "threads": 1}


def some(column, value, rng, share):
    return column.mask(rng.random(len(column)) < share, value)


ANY = {
    "absent": lambda column, rng: None,
    "all null": lambda column, rng: some(column, None, rng, 1),
    "half null": lambda column, rng: some(column, None, rng, 0.5),
}
NUMBERS = {"times 1,000, plus 1": lambda column, rng: column * 1_000.0 + 1}
TEXT = {
    "prefixed": lambda column, rng: "x_" + column,
    "10% replaced": lambda column, rng: some(column, "unknown", rng, 0.1),
}
TIMES = {
    "5% in 1970": lambda column, rng: some(column, pd.Timestamp(0, tz=column.dt.tz), rng, 0.05),
    "other format": lambda column, rng: column.dt.strftime("%d/%m/%Y %H:%M"),
    "cut to months": lambda column, rng: column.dt.normalize() - pd.to_timedelta(column.dt.day - 1, "D"),
}


def faults(column):
    if pd.api.types.is_datetime64_any_dtype(column):
        return ANY | TIMES
    return ANY | (NUMBERS if pd.api.types.is_numeric_dtype(column) else TEXT)


def split(table, rows, rng):
    drawn = rng.choice(len(table), 2 * rows, replace=False)
    return [table.iloc[np.sort(half)] for half in (drawn[:rows], drawn[rows:])]


def blamed(result):
    named = {column.name for column in result.columns if column.drift}
    return named | {name for finding in result.findings if finding.drift for name in finding.columns}


def watch_alerts(result):
    return [f.message for f in result.findings if f.drift and {w.name for w in result.watched} & {*f.columns}]


def planted(table, rows, saved):
    rng, tally, missed = np.random.default_rng(0), Counter(), []
    before, after = split(table, rows, rng)
    baseline = mmdcli.build_refset(before, size=16) if saved else before
    for name in table:
        for fault, plant in faults(table[name]).items():
            values = plant(after[name], rng)
            broken = after.drop(columns=name) if values is None else after.assign(**{name: values})
            result = mmdcli.compare(baseline, broken, **OPTIONS)
            tally[found := result.drift and name in blamed(result)] += 1
            missed += [] if found else [f"{name}: {fault}"]
    return f"{tally[True]} of {tally.total()}" + (f" (missed {'; '.join(missed)})" if missed else "")


def untouched(table, rows, splits):
    results = [
        mmdcli.compare(*split(table, rows, np.random.default_rng([1, seed])), seed=seed, **OPTIONS)
        for seed in range(splits)
    ]
    return [
        f"{sum(map(alerts, results))} of {splits}"
        for alerts in (lambda r: r.drift, lambda r: bool(watch_alerts(r)))
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000)
    parser.add_argument("--splits", type=int, default=40)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES)
    options = parser.parse_args()
    tables = ((name, pd.read_parquet(DATA / f"{name}.parquet")) for name in options.only)
    rows = (
        [
            name,
            *(planted(table, options.rows, saved) for saved in (False, True)),
            *untouched(table, options.rows, options.splits),
        ]
        for name, table in tables
    )
    print_table(["table", "found, table", "found, refset", "untouched: drift", "from a watched column"], rows)


if __name__ == "__main__":
    main()
