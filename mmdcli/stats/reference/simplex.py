"""Minimise a quadratic form over the probability simplex. NumPy only: SciPy takes longer to import."""

import numpy as np

from mmdcli.stats.frame import Array

SLACK = 1e-9  # in the optimality conditions, whose terms are near 1


def minimise_on_simplex(form: Array) -> Array:
    """The a ≥ 0 with Σa = 1 that minimises aᵀ·form·a, for a positive definite form.

    It is b / Σb, where b ≥ 0 minimises ½ bᵀ·form·b − Σb. That is solved by Lawson and Hanson's active-set
    method, here freeing every variable that violates its condition at once.
    """
    free = np.ones(len(form), bool)
    while (best := _stationary(form, free))[free].min() <= 0:  # a feasible start that is usually close
        free &= best > 0
    for _ in range(3 * len(form)):  # the objective falls each round; only rounding could make it cycle
        entering = (best == 0) & (form @ best < 1 - SLACK)
        if not entering.any():
            break
        best = _descend(form, best, (best > 0) | entering)
    return best / best.sum()


def _stationary(form: Array, free: Array) -> Array:
    """The minimiser with the free variables unconstrained and the others at zero."""
    solution = np.zeros(len(form))
    solution[free] = np.linalg.solve(form[np.ix_(free, free)], np.ones(free.sum()))
    return solution


def _descend(form: Array, point: Array, free: Array) -> Array:
    """Walk toward the stationary point, fixing at zero each variable that gets there first."""
    while True:
        goal = _stationary(form, free)
        blocking = np.flatnonzero(free & (goal < 0))
        if not len(blocking):
            return goal
        reach = point[blocking] / (point[blocking] - goal[blocking])
        point = np.maximum(point + reach.min() * (goal - point), 0)
        free[blocking[reach == reach.min()]] = False
