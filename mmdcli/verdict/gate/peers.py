"""A panel's entities among their peers: the movement that they share, and how far each may stray from it."""

from dataclasses import replace

import numpy as np

from mmdcli.metrics.entities import peers_of
from mmdcli.metrics.readings import Readings
from mmdcli.stats.frame import Array
from mmdcli.verdict.gate.outliers import RECURRING

FEWEST_FOR_COMMON = 4  # entities, whose median move no one of them decides
LAGS = (1, 5, 7, 12, 24)  # periods after which a table may repeat itself
PEERS, MOST_GROUPS = 16, 4  # entities of a like size in a group, and groups
OWN = 0.8  # the quantile of an entity's moves that tells how restless it is
STILL = 1.5  # widens it for an entity that seldom moves, whose own errors add nothing to its band
TAIL = 2.0  # by Gumbel's law, from the furthest move of one period in 10 to that of one in 400
DECAY = 1.9  # the log of how much rarer each further 1 makes it: the columns share that chance


def apart_from_common(series: Readings, history: Readings | None) -> Readings:
    """Each entity's value less the median of all entities' distances from their own usual level.

    In the history itself, which is `None`, each gets as its spread the furthest that its peers usually move.
    """
    value, spread, columns = series.value.copy(), series.spread.copy(), peers_of(series.measures)
    past = (history or series).aligned(series.measures).value
    for own in columns.values():
        levels = _quantile(past[:, own], 0.5)
        if len(own) >= FEWEST_FOR_COMMON:
            value[:, own] -= _quantile((value[:, own] - levels).T, 0.5)[:, None]
        if history is None and len(value) > 1:
            spread[:, own] = _usual_reach(value[:, own], levels, TAIL + np.log(len(columns)) / DECAY)
    return replace(series, value=value, spread=spread)


def _usual_reach(values: Array, levels: Array, tail: float) -> Array:
    """An entity's own past is too short to show its rare moves, but those of its size show them together."""
    by_lag = [_moves(values, lag) for lag in LAGS if lag == 1 or 3 * lag <= len(values)]
    moves = min(by_lag, key=lambda own: np.nansum(own) / max(1, np.isfinite(own).sum()))
    reach, own = np.zeros(len(levels)), np.nan_to_num(_quantile(moves, OWN))
    for peers in np.array_split(np.argsort(levels), np.clip(len(levels) // PEERS, 1, MOST_GROUPS)):
        typical = np.nansum(moves[:, peers]) / max(1, np.isfinite(moves[:, peers]).sum())
        scale = own[peers] + typical / 2 + 1e-300
        furthest = np.fmax.reduce(moves[:, peers] / scale, axis=1, keepdims=True)
        middle, high, rare = (
            _quantile(np.where(furthest > 0, furthest, np.nan), q) for q in (0.5, 0.9, 0.95)
        )
        reach[peers] = scale * np.nan_to_num(np.maximum(high + tail * (high - middle), RECURRING * rare))
    return reach * np.where(own > 0, 1, STILL)


def _moves(values: Array, lag: int) -> Array:
    """From the nearer of the last two like periods, so that the return from an incident is no move."""
    moves = np.abs(values[lag:] - values[:-lag])
    moves[lag:] = np.fmin(moves[lag:], np.abs(values[2 * lag :] - values[: -2 * lag]))
    return moves


def _quantile(values: Array, share: float) -> Array:
    """Of each column's finite values; NaN if it has none."""
    last = np.maximum(np.isfinite(values).sum(axis=0) - 1, 0)
    return np.sort(values, axis=0)[np.round(share * last).astype(int), np.arange(values.shape[1])]
