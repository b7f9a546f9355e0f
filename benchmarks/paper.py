"""The four experiments of the reference-set paper: print their tables and draw their figures.

python -m benchmarks.paper [--quick]
"""

import argparse
import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from benchmarks import reference_cases as cases
from benchmarks.measure import print_table
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.reference.walk import Walk, split_norms

FIGURES = Path(__file__).parents[1] / "docs" / "figures"
VARIANTS = {
    "uniform": {"select": "random", "weights": "uniform"},
    "diffusion": {"select": "random", "weights": "diffusion"},
    "default": {},
}
CURVES = {
    "full": ("full statistic", {"color": "#222222", "linewidth": 2.5}),
    "uniform": ("random points, uniform", {"color": "#e69f00", "marker": "s"}),
    "diffusion": ("random points, diffusion", {"color": "#009e73", "marker": "x", "linestyle": ":"}),
    0.0: ("random points, flatness alone", {"color": "#cc79a7", "marker": "v", "linestyle": "--"}),
    "default": ("greedy, matched (default)", {"color": "#0072b2", "marker": "o"}),
}
KEPT = (1, 10, 40, 100, 200, 300)


def sweep(title, generator, deltas, trials, **options):
    print(f"\n{title}: rejection rate (mean relative error), {trials} trials\n")
    results = {
        delta: cases.outcomes(partial(generator, delta=delta), VARIANTS, trials, (0.0,), **options)
        for delta in deltas
    }
    rows = (
        [delta, *(f"{row[n].power:.3f}" + (f" ({row[n].error:.3f})" * (n != "full")) for n in CURVES)]
        for delta, row in results.items()
    )
    print_table(["δ", *(label for label, _ in CURVES.values())], rows)
    return results


def draw_power(axes, title, results):
    for name, (label, style) in CURVES.items():
        axes.plot(list(results), [row[name].power for row in results.values()], label=label, ms=4, **style)
    axes.axhline(cases.ALPHA, color="grey", linewidth=0.5)
    axes.set(title=title, xlabel="δ", ylabel="rejection rate", ylim=(0, 1.02), xticks=list(results))


def draw_error(axes, results):
    for name, (_, style) in list(CURVES.items())[1:]:
        axes.plot(list(results), [row[name].error for row in results.values()], ms=4, **style)
    axes.set(title="Error against the full statistic", xlabel="δ", ylabel="mean relative error")
    axes.set(ylim=(0, None), xticks=list(results))


def targets(name, results):
    error = {n: np.mean([row[n].error for row in results.values()]) for n in ("default", "uniform")}
    loss = max(row["full"].power - row["default"].power for delta, row in results.items() if delta)
    ratio = error["default"] / error["uniform"]
    return [name, f"{error['default']:.3f}", f"{error['uniform']:.3f}", f"{ratio:.2f}", f"{loss:.3f}"]


def leftovers(delta, trials):
    """Mean ε and τε against the eigenvectors kept: of P, and for contrast of K itself."""
    curves, kernel = [], Kernel("gaussian", (0.5 / np.sqrt(2),))  # the paper's kernel has no 2
    for seed in range(trials):
        z = cases.shifted(np.random.default_rng(seed), delta).numbers.T
        gram = kernel(z, z)
        f = (gram[: cases.ROWS].mean(axis=0) - gram[cases.ROWS :].mean(axis=0)) ** 2
        bases = Walk(gram).spectrum()[1], np.linalg.eigh(gram)[1][:, ::-1]  # K = k·k / N has k's
        rests = np.array([split_norms(f @ basis)[1] for basis in bases])
        curves.append([rests / np.linalg.norm(f), rests])
    return np.mean(curves, axis=0)


def energy(figure, trials):
    results = {delta: leftovers(delta, trials) for delta in (0, 0.5, 1)}
    print(f"\nEnergy: mean ε with so many eigenvectors of P (of K) kept, {trials} trials\n")
    rows = ([d, *(f"{c[0, 0, k - 1]:.2f} ({c[0, 1, k - 1]:.2f})" for k in KEPT)] for d, c in results.items())
    print_table(["δ", *map(str, KEPT)], rows)
    for panel, (axes, title) in enumerate(zip(figure.subplots(1, 2), ("ε", "τε"), strict=True)):
        for (delta, curves), colour in zip(results.items(), ("#e69f00", "#009e73", "#0072b2"), strict=True):
            for curve, name, line in zip(curves[panel], "PK", ("-", "--"), strict=True):
                label = None if panel else f"{name}, δ = {delta}"
                axes.plot(1 + np.arange(len(curve)), curve, line, color=colour, label=label)
        axes.axvline(40, color="grey", linewidth=0.5)
        axes.set(title=f"What is left of f: {title}", xlabel="eigenvectors kept", ylim=(0, None))


def new_figure():
    return Figure(figsize=(9, 3.8), layout="constrained")


def save(figure, path):
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    buffer = io.BytesIO()
    figure.savefig(buffer, dpi=100)
    Image.open(buffer).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few trials, and leave the docs' figures alone")
    quick = parser.parse_args().quick
    trials, folder = (2, Path(tempfile.mkdtemp())) if quick else (200, FIGURES)
    folder.mkdir(exist_ok=True)
    met = []
    for name, generator, deltas in (
        ("Anomaly", cases.anomaly, (0, 0.04, 0.06, 0.08, 0.12)),
        ("Sphere", cases.sphere, (0, 0.15, 0.25, 0.35, 0.5)),
    ):
        results, figure = sweep(name, generator, deltas, trials), new_figure()
        left, right = figure.subplots(1, 2)
        draw_power(left, name, results)
        draw_error(right, results)
        save(figure, folder / f"{name.lower()}.png")
        met.append(targets(name, results))
    figure = new_figure()
    for axes, kernel in zip(figure.subplots(1, 2), ("gaussian", "anisotropic"), strict=True):
        title = f"Mixture, {kernel} kernel"
        draw_power(
            axes, title, sweep(title, cases.mixture, (0, 0.012, 0.02, 0.03), trials // 2, kernel=kernel)
        )
    save(figure, folder / "mixture.png")
    figure = new_figure()
    energy(figure, trials // 2)
    save(figure, folder / "energy.png")
    print("\nThe default against its targets: an error ratio up to 0.5, a power loss up to 0.05\n")
    print_table(["case", "default's error", "uniform's error", "ratio", "largest power loss"], met)
    print(f"\nThe figures are in {folder}")


if __name__ == "__main__":
    main()
