"""Topics that come and go among real sentence vectors, and the default test beside a plain neighbour scan.

`TUNING` guided the design of the neighbours family, and `ASIDE` did not.

Run: python -m benchmarks.topics [--trials 40] [--only tuning aside gate]
"""

import argparse
from functools import cache, partial

import numpy as np
import pandas as pd

import mmdcli
from benchmarks.measure import DATA, hardware, print_table, trial_map

USUAL = ("scipy", "sklearn", "pandas")
PERMUTATIONS, DAYS = 199, 14


@cache
def vectors(*packages):
    table = pd.read_parquet(DATA / "sentences.parquet")
    rows = np.stack(table.vector[table.source.isin(packages)]).astype(np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def new_topic(share, rng, rows, package="PIL", usual=USUAL, current_rows=None):
    """A share of the current rows comes from another package."""
    drawn, size = rng.permutation(vectors(*usual)), current_rows or rows
    foreign = rng.permutation(vectors(package))[: round(share * size)]
    return {"v": drawn[:rows]}, {
        "v": rng.permutation(np.vstack([drawn[rows:][: size - len(foreign)], foreign]))
    }


def lost_topic(share, rng, rows):
    """The current table lacks the rows nearest to a random place."""
    before, rest = np.split(rng.permutation(vectors(*USUAL)), [rows])
    closeness = rest @ rest[np.argsort(-(rest @ rest[0]))[:30]].mean(axis=0)
    return {"v": before}, {"v": rest[closeness < np.quantile(closeness, 1 - share)][:rows]}


TUNING = {
    "vectors, no change": partial(new_topic, 0),
    "Pillow in 3%": partial(new_topic, 0.03),
    "Pillow in 5%": partial(new_topic, 0.05),
    "a topic of 4% lost": partial(lost_topic, 0.04),
}
ASIDE = {  # {title: (draw, baseline rows)}
    "Dask in 8%": (partial(new_topic, 0.08, package="dask"), 1_000),
    "scikit-learn in 4%": (partial(new_topic, 0.04, package="sklearn", usual=("scipy", "pandas")), 1_000),
    "pandas in 8%, 300 rows": (partial(new_topic, 0.08, package="pandas", usual=USUAL[:2]), 300),
    "Pillow in 1.5%, 3,000 rows": (partial(new_topic, 0.015), 3_000),
    "Pillow in 5%, 3,000 rows against 400": (partial(new_topic, 0.05, current_rows=400), 3_000),
    "a topic of 2% lost, 2,500 rows": (partial(lost_topic, 0.02), 2_500),
}


def plain_scan(x, y, rng, neighbours=20):
    """The p-value of Σ exp(½ |the sum of the sides, ±1 and centred, over a row and its neighbours|)."""
    rows, sides = np.vstack([x, y]), np.repeat(np.float32([-1, 1]), [len(x), len(y)])
    near = np.argpartition(-rows @ rows.T, neighbours)[:, : neighbours + 1]
    splits = np.array([sides, *(rng.permutation(sides) for _ in range(PERMUTATIONS))]).T - sides.mean()
    scores = np.exp(np.abs(splits[near].sum(axis=1)) / 2).sum(axis=0)
    return np.mean(scores >= scores[0])


def trial(problem, seed):
    (draw, rows), rng = problem, np.random.default_rng(seed)
    x, y = (side["v"] for side in draw(rng, rows))
    sides = (pd.DataFrame({"v": list(side)}) for side in (x, y))
    result = mmdcli.compare(*sides, threads=1, permutations=PERMUTATIONS)
    named = any(finding.kind == "cluster" for finding in result.findings)
    return result.p_value <= 0.05, plain_scan(x, y, rng) <= 0.05, named


def _day(number, rows, rng, foreign=()):
    """Drawn with replacement, since there are too few sentences for many days."""
    drawn = [*rng.choice(vectors(*USUAL), rows - len(foreign)), *foreign]
    return pd.DataFrame({"day": pd.Timestamp("2024-03-01") + pd.Timedelta(days=number), "v": drawn})


@cache
def _history(rows, seed):
    rng = np.random.default_rng([1, seed])
    return mmdcli.build_refset(pd.concat(_day(i, rows, rng) for i in range(DAYS)), by="day", threads=1)


def gate_trial(rows, seed):
    """Whether a healthy day alerts, and days with 5% of foreign rows. A rotation stands for another model."""
    rng = np.random.default_rng(seed)
    turned = rng.choice(vectors(*USUAL), rows // 20) @ np.linalg.qr(rng.normal(size=(384, 384)))[0]
    planted = (), rng.choice(vectors("PIL"), rows // 20), turned.astype(np.float32)
    batches = (_day(DAYS, rows, rng, foreign) for foreign in planted)
    return [
        mmdcli.compare(_history(rows, seed // 4), day, threads=1, permutations=19).drift for day in batches
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--only", nargs="+", default=["tuning", "aside", "gate"])
    args = parser.parse_args()

    def rows_of(run, problems):
        for name, problem in problems.items():
            yield name, *(f"{share:.2f}" for share in np.mean(trial_map(run, problem, args.trials), axis=0))

    print(hardware())
    for group, problems in (
        ("tuning", {name: (draw, 1_000) for name, draw in TUNING.items()}),
        ("aside", ASIDE),
    ):
        if group in args.only:
            print_table([group, "mmdcli", "plain scan", "a cluster is named"], rows_of(trial, problems))
    if "gate" in args.only:
        header = ["rows a day", "healthy", "5% from Pillow", "5% from another model"]
        print_table(header, rows_of(gate_trial, {rows: rows for rows in (1_000, 2_000)}))


if __name__ == "__main__":
    main()
