"""--by in a test: the fused test on each period's row sample."""

from collections.abc import Iterator

from mmdcli.columns.dataset import Dataset
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.by_label import one_of_many
from mmdcli.stats.evidence import Evidence

BASELINE_ROWS, TIMES_THE_PERIOD = 1_000, 8  # more baseline rows than the larger of these add time, not power


def examine_periods(problem: Problem, options: MethodOptions) -> Iterator[tuple[str, Evidence]]:
    """`options.alpha` is the level for all the periods together. One of a single row cannot be tested."""
    periods, sample = problem.current.periods, problem.baseline.summary.sample
    for done, (name, period) in enumerate(periods.items()):
        options.progress("Testing each period", done, len(periods))
        if period.rows > 1:
            enough = max(BASELINE_ROWS, TIMES_THE_PERIOD * len(period.sample))
            sides = sample if sample.groups is not None else sample.take(slice(enough)), period.sample
            baseline, current = (Dataset.held(name, rows, options.seed) for rows in sides)
            yield name, one_of_many(Problem(baseline, current), len(periods), options)
