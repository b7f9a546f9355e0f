"""The textbook MMD² from one pass against landmarks."""

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.methods.base import MethodOptions, Outcome, Problem, Scores
from mmdcli.methods.passes import kernel_sums, measure_witness
from mmdcli.methods.points import fit_warnings, fitting_pool
from mmdcli.methods.tables import Tables
from mmdcli.stats.reference.many import squared_gaps, unbiased
from mmdcli.stats.reference.nystrom import Landmarks, fit_landmarks
from mmdcli.stats.summary import Summary

LEAST_CAPTURED = 0.5


def measure(problem: Problem, options: MethodOptions) -> Outcome:
    sides = [problem.baseline.summary, problem.current.summary]
    marks, warnings = _fit(sides, options)
    witness, p_value = measure_witness(problem, kernel_sums(marks, options), marks.whitening, options)
    mmd2 = float(np.sum((witness @ marks.whitening) ** 2))
    if options.estimator == "unbiased":
        mmd2 -= sum(marks.mean_variance(side.sample, side.rows) for side in sides)
    return Outcome(options.statistic(mmd2, marks.kernel, len(marks.points)), p_value, warnings)


def measure_all(tables: Tables, options: MethodOptions) -> Scores:
    marks, warnings = _fit([data.summary for data in tables.datasets], options)
    matrix = squared_gaps(tables.means(kernel_sums(marks, options)) @ marks.whitening)
    if options.estimator == "unbiased":
        matrix = unbiased(matrix, np.array([marks.mean_variance(t.sample, t.rows) for t in tables.summaries]))
    return Scores(matrix, options.statistic(0, marks.kernel, len(marks.points)), warnings)


def _fit(summaries: list[Summary], options: MethodOptions) -> tuple[Landmarks, list[Fact]]:
    pool = fitting_pool(summaries, options)
    marks = fit_landmarks(pool, options, options.precision)
    warnings = fit_warnings(marks, pool, options.size)
    if marks.captured < LEAST_CAPTURED:
        warnings.append(fact("few_landmarks", size=len(marks.points), captured=marks.captured))
    return marks, warnings
