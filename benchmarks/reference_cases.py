"""The paper's data, and one trial of several reference sets against the full statistic."""

from dataclasses import dataclass, replace

import numpy as np

from mmdcli.stats.frame import Frame
from mmdcli.stats.permutation import contrasts, p_value, permuted_labels
from mmdcli.stats.reference.fit import fit_reference
from mmdcli.stats.reference.options import PointOptions
from mmdcli.stats.reference.walk import Walk
from mmdcli.stats.reference.weights import diffusion_weights

ROWS, POINTS, PERMUTATIONS, ALPHA = 200, 25, 199, 0.05


def anomaly(rng, delta):
    x, y = rng.normal(size=(2, ROWS, 5))
    odd = rng.random(ROWS) < delta
    y[odd] = rng.normal(2, np.sqrt(0.1), (odd.sum(), 5))
    return pooled(x, y)


def sphere(rng, delta):
    x, y = (side / np.linalg.norm(side, axis=1, keepdims=True) for side in rng.normal(size=(2, ROWS, 5)))
    y[:, 0] *= 1 + delta
    return pooled(x, y)


def mixture(rng, delta):
    def side(offset):
        axes = np.eye(3)[rng.integers(3, size=ROWS)]
        return rng.normal(axes + offset * np.roll(axes, 1, axis=1), np.where(axes, 1 / 3, 0.02))

    return pooled(side(0), side(delta))


def shifted(rng, delta):
    return pooled(rng.normal(size=(ROWS, 2)), rng.normal([delta, 0], size=(ROWS, 2)))


def pooled(x, y):
    return Frame.of({f"c{i}": column for i, column in enumerate(np.vstack([x, y]).T)})


@dataclass(frozen=True)
class Outcome:
    power: float
    error: float  # mean of |MMD_a² − MMD²(K)| / MMD²(K)


def outcomes(draw, variants, trials, epsilons=(), **options):
    """For "full" and each named set of options, on the same data and the same permutations.

    `draw` gives pooled rows, the first half of them the baseline's. The variants must share their kernel.
    Each of `epsilons` adds the first variant's points under eq. (1) with λ = 1 and ε fixed at that value.
    """
    results = {name: [] for name in ("full", *variants, *epsilons)}
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        rows = draw(rng)
        settings = PointOptions(**{"size": POINTS, **options}, seed=seed)
        fits = {name: fit_reference(rows, replace(settings, **own)) for name, own in variants.items()}
        fit = next(iter(fits.values()))
        z, is_current = fit.encoder(rows), np.arange(len(rows)) >= len(rows) // 2
        gram = fit.kernel(z, z)
        f = (contrasts(permuted_labels(is_current, PERMUTATIONS, rng)) @ gram) ** 2
        statistics = {"full": f.mean(axis=1)} | {n: f[:, r.positions] @ r.weights for n, r in fits.items()}
        for epsilon in epsilons:
            weights = diffusion_weights(Walk(gram.T), fit.positions, 1.0, epsilon)
            statistics[epsilon] = f[:, fit.positions] @ weights
        for name, values in statistics.items():
            results[name].append((p_value(values) <= ALPHA, abs(values[0] / f[0].mean() - 1)))
    return {name: Outcome(*np.mean(pairs, axis=0)) for name, pairs in results.items()}
