"""What --same-within and "no drift" promise, checked by simulation.

python -m benchmarks.sameness boundary|halves|settle|detectable [--trials N]
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import mmdcli
from mmdcli.stats.frame import Frame, Labels, Schema
from mmdcli.stats.summary import Summary
from mmdcli.verdict.sameness import bounded_effects

MARGIN = 0.1
DATA = Path(__file__).parent / "data"
Rng = np.random.Generator
Case = Callable[[Rng, int, float], Frame]  # the rows of a table whose true effect is the third argument


def shift_for(effect: float) -> float:
    return 2 * NormalDist().inv_cdf((1 + effect) / 2)


def labels(rng: Rng, rows: int, shares: np.ndarray) -> Frame:
    codes = rng.choice(len(shares), rows, p=shares / shares.sum()).astype(np.int32)
    column = Labels(codes, tuple(map(str, range(len(shares)))))
    return Frame(Schema(categorical=("x",)), np.empty((0, rows)), (column,), (), np.arange(rows))


def tilted(shares: np.ndarray, effect: float) -> np.ndarray:
    """Every other label gains, in proportion to its size, what the rest lose."""
    shares, odd = shares / shares.sum(), np.arange(len(shares)) % 2 == 1
    return shares * np.where(odd, 1 + effect / shares[odd].sum(), 1 - effect / shares[~odd].sum())


def flooded(shares: np.ndarray, effect: float) -> np.ndarray:
    return np.concatenate([shares / shares.sum() * (1 - effect), np.full(2_000, effect / 2_000)])


def ranks_related(rng: Rng, rows: int, spearman: float) -> Frame:
    r, (x, noise) = 2 * np.sin(np.pi * spearman / 6), rng.normal(size=(2, rows))
    return Frame.of({"x": x, "y": r * x + np.sqrt(1 - r * r) * noise})


def flags_related(rng: Rng, rows: int, r: float) -> Frame:
    x, other = rng.random((2, rows)) < 0.03
    return Frame.of({"x": x * 1.0, "y": np.where(rng.random(rows) < r, x, other) * 1.0})


def label_related(rng: Rng, rows: int, ratio: float) -> Frame:
    """Where the number follows the label, it lies in the label's own quarter of the range."""
    label, within = rng.integers(4, size=rows), rng.random(rows)
    follows = rng.random(rows) < ratio / np.sqrt(15 / 16)
    return Frame.of({"x": label.astype(str), "y": np.where(follows, (label + within) / 4, within)})


def spread_out(rng: Rng, rows: int, effect: float, width: int) -> Frame:
    moved = rng.normal(size=(width, rows)) + shift_for(effect) / np.sqrt(width)
    return Frame.of({f"x{i}": column for i, column in enumerate(moved)})


def corners(rng: Rng, rows: int, effect: float) -> Frame:
    """Three bits, of which no one and no two change."""
    x, y = rng.integers(2, size=(2, rows))
    return Frame.of({"x": x, "y": y, "z": (x + y + (rng.random(rows) < 0.5 + effect)) % 2})


ZIPF = 1 / np.arange(1, 5_001)
CASES: dict[str, Case] = {
    "a shifted number": lambda rng, n, e: Frame.of({"x": rng.normal(shift_for(e), 1, n)}),
    "a narrow spike": lambda rng, n, e: Frame.of({"x": rng.normal(0, np.where(rng.random(n) < e, 1e-4, 1))}),
    "missing numbers": lambda rng, n, e: Frame.of({"x": np.where(rng.random(n) < e, np.nan, rng.random(n))}),
    "2 labels": lambda rng, n, e: labels(rng, n, tilted(np.ones(2), e)),
    "100 labels": lambda rng, n, e: labels(rng, n, tilted(np.ones(100), e)),
    "500 labels": lambda rng, n, e: labels(rng, n, tilted(np.ones(500), e)),
    "5,000 Zipf labels": lambda rng, n, e: labels(rng, n, tilted(ZIPF, e)),
    "new rare labels among those": lambda rng, n, e: labels(rng, n, flooded(ZIPF, e)),
    "a pair of numbers": lambda rng, n, e: ranks_related(rng, n, 2 * e),
    "a close pair": lambda rng, n, e: ranks_related(rng, n, 0.9 - 2 * e),
    "a pair of rare flags": lambda rng, n, e: flags_related(rng, n, 0.4 + 2 * e),
    "a label and a number": lambda rng, n, e: label_related(rng, n, 2 * e),
    "8 columns together": lambda rng, n, e: spread_out(rng, n, e, 8),
    "a vector of 16": lambda rng, n, e: Frame.of({"x": rng.normal(shift_for(e) / 4, 1, (n, 16))}),
    "three bits together": corners,
}


