"""How often the gate and its peers alert on untouched exports, and on broken ones.

Each window builds a baseline from the periods just before one export, with default settings. That export is
judged as it is and, in every third window, broken in each way. The gate's verdict uses neither
the p-value nor the reference points, so no permutation test is run and few points are fitted.
"""

import argparse
import pickle
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import mmdcli
from benchmarks.exports import HELD_OUT, TUNED, further_faults, held_out_faults, tuned_faults
from benchmarks.measure import hardware, print_table
from mmdcli.api.against import open_against
from mmdcli.api.reading import open_runner
from mmdcli.options import resolve
from mmdcli.report.sentences import sentence
from mmdcli.stats.evidence import Evidence
from mmdcli.verdict.decide import decide
from mmdcli.verdict.thresholds import Thresholds

FEEDS = TUNED | HELD_OUT
FAULTS = {"tuned": tuned_faults, "further": further_faults, "held-out": held_out_faults}


def forecasting(feed, history):
    """Each gate gives, for a batch, whether it alerts, its reason, and the columns that it names first."""
    saved = mmdcli.build_refset(pd.concat(history), by=f"time:{feed.unit}", size=8, threads=1)
    settings = resolve("test", {"threads": 1})

    def judge(batch):
        try:
            with open_runner(settings) as runner:
                sides = open_against(saved, "baseline", batch, settings, runner)
        except mmdcli.InputError as error:  # hardly a row is left, and the job fails
            return True, str(error), ()
        inputs, batch = sides.inputs, sides.inputs.datasets[1].summary
        unused, given = (
            Evidence(1.0, *np.ones((2, len(inputs.schema.names)))),
            inputs.mismatches,
        )
        verdict = decide(sides.baseline, batch, unused, sides.forecast, given, Thresholds())
        first = [finding for finding in verdict.alerts if not finding.echo][:3]
        return verdict.drift, sentence(verdict.reason), {name for found in first for name in found.columns}

    return judge


def _comparable(table):
    numbers = table.select_dtypes("number").astype(float)
    return numbers, [name for name in table.drop(columns="time") if name not in numbers]


def kolmogorov_smirnov(feed, history):
    """KS for numbers and chi-square for labels, at 5% with Bonferroni's correction."""
    past = pd.concat(history)
    numbers, labels = _comparable(past)
    counts = {name: past[name].value_counts() for name in labels}

    def p_values(batch):
        for name in numbers:
            sides = numbers[name].dropna(), batch[name].dropna().astype(float)
            if min(map(len, sides)):
                yield stats.ks_2samp(*sides, method="asymp").pvalue
        for name in labels:
            table = pd.concat([counts[name], batch[name].value_counts()], axis=1).fillna(0).to_numpy()
            if table.sum(axis=0).all():
                yield stats.chi2_contingency(table).pvalue

    return lambda batch: (min(p_values(batch), default=0) < 0.05 / past.shape[1], "", ())


def three_sigma(feed, history):
    """Rows, and each column's missing share and its mean and deviation or its number of labels."""
    numbers, labels = _comparable(history[0])

    def metrics(table):
        values = table[list(numbers)].astype(float)
        return np.r_[len(table), table.isna().mean(), values.mean(), values.std(), table[labels].nunique()]

    past = pd.DataFrame(map(metrics, history))
    middle, limit = past.mean().to_numpy(), 3 * past.std().to_numpy() + 1e-12
    return lambda batch: (bool((np.abs(metrics(batch) - middle) > limit).any()), "", ())


def evidently(python):
    """Its default drift preset, in another environment, since it pins other versions of NumPy and pandas."""
    worker = Path(__file__).with_name("evidently_worker.py")
    process = subprocess.Popen([python, worker], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def gate(feed, history):
        def judge(batch):
            pickle.dump(
                [table.drop(columns="time").to_parquet() for table in (pd.concat(history), batch)],
                process.stdin,
            )
            process.stdin.flush()
            return pickle.load(process.stdout), "", ()

        return judge

    return gate


def replay(feed, gate, windows, faults, broken_every):
    """(case, alerted, named) for every batch, and the date and reason of each alert on an untouched one."""
    exports, rng, outcomes, alerts = feed.exports(), np.random.default_rng(0), [], []
    for turn, i in enumerate(np.unique(np.linspace(feed.history, len(exports) - 1, windows).astype(int))):
        judge = gate(feed, exports[i - feed.history : i])
        alerted, reason, _ = judge(exports[i])
        outcomes.append((("untouched", ""), alerted, False))
        alerts += [(f"{exports[i]['time'][0]:%F}", reason)] if alerted else []
        for group in faults if turn % broken_every == 0 else ():
            for fault, batch, column in FAULTS[group](feed, exports[i], exports[i - 1], rng):
                alerted, _, named = judge(batch.reset_index(drop=True))
                outcomes.append(((group, fault), alerted, alerted and (column is None or column in named)))
    return outcomes, alerts


def _rate(outcomes, group, field=1):
    hits = [outcome[field] for outcome in outcomes if group in (outcome[0], outcome[0][0])]
    return f"{np.mean(hits):.0%}" if hits else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", nargs="+", choices=FEEDS, default=list(FEEDS))
    parser.add_argument("--faults", nargs="*", choices=FAULTS, default=list(FAULTS))
    parser.add_argument("--windows", type=int, default=30)
    parser.add_argument("--broken-every", type=int, default=3, metavar="N")
    parser.add_argument("--only", nargs="+", metavar="GATE", help="such as mmdcli or Evidently")
    parser.add_argument("--evidently", metavar="PYTHON", help="an interpreter that has Evidently")
    parser.add_argument("--evidently-windows", type=int, default=4)
    options = parser.parse_args()
    gates = {"mmdcli": forecasting, "per-column KS": kolmogorov_smirnov, "mean ± 3σ": three_sigma}
    gates = {name: (gate, options.windows) for name, gate in gates.items()}
    if options.evidently:
        gates["Evidently"] = evidently(options.evidently), options.evidently_windows
    gates = {name: gates[name] for name in options.only or gates}
    own, listed = defaultdict(list), []

    def rows():
        for table in options.tables:
            feed = FEEDS[table]()
            for name, (gate, windows) in gates.items():
                outcomes, alerts = replay(feed, gate, windows, options.faults, options.broken_every)
                judged = sum(case[0] == "untouched" for case, _, _ in outcomes)
                rates = [_rate(outcomes, group) for group in FAULTS]
                if name == "mmdcli":
                    own[table] = outcomes
                    listed.extend((table, *alert) for alert in alerts)
                    missed = Counter(case[1] for case, alerted, _ in outcomes if case[1] and not alerted)
                    print(f"{table}: missed {dict(missed)}, alerted on {alerts}", file=sys.stderr)
                yield table, name, f"{len(alerts)} of {judged}", *rates

    print(hardware())
    print_table(("table", "gate", "alerts on untouched periods", *(f"{g} faults" for g in FAULTS)), rows())
    everything = [outcome for outcomes in own.values() for outcome in outcomes]
    cases = [case for case in dict.fromkeys(case for case, _, _ in everything) if case[1]]
    print()
    print_table(
        ("fault", *own, "all", "and named"),
        (
            (case[1], *(_rate(o, case) for o in (*own.values(), everything)), _rate(everything, case, 2))
            for case in cases
        ),
    )
    print()
    print_table(("table", "untouched period", "why it alerted"), listed)
    print(f"\n{time.process_time():.0f} s of CPU", file=sys.stderr)


if __name__ == "__main__":
    main()
