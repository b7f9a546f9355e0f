"""The textbook MMD² from every two rows."""

import numpy as np

from mmdcli.facts import fact
from mmdcli.methods.base import MethodOptions, Outcome, Problem, Scores
from mmdcli.methods.points import Points
from mmdcli.methods.tables import Tables
from mmdcli.stats.exact import exact_mmd2, exact_test
from mmdcli.stats.frame import Frame
from mmdcli.stats.reference.many import exact_gaps, unbiased
from mmdcli.stats.seeds import generator

FLAT, EMPTY = 1 - 1e-4, 1e-6  # mean kernel values at which rows all look alike, or all unrelated


def measure(problem: Problem, options: MethodOptions) -> Outcome:
    # A score does not depend on the order of the rows, so a sample that holds them all need not be sorted.
    sides, test = (problem.baseline, problem.current), problem.test
    pooled = Frame.concat([d.summary.sample if d.summary.whole and not test else d.frame() for d in sides])
    points, is_current = Points.of(pooled, options), np.arange(len(pooled)) >= problem.baseline.rows
    kernel, tiling = points.kernel(), options.tiling("Comparing", len(pooled))
    rows, warnings = (points.z, is_current, kernel, options.estimator), points.warnings
    if not test:
        return Outcome(
            options.statistic(exact_mmd2(*rows, options.precision, tiling), kernel), None, warnings
        )
    rng = generator(options.seed, "permutations")
    result = exact_test(*rows, options.permutations, rng, pooled.groups, options.precision, tiling)
    if options.bandwidth and not EMPTY < result.mean_kernel < FLAT and points.z.any():
        side = "above" if result.mean_kernel >= FLAT else "below"
        warnings.append(fact("blind_bandwidth", side=side, median=points.median()))
    return Outcome(options.statistic(result.mmd2, kernel), result.p_value, warnings)


def measure_all(tables: Tables, options: MethodOptions) -> Scores:
    points, rows = Points.of(tables.rows(), options), np.array([table.rows for table in tables.summaries])
    kernel = points.kernel()
    matrix, mean_variances = exact_gaps(
        points.z, rows, kernel, options.precision, options.tiling("Comparing", len(points.z))
    )
    if options.estimator == "unbiased":
        matrix = unbiased(matrix, mean_variances)
    return Scores(matrix, options.statistic(0, kernel), points.warnings)
