"""MMD²(K) at weighted reference points, from one pass, with its error bound and an audit."""

from dataclasses import replace

import numpy as np

from mmdcli.facts import fact
from mmdcli.methods.base import MethodOptions, Outcome, Problem, Scores
from mmdcli.methods.passes import kernel_sums, measure_witness
from mmdcli.methods.points import fit_warnings, fitting_pool
from mmdcli.methods.tables import Tables
from mmdcli.records import record
from mmdcli.results.base import Bound, Statistic
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.reference.bound import EXACT_ROWS, Audit, audit, error_bound
from mmdcli.stats.reference.fit import Reference, fit_reference
from mmdcli.stats.reference.many import squared_gaps
from mmdcli.stats.reference.walk import Walk

GROWTH_CAP = 1_024  # points, under --target-error
POOL_ROWS, TARGET_POOL_ROWS = 16_384, 65_536  # rows that the audit predicts f at
FEWEST_AUDITS, MOST_AUDITS, AUDIT_CELLS = 64, 512, 1 << 24  # each audited row is one more point in the pass


@record
class _Round:
    """One pass against one reference set."""

    reference: Reference
    audited: Array  # encoded rows, the first of the pool
    f: Array  # the squared witness at the audited rows, then at the points
    full: Audit
    p_value: float | None

    @property
    def mmd2(self) -> float:
        return float(self.reference.weights @ self.f[len(self.audited) :])

    def meets(self, target: float | None) -> bool:
        return target is None or self.full.error(self.mmd2) <= target * self.full.mmd2


def measure(
    problem: Problem, options: MethodOptions, growth_cap: int = GROWTH_CAP, most_audits: int = MOST_AUDITS
) -> Outcome:
    saved, target = None, options.target_error
    if problem.saved and problem.saved.rest:
        saved, problem = problem.saved.reference, problem._replace(baseline=problem.saved.rest)
    rows = problem.baseline.rows + problem.current.rows
    summaries = [problem.baseline.summary, problem.current.summary]
    fitting = fitting_pool(summaries, options)  # the same rows as the pool, in the same order, if few
    pool = fitting_pool(summaries, options, POOL_ROWS if target is None else TARGET_POOL_ROWS)
    first = last = _round(problem, saved or fit_reference(fitting, options), pool, most_audits, options)
    # When to stop growing depends on the labels, so the p-value stays the first round's.
    cap = 0 if saved else min(growth_cap, len(fitting))
    while not last.meets(target) and len(last.reference.points) < cap:
        grown = fit_reference(fitting, replace(options, size=min(2 * len(last.reference.points), cap)))
        last = _round(problem._replace(test=False), grown, pool, most_audits, options)
    reference, warnings = last.reference, fit_warnings(last.reference, pool, options.size)
    if not last.meets(target):
        error = last.full.error(last.mmd2) / (last.full.mmd2 or last.mmd2)
        kind = "target_missed.saved" if saved else "target_missed"
        warnings.append(fact(kind, target=target, size=len(reference.points), error=error))
    bound = _bound(last, exact=len(last.audited) == rows, own_points=saved is None)
    statistic = replace(_statistic(last.mmd2, reference), mmd2_unnormalised=last.mmd2 * rows, bound=bound)
    return Outcome(statistic, first.p_value, warnings)


def measure_all(tables: Tables, options: MethodOptions) -> Scores:
    pool = fitting_pool([data.summary for data in tables.datasets], options)
    fitted = fit_reference(pool, options)
    matrix = squared_gaps(tables.means(kernel_sums(fitted, options)) * np.sqrt(fitted.weights))
    return Scores(matrix, _statistic(0, fitted), fit_warnings(fitted, pool, options.size))


def _statistic(mmd2: float, reference: Reference) -> Statistic:
    return Statistic(
        mmd2=mmd2,
        method="refset",
        kernel=reference.kernel_name,
        bandwidth=reference.bandwidth,
        estimator="biased",
        scale=reference.scale,
        quantity="MMD²(K)",
        size=len(reference.points),
        select=reference.select,
        weights=reference.weighting,
    )


def _round(
    problem: Problem, reference: Reference, pool: Frame, most_audits: int, options: MethodOptions
) -> _Round:
    rows, size = problem.baseline.rows + problem.current.rows, len(reference.points)
    audits = max(FEWEST_AUDITS, min(max(size, AUDIT_CELLS // rows), most_audits))
    audited = reference.encoder(pool.take(slice(rows if rows <= EXACT_ROWS else audits)))
    sums = kernel_sums(reference, options, audited)
    witness, p_value = measure_witness(problem, sums, np.diag(np.sqrt(reference.weights)), options)
    at_points, at_audited = witness[:size], witness[size:]
    full = audit(reference, at_points, pool, at_audited, rows)
    return _Round(reference, audited, np.concatenate([at_audited, at_points]) ** 2, full, p_value)


def _bound(done: _Round, *, exact: bool, own_points: bool) -> Bound:
    reference, count = done.reference, len(done.audited)
    if exact and own_points:
        nodes, weights = done.audited, np.bincount(reference.positions, reference.weights, count)
    else:
        nodes = np.concatenate([done.audited, reference.points])
        weights = np.concatenate([np.zeros(count), reference.weights])
    walk = Walk(reference.kernel(done.audited, nodes).T)
    return error_bound(walk, done.f[: len(nodes)], weights, done.full, exact=exact)
