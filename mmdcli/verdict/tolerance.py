"""Which --tolerance applies to which column."""

from collections.abc import Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

import numpy as np

from mmdcli.errors import InputError
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.relations import Pair
from mmdcli.verdict.thresholds import Thresholds

NONE = -1.0  # below every effect


def column_tolerances(schema: Schema, thresholds: Thresholds, absent: Sequence[str] = ()) -> Array:
    """A name beats a glob and a glob the overall figure; among equals the later wins.

    `absent` columns are not tested this time, so a tolerance for one is no mistake.
    """
    names = [name.strip().casefold() for name in (*schema.names, *absent)]
    tolerances, rank = np.full(len(names), NONE), np.zeros(len(names))
    for pattern, value in thresholds.tolerance:
        key = pattern.strip().casefold()
        level = 0 if key == "*" else 2 if key in names else 1
        matches = np.array([name == key if level == 2 else fnmatchcase(name, key) for name in names])
        if not matches.any():
            close = get_close_matches(pattern, schema.names, 1)
            cure = f"did you mean {close[0]}?" if close else "check the name, or drop that entry"
            raise InputError(f"--tolerance names {pattern}, which matches no tested column; {cure}")
        chosen = matches & (rank <= level)
        tolerances[chosen], rank[chosen] = value, level
    return tolerances[: len(schema.names)]


def tolerances_by_name(
    names: Sequence[str], thresholds: Thresholds, absent: Sequence[str]
) -> dict[str, float]:
    return dict(zip(names, column_tolerances(Schema(tuple(names)), thresholds, absent).tolist(), strict=True))


def overall_tolerance(thresholds: Thresholds) -> float:
    return dict(thresholds.tolerance).get("*", NONE)


def pair_tolerances(schema: Schema, tolerances: Array, pairs: Sequence[Pair]) -> Array:
    """A pair has the larger of its columns' tolerances."""
    by_name = dict(zip(schema.names, tolerances.tolist(), strict=True))
    return np.array([max(by_name[a], by_name[b]) for a, b in pairs])
