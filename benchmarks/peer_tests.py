"""Other two-sample tests. Each takes two DataFrames and a seed, and says whether it rejects at `ALPHA`."""

import os
import warnings

import numpy as np
import pandas as pd
from scipy import stats

from mmdcli.api.reading import load
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.run import measure
from mmdcli.options import resolve
from mmdcli.sources.execution.runner import ThreadRunner

ALPHA = 0.05


def p_value_alone(x, y, **options):
    """Without the evidence on columns and the explanation that `compare` would add."""
    settings = resolve("test", options)
    datasets = load([x, y], settings, ThreadRunner(settings.threads)).datasets
    return measure(Problem(*datasets), settings.pick(MethodOptions)).p_value


def median_mmd(x, y, seed):
    """The textbook test."""
    return p_value_alone(x, y, method="exact", seed=seed, threads=1, permutations=199) <= ALPHA


def per_column(x, y, seed):
    """Kolmogorov-Smirnov on numbers and chi-square on labels, with Bonferroni's correction."""
    x, y, p_values = _flat(x), _flat(y), []
    for name in x:
        a, b = x[name].dropna(), y[name].dropna()
        if pd.api.types.is_numeric_dtype(a):
            p_values.append(stats.ks_2samp(a, b, method="asymp").pvalue)
        else:
            counts = pd.concat([a.value_counts(), b.value_counts()], axis=1).fillna(0)
            p_values.append(stats.chi2_contingency(counts).pvalue)
    return min(p_values) * len(p_values) <= ALPHA


def boosted_classifier(x, y, seed):
    """LightGBM with its defaults learns the tables apart on half of the rows; a rank test judges the rest."""
    import lightgbm

    both = pd.concat([_flat(x), _flat(y)], ignore_index=True)
    labels = [i for i, name in enumerate(both) if not pd.api.types.is_numeric_dtype(both[name])]
    values = np.column_stack([both[n].factorize()[0] if i in labels else both[n] for i, n in enumerate(both)])
    current = np.arange(len(both)) >= len(x)
    train, test = np.array_split(np.random.default_rng([3, seed]).permutation(len(both)), 2)
    options = {"objective": "binary", "num_threads": 1, "seed": seed, "verbose": -1, "force_col_wise": True}
    model = lightgbm.train(
        options, lightgbm.Dataset(values[train], current[train], categorical_feature=labels)
    )
    scores = model.predict(values[test], num_threads=1)
    return (
        stats.mannwhitneyu(scores[current[test]], scores[~current[test]], alternative="greater")[1] <= ALPHA
    )


def evidently_table(x, y, seed):
    """Its default preset's verdict on the table: half of the columns drifted."""
    return _evidently_share(x, y) >= 0.5


def evidently_column(x, y, seed):
    return _evidently_share(x, y) > 0


def frouros_mmd(x, y, seed):
    from frouros.callbacks import PermutationTestDistanceBased
    from frouros.detectors.data_drift import MMD

    test = PermutationTestDistanceBased(num_permutations=100, random_state=seed, num_jobs=1, name="test")
    detector = MMD(callbacks=[test])
    detector.fit(X=x.to_numpy())
    return detector.compare(X=y.to_numpy())[1]["test"]["p_value"] <= ALPHA


def _evidently_share(x, y):
    os.environ["DO_NOT_TRACK"] = "1"  # its telemetry
    from evidently import Report
    from evidently.presets import DataDriftPreset

    if "drifted" not in y.attrs:  # both of its verdicts come from one report
        with warnings.catch_warnings(action="ignore"):
            metrics = Report([DataDriftPreset()]).run(y, x).dict()["metrics"]
        counts = (m for m in metrics if m["metric_name"].startswith("DriftedColumnsCount"))
        y.attrs["drifted"] = next(counts)["value"]["share"]
    return y.attrs["drifted"]


def _flat(table):
    """Embeddings as one column a coordinate, which is how a per-column script would take them."""
    first = table.iloc[:, 0]
    return pd.DataFrame(first.tolist()) if isinstance(first[0], np.ndarray) else table


PEERS = {
    "median σ": median_mmd,
    "per column": per_column,
    "LightGBM": boosted_classifier,
    "Evidently, table": evidently_table,
    "Evidently, any column": evidently_column,
    "frouros": frouros_mmd,
}
