"""Weights for chosen reference points. None of them sees which table a row came from."""

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.stats.permutation import contrasts, permuted_labels
from mmdcli.stats.reference.walk import Walk, split_norms

RIDGE = 1e-6  # of the mean diagonal: repeated rows and low-dimensional data make the forms singular
SPECTRUM_ROWS = 512
NULL_SPLITS = 32
MAX_ROUNDS = 200


@record
class NullError:
    """The matched objective (a − u)ᵀ[2 C∘C + diag(C)·diag(C)ᵀ](a − u), with C = k_c·k_cᵀ.

    It is proportional to the expected squared error of MMD_a² under the null. On the simplex it is aᵀQa,
    with Q the bracket centred on u. Q's columns are made on demand, so no rows × rows array is needed.
    """

    centred: Array
    spread: Array  # diag(C), less its mean
    pull: Array  # 2 (C∘C) u, less half its mean
    diagonal: Array  # of Q
    ridge: float

    @staticmethod
    def of(walk: Walk) -> "NullError":
        centred = walk.centred / (np.abs(walk.centred).max() or 1.0)
        variances = np.einsum("zp,zp->z", centred, centred)
        pull = 2 * np.einsum("zp,zp->z", centred @ (centred.T @ centred), centred) / len(walk)
        pull -= pull.mean() / 2
        spread = variances - variances.mean()
        ridge = RIDGE * float(np.mean(variances**2)) or 1.0
        return NullError(centred, spread, pull, 2 * variances**2 - 2 * pull + spread**2, ridge)

    def block(self, rows: Array | slice, columns: Array) -> Array:
        covariance = self.centred[rows] @ self.centred[columns].T
        spreads = np.outer(self.spread[rows], self.spread[columns])
        return 2 * covariance**2 - self.pull[rows, None] - self.pull[columns] + spreads


def minimise_on_simplex(form: Array) -> Array:
    """The a ≥ 0 with Σa = 1 that minimises aᵀ·form·a, for a positive definite form.

    It is b / Σb, where b ≥ 0 minimises ½ bᵀ·form·b − Σb, which with form = L·Lᵀ is ‖Lᵀb − L⁻¹1‖.
    """
    from scipy.optimize import nnls

    factor = np.linalg.cholesky(form / form.diagonal().max())
    best = nnls(factor.T, np.linalg.solve(factor, np.ones(len(form))), maxiter=30 * len(form))[0]
    return best / best.sum()


def matched_weights(error: NullError, positions: Array) -> Array:
    return minimise_on_simplex(error.block(positions, positions) + error.ridge * np.eye(len(positions)))


def diffusion_weights(walk: Walk, positions: Array, cut: float, epsilon: float) -> Array:
    """Eq. (1) of the paper: minimise (1 − ε)/λ · ‖P(a − u)‖ + (1/√N + ‖a‖)·ε on the simplex.

    Each norm is bounded above by the quadratic that touches it at the current weights, and that sum is
    minimised exactly. The problem is convex, so repeating this descends to its minimum.
    """
    size = len(positions)
    masses = np.zeros((len(walk), size))
    masses[positions, np.arange(size)] = 1
    reach = walk.step(masses) - 1 / len(walk)
    form, weights = reach.T @ reach, np.full(size, 1 / size)
    for _ in range(MAX_ROUNDS):
        flatness = np.linalg.norm(reach @ weights)
        ridge = epsilon * flatness / np.linalg.norm(weights) + RIDGE * np.trace(form) / size
        if ridge == 0:
            break
        previous, weights = weights, minimise_on_simplex((1 - epsilon) / cut * form + ridge * np.eye(size))
        if np.abs(weights - previous).sum() < 1e-7:
            break
    return weights


def null_cut(walk: Walk, size: int, rng: np.random.Generator) -> tuple[float, float]:
    """λ and ε for eq. (1), from permuted labels: the cut that gives uniform weights their lowest bound."""
    walk = Walk(walk.profiles[:SPECTRUM_ROWS])  # the rows are in random order
    probes, size = walk.profiles.shape[1], min(size, len(walk) - 1)
    splits = permuted_labels(np.arange(probes) % 2 == 1, NULL_SPLITS, rng)[1:]
    f = (walk.centred @ contrasts(splits).T) ** 2
    f /= f.max() or 1.0
    values, vectors = walk.spectrum()
    low, high = (np.sqrt(np.mean(norms**2, axis=1)) for norms in split_norms(vectors.T @ f))
    if low[-1] == 0:
        return 1.0, 1.0
    flatness = walk.flatness((np.arange(len(walk)) < size) / size - 1 / len(walk))
    bounds = low * flatness / np.maximum(values, 1e-12) + (len(walk) ** -0.5 + size**-0.5) * high
    best = np.argmin(bounds)
    return float(values[best]), float(high[best] / low[-1])
