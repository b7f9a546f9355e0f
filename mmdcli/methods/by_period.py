"""--by in a test: the fused test on each period's row sample."""

from collections.abc import Iterator, Mapping

from mmdcli.columns.dataset import Dataset
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.by_label import FIRST_LOOK, enough_permutations, one_of_many
from mmdcli.methods.fused import fused_units, pilot_rows
from mmdcli.stats.evidence import Evidence
from mmdcli.stats.families.features import Features, tested_families
from mmdcli.stats.families.splits import fused_evidence
from mmdcli.stats.families.together import look_together
from mmdcli.stats.frame import Frame
from mmdcli.stats.seeds import generator

BASELINE_ROWS, TIMES_THE_PERIOD = 1_000, 8  # more baseline rows than the larger of these add time, not power
MANY_PERIODS = 10  # from so many on, a look at several together settles most of them
TOGETHER, TOGETHER_ROWS, POINTS = 25, 4_096, 512  # periods, and their rows, that share one fit
SUSPECT = 0.02  # a period with a larger p-value among the others is cleared
BEATEN = 2  # by so many splits, a period is far from its share of alpha


def examine_periods(problem: Problem, options: MethodOptions) -> Iterator[tuple[str, Evidence]]:
    """`options.alpha` is the level for all the periods together. One of a single row cannot be tested."""
    periods, sample = problem.current.periods, problem.baseline.summary.sample
    tested = {name: period.sample for name, period in periods.items() if period.rows > 1}
    found = dict[str, Evidence]()
    for some in _of_like_size(tested):
        options.progress("Testing each period", len(found), len(periods))
        found |= examine_some(sample, some, len(periods), options)
    return ((name, found[name]) for name in tested)


def examine_some(
    sample: Frame, some: Mapping[str, Frame], periods: int, options: MethodOptions
) -> dict[str, Evidence]:
    """Of so many `periods` in all. A quick look can only clear one, so it adds no false alarms."""
    level = options.alpha / periods
    if periods >= MANY_PERIODS and len(some) > 2 and sample.groups is None:
        looks = dict(zip(some, _looks(sample, list(some.values()), options.seed), strict=True))
        suspects = [name for name in some if looks[name].p_value <= max(SUSPECT, 25 * level)]
        found = {name: _examined(sample, some[name], periods, options) for name in suspects}
        if all(own.p_value > 4 * level for own in found.values()):
            return looks | found
        # Periods that changed widen the splits that they share with the others, and could hide those.
        return found | examine_some(sample, {n: some[n] for n in some if n not in found}, periods, options)
    return {name: _examined(sample, period, periods, options) for name, period in some.items()}


def _of_like_size(periods: Mapping[str, Frame]) -> Iterator[dict[str, Frame]]:
    some = dict[str, Frame]()
    for name in sorted(periods, key=lambda name: len(periods[name])):
        rows = len(periods[name])
        most = min(TOGETHER_ROWS, pilot_rows(periods[name].schema))
        if some and (len(some) >= min(TOGETHER, most // rows) or rows > 2 * min(map(len, some.values()))):
            yield some
            some = {}
        some[name] = periods[name]
    yield from [some] if some else []


def _looks(sample: Frame, periods: list[Frame], seed: int) -> list[Evidence]:
    rng, baseline = generator(seed, "periods"), sample.take(slice(_baseline_rows(periods[-1])))
    pooled = Frame.concat([baseline, *periods])
    pilot = pooled.take(rng.permutation(len(pooled))[: pilot_rows(pooled.schema)])
    features = Features.fit(pilot, tested_families(), POINTS, "float32", rng, len(periods[-1]))
    return look_together(features, baseline, periods, rng)


def _baseline_rows(period: Frame) -> int:
    return max(BASELINE_ROWS, TIMES_THE_PERIOD * len(period))


def _examined(sample: Frame, period: Frame, periods: int, options: MethodOptions) -> Evidence:
    """Three times the permutations at each step, while the period may still reach its share of alpha."""
    drawn = sample if sample.groups is not None else sample.take(slice(_baseline_rows(period)))
    baseline, current = (Dataset.held("period", side, options.seed) for side in (drawn, period))
    if periods < MANY_PERIODS:
        return one_of_many(Problem(baseline, current), periods, options)
    units = fused_units(Problem(baseline, current), options)
    level, permutations, enough = options.alpha / periods, FIRST_LOOK, enough_permutations(periods, options)
    while 2 * permutations < enough:
        evidence = fused_evidence(units, permutations)
        if evidence.p_value > 2 * level + BEATEN / (permutations + 1):
            return evidence
        permutations = 3 * permutations + 2
    return fused_evidence(units, enough)
