"""Bounds on |MMD_a² − MMD²(K)| ("Bounding the Error From Reference Set Kernel Maximum Mean Discrepancy").

The error is (a − u)·f, for u uniform and f = w². Split f at a cut λ into f_low, on the eigenvectors of P with
|eigenvalue| ≥ λ, and the rest. Cauchy–Schwarz on each part gives

    value          ‖f_low‖/λ · flatness + (1/√N + ‖a‖) · ‖f_high‖
    centred value  ‖g_low‖/λ · flatness + ‖a − u‖ · ‖g_high‖           with g = f − mean f

The first is what the proof of the paper's Theorem 2 establishes. Its τ is ‖f‖; the printed τ = MMD fails.
"""

import numpy as np

from mmdcli.results.base import Bound
from mmdcli.stats.frame import Array
from mmdcli.stats.reference.audit import Audit
from mmdcli.stats.reference.walk import Walk, split_norms

EXACT_ROWS = 2_048  # the spectrum costs rows³
SMALLEST_CUT = 1e-6  # below it, dividing by λ would magnify rounding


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
