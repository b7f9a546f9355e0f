"""Made-up results of every kind, built around any names that a test cares to try."""

import json
import math
from importlib.resources import files
from types import SimpleNamespace

import pytest
from jsonschema import Draft202012Validator

from mmdcli.findings import Finding
from mmdcli.results.base import Bound, Ignored, Sides
from mmdcli.results.comparison import (
    ColumnResult,
    Comparison,
    ExampleRow,
    FamilyResult,
    Histogram,
    Region,
    Witness,
)
from mmdcli.results.refset import PastPeriod, RefsetDescription, SavedColumn
from mmdcli.results.score import BandwidthChoice, Score, ScoreMatrix, SweepPoint

NAMES = ("distance", "origin", "air_time", "dep_delay", "carrier", "dest", "hour", "month", "minute")
METHOD = {"kernel": "gaussian", "bandwidth": (1.242,), "estimator": "unbiased", "scale": "none", "seed": 0}


def common(names):
    return {
        "warnings": (f"{names[0]} makes up nearly all of the distance",),
        "ignored": (Ignored(f"{names[0]}_id", "it looks like an id"),),
        "settings": {"alpha": 0.05, "columns": list(names[:3]), "tolerance": {names[0]: 0.1}},
    }


def bell(centre, bars, total=1.0):
    heights = [math.exp(-((i - centre) ** 2) / 6) for i in range(bars)]
    return tuple(total * height / sum(heights) for height in heights)


def column(i, name, drift, bars):
    if i % 3 == 1:
        histogram = Histogram(("EWR", name, "LGA"), (0.36, 0.33, 0.31), (0.52, 0.48, 0.0), 0.0, 0.0)
    else:
        labels = tuple(f"{200 * k:,} to {200 * k + 200:,}" for k in range(bars))
        histogram = Histogram(labels, bell(3, bars, 0.98), bell(3 + 4 / (i + 1), bars, 0.9), 0.02, 0.1)
    kind = "categorical" if i % 3 == 1 else "numeric"
    effect = (0.4 if drift else 0.05) / (i + 1)
    return ColumnResult(
        name, kind, 0.001 if drift and i < 3 else 0.4, effect, drift and i < 3, 0.11, histogram
    )


def bound(exact=True):
    meaning = "The full statistic lies within 0.0123 of this one, which is too loose to settle the verdict."
    return Bound(
        0.0213,
        0.2345,
        0.8123,
        0.3456,
        0.0789,
        0.0234,
        0.0123,
        exact,
        0.00456,
        0.0 if exact else 2e-4,
        meaning,
    )


def comparison(names=NAMES, drift=True, bars=12, **changes):
    first, last = names[0], names[-1]
    rows = tuple(ExampleRow(n, {**dict.fromkeys(names[:6], 2475.0), last: first}) for n in (17, 1204, 1999))
    grid = [(x / 2, y / 2) for x in range(-5, 5) for y in range(-5, 5)]
    fields = {
        "drift": drift,
        "rule": "limits",
        "reason": f"{first} moved by 0.400, beyond its limit of 0.110"
        if drift
        else "every column is within its limit",
        "p_value": 0.001 if drift else 0.43,
        "alpha": 0.05,
        "permutations": 999,
        "mmd2": 0.01234,
        "method": "fused",
        "inputs": Sides(f"{first}.parquet", "today.csv"),
        "rows": Sides(4000, 2000),
        "columns": tuple(column(i, name, drift, bars) for i, name in enumerate(names)),
        "families": (
            FamilyResult("wide", 0.002, 0.2, 0.1, drift, "many small shifts"),
            FamilyResult("pairs", None),
        ),
        "findings": tuple(
            Finding(
                "shift",
                (name,),
                message=f"{name}: median 872 → 1,403, about ×1.61, a change of unit?",
                drift=i == 0,
            )
            for i, name in enumerate(names if drift else ())
        ),
        "witness": Witness(
            Region(f"{first} 2,100 to 2,600, {last} JFK", 0.02, 0.14, "current", rows),
            Region(f"{last} LGA", 0.31, 0.0, "baseline", rows),
            (first, last),
            tuple((x, y, x * math.exp(-(x * x + y * y) / 2)) for x, y in grid),
        ),
    }
    return Comparison(**(fields | METHOD | common(names) | changes))


def score(names=NAMES, **changes):
    fields = {
        "mmd2": 0.145871,
        "mmd": 0.38193,
        "method": "exact",
        "names": (names[0], names[-1]),
        "rows": (100, 100),
    }
    return Score(**(fields | METHOD | common(names) | changes))


def matrix(names=NAMES, **changes):
    places = [math.sin(3 * i / len(names)) + i / 50 for i in range(len(names))]
    fields = {
        "names": tuple(names),
        "rows": (1000,) * len(names),
        "matrix": tuple(tuple((a - b) ** 2 / 30 for b in places) for a in places),
        "method": "nystrom",
        "quantity": "MMD²(k)",
        "size": 256,
    }
    return ScoreMatrix(**(fields | METHOD | common(names) | changes))


def bandwidth(names=NAMES, **changes):
    fields = {
        "bandwidth": (0.5,),
        "median": 1.0,
        "tuned": True,
        "advice": "Use this σ on rows other than these, or the test will raise too many false alarms.",
        "sweep": tuple(SweepPoint(2.0**k, 0.2 / (1 + k * k), 0.5 / (1 + (k + 1) ** 2)) for k in range(-4, 5)),
        "names": (names[0], names[-1]),
        "rows": (100, 100),
    }
    return BandwidthChoice(**(METHOD | fields | common(names) | changes))


def refset(names=NAMES, **changes):
    fields = {
        "format_version": 1,
        "size": 64,
        "rows": 19803,
        "sample_rows": 8192,
        "columns": tuple(SavedColumn(name, "numeric", 0.021, "17 to 4,983", 0.084) for name in names),
        "weights": "matched",
        "select": "greedy",
        "kernel": "gaussian",
        "bandwidth": (1.242,),
        "scale": "standard",
        "flatness": 0.0213,
        "coverage": 0.97,
        "seed": 0,
        "by": f"{names[0]}:day",
        "backtest": (
            PastPeriod("2013-04-01", 970, False, (), "every column is within its limit"),
            PastPeriod("2013-04-02", 983, True, (names[0],), f"{names[0]} moved beyond its limit"),
        ),
    }
    return RefsetDescription(**(fields | common(names) | changes))


def everything(names=NAMES):
    by_refset = {"method": "refset", "quantity": "MMD²(K)", "mmd2_unnormalised": 74.04, "size": 25}
    return [
        comparison(names),
        comparison(names, drift=False),
        comparison(names, bound=bound(exact=False), **by_refset),
        score(names),
        score(names, bound=bound(), **by_refset),
        matrix(names),
        bandwidth(names),
        refset(names),
    ]


@pytest.fixture(scope="session")
def made():
    builders = (bound, comparison, score, matrix, bandwidth, refset, everything)
    return SimpleNamespace(**{builder.__name__: builder for builder in builders})


@pytest.fixture(scope="session")
def schema():
    text = files("mmdcli.report").joinpath("result.schema.json").read_text(encoding="utf-8")
    return Draft202012Validator(json.loads(text))
