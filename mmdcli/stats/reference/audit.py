"""MMD²(K), the mean of f = w² over all pooled rows, estimated from the witness at a few random ones."""

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.reference.fit import PROBES, Reference
from mmdcli.stats.reference.walk import Walk

BLOCK_ROWS = 2_048
RIDGE = 1e-6  # of the mean diagonal


@record
class Audit:
    mmd2: float
    stderr: float

    def error(self, mmd2: float) -> float:
        """How far `mmd2` may be from MMD²(K): the gap, and two standard errors."""
        return abs(mmd2 - self.mmd2) + 2 * self.stderr


def audit(reference: Reference, witness: Array, pool: Frame, audited: Array, rows: int) -> Audit:
    """From w at the reference points and then at the first rows of `pool`, a random sample of all `rows`.

    f varies so much that a plain mean would be less precise than the statistic that it checks. So w(R) first
    predicts f at the whole pool, which needs no pass, and the audited rows correct that prediction's mean.
    This difference estimator is unbiased however poor the prediction.
    """
    if len(audited) == rows:
        return Audit(float(np.mean(audited**2)), 0.0)
    unit = float(max(np.abs(audited).max(), np.abs(witness).max())) or 1.0  # w⁴ could overflow
    f, guess = (audited / unit) ** 2, _predicted_witness(reference, witness / unit, pool) ** 2
    residuals = f - guess[: len(f)]
    if residuals.var() >= f.var():  # a narrow kernel: the points say little about other rows
        guess, residuals = np.zeros(len(pool)), f
    variance = f.var(ddof=1) * (1 / len(pool) - 1 / rows)
    variance += residuals.var(ddof=1) * (1 / len(f) - 1 / len(pool))
    mean = max(float(guess.mean() + residuals.mean()), 0.0)
    return Audit(unit**2 * mean, unit**2 * float(np.sqrt(variance)))


def _predicted_witness(reference: Reference, witness: Array, pool: Frame) -> Array:
    """The best linear prediction from w(R), under the witness's null covariance k_c·k_cᵀ."""
    kernel = reference.kernel
    probes = reference.encoder(pool.take(slice(-max(PROBES, 2 * len(witness)), None)))
    known = Walk(kernel(probes, reference.points).T).centred
    covariance = known @ known.T
    ridge = RIDGE * np.trace(covariance) / len(known) or 1.0
    masses = np.linalg.solve(covariance + ridge * np.eye(len(known)), witness) @ known
    blocks = (pool.take(slice(start, start + BLOCK_ROWS)) for start in range(0, len(pool), BLOCK_ROWS))
    return np.concatenate([masses @ kernel(probes, reference.encoder(block)) for block in blocks])
