"""The random-walk kernel K = k·k / N and its lazy diffusion P = (K − D + d_max·I) / d_max."""

from functools import cached_property

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array


@record
class Walk:
    """K over some rows, held as each row's kernel values at p probe rows: K ≈ V·Vᵀ / p.

    That is exact when the probes are all the pooled rows, and a Monte Carlo estimate when they are a sample.
    It is symmetric even where k is not.
    """

    profiles: Array  # V, (rows, probes)

    def __len__(self) -> int:
        return len(self.profiles)

    @cached_property
    def degrees(self) -> Array:
        """K's row sums, without building K: the degree of k, with k applied to it once more."""
        return self.profiles @ self.profiles.sum(axis=0) / self.profiles.shape[1]

    @cached_property
    def max_degree(self) -> float:
        return float(self.degrees.max()) or 1.0

    @cached_property
    def centred(self) -> Array:
        """k_c. Under the null, the witness at these rows has a covariance proportional to k_c·k_cᵀ."""
        return self.profiles - self.profiles.mean(axis=1, keepdims=True)

    def step(self, masses: Array) -> Array:
        """P times a vector, or times each column of a matrix."""
        spread = self.profiles @ (self.profiles.T @ masses) / self.profiles.shape[1]
        return (spread + (masses.T * (self.max_degree - self.degrees)).T) / self.max_degree

    def flatness(self, gap: Array) -> float:
        """‖P(a − u)‖ from a − u. It equals √(‖Pa‖² − 1/N), without that form's cancellation."""
        return float(np.linalg.norm(self.step(gap)))

    def spectrum(self) -> tuple[Array, Array]:
        """P's absolute eigenvalues, largest first, and its eigenvectors in columns. Costs rows³."""
        lazy = self.profiles @ self.profiles.T / self.profiles.shape[1]
        lazy[np.diag_indices(len(self))] += self.max_degree - self.degrees
        values, vectors = np.linalg.eigh(lazy / self.max_degree)
        order = np.argsort(-np.abs(values), kind="stable")
        return np.abs(values[order]), vectors[:, order]


def split_norms(coefficients: Array) -> tuple[Array, Array]:
    """‖f_low‖ and ‖f_high‖ with 1, 2, … eigenvectors kept, from f's coefficients on them (the first axis)."""
    squares = coefficients**2
    rest = np.cumsum(squares[:0:-1], axis=0)[::-1]
    return np.sqrt(np.cumsum(squares, axis=0)), np.sqrt(np.concatenate([rest, np.zeros_like(squares[:1])]))


def weight_gap(rows: int, positions: Array, weights: Array) -> Array:
    """a − u over all the rows, for weights on the rows at `positions`."""
    return np.bincount(positions, weights, rows) - 1 / rows
