"""Bounds on |MMD_a² − MMD²(K)| ("Bounding the Error From Reference Set Kernel Maximum Mean Discrepancy").

The error is (a − u)·f, for u uniform and f = w². Split f at a cut λ into f_low, on the eigenvectors of P with
|eigenvalue| ≥ λ, and the rest. Cauchy–Schwarz on each part gives

    value          ‖f_low‖/λ · flatness + (1/√N + ‖a‖) · ‖f_high‖
    centred value  ‖g_low‖/λ · flatness + ‖a − u‖ · ‖g_high‖           with g = f − mean f

The first is what the proof of the paper's Theorem 2 establishes. Its τ is ‖f‖; the printed τ = MMD fails.

The audit estimates MMD²(K) itself, the mean of f over all pooled rows, from the witness at a few random ones.
"""

import numpy as np

from mmdcli.records import record
from mmdcli.results.base import Bound
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.reference.fit import PROBES, Reference
from mmdcli.stats.reference.walk import Walk, split_norms

EXACT_ROWS = 2_048  # the spectrum costs rows³
SMALLEST_CUT = 1e-6  # below it, dividing by λ would magnify rounding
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


def error_bound(walk: Walk, f: Array, weights: Array, full: Audit, *, exact: bool) -> Bound:
    """Each bound at its best cut. `f` and `weights` have an entry for each of the walk's rows.

    The first of those are the walk's probes, which u is uniform on. Any others are reference points that are
    not among them, as a saved baseline's are not.
    """
    rows = walk.profiles.shape[1]
    gap = weights - (np.arange(len(walk)) < rows) / rows
    flatness, weight_norm = walk.flatness(gap), float(np.linalg.norm(weights))
    values, vectors = walk.spectrum()
    cuts, unit = values[values >= SMALLEST_CUT], f.max() or 1.0  # f's own squares could overflow

    def best(function: Array, roughness: float) -> tuple[float, float, float]:
        low, high = (unit * norms[: len(cuts)] for norms in split_norms(function / unit @ vectors))
        bounds = low / cuts * flatness + roughness * high
        at = np.argmin(bounds)
        return float(bounds[at]), min(float(cuts[at]), 1.0), float(high[at])

    value, cut, high = best(f, rows**-0.5 + weight_norm)
    centred_value = best(f - f[:rows].mean(), float(np.linalg.norm(gap)))[0]
    tau = float(unit * np.linalg.norm(f / unit))
    return Bound(
        flatness=flatness,
        weight_norm=weight_norm,
        lambda_=cut,
        epsilon=min(high / tau, 1.0) if tau else 0.0,
        tau=tau,
        value=value,
        centred_value=centred_value,
        exact=exact,
        mmd2_full=full.mmd2,
        mmd2_full_stderr=full.stderr,
    )
