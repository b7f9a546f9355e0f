"""The textbook MMD² from one pass against landmarks."""

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.methods.base import MethodOptions, Outcome, Problem, Scores
from mmdcli.methods.passes import kernel_sums, measure_witness
from mmdcli.methods.points import fit_warnings, fitting_pool
from mmdcli.methods.tables import Tables
from mmdcli.stats.frame import Array
from mmdcli.stats.reference.many import squared_gaps, unbiased
from mmdcli.stats.reference.nystrom import SPREAD_ROWS, Landmarks, fit_landmarks
from mmdcli.stats.remainder import Projection
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Summary

LEAST_CAPTURED = 0.5
BLOCK_ROWS = 2_048


def measure(problem: Problem, options: MethodOptions, complete: bool = False) -> Outcome:
    sides = [problem.baseline.summary, problem.current.summary]
    marks, warnings = _fit(sides, options, complete)
    witness, p_value = measure_witness(problem, kernel_sums(marks, options), marks.whitening, options)
    matrix, errors = _estimates(np.array([witness, 0 * witness]), sides, marks, options, complete)
    stderr = None if errors is None else float(errors[0, 1])
    statistic = options.statistic(float(matrix[0, 1]), marks.kernel, len(marks.points), stderr)
    return Outcome(statistic, p_value, warnings)


def measure_all(tables: Tables, options: MethodOptions, complete: bool = False) -> Scores:
    marks, warnings = _fit([data.summary for data in tables.datasets], options, complete)
    means = tables.means(kernel_sums(marks, options))
    matrix, errors = _estimates(means, tables.summaries, marks, options, complete)
    return Scores(matrix, options.statistic(0, marks.kernel, len(marks.points)), warnings, errors)


def _estimates(
    means: Array, tables: list[Summary], marks: Landmarks, options: MethodOptions, complete: bool
) -> tuple[Array, Array | None]:
    """MMD² between every two tables. If `complete`, with what the landmarks miss, and its standard error."""
    matrix, variances = squared_gaps(means @ marks.whitening), np.zeros(len(tables))
    if options.estimator == "unbiased":
        variances = np.array([marks.mean_variance(table.sample, table.rows) for table in tables])
        matrix = unbiased(matrix, variances)
    if not complete:
        return matrix, None
    projection = Projection(marks.encoder, marks.kernel, marks.features, len(marks.points), options.precision)
    samples, rows = [table.sample for table in tables], np.array([table.rows for table in tables])
    rng = generator(options.seed, "remainder")
    matrix, errors = projection.completed(matrix, samples, rows, options.estimator, BLOCK_ROWS, rng)
    sampled = np.hypot.outer(variances, variances) * ~np.eye(len(tables), dtype=bool) / SPREAD_ROWS**0.5
    return matrix if options.estimator == "unbiased" else matrix.clip(0), np.hypot(errors, sampled)


def _fit(summaries: list[Summary], options: MethodOptions, complete: bool) -> tuple[Landmarks, list[Fact]]:
    pool = fitting_pool(summaries, options)
    marks = fit_landmarks(pool, options, options.precision)
    warnings = fit_warnings(marks, pool, options.size)
    if marks.captured < LEAST_CAPTURED and not complete:
        warnings.append(fact("few_landmarks", size=len(marks.points), captured=marks.captured))
    return marks, warnings
