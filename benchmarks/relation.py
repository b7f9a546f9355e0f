"""How often --target says that the relation moved, when only the inputs did and when it did too."""

import argparse

import numpy as np
import pandas as pd

from benchmarks import faults
from mmdcli.columns.dataset import Dataset
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.relation import examine_relation
from mmdcli.stats.frame import Frame

RELATIONS = {
    "linear": lambda x, rng: x[0] - x[1] + rng.normal(size=x.shape[1]),
    "curved": lambda x, rng: np.sin(2 * x[0]) + x[1] ** 2 + 0.3 * rng.normal(size=x.shape[1]),
    "product": lambda x, rng: x[0] * x[1] * x[2] + np.exp(x[0] / 2) * rng.normal(size=x.shape[1]) / 2,
    "a model's steps": lambda x, rng: 2.0 * ((x[0] > 0.3) & (x[1] < 0.5)) + (x[2] > -0.4) * np.tanh(x[0]),
    "label": lambda x, rng: np.where(x[0] * x[1] + x[2] > rng.logistic(size=x.shape[1]) / 2, "yes", "no"),
}
SHIFTS = {
    "none": lambda x: x,
    "mean": lambda x: x + np.array([[0.8], [0.4], [0], [0], [0]]),
    "spread": lambda x: x * np.array([[1.6], [0.7], [1], [1], [1]]),
    "correlation": lambda x: np.vstack([0.8 * x[0] + 0.6 * x[1], x[1:]]),
    "filter": lambda x: x[:, x[0] + x[1] * x[2] > -0.3],
}
# The target, and the chance that a row of the current table is kept, which depends on its inputs alone.
REAL = {
    "flights": ("arr_delay", "0.2 + 0.8 * (dep_delay > 0) * (origin != 'JFK')"),
    "weather": ("humid", "0.15 + 0.85 * (temp > 60)"),
    "retail": ("Quantity", "0.2 + 0.8 * (UnitPrice > 2)"),
    "bikes": ("cnt", "0.2 + 0.8 * (temp > 0.5) * (hr > 11)"),
}


def made_up(relation, shift, rng, rows, change=0.0):
    """With a `change`, the target acts as if its first input were larger by so much."""
    tables = []
    for x, extra in (
        (rng.normal(size=(5, rows)), 0),
        (SHIFTS[shift](rng.normal(size=(5, 3 * rows))), change),
    ):
        x = x[:, :rows]
        y = RELATIONS[relation](x + extra * np.eye(5)[:, :1], rng)
        tables.append(pd.DataFrame(x.T, columns=list("abcde")).assign(y=y))
    return tables


def real(name, rng, rows, change=0.0):
    """With a `change`, the target grows by so many of its median distances from the median."""
    (target, kept), table = REAL[name], faults.table(name)
    table = table.iloc[rng.permutation(len(table))[: 8 * rows]].rename(columns={target: "y"})
    x, y = table[:rows], table[rows:]
    y = y[rng.random(len(y)) < y.eval(kept, engine="python").to_numpy(float)][:rows]
    return x, y.assign(y=y.y + change * (x.y - x.y.median()).abs().median())


def relation_p(tables, seed):
    def held(table):
        columns = {name: table[name].to_numpy() for name in table}
        return Dataset.held("table", Frame.of(columns), seed)

    options = MethodOptions(permutations=199, seed=seed)
    return examine_relation(Problem(*map(held, tables)), "y", options).p_value


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--rows", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=0)
    trials, rows, seed = vars(parser.parse_args()).values()

    def rate(draw, *case, change=0.0):
        rngs = (np.random.default_rng([seed, trial]) for trial in range(trials))
        return f"{np.mean([relation_p(draw(*case, rng, rows, change), seed) <= 0.05 for rng in rngs]):.2f}"

    print("relation", *SHIFTS, "mean, and a change", sep=" | ")
    for name in RELATIONS:
        rates = [rate(made_up, name, shift) for shift in SHIFTS]
        print(name, *rates, rate(made_up, name, "mean", change=0.4), sep=" | ", flush=True)
    print("table | other rows | other rows, and a change")
    for name in REAL:
        print(name, rate(real, name), rate(real, name, change=0.3), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
