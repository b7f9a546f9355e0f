"""From the periods' usual movement to the limits for one batch."""

import numpy as np

from mmdcli.records import record
from mmdcli.refset.history import History
from mmdcli.refset.movement import Movement
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import Gaps, normal_bound
from mmdcli.stats.relations import RELATED, Relations, pair_effects
from mmdcli.verdict.thresholds import Thresholds
from mmdcli.verdict.tolerance import column_tolerances

# Margins of safety over the usual movement, for a history of MARGIN_PERIODS. Pairs are many, and a bad
# period shows in the joint shape and in the checks' counts as well, so theirs are wider.
COLUMN_MARGIN, OTHER_MARGIN, MARGIN_PERIODS = 0.5, 1.0, 56
OUTLIER = 1.5  # the worst periods count for at most this many times the next one
SHORT, PARTIAL = 0.5, 0.9  # of the median row count: anywhere, and in the first or last period
SMALLEST_SHARE, SMALLEST_PAIR_EFFECT, SMALLEST_ROW_CHANGE = 0.005, 0.05, 0.25


@record
class Limits:
    columns: Array
    joint: Array
    pairs: Array
    relations: Array  # each pair's usual value, which its effect is measured from
    checks: Array  # shares of rows, (checks, columns)
    rows: tuple[float, float, float]  # fewest, usual, most


def limits_for(batch: Movement, past: Movement, thresholds: Thresholds) -> Limits:
    """The limits that the `past` periods set for a batch of this size."""
    z = normal_bound(thresholds.alpha, len(batch.columns.raw) + len(batch.joint.raw))
    relations, rows = _median(past.relations.value), float(np.median(past.rows))
    change = np.log(past.rows / rows)[:, None] * [-1, 1]
    least_change = np.hypot(SMALLEST_ROW_CHANGE, z / np.sqrt(rows))
    fewer, more = _limit(np.maximum(change, 0), least_change, COLUMN_MARGIN, thresholds)
    return Limits(
        _gap_limits(batch.columns, past.columns, z, COLUMN_MARGIN, thresholds),
        _gap_limits(batch.joint, past.joint, z, OTHER_MARGIN, thresholds),
        _pair_limits(batch.relations, past.relations, relations, thresholds),
        relations,
        np.minimum(_limit(past.checks.share, SMALLEST_SHARE, OTHER_MARGIN, thresholds), 0.99),
        (np.floor(rows * np.exp(-fewer)), rows, rows * np.exp(min(more, 50))),
    )


def column_limits(history: History, thresholds: Thresholds) -> Array:
    """Each column's limit for a batch of the usual size."""
    past = history.limits_for(history.schema).past
    past = past.take(teaching_periods(past.rows))
    usual = past.take(int(np.argsort(past.rows)[len(past.rows) // 2]))
    return np.fmax(limits_for(usual, past, thresholds).columns, column_tolerances(history.schema, thresholds))


def teaching_periods(rows: Array) -> Array:
    """Positions of the periods that limits are learnt from.

    The first and the last are often cut off, and a short one between them is a failed export, unless short
    ones recur, as weekends do.
    """
    size = rows / np.median(rows)
    short = size < SHORT
    if short[1:-1].sum() > max(1, len(rows) // 8):
        short[:] = False
    short[[0, -1]] = size[[0, -1]] < PARTIAL
    return np.flatnonzero(~short) if (~short).sum() >= 3 else np.arange(len(rows))


def _limit(moved: Array, least: Array | float, margin: float, thresholds: Thresholds) -> Array:
    """√(((1 + margin) × usual)² + least²), where `least` is what chance gives the batch.

    The margin widens for a short history. Sensitivity divides all that lies above the usual movement.
    """
    usual, widening = _usual(moved), np.sqrt(MARGIN_PERIODS / min(len(moved), MARGIN_PERIODS))
    return usual + (np.hypot((1 + margin * widening) * usual, least) - usual) / thresholds.sensitivity


def _gap_limits(batch: Gaps, past: Gaps, z: float, margin: float, thresholds: Thresholds) -> Array:
    moved = _at_usual_size(past.effect, past.by_chance(z))
    return np.minimum(_limit(moved, batch.by_chance(z), margin, thresholds), 1)


def _pair_limits(batch: Relations, past: Relations, centre: Array, thresholds: Thresholds) -> Array:
    """A relation may often tighten, as delays do in a storm, and never loosen: each way has its own limit.

    Among hundreds of pairs some look steady over a few periods by luck, so a limit is also no less than
    Student's prediction bound. Weak relations are the most numerous and the least telling: theirs is doubled.
    """
    z, freedom = normal_bound(thresholds.alpha / 2, len(centre)), max(len(past.value) - 1, 2)
    moved = _at_usual_size(pair_effects(centre, past.value), z * past.error / 2)
    same_way = (past.value > centre) == (batch.value > centre)
    limits = _limit(
        moved * same_way, np.hypot(SMALLEST_PAIR_EFFECT, z * batch.error / 2), OTHER_MARGIN, thresholds
    )
    student = np.sqrt(freedom * np.expm1(min(z**2 * (freedom - 1.5) / (freedom - 1) ** 2, 50)))  # t for z
    deviation = np.sqrt((np.minimum(moved, _usual(moved)) ** 2).sum(axis=0) / freedom)
    limits = np.maximum(limits, deviation * (1 + (student - 1) / thresholds.sensitivity))
    return np.minimum(limits * np.where(np.abs(centre) >= RELATED, 1, 2), 1)


def _usual(moved: Array) -> Array:
    """The largest movement among the periods, capped so that one bad period in 50 cannot set it."""
    bad = min(1 + len(moved) // 50, len(moved) - 1)
    return np.minimum(moved.max(axis=0), OUTLIER * np.partition(moved, -1 - bad, axis=0)[-1 - bad])


def _at_usual_size(effects: Array, chance: Array) -> Array:
    """Take off the noise that a period has beyond the others' by being small."""
    extra = np.maximum(chance**2 - np.median(chance, axis=0) ** 2, 0)
    return np.sqrt(np.maximum(effects**2 - extra, 0))


def _median(values: Array) -> Array:
    """Down the periods, of what is not NaN."""
    middle = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0) // 2
    return np.sort(values, axis=0)[middle, np.arange(values.shape[1])]
