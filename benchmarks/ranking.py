"""`score --against`, --holdout and estimates of MMD²: python -m benchmarks.ranking [PART ...]

`peers` needs prdc, torchmetrics and clip-mmd, which are not among the extras. `speed` takes minutes.
"""

import argparse
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path

import numpy as np
import pandas as pd

import mmdcli
from benchmarks.measure import DATA, MMDCLI, command_costs, hardware, print_table

ROWS = 2_000
COLUMNS = {
    "flights": ["dep_time", "dep_delay", "arr_delay", "air_time", "distance", "carrier", "origin"],
    "weather": ["origin", "temp", "dewp", "humid", "wind_speed", "precip", "pressure", "visib"],
    "bikes": ["hr", "temp", "atemp", "hum", "windspeed", "casual", "registered"],
    "retail": ["Quantity", "UnitPrice", "Country"],
    "sentences": None,
}
MODES = 10

DENSE = """
import sys
import numpy as np
x, y = map(np.load, sys.argv[1:])
def blocks(a, b):
    own, others = (a * a).sum(1), (b * b).sum(1)
    for i in range(0, len(a), 1000):
        yield slice(i, i + 1000), own[i : i + 1000, None] + others - 2 * a[i : i + 1000] @ b.T
def within(a):
    total, reach = 0.0, np.empty(len(a), a.dtype)
    for rows, squares in blocks(a, a):
        total += np.exp(squares / -200).sum(dtype=float)
        reach[rows] = np.partition(squares, 5, axis=1)[:, 5]
    return total / len(a) ** 2, reach
(xx, x_reach), (yy, y_reach) = within(x), within(y)
xy, balls, covered, recalled = 0.0, np.zeros(len(y)), [], []
for rows, squares in blocks(x, y):
    xy += np.exp(squares / -200).sum(dtype=float) / len(x) / len(y)
    inside = squares < x_reach[rows, None]
    balls += inside.sum(0)
    covered += list(inside.any(1))
    recalled += list((squares < y_reach).any(1))
print(1000 * (xx + yy - 2 * xy), np.mean(balls > 0), np.mean(recalled), balls.mean() / 5, np.mean(covered))
"""


@cache
def table(name):
    """With a mode for each row: the nearest of a few random rows."""
    rows = pd.read_parquet(DATA / f"{name}.parquet", columns=COLUMNS[name])
    if name == "sentences":
        rows = pd.DataFrame(np.stack(rows.vector))
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("number"), float))
    z = rows.select_dtypes("number").rank(pct=True).fillna(0.5).to_numpy()
    centres = z[np.random.default_rng(0).choice(len(z), MODES, replace=False)]
    return rows, ((centres**2).sum(axis=1) - 2 * z @ centres.T).argmin(axis=1)


def given(rows):
    """Sentence vectors go in as a matrix."""
    return rows.to_numpy() if rows.shape[1] > 100 else rows


def changed(rows, change):
    numbers = rows.select_dtypes("number")
    return pd.concat([change(numbers), rows.select_dtypes(exclude="number")], axis=1)[rows.columns]


def noisy(rows, level, rng):
    return changed(rows, lambda x: x + level * x.std().to_numpy() * rng.normal(size=x.shape))


def shrunk(rows, level, rng):
    return changed(rows, lambda x: x - level * (x - x.mean()))


def shuffled(rows, level, rng):
    mixed = round(level * len(rows))
    return pd.DataFrame({n: rows[n].array[np.r_[rng.permutation(mixed), mixed : len(rows)]] for n in rows})


FAULTS = {noisy: (0.15, 0.3, 0.6), shrunk: (0.1, 0.25, 0.5), shuffled: (0.25, 0.5, 1.0)}


def order_trial(name, seed):
    """For each kind of fault, whether each level is scored above the one before."""
    (rows, modes), rng = table(name), np.random.default_rng(seed)
    real, pool = np.split(rng.permutation(len(rows)), [ROWS])

    def fresh(among=pool):
        return rows.iloc[rng.choice(among, ROWS, replace=len(among) < ROWS)]

    lost = rng.permutation(MODES)
    candidates = [fresh(), *(fault(fresh(), level, rng) for fault in FAULTS for level in FAULTS[fault])]
    candidates += [fresh(pool[~np.isin(modes[pool], lost[:count])]) for count in (2, 4, 6)]
    result = mmdcli.score(*map(given, candidates), against=given(rows.iloc[real]), seed=seed)
    score = {entry.name: entry.mmd2 for entry in result.ranking}
    clean, *faulty = (score[f"data {i + 1}"] for i in range(len(candidates)))
    return (np.diff(np.reshape(faulty, (-1, 3)), prepend=clean) > 0).mean(axis=1)


def order(trials=4):
    shares = ([name, *np.mean([order_trial(name, s) for s in range(trials)], 0).round(2)] for name in COLUMNS)
    print_table(["neighbouring pairs in order", "noise", "shrunk", "shuffled", "dropped modes"], shares)


def normal_mmd2(result, shift, width):
    """The true figure between two unit normal distributions."""
    squares = np.square(result.bandwidth)
    rungs = 2 * (squares / (squares + 2)) ** (width / 2) * (1 - np.exp(-(shift**2) / 2 / (squares + 2)))
    return rungs @ result.bandwidth_weights


