"""--by in a test: the fused test on each period's row sample."""

from collections.abc import Iterator
from dataclasses import replace

from mmdcli.columns.dataset import Dataset
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.by_label import one_of_many
from mmdcli.methods.fused import fused_test
from mmdcli.stats.evidence import Evidence
from mmdcli.stats.frame import Frame

BASELINE_ROWS, TIMES_THE_PERIOD = 1_000, 8  # more baseline rows than the larger of these add time, not power
MANY_PERIODS = 32  # from so many on, quick looks settle most of them
GLANCE, GLANCE_ROWS, GLANCE_TIMES = (
    99,
    256,
    4,
)  # the first look's permutations and baseline rows
BEATEN = 5  # by so many splits, a period is far from its share of alpha


def examine_periods(problem: Problem, options: MethodOptions) -> Iterator[tuple[str, Evidence]]:
    """`options.alpha` is the level for all the periods together. One of a single row cannot be tested."""
    periods, sample = problem.current.periods, problem.baseline.summary.sample
    for done, (name, period) in enumerate(periods.items()):
        options.progress("Testing each period", done, len(periods))
        if period.rows > 1:
            yield name, _examined(sample, period.sample, len(periods), options)


def _examined(sample: Frame, period: Frame, periods: int, options: MethodOptions) -> Evidence:
    """A quick look can only clear a period, so it adds no false alarms."""

    def against(rows: int) -> Problem:
        drawn = sample if sample.groups is not None else sample.take(slice(rows))
        baseline, current = (Dataset.held("period", side, options.seed) for side in (drawn, period))
        return Problem(baseline, current)

    full, level = max(BASELINE_ROWS, TIMES_THE_PERIOD * len(period)), options.alpha / periods
    rows, permutations = max(GLANCE_ROWS, GLANCE_TIMES * len(period)), GLANCE
    while periods >= MANY_PERIODS and permutations < 1 / level:
        evidence = fused_test(against(rows), replace(options, permutations=permutations))
        if evidence.p_value > 2 * level + BEATEN / (permutations + 1):
            return evidence
        rows, permutations = full, 10 * permutations + 9
    return one_of_many(against(full), periods, options)
