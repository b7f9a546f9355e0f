"""The one way to run a method: settle what `auto` means, and call the method's module."""

from __future__ import annotations

import math
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from mmdcli.errors import InputError
from mmdcli.facts import fact
from mmdcli.methods import METHODS, fused
from mmdcli.methods.base import MethodOptions, Outcome, Problem, Scores
from mmdcli.stats.evidence import Evidence
from mmdcli.stats.summary import Summary

if TYPE_CHECKING:
    from mmdcli.methods.tables import Tables

QUICK_TEST_ROWS, QUICK_SCORE_ROWS = 20_000, 60_000  # pooled, for a table of up to USUAL_WIDTH coordinates
USUAL_WIDTH, USUAL_PERMUTATIONS = 64, 999
QUICK_CELLS = 12_000_000  # rows times coordinates; the exact method holds about five copies
PATIENCE = 10  # --method exact takes this many times the rows that auto gives it: 100 times as long


def measure(problem: Problem, options: MethodOptions) -> Outcome:
    chosen = settled([problem.baseline.summary, problem.current.summary], options, problem.test)
    return _module(chosen).measure(problem, chosen, **_completing(options, chosen))


def weigh_evidence(problem: Problem, options: MethodOptions) -> tuple[Outcome, Evidence]:
    """A method that gives one p-value only borrows the columns' p-values from the fused test."""
    outcome = measure(problem, options)
    if outcome.evidence is not None:
        return outcome, outcome.evidence
    if problem.saved and problem.saved.rows > problem.baseline.rows:
        rows: dict[str, Any] = {"used": problem.baseline.rows, "rows": problem.saved.rows}
        outcome.warnings.append(fact("saved_sample", method=outcome.statistic.method, **rows))
    assert outcome.p_value is not None
    return outcome, replace(fused.column_evidence(problem, options), p_value=outcome.p_value, family_p={})


def weigh_samples(problem: Problem, options: MethodOptions) -> tuple[Outcome, Evidence]:
    """Where paired rows decide, the test only describes, which is not worth another pass."""
    sides = problem.baseline, problem.current
    if all(data.summary.whole for data in sides) or problem.current.summary.sample.groups is not None:
        return weigh_evidence(problem, options)
    old, new = (fused.sampled(data, options.seed, len(data.summary.sample)) for data in sides)
    outcome, evidence = weigh_evidence(problem._replace(baseline=old, current=new), options)
    outcome.warnings.append(fact("paired_samples", baseline=old.rows, current=new.rows))
    return outcome, evidence


def measure_all(tables: Tables, options: MethodOptions) -> Scores:
    """Every pair shares one scaling, one bandwidth and one set of points, so the entries can be compared."""
    if options.target_error is not None:
        raise InputError("--target-error audits one pair of inputs; for a matrix, choose the points' --size")
    if not METHODS[options.method].matrix:
        raise InputError(
            f"--method {options.method} compares two inputs; for a matrix, use auto, nystrom or refset"
        )
    chosen = settled(tables.summaries, options, test=False)
    return _module(chosen).measure_all(tables, chosen, **_completing(options, chosen))


def settled(tables: list[Summary], options: MethodOptions, test: bool) -> MethodOptions:
    """With what `auto` stands for on these tables. `exact` is refused where it would take too long."""
    if options.method not in ("auto", "exact"):
        return options
    rows, quick = sum(table.rows for table in tables), _quick_rows(tables, options, test)
    if options.method == "auto":
        return replace(options, method="exact" if rows <= quick else "nystrom")
    if rows > PATIENCE * quick:
        raise InputError(
            f"--method exact compares every two rows, and for this table and these flags takes at most "
            f"{PATIENCE * quick:,} rows in all, not {rows:,}; use --method auto, which estimates the same "
            "MMD² in one pass"
        )
    return options


def _completing(asked: MethodOptions, chosen: MethodOptions) -> dict[str, bool]:
    """Whoever names `nystrom` gets its projection. `auto` stands for the exact MMD², so it adds the rest."""
    return {"complete": True} if (asked.method, chosen.method) == ("auto", "nystrom") else {}


def _module(options: MethodOptions) -> Any:
    return import_module(f"mmdcli.methods.{options.method}")


def _quick_rows(tables: list[Summary], options: MethodOptions, test: bool) -> int:
    """The most pooled rows for which the exact method takes seconds."""
    from mmdcli.stats.encoding import LABEL_WIDTH
    from mmdcli.stats.exact import KERNEL_COST

    labels = zip(*(table.profile.labels for table in tables), strict=True)
    width = tables[0].schema.width + sum(min(LABEL_WIDTH, len(set().union(*column))) for column in labels)
    cost = width + KERNEL_COST * max(1, len(options.bandwidth)) + test * options.permutations
    usual = USUAL_WIDTH + KERNEL_COST + test * USUAL_PERMUTATIONS
    rows = (QUICK_TEST_ROWS if test else QUICK_SCORE_ROWS) * math.sqrt(min(1, usual / cost))
    return int(min(rows, QUICK_CELLS / width))
