"""The fused test: on single rows while that is quick, else on bins from one streaming pass."""

from dataclasses import replace
from functools import partial

import numpy as np

from mmdcli.columns.dataset import Dataset
from mmdcli.facts import fact
from mmdcli.methods.base import MethodOptions, Outcome, Problem
from mmdcli.methods.blanks import with_blanks, without_blanks
from mmdcli.methods.passes import bin_sums, both_bin_sums
from mmdcli.stats.bins import BinSums, Deal, summarise
from mmdcli.stats.blanks import shared_blanks
from mmdcli.stats.evidence import Evidence
from mmdcli.stats.families.base import Family
from mmdcli.stats.families.features import Features, tested_families
from mmdcli.stats.families.held import HELD_BINS, DealAroundPilot, HeldBins
from mmdcli.stats.families.splits import fused_evidence
from mmdcli.stats.families.units import Units
from mmdcli.stats.frame import Frame, Schema
from mmdcli.stats.overlap import share_rows
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Summary, pooled_sample

DENSE_ROWS, DENSE_CELLS = 1_536, 1_000_000  # pooled
EVIDENCE_ROWS = 16_384
# The costly families read at least so many rows of the shorter table, and one in so many up to their budget.
THINNED_ROWS, USUAL_STRIDE, BUDGET_ROWS = 65_536, 6, 131_072
BRIEF_FAMILIES = ("wide", "local", "columns", "pairs")
FEWEST_BINS = 16  # of a batch, for a refset's bins to be used


def measure(problem: Problem, options: MethodOptions, bin_rows: int | None = None) -> Outcome:
    """With `bin_rows`, even a small table is dealt into bins."""
    blanks = shared_blanks(problem.baseline.summary.sample, problem.current.summary.sample)
    baseline, current = (with_blanks(data, blanks) for data in (problem.baseline, problem.current))
    units = _units(problem._replace(baseline=baseline, current=current), options, bin_rows)
    evidence = without_blanks(fused_evidence(units, options.permutations), units.features.schema)
    figures = units.statistic(
        [baseline.summary.sample, current.summary.sample], generator(options.seed, "remainder")
    )
    suited = _families(problem, units.features.schema)
    lacking = [family.name for family in suited if family.name not in units.features.families]
    warnings = [fact("families_lacking", families=", ".join(lacking))] if lacking else []
    statistic = replace(options, scale="rank").statistic(*figures)
    return Outcome(statistic, evidence.p_value, warnings, evidence)


def fused_test(problem: Problem, options: MethodOptions) -> Evidence:
    """For a question about some rows or columns, whatever --method says. Watched columns take no part."""
    return fused_evidence(fused_units(problem, options), options.permutations)


def fused_units(problem: Problem, options: MethodOptions) -> Units:
    return _units(problem, replace(options, precision="float32"))


def column_evidence(problem: Problem, options: MethodOptions) -> Evidence:
    """Which columns and pairs differ, for the methods that give one p-value only.

    Row samples suffice, and the families on whole rows, which go unread, get next to no reference points.
    """
    if problem.current.summary.sample.groups is None:  # a sample would split the groups
        problem = Problem(sampled(problem.baseline, options.seed), sampled(problem.current, options.seed))
    return fused_evidence(_bins(problem, 4, "float32", options.seed), options.permutations)


def hold_bins(data: Dataset, seed: int, most_points: int = 256) -> HeldBins | None:
    """The bins for a refset, or None where its row sample leaves little out."""
    data = with_blanks(data, tuple(data.summary.sample.blanks))
    sample = data.summary.sample
    if data.rows < 2 * len(sample):
        return None
    rng, pilot = generator(seed, "held bins"), sample.take(slice(pilot_rows(sample.schema)))
    points = min(_points(data.rows, sample.schema.width), most_points)
    features = Features.fit(pilot, tested_families(), points, "float32", rng)
    even = Deal.of(data.rows - len(pilot), max(1, len(sample) // (2 * FEWEST_BINS)), rng)
    deal = DealAroundPilot(
        even.rows, min(even.bins, HELD_BINS), even.bin_rows, even.keys, np.sort(pilot.index)
    )
    total = data.fold(partial(summarise, features, deal), BinSums.merge, "Binning")
    return HeldBins(features, BinSums(total.sums.astype(np.float32), total.counts), deal.bin_rows)


def _units(problem: Problem, options: MethodOptions, bin_rows: int | None = None) -> Units:
    current, seed = problem.current, options.seed
    rows, schema = problem.baseline.rows + current.rows, current.summary.schema
    held = problem.saved and problem.saved.bins
    fits = held and held.features.schema == schema and current.rows >= FEWEST_BINS * held.bin_rows
    if held and fits and not _twins(problem):  # the held fit knows some of the baseline's rows by heart
        batch = bin_sums(current, "current", held.features, held.bin_rows, seed)
        return Units.of_bins(held.features, held.sums, batch, generator(seed, "permutations"))
    width = schema.width - len(schema.blanks)  # so that MMD² is the same with and without them
    if not bin_rows and rows <= DENSE_ROWS and rows * width <= DENSE_CELLS:
        return _single_rows(problem, options.precision, seed)
    return _bins(problem, _points(rows, width), options.precision, seed, bin_rows)


def sampled(data: Dataset, seed: int, most: int = EVIDENCE_ROWS) -> Dataset:
    rows = data.summary.sample.take(slice(most))
    summary = Summary.of(replace(rows, index=np.arange(len(rows))), generator(seed, "held"))
    return replace(data, summary=summary)


def _single_rows(problem: Problem, precision: str, seed: int) -> Units:
    pooled, rng = Frame.concat([problem.baseline.frame(), problem.current.frame()]), generator(seed, "pilot")
    order = rng.permutation(len(pooled))  # or rounding could tell the observed split
    pooled, current = pooled.take(order), order >= problem.baseline.rows
    fewest = min(problem.baseline.rows, problem.current.rows)
    features = Features.fit(pooled, _families(problem), 0, precision, rng, fewest, _twins(problem))
    return Units.of_rows(features, pooled, current, generator(seed, "permutations"))


def _bins(problem: Problem, points: int, precision: str, seed: int, bin_rows: int | None = None) -> Units:
    sides, rng = [problem.baseline.summary, problem.current.summary], generator(seed, "pilot")
    pilot = pooled_sample(sides, pilot_rows(sides[1].schema), rng)
    fewest = min(side.rows for side in sides)
    stride = costly_stride(fewest)
    features = Features.fit(
        pilot, _families(problem), points, precision, rng, fewest, _twins(problem), stride
    )
    sums = both_bin_sums(problem, features, seed, bin_rows)
    return Units.of_bins(features, *sums, generator(seed, "permutations"))


def costly_stride(fewest_rows: int) -> int:
    """It depends on the row counts alone, so the level stays exact."""
    return max(min(fewest_rows // THINNED_ROWS, USUAL_STRIDE), fewest_rows // BUDGET_ROWS, 1)


def _families(problem: Problem, schema: Schema | None = None) -> list[type[Family]]:
    return [
        family for family in tested_families(schema) if not problem.brief or family.name in BRIEF_FAMILIES
    ]


def _twins(problem: Problem) -> bool:
    return share_rows(problem.baseline.summary, problem.current.summary)


def pilot_rows(schema: Schema) -> int:
    return int(np.clip(2_000_000 // schema.width, 256, 8_192))


def _points(rows: int, width: int) -> int:
    """Reference points: many while they are cheap, since fine structure needs them most when rows are few."""
    return int(np.clip(2_000_000_000 // (rows * (width + 64)) // 32 * 32, 96, 512))
