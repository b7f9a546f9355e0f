"""Why a p-value may have missed a change."""

import math
from collections.abc import Sequence

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.results.comparison import ColumnResult
from mmdcli.stats.summary import Summary


def too_few(baseline: Summary, current: Summary, alpha: float) -> list[Fact]:
    """Even the most extreme split could not reach alpha."""
    n, m = (
        s.rows if s.sample.groups is None else len(np.unique(s.sample.groups)) for s in (baseline, current)
    )
    smallest = (1 + (n == m)) / math.comb(n + m, min(n, m, 30))
    if smallest <= alpha:
        return []
    units = "rows" if current.sample.groups is None else "groups"
    return [fact("too_few", baseline=n, current=m, units=units, smallest=smallest, alpha=alpha)]


def empty_columns(baseline: Summary, current: Summary) -> list[Fact]:
    empty = (baseline.profile.missing == baseline.rows) & (current.profile.missing == current.rows)
    names = [baseline.schema.names[i] for i in np.flatnonzero(empty)]
    return [fact("empty_columns", *names)] if names else []


def unscaled(columns: Sequence[ColumnResult], p_value: float, alpha: float) -> list[Fact]:
    """A kernel on the columns' own units missed a change that the first of them shows alone."""
    mixed = len(columns) > 1 and any(column.kind != "categorical" for column in columns)
    missed = mixed and columns[0].p_value <= alpha < p_value
    return [fact("unscaled", columns[0].name, p_value=columns[0].p_value)] if missed else []
