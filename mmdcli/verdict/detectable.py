"""The smallest effect that a test would probably have found: what a verdict of no drift is worth."""

import math
from collections.abc import Sequence
from statistics import NormalDist, median

import numpy as np

from mmdcli.stats.frame import Frame
from mmdcli.stats.gaps import normal_bound

PROBABLY = NormalDist().inv_cdf(0.8)
# These are fitted to simulations; `python -m benchmarks.sameness detectable` checks them.
FUSED_TESTS = 10  # that share alpha, for each column
KERNEL, LINEAR = 1.25, 3.0


def detectable_effect(
    sample: Frame, rows: tuple[float, float], limits: Sequence[float], method: str, scale: str, alpha: float
) -> float:
    """Of a change in one typical column, found four times in five. `rows` are independent ones.

    The fused test looks at each column alone, so width costs it little. A single kernel is a chi-squared
    test with a degree of freedom for each column, and the linear estimate of it gains only with the fourth
    root of the rows. A column's limit or tolerance must be passed too.
    """
    size, width = 1 / rows[0] + 1 / rows[1], sample.schema.width
    error, z = math.sqrt(size) / 2, normal_bound(alpha, 1) + PROBABLY
    if method == "fused":
        effect = (normal_bound(alpha, FUSED_TESTS * width) + PROBABLY) * error
    else:
        if method == "linear":
            squared = LINEAR * z * math.sqrt(width / min(rows))
        else:
            squared = KERNEL * (z * math.sqrt(2 * width) + z**2) * size
        shift = math.sqrt(squared / (_typical_weight(sample) if scale == "none" else 1))
        effect = 2 * NormalDist().cdf(shift / 2) - 1
    return min(1.0, max(effect, median(limits) + PROBABLY * error))


def _typical_weight(sample: Frame) -> float:
    """Without scaling, columns in large units drown the others."""
    head = sample.numbers[:, :1_024]
    values = np.ma.masked_invalid(head / max(1.0, np.abs(head[np.isfinite(head)]).max(initial=0)))
    variances = values.var(axis=1).filled(0)
    if not (variances := variances[variances > 0]).size:
        return 1.0
    variances /= variances.max()
    return float(np.clip(np.median(variances) / np.sqrt(np.mean(variances**2)), 1e-12, 1))
