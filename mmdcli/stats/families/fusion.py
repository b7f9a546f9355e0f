"""From many statistics on the same permutations to exact p-values. Row 0 is always the observed split."""

import numpy as np

from mmdcli.stats.frame import Array
from mmdcli.stats.permutation import p_value, p_values

TIE = 1e-3  # standardised statistics this close are equal but for rounding
OUTDONE_CELLS = 1 << 18  # compared at a time
ABSENT = -9.0  # the standardised value of a statistic that cannot vary
TAIL, GENTLEST = 0.1, 0.15  # the share of the splits whose rarity is smoothed, and the tail's least scale


def standardised(statistics: Array) -> Array:
    """Make statistics comparable over all splits. The cube root evens out their chi-square tails.

    A statistic that is constant in exact arithmetic, such as that of a label seen once, still varies by
    rounding. Scaling that up would raise false alarms, so it is dropped.
    """
    roots = np.log(np.maximum(statistics, np.finfo(statistics.dtype).tiny))
    roots /= 3
    np.exp(roots, out=roots)  # on many processors, a third of the time of `cbrt` or of a power
    mean = roots.mean(axis=0, dtype=float).astype(roots.dtype)
    roots -= mean
    deviation = np.sqrt(np.mean(roots**2, axis=0))
    varies = deviation > 1e-4 * mean
    roots /= np.where(varies, deviation, np.inf)
    return roots if varies.all() else np.where(varies, roots, ABSENT)


def fuse(
    families: dict[str, Array], weights: dict[str, float] | None = None
) -> tuple[float, dict[str, float]]:
    """The overall p-value and each family's own, from each family's largest standardised statistic.

    The weighted sum of 1/p is led by the smallest p and has few ties. It treats every split alike, so its
    rank among them is an exact p-value.
    """
    total = rarities(families, weights or {})
    family_p = {name: p_value(largest, TIE) for name, largest in families.items()}
    return p_value(total, 1e-6 * total[0]), family_p


def rarities(families: dict[str, Array], weights: dict[str, float]) -> Array:
    """Every split's weighted sum of 1/p."""
    return np.sum([weights.get(name, 1) * _rarity(own) for name, own in families.items()], axis=0)


def _rarity(largest: Array) -> Array:
    """1/p for every split. Among the largest it follows an exponential tail that is fitted to them.

    Ranks alone would make every family's winner as rare as the others', however far it leads.
    """
    ordered, count = np.sort(largest).astype(float), min(max(3, int(TAIL * len(largest))), len(largest) - 1)
    foot = ordered[-count - 1]
    scale = max(np.sum(np.minimum(ordered[-count:], ordered[-2]) - foot) / max(count - 1, 1), GENTLEST)
    beyond = np.clip((largest - foot - TIE) / scale, 0, 50)
    return np.exp(beyond) / np.maximum(p_values(largest, TIE), (count + 1) / len(largest))


def outdone(observed: Array, statistics: Array) -> Array:
    """For each observed statistic, the splits in which it or a weaker one is at least as large."""
    order = np.argsort(observed, kind="stable")
    hurdles, counts = observed[order] - TIE, np.zeros(len(order), int)
    for some in np.array_split(statistics, 1 + statistics.size // OUTDONE_CELLS):
        counts += np.sum(np.maximum.accumulate(some.take(order, axis=1), axis=1) >= hurdles, axis=0)
    return counts[np.argsort(order)]


def step_down(observed: Array, shares_outdone: Array) -> Array:
    """A p-value a statistic, which together hold the family-wise level (Westfall and Young's maxima)."""
    order = np.argsort(observed, kind="stable")[::-1]
    return np.maximum.accumulate(shares_outdone[order])[np.argsort(order)]