KINDS = {"pair": ["pair"], "label and": ["pair"], "together": ["wide", "local"]}  # of the effect in a case


def answers(name: str, rows: int, effect: float, trials: int) -> list[str]:
    """By the one bound that is on trial. The others, and the ordinary test, can only make "same" rarer."""
    case, kinds = CASES[name], next((kinds for word, kinds in KINDS.items() if word in name), ["column"])
    rng, found = np.random.default_rng(0), []
    for _ in range(trials):
        old, new = (Summary.of(case(rng, rows, moved), rng) for moved in (0.0, effect))
        margins = np.full(len(old.schema.names), MARGIN)
        overall = MARGIN if "wide" in kinds else 0.0  # which spares the joint bounds
        effects = bounded_effects(old, new, (rows, rows), margins, overall, 0.05, old.schema.names)
        each = {e.answer for e in effects if e.kind in kinds} or {"same"}
        found.append(next(answer for answer in ("different", "inconclusive", "same") if answer in each))
    return found


def boundary(trials: int, rows: int) -> None:
    print(f"| true effect of 0.1 in | same, {rows:,} rows | different |")
    for name in CASES:
        run = answers(name, rows, MARGIN, trials)
        shares = [f"{run.count(answer) / trials:.1%}" for answer in ("same", "different")]
        print(f"| {name} | {' | '.join(shares)} |", flush=True)


def drawn(table: pa.Table, rows: int, rng: Rng) -> tuple[pa.Table, pa.Table]:
    chosen = rng.choice(len(table), 2 * rows, replace=False)
    return table.take(chosen[:rows]), table.take(chosen[rows:])


def same_share(name: str, rows: int, trials: int) -> str:
    table, rng = pq.read_table(DATA / f"{name}.parquet"), np.random.default_rng(0)
    rows = min(rows, len(table) // 2)
    found = [mmdcli.compare(*drawn(table, rows, rng), same_within=MARGIN) for _ in range(trials)]
    others = {result.reason for result in found if result.sameness != "same"}
    return (
        f"{name}, {rows:,} rows: {sum(r.sameness == 'same' for r in found)} of {trials} same {others or ''}"
    )


def halves(trials: int) -> None:
    for name in ("flights", "retail", "weather", "bikes"):
        print(same_share(name, 12_500, trials), flush=True)


def settle(trials: int) -> None:
    """Follow the advice of an inconclusive answer once."""
    for name in ("flights", "retail", "weather", "bikes"):
        table = pq.read_table(DATA / f"{name}.parquet")
        for rows in (30, 1_000):
            first = mmdcli.compare(*drawn(table, rows, np.random.default_rng(1)), same_within=MARGIN)
            needed = first.equivalence and first.equivalence.rows_needed
            print(f"from {rows:,} rows:", same_share(name, needed, trials) if needed else first.reason)


def found_share(method: str, rows: int, width: int, change: str, trials: int) -> tuple[float, float]:
    """The effect that a run without drift names, and how often a change of that size is found."""
    rng = np.random.default_rng(0)

    def table(effect: float) -> pa.Table:
        columns = {f"x{i}": rng.normal(size=rows) for i in range(width)}
        if change == "shift":
            columns["x0"] += shift_for(effect)
        else:
            columns["x0"] = np.where(rng.random(rows) < 0.5 + effect, "a", "b")
        return pa.table(columns)

    calm = (mmdcli.compare(table(0), table(0), method=method).detectable_effect for _ in range(20))
    effect = next(filter(None, calm))
    found = [mmdcli.compare(table(0), table(min(effect, 0.99)), method=method).drift for _ in range(trials)]
    return effect, float(np.mean(found))


def detectable(trials: int, rows: int, width: int) -> None:
    print("| method | effect named | shift found | moved label found |")
    for method in ("fused", "exact", "linear"):
        (effect, shift), (_, label) = (
            found_share(method, rows, width, c, trials) for c in ("shift", "label")
        )
        print(f"| {method} | {effect:.2f} | {shift:.0%} | {label:.0%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["boundary", "halves", "settle", "detectable"])
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--columns", type=int, default=4, help="for detectable")
    parser.add_argument("--rows", type=int, default=5_000, help="for boundary and detectable")
    arguments = parser.parse_args()
    if arguments.check == "detectable":
        detectable(arguments.trials, arguments.rows, arguments.columns)
    elif arguments.check == "boundary":
        boundary(arguments.trials, arguments.rows)
    else:
        {"halves": halves, "settle": settle}[arguments.check](arguments.trials)
