"""The judge of two samples: could chance alone have put their readings so far apart?"""

from statistics import NormalDist

import numpy as np

from mmdcli.findings import Finding
from mmdcli.metrics.readings import CERTAIN, Differences
from mmdcli.metrics.table import Meter, kind_of
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import chance_of_shares
from mmdcli.stats.summary import Summary
from mmdcli.verdict.judgement import MOST_DESCRIBED, NOTEWORTHY, Reading, finding_of

# Parts of alpha, so small that the readings add next to no false alarms to the permutation test's.
TESTED_LEVEL, WATCHED_LEVEL = 0.001, 0.02


def reading_findings(baseline: Summary, current: Summary, alpha: float, grouped: bool) -> list[Finding]:
    """Tested columns whose rows come in groups are left to the permutations, which keep those whole."""
    meter = Meter.for_two_samples(current.sample)
    found = meter.compare(current, baseline)
    measures = found.observed.measures
    tested = np.array(
        [m.columns[0] in current.schema.kinds and kind_of(m).scale != "gap" for m in measures], bool
    )
    shared = np.where(tested, TESTED_LEVEL / max(tested.sum(), 1), WATCHED_LEVEL / max((~tested).sum(), 1))
    clustered = np.array(
        [
            grouped or (own and current.specs[m.columns[0]].clustered)
            for m, own in zip(measures, tested, strict=True)
        ],
        bool,
    )
    independent = np.where(tested, ~clustered, current.independent)
    return [
        finding_of(
            reading, meter.describe(reading.measure, current, baseline) if i < MOST_DESCRIBED else None
        )
        for i, reading in enumerate(judge_samples(found, alpha * shared, alpha, independent))
    ]


def judge_samples(found: Differences, levels: Array, alpha: float, independent: Array) -> list[Reading]:
    """The readings whose chance is below alpha, strongest first. Below its own level, one is an alert.

    `independent` is the share of each one's rows that count as independent.
    """
    measures, kinds = found.observed.measures, [kind_of(measure) for measure in found.observed.measures]
    (before, old_spread, n), (after, spread, m) = (
        (a[0].astype(float) for a in side.arrays) for side in found[:2]
    )
    known = np.isfinite(before + after) & (before != after)
    shares = np.array([kind.scale in ("share", "gap") for kind in kinds], bool)
    chance, certain = np.ones(len(measures)), m >= CERTAIN / 2
    n, m = (np.maximum(rows * independent, 1) for rows in (n, np.where(certain, 1, m)))
    at = known & shares
    chance[at] = chance_of_shares(np.sin(before[at]) ** 2, n[at], np.sin(after[at]) ** 2, m[at])
    for i in np.flatnonzero(known & ~shares):
        error = max(old_spread[i], spread[i], 1e-300) * np.sqrt(1 / n[i] + 1 / m[i])
        chance[i] = 2 * NormalDist().cdf(-abs(after[i] - before[i]) / error)
    chance = (chance * found.places).clip(1e-300, 1)
    strength, readings = np.where(certain, np.inf, np.log(chance) / np.log(levels)), []
    for i in np.flatnonzero(known & ((chance <= alpha) | certain | (before == 0))):
        kind, rose = kinds[i], after[i] > before[i]
        noted = kind.noted and before[i] == 0
        wrong_side = kind.side and kind.scale != "gap" and rose != (kind.side > 0)
        if (chance[i] <= alpha or certain[i] or noted) and not wrong_side:
            observed, expected = kind.in_units(np.array([after[i], before[i]])).tolist()
            size = max(float(strength[i]), NOTEWORTHY * noted)
            readings.append(Reading(measures[i], observed, expected, size, int(m[i])))
    return sorted(readings, key=lambda reading: -reading.strength)