def level_trial(case, seed, size=400):
    """Two equal generators: how many of their intervals cover, and whether they are called different."""
    rng = np.random.default_rng(seed)
    if case in COLUMNS:
        drawn = table(case)[0].sample(3 * size, random_state=seed)
        real, *equal = (given(drawn[i::3]) for i in range(3))
        result, truth = mmdcli.score(*equal, against=real), 0
    else:
        width, shift = case
        real, *equal = rng.normal(size=(3, size, width))
        result = mmdcli.score(*(x + shift * np.eye(width)[0] for x in equal), against=real, scale="none")
        truth = normal_mmd2(result, shift, width)
    covered = [entry.interval[0] <= truth <= entry.interval[1] for entry in result.ranking]
    return np.mean(covered), result.ranking[1].p_worse <= 0.05


def level(trials=80):
    cases = ["flights", "weather", "retail", (1, 0.3), (5, 0.3), (5, 0.8), (20, 0.6)]
    shares = ([case, *np.mean([level_trial(case, s) for s in range(trials)], 0).round(3)] for case in cases)
    print_table(["table, or (columns, shift)", "intervals that cover", "called different"], shares)


def copying_trial(name, seed):
    rng, drawn = np.random.default_rng(seed), table(name)[0].sample(3 * ROWS, random_state=seed)
    training, holdout, fresh = (drawn[i::3] for i in range(3))
    copier = pd.concat([noisy(training, 0.02, rng)[: ROWS // 50], fresh[ROWS // 50 :]])
    candidates = map(given, [copier, fresh, shrunk(fresh, 0.5, rng)])
    result = mmdcli.score(*candidates, against=given(training), holdout=given(holdout), seed=seed)
    tests = [entry.copying for entry in sorted(result.ranking, key=lambda entry: entry.name)]
    return [tests[0].share, *(test.p_value <= 0.05 for test in tests)]


def copying(trials=10):
    shares = ([n, *np.mean([copying_trial(n, s) for s in range(trials)], 0).round(3)] for n in COLUMNS)
    print_table(["2% near copies", "share", "found", "found if honest", "found if too narrow"], shares)


def embeddings(rows, width, rng, shift=0.0):
    """Unit vectors around 50 topics, with a spectrum that decays."""
    topics = np.random.default_rng(0).normal(size=(50, width)).astype(np.float32)
    x = topics[rng.integers(50, size=rows)] + rng.standard_normal((rows, width), np.float32) + shift
    x *= np.arange(1, width + 1, dtype=np.float32) ** -0.3
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def estimates():
    rng = np.random.default_rng(0)
    cases = {
        "12,000 × 768 embeddings": [embeddings(12_000, 768, rng, shift) for shift in (0.0, 0.05)],
        "13,000 × 512 normal": [rng.standard_normal((13_000, 512), np.float32) + s for s in (0.0, 0.02)],
    }

    def figures(name):
        auto = mmdcli.score(*cases[name])
        same = {"bandwidth": auto.bandwidth, "precision": "float32"}
        exact, nystrom = (mmdcli.score(*cases[name], method=m, **same).mmd2 for m in ("exact", "nystrom"))
        return name, f"{exact:.4g}", f"{auto.mmd2:.4g} ± {auto.mmd2_stderr:.2g}", f"{nystrom:.4g}"

    print_table(["MMD²", "exact", "auto", "nystrom"], map(figures, cases))


def peers():
    import prdc
    import torch
    from torchmetrics.image.kid import poly_mmd

    clip_mmd = run_path(str(Path(find_spec("clip_mmd").origin).with_name("calculation.py")))  # not its model
    rng = np.random.default_rng(0)
    x, y = (embeddings(1_000, 256, rng, shift).astype(float) for shift in (0.0, 0.3))
    tensors, (ours,) = [*map(torch.tensor, (x, y))], mmdcli.score(y, against=x, metric="kid").ranking
    rows = [
        ("KID", ours.value, "torchmetrics", poly_mmd(*tensors)),
        ("CMMD", mmdcli.score(x, y, metric="cmmd").value, "clip-mmd", clip_mmd["mmd"](*tensors)),
        *((name, getattr(ours, name), "prdc", value) for name, value in prdc.compute_prdc(x, y, 5).items()),
    ]
    print_table(
        ["figure", "mmdcli", "peer", "its value"], ((n, f"{a:.8g}", p, f"{b:.8g}") for n, a, p, b in rows)
    )


def speed(rows=50_000):
    with tempfile.TemporaryDirectory() as folder:
        rng, (real, model, holdout) = np.random.default_rng(0), (f"{folder}/{n}.npy" for n in "abc")
        for path, size, shift in ((real, rows, 0.0), (model, rows, 0.05), (holdout, rows // 5, 0.0)):
            np.save(path, embeddings(size, 768, rng, shift))
        commands = {
            "mmdcli, with a holdout": [*MMDCLI, "score", model, "--against", real, "--holdout", holdout],
            "dense blocked NumPy": [sys.executable, "-c", DENSE, real, model],
        }
        costs = command_costs(*commands.values(), rounds=1, cpu=True)
    print_table([f"{rows:,} × 768", "CPU time, memory"], zip(commands, costs, strict=True))


PARTS = {part.__name__: part for part in (order, level, copying, estimates, peers, speed)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    print(hardware())
    for part in parser.parse_args().parts:
        print()
        PARTS[part]()
